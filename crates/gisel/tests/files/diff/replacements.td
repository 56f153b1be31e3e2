// A rule that builds nothing still changes the code, and a gate on code needs some.
// RUN: gisel compile %s --combiner Old -o %t.gmt
// RUN: gisel diff %t.gmt %s --combiner New %S/functions.mir --deny=code
// RUN: gisel diff %t.gmt %s --combiner New --deny=longer
include "prelude/Prelude.td"

def first : GIRule<[(GICase (match (G_ADD $d, $x, $y)), (apply (GIReplaceReg $d, $x)))]>;
def second : GIRule<[(GICase (match (G_ADD $d, $x, $y)), (apply (GIReplaceReg $d, $y)))]>;
def Old : GICombiner<"Old", [first]>;
def New : GICombiner<"New", [second]>;
