//! Values other than bang operators.

use super::Parser;
use crate::Error;
use crate::error::Result;
use crate::lex::{Keyword, Token};
use crate::limits::within;
use crate::store::{Kind, Op, TypeId, ValueId};

/// What an identifier that is no variable stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// A def or global.
    Value,
    /// Its own text, as in the name of a def and after `#`.
    Name,
}

impl Parser<'_> {
    /// Reads a value. `hint` is the type it is wanted as, which gives `[]` its type.
    pub(super) fn value(&mut self, hint: Option<TypeId>) -> Result<ValueId> {
        self.value_in(Mode::Value, hint)
    }

    pub(super) fn value_in(&mut self, mode: Mode, hint: Option<TypeId>) -> Result<ValueId> {
        let hint = hint.filter(|&ty| self.store().types.element(ty).is_some());
        self.nested(|this| {
            let mut value = this.simple_value(mode, hint)?;
            loop {
                value = match this.token {
                    Token::Punctuation(b'{') if mode == Mode::Value => {
                        let bits = this.picked_bits(b'{', b'}')?;
                        this.eval.bit_slice(value, &bits)?
                    }
                    Token::Punctuation(b'[') => this.subscript(value)?,
                    Token::Punctuation(b'.') => this.field_access(value)?,
                    Token::Punctuation(b'#') => this.paste(value, hint)?,
                    _ => return Ok(value),
                };
            }
        })
    }

    pub(super) fn apply(&mut self, op: Op, ty: TypeId, args: &[ValueId]) -> Result<ValueId> {
        self.eval.apply(op, ty, args, self.context())
    }

    fn simple_value(&mut self, mode: Mode, hint: Option<TypeId>) -> Result<ValueId> {
        let literal = match self.token {
            Token::Identifier(_) => return self.identifier_value(mode),
            Token::Operator(op) => return self.operation(op, hint),
            Token::String(first) => return self.string_literal(first),
            Token::Punctuation(b'(') => return self.dag_literal(),
            Token::Punctuation(b'[') => return self.list_literal(hint),
            Token::Punctuation(b'{') => return self.bits_literal(),
            Token::Punctuation(b'?') => ValueId::UNSET,
            Token::Literal(value) => value,
            Token::Int(value) => self.eval.store.values.int(value),
            Token::Keyword(Keyword::True) => self.eval.store.values.int(1),
            Token::Keyword(Keyword::False) => self.eval.store.values.int(0),
            _ => return Err(self.expected("a value")),
        };
        self.advance()?;
        Ok(literal)
    }

    fn identifier_value(&mut self, mode: Mode) -> Result<ValueId> {
        let (name, loc) = self.identifier("a name")?;
        if self.at(b'<') {
            let class = self.class_named(name, loc)?;
            let args = self.template_arguments(class, loc, true)?;
            self.eval.instance(self.store().records.signatures[&class].ty, &args, loc)
        } else if self.at(b'=') {
            // The name of a template argument.
            Ok(name)
        } else if mode == Mode::Name {
            Ok(self.local(name)?.unwrap_or(name))
        } else {
            self.named_value(name, loc)
        }
    }

    /// Strings that follow one another are one.
    fn string_literal(&mut self, first: ValueId) -> Result<ValueId> {
        self.advance()?;
        if !matches!(self.token, Token::String(_)) {
            return Ok(first);
        }
        let mut text = self.text(first).to_owned();
        while let Token::String(next) = self.token {
            text.push_str(self.text(next));
            self.advance()?;
        }
        self.eval.store.values.string(&text)
    }

    fn dag_literal(&mut self) -> Result<ValueId> {
        self.advance()?;
        if !matches!(
            self.token,
            Token::Identifier(_) | Token::Operator(_) | Token::Punctuation(b'?' | b'[')
        ) {
            return Err(self.expected("the operator of a dag"));
        }
        let mut pairs = Vec::with_capacity(16);
        pairs.extend(self.dag_part()?);
        while !self.eat(b')')? {
            if pairs.len() > 2 && !self.eat(b',')? {
                return Err(self.expected("`,` or `)`"));
            }
            pairs.extend(self.dag_part()?);
        }
        self.eval.store.values.compound(Kind::Dag, TypeId::DAG, 0, &pairs)
    }

    /// `value`, `value:$name` or `$name`.
    fn dag_part(&mut self) -> Result<[ValueId; 2]> {
        let mut value = ValueId::UNSET;
        if !matches!(self.token, Token::DagName(_)) {
            value = self.value(None)?;
            if !self.eat(b':')? {
                return Ok([value, ValueId::UNSET]);
            }
        }
        let Token::DagName(name) = self.token else { return Err(self.expected("`$name`")) };
        self.advance()?;
        Ok([value, name])
    }

    /// Values between the opening token and `close`, with commas between and perhaps after.
    fn value_list(&mut self, close: u8, hint: Option<TypeId>) -> Result<Vec<ValueId>> {
        self.advance()?;
        let mut values = Vec::new();
        while !self.at(close) {
            values.push(self.value(hint)?);
            if !self.eat(b',')? && !self.at(close) {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
        }
        self.advance()?;
        Ok(values)
    }

    fn list_literal(&mut self, hint: Option<TypeId>) -> Result<ValueId> {
        let wanted = hint.and_then(|list| self.store().types.element(list));
        let items = self.value_list(b']', wanted)?;
        let stated = if self.at(b'<') { Some(self.type_argument()?) } else { None };
        let found = self.common_type(items.iter().copied(), "the elements of a list")?;
        let element = stated.or(found).or(wanted).ok_or_else(|| {
            Error::new("the type of this list is not known; state it, as in `[]<int>`")
        })?;
        for (from, to) in [(found, stated), (Some(element), wanted)] {
            if let (Some(from), Some(to)) = (from, to)
                && !self.store().is_convertible(from, to)
            {
                let (from, to) = (self.store().type_name(from), self.store().type_name(to));
                return Err(Error::new(format!(
                    "expected a list of `{to}`, found one of `{from}`"
                )));
            }
        }
        self.eval.store.list(element, &items)
    }

    /// The type that all of `values` convert to; `None` if they are all `?`.
    pub(super) fn common_type(
        &mut self,
        values: impl Iterator<Item = ValueId>,
        what: &str,
    ) -> Result<Option<TypeId>> {
        let mut common = None;
        for value in values.filter(|&value| value != ValueId::UNSET) {
            let ty = self.type_of(value);
            let so_far = common.unwrap_or(ty);
            common = self.eval.store.common_type(so_far, ty);
            if common.is_none() {
                let (a, b) = (self.store().type_name(so_far), self.store().type_name(ty));
                return Err(Error::new(format!("{what} have the different types `{a}` and `{b}`")));
            }
        }
        Ok(common)
    }

    fn bits_literal(&mut self) -> Result<ValueId> {
        let mut bits = Vec::new();
        for value in self.value_list(b'}', None)?.into_iter().rev() {
            let width = self.store().types.width(self.type_of(value));
            let is_spelled = matches!(self.store().values.kind(value), Kind::Bits | Kind::Var);
            match width.filter(|&width| is_spelled || width != 1) {
                Some(width) => {
                    for index in 0..width {
                        bits.push(self.eval.store.bit_of(value, index)?);
                    }
                }
                None => bits.push(self.eval.cast(value, TypeId::BIT)?.ok_or_else(|| {
                    Error::new(format!("{} is not a bit", self.store().quote_typed(value)))
                })?),
            }
            within!(bits.len(), MAX_BITS, "too many bits");
        }
        self.eval.store.bits(&bits)
    }

    /// `list[1]` is an element; `list[1,]`, `list[1...3, 5]` and `list[indices]` are lists.
    fn subscript(&mut self, list: ValueId) -> Result<ValueId> {
        let list_type = self.type_of(list);
        let Some(element) = self.store().types.element(list_type) else {
            return Err(Error::new(format!("{} is not a list", self.store().quote_typed(list))));
        };
        self.advance()?;
        let ints = self.eval.store.types.list(TypeId::INT);
        let mut indices = None;
        while indices.is_none() || (self.eat(b',')? && !self.at(b']')) {
            let (loc, mut piece) = (self.loc, self.value(None)?);
            let last = self.range_end()?;
            for bound in std::iter::once(piece).chain(last) {
                if self.type_of(bound) != TypeId::INT
                    && (last.is_some() || self.type_of(bound) != ints)
                {
                    let found = self.store().quote_typed(bound);
                    return Err(self.error(loc, format!("expected an index, found {found}")));
                }
            }
            if let Some(last) = last {
                piece = self.apply(Op::Span, ints, &[piece, last])?;
            } else if self.type_of(piece) == TypeId::INT {
                if indices.is_none() && self.eat(b']')? {
                    return self.apply(Op::Element, element, &[list, piece]);
                }
                piece = self.eval.store.list(TypeId::INT, &[piece])?;
            }
            indices = Some(match indices {
                Some(before) => self.apply(Op::ListConcat, ints, &[before, piece])?,
                None => piece,
            });
        }
        self.expect(b']')?;
        self.apply(Op::Slice, list_type, &[list, indices.unwrap_or(ValueId::UNSET)])
    }

    fn field_access(&mut self, value: ValueId) -> Result<ValueId> {
        self.advance()?;
        let (name, loc) = self.identifier("the name of a field")?;
        let Some(ty) = self.store().field_type(value, name) else {
            let is_pasted_def = self.store().defs.contains_key(&value);
            let hint = if is_pasted_def { "; after `#` a def's name is only text" } else { "" };
            let (value, name) = (self.store().quote_typed(value), self.text(name));
            return Err(self.error(loc, format!("{value} has no field `{name}`{hint}")));
        };
        self.eval.field_of(value, name, ty, self.context())
    }

    /// `#` joins lists, and anything else as strings. It may be the last token of a name.
    fn paste(&mut self, left: ValueId, hint: Option<TypeId>) -> Result<ValueId> {
        self.advance()?;
        let (trailing, ty) = (self.at_end_of_name(), self.type_of(left));
        if self.store().types.element(ty).is_some() {
            if trailing {
                return Ok(left);
            }
            let right = self.value(hint)?;
            if self.store().types.element(self.type_of(right)).is_none() {
                let right = self.store().quote_typed(right);
                return Err(Error::new(format!("cannot paste {right} to a list")));
            }
            return self.apply(Op::ListConcat, ty, &[left, right]);
        }
        let left = self.pasted_text(left)?;
        let right = if trailing {
            self.eval.store.values.string("")?
        } else {
            self.value_in(Mode::Name, None)?
        };
        let right = self.pasted_text(right)?;
        self.apply(Op::StrConcat, TypeId::STRING, &[left, right])
    }

    pub(super) fn at_end_of_name(&self) -> bool {
        matches!(self.token, Token::Punctuation(b':' | b';' | b'{'))
    }

    fn pasted_text(&mut self, value: ValueId) -> Result<ValueId> {
        match self.type_of(value) {
            TypeId::STRING => Ok(value),
            TypeId::NONE => Err(Error::new("cannot paste `?`")),
            _ => self.apply(Op::Cast, TypeId::STRING, &[value]),
        }
    }
}
