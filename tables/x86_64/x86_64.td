// x86-64 on Linux. docs/x86_64.md says what is covered.

include "machine.td"
include "calls.td"
include "legal.td"
include "emit.td"

include "rules/operands.td"
include "rules/moves.td"
include "rules/addresses.td"
include "rules/memory.td"
include "rules/arithmetic.td"
include "rules/bits.td"
include "rules/conditions.td"
include "rules/atomics.td"
include "rules/floats.td"
include "rules/vectors.td"
include "rules/lanes.td"
include "rules/system.td"
