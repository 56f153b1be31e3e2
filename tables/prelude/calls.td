// Calling conventions. docs/calls.md describes them.

// The actions of a CallingConv are tried on each value in order, until one gives it a place.
class CCAction;
class CallingConv<list<CCAction> actions> {
  list<CCAction> Actions = actions;
}
class CCDelegateTo<CallingConv cc> : CCAction {
  CallingConv CC = cc;
}

// Conditions. A pointer is the integer of its width, and the lanes of a vector may be of any kind.
class CCPredicateAction<CCAction action> : CCAction {
  CCAction SubAction = action;
}
class CCIfType<list<ValueType> types, CCAction action> : CCPredicateAction<action> {
  list<ValueType> VTs = types;
}
class GIIfWiderThan<int width, CCAction action> : CCPredicateAction<action> {
  int Bits = width;
}
class GIIfFlag<string flag, bit holds, CCAction action> : CCPredicateAction<action> {
  string Flag = flag;
  bit Holds = holds;
}
class CCIfByVal<CCAction action> : GIIfFlag<"byval", true, action>;
class CCIfSRet<CCAction action> : GIIfFlag<"sret", true, action>;
class CCIfInReg<CCAction action> : GIIfFlag<"inreg", true, action>;
class CCIfNest<CCAction action> : GIIfFlag<"nest", true, action>;
class CCIfPtr<CCAction action> : GIIfFlag<"pointer", true, action>;
// The first part of a value that was split.
class CCIfSplit<CCAction action> : GIIfFlag<"split", true, action>;
// A member of an aggregate that is passed as one.
class CCIfConsecutiveRegs<CCAction action> : GIIfFlag<"consecutive", true, action>;
// The first two ask about the function, and the others about the argument.
class CCIfVarArg<CCAction action> : GIIfFlag<"variadic", true, action>;
class CCIfNotVarArg<CCAction action> : GIIfFlag<"variadic", false, action>;
class CCIfArgVarArg<CCAction action> : GIIfFlag<"unnamed", true, action>;
class CCIfArgFixed<CCAction action> : GIIfFlag<"unnamed", false, action>;

// Changes of type, after which the next actions see the new one.
class GIChangeType<ValueType type> : CCAction {
  ValueType DestTy = type;
}
// Extends a narrower value as its parameter asks, or adds lanes to a shorter vector of such elements.
class CCPromoteToType<ValueType type> : GIChangeType<type>;
// The same, but an unsigned integer of C is extended by its sign too. LLVM's `zeroext` is not.
class GISignExtendToType<ValueType type> : GIChangeType<type>;
// Fills the bits above a narrower float with ones.
class GINaNBoxToType<ValueType type> : GIChangeType<type>;
// With iAny it makes the integer of the same width.
class CCBitConvertToType<ValueType type> : GIChangeType<type>;
// Passes the address of a copy in its place.
class CCPassIndirect<ValueType type> : GIChangeType<type>;
// Cuts a wider value into parts, lowest first. Each goes through all the actions anew.
class GISplitToType<ValueType type> : GIChangeType<type>;

// Places. A shadow is used up along with the register in the same place of the other list.
class CCAssignToRegWithShadow<list<Register> regs, list<Register> shadows> : CCAction {
  list<Register> RegList = regs;
  list<Register> ShadowRegList = shadows;
}
class CCAssignToReg<list<Register> regs> : CCAssignToRegWithShadow<regs, []>;

// A size or an alignment of 0 is the value's own.
class GIOnStack<int size, int align, list<Register> shadows> : CCAction {
  int Size = size;
  int Align = align;
  list<Register> ShadowRegList = shadows;
}
class CCAssignToStackWithShadow<int size, int align, list<Register> shadows>
    : GIOnStack<size, align, shadows>;
class CCAssignToStack<int size, int align> : CCAssignToStackWithShadow<size, align, []>;
// Copies a `byval` object to the stack, with at least this size and alignment.
class CCPassByVal<int size, int align> : GIOnStack<size, align, []>;
// If too few of `regs` are free for all the members of an aggregate or the parts of a value, they all
// go to the stack, without padding between them.
class GIKeepTogether<list<Register> regs, int align, list<Register> shadows = []>
    : GIOnStack<0, align, shadows> {
  list<Register> RegList = regs;
}

// Argument registers that a variadic function saves, and the types that `va_arg` finds in them.
// The areas of a convention follow each other in memory.
class GISaveArea<list<Register> regs, ValueType slot> {
  list<Register> RegList = regs;
  ValueType Slot = slot;
}

// A field of `va_list`.
class GIListField;
// The address of the next argument that is in no save area.
def GINextOnStack : GIListField;
// The address that lies so many bytes into the save areas.
class GISavedAt<int offset> : GIListField {
  int Offset = offset;
}
// An i32: `offset`, plus the bytes of the area with this number that have been read.
class GIReadOfArea<int area, int offset> : GIListField {
  int Area = area;
  int Offset = offset;
}

// A convention with all that a call needs. Without a `target-abi`, the first whose predicates hold
// is used.
class GIConvention<string name, CallingConv arguments, CallingConv results> {
  string Name = name;
  list<Predicate> Predicates = [];
  CallingConv Arguments = arguments;
  CallingConv Results = results;

  Register StackPointer;
  int StackAlignment = 16;

  // Each call has the callee as its operand, and the others have none.
  Instruction Call;
  Instruction IndirectCall;
  Instruction Return;
  // The same two for tail calls, which come after the epilogue. Any further operands are 0.
  Instruction TailCall = ?;
  Instruction IndirectTailCall = ?;
  GITargetFlags CalleeFlags = ?;
  RegisterClass CalleeClass;
  // These stand around a call. Their operands are the bytes of arguments on the stack, and 0.
  Instruction CallFrameSetup = ?;
  Instruction CallFrameDestroy = ?;
  // The name in MIR of the mask of the registers that a call keeps.
  string PreservedMask = "";

  // What a function leaves as it found it, besides the stack pointer. A part of a register may be listed.
  list<Register> CalleeSaved = [];
  // Bits of `e_flags`, in an object that follows this convention.
  int ELFFlags = 0;

  // Whether the receiver of a promoted value may count on its extension.
  bit TrustsExtensions = true;
  // Whether a function returns the address that it was given as `sret`.
  bit ReturnsSRet = false;

  list<GISaveArea> SaveAreas = [];
  // With no GIReadOfArea, the one area lies just below the arguments on the stack, as their start.
  list<GIListField> VaList = [GINextOnStack];
  // It tells a variadic callee how many registers of the last area hold arguments.
  Register SavedCount = ?;
}
