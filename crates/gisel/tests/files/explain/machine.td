// A small target for the tests of explain, lint and coverage.
include "prelude/Prelude.td"

def Small : Target;
def p0 : PtrValueType<i64, 0>;
def FeatureZbb : SubtargetFeature<"zbb", "HasZbb">;
def HasZbb : Predicate<"Subtarget->hasZbb()">;
def NoZbb : Predicate<"!Subtarget->hasZbb()">;

foreach n = 0...3 in {
  def X#n : Register;
  def F#n : Register;
}
def GPR : RegisterClass<"Small", [i64, i32], 64, (sequence "X%u", 0, 3)>;
def FPR : RegisterClass<"Small", [f64], 64, (sequence "F%u", 0, 3)>;
def GPRB : RegisterBank<"gprb", [GPR]>;
def FPRB : RegisterBank<"fprb", [FPR]>;

class Op<dag inputs, dag results = (outs GPR:$d)> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let hasSideEffects = false;
  let mayLoad = false;
  let mayStore = false;
}
def LI : Op<(ins i64imm:$c)>;
def R : Op<(ins GPR:$a)>;
def RR : Op<(ins GPR:$a, GPR:$b)>;
def RR2 : Op<(ins GPR:$a, GPR:$b)>;
def RI : Op<(ins GPR:$a, i64imm:$c)>;
def RRR : Op<(ins GPR:$a, GPR:$b, GPR:$c)>;
let mayLoad = true in {
  def LD : Op<(ins GPR:$at)>;
  def RM : Op<(ins GPR:$a, GPR:$at)>;
}
let mayStore = true in def ST : Op<(ins GPR:$value, GPR:$at), (outs)>;

def simm12 : ImmLeaf<i64, [{ return isInt<12>(Imm); }]>;
def uimm5 : ImmLeaf<i64, [{ return isUInt<5>(Imm); }]>;
