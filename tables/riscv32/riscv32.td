// RV32GC, with Zba, Zbb and Zbs behind features. It shares the description and the rules of RV64.

#define RV32
include "../riscv64/riscv64.td"
