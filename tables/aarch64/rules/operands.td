// What the rules share: the operands that sub-rules take apart, and a short way to write a rule.

// A rule that outranks those of its size by `bonus`.
class Rule<dag matched, dag applied, int bonus = 0> : GISelectRule<matched, applied> {
  let AddedComplexity = bonus;
}

// A generic opcode that one instruction does.
class Direct<string generic, string stem> {
  Instruction Opcode = !cast<Instruction>("G_" # generic);
  string Stem = stem;
}

// These take the operand of a G_CONSTANT, and yield the constant as instructions encode it.
def arith_imm : GIComplexRule<2, 12, ArithmeticImmediate>;
def negated_arith_imm : GIComplexRule<2, 11, NegatedImmediate>;

foreach width = IntWidths in {
  def logical_imm_#width : GIComplexRule<1, 12, LogicalImmediate<width.Bits>.Cases>;

  // A register, and the shift or extension that the instruction applies to it.
  def arith_shifted_#width : GIComplexRule<2, 5, Shifted<width, false>.Cases>;
  def logical_shifted_#width : GIComplexRule<2, 5, Shifted<width, true>.Cases>;
  def arith_extended_#width : GIComplexRule<2, 6, Extended<width>.Cases>;
}

// The one of those that has this width: Of<"logical_imm", width>.Pattern.
class Of<string name, IntWidth width> {
  ComplexHook Pattern = !cast<ComplexHook>(name # "_" # width);
}

// The vector of which the operand is the high half.
def high_half : GIComplexRule<1, 2, HighHalf>;

// An intrinsic of arm_neon.h.
class Neon<string name> : GIIntrinsic<"llvm.aarch64.neon." # name>;
