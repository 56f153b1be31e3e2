// Logic, shifts, and the counting and moving of bits.

def invert  : Rule<(CL_NOT $d, $a), (Not_rm64 $d, $a)>;
def and_not : Rule<(CL_AND_NOT $d, $a, $b), (And_r64_rm64 $d, (Not_rm64 $b), $a)>;
def or_not  : Rule<(CL_OR_NOT $d, $a, $b), (Or_r64_rm64 $d, (Not_rm64 $b), $a)>;
def xor_not : Rule<(CL_XOR_NOT $d, $a, $b), (Xor_r64_rm64 $d, (Not_rm64 $b), $a)>;
def select_bits : Rule<(CL_BITSELECT $d, $mask, $a, $b),
                       (Xor_r64_rm64 $d, (And_r64_rm64 (Xor_r64_rm64 $a, $b), $mask), $b)>;

// The machine takes a count modulo 32 or 64, which is too much for a narrow shift.
multiclass Shift<Instruction generic, string name, Width w, bit rotates = false> {
  defvar variable = !cast<Instruction>(name # w.RM # "_CL");
  def NAME : Rule<(generic w.Type:$d, $a, $count),
                  !if(!or(rotates, !ge(w.Bits, 32)), (variable $d, $a, $count),
                      (variable $d, $a, (And_rm32_imm32 $count, !sub(w.Bits, 1))))>;
  defvar reduced = (GIExpr !strconcat("$count & ", !cast<string>(!sub(w.Bits, 1))));
  def _constant : Rule<(generic w.Type:$d, $a, (G_CONSTANT $count)),
                       (!cast<Instruction>(name # w.RM # "_imm8") $d, $a, reduced)>;
}

// Exchanges each group of `count` bits under `mask` with the group above it.
class Exchange<string to, string from, int count, int mask> {
  defvar low = !con(!dag(And_r64_rm64, [?]<int>, [from]), (And_r64_rm64 (Mov_r64_imm64 mask)));
  defvar down = !dag(Shr_rm64_imm8, [?, count], [from, ?]);
  dag Step = !con(!dag(Or_r64_rm64, [?]<int>, [to]),
                  (Or_r64_rm64 (Shl_rm64_imm8 low, count), (And_r64_rm64 down, (Mov_r64_imm64 mask))));
}

foreach w = All in {
  defm shl_ # w  : Shift<CL_SHL, "Shl", w>;
  defm ushr_ # w : Shift<CL_USHR, "Shr", w>;
  defm sshr_ # w : Shift<CL_SSHR, "Sar", w>;
  defm rotl_ # w : Shift<G_ROTL, "Rol", w, true>;
  defm rotr_ # w : Shift<G_ROTR, "Ror", w, true>;

  // Negation borrows unless its input is 0.
  def mask_ # w : GISelectRule<
    (match (CL_BMASK $d, w.Type:$a)),
    (apply (!cast<Instruction>("Neg" # w.RM) $t, $a), (Sbb_r64_rm64 $d, $t, $t))>;

  def reverse_ # w : GISelectRule<
    (match (G_BITREVERSE w.Type:$d, $a)),
    (apply Exchange<"pairs", "a", 1, 0x5555555555555555>.Step,
           Exchange<"nibbles", "pairs", 2, 0x3333333333333333>.Step,
           Exchange<"bytes", "nibbles", 4, 0x0f0f0f0f0f0f0f0f>.Step,
           (Shr_rm64_imm8 $d, (Bswap_r64 $bytes), !sub(64, w.Bits)))>;

  // A scan gives no number for 0, and sets the zero flag.
  defvar extend = (w.ZeroExtend GPR:$x, GPR:$a);
  def clz_by_scan_ # w : GISelectRule<
    (match (G_CTLZ w.Type:$d, $a)),
    (apply extend, (Bsr_r64_rm64 $found, $x),
           (Cmovcc_r64_rm64 $highest, $found, (Mov_r32_imm32 -1), ICMP_EQ),
           (Add_rm32_imm32 $d, (Neg_rm32 $highest), !sub(w.Bits, 1)))>;
  def ctz_by_scan_ # w : GISelectRule<
    (match (G_CTTZ w.Type:$d, $a)),
    (apply extend, (Bsf_r64_rm64 $found, $x),
           (Cmovcc_r64_rm64 $d, $found, (Mov_r32_imm32 w.Bits), ICMP_EQ))>;

  // Sums of 2, 4 and 8 bits, and then of all the bytes.
  def popcnt_by_sums_ # w : GISelectRule<
    (match (G_CTPOP w.Type:$d, $a)),
    (apply extend,
           (Sub_r64_rm64 $pairs, $x,
                         (And_r64_rm64 (Shr_rm64_imm8 $x, 1), (Mov_r64_imm64 0x5555555555555555))),
           (Mov_r64_imm64 $mask, 0x3333333333333333),
           (Add_r64_rm64 $nibbles, (And_r64_rm64 (Shr_rm64_imm8 $pairs, 2), $mask),
                         (And_r64_rm64 $pairs, $mask)),
           (And_r64_rm64 $bytes, (Add_r64_rm64 (Shr_rm64_imm8 $nibbles, 4), $nibbles),
                         (Mov_r64_imm64 0x0f0f0f0f0f0f0f0f)),
           (Shr_rm64_imm8 $d, (Imul_r64_rm64 $bytes, (Mov_r64_imm64 0x0101010101010101)), 56))>;
}

class Count<Instruction generic, Width w, Predicate needs, dag to>
    : Rule<(generic w.Type:$d, $a), to> {
  let Predicates = [needs];
  let AddedComplexity = 1;
}

foreach w = Wide in {
  def clz_ # w    : Count<G_CTLZ, w, HasLzcnt, (!cast<Instruction>("Lzcnt" # w.RegRM) $d, $a)>;
  def ctz_ # w    : Count<G_CTTZ, w, HasBmi1, (!cast<Instruction>("Tzcnt" # w.RegRM) $d, $a)>;
  def popcnt_ # w : Count<G_CTPOP, w, HasPopcnt, (!cast<Instruction>("Popcnt" # w.RegRM) $d, $a)>;
  def bswap_ # w  : Rule<(G_BSWAP w.Type:$d, $a), (!cast<Instruction>("Bswap_r" # w.Bits) $d, $a)>;
}
foreach w = Narrow in {
  defvar extended = (w.ZeroExtend $a);
  def clz_ # w : Count<G_CTLZ, w, HasLzcnt,
                       (Sub_rm32_imm32 $d, (Lzcnt_r32_rm32 extended), !sub(32, w.Bits))>;
  def ctz_ # w : Count<G_CTTZ, w, HasBmi1, (Tzcnt_r32_rm32 $d, (Or_rm32_imm32 $a, !shl(1, w.Bits)))>;
  def popcnt_ # w : Count<G_CTPOP, w, HasPopcnt, (Popcnt_r32_rm32 $d, extended)>;
}
def bswap_Word : Rule<(G_BSWAP i16:$d, $a), (Rol_rm16_imm8 $d, $a, 8)>;
