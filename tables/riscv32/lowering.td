// RV32's own rules for legalization, which it shares with RV64.

#define RV32
include "../riscv64/lowering.td"
