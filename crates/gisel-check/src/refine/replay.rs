//! Shows a difference that is known to exist, just as `gisel run` will show it.

use super::inputs::Fill;
use super::{Outside, RUN_STEPS, difference, target_options};
use crate::eval::{End, Number, Outcome, Settings, evaluate};
use fastrand::Rng;
use gisel_mir::Function;

/// How many orders of the choices are tried.
const SCRIPTS: u32 = 4_000;

pub(crate) enum Replay {
    /// The cause, and the options of `gisel run` that show it.
    Differs(String, Vec<String>),
    /// The results differ in a way that fast-math flags may allow.
    Relaxed,
    Agrees,
}

/// Seeks a run of `rewritten` that `is_expected`, and takes its open bits from `choices`.
pub(crate) fn replay(
    original: &Function,
    rewritten: &Function,
    settings: Settings,
    mut outside: Outside,
    choices: &[Number],
    is_expected: &dyn Fn(&Outcome<'_>) -> bool,
) -> Replay {
    let (settings, mut rng) = (Settings { max_steps: RUN_STEPS, ..settings }, Rng::with_seed(0));
    let run = |function, script, outside: &mut Outside| {
        (outside.script, outside.fill) = (script, Fill::Zeros);
        outside.taken.clear();
        let mut outcome = evaluate(function, &[], &settings, outside);
        // A program keeps no record of its own.
        outcome.reads = outside.touched.drain(..).map(|address| address..address + 1).collect();
        outcome
    };
    let mut script = Vec::new();
    for _ in 0..SCRIPTS {
        let new = run(rewritten, script, &mut outside);
        let taken = Vec::from_iter(outside.taken.iter().map(|(choice, _)| choice.clone()));
        script = taken.iter().filter_map(|_| rng.choice(choices).cloned()).collect();
        let old = run(original, taken.clone(), &mut outside);
        let can_run = |it: &Outcome<'_>| !matches!(it.end, End::Unsupported(_) | End::Limit(_));
        let found = difference::find(&old, &new, &outside);
        if let Some(found) = found.filter(|_| can_run(&old) && can_run(&new) && is_expected(&new)) {
            let rounded = old.latitude.rounded || new.latitude.rounded;
            if old.latitude.contraction || old.latitude.relaxed && rounded {
                return Replay::Relaxed;
            }
            let mut cause = found.describe(&old, &new);
            if !outside.taken.is_empty() {
                cause += "\nno other choice of what the original leaves open gives that";
            }
            let mut options = outside.options(old.reads.iter().cloned());
            if !taken.is_empty() {
                options.push(format!(
                    "--undef {}",
                    Vec::from_iter(taken.iter().map(Number::to_string)).join(",")
                ));
            }
            let mut accesses = original.insts().flat_map(|inst| original.accesses(inst));
            options.extend(accesses.any(|it| !it.facts.is_simple()).then(|| "--trace".into()));
            options.extend(target_options(original, &settings));
            for option in target_options(rewritten, &settings) {
                options.extend((!options.contains(&option)).then_some(option));
            }
            return Replay::Differs(cause, options);
        } else if taken.is_empty() {
            break;
        }
    }
    Replay::Agrees
}
