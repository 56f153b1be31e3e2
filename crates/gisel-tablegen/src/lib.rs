//! A TableGen evaluator: text to records.
//!
//! It reads the language of LLVM 19 to 22 and gives the records that `llvm-tblgen` gives, with the
//! same anonymous names and in the same order.
//!
//! ```
//! use gisel_tablegen::{Options, evaluate_text};
//!
//! let text = "class Reg<int n> { int Size = !mul(n, 8); } def X : Reg<4>;";
//! let records = evaluate_text("regs.td", text, &Options::new())?;
//! assert_eq!(records.derived_from("Reg")[0].int("Size")?, 32);
//! # Ok::<(), gisel_tablegen::Error>(())
//! ```
//!
//! The stages: `lex` turns files into tokens, `parse` reads statements and hands each to `eval`,
//! which builds values and records in the `store`. `view` shows the finished store to callers.

mod dialect;
mod error;
mod eval;
mod lex;
pub mod limits;
mod options;
mod parse;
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
pub use view::{
    Bits, Dag, DagArg, DagPart, Dump, Expression, List, Prefer, Record, Records, Value,
};

use source::Sources;

/// Room for the deepest nesting and recursion that the limits allow, even in a debug build. Only
/// the pages that are used take memory.
const STACK_BYTES: usize = 128 << 20;

/// Evaluates the file at `path` and all that it includes.
pub fn evaluate_file(path: impl AsRef<Path>, options: &Options) -> Result<Records, Error> {
    let mut sources = Sources::default();
    sources.add_file(path.as_ref(), None)?;
    evaluate(&sources, options)
}

/// Evaluates `text`, which messages call `name`.
pub fn evaluate_text(name: &str, text: &str, options: &Options) -> Result<Records, Error> {
    let mut sources = Sources::default();
    sources.add_text(name, text, None)?;
    evaluate(&sources, options)
}

/// Works on a thread of its own, because the caller's stack may be of any size.
fn evaluate(top: &Sources, options: &Options) -> Result<Records, Error> {
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .name("tablegen".to_owned())
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || parse::parse(top, options).map(Records::new))
            .map_err(|error| Error::new(format!("cannot start the evaluator's thread: {error}")))?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
