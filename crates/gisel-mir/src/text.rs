//! Stretches of a document's text, and a cursor that moves along it.

mod chunk;
mod push;

pub(crate) use chunk::{Chunk, Marks, before, short_number};
pub(crate) use push::TextBuffer;

use crate::error::{Fault, Parsed};
use crate::limits::MAX_NUMBER;
use std::{borrow::Cow, ops::Range};

/// A range of a function's text, or of one of its pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub(crate) fn of(self, text: &str) -> &str {
        &text[self.range()]
    }

    /// Whether it holds `wanted`. Most that do not are told by their length.
    #[inline]
    pub(crate) fn is(self, text: &str, wanted: &str) -> bool {
        self.range().len() == wanted.len() && self.of(text) == wanted
    }
}

impl From<Span> for Range<usize> {
    fn from(span: Span) -> Range<usize> {
        span.range()
    }
}

const WORD: u8 = 1;
const REGISTER: u8 = 2;
/// A blank, or what may start a comment within a line.
const GAP: u8 = 4;
/// What [`Cursor::balanced`] must look at.
const STRUCTURE: u8 = 8;

/// The bytes of a word. A register's name lacks the dot, which starts its sub-register index.
static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'-' | b'$' | 128.. => WORD | REGISTER,
            b'.' => WORD,
            b' ' | b'\t' | b'/' => GAP,
            b'"' | b'`' | b'\n' | b';' | b',' | b':' | b'(' | b')' | b'{' | b'}' => STRUCTURE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    CLASSES[byte as usize] & WORD != 0
}

#[inline]
pub(crate) fn may_start_gap(byte: u8) -> bool {
    CLASSES[byte as usize] & GAP != 0
}

/// A position in a text. It stops only at ASCII or at the start of a character.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub(crate) text: &'a str,
    pub(crate) at: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a str) -> Cursor<'a> {
        Cursor { text, at: 0 }
    }

    /// A cursor that sees `span` and nothing after it.
    pub(crate) fn within(text: &'a str, span: Span) -> Cursor<'a> {
        Cursor { text: &text[..span.end as usize], at: span.start as usize }
    }

    /// The next byte. Past the end, every line is empty.
    #[inline]
    pub(crate) fn peek(&self) -> u8 {
        self.ahead(0)
    }

    #[inline]
    pub(crate) fn ahead(&self, by: usize) -> u8 {
        self.text.as_bytes().get(self.at + by).copied().unwrap_or(b'\n')
    }

    #[inline]
    pub(crate) fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The next `count` bytes, if there are as many.
    #[inline(always)]
    pub(crate) fn window(&self, count: usize) -> Option<&'a [u8]> {
        // A place fits in a span. Once the compiler knows that, one comparison checks both ends.
        let at = self.at as u32 as usize;
        self.text.as_bytes().get(at..at + count)
    }

    #[inline]
    pub(crate) fn since(&self, start: usize) -> Span {
        Span::new(start, self.at)
    }

    #[inline]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    pub(crate) fn eat_str(&mut self, text: &str) -> bool {
        let found = self.window(text.len()) == Some(text.as_bytes());
        if found {
            self.at += text.len();
        }
        found
    }

    /// Takes `word` and the blanks after it, unless it is only the start of a longer word.
    #[inline(always)]
    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.window(word.len()) == Some(word.as_bytes())
            && !is_word_byte(self.ahead(word.len()));
        if found {
            self.at += word.len();
            self.skip_blanks();
        }
        found
    }

    /// Takes `byte` and the blanks around it.
    #[inline]
    pub(crate) fn eat_token(&mut self, byte: u8) -> bool {
        self.skip_blanks();
        let found = self.eat(byte);
        if found {
            self.skip_blanks();
        }
        found
    }

    #[inline]
    pub(crate) fn expect(&mut self, byte: u8) -> Parsed<()> {
        self.skip_blanks();
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Fault {
        self.expected(&format!("`{}`", byte as char))
    }

    #[inline]
    pub(crate) fn skip_blanks(&mut self) {
        if matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
            self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
        }
    }

    /// The position stays in a register, which it would not in a loop over `peek`.
    #[inline]
    pub(crate) fn skip_while(&mut self, mut wanted: impl FnMut(u8) -> bool) {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        while at < bytes.len() && wanted(bytes[at]) {
            at += 1;
        }
        self.at = at;
    }

    #[inline]
    pub(crate) fn line_end(&self) -> usize {
        let mut end = *self;
        while let Some(chunk) = Chunk::first(end.rest()) {
            if let marks @ 1.. = chunk.equal(b'\n') {
                return end.at + before(marks);
            }
            end.at += Chunk::LEN;
        }
        end.skip_while(|byte| byte != b'\n');
        end.at.min(self.text.len())
    }

    #[inline]
    pub(crate) fn next_line(&mut self) {
        let end = if self.peek() == b'\n' { self.at } else { self.line_end() };
        self.at = (end + 1).min(self.text.len());
    }

    /// Passes many bytes at a time while each new line is indented, and no byte is zero. It
    /// ends somewhere in a line that is good.
    #[inline(never)]
    pub(crate) fn skip_indented(&mut self) {
        const STRIDE: usize = 64;
        // Without branches, so that it is vectorised.
        let is_bad =
            |(&byte, &next): (&u8, &u8)| u8::from((byte == b'\n') & (next != b' ') | (byte == 0));
        let is_good = |(bytes, nexts): &(&[u8; STRIDE], &[u8; STRIDE])| {
            bytes.iter().zip(*nexts).map(is_bad).fold(0, |any, bad| any | bad) == 0
        };
        let (bytes, nexts) = (self.rest(), self.rest().get(1..).unwrap_or_default());
        let strides = bytes.as_chunks().0.iter().zip(nexts.as_chunks().0);
        self.at += STRIDE * strides.take_while(is_good).count();
    }

    #[inline]
    fn take_class(&mut self, class: u8) -> &'a str {
        let start = self.at;
        self.skip_while(|byte| CLASSES[byte as usize] & class != 0);
        self.text.get(start..self.at).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn word(&mut self) -> &'a str {
        self.take_class(WORD)
    }

    #[inline]
    pub(crate) fn register_name(&mut self) -> &'a str {
        self.take_class(REGISTER)
    }

    /// Decimal digits. `None` if there are none, or if their value needs more than 64 bits.
    #[inline(always)]
    pub(crate) fn digits(&mut self) -> Option<u64> {
        let (value, count) = match short_number(self.rest()) {
            Some((value, count)) => (Some(value), count),
            None => any_number(self.rest()),
        };
        self.at += count;
        value
    }

    /// The number of a register, a block or the like.
    #[inline]
    pub(crate) fn number(&mut self) -> Parsed<u32> {
        let start = self.at;
        match self.digits() {
            Some(number) if number <= u64::from(MAX_NUMBER) => Ok(number as u32),
            _ if self.at == start => Err(self.expected("a number")),
            _ => Err(Fault::limit(self.since(start), "this number", MAX_NUMBER, "MAX_NUMBER")),
        }
    }

    /// Passes a string, from its opening quote.
    pub(crate) fn quoted(&mut self) -> Parsed<()> {
        let start = self.at;
        match memchr::memchr2(self.peek(), b'\n', &self.rest()[1..]) {
            Some(by) if self.ahead(by + 1) != b'\n' => {
                self.at += by + 2;
                Ok(())
            }
            _ => Err(Fault::syntax(Span::new(start, start + 1), "this quote is never closed")),
        }
    }

    /// Passes a word or a quoted name.
    pub(crate) fn name(&mut self) -> Parsed<()> {
        if self.peek() == b'"' {
            self.quoted()
        } else if self.word().is_empty() {
            Err(self.expected("a name"))
        } else {
            Ok(())
        }
    }

    /// Moves to the next comma, closing bracket, `::` or end of line that is outside brackets and
    /// quotes, and gives what was passed without its last blanks.
    pub(crate) fn balanced(&mut self) -> Parsed<Span> {
        let (start, mut depth) = (self.at, 0_usize);
        loop {
            self.skip_while(|byte| CLASSES[byte as usize] & STRUCTURE == 0);
            let byte = self.peek();
            let ends_line = byte == b'\n' || byte == b';';
            let ends_part = matches!(byte, b',' | b')' | b'}') || self.rest().starts_with(b"::");
            if depth == 0 && (ends_line | ends_part) {
                break;
            } else if ends_line {
                return Err(self.expected("a closing bracket"));
            } else if byte == b'"' || byte == b'`' {
                self.quoted()?;
            } else {
                depth += usize::from(matches!(byte, b'(' | b'{'));
                depth -= usize::from(matches!(byte, b')' | b'}'));
                self.at += 1;
            }
        }
        let passed = self.text.as_bytes().get(start..self.at).unwrap_or_default();
        let blanks = passed.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        Ok(Span::new(start, self.at - blanks))
    }

    /// The fault of finding something other than `what` here.
    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Fault {
        if self.peek() == b'\n' {
            let message = format!("expected {what}, found the end of the line");
            return Fault::syntax(self.since(self.at), message);
        }
        let mut after = *self;
        if after.word().is_empty() {
            after.at += 1;
        }
        let found: String =
            self.text.get(self.at..after.at).unwrap_or_default().chars().take(40).collect();
        let found = found.escape_debug();
        Fault::syntax(after.since(self.at), format!("expected {what}, found `{found}`"))
    }
}

/// The value, if it has one, and the count of the digits at the start of `bytes`.
#[inline(never)]
fn any_number(bytes: &[u8]) -> (Option<u64>, usize) {
    let digits = &bytes[..bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()];
    let add = |value: u64, digit: &u8| value.checked_mul(10)?.checked_add((digit - b'0').into());
    (digits.iter().try_fold(0, add).filter(|_| !digits.is_empty()), digits.len())
}

/// The name that an LLVM word or quoted string stands for.
pub(crate) fn unquote(name: &str) -> Cow<'_, str> {
    let Some(inner) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.into();
    };
    if !inner.contains('\\') {
        return inner.into();
    }
    let (mut bytes, mut at) = (Vec::new(), 0);
    while let Some(&byte) = inner.as_bytes().get(at) {
        let escape = inner.get(at + 1..at + 3).filter(|_| byte == b'\\');
        let (byte, length) = match escape.and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => (byte, 3),
            None if inner.as_bytes()[at..].starts_with(b"\\\\") => (byte, 2),
            None => (byte, 1),
        };
        bytes.push(byte);
        at += length;
    }
    // Names that are not UTF-8 must stay apart, so they keep their escapes.
    String::from_utf8(bytes).map_or(inner.into(), Cow::Owned)
}

/// The reverse of [`unquote`].
pub(crate) fn quote(name: &str) -> Cow<'_, str> {
    let plain = |byte: u8| byte.is_ascii() && is_word_byte(byte);
    if name.bytes().all(plain) && name.starts_with(|c: char| !c.is_ascii_digit()) {
        return name.into();
    }
    quote_string(name).into()
}

/// A string of LLVM IR, with its quotes.
pub(crate) fn quote_string(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | ..b' ' | 127.. => format!("\\{byte:02X}"),
        _ => char::from(byte).into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
