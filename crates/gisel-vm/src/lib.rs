//! The match-table interpreter and instruction selector of gisel.
//!
//! A compiler shows its IR through [`Ir`] and takes the result through [`SelectHost`]. A
//! [`Selector`] links a [`Table`] for a set of [`Features`] and [`Hooks`], and then selects one
//! function after another.
//!
//! This example compiles its rules as it runs, and takes `gisel-mir` as the host. A compiler would
//! use `gisel-build` and an IR of its own, as the tutorial in the repository's `docs/` does.
//!
//! ```
//! use gisel_vm::{Features, Scratch, Selector};
//!
//! let rules = r#"
//!     include "prelude/Prelude.td"
//!     def Toy : Target;
//!     def R0 : Register;
//!     def GPR : RegisterClass<"Toy", [i32], 32, (add R0)>;
//!     def Integers : RegisterBank<"Int", [GPR]>;
//!     def ADDI : Instruction {
//!       let OutOperandList = (outs GPR:$sum);
//!       let InOperandList = (ins GPR:$a, i32imm:$b);
//!     }
//!     def : Pat<(add GPR:$a, imm:$b), (ADDI $a, imm:$b)>;
//! "#;
//! let table = gisel_compiler::compile_text("toy.td", rules, &Default::default())?.table;
//! let selector = Selector::new(&table, &Features::new(), ())?;
//!
//! let text = "
//! name: increment
//! body: |
//!   bb.0:
//!     %0:int(s32) = COPY $r0
//!     %1:int(s32) = G_CONSTANT i32 1
//!     %2:int(s32) = G_ADD %0, %1
//!     $r0 = COPY %2
//! ";
//! let mut function = gisel_mir::Function::parse(text, table.target().clone())?;
//! let stats = selector.select(&mut function, &mut Scratch::new())?;
//! assert_eq!(stats.rules_fired, 1);
//! assert!(function.to_string().contains("%2:gpr = ADDI %0, 1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod args;
mod checks;
mod facts;
mod formula;
mod hooks;
mod interpreter;
mod link;
mod memo;
mod range;
pub mod rewrite;
mod select;
mod state;
mod trial;

pub use args::{Args, Operands};
pub use gisel_bytecode::{
    HookDecl, HookKind, LoadError, Location, Param, RuleId, RuleSource, SkippedPattern, Sources,
    Table, TableKind,
};
pub use gisel_ir::{
    AtomicOrdering, Bank, Block, Class, Constraint, Environment, Feature, Features, Flags,
    FloatFormat, FrameObject, Global, Inst, Intrinsic, Ir, MemAccess, Memory, NewInst, Opcode,
    Operand, OperandKind, PhysReg, Platform, Predicate, Properties, Query, Refusal, Reg, RegFlags,
    RegMerges, RegMode, SelectHost, SubReg, Symbol, SymbolKind, Target, TargetFlags, TlsModel,
    Type, UnknownFeature,
};
pub use hooks::{Bind, HookEntry, HookSet, Hooks};
pub use select::{
    Builder, Context, LinkError, Observer, Scratch, SelectError, SelectErrorKind, SelectStats,
    Selector,
};
pub use {gisel_bytecode as bytecode, gisel_ir as ir};

/// The linked program and the interpreter's state, for tools that run or examine single rules, as
/// `gisel-check` does. A host that only selects or combines needs none of this.
pub mod matcher {
    pub use crate::checks::{Env, Next};
    pub use crate::interpreter::{Hit, Pc};
    pub use crate::link::{Leaf, Program, Root};
    pub use crate::range::Range;
    pub use crate::select::{Matching, Step};
    pub use crate::state::State;
    pub use crate::trial::Trial;
}
