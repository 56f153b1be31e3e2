// Calls that must not take stack, directly and through a pointer, from frames that save registers.
static long even(long left, long sum);
static long (*volatile next)(long, long) = even;

__attribute__((weak)) long touch(volatile char *bytes, long value) { return bytes[0] = value & 1; }

__attribute__((noinline)) static long odd(long left, long sum) {
  volatile char large[5000];
  long (*callee)(long, long) = next;
  sum += touch(large, left);
  __attribute__((musttail)) return callee(left - 1, sum);
}

__attribute__((noinline)) static long even(long left, long sum) {
  if (left == 0) return sum;
  __attribute__((musttail)) return odd(left - 1, sum + 2);
}

int main(void) { return even(1000000, 0) != 1500000; }
