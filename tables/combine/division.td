// Division and remainder.

def div_by_const : ByShape<"divideByConstant", Of<Divisions, Constants>.Right>;

def urem_pow2_to_mask : GICombineRule<(defs root:$dst),
  (match (G_UREM $dst, $x, $divisor):$root,
         (GIPredicate<"matchOperandIsKnownToBeAPowerOfTwo"> $root, 2)),
  (apply (G_AND $dst, $x, (G_ADD $divisor, -1)))>;

def udiv_by_shifted_one : GICombineRule<(defs root:$dst),
  (match (G_UDIV $dst, $x, (G_SHL 1, $amount)), (GIPredicate<"shiftsWithin"> $x, $amount)),
  (apply (G_LSHR $dst, $x, $amount))>;

def div_rem_to_divrem : GIHelperRule<"matchCombineDivRem", Divisions>;

def division : GICombineGroup<[
  div_by_const, urem_pow2_to_mask, udiv_by_shifted_one, div_rem_to_divrem]>;
