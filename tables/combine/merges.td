// Values that are put together from parts, and taken apart again. The first part of a scalar is its
// lowest in either byte order; only a bit cast depends on that.

def Gather : GIOpcodes<[G_MERGE_VALUES, G_BUILD_VECTOR, G_CONCAT_VECTORS]>;
def unmerge_merge : Rewrite<
  (match (G_UNMERGE_VALUES GIVariadic<>:$parts, (Gather GIVariadic<>:$pieces)),
         (GIWhere "type($parts) == type($pieces)")),
  (apply (GIReplaceReg $parts, $pieces))>;

def Number : GIVariable<(ins GIInts, GIFloats)>;
def NumberBits : GIVariable<(ins "$c", "floatBits($c)"), Number>;
def unmerge_cst : Rewrite<
  (match (G_UNMERGE_VALUES GIVariadic<>:$parts, Number:$c), (GIWhere "!isVector($c) && isScalar($parts)")),
  (apply (G_CONSTANT $parts, (GIValue "NumberBits >> index * width($parts)")))>;

def unmerge_undef : Rewrite<
  (match (G_UNMERGE_VALUES GIVariadic<>:$parts, (G_IMPLICIT_DEF))),
  (apply (G_IMPLICIT_DEF $parts))>;

def unmerge_zext_to_zext : Rewrite<
  (match (G_UNMERGE_VALUES $low, GIVariadic<>:$rest, (G_ZEXT $x)),
         (GIWhere "isScalar($x) && isScalar($low)")),
  (apply (Widened<Zext> $low, $x), (G_CONSTANT $rest, 0))>;

def unmerge_dead_to_trunc : Rewrite<
  (match (G_UNMERGE_VALUES $low, GIVariadic<>:$rest, $x),
         (GIWhere "uses($rest) == 0 && isScalar($x) && isScalar($low)")),
  (apply (G_TRUNC $low, $x))>;

def unmerge_anyext_build_vector : GIHelperRule<"matchUnmergeValuesAnyExtBuildVector", [G_UNMERGE_VALUES]>;

def Rejoin : GIOpcodes<[G_MERGE_VALUES, G_CONCAT_VECTORS]>;
def merge_unmerge : Rewrite<
  (match (Rejoin $dst, $first, GIVariadic<>:$rest), (G_UNMERGE_VALUES $first, GIVariadic<>:$parts, $x),
         (GISameType $dst, $x), (GIWhere "same($rest, $parts)")),
  (apply (GIReplaceReg $dst, $x))>;

def merge_of_x_and_undef : GICombineRule<(defs root:$dst),
  (match (G_MERGE_VALUES $dst, $x, (G_IMPLICIT_DEF))),
  (apply (G_ANYEXT $dst, $x))>;

def merge_of_x_and_zero : GICombineRule<(defs root:$dst),
  (match (G_MERGE_VALUES $dst, $x, 0)),
  (apply (G_ZEXT $dst, $x))>;

def bitcast_bitcast_fold : GICombineRule<(defs root:$dst),
  (match (G_BITCAST $dst, (G_BITCAST $x)), (GISameType $dst, $x)),
  (apply (GIReplaceReg $dst, $x))>;

defvar CastLanes = (G_BITCAST (G_BUILD_VECTOR GIVariadic<>:$lanes):$vector);
def FromBit : GIVariable<(ins CastLanes, (G_LSHR CastLanes, GIInts:$by))>;
def LowBit : GIVariable<(ins "0", "unsigned($by)"), FromBit>;

// `trunc(bitcast(build_vector(a, b)) >> n)` is one of the lanes.
def trunc_buildvector_fold : Rewrite<
  (match (G_TRUNC $dst, FromBit), (GILet $lane, "LowBit / width($dst)"),
         (GIWhere "type($dst) == element($vector) && LowBit % width($dst) == 0")),
  (apply (GIReplaceReg $dst, (GINth $lanes, "isBigEndian() ? lanes($vector) - 1 - $lane : $lane")))>;

def buildvector_identity_fold :
  GIHelperRule<"matchBuildVectorIdentityFold", [G_BUILD_VECTOR, G_BUILD_VECTOR_TRUNC]>;
def combine_build_unmerge : GIHelperRule<"matchCombineBuildUnmerge", [G_BUILD_VECTOR]>;
def combine_use_vector_truncate : GIHelperRule<"matchUseVectorTruncate", [G_BUILD_VECTOR]>;
def combine_concat_vector : GIHelperRule<"matchCombineConcatVectors", [G_CONCAT_VECTORS]>;

def merges : GICombineGroup<[
  unmerge_merge, unmerge_cst, unmerge_undef, unmerge_zext_to_zext, unmerge_dead_to_trunc,
  unmerge_anyext_build_vector, merge_unmerge, merge_of_x_and_undef, merge_of_x_and_zero,
  bitcast_bitcast_fold, trunc_buildvector_fold, buildvector_identity_fold, combine_build_unmerge,
  combine_use_vector_truncate, combine_concat_vector]>;
