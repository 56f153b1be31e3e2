// What gisel adds to LLVM's MIR patterns. docs/rules.md describes it. It may follow LLVM's own
// Combine.td as well as ours.

// A selection rule. The first instruction of `match` is the root.
class GISelectRule<dag matched, dag applied> {
  dag Match = matched;
  dag Apply = applied;
  list<Predicate> Predicates = [];
  int AddedComplexity = 0;
}

// A combine rule of several cases, each `(GICase (match …), (apply …))`. The first that applies fires.
class GIRule<list<dag> cases> : GICombine {
  list<dag> Cases = cases;
  list<Predicate> Predicates = [];
}
def GICase;

// One of `values`, and the same one wherever a rule names it. A variable that goes `with` another
// has the value in the same place of its own list.
class GILeader;
def GIAlone : GILeader;
class GIVariable<dag values, GILeader with = GIAlone> : GILeader {
  dag Values = values;
  GILeader With = with;
}
class GIOpcodes<list<Instruction> opcodes, GILeader with = GIAlone>
    : GIVariable<!dag(ins, opcodes, ?), with>;

// What stands for the hooks of these names. A hook that is C++ must have one of the digests too.
class GIStandIn<list<string> names> {
  list<string> Names = names;
  list<int> Digests = [];
}

// A hook that is written as cases, which match its parameters and may yield operands.
class GISubRule<string name, dag params, list<dag> cases> : GIStandIn<[name]> {
  dag Params = params;
  list<dag> Cases = cases;
  list<Predicate> Predicates = [];
}
def GIYield;
def GIKeepRoot;

// Helpers that do what these combine rules do, whatever they are given.
class GIRulesFor<list<string> names, list<GICombine> rules> : GIStandIn<names> {
  list<GICombine> Rules = rules;
  // They only say whether one of the rules matches.
  bit MatchOnly = false;
}

// A function for formulas: GIDefine<"isSmall(c)", "abs(c) < 16">.
class GIDefine<string head, string body> {
  string Head = head;
  string Body = body;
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
def GIWhere;
def GILet;
def GICheck;
def GIHasOneUse;
def GIHasNoUse;
def GISameType;
def GIIsLegal;

// The predicate whose C++ has this digest holds where one of `matches` does.
class GICodeMeans<int digest, dag params, list<dag> matches>
    : GISubRule<"", params, !foreach(matched, matches, (GICase matched))> {
  let Digests = [digest];
}

// What the `Predicate` whose C++ has this digest asks of the features.
class GIPredicateMeans<int digest, string condition>
    : GICodeMeans<digest, (ins), [(match (GIWhere "1"))]> {
  let Predicates = [Predicate<condition>];
}

// In `match`, an instruction with one result and any opcode.
def GIInstruction;

// A step of `apply`.
def GISpendMove;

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
def GIKeepFlags;
def GIImplicitUse;
def GIImplicitDef;

// Operands.
def GIConst;
def GIImm;
def GIInts;
def GIFloats;
def GIValue;
def GINth;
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

// The type that a formula gives: GIType<"doubled($x)">.
class GIType<string formula> : GISpecialType {
  string Formula = formula;
}

// So many new registers: GIList<"lanes($x)">.
class GIList<string count> : GISpecialType {
  string Formula = count;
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
