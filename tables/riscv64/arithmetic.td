// Integer arithmetic and logic.

class Binary<Instruction generic, Instruction opcode>
    : Rule<(generic (iXLen GPR:$d), $a, $b), (opcode $d, $a, $b)>;

multiclass OrImmediate<Instruction generic, Instruction opcode, Instruction immediate> {
  def _registers : Binary<generic, opcode>;
  def _immediate : Rule<(generic (iXLen GPR:$d), $a, simm12:$c), (immediate $d, $a, $c)>;
}

defm add : OrImmediate<G_ADD, ADD, ADDI>;
defm and : OrImmediate<G_AND, AND, ANDI>;
defm or  : OrImmediate<G_OR, OR, ORI>;
defm xor : OrImmediate<G_XOR, XOR, XORI>;

// The offset's width is not tied to the pointer's.
def pointer_add_registers : Rule<(G_PTR_ADD (iXLen GPR:$d), $a, iXLen:$b), (ADD $d, $a, $b)>;
def pointer_add_immediate : Rule<(G_PTR_ADD (iXLen GPR:$d), $a, simm12:$c), (ADDI $d, $a, $c)>;
defm pointer_mask : OrImmediate<G_PTRMASK, AND, ANDI>;

def sub_registers : Rule<(G_SUB (iXLen GPR:$d), $a, $b), (SUB $d, (GIOrZero $a, X0), $b)>;
def sub_immediate : Rule<(G_SUB (iXLen GPR:$d), $a, negatable:$c), (ADDI $d, $a, (GIExpr "-$c"))>;

// Two ADDIs are shorter than a constant that is made for one addition. They rank below the one
// ADDI only so that the common case is tried first.
def two_addends : ImmLeaf<iXLen, [{ return Imm >= -4096 && Imm <= 4094 && !isInt<12>(Imm); }]>;
let AddedComplexity = -2 in
class AddTwice<Instruction generic> : Rule<
  (generic (iXLen GPR:$d), $a, two_addends:$c),
  (ADDI $d, (ADDI $a, (GIExpr "$c < 0 ? -2048 : 2047")), (GIExpr "$c < 0 ? $c + 2048 : $c - 2047")),
  [(GIHasOneUse $c)]>;
def add_twice         : AddTwice<G_ADD>;
def pointer_add_twice : AddTwice<G_PTR_ADD>;

// Arithmetic on 32 bits arrives as arithmetic on 64 whose result is sign-extended.
class Word<dag from, dag to> : Rule<(G_SEXT_INREG (iXLen GPR:$d), from, 32), to>;
if Is64 then {
  def add_word_registers : Word<(G_ADD $a, $b), (ADDW $d, $a, $b)>;
  def add_word_immediate : Word<(G_ADD $a, simm12:$c), (ADDIW $d, $a, $c)>;
  def sub_word_registers : Word<(G_SUB $a, $b), (SUBW $d, (GIOrZero $a, X0), $b)>;
  def sub_word_immediate : Word<(G_SUB $a, negatable:$c), (ADDIW $d, $a, (GIExpr "-$c"))>;
}

let Predicates = [HasZmmul] in {
  def multiply               : Binary<G_MUL, MUL>;
  def multiply_high_signed   : Binary<G_SMULH, MULH>;
  def multiply_high_unsigned : Binary<G_UMULH, MULHU>;
  // A product with other users would be computed twice.
  if Is64 then
  def multiply_word : Rule<(G_SEXT_INREG (iXLen GPR:$d), (G_MUL $a, $b):$product, 32),
                           (MULW $d, $a, $b), [(GIHasOneUse $product)]>;
}

let Predicates = [HasM] in {
  def divide_signed           : Binary<G_SDIV, DIV>;
  def divide_unsigned         : Binary<G_UDIV, DIVU>;
  def remainder_signed        : Binary<G_SREM, REM>;
  def remainder_unsigned      : Binary<G_UREM, REMU>;
}
if Is64 then let Predicates = [HasM] in {
  def divide_word_signed      : Binary<G_DIVW, DIVW>;
  def divide_word_unsigned    : Binary<G_DIVUW, DIVUW>;
  def remainder_word_unsigned : Binary<G_REMUW, REMUW>;
  def remainder_word_signed : Rule<
    (G_SREM (iXLen GPR:$d), (G_SEXT_INREG $a, 32), (G_SEXT_INREG $b, 32)), (REMW $d, $a, $b)>;
}
