// Operations that the known bits of their inputs show to be needless.

// The bits of `x` that decide the result alone, and those that let the other input through.
def : GIDefine<"decides(op, x)", "op == G_AND ? knownZeros(x) : knownOnes(x)">;
def : GIDefine<"yields(op, x)", "op == G_AND ? knownOnes(x) : knownZeros(x)">;
def : GIDefine<"keeps(op, x, y)", "(decides(op, x) | yields(op, y)) == mask(width(x))">;
def : GIDefine<"settles(op, x, y)",
  "(decides(op, x) | decides(op, y) | yields(op, x) & yields(op, y)) == mask(width(x))">;

// The first test is all that most instructions see. Constants go to the right, so that side says
// whether to look at the other.
defvar Needless = (match (Masking $dst, $x, $y), (GIWhere [{
  knownBits($y) != 0 && (keeps(Masking, $x, $y) || keeps(Masking, $y, $x) || settles(Masking, $x, $y)) }]));

// An `and` or an `or` that leaves one input as it is, or gives a constant.
def redundant_logic : GIRule<[
  (GICase Needless, (apply (GIWhere "keeps(Masking, $x, $y)"), (GIReplaceReg $dst, $x))),
  (GICase Needless, (apply (GIWhere "keeps(Masking, $y, $x)"), (GIReplaceReg $dst, $y))),
  (GICase Needless, (apply (GIWhere "settles(Masking, $x, $y)"), (G_CONSTANT $dst, (GIValue
    "Masking == G_AND ? knownOnes($x) & knownOnes($y) : knownOnes($x) | knownOnes($y)"))))]>;

def redundant_sext_inreg : Rewrite<
  (match (G_SEXT_INREG $dst, $x, $bits), (GIWhere "width($x) - signBits($x) < $bits")),
  (apply (GIReplaceReg $dst, $x))>;

// To extend a sign that is known to be 0 is to mask.
def sext_inreg_to_zext_inreg : Rewrite<
  (match (G_SEXT_INREG $dst, $x, $bits), (GIWhere "knownZeros($x) >> $bits - 1 & 1")),
  (apply (G_AND $dst, $x, (GIValue "mask($bits)")))>;

def : GIDefine<"isAtMost(x, y, signed)",
  "signed ? maxSigned(x) <= minSigned(y) : maxUnsigned(x) <= knownOnes(y)">;

// A minimum or maximum whose inputs are known to be in order.
def redundant_minmax : Rewrite<
  (match (Extreme $dst, $x, $y, GICommutable), (GIWhere [{
           Extreme == G_SMIN || Extreme == G_UMIN ? isAtMost($x, $y, Extreme == G_SMIN)
                                                  : isAtMost($y, $x, Extreme == G_SMAX) }])),
  (apply (GIReplaceReg $dst, $x))>;

def redundant_abs : Rewrite<
  (match (G_ABS $dst, $x), (GIWhere "minSigned($x) >= 0")),
  (apply (GIReplaceReg $dst, $x))>;

def Equality : GIVariable<(ins ICMP_EQ, ICMP_NE)>;
def UnsignedOrder : GIVariable<(ins ICMP_UGT, ICMP_UGE, ICMP_ULT, ICMP_ULE)>;
def SignedOrder : GIVariable<(ins ICMP_SGT, ICMP_SGE, ICMP_SLT, ICMP_SLE)>;

// An order is settled if it is the same at both ends of a range. Next to nothing is known of
// pointers, and tests for null are many.
def icmp_to_true_false_known_bits : GIRule<[
  (GICase (match (G_ICMP $dst, Equality, $x, GIInts:$c), (GIWhere [{
             isInteger($x)
             && (knownZeros($x) & $c | knownOnes($x) & ~$c || knownBits($x) == mask(width($x))) }])),
          (apply (G_CONSTANT $dst, (GIValue "boolean(holds(Equality, knownOnes($x), unsigned($c)), $dst)")))),
  (GICase (match (G_ICMP $dst, UnsignedOrder, $x, GIInts:$c),
                 (GILet $answer, "holds(UnsignedOrder, knownOnes($x), unsigned($c))"),
                 (GIWhere "holds(UnsignedOrder, maxUnsigned($x), unsigned($c)) == $answer")),
          (apply (G_CONSTANT $dst, (GIValue "boolean($answer, $dst)")))),
  (GICase (match (G_ICMP $dst, SignedOrder, $x, GIInts:$c),
                 (GILet $answer, "holds(SignedOrder, minSigned($x), $c)"),
                 (GIWhere "holds(SignedOrder, maxSigned($x), $c) == $answer")),
          (apply (G_CONSTANT $dst, (GIValue "boolean($answer, $dst)"))))]>;

def TestsBit : GIVariable<(ins (G_ICMP $dst, ICMP_NE, $x, 0), (G_ICMP $dst, ICMP_EQ, $x, 1))>;

// `x != 0` and `x == 1` are `x`, where that is 0 or 1.
def icmp_to_lhs_known_bits : Rewrite<
  (match TestsBit,
         (GIWhere "isInteger($x) && maxUnsigned($x) <= 1 && (width($dst) == 1 || trueValue($dst) == 1)")),
  (apply (Resized<Zext> $dst, $x))>;

def redundancy : GICombineGroup<[
  redundant_logic, redundant_sext_inreg, sext_inreg_to_zext_inreg, redundant_minmax,
  redundant_abs, icmp_to_true_false_known_bits, icmp_to_lhs_known_bits]>;
