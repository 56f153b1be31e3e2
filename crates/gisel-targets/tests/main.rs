//! Tests of the bundled tables with their hooks.

mod aarch64;
mod encodings;
mod riscv32;
mod riscv64;
mod suite;
mod x86_64;
