// RV64GC, with Zba, Zbb and Zbs behind features. docs/riscv64.md says what is covered. With `RV32`
// defined, the same files describe RV32GC.

include "prelude/Prelude.td"

def RISCV : Target {
  let GIPointersAreIntegers = true;
}

// The machine.
include "features.td"
include "registers.td"
include "instructions.td"
include "generic.td"
include "calls.td"
include "legality.td"

// The rules.
include "operands.td"
include "constants.td"
include "addresses.td"
include "memory.td"
include "arithmetic.td"
include "shifts.td"
include "casts.td"
include "comparisons.td"
include "control.td"
include "floats.td"
include "halves.td"
include "atomics.td"
include "intrinsics.td"
include "bitmanip.td"
include "vectors.td"

// Machine code.
include "emit/emit.td"
