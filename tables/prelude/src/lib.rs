//! The TableGen classes on which gisel's tables are written.
//!
//! `gisel-compiler` serves these files itself, so `include "prelude/Prelude.td"` needs no `-I`.

#![no_std]

macro_rules! files {
    ($($name:literal)*) => {
        &[$((concat!("prelude/", $name), include_str!(concat!("../", $name)))),*]
    };
}

/// Each file's name in an `include`, and its text. The compiler adds `opcodes.td`, which it writes
/// from the opcode table.
pub const FILES: &[(&str, &str)] = files! {
    "Prelude.td"
    "types.td"
    "features.td"
    "registers.td"
    "operands.td"
    "instructions.td"
    "intrinsics.td"
    "target.td"
    "calls.td"
    "emit.td"
    "patterns.td"
    "nodes.td"
    "fragments.td"
    "combine.td"
    "rules.td"
    "legality.td"
    "meanings.td"
};
