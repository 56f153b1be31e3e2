// Integer operations on constants.

def : GIDefine<"clamp(n, least, most)", "max(least, min(n, most))">;
def : GIDefine<"rotatedLeft(a, by)", "unsigned(a) << by | unsigned(a) >> width(a) - by">;

// `a op b`. It has no value where that is poison or undefined behaviour.
def : GIDefine<"folded(op, a, b)", [{
    op == G_ADD ? a + b : op == G_SUB ? a - b : op == G_MUL ? a * b
  : op == G_PTR_ADD ? (width(a) == width(b) ? a + b : noValue())
  : op == G_AND ? a & b : op == G_OR ? a | b : op == G_XOR ? a ^ b
  : op == G_SHL || op == G_LSHR || op == G_ASHR ? (
      unsigned(b) >= width(a) ? noValue()
    : op == G_SHL ? a << unsigned(b) : (op == G_LSHR ? unsigned(a) : a) >> unsigned(b))
  : op == G_ROTL ? rotatedLeft(a, unsigned(b) % width(a))
  : op == G_ROTR ? rotatedLeft(a, width(a) - unsigned(b) % width(a))
  : op == G_UDIV ? unsigned(a) / unsigned(b) : op == G_UREM ? unsigned(a) % unsigned(b)
  : op == G_SDIV || op == G_SREM ? (
      a == -signBit(a) && b == -1 ? noValue() : op == G_SDIV ? a / b : a % b)
  : op == G_UMULH ? unsigned(a) * unsigned(b) >> width(a) : op == G_SMULH ? a * b >> width(a)
  : op == G_CLMUL ? clmul(unsigned(a), unsigned(b))
  : op == G_CLMULH ? clmul(unsigned(a), unsigned(b)) >> width(a)
  : op == G_CLMULR ? clmul(unsigned(a), unsigned(b)) >> width(a) - 1
  : op == G_UMIN ? min(unsigned(a), unsigned(b)) : op == G_UMAX ? max(unsigned(a), unsigned(b))
  : op == G_SMIN ? min(a, b) : op == G_SMAX ? max(a, b)
  : op == G_UADDSAT ? min(unsigned(a) + unsigned(b), mask(width(a)))
  : op == G_USUBSAT ? max(unsigned(a) - unsigned(b), 0)
  : op == G_SADDSAT ? clamp(a + b, -signBit(a), signBit(a) - 1)
  : op == G_SSUBSAT ? clamp(a - b, -signBit(a), signBit(a) - 1)
  : noValue() }]>;

// `op a`. A small negative number is cheaper to make than its zero extension.
def : GIDefine<"folded(op, a)", [{
    op == G_SEXT || op == G_TRUNC ? a : op == G_ZEXT ? unsigned(a)
  : op == G_ANYEXT ? (width(a) > 1 ? a : unsigned(a))
  : op == G_ABS ? abs(a)
  : op == G_BSWAP ? swapBytes(a, width(a)) : op == G_BITREVERSE ? reverseBits(a, width(a))
  : op == G_CTPOP ? popcount(unsigned(a))
  : op == G_CTLZ || op == G_CTLZ_ZERO_UNDEF ? width(a) - bitLength(unsigned(a))
  : op == G_CTTZ || op == G_CTTZ_ZERO_UNDEF ? (a == 0 ? width(a) : ctz(a))
  : op == G_CTLS ? width(a) - 1 - bitLength(a < 0 ? ~a : a)
  : noValue() }]>;

defvar Plain = !listconcat([G_ADD, G_PTR_ADD, G_SUB, G_MUL], Logic, Shifts, Divisions, Extremes);
def PlainOp : GIOpcodes<Plain>;
def BinaryOp : GIOpcodes<!listconcat(Plain, [
  G_UMULH, G_SMULH, G_ROTL, G_ROTR, G_CLMUL, G_CLMULH, G_CLMULR, G_UADDSAT, G_SADDSAT, G_USUBSAT,
  G_SSUBSAT])>;
def UnaryOp : GIOpcodes<!listconcat(Extends, [
  G_TRUNC, G_ABS, G_BSWAP, G_BITREVERSE, G_CTPOP, G_CTLZ, G_CTTZ, G_CTLZ_ZERO_UNDEF,
  G_CTTZ_ZERO_UNDEF, G_CTLS])>;

def constant_fold_binop : Rewrite<
  (match (BinaryOp $dst, GIInts:$a, GIInts:$b)),
  (apply (G_CONSTANT $dst, (GIValue "folded(BinaryOp, $a, $b)")))>;

def constant_fold_unary : GIRule<[
  (GICase (match (UnaryOp $dst, GIInts:$a)),
          (apply (G_CONSTANT $dst, (GIValue "folded(UnaryOp, $a)")))),
  (GICase (match (G_SEXT_INREG $dst, GIInts:$a, $bits)),
          (apply (G_CONSTANT $dst, (GIValue "sext($a, $bits)"))))]>;

// Those that fold in their turn. Two calls of `fmod` would be no gain.
def FloatOp : GIOpcodes<[G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM]>;
defvar FastMath = !con((GIKeepFlags $dst, FmNoNans, FmNoInfs), Relaxations);

def Masking : GIOpcodes<[G_AND, G_OR]>;
def Absorbing : GIVariable<(ins 0, -1), Masking>;
def Neutral : GIVariable<(ins -1, 0), Masking>;

// `(c ? k1 : k2) op k3` becomes `c ? k1 op k3 : k2 op k3`. Both arms are computed, so a division
// that one of them cannot do stays where it is.
def fold_binop_into_select : GIRule<[
  (GICase (match (PlainOp $dst, (G_SELECT $c, GIInts:$yes, GIInts:$no):$chosen, GIInts:$k),
                 (GIHasOneUse $chosen)),
          (apply (G_SELECT $dst, $c, (GIValue "folded(PlainOp, $yes, $k)"),
                                     (GIValue "folded(PlainOp, $no, $k)")))),
  (GICase (match (PlainOp $dst, GIInts:$k, (G_SELECT $c, GIInts:$yes, GIInts:$no):$chosen),
                 (GIHasOneUse $chosen)),
          (apply (G_SELECT $dst, $c, (GIValue "folded(PlainOp, $k, $yes)"),
                                     (GIValue "folded(PlainOp, $k, $no)")))),
  (GICase (match (Masking $dst, (G_SELECT $c, Absorbing:$k, Neutral):$chosen, $x, GICommutable),
                 (GIHasOneUse $chosen)),
          (apply (G_SELECT $dst, $c, $k, $x))),
  (GICase (match (Masking $dst, (G_SELECT $c, Neutral, Absorbing:$k):$chosen, $x, GICommutable),
                 (GIHasOneUse $chosen)),
          (apply (G_SELECT $dst, $c, $x, $k))),
  (GICase (match (FloatOp $dst, (G_SELECT $c, GIFloats:$yes, GIFloats:$no):$chosen, GIFloats:$k),
                 (GIHasOneUse $chosen)),
          (apply (G_SELECT $dst, $c, (FloatOp $yes, $k, FastMath), (FloatOp $no, $k, FastMath)))),
  (GICase (match (FloatOp $dst, GIFloats:$k, (G_SELECT $c, GIFloats:$yes, GIFloats:$no):$chosen),
                 (GIHasOneUse $chosen)),
          (apply (G_SELECT $dst, $c, (FloatOp $k, $yes, FastMath), (FloatOp $k, $no, FastMath))))]>;

def folding : GICombineGroup<[constant_fold_binop, constant_fold_unary, fold_binop_into_select]>;
