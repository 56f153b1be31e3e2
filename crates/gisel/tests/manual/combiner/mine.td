include "prelude/Prelude.td"
def add_zero : GICombineRule<(defs root:$d), (match (G_ADD $d, $x, 0)), (apply (GIReplaceReg $d, $x))>;
def Mine : GICombiner<"Mine", [add_zero]>;
