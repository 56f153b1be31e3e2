// The registers. AH, BH, CH and DH are left out, so every part of a register starts at bit 0.

def sub_8bit  : SubRegIndex<8>;
def sub_16bit : SubRegIndex<16>;
def sub_32bit : SubRegIndex<32>;

class Widens<Register part, SubRegIndex index> : RegisterWithSubRegs<!tolower(NAME), [part]> {
  let SubRegIndices = [index];
}

// The names of each general register at 8, 16, 32 and 64 bits. Those that a call may change are first.
defvar GeneralNames = [
  ["AL", "AX", "EAX", "RAX"], ["CL", "CX", "ECX", "RCX"], ["DL", "DX", "EDX", "RDX"],
  ["SIL", "SI", "ESI", "RSI"], ["DIL", "DI", "EDI", "RDI"], ["R8B", "R8W", "R8D", "R8"],
  ["R9B", "R9W", "R9D", "R9"], ["R10B", "R10W", "R10D", "R10"], ["R11B", "R11W", "R11D", "R11"],
  ["BL", "BX", "EBX", "RBX"], ["R14B", "R14W", "R14D", "R14"], ["R15B", "R15W", "R15D", "R15"],
  ["R12B", "R12W", "R12D", "R12"], ["R13B", "R13W", "R13D", "R13"], ["BPL", "BP", "EBP", "RBP"],
  ["SPL", "SP", "ESP", "RSP"]];

defvar InDwarf = ["RAX", "RDX", "RCX", "RBX", "RSI", "RDI", "RBP", "RSP"] # !foreach(n, !range(8, 16), "R" # n);

foreach names = GeneralNames in {
  def names[0] : Register<!tolower(names[0])>;
  def names[1] : Widens<!cast<Register>(names[0]), sub_8bit>;
  def names[2] : Widens<!cast<Register>(names[1]), sub_16bit>;
  def names[3] : Widens<!cast<Register>(names[2]), sub_32bit>,
      DwarfRegNum<!filter(n, !range(InDwarf), !eq(InDwarf[n], names[3]))>;
}
foreach n = 0...15 in def XMM # n : Register<"xmm" # n>;
def RIP : Register<"rip">, DwarfRegNum<[16]>;
foreach name = ["EFLAGS", "FS", "GS", "SSP", "MXCSR"] in def name : Register<!tolower(name)>;

class General<ValueType type, int column, dag others = (add)> : RegisterClass<"X86", [type], type.Size,
  !con(!dag(add, !foreach(names, GeneralNames, !cast<Register>(names[column])), ?), others)>;
def GR8  : General<i8, 0>;
def GR16 : General<i16, 1>;
def GR32 : General<i32, 2>;
def GR64 : General<i64, 3, (add RIP)>;
// What can be the index of an address.
def GR64_NOSP : RegisterClass<"X86", [i64], 64, (sub GR64, RSP, RIP)>;

class Sse<list<ValueType> types>
    : RegisterClass<"X86", types, types[0].Size, (sequence "XMM%u", 0, 15)>;
def FR32  : Sse<[f32, v4i8, v2i16, v2i8]>;
def FR64  : Sse<[f64, v8i8, v4i16, v2i32, v2f32]>;
def VR128 : Sse<[v4f32, v2f64, v16i8, v8i16, v4i32, v2i64, f128]>;

let isAllocatable = false in {
  def CCR         : RegisterClass<"X86", [i32], 32, (add EFLAGS)>;
  def SEGMENT_REG : RegisterClass<"X86", [i16], 16, (add FS, GS)>;
}

def GPR  : RegisterBank<"GPR", [GR64]>;
def VECR : RegisterBank<"VECR", [FR32, FR64, VR128]>;

def : GIDefaultClass<GPR, 8, GR8>;
def : GIDefaultClass<GPR, 16, GR16>;
def : GIDefaultClass<GPR, 32, GR32>;
def : GIDefaultClass<GPR, 64, GR64>;
def : GIDefaultClass<VECR, 32, FR32>;
def : GIDefaultClass<VECR, 64, FR64>;
def : GIDefaultClass<VECR, 128, VR128>;

def p0 : PtrValueType<i64, 0>;
