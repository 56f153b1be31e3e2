//! What an explanation says.

use gisel_bytecode::{Location, OneLine};
use gisel_vm::{Inst, RuleId};
use std::fmt;

/// What became of one instruction, and how the rules fared at it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The instruction.
    pub inst: Inst,
    /// Its line, if the host knows.
    pub line: Option<usize>,
    /// The instruction as it stood.
    pub text: String,
    /// What became of it.
    pub outcome: Outcome,
    /// The rule that won, those that it beat, and the nearest misses. Where a rule won, the misses
    /// are of rules that would have outranked it.
    pub rules: Vec<Account>,
}

/// What became of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// This rule fired at it.
    Fired(RuleId),
    /// No rule takes it.
    NoRule,
    /// It needs no rule: it is a copy, a phi or a hint, or already the target's.
    NeedsNoRule,
    /// This rule took it in, at a later instruction.
    Folded(RuleId),
    /// It went, as nothing needed it.
    Dead,
}

/// How one rule fared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Account {
    /// The rule; of a pattern's variants, the one that came nearest.
    pub rule: RuleId,
    /// Its name.
    pub name: String,
    /// Where it is written.
    pub location: Location,
    /// Its pattern and result.
    pub pattern: String,
    /// Whether it matched and fired.
    pub standing: Standing,
    /// Why it did not fire: the first failed check first.
    pub reasons: Vec<String>,
}

/// Whether a rule matched and fired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Standing {
    /// It fired.
    Won,
    /// It matched, but its result was turned down.
    Refused,
    /// It matched, but so did one that is tried earlier.
    Beaten,
    /// It did not match.
    Missed,
}

/// Prints the outcome and each rule, indented, without the instruction.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.outcome {
            Outcome::Fired(_) => "",
            Outcome::NoRule if self.rules.is_empty() && self.text.contains("intrinsic(") => {
                "  no rule takes it: the table has none for this intrinsic\n"
            }
            Outcome::NoRule if self.rules.is_empty() => {
                "  no rule takes it: the table has none for this opcode\n"
            }
            Outcome::NoRule => "  no rule takes it\n",
            Outcome::NeedsNoRule => "  it needs no rule\n",
            Outcome::Folded(_) => "  it is folded into another instruction\n",
            Outcome::Dead => "  it is removed, as nothing needs it\n",
        })?;
        self.rules.iter().try_for_each(|account| write!(f, "{account}"))
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let standing = match self.standing {
            Standing::Won => "won",
            Standing::Refused => "refused",
            Standing::Beaten => "beaten",
            Standing::Missed => "missed",
        };
        writeln!(f, "  {standing}: `{}` at {}", OneLine(&self.name), OneLine(&self.location))?;
        self.pattern.lines().map(OneLine).try_for_each(|line| writeln!(f, "    | {line}"))?;
        (0..).zip(self.reasons.iter().map(OneLine)).try_for_each(|(at, reason)| {
            writeln!(f, "    {} {reason}", if at == 0 { "why:" } else { "and:" })
        })
    }
}
