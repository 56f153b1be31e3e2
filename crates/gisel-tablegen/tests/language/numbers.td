assert !eq(!add(1, 2, 3), 6), "add";
assert !eq(!sub(1, 3), -2), "sub";
assert !eq(!mul(2, -3, 4), -24), "mul";
assert !eq(!div(-7, 2), -3), "division truncates";
assert !eq(!and(0xff, 0b1010, 14), 10), "and";
assert !eq(!or(1, 2, 8), 11), "or";
assert !eq(!xor(5, 1, 2), 6), "xor";
assert !eq(!shl(1, 63), -9223372036854775808), "shl";
assert !eq(!sra(-8, 1), -4), "sra";
assert !eq(!srl(-1, 60), 15), "srl";
assert !eq(!logtwo(1023), 9), "logtwo";
assert !and(!not(0), !not(!not(7))), "not";
assert !eq(0xffffffffffffffff, -1), "hexadecimal wraps";
assert !eq(18446744073709551615, -1), "decimal wraps";
assert !eq(+5, 5), "sign";
assert !and(!lt(-1, 0), !le(1, 1), !gt(0b10, 1), !ge(true, false), !ne(1, 2)), "comparisons";
assert !and(!lt("a", "b"), !gt("ab", "a"), !eq("x", [{x}])), "strings compare";

class Sign<int n> {
  string Word = !cond(!lt(n, 0): "minus", !eq(n, 0): "zero", true: "plus");
  // The branch that is not taken is never evaluated.
  int Inverse = !if(n, !div(100, n), 0);
  bit Small = !and(!ne(n, 0), !gt(!div(100, n), 10));
  int Known = !initialized(n);
}
def 0sign : Sign<0>;
def Negative : Sign<-4>;
assert !eq(!strconcat(0sign.Word, Negative.Word), "zerominus"), "cond";
assert !eq(!add(0sign.Inverse, Negative.Inverse, 0sign.Small), -25), "short circuits";
assert !not(!initialized(?)), "initialized";
