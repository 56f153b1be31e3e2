// The rules of x86-64 for legalization. They are tried before the legalizer's defaults.

include "machine.td"

class Rewrite<dag matched, dag applied> : GIRule<[(GICase matched, applied)]>;

def : GIDefine<"fitsRegister(v)", [{
  isVector(v) && !isScalable(v) && size(v) <= 128 && isPowerOf2(size(v)) && width(v) >= 8 }]>;

// SSE2 shifts all lanes by one amount. It cannot shift bytes, nor bring in the sign of 64 bits.
def Shift : GIOpcodes<[G_SHL, G_LSHR, G_ASHR]>;
def ShiftLanes : GIOpcodes<[G_VSHLI, G_VSRLI, G_VSRAI], Shift>;
defvar IsUniform = (GIWhere "fitsRegister($d) && $by == at($by, 0) && $by >= 0 && $by < width($d)");
defvar Amount = (GIValue "at($by, 0)");
def Words : GIType<"withLanes(withWidth($d, 16), lanes($d) / 2)">;
defvar InWords = (Words (G_BITCAST $a));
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

// The shuffles of dwords and qwords are all legal. Of the others, these are one instruction.
class Shuffle<string source, dag applied> {
  dag Case = (GICase
    (match (G_SHUFFLE_VECTOR $d, $a, $b, $mask), (GISameType $d, $a), (GILet $n, "lanes($d)"),
           (GIWhere "fitsRegister($d) && size($d) == 128 && width($d) <= 16"),
           (GIWhere "$mask < 0 || $mask == " # source)),
    (apply applied));
}
def interleave_lanes : GIRule<[
  Shuffle<"index / 2 + index % 2 * $n", (G_UNPCKL $d, $a, $b)>.Case,
  Shuffle<"index / 2", (G_UNPCKL $d, $a, $a)>.Case,
  Shuffle<"(index + $n) / 2 + index % 2 * $n", (G_UNPCKH $d, $a, $b)>.Case,
  Shuffle<"(index + $n) / 2", (G_UNPCKH $d, $a, $a)>.Case]>;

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

def Lowering : GICombiner<"Lowering", [shift_lanes, gather_bits, interleave_lanes, narrow_saturation,
                                       scale_index, access_pair]>;
