//! The combiner of gisel: it rewrites generic instructions by a table of rules.
//!
//! A compiler shows its IR through [`CombineHost`]. A [`Combiner`] links a table for a [`Machine`]
//! and a set of [`Helpers`], and then combines one function after another. A helper asks its
//! questions of a [`Rewrite`], and records there what it would change.
//!
//! ```
//! use gisel_combine::{Constants, Helpers};
//! use gisel_vm::{Ir, Opcode};
//!
//! // For `def : GIHelperRule<"doubleToShift", [G_MUL]>`.
//! let mut helpers = Helpers::library();
//! helpers.add("doubleToShift", |cx, _| {
//!     let [dst, x, factor] = cx.regs(cx.root())?;
//!     let amount = cx.int(factor)?.exact_log2()?;
//!     let amount = cx.build_int(cx.ty(dst), amount.into());
//!     cx.replace_root_with(Opcode::G_SHL, [x, amount])
//! });
//! ```

#![no_std]

extern crate alloc;

mod analysis;
mod combiner;
mod driver;
mod graph;
mod helpers;
mod host;
mod int;
mod library;
mod machine;
mod outcome;
mod rewrite;
mod screen;

pub use analysis::{Analysis, Booleans, Constants, Defined, KnownBits, UndefLanes};
pub use combiner::Combiner;
pub use driver::Scratch;
pub use helpers::{Helper, Helpers};
pub use host::{CombineHost, Position};
pub use int::Int;
pub use machine::{Lowering, Machine, Stage};
pub use outcome::{CombineError, CombineStats, LinkError, Observer, Rejection};
pub use rewrite::Rewrite;
