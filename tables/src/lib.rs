//! The match tables that come with gisel, as the bytes of `.gmt` files.
//!
//! Load one with `Table::from_bytes`. Their hooks are in `gisel-targets` and `gisel-combine`.

#![no_std]

include!("../targets.rs");

macro_rules! bytes {
    ($($part:literal)*) => { include_bytes!(concat!(env!("OUT_DIR"), "/", $($part,)* ".gmt")) };
}

macro_rules! constants {
    ($($variant:ident $about:literal $name:literal [$($alias:literal),*] $record:literal ($($module:ident::$code:ident)?)
        { $table:ident, $lowering:ident $(, $meanings:ident, $hooks:ident)? })*) => {$(
        #[doc = concat!("Selection rules for `", $name, "`.")]
        pub static $table: &[u8] = bytes!($name);

        #[doc = concat!("The rules of `", $name, "` for legalization.")]
        pub static $lowering: &[u8] = bytes!($name "-lowering");
        $(
            #[doc = concat!("What the instructions of `", $record, "` do. It has no rules, and selection does not need it.")]
            pub static $meanings: &[u8] = bytes!($name "-meanings");

            #[doc = concat!("The sub-rules that stand for the hooks of `", $record, "`: a library for `Table::with_sub_rules`.")]
            pub static $hooks: &[u8] = bytes!($name "-hooks");
        )?
    )*};
}
for_each_target!(constants);

/// The sub-rules that stand for the hooks of LLVM's description of 32-bit Arm.
pub static ARM_HOOKS: &[u8] = bytes!("arm-hooks");

/// The same for LLVM's description of X86.
pub static X86_HOOKS: &[u8] = bytes!("x86-hooks");

/// Combine rules, for any target.
pub static COMBINE: &[u8] = bytes!("combine");

/// The expansions of the legalizer, for any target.
pub static LEGALIZE: &[u8] = bytes!("legalize");

/// The folder of their `.td` files. A build script gives it to `Build::include_dir`, so that a file
/// of its own can `include "combine/combine.td"`. That gives `Combiner`, the group of all
/// bundled combines; the other names in those files may change in any release.
pub const SOURCE_DIR: &str = env!("CARGO_MANIFEST_DIR");
