// What gisel adds to LLVM's MIR patterns. docs/rules.md describes it. It may follow LLVM's own
// Combine.td as well as ours.

// A selection rule. The first instruction of `match` is the root.
class GISelectRule<dag matched, dag applied> {
  dag Match = matched;
  dag Apply = applied;
  list<Predicate> Predicates = [];
  int AddedComplexity = 0;
}

// Host code, called with the arguments that follow: (GIPredicate<"isPic"> $symbol).
class GIHook<string name> {
  string HookName = name;
}
class GIPredicate<string name> : GIHook<name>;
class GIAction<string name> : GIHook<name>;
// It yields `count` operands.
class GIRenderer<string name, int count = 1> : GIHook<name> {
  int NumOperands = count;
}

// A combine rule that is all in one helper, which is given the root.
class GIHelperRule<string helper, list<Instruction> opcodes> : GICombineRule<
  (defs root:$root),
  (match !dag(wip_match_opcode, opcodes, ?):$root),
  (apply (GIAction<helper> $root))>;

// Conditions, in `match`.
def GICheck;
def GIHasOneUse;
def GIHasNoUse;
def GISameType;
def GIIsLegal;

// What may follow an instruction's operands.
def GICommutable;
def GIThroughCopies;
def GIMemSize;
def GIMemFills;
def GIMemNarrower;
def GIMemAlign;
def GIMemSpace;
def GIMemOrdering;
def GIMemSimple;
def GIMemOf;
def GIImplicitUse;
def GIImplicitDef;

// Operands.
def GIConst;
def GIImm;
def GIExpr;
def GIOrZero;
def GIUndef;

// Exactly `sN`, where a value type might also take a pointer.
class GIScalar<int width> {
  int Size = width;
}

// A pointer in any address space, of any width if none is given.
class GIPointer<int width = 0> {
  int Size = width;
}

// The type of one lane of a matched register: GIElementOf<"$x">.
class GIElementOf<string operand> : GISpecialType {
  string OpName = operand;
}

// An intrinsic as an operand of G_INTRINSIC and its kin: GIIntrinsic<"llvm.trap">.
class GIIntrinsic<string name> {
  string IntrinsicName = name;
}

class GICmpPredicate<string text> {
  string Text = text;
}

foreach name = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"] in
  def ICMP_#!toupper(name) : GICmpPredicate<"intpred(" # name # ")">;

foreach name = ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"] in
  def FCMP_#!toupper(name) : GICmpPredicate<"floatpred(" # name # ")">;

class GIOrdering<string text> {
  string Text = text;
}
def GINotAtomic : GIOrdering<"not_atomic">;
def GIUnordered : GIOrdering<"unordered">;
def GIMonotonic : GIOrdering<"monotonic">;
def GIAcquire : GIOrdering<"acquire">;
def GIRelease : GIOrdering<"release">;
def GIAcqRel : GIOrdering<"acq_rel">;
def GISeqCst : GIOrdering<"seq_cst">;

def Disjoint : MIFlagEnum<"Disjoint">;
def NoUSWrap : MIFlagEnum<"NoUSWrap">;
def SameSign : MIFlagEnum<"SameSign">;
def NoFPExcept : MIFlagEnum<"NoFPExcept">;
