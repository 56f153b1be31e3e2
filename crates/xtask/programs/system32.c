// What a program for RV32 needs beside picolibc to run under Linux: a start, system calls and libatomic.
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DUP = 23, UNLINKAT = 35, OPENAT = 56, CLOSE, LLSEEK = 62, READ, WRITE, EXIT = 93 };
enum { CURRENT_FOLDER = -100 };

static long call(long number, long a, long b, long c, long d, long e) {
    register long a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c;
    register long a3 __asm__("a3") = d, a4 __asm__("a4") = e, a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a7) : "memory");
    long result = a0;
    return result < 0 ? (errno = -result, -1) : result;
}

int open(const char *path, int flags, ...) {
    long own = (flags & O_ACCMODE) | (flags & O_CREAT ? 0100 : 0) | (flags & O_EXCL ? 0200 : 0);
    return call(OPENAT, CURRENT_FOLDER, (long)path, own, 0600, 0);
}
int unlink(const char *path) { return call(UNLINKAT, CURRENT_FOLDER, (long)path, 0, 0, 0); }
int fcntl(int file, int command, ...) { return 0; }
int dup(int file) { return call(DUP, file, 0, 0, 0, 0); }
int close(int file) { return call(CLOSE, file, 0, 0, 0, 0); }
ssize_t read(int file, void *to, size_t size) { return call(READ, file, (long)to, size, 0, 0); }
ssize_t write(int file, const void *from, size_t size) { return call(WRITE, file, (long)from, size, 0, 0); }
off_t lseek(int file, off_t by, int from) {
    long long place;
    return call(LLSEEK, file, (long long)by >> 32, by, (long)&place, from) < 0 ? -1 : place;
}
void _exit(int status) {
    for (;;)
        call(EXIT, status, 0, 0, 0, 0);
}
void abort(void) { _exit(134); }

void *sbrk(ptrdiff_t size) {
    static _Alignas(16) char heap[1 << 26];
    static size_t used;
    return used + size > sizeof heap ? (void *)-1 : heap + (used += size) - size;
}

static int put(char c, FILE *stream) { return write(stream == stdout ? 1 : 2, &c, 1) == 1 ? 0 : -1; }
static FILE streams[2] = {FDEV_SETUP_STREAM(put, 0, 0, _FDEV_SETUP_WRITE),
                          FDEV_SETUP_STREAM(put, 0, 0, _FDEV_SETUP_WRITE)};
FILE *const stdin = 0, *const stdout = &streams[0], *const stderr = &streams[1];

// There is one thread. Its variables are copied from the segment that the ELF header lists for them.
__attribute__((used)) static void start(long *stack) {
    enum { THREAD_LOCAL = 7 };
    extern const char __ehdr_start[];
    extern int main(int, char **);
    static _Alignas(64) char own[1 << 12];
    const uint32_t *segment = (const void *)(__ehdr_start + *(const uint32_t *)(__ehdr_start + 28));
    for (int left = *(const uint16_t *)(__ehdr_start + 44); left > 0; left--, segment += 8)
        if (segment[0] == THREAD_LOCAL)
            memcpy(own, (const void *)segment[2], segment[4]);
    __asm__ volatile("mv tp, %0" : : "r"(own) : "memory");
    _exit(main(stack[0], (char **)stack + 1));
}
__asm__(".globl _start\n_start: mv a0, sp\n tail start");

// Those of picolibc 1.8 are wrong for some great numbers.
double trunc(double x) { return __builtin_fabs(x) < 0x1p52 ? __builtin_copysign((long long)x, x) : x; }
double floor(double x) { return trunc(x) > x ? trunc(x) - 1 : trunc(x); }
double ceil(double x) { return -floor(-x); }
float truncf(float x) { return trunc(x); }

// LLVM's own code, which is a reference, calls these. libgcc has them only on 64 bits.
__uint128_t __fixunsdfti(double x) {
    uint64_t high = x * 0x1p-64;
    return (__uint128_t)high << 64 | (uint64_t)(x - high * 0x1p64);
}
__int128_t __fixdfti(double x) { return x < 0 ? -__fixunsdfti(-x) : __fixunsdfti(x); }
__uint128_t __fixunssfti(float x) { return __fixunsdfti(x); }
__int128_t __fixsfti(float x) { return __fixdfti(x); }

// The names of these are built into clang.
#define ATOMIC(type, name, ...) \
    type name(uint64_t *at, ##__VA_ARGS__) __asm__("__atomic_" #name "_8"); type name(uint64_t *at, ##__VA_ARGS__)
#define UPDATE(name, value) ATOMIC(uint64_t, name, uint64_t x) { uint64_t old = *at; *at = value; return old; }
UPDATE(store, x) UPDATE(exchange, x) UPDATE(fetch_add, old + x) UPDATE(fetch_sub, old - x)
UPDATE(fetch_and, old & x) UPDATE(fetch_or, old | x) UPDATE(fetch_xor, old ^ x) UPDATE(fetch_nand, ~(old & x))
ATOMIC(uint64_t, load) { return *at; }
ATOMIC(_Bool, compare_exchange, uint64_t *expected, uint64_t x) {
    return *at == *expected ? (*at = x, 1) : (*expected = *at, 0);
}
