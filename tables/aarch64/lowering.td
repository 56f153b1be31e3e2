// AArch64's own rules for legalization. They are tried before the legalizer's defaults, and on the
// legal forms for which legal.td has a GICustom.

include "prelude/Prelude.td"

def AArch64 : Target;
include "features.td"
include "registers.td"
include "shapes.td"
include "instructions/generic.td"
include "instructions/integer.td"
include "instructions/control.td"
include "instructions/memory.td"
include "instructions/float.td"
include "instructions/vector.td"

class Rewrite<dag matched, dag applied> : GIRule<[(GICase matched, applied)]>;

def : GIDefine<"fillsRegister(v)", [{
  isVector(v) && !isScalable(v) && (size(v) == 64 || size(v) == 128) && width(v) >= 8 }]>;

// ---- Shuffles. One that has no instruction of its own is selected as a look-up of bytes.

// Lane `index` of the result is lane `source` of `$a` and `$b` together, or is undefined.
class Shuffle<string source, dag applied, string condition = "1"> {
  dag Case = (GICase
    (match (G_SHUFFLE_VECTOR $d, $a, $b, $mask), (GISameType $d, $a), (GILet $n, "lanes($d)"),
           (GILet $first, "at($mask, 0)"),
           (GIWhere "fillsRegister($d) && (" # condition # ")"),
           (GIWhere "$mask < 0 || $mask == (" # source # ")")),
    applied);
}

// A permutation of two vectors, which may also be given one vector twice.
class Permutation<Instruction opcode, string source> : GIRule<[
  Shuffle<source, (apply (opcode $d, $a, $b))>.Case,
  Shuffle<"(" # source # ") % $n", (apply (opcode $d, $a, $a))>.Case]>;

def shuffle_nothing : GIRule<[Shuffle<"index", (apply (GIReplaceReg $d, $a))>.Case]>;
def zip_low : Permutation<G_ZIP1, "index / 2 + index % 2 * $n">;
def zip_high : Permutation<G_ZIP2, "(index + $n) / 2 + index % 2 * $n">;
def unzip_even : Permutation<G_UZP1, "2 * index">;
def unzip_odd : Permutation<G_UZP2, "2 * index + 1">;
def transpose_even : Permutation<G_TRN1, "index - index % 2 + index % 2 * $n">;
def transpose_odd : Permutation<G_TRN2, "index - index % 2 + 1 + index % 2 * $n">;

class Reversal<Instruction opcode, int part> : GIRule<[
  Shuffle<"index ^ (" # part # " / width($d) - 1)", (apply (opcode $d, $a)),
          "width($d) < " # part>.Case]>;
def reverse_in_16 : Reversal<G_REV16, 16>;
def reverse_in_32 : Reversal<G_REV32, 32>;
def reverse_in_64 : Reversal<G_REV64, 64>;
def reverse_all : GIRule<[Shuffle<"$n - 1 - index",
  (apply (G_REV64 GITypeOf<"$d">:$halves, $a), (G_EXT $d, $halves, $halves, (i32 8))),
  "size($d) == 128 && width($d) < 64">.Case]>;

defvar FirstByte = (i32 (GIValue "$first * width($d) / 8"));
def slide : GIRule<[
  Shuffle<"$first + index", (apply (G_EXT $d, $a, $b, FirstByte)), "$first > 0 && $first < $n">.Case,
  Shuffle<"($first + index) % $n", (apply (G_EXT $d, $a, $a, FirstByte)),
          "$first > 0 && $first < $n">.Case]>;

def repeat_inserted : Rewrite<
  (match (G_SHUFFLE_VECTOR $d, (G_INSERT_VECTOR_ELT ?, $x, 0), ?, $mask),
         (GIWhere "fillsRegister($d) && $mask <= 0")),
  (apply (G_DUP $d, $x))>;

// The instruction takes a lane of a full register.
def LaneBits : GIVariable<(ins 8, 16, 32, 64)>;
def RepeatLane : GIOpcodes<[G_DUPLANE8, G_DUPLANE16, G_DUPLANE32, G_DUPLANE64], LaneBits>;
defvar IsLaneOfA = "$first >= 0 && $first < $n && width($d) == LaneBits";
def repeat_lane : GIRule<[
  Shuffle<"$first", (apply (RepeatLane $d, $a, (i64 $first))), IsLaneOfA # " && size($d) == 128">.Case,
  Shuffle<"$first", (apply (G_CONCAT_VECTORS GIType<"withLanes($d, 2 * lanes($d))">:$full, $a, $a),
                           (RepeatLane $d, $full, (i64 $first))), IsLaneOfA>.Case]>;

// ---- Other vectors.

def repeat_scalar : Rewrite<
  (match (G_BUILD_VECTOR $d, $x, GIVariadic<>:$others), (GIWhere [{
           fillsRegister($d) && !isConstant($x) && opcode($x) != G_FCONSTANT
           && opcode($x) != G_IMPLICIT_DEF && same($x, $others) }])),
  (apply (G_DUP $d, $x))>;

def ShiftRight : GIOpcodes<[G_LSHR, G_ASHR]>;
def ShiftLanes : GIOpcodes<[G_VLSHR, G_VASHR], ShiftRight>;
def shift_lanes : Rewrite<
  (match (ShiftRight $d, $a, GIInts:$by),
         (GIWhere "fillsRegister($d) && $by == at($by, 0) && $by > 0 && $by < width($d)")),
  (apply (ShiftLanes $d, $a, (GIValue "at($by, 0)")))>;

def Extend : GIOpcodes<[G_SEXT, G_ZEXT]>;
def LongProduct : GIOpcodes<[G_SMULL, G_UMULL], Extend>;
def long_product : Rewrite<
  (match (G_MUL $d, (Extend $a), (Extend $b)), (GISameType $a, $b),
         (GIWhere "size($d) == 128 && size($a) == 64 && fillsRegister($a)")),
  (apply (LongProduct $d, $a, $b))>;

// ---- Scalars.

// The translator scales an index by a product. Where no combiner runs, addresses want a shift.
def scale_index : Rewrite<
  (match (G_MUL i64:$d, $a, (G_CONSTANT $c)), (GIWhere "$c > 1 && isPowerOf2($c)")),
  (apply (G_SHL $d, $a, (i64 (GIValue "ctz($c)"))))>;

// Only the vector registers can count bits.
let Predicates = [MayUseVectors] in
def count_ones : GIRule<[
  (GICase (match (G_CTPOP i64:$d, i64:$a)),
          (apply (G_BITCAST v8i8:$bytes, $a), (G_CTPOP v8i8:$counts, $bytes),
                 (G_VECREDUCE_ADD i8:$sum, $counts), (G_ZEXT $d, $sum))),
  (GICase (match (G_CTPOP i32:$d, i32:$a)),
          (apply (G_CTPOP i64:$sum, (i64 (G_ZEXT $a))), (G_TRUNC $d, $sum)))]>;

// The operand of PRFM: whether it is for a store or for code, the level of cache, and whether the
// data is read only once.
def prefetch_hint : Rewrite<
  (match (G_PREFETCH $address, $writes, $locality, $is_data)),
  (apply (G_AARCH64_PREFETCH
    (GIValue "$writes << 4 | ($is_data == 0) << 3 | ($locality == 0 ? 1 : (3 - $locality) << 1)"),
    $address))>;

// Only a pair of exclusive accesses is atomic in all 128 bits.
defvar IsAtomic = (GIMemOrdering GIUnordered, GIMonotonic, GIAcquire, GIRelease, GISeqCst);
def access_pair : GIRule<[
  (GICase (match (G_LOAD i128:$d, $at, GIMemFills, (GIMemAlign 16), IsAtomic)),
          (apply (G_ATOMIC_CMPXCHG $d, $at, (i128 0), (i128 0)))),
  (GICase (match (G_STORE i128:$x, $at, GIMemFills, (GIMemAlign 16), IsAtomic)),
          (apply (G_ATOMICRMW_XCHG i128:$old, $at, $x)))]>;

def Lowering : GICombiner<"Lowering", [
  repeat_inserted, shuffle_nothing, repeat_lane, reverse_in_16, reverse_in_32, reverse_in_64, slide,
  zip_low, zip_high, unzip_even, unzip_odd, transpose_even, transpose_odd, reverse_all,
  repeat_scalar, shift_lanes, long_product, scale_index, count_ones, prefetch_hint, access_pair]>;
