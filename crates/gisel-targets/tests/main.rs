//! Tests of the bundled tables with their hooks.

mod riscv64;
mod suite;
