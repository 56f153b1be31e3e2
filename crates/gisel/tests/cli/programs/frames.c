// Frames of every shape, branches that do not reach, and atomics of every width. It exits with 0.

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))
#define CHECK(it) ((it) ? (void)0 : (fprintf(stderr, "line %d\n", __LINE__), exit(1)))
#define TIMES_8(it) it it it it it it it it

static void *volatile escaped;
static volatile long one = 1;

KEPT static void fill(void *to, long count) {
  escaped = to;
  for (long at = 0; at < count; at += 997) ((volatile char *)to)[at] = at;
}

// The arguments on the stack lie beyond the array, and so does the second array.
#define WITH_ARRAY(name, bytes, alignment, moving)                                                    \
  KEPT long name(long a, long b, long c, long d, long e, long f, long g, long h, char i, long j,      \
                 double k) {                                                                          \
    _Alignas(alignment) char first[bytes];                                                            \
    volatile short second[bytes / 2 + 3];                                                             \
    volatile float small = k;                                                                         \
    second[bytes / 2] = j, second[1] = i;                                                             \
    for (int round = 0; round < 3 * moving; round++) {                                                \
      char more[bytes * one + round];                                                                 \
      fill(more, sizeof more);                                                                        \
      CHECK((long)escaped % 16 == 0);                                                                 \
    }                                                                                                 \
    fill(first, bytes);                                                                               \
    CHECK((long)escaped % alignment == 0);                                                            \
    return a + b + c + d + e + f + g + h + i * j + second[bytes / 2] * second[1] + (k + small);       \
  }
#define SIZES(X, name, alignment, moving)                                                             \
  X(name##_small, 40, alignment, moving) X(name##_medium, 600, alignment, moving)                     \
  X(name##_pages, 40000, alignment, moving) X(name##_huge, 17000000, alignment, moving)
#define SHAPES(X) SIZES(X, plain, 1, 0) SIZES(X, aligned, 256, 0) SIZES(X, moving, 1, 1) SIZES(X, both, 8192, 1)
SHAPES(WITH_ARRAY)

// More values of each kind live across a call than it keeps.
typedef int vector __attribute__((vector_size(16)));
#define VALUES(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DECLARE(n) long integer##n = n * one; Float number##n = zero + (int)(n * one);
#define ADD(n) sum += integer##n * one, total += number##n;
#define PRESSED(name, type, inner, lane)                                                              \
  KEPT long name(void) {                                                                              \
    typedef type Float;                                                                               \
    Float zero = {0}, total = zero;                                                                   \
    VALUES(DECLARE)                                                                                   \
    long sum = inner;                                                                                 \
    VALUES(ADD)                                                                                       \
    return sum + total lane;                                                                          \
  }
PRESSED(with_floats, float, (fill(0, one - 1), 0), )
PRESSED(with_doubles, double, with_floats(), )
PRESSED(with_vectors, vector, with_doubles(), [3])
PRESSED(with_doubles_again, double, with_vectors(), )

// No test of a bit reaches over 32 KB.
KEPT long far(long bits) {
  volatile int count = 0;
  do {
    if (bits & 1L << 40) { TIMES_8(TIMES_8(TIMES_8(TIMES_8(count++;)))) }
  } while ((bits >>= 1) & 4);
  return count;
}

KEPT double sum_of(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) sum += va_arg(list, long), sum += va_arg(list, double);
  va_end(list);
  return sum;
}

// For AArch64, clang states the alignment of these on the stack.
typedef struct { long double parts[3]; } Triple;
KEPT long double last_of(Triple a, Triple b, double c, double d, double e, Triple f) { return f.parts[2] + e; }

static jmp_buf place;
KEPT void leave(void) { with_vectors(), longjmp(place, 1); }
KEPT long come_back(void) {
  volatile char room[40000];
  long kept = room[39999] = 7 * one;
  if (!setjmp(place)) leave();
  return kept + room[39999];
}

#define UPDATES(type)                                                                                 \
  {                                                                                                   \
    static type cell[3];                                                                              \
    type *at = cell + 1, top = (type)1 << (8 * sizeof(type) - 2), seen = 1;                           \
    __atomic_store_n(at, top + 5, __ATOMIC_RELEASE);                                                  \
    CHECK(__atomic_fetch_add(at, 3, __ATOMIC_RELAXED) == top + 5);                                    \
    CHECK(__atomic_fetch_sub(at, 2, __ATOMIC_ACQUIRE) == top + 8);                                    \
    CHECK(__atomic_fetch_or(at, 3, __ATOMIC_RELEASE) == top + 6);                                     \
    CHECK(__atomic_fetch_xor(at, 9, __ATOMIC_SEQ_CST) == top + 7);                                    \
    CHECK(__atomic_fetch_and(at, 12, __ATOMIC_ACQ_REL) == top + 14);                                  \
    CHECK(__atomic_fetch_nand(at, 6, __ATOMIC_SEQ_CST) == 12);                                        \
    CHECK(__atomic_fetch_min(at, 9, __ATOMIC_SEQ_CST) == (type)~4);                                   \
    CHECK(__atomic_fetch_max(at, (type)-9, __ATOMIC_SEQ_CST) == ((type)-1 < 0 ? -5 : 9));             \
    CHECK(__atomic_exchange_n(at, top + 1, __ATOMIC_SEQ_CST) == (type)((type)-1 < 0 ? -5 : -9));      \
    CHECK(!__atomic_compare_exchange_n(at, &seen, 2, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));         \
    CHECK(__atomic_compare_exchange_n(at, &seen, -3, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));         \
    CHECK(__atomic_load_n(at, __ATOMIC_ACQUIRE) == (type)-3 && !cell[0] && !cell[2]);                 \
  }

int main(void) {
#define CALL(name, ...) CHECK(name(one, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0.5) == 217);
  SHAPES(CALL)
  CHECK(with_doubles_again() == 4 * 240);
  CHECK(far(one * 3 << 40 | 8) == 2 * 4096 && far(one) == 0);
  CHECK(sum_of(10, 1L, .5, 2L, .5, 3L, .5, 4L, .5, 5L, .5, 6L, .5, 7L, .5, 8L, .5, 9L, .5, 10L, .5) == 60);
  Triple triple = {{1, 2, 3 * one}};
  CHECK(last_of(triple, triple, 0, 0, one, triple) == 4);
  CHECK(come_back() == 14);
  UPDATES(signed char) UPDATES(unsigned char) UPDATES(short) UPDATES(unsigned short) UPDATES(int)
  UPDATES(unsigned) UPDATES(long) UPDATES(unsigned long) UPDATES(__int128)
}
