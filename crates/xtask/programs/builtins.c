/* What Lua, zlib, SQLite and csmith seldom give a selector: atomics, thread-local storage, bit
   counting, overflow checks, wide integers, every float conversion, and loops that vectorise. */
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Volatile, so that the optimiser knows none of them. */
static volatile uint64_t integers[] = {
    0, 1, 2, 23, 0x7f, 0x80, 0xffff, 0x7fffffff, 0x80000000, 0xfffffffe, 0x123456789abcdef1,
    INT64_MAX, 1ull << 63, -77, -1, 64, 1006, 4099};
static volatile double reals[] = {0.0, -0.0, 0.5, -1.5, 2.5, 1e-40, 100.75, -3e8, INFINITY, NAN};

static uint64_t hash;
APART static void mix(uint64_t value) { hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 + value; }

/* A NaN's sign and payload differ between machines. */
APART static void mix_real(double value) {
  uint64_t bits = 1;
  if (value == value) memcpy(&bits, &value, sizeof bits);
  mix(bits);
}

/* RISC-V's legalizer refuses the operations in `_others`, and with them their whole function. */
#define ATOMICS(name, T)                                                                           \
  APART static void name##_others(T *cell, T a, T b) {                                             \
    mix(__atomic_fetch_max(cell, a, __ATOMIC_ACQUIRE));                                            \
    mix(__atomic_fetch_xor(cell, a, __ATOMIC_ACQ_REL));                                            \
    mix(__atomic_fetch_min(cell, b, __ATOMIC_SEQ_CST));                                            \
    mix(__atomic_fetch_or(cell, 0x11, __ATOMIC_SEQ_CST));                                          \
    mix(__atomic_fetch_nand(cell, a, __ATOMIC_SEQ_CST));                                           \
    mix(__atomic_fetch_and(cell, b, __ATOMIC_SEQ_CST));                                            \
    mix(__atomic_exchange_n(cell, a ^ b, __ATOMIC_SEQ_CST));                                       \
  }                                                                                                \
  APART static void name(uint64_t a, uint64_t b) {                                                 \
    static T cells[4];                                                                             \
    volatile T guess = b; /* LLVM's RISC-V selector forgets to sign-extend it. A load does. */     \
    T *cell = &cells[a & 3], expected = guess;                                                     \
    __atomic_store_n(cell, a, __ATOMIC_RELEASE);                                                   \
    mix(__atomic_compare_exchange_n(cell, &expected, 9, 0, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE));   \
    mix(expected);                                                                                 \
    mix(__atomic_fetch_add(cell, b, __ATOMIC_RELAXED));                                            \
    atomic_thread_fence(memory_order_acquire);                                                     \
    mix(__atomic_fetch_sub(cell, 3, __ATOMIC_RELEASE));                                            \
    atomic_thread_fence(memory_order_seq_cst);                                                     \
    name##_others(cell, a, b);                                                                     \
    mix(__atomic_load_n(&cells[b & 3], __ATOMIC_ACQUIRE));                                         \
  }
ATOMICS(atomics_8, int8_t)
ATOMICS(atomics_16, uint16_t)
ATOMICS(atomics_32, int32_t)
ATOMICS(atomics_64, uint64_t)

_Thread_local uint64_t per_thread = 5;
static _Thread_local int per_thread_table[8];
APART static void thread_local_storage(uint64_t a, uint64_t b) {
  mix(per_thread += a);
  per_thread_table[a & 7] ^= b;
  mix(per_thread_table[b & 7]);
}

#define BITS(name, T, S, width)                                                                    \
  APART static void name(uint64_t wide_a, uint64_t wide_b) {                                       \
    T a = wide_a, b = wide_b, result;                                                              \
    S signed_result;                                                                               \
    unsigned n = b % width;                                                                        \
    mix(__builtin_clzg(a, width)), mix(__builtin_ctzg(a, width)), mix(__builtin_popcountg(a));     \
    mix(__builtin_bswap##width(a)), mix(__builtin_bitreverse32(a));                                \
    mix(__builtin_rotateleft##width(a, b)), mix(__builtin_rotateright##width(a, 5));               \
    mix(a | (T)1 << n), mix(a & ~((T)1 << n)), mix(a >> n & 1), mix((T)(a ^ ~b)), mix(a >> 3 & 0x3f); \
    mix(a < b ? a : b), mix((S)a > (S)b ? (S)a : (S)b), mix(a / 7), mix((S)a % 10);                \
    mix(wide_b + (uint64_t)a * 8), mix(wide_b - (S)a), mix((a & 0xf00f) | (b & 0x0ff0));           \
    mix(__builtin_add_overflow(a, b, &result)), mix(result);                                       \
    mix(__builtin_sub_overflow(a, b, &result)), mix(result);                                       \
    mix(__builtin_mul_overflow(a, b, &result)), mix(result);                                       \
    mix(__builtin_add_overflow((S)a, (S)b, &signed_result)), mix(signed_result);                   \
    mix(__builtin_sub_overflow((S)a, (S)b, &signed_result)), mix(signed_result);                   \
    mix(__builtin_mul_overflow((S)a, (S)b, &signed_result)), mix(signed_result);                   \
  }
BITS(bits_16, uint16_t, int16_t, 16)
BITS(bits_32, uint32_t, int32_t, 32)
BITS(bits_64, uint64_t, int64_t, 64)

static void mix_wide(unsigned __int128 value) { mix(value), mix(value >> 64); }
APART static void wide_integers(uint64_t a, uint64_t b) {
  unsigned __int128 x = (unsigned __int128)a * b, y = (__int128)(int64_t)a * (int64_t)b;
  mix_wide(x + y), mix_wide(x - y), mix_wide(x * y), mix_wide(x / (y | 1));
  mix_wide(x << (b & 127)), mix_wide((__int128)y >> (a & 127));
  mix(x < y), mix((__int128)x >= (__int128)y);
}

#define FLOATS(name, T, suffix)                                                                    \
  APART static void name(uint64_t a, uint64_t b) {                                                 \
    T x = reals[a % COUNT(reals)], y = reals[b % COUNT(reals)];                                    \
    mix_real(x + y), mix_real(x - y), mix_real(x * y), mix_real(x / y), mix_real(-x);              \
    mix_real(fma##suffix(x, y, -x)), mix_real(sqrt##suffix(fabs##suffix(x)));                      \
    mix_real(floor##suffix(x)), mix_real(round##suffix(x)), mix_real(trunc##suffix(y));            \
    mix_real(fmin##suffix(x, 1)), mix_real(y == y ? copysign##suffix(x, y) : 7);                   \
    mix(x < y), mix(x >= y), mix(x != y), mix(!(x > y)), mix(islessgreater(x, y));                 \
    mix(isunordered(x, y)), mix(!!isinf(x)), mix(!!isnormal(x)), mix_real(x <= y ? x : y);         \
    mix_real((T)a), mix_real((T)(int64_t)a), mix_real((T)(uint32_t)a), mix_real((T)(int16_t)a);    \
    if (fabs##suffix(x) < 1e9) mix((int32_t)x), mix((int64_t)x), mix((uint32_t)fabs##suffix(x));   \
    if (x >= 0 && x < 1e9) mix((uint64_t)x), mix_real((float)(x / 3));                             \
  }
FLOATS(floats, float, f)
FLOATS(doubles, double, )

/* Its width differs between machines, so the values are exact in all of them. */
APART static void long_doubles(uint64_t a, uint64_t b) {
  volatile long double x = (int16_t)a, y = (uint8_t)b + 0.5;
  mix_real(x * y - x), mix(x < y), mix((int64_t)(x + y));
}

struct triple { int64_t a, b, c; };
APART static void take_variadic(int rounds, ...) {
  va_list first, again;
  va_start(first, rounds);
  va_copy(again, first);
  while (rounds--) mix(va_arg(first, uint64_t)), mix_real(va_arg(first, double));
  mix(va_arg(first, struct triple).c), mix(va_arg(again, uint64_t));
  va_end(again), va_end(first);
}
APART static void variadic(uint64_t a, uint64_t b) {
  take_variadic(1, a, 0.5, (struct triple){1, 2, b});
  take_variadic(9, a, 1.0, b, 2.0, a, 3.0, b, 4.0, a, 5.0, b, 6.0, a, 7.0, b, 8.0, ~a, 9.0,
                (struct triple){a, b, 3});
}

APART static void dynamic_stack(uint64_t a, uint64_t b) {
  volatile uint8_t bytes[a % 5000 + 1];
  _Alignas(64) volatile uint64_t aligned = b;
  bytes[b % sizeof bytes] = a;
  mix(bytes[b % sizeof bytes] + aligned + (uintptr_t)&aligned % 64);
}

/* Frames on both sides of what offsets reach and of a page, with arguments on the stack above them. */
#define FRAME(size, align)                                                                         \
  APART static void frame_##size(uint64_t a, uint64_t b, ...) {                                    \
    _Alignas(align) volatile struct { char gap[size]; int8_t c; int16_t h; float f; double d; } s; \
    va_list rest;                                                                                  \
    va_start(rest, b);                                                                             \
    s.c = a, s.h = b, s.f = s.c, s.d = s.h, s.gap[a % size] = b & 63;                              \
    for (int i = 0; i < 9; i++) mix(va_arg(rest, uint64_t));                                       \
    mix(s.c + s.h + (int)s.f + (int)s.d + s.gap[a % size]), mix((uintptr_t)&s % align);            \
    va_end(rest);                                                                                  \
  }
FRAME(480, 8) FRAME(2030, 8) FRAME(4060, 8) FRAME(4200, 8192) FRAME(40000, 32) FRAME(300000, 8)
APART static void large_frames(uint64_t a, uint64_t b) {
  static void (*const volatile all[])(uint64_t, uint64_t, ...) = {
      frame_480, frame_2030, frame_4060, frame_4200, frame_40000, frame_300000};
  for (unsigned i = 0; i < COUNT(all); i++) all[i](a, b, a, b, ~a, ~b, -a, -b, a + b, a - b, a * b);
}

/* Branches over, and back across, more code than a short one spans. */
#define TIMES_8(code) code code code code code code code code
APART static void far_branches(uint64_t a, uint64_t b) {
  volatile uint32_t sum = 0;
  for (unsigned i = a & 3; i; i--) {
    if (b & i) { TIMES_8(TIMES_8(sum += a;)) }
    if (b > i) { TIMES_8(TIMES_8(TIMES_8(sum ^= sum >> 3;))) }
  }
  mix(sum);
}

enum { LANES = 100 };
#define LOOPS(name, T, Wide)                                                                       \
  APART static void name##_kernels(T *restrict out, const T *x, const T *y, int n) {               \
    Wide sum = 0;                                                                                  \
    T most = 0;                                                                                    \
    for (int i = 0; i < n; i++) sum += (Wide)x[i] * y[i];                                          \
    for (int i = 0; i < n; i++) most = x[i] > most ? x[i] : most;                                  \
    mix(sum), mix(most);                                                                           \
    for (int i = 0; i < n; i++) out[i] = x[i] < y[i] ? y[i] - x[i] : (Wide)x[i] * 3 / 4;           \
    for (int i = 0; i < n; i++) out[i] += x[n - 1 - i];                                            \
    for (int i = 0; i < n / 2; i++) out[i] += x[2 * i] - y[2 * i + 1];                             \
    for (int i = 0; i < n / 3; i++) out[3 * i] -= x[i], out[3 * i + 1] += y[i], out[3 * i + 2] += i; \
  }                                                                                                \
  APART static void name(uint64_t a, uint64_t b) {                                                 \
    T x[LANES], y[LANES], out[LANES];                                                              \
    int n = LANES - b % 16;                                                                        \
    for (int i = 0; i < n; i++) x[i] = (uint8_t)(a * i + b), y[i] = (uint8_t)(b >> i % 8 ^ i);     \
    name##_kernels(out, x, y, n);                                                                  \
    for (int i = 0; i < n; i++) mix((int64_t)out[i]);                                              \
  }
LOOPS(loops_u8, uint8_t, uint32_t)
LOOPS(loops_i16, int16_t, int32_t)
LOOPS(loops_i32, int32_t, int64_t)
LOOPS(loops_u64, uint64_t, uint64_t)
LOOPS(loops_f32, float, double)

#define PART(name) {#name, name}
static const struct { const char *name; void (*run)(uint64_t, uint64_t); } parts[] = {
    PART(atomics_8), PART(atomics_16), PART(atomics_32), PART(atomics_64),
    PART(thread_local_storage), PART(bits_16), PART(bits_32), PART(bits_64), PART(wide_integers),
    PART(floats), PART(doubles), PART(long_doubles), PART(variadic), PART(dynamic_stack),
    PART(large_frames), PART(far_branches),
    PART(loops_u8), PART(loops_i16), PART(loops_i32), PART(loops_u64), PART(loops_f32)};

int main(void) {
  for (unsigned part = 0; part < COUNT(parts); part++) {
    hash = 0;
    for (unsigned i = 0; i < COUNT(integers); i++)
      for (unsigned j = 0; j < COUNT(integers); j++) parts[part].run(integers[i], integers[j]);
    printf("%-20s %016llx\n", parts[part].name, (unsigned long long)hash);
  }
  return 0;
}
