//! The match-table bytecode and the `.gmt` format of gisel.
//!
//! A [`Table`] is a [`Target`](gisel_ir::Target) description and a decision tree of checks whose leaves are rules.
//! [`Table::from_bytes`] decodes and verifies one in a single pass; `gisel-vm` links and runs it.
//! A host needs only what `gisel-vm` exports again. The rest is for tools that read or write rules.
//!
//! ```
//! let error = gisel_bytecode::Table::from_bytes(b"def X;".as_slice()).unwrap_err();
//! assert!(error.to_string().contains("this is not a .gmt table"));
//! ```

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod branching;
mod codec;
mod conventions;
mod description;
mod disasm;
pub mod emission;
mod error;
mod expr;
mod format;
pub mod formula;
mod graph;
mod hook;
mod index;
pub mod meanings;
mod one_line;
mod operand_kinds;
mod ops;
mod optional;
mod pointer_width;
mod sources;
mod sub_rules;
mod table;
mod tree;

pub use codec::Field;
pub use disasm::Shown;
pub use error::LoadError;
pub use expr::{Binary, Expr, Inputs, Node, NodeId, Unary};
pub use format::{Sizes, checksum, encode, reseal};
pub use formula::Formula;
pub use hook::{HookDecl, HookKind, Param};
pub use meanings::Meanings;
pub use one_line::OneLine;
pub use ops::*;
pub use sources::{Location, RuleSource, SkippedPattern, Sources, UncompiledCode};
pub use sub_rules::{FlatRule, Inliner, MAX_INLINED_CALLS, MAX_INLINED_OPCODES};
#[cfg(feature = "std")]
pub use table::PartReader;
pub use table::{Contents, RuleId, RulePath, Table, TableKind};
pub use tree::{Block, Commit, MAX_TREE_DEPTH, Part, Tail};
