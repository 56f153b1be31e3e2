// What the rules share: the operands that hooks take apart, and a short way to write a rule.

// A rule that outranks those of its size by `bonus`.
class Rule<dag matched, dag applied, int bonus = 0> : GISelectRule<matched, applied> {
  let AddedComplexity = bonus;
}

// These take the operand of a G_CONSTANT or G_FCONSTANT, so that the table has seen the opcode
// before it calls them. Each yields the constant as instructions encode it.
def arith_imm : ComplexHook<untyped, 2, "selectArithImmed", 12>;
def negated_arith_imm : ComplexHook<untyped, 2, "selectNegArithImmed", 11>;
def logical_imm : ComplexHook<untyped, 1, "selectLogicalImmed", 12>;
def float_imm : ComplexHook<untyped, 1, "selectFloatImmed", 3>;

// A register, and the shift or extension that the instruction applies to it.
def arith_shifted : ComplexHook<untyped, 2, "selectArithShiftedRegister", 5>;
def logical_shifted : ComplexHook<untyped, 2, "selectLogicalShiftedRegister", 5>;
def arith_extended : ComplexHook<untyped, 2, "selectArithExtendedRegister", 6>;

// The vector of which the operand is the high half.
def high_half : ComplexHook<untyped, 1, "selectExtractHigh", 2>;
