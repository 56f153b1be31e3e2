include "prelude/Prelude.td"

def mul_by_one : GICombineRule<(defs root:$d), (match (G_MUL $d, $x, 1)), (apply (GIReplaceReg $d, $x))>;
def negate_by_mul : GICombineRule<(defs root:$d), (match (G_MUL $d, $x, -1)), (apply (G_SUB $d, 0, $x))>;
