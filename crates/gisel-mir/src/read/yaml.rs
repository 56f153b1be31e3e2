//! All of YAML, for documents that go beyond [what llc writes](super::fields).

use super::header::may_be_top_key;
use crate::error::{Fault, Parsed};
use crate::limits::MAX_NESTING;
use crate::text::Span;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use std::{borrow::Cow, fmt::Write};

/// The string that a scalar stands for.
pub(super) fn scalar(text: &str) -> Option<Cow<'_, str>> {
    let Some(inner) = text.strip_prefix(['\'', '"']) else { return Some(text.into()) };
    let inner = inner.strip_suffix(['\'', '"'])?;
    if !inner.contains(['\'', '\\', '\n']) {
        return Some(inner.into());
    }
    Parser::new_from_str(text).map_while(Result::ok).find_map(|(event, _)| match event {
        Event::Scalar(value, ..) => Some(value),
        _ => None,
    })
}

/// Writes a function's document again in llc's manner. Also gives the number of lines before its
/// body in `text`.
pub(super) fn restate(text: &str) -> Parsed<(String, usize)> {
    let parser = Parser::new_from_str(text);
    let mut restater = Restater { text, parser, line: 1, column: 0, out: "---\n".into() };
    let body_line = restater.document()?;
    Ok((restater.out, body_line))
}

struct Restater<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// Where the last event starts.
    line: usize,
    column: usize,
    out: String,
}

impl<'a> Restater<'a> {
    fn span(&self) -> Span {
        let mut lines = self.text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(self.line.saturating_sub(1)).map(str::len).sum();
        let line = lines.next().unwrap_or_default();
        let at = start + line.char_indices().nth(self.column).map_or(0, |(at, _)| at);
        let at = at.min(self.text.len().saturating_sub(1));
        Span::new(at, at + 1)
    }

    fn next(&mut self) -> Parsed<Event<'a>> {
        match self.parser.next() {
            Some(Ok((event, span))) => {
                (self.line, self.column) = (span.start.line(), span.start.col());
                Ok(event)
            }
            Some(Err(error)) => {
                (self.line, self.column) = (error.marker().line(), error.marker().col());
                Err(Fault::syntax(self.span(), format!("this is not YAML: {}", error.info())))
            }
            None => Ok(Event::StreamEnd),
        }
    }

    fn document(&mut self) -> Parsed<usize> {
        let mut event = self.next()?;
        while matches!(event, Event::StreamStart | Event::DocumentStart(_)) {
            event = self.next()?;
        }
        if !matches!(event, Event::MappingStart(..)) {
            let message = "expected a function: a map with the keys `name` and `body`";
            return Err(Fault::syntax(self.span(), message));
        }
        let mut body_line = 0;
        while let Some(key) = self.key()? {
            if !may_be_top_key(&key) {
                return Err(Fault::syntax(self.span(), "this key must start with a letter"));
            }
            let _ = write!(self.out, "{:16}", format!("{key}:"));
            match self.next()? {
                Event::Scalar(body, style, ..) if key == "body" => {
                    body_line =
                        self.line.saturating_sub(usize::from(style != ScalarStyle::Literal));
                    self.out.push_str("  |\n");
                    for line in body.lines() {
                        let _ = writeln!(self.out, "  {line}");
                    }
                }
                event => self.block(event)?,
            }
        }
        while !matches!(event, Event::StreamEnd) {
            event = self.next()?;
            if matches!(event, Event::DocumentStart(_)) {
                return Err(Fault::syntax(self.span(), "expected `---` before the next function"));
            }
        }
        Ok(body_line)
    }

    /// The next key of a map, or `None` at its end.
    fn key(&mut self) -> Parsed<Option<Cow<'a, str>>> {
        match self.next()? {
            Event::MappingEnd => Ok(None),
            Event::Scalar(key, ..) if key.bytes().all(crate::text::is_word_byte) => Ok(Some(key)),
            _ => Err(Fault::syntax(self.span(), "expected a key of one word")),
        }
    }

    /// A value of the top level, with a line for each of its entries.
    fn block(&mut self, event: Event<'a>) -> Parsed<()> {
        let length = self.out.len();
        let empty = match event {
            Event::MappingStart(..) => {
                while let Some(key) = self.key()? {
                    let _ = write!(self.out, "\n  {:16} ", format!("{key}:"));
                    let value = self.next()?;
                    self.flow(value, 1)?;
                }
                " {}"
            }
            Event::SequenceStart(..) => loop {
                match self.next()? {
                    Event::SequenceEnd => break " []",
                    item => {
                        self.out.push_str("\n  - ");
                        self.flow(item, 1)?;
                    }
                }
            },
            scalar => {
                self.out.push(' ');
                self.flow(scalar, 1)?;
                ""
            }
        };
        if self.out.len() == length {
            self.out.push_str(empty);
        }
        self.out.push('\n');
        Ok(())
    }

    /// A value on one line.
    fn flow(&mut self, event: Event<'a>, depth: usize) -> Parsed<()> {
        if depth > MAX_NESTING {
            return Err(Fault::limit(self.span(), "this nesting", MAX_NESTING, "MAX_NESTING"));
        }
        let mut separator = " ";
        match event {
            Event::Scalar(value, ..) => push_scalar(&mut self.out, &value),
            Event::MappingStart(..) => {
                self.out.push('{');
                while let Some(key) = self.key()? {
                    let _ = write!(self.out, "{}{key}: ", std::mem::replace(&mut separator, ", "));
                    let value = self.next()?;
                    self.flow(value, depth + 1)?;
                }
                self.out.push_str(" }");
            }
            Event::SequenceStart(..) => {
                self.out.push('[');
                loop {
                    let item = self.next()?;
                    if matches!(item, Event::SequenceEnd) {
                        break;
                    }
                    self.out.push_str(std::mem::replace(&mut separator, ", "));
                    self.flow(item, depth + 1)?;
                }
                self.out.push_str(" ]");
            }
            _ => {
                return Err(Fault::syntax(
                    self.span(),
                    "MIR has no YAML aliases; write the value out",
                ));
            }
        }
        Ok(())
    }
}

fn push_scalar(out: &mut String, value: &str) {
    if !matches!(value, "" | "-") && value.bytes().all(crate::text::is_word_byte) {
        out.push_str(value);
    } else if !value.contains(char::is_control) {
        let _ = write!(out, "'{}'", value.replace('\'', "''"));
    } else {
        out.push('"');
        for c in value.chars() {
            if c.is_control() || matches!(c, '"' | '\\') {
                let _ = write!(out, "\\u{:04X}", u32::from(c));
            } else {
                out.push(c);
            }
        }
        out.push('"');
    }
}
