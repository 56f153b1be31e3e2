// Logic and integer comparisons.

def hoist_logic_op_with_same_opcode_hands : ByShape<"matchHoistLogicOpWithSameOpcodeHands",
  !listflatten(!foreach(op, Logic, !listconcat(
    !foreach(hand, !listconcat(Extends, [G_TRUNC]), (op $dst, (hand ?), (hand ?))),
    !foreach(hand, !listconcat(Shifts, [G_AND]), (op $dst, (hand ?, ?), (hand ?, ?))))))>;

def and_or_disjoint_mask : GICombineRule<(defs root:$dst),
  (match (OneOf<!foreach(op, [G_OR, G_XOR], (G_AND $dst, (op $x, GIConst:$c), GIConst:$mask)),
                (ins $x, $c, $mask)> $dst, $x, $c, $mask),
         (GICheck "($c & $mask) == 0"), (GIPredicate<"spendMove">)),
  (apply (G_AND $dst, $x, $mask))>;

def xor_of_and_with_same_reg : GICombineRule<(defs root:$dst),
  (match (G_XOR $dst, (G_AND $x, $y, GICommutable):$and, $y, GICommutable), (GIHasOneUse $and)),
  (apply (G_AND $dst, (G_XOR $x, -1), $y))>;

def neg_and_one_to_sext_inreg : GICombineRule<(defs root:$dst),
  (match (G_SUB $dst, 0, (G_AND $x, 1):$bit), (GIHasOneUse $bit)),
  (apply (G_SEXT_INREG $dst, $x, 1))>;

def not_cmp_fold : ByShape<"matchNotCmp", !foreach(tree,
  [(G_ICMP ?, ?, ?), (G_FCMP ?, ?, ?), (G_AND ?, ?), (G_OR ?, ?)], (G_XOR $dst, tree, GIConst:$c))>;

def canonicalize_icmp : ByShape<"matchCanonicalizeICmp",
  !foreach(constant, Constants, (G_ICMP $dst, ?, constant, ?))>;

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
         (GIHasOneUse $a), (GIHasOneUse $b), (GISameType $x, $y), (GIPredicate<"isInteger"> $x)),
  (apply (G_ICMP $dst, predicate, (G_OR $x, $y), 0))>;
def double_icmp_zero_and_combine : BothZero<G_AND, ICMP_EQ>;
def double_icmp_zero_or_combine : BothZero<G_OR, ICMP_NE>;

def join_comparisons : ByShape<"joinComparisons", !listflatten(!foreach(op, [G_AND, G_OR],
  !foreach(test, [G_ICMP, G_FCMP], (op $dst, (test ?, ?, ?), (test ?, ?, ?)))))>;

def logic : GICombineGroup<[
  hoist_logic_op_with_same_opcode_hands, and_or_disjoint_mask, xor_of_and_with_same_reg,
  not_cmp_fold, join_comparisons, double_icmp_zero_and_combine, double_icmp_zero_or_combine,
  neg_and_one_to_sext_inreg, canonicalize_icmp, redundant_binop_in_eq, redundant_binop_in_ne]>;
