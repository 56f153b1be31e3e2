// Selects, minimum, maximum and absolute value.

// True is -1 in one bit, and either 1 or -1 in more.
def select_constant_cmp : IsOperand<[
  (G_SELECT $dst, 0, ?, $x), (G_SELECT $dst, -1, $x, ?), (G_SELECT $dst, 1, $x, ?)]>;

def select_undef_cmp : IsOperand<[(G_SELECT $dst, (G_IMPLICIT_DEF), ?, $x)]>;

def select_same_val : GICombineRule<(defs root:$dst),
  (match (G_SELECT $dst, ?, $x, ?), (GIPredicate<"matchSelectSameVal">)),
  (apply (GIReplaceReg $dst, $x))>;

// The predicates under which the first input wins, and those under which the second does.
class Chooses<Instruction extreme, list<GICmpPredicate> first, list<GICmpPredicate> second>
    : GICombineRule<(defs root:$dst),
  (match (OneOf<!listconcat(
           !foreach(wins, first, (G_SELECT $dst, (G_ICMP wins, $x, $y):$test, $x, $y)),
           !foreach(wins, second, (G_SELECT $dst, (G_ICMP wins, $x, $y):$test, $y, $x))),
           (ins $x, $y, $test)> $dst, $x, $y, $test),
         (GIHasOneUse $test), (GIPredicate<"isInteger"> $dst)),
  (apply (extreme $dst, $x, $y))>;
def select_to_smin : Chooses<G_SMIN, [ICMP_SLT, ICMP_SLE], [ICMP_SGT, ICMP_SGE]>;
def select_to_smax : Chooses<G_SMAX, [ICMP_SGT, ICMP_SGE], [ICMP_SLT, ICMP_SLE]>;
def select_to_umin : Chooses<G_UMIN, [ICMP_ULT, ICMP_ULE], [ICMP_UGT, ICMP_UGE]>;
def select_to_umax : Chooses<G_UMAX, [ICMP_UGT, ICMP_UGE], [ICMP_ULT, ICMP_ULE]>;

def select_of_constants :
  ByShape<"selectToArithmetic", [(G_SELECT $dst, ?, GIConst:$yes, GIConst:$no)]>;

def select_of_booleans :
  ByShape<"selectToLogic", [(G_SELECT GITypeOf<"$condition">:$dst, $condition, ?, ?)]>;

def simplify_neg_minmax : ByShape<"matchSimplifyNegMinMax",
  !foreach(op, Extremes, (G_SUB $dst, 0, (op $x, (G_SUB 0, $x), GICommutable)))>;

def smax_to_abs : GICombineRule<(defs root:$dst),
  (match (G_SMAX $dst, $x, (G_SUB 0, $x), GICommutable), (GIPredicate<"hasAbs"> $x)),
  (apply (G_ABS $dst, $x))>;

// Neither changes the magnitude.
def abs_ignores_sign : GICombineRule<(defs root:$dst),
  (match (OneOf<[(G_ABS $dst, (G_SUB 0, $x)), (G_ABS $dst, (G_ABS $x))], (ins $x)> $dst, $x)),
  (apply (G_ABS $dst, $x))>;

def selects : GICombineGroup<[
  select_constant_cmp, select_undef_cmp, select_same_val, select_to_smin, select_to_smax,
  select_to_umin, select_to_umax, select_of_booleans, select_of_constants, simplify_neg_minmax,
  smax_to_abs, abs_ignores_sign]>;
