// A function that asks about its callers is told what they are told of themselves.
#include <stdarg.h>

static void *frames[2], *returns[2];
static volatile int calls;

__attribute__((noinline)) static int inner(void) {
  return __builtin_frame_address(1) != frames[1] || __builtin_return_address(1) != returns[1] ||
         __builtin_frame_address(2) != frames[0] || __builtin_return_address(2) != returns[0];
}

// Its saved arguments lie above its frame record on some targets.
__attribute__((noinline)) static int middle(int count, ...) {
  va_list list;
  va_start(list, count);
  frames[1] = __builtin_frame_address(0);
  returns[1] = __builtin_return_address(0);
  int status = inner() + (va_arg(list, int) != 7);
  va_end(list);
  return status;
}

// It has no frame, and its two calls return to different places.
__attribute__((noinline)) static char *leaf(void) {
  calls++;
  return __builtin_return_address(0);
}

int main(void) {
  frames[0] = __builtin_frame_address(0);
  int apart = leaf() != leaf();
  returns[0] = __builtin_return_address(0);
  return middle(1, 7) + !apart;
}
