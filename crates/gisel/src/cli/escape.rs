//! Keeps the control characters in users' names from reaching a terminal.

use gisel_bytecode::OneLine;
use std::borrow::Cow;
use std::io::{self, Write};

/// What to show for `c`, if a terminal would act on it. Lines and tabs are let through.
fn picture(c: char) -> Option<char> {
    OneLine::picture(c).filter(|_| !matches!(c, '\n' | '\t'))
}

/// How to write a control character.
#[derive(Clone, Copy)]
pub(crate) enum Escape {
    /// As its picture, such as `␛`, or as `�` if it has none.
    Picture,
    /// As `\u001b`, which is the same character in a JSON string.
    Json,
}

impl Escape {
    pub(crate) fn apply(self, text: &str) -> Cow<'_, str> {
        if !text.contains(|c| picture(c).is_some()) {
            return text.into();
        }
        let mut safe = String::with_capacity(text.len());
        for c in text.chars() {
            match (picture(c), self) {
                (None, _) => safe.push(c),
                (Some(picture), Escape::Picture) => safe.push(picture),
                (Some(_), Escape::Json) => safe += &format!("\\u{:04x}", u32::from(c)),
            }
        }
        safe.into()
    }
}

/// Escapes text on its way out. No write may end inside a character.
pub(crate) struct Escaping<'a>(pub(crate) Escape, pub(crate) &'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.write_all(self.0.apply(&String::from_utf8_lossy(bytes)).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.1.flush()
    }
}
