// RUN: gisel witness %s -I tests/files --rule scaled_add
// RUN: gisel witness %s -I tests/files --rule scaled_add | gisel select - --table %s -I tests/files
// RUN: gisel witness %s -I tests/files --rule hidden -o %t.mir
// RUN: gisel witness %s -I tests/files -D FAST --rule add_fast -o %t.mir
// RUN: gisel witness %s -I tests/files --rule never_on
// RUN: gisel witness %s -I tests/files --rule verdicts.td:27
// RUN: gisel witness %s -I tests/files --rule missing
// RUN: gisel witness %s -I tests/files --all -o %t.all
include "toy.td"

def ADDSCALED : Instruction {
  let OutOperandList = (outs GPR:$d);
  let InOperandList = (ins GPR:$a, GPR:$b, i64imm:$log);
}
def large_power : ImmLeaf<i64, [{ return Imm > 1000 && Imm < 2000 && isPowerOf2_64(Imm); }],
  SDNodeXForm<imm, [{ return CurDAG->getTargetConstant(Log2_64(N->getZExtValue()), SDLoc(N), MVT::i64); }]>>;
def scaled_add : Pat<(add GPR:$a, (mul GPR:$b, large_power:$c)), (ADDSCALED $a, $b, large_power:$c)>,
  Requires<[HasMul, GIMinSize]>;

let AddedComplexity = -1 in
def hidden : Pat<(add GPR:$a, GPR:$b), (FASTADD $a, $b)>;

def LacksMul : Predicate<"!Subtarget->hasMul()">;
def never_on : Pat<(sub GPR:$a, GPR:$b), (MUL $a, $b)>, Requires<[HasMul, LacksMul]>;

def no_number : ImmLeaf<i64, [{ return Imm > 5 && Imm < 3; }]>;
def : Pat<(shl GPR:$a, no_number:$c), (ADDSCALED $a, $a, imm:$c)>;
