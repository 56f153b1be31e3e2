//! Operators on lists.

use super::fold::Folded;
use super::resolve::{Binding, Env};
use super::{Context, Evaluator};
use crate::Error;
use crate::error::Result;
use crate::limits::within;
use crate::store::{Kind, Op, Symbol, TypeId, ValueId};

impl Evaluator {
    /// What has no element where one is asked for stays unfolded: it is an error only if it is used.
    pub(super) fn fold_list_operator(&mut self, op: Op, ty: TypeId, args: &[ValueId]) -> Folded {
        let values = &self.store.values;
        let list = |value| values.operands_if(value, Kind::List);
        let int = |index: usize| values.as_int(args[index]);
        let element = |items: &[ValueId], index: ValueId| {
            items.get(usize::try_from(values.as_int(index)?).ok()?).copied()
        };
        let (mark, mut result_type) = (self.scratch.len(), values.ty(args[0]));
        match (op, list(args[0]), args.get(1).and_then(|&second| list(second))) {
            (Op::Size | Op::Empty, items, _) => {
                let size = (items.map(<[_]>::len))
                    .or_else(|| values.as_str(args[0]).map(str::len))
                    .or_else(|| {
                        values.operands_if(args[0], Kind::Dag).map(|dag| dag.len() / 2 - 1)
                    });
                let answer =
                    size.map(|size| if op == Op::Size { size as i64 } else { (size == 0).into() });
                return Ok(answer.map(|answer| self.store.values.int(answer)));
            }
            (Op::Head, Some(items), _) => return Ok(items.first().copied()),
            (Op::Element, Some(items), _) => return Ok(element(items, args[1])),
            (Op::Tail, Some([_, rest @ ..]), _) => self.scratch.extend_from_slice(rest),
            (Op::ListConcat, Some(_), Some([])) => return Ok(Some(args[0])),
            (Op::ListConcat, Some(left), Some(right)) => {
                self.scratch.extend_from_slice(left);
                self.scratch.extend_from_slice(right);
            }
            (Op::ListRemove, Some(items), Some(unwanted)) => {
                self.steps = self.steps.saturating_add(items.len().saturating_mul(unwanted.len()));
                within!(self.steps, MAX_STEPS, "evaluation takes too long");
                let equal = |a, b| self.store.compare(a, b).is_some_and(|order| order.is_eq());
                self.scratch
                    .extend(items.iter().filter(|&&a| !unwanted.iter().any(|&b| equal(a, b))));
            }
            (Op::Slice, Some(items), Some(indices)) => {
                self.steps += indices.len();
                if indices.iter().any(|&index| element(items, index).is_none()) {
                    return Ok(None);
                }
                self.scratch.extend(indices.iter().filter_map(|&index| element(items, index)));
            }
            (Op::ListFlatten, Some(lists), _) => {
                let types = &self.store.types;
                let inner =
                    types.element(result_type).filter(|&inner| types.element(inner).is_some());
                let Some(inner) = inner else { return Ok(Some(args[0])) };
                self.steps += lists.len();
                if lists.iter().any(|&items| list(items).is_none()) {
                    return Ok(None);
                }
                self.scratch.extend(lists.iter().filter_map(|&items| list(items)).flatten());
                result_type = inner;
            }
            (Op::ListSplat, ..) => {
                let Some(count) = int(1).filter(|_| args[0] != ValueId::UNSET) else {
                    return Ok(None);
                };
                let count = usize::try_from(count).map_err(|_| {
                    Error::new(format!("`!listsplat` has the negative count {count}"))
                })?;
                within!(count, MAX_LIST_LENGTH, "list too long");
                self.scratch.resize(mark + count, args[0]);
                result_type = self.store.types.list(result_type);
            }
            (Op::Span, ..) => {
                let (Some(first), Some(last)) = (int(0), int(1)) else { return Ok(None) };
                let count = first.abs_diff(last).saturating_add(1);
                return self
                    .progression(first, if first <= last { 1 } else { -1 }, count, ty)
                    .map(Some);
            }
            (Op::Range, ..) => {
                let (Some(start), Some(end), Some(step)) = (int(0), int(1), int(2)) else {
                    return Ok(None);
                };
                if step == 0 {
                    return Err(Error::new("the step of `!range` is 0"));
                }
                let distance = if (start < end) == (step > 0) { start.abs_diff(end) } else { 0 };
                return self
                    .progression(start, step, distance.div_ceil(step.unsigned_abs()), ty)
                    .map(Some);
            }
            _ => return Ok(None),
        }
        self.build(Kind::List, result_type, 0, mark).map(Some)
    }

    fn progression(&mut self, start: i64, step: i64, count: u64, ty: TypeId) -> Result<ValueId> {
        within!(usize::try_from(count).unwrap_or(usize::MAX), MAX_LIST_LENGTH, "list too long");
        self.spend(count as usize)?;
        let mark = self.scratch.len();
        let numbers = (0..count as i64).map(|index| start.wrapping_add(index.wrapping_mul(step)));
        self.scratch.extend(numbers.map(|number| self.store.values.int(number)));
        self.build(Kind::List, ty, 0, mark)
    }

    /// `body` with `name` bound to `item`.
    fn with_item(
        &mut self,
        name: Symbol,
        item: ValueId,
        body: ValueId,
        at: Context,
    ) -> Result<ValueId> {
        self.spend(1)?;
        let binding = [Binding::new(name, item)];
        self.resolve(body, &Env::new(&self.store.values, &binding, at.record))
    }

    /// `!foreach` and `!filter`.
    pub(super) fn fold_mapping(
        &mut self,
        op: Op,
        ty: TypeId,
        args: &[ValueId],
        at: Context,
    ) -> Folded {
        let (name, source, body) = (args[0], args[1], args[2]);
        match self.store.values.kind(source) {
            Kind::Dag if op == Op::Foreach => {
                return self.map_dag(name, source, body, at).map(Some);
            }
            Kind::List => {}
            _ => return Ok(None),
        }
        let mark = self.scratch.len();
        for position in self.store.values.node(source).range() {
            let item = self.store.values.operand_at(position);
            let result = self.with_item(name, item, body, at)?;
            if op == Op::Foreach {
                self.scratch.push(result);
            } else if let Some(keep) = self.store.values.to_int(result) {
                self.scratch.extend((keep != 0).then_some(item));
            } else {
                self.scratch.truncate(mark);
                return Ok(None);
            }
        }
        self.build(Kind::List, ty, 0, mark).map(Some)
    }

    /// `!sort(name, list, key)`, which keeps the order of elements with equal keys.
    pub(super) fn fold_sort(&mut self, ty: TypeId, args: &[ValueId], at: Context) -> Folded {
        let list = *self.store.values.node(args[1]);
        if list.kind != Kind::List {
            return Ok(None);
        }
        let mut keyed = Vec::new();
        for position in list.range() {
            let item = self.store.values.operand_at(position);
            let key = self.with_item(args[0], item, args[2], at)?;
            let values = &self.store.values;
            if values.to_int(key).is_none() && values.as_str(key).is_none() {
                return Ok(None);
            }
            self.spend(values.node(key).size as usize)?;
            keyed.push((key, item));
        }
        let values = &self.store.values;
        keyed.sort_by_key(|&(key, _)| (values.to_int(key), values.as_str(key)));
        let mark = self.scratch.len();
        self.scratch.extend(keyed.into_iter().map(|(_, item)| item));
        self.build(Kind::List, ty, 0, mark).map(Some)
    }

    /// Maps the operator and the leaves of a dag.
    fn map_dag(
        &mut self,
        name: Symbol,
        dag: ValueId,
        body: ValueId,
        at: Context,
    ) -> Result<ValueId> {
        let (mark, positions) = (self.scratch.len(), self.store.values.node(dag).range());
        for position in positions.clone().step_by(2) {
            let part = self.store.values.operand_at(position);
            let mapped = if position > positions.start && self.store.values.kind(part) == Kind::Dag
            {
                self.nested(|this| this.map_dag(name, part, body, at))?
            } else {
                self.with_item(name, part, body, at)?
            };
            self.scratch.extend([mapped, self.store.values.operand_at(position + 1)]);
        }
        let values = &self.store.values;
        if !values.dialect.maps_and_prints_operator_names()
            && self.scratch[mark..] != *values.operands(dag)
        {
            self.scratch[mark + 1] = ValueId::UNSET;
        }
        self.build(Kind::Dag, TypeId::DAG, 0, mark)
    }

    /// `!foldl(start, list, total, item, body)`.
    pub(super) fn fold_left(&mut self, args: &[ValueId], at: Context) -> Folded {
        let list = self.store.values.node(args[1]);
        if list.kind != Kind::List {
            return Ok(None);
        }
        let mut total = args[0];
        for position in list.range() {
            self.spend(1)?;
            let item = self.store.values.operand_at(position);
            let bindings = [Binding::new(args[2], total), Binding::new(args[3], item)];
            total = self.resolve(args[4], &Env::new(&self.store.values, &bindings, at.record))?;
        }
        Ok(Some(total))
    }
}
