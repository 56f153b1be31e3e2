//! Tests of the bundled tables with their hooks.

mod aarch64;
mod encodings;
mod riscv64;
mod suite;
