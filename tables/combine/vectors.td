// The lanes of vectors.

def lane_undefined : IsUndef<[
  (G_EXTRACT_VECTOR_ELT $dst, (G_IMPLICIT_DEF), ?),
  (G_EXTRACT_VECTOR_ELT $dst, ?, (GIScalar<64> (G_IMPLICIT_DEF))),
  (G_INSERT_VECTOR_ELT $dst, ?, ?, (GIScalar<64> (G_IMPLICIT_DEF)))]>;

def ByLane : GIVariable<(ins (G_EXTRACT_VECTOR_ELT $dst, $x, GIInts:$lane),
                             (G_INSERT_VECTOR_ELT $dst, $x, ?, GIInts:$lane))>;
def lane_out_of_range : Rewrite<
  (match ByLane, (GIWhere "!isScalable($x) && unsigned($lane) >= lanes($x)")),
  (apply (G_IMPLICIT_DEF $dst))>;

def extract_inserted : IsOperand<[(G_EXTRACT_VECTOR_ELT $dst, (G_INSERT_VECTOR_ELT ?, $x, $lane), $lane)]>;
def insert_extracted : IsOperand<[(G_INSERT_VECTOR_ELT $dst, $x, (G_EXTRACT_VECTOR_ELT $x, $lane), $lane)]>;

// Undef may not become poison, which the lane that stays could be.
def insert_undef : GICombineRule<(defs root:$dst),
  (match (G_INSERT_VECTOR_ELT $dst, $x, (G_IMPLICIT_DEF), ?), (GIWhere "isUndef($x) || isDefined($x)")),
  (apply (GIReplaceReg $dst, $x))>;

def extract_vec_elt_build_vec : GIRule<[
  (GICase (match (G_EXTRACT_VECTOR_ELT $dst, (G_BUILD_VECTOR GIVariadic<>:$lanes):$vector, GIInts:$lane),
                 (GIWhere "type($dst) == element($vector)")),
          (apply (GIReplaceReg $dst, (GINth $lanes, "unsigned($lane)")))),
  (GICase (match (G_EXTRACT_VECTOR_ELT $dst, (G_BUILD_VECTOR_TRUNC GIVariadic<>:$lanes):$vector, GIInts:$lane),
                 (GIWhere "type($dst) == element($vector)")),
          (apply (G_TRUNC $dst, (GINth $lanes, "unsigned($lane)"))))]>;

// An insertion at one constant lane does not touch another.
def extract_past_insert : Rewrite<
  (match (G_EXTRACT_VECTOR_ELT $dst, (G_INSERT_VECTOR_ELT $x, ?, GIInts:$written), GIInts:$lane),
         (GIWhere "unsigned($written) != unsigned($lane)")),
  (apply (GISpendMove), (G_EXTRACT_VECTOR_ELT $dst, $x, $lane))>;

// `$x` is the first source, or the second.
def Shuffled : GIVariable<(ins (G_SHUFFLE_VECTOR $x, ?, $mask), (G_SHUFFLE_VECTOR ?, $x, $mask))>;
def Source : GIVariable<(ins 0, 1), Shuffled>;
defvar FromSource = (match (G_EXTRACT_VECTOR_ELT $dst, Shuffled, GIInts:$lane),
                           (GILet $from, "at($mask, unsigned($lane)) - Source * lanes($x)"),
                           (GIWhere "!isScalable($x) && $from >= 0 && $from < lanes($x)"));

// After legalization two readers of an undefined lane may have to see one value.
def extract_shuffled : GIRule<[
  (GICase (match (G_EXTRACT_VECTOR_ELT $dst, (G_SHUFFLE_VECTOR $x, ?, $mask), GIInts:$lane),
                 (GIWhere "!isScalable($x) && at($mask, unsigned($lane)) < 0 && !isLegalized()")),
          (apply (G_IMPLICIT_DEF $dst))),
  (GICase FromSource, (apply (GIWhere "!isVector($x)"), (GIReplaceReg $dst, $x))),
  (GICase FromSource, (apply (GIWhere "isVector($x) && isUInt($from, width($lane))"), (GISpendMove),
                             (G_EXTRACT_VECTOR_ELT $dst, $x, GITypeOf<"$lane">:$from)))]>;

def combine_insert_vec_elts_build_vector : GIHelperRule<"matchCombineInsertVecElts", [G_INSERT_VECTOR_ELT]>;

def propagate_undef_shuffle_mask : Rewrite<
  (match (G_SHUFFLE_VECTOR $dst, ?, ?, $mask), (GIWhere "$mask < 0")),
  (apply (G_IMPLICIT_DEF $dst))>;

def combine_shuffle_concat : GIHelperRule<"matchCombineShuffleConcat", [G_SHUFFLE_VECTOR]>;

// A lane that is taken from an undefined second source is marked so in the mask.
def combine_shuffle_undef_rhs : Rewrite<
  (match (G_SHUFFLE_VECTOR $dst, $x, (G_IMPLICIT_DEF):$y, $mask), (GIWhere "any($mask >= lanes($x))")),
  (apply (G_SHUFFLE_VECTOR $dst, $x, $y, (GIValue "$mask < lanes($x) ? $mask : -1")))>;

// A shuffle that reads one source has that first, and undef second.
def combine_shuffle_disjoint_mask : GIRule<[
  (GICase (match (G_SHUFFLE_VECTOR $dst, $x, $y, $mask), (GIWhere [{
             $mask < lanes($x) && any($mask >= 0) && opcode($y) != G_IMPLICIT_DEF && !isScalable($x) }])),
          (apply (G_SHUFFLE_VECTOR $dst, $x, (G_IMPLICIT_DEF), $mask))),
  (GICase (match (G_SHUFFLE_VECTOR $dst, ?, $y, $mask),
                 (GIWhere "($mask < 0 || $mask >= lanes($y)) && any($mask >= 0)")),
          (apply (G_SHUFFLE_VECTOR $dst, $y, (G_IMPLICIT_DEF), (GIValue "max($mask - lanes($y), -1)"))))]>;

// LLVM's verifier refuses a factor of 0.
def TimesVscale : GICombinePatFrag<(outs $out), (ins $factor), [
  (pattern (GIWhere "zext($factor, width($out)) == 0"), (G_CONSTANT $out, 0)),
  (pattern (G_VSCALE $out, $factor))]>;

def vscale_arithmetic : GIRule<[
  (GICase (match (G_ADD $dst, (G_VSCALE $a):$x, (G_VSCALE $b):$y), (GIHasOneUse $x), (GIHasOneUse $y)),
          (apply (TimesVscale $dst, (GIValue "$a + $b")))),
  (GICase (match (G_SUB $dst, $x, (G_VSCALE $b):$y), (GIHasOneUse $y)),
          (apply (G_ADD $dst, $x, (G_VSCALE (GIValue "-$b"))))),
  (GICase (match (G_MUL $dst, (G_VSCALE $a):$x, GIInts:$b), (GIHasOneUse $x)),
          (apply (TimesVscale $dst, (GIValue "$a * $b")))),
  (GICase (match (G_SHL $dst, (G_VSCALE $a):$x, GIInts:$b), (GIHasOneUse $x), (GIWhere "isWithin($b, $x)")),
          (apply (TimesVscale $dst, (GIValue "$a << unsigned($b)"))))]>;

def lanes : GICombineGroup<[
  lane_undefined, lane_out_of_range, extract_inserted, insert_extracted, insert_undef,
  extract_vec_elt_build_vec, extract_past_insert, extract_shuffled,
  combine_insert_vec_elts_build_vector, propagate_undef_shuffle_mask, combine_shuffle_concat,
  combine_shuffle_undef_rhs, combine_shuffle_disjoint_mask, vscale_arithmetic]>;
