//! For a rule, a small MIR function that it matches.
//!
//! The [generator](crate::generate) makes candidates from the rule's pattern, the plainest first and
//! then at random. Each is verified and given to the real selector or combiner.

mod file;
mod registers;
mod subtarget;
mod trial;

pub use file::{Witness, files};

use crate::generate::{Failure, Generator, Pattern, Style, is_sensible};
use fastrand::Rng;
use gisel_bytecode::{Check, Commit, RulePath, Sources};
use gisel_mir::Function;
use gisel_vm::{Hooks, Ir, RuleId, Table, TableKind, Target};
use registers::Registers;
use rustc_hash::FxHashSet;
use std::{fmt, ops::Range, sync::Arc};
use subtarget::{Subtarget, Subtargets};
use trial::Trial;

/// How many candidates are tried for a rule whose checks say all that it needs.
const PLAIN_TRIES: u32 = 64;
/// The same where formulas must hold, as they may want rare types.
const FORMULA_TRIES: u32 = 640;
/// How many are tried where a selection hook has to be satisfied by guessing.
const HOOKED_TRIES: u32 = 12_000;
/// The same for the helper of a combine rule, whose candidates are larger.
const HELPED_TRIES: u32 = 4000;
/// How many candidates are tried for each function that a test of a selection rule wants.
const TRIES_PER_SELECTION: u32 = 8;
/// The search ends when the rule has matched this many candidates and fired on none.
const MATCHES: u32 = 1000;

/// What a rule does with its witness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// It matches and is applied.
    Fires,
    /// It matches and wins, and one of its hooks then refuses the instruction.
    Refused,
    /// It matches, and so does this rule, which ranks higher.
    Outranked(RuleId),
    /// It passes every check that can be made, and is off for want of a hook.
    Unbound,
}

/// Why a rule has no witness.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoWitness {
    /// The table has no rule with this id.
    NoSuchRule,
    /// No features satisfy its predicates.
    Features,
    /// No constants were found that satisfy its expressions.
    Constants,
    /// No operands were found with which this formula holds, or has a value.
    Formula(String),
    /// The instructions that it describes are not valid MIR, for this reason.
    Invalid(String),
    /// It matched no candidate. It may have a hook that wants what was not tried.
    Unmatched,
}

impl fmt::Display for NoWitness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NoWitness::NoSuchRule => f.write_str("the table has no such rule"),
            NoWitness::Features => f.write_str("no features satisfy its predicates"),
            NoWitness::Constants => f.write_str("no constants were found that pass its tests"),
            NoWitness::Formula(text) => write!(f, "no operands were found that suit `{text}`"),
            NoWitness::Invalid(why) => write!(f, "what it matches is not valid MIR: {why}"),
            NoWitness::Unmatched => f.write_str("it took none of the functions that were tried"),
        }
    }
}

impl std::error::Error for NoWitness {}

impl Verdict {
    /// A sentence that says what `rule` does, such as "`a` at x.td:3 is outranked by `b` at x.td:9".
    pub fn describe(self, rule: RuleId, sources: &Sources) -> String {
        let does = match self {
            Verdict::Fires => "fires".to_owned(),
            Verdict::Refused => "is refused by its own hook".to_owned(),
            Verdict::Outranked(winner) => format!("is outranked by {}", title(winner, sources)),
            Verdict::Unbound => "is off for want of a hook".to_owned(),
        };
        format!("{} {does}", title(rule, sources))
    }
}

impl NoWitness {
    fn progress(&self) -> u8 {
        match self {
            NoWitness::Constants => 0,
            NoWitness::Formula(_) => 2,
            NoWitness::Unmatched => 3,
            _ => 1,
        }
    }

    /// A sentence that says why `rule` has no witness.
    pub fn describe(&self, rule: RuleId, sources: &Sources) -> String {
        format!("no witness for {}: {self}", title(rule, sources))
    }
}

fn title(rule: RuleId, sources: &Sources) -> String {
    match sources.rule(rule) {
        Some(source) => format!("`{}` at {}", source.name, source.location),
        None => format!("rule {}", rule.0),
    }
}

/// Finds witnesses for the rules of one table.
///
/// ```
/// use gisel::targets::TargetHooks;
/// use gisel::vm::RuleId;
/// use gisel::{BundledTarget, witness::{Verdict, Witnesses}};
///
/// let table = BundledTarget::Riscv64.table()?;
/// let witness = Witnesses::new(&table, TargetHooks::new).find(RuleId(0))?;
/// assert_eq!(witness.verdict(), Verdict::Fires);
/// println!("{witness}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Witnesses<'a, K> {
    /// Sorted by id. A rule has several variants if a library's sub-rules were inlined into it.
    rules: Vec<(Vec<Check>, Commit)>,
    /// Those of a combine table, as the name of a rule hints at what its helper wants.
    sources: Sources,
    registers: Registers,
    subtargets: Subtargets,
    trial: Trial<'a, K>,
}

/// Makes the candidates for one rule. Each depends only on its number.
struct Candidates<'a> {
    /// They take turns, and so do the subtargets.
    patterns: Vec<Pattern>,
    subtargets: Vec<Arc<Subtarget>>,
    /// Only the candidates for selection have banks and real registers.
    registers: Option<&'a Registers>,
}

impl Candidates<'_> {
    /// How many to try if no hook has to be satisfied.
    fn plain_tries(&self) -> u32 {
        if self.patterns[0].has_goals() { FORMULA_TRIES } else { PLAIN_TRIES }
    }

    fn make(&self, number: u32) -> Result<(gisel_ir::Function, &Subtarget), NoWitness> {
        let (mut function, subtarget) = self.make_with_fake_uses(number, 0)?;
        if let Some(registers) = self.registers {
            registers.assign_results(&mut function, &subtarget.features);
        }
        Ok((function, subtarget))
    }

    /// A candidate whose results go to `FAKE_USE`.
    fn make_with_fake_uses(
        &self,
        number: u32,
        seed: u64,
    ) -> Result<(gisel_ir::Function, &Subtarget), NoWitness> {
        let subtarget = &*self.subtargets[number as usize % self.subtargets.len()];
        let pattern = &self.patterns[number as usize / self.subtargets.len() % self.patterns.len()];
        let style = match number {
            0 => Style::Plainest,
            PLAIN_TRIES.. if self.registers.is_none() && !number.is_multiple_of(8) => Style::Varied,
            _ => Style::Usual,
        };
        let (mut function, rng) = (
            subtarget.empty.clone(),
            &mut Rng::with_seed(seed.rotate_left(32) ^ u64::from(number)),
        );
        let generator = Generator::new(&mut function, pattern, rng, style, subtarget.pointer_bits)
            .judged_by(pattern.has_goals().then(|| subtarget.judge()).flatten());
        let made = generator.for_subtarget(&subtarget.features, &subtarget.legal).add_rule();
        made.map_err(|failure| match failure {
            Failure::Types(opcode) => {
                let name = function.target().opcode_name(opcode).unwrap_or_default();
                NoWitness::Invalid(format!("no types were found for {name}"))
            }
            Failure::Formula(at) => NoWitness::Formula(pattern.goal(at).into()),
            Failure::Numbers => NoWitness::Constants,
            Failure::Operand => NoWitness::Unmatched,
        })?;
        if let Some(registers) = self.registers {
            registers.assign(&mut function, &subtarget.features, (number != 0).then_some(rng));
        }
        function.verify().map_err(|error| NoWitness::Invalid(error.message))?;
        let is_usable = style != Style::Varied || is_sensible(&function);
        is_usable.then_some((function, subtarget)).ok_or(NoWitness::Unmatched)
    }
}

impl<'a, K: Hooks<Function>> Witnesses<'a, K> {
    /// Prepares for `table`. `hooks` makes the selection hooks, once for each set of features.
    /// Combine rules are tried one at a time, with the bundled helpers.
    pub fn new(table: &'a Table, hooks: impl Fn(&Target) -> K + 'a) -> Self {
        let (trial, mut rules) = (Trial::new(table, Box::new(hooks)), Vec::new());
        let table = &trial.table;
        table.for_each_rule(|rule| rules.push((rule.checks.to_vec(), rule.commit.clone())));
        let is_named = table.kind() == TableKind::Combine;
        let sources = is_named.then(|| table.sources().ok()?).flatten().unwrap_or_default();
        let (registers, subtargets) = (Registers::new(table), Subtargets::new(table));
        Witnesses { rules, sources, registers, subtargets, trial }
    }

    /// Where in `rules` the variants of `rule` are.
    fn variants(&self, rule: RuleId) -> Range<usize> {
        let first = self.rules.partition_point(|it| it.1.rule < rule);
        first..self.rules.partition_point(|it| it.1.rule <= rule)
    }

    /// The best witness that is found: if possible, one on which the rule fires.
    pub fn find(&mut self, rule: RuleId) -> Result<Witness, NoWitness> {
        let exists = rule.index() < self.trial.table.rule_count();
        let mut best = Err(if exists { NoWitness::Unmatched } else { NoWitness::NoSuchRule });
        for variant in self.variants(rule) {
            let (found, rank) = (self.find_variant(variant), |it: &Result<Witness, _>| {
                it.as_ref().map(Witness::verdict).map_err(drop)
            });
            if best.is_err() || rank(&found) < rank(&best) {
                best = found;
            }
            if rank(&best) == Ok(Verdict::Fires) {
                break;
            }
        }
        best
    }

    fn find_variant(&mut self, variant: usize) -> Result<Witness, NoWitness> {
        let (rule, candidates, trial) = self.prepare(variant)?;
        let tries = match candidates.registers {
            _ if !trial.is_hooked(rule) => candidates.plain_tries(),
            Some(_) => HOOKED_TRIES,
            None => HELPED_TRIES,
        };
        let (mut best, mut matches, mut failure) = (None, 0, NoWitness::Constants);
        trial.furthest = 0;
        for number in 0..tries {
            let made = candidates.make(number);
            match made.and_then(|(function, subtarget)| trial.judge(rule, function, subtarget)) {
                Ok(verdict @ (Verdict::Fires | Verdict::Unbound)) => {
                    best = Some((number, verdict));
                    break;
                }
                Ok(verdict) => (best, matches) = (best.or(Some((number, verdict))), matches + 1),
                // The failure that came furthest says the most.
                Err(new) if new.progress() > failure.progress() => failure = new,
                Err(_) => {}
            }
            // Only a hook that reads operands may yet be satisfied by other ones.
            let is_guessable = match rule.checks.get(trial.furthest) {
                Some(Check::Hook { args, .. }) if candidates.registers.is_some() => {
                    !args.is_empty()
                }
                Some(Check::Complex { .. }) | None => true,
                _ => candidates.registers.is_none(),
            };
            let is_hopeless = best.is_none() && (failure != NoWitness::Unmatched || !is_guessable);
            if matches == MATCHES || number >= candidates.plain_tries() && is_hopeless {
                break;
            }
        }
        let (number, verdict) = best.ok_or(failure)?;
        let (mut function, subtarget) = candidates.make(number)?;
        function.set_name(&format!("rule_{}", rule.id().0));
        Ok(Witness::new(rule.id(), verdict, trial.load(function), subtarget))
    }

    /// Offers valid candidates for a witness of `rule` to `accepts`, until it says yes. Unlike
    /// [`Self::find`], this links no table.
    pub(crate) fn offer(&mut self, rule: RuleId, mut accepts: impl FnMut(&mut Function) -> bool) {
        for variant in self.variants(rule) {
            let Ok((_, candidates, trial)) = self.prepare(variant) else { continue };
            let mut valid = (0..PLAIN_TRIES).filter_map(|number| candidates.make(number).ok());
            valid.any(|(function, _)| accepts(trial.load(function)));
        }
    }

    /// The name of a hook that `rule` calls and nothing supplies.
    pub(crate) fn unbound_hook(&self, rule: RuleId) -> Option<&str> {
        let hook = self.rules[self.variants(rule)].iter().find_map(|(checks, commit)| {
            RulePath { checks, commit }.hooks().find(|&hook| !self.trial.is_bound(hook))
        })?;
        Some(&self.trial.table.hooks()[usize::from(hook.0)].name)
    }

    /// The types that a rule's checks ask for.
    pub(crate) fn named_types(&self, rule: RuleId) -> Vec<gisel_ir::Type> {
        let checks = self.rules[self.variants(rule)].iter().flat_map(|variant| &variant.0);
        Vec::from_iter(checks.filter_map(|check| match *check {
            Check::Type { ty, .. } | Check::Shape { ty, .. } => Some(ty),
            _ => None,
        }))
    }

    /// Up to `wanted` different functions in which a selection rule fires, each before and after. All
    /// that they compute, and each block that they reach, shows in a `FAKE_USE`.
    pub(crate) fn selections(
        &mut self,
        rule: RuleId,
        wanted: u32,
        seed: u64,
    ) -> Vec<(Function, Function)> {
        let variants = self.variants(rule);
        let wanted = wanted.div_ceil(variants.len().max(1) as u32);
        variants.flat_map(|variant| self.selections_of_variant(variant, wanted, seed)).collect()
    }

    fn selections_of_variant(
        &mut self,
        variant: usize,
        wanted: u32,
        seed: u64,
    ) -> Vec<(Function, Function)> {
        let Ok((rule, candidates, trial)) = self.prepare(variant) else { return Vec::new() };
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let first_tries =
            if trial.is_hooked(rule) { HOOKED_TRIES } else { candidates.plain_tries() };
        let (mut first, tries) = (None, wanted.saturating_mul(TRIES_PER_SELECTION));
        for number in 0.. {
            // A rule that is hard to fire gets more tries.
            let limit = first.map_or(first_tries, |first: u32| tries.max(4 * first));
            if number >= limit || found.len() == wanted as usize {
                break;
            }
            let Ok((mut candidate, subtarget)) = candidates.make_with_fake_uses(number, seed)
            else {
                continue;
            };
            for block in Vec::from_iter(candidate.blocks().skip(1)) {
                let mark = [i64::from(block.0).into()];
                let mark =
                    candidate.create(&gisel_ir::NewInst::new(gisel_ir::Opcode::FAKE_USE, &mark));
                candidate.place_in(mark, block, None);
            }
            if trial.judge(rule, candidate.clone(), subtarget) == Ok(Verdict::Fires) {
                let (selected, original) = (trial.function.clone(), trial.load(candidate).clone());
                first.get_or_insert(number);
                if seen.insert(original.to_string()) {
                    found.push((original, selected));
                }
            }
        }
        found
    }

    fn prepare(
        &mut self,
        variant: usize,
    ) -> Result<(RulePath<'_>, Candidates<'_>, &mut Trial<'a, K>), NoWitness> {
        let (checks, commit) = &self.rules[variant];
        let name = self.sources.rule(commit.rule).map_or("", |source| &source.name);
        let rule = RulePath { checks, commit };
        let patterns = Pattern::of_rule(&self.trial.table, rule, name);
        let pattern = patterns.first().ok_or(NoWitness::Unmatched)?;
        let is_selection = self.trial.table.kind() == TableKind::Select;
        let tries_pic = is_selection && self.trial.is_hooked(rule);
        let subtargets = self.subtargets.of(checks, pattern.pointer_bits(), tries_pic);
        let candidates = Candidates {
            patterns,
            subtargets: subtargets.ok_or(NoWitness::Features)?,
            registers: is_selection.then_some(&self.registers),
        };
        Ok((rule, candidates, &mut self.trial))
    }
}

impl<K> fmt::Debug for Witnesses<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Witnesses").field(&self.trial.table).finish()
    }
}
