//! The legalizer of gisel: it rewrites generic instructions into the forms that a target selects.
//!
//! ```
//! use gisel_compiler::{Options, compile_text};
//! use gisel_legalize::{Legalizer, Machine, Scratch};
//! use gisel_vm::{Features, Table};
//!
//! let target = r#"
//!     include "prelude/Prelude.td"
//!     def Tiny : Target;
//!     def : GILegal<[G_CONSTANT, G_ADD, G_AND], [[i32]]>;
//! "#;
//! let table = compile_text("tiny.td", target, &Options::new())?.table;
//! let machine = Machine::new(table.target(), &Features::new());
//! let legalizer = Legalizer::new(&Table::from_bytes(gisel_tables::LEGALIZE)?, machine)?;
//!
//! let text = "
//! name: double_a_byte
//! body: |
//!   bb.0:
//!     %0:_(s32) = COPY $r0
//!     %1:_(s8) = G_TRUNC %0
//!     %2:_(s8) = G_ADD %1, %1
//!     %3:_(s32) = G_ZEXT %2
//!     $r0 = COPY %3
//! ";
//! let mut function = gisel_mir::Function::parse(text, table.target().clone())?;
//! legalizer.legalize(&mut function, &mut Scratch::new())?;
//! let legal = function.to_string();
//! assert!(legal.contains("G_CONSTANT i32 255") && !legal.contains("s8"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Banks`] then gives each register a bank, and after selection a [`Localizer`] moves cheap
//! constants to their users.
//!
//! # How it works
//!
//! One sweep visits the instructions, with definitions before their users. The *form* of each (its
//! opcode, its types and a detail such as its predicate) is looked up, and the answer is kept. A form
//! that is not legal gets one *step*: it is widened, split, expanded by a rule, and so on. The sweep
//! then goes back to the first instruction that the step has made, so steps compose with no worklist.
//!
//! A step keeps the function well formed with *artifacts*: extensions, truncations, merges and
//! unmerges. An `s8` addition becomes one of `s32` and a `G_TRUNC` that still defines the old register.
//! An artifact that is not legal waits, since the users of its result will be widened in turn, and
//! will look through it. Nearly all are dead when the sweep ends. The others are then lowered.
//!
//! Two reads of undef need not agree, so a step that reads a value more often than before reads a
//! `G_FREEZE` of it. The sweep removes that again if the value is known to be defined.

#![no_std]

extern crate alloc;

mod accesses;
mod artifacts;
mod atomics;
mod banks;
mod copies;
mod emit;
mod host;
mod lanes;
mod legalizer;
mod library;
mod localize;
mod lookup;
mod loops;
mod neighbours;
mod outcome;
mod pieces;
mod plan;
mod retype;
mod roles;
mod stack;
mod steps;
mod sweep;

pub use banks::{BankScratch, Banks, NoBanks};
pub use gisel_vm::ir::{FormDetail, InstForm};
pub use gisel_vm::rewrite::{CombineHost, LinkError, Lowering, Machine, Observer, Rewriter};
pub use host::LegalizeObserver;
pub use legalizer::{Legalizer, Scratch};
pub use localize::Localizer;
pub use outcome::{LegalizeError, LegalizeStats, RuleSet, Step};
