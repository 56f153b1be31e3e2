// The classes in which selection patterns are written. See docs/patterns.md.
// Needs ValueType, Instruction, Predicate, SDPatternOperator and `ops`.

// A constraint speaks of a node's results and then its operands, numbered from 0.
class SDTypeConstraint<int n> { int OperandNum = n; }
class SDTCisVT<int n, ValueType vt> : SDTypeConstraint<n> { ValueType VT = vt; }
class SDTCisPtrTy<int n> : SDTypeConstraint<n>;
class SDTCisInt<int n> : SDTypeConstraint<n>;
class SDTCisFP<int n> : SDTypeConstraint<n>;
class SDTCisVec<int n> : SDTypeConstraint<n>;
class SDTCVecEltisVT<int n, ValueType vt> : SDTypeConstraint<n> { ValueType VT = vt; }
class SDTCisSameAs<int n, int m> : SDTypeConstraint<n> { int OtherOperandNum = m; }
class SDTCisSameSizeAs<int n, int m> : SDTypeConstraint<n> { int OtherOperandNum = m; }
class SDTCisSameNumEltsAs<int n, int m> : SDTypeConstraint<n> { int OtherOperandNum = m; }
class SDTCisVTSmallerThanOp<int n, int m> : SDTypeConstraint<n> { int OtherOperandNum = m; }
class SDTCisOpSmallerThanOp<int n, int m> : SDTypeConstraint<n> { int BigOperandNum = m; }
class SDTCisEltOfVec<int n, int m> : SDTypeConstraint<n> { int OtherOpNum = m; }
class SDTCisSubVecOfVec<int n, int m> : SDTypeConstraint<n> { int OtherOpNum = m; }

// With -1 operands, a node takes any number.
class SDTypeProfile<int results, int operands, list<SDTypeConstraint> constraints> {
  int NumResults = results;
  int NumOperands = operands;
  list<SDTypeConstraint> Constraints = constraints;
}

class SDNode<string opcode, SDTypeProfile profile, list<SDNodeProperty> properties = []>
    : SDPatternOperator {
  string Opcode = opcode;
  SDTypeProfile TypeProfile = profile;
  let Properties = properties;
}

// Says which generic instruction a node matches.
class GINodeEquiv<Instruction inst, SDNode equivalent> {
  Instruction I = inst;
  SDNode Node = equivalent;
  bit CheckMMOIsNonAtomic = false;
  bit CheckMMOIsAtomic = false;
  Instruction IfSignExtend = ?;
  Instruction IfZeroExtend = ?;
  Instruction IfFPExtend = ?;
  Instruction IfFPTrunc = ?;
  Instruction IfFloatingPoint = ?;
  Instruction IfConvergent = ?;
}

// An SDNode and its GINodeEquiv in one def.
class GINode<Instruction inst, SDTypeProfile profile, list<SDNodeProperty> properties = []>
    : SDNode<!cast<string>(inst), profile, properties>, GINodeEquiv<inst, ?>;

def SDTIntLeaf : SDTypeProfile<1, 0, [SDTCisInt<0>]>;
def SDTFPLeaf  : SDTypeProfile<1, 0, [SDTCisFP<0>]>;
def SDTOther   : SDTypeProfile<1, 0, [SDTCisVT<0, OtherVT>]>;

def imm   : GINode<G_CONSTANT, SDTIntLeaf>;
def fpimm : GINode<G_FCONSTANT, SDTFPLeaf>;
def timm  : SDNode<"timm", SDTIntLeaf>;  // an immediate operand, not a register
def bb    : SDNode<"bb", SDTOther>;      // a block operand
def cond  : SDNode<"cond", SDTOther>;    // any comparison predicate

def node;      // `node:$x` is a parameter of a fragment, or any value
def srcvalue;  // any value, which the result does not use
def set;       // `(set RC:$result, …)` in an instruction's Pattern

def null_frag    : SDPatternOperator;  // a pattern that holds this is left out
def immAllOnesV  : SDPatternOperator;
def immAllZerosV : SDPatternOperator;

class CondCode<string float = "", string integer = ""> {
  string FCmpPredicate = float;
  string ICmpPredicate = integer;
}

// Computes an operand of the result from a matched constant.
class SDNodeXForm<SDNode input, code function> {
  SDNode Opcode = input;
  code XFormFunction = function;
}
def NOOP_SDNodeXForm : SDNodeXForm<imm, [{}]>;

class GICustomOperandRenderer<string hook> { string RendererFn = hook; }
class GISDNodeXFormEquiv<SDNodeXForm xform> { SDNodeXForm SelDAGEquivalent = xform; }

// A transform that a renderer hook computes.
class RendererHook<string hook, SDNode input = imm>
    : SDNodeXForm<input, [{}]>, GICustomOperandRenderer<hook>;

// A named piece of pattern, with alternatives, and conditions on its top instruction.
class PatFrags<dag params, list<dag> alternatives, code pred = [{}],
               SDNodeXForm xform = NOOP_SDNodeXForm> : SDPatternOperator {
  dag Operands = params;
  list<dag> Fragments = alternatives;
  SDNodeXForm OperandTransform = xform;

  code PredicateCode = pred;
  code ImmediateCode = [{}];
  code GISelPredicateCode = [{}];
  bit PredicateCodeUsesOperands = false;
  bit HasNoUse = ?;
  bit HasOneUse = ?;
  // The predicate hook with this record's name must say yes.
  bit GIIsHook = false;
  // The instruction must have these flags, named as in MIR.
  list<string> GIFlags = [];

  // One of these three must be set for the fields below to count.
  bit IsLoad = ?;
  bit IsStore = ?;
  bit IsAtomic = ?;

  bit IsUnindexed = ?;
  bit IsNonExtLoad = ?;
  bit IsAnyExtLoad = ?;
  bit IsSignExtLoad = ?;
  bit IsZeroExtLoad = ?;
  bit IsTruncStore = ?;
  ValueType MemoryVT = ?;
  ValueType ScalarMemoryVT = ?;
  list<int> AddressSpaces = ?;
  int MinAlignment = ?;
  bit IsAtomicOrderingMonotonic = ?;
  bit IsAtomicOrderingAcquire = ?;
  bit IsAtomicOrderingRelease = ?;
  bit IsAtomicOrderingAcquireRelease = ?;
  bit IsAtomicOrderingSequentiallyConsistent = ?;
  bit IsAtomicOrderingAcquireOrStronger = ?;
  bit IsAtomicOrderingReleaseOrStronger = ?;
}

class PatFrag<dag params, dag body, code pred = [{}], SDNodeXForm xform = NOOP_SDNodeXForm>
    : PatFrags<params, [body], pred, xform>;

class OutPatFrag<dag params, dag body> : PatFrag<params, body>;

class PatLeaf<dag body, code pred = [{}], SDNodeXForm xform = NOOP_SDNodeXForm>
    : PatFrag<(ops), body, pred, xform> {
  code GISelLeafPredicateCode = ?;
}

// A constant for which `pred` holds. `Imm` is its value, sign-extended to int64_t.
class ImmLeaf<ValueType vt, code pred, SDNodeXForm xform = NOOP_SDNodeXForm, SDNode leaf = imm>
    : PatFrag<(ops), (vt leaf), [{}], xform> {
  let ImmediateCode = pred;
  bit IsAPInt = false;
  bit IsAPFloat = false;
}
class TImmLeaf<ValueType vt, code pred, SDNodeXForm xform = NOOP_SDNodeXForm>
    : ImmLeaf<vt, pred, xform, timm>;
class IntImmLeaf<ValueType vt, code pred, SDNodeXForm xform = NOOP_SDNodeXForm>
    : ImmLeaf<vt, pred, xform> { let IsAPInt = true; }
class FPImmLeaf<ValueType vt, code pred, SDNodeXForm xform = NOOP_SDNodeXForm>
    : ImmLeaf<vt, pred, xform, fpimm> { let IsAPFloat = true; }

// Each of these asks the predicate hook that has the def's name.
let GIIsHook = true in {
  // It is given the top instruction, then an operand for each parameter.
  class PredicateHook<dag params, dag body> : PatFrag<params, body> {
    let PredicateCodeUsesOperands = true;
  }
  // It is given the register of a body such as `(i64 GPR:$x)`.
  class LeafHook<dag body> : PatLeaf<body>;
  // It is given the constant's value operand. `leaf` is `imm`, `timm` or `fpimm`.
  class ImmHook<ValueType vt, SDNodeXForm xform = NOOP_SDNodeXForm, SDNode leaf = imm>
      : ImmLeaf<vt, [{}], xform, leaf>;
}

// On a pattern or fragment: look through copies for the instructions that define operands.
class GISelFlags { bit GIIgnoreCopies = ?; }

// An operand that host code matches, yielding `count` operands for the result.
// Its complexity is 3 for each of those unless given.
class ComplexPattern<ValueType vt, int count, string function, list<SDNode> roots = [],
                     list<SDNodeProperty> properties = [], int complexity = -1> {
  ValueType Ty = vt;
  int NumOperands = count;
  string SelectFunc = function;
  list<SDNode> RootNodes = roots;
  list<SDNodeProperty> Properties = properties;
  int Complexity = complexity;
}

class LLT;
def s32 : LLT;
def s64 : LLT;

class GIComplexOperandMatcher<LLT type, string hook> {
  LLT Type = type;
  string MatcherFn = hook;
}
class GIComplexPatternEquiv<ComplexPattern pattern> { ComplexPattern SelDAGEquivalent = pattern; }

// A complex pattern and its hook in one def.
class ComplexHook<ValueType vt, int count, string hook, int complexity = -1>
    : ComplexPattern<vt, count, hook, [], [], complexity>, GIComplexOperandMatcher<?, hook>;

class Pattern<dag source, list<dag> results> {
  dag PatternToMatch = source;
  list<dag> ResultInstrs = results;
  list<Predicate> Predicates = [];
  int AddedComplexity = 0;
  bit GISelShouldIgnore = false;
}
class Pat<dag source, dag result> : Pattern<source, [result]>;
