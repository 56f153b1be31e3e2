//! Statements, other than those that make records.

use super::Parser;
use super::scopes::Scope;
use crate::Error;
use crate::error::Result;
use crate::eval::{Defset, Entry, Let, LetMode, Loop};
use crate::lex::{Keyword, Token};
use crate::source::Loc;
use crate::store::{Check, Op, Role, Symbol, TypeId, ValueId};

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<()> {
        self.nested(|this| {
            let (Token::Keyword(keyword), loc) = (this.token, this.loc) else {
                return Err(this.expected("a statement"));
            };
            let in_multiclass = this.multiclass.is_some();
            let read: fn(&mut Self, Loc) -> Result<()> = match keyword {
                Keyword::Class | Keyword::Multiclass | Keyword::Defset if in_multiclass => {
                    return Err(Error::new(format!(
                        "a multiclass cannot hold a `{}`",
                        keyword.text()
                    )));
                }
                Keyword::Class | Keyword::Multiclass if !this.loops.is_empty() => {
                    return Err(Error::new(format!(
                        "`foreach` and `if` cannot hold a `{}`",
                        keyword.text()
                    )));
                }
                Keyword::Assert | Keyword::Dump => return this.free_check(),
                Keyword::Class => |this, _| this.class(),
                Keyword::Def => Self::def,
                Keyword::Defm => |this, _| this.defm(),
                Keyword::Defset => |this, _| this.defset(),
                Keyword::Deftype => |this, _| this.deftype(),
                Keyword::Defvar => |this, _| this.defvar(),
                Keyword::Foreach => Self::foreach,
                Keyword::If => Self::conditional,
                Keyword::Let => |this, _| this.let_in(),
                Keyword::Multiclass => |this, _| this.multiclass(),
                _ => return Err(this.expected("a statement")),
            };
            this.advance()?;
            read(this, loc)
        })
    }

    /// Hands a statement to the loop or multiclass that is being read, or else carries it out.
    pub(super) fn emit(&mut self, entry: Entry) -> Result<()> {
        if let Some(body) = self.loops.last_mut() {
            body.push(entry);
            return Ok(());
        }
        let in_multiclass = self.multiclass.is_some();
        match entry {
            Entry::Loop(outermost) => {
                let entries = self.eval.run_loop(outermost, in_multiclass)?;
                self.add_to_multiclass(entries);
            }
            entry if in_multiclass => self.add_to_multiclass([entry]),
            Entry::Check(check) => self.eval.run_check(check)?,
            Entry::Def(record) => self.eval.define(record)?,
        }
        Ok(())
    }

    /// One statement, or any number in braces.
    fn block(&mut self) -> Result<()> {
        let opening = self.loc;
        if !self.eat(b'{')? {
            return self.statement();
        }
        while !self.eat(b'}')? {
            if self.token == Token::End {
                return Err(self.error(opening, "this `{` has no `}`"));
            }
            self.statement()?;
        }
        Ok(())
    }

    /// `assert condition, message;` or `dump message;`.
    pub(super) fn check(&mut self) -> Result<Check> {
        let (is_assert, loc) = (self.token == Token::Keyword(Keyword::Assert), self.loc);
        self.advance()?;
        let mut condition = None;
        if is_assert {
            condition = Some(self.value(None)?);
            self.expect(b',')?;
        }
        let message = self.value(None)?;
        self.expect(b';')?;
        Ok(Check { loc, condition, message })
    }

    /// A check outside any record.
    fn free_check(&mut self) -> Result<()> {
        let mut check = self.check()?;
        if check.condition.is_none() {
            check.message = self.eval.settle(check.message)?;
        } else if self.multiclass.is_none() && self.loops.is_empty() {
            check.condition = check.condition.map(|value| self.eval.settle(value)).transpose()?;
        }
        self.emit(Entry::Check(check))
    }

    pub(super) fn defvar(&mut self) -> Result<()> {
        let (name, loc) = self.identifier("the name of a variable")?;
        self.check_not_variable(name, loc)?;
        self.check_not_field(name, loc)?;
        if self.scopes.is_empty() {
            self.check_new_global(name, loc)?;
        }
        self.expect(b'=')?;
        let value = self.value(None)?;
        self.scopes
            .last_mut()
            .map_or(&mut self.globals, |scope| &mut scope.variables)
            .insert(name, value);
        self.expect(b';')
    }

    fn deftype(&mut self) -> Result<()> {
        let (name, loc) = self.identifier("the name of a type")?;
        if self.type_aliases.contains_key(&name) || self.store().classes.contains_key(&name) {
            return Err(self.error(loc, format!("a type `{}` already exists", self.text(name))));
        }
        self.expect(b'=')?;
        let (loc, ty) = (self.loc, self.ty()?);
        if self.store().types.classes(ty).is_some() {
            return Err(self.error(loc, "`deftype` cannot name a class"));
        }
        self.type_aliases.insert(name, ty);
        self.expect(b';')
    }

    fn defset(&mut self) -> Result<()> {
        let (loc, ty) = (self.loc, self.ty()?);
        let element = self.store().types.element(ty);
        let element = element.ok_or_else(|| self.error(loc, "a `defset` needs a list type"))?;
        let (name, name_loc) = self.identifier("the name of a set")?;
        self.check_new_global(name, name_loc)?;
        self.expect(b'=')?;
        if !self.at(b'{') {
            return Err(self.expected("`{`"));
        }
        self.eval.defsets.push(Defset { element, defs: Vec::new(), loc });
        self.block()?;
        let defs = self.eval.defsets.pop().map(|defset| defset.defs).unwrap_or_default();
        self.globals.insert(name, self.eval.store.list(element, &defs)?);
        Ok(())
    }

    /// The field of a `let`, after any mode. `append` and `prepend` are modes only before a name.
    pub(super) fn let_target(&mut self) -> Result<(LetMode, Symbol, Loc)> {
        let (first, loc) = self.identifier("the name of a field")?;
        let mode = match (self.text(first), self.token) {
            ("append", Token::Identifier(_)) => LetMode::Append,
            ("prepend", Token::Identifier(_)) => LetMode::Prepend,
            _ => return Ok((LetMode::Replace, first, loc)),
        };
        let (name, loc) = self.identifier("the name of a field")?;
        if self.at(b'{') || self.at(b'<') {
            let why = format!("`let {}` takes a whole field, not some bits", self.text(first));
            return Err(self.error(self.loc, why));
        }
        Ok((mode, name, loc))
    }

    fn let_in(&mut self) -> Result<()> {
        let outer = self.lets.len();
        while self.lets.len() == outer || self.eat(b',')? {
            let (mode, name, loc) = self.let_target()?;
            let bits = if self.at(b'{') {
                self.picked_bits(b'{', b'}')?
            } else {
                self.picked_bits(b'<', b'>')?
            };
            self.expect(b'=')?;
            let value = self.value(None)?;
            self.lets.push(Let { mode, name, bits, value, loc });
        }
        self.expect_keyword(Keyword::In)?;
        if self.at(b'{') {
            self.scoped(Scope::default(), Self::block)?
        } else {
            self.statement()?
        }
        self.lets.truncate(outer);
        Ok(())
    }

    fn foreach(&mut self, loc: Loc) -> Result<()> {
        let (name, _) = self.identifier("the name of a variable")?;
        self.expect(b'=')?;
        let list = self.foreach_list()?;
        self.expect_keyword(Keyword::In)?;
        let element = self.store().types.element(self.type_of(list)).unwrap_or(TypeId::INT);
        let mut scope = Scope::default();
        scope.variables.insert(name, self.eval.store.values.var(name, element, Role::Iterator)?);
        self.scoped(scope, |this| this.loop_body(Some(name), list, loc))
    }

    /// A list, a range, or ranges in braces.
    fn foreach_list(&mut self) -> Result<ValueId> {
        let mut numbers = Vec::new();
        if self.eat(b'{')? {
            numbers = self.ranges(b'}')?;
        } else {
            let (loc, value) = (self.loc, self.value(None)?);
            if self.store().types.element(self.type_of(value)).is_some() {
                return Ok(value);
            }
            self.range_from(value, loc, &mut numbers)?;
        }
        let store = &mut self.eval.store;
        let items: Vec<_> =
            numbers.into_iter().map(|number| store.values.int(number.into())).collect();
        store.list(TypeId::INT, &items)
    }

    fn loop_body(&mut self, variable: Option<Symbol>, list: ValueId, loc: Loc) -> Result<()> {
        self.loops.push(Vec::new());
        self.scoped(Scope::default(), Self::block)?;
        let body = self.loops.pop().unwrap_or_default();
        self.emit(Entry::Loop(Loop { variable, list, body, loc }))
    }

    fn conditional(&mut self, loc: Loc) -> Result<()> {
        let condition = self.value(None)?;
        self.expect_keyword(Keyword::Then)?;
        let once = self.eval.store.list(TypeId::BIT, &[ValueId::bit(true)])?;
        let never = self.eval.store.list(TypeId::BIT, &[])?;
        let list = self.apply(Op::If, self.type_of(once), &[condition, once, never])?;
        self.loop_body(None, list, loc)?;
        if self.eat_keyword(Keyword::Else)? {
            let list = self.apply(Op::If, self.type_of(once), &[condition, never, once])?;
            self.loop_body(None, list, loc)?;
        }
        Ok(())
    }
}
