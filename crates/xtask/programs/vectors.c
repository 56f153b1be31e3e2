/* Loops and straight-line code that the vectorisers turn into each kind of SIMD instruction, and
   the compiler's own vector types for the permutes and lane moves that they seldom reach. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))
#define EACH(count) for (int i = 0; i < (count); i++)
enum { N = 75, ROUNDS = 6 };

static uint64_t hash, seed = 1;
static uint64_t next(void) { return seed = seed * 6364136223846793005 + 1442695040888963407, seed ^ seed >> 31; }
APART static void mix(uint64_t value) { hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 + value; }
APART static void mix_bytes(const void *bytes, size_t size) { EACH(size) mix(((const uint8_t *)bytes)[i]); }
static volatile int length = N;

/* `U` is `T` without a sign, so that arithmetic wraps; `Wide` has twice its width. */
#define INTEGERS(name, T, U, Wide, bits)                                                         \
  APART static void name##_maps(T *restrict out, const T *x, const T *y, T k, int n) {           \
    EACH(n) out[i] = (U)x[i] + (U)y[i] * 1u * (U)k;                                              \
    EACH(n) out[N + i] = (U)x[i] - (U)y[i] * 1u * (U)x[i];                                       \
    EACH(n) out[2 * N + i] = (x[i] & ~y[i]) ^ (k | ~x[i]);                                       \
    EACH(n) out[3 * N + i] = x[i] > y[i] ? x[i] : y[i] < k ? y[i] : k;                           \
    EACH(n) out[4 * N + i] = x[i] >= 0 ? (U)x[i] : -(U)x[i];                                     \
    EACH(n) out[5 * N + i] = (U)(x[i] >> 3) + ((U)y[i] << 2) + ((U)y[i] >> 1);                   \
    EACH(n) out[6 * N + i] = x[i] >> (y[i] & (bits - 1)) ^ (U)x[i] << (k & 7);                   \
    EACH(n) out[7 * N + i] = x[i] / 7 + y[i] % 10;                                               \
    EACH(n) out[8 * N + i] = x[i] == k ? 1 : x[i] != y[i] && y[i] <= 0 ? y[i] : 0x55;            \
    EACH(n) out[9 * N + i] = __builtin_elementwise_add_sat(x[i], y[i]);                          \
    EACH(n) out[10 * N + i] = __builtin_elementwise_sub_sat(x[i], y[i]);                         \
    EACH(n) out[11 * N + i] = __builtin_popcountg((U)x[i]) + __builtin_clzg((U)y[i], bits);      \
    EACH(n) out[12 * N + i] = (U)x[i] << 3 | (U)x[i] >> (bits - 3);                              \
    EACH(n) out[13 * N + i] = x[i] > y[i] ? (U)x[i] - y[i] : (U)y[i] - x[i];                     \
    EACH(n) out[14 * N + i] = ((Wide)x[i] + y[i] + 1) >> 1;                                      \
    EACH(n) out[15 * N + i] = (Wide)x[i] * y[i] >> bits;                                         \
    EACH(n) out[16 * N + i] = (U)x[n - 1 - i] + i;                                               \
    EACH(n) out[17 * N + i] = __builtin_bswap64(x[i]) >> (64 - bits);                            \
    EACH(n) out[18 * N + i] = __builtin_elementwise_bitreverse(x[i]);                            \
    EACH(n - 1) out[19 * N + i] = (U)x[i + 1] - x[i];                                            \
  }                                                                                              \
  APART static void name##_widths(Wide *restrict wide, T *restrict out, const T *x, const T *y, int n) { \
    EACH(n) wide[i] = (Wide)x[i] + y[i];                                                         \
    EACH(n) wide[N + i] = (Wide)x[i] * y[i] - wide[i];                                           \
    EACH(n) wide[i] -= x[i];                                                                     \
    EACH(n) out[i] = wide[N + i] >> 5;                                                           \
    EACH(n) out[N + i] = wide[N + i] > 100 ? 100 : wide[N + i];                                  \
  }                                                                                              \
  APART static void name##_strides(T *restrict out, const T *x, const T *y, int n) {             \
    EACH(n / 2) out[2 * i] = x[2 * i + 1] ^ y[i], out[2 * i + 1] = x[2 * i] | 3;                 \
    EACH(n / 3) out[N + 3 * i] = x[3 * i + 2], out[N + 3 * i + 1] = x[3 * i] ^ 9, out[N + 3 * i + 2] = x[3 * i + 1] & y[i]; \
    EACH(n / 4) {                                                                                \
      T *to = out + 2 * N + 4 * i;                                                               \
      to[0] = x[4 * i + 3], to[1] = x[4 * i] & y[i], to[2] = ~x[4 * i + 1], to[3] = x[4 * i + 2] | 8; \
    }                                                                                            \
  }                                                                                              \
  APART static void name##_folds(const T *x, const T *y, int n) {                                \
    U sum = 0, product = 1, any = 0, all = -1, parity = 0;                                       \
    T least = x[0], most = x[0];                                                                 \
    uint64_t wide_sum = 0;                                                                       \
    unsigned count = 0, distance = 0;                                                            \
    EACH(n) sum += x[i], product *= 1u * (U)(x[i] | 1), any |= x[i] & y[i], all &= x[i] | y[i], parity ^= x[i]; \
    EACH(n) least = x[i] < least ? x[i] : least, most = y[i] > most ? y[i] : most;               \
    EACH(n) wide_sum += x[i], count += x[i] < y[i];                                              \
    EACH(16) distance += x[i] > y[i] ? (U)((U)x[i] - y[i]) : (U)((U)y[i] - x[i]);                \
    mix(sum), mix(product), mix(any), mix(all), mix(parity), mix(least), mix(most);              \
    mix(wide_sum), mix(count), mix(distance);                                                    \
  }                                                                                              \
  static void name(void) {                                                                       \
    T x[N], y[N], out[20 * N] = {0};                                                             \
    Wide wide[2 * N];                                                                            \
    EACH(N) x[i] = next() >> (i % 5 ? 0 : 58), y[i] = i % 7 ? next() : x[i];                     \
    EACH(N) if (bits >= 32) x[i] /= 4, y[i] /= 4;                                                \
    name##_maps(out, x, y, x[9], length), mix_bytes(out, sizeof out);                            \
    name##_widths(wide, out, x, y, length), mix_bytes(wide, sizeof wide), mix_bytes(out, 2 * sizeof x); \
    name##_strides(out, x, y, length), mix_bytes(out, 3 * sizeof x);                             \
    name##_folds(x, y, length);                                                                  \
  }
INTEGERS(i8, int8_t, uint8_t, int16_t, 8)
INTEGERS(u8, uint8_t, uint8_t, uint16_t, 8)
INTEGERS(i16, int16_t, uint16_t, int32_t, 16)
INTEGERS(u16, uint16_t, uint16_t, uint32_t, 16)
INTEGERS(i32, int32_t, uint32_t, int64_t, 32)
INTEGERS(u32, uint32_t, uint32_t, uint64_t, 32)
INTEGERS(i64, int64_t, uint64_t, __int128, 64)
INTEGERS(u64, uint64_t, uint64_t, unsigned __int128, 64)

/* The values are small multiples of 1/8, so that sums and products are exact in any order. */
#define FLOATS(name, T, Other, Int, suffix)                                                      \
  APART static void name##_maps(T *restrict out, const T *x, const T *y, T k, int n) {           \
    EACH(n) out[i] = x[i] * k + y[i];                                                            \
    EACH(n) out[N + i] = x[i] / (fabs##suffix(y[i]) + 1) - x[i];                                 \
    EACH(n) out[2 * N + i] = x[i] < y[i] ? -x[i] : y[i] >= k ? 1.5 : x[i] == 0 ? k : y[i];       \
    EACH(n) out[3 * N + i] = floor##suffix(x[i]) + ceil##suffix(y[i]) + trunc##suffix(x[i] * k) + 1000; \
    EACH(n) out[4 * N + i] = round##suffix(x[i]) + rint##suffix(y[i]) + nearbyint##suffix(x[i] * k) + 1000; \
    EACH(n) out[5 * N + i] = fmin##suffix(x[i], 3) + fmax##suffix(y[i], k) + copysign##suffix(k, x[i]); \
    EACH(n) out[6 * N + i] = (Int)x[i] + (unsigned Int)fabs##suffix(y[i]) / 2 * (T)0.5;          \
    EACH(n) out[7 * N + i] = (Other)x[i] * (Other)3 + (T)(short)y[i];                            \
    EACH(n) out[8 * N + i] = __builtin_elementwise_sqrt(fabs##suffix(x[i])) + (x[i] != y[i]);    \
    EACH(n / 2) out[9 * N + 2 * i] = x[2 * i] * y[2 * i] - x[2 * i + 1] * y[2 * i + 1], out[9 * N + 2 * i + 1] = x[2 * i] + y[2 * i + 1]; \
  }                                                                                              \
  APART static T name##_dot(const T *x, const T *y, int n) {                                     \
    _Pragma("clang fp reassociate(on)") T sum = 0;                                               \
    EACH(n) sum += x[i] * y[i];                                                                  \
    return sum;                                                                                  \
  }                                                                                              \
  static void name(void) {                                                                       \
    T x[N], y[N], out[10 * N] = {0};                                                             \
    EACH(N) x[i] = (int8_t)next() / (T)8, y[i] = i % 7 ? (int8_t)next() / (T)8 : x[i];           \
    name##_maps(out, x, y, 2.5, length), mix_bytes(out, sizeof out);                             \
    mix((int64_t)(name##_dot(x, y, length) * 64));                                               \
  }
FLOATS(f32, float, double, int, f)
FLOATS(f64, double, float, long, )

#define LANES_2(f) f(0, 2), f(1, 2)
#define LANES_4(f) f(0, 4), f(1, 4), f(2, 4), f(3, 4)
#define LANES_8(f) f(0, 8), f(1, 8), f(2, 8), f(3, 8), f(4, 8), f(5, 8), f(6, 8), f(7, 8)
#define LANES_16(f) f(0, 16), f(1, 16), f(2, 16), f(3, 16), f(4, 16), f(5, 16), f(6, 16), f(7, 16), \
  f(8, 16), f(9, 16), f(10, 16), f(11, 16), f(12, 16), f(13, 16), f(14, 16), f(15, 16)
#define ZIP(i, n) (i / 2 + i % 2 * n)
#define ZIP_HIGH(i, n) (ZIP(i, n) + n / 2)
#define EVEN(i, n) (2 * i)
#define ODD(i, n) (2 * i + 1)
#define TRANSPOSE(i, n) (i / 2 * 2 + i % 2 * n)
#define TRANSPOSE_ODD(i, n) (TRANSPOSE(i, n) + 1)
#define SLIDE(i, n) (i + 1)
#define SWAP_PAIRS(i, n) (i ^ 1)
#define REVERSE(i, n) (n - 1 - i)
#define SECOND(i, n) 1
#define SCATTER(i, n) ((i * 5 + 3) % (2 * n))
#define COUNTING(i, n) (i * 3 + 1)
#define FROM_SCALARS(i, n) (k + i * k)
#define SHUFFLE(n, f) (*out++ = __builtin_shufflevector(a, b, LANES_##n(f)))

#define VECTORS(name, T, n)                                                                      \
  typedef T name##_t __attribute__((vector_size(n * sizeof(T))));                                \
  APART static void name##_moves(name##_t *out, name##_t a, name##_t b, T k, const T *cell) {    \
    SHUFFLE(n, ZIP), SHUFFLE(n, ZIP_HIGH), SHUFFLE(n, EVEN), SHUFFLE(n, ODD);                    \
    SHUFFLE(n, TRANSPOSE), SHUFFLE(n, TRANSPOSE_ODD), SHUFFLE(n, SLIDE), SHUFFLE(n, SWAP_PAIRS); \
    SHUFFLE(n, REVERSE), SHUFFLE(n, SECOND), SHUFFLE(n, SCATTER);                                \
    *out++ = a + k, *out++ = a - *cell, *out++ = a ^ (name##_t){LANES_##n(COUNTING)};            \
    *out++ = (name##_t){LANES_##n(FROM_SCALARS)};                                                \
    *out++ = (a & 0x7f) + (b | 0x40) + (a < 0) + (b == 0) + (a >= b) + (a & (T)0xff00ff00ff00ff00); \
    *out = a, (*out)[1] = k, (*out++)[0] = b[n - 1];                                             \
    *out = b, (*out++)[k & (n - 1)] = *cell;                                                     \
    mix(a[0]), mix(a[n - 1]), mix(b[k & (n - 1)]), mix(__builtin_reduce_max(a));                 \
    mix(__builtin_reduce_min(b)), mix(__builtin_reduce_add(a & 3)), mix(__builtin_reduce_xor(a)); \
  }                                                                                              \
  static void name(void) {                                                                       \
    name##_t a, b, out[18];                                                                      \
    T cell = next() & 31;                                                                        \
    EACH(n) a[i] = (T)next() / 2, b[i] = i % 3 ? (T)next() / 2 : 0;                              \
    name##_moves(out, a, b, next() & 7, &cell), mix_bytes(out, sizeof out);                      \
  }
VECTORS(v8i8, int8_t, 8)
VECTORS(v16u8, uint8_t, 16)
VECTORS(v4u16, uint16_t, 4)
VECTORS(v8i16, int16_t, 8)
VECTORS(v2i32, int32_t, 2)
VECTORS(v4u32, uint32_t, 4)
VECTORS(v2i64, int64_t, 2)

#define PART(name) {#name, name}
static const struct { const char *name; void (*run)(void); } parts[] = {
    PART(i8), PART(u8), PART(i16), PART(u16), PART(i32), PART(u32), PART(i64), PART(u64),
    PART(f32), PART(f64), PART(v8i8), PART(v16u8), PART(v4u16), PART(v8i16), PART(v2i32),
    PART(v4u32), PART(v2i64)};

int main(void) {
  for (unsigned part = 0; part < sizeof parts / sizeof *parts; part++) {
    hash = 0;
    EACH(ROUNDS) parts[part].run();
    printf("%-6s %016llx\n", parts[part].name, (unsigned long long)hash);
  }
  return 0;
}
