//! The two dialects of MIR, and how to tell which one a file is in.
//!
//! In memory there is one form, that of LLVM 22: the reader turns the other's names and operand
//! shapes into it, and the writer turns them back. Most of a function reads the same in both, so one
//! that shows neither follows its file. The [`Reader`](crate::Reader) settles the file's dialect
//! before it hands out a function, so the output does not depend on which thread reads which.

use crate::floats::is_new_spelling;
use crate::read::read_type;
use crate::text::Cursor;
use gisel_ir::{Kind, Standard};
use memchr::{memchr, memmem, memrchr};

/// The versions of LLVM whose MIR a text is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Dialect {
    /// LLVM 19 to 22.
    #[default]
    Llvm22,
    /// LLVM after 22, with types such as `i32` and `f64`.
    Llvm23,
}

/// What the text of one function has shown. LLVM changed each of these on another day, so a text of
/// the newer dialect may still have an older form, and then keeps it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Signs {
    /// It has something that LLVM 22 does not read.
    pub(crate) is_newer: bool,
    /// It names an opcode that has been [renamed](Standard::RENAMED) since.
    pub(crate) has_old_names: bool,
    /// It has a `SUBREG_TO_REG` with the immediate.
    pub(crate) has_old_subreg: bool,
}

/// The keys of a function that came after LLVM 22.
pub(crate) const NEWER_KEYS: [&str; 2] = ["framePointerPolicy", "prefetch-targets"];

/// A line that shows the newer dialect has one of these, or one of the keys. Few others have.
const CLUES: [&str; 11] =
    ["(i", "(f", "(b", "(<", "f0x", "inf", "nan", "_POISON", "SUBREG_TO_REG", "dialect", "_fpenv("];

/// Whether a piece of a `.mir` file has anything that LLVM 22 does not read.
pub(crate) fn shows_newer(text: &[u8]) -> bool {
    CLUES.iter().chain(&NEWER_KEYS).any(|clue| {
        let (finder, mut from) = (memmem::Finder::new(clue), 0);
        while let Some(at) = finder.find(&text[from..]).map(|by| from + by) {
            let start = memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1);
            from = memchr(b'\n', &text[at..]).map_or(text.len(), |by| at + by);
            if line_shows_newer(&code_of(&String::from_utf8_lossy(&text[start..from]))) {
                return true;
            }
        }
        false
    })
}

/// A line without its indent, its strings and its comments. A line that only names something has none.
fn code_of(line: &str) -> String {
    // A string may hold a backtick, and what is between backticks may hold a string.
    let outside = |text: &str, quote| text.split(quote).step_by(2).collect::<String>();
    let unquoted = outside(&outside(line.trim_start(), '"'), '`');
    let code = [";", "/*", "# ", "name:"]
        .iter()
        .fold(&*unquoted, |code, end| code.split_once(end).map_or(code, |parts| parts.0));
    if code.starts_with('#') || code.starts_with("bb.") { String::new() } else { code.into() }
}

pub(crate) fn line_shows_newer(code: &str) -> bool {
    let has_kind = |(at, _)| {
        let mut cursor = Cursor { text: code, at: at + 1 };
        cursor.word();
        if cursor.eat(b':') {
            cursor.word();
        }
        // In the IR's `call void %f(i32 1)` a value follows the type.
        cursor.eat(b'(')
            && read_type(&mut cursor, |_| 1).is_ok_and(|ty| ty.kind() != Kind::Any)
            && cursor.eat_token(b')')
    };
    let mut before = "";
    let is_newer = |word| match std::mem::replace(&mut before, word) {
        "SUBREG_TO_REG" => !word.starts_with(|c: char| c.is_ascii_digit() || c == '-'),
        _ if word.ends_with("dialect") => code.contains("INLINEASM"),
        _ => {
            is_new_spelling(word.trim_end_matches(')'))
                || word.starts_with("denormal_fpenv(")
                || Standard::RENAMED.iter().any(|renamed| renamed.1 == word)
                || word.strip_suffix(':').is_some_and(|key| NEWER_KEYS.contains(&key))
        }
    };
    let words = code.split([' ', '\t', '\r', ',', '\'', '>', ']']).filter(|word| !word.is_empty());
    code.match_indices('%').any(has_kind) || { words }.any(is_newer)
}
