// Structures that are passed by value, and are larger or more aligned than a call's frame allows.
struct __attribute__((aligned(64))) aligned { long words[8]; };
struct large { char bytes[100000]; };
static struct aligned aligned = {{11, 12, 13, 14, 15, 16, 17, 18}};
static struct large large = {{[0] = 1, [99999] = 2}};

__attribute__((weak)) long misalignment(int before, struct aligned it) {
  void *volatile address = &it;
  return (long)address & 63;
}

__attribute__((weak)) long unnamed(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  return __builtin_va_arg(list, struct aligned).words[1];
}

__attribute__((weak)) long ends(long a, long b, long c, long d, long e, long f, long g,
                                struct large it, long h) {
  return it.bytes[0]++ + it.bytes[99999] + g + h;
}

__attribute__((weak)) int is_wrong(void) {
  return misalignment(0, aligned) != 0 || unnamed(1, aligned) != 12;
}

int main(void) {
  for (int words = 1; words < 9; words++) {
    long shift[words];
    long *volatile kept = shift;
    if (is_wrong()) return 1;
  }
  // The stack would run out if a copy stayed on it.
  for (int round = 0; round < 3000; round++)
    if (ends(0, 0, 0, 0, 0, 0, 10, large, 100) != 113) return 2;
  return 0;
}
