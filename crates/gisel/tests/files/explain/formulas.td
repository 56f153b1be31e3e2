include "prelude/Prelude.td"

def to_shift : GIRule<[(GICase
  (match (G_MUL $d, $x, GIInts:$c), (GIWhere "isPowerOf2(unsigned($c))")),
  (apply (G_SHL $d, $x, (GITypeOf<"$c"> (GIValue "log2(unsigned($c))")))))]>;
def known : GIRule<[(GICase
  (match (G_AND $d, $x, $c), (GIWhere "(maxUnsigned($x) & ~$c) == 0")), (apply (GIReplaceReg $d, $x)))]>;
def cheap : GIRule<[(GICase
  (match (G_ABS $d, $x), (GIWhere "type($x) == i64 || isLegal(G_SMAX, $x) && opcode($x) == G_ADD")),
  (apply (G_SMAX $d, $x, (G_SUB 0, $x))))]>;
def unguarded : GIRule<[(GICase
  (match (G_UDIV $d, $x, $c)), (apply (G_MUL $d, $x, (GIValue "256 / $c"))))]>;
def lane : GIRule<[(GICase
  (match (G_EXTRACT_VECTOR_ELT $d, (G_BUILD_VECTOR GIVariadic<>:$lanes), $i)),
  (apply (GIReplaceReg $d, (GINth $lanes, "$i"))))]>;
def split : GIRule<[(GICase
  (match (G_UNMERGE_VALUES GIVariadic<>:$parts, (G_CONCAT_VECTORS GIVariadic<>:$pieces))),
  (apply (GIReplaceReg $parts, $pieces)))]>;
