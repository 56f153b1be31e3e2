//! Faults in LLVM IR, and what is refused.

use gisel_ir::builder::BuildError;
use std::{fmt, ops::Range};

/// What sort of fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not LLVM IR.
    Syntax,
    /// It breaks a rule of LLVM IR, such as that a value has one type.
    Malformed,
    /// It asks for something that gisel does not do.
    Unsupported,
    /// A limit is passed, which the message names.
    Limit,
}

/// A stretch of one line of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The line's number, from 1.
    pub line: usize,
    /// The line's text.
    pub text: String,
    /// The bytes of `text` that are meant.
    pub range: Range<usize>,
}

impl Place {
    /// The place of the bytes `range` of `text`, whose first line has the number `first_line`.
    pub fn of(text: &str, first_line: usize, range: impl Into<Range<usize>>) -> Place {
        let range = range.into();
        let before = memchr::memchr_iter(b'\n', &text.as_bytes()[..range.start.min(text.len())]);
        Place::on_line(text, first_line + before.count(), range)
    }

    /// The same, where the number of the line is known.
    pub fn on_line(text: &str, line: usize, range: impl Into<Range<usize>>) -> Place {
        let (bytes, range) = (text.as_bytes(), range.into());
        let start = range.start.min(text.len());
        let from = memchr::memrchr(b'\n', &bytes[..start]).map_or(0, |at| at + 1);
        let to = memchr::memchr(b'\n', &bytes[start..]).map_or(text.len(), |at| start + at);
        let to = to - usize::from(to > start && bytes[to - 1] == b'\r');
        let boundary = |at: usize| (at..to).find(|&at| text.is_char_boundary(at)).unwrap_or(to);
        let range = boundary(start) - from..boundary(range.end.max(start)) - from;
        Place { line, text: text[from..to].into(), range }
    }

    /// The column at which the stretch starts, in characters from 1.
    pub fn column(&self) -> usize {
        self.text.get(..self.range.start).map_or(0, |before| before.chars().count()) + 1
    }
}

/// A fault in a module, with its place and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Fault, Option<Box<Place>>);

impl Error {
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
        self.1.as_deref()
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

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// An [`Error`] that knows its place only as an offset, if at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault(Box<Cause>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Cause {
    kind: ErrorKind,
    message: String,
    help: Option<&'static str>,
    at: Option<usize>,
}

impl Fault {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Fault {
        Fault(Box::new(Cause { kind, message: message.into(), help: None, at: None }))
    }

    #[cold]
    pub(crate) fn malformed(message: impl Into<String>) -> Fault {
        Fault::new(ErrorKind::Malformed, message)
    }

    #[cold]
    pub(crate) fn unsupported(what: impl fmt::Display) -> Fault {
        Fault::new(ErrorKind::Unsupported, format!("{what} is not supported"))
    }

    #[cold]
    pub(crate) fn limit(what: &str, most: impl fmt::Display, unit: &str) -> Fault {
        Fault::new(ErrorKind::Limit, format!("{what} may have at most {most} {unit}"))
    }

    /// The same at the token that starts at `offset`, unless it has a place already.
    #[cold]
    pub(crate) fn at(mut self, offset: usize) -> Fault {
        self.0.at.get_or_insert(offset);
        self
    }

    pub(crate) fn with_help(mut self, help: &'static str) -> Fault {
        self.0.help = Some(help);
        self
    }

    pub(crate) fn within(self, text: &str) -> Error {
        let place = self.0.at.map(|at| Box::new(crate::cursor::place_of_token(text, at)));
        Error(self, place)
    }
}

impl From<BuildError> for Fault {
    #[cold]
    fn from(error: BuildError) -> Fault {
        let is_abi = error.kind() == gisel_ir::builder::Misuse::Signature;
        Fault::new(
            if is_abi { ErrorKind::Unsupported } else { ErrorKind::Malformed },
            error.message(),
        )
    }
}
