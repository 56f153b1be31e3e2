// Undefined operands, and freezes.

defvar Undef = [(G_IMPLICIT_DEF)];

// A rule for shapes whose value is undefined.
class IsUndef<list<dag> shapes> :
    GICombineRule<(defs root:$dst), (match (OneOf<shapes> $dst)), (apply (G_IMPLICIT_DEF $dst))> {
  let MaxPermutations = -1;
}

class EitherUndef<list<Instruction> opcodes> {
  list<dag> Shapes = !listconcat(Of<opcodes, Undef>.Left, Of<opcodes, Undef>.Right);
}

def propagate_undef_any_op : IsUndef<EitherUndef<[G_ADD, G_SUB, G_XOR]>.Shapes>;
def undef_to_int_zero : IsConstant<EitherUndef<[G_AND, G_MUL]>.Shapes, 0>;
def undef_to_negative_one : IsConstant<EitherUndef<[G_OR]>.Shapes, -1>;
def binop_left_undef_to_zero : IsConstant<Of<!listconcat(Shifts, Divisions), Undef>.Left, 0>;
def unary_undef_to_zero : IsConstant<Of<[G_ABS, G_ZEXT, G_SEXT], Undef>.Only, 0>;
def unary_undef_to_undef : IsUndef<Of<[G_TRUNC, G_BITCAST, G_ANYEXT, G_FPTOSI, G_FPTOUI], Undef>.Only>;

def pointer_cast_of_undef : GICombineRule<(defs root:$dst),
  (match (OneOf<!foreach(op, [G_PTRTOINT, G_INTTOPTR], (op $dst, (G_IMPLICIT_DEF):$x)), (ins $x)> $dst, $x),
         (GICheck "width($dst) <= width($x)")),
  (apply (G_IMPLICIT_DEF $dst))>;

def undef_to_fp_zero : Rewrite<
  (match (OneOf<Of<[G_SITOFP, G_UITOFP], Undef>.Only> $dst)),
  (apply (G_FCONSTANT $dst, (GIValue "0")))>;

// An undefined amount may be too large, if it is wide enough for that.
def binop_right_undef_to_undef : GICombineRule<(defs root:$dst),
  (match (OneOf<!foreach(op, Shifts, (op $dst, ?, (G_IMPLICIT_DEF):$amount)), (ins $amount)> $dst, $amount),
         (GICheck "width($amount) > Log2_64(width($dst))")),
  (apply (G_IMPLICIT_DEF $dst))>;

def propagate_undef_all_ops : GIRule<[
  (GICase (match (G_BUILD_VECTOR $dst, (G_IMPLICIT_DEF), GIVariadic<>:$rest), (GIWhere "isUndef($rest)")),
          (apply (G_IMPLICIT_DEF $dst))),
  (GICase (match (G_SHUFFLE_VECTOR $dst, (G_IMPLICIT_DEF), (G_IMPLICIT_DEF), ?)),
          (apply (G_IMPLICIT_DEF $dst)))]>;

def freeze_of_defined : GICombineRule<(defs root:$dst),
  (match (G_FREEZE $dst, $x), (GIWhere "isDefined($x)")),
  (apply (GIReplaceReg $dst, $x))>;

def push_freeze : GIHelperRule<"pushFreeze", [G_FREEZE]>;

def undefined : GICombineGroup<[
  propagate_undef_any_op, undef_to_int_zero, undef_to_negative_one, binop_left_undef_to_zero,
  unary_undef_to_zero, unary_undef_to_undef, pointer_cast_of_undef, undef_to_fp_zero,
  binop_right_undef_to_undef, propagate_undef_all_ops, freeze_of_defined, push_freeze]>;
