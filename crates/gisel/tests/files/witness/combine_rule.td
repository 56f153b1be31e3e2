// RUN: gisel witness %s --combiner Shifts --rule shl_of_shl
include "prelude/Prelude.td"

def shl_of_shl : GICombineRule<
  (defs root:$dst),
  (match (G_SHL $dst, (G_SHL $x, GIConst:$a), GIConst:$b),
         (GICheck "$a >= 0 && $b >= 0 && $a < 64 && $b < 64 && $a + $b < width($x)")),
  (apply (G_SHL $dst, $x, (GITypeOf<"$b"> (GIExpr "$a + $b"))))>;
def Shifts : GICombiner<"Shifts", [shl_of_shl]>;
