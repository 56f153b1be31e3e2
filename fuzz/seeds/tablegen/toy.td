// The target that the other seeds include.
include "prelude/Prelude.td"

def Toy : Target;

def low : SubRegIndex<32>;
def half0 : SubRegIndex<64>;
def half1 : SubRegIndex<64, 64>;
foreach n = 0...3 in {
  def W#n : Register;
  def X#n : RegisterWithSubRegs<"", [!cast<Register>("W"#n)]> { let SubRegIndices = [low]; }
  def D#n : Register;
}
def FLAGS : Register;
def Pairs : RegisterTuples<[half0, half1], [(add X0, X2), (add X1, X3)]>;

def W : RegisterClass<"", [i32], 32, (sequence "W%u", 0, 3)>;
def X : RegisterClass<"", [i64], 64, (sequence "X%u", 0, 3)>;
def XX : RegisterClass<"", [i128], 64, (add Pairs)>;
def D : RegisterClass<"", [f64, v2i32], 64, (sequence "D%u", 0, 3)>;
def IntBank : RegisterBank<"int", [W, X, XX]>;
def FloatBank : RegisterBank<"float", [D]>;

class Op<dag results, dag inputs, list<dag> own = []> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let Pattern = own;
  let hasSideEffects = false;
}
class Unary : Op<(outs W:$d), (ins W:$a)>;
class Binary : Op<(outs W:$d), (ins W:$a, W:$b)>;
class WithImm : Op<(outs W:$d), (ins W:$a, i32imm:$b)>;

def ADD : Binary;
def LI : Op<(outs W:$d), (ins i32imm:$value)>;
def : Pat<(i32 imm:$value), (LI imm:$value)> { let AddedComplexity = -1; }

def simm8 : ImmLeaf<i32, [{ return isInt<8>(Imm); }]>;
