// Integer operations on constants.

def constant_fold_binop : ByShape<"matchConstantFoldBinOp", Of<!listconcat(
  [G_ADD, G_PTR_ADD, G_SUB, G_MUL, G_UMULH, G_SMULH, G_ROTL, G_ROTR, G_CLMUL, G_CLMULH, G_CLMULR,
   G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT], Logic, Shifts, Divisions, Extremes),
  Constants>.Left>;

def constant_fold_unary : ByShape<"foldUnary", !listconcat(
  Of<!listconcat(Extends, [G_TRUNC, G_ABS, G_BSWAP, G_BITREVERSE, G_CTPOP, G_CTLZ, G_CTTZ,
                           G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF, G_CTLS]), Constants>.Only,
  Of<[G_SEXT_INREG], Constants>.Left)>;

defvar BesideSelect = Of<!listconcat(
  [G_ADD, G_PTR_ADD, G_SUB, G_MUL, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMINNUM, G_FMAXNUM, G_FMINIMUM,
   G_FMAXIMUM], Logic, Shifts, Divisions, Extremes), [(G_SELECT ?, ?, ?)]>;
def fold_binop_into_select :
  ByShape<"matchFoldBinOpIntoSelect", !listconcat(BesideSelect.Left, BesideSelect.Right)>;

def folding : GICombineGroup<[constant_fold_binop, constant_fold_unary, fold_binop_into_select]>;
