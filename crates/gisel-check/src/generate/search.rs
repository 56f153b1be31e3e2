//! Changes a generated function until the formulas of its rule hold.
//!
//! It is a local search on the combiner's own evaluator. Each step takes the first formula that
//! fails, and passes the value that is wanted of it down to one term that reads the function: for
//! `$a + $b == 64` to hold, `$a` should be `64 - $b`. [`repair`](super::repair) then changes that
//! operand. Types and the target's answers cannot change, so a formula that fails on those alone ends
//! the search, and the caller starts again.

use super::pattern::Demand;
use super::repair::Match;
use super::{Failure, Generator};
use crate::chance::Chance;
use crate::eval::Number;
use fastrand::Rng;
use gisel_bytecode::formula::{Arithmetic, Extent, Fact, Goal, Reading, Term, TermId};
use gisel_bytecode::{Arg, Formula};
use gisel_ir::Inst;
use gisel_vm::rewrite::Scratch;

/// How many changes are made before the search gives up. One that mends a lane does not count.
const STEPS: u32 = 24;
const MAX_LANE_STEPS: u32 = 128;
/// No count of bits that is asked for is greater.
const MAX_COUNT: u32 = 1024;

/// The value that a term should have; `None` for any other than it has.
pub(super) type Wanted = Option<Number>;

/// Reads the formula under search at an index.
type Reader<'r> = &'r mut dyn FnMut(u32) -> Option<Reading>;

impl Generator<'_> {
    /// `root` has just been made from the rule's pattern, with these `demands`.
    pub(super) fn satisfy(&mut self, root: Inst, demands: &[Demand]) -> Result<(), Failure> {
        let Some(judge) = self.judge.filter(|_| !self.rule.goals.is_empty()) else { return Ok(()) };
        self.function.track_uses();
        let found = Match::new(self.function, self.rule, root, demands).ok_or(Failure::Operand)?;
        let (mut scratch, mut steps, mut lane_steps, mut last) = (Scratch::new(), 0, 0, (0, 0));
        self.depth = 1;
        loop {
            let mut read = |formula, goal| {
                judge.reading((self.function, &found.insts), formula, goal, &mut scratch)
            };
            let missed = (self.rule.goals.iter().enumerate())
                .find_map(|(at, (formula, goal))| Some((at, read(formula, *goal)?)));
            let Some((at, reading)) = missed else { return Ok(()) };
            let (formula, goal) = &self.rule.goals[at];
            let is_further = std::mem::replace(&mut last, (at, reading.index)) < last;
            *if is_further { &mut lane_steps } else { &mut steps } += 1;
            let open = open_terms(formula);
            if steps > STEPS || lane_steps > MAX_LANE_STEPS || !open[usize::from(formula.last())] {
                return Err(Failure::Formula(at));
            }
            let wanted = (*goal == Goal::Holds).then_some(Number::ONE);
            let read = &mut |index| read(formula, Goal::See(index));
            let mut descent = Descent { formula, open, reading, read, rng: self.rng };
            if let Some((term, index, wanted)) = descent.blame(wanted) {
                self.repair(&found, formula, term, index, wanted);
                super::mutate::remove_dead(self.function, &found.insts);
            }
        }
    }
}

/// For each term, whether it reads something that a repair can change.
fn open_terms(formula: &Formula) -> Vec<bool> {
    let mut open = Vec::new();
    for term in formula.terms() {
        open.push(match *term {
            Term::Fact {
                fact: Fact::Type | Fact::Width | Fact::Count | Fact::MemoryType, ..
            } => false,
            Term::Fact { fact, .. } if fact >= Fact::IsStored => false,
            Term::Fact { arg, .. } => !matches!(formula.args[usize::from(arg)], Arg::Int { .. }),
            Term::Same { .. } => true,
            _ => term.inputs().iter().any(|&input| open[usize::from(input)]),
        });
    }
    open
}

/// The way from a formula's result to the term that is to change.
struct Descent<'a> {
    formula: &'a Formula,
    open: Vec<bool>,
    reading: Reading,
    read: Reader<'a>,
    rng: &'a mut Rng,
}

impl Descent<'_> {
    fn value(&self, id: TermId) -> Option<Number> {
        self.reading.values[usize::from(id)].as_ref().ok().map(Number::of_signed)
    }

    fn is_open(&self, id: TermId) -> bool {
        self.open[usize::from(id)]
    }

    fn go_to(&mut self, index: u32) -> Option<()> {
        self.reading = (self.read)(index)?;
        Some(())
    }

    /// A term that reads the function, the index at which it is to change, and its new value.
    fn blame(&mut self, mut wanted: Wanted) -> Option<(TermId, u32, Wanted)> {
        let mut id = self.formula.last();
        loop {
            let term = &self.formula.terms()[usize::from(id)];
            (id, wanted) = match *term {
                Term::Fact { .. } | Term::Same { .. } => {
                    return Some((id, self.reading.index, wanted));
                }
                Term::Select { test, yes, no } => self.through_select(test, [no, yes], wanted),
                Term::Any { of } => {
                    let Some(Extent::Of(count)) = self.reading.extents[usize::from(of)] else {
                        (id, _) = (of, self.go_to(0)?);
                        continue;
                    };
                    // To make it true one index will do. To make it false, take one where it holds.
                    let start = self.rng.u32(..count.max(1));
                    for index in (start..count).chain(0..start).take(MAX_LANE_STEPS as usize) {
                        self.go_to(index)?;
                        if self.value(of).is_some_and(|it| !it.is_zero()) != is_true(&wanted) {
                            break;
                        }
                    }
                    (of, wanted)
                }
                Term::At { index, .. } if self.is_open(index) && self.rng.bool() => {
                    (index, Some(self.rng.u32(..4).into()))
                }
                Term::At { of, index } => {
                    self.go_to(self.value(index)?.to()?)?;
                    (of, wanted)
                }
                _ => {
                    let inputs = term.inputs();
                    let open =
                        || (0..inputs.len()).filter(|&at| self.open[usize::from(inputs[at])]);
                    let lacking = open().find(|&at| self.value(inputs[at]).is_none());
                    let side = lacking.or_else(|| self.rng.any(open()))?;
                    let values =
                        inputs.iter().map(|&it| self.value(it)).collect::<Option<Vec<_>>>();
                    let wanted = match (term, values) {
                        (&Term::Arithmetic { function, .. }, Some(values)) => match wanted {
                            Some(wanted) if self.value(id).is_some() => {
                                invert(function, &values, side, wanted, self.rng)
                            }
                            _ => self.rng.bool().then(|| self.rng.u32(1..8).into()),
                        },
                        _ => None,
                    };
                    (inputs[side], wanted)
                }
            };
        }
    }

    /// Goes on with the arm that is chosen, or has the other one chosen.
    fn through_select(
        &mut self,
        test: TermId,
        arms: [TermId; 2],
        wanted: Wanted,
    ) -> (TermId, Wanted) {
        let Some(holds) = self.value(test).map(|it| !it.is_zero()) else {
            return (test, Some(Number::ONE));
        };
        let (chosen, other) = (arms[usize::from(holds)], arms[usize::from(!holds)]);
        let may_serve = self.is_open(other)
            || self
                .value(other)
                .is_some_and(|it| wanted.as_ref().is_none_or(|wanted| it == *wanted));
        match self.is_open(test) && (!self.is_open(chosen) || may_serve && self.rng.bool()) {
            true => (test, Some(u32::from(!holds).into())),
            false => (chosen, wanted),
        }
    }
}

pub(super) fn is_true(wanted: &Wanted) -> bool {
    wanted.as_ref().is_none_or(|it| !it.is_zero())
}

/// A value for the input at `side` with which `function` gives `wanted`, or comes nearer to it.
fn invert(
    function: Arithmetic,
    inputs: &[Number],
    side: usize,
    wanted: Number,
    rng: &mut Rng,
) -> Wanted {
    use Arithmetic::*;
    let (own, other) = (&inputs[side], inputs.get(1 - side).unwrap_or(&Number::ZERO));
    let count = |it: &Number| it.to::<u32>().filter(|&count| count <= MAX_COUNT);
    let not = |it: &Number| it ^ &Number::from(-1);
    let holds = !wanted.is_zero();
    Some(match (function, side) {
        (Eq | Ne, _) if holds == (function == Eq) => other.clone(),
        (Eq | Ne, _) if other.length() <= 1 && !rng.one_in(4) => u32::from(other.is_zero()).into(),
        (Lt | Le, _) => {
            // A rule is likeliest to be wrong at its bound.
            let reach = other.abs().to::<u32>().unwrap_or(u32::MAX).max(8);
            let gap = if rng.one_in(3) { 0 } else { rng.u32(..reach) };
            let gap = Number::from(gap + u32::from(holds == (function == Lt)));
            if holds == (side == 0) { other - &gap } else { other + &gap }
        }
        (Add, _) => wanted - other,
        (Sub, 0) => wanted + other,
        (Sub, _) => other - &wanted,
        (Mul, _) if !other.is_zero() => wanted / other,
        (Div, 0) => wanted * other,
        (Div, _) if holds => other / &wanted,
        (Rem, 0) => own - &(own % other) + &wanted,
        (Xor, _) => wanted ^ other,
        // It is wanted to be true, and 1 is not among the bits that it can have.
        (And, _) if wanted == Number::ONE && !other.bit(0) => own | other,
        (And, _) => own & &not(other) | &wanted,
        (Or, _) => own & other | &(wanted & &not(other)),
        (Shl, 0) => wanted.shr(count(other)?),
        (Shl, _) => wanted.length().checked_sub(other.length())?.into(),
        (Shr, 0) => wanted.shl(count(other)?) | &own.wrap(count(other)?),
        (Shr, _) => other.length().checked_sub(wanted.length())?.into(),
        (ZeroExtend | SignExtend, 0) => wanted,
        (ZeroExtend, _) => wanted.length().into(),
        (SignExtend, _) => (wanted.length() + 1).into(),
        (BitLength, _) => match count(&wanted)?.checked_sub(1) {
            Some(top) => Number::power(top) | &own.wrap(top),
            None => Number::ZERO,
        },
        (TrailingZeros, _) => (own | &Number::ONE).shl(count(&wanted)?),
        (CountOnes, _) => Number::ones(count(&wanted)?).shl(rng.u32(..3)),
        _ => return None,
    })
}
