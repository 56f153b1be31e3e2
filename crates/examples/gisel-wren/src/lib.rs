//! A back end for Wren, a machine of our own invention. docs/own-machine.md walks through it.

pub mod emulator;

mod wren {
    include!(concat!(env!("OUT_DIR"), "/wren.rs"));
}

use gisel::{Backend, BackendError, Program};

/// Every stage from a built function to Wren's machine code.
pub fn backend() -> Result<Backend, BackendError> {
    Backend::for_table(wren::table())
}

/// Links a program, and gives an emulator that has it in memory.
pub fn load(program: &mut Program<'_>) -> Result<emulator::Emulator, BackendError> {
    let host = |name: &str| (name == "putchar").then_some(emulator::PUTCHAR.into());
    Ok(emulator::Emulator::new(program.link(emulator::ORIGIN.into(), host)?))
}
