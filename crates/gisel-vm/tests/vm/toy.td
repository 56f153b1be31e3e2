// A small machine with two banks, a flags register and two classes that exclude each other.
include "prelude/Prelude.td"

def Toy : Target;
def p0 : PtrValueType<i64, 0>;

def FeatureMac : SubtargetFeature<"mac", "HasMac">;
def FeatureDsp : SubtargetFeature<"dsp", "HasDsp", "true", "", [FeatureMac]>;
def HasMac : Predicate<"Subtarget->hasMac()">;

def low : SubRegIndex<32>;
foreach n = 0...3 in {
  def W#n : Register;
  def R#n : RegisterWithSubRegs<"", [!cast<Register>("W"#n)]> { let SubRegIndices = [low]; }
  def F#n : Register;
}
def CC : Register;

def Word : RegisterClass<"Toy", [i32], 32, (sequence "W%u", 0, 3)>;
def GPR  : RegisterClass<"Toy", [i64], 64, (sequence "R%u", 0, 3)>;
def Even : RegisterClass<"Toy", [i64], 64, (add R0, R2)>;
def Odd  : RegisterClass<"Toy", [i64], 64, (add R1, R3)>;
def FPR  : RegisterClass<"Toy", [f64], 64, (sequence "F%u", 0, 3)>;
def Ints   : RegisterBank<"ints", [GPR]>;
def Floats : RegisterBank<"floats", [FPR]>;

class Op<dag results, dag inputs> : Instruction {
  let OutOperandList = results;
  let InOperandList = inputs;
  let hasSideEffects = false;
  let mayLoad = false;
  let mayStore = false;
}

def LI   : Op<(outs GPR:$d), (ins i64imm:$c)>;
def ADD  : Op<(outs GPR:$d), (ins GPR:$a, GPR:$b)> { let Defs = [CC]; }
def ADDI : Op<(outs GPR:$d), (ins GPR:$a, i64imm:$c)>;
def MUL  : Op<(outs GPR:$d), (ins GPR:$a, GPR:$b)>;
def MAC  : Op<(outs GPR:$d), (ins GPR:$a, GPR:$b, GPR:$c)>;
def DIV  : Op<(outs Even:$d), (ins Even:$a, Odd:$b)>;
def SHLI : Op<(outs GPR:$d), (ins GPR:$a, i64imm:$c)>;
def FADD : Op<(outs FPR:$d), (ins FPR:$a, FPR:$b)> { let mayRaiseFPException = true; }
let mayLoad = true in {
  def LD   : Op<(outs GPR:$d), (ins GPR:$base, i64imm:$offset)>;
  def SUBM : Op<(outs GPR:$d), (ins GPR:$a, GPR:$at)>;
}
let mayStore = true in def ST : Op<(outs), (ins GPR:$value, GPR:$base, i64imm:$offset)>;
def SUB : Op<(outs GPR:$d), (ins GPR:$a, GPR:$b)>;

def simm8 : ImmLeaf<i64, [{ return isInt<8>(Imm); }]>;
def power : ImmHook<i64>;
def log2 : RendererHook<"log2">;
def Address : ComplexHook<iPTR, 2, "address">;

def constant : Pat<(i64 imm:$c), (LI imm:$c)>;
def add_rr : Pat<(add GPR:$a, GPR:$b), (ADD GPR:$a, GPR:$b)>;
def add_ri : Pat<(add GPR:$a, simm8:$c), (ADDI GPR:$a, simm8:$c)>;
def sub_rr : Pat<(sub GPR:$a, GPR:$b), (SUB GPR:$a, GPR:$b)>;
def sub_rm : Pat<(sub GPR:$a, (load GPR:$at)), (SUBM GPR:$a, GPR:$at)>;
def mul_rr : Pat<(mul GPR:$a, GPR:$b), (MUL GPR:$a, GPR:$b)>;
def mul_power : Pat<(mul GPR:$a, power:$c), (SHLI GPR:$a, (log2 imm:$c))>;
def mac : Pat<(add (mul GPR:$a, GPR:$b), GPR:$c), (MAC GPR:$a, GPR:$b, GPR:$c)>, Requires<[HasMac]>;
def div_rr : Pat<(sdiv GPR:$a, GPR:$b), (DIV GPR:$a, GPR:$b)>;
def fadd_rr : Pat<(fadd FPR:$a, FPR:$b), (FADD FPR:$a, FPR:$b)>;
def load_ri : Pat<(i64 (load (Address GPR:$base, i64imm:$offset))), (LD GPR:$base, i64imm:$offset)>;
def store_ri : Pat<(store GPR:$value, (Address GPR:$base, i64imm:$offset)),
                   (ST GPR:$value, GPR:$base, i64imm:$offset)>;

def truncate : GISelectRule<(match (G_TRUNC i32:$d, i64:$a)), (apply (COPY Word:$d, (low GPR:$a)))>;
def shift : GISelectRule<(match (G_SHL i64:$d, $a, $n)), (apply (GIAction<"shift"> $d, $a, $n))>;
