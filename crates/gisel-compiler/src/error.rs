//! Why there is no table.

use gisel_bytecode::LoadError;

/// Why a compilation failed. It displays as `file:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct Error {
    kind: ErrorKind,
    report: gisel_tablegen::Error,
}

/// The stage at which a compilation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be read, or is not valid TableGen.
    TableGen,
    /// The description of the target is at fault.
    Target,
    /// A pattern or a rule is at fault.
    Rule,
    /// The rules do not fit the limits of a table.
    Table,
}

impl Error {
    pub(crate) fn of(kind: ErrorKind) -> impl Fn(gisel_tablegen::Error) -> Error {
        move |report| Error { kind, report }
    }

    pub(crate) fn unloadable(error: LoadError) -> Error {
        let report = gisel_tablegen::Error::new(format!("the rules make no valid table: {error}"));
        Error { kind: ErrorKind::Table, report }
    }

    /// The stage that failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, without its place.
    pub fn message(&self) -> &str {
        self.report.message()
    }

    /// The file, line and column, if the error has a place.
    pub fn place(&self) -> Option<(&str, u32, u32)> {
        self.report.place()
    }

    /// The error with its source line and the chains of includes and instantiations.
    pub fn render(&self, color: bool) -> String {
        self.report.render(color)
    }
}
