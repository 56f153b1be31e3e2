// x86-64, selected from Cranelift IR. The instructions, the convention and the emitter are gisel's own.
//
// Any bits may lie above a narrow value, so a rule may compute it with a wider instruction. The copies
// between classes that this takes cost no code. The flags never outlive a rule.

include "x86_64/machine.td"
include "x86_64/calls.td"
include "x86_64/emit.td"

include "clif.td"
include "operands.td"
include "arithmetic.td"
include "bits.td"
include "division.td"
include "conditions.td"
include "memory.td"
