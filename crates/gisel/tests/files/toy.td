// A target of three instructions, for tests of the commands themselves.
include "prelude/Prelude.td"

def Toy : Target;
def FeatureMul : SubtargetFeature<"mul", "HasMul">;
def HasMul : Predicate<"Subtarget->hasMul()">;
def : Processor<"big", [FeatureMul]>;

foreach n = 0...3 in def R#n : Register;
def GPR : RegisterClass<"Toy", [i64], 64, (sequence "R%u", 0, 3)>;
def Ints : RegisterBank<"ints", [GPR]>;

let OutOperandList = (outs GPR:$d), InOperandList = (ins GPR:$a, GPR:$b),
    hasSideEffects = false, mayLoad = false, mayStore = false in {
  def ADD : Instruction;
  def FASTADD : Instruction;
  def MUL : Instruction;
}

def IsFast : Predicate<"isFast(*MF)">;

def add_rr : Pat<(add GPR:$a, GPR:$b), (ADD GPR:$a, GPR:$b)>;
def mul_rr : Pat<(mul GPR:$a, GPR:$b), (MUL GPR:$a, GPR:$b)>, Requires<[HasMul]>;
#ifdef FAST
let AddedComplexity = 1 in
def add_fast : Pat<(add GPR:$a, GPR:$b), (FASTADD GPR:$a, GPR:$b)>, Requires<[IsFast]>;
#endif
