//! Why bytes are not a table.

use core::fmt;

/// Why a `.gmt` was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    pub(crate) offset: usize,
    pub(crate) fault: Fault,
}

pub(crate) type Result<T> = core::result::Result<T, LoadError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NotATable,
    Newer(u32),
    NewerSection(u32),
    Truncated,
    Checksum,
    Unknown(&'static str),
    OutOfRange(&'static str),
    UsedEarly(&'static str),
    OverLimit(&'static str, usize),
    Malformed(&'static str),
}

impl LoadError {
    /// The place of the fault, in bytes from the start of the file.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "byte {}: ", self.offset)?;
        match self.fault {
            Fault::NotATable => {
                f.write_str("this is not a .gmt table; make one with `gisel compile`")
            }
            Fault::Newer(version) => write!(
                f,
                "the table has format version {version}, and this gisel reads up to {}; \
                 upgrade gisel, or compile the table again with this one",
                crate::format::VERSION
            ),
            Fault::NewerSection(tag) => write!(
                f,
                "the table has an optional section {tag}, which this gisel does not know; \
                 upgrade gisel, or compile the table again with this one"
            ),
            Fault::Truncated => f.write_str("the table is cut short; compile it again"),
            Fault::Checksum => {
                f.write_str("the checksum is wrong, so the table is damaged; compile it again")
            }
            Fault::Unknown(what) => write!(f, "unknown {what} number"),
            Fault::OutOfRange(what) => write!(f, "{what} is out of range"),
            Fault::UsedEarly(what) => write!(f, "{what} is used before it is recorded"),
            Fault::OverLimit(what, limit) => write!(f, "over the limit of {limit} {what}"),
            Fault::Malformed(what) => f.write_str(what),
        }
    }
}

impl core::error::Error for LoadError {}
