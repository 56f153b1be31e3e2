//! Why selection fails.

use crate::{Inst, Refusal, Reg};
use core::fmt;
use gisel_bytecode::{LoadError, RuleId};

/// Why a table cannot be linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    /// A combine table was given for selection, or the reverse.
    WrongKind,
    /// A table that was [loaded lazily](crate::Table::from_bytes_lazily) does not
    /// [verify](crate::Table::verify).
    BadTable,
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            LinkError::WrongKind => "the table is of the wrong kind: selection needs one compiled without --combiner, and combining one compiled with it",
            LinkError::BadTable => "the table is malformed; compile it again",
        })
    }
}

impl core::error::Error for LinkError {}

/// Why a function could not be selected.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SelectError {
    /// The instruction, which is still in the function.
    pub inst: Inst,
    /// The cause.
    pub kind: SelectErrorKind,
}

/// The cause of a [`SelectError`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SelectErrorKind {
    /// No rule matches.
    NoRule,
    /// This rule matched and could not be applied, and no other rule could take over.
    Refused(RuleId, Refusal),
    /// Nothing constrains this register, and the target has no class for its bank and type.
    NoClass(Reg),
    /// The instruction has an effect that a later one's rule took over, yet is still needed.
    Repeated,
    /// The hooks or the host refuse the function as a whole, and it is unchanged. Unless the host
    /// names one, the instruction is the function's first.
    Unsupported(Refusal),
    /// A part of the table that [loading](crate::Table::from_bytes_lazily) had left for later is malformed.
    BadTable(LoadError),
}

impl fmt::Display for SelectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            SelectErrorKind::NoRule => f.write_str("no rule takes this instruction"),
            SelectErrorKind::Refused(_, reason) => write!(f, "cannot select this instruction: {reason}"),
            SelectErrorKind::Unsupported(reason) => write!(f, "cannot select this function: {reason}"),
            SelectErrorKind::BadTable(error) => write!(f, "the table is malformed: {error}"),
            SelectErrorKind::NoClass(_) => f.write_str(NO_CLASS),
            SelectErrorKind::Repeated => f.write_str(
                "a rule folds this instruction and also uses its result, so its effect would happen twice",
            ),
        }
    }
}

pub(super) const NO_CLASS: &str =
    "the target has no register class for the bank and type of a register here";

impl core::error::Error for SelectError {}
