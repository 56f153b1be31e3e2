// A register, and the one bit of it that decides whether $value, an `and`, is zero.

// A way for $value to test bit `place` of $x, which has one of these widths.
class BitSource<dag matched, string place, list<int> sizes> {
  dag Match = matched;
  string Place = place;
  list<int> Sizes = sizes;
}

defvar kept_bit = "countr_zero<uint64_t>($mask)";
defvar keeps_one_bit =
  (GICheck "has_single_bit<uint64_t>($mask & maskTrailingOnes<uint64_t>(width($value)))");

// $x comes to the `and` by `steps`, which nothing else needs.
class BitThrough<dag steps, string place, list<int> sizes> : BitSource<
  !con((match (G_AND $value, $a, (G_CONSTANT $mask)), (GIHasOneUse $a)), steps), place, sizes>;
class BitShifted<dag steps, string sign, list<int> sizes = [32, 64]> : BitThrough<
  !con(steps, (match (GICheck "isUInt<6>($by)"))), kept_bit # sign # "$by", sizes>;

def RightShift : GIOpcodes<[G_LSHR, G_ASHR]>;
def AnyExtension : GIOpcodes<[G_ANYEXT, G_ZEXT, G_SEXT]>;

defvar BitCopies = [
  BitShifted<(match (G_TRUNC $a, (RightShift GPR:$x, (G_CONSTANT $by)):$moved), (GIHasOneUse $moved)),
             " + ", [64]>,
  BitShifted<(match (RightShift $a, GPR:$x, (G_CONSTANT $by))), " + ">,
  BitShifted<(match (G_SHL $a, GPR:$x, (G_CONSTANT $by))), " - ">,
  BitThrough<(match (AnyExtension $a, GPR:$x)), kept_bit, [32]>,
  BitSource<(match (G_AND $value, $x, (G_CONSTANT $mask))), kept_bit, [32, 64]>];
defvar BitInversions = [
  BitThrough<(match (G_XOR $a, $x, (G_CONSTANT $flips)), (GICheck "($flips & $mask) != 0")),
             kept_bit, [32, 64]>];

// TBZW takes the bits below 32, and TBZX the others.
class BitIn<BitSource source, int size, bit is_high> {
  defvar place = "(" # source.Place # ")";
  defvar fits = !cond(
    is_high: "width($x) == 64 && " # place # " >= 32 && " # place # " < 64",
    !eq(size, 64): "width($x) == 64 && isUInt<5>" # place,
    true: "width($x) <= 32 && " # place # " >= 0 && " # place # " < width($x)");
  list<dag> Cases = !if(!and(is_high, !ne(size, 64)), [], [(GICase
    !con(source.Match, (match keeps_one_bit, (GICheck fits))),
    (apply !con(LowWord<!and(!eq(size, 64), !not(is_high))>.Operand, (GIYield (GIExpr place)))))]);
}
class TestedBit<list<BitSource> sources, IntWidth width> {
  list<dag> Cases = !listflatten(!foreach(source, sources, !listflatten(
    !foreach(size, source.Sizes, BitIn<source, size, !eq(width.Bits, 64)>.Cases))));
}
