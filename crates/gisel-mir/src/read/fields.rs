//! The part of YAML that llc writes: maps, and lists of maps, whose values are kept as text.
//!
//! Every function here gives `None` for a form outside that part. The document is then
//! [restated](super::yaml::restate).

use crate::text::{Cursor, Span};

/// A key and its value.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    /// Which map of a list it is in.
    pub(crate) item: u32,
    pub(crate) key: Span,
    /// With its quotes or brackets. A nested block starts right after the colon.
    pub(crate) value: Span,
}

/// Moves past blanks, comments and line ends.
#[inline(always)]
pub(super) fn skip_space(cursor: &mut Cursor<'_>) {
    if cursor.peek() <= b'#' {
        skip_some_space(cursor);
    }
}

fn skip_some_space(cursor: &mut Cursor<'_>) {
    loop {
        cursor.skip_blanks();
        if cursor.is_done() || !matches!(cursor.peek(), b'\n' | b'#') {
            return;
        }
        cursor.next_line();
    }
}

pub(crate) fn column(text: &str, at: usize) -> usize {
    text.as_bytes()[..at].iter().rev().take_while(|&&byte| byte != b'\n').count()
}

fn at_dash(cursor: &Cursor<'_>) -> bool {
    cursor.peek() == b'-' && matches!(cursor.ahead(1), b' ' | b'\t' | b'\n')
}

/// Takes a plain key and its colon.
pub(super) fn key(cursor: &mut Cursor<'_>) -> Option<Span> {
    let start = cursor.at;
    let key = Span::new(start, start + cursor.word().len());
    cursor.skip_blanks();
    (!key.is_empty() && cursor.eat(b':') && matches!(cursor.peek(), b' ' | b'\t' | b'\n'))
        .then_some(key)
}

fn quoted(cursor: &mut Cursor<'_>) -> Option<()> {
    let quote = cursor.peek();
    loop {
        cursor.at += 1;
        match cursor.peek() {
            _ if cursor.is_done() => return None,
            b'\\' if quote == b'"' => cursor.at += 1,
            b'\'' if quote == b'\'' && cursor.ahead(1) == b'\'' => cursor.at += 1,
            byte if byte == quote => break,
            _ => {}
        }
    }
    cursor.at += 1;
    Some(())
}

/// A scalar or a bracketed collection. Inside brackets, a plain scalar ends sooner.
pub(super) fn value(cursor: &mut Cursor<'_>, in_brackets: bool) -> Option<Span> {
    let start = cursor.at;
    match cursor.peek() {
        b'&' | b'*' | b'!' | b'|' | b'>' => return None,
        b'\'' | b'"' => quoted(cursor)?,
        b'[' | b'{' => {
            let mut depth = 0_usize;
            while cursor.at == start || depth > 0 {
                match cursor.peek() {
                    b'#' => return None,
                    _ if cursor.is_done() => return None,
                    b'\'' | b'"' => quoted(cursor)?,
                    byte => {
                        depth += usize::from(matches!(byte, b'[' | b'{'));
                        depth -= usize::from(matches!(byte, b']' | b'}'));
                        cursor.at += 1;
                    }
                }
            }
        }
        _ => {
            let mut end = start;
            loop {
                match cursor.peek() {
                    b'\n' => break,
                    b'#' if cursor.at != end || end == start => break,
                    b',' | b']' | b'}' if in_brackets => break,
                    b':' if matches!(cursor.ahead(1), b' ' | b'\t' | b'\n') => return None,
                    b' ' | b'\t' => {}
                    _ => end = cursor.at + 1,
                }
                cursor.at += 1;
            }
            return Some(Span::new(start, end));
        }
    }
    Some(cursor.since(start))
}

/// Whether all of `span` is `[]` or `{}`, or nothing.
pub(super) fn is_empty(text: &str, span: Span) -> bool {
    let mut cursor = Cursor::within(text, span);
    skip_space(&mut cursor);
    let closed = match cursor.peek() {
        b'[' => cursor.eat(b'[') && cursor.eat_token(b']'),
        b'{' => cursor.eat(b'{') && cursor.eat_token(b'}'),
        _ => true,
    };
    skip_space(&mut cursor);
    closed && cursor.is_done()
}

/// The texts and fields of the latest values of some keys, as most functions have the same few.
#[derive(Clone, Default)]
pub(super) struct RecentValues(Vec<(Box<str>, Vec<Field>)>);

impl RecentValues {
    const MAX_COUNT: usize = 16;
    const MAX_BYTES: usize = 2048;

    /// Adds the fields that `parse`, which is the same in every call, finds in `span`.
    pub(super) fn read(
        &mut self,
        text: &str,
        span: Span,
        out: &mut Vec<Field>,
        parse: impl Fn(&str, Span, &mut Vec<Field>) -> Option<()>,
    ) -> Option<()> {
        // One that starts on its own line does not depend on the text before it.
        let own = span.of(text);
        if !own.starts_with('\n') || own.len() > Self::MAX_BYTES {
            return parse(text, span, out);
        }
        match self.0.iter().position(|recent| *recent.0 == *own) {
            Some(at) => self.0[..=at].rotate_right(1),
            None => {
                let mut fields = Vec::new();
                parse(own, Span::new(0, own.len()), &mut fields)?;
                self.0.truncate(Self::MAX_COUNT - 1);
                self.0.insert(0, (own.into(), fields));
            }
        }
        let moved = |it: Span| Span { start: it.start + span.start, end: it.end + span.start };
        let fields = self.0[0].1.iter();
        out.extend(fields.map(|&it| Field { key: moved(it.key), value: moved(it.value), ..it }));
        Some(())
    }
}

/// Adds the fields of the map in `span`.
pub(super) fn map(text: &str, span: Span, out: &mut Vec<Field>) -> Option<()> {
    let mut cursor = Cursor::within(text, span);
    skip_space(&mut cursor);
    if !is_empty(text, span) {
        block_map(&mut cursor, 0, out)?;
        cursor.is_done().then_some(())?;
    }
    Some(())
}

/// Adds the fields of each map of the list in `span`. Only a nested list may be in brackets.
pub(super) fn list(text: &str, span: Span, nested: bool, out: &mut Vec<Field>) -> Option<()> {
    if is_empty(text, span) {
        return Some(());
    }
    let mut cursor = Cursor::within(text, span);
    skip_space(&mut cursor);
    let indent = column(text, cursor.at);
    let in_brackets = nested && cursor.eat(b'[');
    for item in 0.. {
        skip_space(&mut cursor);
        if cursor.is_done() || (in_brackets && cursor.eat(b']')) {
            break;
        }
        if !in_brackets {
            (at_dash(&cursor) && column(text, cursor.at) == indent).then_some(())?;
            cursor.at += 1;
            skip_space(&mut cursor);
        }
        match cursor.peek() {
            b'{' => flow_map(&mut cursor, item, out)?,
            _ => block_map(&mut cursor, item, out)?,
        }
        if in_brackets {
            cursor.eat_token(b',');
        }
    }
    Some(())
}

fn flow_map(cursor: &mut Cursor<'_>, item: u32, out: &mut Vec<Field>) -> Option<()> {
    cursor.at += 1;
    loop {
        skip_space(cursor);
        if cursor.eat(b'}') {
            return Some(());
        }
        let key = key(cursor)?;
        skip_space(cursor);
        out.push(Field { item, key, value: value(cursor, true)? });
        skip_space(cursor);
        (cursor.eat(b',') || cursor.peek() == b'}').then_some(())?;
    }
}

/// Stops at the first text that is left of the map's keys.
fn block_map(cursor: &mut Cursor<'_>, item: u32, out: &mut Vec<Field>) -> Option<()> {
    let indent = column(cursor.text, cursor.at);
    loop {
        let key = key(cursor)?;
        let after_colon = cursor.at;
        cursor.skip_blanks();
        let mut value = value(cursor, false)?;
        let nested = value.is_empty();
        cursor.skip_blanks();
        matches!(cursor.peek(), b'\n' | b'#').then_some(())?;
        let next = loop {
            skip_space(cursor);
            let next = if cursor.is_done() { None } else { Some(column(cursor.text, cursor.at)) };
            if next < Some(indent) || (next == Some(indent) && !at_dash(cursor)) {
                break next;
            }
            nested.then_some(())?;
            cursor.at = cursor.line_end();
            value = cursor.since(after_colon);
        };
        out.push(Field { item, key, value });
        if next != Some(indent) {
            return Some(());
        }
    }
}
