//! Why a pattern gives no rule.

use gisel_tablegen::{DagPart, Error, Prefer, Record};

/// The kinds of obstacle that a well-formed pattern can meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Ignored,
    NoInstruction,
    NoMatcher,
    NoRenderer,
    DagCode,
    Bfloat,
    NoType,
    NoMode,
    Operand,
    Condition,
    Root,
    Names,
    Results,
    ResultOperand,
    NoClass,
    Size,
    IllFormed,
}

impl Cause {
    pub(super) fn text(self) -> &'static str {
        match self {
            Cause::Ignored => "marked to be ignored",
            Cause::NoInstruction => "node without a generic instruction",
            Cause::NoMatcher => "complex pattern without a matcher",
            Cause::NoRenderer => "transform without a renderer",
            Cause::DagCode => "predicate for SelectionDAG only",
            Cause::Bfloat => "bfloat type",
            Cause::NoType => "type that MIR lacks",
            Cause::NoMode => "types fit no hardware mode",
            Cause::Operand => "operand that cannot be matched",
            Cause::Condition => "condition that does not fit its node",
            Cause::Root => "root is not an instruction",
            Cause::Names => "name shared with a complex pattern's operand",
            Cause::Results => "result left undefined",
            Cause::ResultOperand => "operand that cannot be built",
            Cause::NoClass => "register class cannot be inferred",
            Cause::Size => "too large for one rule",
            Cause::IllFormed => "result is ill formed",
        }
    }

    /// `reason` says what is in the way, and what to change.
    pub(super) fn because(self, reason: impl Into<String>) -> Failure {
        Failure::Skipped(self, reason.into())
    }
}

#[derive(Debug)]
pub(crate) enum Failure {
    /// The pattern is reported and left out.
    Skipped(Cause, String),
    /// The pattern is wrong, which ends the compilation with an error.
    Malformed(Mistake),
    /// Another def is wrong.
    Located(Error),
}

/// What is wrong with a pattern, and where.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub(super) message: String,
    /// The operand or operator at fault, and then those around it.
    parts: Vec<DagPart>,
    in_result: bool,
}

impl Mistake {
    /// The error for a mistake in `def`. `context` comes before the message.
    pub(super) fn within(self, def: Record<'_>, context: &str) -> Error {
        let prefer = if self.in_result { Prefer::Last } else { Prefer::First };
        def.error_at(&self.parts, prefer, format!("{context}{}", self.message))
    }
}

impl Failure {
    pub(super) fn malformed(message: impl Into<String>) -> Failure {
        Failure::Malformed(Mistake { message: message.into(), parts: Vec::new(), in_result: false })
    }

    /// Blames `part`, unless a place within it can be shown.
    pub(super) fn at(mut self, part: Option<DagPart>) -> Failure {
        if let Failure::Malformed(mistake) = &mut self {
            mistake.parts.extend(part);
        }
        self
    }

    /// Notes that it is the pattern's result that is wrong.
    pub(super) fn in_result(mut self) -> Failure {
        if let Failure::Malformed(mistake) = &mut self {
            mistake.in_result = true;
        }
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Located(error)
    }
}

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

pub(super) fn malformed<T>(message: impl Into<String>) -> Result<T> {
    Err(Failure::malformed(message))
}

/// `1 operand`, `2 operands`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
