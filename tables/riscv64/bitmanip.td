// Zba, Zbb, Zbc and Zbs. Each rule here must outrank the base rules that take the same instructions.

// `$d` is `$a` plus `$term`. Only G_ADD can have them the other way round.
multiclass Sum<dag to, list<dag> term> {
  def add_ # NAME : Rule<(G_ADD (iXLen GPR:$d), $a, $term, GICommutable), to, term>;
  def pointer_add_ # NAME : Rule<(G_PTR_ADD (iXLen GPR:$d), $a, iXLen:$term), to, term>;
}

let Predicates = [HasZba] in {
  if Is64 then defm unsigned_word : Sum<(ADD_UW $d, $x, $a), [(zext32 $term, $x)]>;
  foreach n = 1...3 in {
    defvar scale = !shl(1, n);
    defm times # scale : Sum<(!cast<Instruction>("SH" # n # "ADD") $d, $x, $a),
                             [(G_SHL $term, $x, n)]>;
    if Is64 then defm unsigned_word_times # scale
        : Sum<(!cast<Instruction>("SH" # n # "ADD_UW") $d, $x, $a),
              [(G_SHL $term, $wide, n), (zext32 $wide, $x)]>;
  }
}
if Is64 then let Predicates = [HasZba] in {
  let AddedComplexity = 5 in
  def zba_shl : Rule<(G_SHL (iXLen GPR:$d), $wide, uimm5:$c), (SLLI_UW $d, $a, $c),
                     [(zext32 $wide, $a)]>;
  let AddedComplexity = 1 in
  def zba_keep_low_word : Rule<(G_AND (iXLen GPR:$d), $a, 0xffffffff), (ADD_UW $d, $a, X0)>;
  let AddedComplexity = 3 in
  def zba_zext_word : Rule<(G_ZEXT (iXLen GPR:$d), i32:$a), (ADD_UW $d, $a, X0)>;
}

class Unary<Instruction generic, Instruction opcode>
    : Rule<(generic (iXLen GPR:$d), iXLen:$a), (opcode $d, $a)>;

class WithInverted<Instruction generic, Instruction opcode>
    : Rule<(generic (iXLen GPR:$d), $a, (G_XOR $b, -1), GICommutable), (opcode $d, $a, $b)>;

let Predicates = [HasZbb] in {
  def and_not : WithInverted<G_AND, ANDN>;
  def or_not  : WithInverted<G_OR, ORN>;
  def not_xor : Rule<(G_XOR (iXLen GPR:$d), (G_XOR $a, $b):$bits, -1), (XNOR $d, $a, $b),
                     [(GIHasOneUse $bits)]>;

  def minimum_signed   : Binary<G_SMIN, MIN>;
  def maximum_signed   : Binary<G_SMAX, MAX>;
  def minimum_unsigned : Binary<G_UMIN, MINU>;
  def maximum_unsigned : Binary<G_UMAX, MAXU>;

  def swap_bytes          : Unary<G_BSWAP, !cast<Instruction>("REV8_RV" # !cast<string>(XLen))>;
  def leading_zeros       : Unary<G_CTLZ, CLZ>;
  def trailing_zeros      : Unary<G_CTTZ, CTZ>;
  def count_ones          : Unary<G_CTPOP, CPOP>;

  defm rotate_right : Shift<G_ROTR, ROR, RORI, amount, bit_index>;
  def rotate_left_register : Rule<(G_ROTL (iXLen GPR:$d), $a, amount:$n), (ROL $d, $a, $n)>;
  def rotate_left_immediate : Rule<(G_ROTL (iXLen GPR:$d), $a, bit_index:$c),
                                   (RORI $d, $a, (GIExpr "-$c & " # !sub(XLen, 1)))>;

  if Is64 then {
    def leading_zeros_word  : Unary<G_CLZW, CLZW>;
    def trailing_zeros_word : Unary<G_CTZW, CTZW>;
    def count_ones_word : Rule<(G_CTPOP (i64 GPR:$d), i64:$wide), (CPOPW $d, $a),
                               [(zext32 $wide, $a)]>;
    defm rotate_right_word : Shift<G_RORW, RORW, RORIW, amount32, uimm5>;
    def rotate_left_word_register : Rule<(G_ROLW (i64 GPR:$d), $a, amount32:$n), (ROLW $d, $a, $n)>;
    def rotate_left_word_immediate : Rule<(G_ROLW (i64 GPR:$d), $a, uimm5:$c),
                                          (RORIW $d, $a, (GIExpr "-$c & 31"))>;
  }

  defvar ZEXT_H = !cast<Instruction>("ZEXT_H_RV" # !cast<string>(XLen));
  let AddedComplexity = 3 in {
    def sext_inreg_byte : Rule<(G_SEXT_INREG (iXLen GPR:$d), $a, 8), (SEXT_B $d, $a)>;
    def sext_inreg_half : Rule<(G_SEXT_INREG (iXLen GPR:$d), $a, 16), (SEXT_H $d, $a)>;
    def sext_half       : Rule<(G_SEXT GPR:$d, i16:$a), (SEXT_H $d, $a), [FitsRegister]>;
    def zext_half       : Rule<(G_ZEXT GPR:$d, i16:$a), (ZEXT_H $d, $a), [FitsRegister]>;
    def keep_low_half   : Rule<(G_AND (iXLen GPR:$d), $a, 0xffff), (ZEXT_H $d, $a)>;
  }
}

let Predicates = [HasZbcOrZbkc] in {
  def carryless_low  : Binary<G_CLMUL, CLMUL>;
  def carryless_high : Binary<G_CLMULH, CLMULH>;
}
let Predicates = [HasZbc] in def carryless_reversed : Binary<G_CLMULR, CLMULR>;

def all_but_high_bit : ImmLeaf<iXLen, [{ return isPowerOf2_64(~Imm) && !isInt<12>(Imm); }]>;

multiclass OneBit<Instruction generic, Instruction opcode, Instruction immediate> {
  def _register : Rule<(generic (iXLen GPR:$d), $a, (G_SHL 1, amount:$n), GICommutable),
                       (opcode $d, $a, $n)>;
  def _immediate : Rule<(generic (iXLen GPR:$d), $a, high_bit:$mask), (immediate $d, $a, Trailing)>;
}

let Predicates = [HasZbs] in {
  defm set_bit    : OneBit<G_OR, BSET, BSETI>;
  defm invert_bit : OneBit<G_XOR, BINV, BINVI>;
  def one_bit : Rule<(G_SHL (iXLen GPR:$d), 1, amount:$n), (BSET $d, X0, $n)>;

  def clear_bit_register : Rule<
    (G_AND (iXLen GPR:$d), $a, (G_XOR (G_SHL 1, amount:$n), -1), GICommutable), (BCLR $d, $a, $n)>;
  def clear_bit_immediate : Rule<(G_AND (iXLen GPR:$d), $a, all_but_high_bit:$mask),
                                 (BCLRI $d, $a, (GIExpr "countr_one<uint64_t>($mask)"))>;

  def extract_bit_register : Rule<(G_AND (iXLen GPR:$d), (G_LSHR $a, amount:$n), 1),
                                  (BEXT $d, $a, $n)>;
  def extract_bit_immediate : Rule<(G_AND (iXLen GPR:$d), (G_LSHR $a, bit_index:$c), 1),
                                   (BEXTI $d, $a, $c)>;
}
