//! The match-table bytecode and the `.gmt` format of gisel.
//!
//! A [`Table`] is a [`Target`] description and a decision tree of checks whose leaves are rules.
//! [`Table::from_bytes`] decodes and verifies one in a single pass; `gisel-vm` links and runs it.
//! The crate also holds the vocabulary that tables and hosts share: [`Opcode`], [`Type`], [`Flags`].
//! `gisel-vm` exports all of it again, so a host need not depend on this crate.
//!
//! ```
//! use gisel_bytecode::{Opcode, Properties, Table, Target, Type};
//!
//! let error = Table::from_bytes(b"def X;".as_slice()).unwrap_err();
//! assert!(error.to_string().contains("this is not a .gmt table"));
//!
//! // Every target has LLVM's generic opcodes.
//! assert!(Target::default().properties(Opcode::G_ADD).contains(Properties::COMMUTATIVE));
//! assert_eq!(Type::vector(4, Type::scalar(32)).to_string(), "<4 x s32>");
//! ```

#![no_std]

extern crate alloc;

mod branching;
mod codec;
mod disasm;
mod error;
mod expr;
mod features;
mod flags;
mod format;
mod graph;
mod hook;
mod ids;
mod inline;
mod one_line;
mod operand_kind;
mod ops;
mod optional;
mod predicate;
mod sources;
mod standard;
mod table;
mod target;
mod tree;
mod types;

pub use error::LoadError;
pub use features::{Features, UnknownFeature};
pub use flags::{Flags, Properties, RegFlags};
pub use hook::{HookDecl, HookKind, Param};
pub use ids::{Bank, Class, Feature, Intrinsic, Opcode, PhysReg, RuleId, SubReg, TargetFlags};
pub use one_line::OneLine;
pub use operand_kind::OperandKind;
pub use predicate::{AtomicOrdering, Predicate};
pub use sources::{Location, RuleSource, SkippedPattern, Sources, UncompiledCode};
pub use table::{Table, TableKind};
pub use target::{Constraint, Target};
pub use types::Type;

/// What gisel's own crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::branching_enum;
    pub use crate::codec::Field;
    pub use crate::disasm::Shown;
    pub use crate::expr::{Binary, Expr, Inputs, Node, NodeId, Unary};
    pub use crate::format::{Sizes, checksum, encode, reseal};
    pub use crate::inline::{List, Name};
    pub use crate::ops::*;
    pub use crate::standard::{Shape, Standard};
    pub use crate::table::{Contents, RulePath};
    pub use crate::target::{
        ClassDesc, DefaultClass, Description, FeatureDesc, InstrDesc, Legal, OperandDesc,
        PhysRegDesc, Processor, Signature,
    };
    pub use crate::tree::{Block, Commit, MAX_TREE_DEPTH, Tail};
}
