//! Proves one variant of a selection rule, by the stated meanings of the target's instructions.
//!
//! The matched instructions run as they do for a combine rule. What the rule builds runs on a model of
//! a `machine`, whose registers hold bits and no poison, and have junk above a narrow value. The `goals`
//! say that both do the same, and a model against them becomes an `example`.
//!
//! Each input is taken to hold one value. That covers undef and poison too, since the register that
//! stands for either holds some value, for which the original may only do less.

mod declared;
mod effort;
mod example;
mod goals;
mod machine;
mod meaning;
mod operands;
mod types;

use super::attempt::Instance;
use super::claim::{Claim, Strategies};
use super::execution::Environment;
use super::matched::{Cases, Match, Question};
use super::program::{Inputs, Side};
use super::report::Findings;
use super::shape::Shape;
use super::solver::{Session, Step, Stop, unsupported};
use super::term::{self, Term};
use super::typing::Classes;
use super::{Error, Prover, replay};
use crate::Counterexample;
use crate::catalog::{Rule, sources_of};
use effort::{Effort, narrow_constants, try_samples};
use gisel_bytecode::meanings::{Form, Meaning};
use gisel_bytecode::{Check, Field, Meanings, RulePath, Slot, Table};
use gisel_ir::{Family, Feature, Opcode, OperandSpec, Target};
use gisel_targets::subtarget::{Platform, platforms};
use std::borrow::Cow;

/// The reason that is given for a rule that matches no scalars.
pub(super) const FOR_VECTORS: &str = "it is a rule for vectors";

/// What the proofs of one table's rules share.
pub(super) struct Selection<'a> {
    table: &'a Table,
    /// All of them, as one that is not wanted may outrank one that is.
    rules: Vec<Rule>,
    meanings: Cow<'a, Meanings>,
    platforms: Vec<Platform>,
}

/// The meanings that hold on one platform.
#[derive(Clone, Copy)]
struct Stated<'a> {
    meanings: &'a Meanings,
    target: &'a Target,
    pointer_bits: u32,
    /// Whether the table serves this platform alone.
    has_one_mode: bool,
}

impl<'a> Stated<'a> {
    fn name(self, opcode: Opcode) -> &'a str {
        self.target.opcode_name(opcode).unwrap_or_default()
    }

    fn all(self, opcode: Opcode) -> impl Iterator<Item = &'a Meaning> {
        self.meanings.named(self.name(opcode), self.target, self.pointer_bits)
    }

    fn of(self, opcode: Opcode) -> Step<&'a Meaning> {
        let lacks = || unsupported(format!("{} has no stated meaning", self.name(opcode)));
        let meaning = self.all(opcode).next().map_or_else(lacks, Ok)?;
        match self.target.instr(opcode).map(|it| (it.signature.defs, it.signature.operands.len())) {
            Some(counts) if counts == (meaning.results, meaning.operands.len()) => Ok(meaning),
            _ => unsupported(format!("the meaning of {} is for other operands", meaning.name)),
        }
    }

    /// How many results one of the target's opcodes has, and the kind of each operand.
    fn operands(self, opcode: Opcode) -> Step<(usize, Vec<OperandSpec>)> {
        let spec = |form: &Form| match form {
            Form::Register { .. } => OperandSpec::Register,
            Form::Immediate { .. } => OperandSpec::Immediate,
            Form::Symbol { .. } => OperandSpec::Symbol,
            Form::Block => OperandSpec::Block,
        };
        self.of(opcode).map(|it| (it.results.into(), it.operands.iter().map(spec).collect()))
    }
}

impl<'a> Selection<'a> {
    pub(super) fn new(
        table: &'a Table,
        meanings: Option<&'a Meanings>,
    ) -> Result<Selection<'a>, Error> {
        let meanings = match meanings {
            Some(given) => Cow::Borrowed(given),
            None => Cow::Owned(sources_of(table).map_err(Error::Load)?.meanings),
        };
        let rules = super::variants(table, &|_| true)?;
        let (target, mut platforms) = (table.target(), platforms(table.target()));
        // A table serves an architecture of another width only if its rules ask which one they are for.
        let tells_apart = |platform: &Platform| {
            let mut asked = rules.iter().flat_map(|rule| features(table, rule));
            asked.any(|feature| platform.fixed.contains(&feature))
        };
        if !platforms.iter().any(tells_apart) {
            platforms.sort_by_key(|platform| platform.pointer_bits != target.pointer_bits());
            platforms.truncate(1);
            platforms.iter_mut().for_each(|platform| platform.pointer_bits = target.pointer_bits());
        }
        Ok(Selection { table, rules, meanings, platforms })
    }

    pub(super) fn prove(
        &self,
        prover: &Prover,
        rule: &Rule,
        session: &mut Session<'_>,
    ) -> Result<Findings, Error> {
        let (strategies, findings) = Default::default();
        let mut attempt = Attempt { selection: self, prover, rule, session, strategies, findings };
        match self.platforms.iter().try_for_each(|platform| attempt.on(platform)) {
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::Unsupported(reason)) => attempt.findings.obstacle = Some(reason),
            _ => {}
        }
        Ok(attempt.findings)
    }
}

/// The features that turn a rule on or off.
fn features<'a>(table: &'a Table, rule: &'a Rule) -> impl Iterator<Item = Feature> {
    let tests = rule.checks.iter().filter_map(|check| match *check {
        Check::Features { test } => Some(&table.exprs()[usize::from(test.0)]),
        _ => None,
    });
    tests.flat_map(|test| test.features())
}

struct Attempt<'a, 's> {
    selection: &'a Selection<'a>,
    prover: &'a Prover,
    rule: &'a Rule,
    session: &'a mut Session<'s>,
    strategies: Strategies,
    findings: Findings,
}

impl<'a> Attempt<'a, '_> {
    fn on(&mut self, platform: &Platform) -> Step {
        let (Selection { table, meanings, platforms, .. }, checks) =
            (self.selection, &*self.rule.checks);
        let (target, has_one_mode) = (table.target(), platforms.len() == 1);
        let stated = Stated { meanings, target, pointer_bits: platform.pointer_bits, has_one_mode };
        if checks.iter().any(
            |it| matches!(it, Check::Type { ty, .. } | Check::Shape { ty, .. } if ty.is_vector()),
        ) {
            return unsupported(FOR_VECTORS);
        }
        if let Some(&Check::Intrinsic { intrinsic, .. }) =
            checks.iter().find(|it| matches!(it, Check::Intrinsic { .. }))
        {
            return unsupported(format!(
                "{} has no stated meaning",
                target.intrinsic_name(intrinsic).unwrap_or("its intrinsic")
            ));
        } else if !self.is_on(platform) {
            return Ok(());
        }
        for shape in Shape::all_with(checks, &|opcode| stated.operands(opcode))? {
            let mut classes = Classes::new(&shape, checks);
            classes.selects = true;
            let typings = types::typings(&classes, checks, stated)?;
            self.refuse_rust()?;
            for typing in typings {
                if self.findings.counterexample.is_some() {
                    return Ok(());
                }
                let instance = Instance { classes: &classes, typing: &typing };
                let outcome = match self.all_cases(instance, platform, stated, Effort::Glance) {
                    Err(Stop::Timeout) => self.all_cases(instance, platform, stated, Effort::Full),
                    outcome => outcome,
                };
                match outcome {
                    Err(Stop::NoMatch) => {}
                    Err(Stop::Timeout) => {
                        self.findings.fails_when_narrow = true;
                        self.findings.timed_out.insert(typing);
                        return Ok(());
                    }
                    Err(stop) => return Err(stop),
                    Ok(None) => _ = self.findings.proved.insert(typing),
                    Ok(found) => self.findings.counterexample = found,
                }
            }
        }
        Ok(())
    }

    /// Whether the rule's tests of features can hold on `platform`, as far as that shows without a solver.
    fn is_on(&mut self, platform: &Platform) -> bool {
        let exprs = &self.selection.table.exprs();
        self.rule.checks.iter().all(|check| match *check {
            Check::Features { test } => {
                let test = &exprs[usize::from(test.0)];
                test.holds(&platform.features)
                    || test.features().any(|it| !platform.fixed.contains(&it))
            }
            _ => true,
        })
    }

    fn hook_name(&self, hook: gisel_bytecode::HookId) -> String {
        format!("it needs Rust, for `{}`", self.selection.table.hooks()[usize::from(hook.0)].name)
    }

    /// A predicate in Rust is no obstacle if the rule is right whatever that says. But only Rust knows
    /// which symbols an instruction can reach.
    fn refuse_rust(&self) -> Step {
        let (checks, commit) = (&*self.rule.checks, &self.rule.commit);
        let of_symbol =
            RulePath { checks, commit }.root().is_some_and(|it| it.family() == Family::Address);
        let needed =
            checks.iter().filter(|check| of_symbol || !matches!(check, Check::Hook { .. }));
        let mut hooks =
            needed.filter_map(Check::hook).chain(commit.template.iter().flat_map(|it| it.hooks()));
        hooks.next().map_or(Ok(()), |hook| unsupported(self.hook_name(hook)))
    }

    fn all_cases(
        &mut self,
        instance: Instance<'_>,
        platform: &Platform,
        stated: Stated<'a>,
        effort: Effort,
    ) -> Step<Option<Counterexample>> {
        let (mut pending, mut result) = (vec![Vec::new()], Err(Stop::NoMatch));
        while let Some(script) = pending.pop() {
            let mut cases = Cases::of(script);
            match term::scope(|| self.refute(instance, platform, stated, &mut cases, effort)) {
                Err(Stop::NoMatch) => {}
                Ok(None) => result = Ok(None),
                other => return other,
            }
            pending.append(&mut cases.pending);
        }
        result
    }

    fn refute(
        &mut self,
        instance: Instance<'_>,
        platform: &Platform,
        stated: Stated<'a>,
        cases: &mut Cases,
        effort: Effort,
    ) -> Step<Option<Counterexample>> {
        self.session.time_left = match effort {
            Effort::Glance => self.prover.time_limit / 2,
            Effort::Full => self.prover.time_limit * super::budget::NARROW_PATIENCE,
        };
        let (table, rule, no) = (self.selection.table, self.rule, Term::truth(false));
        let needs_rust = rule.checks.iter().find_map(Check::hook).map(|hook| self.hook_name(hook));
        // A target is little-endian, but for a rule that asks.
        let order = stated.target.feature("big-endian");
        let big_endian =
            if features(table, rule).any(|it| Some(it) == order) { Term::any_truth() } else { no };
        let environment = Environment {
            big_endian,
            low_bit_booleans: [no; 2],
            all_ones_booleans: [no, !no],
            ..Environment::any()
        };
        let mut matched =
            Match::new(table, instance, environment, Inputs::Fixed, self.session, cases);
        let fixed =
            platform.fixed.iter().map(|&it| (it, Term::truth(platform.features.contains(it))));
        let known = fixed.chain(order.map(|order| (order, big_endian)));
        matched.answers.extend(known.map(|(feature, answer)| (Question::Feature(feature), answer)));
        meaning::attach(&mut matched.program, stated);
        matched.assume_checks(&Vec::from_iter(
            rule.checks.iter().filter(|it| it.hook().is_none()).cloned(),
        ))?;
        if effort == Effort::Full {
            narrow_constants(&mut matched)?;
        }
        let built = operands::render(&mut matched, &rule.commit.actions())?;
        let comparison = goals::compare(&mut matched, &built, stated)?;

        let (session, wanted) = (&mut *matched.session, comparison.wanted());
        let mut claim = comparison.claim(false);
        if !claim.is_possible(session)? {
            return Err(Stop::NoMatch);
        }
        let mut model = None;
        if effort == Effort::Full && matched.cases.script.is_empty() {
            model = try_samples(&claim, &matched.program, &wanted, session);
        }
        if model.is_none() {
            model = claim.refute(&wanted, session, &mut self.strategies)?;
        }
        if let (None, Some(encoding)) = (&model, &comparison.encoding) {
            claim = encoding.clone();
            model = claim.refute(&wanted, session, &mut self.strategies)?;
        }
        if model.is_none() {
            claim = comparison.claim(true);
            model = claim.refute(&wanted, session, &mut self.strategies)?;
            let served = Claim {
                assumed: [&claim.assumed[..], &[comparison.is_ordered]].concat(),
                ..Claim::default()
            };
            if model.is_some() && served.is_possible(session)? {
                return unsupported(
                    "it also takes atomic accesses that need fences or a single instruction; GIMemOrdering leaves those out",
                );
            }
        }
        let Some(model) = model else { return declared::expect(&built, stated).map(|()| None) };
        if is_outranked(&self.selection.rules, rule, instance) {
            return Err(Stop::NoMatch);
        } else if let Some(reason) = needs_rust {
            return unsupported(reason);
        }
        session.time_left = self.prover.time_limit;
        let touched =
            matched.program.touches(Side::Original).iter().map(|it| it.address.is(0x1000));
        let preferred = Vec::from_iter(touched.chain(replay::preferences(&matched.program)));
        let model = claim.tidy(model, &preferred, &wanted, session);
        example::counterexample(&matched.program, rule, &built, &comparison, &model, stated)
            .map(Some)
    }
}

/// Whether a higher rule takes all that `rule` matches at these types, which `rule` leaves open. It
/// does if each of its checks is one of `rule`'s, or asks for one of the types.
fn is_outranked(all: &[Rule], rule: &Rule, Instance { classes, typing }: Instance<'_>) -> bool {
    let records = Vec::from_iter(rule.checks.iter().filter_map(Check::records));
    let type_at = |at| classes.shape().at(at).map(|id| classes.operand_type(typing, id));
    let takes_all = |higher: &Rule| {
        let (mut slots, mut is_narrower) = (vec![Slot::ROOT], false);
        let is_implied = |check: &Check| {
            let mut check = check.clone();
            check.for_each_slot(&mut |slot| *slot = slots[usize::from(slot.0)]);
            if let Some(at) = check.records().and_then(|at| records.iter().position(|&it| it == at))
            {
                slots.push(Slot(at as u8 + 1));
            }
            let is_typed = match check {
                _ if rule.checks.contains(&check) => return true,
                Check::Type { at, ty } => type_at(at).is_some_and(|it| it.key() == ty.key()),
                Check::Shape { at, ty } => {
                    type_at(at).is_some_and(|it| it.shape_key() == ty.shape_key())
                }
                _ => false,
            };
            is_narrower |= is_typed;
            is_typed
        };
        higher.checks.iter().all(is_implied)
            && is_narrower
            && higher.commit.template.iter().all(|it| it.hooks().next().is_none())
    };
    let root = RulePath { checks: &rule.checks, commit: &rule.commit }.root();
    let rivals = all.iter().filter(|other| other.source.rank < rule.source.rank);
    rivals
        .filter(|it| RulePath { checks: &it.checks, commit: &it.commit }.root() == root)
        .any(takes_all)
}
