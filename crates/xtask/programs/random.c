// Runs each generated function on the same inputs, and prints a digest of what it stores.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 256, RUNS = 200 };

extern void (*const functions[])(const void *in, void *out);
extern const int function_count;

static uint64_t next(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 33;
}

// Runs of equal bytes, so that values of every width are often small or at a limit.
static void fill(unsigned char *bytes, uint64_t *state) {
    static const unsigned char edges[] = {0, 0, 0, 0xff, 0xff, 1, 0x80, 0x7f};
    uint64_t plain = next(state) % 4;
    for (int at = 0; at < BYTES;) {
        unsigned char byte = next(state) % 3 < plain ? next(state) : edges[next(state) % 8];
        int count = byte == 0 || byte == 0xff ? 1 + next(state) % 8 : 1;
        while (count-- > 0 && at < BYTES)
            bytes[at++] = byte;
    }
}

int main(void) {
    static _Alignas(32) unsigned char in[RUNS][BYTES], out[BYTES];
    uint64_t state = 1;
    for (int run = 0; run < RUNS; run++)
        fill(in[run], &state);
    for (int index = 0; index < function_count; index++) {
        uint64_t digest = 0;
        for (int run = 0; run < RUNS; run++) {
            memcpy(out, in[(run + 1) % RUNS], BYTES);
            functions[index](in[run], out);
            for (int at = 0; at < BYTES; at += 8) {
                uint64_t word;
                memcpy(&word, out + at, 8);
                digest = (digest ^ digest >> 29 ^ word) * 1099511628211u;
            }
        }
        printf("f%d %016llx\n", index, (unsigned long long)digest);
    }
    return 0;
}
