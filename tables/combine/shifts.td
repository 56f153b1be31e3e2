// Shifts, rotates and funnel shifts.

def : GIDefine<"isWithin(by, x)", "unsigned(by) < width(x)">;

// A shift by the width or more is undefined, and one that leaves only known bits is a constant.
def shifts_too_big : GIRule<[
  (GICase (match (Shift $dst, ?, GIInts:$by), (GIWhere "!isWithin($by, $dst) && !isLegalized()")),
          (apply (G_IMPLICIT_DEF $dst))),
  (GICase (match (Shift $dst, $x, GIInts:$by), (GIWhere [{
             knownBits($x) != 0 && knownBits($dst) == mask(width($dst)) && any(isWithin($by, $dst)) }])),
          (apply (G_CONSTANT $dst, (GIValue "knownOnes($dst)"))))]>;

def Chained : GIOpcodes<!listconcat(Shifts, [G_SSHLSAT, G_USHLSAT])>;
defvar TwoShifts = (match (Chained $dst, (Chained $x, GIInts:$a), GIInts:$b),
                          (GIWhere "isWithin($a, $x) && isWithin($b, $x)"),
                          (GILet $total, "unsigned($a) + unsigned($b)"));

// Two shifts the same way become one. No single unsigned shift saturates 1.
def shift_immed_chain : GIRule<[
  (GICase TwoShifts,
          (apply (GIWhere "$total < width($x)"), (Chained $dst, $x, AmountLike<"$b", "$total">:$total))),
  (GICase TwoShifts,
          (apply (GIWhere "(Chained == G_SHL || Chained == G_LSHR) && $total >= width($x)"),
                 (G_CONSTANT $dst, 0))),
  (GICase TwoShifts,
          (apply (GIWhere "Chained == G_ASHR || Chained == G_SSHLSAT"),
                 (GILet $most, "min($total, width($x) - 1)"),
                 (Chained $dst, $x, AmountLike<"$b", "$most">:$most)))]>;

def shl_ashr_to_sext_inreg : Rewrite<
  (match (G_ASHR $dst, (G_SHL $x, GIInts:$left), GIInts:$right),
         (GIWhere "unsigned($left) == unsigned($right) && $left != 0 && isWithin($left, $x)")),
  (apply (G_SEXT_INREG $dst, $x, (GIValue "width($x) - unsigned($left)")))>;

// `((x >> a) & y) >> b` becomes `(x >> a + b) & (y >> b)`, whose shifts do not wait for each other.
def shift_of_shifted_logic_chain : Rewrite<
  (match (Shift $dst, (LogicOp (Shift $x, GIInts:$a):$shifted, $y, GICommutable):$logic, GIInts:$b),
         (GIHasOneUse $logic), (GIHasOneUse $shifted), (GILet $total, "unsigned($a) + unsigned($b)"),
         (GIWhere "$a != 0 && $b != 0 && $total < width($x)")),
  (apply (GISpendMove), (LogicOp $dst, (Shift $x, AmountLike<"$b", "$total">:$total), (Shift $y, $b)))>;

def AddOrSet : GIOpcodes<[G_ADD, G_OR]>;

// `(x + c) << k` becomes `(x << k) + (c << k)`, and the same for `|`.
def commute_shift : Rewrite<
  (match (G_SHL $dst, (AddOrSet $x, GIInts:$c):$inner, GIInts:$by), (GIHasOneUse $inner),
         (GIWhere "commutesShifts() && isWithin($by, $x)")),
  (apply (GISpendMove), (AddOrSet $dst, (G_SHL $x, $by), (GIValue "$c << unsigned($by)")))>;

// `ext(x) << k` becomes `zext(x << k)` where the top `k` bits of `x` are 0. A shift by 0 would prove
// nothing of the sign.
def reduce_shl_of_extend : Rewrite<
  (match (G_SHL $dst, (Extend $x), GIInts:$by), (GIWhere [{
           !foldsExtends() && $by != 0 && isWithin($by, $x) && isLegal(G_SHL, $x, shiftAmountType($x))
           && leadingZeros($x) >= unsigned($by) }])),
  (apply (GISpendMove), (G_ZEXT $dst, (G_SHL $x, (Amount<"$x"> (GIValue "unsigned($by)")))))>;

defvar AcrossTrunc = (match (G_LSHR $dst, (G_TRUNC (G_LSHR $x, GIInts:$a):$wide):$narrow, GIInts:$b),
                            (GILet $total, "unsigned($a) + unsigned($b)"),
                            (GIWhere "isWithin($b, $dst) && $total < width($x)"));
defvar ShiftedOnce = (G_LSHR $x, Amount<"$x">:$total);

// `trunc(x >> a) >> b` becomes `trunc(x >> a + b)`, masked if the truncation dropped bits of `x`.
def lshr_of_trunc_of_lshr : GIRule<[
  (GICase AcrossTrunc,
          (apply (GIWhere "unsigned($a) + width($dst) >= width($x)"), (GISpendMove),
                 (G_TRUNC $dst, ShiftedOnce))),
  (GICase !con(AcrossTrunc, (match (GIHasOneUse $narrow), (GIHasOneUse $wide))),
          (apply (GISpendMove),
                 (G_AND $dst, (G_TRUNC ShiftedOnce), (GIValue "mask(width($dst) - unsigned($b))"))))]>;

class Mirrored<Instruction shift, Instruction opposite> : GICombineRule<(defs root:$dst),
  (match (G_BITREVERSE $dst, (shift (G_BITREVERSE $x), $amount)),
         (GIWhere "shiftsWithin($x, $amount)")),
  (apply (opposite $dst, $x, $amount))>;
def bitreverse_shl : Mirrored<G_SHL, G_LSHR>;
def bitreverse_lshr : Mirrored<G_LSHR, G_SHL>;

def reversed_twice : IsOperand<!foreach(op, [G_BSWAP, G_BITREVERSE], (op $dst, (op $x)))>;

def funnel_shift_by_zero : IsOperand<[(G_FSHL $dst, $x, ?, 0), (G_FSHR $dst, ?, $x, 0)]>;

// The plain shift gives no bit that the funnel shift lacks.
def funnel_shift_or_shift : GICombineRule<(defs root:$dst),
  (match (OneOf<[(G_OR $dst, (G_FSHL $y, ?, $amount):$x, (G_SHL $y, $amount), GICommutable),
                 (G_OR $dst, (G_FSHR ?, $y, $amount):$x, (G_LSHR $y, $amount), GICommutable)],
                (ins $x, $amount)> $dst, $x, $amount),
         (GIWhere "shiftsWithin($x, $amount)")),
  (apply (GIReplaceReg $dst, $x))>;

class Rotates<Instruction funnel, Instruction rotate> : GICombineRule<(defs root:$dst),
  (match (funnel $dst, $x, $x, $amount)),
  (apply (rotate $dst, $x, $amount))>;
def funnel_shift_to_rotl : Rotates<G_FSHL, G_ROTL>;
def funnel_shift_to_rotr : Rotates<G_FSHR, G_ROTR>;

def Rotate : GIOpcodes<[G_ROTL, G_ROTR]>;
def Funnel : GIOpcodes<[G_FSHL, G_FSHR], Rotate>;
defvar Reduced = (GITypeOf<"$by"> (GIValue "unsigned($by) % width($dst)"));

def rotate_out_of_range : GIRule<[
  (GICase (match (Rotate $dst, $x, GIInts:$by), (GIWhere "any(!isWithin($by, $dst))")),
          (apply (Rotate $dst, $x, Reduced))),
  (GICase (match (Funnel $dst, $x, $y, GIInts:$by), (GIWhere "any(!isWithin($by, $dst))")),
          (apply (Funnel $dst, $x, $y, Reduced)))]>;

// Two shifts whose amounts make up the width. `$by` is that of the funnel shift.
def Halves : GIVariable<(ins
  (G_OR $dst, (G_SHL $high, GIInts:$rest), (G_LSHR $low, GIInts:$by), GICommutable),
  (G_OR $dst, (G_SHL $high, (G_SUB GIInts:$whole, $again):$rest), (G_LSHR $low, $by), GICommutable),
  (G_OR $dst, (G_SHL $high, $by), (G_LSHR $low, (G_SUB GIInts:$whole, $again):$rest), GICommutable))>;
def MakeUpWidth : GIVariable<(ins
  "$by != 0 && $rest != 0 && unsigned($by) + unsigned($rest) == width($dst)",
  "unsigned($whole) == width($dst) && same($by, $again)",
  "unsigned($whole) == width($dst) && same($by, $again)"), Halves>;
def AreConstant : GIVariable<(ins 1, 0, 0), Halves>;
def AsRotate : GIOpcodes<[G_ROTR, G_ROTR, G_ROTL], Halves>;
def AsFunnel : GIOpcodes<[G_FSHR, G_FSHR, G_FSHL], Halves>;
defvar TwoHalves =
  (match Halves, (GIWhere "MakeUpWidth && shiftsWithin($dst, $by) && shiftsWithin($dst, $rest)"));

// To expand a funnel shift by a variable amount costs more than these shifts, as it must allow for 0.
def funnel_shift_from_or_shift : GIRule<[
  (GICase TwoHalves, (apply (GIWhere "same($high, $low) && isNative(AsRotate, $dst, $by)"),
                            (AsRotate $dst, $high, $by))),
  (GICase TwoHalves,
          (apply (GIWhere "AreConstant ? isNative(AsFunnel, $dst, $by) : isLegal(AsFunnel, $dst, $by)"),
                 (AsFunnel $dst, $high, $low, $by)))]>;

def shifts : GICombineGroup<[
  shifts_too_big, shift_immed_chain, shl_ashr_to_sext_inreg, shift_of_shifted_logic_chain,
  commute_shift, reduce_shl_of_extend, lshr_of_trunc_of_lshr, bitreverse_shl, bitreverse_lshr,
  reversed_twice, funnel_shift_by_zero, funnel_shift_or_shift, funnel_shift_to_rotl,
  funnel_shift_to_rotr, rotate_out_of_range, funnel_shift_from_or_shift]>;
