//! Tests of the bundled tables with their hooks.

mod aarch64;
mod riscv64;
mod suite;
