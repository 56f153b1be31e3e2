// LLVM's AArch64 declares G_VASHR's amount an immediate, and makes it with a G_CONSTANT.
// RUN: gisel witness %s -I tests/files --rule by_constant | gisel select - --table %s -I tests/files
// RUN: gisel witness %s -I tests/files --rule by_immediate | gisel select - --table %s -I tests/files
include "toy.td"

def G_TWIST : GenericInstruction {
  let OutOperandList = (outs type0:$d);
  let InOperandList = (ins type0:$a, untyped_imm_0:$amount);
  let hasSideEffects = false;
}
def twist : GINode<G_TWIST, SDTIntBinOp>;

def TWIST : Instruction {
  let OutOperandList = (outs GPR:$d);
  let InOperandList = (ins GPR:$a, i64imm:$amount);
}
def by_constant : Pat<(twist GPR:$a, imm:$amount), (TWIST $a, imm:$amount)>;
def by_immediate : Pat<(twist GPR:$a, timm:$amount), (TWIST $a, timm:$amount)>;
