// Floating point.

def constant_fold_fp : GIHelperRule<"matchConstantFoldFPBinOp", [
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FMAD, G_FNEG, G_FABS, G_FSQRT, G_FLOG2, G_FPEXT,
  G_FPTRUNC, G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM]>;

def ToFloat : GIOpcodes<[G_SITOFP, G_UITOFP]>;
def int_zero_to_fp : Rewrite<(match (ToFloat $dst, 0)), (apply (G_FCONSTANT $dst, (GIValue "0")))>;

// Whether `c` is `zero`, or the other zero where `inst` does not tell them apart.
def : GIDefine<"isZero(c, zero, inst)",
  "floatBits(c) == fp(zero, c) || magnitude(c) == 0 && has(inst, FmNsz)">;
def Scaling : GIOpcodes<[G_FMUL, G_FDIV]>;

// Where denormals are flushed to zero, even `x * 1.0` is not `x`.
def right_identity_fp : GIRule<[
  (GICase (match (G_FADD $dst, $x, GIFloats:$c), (GIWhere "isZero($c, -0.0, $dst) && keepsDenormals($x)")),
          (apply (GIReplaceReg $dst, $x))),
  (GICase (match (G_FSUB $dst, $x, GIFloats:$c), (GIWhere "isZero($c, 0.0, $dst) && keepsDenormals($x)")),
          (apply (GIReplaceReg $dst, $x))),
  (GICase (match (Scaling $dst, $x, GIFloats:$c),
                 (GIWhere "magnitude($c) == fp(1.0, $c) && keepsDenormals($x)")),
          (apply (FNegatedIf $dst, (GIValue "floatBits($c) != magnitude($c)"), $x)))]>;

// With `nsz` the inner operation may give either zero, so only an outer one with `nsz` can skip it.
class Undoes<Instruction outer, Instruction inner> {
  list<dag> Shapes = [(outer $dst, (inner $x, (MIFlags (not FmNsz)))),
                      (outer $dst, (inner $x, (MIFlags FmNsz)), (MIFlags FmNsz))];
}

def fneg_fneg_fold : IsOperand<Undoes<G_FNEG, G_FNEG>.Shapes>;

// With `nsz` the inner one may give -0.0, which the outer one would not.
def idempotent_fp :
  IsOperand<!foreach(op, [G_FABS, G_FCANONICALIZE], (op $dst, (op ?, (MIFlags (not FmNsz))):$x))>;

def fabs_fneg_fold : GICombineRule<(defs root:$dst),
  (match (G_FABS $dst, (G_FNEG $x))),
  (apply (G_FABS $dst, $x))>;

def fptrunc_fpext_fold : GICombineRule<(defs root:$dst),
  (match (OneOf<Undoes<G_FPTRUNC, G_FPEXT>.Shapes, (ins $x)> $dst, $x), (GISameType $dst, $x),
         (GIWhere "keepsDenormals($x)")),
  (apply (GIReplaceReg $dst, $x))>;

def fsub_to_fneg : Rewrite<
  (match (G_FSUB $dst, GIFloats:$c, $x), (GIWhere "isZero($c, -0.0, $dst) && keepsDenormals($x)")),
  (apply (G_FNEG $dst, $x))>;

// A negation with `nsz` may keep the sign of a zero, and its other users see whether it did.
def : GIDefine<"mayDrop(negation, user)",
  "keepsSigns(user) && (!has(negation, FmNsz) || has(user, FmNsz))">;
def Fused : GIOpcodes<[G_FMA, G_FMAD]>;

// `x + -y` is `x - y`, and the signs of `-x * -y` cancel.
def redundant_neg_operands : GIRule<[
  (GICase (match (G_FADD $dst, $x, (G_FNEG $y):$b, GICommutable), (GIWhere "mayDrop($b, $dst)")),
          (apply (G_FSUB $dst, $x, $y, (MIFlags $dst)))),
  (GICase (match (G_FSUB $dst, $x, (G_FNEG $y):$b), (GIWhere "mayDrop($b, $dst)")),
          (apply (G_FADD $dst, $x, $y, (MIFlags $dst)))),
  (GICase (match (Scaling $dst, (G_FNEG $x):$a, (G_FNEG $y):$b),
                 (GIWhere "mayDrop($a, $dst) && mayDrop($b, $dst)")),
          (apply (Scaling $dst, $x, $y, (MIFlags $dst)))),
  (GICase (match (Fused $dst, (G_FNEG $x):$a, (G_FNEG $y):$b, $z),
                 (GIWhere "mayDrop($a, $dst) && mayDrop($b, $dst)")),
          (apply (Fused $dst, $x, $y, $z, (MIFlags $dst))))]>;

def PassesNaN : GIOpcodes<[G_FMINNUM, G_FMAXNUM]>;
def SpreadsNaN : GIOpcodes<[G_FMINIMUM, G_FMAXIMUM]>;
def combine_minmax_nan : GIRule<[
  (GICase (match (PassesNaN $dst, GIFloats:$nan, $x, GICommutable),
                 (GIWhere "isQuietNaN($nan) && keepsDenormals($x)")),
          (apply (GIReplaceReg $dst, $x))),
  (GICase (match (SpreadsNaN $dst, GIFloats:$nan, ?, GICommutable),
                 (GIWhere "isQuietNaN($nan) && keepsDenormals($nan)")),
          (apply (GIReplaceReg $dst, $nan)))]>;

// A float predicate has a bit for each outcome: 1 for equal, 2 greater, 4 less and 8 unordered.
def Outcome : GIVariable<(ins 4, 2), PassesNaN>;
def Ordered : GIVariable<(ins (G_FCMP $p, $x, $y), (G_FCMP $p, $y, $x))>;
def XFirst : GIVariable<(ins "$p", "swapped($p)"), Ordered>;
def : GIDefine<"isNonZero(c)",
  "all(hasValue(floatBits(c)) && magnitude(c) != 0 && magnitude(c) < infinity(c))">;

// `x < y ? x : y` is `minnum(x, y)`, if that picks the same for two zeros and for a NaN. With a NaN
// the select gives one fixed arm, and `minnum` whichever is a number, unless the NaN signals.
def select_to_minmax : Rewrite<
  (match (G_SELECT $dst, Ordered:$test, $x, $y), (GIHasOneUse $test), (GIWhere [{
           (XFirst & 6) == Outcome && keepsDenormals($dst) && isLegal(PassesNaN, $dst)
           && (has($dst, FmNsz) || isNonZero($x) || isNonZero($y))
           && (has($test, FmNoNans) || ($p & 8 ? isNeverNaN($x) && isNeverSNaN($y)
                                               : isNeverNaN($y) && isNeverSNaN($x))) }])),
  (apply (PassesNaN $dst, $x, $y))>;

// A number that is ordered as the float is, unless that is a NaN or may be taken for zero.
def : GIDefine<"rank(c)", [{
  isNaN(c) || !keepsDenormals(c) && magnitude(c) != 0 && isUInt(magnitude(c), fractionBits(c))
    ? noValue() : floatBits(c) == magnitude(c) ? magnitude(c) : -magnitude(c) }]>;

// A constant goes to the right of a comparison, and two give the answer.
def canonicalize_fcmp : GIRule<[
  (GICase (match (G_FCMP $dst, $p, GIFloats:$a, GIFloats:$b)),
          (apply (G_CONSTANT $dst, (GIValue
            "boolean($p & (rank($a) == rank($b) ? 1 : rank($a) > rank($b) ? 2 : 4), $dst)")))),
  (GICase (match (G_FCMP $dst, $p, GIFloats:$c, $x), (GIWhere "!all(hasValue(floatBits($x)))")),
          (apply (G_FCMP $dst, (GIValue "swapped($p)"), $x, $c, (MIFlags $dst))))]>;

def expand_const_fpowi : ByShape<"matchFPowIExpansion", [(G_FPOWI $dst, ?, GIConst:$power)]>;

def fdiv_repeated_divisor : ByShape<"matchRepeatedFPDivisor", [(G_FDIV $dst, ?, ?, (MIFlags FmArcp))]>;

def floats : GICombineGroup<[
  constant_fold_fp, int_zero_to_fp, right_identity_fp, fneg_fneg_fold, idempotent_fp, fabs_fneg_fold,
  fptrunc_fpext_fold, fsub_to_fneg, redundant_neg_operands, combine_minmax_nan, select_to_minmax,
  canonicalize_fcmp, expand_const_fpowi, fdiv_repeated_divisor]>;
