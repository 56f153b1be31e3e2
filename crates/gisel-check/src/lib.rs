//! All that examines rules: the [evaluator](eval) of generic MIR, [witnesses](witness),
//! [explanations](explain), [`lint`](mod@lint), [`Coverage`], a [`Trace`], and a [`Checker`].
//!
//! The checker tests combine rules; it is no proof. It makes functions in which a rule fires: from
//! the rule's pattern, and by mutating examples. It runs each before and after the rewrite, on every
//! input where there are few and on boundary and random ones otherwise. The rewrite must *refine*
//! the original: it may be less undefined, never more.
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
mod catalog;
mod chance;
mod coverage;
pub mod diff;
pub mod eval;
pub mod explain;
pub mod generate;
pub mod legalization;
pub mod lint;
mod machines;
pub mod prove;
mod refine;
mod report;
mod selection;
mod trace;
pub mod witness;

pub use campaign::Checker;
pub use coverage::Coverage;
pub use machines::{Eager, machines};
pub use refine::{Inputs, Outside};
pub use report::{Counterexample, Error, Report, Verdict};
pub use trace::{Trace, rule_title};

/// The features of a function: its `target-cpu` and `target-features`, or else the target's usual
/// Linux baseline, and those of its attributes that rules may ask about.
pub fn function_features(function: &gisel_mir::Function) -> gisel_vm::Features {
    gisel_targets::subtarget::function_features(function, function.target())
}

/// `1 rule`, `2 rules`.
pub fn plural(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
