/// Gives the macro `$then` the list of the bundled targets. All that names each of them is made from it.
///
/// An entry has, in this order:
/// - the variant of `BundledTarget`, with its description;
/// - its folder here, which is also its name, and its other names in a triple;
/// - the name of its `Target` record, and the type in `gisel-targets` that has its code, unless it has
///   none or shares an earlier entry's;
/// - the constants for its table and for those of the files `lowering.td`, `meanings.td` and `hooks.td`.
#[macro_export]
#[rustfmt::skip]
macro_rules! for_each_target {
    ($then:ident) => { $then! {
        Riscv64 "RV64GC, with Zba, Zbb and Zbs" "riscv64" ["riscv64gc"] "RISCV" (riscv64::Riscv64) { RISCV64, RISCV64_LOWERING, RISCV_MEANINGS, RISCV_HOOKS }
        Aarch64 "Armv8-A" "aarch64" ["arm64"] "AArch64" (aarch64::Aarch64) { AARCH64, AARCH64_LOWERING, AARCH64_MEANINGS, AARCH64_HOOKS }
        X86_64 "x86-64 with SSE2, and with later extensions behind features" "x86_64" ["amd64"] "X86_64" (x86_64::X86_64) { X86_64, X86_64_LOWERING, X86_64_MEANINGS, X86_64_HOOKS }
        Riscv32 "RV32GC, with Zba, Zbb and Zbs" "riscv32" ["riscv32gc"] "RISCV" () { RISCV32, RISCV32_LOWERING }
    } };
}
