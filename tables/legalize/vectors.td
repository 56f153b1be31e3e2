// Vectors that are made of one value, or reduced to one.

def expand_splat : Expansion<
  (match (G_SPLAT_VECTOR $dst, $a), (GIWhere "!isScalable($dst) && type($a) == element($dst)")),
  (apply FrozenA, (COPY GIList<"lanes($dst)">:$lanes, $x), (G_BUILD_VECTOR $dst, $lanes))>;

def expand_truncating_build : Expansion<
  (match (G_BUILD_VECTOR_TRUNC $dst, GIVariadic<>:$lanes)),
  (apply (G_BUILD_VECTOR $dst, (G_TRUNC $lanes)))>;

// A vector is halved, once a last lane that is left over has been set aside.
defvar HasTwoLanes = (GIWhere "lanes($a) == 2 && !isScalable($a) && element($a) == type($dst)");
defvar HasHalves = (GIWhere "lanes($a) > 2 && lanes($a) % 2 == 0 && element($a) == type($dst)");
defvar HasOddLane = (GIWhere "lanes($a) % 2 && !isScalable($a) && element($a) == type($dst)");
defvar TwoLanes = (G_UNMERGE_VALUES Same:$first, $last, (Input (G_FREEZE $a)));
defvar TwoHalves = (G_UNMERGE_VALUES GIType<"withLanes($a, lanes($a) / 2)">:$first, $last, (Input (G_FREEZE $a)));
defvar OddLane = (apply FrozenA,
  (G_EXTRACT_SUBVECTOR GIType<"withLanes($a, lanes($a) - 1)">:$first, $x, 0),
  (G_EXTRACT_VECTOR_ELT Same:$last, $x, (GIType<"laneIndexType()"> (GIValue "lanes($a) - 1"))));

class Reducing<GIOpcodes reduction, GIOpcodes step> : GIRule<[
  (GICase (match (reduction $dst, $a), HasTwoLanes), (apply TwoLanes, (step $dst, $first, $last))),
  (GICase (match (reduction $dst, $a), HasHalves), (apply TwoHalves, (reduction $dst, (step $first, $last)))),
  (GICase (match (reduction $dst, $a), HasOddLane),
          !con(OddLane, (apply (step $dst, (reduction $first), $last))))]>;

def OfIntegers : GIOpcodes<[
  G_VECREDUCE_ADD, G_VECREDUCE_MUL, G_VECREDUCE_AND, G_VECREDUCE_OR, G_VECREDUCE_XOR, G_VECREDUCE_SMAX,
  G_VECREDUCE_SMIN, G_VECREDUCE_UMAX, G_VECREDUCE_UMIN]>;
def expand_integer_reduction : Reducing<OfIntegers, GIOpcodes<[
  G_ADD, G_MUL, G_AND, G_OR, G_XOR, G_SMAX, G_SMIN, G_UMAX, G_UMIN], OfIntegers>>;

def OfFloats : GIOpcodes<[
  G_VECREDUCE_FADD, G_VECREDUCE_FMUL, G_VECREDUCE_FMAX, G_VECREDUCE_FMIN, G_VECREDUCE_FMAXIMUM,
  G_VECREDUCE_FMINIMUM, G_VECREDUCE_FMAXIMUMNUM, G_VECREDUCE_FMINIMUMNUM]>;
def expand_float_reduction : Reducing<OfFloats, GIOpcodes<[
  G_FADD, G_FMUL, G_FMAXNUM, G_FMINNUM, G_FMAXIMUM, G_FMINIMUM, G_FMAXIMUMNUM, G_FMINIMUMNUM], OfFloats>>;

def InOrder : GIOpcodes<[G_VECREDUCE_SEQ_FADD, G_VECREDUCE_SEQ_FMUL]>;
def OneInOrder : GIOpcodes<[G_FADD, G_FMUL], InOrder>;

def expand_reduction_in_order : GIRule<[
  (GICase (match (InOrder $dst, Same:$start, $a), HasTwoLanes),
          (apply TwoLanes, (OneInOrder $dst, (OneInOrder $start, $first), $last))),
  (GICase (match (InOrder $dst, Same:$start, $a), HasHalves),
          (apply TwoHalves, (InOrder $dst, (Same (InOrder $start, $first)), $last))),
  (GICase (match (InOrder $dst, Same:$start, $a), HasOddLane),
          !con(OddLane, (apply (OneInOrder $dst, (InOrder $start, $first), $last))))]>;

def vectors : GICombineGroup<[
  expand_splat, expand_truncating_build, expand_integer_reduction, expand_float_reduction,
  expand_reduction_in_order]>;
