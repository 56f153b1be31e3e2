// The amount of a shift that reads only its low `count` bits. The cases leave out the masks, sums and
// extensions that do not change those bits.

class ShiftAmount<int count> {
  defvar low = !sub(!shl(1, count), 1);
  defvar keeps_low = (GICheck "($mask & " # low # ") == " # low);
  defvar is_wide = (GICheck "$from >= " # count);
  defvar is_multiple = (GICheck "($c & " # low # ") == 0");

  // Each makes $value from $x. A longer one comes before one that starts like it.
  defvar narrowed = [
    (match (G_AND $value, (G_SEXT_INREG $x, $from), (G_CONSTANT $mask)), keeps_low, is_wide),
    (match (G_AND $value, $x, (G_CONSTANT $mask)), keeps_low),
    (match (G_SEXT_INREG $value, $x, $from), is_wide)];
  defvar is_wide_source = (GICheck "width($x) >= " # count);
  defvar twice = [
    (match (G_AND $value, (G_ADD $x, (G_CONSTANT $c)), (G_CONSTANT $mask)), keeps_low, is_multiple),
    (match (G_AND $value, (G_AND $x, (G_CONSTANT $mask)), (G_CONSTANT $outer)), keeps_low,
           (GICheck "($outer & " # low # ") == " # low)),
    (match (G_ZEXT $value, (G_AND $x, (G_CONSTANT $mask))), keeps_low, is_wide_source)];
  defvar once = [
    (match (G_ADD $value, $x, (G_CONSTANT $c)), is_multiple),
    (match (G_ZEXT $value, $x), is_wide_source),
    (match (G_SEXT $value, $x), is_wide_source)];

  // In the low bits, `64 - y` is `-y` and `63 - y` is `~y`, which need no constant.
  defvar is_complement = (GICheck "($c & " # low # ") == " # low);
  defvar difference = (match (G_SUB $x, (G_CONSTANT $c), $y), (GIHasOneUse $x));
  defvar direct = (match (G_SUB $value, (G_CONSTANT $c), $y), (GIHasOneUse $value));
  defvar differences = !listconcat(!foreach(step, narrowed, !con(step, difference)), [direct]);

  list<dag> Cases = !listconcat(
    !foreach(matched, differences,
             (GICase !con(matched, (match is_multiple)), (apply (GIYield (SUB X0, $y))))),
    !foreach(matched, differences,
             (GICase !con(matched, (match is_complement)), (apply (GIYield (XORI $y, -1))))),
    !foreach(matched, !listconcat(twice, narrowed, once), (GICase matched, (apply (GIYield $x)))),
    [(GICase (apply (GIYield $value)))]);
}
