//! What checking found.

use gisel_combine::LinkError;
use gisel_mir::Function;
use gisel_vm::RuleId;
use std::{collections::BTreeSet, fmt};

/// How far a rule was tested. None of these is a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// As [`Verdict::Sampled`], and some of the functions were narrow enough to be tried on every
    /// input. That says nothing of other constants, or of widths beyond [`Report::exhausted_widths`].
    Exhausted,
    /// It was right on samples of inputs.
    Sampled,
    /// It fired, but no function could be compared: each was undefined, or beyond the evaluator.
    Untested,
    /// No function was found in which it fires.
    NeverFired,
    /// There is a counterexample.
    Wrong,
}

/// What checking a rule or an example found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The functions in which a rule fired.
    pub fired: u32,
    /// Those of them that were compared on every input.
    pub exhausted: u32,
    /// Those that were compared on some inputs.
    pub sampled: u32,
    /// The widths, in bits of a lane, at which a rewrite was compared on some input.
    pub widths: BTreeSet<u32>,
    /// Those of them at which one was compared on every input.
    pub exhausted_widths: BTreeSet<u32>,
    /// The inputs on which the original was defined, and the rewrite was right.
    pub inputs: u64,
    /// The inputs on which the results differed in a way that may be allowed: undef had too many
    /// values to try, or fast-math flags permit another rounding.
    pub undecided: u64,
    /// The first fault.
    pub counterexample: Option<Counterexample>,
}

impl Report {
    /// The report in a word.
    pub fn verdict(&self) -> Verdict {
        match self {
            Report { counterexample: Some(_), .. } => Verdict::Wrong,
            Report { exhausted: 1.., .. } => Verdict::Exhausted,
            Report { sampled: 1.., .. } => Verdict::Sampled,
            Report { fired: 1.., .. } => Verdict::Untested,
            _ => Verdict::NeverFired,
        }
    }
}

/// A rewrite that is wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// The rule that made it, if that is known.
    pub rule: Option<RuleId>,
    /// What goes wrong.
    pub cause: String,
    /// The function before.
    pub original: Function,
    /// The function after, unless the combiner failed.
    pub rewritten: Option<Function>,
    /// The options with which `gisel run` gives either function the inputs that show it.
    pub options: Vec<String>,
}

/// The cause and the inputs as comments, and the functions as a `.mir` file.
impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.lines().try_for_each(|line| writeln!(f, "# {line}"))?;
        if !self.options.is_empty() {
            writeln!(f, "# inputs: {}", self.options.join(" "))?;
        }
        let functions =
            [("original", Some(&self.original)), ("rewritten", self.rewritten.as_ref())];
        for (name, function) in functions {
            for line in function.map(Function::to_string).unwrap_or_default().lines() {
                match line.starts_with("name:") {
                    true => writeln!(f, "name: {name}")?,
                    false => writeln!(f, "{line}")?,
                }
            }
        }
        Ok(())
    }
}

/// Why a rule could not be checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The table cannot be used to combine.
    Link(LinkError),
    /// The table has no rule of this name, or its names were stripped.
    NoSuchRule(String),
    /// The rule calls this helper, which is not supplied.
    Unbound(String),
    /// The rule matches or builds the target's opcode of this name, whose meaning is not stated.
    NoMeaning(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Link(error) => error.fmt(f),
            Error::NoSuchRule(name) => write!(f, "the table has no rule named `{name}`"),
            Error::Unbound(name) => write!(f, "its helper `{name}` is not supplied"),
            Error::NoMeaning(name) => write!(f, "{name} has no stated meaning"),
        }
    }
}

impl std::error::Error for Error {}
