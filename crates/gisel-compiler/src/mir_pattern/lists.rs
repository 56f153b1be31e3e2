//! Lists of operands in `apply`. A step that is given a list where it takes one operand is done once
//! for each element, and its results are lists.

use super::apply::Applier;
use super::builder::shown;
use super::syntax::{Code, Inst, Operand, Result, Trait};
use gisel_bytecode::formula::{Sort, Term};
use gisel_bytecode::{Action, Arg, Formula};
use gisel_ir::Standard;

impl<'a> Applier<'_, '_, 'a> {
    /// How many elements `operand` has, if it is a list.
    pub(super) fn count_of(&mut self, operand: &Operand<'a>) -> Result<Option<Formula>> {
        if let Some(Trait::List(count)) =
            operand.traits.iter().find(|it| matches!(it, Trait::List(_)))
        {
            return self.b.formula(count, Sort::Int).map(Some);
        }
        let Some(name) = &operand.name else { return Ok(None) };
        if let Some(other) = self.aliases.get(name).cloned() {
            return self.count_of(&other);
        } else if self.b.operands.get(name).is_some_and(|bound| bound.variadic) {
            let code = Code { text: "count($list)", names: vec![("list", operand.clone())] };
            return self.b.formula(&code, Sort::Int).map(Some);
        }
        Ok(self.temps.get(name).and_then(|temp| temp.count.clone()))
    }

    /// How many times `inst` is built, unless that is just once.
    pub(super) fn repeats_of(&mut self, inst: &Inst<'a>) -> Result<Option<Formula>> {
        let standard = Standard::of(inst.opcode);
        let takes_any = |at: usize| match standard {
            Some(it) if at < inst.defs => it.results.rest.is_some(),
            Some(it) => it.inputs.rest.is_some(),
            None => inst.variadic,
        };
        for (_, operand) in inst.operands.iter().enumerate().filter(|&(at, _)| !takes_any(at)) {
            if let Some(count) = self.count_of(operand)? {
                return self.only_in_combines("a list for one operand").map(|()| Some(count));
            }
        }
        Ok(None)
    }

    /// Adds `action`, to be done `count` times if that is given.
    pub(super) fn push_repeated(&mut self, count: Option<Formula>, action: Action) {
        self.b.rule.actions.extend(count.map(|count| Action::Each { count }));
        self.b.rule.actions.push(action);
    }

    /// How many constants `value` gives in the present step, unless one serves each repeat.
    pub(super) fn repeats_for(&self, value: &Formula) -> Option<Formula> {
        let varies = value.terms().contains(&Term::Index)
            || value.args.iter().any(|it| matches!(it, Arg::List { .. }));
        self.repeats.clone().filter(|_| varies)
    }

    /// Refuses a result of the root that would be given a new value many times.
    pub(super) fn require_list(&self, operand: &Operand<'a>) -> Result<()> {
        let is_single = |name: &&_| self.b.operands.get(*name).is_some_and(|bound| !bound.variadic);
        match operand.name.as_ref().filter(is_single).filter(|_| self.repeats.is_some()) {
            Some(name) => {
                Err(format!("{} is one register, and is given a list of values", shown(name)))
            }
            None => Ok(()),
        }
    }
}
