// Selects, minimum, maximum and absolute value.

// True is -1 in one bit, and either 1 or -1 in more.
def select_constant_cmp : IsOperand<[
  (G_SELECT $dst, 0, ?, $x), (G_SELECT $dst, -1, $x, ?), (G_SELECT $dst, 1, $x, ?)]>;

def select_undef_cmp : IsOperand<[(G_SELECT $dst, (G_IMPLICIT_DEF), ?, $x)]>;

def select_same_val : Rewrite<
  (match (G_SELECT $dst, ?, $x, $y), (GIWhere "same($x, $y)")),
  (apply (GIReplaceReg $dst, $x))>;

// The predicates under which the first input wins, and those under which the second does.
class Chooses<Instruction extreme, list<GICmpPredicate> first, list<GICmpPredicate> second>
    : GICombineRule<(defs root:$dst),
  (match (OneOf<!listconcat(
           !foreach(wins, first, (G_SELECT $dst, (G_ICMP wins, $x, $y):$test, $x, $y)),
           !foreach(wins, second, (G_SELECT $dst, (G_ICMP wins, $x, $y):$test, $y, $x))),
           (ins $x, $y, $test)> $dst, $x, $y, $test),
         (GIHasOneUse $test), (GIWhere "isInteger($dst)")),
  (apply (extreme $dst, $x, $y))>;
def select_to_smin : Chooses<G_SMIN, [ICMP_SLT, ICMP_SLE], [ICMP_SGT, ICMP_SGE]>;
def select_to_smax : Chooses<G_SMAX, [ICMP_SGT, ICMP_SGE], [ICMP_SLT, ICMP_SLE]>;
def select_to_umin : Chooses<G_UMIN, [ICMP_ULT, ICMP_ULE], [ICMP_UGT, ICMP_UGE]>;
def select_to_umax : Chooses<G_UMAX, [ICMP_UGT, ICMP_UGE], [ICMP_ULT, ICMP_ULE]>;

// Whether a select chooses integers by one bit for each lane.
def : GIDefine<"isByBit(c, x)", "type(c) == withWidth(x, 1) && isInteger(x)">;

// `$on` is chosen where `$c` holds, or else where it does not. To invert a condition is mostly free.
def Picks : GIVariable<(ins (G_SELECT $dst, $c, GIInts:$on, GIInts:$off),
                            (G_SELECT $dst, $c, GIInts:$off, GIInts:$on))>;
def Inverts : GIVariable<(ins 0, 1), Picks>;
defvar Bit = (GITypeOf<"$c"> (NotIf Inverts, $c));
def BitExtend : GIOpcodes<[G_ZEXT, G_SEXT]>;
def Step : GIVariable<(ins 1, -1), BitExtend>;
def : GIDefine<"differBy(a, b, step)", "zext(a - b - step, width(a)) == 0">;

// A select of two constants is arithmetic on its condition, as 0 and 1 or as 0 and -1. The last two
// forms take two instructions after the comparison.
def select_of_constants : GIRule<[
  (GICase (match Picks, (GIWhere "$off == 0 && differBy($on, $off, Step) && isByBit($c, $dst)")),
          (apply (Widened<BitExtend> $dst, Bit))),
  (GICase (match (G_SELECT $dst, $c, GIInts:$on, GIInts:$off),
                 (GIWhere "differBy($on, $off, Step) && isByBit($c, $dst)")),
          (apply (G_ADD $dst, (Widened<BitExtend> $c), $off))),
  (GICase (match Picks, (GIWhere [{
             $off == 0 && isPowerOf2(unsigned($on)) && isByBit($c, $dst) && !isSelectCheap($dst) }])),
          (apply (G_SHL $dst, (G_ZEXT Bit), (Amount<"$dst"> (GIValue "log2(unsigned($on))"))))),
  (GICase (match Picks, (GIWhere "$on == -1 && isByBit($c, $dst) && !isSelectCheap($dst)")),
          (apply (G_OR $dst, (G_SEXT Bit), $off)))]>;

// One arm is a constant, or the condition itself.
def BooleanSelect : GIVariable<(ins
  (G_SELECT $dst, $c, -1, $x), (G_SELECT $dst, $c, $c, $x), (G_SELECT $dst, $c, $x, 0),
  (G_SELECT $dst, $c, $x, $c), (G_SELECT $dst, $c, $x, -1), (G_SELECT $dst, $c, 0, $x))>;
def Connective : GIOpcodes<[G_OR, G_OR, G_AND, G_AND, G_OR, G_AND], BooleanSelect>;
def OfNegation : GIVariable<(ins 0, 0, 0, 0, 1, 1), BooleanSelect>;

// The select hid poison in the arm that it did not choose. But a freeze would hide a comparison from
// the selector, which can chain those.
def select_of_booleans : Rewrite<
  (match BooleanSelect, (GISameType $dst, $c),
         (GIWhere "width($c) == 1 && (!isSelectCheap($x) || isDefined($x))")),
  (apply (Connective $dst, (NotIf OfNegation, $c), (Frozen $x)))>;

def Opposite : GIOpcodes<[G_SMAX, G_SMIN, G_UMAX, G_UMIN], Extreme>;

// `-min(x, -x)` is `max(x, -x)`, and the other way round. That needs both uses of `x` to agree.
def simplify_neg_minmax : Rewrite<
  (match (G_SUB $dst, 0, (Extreme $x, (G_SUB 0, $x), GICommutable):$extreme),
         (GIHasOneUse $extreme)),
  (apply (Opposite $dst, (Frozen $x):$frozen, (G_SUB 0, $frozen)))>;

def smax_to_abs : GICombineRule<(defs root:$dst),
  (match (G_SMAX $dst, $x, (G_SUB 0, $x), GICommutable), (GIWhere "isNative(G_ABS, $x)")),
  (apply (G_ABS $dst, $x))>;

// Neither changes the magnitude.
def abs_ignores_sign : GICombineRule<(defs root:$dst),
  (match (OneOf<[(G_ABS $dst, (G_SUB 0, $x)), (G_ABS $dst, (G_ABS $x))], (ins $x)> $dst, $x)),
  (apply (G_ABS $dst, $x))>;

def selects : GICombineGroup<[
  select_constant_cmp, select_undef_cmp, select_same_val, select_to_smin, select_to_smax,
  select_to_umin, select_to_umax, select_of_booleans, select_of_constants, simplify_neg_minmax,
  smax_to_abs, abs_ignores_sign]>;
