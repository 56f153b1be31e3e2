// Variadic functions whose own variables and calls look like the saving of unnamed arguments. It
// returns 0 if each reads the unnamed ones right.

#define LONGS_7 long a, long b, long c, long d, long e, long f, long g
#define DOUBLES_7 double p, double q, double r, double s, double t, double u, double v
#define SEVEN -1, -1, -1, -1, -1, -1, -1
#define UNNAMED 1L, 0.5, 2L, 1.5, 3L, 4L, 5L, 6L, 7L, 8L, 9L

struct tag { char c[8]; } blank;
struct pair { long low, high; };
struct large { long parts[5]; };
struct triple { double x, y, z; };
struct __attribute__((packed)) quad { long double value; } zero;

int wrong;

__attribute__((noinline)) void check(__builtin_va_list *list) {
  for (long at = 1; at <= 9; at++) {
    wrong |= __builtin_va_arg(*list, long) != at;
    if (at <= 2) wrong |= __builtin_va_arg(*list, double) != at - 0.5;
  }
}

__attribute__((noinline)) void longs(LONGS_7, long h, long i) { wrong |= i != -1; }
__attribute__((noinline)) void quads(DOUBLES_7, double w, long double x) { wrong |= x != -1; }
__attribute__((noinline)) void escape(void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }

#define VARIADIC(name, last, before, after, ...) \
  __attribute__((noinline)) void name(__VA_ARGS__, ...) { \
    __builtin_va_list list; \
    before; \
    __builtin_va_start(list, last); \
    check(&list); \
    after; \
  }

VARIADIC(one, a, , , long a)
VARIADIC(seven, v, , , LONGS_7, DOUBLES_7)
VARIADIC(unaligned_local, tag, escape(&tag), (tag = blank, escape(&tag)), LONGS_7, struct tag tag)
VARIADIC(unaligned_quad, x, escape(&x), (x = zero, escape(&x)), DOUBLES_7, struct quad x)
VARIADIC(passes_long_on, h, longs(SEVEN, -1, h), , LONGS_7, long h)
VARIADIC(passes_quad_on, x, quads(SEVEN, -1, x), , DOUBLES_7, long double x)
VARIADIC(pair_on_stack, pair, , , LONGS_7, struct pair pair)
VARIADIC(wide_on_stack, wide, , , LONGS_7, __int128 wide)
VARIADIC(triple_on_stack, triple, , , DOUBLES_7, struct triple triple)
VARIADIC(int_on_stack, i, , , LONGS_7, long h, char byte, int i)
VARIADIC(by_address, large, escape(&large), , LONGS_7, struct large large)
VARIADIC(dynamic_frame, a, escape(__builtin_alloca(-a)), , long a)

int main(void) {
  one(-1, UNNAMED);
  seven(SEVEN, SEVEN, UNNAMED);
  unaligned_local(SEVEN, blank, UNNAMED);
  unaligned_quad(SEVEN, zero, UNNAMED);
  passes_long_on(SEVEN, -1, UNNAMED);
  passes_quad_on(SEVEN, -1, UNNAMED);
  pair_on_stack(SEVEN, (struct pair){-1, -1}, UNNAMED);
  wide_on_stack(SEVEN, -1, UNNAMED);
  triple_on_stack(SEVEN, (struct triple){-1, -1, -1}, UNNAMED);
  int_on_stack(SEVEN, -1, -1, -1, UNNAMED);
  by_address(SEVEN, (struct large){{-1}}, UNNAMED);
  dynamic_frame(-32, UNNAMED);
  return wrong;
}
