// Logic, shifts, and the counting and moving of bits.

def invert  : Rule<(CL_NOT $d, $a), (NOT64r $d, $a)>;
def and_not : Rule<(CL_AND_NOT $d, $a, $b), (AND64rr $d, (NOT64r $b), $a)>;
def or_not  : Rule<(CL_OR_NOT $d, $a, $b), (OR64rr $d, (NOT64r $b), $a)>;
def xor_not : Rule<(CL_XOR_NOT $d, $a, $b), (XOR64rr $d, (NOT64r $b), $a)>;
def select_bits : Rule<(CL_BITSELECT $d, $mask, $a, $b),
                       (XOR64rr $d, (AND64rr (XOR64rr $a, $b), $mask), $b)>;

// The machine takes a count modulo 32 or 64, which is too much for a narrow shift.
multiclass Shifts<Instruction generic, string stem, Width w, bit rotates = false> {
  def NAME : GISelectRule<
    (match (generic w.Type:$d, $a, $count)),
    (apply !if(!or(rotates, !ge(w.Bits, 32)), (COPY CL, $count), (COPY CL, (AND8ri $count, !sub(w.Bits, 1)))),
           (At<stem, w, "rCL">.Code $d, $a))>;
  defvar reduced = (GIExpr !strconcat("$count & ", !cast<string>(!sub(w.Bits, 1))));
  def _constant : Rule<(generic w.Type:$d, $a, (G_CONSTANT $count)),
                       (At<stem, w, "ri">.Code $d, $a, reduced)>;
}

// Exchanges each group of `count` bits under `mask` with the group above it.
class Exchange<string to, string from, int count, int mask> {
  defvar low = !con(!dag(AND64rr, [?]<int>, [from]), (AND64rr (MOV64ri mask)));
  defvar down = !dag(SHR64ri, [?, count], [from, ?]);
  dag Step = !con(!dag(OR64rr, [?]<int>, [to]),
                  (OR64rr (SHL64ri low, count), (AND64rr down, (MOV64ri mask))));
}

foreach w = All in {
  defm shl_ # w  : Shifts<CL_SHL, "SHL", w>;
  defm ushr_ # w : Shifts<CL_USHR, "SHR", w>;
  defm sshr_ # w : Shifts<CL_SSHR, "SAR", w>;
  defm rotl_ # w : Shifts<G_ROTL, "ROL", w, true>;
  defm rotr_ # w : Shifts<G_ROTR, "ROR", w, true>;

  // Negation borrows unless its input is 0.
  def mask_ # w : GISelectRule<
    (match (CL_BMASK $d, w.Type:$a)),
    (apply (At<"NEG", w, "r">.Code $t, $a), (COPY GR64:$x, $t), (SBB64rr $d, $x, $x))>;

  def reverse_ # w : GISelectRule<
    (match (G_BITREVERSE w.Type:$d, $a)),
    (apply WideA, Exchange<"pairs", "x", 1, 0x5555555555555555>.Step,
           Exchange<"nibbles", "pairs", 2, 0x3333333333333333>.Step,
           Exchange<"bytes", "nibbles", 4, 0x0f0f0f0f0f0f0f0f>.Step,
           (SHR64ri $r, (BSWAP64r $bytes), !sub(64, w.Bits)), LowOfR)>;

  // A scan of 0 leaves its first input as the result.
  defvar extend = (w.ZeroExtend $z, $a);
  defvar widen = (COPY GR64:$x, $z);
  def clz_by_scan_ # w : GISelectRule<
    (match (G_CTLZ w.Type:$d, $a)),
    (apply extend, widen, (BSR64rr $highest, (MOV64ri32 -1), $x),
           (ADD64ri32 $r, (NEG64r $highest), !sub(w.Bits, 1)), LowOfR)>;
  def ctz_by_scan_ # w : GISelectRule<
    (match (G_CTTZ w.Type:$d, $a)),
    (apply extend, widen, (BSF64rr $r, (MOV32ri64 w.Bits), $x), LowOfR)>;

  // Sums of 2, 4 and 8 bits, and then of all the bytes.
  def popcnt_by_sums_ # w : GISelectRule<
    (match (G_CTPOP w.Type:$d, $a)),
    (apply extend, widen,
           (SUB64rr $pairs, $x,
                         (AND64rr (SHR64ri $x, 1), (MOV64ri 0x5555555555555555))),
           (MOV64ri $mask, 0x3333333333333333),
           (ADD64rr $nibbles, (AND64rr (SHR64ri $pairs, 2), $mask),
                         (AND64rr $pairs, $mask)),
           (AND64rr $bytes, (ADD64rr (SHR64ri $nibbles, 4), $nibbles),
                         (MOV64ri 0x0f0f0f0f0f0f0f0f)),
           (SHR64ri $r, (IMUL64rr $bytes, (MOV64ri 0x0101010101010101)), 56), LowOfR)>;
}

class Count<Instruction generic, Width w, Predicate needs, dag to>
    : GISelectRule<(match (generic w.Type:$d, $a)), (apply to, LowOfR)> {
  let Predicates = [needs];
  let AddedComplexity = 1;
}

foreach w = Wide in {
  def clz_ # w    : Count<G_CTLZ, w, HasLZCNT, (At<"LZCNT", w, "rr">.Code $r, $a)>;
  def ctz_ # w    : Count<G_CTTZ, w, HasBMI, (At<"TZCNT", w, "rr">.Code $r, $a)>;
  def popcnt_ # w : Count<G_CTPOP, w, HasPOPCNT, (At<"POPCNT", w, "rr">.Code $r, $a)>;
  def bswap_ # w  : Rule<(G_BSWAP w.Type:$d, $a), (At<"BSWAP", w, "r">.Code $d, $a)>;
}
foreach w = Narrow in {
  defvar extended = (w.ZeroExtend $a);
  def clz_ # w : Count<G_CTLZ, w, HasLZCNT,
                       (SUB32ri $r, (LZCNT32rr extended), !sub(32, w.Bits))>;
  def ctz_ # w : Count<G_CTTZ, w, HasBMI, (TZCNT32rr $r, (OR32ri extended, !shl(1, w.Bits)))>;
  def popcnt_ # w : Count<G_CTPOP, w, HasPOPCNT, (POPCNT32rr $r, extended)>;
}
def bswap_Word : Rule<(G_BSWAP i16:$d, $a), (ROL16ri $d, $a, 8)>;
