// Instructions. The name of the def is the opcode's name in MIR.

class Instruction {
  string Namespace = "";
  dag OutOperandList = (outs);
  dag InOperandList = (ins);
  string AsmString = "";
  // Ties and early clobbers: "$rd = $rs, @earlyclobber $tmp".
  string Constraints = "";
  // The physical registers that it writes and reads besides its operands.
  list<Register> Defs = [];
  list<Register> Uses = [];

  // The name of its encoding, for the target's encoder. A pseudo-instruction has none.
  string GIEncodedAs = "";
  // The offset beside an operand that is a stack object counts units of so many bytes.
  int GIOffsetScale = 1;
  // It is selected only for another back end to finish, and the emitter refuses it.
  bit GIIsNotEmitted = false;

  // What it does, as a `GIMeaning` would say.
  list<dag> GIMeans = [];

  // A pattern of its own, with that pattern's conditions and priority.
  list<dag> Pattern = ?;
  list<Predicate> Predicates = [];
  int AddedComplexity = 0;
  // Of two patterns that are otherwise equal, the one with the smaller result wins.
  int CodeSize = 0;
  bit usesCustomInserter = false;

  // Left unset, these follow from its patterns. With no pattern it is taken to have side effects.
  bit mayLoad = ?;
  bit mayStore = ?;
  bit hasSideEffects = ?;

  bit mayRaiseFPException = false;
  bit isConvergent = false;
  bit isCommutable = false;
  bit isTerminator = false;
  bit isBranch = false;
  bit isIndirectBranch = false;
  bit isBarrier = false;
  bit isCall = false;
  bit isReturn = false;
  bit isPseudo = false;
  // It is generic: selection must replace it.
  bit isPreISelOpcode = false;
  bit variadicOpsAreDefs = false;
}

// An operand of a generic instruction. Those with one type index have one type.
class TypedOperand<string kind> : Operand<untyped> {
  let OperandType = kind;
  bit IsPointer = false;
  bit IsImmediate = false;
}

foreach index = 0...5 in {
  def type#index : TypedOperand<"OPERAND_GENERIC_"#index>;
  let IsPointer = true in def ptype#index : TypedOperand<"OPERAND_GENERIC_"#index>;
}
let IsImmediate = true in def untyped_imm_0 : TypedOperand<"OPERAND_GENERIC_IMM_0">;

class StandardPseudoInstruction : Instruction {
  let Namespace = "TargetOpcode";
}

// An opcode that selection must replace. A target derives its own from this too.
class GenericInstruction : StandardPseudoInstruction {
  let isPreISelOpcode = true;
}

// A def of this class came after the first release, when a table may have used its name already.
// So a table's own def takes the name, and this one stays behind under another.
class GIReplaceable {
  string OriginalName = NAME;
}
