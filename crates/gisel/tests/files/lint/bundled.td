// RUN: gisel lint --target riscv64 --deny
// RUN: gisel lint --target aarch64 --deny
// RUN: gisel lint --combine --deny
