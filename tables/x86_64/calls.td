// The calling convention of System V.

defvar IntegerArguments = [RDI, RSI, RDX, RCX, R8, R9];
defvar SseArguments = !foreach(n, !range(8), !cast<Register>("XMM" # n));
defvar SseWholes = [f128, v16i8, v8i16, v4i32, v2i64]<ValueType>;

// A half and a short vector lie in the low bits of an SSE register, as a float does.
class InSse<list<Register> regs> : CallingConv<[
  CCIfType<[v2i8], CCBitConvertToType<f16>>,
  CCIfType<[f16], GINaNBoxToType<f32>>,
  CCPromoteToType<v16i8>, CCPromoteToType<v8i16>, CCPromoteToType<v4i32>,
  CCIfType<!listconcat([f32, f64], SseWholes), CCAssignToReg<regs>>]>;

// A vector that is wider than a register goes in several.
def WideVectors : CallingConv<[
  CCIfType<[v32i8, v16i16, v8i32, v4i64, v64i8, v32i16, v16i32, v8i64], GISplitToType<v2i64>>]>;

def Arguments : CallingConv<[
  CCIfByVal<CCPassByVal<8, 8>>,
  CCIfNest<CCAssignToReg<[R10]>>,
  CCDelegateTo<WideVectors>,
  CCDelegateTo<InSse<SseArguments>>,
  CCIfType<[f32, f64], CCAssignToStack<8, 8>>,
  CCIfType<SseWholes, CCAssignToStack<16, 16>>,
  CCBitConvertToType<iAny>,
  GISplitToType<i64>,
  CCIfSplit<GIKeepTogether<IntegerArguments, 16>>,
  CCPromoteToType<i32>,
  CCIfType<[i32], CCAssignToReg<[EDI, ESI, EDX, ECX, R8D, R9D]>>,
  CCIfType<[i64], CCAssignToReg<IntegerArguments>>,
  CCAssignToStack<8, 8>]>;

// C returns at most two values of each kind. LLVM has the other registers for other languages.
def Results : CallingConv<[
  CCDelegateTo<WideVectors>,
  CCIfType<SseWholes, CCAssignToReg<[XMM0, XMM1, XMM2, XMM3]>>,
  CCDelegateTo<InSse<[XMM0, XMM1]>>,
  CCIfType<[i8], CCAssignToReg<[AL, DL, CL]>>,
  CCIfType<[i16], CCAssignToReg<[AX, DX, CX]>>,
  CCIfType<[i32], CCAssignToReg<[EAX, EDX, ECX]>>,
  CCIfType<[i128], GISplitToType<i64>>,
  CCIfType<[i64], CCAssignToReg<[RAX, RDX, RCX]>>]>;

def SystemV : GIConvention<"sysv", Arguments, Results> {
  let StackPointer = RSP;
  let Call = CALL64pcrel32;
  let IndirectCall = CALL64r;
  let Return = RET64;
  let TailCall = TAILJMPd64;
  let IndirectTailCall = TAILJMPr64;
  let CalleeFlags = MO_PLT;
  let CalleeClass = GR64;
  let CallFrameSetup = ADJCALLSTACKDOWN64;
  let CallFrameDestroy = ADJCALLSTACKUP64;
  let PreservedMask = "csr_64";
  let CalleeSaved = [RBX, RBP, R12, R13, R14, R15];
  let ReturnsSRet = true;
  let SaveAreas = [GISaveArea<IntegerArguments, i64>, GISaveArea<SseArguments, f128>];
  let VaList = [GIReadOfArea<0, 0>, GIReadOfArea<1, 48>, GINextOnStack, GISavedAt<0>];
  let SavedCount = AL;
}
