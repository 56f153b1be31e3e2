// RUN: gisel compile %s --combiner Old -o %t.gmt
// RUN: gisel diff %t.gmt %s --combiner New %S/functions.mir --json
include "prelude/Prelude.td"

def to_sub : GIRule<[(GICase (match (G_ADD $d, $x, GIInts:$c), (GIWhere "$c < 0")),
                             (apply (G_SUB $d, $x, (GIValue "-$c"))))]>;
def any_to_sub : GIRule<[(GICase (match (G_ADD $d, $x, GIInts:$c)), (apply (G_SUB $d, $x, (GIValue "-$c"))))]>;
def Old : GICombiner<"Old", [to_sub]>;
def New : GICombiner<"New", [to_sub, any_to_sub]>;
