include "prelude/Prelude.td"

class Unary<Instruction from, dag applied>
    : GICombineRule<(defs root:$d), (match (from $d, $x)), applied>;

def thaw : Unary<G_FREEZE, (apply (GIReplaceReg $d, $x))>;
def to_abs : Unary<G_FREEZE, (apply (G_ABS $d, $x))>;
def to_freeze : Unary<G_ABS, (apply (G_FREEZE $d, $x))>;
def unbound : Unary<G_FREEZE, (apply [{ Helper.nobodyWroteThis(${x}); }])>;

def Endless : GICombiner<"Endless", [to_abs, to_freeze]>;
