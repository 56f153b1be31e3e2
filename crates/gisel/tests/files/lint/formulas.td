// RUN: gisel lint %s --combine
include "prelude/Prelude.td"

class Case<dag m, dag a = (apply (GIReplaceReg $d, $x))> : GIRule<[(GICase m, a)]>;

// The same condition in other words is found, and another condition shadows nothing.
def small : Case<(match (G_AND $d, $x, $c), (GIWhere "$c < 8"))>;
def large : Case<(match (G_AND $d, $x, $c), (GIWhere "$c > 8"))>;
def small_again : Case<(match (G_AND $d, $x, $k), (GIWhere "8 > $k"))>;

// A rule whose result may have no value leaves something to the next.
def lane : Case<(match (G_EXTRACT_VECTOR_ELT $d, (G_BUILD_VECTOR GIVariadic<>:$lanes), $i)),
                (apply (GIReplaceReg $d, (GINth $lanes, "$i")))>;
def other_lane : Case<(match (G_EXTRACT_VECTOR_ELT $d, (G_BUILD_VECTOR GIVariadic<>:$lanes), $i)),
                      (apply (G_IMPLICIT_DEF $d))>;

// Neither gives a rule, and neither goes unseen.
def always_false : Case<(match (G_ABS $d, $x), (GIWhere "mask(3) == 8"))>;
def : GISubRule<"isSum", (ins $v), [(GICase (match (G_ADD $v, ?, ?)))]>;
def no_case : Case<(match (G_ABS $d, (G_SUB ?, ?):$x), (GIPredicate<"isSum"> $x))>;
