//! The combiner of gisel: it rewrites generic instructions by a table of rules.
//!
//! A compiler shows its IR through [`CombineHost`]. A [`Combiner`] links a table for a [`Machine`]
//! and a set of [`Helpers`], and then combines one function after another. A helper asks its
//! questions of a [`Rewrite`], and records there what it would change.
//!
//! ```
//! use gisel_combine::{Combiner, Constants, Helpers, Machine, Scratch};
//! use gisel_compiler::{Options, compile_text};
//! use gisel_vm::{Features, Ir, Opcode};
//!
//! let rules = r#"
//!     include "prelude/Prelude.td"
//!     def mul_to_shift : GIHelperRule<"mulToShift", [G_MUL]>;
//! "#;
//! let table = compile_text("rules.td", rules, &Options::new().combiner(""))?.table;
//!
//! let mut helpers = Helpers::new();
//! helpers.add("mulToShift", |cx, _| {
//!     let [dst, x, factor] = cx.regs(cx.root())?;
//!     let amount = cx.int(factor)?.exact_log2()?;
//!     let amount = cx.build_int(cx.ty(dst), amount.into());
//!     cx.replace_root_with(Opcode::G_SHL, [x, amount])
//! });
//! let combiner = Combiner::new(&table, Machine::new(table.target(), &Features::new()), helpers)?;
//!
//! let text = "
//! name: octuple
//! body: |
//!   bb.0:
//!     %0:_(s64) = COPY $x0
//!     %1:_(s64) = G_CONSTANT i64 8
//!     %2:_(s64) = G_MUL %0, %1
//!     $x0 = COPY %2
//! ";
//! let mut function = gisel_mir::Function::parse(text, table.target().clone())?;
//! combiner.combine(&mut function, &mut Scratch::new())?;
//! let combined = function.to_string();
//! assert!(combined.contains("G_CONSTANT i64 3") && combined.contains("G_SHL %0"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]

extern crate alloc;

mod combiner;
mod helpers;
mod library;

pub use combiner::Combiner;
pub use gisel_vm::ir::{Booleans, Constants, Defined, DenormalMode, Int, KnownBits, UndefLanes};
pub use gisel_vm::rewrite::{
    CombineError, CombineHost, CombineStats, LinkError, Lowering, Machine, Observer, Position,
    Rejection, Rewrite, Scratch, Stage,
};
pub use helpers::{Helper, Helpers};
