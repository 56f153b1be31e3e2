// Flags that promise no poison stay only on a plain replacement, and fast-math flags only
// where every matched instruction has them. Flags past the sixteenth are matched and kept.
// RUN: gisel select %S/flags.mir --table %s
include "toy.td"

def ADDI : WithImm;
def SUBI : WithImm;
def OR : Binary;
def MADD : Op<(outs W:$d), (ins W:$a, W:$b, W:$c)>;
def FMADD : Op<(outs D:$d), (ins D:$a, D:$b, D:$c)>;
def negate : SDNodeXForm<imm, [{
  return CurDAG->getTargetConstant(-N->getSExtValue(), SDLoc(N), MVT::i32);
}]>;
def : Pat<(add W:$a, W:$b), (ADD $a, $b)>;
def : Pat<(add W:$a, simm8:$b), (ADDI $a, $b)>;
def : Pat<(add W:$a, 128), (SUBI $a, -128)>;
def : Pat<(sub W:$a, simm8:$b), (ADDI $a, (negate $b))>;
def : Pat<(add (mul W:$a, W:$b), W:$c), (MADD $a, $b, $c)>;
def : Pat<(or W:$a, W:$b), (OR $a, $b)>;
def : Pat<(or_disjoint W:$a, W:$b), (ADD $b, $a)>;
def : Pat<(fadd_contract (fmul_contract D:$a, D:$b), D:$c), (FMADD $a, $b, $c)>;
