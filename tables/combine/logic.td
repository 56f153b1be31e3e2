// Logic and integer comparisons.

def Hand : GIOpcodes<!listconcat(Shifts, [G_AND])>;

// `hand(x) & hand(y)` becomes `hand(x & y)`, for a cast, or a shift or mask by the same value. Where
// both casts between two widths are free, other rules narrow what this would widen.
def hoist_logic_op_with_same_opcode_hands : GIRule<[
  (GICase (match (LogicOp $dst, (Extend $x):$a, (Extend $y):$b),
                 (GIHasOneUse $a), (GIHasOneUse $b), (GISameType $x, $y)),
          (apply (Extend $dst, (LogicOp $x, $y)))),
  (GICase (match (LogicOp $dst, (G_TRUNC $x):$a, (G_TRUNC $y):$b),
                 (GIHasOneUse $a), (GIHasOneUse $b), (GISameType $x, $y), (GIWhere [{
             (isLegal(LogicOp, $x) || isScalar($x) && width($x) <= 32)
               && !(isTruncFree($x, $dst) && isZextFree($dst, $x))
             || isVector($dst) && !canLegalize(LogicOp, $dst) }])),
          (apply (G_TRUNC $dst, (LogicOp $x, $y)))),
  (GICase (match (LogicOp $dst, (Hand $x, $z):$a, (Hand $y, $other):$b),
                 (GIHasOneUse $a), (GIHasOneUse $b), (GIWhere "same($z, $other)")),
          (apply (Hand $dst, (LogicOp $x, $y), $z)))]>;

def SetsOrFlips : GIOpcodes<[G_OR, G_XOR]>;
def and_or_disjoint_mask : Rewrite<
  (match (G_AND $dst, (SetsOrFlips $x, GIInts:$c), GIInts:$mask), (GIWhere "($c & $mask) == 0")),
  (apply (GISpendMove), (G_AND $dst, $x, $mask))>;

def xor_of_and_with_same_reg : GICombineRule<(defs root:$dst),
  (match (G_XOR $dst, (G_AND $x, $y, GICommutable):$and, $y, GICommutable), (GIHasOneUse $and)),
  (apply (G_AND $dst, (G_XOR $x, -1), $y))>;

def neg_and_one_to_sext_inreg : GICombineRule<(defs root:$dst),
  (match (G_SUB $dst, 0, (G_AND $x, 1):$bit), (GIHasOneUse $bit)),
  (apply (G_SEXT_INREG $dst, $x, 1))>;

def Test : GIOpcodes<[G_ICMP, G_FCMP]>;
def OtherTest : GIOpcodes<[G_ICMP, G_FCMP]>;
def Dual : GIOpcodes<[G_OR, G_AND], Masking>;
def : GIDefine<"isTrue(c)", "zext(c ^ trueValue(c), width(c)) == 0">;

// A negation goes to the leaves of a chain of `and`, `or` and comparisons, where it is free.
def not_cmp_fold : GIRule<[
  (GICase (match (G_XOR $dst, (Test $p, $x, $y):$a, GIInts:$c), (GIHasOneUse $a), (GIWhere "isTrue($c)")),
          (apply (Test $dst, (GIValue "inverse($p)"), $x, $y, (MIFlags $a)))),
  (GICase (match (G_XOR $dst, (Masking (Test $p, $x, $y):$a, (OtherTest $q, $u, $v):$b):$both, GIInts:$c),
                 (GIHasOneUse $both), (GIHasOneUse $a), (GIHasOneUse $b), (GIWhere "isTrue($c)")),
          (apply (Dual $dst, (Test (GIValue "inverse($p)"), $x, $y, (MIFlags $a)),
                             (OtherTest (GIValue "inverse($q)"), $u, $v, (MIFlags $b))))),
  (GICase (match (G_XOR $dst, (Masking $rest, (Test $p, $x, $y):$a, GICommutable):$both, GIInts:$c),
                 (GIHasOneUse $both), (GIHasOneUse $a), (GIHasOneUse $rest), (GIWhere [{
             isTrue($c) && (opcode($rest) == G_AND || opcode($rest) == G_OR)
             && ($c == -1 || maxUnsigned($rest) <= 1 && maxUnsigned($a) <= 1) }])),
          (apply (GISpendMove),
                 (Dual $dst, (G_XOR $rest, $c), (Test (GIValue "inverse($p)"), $x, $y, (MIFlags $a)))))]>;

// A constant on the left goes to the right, unless there is one there too: then it folds.
def canonicalize_icmp : GIRule<[
  (GICase (match (G_ICMP $dst, $p, GIInts:$a, GIInts:$b)),
          (apply (G_CONSTANT $dst, (GIValue "boolean(compare($p, $a, $b), $dst)")))),
  (GICase (match (G_ICMP $dst, $p, GIInts:$c, $x), (GIWhere "!isConstant($x)")),
          (apply (G_ICMP $dst, (GIValue "swapped($p)"), $x, $c, (MIFlags $dst))))]>;

// `x + y == x` is `y == 0`.
class Cancels<GICmpPredicate predicate> : GICombineRule<(defs root:$dst),
  (match (OneOf<!foreach(result, [(G_ADD $x, $y, GICommutable), (G_XOR $x, $y, GICommutable),
                                  (G_SUB $x, $y)],
                         (G_ICMP $dst, predicate, result, $x, GICommutable)), (ins $y)> $dst, $y)),
  (apply (G_ICMP $dst, predicate, $y, 0))>;
def redundant_binop_in_eq : Cancels<ICMP_EQ>;
def redundant_binop_in_ne : Cancels<ICMP_NE>;

// `x == 0 && y == 0` is `(x | y) == 0`.
class BothZero<Instruction join, GICmpPredicate predicate> : GICombineRule<(defs root:$dst),
  (match (join $dst, (G_ICMP predicate, $x, 0):$a, (G_ICMP predicate, $y, 0):$b),
         (GIHasOneUse $a), (GIHasOneUse $b), (GISameType $x, $y), (GIWhere "isInteger($x)")),
  (apply (G_ICMP $dst, predicate, (G_OR $x, $y), 0))>;
def double_icmp_zero_and_combine : BothZero<G_AND, ICMP_EQ>;
def double_icmp_zero_or_combine : BothZero<G_OR, ICMP_NE>;

def SecondOrder : GIVariable<(ins (G_FCMP $q, $x, $y), (G_FCMP $q, $y, $x))>;
def SecondOutcomes : GIVariable<(ins "$q", "swapped($q)"), SecondOrder>;
defvar TwoFloatTests = (match (Masking $dst, (G_FCMP $p, $x, $y):$a, SecondOrder:$b),
                              (GIHasOneUse $a), (GIHasOneUse $b),
                              (GILet $joined, "Masking == G_AND ? $p & SecondOutcomes : $p | SecondOutcomes"));

// Two comparisons of the same values become one. A float predicate has a bit for each outcome.
def join_comparisons : GIRule<[
  (GICase TwoFloatTests, (apply (GIWhere "$joined == FCMP_FALSE || $joined == FCMP_TRUE"),
                                (G_CONSTANT $dst, (GIValue "boolean($joined, $dst)")))),
  (GICase TwoFloatTests, (apply (G_FCMP $dst, $joined, $x, $y, (MIFlags $a, $b)))),
  (GICase (match (Masking ?, (G_ICMP ?, ?, GIInts):$a, (G_ICMP ?, ?, GIInts):$b),
                 (GIHasOneUse $a), (GIHasOneUse $b)),
          (apply (GIAction<"joinRanges">)))]>;

def logic : GICombineGroup<[
  hoist_logic_op_with_same_opcode_hands, and_or_disjoint_mask, xor_of_and_with_same_reg,
  not_cmp_fold, join_comparisons, double_icmp_zero_and_combine, double_icmp_zero_or_combine,
  neg_and_one_to_sext_inreg, canonicalize_icmp, redundant_binop_in_eq, redundant_binop_in_ne]>;
