// A target's own rules for legalization.
include "prelude/Prelude.td"

def narrow_maximum : GIRule<[(GICase (match (G_SMAX i16:$d, $a, $a)), (apply (GIReplaceReg $d, $a)))]>;
def wide_quotient : GIRule<[(GICase (match (G_SDIV i32:$d, $a, $b)),
                                    (apply (G_TRUNC $d, (i64 (G_SDIV (G_SEXT $a), (G_SEXT $b))))))]>;
