//! A memory access, such as `(volatile load (s32) from %ir.p + 4, align 2)`.

use super::operand::read_offset;
use super::phrases::Phrase;
use super::types::{bounded, read_type};
use crate::Function;
use crate::error::{Fault, Parsed};
use crate::text::{Cursor, Span, short_number};
use gisel_ir::{AtomicOrdering, MemAccess, Type};

/// What is known of an access, and the pieces of text from which to write one like it.
#[derive(Clone, Copy)]
pub(crate) struct AccessParts {
    pub(crate) facts: MemAccess,
    /// The flags, the direction and the orderings.
    pub(crate) manner: Span,
    /// From `from`, `into` or `on` to the offset.
    pub(crate) base: Span,
    pub(crate) offset: i64,
    pub(crate) base_align_log2: u8,
}

fn common_align(log2: u8, offset: i64) -> u8 {
    log2.min(offset.trailing_zeros() as u8)
}

impl AccessParts {
    pub(crate) fn read(cursor: &mut Cursor<'_>, function: &Function) -> Parsed<AccessParts> {
        cursor.expect(b'(')?;
        cursor.skip_blanks();
        let start = cursor.at;
        let mut facts = read_manner(cursor)?;
        let manner = cursor.since(start);
        if cursor.eat_token(b'(') {
            facts.ty = read_type(cursor, |space| function.pointer_bits(space))?;
            cursor.expect(b')')?;
        } else if cursor.peek().is_ascii_digit() {
            facts.ty = Type::scalar(
                8 * bounded(cursor, "this size", Type::MAX_BITS / 8, "Type::MAX_BITS")?,
            );
        } else if !cursor.eat_word("unknown-size") {
            return Err(cursor.expected("a type in brackets, or `unknown-size`"));
        }
        cursor.skip_blanks();
        let start = cursor.at;
        if cursor.eat_word("from") || cursor.eat_word("into") || cursor.eat_word("on") {
            read_base(cursor)?;
        }
        let base = cursor.since(start);
        let offset = read_offset(cursor)?;
        let (mut align, mut base_align) = (None, None);
        while cursor.eat_token(b',') {
            if cursor.peek() == b'!' {
                cursor.balanced()?;
            } else if cursor.eat_word("align") {
                align = Some(read_align(cursor)?);
            } else if cursor.eat_word("basealign") {
                base_align = Some(read_align(cursor)?);
            } else if cursor.eat_word("addrspace") {
                let limit = Type::MAX_ADDRESS_SPACE;
                facts.address_space =
                    bounded(cursor, "this address space", limit, "Type::MAX_ADDRESS_SPACE")?;
            } else {
                return Err(cursor.expected("`align`, `basealign`, `addrspace` or metadata"));
            }
        }
        cursor.expect(b')')?;
        let base_align_log2 = base_align.or(align).unwrap_or(facts.ty.natural_align_log2());
        facts.align_log2 = common_align(base_align_log2, offset);
        Ok(AccessParts { facts, manner, base, offset, base_align_log2 })
    }

    /// What the access is relative to, such as `%ir.p`. `source` is the text that it was read from.
    pub(crate) fn base<'a>(&self, source: &'a str) -> Option<&'a str> {
        Some(self.base.of(source).split_once([' ', '\t'])?.1.trim())
    }

    /// An access of the same manner, `by` bytes further on.
    pub(crate) fn moved(mut self, by: i64, ty: Type) -> AccessParts {
        if self.base.is_empty() {
            self.base_align_log2 = common_align(self.facts.align_log2, by);
        } else {
            self.offset = self.offset.wrapping_add(by);
        }
        self.facts.ty = ty;
        self.facts.align_log2 = common_align(self.base_align_log2, self.offset);
        self
    }
}

/// Reads an access for its facts alone.
#[inline]
pub(super) fn read_access(cursor: &mut Cursor<'_>, function: &mut Function) -> Parsed<MemAccess> {
    let form = plain_form(*cursor);
    if let Some((phrase, end)) = form
        && let Some(&facts) = function.phrases.accesses.get(phrase)
    {
        cursor.at = end;
        return Ok(facts);
    }
    let facts = AccessParts::read(cursor, function)?.facts;
    let form = form.filter(|&(_, end)| end == cursor.at);
    Ok(form.map_or(facts, |(phrase, _)| function.phrases.accesses.add(phrase, facts)))
}

/// Most accesses are like `(load (s32) from %ir.5, align 8, !tbaa !7)`, and differ only in the two
/// numbers. This gives the text before each as one phrase, and the end of the access.
#[inline(always)]
fn plain_form(mut cursor: Cursor<'_>) -> Option<(Phrase<5>, usize)> {
    let head = Phrase::<3>::at(&cursor, |chunk| chunk.equal(b'%'))?;
    cursor.at += head.len;
    cursor.eat_str("%ir.").then_some(())?;
    cursor.at += short_number(cursor.rest())?.1;
    let tail = Phrase::<2>::at(&cursor, |chunk| chunk.equal(b'!') | chunk.equal(b')'))?;
    cursor.at += tail.len;
    if cursor.eat_str("!tbaa !") {
        cursor.at += short_number(cursor.rest())?.1;
    }
    cursor.eat(b')').then(|| (head.followed_by(tail), cursor.at))
}

fn read_manner(cursor: &mut Cursor<'_>) -> Parsed<MemAccess> {
    let mut facts = MemAccess::new(Type::NONE);
    if cursor.rest().starts_with(b"load (") || cursor.rest().starts_with(b"store (") {
        cursor.at += if cursor.peek() == b'l' { "load ".len() } else { "store ".len() };
        return Ok(facts);
    }
    let (mut dereferenceable, mut invariant) = (false, false);
    loop {
        let before = *cursor;
        match cursor.word() {
            "load" | "store" => break,
            "volatile" => facts.volatile = true,
            "dereferenceable" => dereferenceable = true,
            "invariant" => invariant = true,
            "non-temporal" => {}
            "" if cursor.peek() == b'"' => cursor.quoted()?,
            _ => return Err(before.expected("`load` or `store`")),
        }
        cursor.skip_blanks();
    }
    facts.invariant = dereferenceable && invariant;
    cursor.skip_blanks();
    if cursor.peek() == b'(' {
        return Ok(facts);
    }
    cursor.eat_word("store");
    if cursor.eat_word("syncscope") {
        cursor.expect(b'(')?;
        cursor.balanced()?;
        cursor.expect(b')')?;
        cursor.skip_blanks();
    }
    while let Some(&ordering) =
        AtomicOrdering::ALL.iter().find(|ordering| cursor.eat_word(ordering.text()))
    {
        facts.ordering = facts.ordering.merged(ordering);
    }
    Ok(facts)
}

/// Passes the IR value or the kind of memory that an access is relative to.
fn read_base(cursor: &mut Cursor<'_>) -> Parsed<()> {
    if cursor.eat_word("call-entry") || cursor.eat_word("custom") {
        cursor.eat(b'&');
    }
    if cursor.peek() == b'`' {
        return cursor.quoted();
    }
    if matches!(cursor.peek(), b'%' | b'@') {
        cursor.at += 1;
    }
    cursor.name()?;
    if cursor.peek() == b'"' {
        cursor.quoted()?;
    }
    Ok(())
}

fn read_align(cursor: &mut Cursor<'_>) -> Parsed<u8> {
    let start = cursor.at;
    let align = cursor.digits().filter(|align| align.is_power_of_two());
    let fault = || Fault::syntax(cursor.since(start), "an alignment must be a power of two");
    Ok(align.ok_or_else(fault)?.ilog2() as u8)
}
