//! Reads LLVM IR text, and translates it to generic machine IR.
//!
//! A [`Module`] is the text and an index of its top-level lines. A [`Translator`] checks those and
//! makes the [`Unit`](gisel_ir::unit::Unit) of symbols and data. Each function's body is then read
//! once, straight into the [builder](gisel_ir::builder), by any number of threads.
//!
//! ```
//! use gisel_ir::{Ir, Opcode};
//! use gisel_llvm::{Module, Translator};
//!
//! # let table = gisel_bytecode::Table::from_bytes(gisel_tables::RISCV64)?;
//! let module = Module::new("
//!     @limit = global i64 100
//!     define i64 @left(i64 %spent) {
//!       %all = load i64, ptr @limit
//!       %left = sub i64 %all, %spent
//!       ret i64 %left
//!     }".into())?;
//! let translator = Translator::new(&module, table.target().clone())?;
//! assert_eq!(translator.unit().items().len(), 2);
//!
//! let mut worker = translator.worker();
//! for &body in translator.bodies() {
//!     let function = worker.translate(body)?;
//!     assert!(function.insts().any(|inst| function.opcode(inst) == Opcode::G_SUB));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod constants;
mod contents;
mod cursor;
mod error;
pub mod floats;
mod layout;
pub mod limits;
mod module;
mod translator;
mod types;

pub use body::Worker;
pub use contents::{Address, Definition, Part};
pub use cursor::{identity, identity_of_name};
pub use error::{Error, ErrorKind, Place};
pub use module::{GlobalId, Module};
pub use translator::{Body, Translator};
