//! The tokens of LLVM IR. They are never stored: a reader asks for the one that it expects.

use crate::error::{ErrorKind, Fault, Place, Result};
use std::borrow::Cow;

const WORD: u8 = 1;
/// White space, or what may start a comment.
const GAP: u8 = 2;

static CLASSES: [u8; 256] = {
    let (mut classes, mut at) = ([0; 256], 0);
    while at < 128 {
        classes[at] = match at as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_' => WORD,
            b' ' | b'\t' | b'\n' | b'\r' | b';' | b'/' => GAP,
            _ => 0,
        };
        at += 1;
    }
    classes
};

/// Whether a byte is a bracket, or may start a string or a comment.
static NESTS_OR_HIDES: [bool; 256] = {
    let (bytes, mut all, mut at) = (br#"()[]{}<>";/"#, [false; 256], 0);
    while at < bytes.len() {
        all[bytes[at] as usize] = true;
        at += 1;
    }
    all
};

/// A place in the text. Between calls it stands at the start of a token, or at the end.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    pub(crate) at: usize,
    /// Where the latest token lies that is the first of its line.
    line_head: usize,
}

impl<'a> Cursor<'a> {
    /// At the first token from `at` on.
    pub(crate) fn new(text: &'a str, at: usize) -> Cursor<'a> {
        let mut cursor = Cursor { text, at, line_head: usize::MAX };
        cursor.skip_gap();
        cursor
    }

    /// At the first token from `at` on, in the same text.
    pub(crate) fn moved_to(&self, at: usize) -> Cursor<'a> {
        Cursor::new(self.text, at)
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    pub(crate) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline(always)]
    pub(crate) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub(crate) fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub(crate) fn starts_line(&self) -> bool {
        self.at == self.line_head
    }

    /// Moves to the first token from `end` on.
    #[inline(always)]
    fn resume(&mut self, end: usize) {
        self.at = end + usize::from(self.byte(end) == b' ');
        if CLASSES[usize::from(self.peek())] == GAP {
            self.skip_gap();
        }
    }

    #[inline(never)]
    fn skip_gap(&mut self) {
        let (bytes, mut at, mut is_new_line) = (self.text.as_bytes(), self.at, false);
        loop {
            match bytes.get(at..).unwrap_or_default() {
                [b'\n', b' ', b' ', ..] => (at, is_new_line) = (at + 3, true),
                [b'\n', ..] => (at, is_new_line) = (at + 1, true),
                rest @ [b' ', ..] if rest.starts_with(b"        ") => at += 8,
                [b' ' | b'\t' | b'\r', ..] => at += 1,
                rest @ [b';', ..] => {
                    at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
                }
                [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                    Some(length) => at += length + 4,
                    None => at = bytes.len(),
                },
                _ => break,
            }
        }
        self.at = at;
        if is_new_line {
            self.line_head = at;
        }
    }

    /// Takes the punctuation `mark` if it is next.
    #[inline(always)]
    pub(crate) fn eat(&mut self, mark: u8) -> bool {
        let found = self.peek() == mark;
        if found {
            self.resume(self.at + 1);
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected_mark(mark)) }
    }

    #[cold]
    fn expected_mark(&self, mark: u8) -> Fault {
        self.expected(&format!("`{}`", char::from(mark)))
    }

    #[inline(always)]
    fn word_end(&self, from: usize) -> usize {
        let rest = self.text.as_bytes().get(from..).unwrap_or_default();
        from + rest
            .iter()
            .position(|&byte| CLASSES[usize::from(byte)] != WORD)
            .unwrap_or(rest.len())
    }

    /// The keyword, type or integer that is next; empty if there is none.
    #[inline(always)]
    pub(crate) fn peek_word(&self) -> &'a str {
        self.text.get(self.at..self.word_end(self.at)).unwrap_or_default()
    }

    /// Passes a word that [`peek_word`](Self::peek_word) gave.
    #[inline(always)]
    pub(crate) fn pass(&mut self, word: &str) {
        self.resume(self.at + word.len());
    }

    #[inline(always)]
    pub(crate) fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.pass(word);
        word
    }

    #[inline(always)]
    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let end = self.at + word.len();
        let found = self.text.as_bytes().get(self.at..end) == Some(word.as_bytes())
            && CLASSES[usize::from(self.byte(end))] != WORD;
        if found {
            self.resume(end);
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Takes the digits that start `skip` bytes on, if they are a whole word and no more than 18.
    #[inline(always)]
    pub(crate) fn short_digits(&mut self, skip: usize) -> Option<u64> {
        let (start, mut value) = (self.at + skip, 0_u64);
        let mut end = start;
        while let digit @ 0..10 = self.byte(end).wrapping_sub(b'0') {
            (value, end) = (value.wrapping_mul(10).wrapping_add(digit.into()), end + 1);
        }
        let is_whole =
            (1..=18).contains(&(end - start)) && CLASSES[usize::from(self.byte(end))] != WORD;
        is_whole.then(|| self.resume(end)).map(|()| value)
    }

    /// Takes an integer of no more than 18 digits.
    #[inline(always)]
    pub(crate) fn short_integer(&mut self) -> Option<i64> {
        let is_negative = self.peek() == b'-';
        let value = self.short_digits(is_negative.into())? as i64;
        Some(if is_negative { -value } else { value })
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Result<u64> {
        self.short_digits(0).map_or_else(|| self.long_number(), Ok)
    }

    #[cold]
    fn long_number(&mut self) -> Result<u64> {
        let number = self.peek_word().parse().map_err(|_| self.expected("a number"))?;
        self.word();
        Ok(number)
    }

    /// The logarithm of the number after `align`.
    #[inline]
    pub(crate) fn alignment(&mut self) -> Result<u8> {
        let (at, bytes) = (self.at, self.number()?);
        if !bytes.is_power_of_two() || bytes > 1 << 32 {
            return Err(Fault::malformed("an alignment is a power of two, at most 2^32").at(at));
        }
        Ok(bytes.ilog2() as u8)
    }

    /// A float, which may hold a `+` or the payload of a NaN.
    pub(crate) fn float(&mut self) -> &'a str {
        let mut end = self.word_end(self.at);
        while self.byte(end) == b'+' {
            end = self.word_end(end + 1);
        }
        if self.text[self.at..end].ends_with("nan") && self.byte(end) == b'(' {
            end = self.word_end(end + 1);
            end += usize::from(self.byte(end) == b')');
        }
        let literal = &self.text[self.at..end];
        self.resume(end);
        literal
    }

    /// A string that starts `skip` bytes on, with its quotes.
    fn quoted(&mut self, skip: usize) -> Result<&'a str> {
        let start = self.at + skip;
        if self.byte(start) != b'"' {
            return Err(self.expected("a string"));
        }
        let Some(length) = memchr::memchr(b'"', &self.text.as_bytes()[start + 1..]) else {
            return Err(Fault::new(ErrorKind::Syntax, "this string has no end").at(start));
        };
        self.resume(start + length + 2);
        Ok(&self.text[start..start + length + 2])
    }

    /// The bytes of a string that starts `skip` bytes on.
    pub(crate) fn bytes(&mut self, skip: usize) -> Result<Cow<'a, [u8]>> {
        self.quoted(skip).map(unescape)
    }

    /// Takes the string that is written as `wanted` in quotes.
    pub(crate) fn eat_string(&mut self, wanted: &str) -> bool {
        let rest = self.text[self.at..].strip_prefix('"').and_then(|it| it.strip_prefix(wanted));
        rest.is_some_and(|rest| rest.starts_with('"')) && self.quoted(0).is_ok()
    }

    /// A string that must be text.
    pub(crate) fn string(&mut self) -> Result<Cow<'a, str>> {
        let at = self.at;
        unquote(self.quoted(0)?)
            .ok_or_else(|| Fault::unsupported("a string that is not UTF-8").at(at))
    }

    /// A word or a string that starts `skip` bytes on, as it is written.
    #[inline]
    pub(crate) fn name(&mut self, skip: usize) -> Result<&'a str> {
        let (start, end) = (self.at + skip, self.word_end(self.at + skip));
        if end > start {
            self.resume(end);
            return Ok(&self.text[start..end]);
        }
        if self.byte(start) == b'"' { self.quoted(skip) } else { Err(self.expected("a name")) }
    }

    /// The same after `sigil`, which must be next.
    #[inline]
    pub(crate) fn name_after(&mut self, sigil: u8) -> Result<&'a str> {
        if self.peek() == sigil { self.name(1) } else { Err(self.expected_mark(sigil)) }
    }

    /// The next token as it is written.
    pub(crate) fn token(&self) -> &'a str {
        self.text.get(self.at..token_end(self.text, self.at)).unwrap_or_default()
    }

    /// Passes one token, or an opening bracket and all up to the one that closes it.
    pub(crate) fn skip(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        loop {
            match self.peek() {
                _ if self.is_done() => return Err(self.expected("more")),
                b'"' => _ = self.quoted(0)?,
                byte if CLASSES[usize::from(byte)] == WORD => _ = self.word(),
                b'%' | b'@' | b'!' | b'#' | b'^' => {
                    self.resume(self.at + 1);
                    continue;
                }
                b')' | b']' | b'}' | b'>' if depth == 0 => return Err(self.expected("more")),
                byte => {
                    depth += usize::from(matches!(byte, b'(' | b'[' | b'{' | b'<'));
                    depth -= usize::from(matches!(byte, b')' | b']' | b'}' | b'>'));
                    let mut ends = self.at + 1..self.text.len();
                    self.resume(
                        ends.find(|&at| self.text.is_char_boundary(at)).unwrap_or(self.text.len()),
                    );
                }
            }
            if depth == 0 {
                return Ok(());
            }
            // Initialisers are long, and nothing else matters between brackets.
            let rest = &self.text.as_bytes()[self.at..];
            let plain = rest.iter().position(|&byte| NESTS_OR_HIDES[usize::from(byte)]);
            self.resume(self.at + plain.unwrap_or(rest.len()));
        }
    }

    /// Passes the arguments in round brackets that may be next.
    #[inline]
    pub(crate) fn skip_arguments(&mut self) -> Result<()> {
        if self.peek() == b'(' { self.skip() } else { Ok(()) }
    }

    /// Passes a reference to metadata, or a node that stands in its place.
    #[inline]
    pub(crate) fn skip_metadata(&mut self) -> Result<()> {
        if self.short_digits(1).is_none() {
            self.eat_word("distinct");
            self.skip()?;
            self.skip_arguments()?;
        }
        Ok(())
    }

    /// Whether another member of a list follows. It takes the comma before that, or else `close`.
    #[inline]
    pub(crate) fn next_in_list(&mut self, is_first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if is_first || self.eat(b',') {
            return Ok(true);
        }
        Err(self.expected(&format!("`,` or `{}`", char::from(close))))
    }

    pub(crate) fn expect_end(&self) -> Result<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the start of a definition")) }
    }

    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Fault {
        let found = match self.token() {
            "" => String::new(),
            token => format!(", not `{}`", token.chars().take(40).collect::<String>()),
        };
        let at = if self.is_done() { self.text.trim_end().len() } else { self.at };
        Fault::new(ErrorKind::Syntax, format!("expected {what}{found}")).at(at)
    }
}

fn token_end(text: &str, at: usize) -> usize {
    let cursor = Cursor { text, at, line_head: 0 };
    let start = at + usize::from(matches!(cursor.peek(), b'%' | b'@' | b'!' | b'#' | b'$'));
    let rest = text.get(start..).unwrap_or_default();
    match (rest.strip_prefix('"'), cursor.word_end(start)) {
        (Some(inner), _) => start + inner.find(['"', '\n']).map_or(1, |length| length + 2),
        (None, end) if end > at => end,
        _ => at + rest.chars().next().map_or(0, char::len_utf8),
    }
}

pub(crate) fn place_of_token(text: &str, at: usize) -> Place {
    Place::of(text, 1, at..token_end(text, at))
}

/// The bytes of a string that is given with its quotes.
fn unescape(quoted: &str) -> Cow<'_, [u8]> {
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
    if !rest.contains(&b'\\') {
        return rest.into();
    }
    let (mut bytes, hex) = (Vec::with_capacity(rest.len()), |it: u8| char::from(it).to_digit(16));
    while let Some(&first) = rest.first() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (first, 2),
            [b'\\', high, low, ..] => hex(high)
                .zip(hex(low))
                .map_or((first, 1), |(high, low)| ((high * 16 + low) as u8, 3)),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes.into()
}

/// What a word or a string says, if that is UTF-8.
pub(crate) fn unquote(written: &str) -> Option<Cow<'_, str>> {
    if written.len() < 2 || !written.starts_with('"') || !written.ends_with('"') {
        return Some(written.into());
    }
    match unescape(written) {
        Cow::Borrowed(_) => Some(written[1..written.len() - 1].into()),
        Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::from),
    }
}

/// A text that is equal for all the ways to write one name, and differs for any other.
///
/// That is the name itself, without quotes or escapes, wherever it can be. But `@0` is the first
/// global without a name and `@"0"` has the name `0`, so a name of digits keeps its quotes.
#[inline]
pub fn identity(written: &str) -> Cow<'_, str> {
    if !written.starts_with('"') {
        return written.into();
    }
    unquote(written).map_or(written.into(), identity_of_name)
}

/// The [`identity`] of what has this name.
pub fn identity_of_name(name: Cow<'_, str>) -> Cow<'_, str> {
    if name.starts_with('"') || name.bytes().all(|byte| byte.is_ascii_digit()) {
        return format!("\"{}\"", name.replace('\\', "\\5C")).into();
    }
    name
}
