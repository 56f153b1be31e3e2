//! Faults in a `.mir` file.

use crate::text::Span;
pub use gisel_llvm::Place;
use std::{fmt, io};

/// What sort of fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input could not be read.
    Io,
    /// The text is not MIR.
    Syntax,
    /// The function breaks a rule of MIR.
    Malformed,
    /// The function is sound, but has not been through the passes that come before this one.
    NotReady,
    /// A limit is passed, which the message names.
    Limit,
}

/// A fault in a `.mir` file, with its place and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(Cause, Option<Place>)>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Cause {
    kind: ErrorKind,
    message: String,
    help: Option<&'static str>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>, place: Option<Place>) -> Error {
        Error(Box::new((Cause { kind, message: message.into(), help: None }, place)))
    }

    pub(crate) fn with_help(mut self, help: &'static str) -> Error {
        self.0.0.help = Some(help);
        self
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.0.kind
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.0.message
    }

    /// What to do about it, where that is not plain.
    pub fn help(&self) -> Option<&str> {
        self.0.0.help
    }

    /// Where it is.
    pub fn place(&self) -> Option<&Place> {
        self.0.1.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.place() {
            write!(f, "{}:{}: ", place.line, place.column())?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::new(ErrorKind::Io, error.to_string(), None)
    }
}

/// An [`Error`] whose place is still an offset into its document.
#[derive(Debug)]
pub(crate) struct Fault(Box<(Cause, Span)>);

pub(crate) type Parsed<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, span: Span, message: impl Into<String>) -> Fault {
        Fault(Box::new((Cause { kind, message: message.into(), help: None }, span)))
    }

    #[cold]
    pub(crate) fn syntax(span: Span, message: impl Into<String>) -> Fault {
        Fault::new(ErrorKind::Syntax, span, message)
    }

    #[cold]
    pub(crate) fn malformed(span: Span, message: impl Into<String>) -> Fault {
        Fault::new(ErrorKind::Malformed, span, message)
    }

    #[cold]
    pub(crate) fn limit(span: Span, what: &str, limit: impl fmt::Display, name: &str) -> Fault {
        Fault::new(ErrorKind::Limit, span, format!("{what} passes the limit of {limit} ({name})"))
    }

    pub(crate) fn with_help(mut self, help: &'static str) -> Fault {
        self.0.0.help = Some(help);
        self
    }

    pub(crate) fn place(self, locate: impl FnOnce(Span) -> Place) -> Error {
        let (cause, span) = *self.0;
        Error(Box::new((cause, Some(locate(span)))))
    }
}
