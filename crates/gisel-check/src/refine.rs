//! Whether a rewritten function refines the original.
//!
//! For each input, whatever the rewritten function may do, the original must be able to do. The
//! choices of the first are sampled, and those of the second are searched. A difference is a fault
//! only once that search has tried every choice.

mod difference;
mod inputs;
mod replay;

pub use inputs::{Inputs, Outside};
pub(crate) use replay::{Replay, replay};

use crate::eval::{End, Number, Outcome, Role, Settings, evaluate_with};
use fastrand::Rng;
use gisel_bytecode::Meanings;
use gisel_combine::Booleans;
use gisel_mir::Function;
use gisel_vm::ir::Family;
use gisel_vm::{Ir, Opcode, Operand, Type};
use inputs::Fill;

/// The steps of one run of the original. An input that needs more is passed over.
const RUN_STEPS: u64 = 2_000;
/// The choices of a rewritten function are all tried if they total this many bits.
const REWRITTEN_CHOICE_BITS: u64 = 4;
/// The choices of the original are searched if they total this many bits.
const ORIGINAL_CHOICE_BITS: u64 = 10;

/// How much work one comparison gets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// Every input is tried if there are at most this many.
    pub(crate) every: u64,
    /// Otherwise this many are.
    pub(crate) samples: u64,
    /// It stops early after this many steps in all.
    pub(crate) steps: u64,
}

/// What a comparison found.
#[derive(Debug, Default)]
pub(crate) struct Comparison {
    /// Whether it has inputs, and all were tried.
    pub(crate) exhausted: bool,
    pub(crate) agreed: u64,
    pub(crate) undecided: u64,
    /// The cause, and the options of `gisel run` that show it.
    pub(crate) fault: Option<(String, Vec<String>)>,
}

enum Judgement {
    Agrees,
    /// The original's behaviour is undefined, so anything is right.
    Vacuous,
    Undecided,
    /// The original cannot be evaluated on this input.
    Beyond,
    Wrong(String, Vec<String>),
}

struct Comparer<'a> {
    original: &'a Function,
    rewritten: &'a Function,
    /// Those of the target's instructions, if the rewrite is selection.
    meanings: Option<&'a Meanings>,
    settings: Settings,
    rng: &'a mut Rng,
    steps: u64,
}

/// The runs of the original on one input, which are made as they are needed.
struct Search<'a> {
    runs: Vec<Outcome<'a>>,
    /// The choices of the next run in order; `None` when all have been tried.
    next: Option<Vec<Number>>,
    feasible: bool,
}

pub(crate) fn compare(
    original: &Function,
    rewritten: &Function,
    settings: Settings,
    meanings: Option<&Meanings>,
    budget: Budget,
    rng: &mut Rng,
) -> Comparison {
    let inputs = Inputs::of(original, &settings);
    let every = inputs.count(budget.every);

    let mut comparer = Comparer { original, rewritten, meanings, settings, rng, steps: 0 };
    let mut found =
        Comparison { exhausted: every.is_some_and(|count| count > 1), ..Comparison::default() };
    for index in 0..every.unwrap_or(budget.samples) {
        if comparer.steps > budget.steps {
            found.exhausted = false;
            break;
        }
        let outside =
            if every.is_some() { inputs.nth(index) } else { inputs.sample(comparer.rng.u64(..)) };
        match comparer.judge(outside) {
            Judgement::Agrees => found.agreed += 1,
            Judgement::Vacuous => {}
            Judgement::Undecided => {
                (found.undecided, found.exhausted) = (found.undecided + 1, false)
            }
            Judgement::Beyond => found.exhausted = false,
            Judgement::Wrong(cause, options) => {
                found.fault = Some((cause, options));
                return found;
            }
        }
    }
    // Undef in an input shows a rewrite that reads it once too often. The search that each of these
    // runs needs is long, so they are few, and count for nothing unless they find a fault.
    for outside in inputs.with_undef(comparer.rng).into_iter().filter(|_| meanings.is_none()) {
        if let Judgement::Wrong(cause, options) = comparer.judge(outside) {
            found.fault = Some((cause, options));
            break;
        }
    }
    found
}

/// The choices that follow `taken`, counting from the last.
fn successor(taken: &[(Number, u32)]) -> Option<Vec<Number>> {
    let last = taken.iter().rposition(|(choice, bits)| *choice != Number::ones(*bits))?;
    let mut script: Vec<_> = taken[..=last].iter().map(|(choice, _)| choice.clone()).collect();
    script[last] = &script[last] + &Number::ONE;
    Some(script)
}

fn total_bits(taken: &[(Number, u32)]) -> u64 {
    taken.iter().map(|&(_, bits)| u64::from(bits)).sum()
}

impl<'a> Comparer<'a> {
    fn run(
        &mut self,
        role: Role,
        outside: &mut Outside,
        script: Vec<Number>,
        fill: Fill,
    ) -> Outcome<'a> {
        (outside.script, outside.fill) = (script, fill);
        outside.taken.clear();
        outside.touched.clear();
        // A rewrite may take more steps, but one that loops where the original ends is wrong.
        let (function, max_steps) = match role {
            Role::Original => (self.original, RUN_STEPS),
            _ => (self.rewritten, 64 * RUN_STEPS),
        };
        let settings = Settings { role, max_steps, ..self.settings };
        let outcome = evaluate_with(
            function,
            &[],
            &settings,
            self.meanings.unwrap_or(&Meanings::default()),
            outside,
        );
        self.steps += outcome.steps;
        outcome
    }

    fn judge(&mut self, mut outside: Outside) -> Judgement {
        let first = self.run(Role::Original, &mut outside, Vec::new(), Fill::Zeros);
        match first.end {
            End::Undefined(_) => return Judgement::Vacuous,
            End::Unsupported(_) | End::Limit(_) => return Judgement::Beyond,
            _ => {}
        }
        let feasible = total_bits(&outside.taken) <= ORIGINAL_CHOICE_BITS;
        let mut search = Search { runs: vec![first], next: successor(&outside.taken), feasible };
        let mut pending = vec![(Vec::new(), Fill::Zeros)];
        let (mut counting, mut judgement) = (None, Judgement::Agrees);
        while let Some((script, fill)) = pending.pop() {
            let run = self.run(Role::Rewritten, &mut outside, script, fill);
            if self.meanings.is_some() && matches!(run.end, End::Unsupported(_)) {
                return Judgement::Beyond;
            }
            let few = total_bits(&outside.taken) <= REWRITTEN_CHOICE_BITS;
            if counting.is_none() && !few {
                let [a, b] = [(); 2].map(|()| Fill::Random(self.rng.fork()));
                pending.extend([a, b, Fill::Ones].map(|fill| (Vec::new(), fill)));
            }
            if *counting.get_or_insert(few) && few {
                pending.extend(successor(&outside.taken).map(|script| (script, Fill::Zeros)));
            }
            match self.justify(&run, &mut search, &mut outside) {
                Some(true) => {}
                None => judgement = Judgement::Undecided,
                Some(false) => return self.wrong(&search, &run, &outside),
            }
        }
        judgement
    }

    /// Whether some run of the original does what `run` does; `None` if that cannot be told.
    fn justify(
        &mut self,
        run: &Outcome<'_>,
        search: &mut Search<'a>,
        outside: &mut Outside,
    ) -> Option<bool> {
        let mut guesses = Vec::new();
        if search.next.is_some() {
            // What the rewrite leaves alone makes the same choices in the same order.
            let same = outside.taken.iter().map(|(choice, _)| choice.clone()).collect();
            guesses = vec![(Vec::new(), Fill::Ones), (same, Fill::Zeros)];
        }
        let mut open = false;
        for at in 0.. {
            if at == search.runs.len() {
                let original = match (guesses.pop(), search.next.clone()) {
                    (Some((script, fill)), _) => self.run(Role::Original, outside, script, fill),
                    (None, None) => break,
                    (None, Some(_)) if !search.feasible => return None,
                    (None, Some(script)) => {
                        let original = self.run(Role::Original, outside, script, Fill::Zeros);
                        search.next = successor(&outside.taken);
                        search.feasible = total_bits(&outside.taken) <= ORIGINAL_CHOICE_BITS;
                        original
                    }
                };
                search.runs.push(original);
            }
            let original = &search.runs[at];
            if difference::find(original, run, outside).is_none() {
                return Some(true);
            }
            let (old, new) = (original.latitude, run.latitude);
            open |= matches!(original.end, End::Unsupported(_) | End::Limit(_))
                || old.nan_bits
                || new.nan_bits
                || old.signalling && self.meanings.is_some()
                || old.contraction
                || old.shared_undef
                || old.relaxed && (old.rounded || new.rounded);
        }
        (!open).then_some(false)
    }

    fn wrong(&self, search: &Search<'_>, run: &Outcome<'_>, outside: &Outside) -> Judgement {
        let first = &search.runs[0];
        let found = difference::find(first, run, outside);
        let mut cause = found.map(|it| it.describe(first, run)).unwrap_or_default();
        if search.runs.len() > 1 {
            cause += "\nno other choice of what the original leaves open gives that";
        }
        let touched = [&first.reads, &first.writes].into_iter().flatten().cloned();
        let mut options = outside.options(touched);
        options.extend(target_options(self.original, &self.settings));
        Judgement::Wrong(cause, options)
    }
}

/// The options of `gisel run` for those of `settings` that may matter to `function`.
fn target_options(function: &Function, settings: &Settings) -> Vec<String> {
    use Opcode as O;
    let types = |inst| function.operands(inst).filter_map(Operand::reg).map(|reg| function.ty(reg));
    let boolean = |inst| match function.opcode(inst) {
        it if it == O::G_SELECT || it.family() == Family::Overflow => types(inst).nth(1),
        it if it == O::G_BRCOND || it.family().gives_boolean() => types(inst).next(),
        _ => None,
    };
    let mut options = Vec::new();
    options.extend(settings.big_endian.then(|| "--big-endian".into()));
    let scalable = function.insts().flat_map(types).any(Type::is_scalable);
    options.extend(scalable.then(|| format!("--vscale {}", settings.vscale)));
    let kinds = [("--true", settings.scalar_booleans), ("--vector-true", settings.vector_booleans)];
    for ((option, booleans), vector) in kinds.into_iter().zip([false, true]) {
        let contents = match booleans {
            Booleans::ZeroOrOne => "one",
            Booleans::ZeroOrAllOnes => "all-ones",
            _ => "low-bit",
        };
        let mut used = function.insts().filter_map(boolean).filter(|ty| ty.element_bits() > 1);
        options.extend(
            used.any(|ty| ty.is_vector() == vector).then(|| format!("{option} {contents}")),
        );
    }
    options
}
