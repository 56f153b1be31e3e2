// The expansions of the legalizer, for any target. docs/legalizing.md describes them.
//
// The legalizer tries them on an instruction that is not legal, and then legalizes what they make. It
// first gives a truth value one bit, and a shift amount or a count of bits the type of the value.
//
// A value that a rule reads twice is frozen, as two reads of undef need not agree. The legalizer
// removes a freeze of what it knows to be defined, so the rules do not ask.

include "prelude/Prelude.td"

include "shapes.td"
include "widen.td"
include "narrow.td"
include "arithmetic.td"
include "bits.td"
include "comparisons.td"
include "floats.td"
include "vectors.td"
include "others.td"

// A rule that widens or narrows asks whether that is wanted. If none applies, the others serve.
def Legalizer : GICombiner<"Legalizer", [
  widening, narrowing, arithmetic, bit_operations, comparisons, floats, vectors, others]>;
