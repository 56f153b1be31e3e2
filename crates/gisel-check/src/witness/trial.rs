//! Gives a candidate to the real selector or combiner, and sees what the rule does with it.

use super::{NoWitness, Verdict, subtarget::Subtarget};
use crate::generate::name_inputs;
use gisel_bytecode::{Check, RulePath};
use gisel_combine::{CombineError, Helpers, Machine};
use gisel_mir::{Function, Stage};
use gisel_vm::matcher::{Next, State};
use gisel_vm::rewrite::Rewriter;
use gisel_vm::{
    Bind, Context, Features, Hooks, Inst, Observer, RuleId, Scratch, Selector, Table, TableKind,
    Target,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// How many linked tables are kept at once.
const MAX_LINKS: usize = 1024;

pub(super) struct Trial<'a, K> {
    /// As it runs, with the sub-rules of the hooks.
    pub(super) table: Table,
    hooks: Box<dyn Fn(&Target) -> K + 'a>,
    /// For each of the table's hooks, whether anything supplies it.
    bound: Vec<bool>,
    selectors: FxHashMap<Features, Selector<K>>,
    /// The combiner that has only the last rule.
    combiner: Option<(Vec<Check>, RuleId, Features, Rewriter)>,
    /// The last candidate, as the rules have left it.
    pub(super) function: Function,
    scratch: (Scratch, gisel_combine::Scratch),
    /// The most checks of a selection rule that have held at one instruction, since this was reset.
    pub(super) furthest: usize,
}

impl<'a, K: Hooks<Function>> Trial<'a, K> {
    pub(super) fn new(table: &Table, hooks: Box<dyn Fn(&Target) -> K + 'a>) -> Self {
        let supplier: Box<dyn Bind + '_> = match table.kind() {
            TableKind::Select => Box::new(hooks(table.target())),
            _ => Box::new(Helpers::library()),
        };
        let table = supplier.completed(table);
        let target = Arc::new(table.target().clone());
        let bound = table.hooks().iter().map(|decl| supplier.bind(decl).is_some()).collect();
        let (function, selectors, scratch) =
            (Function::new(target), Default::default(), Default::default());
        Trial { table, hooks, bound, selectors, combiner: None, function, scratch, furthest: 0 }
    }

    /// Whether `rule` calls a hook that is supplied.
    pub(super) fn is_hooked(&self, rule: RulePath<'_>) -> bool {
        rule.hooks().any(|hook| self.is_bound(hook))
    }

    pub(super) fn is_bound(&self, hook: gisel_bytecode::HookId) -> bool {
        self.bound[usize::from(hook.0)]
    }

    /// The candidate as the host that hooks and the writer take.
    pub(super) fn load(&mut self, candidate: gisel_ir::Function) -> &mut Function {
        let is_selection = self.table.kind() == TableKind::Select;
        self.function
            .assign(candidate, if is_selection { Stage::BanksSelected } else { Stage::Generic });
        name_inputs(&mut self.function);
        &mut self.function
    }

    pub(super) fn judge(
        &mut self,
        rule: RulePath<'_>,
        candidate: gisel_ir::Function,
        subtarget: &Subtarget,
    ) -> Result<Verdict, NoWitness> {
        self.load(candidate);
        let verdict = match self.table.kind() {
            TableKind::Select => self.select(rule, &subtarget.features),
            _ => self.combine(rule, &subtarget.features),
        };
        verdict.ok_or(NoWitness::Unmatched)
    }

    fn select(&mut self, path: RulePath<'_>, features: &Features) -> Option<Verdict> {
        if !self.selectors.contains_key(features) {
            if self.selectors.len() == MAX_LINKS {
                self.selectors.clear();
            }
            let selector = Selector::new(&self.table, features, (self.hooks)(self.table.target()));
            self.selectors.insert(features.clone(), selector.ok()?.partial(true));
        }
        let (selector, checks, rule) = (&self.selectors[features], path.checks, path.id());
        let (passed, furthest, chosen, winner) = (0, 0, false, None);
        let mut watch = Watch { selector, checks, rule, passed, furthest, chosen, winner };
        let finished =
            selector.select_observed(&mut self.function, &mut self.scratch.0, &mut watch);
        self.furthest = self.furthest.max(watch.furthest);
        let is_off = path.hooks().any(|hook| !self.bound[usize::from(hook.0)]);
        match watch.winner {
            Some(winner) if winner == rule => finished.is_ok().then_some(Verdict::Fires),
            _ if watch.chosen => Some(Verdict::Refused),
            _ if is_off => (watch.furthest == checks.len()).then_some(Verdict::Unbound),
            winner => winner.map(Verdict::Outranked),
        }
    }

    fn combine(&mut self, path: RulePath<'_>, features: &Features) -> Option<Verdict> {
        let rule = path.id();
        if self
            .combiner
            .as_ref()
            .is_none_or(|it| (&it.0[..], it.1, &it.2) != (path.checks, rule, features))
        {
            let machine = Machine::new(self.table.target(), features);
            let alone = Rewriter::of_rule(&self.table, path, machine, Box::new(Helpers::library()));
            self.combiner = Some((path.checks.into(), rule, features.clone(), alone.ok()?));
        }
        let scratch = &mut self.scratch.1;
        let stats = match self.combiner.as_ref()?.3.run(&mut self.function, scratch) {
            Err(CombineError::Cycle { .. }) => return Some(Verdict::Fires),
            stats => stats.ok()?,
        };
        match stats.rules_fired {
            0 => scratch.passed_over().contains(&rule).then_some(Verdict::Unbound),
            _ => Some(Verdict::Fires),
        }
    }
}

struct Watch<'a, K> {
    selector: &'a Selector<K>,
    checks: &'a [Check],
    rule: RuleId,
    /// How many of the rule's checks hold at the instruction being selected, before the first that
    /// fails. Those of unbound hooks count as holding.
    passed: usize,
    /// The most that have held at any instruction.
    furthest: usize,
    /// The selector has chosen the rule.
    chosen: bool,
    /// The rule that took an instruction at which all held.
    winner: Option<RuleId>,
}

impl<K: Hooks<Function>> Observer<Function> for Watch<'_, K> {
    fn visiting(&mut self, cx: &Context<'_, Function>) {
        let (program, mut env) = (self.selector.program(), self.selector.matching(cx));
        let (mut state, mut next) = (State::default(), Next::FIRST);
        state.begin(cx.root());
        // The checks of a hook's rule come before it, so it sees only what it was written for.
        let holding = self.checks.iter().take_while(|check| {
            let unbound = check.hook().is_some_and(|hook| program.bound(hook).is_none());
            let holds = unbound || state.holds(program, &mut env, check, next);
            next = next.after(check);
            holds
        });
        self.passed = holding.count();
        self.furthest = self.furthest.max(self.passed);
    }

    fn matched(&mut self, _: &Function, rule: RuleId, _: &[Inst]) {
        self.chosen |= rule == self.rule;
    }

    fn fired(&mut self, _: &Function, rule: RuleId) {
        if rule == self.rule || (self.passed == self.checks.len() && self.winner.is_none()) {
            self.winner = Some(rule);
        }
    }
}
