//! Operators on dags.

use super::Evaluator;
use super::fold::Folded;
use crate::Error;
use crate::error::Result;
use crate::store::{Kind, Op, TypeId, ValueId};

const UNSET: ValueId = ValueId::UNSET;

impl Evaluator {
    pub(super) fn fold_dag_operator(&mut self, op: Op, ty: TypeId, args: &[ValueId]) -> Folded {
        if op == Op::Dag {
            return self.make_dag(args[0], args[1], args[2]);
        }
        let store = &self.store;
        let Some(pairs) = store.values.operands_if(args[0], Kind::Dag) else { return Ok(None) };
        let last = args[args.len() - 1];
        let slot = match op {
            Op::Con => return self.concatenate_dags(args[0], args[1]),
            Op::GetDagOperator | Op::SetDagOperator => 0,
            Op::GetDagOperatorName | Op::SetDagOperatorName => 1,
            _ => match self.argument_slot(op, pairs, args[1])? {
                Some(slot) => slot + usize::from(matches!(op, Op::GetDagName | Op::SetDagName)),
                None => return Ok(None),
            },
        };
        let (old, old_type) = (pairs[slot], store.values.ty(pairs[slot]));
        match op {
            Op::GetDagOperator if !store.is_subtype(old_type, ty) => {
                let (operator, ty) = (store.quote_typed(old), store.type_name(ty));
                Err(Error::new(format!(
                    "`!getdagop` finds {operator}, which is not a record of `{ty}`"
                )))
            }
            Op::GetDagArg if !store.is_convertible(old_type, ty) => Ok(Some(UNSET)),
            Op::GetDagOperator | Op::GetDagArg | Op::GetDagOperatorName | Op::GetDagName => {
                Ok(Some(old))
            }
            Op::SetDagOperator if store.values.kind(last) != Kind::Def => Ok(None),
            Op::SetDagOperatorName | Op::SetDagName if !self.is_name(last) => Ok(None),
            _ => {
                let mark = self.scratch.len();
                self.scratch.extend_from_slice(pairs);
                self.scratch[mark + slot] = last;
                if op == Op::SetDagOperator {
                    self.scratch[mark + 1] = UNSET;
                }
                self.build(Kind::Dag, TypeId::DAG, 0, mark).map(Some)
            }
        }
    }

    fn is_name(&self, value: ValueId) -> bool {
        value == UNSET || self.store.values.as_str(value).is_some()
    }

    /// Where among a dag's operands the argument with this index or name is.
    fn argument_slot(&self, op: Op, pairs: &[ValueId], key: ValueId) -> Result<Option<usize>> {
        let values = &self.store.values;
        let mut arguments = pairs[2..].chunks(2);
        let index = match (values.as_int(key), values.as_str(key)) {
            (Some(index), _) => {
                usize::try_from(index).ok().filter(|&index| index < arguments.len())
            }
            (_, Some(name)) => arguments.position(|pair| values.as_str(pair[1]) == Some(name)),
            _ => return Ok(None),
        };
        let missing = || {
            let (key, count) = (self.store.quote(key), pairs.len() / 2 - 1);
            Error::new(format!("`!{}` finds no argument {key} among the dag's {count}", op.name()))
        };
        index.map(|index| Some(2 + 2 * index)).ok_or_else(missing)
    }

    fn concatenate_dags(&mut self, left: ValueId, right: ValueId) -> Folded {
        let values = &self.store.values;
        let (a, Some(b)) = (values.operands(left), values.operands_if(right, Kind::Dag)) else {
            return Ok(None);
        };
        if [a[0], b[0]].iter().any(|&op| !matches!(values.kind(op), Kind::Def | Kind::Unset)) {
            return Ok(None);
        }
        if a[0] != b[0] && a[0] != UNSET && b[0] != UNSET {
            let (left, right) = (self.store.quote(left), self.store.quote(right));
            return Err(Error::new(format!(
                "`!con` of different operators: `{left}` and `{right}`"
            )));
        }
        let mark = self.scratch.len();
        self.scratch.extend([0, 1].map(|slot| if a[slot] == UNSET { b[slot] } else { a[slot] }));
        if !values.dialect.joins_operator_names() {
            self.scratch[mark + 1] = UNSET;
        }
        self.scratch.extend(a[2..].iter().chain(&b[2..]));
        self.build(Kind::Dag, TypeId::DAG, 0, mark).map(Some)
    }

    /// `!dag`, where either list may be `?`.
    fn make_dag(&mut self, operator: ValueId, arguments: ValueId, names: ValueId) -> Folded {
        let list = |value| self.store.values.operands_if(value, Kind::List);
        let (arguments, names) = match (list(arguments), list(names)) {
            (Some(a), Some(n)) if a.len() == n.len() => (a, n),
            (Some(a), None) if names == UNSET => (a, &[][..]),
            (None, Some(n)) if arguments == UNSET => (&[][..], n),
            _ => return Ok(None),
        };
        if !names.iter().all(|&name| self.is_name(name)) {
            return Ok(None);
        }
        let mark = self.scratch.len();
        self.scratch.extend([operator, UNSET]);
        for index in 0..arguments.len().max(names.len()) {
            self.scratch
                .extend([arguments, names].map(|of| of.get(index).copied().unwrap_or(UNSET)));
        }
        self.build(Kind::Dag, TypeId::DAG, 0, mark).map(Some)
    }
}
