// Short ways to say what a rule applies to.

// A rule of one case.
class Rewrite<dag matched, dag applied> : GIRule<[(GICase matched, applied)]>;

// `$dst` is the result of any of these instructions, whose other `names` the rule can use.
class OneOf<list<dag> shapes, dag names = (ins)>
    : GICombinePatFrag<(outs root:$dst), names, !foreach(shape, shapes, (pattern shape))>;

// A rule that hands the root to a helper if it has one of the shapes.
class ByShape<string helper, list<dag> shapes>
    : GICombineRule<(defs root:$dst), (match (OneOf<shapes> $dst)), (apply (GIAction<helper>))> {
  let MaxPermutations = -1;
}

// A rule that hands every root with one of the opcodes to a helper that takes no argument.
class ByOpcode<string helper, list<Instruction> opcodes> : GICombineRule<(defs root:$root),
  (match !dag(wip_match_opcode, opcodes, ?):$root),
  (apply (GIAction<helper>))>;

// A rule for shapes whose value is their own `$x`.
class IsOperand<list<dag> shapes> : GICombineRule<(defs root:$dst),
  (match (OneOf<shapes, (ins $x)> $dst, $x)),
  (apply (GIReplaceReg $dst, $x))> {
  let MaxPermutations = -1;
}

// A rule for shapes whose value is a constant.
class IsConstant<list<dag> shapes, int value> : GICombineRule<(defs root:$dst),
  (match (OneOf<shapes> $dst)),
  (apply (G_CONSTANT $dst, value))>;

// Each of the opcodes with each of the operands: as its only one, its first, or its second.
class Of<list<Instruction> opcodes, list<dag> operands> {
  list<dag> Only = !listflatten(!foreach(op, opcodes, !foreach(it, operands, (op $dst, it))));
  list<dag> Left = !listflatten(!foreach(op, opcodes, !foreach(it, operands, (op $dst, it, ?))));
  list<dag> Right = !listflatten(!foreach(op, opcodes, !foreach(it, operands, (op $dst, ?, it))));
}

defvar Logic = [G_AND, G_OR, G_XOR];
defvar Shifts = [G_SHL, G_LSHR, G_ASHR];
defvar Extends = [G_ANYEXT, G_SEXT, G_ZEXT];
defvar Extremes = [G_SMIN, G_SMAX, G_UMIN, G_UMAX];
defvar Divisions = [G_SDIV, G_UDIV, G_SREM, G_UREM];

// Each stands for one of those opcodes throughout a case.
def LogicOp : GIOpcodes<Logic>;
def Shift : GIOpcodes<Shifts>;
def RightShift : GIOpcodes<[G_LSHR, G_ASHR]>;
def Extend : GIOpcodes<Extends>;
def Extreme : GIOpcodes<Extremes>;
