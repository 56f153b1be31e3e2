// The target as a whole.

class InstrInfo;

// A table of selection rules has one def of this class. A table of combine rules needs none.
class Target {
  InstrInfo InstructionSet = ?;
  // An integer type in a pattern also takes a pointer of its width, so that one pattern for i64
  // serves both.
  bit GIPointersAreIntegers = false;
}

// Flags that a rule can put on a symbol, as MIR writes them inside `target-flags()`:
// `def MO_HI : GITargetFlags<"riscv-hi">;`.
class GITargetFlags<string text> {
  string Text = text;
}

// Forms of generic instructions that may be made after legalization. Each entry of `types` gives
// the types by type index: `GILegal<[G_ZEXTLOAD], [[i32, p0], [i64, p0]], 8>`. A memory width of 0
// is any width. The predicates may only ask that features be on.
class GILegal<list<Instruction> opcodes, list<list<ValueType>> types, int memoryBits = 0> {
  list<Predicate> Predicates = [];
  list<Instruction> Opcodes = opcodes;
  list<list<ValueType>> Types = types;
  int MemoryBits = memoryBits;
}
