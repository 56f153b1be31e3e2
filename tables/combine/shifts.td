// Shifts, rotates, funnel shifts and bit fields.

def shifts_too_big : ByShape<"matchShiftsTooBig", Of<Shifts, Constants>.Right>;

def shift_immed_chain : ByShape<"matchShiftImmedChain",
  !foreach(op, !listconcat(Shifts, [G_SSHLSAT, G_USHLSAT]), (op $dst, (op ?, ?), ?))>;

def shl_ashr_to_sext_inreg : GICombineRule<(defs root:$dst),
  (match (G_ASHR $dst, (G_SHL $x, GIConst:$left), GIConst:$right),
         (GICheck "$left == $right && $left > 0 && $left < width($x)")),
  (apply (G_SEXT_INREG $dst, $x, (GIExpr "width($x) - $left")))>;

def shift_of_shifted_logic_chain : ByShape<"matchShiftOfShiftedLogic", !listflatten(
  !foreach(op, Shifts, !foreach(logic, Logic, (op $dst, (logic (op ?, ?), ?, GICommutable), ?))))>;

def commute_shift : ByShape<"matchCommuteShift",
  Of<[G_SHL], [(G_ADD ?, GIConst:$c), (G_OR ?, GIConst:$c)]>.Left>;

def reduce_shl_of_extend : ByShape<"matchCombineShlOfExtend",
  Of<[G_SHL], !foreach(extend, Extends, (extend ?))>.Left>;

def lshr_of_trunc_of_lshr : ByShape<"matchLshrOfTruncOfLshr",
  [(G_LSHR $dst, (G_TRUNC (G_LSHR ?, ?)), ?)]>;

class Mirrored<Instruction shift, Instruction opposite> : GICombineRule<(defs root:$dst),
  (match (G_BITREVERSE $dst, (shift (G_BITREVERSE $x), $amount)),
         (GIPredicate<"shiftsWithin"> $x, $amount)),
  (apply (opposite $dst, $x, $amount))>;
def bitreverse_shl : Mirrored<G_SHL, G_LSHR>;
def bitreverse_lshr : Mirrored<G_LSHR, G_SHL>;

def reversed_twice : IsOperand<!foreach(op, [G_BSWAP, G_BITREVERSE], (op $dst, (op $x)))>;

def funnel_shift_by_zero : IsOperand<[(G_FSHL $dst, $x, ?, 0), (G_FSHR $dst, ?, $x, 0)]>;

// The plain shift gives no bit that the funnel shift lacks.
def funnel_shift_or_shift : GICombineRule<(defs root:$dst),
  (match (OneOf<[(G_OR $dst, (G_FSHL $y, ?, $amount):$x, (G_SHL $y, $amount), GICommutable),
                 (G_OR $dst, (G_FSHR ?, $y, $amount):$x, (G_LSHR $y, $amount), GICommutable)],
                (ins $x, $amount)> $dst, $x, $amount),
         (GIPredicate<"shiftsWithin"> $x, $amount)),
  (apply (GIReplaceReg $dst, $x))>;

class Rotates<Instruction funnel, Instruction rotate> : GICombineRule<(defs root:$dst),
  (match (funnel $dst, $x, $x, $amount)),
  (apply (rotate $dst, $x, $amount))>;
def funnel_shift_to_rotl : Rotates<G_FSHL, G_ROTL>;
def funnel_shift_to_rotr : Rotates<G_FSHR, G_ROTR>;

def rotate_out_of_range : GIHelperRule<"matchRotateOutOfRange", [G_ROTL, G_ROTR, G_FSHL, G_FSHR]>;

def funnel_shift_from_or_shift : ByShape<"matchOrShiftToFunnelShift",
  [(G_OR $dst, (G_SHL ?, ?), (G_LSHR ?, ?), GICommutable)]>;

defvar RightShifted = [(G_LSHR ?, GIConst:$low), (G_ASHR ?, GIConst:$low)];
def bitfield_extract_from_and :
  ByShape<"matchBitfieldExtractFromAnd", Of<[G_AND], RightShifted>.Left>;
def bitfield_extract_from_sext_inreg :
  ByShape<"matchBitfieldExtractFromSExtInReg", Of<[G_SEXT_INREG], RightShifted>.Left>;
def bitfield_extract_from_shr :
  ByShape<"matchBitfieldExtractFromShr", Of<[G_LSHR, G_ASHR], [(G_SHL ?, GIConst:$left)]>.Left>;
def bitfield_extract_from_shr_and :
  ByShape<"matchBitfieldExtractFromShrAnd", Of<[G_LSHR, G_ASHR], [(G_AND ?, GIConst:$mask)]>.Left>;

def shifts : GICombineGroup<[
  shifts_too_big, shift_immed_chain, shl_ashr_to_sext_inreg, shift_of_shifted_logic_chain,
  commute_shift, reduce_shl_of_extend, lshr_of_trunc_of_lshr, bitreverse_shl, bitreverse_lshr,
  reversed_twice, funnel_shift_by_zero, funnel_shift_or_shift, funnel_shift_to_rotl,
  funnel_shift_to_rotr, rotate_out_of_range, funnel_shift_from_or_shift,
  bitfield_extract_from_and, bitfield_extract_from_sext_inreg, bitfield_extract_from_shr,
  bitfield_extract_from_shr_and]>;
