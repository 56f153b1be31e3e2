// Division and remainder.

// `$x` shifted right by the constant `$by`, which may be 0.
class ShiftedRight<Instruction shift> : GICombinePatFrag<(outs $out), (ins $x, $by, $division), [
  (pattern (GIWhere "$by == 0"), (GIReplaceReg $out, $x)),
  (pattern (GIWhere "any($by != 0)"),
           (shift $out, $x, Amount<"$x">:$by, (GIKeepFlags $division, IsExact)))]>;

// A shift rounds down, so a negative `$x` first gains all but 1 of the divisor, which is `2^$by`.
def Biased : GICombinePatFrag<(outs $out), (ins $x, $by), [
  (pattern (GIWhere "$by == 1"),
           (G_ADD $out, $x, (G_LSHR $x, (Amount<"$x"> (GIValue "width($x) - 1"))))),
  (pattern (GIWhere "any($by != 1)"),
           (G_ADD $out, $x, (G_LSHR (G_ASHR $x, (Amount<"$x"> (GIValue "width($x) - 1"))),
                                    (Amount<"$x"> (GIValue "width($x) - $by")))))]>;

// A dividend that is undef or a constant is left to the rules that fold it.
def : GIDefine<"divides(x, power)", "isPowerOf2(power) && !isUndef(x) && !isConstant(x)">;

defvar ByPowerOfTwo = [
  (GICase (match (G_UDIV $dst, $x, GIInts:$c), (GIWhere "divides($x, unsigned($c))")),
          (apply (ShiftedRight<G_LSHR> $dst, $x, (GIValue "log2(unsigned($c))"), $dst))),
  (GICase (match (G_UREM $dst, $x, GIInts:$c), (GIWhere "divides($x, unsigned($c))")),
          (apply (G_AND $dst, $x, (GIValue "$c - 1")))),
  (GICase (match (G_SDIV $dst, $x, GIInts:$c), (GILet $by, "log2(abs($c))"),
                 (GIWhere "divides($x, abs($c)) && ($by == 0 || has($dst, IsExact) || minSigned($x) >= 0)")),
          (apply (NegatedIf $dst, (GIValue "$c < 0"), (ShiftedRight<G_ASHR> $x, $by, $dst)))),
  (GICase (match (G_SDIV $dst, $x, GIInts:$c), (GILet $by, "log2(abs($c))"),
                 (GIWhere "divides($x, abs($c)) && $by > 0")),
          (apply (NegatedIf $dst, (GIValue "$c < 0"),
                            (G_ASHR (Biased (Frozen $x), $by), Amount<"$x">:$by)))),
  (GICase (match (G_SREM $dst, $x, GIInts:$c), (GIWhere "abs($c) == 1 && divides($x, 1)")),
          (apply (G_CONSTANT $dst, 0))),
  (GICase (match (G_SREM $dst, $x, GIInts:$c), (GIWhere "divides($x, abs($c)) && minSigned($x) >= 0")),
          (apply (G_AND $dst, $x, (GIValue "abs($c) - 1")))),
  (GICase (match (G_SREM $dst, $x, GIInts:$c), (GILet $by, "log2(abs($c))"),
                 (GIWhere "divides($x, abs($c)) && $by > 0")),
          (apply (G_SUB $dst, (Frozen $x):$frozen, (G_AND (Biased $frozen, $by), (GIValue "-abs($c)")))))];

def Division : GIOpcodes<Divisions>;

// Other divisors take a search for the factor that can stand for them.
def div_by_const : GIRule<!listconcat(ByPowerOfTwo, [
  (GICase (match (Division ?, ?, GIInts)), (apply (GIAction<"divideByMultiplying">)))])>;

def urem_pow2_to_mask : GICombineRule<(defs root:$dst),
  (match (G_UREM $dst, $x, $divisor), (GIWhere "isKnownPowerOf2($divisor)")),
  (apply (G_AND $dst, $x, (G_ADD $divisor, -1)))>;

def udiv_by_shifted_one : GICombineRule<(defs root:$dst),
  (match (G_UDIV $dst, $x, (G_SHL 1, $amount)), (GIWhere "shiftsWithin($x, $amount)")),
  (apply (G_LSHR $dst, $x, $amount))>;

def div_rem_to_divrem : GIHelperRule<"matchCombineDivRem", Divisions>;

def division : GICombineGroup<[
  div_by_const, urem_pow2_to_mask, udiv_by_shifted_one, div_rem_to_divrem]>;
