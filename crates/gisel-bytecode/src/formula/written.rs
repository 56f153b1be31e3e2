//! A formula's terms as a listing shows them: what runs, in C's notation.

use super::{Arithmetic, Fact, Formula, Sort, Term, TermId};
use crate::codec::Field;
use crate::table::Contents;
use core::fmt::{self, Display, Formatter};
use gisel_ir::{Opcode, Type};

/// Prints as `n1 = unsigned(i0.2); 0 < n1 && (n1 & (n1 - 1)) == 0`. A term that is read twice has a
/// name, so the text is in proportion to the terms.
pub(super) struct Written<'a> {
    pub(super) formula: &'a Formula,
    pub(super) table: &'a Contents,
}

/// What a number stands for.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Type,
    Opcode,
}

impl Display for Written<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for id in (0..self.formula.last()).filter(|&id| self.is_named(id)) {
            write!(f, "n{id} = ")?;
            self.term(id, f)?;
            f.write_str("; ")?;
        }
        self.term(self.formula.last(), f)
    }
}

impl Term {
    /// Whether its value is a type.
    pub fn is_type(&self) -> bool {
        match *self {
            Term::Fact { fact, .. } => fact.result() != Sort::Int,
            Term::OfTypes { function, .. } => function.result() != Sort::Int,
            Term::Ask { question, .. } => question.result() != Sort::Int,
            _ => false,
        }
    }

    fn operator(&self) -> Option<&'static str> {
        let Term::Arithmetic { function, .. } = self else { return None };
        Some(function.name()).filter(|name| !name.starts_with(char::is_alphabetic))
    }
}

impl Written<'_> {
    fn get(&self, id: TermId) -> &Term {
        &self.formula.terms()[usize::from(id)]
    }

    fn is_named(&self, id: TermId) -> bool {
        self.formula.body.traits[usize::from(id)].memo.is_some() && *self.get(id) != Term::Index
    }

    /// How to show a number that is compared with this term.
    fn kind_of(&self, id: TermId) -> Kind {
        match self.get(id) {
            Term::Fact { fact: Fact::Opcode, .. } => Kind::Opcode,
            term if term.is_type() => Kind::Type,
            _ => Kind::Number,
        }
    }

    /// An input of an operator or a function.
    fn input(&self, id: TermId, kind: Kind, bare: bool, f: &mut Formatter<'_>) -> fmt::Result {
        let term = self.get(id);
        match *term {
            Term::Const { value } if kind == Kind::Type && Type::from_key(value).is_some() => {
                Type::from_key(value).iter().try_for_each(|ty| ty.fmt(f))
            }
            Term::Const { value: value @ 0..0xffff } if kind == Kind::Opcode => {
                Opcode(value as u16).show(self.table, f)
            }
            _ if self.is_named(id) => write!(f, "n{id}"),
            _ if bare || term.operator().is_none() && !matches!(term, Term::Select { .. }) => {
                self.term(id, f)
            }
            _ => {
                f.write_str("(")?;
                self.term(id, f)?;
                f.write_str(")")
            }
        }
    }

    fn infix(&self, [a, b]: [TermId; 2], operator: &str, f: &mut Formatter<'_>) -> fmt::Result {
        use Arithmetic::{Eq, Le, Lt, Ne};
        let is_bare = |id| {
            matches!(operator, "&&" | "||")
                && matches!(self.get(id), Term::Arithmetic { function: Eq | Ne | Lt | Le, .. })
        };
        self.input(a, self.kind_of(b), is_bare(a), f)?;
        write!(f, " {operator} ")?;
        self.input(b, self.kind_of(a), is_bare(b), f)
    }

    fn term(&self, id: TermId, f: &mut Formatter<'_>) -> fmt::Result {
        let term = self.get(id);
        let is = |id, value| *self.get(id) == Term::Const { value };
        if let Some(operator) = term.operator() {
            return self.infix([term.inputs()[0], term.inputs()[1]], operator, f);
        }
        let (name, args, sorts): (_, &[u8], &[Sort]) = match *term {
            Term::Const { value } => return write!(f, "{value}"),
            Term::Opcode { opcode } => return opcode.show(self.table, f),
            Term::Index => return f.write_str("index"),
            Term::Feature { ref name } => return write!(f, "hasFeature('{name}')"),
            Term::Select { test, yes, no } if is(no, 0) => return self.infix([test, yes], "&&", f),
            Term::Select { test, yes, no } if is(yes, 1) => return self.infix([test, no], "||", f),
            Term::Select { test, yes, no } => {
                self.input(test, Kind::Number, false, f)?;
                f.write_str(" ? ")?;
                return self.infix([yes, no], ":", f);
            }
            Term::Fact { fact, ref arg, .. } => (fact.name(), core::slice::from_ref(arg), &[]),
            Term::Same { arg, other } => ("same", &[arg, other], &[]),
            Term::Arithmetic { function, .. } => (function.name(), &[], &[]),
            Term::OfTypes { function, .. } => (function.name(), &[], function.inputs()),
            Term::Ask { question, .. } => (question.name(), &[], question.inputs()),
            Term::HasValue { .. } => ("hasValue", &[], &[]),
            Term::Any { .. } => ("any", &[], &[]),
            Term::At { .. } => ("at", &[], &[]),
        };
        write!(f, "{name}(")?;
        let mut separator = "";
        for &arg in args {
            f.write_str(core::mem::replace(&mut separator, ", "))?;
            match self.formula.args[usize::from(arg)] {
                crate::Arg::Operand { at } => at.show(self.table, f),
                crate::Arg::Inst { inst } => inst.show(self.table, f),
                crate::Arg::List { at } => at.show(self.table, f).and_then(|()| f.write_str("...")),
                other => other.show(self.table, f),
            }?;
        }
        for (at, input) in term.inputs().into_iter().enumerate() {
            f.write_str(core::mem::replace(&mut separator, ", "))?;
            let kind = match (sorts.get(at).or(sorts.last()), term) {
                (Some(Sort::Type | Sort::Types), _) => Kind::Type,
                // The one number that a question takes is an opcode.
                (_, Term::Ask { .. }) => Kind::Opcode,
                _ => Kind::Number,
            };
            self.input(input, kind, true, f)?;
        }
        f.write_str(")")
    }
}
