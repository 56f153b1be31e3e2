//! gisel's machine IR: generic and target instructions in SSA form, over typed virtual registers.
//!
//! Every pass works on a [`Function`]. A front end makes one with the [`builder`], and `gisel-mir`
//! reads and prints one as LLVM's MIR.
//!
//! ```
//! use gisel_ir::builder::FunctionBuilder;
//! use gisel_ir::{Ir, Opcode, Query, Type};
//!
//! # let table = gisel_bytecode::Table::from_bytes(gisel_tables::RISCV64)?;
//! let target = table.target();
//! let (a0, ret) = (target.reg("x10").unwrap(), target.opcode("PseudoRET").unwrap());
//!
//! let mut b = FunctionBuilder::new("square", target.clone());
//! let x = b.input(Type::scalar(64), a0)?;
//! let square = b.mul(x, x)?;
//! b.exit(ret, &[(a0, square)])?;
//! let function = b.finish()?;
//! function.verify()?;
//!
//! // Operands count from the results, and each register knows its definition and its uses.
//! let product = function.insts().find(|&it| function.opcode(it) == Opcode::G_MUL).unwrap();
//! let factor = function.reg(product, 1).unwrap();
//! assert_eq!(function.def(factor).map(|it| function.opcode(it)), Some(Opcode::COPY));
//! assert_eq!(function.use_count(factor), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | for | see |
//! |---|---|
//! | what instructions are made of | [`Opcode`], [`Type`], [`Operand`], [`Flags`], [`MemAccess`] |
//! | the operands and typing rule of each generic opcode | [`Standard`] |
//! | a target's registers, classes, banks and instructions | [`Target`] |
//! | the symbols and data around functions | [`unit`](mod@unit) |
//! | reading any function | [`Ir`], [`Query`], [`Dominators`], [`analysis`] |
//! | running gisel on an IR of your own | [`Ir`], [`SelectHost`], [`CombineHost`], [`Environment`] |

#![no_std]

extern crate alloc;

pub mod analysis;
mod block_order;
pub mod builder;
pub mod calls;
mod combine_host;
mod delegate;
mod dominators;
mod environment;
mod features;
mod flags;
mod fold;
mod function;
mod ids;
pub mod int;
mod legality;
mod merges;
mod new_inst;
mod opcodes;
mod operand;
mod operand_kind;
mod predicate;
mod query;
mod refusal;
mod select_host;
mod target;
mod types;
pub mod unit;
mod verify;
mod view;

pub use analysis::{Booleans, Constants, Defined, KnownBits, UndefLanes};
pub use block_order::BlockOrder;
pub use combine_host::{CombineHost, DenormalMode, Position};
pub use dominators::{Dominators, Predecessors};
pub use environment::{Environment, FrameObject, Global, Platform, TlsModel};
pub use features::{Features, UnknownFeature};
pub use flags::{Flags, Properties, RegFlags};
pub use fold::{FOLD_DISTANCE, Obstacle, check_fold, is_removable, reads_simply};
pub use function::{
    Access, AccessSource, AddressedBlock, Checkpoint, Clause, Function, JumpTable, Landing,
    PoolConstant, Register, SourceLocation, TypeId, Use,
};
pub use ids::{Bank, Class, Feature, Intrinsic, Opcode, PhysReg, SubReg, TargetFlags};
pub use int::Int;
pub use legality::{FormAction, FormDetail, FormLimits, InstForm, LegalizeAction};
pub use merges::RegMerges;
pub use new_inst::{MemAccess, Memory, NewInst};
pub use opcodes::{Domain, Family, InstFault, OperandList, OperandSpec, Standard, Typing};
pub use operand::{Block, FloatFormat, Inst, Operand, Reg, RegMode, Symbol, SymbolKind};
pub use operand_kind::OperandKind;
pub use predicate::{AtomicOrdering, Predicate};
pub use query::Query;
pub use refusal::Refusal;
pub use select_host::SelectHost;
pub use target::{
    ClassDesc, Constraint, DefaultClass, Description, FeatureDesc, InstrDesc, Legal, OperandDesc,
    PhysRegDesc, Processor, Signature, Target,
};
pub use types::{Kind, Type};
pub use verify::{Naming, VerifyError};
pub use view::Ir;

/// A list that needs no allocation up to `N` items. A table has thousands of short lists.
pub type List<T, const N: usize> = smallvec::SmallVec<[T; N]>;

/// A name that needs no allocation while it is short.
pub type Name = smol_str::SmolStr;
