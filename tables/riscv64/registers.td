// The registers, and the formats of floats.

def sub_16 : SubRegIndex<16>;
def sub_32 : SubRegIndex<32>;

foreach n = 0...31 in let HWEncoding = n in {
  let isConstant = !eq(n, 0) in def X # n : Register<"x" # n>, DwarfRegNum<[n]>;
  def F # n # _H : Register<"f" # n>;
  let SubRegIndices = [sub_16] in
  def F # n # _F : RegisterWithSubRegs<"f" # n, [!cast<Register>("F" # n # "_H")]>;
  let SubRegIndices = [sub_32] in
  def F # n # _D : RegisterWithSubRegs<"f" # n, [!cast<Register>("F" # n # "_F")]>, DwarfRegNum<[!add(n, 32)]>;
}

class Integers<dag members> : RegisterClass<"RISCV", [iXLen], XLen, members>;

def GPR : Integers<(sequence "X%u", 0, 31)>;

// What an indirect jump, and a tail call, can go through. X7 carries a landing pad's label.
def GPRJALR      : Integers<(sequence "X%u", 6, 31)>;
def GPRTC        : Integers<(add X6, X7, (sequence "X%u", 10, 17), (sequence "X%u", 28, 31))>;
def GPRJALRNonX7 : Integers<(sub GPRJALR, X7)>;
def GPRTCNonX7   : Integers<(sub GPRTC, X7)>;

// What the constraints `r` and `cr` of inline assembly give. The last is named as llc names it.
def GPRNoX0        : Integers<(sub GPR, X0)>;
def GPRC           : Integers<(sequence "X%u", 8, 15)>;
def GPRC_and_GPRTC : Integers<(and GPRC, GPRTC)>;

multiclass Floats<ValueType type, string names> {
  def NAME : RegisterClass<"RISCV", [type], type.Size, (sequence names, 0, 31)>;
  def C    : RegisterClass<"RISCV", [type], type.Size, (sequence names, 8, 15)>;
}
defm FPR16 : Floats<f16, "F%u_H">;
defm FPR32 : Floats<f32, "F%u_F">;
defm FPR64 : Floats<f64, "F%u_D">;

def GPRB : RegisterBank<"GPRB", [GPR]>;
def FPRB : RegisterBank<"FPRB", [FPR16, FPR32, FPR64]>;

def : GIDefaultClass<GPRB, XLen, GPR>;
def : GIDefaultClass<FPRB, 16, FPR16>;
def : GIDefaultClass<FPRB, 32, FPR32>;
def : GIDefaultClass<FPRB, 64, FPR64>;

def p0 : PtrValueType<iXLen, 0>;

// A float format, with the suffix of its opcodes and the name that its rules end in. Its arithmetic
// `needs` one extension, and another may be enough to hold, move and convert it.
class Format<ValueType type, RegisterClass registers, string letter, Predicate needs,
             Predicate holds = needs> {
  ValueType Type = type;
  RegisterClass Class = registers;
  string Letter = letter;
  Predicate Needs = needs;
  Predicate Holds = holds;
}
def half   : Format<f16, FPR16, "H", HasZfh, HasZfhmin>;
def single : Format<f32, FPR32, "S", HasF>;
def double : Format<f64, FPR64, "D", HasD>;
defvar Formats = [half, single, double];
// Those of F and D that an X register can hold.
defvar NarrowFormats = !if(Is64, [single, double], [single]);
