//! The tokens of one file.

use std::sync::Arc;

use super::preprocessor::Conditional;
use super::{Keyword, Token};
use crate::Error;
use crate::error::Result;
use crate::source::{Loc, Source};
use crate::store::{Kind, Op, Store, ValueId};

pub(crate) struct Cursor {
    text: Arc<String>,
    base: u32,
    pub(super) at: usize,
    /// Where the last token began, which is the place of any error.
    pub(super) start: usize,
    pub(super) conditionals: Vec<Conditional>,
}

static IS_PUNCTUATION: [bool; 256] = byte_set(b",<>;:=(){}[].#?-+");
static IS_WORD: [bool; 256] =
    byte_set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [first, rest @ ..] = members {
        set[*first as usize] = true;
        members = rest;
    }
    set
}

fn is_word_byte(byte: u8) -> bool {
    IS_WORD[usize::from(byte)]
}

impl Cursor {
    pub(super) fn new(source: &Source) -> Self {
        let text = source.text.clone();
        Self { text, base: source.base, at: 0, start: 0, conditionals: Vec::new() }
    }

    /// Starts at a place within `source`.
    pub(crate) fn at(source: &Source, loc: Loc) -> Self {
        Self { at: (loc.0 - source.base) as usize, ..Self::new(source) }
    }

    pub(crate) fn token_end(&self) -> Loc {
        Loc(self.base + self.at as u32)
    }

    pub(crate) fn token_loc(&self) -> Loc {
        Loc(self.base + self.start as u32)
    }

    pub(super) fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &str {
        let start = self.at;
        let rest = self.rest();
        self.at += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        &self.text[start..self.at]
    }

    pub(super) fn word(&mut self) -> &str {
        self.take_while(is_word_byte)
    }

    pub(super) fn skip_to_line_end(&mut self) {
        self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
    }

    /// Skips spaces and comments, and tells whether what follows is the first thing on its line.
    #[inline]
    pub(crate) fn skip_blanks(&mut self) -> Result<bool> {
        let mut line_start = self.at == 0;
        loop {
            let mut rest = self.rest();
            while let [blank @ (b' ' | b'\t' | b'\n'), after @ ..] = rest {
                line_start |= *blank == b'\n';
                rest = after;
            }
            let comment = if let [b'/', second, ..] = rest { *second } else { 0 };
            self.at = self.text.len() - rest.len();
            match comment {
                b'/' => self.skip_to_line_end(),
                b'*' => self.skip_block_comment()?,
                _ => return Ok(line_start),
            }
        }
    }

    pub(super) fn skip_block_comment(&mut self) -> Result<()> {
        let (opening, mut depth) = (self.at, 0);
        loop {
            match self.rest() {
                [b'/', b'*', ..] => (self.at, depth) = (self.at + 2, depth + 1),
                [b'*', b'/', ..] => (self.at, depth) = (self.at + 2, depth - 1),
                [_, ..] => self.at += 1,
                [] => {
                    self.start = opening;
                    return Err(Error::new("this comment has no `*/`"));
                }
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Reads the token that begins here.
    #[inline]
    pub(crate) fn token(&mut self, store: &mut Store) -> Result<Token> {
        self.start = self.at;
        match *self.rest() {
            [] => Ok(Token::End),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.identifier(store),
            [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
                self.at += 2;
                let digits = self.take_while(|byte| byte.is_ascii_hexdigit());
                integer(u64::from_str_radix(digits, 16).map(|value| value as i64))
            }
            [b'0', b'b', b'0' | b'1', ..] => {
                self.at += 2;
                let digits = self.take_while(|byte| matches!(byte, b'0' | b'1')).bytes();
                let bits: Vec<_> = digits.rev().map(|digit| ValueId::bit(digit == b'1')).collect();
                store.bits(&bits).map(Token::Literal)
            }
            [sign @ (b'-' | b'+'), b'0'..=b'9', ..] | [sign @ b'0'..=b'9', ..] => {
                self.at += 1;
                self.take_while(|byte| byte.is_ascii_digit());
                if sign.is_ascii_digit() && self.rest().first().copied().is_some_and(is_word_byte) {
                    self.at = self.start;
                    return self.identifier(store);
                }
                let digits = &self.text[self.start..self.at];
                let unsigned = || digits.parse::<u64>().map(|value| value as i64);
                integer(if sign == b'-' { digits.parse() } else { unsigned() })
            }
            [b'"', ..] => self.string(store),
            [b'[', b'{', ..] => self.code(store),
            [b'$', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                self.at += 1;
                store.values.string(self.word()).map(Token::DagName)
            }
            [b'$', ..] => Err(Error::new("expected a name after `$`")),
            [b'!', ..] => {
                self.at += 1;
                let name = self.take_while(|byte| byte.is_ascii_alphabetic());
                let unknown = || Error::new(format!("there is no operator `!{name}`"));
                Op::from_name(name).map(Token::Operator).ok_or_else(unknown)
            }
            [b'.', b'.', b'.', ..] => {
                self.at += 3;
                Ok(Token::Ellipsis)
            }
            [byte, ..] if IS_PUNCTUATION[usize::from(byte)] => {
                self.at += 1;
                Ok(Token::Punctuation(byte))
            }
            _ => {
                let found = self.text[self.at..].chars().next().unwrap_or_default();
                Err(Error::new(format!("unexpected character `{}`", found.escape_debug())))
            }
        }
    }

    fn identifier(&mut self, store: &mut Store) -> Result<Token> {
        let word = self.word();
        match Keyword::from_text(word) {
            Some(keyword) => Ok(Token::Keyword(keyword)),
            None => store.values.string(word).map(Token::Identifier),
        }
    }

    fn string(&mut self, store: &mut Store) -> Result<Token> {
        let mut text = String::new();
        self.at += 1;
        loop {
            let plain =
                memchr::memchr3(b'"', b'\\', b'\n', self.rest()).unwrap_or(self.rest().len());
            text.push_str(&self.text[self.at..self.at + plain]);
            self.at += plain;
            text.push(match *self.rest() {
                [b'"', ..] => break,
                [b'\\', b'n', ..] => '\n',
                [b'\\', b't', ..] => '\t',
                [b'\\', quoted @ (b'\\' | b'\'' | b'"'), ..] => quoted.into(),
                [b'\\', ..] => {
                    self.start = self.at;
                    return Err(Error::new(r#"unknown escape; use \\, \', \", \t or \n"#));
                }
                _ => return Err(Error::new("this string has no closing quote on its line")),
            });
            self.at += 2;
        }
        self.at += 1;
        store.values.string(&text).map(Token::String)
    }

    fn code(&mut self, store: &mut Store) -> Result<Token> {
        self.at += 2;
        // As in LLVM, the byte after a `}` cannot begin the end, so `}}]` does not close.
        while let Some(brace) = memchr::memchr(b'}', self.rest()) {
            let Some(&next) = self.rest().get(brace + 1) else { break };
            self.at += brace + 2;
            if next == b']' {
                let code = &self.text[self.start + 2..self.at - 2];
                return store.values.text(code, Kind::Code).map(Token::Literal);
            }
        }
        Err(Error::new("this code fragment has no `}]` (write `} }]`, not `}}]`)"))
    }
}

fn integer(parsed: Result<i64, std::num::ParseIntError>) -> Result<Token> {
    parsed.map(Token::Int).map_err(|_| Error::new("this number does not fit in 64 bits"))
}
