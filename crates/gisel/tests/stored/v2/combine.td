// What combine.gmt was compiled from, with `--combiner Rules`.
include "prelude/Prelude.td"

def Stored : Target;

def xor_self : GICombineRule<(defs root:$d),
  (match (G_XOR $d, $a, $a)), (apply (G_CONSTANT $d, (GITypeOf<"$d"> 0)))>;

// The sources keep why this is a hook.
def small : ImmLeaf<i32, [{ return isUint<8>(Imm); }]>;
def mask_small : GICombineRule<(defs root:$d),
  (match (G_AND $d, small:$a, 255)), (apply (GIReplaceReg $d, $a))>;

def Rules : GICombiner<"Rules", [xor_self, mask_small]>;
