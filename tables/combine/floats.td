// Floating point.

def constant_fold_fp : GIHelperRule<"matchConstantFoldFPBinOp", [
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FMAD, G_FNEG, G_FABS, G_FSQRT, G_FLOG2, G_FPEXT,
  G_FPTRUNC, G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM]>;

def int_zero_to_fp : GICombineRule<(defs root:$dst),
  (match (OneOf<[(G_SITOFP $dst, 0), (G_UITOFP $dst, 0)]> $dst)),
  (apply (GIAction<"replaceByFloatZero">))>;

def right_identity_fp : GIHelperRule<"floatIdentity", [G_FADD, G_FSUB, G_FMUL, G_FDIV]>;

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
         (GIPredicate<"keepsDenormals"> $x)),
  (apply (GIReplaceReg $dst, $x))>;

def fsub_to_fneg : GIHelperRule<"matchFsubToFneg", [G_FSUB]>;

def redundant_neg_operands :
  GIHelperRule<"matchRedundantNegOperands", [G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FMAD]>;

def combine_minmax_nan :
  GIHelperRule<"matchCombineFMinMaxNaN", [G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM]>;

def select_to_minmax : ByShape<"matchSimplifySelectToMinMax", [(G_SELECT $dst, (G_FCMP ?, ?, ?), ?, ?)]>;
def canonicalize_fcmp : GIHelperRule<"matchCanonicalizeFCmp", [G_FCMP]>;
def expand_const_fpowi : ByShape<"matchFPowIExpansion", [(G_FPOWI $dst, ?, GIConst:$power)]>;

def fdiv_repeated_divisor : ByShape<"matchRepeatedFPDivisor", [(G_FDIV $dst, ?, ?, (MIFlags FmArcp))]>;

def fuse_multiply_add : ByShape<"matchCombineFAddFMulToFMadOrFMA",
  !foreach(op, [G_FADD, G_FSUB], (op $dst, ?, ?, (MIFlags FmContract)))>;

def fuse_nested_multiply_add : ByShape<"matchCombineFAddFMAFMulToFMadOrFMA",
  [(G_FADD $dst, ?, ?, (MIFlags FmContract, FmReassoc))]>;

def floats : GICombineGroup<[
  constant_fold_fp, int_zero_to_fp, right_identity_fp, fneg_fneg_fold, idempotent_fp, fabs_fneg_fold,
  fptrunc_fpext_fold, fsub_to_fneg, redundant_neg_operands, combine_minmax_nan, select_to_minmax,
  canonicalize_fcmp, expand_const_fpowi, fdiv_repeated_divisor, fuse_multiply_add,
  fuse_nested_multiply_add]>;
