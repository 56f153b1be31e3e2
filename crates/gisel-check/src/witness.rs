//! For a rule, a small MIR function that it matches.
//!
//! The rule's checks give a sketch. What they leave open is chosen, plainly at first and then at
//! random, and each candidate is read, verified and given to the real selector or combiner.

mod dice;
mod file;
mod habits;
mod numbers;
mod print;
mod shapes;
mod sketch;
mod trial;
mod typing;

pub use file::Witness;
pub use file::files;

use dice::Dice;
use gisel_bytecode::{Action, Check, Commit, Expr};
use gisel_mir::Function;
use gisel_targets::subtarget::{Platform, platforms};
use gisel_vm::{Features, Hooks, RuleId, Table, TableKind, Target};
use habits::Habits;
use sketch::Sketch;
use std::fmt;
use trial::Bench;

/// How many candidates are tried for a rule whose checks say all that it needs.
const PLAIN_TRIES: u32 = 64;
/// How many are tried where a hook has to be satisfied by guessing.
const HOOKED_TRIES: u32 = 3000;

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
            NoWitness::Invalid(why) => write!(f, "what it matches is not valid MIR: {why}"),
            NoWitness::Unmatched => f.write_str("it took none of the functions that were tried"),
        }
    }
}

impl std::error::Error for NoWitness {}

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
    table: &'a Table,
    rules: Vec<(Vec<Check>, Commit)>,
    habits: Habits<'a>,
    platforms: Vec<Platform>,
    bench: Bench<'a, K>,
}

/// One try at filling in a sketch.
struct Attempt<'a> {
    target: &'a Target,
    exprs: &'a [Expr],
    habits: &'a Habits<'a>,
    features: &'a Features,
    pointer_bits: u32,
    sketch: Sketch,
    dice: Dice,
}

impl Attempt<'_> {
    fn body(mut self, kind: TableKind) -> Result<String, NoWitness> {
        self.choose_types();
        self.choose_numbers().ok_or(NoWitness::Constants)?;
        self.guess_for_hooks();
        self.define_constants();
        if kind == TableKind::Select {
            self.choose_banks();
        }
        print::body(&mut self).ok_or(NoWitness::Unmatched)
    }
}

impl<'a, K: Hooks<Function>> Witnesses<'a, K> {
    /// Prepares for `table`. `hooks` makes the selection hooks, once for each set of features.
    /// Combine rules are tried one at a time, with the bundled helpers.
    pub fn new(table: &'a Table, hooks: impl Fn(&Target) -> K + 'a) -> Self {
        let (mut rules, mut habits) = (Vec::new(), Habits::new(table.target()));
        table.for_each_rule(|rule| {
            habits.learn(rule);
            rules.push((rule.checks.to_vec(), rule.commit.clone()));
        });
        let (platforms, bench) = (platforms(table.target()), Bench::new(table, Box::new(hooks)));
        Witnesses { table, rules, habits, platforms, bench }
    }

    /// The best witness that is found: if possible, one on which the rule fires.
    pub fn find(&mut self, rule: RuleId) -> Result<Witness, NoWitness> {
        self.search(rule, HOOKED_TRIES, Bench::judge)
    }

    /// Offers valid candidates for a witness of `rule` to `accepts`, until it says yes. Unlike
    /// [`Self::find`], this links no table.
    pub(crate) fn offer(&mut self, rule: RuleId, mut accepts: impl FnMut(&mut Function) -> bool) {
        _ = self.search(rule, PLAIN_TRIES, |bench, mut witness, _, _| {
            witness.verdict = Verdict::Fires;
            accepts(bench.load(&witness)?).then_some(witness).ok_or(NoWitness::Unmatched)
        });
    }

    fn search(
        &mut self,
        rule: RuleId,
        hooked_tries: u32,
        mut judge: impl FnMut(
            &mut Bench<'a, K>,
            Witness,
            &[Check],
            &[Action],
        ) -> Result<Witness, NoWitness>,
    ) -> Result<Witness, NoWitness> {
        let (table, target) = (self.table, self.table.target());
        let (checks, commit) = self.rules.get(rule.index()).ok_or(NoWitness::NoSuchRule)?;
        let mut settings = self.platforms.iter().filter_map(|platform| {
            Some((platform, numbers::choose_features(table, checks, platform)?))
        });
        let (platform, (features, mentioned)) = settings.next().ok_or(NoWitness::Features)?;
        let actions = commit.actions();
        let sketch = Sketch::new(target, checks, &actions).ok_or(NoWitness::Unmatched)?;
        let of_actions = actions.iter().flat_map(Action::hooks);
        let mut hooks = checks.iter().filter_map(Check::hook).chain(of_actions);
        let hooked = hooks.any(|hook| self.bench.can_call(hook));
        let pic = target.feature("pic").filter(|pic| hooked && !mentioned.contains(pic));

        let mut best: Result<Witness, NoWitness> = Err(NoWitness::Constants);
        for attempt in 0..if hooked { hooked_tries } else { PLAIN_TRIES } {
            let mut features = features.clone();
            if let Some(pic) = pic.filter(|_| attempt % 2 == 1) {
                features.enable(target, pic);
            }
            let candidate = Attempt {
                target,
                exprs: &table.contents().exprs,
                habits: &self.habits,
                features: &features,
                pointer_bits: platform.pointer_bits,
                sketch: sketch.clone(),
                dice: Dice::new(attempt),
            };
            let found = candidate.body(table.kind()).and_then(|body| {
                let witness = Witness::new(table, rule, platform, &features, &mentioned, &body);
                judge(&mut self.bench, witness, checks, &actions)
            });
            best = match (best, found) {
                (_, Ok(new)) if new.verdict() == Verdict::Fires => return Ok(new),
                (_, Ok(new)) if new.verdict() == Verdict::Unbound => return Ok(new),
                (Ok(old), _) => Ok(old),
                (_, Ok(new)) => Ok(new),
                // The failure that came furthest says the most.
                (Err(NoWitness::Constants), new) | (_, new @ Err(NoWitness::Unmatched)) => new,
                (old, _) => old,
            };
            if attempt >= PLAIN_TRIES
                && matches!(best, Err(NoWitness::Constants | NoWitness::Invalid(_)))
            {
                break;
            }
        }
        best
    }
}

impl<K> fmt::Debug for Witnesses<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Witnesses").field(self.table).finish()
    }
}
