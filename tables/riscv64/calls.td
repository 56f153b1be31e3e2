// The standard calling conventions: lp64d, lp64f and lp64, or ilp32d, ilp32f and ilp32.

class Numbered<string prefix, list<int> numbers, string suffix = ""> {
  list<Register> Regs = !foreach(n, numbers, !cast<Register>(prefix # n # suffix));
}

class InFloats<list<int> numbers> {
  defvar singles = Numbered<"F", numbers, "_F">.Regs;
  defvar doubles = Numbered<"F", numbers, "_D">.Regs;
  CallingConv Single = CallingConv<[
    CCIfType<[f16], GINaNBoxToType<f32>>,
    CCIfType<[f32], CCAssignToReg<singles>>]>;
  CallingConv Double = CallingConv<[
    CCDelegateTo<Single>,
    CCIfType<[f64], CCAssignToReg<doubles>>]>;
}

def AsWords : CallingConv<[
  CCBitConvertToType<iAny>,
  GISplitToType<iXLen>,
  // Words are kept sign-extended, be they signed or not.
  CCIfType<[i32], GISignExtendToType<iXLen>>,
  CCPromoteToType<iXLen>]>;

defvar Slot = !div(XLen, 8);
defvar PairOfSlots = !mul(2, Slot);
defvar ArgumentRegs = Numbered<"X", !range(10, 18)>.Regs;

def ArgumentsInIntegers : CallingConv<[
  CCIfByVal<CCPassIndirect<iXLen>>,
  GIIfWiderThan<!mul(2, XLen), CCPassIndirect<iXLen>>,
  CCDelegateTo<AsWords>,
  CCIfNest<CCAssignToReg<[X7]>>,
  // An unnamed pair starts at an even register, where `va_arg` finds it aligned.
  CCIfArgVarArg<CCIfSplit<CCAssignToRegWithShadow<[X10, X12, X14, X16], [X10, X11, X13, X15]>>>,
  CCIfArgVarArg<CCIfSplit<CCAssignToStackWithShadow<Slot, PairOfSlots, [X17]>>>,
  CCAssignToReg<ArgumentRegs>,
  CCIfSplit<CCAssignToStack<Slot, PairOfSlots>>,
  CCAssignToStack<Slot, Slot>]>;
def ResultsInIntegers : CallingConv<[CCDelegateTo<AsWords>, CCAssignToReg<[X10, X11]>]>;

// The numbers of the X registers, and of the F registers, that a call keeps.
defvar Kept = !listconcat([8, 9], !range(18, 28));

class Standard<string floats, CallingConv arguments, CallingConv results, string mask>
    : GIConvention<!if(Is64, "lp64", "ilp32") # floats,
        CallingConv<[CCIfArgFixed<CCDelegateTo<arguments>>, CCDelegateTo<ArgumentsInIntegers>]>,
        CallingConv<[CCDelegateTo<results>, CCDelegateTo<ResultsInIntegers>]>> {
  let StackPointer = X2;
  let Call = PseudoCALL;
  let IndirectCall = PseudoCALLIndirect;
  let Return = PseudoRET;
  let TailCall = PseudoTAIL;
  let IndirectTailCall = PseudoTAILIndirect;
  let CalleeFlags = MO_CALL;
  let CalleeClass = GPRJALR;
  let CallFrameSetup = ADJCALLSTACKDOWN;
  let CallFrameDestroy = ADJCALLSTACKUP;
  let PreservedMask = mask;
  let CalleeSaved = !listconcat(Numbered<"X", Kept>.Regs,
                                Numbered<"F", !if(!empty(floats), []<int>, Kept), "_" # !toupper(floats)>.Regs);
  let ELFFlags = !cond(!eq(floats, "d"): 4, !eq(floats, "f"): 2, true: 0);
  let SaveAreas = [GISaveArea<ArgumentRegs, iXLen>];
}

defvar FloatArguments = InFloats<!range(10, 18)>;
defvar FloatResults = InFloats<[10, 11]>;
let Predicates = [HasD] in
def WithDoubles : Standard<"d", FloatArguments.Double, FloatResults.Double, "csr_ilp32d_lp64d">;
let Predicates = [HasF] in
def WithSingles : Standard<"f", FloatArguments.Single, FloatResults.Single, "csr_ilp32f_lp64f">;
def WithoutFloats : Standard<"", CallingConv<[]>, CallingConv<[]>, "csr_ilp32_lp64">;
