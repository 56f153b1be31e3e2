// The operands of instructions.

def outs;
def ins;
def ops;
// Any number of further operands.
def variable_ops;
// An operand of any kind.
def unknown;
// `$noreg`, in a result or a default.
def zero_reg;
// In a default: an undefined register, for an input that is tied to a result.
def undef_tied_input;

class Operand<ValueType type> : DAGOperand {
  ValueType Type = type;
  string OperandType = "OPERAND_UNKNOWN";
  // The machine operands that it is made of, if it is more than one: `(ops GPR:$base, i64imm)`.
  dag MIOperandInfo = (ops);
}

foreach type = [i1, i8, i16, i32, i64, f32, f64] in
  let OperandType = "OPERAND_IMMEDIATE" in def type#imm : Operand<type>;

class RegisterOperand<RegisterClassLike registers> : DAGOperand {
  RegisterClassLike RegClass = registers;
  // The register to use when the value is the constant 0.
  Register GIZeroRegister = ?;
}

// A virtual register of a class, which the allocator must put in one register for this instruction
// alone. Selection adds no copy for it.
class GIFixedOperand<RegisterClassLike registers, Register fixed> : RegisterOperand<registers> {
  Register GIFixedRegister = fixed;
}

// An operand that a pattern's result may leave out.
class OperandWithDefaultOps<ValueType type, dag values> : Operand<type> {
  dag DefaultOps = values;
}

class PredicateOperand<ValueType type, dag parts, dag values>
    : OperandWithDefaultOps<type, values> {
  let MIOperandInfo = parts;
}

class OptionalDefOperand<ValueType type, dag parts, dag values>
    : OperandWithDefaultOps<type, values> {
  let MIOperandInfo = parts;
}
