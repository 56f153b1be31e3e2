// The target as a whole.

class InstrInfo;

// A table of selection rules has one def of this class. A table of combine rules needs none.
class Target {
  InstrInfo InstructionSet = ?;
  // An integer type in a pattern also takes a pointer of its width, so that one pattern for i64
  // serves both.
  bit GIPointersAreIntegers = false;
  // What a comparison of scalars gives where it holds, 1 or -1, if it gives 0 elsewhere. Otherwise only
  // its lowest bit counts, and a branch on it takes a mask.
  int GITrueValue = ?;
}

// Flags that a rule can put on a symbol, as MIR writes them inside `target-flags()`:
// `def MO_HI : GITargetFlags<"riscv-hi">;`.
class GITargetFlags<string text> {
  string Text = text;
}
