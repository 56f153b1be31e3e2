// Vectors that an instruction takes in another form, as the cases of sub-rules that match $value.

// The amount of a shift of every lane by one constant that is less than its width. A narrow constant
// may have been widened to suit a general register.
defvar is_within_lane = (GICheck "$by >= 0 && $by < width($value)");
defvar LaneShift = [
  (GICase (match (G_DUP $value, $by), is_within_lane), (apply (GIYield (GIImm $by)))),
  (GICase (match (G_DUP $value, (G_ANYEXT $by)), is_within_lane), (apply (GIYield (GIImm $by)))),
  (GICase (match (GICheck "$value >= 0 && $value < width($value)")),
          (apply (GIYield (GIImm $value))))];

def : GIDefine<"hasNoBits(x)", "hasValue(floatBits(x)) ? floatBits(x) == 0 : x == 0">;
defvar ZeroVector = [
  (GICase (match (G_DUP $value, $lane), (GIWhere "hasNoBits($lane)"))),
  (GICase (match (GIWhere "hasNoBits($value)")))];

// The 128-bit register whose high half is $value.
defvar is_half = (GIWhere "size($whole) == 128 && size($value) == 64");
defvar HighHalf = [
  (GICase (match (G_UNMERGE_VALUES ?, $value, $whole, GIThroughCopies), is_half),
          (apply (GIYield $whole))),
  (GICase (match (G_EXTRACT_SUBVECTOR $value, $whole, $first, GIThroughCopies),
                 (GICheck "$first != 0"), is_half),
          (apply (GIYield $whole)))];
