// Copies, the order of operands, and operands that change nothing.

def copy_prop : IsOperand<[(COPY $dst, $x)]>;

def CommutativeInt : GIOpcodes<!listconcat([G_ADD, G_MUL, G_UMULH, G_SMULH, G_UADDSAT, G_SADDSAT],
                                        Logic, Extremes)>;
def CommutativeFloat : GIOpcodes<[G_FADD, G_FMUL, G_FMINNUM, G_FMAXNUM, G_FMINNUM_IEEE,
                                  G_FMAXNUM_IEEE, G_FMINIMUM, G_FMAXIMUM]>;
def CommutativeWithCarry : GIOpcodes<[G_UADDO, G_SADDO, G_UMULO, G_SMULO]>;
def FixedProduct : GIOpcodes<[G_SMULFIX, G_UMULFIX, G_SMULFIXSAT, G_UMULFIXSAT]>;
def FixedInt : GIVariable<(ins GIInts, (G_CONSTANT_FOLD_BARRIER ?))>;
def : GIDefine<"isFixed(x)",
  "isConstant(x) || all(hasValue(floatBits(x))) || opcode(x) == G_CONSTANT_FOLD_BARRIER">;

// `c op x` becomes `x op c`, so that other rules need look on one side only.
def commute_constant_to_rhs : GIRule<[
  (GICase (match (CommutativeInt $dst, FixedInt:$c, $x), (GIWhere "!isFixed($x)")),
          (apply (CommutativeInt $dst, $x, $c, (MIFlags $dst)))),
  (GICase (match (CommutativeFloat $dst, GIFloats:$c, $x), (GIWhere "!isFixed($x)")),
          (apply (CommutativeFloat $dst, $x, $c, (MIFlags $dst)))),
  (GICase (match (CommutativeWithCarry $dst, $carry, GIInts:$c, $x), (GIWhere "!isFixed($x)")),
          (apply (CommutativeWithCarry $dst, $carry, $x, $c))),
  (GICase (match (FixedProduct $dst, GIInts:$c, $x, $scale), (GIWhere "!isFixed($x)")),
          (apply (FixedProduct $dst, $x, $c, $scale)))]>;

def right_identity_zero : IsOperand<!foreach(op,
  [G_ADD, G_SUB, G_OR, G_XOR, G_PTR_ADD, G_SHL, G_LSHR, G_ASHR, G_ROTL, G_ROTR,
   G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT, G_USHLSAT, G_SSHLSAT], (op $dst, $x, 0))>;

def right_identity_one_int : IsOperand<[(G_MUL $dst, $x, 1)]>;

def binop_same_val :
  IsOperand<!foreach(op, !listconcat([G_AND, G_OR], Extremes), (op $dst, $x, $x))>;

def binop_same_val_to_zero : IsConstant<[(G_SUB $dst, $x, $x), (G_XOR $dst, $x, $x)], 0>;

def binop_left_to_zero :
  IsOperand<!foreach(op, !listconcat(Shifts, Divisions), (op $dst, 0:$x, ?))>;

def binop_right_to_zero : IsOperand<!foreach(op, [G_MUL, G_UMULH, G_SMULH], (op $dst, ?, 0:$x))>;

def mul_by_neg_one : GICombineRule<(defs root:$dst),
  (match (G_MUL $dst, $x, -1)),
  (apply (G_SUB $dst, 0, $x))>;

// The top bit is a negative factor, so there the two overflow at different values.
def mul_to_shl : Rewrite<
  (match (G_MUL $dst, $x, GIInts:$c), (GIWhere "isPowerOf2(unsigned($c))")),
  (apply (G_SHL $dst, $x, (Amount<"$x"> (GIValue "log2(unsigned($c))")),
                (GIKeepFlags $dst, NoUWrap), (GIKeepFlags $dst, NoSWrap, "$c > 0")))>;

// For a factor of 1 it would shift by the width.
def mulh_to_lshr : Rewrite<
  (match (G_UMULH $dst, $x, GIInts:$c), (GIWhere "isPowerOf2(unsigned($c)) && unsigned($c) > 1")),
  (apply (G_LSHR $dst, $x, (Amount<"$x"> (GIValue "width($x) - log2(unsigned($c))"))))>;

def basics : GICombineGroup<[
  copy_prop, commute_constant_to_rhs, binop_left_to_zero, right_identity_zero,
  right_identity_one_int, binop_right_to_zero, mul_by_neg_one, mul_to_shl, mulh_to_lshr,
  binop_same_val, binop_same_val_to_zero]>;
