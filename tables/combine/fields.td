// Shifts and masks that extract a bit field, for targets that have such an instruction.

// `$dst` becomes the `$size` bits of `$x` from `$low`, which must be some of its bits and not all.
class Field<GIOpcodes extract> : GICombinePatFrag<(outs $dst), (ins $x, $low, $size), [
  (pattern (GIWhere [{ $size > 0 && $size < width($x) && $low >= 0 && $low + $size <= width($x) }]),
           (extract $dst, $x, Amount<"$x">:$low, Amount<"$x">:$size))]>;
def : GIDefine<"extracts(op, x)", "isNative(op, x, shiftAmountType(x))">;
def Ubfx : GIOpcodes<[G_UBFX]>;
def Sbfx : GIOpcodes<[G_SBFX]>;
def Extract : GIOpcodes<[G_UBFX, G_SBFX], RightShift>;

def bitfield_extract_from_and : Rewrite<
  (match (G_AND $dst, (RightShift $x, GIInts:$low):$inner, GIInts:$mask), (GIHasOneUse $inner),
         (GIWhere "extracts(G_UBFX, $x) && isMask($mask)")),
  (apply (Field<Ubfx> $dst, $x, (GIValue "unsigned($low)"), (GIValue "bitLength($mask)")))>;

def bitfield_extract_from_sext_inreg : Rewrite<
  (match (G_SEXT_INREG $dst, (RightShift $x, GIInts:$low):$inner, $size), (GIHasOneUse $inner),
         (GIWhere "extracts(G_SBFX, $x)")),
  (apply (Field<Sbfx> $dst, $x, (GIValue "unsigned($low)"), (GIValue "$size")))>;

// A signed field from bit 0 is a `G_SEXT_INREG`, of which more rules know.
def bitfield_extract_from_shr : Rewrite<
  (match (RightShift $dst, (G_SHL $x, GIInts:$left):$inner, GIInts:$right), (GIHasOneUse $inner),
         (GILet $low, "unsigned($right) - unsigned($left)"),
         (GIWhere "extracts(Extract, $x) && (RightShift == G_LSHR || $low != 0)")),
  (apply (Field<Extract> $dst, $x, $low, (GIValue "width($x) - unsigned($right)")))>;

def bitfield_extract_from_shr_and : Rewrite<
  (match (RightShift $dst, (G_AND $x, GIInts:$mask):$inner, GIInts:$low), (GIHasOneUse $inner),
         (GILet $kept, "unsigned($mask) >> unsigned($low)"),
         (GIWhere "extracts(G_UBFX, $x) && (RightShift == G_LSHR || $mask >= 0) && isMask($kept)")),
  (apply (Field<Ubfx> $dst, $x, (GIValue "unsigned($low)"), (GIValue "bitLength($kept)")))>;

def fields : GICombineGroup<[
  bitfield_extract_from_and, bitfield_extract_from_sext_inreg, bitfield_extract_from_shr,
  bitfield_extract_from_shr_and]>;
