// Extensions and truncations, and the narrowing of what they feed on.

defvar Extended = !foreach(extend, Extends, (extend ?));

def ext_of_ext : ByShape<"matchExtOfExt", Of<Extends, Extended>.Only>;
def trunc_of_ext : ByShape<"matchTruncateOfExt", Of<[G_TRUNC], Extended>.Only>;
def ext_of_trunc : ByShape<"extendOfTrunc", Of<Extends, [(G_TRUNC ?)]>.Only>;

def trunc_of_trunc : GICombineRule<(defs root:$dst),
  (match (G_TRUNC $dst, (G_TRUNC $x))),
  (apply (G_TRUNC $dst, $x))>;

def sext_inreg_of_sext_inreg : GICombineRule<(defs root:$dst),
  (match (G_SEXT_INREG $dst, (G_SEXT_INREG $x, $first), $second)),
  (apply (G_SEXT_INREG $dst, $x, (GIExpr "$first < $second ? $first : $second")))>;

def nneg_zext : ByShape<"matchNonNegZext", [(G_ZEXT $dst, ?, (MIFlags NonNeg))]>;

def cast_of_select :
  ByShape<"matchCastOfSelect", Of<[G_ANYEXT, G_ZEXT, G_TRUNC], [(G_SELECT ?, ?, ?)]>.Only>;

def extend_through_phis :
  ByShape<"matchExtendThroughPhis", Of<Extends, [(G_PHI GIVariadic<>:$inputs)]>.Only>;

defvar Modular = !listconcat([G_ADD, G_SUB, G_MUL], Logic);

def narrow_binop :
  ByShape<"matchNarrowBinop", Of<[G_TRUNC], !foreach(op, Modular, (op ?, GIConst:$c))>.Only>;

def narrow_binop_feeding_and : ByShape<"matchNarrowBinopFeedingAnd",
  !foreach(op, Modular, (G_AND $dst, (op ?, ?), GIConst:$mask))>;

def trunc_shift :
  ByShape<"matchCombineTruncOfShift", Of<[G_TRUNC], !foreach(op, Shifts, (op ?, ?))>.Only>;

def buildvector_of_truncate :
  ByShape<"matchCastOfBuildVector", [(G_TRUNC $dst, (G_BUILD_VECTOR GIVariadic<>:$lanes))]>;

def trunc_saturates : ByShape<"saturateTrunc",
  Of<[G_TRUNC], [(G_SMIN (G_SMAX ?, ?), ?), (G_SMAX (G_SMIN ?, ?), ?), (G_UMIN ?, ?)]>.Only>;

def truncusatu_to_fptouisat : GICombineRule<(defs root:$dst),
  (match (G_TRUNC_USAT_U $dst, (G_FPTOUI $x))),
  (apply (G_FPTOUI_SAT $dst, $x))>;

def extends : GICombineGroup<[
  ext_of_ext, trunc_of_ext, ext_of_trunc, trunc_of_trunc, cast_of_select, extend_through_phis,
  narrow_binop, trunc_shift, buildvector_of_truncate, trunc_saturates, nneg_zext,
  sext_inreg_of_sext_inreg, narrow_binop_feeding_and, truncusatu_to_fptouisat]>;
