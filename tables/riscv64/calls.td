// The standard calling conventions: lp64d, lp64f and lp64.

class Numbered<string prefix, list<int> numbers, string suffix = ""> {
  list<Register> Regs = !foreach(n, numbers, !cast<Register>(prefix # n # suffix));
}

// The three names of an F register are unrelated, so each takes the other along.
class InFloats<list<int> numbers> {
  defvar singles = Numbered<"F", numbers, "_F">.Regs;
  defvar doubles = Numbered<"F", numbers, "_D">.Regs;
  CallingConv Single = CallingConv<[
    CCIfType<[f16], GINaNBoxToType<f32>>,
    CCIfType<[f32], CCAssignToRegWithShadow<singles, doubles>>]>;
  CallingConv Double = CallingConv<[
    CCDelegateTo<Single>,
    CCIfType<[f64], CCAssignToRegWithShadow<doubles, singles>>]>;
}

def AsWords : CallingConv<[
  CCBitConvertToType<iAny>,
  GISplitToType<i64>,
  // Words are kept sign-extended, be they signed or not.
  CCIfType<[i32], GISignExtendToType<i64>>,
  CCPromoteToType<i64>]>;

defvar ArgumentRegs = Numbered<"X", !range(10, 18)>.Regs;

def ArgumentsInIntegers : CallingConv<[
  CCIfByVal<CCPassIndirect<i64>>,
  GIIfWiderThan<128, CCPassIndirect<i64>>,
  CCDelegateTo<AsWords>,
  CCIfNest<CCAssignToReg<[X7]>>,
  // An unnamed pair starts at an even register, where `va_arg` finds it aligned.
  CCIfArgVarArg<CCIfSplit<CCAssignToRegWithShadow<[X10, X12, X14, X16], [X10, X11, X13, X15]>>>,
  CCIfArgVarArg<CCIfSplit<CCAssignToStackWithShadow<8, 16, [X17]>>>,
  CCAssignToReg<ArgumentRegs>,
  CCIfSplit<CCAssignToStack<8, 16>>,
  CCAssignToStack<8, 8>]>;
def ResultsInIntegers : CallingConv<[CCDelegateTo<AsWords>, CCAssignToReg<[X10, X11]>]>;

class Standard<string name, CallingConv arguments, CallingConv results, string mask>
    : GIConvention<name,
        CallingConv<[CCIfArgFixed<CCDelegateTo<arguments>>, CCDelegateTo<ArgumentsInIntegers>]>,
        CallingConv<[CCDelegateTo<results>, CCDelegateTo<ResultsInIntegers>]>> {
  let StackPointer = X2;
  let Call = PseudoCALL;
  let IndirectCall = PseudoCALLIndirect;
  let Return = PseudoRET;
  let CalleeFlags = MO_CALL;
  let CalleeClass = GPRJALR;
  let CallFrameSetup = ADJCALLSTACKDOWN;
  let CallFrameDestroy = ADJCALLSTACKUP;
  let PreservedMask = mask;
  let SaveAreas = [GISaveArea<ArgumentRegs, i64>];
}

defvar FloatArguments = InFloats<!range(10, 18)>;
defvar FloatResults = InFloats<[10, 11]>;
let Predicates = [HasD] in
def LP64D : Standard<"lp64d", FloatArguments.Double, FloatResults.Double, "csr_ilp32d_lp64d">;
let Predicates = [HasF] in
def LP64F : Standard<"lp64f", FloatArguments.Single, FloatResults.Single, "csr_ilp32f_lp64f">;
def LP64 : Standard<"lp64", CallingConv<[]>, CallingConv<[]>, "csr_ilp32_lp64">;
