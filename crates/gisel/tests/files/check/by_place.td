// A rule may be chosen by where it is written.
// RUN: gisel check %s --functions 20 --only by_place.td:9
// RUN: gisel check %s --functions 20 --only by_place.td --disable by_place.td:9

include "prelude/Prelude.td"

class Rule<dag matched, dag applied> : GICombineRule<(defs root:$d), matched, applied>;

def first : Rule<(match (G_SUB $d, $x, 0)), (apply (GIReplaceReg $d, $x))>;
def second : Rule<(match (G_OR $d, $x, 0)), (apply (GIReplaceReg $d, $x))>;
