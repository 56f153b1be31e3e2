// Operations that the known bits of their inputs show to be needless.

def redundant_logic : ByOpcode<"matchRedundantAnd", [G_AND, G_OR]>;

def redundant_sext_inreg : GICombineRule<(defs root:$dst),
  (match (G_SEXT_INREG $dst, $x, ?), (GIPredicate<"matchRedundantSExtInReg">)),
  (apply (GIReplaceReg $dst, $x))>;

def sext_inreg_to_zext_inreg : GIHelperRule<"sextInRegToMask", [G_SEXT_INREG]>;

def redundant_minmax : GIHelperRule<"settleMinMax", Extremes>;

def redundant_abs : GICombineRule<(defs root:$dst),
  (match (G_ABS $dst, $x), (GIPredicate<"isNonNegative"> $x)),
  (apply (GIReplaceReg $dst, $x))>;

def icmp_to_true_false_known_bits : ByShape<"matchICmpToTrueFalseKnownBits",
  !foreach(constant, Constants, (G_ICMP $dst, ?, ?, constant))>;

def icmp_to_lhs_known_bits : ByShape<"matchICmpToLHSKnownBits",
  [(G_ICMP $dst, ICMP_NE, ?, 0), (G_ICMP $dst, ICMP_EQ, ?, 1)]>;

def redundancy : GICombineGroup<[
  redundant_logic, redundant_sext_inreg, sext_inreg_to_zext_inreg, redundant_minmax,
  redundant_abs, icmp_to_true_false_known_bits, icmp_to_lhs_known_bits]>;
