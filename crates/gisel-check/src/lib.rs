//! Tests combine rules against an evaluator of generic MIR. It is testing, not proof.
//!
//! A [`Checker`] makes functions in which a rule fires: from the rule's pattern, and by mutating
//! examples. It runs each before and after the rewrite, on every input where there are few and on
//! boundary and random ones otherwise. The rewrite must *refine* the original: it may be less
//! undefined, never more.
//!
//! ```
//! use gisel_check::{Checker, Verdict};
//! use gisel_combine::Helpers;
//! use gisel_compiler::{Options, compile_text};
//!
//! let text = r#"
//!     include "prelude/Prelude.td"
//!     def sub_to_add : GICombineRule<
//!       (defs root:$d), (match (G_SUB $d, $x, GIConst:$c)), (apply (G_ADD $d, $x, $c))>;
//! "#;
//! let table = compile_text("rules.td", text, &Options::new().combiner(""))?.table;
//! let report = Checker::new().rule(&table, "sub_to_add", &Helpers::new, &[])?;
//! assert_eq!(report.verdict(), Verdict::Wrong);
//! println!("{}", report.counterexample.unwrap());
//! # Ok::<(), Box<dyn std::error::Error>>(())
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
    pub use crate::machines::{Eager, machines};
    pub use crate::refine::{Inputs, Outside};
    pub use crate::sketch::{Breeder, random_function};
    pub use fastrand::Rng;
}
