// The source of calls.gmt: x86-64's System V convention, with fewer registers and some more actions.
include "prelude/Prelude.td"

def Toy : Target;
def low : SubRegIndex<32>;
foreach name = ["AX", "DI", "SI", "DX", "SP"] in {
  def E # name : Register;
  def R # name : RegisterWithSubRegs<"", [!cast<Register>("E" # name)]> { let SubRegIndices = [low]; }
}
foreach n = 0...1 in def XMM # n : Register;
def GR32 : RegisterClass<"Toy", [i32], 32, (add EAX, EDI, ESI, EDX, ESP)>;
def GR64 : RegisterClass<"Toy", [i64], 64, (add RAX, RDI, RSI, RDX, RSP)>;
def VR : RegisterClass<"Toy", [f128], 128, (add XMM0, XMM1)>;
def GPR : RegisterBank<"GPR", [GR64]>;
def VEC : RegisterBank<"VEC", [VR]>;

class Control<dag inputs> : Instruction {
  let OutOperandList = (outs);
  let InOperandList = inputs;
}
let isCall = true, Uses = [RSP] in {
  def CALL : Control<(ins unknown:$to)>;
  def CALLr : Control<(ins GR64:$to)>;
}
let isReturn = true, isTerminator = true, isBarrier = true in def RET : Control<(ins)>;

def AsWords : CallingConv<[
  CCIfType<[f16], GINaNBoxToType<f32>>,
  CCIfType<[f32, f64, f128, v4i32], CCAssignToReg<[XMM0, XMM1]>>,
  CCIfType<[f32, f64], CCAssignToStack<8, 8>>,
  CCIfType<[f128, v4i32], CCAssignToStack<16, 16>>,
  CCBitConvertToType<iAny>,
  CCIfType<[i8], GISignExtendToType<i32>>,
  CCPromoteToType<i32>,
  GISplitToType<i64>]>;
def Arguments : CallingConv<[
  CCIfByVal<CCPassByVal<8, 8>>,
  GIIfWiderThan<128, CCPassIndirect<i64>>,
  CCDelegateTo<AsWords>,
  CCIfSplit<GIKeepTogether<[RDI, RSI, RDX], 16>>,
  CCIfType<[i32], CCAssignToReg<[EDI, ESI, EDX]>>,
  CCIfType<[i64], CCAssignToReg<[RDI, RSI, RDX]>>,
  CCAssignToStack<8, 8>]>;
def Results : CallingConv<[
  CCDelegateTo<AsWords>,
  CCIfType<[i32], CCAssignToReg<[EAX, EDX]>>,
  CCIfType<[i64], CCAssignToReg<[RAX, RDX]>>]>;

def SystemV : GIConvention<"sysv", Arguments, Results> {
  let StackPointer = RSP;
  let Call = CALL;
  let IndirectCall = CALLr;
  let Return = RET;
  let CalleeClass = GR64;
  let ReturnsSRet = true;
  let SaveAreas = [GISaveArea<[RDI, RSI, RDX], i64>, GISaveArea<[XMM0, XMM1], f128>];
  let VaList = [GIReadOfArea<0, 0>, GIReadOfArea<1, 24>, GINextOnStack, GISavedAt<0>];
  let SavedCount = EAX;
}
