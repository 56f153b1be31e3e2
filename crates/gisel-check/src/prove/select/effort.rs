//! What helps the solver with a rule that it does not settle at a glance.

use super::super::claim::{Claim, Strategies};
use super::super::execution::Literal;
use super::super::facts::Property;
use super::super::matched::Match;
use super::super::program::{Operand, Program};
use super::super::solver::{Model, Session, Step};
use super::super::term::Term;
use crate::eval::Number;

/// Most rules take the solver no time. For the others it pays to prepare the question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Glance,
    Full,
}

/// Says of each constant that the checks keep small that it is a narrow number, extended. The solver
/// then sees its shifts and products as narrow ones. The first tiny one is taken value by value.
pub(super) fn narrow_constants(matched: &mut Match<'_, '_>) -> Step {
    const TINY: u32 = 7;
    let program = &matched.program;
    let literals = program.insts.iter().flat_map(|inst| &inst.inputs).filter_map(|it| match *it {
        Operand::Literal(Literal::Integer(number)) => Some(number),
        _ => None,
    });
    let words = program.registers.iter().filter_map(|it| Some(it.facts.get(Property::Word)?[1]));
    let mut tiny = None;
    for number in Vec::from_iter(literals.chain(words)) {
        for (bits, signed) in [(TINY, false), (32, true), (32, false)] {
            let is_wider = [&matched.program.assumed[..], &[!number.fits(bits, signed)]].concat();
            if bits < number.bits() && matched.session.solve(&is_wider, &[])?.is_none() {
                matched
                    .assume(number.equals(Term::any_bits(bits).resize(number.bits(), signed)))?;
                tiny = tiny.or((bits == TINY).then_some(number));
                break;
            }
        }
    }
    tiny.map_or(Ok(()), |number| matched.concrete(number).map(drop))
}

/// Tries a few inputs. A solver is slow to find even the plainest fault in a quotient of floats.
pub(super) fn try_samples(
    claim: &Claim,
    program: &Program,
    wanted: &[Term],
    session: &mut Session<'_>,
) -> Option<Model> {
    let (mut rng, time) = (fastrand::Rng::with_seed(0), session.time_left);
    let inputs = program.registers.iter().filter(|it| it.def.is_none() && it.facts.is_empty());
    let inputs = Vec::from_iter(inputs.filter_map(|it| Some(it.shown.first()?.lanes[0].bits)));
    let model = (0..3).find_map(|_| {
        // As floats these are between 2 and 4, so that none is lost in a sum.
        let sample = |&input: &Term| {
            let fraction = input.like(rng.i64(..)).lshr(input.like(12));
            input.equals(fraction | input.like(Number::power(input.bits().max(2) - 2)))
        };
        let assumed = claim.assumed.iter().copied().chain(inputs.iter().map(sample)).collect();
        session.time_left = time / 20;
        Claim { assumed, ..claim.clone() }
            .refute(wanted, session, &mut Strategies::default())
            .ok()?
    });
    session.time_left = time;
    model
}
