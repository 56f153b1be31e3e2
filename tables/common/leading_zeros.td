// The definitions that leave only zeros in $value above its low `count` bits. A load is not matched,
// as it stays where it is.
class FitsUnsigned<int count> {
  defvar fits = (GICheck "isUInt<" # count # ">($c)");
  list<dag> Matches = [
    (match (G_CONSTANT $value, $c), fits),
    (match (G_AND $value, ?, (G_CONSTANT $c)), fits),
    (match (G_LSHR $value, ?, (G_CONSTANT $c)),
           (GICheck "$c >= 0 && $c < width($value) && width($value) - $c <= " # count)),
    (match (G_ZEXT $value, $x), (GICheck "width($x) <= " # count)),
    (match (G_ASSERT_ZEXT $value, ?, $from), (GICheck "$from <= " # count)),
    (match (GIWhere "opcode($value) == G_ZEXTLOAD && width(memoryType($value)) <= " # count))];
}
