// Each rule fires only for operands that chance would hardly find. They need not be right.
// RUN: gisel witness %s --combine --all -o %t
// RUN: gisel witness %s --combine --rule rotate
// RUN: gisel witness %s --combine --rule known_mask
// RUN: gisel witness %s --combine --rule impossible
include "prelude/Prelude.td"

class Case<dag m, dag a = (apply (GIReplaceReg $d, $x))> : GIRule<[(GICase m, a)]>;

def rotate : Case<(match (G_OR $d, (G_SHL $x, GIInts:$a), (G_LSHR $x, GIInts:$b)),
                         (GIWhere "$a > 0 && $b > 0 && $a + $b == width($x)"))>;
def exact_number : Case<(match (G_ADD $d, $x, $c), (GIWhere "width($c) == 64 && $c * 3 + 1 == 0x123456789abd"))>;
def bit_field : Case<(match (G_AND $d, (G_LSHR $x, $k), $m),
                        (GIWhere "$k > 2 && $k < width($x) - 2 && unsigned($m) == mask(width($x) - $k)"))>;
def known_mask : Case<(match (G_AND $d, $x, GIInts:$c),
                             (GIWhere "!isConstant($x) && $c > 4 && (maxUnsigned($x) & ~$c) == 0"))>;
def disjoint : Case<(match (G_ADD $d, $x, $y), (GIWhere "width($x) >= 16 && (maxUnsigned($x) & maxUnsigned($y)) == 0"))>;
def sign_bits : Case<(match (G_SEXT_INREG $d, $x, $n), (GIWhere "signBits($x) > width($x) - $n"))>;
def defined : Case<(match (G_FREEZE $d, $x), (GIWhere "isDefined($x)"))>;
def never_nan : Case<(match (G_FMINNUM $d, $x, GIFloats:$c), (GIWhere "isNeverNaN($x) && floatBits($c) == infinity($c)"))>;
def power : Case<(match (G_UREM $d, $x, $y), (GIWhere "isKnownPowerOf2($y) && !isConstant($y)"))>;
def predicate : Case<(match (G_SELECT $d, (G_ICMP $p, $x, $c), $x, $e), (GIWhere "$p == ICMP_SGE && $e == $c - 1"))>;
def reversal : Case<(match (G_SHUFFLE_VECTOR $d, $x, ?, $m),
                           (GIWhere "lanes($d) == 8 && $m == lanes($x) - 1 - index"))>;
def rising : Case<(match (G_MUL $d, $x, GIInts:$c), (GIWhere "$c >= 0 && (index == 0 || $c > at($c, index - 1)) && any($c == 77)"))>;
def odd_type : Case<(match (G_ABS $d, $x), (GIWhere "type($x) == v8i16"))>;
def flagged : Case<(match (G_ABS $d, $x), (GIWhere "opcode($x) == G_SUB && has($x, NoSWrap) && uses($x) == 2"))>;
def any_opcode : Case<(match (G_ABS $d, $x), (GIInstruction $x, ?, $y), (GIWhere "opcode($x) == G_UDIV && $y == 10"))>;
def same_arms : Case<(match (G_SELECT $d, ?, $x, $y), (GIWhere "same($x, $y)"))>;
def for_size : Case<(match (G_SDIV $d, $x, ?), (GIWhere "hasFeature('optsize')"))>;
def last_operand : Case<(match (G_UNMERGE_VALUES GIVariadic<>:$parts, (G_BUILD_VECTOR GIVariadic<>:$lanes))),
                        (apply (GIReplaceReg $parts, $lanes))>;
def lanes_of_list : Case<(match (G_BUILD_VECTOR $d, GIVariadic<>:$lanes), (GIWhere "count($lanes) == 5 && $lanes == 3 * index")),
                         (apply (G_IMPLICIT_DEF $d))>;
def nth : Case<(match (G_EXTRACT_VECTOR_ELT $d, (G_BUILD_VECTOR GIVariadic<>:$lanes), $i)),
               (apply (GIReplaceReg $d, (GINth $lanes, "$i - 1000")))>;
def impossible : Case<(match (G_SUB $d, $x, $c), (GIWhere "$c * $c == 2"))>;
