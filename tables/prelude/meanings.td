// What instructions do, for `gisel run`, `check` and `prove`. docs/meanings.md describes it. It may
// follow rules.td after LLVM's own files.

// The instruction called `opcode` does `steps`, which are generic instructions written as in a rule's
// `apply`. An `Instruction` may list the same in its field `GIMeans`, over its own operands.
class GIMeaning<string opcode, dag results, dag inputs, list<dag> steps> {
  string Opcode = opcode;
  dag OutOperandList = results;
  dag InOperandList = inputs;
  list<dag> GIMeans = steps;
  // It applies only where addresses have this width, and only to a table that has this other opcode.
  int PointerBits = 0;
  string Beside = "";
}

// An instruction whose one result, of `type`, is `value`.
class GIComputes<string opcode, ValueType type, dag inputs, dag value>
    : GIMeaning<opcode, (outs type:$result), inputs, [(COPY $result, value)]>;

// A symbol at `$address` stands for `value` under the target flags with this text.
class GIRelocation<string flags, ValueType type, dag value>
    : GIComputes<flags, type, (ins type:$address), value>;

// Steps that several meanings share. It is used as an instruction, and its operands need no types.
class GIFunction<dag results, dag inputs, list<dag> steps> {
  dag OutOperandList = results;
  dag InOperandList = inputs;
  list<dag> GIMeans = steps;
}
class GIFormula<dag inputs, dag value> : GIFunction<(outs $result), inputs, [(COPY $result, value)]>;

// An immediate from `least` to `most`, which counts units of `scale`. An `Operand` may derive from it.
class GIRange<int least, int most, int scale = 1> {
  int GILeast = least;
  int GIMost = most;
  int GIScale = scale;
}
class GISigned<int width, int scale = 1>
    : GIRange<!shl(-1, !sub(width, 1)), !xor(!shl(-1, !sub(width, 1)), -1), scale>;
class GIUnsigned<int width, int scale = 1> : GIRange<0, !sub(!shl(1, width), 1), scale>;

// A symbol, which with its target flags stands for a number from `least` to `most`.
class GISymbol<int least = !shl(1, 63), int most = !srl(-1, 1)> : GIRange<least, most>;
def GIBlock;

// (GIChoose $result, $index, $first, $second, …); the last stands for every higher index too.
def GIChoose;
// (GIRequire $condition): the immediates can be encoded only if it holds.
def GIRequire;
// (GIStoreIf $condition, $value, $address)
def GIStoreIf;
// (GIAtomic GIAcquire): the load and the store are one atomic step, of that ordering.
def GIAtomic;

// Registers that read as zero and ignore writes.
class GIAlwaysZero<list<Register> registers> {
  list<Register> Registers = registers;
}

// An instruction that writes one of these parts of a register clears the rest of it.
class GIClearsAbove<list<SubRegIndex> parts> {
  list<SubRegIndex> Parts = parts;
}
