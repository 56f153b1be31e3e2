//! Decides a claim of the form "for all inputs, the original can make its choices so that…".
//!
//! Solvers are weak on quantifiers, so none is sent. A *strategy* gives each of the original's
//! choices as a term of the other variables. If no input defeats all the strategies at hand, the
//! claim holds. If one does, a second query seeks a strategy for that input; and if no choices at
//! all serve there, it is a counterexample.
//!
//! First the goals are cut apart, each with the assumptions that bear on it. The lanes of a vector
//! then mostly give the very query that a scalar gave, whose answer is known.

use super::execution::{Choice, Freedom};
use super::solver::{Model, Session, Step};
use super::term::{Op, Sort, Term};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many inputs of its own width a choice is guessed from.
const GUESSED_INPUTS: usize = 3;
/// How many of the replacement's choices one of the original's is first guessed to be.
const GUESSED_COPIES: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct Goal {
    pub(super) holds: Term,
    /// What the replacement gives there, from which the original's choices are guessed.
    pub(super) result: Option<Term>,
}

impl From<Term> for Goal {
    fn from(holds: Term) -> Goal {
        Goal { holds, result: None }
    }
}

/// Wherever `assumed` holds, some values of `choices` make an excuse hold, or every goal.
#[derive(Clone, Debug, Default)]
pub(super) struct Claim {
    pub(super) assumed: Vec<Term>,
    /// The original's choices.
    pub(super) choices: Vec<Choice>,
    /// The replacement's, from which those are guessed.
    pub(super) given_choices: Vec<Choice>,
    /// The ways in which the original's behaviour is undefined.
    pub(super) excuses: Vec<Term>,
    pub(super) goals: Vec<Goal>,
}

/// The strategies that have served for a rule, to be tried first at its other types. Each has an
/// index into the guesses for each choice, and is found by how many guesses those have.
pub(super) type Strategies = FxHashMap<Vec<usize>, Vec<Vec<usize>>>;

/// The variables and arrays that a term reads.
fn leaves(term: Term) -> FxHashSet<Op> {
    let ops = Term::walk([term]).into_iter().map(|term| term.node().op);
    ops.filter(|op| matches!(op, Op::Variable(_) | Op::Byte(_))).collect()
}

fn conjuncts(terms: &[Term]) -> Vec<Term> {
    let (mut pending, mut all) = (Vec::from_iter(terms.iter().rev().copied()), Vec::new());
    while let Some(term) = pending.pop() {
        match (term.as_op(Op::And), term.as_op(Op::Not).and_then(|[it]| it.as_op(Op::Or))) {
            (Some([a, b]), _) => pending.extend([b, a]),
            (_, Some([a, b])) => pending.extend([!b, !a]),
            _ if term.is_true() || all.contains(&term) => {}
            _ => all.push(term),
        }
    }
    all
}

/// The variable that an assumption settles, and its value.
fn definition(assumed: Term) -> Option<(Term, Term)> {
    let is_plain = |term: Term| match term.node().op {
        Op::SignExtend | Op::ZeroExtend => term.args().all(Term::is_variable),
        op => matches!(op, Op::Variable(_) | Op::Constant(_)),
    };
    let pairs = match (assumed.as_op(Op::Not), assumed.as_op(Op::Equal)) {
        (Some([negated]), _) => vec![(negated, Term::truth(false))],
        (_, Some([a, b])) => vec![(b, a), (a, b)],
        _ => vec![(assumed, Term::truth(true))],
    };
    pairs.into_iter().find(|&(variable, value)| variable.is_variable() && is_plain(value))
}

/// Takes from `rest` all that is linked to `seen` by the variables that they share.
fn take_linked<T>(seen: &mut FxHashSet<Op>, rest: &mut Vec<(T, FxHashSet<Op>)>) -> Vec<T> {
    let mut taken = Vec::new();
    while let Some(at) = rest.iter().position(|(_, leaves)| !leaves.is_disjoint(seen)) {
        let (item, leaves) = rest.remove(at);
        seen.extend(leaves);
        taken.push(item);
    }
    taken
}

impl Claim {
    /// Whether some input satisfies the assumptions.
    pub(super) fn is_possible(&self, session: &mut Session<'_>) -> Step<bool> {
        let bare = Claim { assumed: self.assumed.clone(), ..Claim::default() }.simplified();
        let mut rest = Vec::from_iter(bare.assumed.into_iter().map(|it| (it, leaves(it))));
        while let Some((first, mut seen)) = rest.pop() {
            let part = [vec![first], take_linked(&mut seen, &mut rest)].concat();
            if session.solve(&part, &[])?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// An input on which the claim fails, if there is one. The model has the values of `wanted`.
    pub(super) fn refute(
        &self,
        wanted: &[Term],
        session: &mut Session<'_>,
        known: &mut Strategies,
    ) -> Step<Option<Model>> {
        for part in self.simplified().parts() {
            if part.search(&[], session, known)?.is_some() {
                // The part may lack an excuse or an assumption, and its model lacks some variables.
                return self.search(wanted, session, known);
            }
        }
        Ok(None)
    }

    /// Improves a counterexample: as far as it can, it makes `preferred` hold, each truth value
    /// false, and no byte poison.
    pub(super) fn tidy(
        &self,
        mut model: Model,
        preferred: &[Term],
        wanted: &[Term],
        session: &mut Session<'_>,
    ) -> Model {
        let plain = Term::walk(self.terms()).into_iter().filter_map(|term| match term.node().op {
            Op::Variable(_) if term.sort() == Sort::Bool => Some(!term),
            Op::Byte(_) if self.own_choices(&leaves(term)).is_empty() => Some(!term.bit(8)),
            _ => None,
        });
        let (mut claim, known) = (self.clone(), &mut Strategies::default());
        for preference in plain.chain(preferred.iter().copied()) {
            claim.assumed.push(preference);
            if !model.holds(preference) {
                match claim.search(wanted, session, known) {
                    Ok(Some(better)) => model = better,
                    _ => drop(claim.assumed.pop()),
                }
            }
        }
        model
    }

    fn terms(&self) -> Vec<Term> {
        let goals = self.goals.iter().flat_map(|goal| [Some(goal.holds), goal.result]).flatten();
        self.assumed.iter().chain(&self.excuses).copied().chain(goals).collect()
    }

    fn own_choices(&self, leaves: &FxHashSet<Op>) -> Vec<Choice> {
        self.choices.iter().filter(|it| leaves.contains(&it.variable.node().op)).copied().collect()
    }

    /// The same claim without the variables that the assumptions settle.
    fn simplified(&self) -> Claim {
        let mut claim = self.clone();
        loop {
            let excuses =
                std::mem::take(&mut claim.excuses).into_iter().filter(|it| !it.is_false());
            let (fixed, open): (Vec<_>, _) =
                excuses.partition(|&it| claim.own_choices(&leaves(it)).is_empty());
            claim.assumed.extend(fixed.into_iter().map(|excuse| !excuse));
            (claim.assumed, claim.excuses) = (conjuncts(&claim.assumed), open);

            // No value may hold a variable that is itself replaced in this round.
            let (mut values, mut used) = (FxHashMap::default(), FxHashSet::default());
            for (variable, value) in claim.assumed.iter().filter_map(|&it| definition(it)) {
                let inner = Term::walk([value]);
                if !used.contains(&variable) && !inner.iter().any(|it| values.contains_key(it)) {
                    values.entry(variable).or_insert(value);
                    used.extend(inner);
                }
            }
            if values.is_empty() {
                return claim;
            }
            let mut new =
                Term::rewrite(&claim.terms(), |term| values.get(&term).copied()).into_iter();
            let goals =
                claim.goals.iter_mut().flat_map(|it| [Some(&mut it.holds), it.result.as_mut()]);
            let places = claim.assumed.iter_mut().chain(&mut claim.excuses).chain(goals.flatten());
            places.zip(&mut new).for_each(|(place, term)| *place = term);
        }
    }

    /// Claims that together imply this one. Goals that share a choice stay together.
    fn parts(&self) -> Vec<Claim> {
        let choices =
            |term| self.own_choices(&leaves(term)).iter().map(|it| it.variable.node().op).collect();
        let open = self.goals.iter().filter(|goal| !goal.holds.is_true());
        let mut goals = Vec::from_iter(open.map(|goal| (goal.clone(), choices(goal.holds))));
        let tagged = |terms: &[Term], is_excuse| {
            Vec::from_iter(terms.iter().map(|&it| ((it, is_excuse), leaves(it))))
        };
        let context = [tagged(&self.assumed, false), tagged(&self.excuses, true)].concat();
        let mut parts = Vec::new();
        while !goals.is_empty() {
            let (first, mut shared) = goals.remove(0);
            let goals = [vec![first], take_linked(&mut shared, &mut goals)].concat();
            let mut seen = leaves(Term::all(goals.iter().map(|goal| goal.holds)));
            let linked = take_linked(&mut seen, &mut context.clone());
            let of_kind =
                |wanted| linked.iter().filter(|it| it.1 == wanted).map(|it| it.0).collect();
            let (choices, given_choices) = (self.choices.clone(), self.given_choices.clone());
            parts.push(Claim {
                assumed: of_kind(false),
                excuses: of_kind(true),
                goals,
                choices,
                given_choices,
            });
        }
        parts
    }

    fn search(
        &self,
        wanted: &[Term],
        session: &mut Session<'_>,
        known: &mut Strategies,
    ) -> Step<Option<Model>> {
        let formula = Term::any(self.excuses.iter().copied())
            | Term::all(self.goals.iter().map(|it| it.holds));
        let choices = self.own_choices(&leaves(formula));
        let variables = Vec::from_iter(choices.iter().map(|choice| choice.variable));
        let played = |values: &[Term]| {
            Term::rewrite(&[formula], |term| {
                Some(values[variables.iter().position(|&it| it == term)?])
            })[0]
        };
        let (guesses, firsts) = self.guesses(&choices, formula);
        let play = |strategy: &Vec<usize>| {
            played(&Vec::from_iter(guesses.iter().zip(strategy).map(|(all, &at)| all[at])))
        };
        let strategies = known.entry(guesses.iter().map(Vec::len).collect());
        let strategies = strategies.or_insert_with(|| {
            let count = firsts.iter().map(Vec::len).max().unwrap_or(1);
            (0..count).map(|at| firsts.iter().map(|it| it[at % it.len()]).collect()).collect()
        });

        // A strategy for given inputs is found as values of these variables.
        let pickers = Vec::from_iter(guesses.iter().map(|it| Term::any_bits(it.len().ilog2() + 1)));
        let picked =
            played(&Vec::from_iter(pickers.iter().zip(&guesses).map(|(at, all)| at.choose(all))));
        let (mut by_constants, mut examples, mut has_one) = (Vec::new(), Vec::new(), true);
        let mut tried = strategies.clone();
        loop {
            let defeats = tried.iter().map(play).chain(by_constants.iter().copied()).map(|it| !it);
            let assertions = Vec::from_iter(self.assumed.iter().copied().chain(defeats));
            let Some(model) = session.solve(&assertions, wanted)? else {
                *strategies = tried;
                return Ok(None);
            };
            let any_byte = || Term::any_bits(9);
            let answer = match choices.is_empty() {
                true => None,
                false => session.solve(&[model.apply(formula, &variables, any_byte)], &[])?,
            };
            let Some(answer) = answer else { return Ok(Some(model)) };

            // One strategy for all the examples so far is likelier to serve for every input.
            examples.push(model.apply(picked, &pickers, any_byte));
            let mut found = if has_one { session.solve(&examples, &[])? } else { None };
            has_one = found.is_some();
            if !has_one {
                found = session.solve(&examples[examples.len() - 1..], &[])?;
            }
            let strategy = found.map(|found| {
                let index = |(&picker, all): (&Term, &Vec<Term>)| {
                    found.value(picker).to::<usize>().unwrap_or(0).min(all.len() - 1)
                };
                Vec::from_iter(pickers.iter().zip(&guesses).map(index))
            });
            match strategy.filter(|strategy| !tried.contains(strategy)) {
                Some(strategy) if has_one && examples.len() < 8 => tried = vec![strategy],
                Some(strategy) => tried.push(strategy),
                None => by_constants.push(played(&Vec::from_iter(
                    variables.iter().map(|&it| it.like(answer.value(it))),
                ))),
            }
            session.count_round()?;
        }
    }

    /// For each choice, the terms that it is likely to be, and the indices of those to try first.
    fn guesses(&self, choices: &[Choice], formula: Term) -> (Vec<Vec<Term>>, Vec<Vec<usize>>) {
        if choices.is_empty() {
            return Default::default();
        }
        let present =
            Vec::from_iter(Term::walk([formula]).into_iter().filter(|it| it.is_variable()));
        let is_input = |it: &&Term| {
            it.sort() != Sort::Bool && choices.iter().all(|choice| choice.variable != **it)
        };
        let results = Vec::from_iter(self.goals.iter().filter_map(|goal| goal.result));
        // Where the undefs are as wide as the results, they are likely to be those, cut in either byte order.
        let wholes = (!results.is_empty()).then(|| {
            [Term::join(results.iter().copied()), Term::join(results.iter().rev().copied())]
        });
        let widths = Vec::from_iter(
            choices.iter().filter(|it| it.freedom == Freedom::Undef).map(|it| it.variable.bits()),
        );
        let undefs = widths.len();
        let tiles = wholes
            .is_some_and(|it| widths.iter().all(|&bits| bits * undefs as u32 == it[0].bits()));
        let guesses_for = |(at, choice): (usize, &Choice)| {
            let (bits, freedom) = (choice.variable.bits(), choice.freedom);
            let rank = choices[..at].iter().filter(|earlier| earlier.freedom == freedom).count();
            // The same choice as the replacement made in the same place is the likeliest.
            let mut guesses: Vec<Term> = match freedom {
                Freedom::Read { count, likeliest } => {
                    return (
                        (0..count).map(|at| Term::int(bits, (at + likeliest) % count)).collect(),
                        vec![0],
                    );
                }
                _ => {
                    let alike = self
                        .given_choices
                        .iter()
                        .filter(|it| it.freedom == freedom && present.contains(&it.variable));
                    alike.map(|it| it.variable.resize(bits, false)).collect()
                }
            };
            let count = guesses.len().max(1);
            guesses.rotate_left(rank % count);
            // The replacement may do the original's work several times, as in each arm of a select.
            let own = choices.iter().filter(|it| it.freedom == freedom).count();
            let mut firsts =
                Vec::from_iter((0..(count / own).clamp(1, GUESSED_COPIES)).map(|copy| copy * own));
            if freedom == Freedom::Undef
                && let Some(wholes) = wholes.filter(|_| tiles && (undefs > 1 || results.len() > 1))
            {
                firsts = vec![0, 1];
                let places = [rank, undefs - 1 - rank].map(|at| at as u32 * bits);
                guesses.splice(..0, [0, 1].map(|order| wholes[order].extract(places[order], bits)));
            }
            // Otherwise an undef vector is likely to be the result, and an undef scalar any lane of it.
            else if freedom == Freedom::Undef
                && results.len() > 1
                && guesses.is_empty() | (undefs > count)
            {
                let is_lane = undefs >= results.len() && rank < results.len();
                firsts = if is_lane { vec![rank] } else { (0..results.len()).collect() };
                guesses.splice(..0, results.iter().map(|result| result.resize(bits, false)));
            }
            let constants = [0, -1, 1].map(|value| Term::int(bits, value));
            if freedom == Freedom::Sign {
                // The root is last on both sides, and what has no counterpart is likely to change nothing.
                let given = guesses.len();
                if own > given {
                    firsts = vec![if rank + given < own {
                        given
                    } else {
                        (given - own % given) % given
                    }];
                }
                guesses.extend(&constants[..2]);
                return (guesses, firsts);
            }
            let inputs = Vec::from_iter(
                present.iter().filter(is_input).filter(|it| it.bits() == bits).take(GUESSED_INPUTS),
            );
            for &result in &results {
                let (near, sign) = (result.resize(bits, false), !constants[1].lshr(constants[2]));
                guesses.push(near);
                match freedom {
                    Freedom::Nan => guesses.push(near ^ sign),
                    _ => {
                        guesses.extend(
                            (1..(result.bits() / bits).min(16))
                                .map(|at| result.extract(at * bits, bits)),
                        );
                        guesses.extend(
                            inputs.iter().flat_map(|&&x| [near - x, x - near, near ^ x, near + x]),
                        );
                    }
                }
            }
            guesses.extend(constants.into_iter().chain(inputs.into_iter().copied()));
            (guesses, firsts)
        };
        choices.iter().enumerate().map(guesses_for).collect()
    }
}
