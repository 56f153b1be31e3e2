//! Table-driven instruction selection and combining, after LLVM's GlobalISel.
//!
//! This crate is the front door. It has the [`BundledTarget`]s, each stage under a short name,
//! and with the default feature `cli` the command line. A compiler that only embeds the selector
//! needs just `gisel-vm`, and `gisel-build` in its build script.
//!
//! ```
//! use gisel::mir::Function;
//! use gisel::vm::{Scratch, Selector};
//! use gisel::{BundledTarget, targets::TargetHooks};
//!
//! let table = BundledTarget::Riscv64.table()?;
//! let features = gisel::baseline_features(table.target());
//! let selector = Selector::new(&table, &features, TargetHooks::new(table.target()))?;
//!
//! let text = "
//! name: negate
//! body: |
//!   bb.0:
//!     %0:gprb(s64) = COPY $x10
//!     %1:gprb(s64) = G_CONSTANT i64 -1
//!     %2:gprb(s64) = G_XOR %0, %1
//!     $x10 = COPY %2
//! ";
//! let mut function = Function::parse(text, table.target().clone())?;
//! function.verify()?;
//! selector.select(&mut function, &mut Scratch::new())?;
//! assert!(function.to_string().contains("%2:gpr = XORI %0, -1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod bundled;
#[cfg(feature = "cli")]
mod cli;
mod compile;
mod links;
mod lower;
mod ordered;
mod runtime;

pub use backend::{Backend, BackendError, BackendScratch, Program};
pub use bundled::{BundledTarget, combine_table, meanings};
#[cfg(feature = "cli")]
pub use cli::{CommandLine, Streams};
pub use compile::{CompileError, CompileOptions, CompileStats, FunctionError, compile_module};
pub use gisel_check::{Coverage, Trace, diff, explain, function_features, lint, witness};
pub use gisel_targets::subtarget::baseline_features;
pub use lower::{LowerError, LowerHost, LowerScratch, LowerStats, Lowerer, Stage, Tables, lower};

pub use gisel_check as check;
pub use gisel_combine as combine;
pub use gisel_compiler as compiler;
pub use gisel_emit as emit;
pub use gisel_ir as ir;
pub use gisel_ir::builder;
pub use gisel_legalize as legalize;
pub use gisel_llvm as llvm;
pub use gisel_mir as mir;
pub use gisel_tablegen as tablegen;
pub use gisel_targets as targets;
pub use gisel_vm as vm;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/builder.md")]
struct BuilderPage;
