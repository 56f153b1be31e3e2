// What combine.gmt was compiled from.
include "prelude/Prelude.td"

def xor_self : GICombineRule<(defs root:$d),
  (match (G_XOR $d, $a, $a)), (apply (G_CONSTANT $d, (GITypeOf<"$d"> 0)))>;
def add_zero : GICombineRule<(defs root:$d),
  (match (G_ADD $d, $a, 0)), (apply (GIReplaceReg $d, $a))>;
def trunc_of_zext : GICombineRule<(defs root:$d),
  (match (G_TRUNC $d, (G_ZEXT $a)), (GISameType $d, $a)), (apply (GIReplaceReg $d, $a))>;
def times_five : GICombineRule<(defs root:$d),
  (match (G_MUL $d, $a, 5):$mul, (GIIsLegal G_SHL, $d, $d)),
  (apply (G_SHL $four, $a, (GITypeOf<"$d"> 2)), (G_ADD $d, $four, $a, (MIFlags $mul, (not NoSWrap))))>;
def first_lane : GICombineRule<(defs root:$d),
  (match (G_AND $d, $a, (G_BUILD_VECTOR $x, $y)), (GICheck "$x == 0 && $y == 0")),
  (apply (G_CONSTANT $zero, (GIElementOf<"$d"> 0)), (G_BUILD_VECTOR $d, $zero, $zero))>;
def frozen : GIHelperRule<"thaw", [G_FREEZE]>;
