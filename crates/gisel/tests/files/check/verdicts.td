// RUN: gisel check %s --functions 20 --only halve
// RUN: gisel check %s --functions 20 --disable halve
// RUN: gisel check %s --functions 20 --only branch --strict
// RUN: gisel check %s --functions 20 --only branch --strict --examples %S
// RUN: gisel check %s --only absent

include "prelude/Prelude.td"

class Rule<dag matched, dag applied> : GICombineRule<(defs root:$d), matched, applied>;

def halve : Rule<(match (G_SDIV i8:$d, $x, 2)), (apply (G_ASHR $d, $x, (i8 1)))>;
def not_not : Rule<(match (G_XOR $d, (G_XOR $x, -1), -1)), (apply (GIReplaceReg $d, $x))>;
def wide : Rule<(match (G_LOAD $x, ?), (G_MUL i64:$d, $x, -1)), (apply (G_SUB $d, 0, $x))>;
def unbound : Rule<(match (G_FREEZE $d, $x)), (apply [{ Helper.nobodyWroteThis(${x}); }])>;
def branch : Rule<(match (G_BRCOND (G_XOR (G_XOR $c, $k), $k), $to):$d), (apply (G_BRCOND $c, $to))>;
