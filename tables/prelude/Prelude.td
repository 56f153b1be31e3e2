// All that a table needs: include "prelude/Prelude.td".
//
// Classes and fields have LLVM's names, so that patterns move between the two unchanged.

#ifndef GISEL_PRELUDE
#define GISEL_PRELUDE

// Describing a target.
include "prelude/types.td"
include "prelude/features.td"
include "prelude/registers.td"
include "prelude/operands.td"
include "prelude/instructions.td"
include "prelude/intrinsics.td"
include "prelude/target.td"
include "prelude/calls.td"
include "prelude/emit.td"

// Writing rules. The compiler writes opcodes.td itself, with a def for each generic opcode.
include "prelude/opcodes.td"
include "prelude/patterns.td"
include "prelude/nodes.td"
include "prelude/fragments.td"
include "prelude/combine.td"
include "prelude/rules.td"
include "prelude/legality.td"
include "prelude/meanings.td"

// A complex pattern and its sub-rule in one def. The cases match `$value`, and yield `count` operands.
class GIComplexRule<int count, int complexity, list<dag> cases>
    : ComplexHook<untyped, count, NAME, complexity>, GISubRule<NAME, (ins $value), cases>;

#endif
