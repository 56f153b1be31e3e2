/* Runs each pair of functions on the same inputs, and prints the number of each that differs.
   The test defines PAIRS(X) as X(0) X(1) and so on. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void function(const void *in, void *out, void *memory);
#define DECLARE(n) function ours_##n, theirs_##n;
PAIRS(DECLARE)
#define ENTRY(n) {n, {ours_##n, theirs_##n}},
static const struct { int number; function *sides[2]; } pairs[] = {PAIRS(ENTRY)};

enum { TRIALS = 300, REACH = 512 };

static uint64_t seed = 1;
static uint64_t next(void) {
  seed = seed * 6364136223846793005 + 1442695040888963407;
  return seed ^ seed >> 32;
}

/* A lane of `bits` bits, most often one at an edge of the integers or of the floats. */
static uint64_t lane(int bits) {
  uint64_t top = 1ull << (bits - 1);
  uint64_t edges[] = {0, 0, 1, 2, 5, 31, 0x5000, -1, -5, top, top - 1, top >> 1, (top >> 1) + (top >> 4),
                      top + (top >> 1), (top >> 1) - (top >> 3), 1ull << next() % bits, next(), next()};
  return edges[next() % (sizeof edges / sizeof *edges)];
}

static _Alignas(16) uint8_t inputs[TRIALS][4][16], out[2][16][16], start[2 * REACH], after[2][2 * REACH];
/* Far offsets reach beyond the part that is compared. */
static _Alignas(16) uint8_t memory[1 << 18];

int main(void) {
  for (int trial = 0; trial < TRIALS; trial++) {
    int bytes = 1 << trial % 4;
    for (int at = 0; at < 64; at += bytes) {
      uint64_t value = lane(8 * bytes);
      memcpy((uint8_t *)inputs[trial] + at, &value, bytes);
    }
    if (trial % 7 == 0) memcpy(inputs[trial][1], inputs[trial][0], 16);
  }
  for (unsigned at = 0; at < sizeof memory; at++) memory[at] = next();
  uint8_t *middle = memory + sizeof memory / 2;
  memcpy(start, middle - REACH, sizeof start);

  for (unsigned pair = 0; pair < sizeof pairs / sizeof *pairs; pair++)
    for (int trial = 0; trial < TRIALS; trial++) {
      for (int side = 0; side < 2; side++) {
        memset(out[side], 0, sizeof out[side]);
        memcpy(middle - REACH, start, sizeof start);
        memcpy(middle, inputs[trial][trial % 2], 16);
        pairs[pair].sides[side](inputs[trial], out[side], middle);
        memcpy(after[side], middle - REACH, sizeof start);
      }
      if (memcmp(out[0], out[1], sizeof *out) || memcmp(after[0], after[1], sizeof start)) {
        printf("%d\n", pairs[pair].number);
        break;
      }
    }
  return 0;
}
