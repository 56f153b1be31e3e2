//! Follows a pass, and turns what it does and what each rule's trial shows into explanations.

use super::wording::Wording;
use super::{Account, Describe, Explanation, Outcome, Question, Standing, names_rule};
use crate::catalog::{Catalog, Rule};
use gisel_bytecode::formula::Goal;
use gisel_bytecode::{Check, Commit, Slot};
use gisel_combine::Rejection;
use gisel_vm::matcher::{Program, State, Trial};
use gisel_vm::{Context, Hooks, Inst, Opcode, Properties, Refusal, RuleId, Selector, TableKind};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// How far a rule is from matching: what failed or was never reached, then what did not pass.
type Distance = (usize, std::cmp::Reverse<usize>);

/// One visit of one instruction.
struct Visit {
    explanation: Explanation,
    accounts: Vec<(Distance, Account)>,
    /// Whether the question is about it only if no rule takes it.
    only_if_stuck: bool,
}

/// What has been seen of one function.
pub(super) struct Notes<'a> {
    catalog: &'a Catalog,
    program: &'a Program,
    question: &'a Question,
    visits: BTreeMap<Inst, Visit>,
    /// The instruction of the visit under way, if it is in question.
    current: Option<Inst>,
    /// What the last rule to match has matched.
    matched: Vec<Inst>,
    /// The rules that the combiner is yet to try at this visit.
    untried: VecDeque<&'a Rule>,
}

impl<'a> Notes<'a> {
    pub(super) fn new(
        catalog: &'a Catalog,
        program: &'a Program,
        question: &'a Question,
        host: &impl Describe,
    ) -> Self {
        let mut notes = Notes {
            catalog,
            program,
            question,
            visits: BTreeMap::new(),
            current: None,
            matched: Vec::new(),
            untried: VecDeque::new(),
        };
        question
            .insts
            .iter()
            .flatten()
            .for_each(|&inst| notes.open(host, inst, Outcome::NeedsNoRule));
        notes
    }

    fn open(&mut self, host: &impl Describe, inst: Inst, outcome: Outcome) {
        let (line, text) = (host.line_of(inst), host.describe_inst(inst));
        let explanation = Explanation { inst, line, text, outcome, rules: Vec::new() };
        let only_if_stuck = self.question.insts.is_none() && self.question.rule.is_none();
        self.visits.insert(inst, Visit { explanation, accounts: Vec::new(), only_if_stuck });
    }

    /// Starts a visit, and gives the rules to try at it.
    fn begin(&mut self, host: &impl Describe, inst: Inst) -> Vec<&'a Rule> {
        let (catalog, question, opcode) = (self.catalog, self.question, host.opcode(inst));
        self.current = None;
        let mut rules: Vec<&Rule> = catalog.of_root(opcode).collect();
        let settled = self
            .visits
            .get(&inst)
            .is_some_and(|visit| matches!(visit.explanation.outcome, Outcome::Fired(_)));
        let asked_here = question
            .rule
            .as_ref()
            .map(|asked| rules.iter().any(|rule| names_rule(asked, &rule.source)));
        let wanted = match (&question.insts, asked_here) {
            (Some(insts), _) => insts.contains(&inst),
            (None, Some(here)) => here,
            (None, None) => catalog.table.kind() == TableKind::Select || !rules.is_empty(),
        };
        if settled || !wanted {
            return Vec::new();
        }
        if let (Some(asked), Some(false)) = (&question.rule, asked_here) {
            // It is for another opcode, and its trial will say so.
            rules.extend(catalog.rules.iter().filter(|rule| names_rule(asked, &rule.source)));
        }
        let properties = self.program.root(opcode).properties;
        let common = matches!(opcode, Opcode::G_PHI | Opcode::G_INVOKE_REGION_START)
            || properties.contains(Properties::HINT);
        let needs_none = catalog.table.kind() == TableKind::Select
            && (common || !properties.contains(Properties::GENERIC));
        self.open(host, inst, if needs_none { Outcome::NeedsNoRule } else { Outcome::NoRule });
        self.current = Some(inst);
        rules
    }

    /// `refusal` says why the rule's result would be turned down, if it would.
    fn tried(&mut self, host: &impl Describe, rule: &Rule, trial: &Trial, refusal: Option<String>) {
        let wording =
            Wording { host, program: self.program, sources: &self.catalog.sources, rule, trial };
        let mut reasons = wording.reasons();
        let unbound = rule
            .commit
            .template
            .iter()
            .flat_map(|action| action.hooks())
            .filter(|&hook| self.program.bound(hook).is_none());
        let failed =
            trial.failed.len() + unbound.map(|hook| reasons.push(wording.unbound(hook))).count();
        let refusal = wording.missing_value().filter(|_| failed == 0).or(refusal);
        let standing = match (failed, &refusal) {
            (1.., _) => Standing::Missed,
            (_, Some(_)) => Standing::Refused,
            (_, None) => Standing::Beaten,
        };
        reasons.extend(refusal);
        let is_elsewhere = trial.failed.iter().any(|&(at, _)| {
            matches!(
                rule.checks[at],
                Check::Intrinsic { .. } | Check::Opcode { inst: Slot::ROOT, .. }
            )
        });
        // A rule for another operation is no near miss, nor is one that would have selected nothing.
        if failed > 0 && self.question.rule.is_none() && (is_elsewhere || self.only_refuses(rule)) {
            return;
        }
        let distance = failed + trial.unreached;
        let account = self.account(rule, standing, reasons);
        self.visit().into_iter().for_each(|visit| {
            visit.accounts.push(((distance, std::cmp::Reverse(trial.passed)), account.clone()))
        });
    }

    /// Whether all that `rule` does is to call an action that is named `refuse…`.
    fn only_refuses(&self, rule: &Rule) -> bool {
        let declared = self.catalog.table.hooks();
        matches!(&rule.commit.template[..], [action]
            if action.hooks().any(|hook| declared[hook.0 as usize].name.starts_with("refuse")))
    }

    fn account(&self, rule: &Rule, standing: Standing, reasons: Vec<String>) -> Account {
        let source = &rule.source;
        let (name, location, pattern) =
            (source.name.clone(), source.location.clone(), source.pattern.clone());
        Account { rule: rule.id(), name, location, pattern, standing, reasons }
    }

    fn visit(&mut self) -> Option<&mut Visit> {
        self.visits.get_mut(&self.current?)
    }

    /// Gives a new standing to the first variant of `rule` that has matched, and has none yet.
    fn restate(&mut self, rule: RuleId, standing: Standing, reason: Option<String>) {
        let accounts = self.visit().into_iter().flat_map(|visit| &mut visit.accounts);
        let own = accounts.map(|it| &mut it.1).filter(|account| account.rule == rule);
        let is_open = |it: &Account| it.standing == Standing::Beaten;
        let first = own.min_by_key(|it| (!is_open(it), it.standing));
        // A trial says more of a formula than the selector's refusal does.
        if let Some(account) = first.filter(|it| it.standing != standing) {
            (account.standing, account.reasons) = (standing, reason.into_iter().collect());
        }
    }

    fn fire(&mut self, rule: RuleId) {
        self.restate(rule, Standing::Won, None);
        self.visit().into_iter().for_each(|visit| visit.explanation.outcome = Outcome::Fired(rule));
        // An instruction in question that a later one has matched is folded, unless it gets a visit too.
        let account = self.account(self.catalog.rule(rule), Standing::Won, Vec::new());
        for inst in self.matched.iter().skip(1) {
            if let Some(Visit { explanation, .. }) = self.visits.get_mut(inst)
                && explanation.outcome == Outcome::NeedsNoRule
            {
                (explanation.outcome, explanation.rules) =
                    (Outcome::Folded(rule), vec![account.clone()]);
            }
        }
    }

    fn remove(&mut self, inst: Inst) {
        let unvisited = self
            .visits
            .get_mut(&inst)
            .filter(|visit| visit.explanation.outcome == Outcome::NeedsNoRule);
        unvisited.into_iter().for_each(|visit| visit.explanation.outcome = Outcome::Dead);
    }

    pub(super) fn finish(mut self) -> Vec<Explanation> {
        let wanted =
            |visit: &Visit| !visit.only_if_stuck || visit.explanation.outcome == Outcome::NoRule;
        let visits = std::mem::take(&mut self.visits).into_values().filter(wanted);
        let mut explanations: Vec<_> = visits.map(|visit| self.conclude(visit)).collect();
        explanations.sort_by_key(|explanation| explanation.line);
        explanations
    }

    /// Keeps the accounts that answer the question, one for each pattern.
    fn conclude(&self, Visit { mut explanation, mut accounts, .. }: Visit) -> Explanation {
        let rule_of = |account: &Account| self.catalog.rule(account.rule);
        accounts.sort_by_key(|(distance, account)| {
            (account.standing, *distance, rule_of(account).source.rank)
        });
        let winner = accounts
            .first()
            .filter(|(_, first)| first.standing == Standing::Won)
            .map(|(_, first)| rule_of(first));
        let mut misses = 0;
        for (_, mut account) in accounts {
            let rule = rule_of(&account);
            let wanted = match (&self.question.rule, account.standing) {
                (_, Standing::Won) => true,
                (Some(asked), _) => names_rule(asked, &rule.source),
                (None, Standing::Missed) => {
                    misses < self.question.misses
                        && winner.is_none_or(|winner| rule.source.rank < winner.source.rank)
                }
                (None, _) => true,
            };
            if !wanted || explanation.rules.iter().any(|earlier| rule_of(earlier).is_kin(rule)) {
                continue;
            }
            misses += usize::from(account.standing == Standing::Missed);
            account.reasons.extend(
                winner
                    .filter(|_| account.standing == Standing::Beaten)
                    .map(|winner| self.defeat(rule, winner)),
            );
            explanation.rules.push(account);
        }
        explanation
    }

    fn defeat(&self, loser: &Rule, winner: &Rule) -> String {
        let (own, other) = (loser.source.priority, winner.source.priority);
        match self.catalog.table.kind() {
            TableKind::Select if own < other => {
                format!(
                    "its priority is {own}, and the winner's {other}; AddedComplexity = {} would put it first",
                    other - own + 1
                )
            }
            TableKind::Select => format!(
                "both have priority {own}, and the winner is tried first; AddedComplexity would settle it"
            ),
            _ => "the winner comes earlier in the combiner's list".into(),
        }
    }
}

/// Follows the selector.
pub(super) struct Selection<'a, K> {
    notes: Notes<'a>,
    selector: &'a Selector<K>,
    state: State,
}

impl<'a, K> Selection<'a, K> {
    pub(super) fn new(
        catalog: &'a Catalog,
        selector: &'a Selector<K>,
        question: &'a Question,
        host: &impl Describe,
    ) -> Self {
        Selection {
            notes: Notes::new(catalog, selector.program(), question, host),
            selector,
            state: State::default(),
        }
    }

    pub(super) fn finish(mut self) -> Vec<Explanation> {
        // A partial selector holds back a jump after a branch that it leaves, though a rule takes it.
        for Visit { explanation, accounts, .. } in self.notes.visits.values_mut() {
            let first = accounts
                .iter_mut()
                .map(|(_, account)| account)
                .find(|account| account.standing == Standing::Beaten);
            if let (Outcome::NoRule, Some(first)) = (explanation.outcome, first) {
                (explanation.outcome, first.standing) = (Outcome::Fired(first.rule), Standing::Won);
            }
        }
        self.notes.finish()
    }
}

impl<H: Describe, K: Hooks<H>> gisel_vm::Observer<H> for Selection<'_, K> {
    fn visiting(&mut self, cx: &Context<'_, H>) {
        let (program, mut env) = (self.selector.program(), self.selector.matching(cx));
        let mut rules = self.notes.begin(&**cx, cx.root());
        // Most instructions are taken, and then the default question has no use for trials.
        let pc = program.begin(&**cx, &mut self.state, cx.root());
        let first = program.find(&mut env, &mut self.state, pc);
        let certain =
            first.filter(|hit| {
                hit.leaf.commit.template.iter().all(|action| {
                    action.hooks().next().is_none() && action.formulas().next().is_none()
                })
            });
        if let Some(hit) =
            certain.filter(|_| self.notes.visit().is_some_and(|visit| visit.only_if_stuck))
        {
            rules.retain(|rule| rule.id() == hit.leaf.commit.rule);
        }
        for rule in rules {
            let mut trial = self.state.trial(program, &mut env, cx.root(), &rule.checks);
            if trial.failed.is_empty() {
                for action in &*rule.commit.template {
                    trial.read(program, &mut env, &self.state, action, Goal::HasValue);
                }
            }
            self.notes.tried(&**cx, rule, &trial, None);
        }
    }

    fn matched(&mut self, _: &H, _: RuleId, insts: &[Inst]) {
        insts.clone_into(&mut self.notes.matched);
    }

    fn refused(&mut self, _: &H, rule: RuleId, reason: &Refusal) {
        self.notes.restate(rule, Standing::Refused, Some(reason.to_string()));
    }

    fn fired(&mut self, _: &H, rule: RuleId) {
        self.notes.fire(rule);
    }

    fn dead(&mut self, _: &H, inst: Inst) {
        self.notes.remove(inst);
    }
}

impl<H: Describe> gisel_combine::Observer<H> for Notes<'_> {
    fn rules_to_try(&mut self, host: &H, inst: Inst, rules: &mut Vec<(Commit, Arc<[Check]>)>) {
        self.untried = self.begin(host, inst).into();
        rules.extend(self.untried.iter().map(|rule| (rule.commit.clone(), rule.checks.clone())));
    }

    fn tried(&mut self, host: &H, _: RuleId, trial: &Trial, rejection: Option<Rejection>) {
        if let Some(rule) = self.untried.pop_front() {
            Notes::tried(self, host, rule, trial, rejection.map(|why| why.to_string()));
        }
    }

    fn firing(&mut self, _: &H, rule: RuleId, insts: &[Inst]) {
        insts.clone_into(&mut self.matched);
        self.fire(rule);
    }

    fn dead(&mut self, _: &H, inst: Inst) {
        self.remove(inst);
    }
}
