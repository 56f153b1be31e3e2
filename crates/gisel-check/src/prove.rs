//! Proves rules with an SMT solver, from the table that runs them.
//!
//! ```no_run
//! use gisel_check::prove::{Prover, Solver, Verdict};
//! use gisel_combine::Helpers;
//! use gisel_compiler::{Options, compile_file};
//!
//! let table = compile_file("rules.td", &Options::new().combiner(""))?.table;
//! for proof in Prover::new(Solver::find()?).table(&table, &Helpers::library())? {
//!     assert_eq!(proof.verdict, Verdict::Proved, "{proof}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// A rule's checks give its `shape`s, and each of those has `typing`s. At one typing, `matched` turns
// the checks into assumptions about a `program`, and `plan` adds what the actions build. Both
// sides are run on `term`s by `execution`, from which `combine` makes a `claim` for the `solver`. A model against
// the claim goes to `replay`. `attempt` leads one variant of a rule through all of that.
mod attempt;
mod budget;
mod claim;
mod combine;
mod exact;
mod example;
mod execution;
mod expr;
mod facts;
mod float;
mod formula;
mod integer;
mod matched;
mod memory;
mod parts;
mod plan;
mod program;
mod replay;
mod report;
mod select;
mod shape;
mod simplify;
mod smtlib;
mod solver;
mod term;
#[cfg(test)]
mod tests;
mod typing;
mod wellformed;

pub use report::{Error, Proof, Verdict, typing_text};
pub use solver::{Asked, Solver};

use crate::catalog::{Catalog, Rule, sources_of};
use attempt::Attempt;
use budget::TooHard;
use gisel_bytecode::{Check, Meanings, RuleSource};
use gisel_vm::{Bind, RuleId, Table, TableKind};
use report::Findings;
use rustc_hash::{FxHashMap, FxHashSet};
use select::Selection;
use solver::Pool;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{sync::Arc, sync::mpsc, thread, time::Duration};

/// Proves rules.
#[derive(Clone, Debug)]
pub struct Prover {
    solver: Solver,
    time_limit: Duration,
    jobs: usize,
    all_types: bool,
    meanings: Option<Arc<Meanings>>,
}

/// What [`Prover::each`] tells as it goes.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress {
    /// So many of all the rules' variants are done.
    Variants {
        /// Those that are done.
        done: usize,
        /// All of them.
        total: usize,
    },
    /// The solver has answered a query, or has run out of time.
    Asked(Asked),
    /// The next rule is done. They come in the order in which the table tries them.
    Rule(Box<Proof>),
}

impl Prover {
    /// The default of [`Prover::time_limit`].
    pub const TIME_LIMIT: Duration = Duration::from_secs(1);

    /// A prover with the default settings.
    pub fn new(solver: Solver) -> Prover {
        Prover { solver, time_limit: Prover::TIME_LIMIT, jobs: 0, all_types: false, meanings: None }
    }

    /// Sets how long the solver may take over a rule at one choice of types. The narrowest types get
    /// thirty times as long. Once a width has run out of time, it and each greater one get an eighth.
    #[must_use]
    pub fn time_limit(self, time_limit: Duration) -> Prover {
        Prover { time_limit: time_limit.min(Duration::from_secs(1 << 24)), ..self }
    }

    /// Sets how many solvers run at once. The default, 0, is one for each core.
    #[must_use]
    pub fn jobs(self, jobs: usize) -> Prover {
        Prover { jobs, ..self }
    }

    /// Sets whether a rule with several types is proved at every combination of widths. By default
    /// each pair of widths and each order of them is.
    #[must_use]
    pub fn all_types(self, all_types: bool) -> Prover {
        Prover { all_types, ..self }
    }

    /// Sets what the target's instructions do, for selection rules. By default it is what their table
    /// states; `gisel::meanings` adds the bundled meanings to that.
    #[must_use]
    pub fn meanings(self, meanings: Meanings) -> Prover {
        Prover { meanings: Some(meanings.into()), ..self }
    }

    /// Proves every rule of `table`, as it runs with `hooks`. Those of them that are sub-rules are seen through.
    pub fn table(&self, table: &Table, hooks: &dyn Bind) -> Result<Vec<Proof>, Error> {
        self.collect(table, hooks, &|_| true)
    }

    /// Proves the rules of one name.
    pub fn rule(&self, table: &Table, hooks: &dyn Bind, name: &str) -> Result<Proof, Error> {
        let sources = table.sources().map_err(Error::Load)?.unwrap_or_default();
        let is_named = |rule| sources.rule(rule).is_some_and(|source| source.name == name);
        self.collect(table, hooks, &is_named)?.pop().ok_or_else(|| Error::NoSuchRule(name.into()))
    }

    fn collect(
        &self,
        table: &Table,
        hooks: &dyn Bind,
        wanted: &dyn Fn(RuleId) -> bool,
    ) -> Result<Vec<Proof>, Error> {
        let mut proofs = Vec::new();
        self.each(table, hooks, wanted, &mut |progress| {
            if let Progress::Rule(proof) = progress {
                proofs.push(*proof);
            }
            ControlFlow::Continue(())
        })?;
        Ok(proofs)
    }

    /// Proves the rules that are `wanted`, for as long as `tell` says to go on.
    pub fn each(
        &self,
        table: &Table,
        hooks: &dyn Bind,
        wanted: &dyn Fn(RuleId) -> bool,
        tell: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if !matches!(table.kind(), TableKind::Combine | TableKind::Select) {
            return Err(Error::Kind);
        }
        let table = &hooks.specified(table);
        let selects = table.kind() == TableKind::Select;
        let selection =
            &selects.then(|| Selection::new(table, self.meanings.as_deref())).transpose()?;
        let variants = variants(table, wanted)?;
        for proof in lost(table, &variants, wanted)? {
            if tell(Progress::Rule(proof.into())).is_break() {
                return Ok(());
            }
        }
        let (pool, next, total) = (Pool::new(&self.solver), AtomicUsize::new(0), variants.len());
        let too_hard =
            &FxHashMap::from_iter(variants.iter().map(|it| (&it.source.name, TooHard::default())));
        let jobs = match self.jobs {
            0 => thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs,
        };
        thread::scope(|scope| {
            let (results, received) = mpsc::channel();
            for results in std::iter::repeat_n(results, jobs.min(total)) {
                let (mut session, next, variants) = (pool.session(), &next, &variants);
                // A thread ends once nothing listens to it.
                scope.spawn(move || {
                    let pending = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    let prove = |at: usize| {
                        let (rule, too_hard) =
                            (&variants[at], &too_hard[&variants[at].source.name]);
                        session.rule = rule.id();
                        match selection {
                            Some(selection) => (at, selection.prove(self, rule, &mut session)),
                            None => (at, Attempt::run(self, table, rule, &mut session, too_hard)),
                        }
                    };
                    pending
                        .take_while(|&at| at < total)
                        .map(prove)
                        .all(|it| results.send(it).is_ok())
                });
            }
            let (mut waiting, mut first, mut findings) =
                (FxHashMap::default(), 0, Findings::default());
            for (done, (at, found)) in (1..).zip(received) {
                waiting.insert(at, found?);
                let mut news = Vec::from_iter(pool.take_asked().into_iter().map(Progress::Asked));
                news.push(Progress::Variants { done, total });
                while let Some(found) = waiting.remove(&first) {
                    let source = &variants[first].source;
                    if !selects {
                        findings.note_case(&source.pattern, found.has_matched());
                    }
                    findings.add(found);
                    first += 1;
                    if variants.get(first).is_none_or(|next| next.source.name != source.name) {
                        let proof = std::mem::take(&mut findings)
                            .into_proof(source.name.clone(), source.location.clone());
                        news.push(Progress::Rule(proof.into()));
                    }
                }
                if news.into_iter().try_for_each(&mut *tell).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }
}

/// The rules that are `wanted` in the order in which they are tried, but with those of one name together.
fn variants(table: &Table, wanted: &dyn Fn(RuleId) -> bool) -> Result<Vec<Rule>, Error> {
    let (sources, mut rules) = (sources_of(table).map_err(Error::Load)?, Vec::new());
    table.for_each_rule(|rule| {
        // A case of a sub-rule is proved wherever it is called.
        let is_case = rule.checks.iter().any(|check| matches!(check, Check::Defines { .. }));
        if let Some(source) = sources.rule(rule.id()).filter(|_| !is_case && wanted(rule.id())) {
            rules.push(Rule {
                index: rules.len(),
                source: source.clone(),
                checks: rule.checks.into(),
                commit: rule.commit.clone(),
            });
        }
    });
    rules.sort_by_key(|rule| rule.source.rank);
    let mut ranks = FxHashMap::default();
    for rule in &rules {
        ranks.entry(rule.source.name.clone()).or_insert(rule.source.rank);
    }
    rules.sort_by_cached_key(|rule| (ranks[&rule.source.name], rule.source.name.clone()));
    Ok(rules)
}

/// The outcomes for the rules that are `wanted`, and of which inlining has left no variant.
fn lost(
    table: &Table,
    variants: &[Rule],
    wanted: &dyn Fn(RuleId) -> bool,
) -> Result<Vec<Proof>, Error> {
    let mut names = FxHashSet::from_iter(variants.iter().map(|it| it.source.name.clone()));
    let mut lost = Catalog::new(table).map_err(Error::Load)?.lost;
    lost.retain(|(id, source)| wanted(*id) && names.insert(source.name.clone()));
    let proof = |(_, source): (RuleId, RuleSource)| {
        let why = "it can never match, as no case of a sub-rule that it calls suits it";
        Proof::unsupported(source.name, source.location, why.into())
    };
    Ok(lost.into_iter().map(proof).collect())
}
