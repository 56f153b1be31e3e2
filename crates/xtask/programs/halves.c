// The conversions of halves, which RISC-V's libgcc lacks before GCC 13. A half is the low part of a float's register.
#ifdef __riscv
#include <stdint.h>

typedef union { float number; uint32_t bits; } Single;

float __extendhfsf2(float boxed) {
    uint32_t half = (Single){boxed}.bits, size = half & 0x7fff;
    Single result = {.bits = size << 13};
    if (size >= 0x7c00)
        result.bits |= 0x7f800000;
    else
        result.number *= 0x1p112f;
    result.bits |= (half & 0x8000) << 16;
    return result.number;
}

float __truncsfhf2(float number) {
    uint32_t bits = (Single){number}.bits, size = bits & 0x7fffffff, half;
    if (size >= 0x47800000) {
        half = size > 0x7f800000 ? 0x7e00 : 0x7c00;
    } else if (size < 0x38800000) {
        // The addition rounds to a multiple of the least half.
        half = (Single){(Single){.bits = size}.number + 0.5f}.bits - 0x3f000000;
    } else {
        half = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
    }
    return (Single){.bits = 0xffff0000 | (bits >> 16 & 0x8000) | half}.number;
}
#endif
