// Operands whose last step an instruction can do itself, as the cases of sub-rules that match $value.

// A shifted or extended operand makes an instruction slower, so it must save the other one.
defvar is_worth_folding = (GIWhere "uses($value) == 1 || hasFeature('optsize')");

// A register, and the code for a shift of it by a constant. Only logic can rotate.
class Shifted<IntWidth width, bit rotates> {
  defvar shifts = !listconcat([G_SHL, G_LSHR, G_ASHR], !if(rotates, [G_ROTR], []));
  list<dag> Cases = !foreach(kind, !range(shifts), (GICase
    (match !setdagop((ops width.Type:$value, $x, (G_CONSTANT $by)), shifts[kind]),
           (GICheck "$by >= 0 && $by < " # width.Bits), is_worth_folding),
    (apply (GIYield $x, !if(kind, (GIExpr "$by + " # !mul(kind, 64)), (GIImm $by))))));
}

// A way for $wide to be the low 8, 16 or 32 bits of $x, extended. `size` gives 0, 1 or 2 for those.
class Extension<dag matched, bit signed, string size = "2", bit is_in_place = false> {
  dag Match = matched;
  int Signed = signed;
  string Size = size;
  // Whether $x is as wide as $wide.
  bit IsInPlace = is_in_place;
}
class Extensions<ValueType type> {
  defvar is_part = (GICheck "width($x) == 8 || width($x) == 16 || width($x) == 32");
  list<Extension> All = [
    Extension<(match (G_SEXT type:$wide, $x), is_part), true, "width($x) >> 4">,
    Extension<(match (G_ZEXT type:$wide, $x), is_part), false, "width($x) >> 4">,
    Extension<(match (G_SEXT_INREG type:$wide, $x, $from),
                     (GICheck "$from == 8 || $from == 16 || $from == 32")), true, "$from >> 4", true>,
    Extension<(match (G_AND type:$wide, $x, (G_CONSTANT $mask)),
                     (GICheck "$mask == 0xff || $mask == 0xffff || $mask == 0xffffffff")),
              false, "($mask > 0xff) + ($mask > 0xffff)", true>];
}
defvar WordExtensions = [
  Extension<(match (G_SEXT $wide, i32:$x)), true>,
  Extension<(match (G_ZEXT $wide, i32:$x)), false>,
  Extension<(match (G_SEXT_INREG i64:$wide, $x, 32)), true, is_in_place = true>,
  Extension<(match (G_AND i64:$wide, $x, (G_CONSTANT 0xffffffff))), false, is_in_place = true>];

// The operand that yields the W register that is $x, or else its low half.
class LowWord<bit is_half> {
  dag Operand = !if(is_half, (GIYield (GPR32 (COPY (sub_32 $x)))), (GIYield $x));
}

// The same conditions, with the result of the first instruction called `name`.
class Defining<string name, dag matched> {
  dag Match = !setdagarg(matched, 0, !setdagname(!getdagarg<dag>(matched, 0), 0, name));
}

// A W register, and the code for its extension and a shift of up to four bits.
class ExtendedBy<IntWidth width, Extension way, bit shifts> {
  defvar matched = !if(shifts,
    !con((match (G_SHL $value, $wide, (G_CONSTANT $by)), (GICheck "$by >= 0 && $by <= 4")), way.Match),
    Defining<"value", way.Match>.Match);
  defvar encoded = !mul(way.Signed, 32) # " | (" # way.Size # ") << 3" # !if(shifts, " | $by", "");
  dag Case = (GICase !con(matched, (match is_worth_folding)),
    (apply !con(LowWord<!and(way.IsInPlace, !eq(width.Bits, 64))>.Operand,
                (GIYield (GIExpr encoded)))));
}
class Extended<IntWidth width> {
  list<dag> Cases = !listflatten(!foreach(shifts, [true, false],
    !foreach(way, Extensions<width.Type>.All, ExtendedBy<width, way, shifts>.Case)));
}

// What a conditional select can do to its second register. Each yields the register that the
// instruction turns into $value, which is the zero register for the constants 1 and -1.
class Changed<IntWidth width> {
  defvar T = width.Type;
  defvar source = (apply (GIYield $x));
  defvar zero = (apply (GIYield width.Zero));
  defvar is_as_wide = (GICheck "width($value) == " # width.Bits);
  list<dag> Incremented = !listconcat(
    [(GICase (match (GICheck "$value == 1"), is_as_wide), zero),
     (GICase (match (G_ADD T:$value, $x, 1)), source)],
    !if(!eq(width.Bits, 64), [(GICase (match (G_PTR_ADD T:$value, $x, 1)), source)], []));
  list<dag> Inverted = [
    (GICase (match (GICheck "$value == -1"), is_as_wide), zero),
    (GICase (match (G_XOR T:$value, $x, -1)), source)];
  list<dag> Negated = [(GICase (match (G_SUB T:$value, 0, $x)), source)];
}
