// As ../checker/guards.td, for what sampling is unlikely to find. Each rule is right, and loses one
// guard when UNGUARDED is defined.

include "prelude/Prelude.td"

#ifdef UNGUARDED
defvar guarded = false;
#else
defvar guarded = true;
#endif

class Rule<dag matched, dag applied> : GIRule<[(GICase matched, applied)]>;
class Guard<string right, string wrong = "1"> { dag it = (GIWhere !if(guarded, right, wrong)); }

// Constants.

def one_input_of_64_bits : Rule<
  (match (G_UMIN i64:$d, $x, (G_XOR $x, GIInts:$c)), Guard<"$c == 0", "$c == 0 || $c == 0x123456789abcdef">.it),
  (apply (GIReplaceReg $d, $x))>;

def one_width : Rule<
  (match (G_AND $d, $x, GIInts:$c), Guard<"$c == -1", "unsigned($c) == mask(min(width($c), 64))">.it),
  (apply (GIReplaceReg $d, $x))>;

def odd_width : Rule<
  (match (G_ROTL $d, $x, GIInts:$c), (GISameType $x, $c),
         Guard<"unsigned($c) % width($x) == 0", "($c & width($x) - 1) == 0">.it),
  (apply (GIReplaceReg $d, $x))>;

def only_at_33_bits : Rule<
  (match (G_LSHR $d, (G_SHL $x, GIInts:$c), $c), (GISameType $x, $c), (GIWhere "width($x) == 33 && lanes($x) == 4 && $c == 8")),
  (apply (G_AND $d, $x, (GIValue !if(guarded, "mask(25)", "mask(24)"))))>;

def product_keeps_nsw : Rule<
  (match (G_MUL $d, $x, GIInts:$c), (GIWhere "width($x) <= 8 && isPowerOf2(unsigned($c))")),
  (apply (G_SHL $d, $x, (GIType<"shiftAmountType($x)"> (GIValue "log2(unsigned($c))")),
                (GIKeepFlags $d, NoSWrap, !if(guarded, "$c > 0", "1"))))>;

def every_lane : Rule<
  (match (G_OR $d, $x, GIInts:$c), Guard<"$c == 0", "any($c == 0)">.it),
  (apply (GIReplaceReg $d, $x))>;

def type_from_a_constant : Rule<
  (match (G_AND i16:$d, $x, GIInts:$c), (GIWhere "$c > 0"), Guard<"isMask($c)">.it),
  (apply (G_TRUNC GIType<"scalar(bitLength($c))">:$low, $x), (G_ZEXT $d, $low))>;

def any_predicate : Rule<
  (match (G_ICMP i1:$d, $p, GIInts:$c, $x)),
  (apply (G_ICMP $d, (GIValue !if(guarded, "swapped($p)", "inverse($p)")), $x, $c))>;

// Analyses.

def known_bits : Rule<
  (match (G_ADD $d, $x, $y),
         Guard<"(knownZeros($x) | knownZeros($y)) == mask(width($d))", "(knownZeros($x) | knownZeros($y)) >> 1 == mask(width($d) - 1)">.it),
  (apply (G_OR $d, $x, $y))>;

def sign_bits : Rule<
  (match (G_SEXT_INREG $d, $x, $bits), (GIWhere "width($d) <= 16"),
         Guard<"signBits($x) > width($d) - $bits", "signBits($x) >= width($d) - $bits">.it),
  (apply (GIReplaceReg $d, $x))>;

def defined : Rule<
  (match (G_FREEZE $d, $x), Guard<"isDefined($x)">.it),
  (apply (GIReplaceReg $d, $x))>;

def known_undef : Rule<
  (match (G_ADD $d, $x, $y), Guard<"isUndef($y)">.it),
  (apply (G_IMPLICIT_DEF $d))>;

def same_register : Rule<
  (match (G_SUB $d, $x, $y), Guard<"same($x, $y)">.it),
  (apply (G_CONSTANT $d, 0))>;

def unused_carry : Rule<
  (match (G_UADDO $d, $carry, $x, $y), Guard<"uses($carry) == 0">.it),
  (apply (G_ADD $d, $x, $y), (G_IMPLICIT_DEF $carry))>;

// Undef, poison and undefined behaviour.

// Only a value that is one of a few shows this: not one that is fixed, and not undef itself.
def partly_undef : Rule<
  (match (G_ADD i8:$d, $x, 0)),
  !if(guarded, (apply (GIReplaceReg $d, $x)), (apply (G_XOR $d, $x, (G_XOR $x, $x))))>;

def freeze_is_one_value : Rule<
  (match (G_FREEZE $d, (G_IMPLICIT_DEF))),
  !if(guarded, (apply (G_CONSTANT $d, 0)), (apply (G_IMPLICIT_DEF $d)))>;

def flags_of_an_inner_result : Rule<
  (match (G_SELECT i8:$d, i1:$c, (G_ADD $x, 1):$sum, 0), Guard<"!has($sum, NoSWrap) && !has($sum, NoUWrap) && isDefined($x)", "isDefined($x)">.it),
  (apply (G_AND $d, (G_SEXT $c), $sum))>;

def new_division : Rule<
  (match (G_MUL i8:$d, $x, 0), Guard<"isKnownNonZero($x) && isDefined($x)", "isKnownNonZero($x)">.it),
  (apply (G_UREM $d, $x, $x))>;

// The target.

def wide_boolean : Rule<
  (match (G_ICMP i8:$d, ICMP_EQ, $x, $x)),
  (apply (G_CONSTANT $d, (GIValue !if(guarded, "trueValue($d)", "1"))))>;

def byte_order : Rule<
  (match (G_EXTRACT_VECTOR_ELT $d, (G_BITCAST $x), 0), (GIWhere "isInteger($x) && isScalar($x)"), Guard<"!isBigEndian()">.it),
  (apply (G_TRUNC $d, $x))>;

// Lists and masks.

def mapped : Rule<
  (match (G_SEXT $d, (G_BUILD_VECTOR GIVariadic<>:$lanes))),
  !if(guarded, (apply (G_BUILD_VECTOR $d, (G_SEXT $lanes))), (apply (G_BUILD_VECTOR $d, (G_ZEXT $lanes))))>;

def nth : Rule<
  (match (G_EXTRACT_VECTOR_ELT $d, (G_BUILD_VECTOR GIVariadic<>:$lanes), GIInts:$i)),
  (apply (GIReplaceReg $d, (GINth $lanes, !if(guarded, "$i", "$i & 1"))))>;

def shuffle_mask : Rule<
  (match (G_SHUFFLE_VECTOR $d, $x, $y, $mask), (GISameType $d, $x), (GIWhere "lanes($d) <= 4"),
         Guard<"$mask == index", "$mask == index || $mask < 0">.it),
  (apply (GIReplaceReg $d, $x))>;

// Floats.

def float_constant : Rule<
  (match (G_FADD $d, $x, GIFloats:$c), (GIWhere "width($d) <= 32"), Guard<"floatBits($c) == fp(-0.0, $c)", "floatBits($c) == 0">.it),
  (apply (GIReplaceReg $d, $x))>;

def never_nan : Rule<
  (match (G_FCMP i1:$d, FCMP_OEQ, $x, $x), Guard<"isNeverNaN($x)">.it),
  (apply (G_CONSTANT $d, 1))>;

// Memory.

def extend_a_load : Rule<
  (match (G_SEXT $d, (G_LOAD $p, GIMemFills):$load)),
  !if(guarded, (apply (G_SEXTLOAD $d, $p, (GIMemOf $load))), (apply (G_ZEXTLOAD $d, $p, (GIMemOf $load))))>;

def load_twice : Rule<
  !if(guarded, (match (G_AND i8:$d, (G_LOAD $p, GIMemSimple):$load, -1), (GIWhere "isDefined($p)")),
               (match (G_AND i8:$d, (G_LOAD $p):$load, -1), (GIWhere "isDefined($p)"))),
  (apply (G_LOAD GITypeOf<"$d">:$unused, $p, (GIMemOf $load)), (G_LOAD $d, $p, (GIMemOf $load)))>;

def store_fewer_bits : GICombineRule<(defs root:$store),
  (match (G_STORE (G_AND i32:$x, GIInts:$c), $p, (GIMemSize 16)):$store, Guard<"zext($c, 16) == 0xffff", "zext($c, 15) == 0x7fff">.it),
  (apply (G_STORE $x, $p, (GIMemOf $store)))>;

def store_of_undef : GICombineRule<(defs root:$store),
  (match (G_STORE i8:$value, $p, GIMemSimple):$store, (G_IMPLICIT_DEF $value)),
  !if(guarded, (apply (G_STORE (i8 0), $p, (GIMemOf $store))), (apply (GIEraseRoot)))>;

def store_what_was_loaded : GICombineRule<(defs root:$store),
  (match (G_STORE i8:$value, $p, GIMemSimple):$store, (G_LOAD $value, $p, GIMemSimple)),
  !if(guarded, (apply (G_STORE (G_FREEZE $value), $p, (GIMemOf $store))), (apply (GIEraseRoot)))>;

def loads_apart : Rule<
  !if(guarded, (match (G_SUB i8:$d, (G_LOAD $p):$x, $x)), (match (G_SUB i8:$d, (G_LOAD $p), (G_LOAD $p)))),
  (apply (G_CONSTANT $d, 0))>;

def loaded_undef : Rule<
  (match (G_MUL i8:$d, (G_LOAD ?):$x, 2)),
  !if(guarded, (apply (G_FREEZE $once, $x), (G_ADD $d, $once, $once)), (apply (G_ADD $d, $x, $x)))>;

def power_of_two : Rule<
  (match (G_UREM i8:$d, $x, $y), Guard<"isKnownPowerOf2($y)", "isKnownNonZero($y)">.it),
  (apply (G_AND $d, $x, (G_ADD $y, -1)))>;

// Another user of the inner freeze must see what the outer one gives.
def frozen_twice : Rule<
  (match (G_FREEZE $d, (G_FREEZE $x):$inner)),
  !if(guarded, (apply (GIReplaceReg $d, $inner)), (apply (G_FREEZE $d, $x)))>;
