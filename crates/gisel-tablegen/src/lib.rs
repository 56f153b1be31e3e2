//! A TableGen evaluator: text to records.
//!
//! It reads the language of LLVM 19 to 22 and gives the records that `llvm-tblgen` gives, with the
//! same anonymous names and in the same order.

mod error;
pub mod limits;
mod options;
mod print;
mod sets;
mod source;
mod store;
mod view;

use std::path::Path;

pub use error::Error;
pub use options::{Options, Progress};
pub use sets::{SetDomain, SetTheory};
pub use source::Location;
pub use view::{Bits, Dag, DagArg, Dump, Expression, List, Record, Records, Value};

/// Evaluates the file at `path` and all that it includes.
pub fn evaluate_file(path: impl AsRef<Path>, options: &Options) -> Result<Records, Error> {
    let _ = (path, options);
    Err(Error::new("the parser has not landed yet"))
}

/// Evaluates `text`, which messages call `name`.
pub fn evaluate_text(name: &str, text: &str, options: &Options) -> Result<Records, Error> {
    let _ = (name, text, options);
    Err(Error::new("the parser has not landed yet"))
}
