//! The initial contents of the module's variables.

use super::Module;
use super::globals::{Kind, read_linkage};
use super::layout::Extent;
use super::tokens::{Tokens, identity};
use crate::floats::{float_format, parse_float};
use crate::limits::MAX_NESTING;
use crate::text::Cursor;
use num_bigint::BigInt;

/// How far the one element of a `splat` is repeated.
const MAX_SPLAT_BYTES: u64 = 1 << 20;

/// What a global's name stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// Memory.
    Variable {
        /// Its size in bytes.
        size: u64,
        /// Whether it may not be written.
        constant: bool,
        /// It holds zeros, but for each of these at its offset.
        parts: Vec<(u64, Part)>,
    },
    /// Another name for this address.
    Alias(Address),
    /// Code.
    Function,
}

/// A piece of a variable's initial contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// An integer, or the encoding of a float, with its width.
    Number(BigInt, u32),
    /// A pointer.
    Address(Address),
}

/// A global, or else null, and the bytes past it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address(pub Option<String>, pub i64);

impl Module {
    /// `None` for a variable that is defined elsewhere, or by a constant that is not understood.
    pub fn definition(&self, name: &str) -> Option<Definition> {
        let declaration = &self.globals[self.global_id(name)?.0 as usize];
        if declaration.tail.is_some() {
            return Some(Definition::Function);
        }
        let mut tokens = Tokens::within(&self.text, declaration.head);
        let (kind, mut cursor) = (read_linkage(&mut tokens).1?, tokens.cursor);
        let constant = match kind {
            Kind::Variable { constant } => constant,
            Kind::Alias => {
                self.extent(&mut cursor, 0)?;
                cursor.eat_token(b',');
                cursor.eat_word("ptr");
                return self.address(&mut cursor, 0).map(Definition::Alias);
            }
            Kind::Ifunc => return None,
        };
        let mut parts = Vec::new();
        let size = self.constant(&mut cursor, 0, 0, &mut parts)?.bytes;
        Some(Definition::Variable { size, constant, parts })
    }

    /// The contents of a constant with this text, which starts with its type.
    pub(crate) fn constant_of(&self, text: &str) -> Option<Definition> {
        let mut parts = Vec::new();
        let size = self.constant(&mut Cursor::new(text), 0, 0, &mut parts)?.bytes;
        Some(Definition::Variable { size, constant: true, parts })
    }

    /// Reads a type and a value, which lies at `offset`.
    fn constant(
        &self,
        cursor: &mut Cursor<'_>,
        offset: u64,
        depth: usize,
        parts: &mut Vec<(u64, Part)>,
    ) -> Option<Extent> {
        cursor.skip_blanks();
        let type_name = cursor.clone().word();
        let extent = self.extent(cursor, depth)?;
        cursor.skip_blanks();
        if ["zeroinitializer", "undef", "poison"].iter().any(|word| cursor.eat_word(word)) {
            return Some(extent);
        }
        let part = if type_name == "ptr" {
            Part::Address(self.address(cursor, depth)?)
        } else if cursor.eat_str("c\"") {
            let mut at = offset;
            while !cursor.eat(b'"') {
                let (byte, length) = match cursor.rest() {
                    [b'\\', b'\\', ..] => (b'\\', 2),
                    [b'\\', rest @ ..] => {
                        (u8::from_str_radix(str::from_utf8(rest.get(..2)?).ok()?, 16).ok()?, 3)
                    }
                    rest => (*rest.first()?, 1),
                };
                parts.push((at, Part::Number(byte.into(), 8)));
                (at, cursor.at) = (at.checked_add(1)?, cursor.at + length);
            }
            return Some(extent);
        } else if type_name.is_empty() {
            return self.aggregate(cursor, offset, extent.bytes, depth + 1, parts).map(|()| extent);
        } else {
            let text = literal(cursor);
            match float_format(type_name) {
                Some(format) => Part::Number(parse_float(text, format)?.into(), format.bits()),
                None if matches!(text, "true" | "false") => {
                    Part::Number(u8::from(text == "true").into(), 1)
                }
                None => Part::Number(
                    text.parse().ok()?,
                    type_name.strip_prefix(['i', 'b'])?.parse().ok()?,
                ),
            }
        };
        parts.push((offset, part));
        Some(extent)
    }

    fn aggregate(
        &self,
        cursor: &mut Cursor<'_>,
        offset: u64,
        size: u64,
        depth: usize,
        parts: &mut Vec<(u64, Part)>,
    ) -> Option<()> {
        let brackets = [("<{", "}>"), ("{", "}"), ("[", "]"), ("<", ">"), ("splat (", ")")];
        let (open, close) = brackets.into_iter().find(|pair| cursor.eat_str(pair.0))?;
        let mut at = 0_u64;
        loop {
            cursor.skip_blanks();
            if cursor.eat_str(close) {
                return Some(());
            }
            let start = *cursor;
            if open == "{" {
                at = at.checked_next_multiple_of(self.extent(&mut cursor.clone(), depth)?.align)?;
            }
            let bytes = self.constant(cursor, offset.checked_add(at)?, depth, parts)?.bytes;
            at = at.checked_add(bytes)?;
            cursor.eat_token(b',');
            if close == ")" && bytes > 0 && at < size.min(MAX_SPLAT_BYTES) {
                *cursor = start;
            }
        }
    }

    /// Reads the value of a pointer.
    fn address(&self, cursor: &mut Cursor<'_>, depth: usize) -> Option<Address> {
        (depth <= MAX_NESTING).then_some(())?;
        cursor.skip_blanks();
        if cursor.eat(b'@') {
            let start = cursor.at;
            cursor.name().ok()?;
            return Some(Address(Some(identity(&cursor.text[start..cursor.at]).into()), 0));
        }
        let operator = cursor.word();
        if operator == "null" {
            return Some(Address(None, 0));
        }
        cursor.at += cursor.rest().iter().position(|&byte| byte == b'(')? + 1;
        let mut ty = *cursor;
        self.extent(cursor, depth)?;
        if operator == "inttoptr" {
            let address = Address(None, literal(cursor).parse().ok()?);
            let closed = cursor.eat_word("to") && cursor.eat_word("ptr") && cursor.eat_token(b')');
            return closed.then_some(address);
        }
        (operator == "getelementptr" && cursor.eat_token(b',') && cursor.eat_word("ptr"))
            .then_some(())?;
        let (mut address, mut first) = (self.address(cursor, depth + 1)?, true);
        while cursor.eat_token(b',') {
            self.extent(cursor, depth)?;
            let index: i64 = literal(cursor).parse().ok()?;
            let step = match std::mem::take(&mut first) {
                true => index.wrapping_mul(self.extent(&mut ty.clone(), depth)?.bytes as i64),
                false => self.enter(&mut ty, index, depth)?,
            };
            address.1 = address.1.wrapping_add(step);
        }
        cursor.eat_token(b')').then_some(address)
    }

    /// Moves `ty` from a type to that of its member `index`, and gives the member's offset.
    fn enter<'a>(&'a self, ty: &mut Cursor<'a>, index: i64, depth: usize) -> Option<i64> {
        if ty.eat_token(b'%') {
            let start = ty.at;
            ty.name().ok()?;
            *ty = Cursor::within(&self.text, self.types.get(&*identity(&ty.text[start..ty.at]))?.0);
        }
        ty.skip_blanks();
        let packed = ty.eat_str("<{");
        if !packed && !ty.eat(b'{') {
            (ty.eat(b'[') || ty.eat(b'<')).then_some(())?;
            ty.digits().filter(|_| ty.eat_token(b'x'))?;
            return Some(index.wrapping_mul(self.extent(&mut ty.clone(), depth)?.bytes as i64));
        }
        let mut offset = 0_u64;
        for at in 0.. {
            let mut after = *ty;
            let member = self.extent(&mut after, depth)?;
            offset = offset.checked_next_multiple_of(if packed { 1 } else { member.align })?;
            if at == index {
                break;
            }
            after.eat_token(b',');
            (*ty, offset) = (after, offset.checked_add(member.bytes)?);
        }
        Some(offset as i64)
    }
}

/// A number, or `true` or `false`.
fn literal<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    cursor.skip_blanks();
    let start = cursor.at;
    while cursor.peek().is_ascii_alphanumeric() || matches!(cursor.peek(), b'-' | b'+' | b'.') {
        cursor.at += 1;
    }
    if cursor.eat_str("(0x") {
        // The payload of a NaN.
        cursor.word();
        cursor.eat(b')');
    }
    let text = &cursor.text[start..cursor.at];
    cursor.skip_blanks();
    text
}
