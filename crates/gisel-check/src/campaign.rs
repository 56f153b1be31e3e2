//! Tries a combiner on function after function, keeping those in which it fires to breed from.

use crate::chance::Chance;
use crate::eval::Settings;
use crate::generate::{Pattern, empty_function, finished, simplifications};
use crate::machines::machines;
use crate::refine::{Budget, compare};
use crate::{Counterexample, Error, Report};
use fastrand::Rng;
use gisel_combine::{Combiner, Helpers, Observer, Scratch};
use gisel_mir::Function;
use gisel_vm::{Bind, Inst, Ir, Opcode, Operand, Query, RuleId, Table, Target, Type};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Of the rewrites in one function, this many are compared with the state just before them.
const REWRITES_COMPARED: usize = 12;
/// How many functions may be tried for each that is wanted.
const TRIES_PER_FUNCTION: u32 = 8;
/// The least that are sought for each variant of a rule, unless fewer are asked for in all.
const FUNCTIONS_PER_VARIANT: u32 = 12;
/// The search for a first function in which a rule fires goes on for at least this many.
const FIRST_TRIES: u32 = 1_000;

/// Checks rules by running them. The same settings give the same results.
#[derive(Clone, Copy, Debug)]
pub struct Checker {
    pub(crate) functions: u32,
    pub(crate) inputs: u32,
    pub(crate) seed: u64,
}

impl Default for Checker {
    fn default() -> Checker {
        Checker::new()
    }
}

impl Checker {
    /// The default of [`Checker::functions`].
    pub const FUNCTIONS: u32 = 200;
    /// The default of [`Checker::inputs`].
    pub const INPUTS: u32 = 64;

    /// A checker with the default settings.
    pub fn new() -> Checker {
        Checker { functions: Checker::FUNCTIONS, inputs: Checker::INPUTS, seed: 0 }
    }

    /// Sets how many functions to seek in which a rule fires, beside the examples.
    #[must_use]
    pub fn functions(self, functions: u32) -> Checker {
        Checker { functions, ..self }
    }

    /// Sets how many inputs of a function to sample. One with up to five times as many gets all.
    #[must_use]
    pub fn inputs(self, inputs: u32) -> Checker {
        Checker { inputs, ..self }
    }

    /// Sets the seed of all that is random.
    #[must_use]
    pub fn seed(self, seed: u64) -> Checker {
        Checker { seed, ..self }
    }

    /// Checks the rules of one name alone, on targets of both byte orders. Functions are made from
    /// their patterns, and from those of `examples` in which they fire.
    pub fn rule(
        &self,
        table: &Table,
        name: &str,
        helpers: &dyn Fn() -> Helpers,
        examples: &[Function],
    ) -> Result<Report, Error> {
        let table = &helpers().completed(table);
        let sources = table.sources().ok().flatten().unwrap_or_default();
        let is_named = |rule: RuleId| sources.rule(rule).is_some_and(|source| source.name == name);
        let link = |machine| Combiner::with_rules(table, machine, helpers(), is_named);
        let combiners = machines(table.target()).into_iter().map(link);
        let combiners = combiners.collect::<Result<Vec<_>, _>>().map_err(Error::Link)?;
        let (mut patterns, mut unbound) = (Vec::new(), None);
        table.for_each_rule(|rule| {
            if is_named(rule.id()) {
                let hooks: Vec<_> =
                    rule.hooks().filter_map(|id| table.hooks().get(usize::from(id.0))).collect();
                unbound =
                    unbound.or(combiners[0].unbound_hooks().find(|hook| hooks.contains(hook)));
                patterns.extend(Pattern::of_rule(table, rule, name));
            }
        });
        if let Some(hook) = unbound {
            return Err(Error::Unbound(hook.name.clone()));
        }
        if patterns.is_empty() {
            return Err(Error::NoSuchRule(name.into()));
        }
        let target = Arc::new(table.target().clone());
        let mut campaign = Campaign::new(self, name, &target, combiners.iter().collect());
        let roots: FxHashSet<Opcode> = patterns.iter().filter_map(Pattern::root).collect();
        let has_root = |it: &&Function| it.insts().any(|inst| roots.contains(&it.opcode(inst)));
        for example in examples.iter().filter(has_root).cloned().filter_map(finished) {
            (0..combiners.len()).any(|at| campaign.try_function(example.clone(), at, true));
        }
        Ok(campaign.breed(&patterns))
    }

    /// Checks what `combiner` does to `function`, and to mutants of it.
    pub fn example(&self, combiner: &Combiner, function: &Function) -> Report {
        let mut campaign =
            Campaign::new(self, function.name(), function.shared_target(), vec![combiner]);
        let trial = campaign.compare_stages(function, 0, true);
        campaign.note(trial);
        campaign.stock.push((function.clone(), 0));
        campaign.breed(&[])
    }
}

struct Campaign<'a> {
    checker: &'a Checker,
    /// What generated functions start from.
    empty: Function,
    combiners: Vec<&'a Combiner>,
    rng: Rng,
    /// Functions in which a rule fires, each with the combiner that showed it.
    stock: Vec<(Function, usize)>,
    seen: FxHashSet<u64>,
    scratch: Scratch,
    report: Report,
}

/// Each rewrite's rule, the function before it, and the width at which it works.
#[derive(Default)]
struct Stages(Vec<(RuleId, Function, Option<u32>)>);

impl Observer<Function> for Stages {
    fn firing(&mut self, function: &Function, rule: RuleId, insts: &[Inst]) {
        if self.0.len() <= REWRITES_COMPARED {
            self.0.push((rule, function.clone(), width_of(function, insts[0])));
        }
    }
}

/// The wider lane of the first two registers of `root`, which leaves out amounts and indices. An
/// address counts only where there is nothing else.
fn width_of(function: &Function, root: Inst) -> Option<u32> {
    let types =
        function.operands(root).filter_map(Operand::reg).take(2).map(|reg| function.ty(reg));
    types.max_by_key(|ty| (!ty.is_pointer(), ty.element_bits())).map(Type::element_bits)
}

fn has_inputs(function: &Function) -> bool {
    let is_input = |inst| function.opcode(inst) == Opcode::COPY && function.reg(inst, 1).is_none();
    function.insts().any(is_input)
}

impl<'a> Campaign<'a> {
    fn new(
        checker: &'a Checker,
        name: &str,
        target: &Arc<Target>,
        combiners: Vec<&'a Combiner>,
    ) -> Self {
        Campaign {
            checker,
            empty: empty_function(target.clone()),
            combiners,
            rng: Rng::with_seed(
                name.bytes()
                    .fold(checker.seed, |seed, byte| seed.wrapping_mul(131) ^ u64::from(byte)),
            ),
            stock: Vec::new(),
            seen: FxHashSet::default(),
            scratch: Scratch::new(),
            report: Report::default(),
        }
    }

    fn breed(mut self, patterns: &[Pattern]) -> Report {
        // A rule with many cases needs some functions for each.
        let functions = self
            .checker
            .functions
            .max(self.checker.functions.min(FUNCTIONS_PER_VARIANT) * patterns.len() as u32);
        let (wanted, founders) = (self.report.fired + functions, self.stock.len());
        let tries = functions.saturating_mul(TRIES_PER_FUNCTION);
        let no_pattern = Pattern::default();
        for tried in 0..tries.max(FIRST_TRIES) {
            let enough = self.report.fired >= wanted || tried >= tries && !self.stock.is_empty();
            if enough || self.report.counterexample.is_some() {
                break;
            }
            let mut combiner = self.rng.usize(..self.combiners.len());
            let pattern = self.rng.choice(patterns).unwrap_or(&no_pattern);
            let function = if !patterns.is_empty() && (self.stock.is_empty() || self.rng.bool()) {
                pattern.fill(&self.empty, Some(self.combiners[combiner].rewriter()), &mut self.rng)
            } else {
                // Going back to the examples keeps the functions small and near to the rule.
                let among =
                    if founders > 0 && self.rng.one_in(3) { founders } else { self.stock.len() };
                // One that has no inputs tests little, unless the rule takes only such.
                let drawn = [(); 3].map(|()| &self.stock[self.rng.usize(..among)]);
                let (parent, same) =
                    drawn.into_iter().find(|it| has_inputs(&it.0)).unwrap_or(drawn[0]);
                combiner = if self.rng.bool() { *same } else { combiner };
                pattern.mutant(parent, self.rng.u64(..))
            };
            if let Some(function) = function {
                self.try_function(function, combiner, false);
            }
        }
        self.report
    }

    /// Gives whether a rule fired.
    fn try_function(&mut self, function: Function, combiner: usize, is_example: bool) -> bool {
        if !self.seen.insert(FxBuildHasher.hash_one((function.to_string(), combiner))) {
            return false;
        }
        let mut trial = self.compare_stages(&function, combiner, is_example);
        if trial.counterexample.is_some() {
            trial = self.shrink(function.clone(), combiner, trial);
        }
        let fired = trial.fired > 0;
        // A function that is undefined on every input tells nothing, nor would most of its mutants.
        if trial.inputs > 0 || fired && self.stock.is_empty() {
            self.stock.push((function, combiner));
        }
        self.note(trial);
        fired
    }

    fn note(&mut self, trial: Report) {
        let report = &mut self.report;
        report.fired += trial.fired;
        report.exhausted += trial.exhausted;
        report.sampled += trial.sampled;
        report.inputs += trial.inputs;
        report.widths.extend(trial.widths);
        report.exhausted_widths.extend(trial.exhausted_widths);
        report.undecided += trial.undecided;
        report.counterexample = report.counterexample.take().or(trial.counterexample);
    }

    /// Takes away what the fault does not need.
    fn shrink(&mut self, mut function: Function, combiner: usize, mut trial: Report) -> Report {
        'smaller: loop {
            for simpler in simplifications(&function) {
                let again = self.compare_stages(&simpler, combiner, true);
                if again.counterexample.is_some() {
                    (function, trial) = (simpler, again);
                    continue 'smaller;
                }
            }
            return trial;
        }
    }

    fn compare_stages(&mut self, function: &Function, combiner: usize, thorough: bool) -> Report {
        let combiner = self.combiners[combiner];
        let (mut result, mut stages) = (function.clone(), Stages::default());
        let combine = || combiner.combine_observed(&mut result, &mut self.scratch, &mut stages);
        let outcome = catch_unwind(AssertUnwindSafe(combine));
        let mut trial = Report { fired: u32::from(!stages.0.is_empty()), ..Report::default() };
        let last_rule = stages.0.last().map(|stage| stage.0);
        let failure = match outcome {
            Err(_) => {
                self.scratch = Scratch::new();
                Some(("the combiner panics".into(), None))
            }
            Ok(Err(error)) => Some((error.to_string(), None)),
            Ok(Ok(_)) if stages.0.is_empty() => None,
            Ok(Ok(_)) => result.verify().err().map(|error| {
                (format!("the result is malformed: {}", error.message()), Some(result.clone()))
            }),
        };
        if let Some((cause, rewritten)) = failure {
            let (original, options) = (function.clone(), Vec::new());
            trial.counterexample =
                Some(Counterexample { rule: last_rule, cause, original, rewritten, options });
            return trial;
        }

        let answers = combiner.lowering();
        let settings = Settings {
            big_endian: answers.is_big_endian(),
            vscale: self.rng.pick(&[1, 2, 2, 4]),
            scalar_booleans: answers.booleans(false),
            vector_booleans: answers.booleans(true),
            ..Settings::default()
        };
        let samples = u64::from(self.checker.inputs) * if thorough { 2 } else { 1 };
        let budget = Budget { every: 5 * samples, samples, steps: 200 * samples.max(32) };
        // One rewrite at a time, since each may use all the freedom that undef leaves it.
        let mut exhausted = true;
        for (at, (rule, original, width)) in stages.0.iter().enumerate().take(REWRITES_COMPARED) {
            let rewritten = stages.0.get(at + 1).map_or(&result, |next| &next.1);
            let found = compare(original, rewritten, settings, None, budget, &mut self.rng);
            exhausted &= found.exhausted;
            trial.inputs += found.agreed;
            trial.widths.extend(width.filter(|_| found.agreed > 0));
            trial.undecided += found.undecided;
            if let Some((cause, options)) = found.fault {
                let (original, rewritten) = (original.clone(), Some(rewritten.clone()));
                trial.counterexample =
                    Some(Counterexample { rule: Some(*rule), cause, original, rewritten, options });
                return trial;
            }
        }
        if exhausted {
            trial.exhausted_widths = trial.widths.clone();
        }
        if trial.inputs > 0 {
            *if exhausted { &mut trial.exhausted } else { &mut trial.sampled } = 1;
        }
        trial
    }
}
