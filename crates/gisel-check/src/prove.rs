//! Proves rules with an SMT solver, from the table that runs them.
//!
//! ```no_run
//! use gisel_check::prove::{Prover, Solver, Verdict};
//! use gisel_compiler::{Options, compile_file};
//!
//! let table = compile_file("rules.td", &Options::new().combiner(""))?.table;
//! for proof in Prover::new(Solver::find()?).table(&table)? {
//!     assert_eq!(proof.verdict, Verdict::Proved, "{proof}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// A rule's checks give its `shape`s, and each of those has `typing`s. At one typing, `matched` turns
// the checks into assumptions about a `program`, and `combine` adds what the actions build. Both
// sides are run on `term`s by `execution`, which gives a `claim` for the `solver`. A model against
// the claim goes to `replay`. `attempt` leads one variant of a rule through all of that.
mod attempt;
mod claim;
mod combine;
mod execution;
mod expr;
#[allow(dead_code)]
mod facts;
mod float;
mod integer;
#[allow(dead_code)]
mod matched;
mod memory;
mod parts;
mod program;
mod replay;
mod report;
mod shape;
mod simplify;
mod smtlib;
mod solver;
mod term;
mod typing;
mod wellformed;

pub use report::{Error, Proof, Verdict, typing_text};
pub use solver::Solver;

use crate::catalog::{Catalog, Rule};
use attempt::Attempt;
use gisel_vm::{RuleId, Table, TableKind};
use report::Findings;
use rustc_hash::FxHashMap;
use solver::Pool;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{sync::mpsc, thread, time::Duration};

/// Proves rules.
#[derive(Clone, Debug)]
pub struct Prover {
    solver: Solver,
    time_limit: Duration,
    jobs: usize,
    all_types: bool,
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
    /// The next rule is done. They come in the order in which the table tries them.
    Rule(Box<Proof>),
}

impl Prover {
    /// The default of [`Prover::time_limit`].
    pub const TIME_LIMIT: Duration = Duration::from_secs(5);

    /// A prover with the default settings.
    pub fn new(solver: Solver) -> Prover {
        Prover { solver, time_limit: Prover::TIME_LIMIT, jobs: 0, all_types: false }
    }

    /// Sets how long the solver may take over a rule at one choice of types. The narrowest types get
    /// ten times as long, and those wider than one that has run out of time get an eighth.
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

    /// Proves every rule of `table`.
    pub fn table(&self, table: &Table) -> Result<Vec<Proof>, Error> {
        self.collect(table, &|_| true)
    }

    /// Proves the rules of one name.
    pub fn rule(&self, table: &Table, name: &str) -> Result<Proof, Error> {
        let sources = table.sources().map_err(Error::Load)?.unwrap_or_default();
        let is_named = |rule| sources.rule(rule).is_some_and(|source| source.name == name);
        self.collect(table, &is_named)?.pop().ok_or_else(|| Error::NoSuchRule(name.into()))
    }

    fn collect(&self, table: &Table, wanted: &dyn Fn(RuleId) -> bool) -> Result<Vec<Proof>, Error> {
        let mut proofs = Vec::new();
        self.each(table, wanted, &mut |progress| {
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
        wanted: &dyn Fn(RuleId) -> bool,
        tell: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if table.kind() != TableKind::Combine {
            return Err(Error::Kind);
        }
        let catalog = Catalog::new(table).map_err(Error::Load)?;
        let variants = by_name(catalog.rules.iter().filter(|rule| wanted(rule.id())).collect());
        let (pool, next, total) = (Pool::new(&self.solver), AtomicUsize::new(0), variants.len());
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
                    let prove =
                        |at: usize| (at, Attempt::run(self, table, variants[at], &mut session));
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
                let mut news = vec![Progress::Variants { done, total }];
                while let Some(found) = waiting.remove(&first) {
                    let source = &variants[first].source;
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

/// `rules` in the order in which they are tried, but with those of one name together.
fn by_name(mut rules: Vec<&Rule>) -> Vec<&Rule> {
    rules.sort_by_key(|rule| rule.source.rank);
    let mut ranks = FxHashMap::default();
    for &rule in &rules {
        ranks.entry(&rule.source.name).or_insert(rule.source.rank);
    }
    rules.sort_by_key(|&rule| (ranks[&rule.source.name], &rule.source.name));
    rules
}
