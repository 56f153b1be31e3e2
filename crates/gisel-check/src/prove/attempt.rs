//! Proves one variant of a rule, typing by typing.

use super::budget::{Budget, NARROW_PATIENCE, TooHard};
use super::claim::{Claim, Strategies};
use super::execution::Environment;
use super::matched::{Cases, Match};
use super::program::Inputs;
use super::replay::{self, NoReplay};
use super::report::Findings;
use super::shape::Shape;
use super::solver::{Session, Step, Stop, unsupported};
use super::typing::{Classes, Coverage, WIDTHS, other_widths, widest};
use super::{Prover, combine, term};
use crate::Counterexample;
use crate::catalog::Rule;
use crate::eval::Number;
use gisel_bytecode::{RulePath, Table};
use gisel_ir::Type;

/// How many models may fail to give a counterexample before the search for one ends.
const REPLAYS: u32 = 6;
const LEANS: &str = "it leans on `reassoc`, `contract`, `arcp` or `afn`";

/// What was found at one typing.
pub(super) enum Finding {
    Holds,
    Wrong(Box<Counterexample>),
    /// The solver has a model against the rule, but that gave no counterexample.
    Doubtful(&'static str),
}

/// One typing of a shape.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub(super) classes: &'a Classes<'a>,
    pub(super) typing: &'a [Type],
}

pub(super) struct Attempt<'a, 's> {
    pub(super) prover: &'a Prover,
    pub(super) table: &'a Table,
    pub(super) rule: &'a Rule,
    pub(super) session: &'a mut Session<'s>,
    pub(super) strategies: Strategies,
    too_hard: &'a TooHard,
    findings: Findings,
    doubts: u32,
}

impl<'a, 's> Attempt<'a, 's> {
    pub(super) fn run(
        prover: &'a Prover,
        table: &'a Table,
        rule: &'a Rule,
        session: &'a mut Session<'s>,
        too_hard: &'a TooHard,
    ) -> Result<Findings, super::Error> {
        let (strategies, findings) = Default::default();
        let mut attempt =
            Attempt { prover, table, rule, session, strategies, too_hard, findings, doubts: 0 };
        match attempt.all_shapes() {
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::Unsupported(reason)) => attempt.findings.obstacle = Some(reason),
            _ => {}
        }
        Ok(attempt.findings)
    }

    fn all_shapes(&mut self) -> Step {
        let Rule { checks, commit, .. } = self.rule;
        if let Some(hook) = (RulePath { checks, commit }).hooks().next() {
            return unsupported(format!(
                "it needs Rust, for `{}`",
                self.table.hooks()[usize::from(hook.0)].name
            ));
        }
        if self.too_hard.is_given_up() {
            return unsupported(LEANS);
        }
        let shapes = Shape::all(checks)?;
        for widths in [WIDTHS, &other_widths(self.table, checks)] {
            let is_needed = !self.findings.has_matched();
            for shape in shapes.iter().filter(|_| is_needed) {
                if self.findings.counterexample.is_none() && self.doubts < REPLAYS {
                    self.all_typings(&Classes::new(shape, checks), widths)?;
                }
            }
        }
        Ok(())
    }

    fn all_typings(&mut self, classes: &Classes<'_>, widths: &[u32]) -> Step {
        let (mut coverage, mut budget) =
            (Coverage::default(), Budget::new(self.prover.time_limit, self.too_hard));
        for typing in classes.typings(widths, self.table.target().pointer_bits()) {
            let (traits, width) = (classes.traits(&typing), widest(&typing).max(8));
            if !self.prover.all_types && traits.iter().all(|it| coverage.contains(it)) {
                continue;
            }
            let allowed = budget.allow(width);
            self.session.time_left = allowed;
            let found = self.all_cases(Instance { classes, typing: &typing });
            let is_late = matches!(found, Err(Stop::Timeout));
            match found {
                Err(Stop::NoMatch) => continue,
                Err(Stop::Timeout) => {
                    self.findings.fails_when_narrow |= budget.is_narrowest();
                    self.findings.timed_out.insert(typing);
                }
                Err(stop) => return Err(stop),
                Ok(Finding::Holds) => _ = self.findings.proved.insert(typing),
                Ok(Finding::Wrong(counterexample)) => {
                    self.findings.counterexample = Some(*counterexample);
                    return Ok(());
                }
                Ok(Finding::Doubtful(reason)) => {
                    let types = super::report::typing_text(&typing);
                    self.findings.obstacle.get_or_insert(format!("at {types}, {reason}"));
                    self.doubts += 1;
                    if self.doubts >= REPLAYS {
                        return Ok(());
                    }
                }
            }
            budget.charge(allowed.saturating_sub(self.session.time_left), is_late);
            coverage.extend(traits);
        }
        Ok(())
    }

    fn all_cases(&mut self, instance: Instance<'_>) -> Step<Finding> {
        let (mut pending, mut result) = (vec![Vec::new()], Err(Stop::NoMatch));
        while let Some(script) = pending.pop() {
            let mut cases = Cases::of(script);
            match term::scope(|| self.combine(instance, &mut cases)) {
                Err(Stop::NoMatch) => {}
                Ok(Finding::Holds) => result = Ok(Finding::Holds),
                other => return other,
            }
            pending.append(&mut cases.pending);
        }
        result
    }

    /// Decides one case of a combine rule.
    fn combine(&mut self, instance: Instance<'_>, cases: &mut Cases) -> Step<Finding> {
        let (finding, reads_twice) = self.refute(instance, cases, Inputs::Sets)?;
        if matches!(finding, Finding::Holds) || !reads_twice {
            return Ok(finding);
        }
        // A counterexample reads best without undef, or else with undef as it is.
        for (inputs, patience) in [(Inputs::Fixed, NARROW_PATIENCE), (Inputs::Undef, 1)] {
            self.session.time_left = self.prover.time_limit * patience;
            let script: Vec<Number> = cases.script.clone();
            if let Ok((wrong @ Finding::Wrong(_), _)) =
                self.refute(instance, &mut Cases::of(script), inputs)
            {
                return Ok(wrong);
            }
        }
        Ok(finding)
    }

    fn refute(
        &mut self,
        instance: Instance<'_>,
        cases: &mut Cases,
        inputs: Inputs,
    ) -> Step<(Finding, bool)> {
        let Rule { checks, commit, .. } = self.rule;
        let mut matched =
            Match::new(self.table, instance, Environment::any(), inputs, self.session, cases);
        matched.assume_checks(checks)?;
        let rewrite = combine::translate(&mut matched, checks, &commit.actions())?;
        if matched.session.time_left.is_zero() {
            return Err(Stop::Timeout);
        }
        let (claim, wanted, session) =
            (&rewrite.claim, replay::wanted(&rewrite), &mut *matched.session);
        if !claim.is_possible(session)? {
            return Err(Stop::NoMatch);
        }
        let Some(model) = claim.refute(&wanted, session, &mut self.strategies)? else {
            let assumed = [&claim.assumed[..], &[rewrite.adds_freedom]].concat();
            if !rewrite.adds_freedom.is_false()
                && (Claim { assumed, ..Claim::default() }).is_possible(session)?
            {
                return unsupported(
                    "it adds `reassoc`, `contract`, `arcp` or `afn` where no matched instruction has it",
                );
            }
            return Ok((Finding::Holds, false));
        };
        session.time_left = self.prover.time_limit * NARROW_PATIENCE;
        let model = claim.tidy(model, &replay::preferences(&matched.program), &wanted, session);
        let finding = match replay::counterexample(&matched, commit.rule, &rewrite, &model) {
            Ok(counterexample) => Finding::Wrong(counterexample.into()),
            Err(NoReplay::Relaxed) => {
                self.too_hard.give_up();
                return unsupported(LEANS);
            }
            Err(NoReplay::Failed) => Finding::Doubtful(
                "the solver finds a difference that the combiner and the evaluator could not be made to show",
            ),
        };
        Ok((finding, matched.program.reads_twice()))
    }
}
