def Toy : Target;

def lo : SubRegIndex<16>;
def H0 : Register;
def R0 : RegisterWithSubRegs<"r0", [H0]> { let SubRegIndices = [lo]; }
def R1 : Register;
def GPR : RegisterClass<"Toy", [i32], 32, (add R0, R1)>;
def GPRBank : RegisterBank<"Int", [GPR]>;
def MO_HI : GITargetFlags<"toy-hi">;

def FeatureBits : SubtargetFeature<"bit-ops", "HasBits">;
def HasBits : Predicate<"Subtarget->hasBits()">;

let OutOperandList = (outs GPR:$d), InOperandList = (ins GPR:$a, i32imm:$b) in {
  def LDRri : Instruction;
  def BICri : Instruction;
}
