// Floats, by their bits or by other operations on floats. What has no rule here becomes a call.

// The encoding of 2 to the power `n`, or of infinity if that is too great.
def : GIDefine<"powerOf2(t, n)", "min((mask(exponentBits(t) - 1) + n) << fractionBits(t), infinity(t))">;

def expand_float_constant : Expansion<
  (match (G_FCONSTANT $dst, $value)), (apply (G_CONSTANT $dst, (GIValue "floatBits($dst)")))>;

defvar Magnitude = (G_AND $a, (GIValue "signBit($a) - 1"));
def Signed : GITypeOf<"$b">;

def expand_sign : GIRule<[
  (GICase (match (G_FNEG $dst, $a)), (apply (G_XOR $dst, $a, (GIValue "signBit($a)")))),
  (GICase (match (G_FABS $dst, $a)), (apply (GIReplaceReg $dst, Magnitude))),
  (GICase (match (G_FCOPYSIGN $dst, $a, Same:$b)),
          (apply (G_OR $dst, Magnitude, (G_AND $b, (GIValue "signBit($a)"))))),
  (GICase (match (G_FCOPYSIGN $dst, $a, $b), (GIWhere "width($b) < width($a) && lanes($a) == lanes($b)")),
          (apply (G_FCOPYSIGN $dst, $a, (Same (G_SHL (G_ANYEXT $b), (Same (GIValue "width($a) - width($b)"))))))),
  (GICase (match (G_FCOPYSIGN $dst, $a, $b), (GIWhere "width($b) > width($a) && lanes($a) == lanes($b)")),
          (apply (G_FCOPYSIGN $dst, $a, (Same (G_TRUNC (G_LSHR $b, (Signed (GIValue "width($b) - width($a)"))))))))]>;

def expand_multiply_add : Expansion<
  (match (G_FMAD $dst, $a, $b, $c)), (apply (G_FADD $dst, (G_FMUL $a, $b), $c))>;

def expand_canonicalize : Expansion<
  (match (G_FCANONICALIZE $dst, $a)),
  (apply (G_FMUL $dst, $a, (G_FCONSTANT (GIValue "fp(1.0, $dst)"))))>;

def expand_sine_and_cosine : Expansion<
  (match (G_FSINCOS $dst, $cosine, $a)), (apply FrozenA, (G_FSIN $dst, $x), (G_FCOS $cosine, $x))>;

def FloatExtreme : GIOpcodes<[G_FMINIMUM, G_FMAXIMUM]>;
def NumberExtreme : GIOpcodes<[G_FMINIMUMNUM, G_FMAXIMUMNUM], FloatExtreme>;
def LooseExtreme : GIOpcodes<[G_FMINNUM, G_FMAXNUM], FloatExtreme>;
def FloatWins : GIVariable<(ins FCMP_OLT, FCMP_OGT), FloatExtreme>;
// Equal floats differ at most in the sign of a zero.
def OfZeros : GIOpcodes<[G_OR, G_AND], FloatExtreme>;

def expand_float_extreme : GIRule<[
  (GICase (match (FloatExtreme $dst, $a, $b)),
          (apply FrozenA, FrozenB,
                 (G_SELECT $unequal, (Bool (G_FCMP FloatWins, $x, $y)), $x, $y),
                 (G_SELECT $ordered, (Bool (G_FCMP FCMP_OEQ, $x, $y)), (OfZeros $x, $y), $unequal),
                 (G_FCONSTANT Same:$nan, (GIValue "infinity($dst) | 1 << (fractionBits($dst) - 1)")),
                 (G_SELECT $dst, (Bool (G_FCMP FCMP_ORD, $x, $y)), $ordered, $nan))),
  // A NaN gives way to the other input.
  (GICase (match (NumberExtreme $dst, $a, $b)),
          (apply FrozenA, FrozenB,
                 (FloatExtreme $dst, (G_SELECT (Bool (G_FCMP FCMP_OEQ, $x, $x)), $x, $y),
                                     (G_SELECT (Bool (G_FCMP FCMP_OEQ, $y, $y)), $y, $x)))),
  (GICase (match (LooseExtreme $dst, $a, $b), (GIWhere "isLegal(NumberExtreme, $dst)")),
          (apply (NumberExtreme $dst, $a, $b)))]>;

// Every half is a float, and compiler-rt extends halves to nothing else on every machine.
def extend_half_by_way_of_float : Expansion<
  (match (G_FPEXT $dst, $a), (GIWhere "width($a) == 16 && width($dst) > 32 && !isVector($a)")),
  (apply (G_FPEXT $dst, (f32 (G_FPEXT $a))))>;

def expand_float_to_unsigned : GIRule<[
  (GICase (match (G_FPTOUI $dst, $a), (GIWhere "width($dst) < 64 && isLegal(G_FPTOSI, i64, $a)")),
          (apply (G_TRUNC $dst, (i64 (G_FPTOSI $a))))),
  (GICase (match (G_FPTOUI $dst, $a), (GIWhere "width($dst) < 32 && isLegal(G_FPTOSI, i32, $a)")),
          (apply (G_TRUNC $dst, (i32 (G_FPTOSI $a))))),
  // From the top bit on, convert what is above that bit.
  (GICase (match (G_FPTOUI $dst, $a), (GIWhere "isLegal(G_FPTOSI, $dst, $a)")),
          (apply FrozenA, (G_FCONSTANT Input:$top, (GIValue "powerOf2($a, width($dst) - 1)")),
                 (G_SELECT $dst, (Bool (G_FCMP FCMP_OLT, $x, $top)), (G_FPTOSI $x),
                           (G_XOR (G_FPTOSI (G_FSUB $x, $top)), (GIValue "signBit($dst)")))))]>;

def expand_unsigned_to_float : GIRule<[
  (GICase (match (G_UITOFP $dst, $a), (GIWhere "width($a) < 32 && isLegal(G_SITOFP, $dst, i32)")),
          (apply (G_SITOFP $dst, (i32 (G_ZEXT $a))))),
  (GICase (match (G_UITOFP $dst, $a), (GIWhere "width($a) < 64 && isLegal(G_SITOFP, $dst, i64)")),
          (apply (G_SITOFP $dst, (i64 (G_ZEXT $a))))),
  // Halve a great number, but keep its lowest bit for the rounding to see.
  (GICase (match (G_UITOFP $dst, $a),
                 (GIWhere "width($a) > fractionBits($dst) + 3 && isLegal(G_SITOFP, $dst, $a)")),
          (apply FrozenA, (G_SITOFP Same:$half, (G_OR (G_LSHR $x, (Input 1)), (G_AND $x, 1))),
                 (G_SELECT $dst, (Bool (G_ICMP ICMP_SLT, $x, 0)), (G_FADD $half, $half), (G_SITOFP $x))))]>;

// Conversions of an integer that is wider than any that compiler-rt takes. x87's format, whose leading
// bit is stored, is not covered.
def : GIDefine<"bias(t)", "mask(exponentBits(t) - 1)">;
def : GIDefine<"isInterchange(t)", "isScalar(t) && isPowerOf2(width(t))">;

def ToInteger : GIOpcodes<[G_FPTOSI, G_FPTOUI]>;
def narrow_float_to_integer : GIRule<[
  (GICase (match (ToInteger $dst, $a), Narrows, (GIWhere "width($dst) <= width($a)")),
          (apply (G_TRUNC $dst, (GIType<"doubled($a)"> (G_FPTOSI $a))))),
  // The significand is moved to the top, and then down by as much as the exponent says.
  (GICase (match (ToInteger $dst, $a), Narrows,
                 (GIWhere "isInterchange($a) && width($dst) > width($a)")),
          (apply FrozenA,
                 (G_AND Input:$biased, (G_LSHR $x, (Input (GIValue "fractionBits($a)"))),
                                       (GIValue "mask(exponentBits($a))")),
                 (G_SHL Same:$fraction, (Same (G_ANYEXT $x)),
                                        (Same (GIValue "width($dst) - 1 - fractionBits($a)"))),
                 (G_SUB Same:$down, (GIValue "bias($a) + width($dst) - 1"), (Same (G_ZEXT $biased))),
                 (G_LSHR Same:$size, (G_OR $fraction, (GIValue "signBit($dst)")), $down),
                 (G_SELECT Same:$signed, (Bool (G_ICMP ICMP_SLT, $x, 0)), (Negated $size), $size),
                 (G_SELECT $dst, (Bool (G_ICMP ICMP_ULT, $biased, (GIValue "bias($a)"))), 0, $signed)))]>;

def Kept : GIType<"withWidth($a, max(width($dst), 64))">;
def narrow_integer_to_float : GIRule<[
  (GICase (match (G_SITOFP $dst, $a), Narrows, (GIWhere "isInterchange($dst)")),
          (apply FrozenA, (G_UITOFP Same:$size, (Input (G_ABS $x))),
                 (G_SELECT $dst, (Bool (G_ICMP ICMP_SLT, $x, 0)), (G_FNEG $size), $size))),
  // The highest bits are converted and then scaled. Their lowest tells the rounding of any below it.
  (GICase (match (G_UITOFP $dst, $a), Narrows,
                 (GIWhere "isInterchange($dst) && width($a) > max(width($dst), 64)")),
          (apply FrozenA,
                 (G_USUBSAT Input:$by, (GIValue "width($a) - max(width($dst), 64)"), (Input (G_CTLZ $x))),
                 (G_LSHR Input:$top, $x, $by),
                 (G_ICMP Bool:$is_cut, ICMP_NE, (G_SHL $top, $by), $x),
                 (G_UITOFP Same:$rounded, (Kept (G_OR (Kept (G_TRUNC $top)), (Kept (G_ZEXT $is_cut))))),
                 (G_UMIN Same:$biased, (G_ADD (Same (G_TRUNC $by)), (GIValue "bias($dst)")),
                                       (GIValue "mask(exponentBits($dst))")),
                 (G_FMUL $dst, $rounded, (G_SHL $biased, (Same (GIValue "fractionBits($dst)")))))),
  // A quad holds each half exactly.
  (GICase (match (G_UITOFP $dst, $a), Narrows, (GIWhere "width($dst) == 128 && width($a) > 64")),
          (apply FrozenA, (G_UITOFP Same:$high, (i64 (G_TRUNC (G_LSHR $x, (Input 64))))),
                 (G_FADD $dst, (G_FMUL $high, (G_FCONSTANT (GIValue "powerOf2($dst, 64)"))),
                               (G_UITOFP (i64 (G_TRUNC $x))))))]>;

def expand_saturating_conversion : GIRule<[
  (GICase (match (G_FPTOUI_SAT $dst, $a)),
          (apply FrozenA, (G_FCONSTANT Input:$limit, (GIValue "powerOf2($a, width($dst))")),
                 (G_SELECT $below, (Bool (G_FCMP FCMP_OGE, $x, $limit)), -1, (G_FPTOUI $x)),
                 (G_SELECT $dst, (Bool (G_FCMP FCMP_OGT, $x, (G_FCONSTANT (GIValue "0")))), $below, 0))),
  (GICase (match (G_FPTOSI_SAT $dst, $a)),
          (apply FrozenA, (G_FCONSTANT Input:$limit, (GIValue "powerOf2($a, width($dst) - 1)")),
                 (G_FCONSTANT Input:$least, (GIValue "signBit($a) | powerOf2($a, width($dst) - 1)")),
                 (G_SELECT $below, (Bool (G_FCMP FCMP_OGE, $x, $limit)), (GIValue "signBit($dst) - 1"),
                                   (G_FPTOSI $x)),
                 (G_SELECT $within, (Bool (G_FCMP FCMP_OLE, $x, $least)), (GIValue "signBit($dst)"), $below),
                 (G_SELECT $dst, (Bool (G_FCMP FCMP_OEQ, $x, $x)), $within, 0)))]>;

// By their magnitudes floats fall in six runs: zero, subnormal, normal, infinity, and signalling and
// quiet NaN. This is where run `n` starts.
def : GIDefine<"classStart(t, n)", [{
  n < 2 ? n : n == 2 ? 1 << fractionBits(t) : n == 3 ? infinity(t) : n == 4 ? infinity(t) + 1 :
  n == 5 ? infinity(t) | 1 << (fractionBits(t) - 1) : 1 << (width(t) - 1)}]>;
// The runs that a mask of classes names for each sign, a bit for each.
def : GIDefine<"positiveRuns(m)", "m >> 6 & 15 | (m & 3) << 4">;
def : GIDefine<"negativeRuns(m)", "reverseBits(m >> 2, 4) | (m & 3) << 4">;

def expand_class_test : GIRule<[
  (GICase (match (G_IS_FPCLASS $dst, $a, 0), OneBit), (apply (G_CONSTANT $dst, 0))),
  // Neighbouring runs, of either sign.
  (GICase (match (G_IS_FPCLASS $dst, $a, $classes), (GILet $runs, "positiveRuns($classes)"),
                 (GIWhere "$runs == negativeRuns($classes) && isMask($runs >> ctz($runs))")),
          (apply (G_SUB $within, Magnitude, (GIValue "classStart($a, ctz($runs))")),
                 (G_ICMP $dst, ICMP_ULT, $within,
                         (GIValue "classStart($a, bitLength($runs)) - classStart($a, ctz($runs))")))),
  // One run of one sign.
  (GICase (match (G_IS_FPCLASS $dst, $a, $classes), (GILet $run, "max(ctz($classes) - 6, 5 - ctz($classes))"),
                 (GIWhere "isPowerOf2($classes) && $classes > 2 && $classes < 1024")),
          (apply (G_SUB $within, $a, (GIValue "classStart($a, $run) | ($classes < 64 ? signBit($a) : 0)")),
                 (G_ICMP $dst, ICMP_ULT, $within, (GIValue "classStart($a, $run + 1) - classStart($a, $run)")))),
  (GICase (match (G_IS_FPCLASS $dst, $a, $classes), OneBit, (GIWhere "popcount($classes) > 1")),
          (apply FrozenA, (G_OR $dst, (G_IS_FPCLASS $x, (GIValue "$classes & -$classes")),
                                      (G_IS_FPCLASS $x, (GIValue "$classes & $classes - 1")))))]>;

def floats : GICombineGroup<[
  expand_float_constant, expand_sign, expand_multiply_add, expand_canonicalize, expand_sine_and_cosine,
  expand_float_extreme, extend_half_by_way_of_float, expand_float_to_unsigned, expand_unsigned_to_float,
  narrow_float_to_integer, narrow_integer_to_float, expand_saturating_conversion, expand_class_test]>;
