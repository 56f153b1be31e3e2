// What rules build by, where that depends on a width or on what is known.

// `$x` at the width of `$out`, which is not less: itself, or extended.
class Widened<GIOpcodes extend> : GICombinePatFrag<(outs $out), (ins $x), [
  (pattern (GIWhere "width($out) == width($x)"), (GIReplaceReg $out, $x)),
  (pattern (GIWhere "width($out) > width($x)"), (extend $out, $x))]>;

// The same at any width.
class Resized<GIOpcodes extend> : GICombinePatFrag<(outs $out), (ins $x), [
  (pattern (Widened<extend> $out, $x)),
  (pattern (GIWhere "width($out) < width($x)"), (G_TRUNC $out, $x))]>;

def Zext : GIOpcodes<[G_ZEXT]>;
def Sext : GIOpcodes<[G_SEXT]>;

// `$x` truncated, which is done at once if it is a constant.
def Truncated : GICombinePatFrag<(outs $out), (ins $x), [
  (pattern (GIWhere "isConstant($x)"), (G_CONSTANT $out, (GIValue "$x"))),
  (pattern (GIWhere "!isConstant($x)"), (G_TRUNC $out, $x))]>;

// Two reads of undef need not agree, so a rule that reads a value once more must read this.
def Frozen : GICombinePatFrag<(outs $out), (ins $x), [
  (pattern (GIWhere "isDefined($x)"), (GIReplaceReg $out, $x)),
  (pattern (GIWhere "!isDefined($x)"), (G_FREEZE $out, $x))]>;

// `op $x` if the number `$when` is not 0, and otherwise `$x`.
class If<dag op> : GICombinePatFrag<(outs $out), (ins $when, $x), [
  (pattern (GIWhere "$when"), op),
  (pattern (GIWhere "!$when"), (GIReplaceReg $out, $x))]>;
def NotIf : If<(G_XOR $out, $x, -1)>;
def NegatedIf : If<(G_SUB $out, 0, $x)>;
def FNegatedIf : If<(G_FNEG $out, $x)>;

// A shift amount of the type that the target likes for shifting `x`.
class Amount<string x> : GIType<"shiftAmountType(" # x # ")">;

// One of the type of `old`, which the legalizer may have chosen, if that holds `by`.
class AmountLike<string old, string by> : GIType<
  "all(isUInt(" # by # ", width(" # old # "))) ? type(" # old # ") : shiftAmountType($dst)">;

// The flags of arithmetic on floats that do not promise a finite result.
defvar Relaxations = (GIKeepFlags FmNsz, FmArcp, FmContract, FmAfn, FmReassoc, NoFPExcept);

// The least and the greatest value that the known bits of `x` allow, read as signed or not.
def : GIDefine<"lowest(x, signed)",
  "signed ? max(minSigned(x), -(1 << width(x) - signBits(x))) : knownOnes(x)">;
def : GIDefine<"highest(x, signed)",
  "signed ? min(maxSigned(x), mask(width(x) - signBits(x))) : maxUnsigned(x)">;
def : GIDefine<"knownBits(x)", "knownZeros(x) | knownOnes(x)">;

// What a comparison leaves in `result`.
def : GIDefine<"boolean(test, result)", "test ? trueValue(result) : 0">;
