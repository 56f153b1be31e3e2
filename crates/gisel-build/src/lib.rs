//! Compiles a `.td` file in a build script, and generates the Rust that goes with it.
//!
//! ```no_run
//! // In `main` of build.rs:
//! gisel_build::Build::new("src/toy.td").compile();
//! gisel_build::Build::new("src/toy.td").combiner("ToyCombiner").name("combines").compile();
//! ```
//!
//! The crate then includes each result as a module. It depends on `gisel-vm`, and for a combiner
//! also on `gisel-combine`.
//!
//! ```text
//! mod toy {
//!     include!(concat!(env!("OUT_DIR"), "/toy.rs"));
//! }
//! ```
//!
//! # What the module holds
//!
//! | item | what it is |
//! |---|---|
//! | `BYTES`, `table()` | the `.gmt` file, and the table loaded from it |
//! | `opcode::ADDri` | each of the target's opcodes, spelled as in the `.td` |
//! | `class::GPR`, `bank::GPRB`, `reg::X0`, `sub_reg::SUB_32`, `target_flags::HI`, `feature::ZBB` | the other names of the target, in upper case |
//! | `trait Hooks<H>` | a method for each hook that a rule calls, in snake case and with typed arguments |
//! | `selector(&features, hooks)` | the table, linked with an implementation of that trait |
//! | `Bound(hooks)` | that implementation as `gisel_vm::Hooks`, to pair with others |
//!
//! For a combiner the trait is `Hooks`, and the functions are `combiner(machine, hooks)` and
//! `add_helpers(&mut helpers, hooks)`. The module needs no `std`.
//!
//! # Names
//!
//! A character that an identifier cannot hold becomes `_`. A name that starts with a digit gets `_`
//! before it, and a keyword gets `_` after it. Where names then collide, one that needed no such
//! change keeps its identifier; the others get `_2`, `_3` and so on in alphabetical order, with a
//! warning. A hook that is called with arguments of differing kinds takes them as `&Args`.

mod build;
mod constants;
mod error;
mod hooks;
mod module;
mod names;

pub use build::{Build, Built};
pub use error::Error;
pub use gisel_bytecode::HookDecl;
