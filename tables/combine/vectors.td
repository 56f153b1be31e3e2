// Merges, and the lanes of vectors.

foreach rule = [["unmerge_merge", "matchCombineUnmergeMergeToPlainValues"],
                ["unmerge_cst", "matchCombineUnmergeConstant"],
                ["unmerge_undef", "matchCombineUnmergeUndef"],
                ["unmerge_zext_to_zext", "matchCombineUnmergeZExtToZExt"],
                ["unmerge_dead_to_trunc", "matchCombineUnmergeWithDeadLanesToTrunc"],
                ["unmerge_anyext_build_vector", "matchUnmergeValuesAnyExtBuildVector"]] in
  def rule[0] : GIHelperRule<rule[1], [G_UNMERGE_VALUES]>;

def merge_unmerge : GIHelperRule<"matchCombineMergeUnmerge", [G_MERGE_VALUES, G_CONCAT_VECTORS]>;

def merge_of_x_and_undef : GICombineRule<(defs root:$dst),
  (match (G_MERGE_VALUES $dst, $x, (G_IMPLICIT_DEF))),
  (apply (G_ANYEXT $dst, $x))>;

def merge_of_x_and_zero : GICombineRule<(defs root:$dst),
  (match (G_MERGE_VALUES $dst, $x, 0)),
  (apply (G_ZEXT $dst, $x))>;

def bitcast_bitcast_fold : GICombineRule<(defs root:$dst),
  (match (G_BITCAST $dst, (G_BITCAST $x)), (GISameType $dst, $x)),
  (apply (GIReplaceReg $dst, $x))>;

def trunc_buildvector_fold : ByShape<"matchTruncBuildVectorFold",
  Of<[G_TRUNC], [(G_BITCAST ?), (G_LSHR (G_BITCAST ?), ?)]>.Only>;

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

def lane_undefined : IsUndef<[
  (G_EXTRACT_VECTOR_ELT $dst, (G_IMPLICIT_DEF), ?),
  (G_EXTRACT_VECTOR_ELT $dst, ?, (GIScalar<64> (G_IMPLICIT_DEF))),
  (G_INSERT_VECTOR_ELT $dst, ?, ?, (GIScalar<64> (G_IMPLICIT_DEF)))]>;

def lane_out_of_range : GIHelperRule<"matchExtractVectorElement", [G_EXTRACT_VECTOR_ELT, G_INSERT_VECTOR_ELT]>;

def extract_inserted : IsOperand<[(G_EXTRACT_VECTOR_ELT $dst, (G_INSERT_VECTOR_ELT ?, $x, $lane), $lane)]>;
def insert_extracted : IsOperand<[(G_INSERT_VECTOR_ELT $dst, $x, (G_EXTRACT_VECTOR_ELT $x, $lane), $lane)]>;

// Undef may not become poison, which the lane that stays could be.
def insert_undef : GICombineRule<(defs root:$dst),
  (match (G_INSERT_VECTOR_ELT $dst, $x, (G_IMPLICIT_DEF), ?), (GIPredicate<"isGuaranteedNotToBePoison"> $x)),
  (apply (GIReplaceReg $dst, $x))>;

def extract_vec_elt_build_vec : ByShape<"matchExtractVecEltBuildVec", Of<[G_EXTRACT_VECTOR_ELT],
  [(G_BUILD_VECTOR GIVariadic<>:$lanes), (G_BUILD_VECTOR_TRUNC GIVariadic<>:$lanes)]>.Left>;

def extract_past_insert : ByShape<"matchExtractVectorElementWithDifferentIndices",
  [(G_EXTRACT_VECTOR_ELT $dst, (G_INSERT_VECTOR_ELT ?, ?, ?), ?)]>;

def extract_shuffled : ByShape<"matchExtractVectorElementWithShuffleVector",
  [(G_EXTRACT_VECTOR_ELT $dst, (G_SHUFFLE_VECTOR ?, ?, ?), ?)]>;

def combine_insert_vec_elts_build_vector : GIHelperRule<"matchCombineInsertVecElts", [G_INSERT_VECTOR_ELT]>;

def propagate_undef_shuffle_mask : GICombineRule<(defs root:$dst),
  (match (G_SHUFFLE_VECTOR $dst, ?, ?, ?), (GIPredicate<"matchUndefShuffleVectorMask">)),
  (apply (G_IMPLICIT_DEF $dst))>;

def combine_shuffle_concat : GIHelperRule<"matchCombineShuffleConcat", [G_SHUFFLE_VECTOR]>;
def combine_shuffle_undef_rhs : GIHelperRule<"matchShuffleUndefRHS", [G_SHUFFLE_VECTOR]>;
def combine_shuffle_disjoint_mask : GIHelperRule<"matchShuffleDisjointMask", [G_SHUFFLE_VECTOR]>;

def vscale_arithmetic : ByShape<"matchAddOfVScale", [
  (G_ADD $dst, (G_VSCALE ?), (G_VSCALE ?)), (G_SUB $dst, ?, (G_VSCALE ?)),
  (G_MUL $dst, (G_VSCALE ?), ?), (G_SHL $dst, (G_VSCALE ?), ?)]>;

def lanes : GICombineGroup<[
  lane_undefined, lane_out_of_range, extract_inserted, insert_extracted, insert_undef,
  extract_vec_elt_build_vec, extract_past_insert, extract_shuffled,
  combine_insert_vec_elts_build_vector, propagate_undef_shuffle_mask, combine_shuffle_concat,
  combine_shuffle_undef_rhs, combine_shuffle_disjoint_mask, vscale_arithmetic]>;
