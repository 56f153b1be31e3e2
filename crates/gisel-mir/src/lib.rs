//! LLVM machine IR as a host for gisel.
//!
//! A [`Reader`] splits a `.mir` file into its IR [`Module`] and one [`Document`] for each function.
//! A [`Function`] reads a document, is verified, is changed by a pass, and is written. Its buffers
//! serve again for the next document. What it does not model passes through unchanged.
//!
//! ```
//! use gisel_mir::{Function, Reader};
//! use gisel_ir::Target;
//!
//! let text = "---
//! name:            negate
//! body:             |
//!   bb.0:
//!     %0:_(s64) = COPY $d0
//!     %1:_(s64) = G_FNEG %0
//!     $d0 = COPY %1(s64)
//! ...
//! ";
//! let mut function = Function::new(Target::default());
//! let mut out = String::new();
//! for document in Reader::new(text.as_bytes())? {
//!     function.read(document?)?;
//!     function.verify()?;
//!     function.write(&mut out);
//! }
//! assert_eq!(out, text);
//! # Ok::<(), gisel_mir::Error>(())
//! ```

mod constants;
mod dialect;
mod documents;
mod error;
mod floats;
mod foreign_flow;
mod function;
pub mod limits;
mod module;
mod names;
mod read;
mod text;
mod verify;
mod write;

pub use dialect::Dialect;
pub use documents::{Document, Reader};
pub use error::{Error, ErrorKind, Place};
pub use function::{Function, Stage};
pub use module::{Address, Definition, Module, Part};
