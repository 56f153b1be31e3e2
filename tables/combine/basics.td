// Copies, the order of operands, and operands that change nothing.

def copy_prop : GICombineRule<(defs root:$dst),
  (match (COPY $dst, $x), (GISameType $dst, $x)),
  (apply (GIAction<"matchCombineCopy">))>;

// The commonest opcodes are looked at only if a constant may be on their left.
def commute_constant_to_rhs : ByShape<"matchCommuteConstantToRHS", !listconcat(
  Of<[G_ADD, G_MUL, G_AND, G_OR, G_XOR],
     !listconcat(Constants, [(G_CONSTANT_FOLD_BARRIER ?)])>.Left,
  !foreach(op, [G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_UMULH, G_SMULH, G_UADDSAT, G_SADDSAT,
                G_FADD, G_FMUL, G_FMINNUM, G_FMAXNUM, G_FMINNUM_IEEE, G_FMAXNUM_IEEE,
                G_FMINIMUM, G_FMAXIMUM], (op $dst, ?, ?)),
  !foreach(op, [G_UADDO, G_SADDO, G_UMULO, G_SMULO,
                G_SMULFIX, G_UMULFIX, G_SMULFIXSAT, G_UMULFIXSAT], (op $dst, ?, ?, ?)))>;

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

def mul_to_shl : ByShape<"matchCombineMulToShl", Of<[G_MUL], Constants>.Right>;

def mulh_to_lshr : ByShape<"matchUMulHToLShr", Of<[G_UMULH], Constants>.Right>;

def basics : GICombineGroup<[
  copy_prop, commute_constant_to_rhs, binop_left_to_zero, right_identity_zero,
  right_identity_one_int, binop_right_to_zero, mul_by_neg_one, mul_to_shl, mulh_to_lshr,
  binop_same_val, binop_same_val_to_zero]>;
