// What gcc's extensions to C ask of a back end.
#include <setjmp.h>

static volatile int sink;
static jmp_buf back;

__attribute__((weak)) long labels(void) {
  sink = 1;
first:
  sink = 2;
second:
  sink = 3;
  return (char *)&&second - (char *)&&first;
}

__attribute__((weak)) int hidden(int value) {
  __asm__ volatile("" : "+rm"(value));
  __asm__ volatile("" : "+g"(value));
  return value;
}

__attribute__((weak)) void leave(int a, int b) { longjmp(back, 1); }

// What is computed after `setjmp` must not take the slot of a value that is needed when it returns again.
__attribute__((weak)) int twice(int value) {
  int a = hidden(value), b = hidden(value + 1), c = hidden(value + 2);
  if (setjmp(back)) return a + b + c;
  int d = hidden(70), e = hidden(80), f = hidden(90);
  leave(hidden(d + e), f);
  return 0;
}

int main(void) { return labels() <= 0 ? 1 : hidden(7) != 7 ? 2 : twice(1) != 6 ? 3 : 0; }
