// A rule for each hook that LLVM's RISC-V description names. The opcodes only show which rule won.

include "prelude/Prelude.td"
def RISCV : Target { let GIPointersAreIntegers = true; }
include "features.td"
include "registers.td"
include "instructions.td"
include "operands.td"

class Asking<SDNode op, code test> : PatFrag<(ops node:$a, node:$b), (op node:$a, node:$b)> {
  let GISelPredicateCode = test;
}
def add_for_words  : Asking<add, [{ return hasAllWUsers(MI); }]>;
def sub_for_halves : Asking<sub, [{ return hasAllHUsers(MI); }]>;
def mul_for_one    : Asking<mul, [{ return MRI.hasOneNonDBGUse(MI.getOperand(0).getReg()); }]>;
def : Pat<(add_for_words GPR:$a, GPR:$b), (ADDW $a, $b)>;
def : Pat<(sub_for_halves GPR:$a, GPR:$b), (SUBW $a, $b)>;
def : Pat<(mul_for_one GPR:$a, GPR:$b), (MULW $a, $b)>;

def address : ComplexHook<iPTR, 2, "selectAddrRegImm">;
def : Rule<(G_STORE $x, (address $at, $offset), (GIMemSize 16)), (SH $x, $at, $offset)>;
def : Rule<(G_STORE $x, (address $at, $offset), (GIMemSize 32)), (SW $x, $at, $offset)>;

def : GISelectRule<(match (G_FRAME_INDEX $d, ?):$root),
                   (apply (ADDI $d, (GIRenderer<"renderFrameIndex"> $root), 0))>;
def : GISelectRule<(match (G_SMAX $d, $a, $b), (G_CONSTANT $b, ?):$constant),
                   (apply (SLTI $d, $a, (GIRenderer<"renderImmPlus1"> $constant)))>;

def signed_word   : ComplexHook<i64, 1, "selectSExtBits<32>">;
def unsigned_word : ComplexHook<i64, 1, "selectZExtBits<32>">;
def : Rule<(G_CTLZ $d, signed_word:$a), (CLZW $d, $a)>;
def : Rule<(G_CTPOP $d, unsigned_word:$a), (CPOPW $d, $a)>;

def times4      : ComplexHook<i64, 1, "selectSHXADDOp<2>">;
def word_times4 : ComplexHook<i64, 1, "selectSHXADD_UWOp<2>">;
def : Rule<(G_PTR_ADD $d, $at, times4:$index), (SH2ADD $d, $index, $at)>;
def : Rule<(G_PTR_ADD $d, $at, word_times4:$index), (SH2ADD_UW $d, $index, $at)>;

// What is left when a hook says no.
foreach pair = [[G_ADD, ADD], [G_PTR_ADD, ADD], [G_SUB, SUB], [G_MUL, MUL], [G_AND, AND],
                [G_LSHR, SRL]] in
  def : Rule<!setdagop((ops $d, $a, $b), pair[0]), !setdagop((ops $d, $a, $b), pair[1])>;
def : Rule<(G_CTLZ $d, $a), (CLZ $d, $a)>;
def : Rule<(G_CTPOP $d, $a), (CPOP $d, $a)>;
def : Rule<(G_SEXT_INREG $d, $a, 32), (ADDIW $d, $a, 0)>;
def : Rule<(G_CONSTANT $d, $c), (GIAction<"buildConstant"> $d, $c)>;
