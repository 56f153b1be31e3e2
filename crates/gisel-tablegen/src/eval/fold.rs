//! Applying operators: the dispatch, and those on numbers, choices and records.

use std::cmp::Ordering;

use super::Evaluator;
use crate::Error;
use crate::dialect::Dialect;
use crate::error::Result;
use crate::store::{Kind, Op, RecordId, Store, TypeId, ValueId};
use crate::view::defs_derived_from;

/// The result of an operator, or `None` if its operands are not known yet.
pub(super) type Folded = Result<Option<ValueId>>;

/// Where an operator is applied.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(super) record: Option<RecordId>,
    /// No later resolution will come, so a def that is not there now is missing.
    pub(super) last: bool,
}

impl Context {
    pub(crate) fn within(record: Option<RecordId>) -> Self {
        Self { record, last: false }
    }
}

impl Store {
    /// The order of two integers or two strings. Two defs are equal or not, in no useful order.
    pub(super) fn compare(&self, a: ValueId, b: ValueId) -> Option<Ordering> {
        let values = &self.values;
        match (values.kind(a), values.kind(b)) {
            (Kind::Def, Kind::Def) => Some(values.node(a).extra.cmp(&values.node(b).extra)),
            (Kind::String | Kind::Code, _) => Some(values.name(a).cmp(values.as_str(b)?)),
            _ => Some(values.to_int(a)?.cmp(&values.to_int(b)?)),
        }
    }
}

impl Evaluator {
    /// The result of `op`, which has type `ty`, or the operation itself if it must wait.
    pub(crate) fn apply(
        &mut self,
        op: Op,
        ty: TypeId,
        args: &[ValueId],
        context: Context,
    ) -> Result<ValueId> {
        self.apply_with(op, ty, TypeId::NONE, args, context)
    }

    /// [`Self::apply`] with the type that `!isa` and `!exists` test for.
    pub(crate) fn apply_with(
        &mut self,
        op: Op,
        ty: TypeId,
        tested: TypeId,
        args: &[ValueId],
        context: Context,
    ) -> Result<ValueId> {
        use Op::*;
        let values = &mut self.store.values;
        let folded = match op {
            Add | Sub | Mul | Div | And | Or | Xor | Shl | Sra | Srl | Not | LogTwo => {
                match (values.to_int(args[0]), values.to_int(args[args.len() - 1])) {
                    (Some(a), Some(b)) => Some(values.int(arithmetic(op, a, b, values.dialect)?)),
                    _ => None,
                }
            }
            Eq | Ne | Lt | Le | Gt | Ge => self.store.compare(args[0], args[1]).map(|order| {
                self.steps += self.store.values.node(args[0]).size as usize / 4;
                ValueId::bit(match order {
                    Ordering::Less => matches!(op, Ne | Lt | Le),
                    Ordering::Equal => matches!(op, Eq | Le | Ge),
                    Ordering::Greater => matches!(op, Ne | Gt | Ge),
                })
            }),
            If => values.to_int(args[0]).map(|holds| args[if holds != 0 { 1 } else { 2 }]),
            Cond => self.store.choose(args)?.map(|v| self.convert_choice(v, ty)).transpose()?,
            Initialized => {
                args[0].is_concrete().then(|| values.int((args[0] != ValueId::UNSET).into()))
            }
            Cast => self.fold_cast(args[0], ty, context)?,
            IsA => self.is_a(args[0], tested).map(|is| self.store.values.int(is.into())),
            Exists => {
                self.exists(args[0], tested, context).map(|is| self.store.values.int(is.into()))
            }
            Instances => self.fold_instances(args[0], ty, context)?,
            StrConcat | Interleave | Subst | Substr | Find | Match | ToLower | ToUpper | Repr => {
                self.fold_string_operator(op, ty, args)?
            }
            Size | Empty | Head | Tail | ListConcat | ListSplat | ListRemove | ListFlatten
            | Element | Slice | Span | Range => self.fold_list_operator(op, ty, args)?,
            Foreach | Filter => self.fold_mapping(op, ty, args, context)?,
            Foldl => self.fold_left(args, context)?,
            Sort => self.fold_sort(ty, args, context)?,
            Switch => unreachable!("`!switch` is read as a `!cond`"),
            Con | Dag | GetDagOperator | SetDagOperator | GetDagOperatorName
            | SetDagOperatorName | GetDagArg | SetDagArg | GetDagName | SetDagName => {
                self.fold_dag_operator(op, ty, args)?
            }
        };
        match folded {
            Some(value) => Ok(value),
            None => self.store.values.compound(Kind::Op(op), ty, tested.0, args),
        }
    }

    fn fold_cast(&mut self, value: ValueId, to: TypeId, context: Context) -> Folded {
        let store = &mut self.store;
        if to == TypeId::STRING {
            if let Some(def) = store.values.as_def(value) {
                return Ok(Some(store.records[def].name));
            }
            if let Some(int) = store.values.to_int(value) {
                return store.values.numbered("", int).map(Some);
            }
        }
        if store.types.classes(to).is_none() || store.values.as_str(value).is_none() {
            return self.convert(value, to);
        }
        let Some(def) = self.def_named(value, context) else {
            let missing = || format!("`!cast` finds no def `{}`", self.store.values.name(value));
            return if context.last { Err(Error::new(missing())) } else { Ok(None) };
        };
        if !self.store.is_subtype(self.store.type_of_def(def), to) {
            let (name, class) = (self.store.values.name(value), self.store.type_name(to));
            return Err(Error::new(format!(
                "`!cast` finds `{name}`, which is not of class `{class}`"
            )));
        }
        Ok(Some(self.def_value(def)))
    }

    /// The def that a string names. A record finds itself only in its last resolution.
    fn def_named(&self, name: ValueId, context: Context) -> Option<RecordId> {
        let Store { values, defs, records, .. } = &self.store;
        let is_code = values.kind(name) == Kind::Code;
        let name = if is_code { values.find_symbol(values.name(name))? } else { name };
        let own = || context.record.filter(|&own| context.last && records[own].name == name);
        defs.get(&name).copied().or_else(own)
    }

    fn exists(&self, name: ValueId, class: TypeId, context: Context) -> Option<bool> {
        self.store.values.as_str(name)?;
        match self.def_named(name, context) {
            Some(def) => Some(self.store.is_subtype(self.store.type_of_def(def), class)),
            None => context.last.then_some(false),
        }
    }

    fn is_a(&self, value: ValueId, tested: TypeId) -> Option<bool> {
        let store = &self.store;
        if value == ValueId::UNSET {
            return None;
        }
        if store.is_convertible(store.values.ty(value), tested) {
            return Some(true);
        }
        // A variable of one class may yet turn out to be a def of another too.
        let may_narrow = store.values.dialect.isa_waits()
            || store.is_convertible(tested, store.values.ty(value));
        (store.types.classes(tested).is_none() || value.is_concrete() || !may_narrow)
            .then_some(false)
    }

    fn fold_instances(&mut self, pattern: ValueId, ty: TypeId, context: Context) -> Folded {
        if (context.record.is_some() && !context.last)
            || self.store.values.as_str(pattern).is_none()
        {
            return Ok(None);
        }
        let regex = self.regex(pattern)?;
        self.spend(self.store.defs.len() * 8)?;
        let store = &self.store;
        let (prefix, mut steps) = (required_prefix(store.values.name(pattern)), 0);
        let matches = |name: &str| {
            name.starts_with(prefix) && {
                steps += name.len();
                regex.is_match(name)
            }
        };
        let found = match store.types.element(ty).and_then(|class| store.types.classes(class)) {
            Some(&[class]) => {
                defs_derived_from(store, store.defs.values().copied(), class, matches)
            }
            _ => Vec::new(),
        };
        let defs: Vec<_> = found.into_iter().map(|def| store.records[def].value).collect();
        self.spend(steps)?;
        self.store.values.compound(Kind::List, ty, 0, &defs).map(Some)
    }
}

/// Text that every match of a regular expression begins with. Most names fail this cheap test.
fn required_prefix(pattern: &str) -> &str {
    let Some(anchored) = pattern.strip_prefix('^').filter(|rest| !rest.contains('|')) else {
        return "";
    };
    let word =
        anchored.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    // What follows may make the last character optional.
    &anchored[..word.saturating_sub(1)]
}

/// The unary operators take `a`.
fn arithmetic(op: Op, a: i64, b: i64, dialect: Dialect) -> Result<i64> {
    let shift = ((0..64).contains(&b) || !dialect.checks_shifts()).then_some(b & 63);
    let result = match op {
        Op::Add => Some(a.wrapping_add(b)),
        Op::Sub => Some(a.wrapping_sub(b)),
        Op::Mul => Some(a.wrapping_mul(b)),
        Op::Div => a.checked_div(b),
        Op::And => Some(a & b),
        Op::Or => Some(a | b),
        Op::Xor => Some(a ^ b),
        Op::Shl => shift.map(|amount| a << amount),
        Op::Sra => shift.map(|amount| a >> amount),
        Op::Srl => shift.map(|amount| (a as u64 >> amount) as i64),
        Op::LogTwo => a.checked_ilog2().map(i64::from),
        _ => Some((a == 0).into()),
    };
    result.ok_or_else(|| {
        Error::new(match op {
            Op::LogTwo => format!("`!logtwo` of {a}, which is not positive"),
            Op::Div if b == 0 => "division by zero".to_owned(),
            Op::Div => format!("{a} divided by {b} does not fit in 64 bits"),
            _ => format!("`!{}` by {b}, which is not in 0...63", op.name()),
        })
    })
}
