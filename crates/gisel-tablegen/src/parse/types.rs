//! Types, and the ranges that pick bits or drive loops.

use super::Parser;
use crate::error::Result;
use crate::lex::{Keyword, Token};
use crate::limits::within;
use crate::source::Loc;
use crate::store::{RecordId, Symbol, TypeId, ValueId};

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let (token, loc) = (self.token, self.loc);
        let simple = match token {
            Token::Keyword(Keyword::Bit) => TypeId::BIT,
            Token::Keyword(Keyword::Int) => TypeId::INT,
            Token::Keyword(Keyword::String | Keyword::Code) => TypeId::STRING,
            Token::Keyword(Keyword::Dag) => TypeId::DAG,
            Token::Keyword(Keyword::List) => {
                self.advance()?;
                let element = self.type_argument()?;
                return Ok(self.eval.store.types.list(element));
            }
            Token::Keyword(Keyword::Bits) => return self.nested(Self::bits_type),
            Token::Identifier(name) => match self.type_aliases.get(&name) {
                Some(&ty) => ty,
                None => self.store().records.signatures[&self.class_named(name, loc)?].ty,
            },
            _ => return Err(self.expected("a type")),
        };
        self.advance()?;
        Ok(simple)
    }

    fn bits_type(&mut self) -> Result<TypeId> {
        self.advance()?;
        self.expect(b'<')?;
        let Token::Int(width @ 0..) = self.token else { return Err(self.expected("a width")) };
        self.advance()?;
        self.expect(b'>')?;
        self.eval.store.types.bits(usize::try_from(width).unwrap_or(usize::MAX))
    }

    /// `<type>`
    pub(super) fn type_argument(&mut self) -> Result<TypeId> {
        self.expect(b'<')?;
        let ty = self.nested(Self::ty)?;
        self.expect(b'>')?;
        Ok(ty)
    }

    pub(super) fn class_named(&self, name: Symbol, loc: Loc) -> Result<RecordId> {
        self.store().classes.get(&name).copied().ok_or_else(|| {
            let is_multiclass = self.multiclasses.contains_key(&name);
            let hint = if is_multiclass { "; it is a multiclass, which needs `defm`" } else { "" };
            self.error(loc, format!("there is no class `{}`{hint}", self.text(name)))
        })
    }

    /// Ranges such as `7...4, 0` up to `close`, as written.
    pub(super) fn ranges(&mut self, close: u8) -> Result<Vec<u32>> {
        let mut numbers = Vec::new();
        loop {
            let (loc, first) = (self.loc, self.value(None)?);
            self.range_from(first, loc, &mut numbers)?;
            if !self.eat(b',')? {
                self.expect(close)?;
                return Ok(numbers);
            }
        }
    }

    /// The bits that are picked between `open` and `close`, lowest first; none without `open`.
    pub(super) fn picked_bits(&mut self, open: u8, close: u8) -> Result<Vec<u32>> {
        let mut bits = if self.eat(open)? { self.ranges(close)? } else { Vec::new() };
        bits.reverse();
        Ok(bits)
    }

    /// The end of a range, if one follows its start.
    pub(super) fn range_end(&mut self) -> Result<Option<ValueId>> {
        match self.token {
            Token::Ellipsis | Token::Punctuation(b'-') => {
                self.advance()?;
                self.value(None).map(Some)
            }
            // In `7-4` the dash is lexed as a sign.
            Token::Int(negated @ ..=0) => {
                self.advance()?;
                Ok(Some(self.eval.store.values.int(negated.wrapping_neg())))
            }
            _ => Ok(None),
        }
    }

    /// Appends the numbers of the range that begins with `first`.
    pub(super) fn range_from(
        &mut self,
        first: ValueId,
        loc: Loc,
        out: &mut Vec<u32>,
    ) -> Result<()> {
        let last = self.range_end()?.unwrap_or(first);
        let bound = |value| {
            let number = self.store().values.as_int(value).and_then(|int| u32::try_from(int).ok());
            number.ok_or_else(|| {
                let value = self.store().quote(value);
                self.error(
                    loc,
                    format!("a range needs known numbers from 0 to 2^32-1, not `{value}`"),
                )
            })
        };
        let (first, last) = (bound(first)?, bound(last)?);
        let count = (first.abs_diff(last) as usize).saturating_add(1);
        within!(out.len().saturating_add(count), MAX_LIST_LENGTH, "range too long");
        if first <= last {
            out.extend(first..=last)
        } else {
            out.extend((last..=first).rev())
        }
        self.eval.spend(count)
    }
}
