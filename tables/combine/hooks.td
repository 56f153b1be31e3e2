// The helpers that LLVM's Combine.td and the tables of earlier releases call, in terms of the bundled
// rules. `Helpers::library()` embeds this file, compiled. A name that is not here is a helper in Rust.
// After a change to it or to those rules, run `GISEL_BLESS=1 cargo test -p gisel-combine embedded`.
//
// LLVM splits a helper into `matchX` and `applyX`, with match data between. Here `matchX` does all.

include "combine.td"

class Does<list<string> names, list<GICombine> rules> : GIRulesFor<names, rules>;

// It only says whether the rules would fire.
class Asks<list<string> names, list<GICombine> rules> : GIRulesFor<names, rules> {
  let MatchOnly = true;
}

// C++ that is more than one call is named for its rule, and known by its digest.
class Code<int digest> { list<int> Digests = [digest]; }

// A condition on an operand, and a step that replaces the root.
class Holds<string name, dag params, string formula>
    : GISubRule<name, params, [(GICase (match (GIWhere formula)))]>;
class Gives<string name, dag params, dag step> : GISubRule<name, params, [(GICase (apply step))]>;

// ---- Second halves, and steps whose value would be in match data.

class Planned<list<string> names, dag params = (ins root:$root)> : Gives<"", params, (GIKeepRoot)> {
  let Names = names;
}

def : Planned<[
  "applyAshShlToSextInreg", "applyBuildFn", "applyBuildFnMO", "applyBuildFnNoErase",
  "applyBuildInstructionSteps", "applyCombineAddP2IToPtrAdd", "applyCombineBuildUnmerge",
  "applyCombineConcatVectors", "applyCombineConstPtrAddToI2P", "applyCombineCopy",
  "applyCombineDivRem", "applyCombineExtendingLoads", "applyCombineI2PToP2I",
  "applyCombineIndexedLoadStore", "applyCombineInsertVecElts", "applyCombineMulToShl",
  "applyCombineShlOfExtend", "applyCombineShuffleConcat", "applyCombineTruncOfShift",
  "applyCombineUnmergeConstant", "applyCombineUnmergeMergeToPlainValues",
  "applyCombineUnmergeWithDeadLanesToTrunc", "applyCombineUnmergeZExtToZExt",
  "applyCommuteBinOpOperands", "applyExpandFPowI", "applyExtendThroughPhis",
  "applyExtractAllEltsFromBuildVector", "applyExtractVecEltBuildVec", "applyFoldBinOpIntoSelect",
  "applyFsubToFneg", "applyFunnelShiftToRotate", "applyLshrOfTruncOfLshr", "applyNotCmp",
  "applyOptBrCondByInvertingCond", "applyPtrAddImmedChain", "applyPtrAddZero",
  "applyRepeatedFPDivisor", "applyRotateOutOfRange", "applySDivByPow2", "applySDivOrSRemByConst",
  "applySextInRegOfLoad", "applySextTruncSextLoad", "applyShiftImmedChain",
  "applyShiftOfShiftedLogic", "applySimplifyAddToSub", "applyTruncSSatS", "applyTruncSSatU",
  "applyUDivByPow2", "applyUDivOrURemByConst", "applyUMulHToLShr", "applyUseVectorTruncate",
  "applyXorOfAndWithSameReg"]>;
def : Planned<["replaceInstWithConstant", "replaceInstWithFConstant", "replaceSingleDefInstWithOperand",
               "replaceSingleDefInstWithReg"], (ins $inst)>;
def : Planned<["shifts_too_big.apply"]>, Code<0x6325a00ccef6ec54>;
def : Planned<["sext_inreg_to_zext_inreg.apply"]>, Code<0x335597508f6e6047>;

// ---- Steps and conditions that many rules share.

// The encoding at type `t` of a float literal, which is passed as that of its double.
def : GIDefine<"narrowed(double, t)", [{
  (double < 0) << width(t) - 1 | (zext(double, 63) == 0 ? 0 : width(t) == 64 ? zext(double, 63) :
    abs((double >> 52 & 0x7ff) - 1023) >= mask(exponentBits(t) - 1)
      || zext(double, 52) << fractionBits(t) & mask(52) ? noValue() :
    (double >> 52 & 0x7ff) - 1023 + mask(exponentBits(t) - 1) << fractionBits(t)
      | zext(double, 52) << fractionBits(t) >> 52) }]>;

def : Gives<"replaceInstWithUndef", (ins $dst), (G_IMPLICIT_DEF $dst)>;
def : Gives<"replaceInstWithConstant", (ins $dst, $c), (G_CONSTANT $dst, (GIValue "$c"))>;
def : Gives<"replaceInstWithFConstant", (ins $dst, $c), (G_FCONSTANT $dst, (GIValue "narrowed($c, $dst)"))>;
def : Gives<"replaceSingleDefInstWithReg", (ins $dst, $x), (GIReplaceReg $dst, $x)>;
def : Gives<"replaceByFloatZero", (ins root:$dst), (G_FCONSTANT $dst, (GIValue "0"))>;
def : Gives<"spendMove", (ins), (GISpendMove)>;

// Those that take an instruction and the number of its operand `$x`. An undefined amount of a shift
// counts only if it could be too large, which makes any result right.
defvar WithOperand = [(GIInstruction $dst, $x), (GIInstruction $dst, ?, $x),
                      (GIInstruction $dst, ?, ?, $x), (GIInstruction $dst, ?, ?, ?, $x)];
class OperandIs<string name, int n, string formula>
    : GISubRule<name, (ins $dst, n), [(GICase (match WithOperand[!sub(n, 1)], (GIWhere formula)))]>;
def : GIDefine<"isShift(x)", "opcode(x) == G_SHL || opcode(x) == G_LSHR || opcode(x) == G_ASHR">;

foreach n = 1...4 in {
  def : OperandIs<"matchConstantLargerBitWidth", n, "isConstant($x) && any(!isWithin($x, $dst))">;
  def : OperandIs<"matchOperandIsZero", n, "$x == 0">;
  def : OperandIs<"matchOperandIsKnownToBeAPowerOfTwo", n, "isKnownPowerOf2($x)">;
  def : OperandIs<"matchOperandIsUndef", n,
                  "isUndef($x) && (" # n # " != 2 || !isShift($dst) || width($x) > log2(width($dst)))">;
  def : GISubRule<"replaceSingleDefInstWithOperand", (ins $dst, n),
                  [(GICase (match WithOperand[!sub(n, 1)]), (apply (GIReplaceReg $dst, $x)))]>;
}

def : GISubRule<"matchAnyExplicitUseIsUndef", (ins $dst), [
  (GICase (match (GIInstruction $dst, GIVariadic<>:$inputs), (GIWhere "any(isUndef($inputs))")))]>;
def : GISubRule<"matchAllExplicitUsesAreUndef", (ins $dst), [
  (GICase (match (GIInstruction $dst, GIVariadic<>:$inputs),
                 (GIWhere "!hasValue(isUndef($inputs)) || isUndef($inputs)")))]>;

// LLVM's rules ask this only to drop an operation that changes nothing.
def : Holds<"matchConstantFPOp", (ins $x, $c), "keepsDenormals($x) && floatBits($x) == narrowed($c, $x)">;
def : Holds<"hasAbs", (ins $x), "isNative(G_ABS, $x)">;
def : Holds<"isGuaranteedNotToBePoison", (ins $x), "isUndef($x) || isDefined($x)">;
def : Holds<"isGuaranteedNotToBeUndefOrPoison", (ins $x), "isDefined($x)">;
def : Holds<"isInteger", (ins $x), "isInteger($x)">;
def : Holds<"isNonNegative", (ins $x), "minSigned($x) >= 0">;
def : Holds<"isNotUndef", (ins $x), "isDefined($x)">;
def : Holds<"isScalar", (ins $x), "isScalar($x)">;
def : Holds<"isVector", (ins $x), "isVector($x)">;
def : Holds<"keepsDenormals", (ins $x), "keepsDenormals($x)">;
def : Holds<"shiftsWithin", (ins $x, $amount), "shiftsWithin($x, $amount)">;

// ---- Rules that only LLVM has.

def OffsetOp : GIOpcodes<[G_ADD, G_SUB]>;
def InnerOffsetOp : GIOpcodes<[G_ADD, G_SUB]>;
def fold_two_offsets : GIRule<[
  (GICase (match (OffsetOp $dst, (InnerOffsetOp $x, GIInts:$a):$inner, GIInts:$b), (GIHasOneUse $inner)),
          (apply (G_ADD $dst, $x, (GIValue "(InnerOffsetOp == G_ADD ? $a : -$a) + (OffsetOp == G_ADD ? $b : -$b)")))),
  (GICase (match (G_SUB $dst, (G_SUB GIInts:$a, $x):$inner, GIInts:$b), (GIHasOneUse $inner)),
          (apply (G_SUB $dst, (GIValue "$a - $b"), $x)))]>;

def CheckedProduct : GIOpcodes<[G_UMULO, G_SMULO]>;
def mulo_by_0 : Rewrite<
  (match (CheckedProduct $dst, $carry, ?, 0)),
  (apply (G_CONSTANT $dst, 0), (G_CONSTANT $carry, 0))>;

def urem_to_mask : Rewrite<
  (match (G_UREM $dst, $x, $divisor)),
  (apply (G_AND $dst, $x, (G_ADD $divisor, -1)))>;

def undef_store : Rewrite<
  (match (G_STORE $x, ?, GIMemSimple), (GIWhere "isUndef($x)")),
  (apply (GIEraseRoot))>;

// ---- Helpers that are rules of ours.

def : Does<["matchCombineCopy"], [copy_prop]>;
def : Does<["matchCommuteConstantToRHS", "matchCommuteFPConstantToRHS"], [commute_constant_to_rhs]>;
def : Does<["matchCombineMulToShl"], [mul_to_shl]>;
def : Does<["matchUMulHToLShr"], [mulh_to_lshr]>;

def : Asks<["matchUndefStore"], [undef_store]>;
def : Does<["push_freeze_to_prevent_poison_from_propagating.match"], [push_freeze]>, Code<0xa72f2a03cf7118eb>;

def : Does<["matchConstantFoldBinOp"], [constant_fold_binop]>;
def : Does<["foldUnary", "matchCastOfInteger", "matchConstantFoldCastOp"], [constant_fold_unary]>;
def : Does<["matchFoldBinOpIntoSelect"], [fold_binop_into_select]>;

def : Does<["matchRedundantAnd", "matchRedundantOr"], [redundant_logic]>;
def : Asks<["matchRedundantSExtInReg"], [redundant_sext_inreg]>;
def : Does<["sextInRegToMask"], [sext_inreg_to_zext_inreg]>;
def : Does<["sext_inreg_to_zext_inreg.match"], [sext_inreg_to_zext_inreg]>, Code<0x4bb1e67cfcd198c2>;
def : Does<["settleMinMax"], [redundant_minmax]>;
def : Does<["matchICmpToTrueFalseKnownBits"], [icmp_to_true_false_known_bits]>;
def : Does<["matchICmpToLHSKnownBits"], [icmp_to_lhs_known_bits]>;

def : Does<["matchPtrAddImmedChain"], [ptr_add_immed_chain]>;
def : Does<["matchReassocPtrAdd"], [ptr_add_immed_chain, reassoc_ptradd]>;
def : Does<["moveOffsetLast"], [reassoc_ptradd]>;
def : Does<["matchPtrAddZero"], [ptr_add_with_zero]>;
def : Does<["matchCombineConstPtrAddToI2P"], [const_ptradd_to_i2p]>;
def : Does<["matchCombineI2PToP2I"], [p2i_to_i2p]>;
def : Holds<"i2p_to_p2i.match", (ins root:$root), "1">, Code<0x9f152ae7090e4a6e>;
def : Does<["applyCombineP2IToI2P"], [i2p_to_p2i]>;
def : Does<["matchCombineAddP2IToPtrAdd"], [add_p2i_to_ptradd]>;
def : Does<["matchSextTruncSextLoad"], [sext_trunc_sextload]>;

def : Does<["matchCombineSubToAdd"], [sub_to_add]>;
def : Does<["matchSimplifyAddToSub"], [cancel_to_difference]>;
def : Does<["matchSubAddSameReg"], [cancel_term, cancel_to_negation]>;
def : Does<["foldOffsets", "matchFoldAMinusC1MinusC2", "matchFoldAMinusC1PlusC2", "matchFoldAPlusC1MinusC2",
            "matchFoldC1Minus2MinusC2", "matchFoldC2MinusAPlusC1"], [fold_offsets, fold_two_offsets]>;
def : Does<["gatherConstants", "matchOverlappingAnd"], [gather_constants]>;
def : Does<["matchReassocCommBinOp"], [gather_constants, reassoc_comm_binops]>;

def : Does<["matchExtOfExt"], [ext_of_ext]>;
def : Does<["matchTruncateOfExt"], [trunc_of_ext]>;
def : Does<["extendOfTrunc", "matchCombineAnyExtTrunc", "matchCombineZextTrunc", "matchSextOfTrunc",
            "matchZextOfTrunc"], [ext_of_trunc]>;
def : Does<["matchNonNegZext"], [nneg_zext]>;
def : Does<["matchRedundantSextInReg"], [sext_inreg_of_sext_inreg]>;
def : Does<["matchCastOfSelect"], [cast_of_select]>;
def : Does<["matchNarrowBinop"], [narrow_binop]>;
def : Does<["matchNarrowBinopFeedingAnd"], [narrow_binop_feeding_and]>;
def : Does<["matchCombineTruncOfShift"], [trunc_shift]>;
def : Does<["matchCastOfBuildVector"], [buildvector_of_truncate]>;
def : Does<["saturateTrunc"], [trunc_saturates]>;
def : Does<["matchTruncSSatS"], [GIRule<SaturatesSigned>]>;
def : Does<["matchTruncSSatU"], [GIRule<SaturatesToUnsigned>]>;
def : Asks<["matchTruncUSatU"], [GIRule<SaturatesUnsigned>]>;
def : Asks<["matchTruncUSatUToFPTOUISat"], [truncusatu_to_fptouisat]>;

def : Does<["matchHoistLogicOpWithSameOpcodeHands"], [hoist_logic_op_with_same_opcode_hands]>;
def : Does<["matchXorOfAndWithSameReg"], [xor_of_and_with_same_reg]>;
def : Does<["matchAndOrDisjointMask"], [and_or_disjoint_mask]>;
def : Does<["matchNotCmp"], [not_cmp_fold]>;
def : Asks<["neg_and_one_to_sext_inreg.match"], [neg_and_one_to_sext_inreg]>, Code<0x02390130297e3dc8>;
def : Does<["matchCanonicalizeICmp"], [canonicalize_icmp]>;
def : Does<["matchRedundantBinOpInEquality"], [redundant_binop_in_eq, redundant_binop_in_ne]>;
def : Does<["joinComparisons", "matchAnd", "matchOr"], [join_comparisons]>;
def : Asks<["double_icmp_zero_and_combine.match"], [double_icmp_zero_and_combine]>, Code<0x8099831732b5b025>;
def : Asks<["double_icmp_zero_or_combine.match"], [double_icmp_zero_or_combine]>, Code<0xca6012ce5c489800>;

def : Asks<["matchSelectSameVal"], [select_same_val]>;
def : Does<["matchConstantSelectCmp"], [select_constant_cmp]>;
def : Does<["selectToArithmetic"], [select_of_constants]>;
def : Does<["selectToLogic"], [select_of_booleans]>;
def : Does<["matchSelect"], [select_of_booleans, select_of_constants]>;
def : Does<["matchSelectIMinMax"], [select_to_smin, select_to_smax, select_to_umin, select_to_umax]>;
def : Does<["matchSimplifyNegMinMax"], [simplify_neg_minmax]>;

def : Does<["matchShiftsTooBig"], [shifts_too_big]>;
def : Does<["matchShiftImmedChain"], [shift_immed_chain]>;
def : Does<["matchShiftOfShiftedLogic"], [shift_of_shifted_logic_chain]>;
def : Does<["matchCommuteShift"], [commute_shift]>;
def : Does<["matchCombineShlOfExtend"], [reduce_shl_of_extend]>;
def : Does<["matchLshrOfTruncOfLshr"], [lshr_of_trunc_of_lshr]>;
def : Does<["matchAshrShlToSextInreg"], [shl_ashr_to_sext_inreg]>;
def : Asks<["bitreverse_shl.match"], [bitreverse_shl]>, Code<0x540d02756f175b18>;
def : Asks<["bitreverse_lshr.match"], [bitreverse_lshr]>, Code<0xc1b8caa6a5febe30>;
def : Does<["matchOrShiftToFunnelShift"], [funnel_shift_from_or_shift]>;
def : Does<["matchFunnelShiftToRotate"], [funnel_shift_to_rotl, funnel_shift_to_rotr]>;
def : Does<["applyFunnelShiftConstantModulo", "matchRotateOutOfRange"], [rotate_out_of_range]>;
def : Does<["matchBitfieldExtractFromAnd"], [bitfield_extract_from_and]>;
def : Does<["matchBitfieldExtractFromSExtInReg"], [bitfield_extract_from_sext_inreg]>;
def : Does<["matchBitfieldExtractFromShr"], [bitfield_extract_from_shr]>;
def : Does<["matchBitfieldExtractFromShrAnd"], [bitfield_extract_from_shr_and]>;

def : Does<["matchDivByPow2"], [GIRule<ByPowerOfTwo>]>;
def : Does<["divideByConstant", "matchSDivOrSRemByConst", "matchUDivOrURemByConst"], [div_by_const]>;
def : Does<["applySimplifyURemByPow2"], [urem_to_mask]>;

def : Does<["matchMulOBy0"], [mulo_by_0]>;
def : Does<["matchMulOBy2"], [umulo_by_2, smulo_by_2]>;
def : Does<["matchAddEToAddO"], [uadde_to_uaddo, sadde_to_saddo, usube_to_usubo, ssube_to_ssubo]>;
def : Does<["matchAddOverflow"], [settle_carry, addo_of_add, commute_constant_to_rhs]>;
def : Does<["matchSuboCarryOut", "settleCarry"], [settle_carry]>;
def : Does<["gatherAddends"], [addo_of_add]>;
def : Does<["compareForCarry"], [carry_alone]>;

def : Does<["matchCombineUnmergeMergeToPlainValues"], [unmerge_merge]>;
def : Does<["matchCombineUnmergeConstant"], [unmerge_cst]>;
def : Does<["matchCombineUnmergeUndef"], [unmerge_undef]>;
def : Does<["matchCombineUnmergeWithDeadLanesToTrunc"], [unmerge_dead_to_trunc]>;
def : Does<["matchCombineUnmergeZExtToZExt"], [unmerge_zext_to_zext]>;
def : Does<["matchCombineMergeUnmerge"], [merge_unmerge]>;
def : Does<["matchMergeXAndUndef"], [merge_of_x_and_undef]>;
def : Does<["matchMergeXAndZero"], [merge_of_x_and_zero]>;
def : Does<["matchTruncBuildVectorFold", "matchTruncLshrBuildVectorFold"], [trunc_buildvector_fold]>;
def : Asks<["bitcast_bitcast_fold.match"], [bitcast_bitcast_fold]>, Code<0xc7fdd073410cfab8>;

def : Asks<["matchInsertExtractVecEltOutOfBounds"], [lane_out_of_range]>;
def : Does<["matchExtractVectorElement", "matchInsertVectorElementOOB"], [lane_out_of_range]>;
def : Does<["matchExtractVecEltBuildVec", "matchExtractVectorElementWithBuildVector",
            "matchExtractVectorElementWithBuildVectorTrunc"], [extract_vec_elt_build_vec]>;
def : Does<["matchExtractVectorElementWithDifferentIndices"], [extract_past_insert]>;
def : Does<["matchExtractVectorElementWithShuffleVector"], [extract_shuffled]>;
def : Asks<["matchUndefShuffleVectorMask"], [propagate_undef_shuffle_mask]>;
def : Does<["matchShuffleUndefRHS"], [combine_shuffle_undef_rhs]>;
def : Does<["matchShuffleDisjointMask"], [combine_shuffle_disjoint_mask]>;
def : Does<["matchAddOfVScale", "matchMulOfVScale", "matchShlOfVScale", "matchSubOfVScale"], [vscale_arithmetic]>;

def : Does<["applyCombineConstantFoldFpUnary", "matchConstantFoldFMA"], [constant_fold_fp]>;
def : Does<["floatIdentity"], [right_identity_fp]>;
def : Asks<["fptrunc_fpext_fold.match"], [fptrunc_fpext_fold]>, Code<0xc7fdd073410cfab8>;
def : Does<["matchFsubToFneg"], [fsub_to_fneg]>;
def : Does<["matchRedundantNegOperands"], [redundant_neg_operands]>;
def : Does<["matchCombineFMinMaxNaN"], [combine_minmax_nan]>;
def : Does<["matchSimplifySelectToMinMax"], [select_to_minmax]>;
def : Does<["matchCanonicalizeFCmp"], [canonicalize_fcmp]>;
def : Does<["matchCombineFAddFMulToFMadOrFMA", "matchCombineFAddFpExtFMulToFMadOrFMA",
            "matchCombineFSubFMulToFMadOrFMA", "matchCombineFSubFNegFMulToFMadOrFMA",
            "matchCombineFSubFpExtFMulToFMadOrFMA", "matchCombineFSubFpExtFNegFMulToFMadOrFMA"],
           [fuse_multiply_add]>;
def : Does<["matchCombineFAddFMAFMulToFMadOrFMA", "matchCombineFAddFpExtFMulToFMadOrFMAAggressive"],
           [fuse_nested_multiply_add]>;
