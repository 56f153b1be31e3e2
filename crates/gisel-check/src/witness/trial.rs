//! Reads a candidate as a user's file is read, and sees what the rule does with it.

use super::{NoWitness, Verdict, Witness};
use crate::function_features;
use gisel_bytecode::{Action, Check, HookId};
use gisel_combine::{CombineError, Combiner, Helpers, Machine};
use gisel_mir::{Function, Reader};
use gisel_vm::matcher::{Next, State};
use gisel_vm::{
    Bind, Context, Features, Hooks, Inst, Observer, RuleId, Scratch, Selector, Table, TableKind,
    Target,
};
use rustc_hash::FxHashMap;

/// How many linked tables are kept at once.
const MAX_LINKS: usize = 64;

pub(super) struct Bench<'a, K> {
    table: &'a Table,
    hooks: Box<dyn Fn(&Target) -> K + 'a>,
    /// For each of the table's hooks, whether anything supplies it.
    bound: Vec<bool>,
    selectors: FxHashMap<Features, Selector<K>>,
    combiner: Option<(RuleId, Features, Combiner)>,
    function: Function,
    scratch: Scratch,
}

impl<'a, K: Hooks<Function>> Bench<'a, K> {
    pub(super) fn new(table: &'a Table, hooks: Box<dyn Fn(&Target) -> K + 'a>) -> Self {
        let (function, scratch) = (Function::new(table.target().clone()), Scratch::new());
        let supplier: Box<dyn Bind + '_> = match table.kind() {
            TableKind::Select => Box::new(hooks(table.target())),
            _ => Box::new(Helpers::library()),
        };
        let bound = table.hooks().iter().map(|decl| supplier.bind(decl).is_some()).collect();
        let selectors = FxHashMap::default();
        Bench { table, hooks, bound, selectors, combiner: None, function, scratch }
    }

    pub(super) fn can_call(&self, hook: HookId) -> bool {
        self.bound[usize::from(hook.0)]
    }

    pub(super) fn judge(
        &mut self,
        mut witness: Witness,
        checks: &[Check],
        actions: &[Action],
    ) -> Result<Witness, NoWitness> {
        self.load(&witness)?;
        let (rule, features) = (witness.rule(), function_features(&self.function));
        let verdict = match self.table.kind() {
            TableKind::Select => self.select(rule, features, checks, actions),
            _ => self.combine(rule, features),
        };
        witness.verdict = verdict.ok_or(NoWitness::Unmatched)?;
        Ok(witness)
    }

    /// The function of `witness`, if it is valid.
    pub(super) fn load(&mut self, witness: &Witness) -> Result<&mut Function, NoWitness> {
        self.read(&witness.to_string())
            .map_err(|error| NoWitness::Invalid(error.message().into()))?;
        Ok(&mut self.function)
    }

    fn read(&mut self, text: &str) -> Result<(), gisel_mir::Error> {
        for document in Reader::new(text.as_bytes())? {
            self.function.read(document?)?;
        }
        self.function.verify()
    }

    fn select(
        &mut self,
        rule: RuleId,
        features: Features,
        checks: &[Check],
        actions: &[Action],
    ) -> Option<Verdict> {
        if !self.selectors.contains_key(&features) {
            if self.selectors.len() == MAX_LINKS {
                self.selectors.clear();
            }
            let selector = Selector::new(self.table, &features, (self.hooks)(self.table.target()));
            self.selectors.insert(features.clone(), selector.ok()?.partial(true));
        }
        let selector = &self.selectors[&features];
        let mut watch = Watch {
            selector,
            checks,
            rule,
            matches: false,
            matched: false,
            chosen: false,
            winner: None,
        };
        let finished = selector.select_observed(&mut self.function, &mut self.scratch, &mut watch);

        let mut hooks =
            checks.iter().filter_map(Check::hook).chain(actions.iter().flat_map(Action::hooks));
        let is_off = hooks.any(|hook| !self.can_call(hook));
        match watch.winner {
            Some(winner) if winner == rule => finished.is_ok().then_some(Verdict::Fires),
            _ if watch.chosen => Some(Verdict::Refused),
            _ if is_off => watch.matched.then_some(Verdict::Unbound),
            winner => winner.map(Verdict::Outranked),
        }
    }

    fn combine(&mut self, rule: RuleId, features: Features) -> Option<Verdict> {
        if self.combiner.as_ref().is_none_or(|linked| (linked.0, &linked.1) != (rule, &features)) {
            let machine = Machine::new(self.table.target(), &features);
            let alone =
                Combiner::with_rules(self.table, machine, Helpers::library(), |id| id == rule);
            self.combiner = Some((rule, features, alone.ok()?));
        }
        let mut scratch = gisel_combine::Scratch::new();
        let stats = match self.combiner.as_ref()?.2.combine(&mut self.function, &mut scratch) {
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
    /// The rule's checks hold at the instruction being selected, those of unbound hooks aside.
    matches: bool,
    /// They have held at some instruction.
    matched: bool,
    /// The selector has chosen the rule.
    chosen: bool,
    /// The rule that took such an instruction.
    winner: Option<RuleId>,
}

impl<K: Hooks<Function>> Observer<Function> for Watch<'_, K> {
    fn visiting(&mut self, cx: &Context<'_, Function>) {
        let (program, mut env) = (self.selector.program(), self.selector.matching(cx));
        let (mut state, mut next) = (State::default(), Next::FIRST);
        state.begin(cx.root());
        // The checks of a hook's rule come before it, so it sees only what it was written for.
        self.matches = self.checks.iter().all(|check| {
            let unbound = check.hook().is_some_and(|hook| program.bound(hook).is_none());
            let holds = unbound || state.holds(program, &mut env, check, next);
            next = next.after(check);
            holds
        });
        self.matched |= self.matches;
    }

    fn matched(&mut self, _: &Function, rule: RuleId, _: &[Inst]) {
        self.chosen |= rule == self.rule;
    }

    fn fired(&mut self, _: &Function, rule: RuleId) {
        if rule == self.rule || (self.matches && self.winner.is_none()) {
            self.winner = Some(rule);
        }
    }
}
