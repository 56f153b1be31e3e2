//! The match-table interpreter and instruction selector of gisel.
//!
//! A compiler shows its IR through [`Ir`] and takes the result through [`SelectHost`]. A
//! [`Selector`] links a [`Table`] for a set of [`Features`] and [`Hooks`], and then selects one
//! function after another.

#![no_std]

extern crate alloc;

mod args;
mod checks;
mod environment;
mod facts;
mod fold;
mod formula;
mod hooks;
mod host;
mod interpreter;
mod link;
mod merges;
mod operand;
mod query;
mod range;
mod select;
mod state;
mod trial;

pub use args::{Args, Operands, Refusal};
pub use environment::{Environment, FrameObject, Global, TlsModel};
pub use gisel_bytecode::{
    AtomicOrdering, Bank, Class, Constraint, Feature, Features, Flags, HookDecl, HookKind,
    Intrinsic, LoadError, Opcode, Param, PhysReg, Predicate, Properties, RegFlags, RuleId, SubReg,
    Table, TableKind, Target, TargetFlags, Type, UnknownFeature,
};
pub use gisel_bytecode::{Location, RuleSource, SkippedPattern, Sources};
pub use hooks::{Bind, Entry, HookSet, Hooks};
pub use host::{Ir, MemAccess, Memory, NewInst, SelectHost};
pub use merges::RegMerges;
pub use operand::{Block, FloatFormat, Inst, Operand, Reg, RegMode, Symbol, SymbolKind};
pub use query::Query;
pub use select::{
    Builder, Context, LinkError, Observer, Scratch, SelectError, SelectErrorKind, SelectStats,
    Selector,
};

/// What gisel's own crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::checks::{Env, Next, can_replace};
    pub use crate::fold::{FOLD_DISTANCE, Obstacle, check_fold, is_removable, reads_simply};
    pub use crate::interpreter::{Hit, Pc};
    pub use crate::link::{Leaf, Program, Root};
    pub use crate::range::Range;
    pub use crate::select::{BlockOrder, Matching, Step};
    pub use crate::state::State;
    pub use crate::trial::Trial;
    pub use gisel_bytecode::internal as bytecode;
}
