//! Tests combine rules against an evaluator of generic MIR. It is testing, not proof.
//!
//! A [`Checker`] makes functions in which a rule fires: from the rule's pattern, and by mutating
//! examples. It runs each before and after the rewrite, on every input where there are few and on
//! boundary and random ones otherwise. The rewrite must *refine* the original: it may be less
//! undefined, never more.
//!
//! ```no_run
//! # let table: gisel_vm::Table = unimplemented!();
//! use gisel_check::Checker;
//! use gisel_combine::Helpers;
//!
//! let report = Checker::new().rule(&table, "shl_of_shl", &Helpers::library, &[])?;
//! if let Some(counterexample) = &report.counterexample {
//!     eprintln!("{counterexample}");
//! }
//! # Ok::<(), gisel_check::Error>(())
//! ```

mod campaign;
mod chance;
mod machines;
mod refine;
mod report;
mod sketch;

pub use campaign::Checker;
pub use report::{Counterexample, Error, Report, Verdict};

/// What gisel's own crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::refine::{Inputs, Outside};
    pub use crate::sketch::random_function;
    pub use fastrand::Rng;
}
