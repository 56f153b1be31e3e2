// Copies, the order of operands, and operands that change nothing.

def copy_prop : GIHelperRule<"matchCombineCopy", [COPY]>;

def commute_constant_to_rhs : GIHelperRule<"matchCommuteConstantToRHS", [
  G_ADD, G_MUL, G_AND, G_OR, G_XOR, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_UMULH, G_SMULH,
  G_UADDO, G_SADDO, G_UMULO, G_SMULO, G_UADDSAT, G_SADDSAT,
  G_SMULFIX, G_UMULFIX, G_SMULFIXSAT, G_UMULFIXSAT,
  G_FADD, G_FMUL, G_FMINNUM, G_FMAXNUM, G_FMINNUM_IEEE, G_FMAXNUM_IEEE, G_FMINIMUM, G_FMAXIMUM]>;

// `$dst` is `$x op operand`, for any of the opcodes.
class WithConstant<list<Instruction> opcodes, int operand> : GICombinePatFrag<
  (outs root:$dst), (ins $x), !foreach(op, opcodes, (pattern (op $dst, $x, operand)))>;

def right_identity_zero : GICombineRule<(defs root:$dst),
  (match (WithConstant<[G_ADD, G_SUB, G_OR, G_XOR, G_PTR_ADD,
                        G_SHL, G_LSHR, G_ASHR, G_ROTL, G_ROTR], 0> $dst, $x)),
  (apply (GIReplaceReg $dst, $x))>;

def right_identity_one_int : GICombineRule<(defs root:$dst),
  (match (G_MUL $dst, $x, 1)),
  (apply (GIReplaceReg $dst, $x))>;

def mul_by_neg_one : GICombineRule<(defs root:$dst),
  (match (G_MUL $dst, $x, -1)),
  (apply (G_SUB $dst, 0, $x))>;

def mul_to_shl : GIHelperRule<"matchCombineMulToShl", [G_MUL]>;

def basics : GICombineGroup<[
  copy_prop, right_identity_zero, right_identity_one_int, commute_constant_to_rhs,
  mul_by_neg_one, mul_to_shl]>;
