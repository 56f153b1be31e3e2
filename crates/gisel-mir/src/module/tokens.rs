//! The tokens of LLVM IR, as far as the module's top-level lines need them.

use crate::text::{Cursor, Span, unquote};
use std::borrow::Cow;

/// A name or a string is given as it is written, with any quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword, a type or a number.
    Word(&'a str),
    String(&'a str),
    /// One of `@%#!`, and the name, number or string that follows it at once, if any does.
    Sigil(u8, &'a str),
    /// A bracket or other punctuation.
    Mark(u8),
}

/// The tokens of one line, and of the next ones while a round bracket is open.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub(super) cursor: Cursor<'a>,
    open_parentheses: usize,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_space();
        Some(match self.cursor.peek() {
            b'\n' => return None,
            b'"' => Token::String(self.name()),
            sigil @ (b'@' | b'%' | b'#' | b'!') => {
                self.cursor.at += 1;
                Token::Sigil(sigil, self.name())
            }
            byte => match self.cursor.word() {
                "" => {
                    self.cursor.at += 1;
                    self.open_parentheses += usize::from(byte == b'(');
                    self.open_parentheses -= usize::from(byte == b')').min(self.open_parentheses);
                    Token::Mark(byte)
                }
                word => Token::Word(word),
            },
        })
    }
}

impl<'a> Tokens<'a> {
    pub(super) fn new(cursor: Cursor<'a>) -> Tokens<'a> {
        Tokens { cursor, open_parentheses: 0 }
    }

    pub(super) fn within(text: &'a str, span: Span) -> Tokens<'a> {
        Tokens::new(Cursor::within(text, span))
    }

    pub(super) fn peek(mut self) -> Option<Token<'a>> {
        self.next()
    }

    /// Takes the next token if it is `wanted`.
    pub(super) fn eat(&mut self, wanted: Token<'_>) -> bool {
        let mut after = *self;
        let found = after.next() == Some(wanted);
        if found {
            *self = after;
        }
        found
    }

    /// As [`Iterator::next`], but an opening bracket stands for all up to the one that closes it.
    pub(super) fn next_outer(&mut self) -> Option<Token<'a>> {
        let nesting = |token| match token {
            Token::Mark(b'(' | b'[' | b'{' | b'<') => 1,
            Token::Mark(b')' | b']' | b'}' | b'>') => -1,
            _ => 0_isize,
        };
        let first = self.next()?;
        let mut depth = nesting(first);
        while depth > 0 {
            depth += nesting(self.next_coarse()?);
        }
        Some(first)
    }

    /// Passes the rest, and gives where it lay.
    pub(super) fn finish(&mut self) -> Span {
        let start = self.cursor.at;
        while self.next_coarse().is_some() {}
        self.cursor.since(start)
    }

    /// The next bracket or string, or some other token that comes before it.
    fn next_coarse(&mut self) -> Option<Token<'a>> {
        self.cursor.skip_while(|byte| {
            !matches!(byte, b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>')
                && !matches!(byte, b'"' | b';' | b'/' | b'\n')
        });
        self.next()
    }

    fn skip_space(&mut self) {
        let cursor = &mut self.cursor;
        loop {
            cursor.skip_blanks();
            match cursor.peek() {
                b';' => cursor.at = cursor.line_end(),
                b'/' if cursor.eat_str("/*") => {
                    while cursor.peek() != b'\n' && !cursor.eat_str("*/") {
                        cursor.at += 1;
                    }
                }
                // A line that is not indented is no part of the module.
                b'\n' if self.open_parentheses > 0 && cursor.ahead(1) == b' ' => cursor.at += 1,
                _ => return,
            }
        }
    }

    /// A word or a string. One that is not closed takes the rest of the line.
    fn name(&mut self) -> &'a str {
        let (start, cursor) = (self.cursor.at, &mut self.cursor);
        if cursor.peek() != b'"' {
            return cursor.word();
        }
        if cursor.quoted().is_err() {
            cursor.at = cursor.line_end();
        }
        &cursor.text[start..cursor.at]
    }
}

/// A text that is equal for all the ways to write one global or type, and differs for any other.
///
/// That is the name itself, without quotes or escapes, wherever it can be. But `@0` is the first
/// global without a name and `@"0"` has the name `0`, so a name of digits keeps its quotes.
pub(crate) fn identity(written: &str) -> Cow<'_, str> {
    match unquote(written) {
        name if !written.starts_with('"') => name,
        // Only a name that is not UTF-8 comes back with its escapes.
        name if name.contains('\\') && name.len() + 2 == written.len() => written.into(),
        name => identity_of_name(name),
    }
}

/// The [`identity`] of what has this name.
pub(crate) fn identity_of_name(name: Cow<'_, str>) -> Cow<'_, str> {
    if name.starts_with('"') || name.bytes().all(|byte| byte.is_ascii_digit()) {
        return format!("\"{}\"", name.replace('\\', "\\5C")).into();
    }
    name
}
