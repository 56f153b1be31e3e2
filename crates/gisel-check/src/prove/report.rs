//! What proving found.

use super::typing::{Typing, widest};
use crate::{Counterexample, plural};
use gisel_bytecode::{LoadError, Location, SkippedPattern};
use gisel_ir::Type;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// What is known of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// It is right at each of [`Proof::proved`], which include the narrowest types that it admits.
    /// At wider ones the solver may have [run out of time](Proof::timed_out).
    Proved,
    /// There is a counterexample.
    Wrong,
    /// The solver ran out of time even at 8 bits, or at the narrowest types that the rule admits.
    Timeout,
    /// It needs Rust or something else that the prover has no meaning for, or it can never match.
    Unsupported,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Verdict::Proved => "proved",
            Verdict::Wrong => "wrong",
            Verdict::Timeout => "timeout",
            Verdict::Unsupported => "unsupported",
        })
    }
}

/// The outcome for the rules of one name.
///
/// A *typing* lists the types in a match, root first. Registers that must have one type count once,
/// and a memory access follows the registers of its instruction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proof {
    /// The rule's name.
    pub name: String,
    /// Where it is written.
    pub location: Location,
    /// The outcome in a word.
    pub verdict: Verdict,
    /// The typings at which it is right.
    pub proved: Vec<Vec<Type>>,
    /// Those at which the solver ran out of time.
    pub timed_out: Vec<Vec<Type>>,
    /// Why it is unsupported.
    pub reason: Option<String>,
    /// What shows that it is wrong.
    pub counterexample: Option<Counterexample>,
}

/// What was found of some variants of a rule.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub(super) proved: BTreeSet<Typing>,
    pub(super) timed_out: BTreeSet<Typing>,
    pub(super) fails_when_narrow: bool,
    pub(super) obstacle: Option<String>,
    pub(super) counterexample: Option<Counterexample>,
    /// By the text of each case of the rule, whether any of its variants has matched.
    pub(super) cases: BTreeMap<String, bool>,
}

impl Findings {
    /// Whether the rule has matched at any types.
    pub(super) fn has_matched(&self) -> bool {
        !(self.proved.is_empty() && self.timed_out.is_empty())
            || self.obstacle.is_some()
            || self.counterexample.is_some()
    }

    pub(super) fn note_case(&mut self, text: &str, has_matched: bool) {
        *self.cases.entry(text.into()).or_default() |= has_matched;
    }

    pub(super) fn add(&mut self, other: Findings) {
        self.proved.extend(other.proved);
        self.timed_out.extend(other.timed_out);
        self.fails_when_narrow |= other.fails_when_narrow;
        self.obstacle = self.obstacle.take().or(other.obstacle);
        self.counterexample = self.counterexample.take().or(other.counterexample);
    }

    pub(super) fn into_proof(mut self, name: String, location: Location) -> Proof {
        if !self.has_matched() {
            self.obstacle = Some("it can never match, or builds what the driver refuses".into());
        } else if let Some((case, _)) = self.cases.iter().find(|(_, has_matched)| !**has_matched) {
            // It may fire at types that were not tried, and nothing is known of it there.
            self.obstacle.get_or_insert(format!(
                "one case can never match at the types that are tried, or builds what the driver refuses: {case}"
            ));
        }
        let verdict = match self {
            Findings { counterexample: Some(_), .. } => Verdict::Wrong,
            Findings { obstacle: Some(_), .. } => Verdict::Unsupported,
            Findings { fails_when_narrow: true, .. } => Verdict::Timeout,
            _ => Verdict::Proved,
        };
        // One variant may be right at types at which another is not.
        let is_right = matches!(verdict, Verdict::Proved | Verdict::Timeout);
        let proved =
            self.proved.difference(&self.timed_out).filter(|_| is_right).cloned().collect();
        let reason = self.obstacle.filter(|_| verdict == Verdict::Unsupported);
        let (timed_out, counterexample) =
            (self.timed_out.into_iter().collect(), self.counterexample);
        Proof { name, location, verdict, proved, timed_out, reason, counterexample }
    }
}

/// `s8`, or `(s16, s8)`.
pub fn typing_text(typing: &[Type]) -> String {
    match typing {
        [one] => one.to_string(),
        _ => format!("({})", list(typing)),
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(", ")
}

/// The widths of the lanes in a typing. Pointers count only where there is nothing else.
fn widths(typing: &[Type]) -> impl Iterator<Item = u32> {
    let counts = move |ty: &&Type| ty.address_space().is_none() || widest(typing) == 0;
    typing.iter().filter(counts).map(|ty| ty.element_bits())
}

fn widths_text(widths: &BTreeSet<u32>) -> String {
    format!("width{} {}", if widths.len() == 1 { "" } else { "s" }, list(widths))
}

impl Proof {
    /// The outcome for a pattern that the compiler has left out of the table.
    pub fn of_skipped(pattern: &SkippedPattern) -> Proof {
        let why = format!("it is not in the table: {}", pattern.reason);
        Proof::unsupported(pattern.name.clone(), pattern.location.clone(), why)
    }

    pub(super) fn unsupported(name: String, location: Location, why: String) -> Proof {
        Findings { obstacle: Some(why), ..Findings::default() }.into_proof(name, location)
    }

    /// The widths of lanes in the typings that are proved, less [those that timed out](Self::timed_out_widths).
    pub fn proved_widths(&self) -> BTreeSet<u32> {
        let all = BTreeSet::from_iter(self.proved.iter().flat_map(|typing| widths(typing)));
        &all - &self.timed_out_widths()
    }

    /// The widest lane of each typing at which the solver ran out of time.
    pub fn timed_out_widths(&self) -> BTreeSet<u32> {
        self.timed_out.iter().filter_map(|typing| widths(typing).max()).collect()
    }
}

/// One line, and then the counterexample if there is one.
impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = gisel_bytecode::OneLine(&self.name);
        if let Some(counterexample) = &self.counterexample {
            return write!(f, "{:11}  {name}: {}\n{counterexample}", "WRONG", self.location);
        }
        write!(f, "{:11}  {name}: ", self.verdict)?;
        if let Some(reason) = &self.reason {
            return write!(f, "{}", gisel_bytecode::OneLine(reason));
        }
        let (proved, late) = (self.proved_widths(), self.timed_out_widths());
        let lanes = BTreeSet::from_iter(self.proved.iter().flatten().map(|ty| ty.lanes()));
        let mut clauses = Vec::new();
        if !proved.is_empty() {
            clauses.push(format!(
                "{} at {}",
                plural(self.proved.len(), "typing"),
                widths_text(&proved)
            ));
            clauses
                .extend(lanes.iter().any(|&it| it > 1).then(|| format!("lanes {}", list(&lanes))));
        }
        clauses
            .extend((!late.is_empty()).then(|| format!("out of time at {}", widths_text(&late))));
        f.write_str(&clauses.join("; "))
    }
}

/// Why nothing could be proved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Neither z3 nor cvc5 is on the `PATH`.
    NoSolver,
    /// The solver cannot be run, or does not answer as it should.
    Solver {
        /// Its name or path.
        program: String,
        /// What went wrong.
        cause: String,
    },
    /// The names of the table's rules are damaged.
    Load(LoadError),
    /// The table has no rule of this name, or its names were stripped.
    NoSuchRule(String),
    /// The table's rules are of a kind that the prover does not take.
    Kind,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::NoSolver => f.write_str(
                "proving needs z3 or cvc5 on the PATH, as from `apt-get install z3`, `brew install z3` or `pip install z3-solver`",
            ),
            Error::Solver { program, cause } => write!(f, "the solver `{program}` failed: {cause}"),
            Error::Load(error) => error.fmt(f),
            Error::NoSuchRule(name) => write!(f, "the table has no rule named `{name}`"),
            Error::Kind => f.write_str("the prover takes combine and selection rules only"),
        }
    }
}

impl std::error::Error for Error {}
