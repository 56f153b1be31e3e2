// Extensions and truncations, and the narrowing of what they feed on.

// Only the inner one's `nneg` speaks of `$x`.
def Outer : GIOpcodes<[G_ANYEXT, G_ANYEXT, G_ANYEXT, G_SEXT, G_SEXT, G_SEXT, G_ZEXT, G_ZEXT]>;
def Inner : GIOpcodes<[G_ANYEXT, G_SEXT, G_ZEXT, G_ANYEXT, G_SEXT, G_ZEXT, G_ANYEXT, G_ZEXT], Outer>;
def Joined : GIOpcodes<[G_ANYEXT, G_SEXT, G_ZEXT, G_SEXT, G_SEXT, G_ZEXT, G_ZEXT, G_ZEXT], Outer>;
def ext_of_ext : Rewrite<
  (match (Outer $dst, (Inner $x):$middle), (GIHasOneUse $middle)),
  (apply (Joined $dst, $x, (GIKeepFlags $middle, NonNeg)))>;

def trunc_of_ext : Rewrite<
  (match (G_TRUNC $dst, (Extend $x):$wide), (GIWhere "width($x) >= width($dst) || uses($wide) == 1")),
  (apply (Resized<Extend> $dst, $x))>;

// An extension undoes a truncation that dropped only what it brings back. A `G_SEXT_INREG` of fewer
// than 8 bits is often a Boolean's, which folds otherwise.
def ext_of_trunc : GIRule<[
  (GICase (match (Extend $dst, (G_TRUNC $x):$narrow), (GIWhere [{
             Extend == G_ZEXT ? has($narrow, NoUWrap) || isUInt(maxUnsigned($x), width($narrow))
           : Extend == G_SEXT ? has($narrow, NoSWrap) || signBits($x) > width($x) - width($narrow)
           : 1 }])),
          (apply (Resized<Extend> $dst, $x))),
  (GICase (match (G_ZEXT $dst, (G_TRUNC $x):$narrow), (GISameType $dst, $x),
                 (GIWhere "isVector($dst) && !canLegalize(G_ZEXT, $dst, $narrow)")),
          (apply (G_AND $dst, $x, (GIValue "mask(width($narrow))")))),
  (GICase (match (G_SEXT $dst, (G_TRUNC $x):$narrow), (GISameType $dst, $x),
                 (GIWhere "width($narrow) >= 8")),
          (apply (G_SEXT_INREG $dst, $x, (GIValue "width($narrow)"))))]>;

def trunc_of_trunc : GICombineRule<(defs root:$dst),
  (match (G_TRUNC $dst, (G_TRUNC $x))),
  (apply (G_TRUNC $dst, $x))>;

def sext_inreg_of_sext_inreg : GICombineRule<(defs root:$dst),
  (match (G_SEXT_INREG $dst, (G_SEXT_INREG $x, $first), $second)),
  (apply (G_SEXT_INREG $dst, $x, (GIValue "min($first, $second)")))>;

def nneg_zext : Rewrite<
  (match (G_ZEXT $dst, $x, (MIFlags NonNeg)), (GIWhere "prefersSext($x, $dst)")),
  (apply (G_SEXT $dst, $x))>;

def Cast : GIOpcodes<[G_ANYEXT, G_ZEXT, G_TRUNC]>;
def CastArm : GICombinePatFrag<(outs $out), (ins $x), [
  (pattern (GIWhere "isConstant($x)"), (G_CONSTANT $out, (GIValue "folded(Cast, $x)"))),
  (pattern (GIWhere "!isConstant($x)"), (Cast $out, $x))]>;
def : GIDefine<"absorbsCast(x)",
  "isConstant(x) || opcode(x) == G_ANYEXT || opcode(x) == G_SEXT || opcode(x) == G_ZEXT">;

// A cast that is free goes into the arms of a select, if it will vanish in one of them.
def cast_of_select : Rewrite<
  (match (Cast $dst, (G_SELECT $c, $yes, $no):$chosen), (GIHasOneUse $chosen), (GIWhere [{
           (Cast == G_TRUNC ? isTruncFree($chosen, $dst) : isZextFree($chosen, $dst))
           && (absorbsCast($yes) || absorbsCast($no)) }])),
  (apply (GISpendMove), (G_SELECT $dst, $c, (CastArm $yes), (CastArm $no)))>;

def extend_through_phis :
  ByShape<"matchExtendThroughPhis", Of<Extends, [(G_PHI GIVariadic<>:$inputs)]>.Only>;

// The low bits of their results depend on no higher ones.
def Modular : GIOpcodes<!listconcat([G_ADD, G_SUB, G_MUL], Logic)>;

// The legalizer would have to widen a vector again, and cannot always.
def narrow_binop : Rewrite<
  (match (G_TRUNC $dst, (Modular $x, GIInts:$c):$wide), (GIHasOneUse $wide),
         (GIWhere "isScalar($dst) || isLegal(Modular, $dst)")),
  (apply (GISpendMove), (Modular $dst, (G_TRUNC $x), (GIValue "$c")))>;

// `(x op y) & mask` becomes `zext(trunc(x) op trunc(y))`, where those casts are free.
def narrow_binop_feeding_and : Rewrite<
  (match (G_AND $dst, (Modular $x, $y):$wide, GIInts:$mask), (GIHasOneUse $wide),
         (GILet $narrow, "scalar(bitLength($mask))"),
         (GIWhere "isMask($mask) && isScalar($dst) && isZextFree($narrow, $dst) && isTruncFree($dst, $narrow)")),
  (apply (G_ZEXT $dst, (GIType<"$narrow"> (Modular (G_TRUNC $x), (Truncated $y)))))>;

// `$x` shifted by `$by`, which is the amount of a wider shift.
class ShiftedAlike<GIOpcodes shift> : GICombinePatFrag<(outs $out), (ins $x, $by), [
  (pattern (GIWhere "knownOnes($by) == maxUnsigned($by)"),
           (shift $out, $x, (Amount<"$out"> (GIValue "knownOnes($by)")))),
  (pattern (GIWhere "!isVector($by)"), (shift $out, $x, $by)),
  (pattern (GIWhere "isVector($by)"),
           (Resized<Zext> GIType<"type($out)">:$amount, $by), (shift $out, $x, $amount))]>;

// `trunc(x << n)` becomes `trunc(x) << n`. A right shift narrows to 32 bits, as few targets have
// narrower ones, if those hold all that is kept. Stores of the parts of one value are merged only
// while they show that value.
def trunc_shift : GIRule<[
  (GICase (match (G_TRUNC $dst, (G_SHL $x, $by):$wide), (GIHasOneUse $wide), (GIWhere [{
             (!isVector($dst) || isLegal(G_SHL, $dst, $dst)) && maxUnsigned($by) < width($dst) }])),
          (apply (GISpendMove), (ShiftedAlike<GIOpcodes<[G_SHL]>> $dst, (G_TRUNC $x), $by))),
  (GICase (match (G_TRUNC $dst, (RightShift $x, $by):$wide), (GIHasOneUse $wide),
                 (GILet $word, "withWidth($dst, 32)"), (GIWhere [{
             width($dst) < 32 && width($x) > 32 && (!isVector($dst) || isLegal(RightShift, $word, $word))
             && maxUnsigned($by) <= 32 - width($dst) && !isStored($dst) }])),
          (apply (GISpendMove),
                 (G_TRUNC $dst, (GIType<"$word"> (ShiftedAlike<RightShift> (G_TRUNC $x), $by)))))]>;

// A splat must still be seen to be one.
def buildvector_of_truncate : GIRule<[
  (GICase (match (G_TRUNC $dst, (G_BUILD_VECTOR $x, GIVariadic<>:$rest):$wide), (GIHasOneUse $wide),
                 (GIWhere "isTruncFree($x, element($dst)) && same($rest, $x)")),
          (apply (G_BUILD_VECTOR $dst, (GIList<"lanes($dst)"> (COPY (G_TRUNC $x)))))),
  (GICase (match (G_TRUNC $dst, (G_BUILD_VECTOR GIVariadic<>:$lanes):$wide), (GIHasOneUse $wide),
                 (GIWhere "isTruncFree(element($wide), element($dst))")),
          (apply (G_BUILD_VECTOR $dst, (G_TRUNC $lanes))))]>;

def Clamped : GIVariable<(ins (G_SMIN (G_SMAX $x, GIInts:$least), GIInts:$most),
                              (G_SMAX (G_SMIN $x, GIInts:$most), GIInts:$least))>;

// A truncation of what is clamped to the narrow type's range saturates, if the target can.
defvar SaturatesSigned = [
  (GICase (match (G_TRUNC $dst, Clamped), (GIWhere [{
             $most == mask(width($dst) - 1) && $least == ~$most && isLegal(G_TRUNC_SSAT_S, $dst, $x) }])),
          (apply (G_TRUNC_SSAT_S $dst, $x)))];
defvar SaturatesToUnsigned = [
  (GICase (match (G_TRUNC $dst, Clamped), (GIWhere [{
             $most == mask(width($dst)) && $least == 0 && isLegal(G_TRUNC_SSAT_U, $dst, $x) }])),
          (apply (G_TRUNC_SSAT_U $dst, $x))),
  (GICase (match (G_TRUNC $dst, (G_UMIN (G_SMAX $x, 0), GIInts:$most)),
                 (GIWhere "$most == mask(width($dst)) && isLegal(G_TRUNC_SSAT_U, $dst, $x)")),
          (apply (G_TRUNC_SSAT_U $dst, $x)))];
defvar SaturatesUnsigned = [
  (GICase (match (G_TRUNC $dst, (G_UMIN $x, GIInts:$most)),
                 (GIWhere "$most == mask(width($dst)) && isLegal(G_TRUNC_USAT_U, $dst, $x)")),
          (apply (G_TRUNC_USAT_U $dst, $x)))];
def trunc_saturates : GIRule<!listconcat(SaturatesSigned, SaturatesToUnsigned, SaturatesUnsigned)>;

def truncusatu_to_fptouisat : GICombineRule<(defs root:$dst),
  (match (G_TRUNC_USAT_U $dst, (G_FPTOUI $x))),
  (apply (G_FPTOUI_SAT $dst, $x))>;

def extends : GICombineGroup<[
  ext_of_ext, trunc_of_ext, ext_of_trunc, trunc_of_trunc, cast_of_select, extend_through_phis,
  narrow_binop, trunc_shift, buildvector_of_truncate, trunc_saturates, nneg_zext,
  sext_inreg_of_sext_inreg, narrow_binop_feeding_and, truncusatu_to_fptouisat]>;
