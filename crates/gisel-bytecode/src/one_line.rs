//! Users' names in text that is read line by line.

use core::fmt::{self, Display, Write};

/// Displays a value with a picture, such as `␊` or `␛`, for each control character in it.
///
/// A name in a `.td` file may hold any character. Shown so, it cannot start a line of a listing or
/// steer a terminal.
#[derive(Clone, Copy, Debug)]
pub struct OneLine<T>(pub T);

impl OneLine<()> {
    /// What is shown for `c`, if it is a control character or one that reorders text.
    pub fn picture(c: char) -> Option<char> {
        match c {
            '\0'..' ' => char::from_u32(0x2400 + u32::from(c)),
            '\x7f' => Some('␡'),
            '\u{80}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some('�'),
            _ => None,
        }
    }
}

impl<T: Display> Display for OneLine<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(Pictures(f), "{}", self.0)
    }
}

struct Pictures<'a>(&'a mut dyn Write);

impl Write for Pictures<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut done = 0;
        for (at, c) in text.char_indices() {
            if let Some(picture) = OneLine::picture(c) {
                self.0.write_str(&text[done..at])?;
                self.0.write_char(picture)?;
                done = at + c.len_utf8();
            }
        }
        self.0.write_str(&text[done..])
    }
}
