// What selection takes, and what the legalizer does with the rest. docs/legalizing.md describes it.

// Forms of generic instructions. Each entry of `types` gives types by type index, and may stop
// short of the last. The predicates may only ask that features be on.
class GIForms<list<Instruction> opcodes, list<list<ValueType>> types> {
  list<Predicate> Predicates = [];
  list<Instruction> Opcodes = opcodes;
  list<list<ValueType>> Types = types;
}

// Forms that selection takes: `GILegal<[G_ZEXTLOAD], [[i32, p0], [i64, p0]], 8>`. A memory width of
// 0 is any width.
class GILegal<list<Instruction> opcodes, list<list<ValueType>> types, int memoryBits = 0>
    : GIForms<opcodes, types> {
  int MemoryBits = memoryBits;
  // The predicates of a comparison, and the immediates of an opcode that has one. Empty is any.
  list<GICmpPredicate> Conditions = [];
  list<int> Immediates = [];
  // A load or store may be less aligned than its size.
  bit Unaligned = false;
  // A load or store that is wider than a pointer may be atomic.
  bit WideAtomic = false;
  // The lane to insert or extract must be a constant.
  bit ConstantLane = false;
}

// What to do with forms that are not legal, where the default does not suit. No types at all stand
// for every form. The first record that fits applies.
class GILegalizeBy<string action, list<Instruction> opcodes, list<list<ValueType>> types>
    : GIForms<opcodes, !if(!empty(types), [[]<ValueType>], types)> {
  string Action = action;
}

// Computes in the wider integer or float `to`, at one type index. For a vector, `to` is its element.
class GIWiden<list<Instruction> opcodes, list<list<ValueType>> types, ValueType to, int index = 0>
    : GILegalizeBy<"widen", opcodes, types> {
  ValueType To = to;
  int TypeIndex = index;
}

// Works on the two halves of an integer. A load, store, phi, select or freeze that is legal, since a
// float may have its type, is halved where its neighbours take the value for an integer.
class GINarrow<list<Instruction> opcodes, list<list<ValueType>> types = []>
    : GILegalizeBy<"narrow", opcodes, types>;

// Works on pieces of a vector, each of so many lanes.
class GISplit<list<Instruction> opcodes, list<list<ValueType>> types, int lanes>
    : GILegalizeBy<"split", opcodes, types> {
  int Lanes = lanes;
}

// Adds undefined lanes, until there are so many.
class GIPad<list<Instruction> opcodes, list<list<ValueType>> types, int lanes>
    : GILegalizeBy<"pad", opcodes, types> {
  int Lanes = lanes;
}

// Works on each lane.
class GIScalarize<list<Instruction> opcodes, list<list<ValueType>> types = []>
    : GILegalizeBy<"scalarize", opcodes, types>;

// Says the same in other instructions, by the library of expansions.
class GIExpand<list<Instruction> opcodes, list<list<ValueType>> types = []>
    : GILegalizeBy<"expand", opcodes, types>;

// Calls a function: by default that of compiler-rt or of the C library.
class GILibCall<list<Instruction> opcodes, list<list<ValueType>> types = [], string name = "">
    : GILegalizeBy<"call", opcodes, types> {
  string Function = name;
}

// Tries the target's own rules even though the form is legal. They are tried on any other form anyway.
class GICustom<list<Instruction> opcodes, list<list<ValueType>> types = []>
    : GILegalizeBy<"custom", opcodes, types>;
