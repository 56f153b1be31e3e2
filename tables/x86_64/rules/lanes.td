// Making vectors, taking them apart, and changing the width of their lanes.

// ---- Widths and halves.

foreach v = ShortLanes in {
  defvar D = Doubled<v>;
  defvar A = (v.Type VECR:$a);
  defvar Wide = (D.Wider VECR:$d);
  defvar pair = Op<"PUNPCKL" # v.Pairs # "rr">.Code;
  defvar n = v.Lane.Bits;

  def any_extend_ # v : Rule<(match (G_ANYEXT Wide, A)), (apply (pair $d, $a, $a))>;
  def zero_extend_ # v : Rule<(match (G_ZEXT Wide, A)), (apply (pair $d, $a, (V_SET0)))>;
  def sign_extend_ # v : Rule<(match (G_SEXT Wide, A)), !if(!eq(v.Lane, dword),
    (apply (pair $d, $a, (PCMPGTDrr (V_SET0), $a))),
    (apply (Op<"PSRA" # !if(!eq(n, 8), "W", "D") # "ri">.Code $d, (pair $a, $a), n)))>;

  // A pack saturates, so the lanes are first brought into range.
  def truncate_ # v : Rule<(match (G_TRUNC (v.Type VECR:$d), (D.Wider VECR:$a))), !cond(
    !eq(v.Lane, byte): (apply (PSRAWri $low, (PSLLWri $a, 8), 8), (PACKSSWBrr $d, $low, $low)),
    !eq(v, words2): (apply (PSHUFLWri $d, $a, Evens)),
    !eq(v.Lane, word): (apply (PSRADri $low, (PSLLDri $a, 16), 16), (PACKSSDWrr $d, $low, $low)),
    true: (apply (PSHUFDri $d, $a, Evens)))>;

  defvar join = !cond(!eq(v.Bits, 64): PUNPCKLQDQrr, !eq(v.Bits, 32): PUNPCKLDQrr, true: PUNPCKLWDrr);
  def join_ # v : Rule<(match (G_CONCAT_VECTORS (D.Longer VECR:$d), A, VECR:$b)), (apply (join $d, $a, $b))>;
  def pad_ # v : Rule<(match (G_CONCAT_VECTORS (D.Longer VECR:$d), A, (G_IMPLICIT_DEF))), (apply (COPY $d, $a))>;

  defvar split = (match (G_UNMERGE_VALUES (v.Type VECR:$low), VECR:$high, (D.Longer VECR:$a)));
  defvar upper = !cond(!eq(v.Bits, 64): (PSHUFDri $high, $a, UpperHalf), !eq(v.Bits, 32): (PSHUFDri $high, $a, 1),
                       true: (PSHUFLWri $high, $a, 1));
  def split_ # v : Rule<split, (apply upper, (COPY $low, $a))>;
  def low_half_ # v : Rule<!con(split, (match (GIHasNoUse $high))), (apply (COPY $low, $a))>;
}

def split_pair : Rule<
  (match (G_UNMERGE_VALUES (i64 GPR:$low), GPR:$high, (i128 VECR:$a))),
  (apply (MOVPQIto64rr $low, $a), (MOVPQIto64rr $high, (PSHUFDri $a, UpperHalf)))>;
def join_pair : Rule<
  (match (G_MERGE_VALUES (i128 VECR:$d), (i64 GPR:$low), GPR:$high)),
  (apply (PUNPCKLQDQrr $d, (MOV64toPQIrr $low), (MOV64toPQIrr $high)))>;

// A short vector to and from an integer.
foreach v = ShortLanes in {
  defvar w = !cond(!eq(v.Bits, 64): qword, !eq(v.Bits, 32): dword, true: word);
  def bits_of_ # v : Rule<(match (G_BITCAST (w.Type GPR:$d), (v.Type VECR:$a))),
    !if(!eq(w, qword), (apply (MOVSDto64rr $d, $a)), ByDword<w, MOVSS2DIrr, (ins $a)>.Steps)>;
  def from_bits_ # v : Rule<(match (G_BITCAST (v.Type VECR:$d), (w.Type GPR:$x))),
    !con(AsLong<w>.Steps, (apply (!if(!eq(w, qword), MOV64toSDrr, MOVDI2SSrr) $d, $wide)))>;
  if !ne(w, word) then {
    def float_bits_of_ # v : Rule<(match (G_BITCAST (w.Type VECR:$d), (v.Type VECR:$a))), (apply (COPY $d, $a))>;
    def from_float_bits_ # v : Rule<(match (G_BITCAST (v.Type VECR:$d), (w.Type VECR:$a))), (apply (COPY $d, $a))>;
  }
}

// ---- Single lanes. An index past the end gives poison, so any lane will do.

class Extract<Lanes v, RegisterBank bank, dag steps, dag condition = (match)> : Rule<
  !con((match (G_EXTRACT_VECTOR_ELT (v.Lane.Type bank:$d), (v.Type VECR:$a), GIConst:$index)), condition),
  steps>;
defvar IsFirst = (match (GICheck "$index == 0"));

foreach f = Formats in foreach v = Of<[f.Int]>.Shapes in {
  defvar to_general = !if(!eq(f, single), MOVPDI2DIrr, MOVPQIto64rr);
  defvar first = (PSHUFDri $moved, $a, (GIExpr !if(!eq(f, single), "$index & 3", "$index & 1 ? 0xee : 0x44")));
  def first_float_of_ # v : Extract<v, VECR, (apply (COPY f.Regs:$d, $a)), IsFirst>;
  def first_of_ # v : Extract<v, GPR, (apply (to_general $d, $a)), IsFirst>;
  def float_of_ # v : Extract<v, VECR, (apply first, (COPY f.Regs:$d, $moved))>;
  def lane_of_ # v : Extract<v, GPR, (apply first, (to_general $d, $moved))>;
}
foreach v = Of<[word]>.Shapes in
  def lane_of_ # v : Extract<v, GPR, ByDword<word, PEXTRWrri, (ins $a, (GIExpr "$index & 7"))>.Steps>;
defvar WordOfByte = (GIExpr "$index >> 1 & 7");
foreach v = Of<[byte]>.Shapes in {
  def even_of_ # v : Extract<v, GPR, ByDword<byte, PEXTRWrri, (ins $a, WordOfByte)>.Steps,
                             (match (GICheck "($index & 1) == 0"))>;
  def odd_of_ # v : Extract<v, GPR, ByDword<byte, SHR32ri, (ins (PEXTRWrri $a, WordOfByte), 8)>.Steps>;
}

foreach v = AllLanes in {
  let Predicates = !if(!eq(v.Lane, word), []<Predicate>, [HasSSE41]) in
  def set_lane_ # v : Rule<
    (match (G_INSERT_VECTOR_ELT (v.Type VECR:$d), $a, (v.Lane.Type GPR:$x), GIConst:$index)),
    !con(AsLong<v.Lane>.Steps,
         (apply (Op<"PINSR" # v.Letter # "rri">.Code $d, $a, $wide, (GIExpr "$index & " # !sub(v.Count, 1)))))>;

  if !ne(v.Lane, word) then
    def signs_of_ # v : Rule<
      (match (G_MOVMSK (i32 GPR:$d), (v.Type VECR:$a))),
      (apply (!cond(!eq(v.Lane, byte): PMOVMSKBrr, !eq(v.Lane, dword): MOVMSKPSrr, true: MOVMSKPDrr) $d, $a))>;
}

// What has any number of operands, or a mask, is left to an action.
def build_vector_from_lanes : Rule<(match (wip_match_opcode G_BUILD_VECTOR):$root),
                                   (apply (GIAction<"buildVector"> $root))>;
def shuffle : Rule<(match (wip_match_opcode G_SHUFFLE_VECTOR):$root), (apply (GIAction<"buildShuffle"> $root))>;
