// Vectors of integers, and the lanes of any vector.

class ByLane<Instruction generic, Lanes v, string stem, string letter = v.Letter> : Rule<
  (match (generic (v.Type VECR:$d), $a, $b)), (apply (Op<stem # letter # "rr">.Code $d, $a, $b))>;
class CompareLanes<GICmpPredicate predicate, Lanes v, dag steps, int bonus = 0>
    : Rule<(match (G_ICMP VECR:$d, predicate, (v.Type VECR:$a), VECR:$b)), steps, bonus>;

foreach v = AllLanes in {
  defvar V = (v.Type VECR:$d);
  def undefined_ # v : Rule<(match (G_IMPLICIT_DEF V)), (apply (V_SET0 $d))>;
  def add_ # v : ByLane<G_ADD, v, "PADD">;
  def sub_ # v : ByLane<G_SUB, v, "PSUB">;
  def and_ # v : ByLane<G_AND, v, "ANDPS", "">;
  def or_ # v  : ByLane<G_OR, v, "ORPS", "">;
  def xor_ # v : ByLane<G_XOR, v, "XORPS", "">;
  def and_not_ # v : Rule<(match (G_AND V, (G_XOR $a, -1), $b, GICommutable)), (apply (ANDNPSrr $d, $a, $b))>;

  let Predicates = !if(!eq(v, qwords), [HasSSE41], []<Predicate>) in
  def equal_ # v : CompareLanes<ICMP_EQ, v, (apply (Op<"PCMPEQ" # v.Letter # "rr">.Code $d, $a, $b))>;
  let Predicates = !if(!eq(v, qwords), [HasSSE42], []<Predicate>) in
  def greater_ # v : CompareLanes<ICMP_SGT, v, (apply (Op<"PCMPGT" # v.Letter # "rr">.Code $d, $a, $b))>;

  if !ne(v, qwords) then foreach op = [Direct<G_SMIN, "PMINS">, Direct<G_SMAX, "PMAXS">,
                                       Direct<G_UMIN, "PMINU">, Direct<G_UMAX, "PMAXU">] in {
    defvar is_old = !eq(v, !if(!eq(!substr(op.Stem, 4), "S"), words, bytes));
    let Predicates = !if(is_old, []<Predicate>, [HasSSE41]) in
    def !tolower(op.Stem) # _ # v : ByLane<op.Opcode, v, op.Stem>;
  }
  if !le(v.Lane.Bits, 16) then
    foreach op = [Direct<G_SADDSAT, "PADDS">, Direct<G_UADDSAT, "PADDUS">, Direct<G_SSUBSAT, "PSUBS">,
                  Direct<G_USUBSAT, "PSUBUS">, Direct<G_UAVGCEIL, "PAVG">] in
      def !tolower(op.Stem) # _ # v : ByLane<op.Opcode, v, op.Stem>;

  foreach op = [Direct<G_VSHLI, "PSLL">, Direct<G_VSRLI, "PSRL">, Direct<G_VSRAI, "PSRA">] in
    if !exists<Instruction>(op.Stem # v.Letter # "ri") then
      def !tolower(op.Stem) # _ # v : Rule<(match (op.Opcode V, VECR:$a, $by)),
                                           (apply (Op<op.Stem # v.Letter # "ri">.Code $d, $a, $by))>;
}
def add_to_pointers : ByLane<G_PTR_ADD, qwords, "PADD">;

def multiply_words      : ByLane<G_MUL, words, "PMULL">;
def high_signed_words   : ByLane<G_SMULH, words, "PMULH">;
def high_unsigned_words : ByLane<G_UMULH, words, "PMULHU">;
let Predicates = [HasSSE41] in def multiply_dwords : ByLane<G_MUL, dwords, "PMULL">;

// The shuffles that give the even and the odd dwords twice each, and that exchange the two.
defvar Evens = 0xa0;
defvar Odds = 0xf5;
defvar Neighbours = 0xb1;

// PMULUDQ multiplies the even lanes.
def multiply_dwords_in_pairs : Rule<
  (match (G_MUL (v4i32 VECR:$d), $a, $b)),
  (apply (PMULUDQrr $even, $a, $b), (PMULUDQrr $odd, (PSHUFDri $a, Odds), (PSHUFDri $b, Odds)),
         (PUNPCKLDQrr $d, (PSHUFDri $even, 8), (PSHUFDri $odd, 8))), -1>;

def equal_qwords_by_halves : CompareLanes<ICMP_EQ, qwords,
  (apply (PCMPEQDrr $halves, $a, $b), (ANDPSrr $d, (PSHUFDri $halves, Neighbours), $halves)), -1>;
// Between equal upper halves, the borrow from the lower ones decides.
def greater_qwords_by_halves : CompareLanes<ICMP_SGT, qwords,
  (apply (ORPSrr $upper, (ANDPSrr (PCMPEQDrr $a, $b), (PSUBQrr $b, $a)), (PCMPGTDrr $a, $b)),
         (PSHUFDri $d, $upper, Odds)), -1>;

// ---- Lanes. An index past the end gives poison, so any lane will do.

class Extract<Lanes v, RegisterBank bank, dag steps, dag condition = (match), int bonus = 0> : Rule<
  !con((match (G_EXTRACT_VECTOR_ELT (v.Lane.Type bank:$d), (v.Type VECR:$a), GIConst:$index)), condition),
  steps, bonus>;
defvar IsFirst = (match (GICheck "$index == 0"));

foreach f = Formats in {
  defvar v = !if(!eq(f, single), dwords, qwords);
  defvar to_general = !if(!eq(f, single), MOVPDI2DIrr, MOVPQIto64rr);
  defvar first = (PSHUFDri $moved, $a, (GIExpr !if(!eq(f, single), "$index & 3", "$index & 1 ? 0xee : 0x44")));
  def first_lane_ # f : Extract<v, VECR, (apply (COPY f.Regs:$d, VR128:$a)), IsFirst>;
  def first_lane_ # f.Int : Extract<v, GPR, (apply (to_general $d, $a)), IsFirst>;
  def lane_ # f : Extract<v, VECR, (apply first, (COPY f.Regs:$d, $moved))>;
  def lane_ # f.Int : Extract<v, GPR, (apply first, (to_general $d, $moved))>;
}
def lane_word : Extract<words, GPR, ByDword<word, PEXTRWrri, (ins $a, (GIExpr "$index & 7"))>.Steps>;
defvar WordOfByte = (GIExpr "$index >> 1 & 7");
def even_byte : Extract<bytes, GPR, ByDword<byte, PEXTRWrri, (ins $a, WordOfByte)>.Steps,
                        (match (GICheck "($index & 1) == 0"))>;
def odd_byte : Extract<bytes, GPR, ByDword<byte, SHR32ri, (ins (PEXTRWrri $a, WordOfByte), 8)>.Steps>;

foreach v = AllLanes in {
  defvar widened = !if(!ge(v.Lane.Bits, 32), (apply (COPY v.Lane.Regs:$wide, $x)),
    (apply (IMPLICIT_DEF GR32:$rest),
           (INSERT_SUBREG GR32:$wide, $rest, v.Lane.Regs:$x, !if(!eq(v, bytes), sub_8bit, sub_16bit))));
  let Predicates = !if(!eq(v, words), []<Predicate>, [HasSSE41]) in
  def set_lane_ # v : Rule<
    (match (G_INSERT_VECTOR_ELT (v.Type VECR:$d), $a, (v.Lane.Type GPR:$x), GIConst:$index)),
    !con(widened, (apply (Op<"PINSR" # v.Letter # "rri">.Code $d, $a, $wide, (GIExpr "$index & " # !sub(v.Count, 1)))))>;
}

def split_pair : Rule<
  (match (G_UNMERGE_VALUES (i64 GPR:$low), GPR:$high, (i128 VECR:$a))),
  (apply (MOVPQIto64rr $low, $a), (MOVPQIto64rr $high, (PSHUFDri $a, UpperHalf)))>;
def join_pair : Rule<
  (match (G_MERGE_VALUES (i128 VECR:$d), (i64 GPR:$low), GPR:$high)),
  (apply (PUNPCKLQDQrr $d, (MOV64toPQIrr $low), (MOV64toPQIrr $high)))>;

// What has any number of operands, or a mask, is left to an action.
def build_vector_from_lanes : Rule<(match (wip_match_opcode G_BUILD_VECTOR):$root),
                                   (apply (GIAction<"buildVector"> $root))>;
def shuffle : Rule<(match (wip_match_opcode G_SHUFFLE_VECTOR):$root), (apply (GIAction<"buildShuffle"> $root))>;
