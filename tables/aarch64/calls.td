// The procedure call standard, as Linux has it.

class Numbered<string letter, int first, int last> {
  list<Register> Regs = !foreach(n, !range(first, !add(last, 1)), !cast<Register>(letter # n));
}
class FirstEight<string letter> : Numbered<letter, 0, 7>;
defvar XArguments = FirstEight<"X">.Regs;
defvar QArguments = FirstEight<"Q">.Regs;

// The members of an aggregate are all in registers or all on the stack. Once one has gone there, no
// later argument takes a register of its kind.
class InRegisters<list<ValueType> types, string letter, int align = 8> : CCIfType<types,
  CCDelegateTo<CallingConv<[
    CCIfConsecutiveRegs<GIKeepTogether<FirstEight<letter>.Regs, align, FirstEight<letter>.Regs>>,
    CCAssignToReg<FirstEight<letter>.Regs>,
    CCAssignToStack<align, align>]>>>;

def Values : CallingConv<[
  InRegisters<[f16], "H">,
  InRegisters<[f32], "S">,
  InRegisters<[f64, v8i8, v4i16, v2i32], "D">,
  InRegisters<[f128, v16i8, v8i16, v4i32, v2i64], "Q", 16>,
  CCBitConvertToType<iAny>,
  GISplitToType<i64>,
  CCIfSplit<CCAssignToRegWithShadow<[X0, X2, X4, X6], [X0, X1, X3, X5]>>,
  CCIfSplit<CCAssignToStackWithShadow<8, 16, [X7]>>,
  CCPromoteToType<i32>,
  InRegisters<[i32], "W">,
  InRegisters<[i64], "X">]>;

def Arguments : CallingConv<[
  CCIfSRet<CCAssignToReg<[X8]>>,
  CCIfNest<CCAssignToReg<[X15]>>,
  CCIfByVal<CCPassByVal<8, 8>>,
  GIIfWiderThan<128, CCPassIndirect<i64>>,
  CCDelegateTo<Values>]>;
def Results : CallingConv<[GIIfWiderThan<128, CCPassIndirect<i64>>, CCDelegateTo<Values>]>;

def AAPCS : GIConvention<"aapcs", Arguments, Results> {
  let StackPointer = SP;
  let Call = BL;
  let IndirectCall = BLR;
  let Return = RET_ReallyLR;
  let TailCall = TCRETURNdi;
  let IndirectTailCall = TCRETURNri;
  let CalleeClass = GPR64;
  let CallFrameSetup = ADJCALLSTACKDOWN;
  let CallFrameDestroy = ADJCALLSTACKUP;
  let PreservedMask = "csr_aarch64_aapcs";
  let CalleeSaved = Numbered<"X", 19, 28>.Regs # [FP] # Numbered<"D", 8, 15>.Regs;
  let TrustsExtensions = false;
  let SaveAreas = [GISaveArea<XArguments, i64>, GISaveArea<QArguments, f128>];
  let VaList = [GINextOnStack, GISavedAt<64>, GISavedAt<192>, GIReadOfArea<0, -64>,
                GIReadOfArea<1, -128>];
}
