//! The match tables that come with gisel, as the bytes of `.gmt` files.
//!
//! Load one with `Table::from_bytes`. Their hooks are in `gisel-targets` and `gisel-combine`.

#![no_std]

/// Selection rules for 64-bit RISC-V.
pub static RISCV64: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/riscv64.gmt"));

/// Selection rules for 32-bit RISC-V.
pub static RISCV32: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/riscv32.gmt"));

/// Selection rules for AArch64.
pub static AARCH64: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/aarch64.gmt"));

/// Selection rules for x86-64.
pub static X86_64: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/x86_64.gmt"));

/// RV64's own rules for legalization.
pub static RISCV64_LOWERING: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/riscv64-lowering.gmt"));

/// The same for RV32.
pub static RISCV32_LOWERING: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/riscv32-lowering.gmt"));

/// The same for AArch64.
pub static AARCH64_LOWERING: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/aarch64-lowering.gmt"));

/// The same for x86-64.
pub static X86_64_LOWERING: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/x86_64-lowering.gmt"));

/// What RISC-V's instructions do. It has no rules, and selection does not need it.
pub static RISCV_MEANINGS: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/riscv64-meanings.gmt"));

/// The same for AArch64.
pub static AARCH64_MEANINGS: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/aarch64-meanings.gmt"));

/// The same for x86-64.
pub static X86_64_MEANINGS: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/x86_64-meanings.gmt"));

/// The sub-rules that stand for the hooks of other RISC-V tables: a library for `Table::with_sub_rules`.
pub static RISCV_HOOKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/riscv64-hooks.gmt"));

/// The same for AArch64.
pub static AARCH64_HOOKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/aarch64-hooks.gmt"));

/// The same for LLVM's description of 32-bit Arm.
pub static ARM_HOOKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/arm-hooks.gmt"));

/// The same for LLVM's description of X86.
pub static X86_HOOKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/x86-hooks.gmt"));

/// The sub-rules that say, for proofs, what the hooks of x86-64 that find addresses stand for.
pub static X86_64_HOOKS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/x86_64-hooks.gmt"));

/// Combine rules, for any target.
pub static COMBINE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/combine.gmt"));

/// The expansions of the legalizer, for any target.
pub static LEGALIZE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/legalize.gmt"));

/// The folder of their `.td` files. A build script gives it to `Build::include_dir`, so that a file
/// of its own can `include "combine/combine.td"`. That gives `Combiner`, the group of all
/// bundled combines; the other names in those files may change in any release.
pub const SOURCE_DIR: &str = env!("CARGO_MANIFEST_DIR");
