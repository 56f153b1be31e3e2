//! The match-table interpreter and instruction selector of gisel.

#![no_std]

extern crate alloc;

mod environment;
mod host;
mod merges;
mod operand;

pub use environment::{Environment, FrameObject, Global, TlsModel};
pub use gisel_bytecode::{
    AtomicOrdering, Bank, Class, Feature, Features, Flags, HookDecl, HookKind, Intrinsic,
    LoadError, Opcode, Param, PhysReg, Predicate, Properties, RegFlags, RuleId, SubReg, Table,
    TableKind, Target, TargetFlags, Type, UnknownFeature,
};
pub use host::{Ir, MemAccess, Memory, NewInst, SelectHost};
pub use merges::RegMerges;
pub use operand::{Block, FloatFormat, Inst, Operand, Reg, RegMode, Symbol, SymbolKind};

/// What gisel's own crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use gisel_bytecode::internal as bytecode;
}
