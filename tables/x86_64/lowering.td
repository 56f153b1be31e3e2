// The rules of x86-64 for legalization. They are tried before the legalizer's defaults.

include "machine.td"

class Rewrite<dag matched, dag applied> : GIRule<[(GICase matched, applied)]>;

def Same : GITypeOf<"$d">;

def : GIDefine<"fitsRegister(v)", [{
  isVector(v) && !isScalable(v) && size(v) <= 128 && isPowerOf2(size(v)) && width(v) >= 8 }]>;

// SSE2 shifts all lanes by one amount. It cannot shift bytes, nor bring in the sign of 64 bits.
def Shift : GIOpcodes<[G_SHL, G_LSHR, G_ASHR]>;
def ShiftLanes : GIOpcodes<[G_VSHLI, G_VSRLI, G_VSRAI], Shift>;
defvar IsUniform = (GIWhere "fitsRegister($d) && $by == at($by, 0) && $by >= 0 && $by < width($d)");
defvar Amount = (GIValue "at($by, 0)");
def Words : GIType<"withLanes(withWidth($d, 16), lanes($d) / 2)">;
// Poison in one byte must not spoil its neighbour.
defvar InWords = (Words (G_BITCAST (Same (G_FREEZE $a))));
defvar OfBytes = (GIWhere "width($d) == 8 && lanes($d) > 2");
def shift_lanes : GIRule<[
  (GICase (match (Shift $d, $a, GIInts:$by), IsUniform,
                 (GIWhere "width($d) == 16 || width($d) == 32 || width($d) == 64 && Shift != G_ASHR")),
          (apply (ShiftLanes $d, $a, Amount))),
  (GICase (match (G_SHL $d, $a, GIInts:$by), IsUniform, OfBytes),
          (apply (G_AND $d, (G_BITCAST (Words (G_VSHLI InWords, Amount))), (GIValue "255 << $by")))),
  (GICase (match (G_LSHR $d, $a, GIInts:$by), IsUniform, OfBytes),
          (apply (G_AND $d, (G_BITCAST (Words (G_VSRLI InWords, Amount))), (GIValue "255 >> $by")))),
  // The sign has moved down with the rest, and a subtraction spreads it.
  (GICase (match (G_ASHR $d, $a, GIInts:$by), IsUniform, (GIWhere "width($d) == 8 || width($d) == 64"),
                 (GILet $sign, "1 << (width($d) - 1 - $by)")),
          (apply (G_SUB $d, (G_XOR (G_LSHR $a, $by), $sign), $sign)))]>;

// Lanes of one bit are gathered from the signs of wider ones. There is no such instruction for words.
def Signs : GIType<"withWidth($a, lanes($a) == 2 ? 64 : lanes($a) == 4 ? 32 : 8)">;
def gather_bits : Rewrite<
  (match (G_BITCAST $d, $a),
         (GIWhere "isScalar($d) && isVector($a) && width($a) == 1 && isPowerOf2(lanes($a)) && lanes($a) <= 16")),
  (apply (G_TRUNC $d, (i32 (G_MOVMSK (Signs (G_SEXT $a))))))>;

// A vector that is being built a lane at a time is better left to become one G_BUILD_VECTOR.
def insert_by_shuffle : Rewrite<
  (match (G_INSERT_VECTOR_ELT $d, $a, $x, GIInts:$at), (GIWhere [{
           !isScalable($d) && isPowerOf2(lanes($d)) && isPowerOf2(width($d)) && width($d) >= 8 && width($d) <= 64
           && $at >= 0 && $at < lanes($d)
           && opcode($a) != G_IMPLICIT_DEF && opcode($a) != G_BUILD_VECTOR }])),
  (apply (G_INSERT_VECTOR_ELT Same:$first, (G_IMPLICIT_DEF), $x, (i64 0)),
         (G_SHUFFLE_VECTOR $d, $a, $first, (GIValue "index == $at ? lanes($d) : index")))>;

// There are only signed conversions.
def convert_nonnegative : Rewrite<
  (match (G_UITOFP $d, $a), (GIWhere "width($a) >= 32 && (has($d, NonNeg) || leadingZeros($a) > 0)")),
  (apply (G_SITOFP $d, $a))>;

// MINSD and MAXSD give their second input if either is a NaN.
def Extreme : GIOpcodes<[G_FMINNUM, G_FMAXNUM]>;
def Wins : GIVariable<(ins FCMP_OLT, FCMP_OGT), Extreme>;
def Truth : GIType<"withWidth($d, 1)">;
def float_extreme : Rewrite<
  (match (Extreme $d, $a, $b), (GIWhere "width($d) == 32 || width($d) == 64")),
  (apply (G_FREEZE $x, $a), (G_FREEZE $y, $b), (G_SELECT $winner, (Truth (G_FCMP Wins, $y, $x)), $y, $x),
         (G_SELECT $d, (Truth (G_FCMP FCMP_UNO, $x, $x)), $y, $winner))>;

// Only bytes and words can be subtracted with saturation, and C has widened them first.
def Lane : GIElementOf<"$a">;
def narrow_saturation : Rewrite<
  (match (G_USUBSAT $d, (G_ZEXT $a), (G_BUILD_VECTOR $x, GIVariadic<>:$others)),
         (GIWhere "fitsRegister($a) && width($a) <= 16 && same($x, $others)")),
  (apply (G_TRUNC Lane:$least, (G_UMIN $x, (GIValue "mask(width($a))"))),
         (G_ZEXT $d, (G_USUBSAT $a, (GITypeOf<"$a"> (G_SPLAT_VECTOR $least)))))>;

// Such a product is mostly an index. LEA multiplies it by 3, 5 or 9, and the address does the rest.
def scale_index : Rewrite<
  (match (G_MUL i64:$d, $a, GIInts:$c), (GILet $by, "ctz($c)"), (GILet $odd, "$c >> $by"),
         (GIWhere "$c > 0 && $by >= 1 && $by <= 3 && ($odd == 3 || $odd == 5 || $odd == 9)")),
  (apply (G_SHL $d, (G_MUL $a, $odd), (i8 $by)))>;

// CMPXCHG16B is the only atomic access of 128 bits.
defvar IsAtomic = (GIMemOrdering GIUnordered, GIMonotonic, GIAcquire, GIRelease, GISeqCst);
let Predicates = [HasCX16] in
def access_pair : GIRule<[
  (GICase (match (G_LOAD i128:$d, $at, GIMemFills, (GIMemAlign 16), IsAtomic)),
          (apply (G_ATOMIC_CMPXCHG $d, $at, (i128 0), (i128 0)))),
  (GICase (match (G_STORE i128:$x, $at, GIMemFills, (GIMemAlign 16), IsAtomic)),
          (apply (G_ATOMICRMW_XCHG i128:$old, $at, $x)))]>;

def Lowering : GICombiner<"Lowering", [
  shift_lanes, gather_bits, insert_by_shuffle, convert_nonnegative, float_extreme, narrow_saturation,
  scale_index, access_pair]>;
