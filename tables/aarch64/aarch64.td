// AArch64 on Linux: Armv8-A with Advanced SIMD. docs/aarch64.md says what is covered.

include "prelude/Prelude.td"

include "features.td"
include "registers.td"
include "shapes.td"

include "instructions/generic.td"
include "instructions/integer.td"
include "instructions/control.td"
include "instructions/memory.td"
include "instructions/float.td"
include "instructions/vector.td"
include "calls.td"

include "operands/immediates.td"
include "operands/registers.td"
include "operands/tested_bits.td"
include "operands/addresses.td"
include "operands/vectors.td"

include "rules/operands.td"
include "rules/moves.td"
include "rules/arithmetic.td"
include "rules/bits.td"
include "rules/comparisons.td"
include "rules/branches.td"
include "rules/selects.td"
include "rules/addresses.td"
include "rules/memory.td"
include "rules/atomics.td"
include "rules/floats.td"
include "rules/vectors.td"
include "rules/widths.td"
include "rules/reductions.td"
include "rules/lanes.td"
include "rules/system.td"

include "legal.td"
include "emit.td"

def AArch64 : Target {
  let GIPointersAreIntegers = true;
}
