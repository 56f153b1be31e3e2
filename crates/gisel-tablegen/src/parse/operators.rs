//! Bang operators: their syntax, and the types of their operands and results.

use super::Parser;
use super::scopes::Scope;
use crate::Error;
use crate::error::Result;
use crate::source::Loc;
use crate::store::{Op, Role, Symbol, Type, TypeId, ValueId};

/// What an operand must be.
#[derive(Clone, Copy)]
enum Want {
    Anything,
    /// Anything but `?`.
    Typed,
    Number,
    Int,
    String,
    Dag,
    Record,
    List,
    Sized,
    Ordered,
    Comparable,
    /// The index or name of a dag's argument.
    Key,
    StringOrUnset,
    ListOrUnset,
}

/// How many operands an operator takes, beside one for each [`Want`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arity {
    Exact,
    /// The last may be repeated.
    OrMore,
    /// As few as this will do.
    From(usize),
}

/// The operands, and the type of the result unless it depends on theirs.
fn signature(op: Op) -> (&'static [Want], Arity, Option<TypeId>) {
    use Arity::*;
    use Want::*;
    const BIT: Option<TypeId> = Some(TypeId::BIT);
    const INT: Option<TypeId> = Some(TypeId::INT);
    const STRING: Option<TypeId> = Some(TypeId::STRING);
    const DAG: Option<TypeId> = Some(TypeId::DAG);
    match op {
        Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor => (&[Number, Number], OrMore, INT),
        Op::Sub | Op::Div | Op::Shl | Op::Sra | Op::Srl => (&[Number, Number], Exact, INT),
        Op::Not | Op::LogTwo | Op::IsA | Op::Initialized => (&[Anything], Exact, INT),
        Op::Eq | Op::Ne => (&[Comparable, Comparable], Exact, BIT),
        Op::Lt | Op::Le | Op::Gt | Op::Ge => (&[Ordered, Ordered], Exact, BIT),
        Op::If => (&[Anything, Anything, Anything], Exact, None),
        Op::Cast => (&[Anything], Exact, None),
        Op::Exists => (&[String], Exact, INT),
        Op::Instances => (&[String], From(0), None),
        Op::StrConcat => (&[String, String], OrMore, STRING),
        Op::Interleave => (&[List, String], Exact, STRING),
        Op::Subst => (&[Anything, Anything, Typed], Exact, None),
        Op::Substr => (&[StringOrUnset, Int, Int], From(2), STRING),
        Op::Find => (&[StringOrUnset, StringOrUnset, Int], From(2), INT),
        Op::Match => (&[String, String], Exact, BIT),
        Op::ToLower | Op::ToUpper | Op::Repr => (&[Anything], Exact, STRING),
        Op::Size | Op::Empty => (&[Sized], Exact, INT),
        Op::Head | Op::Tail | Op::ListFlatten => (&[List], Exact, None),
        Op::ListConcat => (&[List, List], OrMore, None),
        Op::ListRemove => (&[List, List], Exact, None),
        Op::ListSplat => (&[Typed, Int], Exact, None),
        Op::Range => (&[Typed, Int, Int], From(1), None),
        Op::Con => (&[Dag, Dag], OrMore, DAG),
        Op::Dag => (&[Anything, ListOrUnset, ListOrUnset], Exact, DAG),
        Op::GetDagOperator => (&[Dag], Exact, None),
        Op::GetDagOperatorName => (&[Dag], Exact, STRING),
        Op::GetDagArg => (&[Dag, Key], Exact, None),
        Op::GetDagName => (&[Dag, Number], Exact, STRING),
        Op::SetDagOperator => (&[Dag, Record], Exact, DAG),
        Op::SetDagOperatorName => (&[Dag, StringOrUnset], Exact, DAG),
        Op::SetDagArg => (&[Dag, Key, Anything], Exact, DAG),
        Op::SetDagName => (&[Dag, Key, StringOrUnset], Exact, DAG),
        // These have a syntax of their own.
        Op::Cond
        | Op::Switch
        | Op::Foreach
        | Op::Filter
        | Op::Sort
        | Op::Foldl
        | Op::Element
        | Op::Slice
        | Op::Span => (&[], Exact, None),
    }
}

impl Want {
    /// Whether a value of type `ty` will do, and what to call one that would.
    fn test(self, ty: &Type) -> (bool, &'static str) {
        let number = matches!(ty, Type::Int | Type::Bit | Type::Bits(_));
        let (string, list) = (*ty == Type::String, matches!(ty, Type::List(_)));
        let (record, unset) = (matches!(ty, Type::Record(_)), *ty == Type::None);
        match self {
            Self::Anything => (true, ""),
            Self::Typed => (!unset, "a value with a type"),
            Self::Number => (number, "a number"),
            Self::Int => (*ty == Type::Int, "an `int`"),
            Self::String => (string, "a string"),
            Self::Dag => (*ty == Type::Dag, "a dag"),
            Self::Record => (record, "a record"),
            Self::List => (list, "a list"),
            Self::Sized => (list || string || *ty == Type::Dag, "a list, string or dag"),
            Self::Ordered => (number || string, "a number or string"),
            Self::Comparable => (number || string || record, "a number, string or record"),
            Self::Key => (string || *ty == Type::Int, "an index or name"),
            Self::StringOrUnset => (string || unset, "a string"),
            Self::ListOrUnset => (list || unset, "a list or `?`"),
        }
    }
}

impl Parser<'_> {
    pub(super) fn operation(&mut self, op: Op, hint: Option<TypeId>) -> Result<ValueId> {
        self.advance()?;
        let stated = match op {
            Op::Cast | Op::IsA | Op::Exists | Op::Instances | Op::GetDagArg => {
                self.type_argument()?
            }
            Op::GetDagOperator if self.at(b'<') => self.type_argument()?,
            _ => TypeId::ANY_RECORD,
        };
        self.expect(b'(')?;
        match op {
            Op::Cond => return self.cond(hint),
            Op::Switch => return self.switch(hint),
            Op::Foreach | Op::Filter | Op::Sort => return self.mapping(op, hint),
            Op::Foldl => return self.fold_left(),
            _ => {}
        }
        let (mut args, joined) = self.operands(op, hint)?;
        self.add_default_operands(op, &mut args)?;
        let ty = self.result_type(op, &args, joined.unwrap_or(stated))?;
        if matches!(op, Op::IsA | Op::Exists) {
            return self.eval.apply_with(op, ty, stated, &args, self.context());
        }
        if signature(op).1 != Arity::OrMore {
            return self.apply(op, ty, &args);
        }
        let (&last, before) = (&args[args.len() - 1], &args[..args.len() - 1]);
        before.iter().try_rfold(last, |right, &left| self.apply(op, ty, &[left, right]))
    }

    /// Reads up to the `)`. For the operators that join lists it also gives their common type.
    fn operands(&mut self, op: Op, hint: Option<TypeId>) -> Result<(Vec<ValueId>, Option<TypeId>)> {
        let (wants, arity, _) = signature(op);
        let joins_lists = matches!(op, Op::ListConcat | Op::ListRemove);
        let mut joined = hint.filter(|_| joins_lists);
        let mut args = Vec::with_capacity(4);
        while !self.at(b')') {
            if !args.is_empty() && !self.eat(b',')? {
                return Err(self.expected("`,` or `)`"));
            }
            let is_branch = matches!(op, Op::If | Op::Subst) && !args.is_empty();
            let (loc, arg) = (self.loc, self.value(if is_branch { hint } else { joined })?);
            self.check_operand(op, wants[args.len().min(wants.len() - 1)], arg, loc)?;
            if joins_lists {
                let (ty, so_far) = (self.type_of(arg), joined.unwrap_or(self.type_of(arg)));
                joined = self.eval.store.common_type(so_far, ty);
                if joined.is_none() {
                    let (want, found) =
                        (self.store().type_name(so_far), self.store().quote_typed(arg));
                    return Err(self.error(loc, format!("expected a `{want}`, found {found}")));
                }
            }
            args.push(arg);
        }
        let (count, most) = (args.len(), wants.len());
        let wanted = match arity {
            Arity::Exact if count != most => most.to_string(),
            Arity::OrMore if count < most => format!("{most} or more"),
            Arity::From(least) if count < least || count > most => format!("{least} to {most}"),
            _ => return self.advance().map(|()| (args, joined)),
        };
        let noun = if wanted == "1" { "operand" } else { "operands" };
        Err(Error::new(format!("`!{}` takes {wanted} {noun}, not {count}", op.name())))
    }

    fn check_operand(&self, op: Op, want: Want, value: ValueId, loc: Loc) -> Result<()> {
        let (fits, wanted) = want.test(&self.store().types[self.type_of(value)]);
        if fits {
            return Ok(());
        }
        let found = self.store().quote_typed(value);
        Err(self.error(loc, format!("`!{}` needs {wanted} here, not {found}", op.name())))
    }

    fn add_default_operands(&mut self, op: Op, args: &mut Vec<ValueId>) -> Result<()> {
        if op == Op::Range && args.len() == 1 {
            if self.store().types.element(self.type_of(args[0])).is_some() {
                args[0] = self.apply(Op::Size, TypeId::INT, args)?;
            }
            args.insert(0, self.eval.store.values.int(0));
        }
        let values = &mut self.eval.store.values;
        args.extend(match (op, args.len()) {
            (Op::Instances, 0) => Some(values.string(".*")?),
            (Op::Substr, 2) => Some(values.int(i64::MAX)),
            (Op::Find, 2) => Some(values.int(0)),
            (Op::Range, 2) => Some(values.int(1)),
            _ => None,
        });
        Ok(())
    }

    /// `given` is the type in angle brackets, or that of the joined lists.
    fn result_type(&mut self, op: Op, args: &[ValueId], given: TypeId) -> Result<TypeId> {
        let first = self.type_of(args[0]);
        let element = self.store().types.element(first);
        let refuse = |why: &str| Err(Error::new(format!("`!{}` {why}", op.name())));
        let types = &mut self.eval.store.types;
        Ok(match op {
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge => {
                self.common_type(args.iter().copied(), "the sides of a comparison")?;
                TypeId::BIT
            }
            Op::If => match self.common_type(args[1..].iter().copied(), "the branches of `!if`")? {
                Some(ty) => ty,
                None => return refuse("needs a branch that is not `?`"),
            },
            Op::Interleave if element.is_none_or(|ty| !Want::Ordered.test(&types[ty]).0) => {
                return refuse("needs a list of strings or numbers");
            }
            Op::Dag if args[1..] == [ValueId::UNSET; 2] => {
                return refuse("needs arguments or names");
            }
            Op::Range if args.iter().any(|&arg| self.eval.store.values.ty(arg) != TypeId::INT) => {
                return refuse("takes one list, or up to three of type `int`");
            }
            Op::Range => types.list(TypeId::INT),
            Op::Head => element.unwrap_or(first),
            Op::Tail => first,
            Op::ListFlatten => {
                element.filter(|&inner| types.element(inner).is_some()).unwrap_or(first)
            }
            Op::ListSplat => types.list(first),
            Op::Instances => types.list(given),
            Op::Subst => self.type_of(args[2]),
            _ => signature(op).2.unwrap_or(given),
        })
    }

    fn cond(&mut self, hint: Option<TypeId>) -> Result<ValueId> {
        let mut cases = Vec::new();
        while !self.eat(b')')? {
            cases.push(self.value(None)?);
            self.expect(b':')?;
            cases.push(self.value(hint)?);
            if !self.eat(b',')? && !self.at(b')') {
                return Err(self.expected("`,` or `)`"));
            }
        }
        self.choice(Op::Cond, &cases)
    }

    /// `!switch(key, case : value, …, default)`, which is a `!cond` of comparisons with the key.
    fn switch(&mut self, hint: Option<TypeId>) -> Result<ValueId> {
        let key = self.leading_operand(Op::Switch, Want::Comparable)?;
        let mut cases = Vec::new();
        let default = loop {
            // Only what follows tells a case from the default, and a case needs no hint.
            let (loc, value) = (self.loc, self.value(hint)?);
            if !self.eat(b':')? {
                break value;
            }
            self.check_operand(Op::Switch, Want::Comparable, value, loc)?;
            self.common_type([key, value].into_iter(), "the key and a case of `!switch`")?;
            cases.push(self.apply(Op::Eq, TypeId::BIT, &[key, value])?);
            cases.push(self.value(hint)?);
            if !self.eat(b',')? || self.at(b')') {
                return Err(self.expected("another case or the default value of `!switch`"));
            }
        };
        self.expect(b')')?;
        cases.extend([self.eval.store.values.int(1), default]);
        self.choice(Op::Switch, &cases)
    }

    /// The `!cond` of pairs of a condition and a value, which were written as `op`.
    fn choice(&mut self, op: Op, cases: &[ValueId]) -> Result<ValueId> {
        let (results, name) = (cases.iter().copied().skip(1).step_by(2), op.name());
        let ty = self.common_type(results, &format!("the cases of `!{name}`"))?;
        let untyped = || Error::new(format!("`!{name}` needs a case whose value is not `?`"));
        self.apply(Op::Cond, ty.ok_or_else(untyped)?, cases)
    }

    /// Reads `name,` where `name` is a new variable.
    fn bound_name(&mut self) -> Result<Symbol> {
        let (name, loc) = self.identifier("the name of a variable")?;
        self.check_not_field(name, loc)?;
        self.expect(b',')?;
        Ok(name)
    }

    /// Reads `value,`.
    fn leading_operand(&mut self, op: Op, want: Want) -> Result<ValueId> {
        let (loc, value) = (self.loc, self.value(None)?);
        self.check_operand(op, want, value, loc)?;
        self.expect(b',')?;
        Ok(value)
    }

    /// Reads `value)` with some variables in scope.
    fn bound_operand(
        &mut self,
        bound: &[(Symbol, TypeId)],
        hint: Option<TypeId>,
    ) -> Result<ValueId> {
        let mut scope = Scope { owner: self.record, ..Scope::default() };
        for &(name, ty) in bound {
            scope.variables.insert(name, self.eval.store.values.var(name, ty, Role::Iterator)?);
        }
        let body = self.scoped(scope, |this| this.value(hint))?;
        self.expect(b')')?;
        Ok(body)
    }

    /// `!foreach`, `!filter` and `!sort`.
    fn mapping(&mut self, op: Op, hint: Option<TypeId>) -> Result<ValueId> {
        let name = self.bound_name()?;
        let (loc, source) = (self.loc, self.leading_operand(op, Want::Anything)?);
        let mut ty = self.type_of(source);
        if op != Op::Foreach || ty != TypeId::DAG {
            self.check_operand(op, Want::List, source, loc)?;
        }
        let types = &self.store().types;
        let item = types.element(ty).unwrap_or(ty);
        let hint = hint.filter(|_| op == Op::Foreach).and_then(|list| types.element(list));
        let (loc, body) = (self.loc, self.bound_operand(&[(name, item)], hint)?);
        if op == Op::Foreach && ty != TypeId::DAG {
            self.check_operand(op, Want::Typed, body, loc)?;
            ty = self.eval.store.types.list(self.type_of(body));
        } else if op == Op::Sort {
            self.check_operand(op, Want::Ordered, body, loc)?;
        }
        self.apply(op, ty, &[name, source, body])
    }

    fn fold_left(&mut self) -> Result<ValueId> {
        let start = self.leading_operand(Op::Foldl, Want::Typed)?;
        let list = self.leading_operand(Op::Foldl, Want::List)?;
        let (total, item) = (self.bound_name()?, self.bound_name()?);
        let ty = self.type_of(start);
        let element = self.store().types.element(self.type_of(list)).unwrap_or(TypeId::NONE);
        let (loc, body) = (self.loc, self.bound_operand(&[(total, ty), (item, element)], None)?);
        if self.type_of(body) != ty {
            let (ty, found) = (self.store().type_name(ty), self.store().quote_typed(body));
            return Err(
                self.error(loc, format!("`!foldl` starts with type `{ty}`, but gives {found}"))
            );
        }
        self.apply(Op::Foldl, ty, &[start, list, total, item, body])
    }
}
