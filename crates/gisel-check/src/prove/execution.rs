//! Runs generic instructions on terms. It follows the [evaluator](crate::eval), which tests it.
//!
//! A value is bits and poison, lane by lane. Undef is no value of its own: each time an
//! instruction that yields it is run, it makes a *choice*, which is a new variable. So a register
//! that may hold undef is computed anew for each use.

use super::memory::{Access, Touch};
use super::solver::{Step, unsupported};
use super::term::Term;
use gisel_ir::{Booleans, Family, Flags, Opcode as O, Standard, Type};

/// A scalar, or one lane of a vector. Where it is poison, its bits mean nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lane {
    pub(super) bits: Term,
    pub(super) poison: Term,
}

impl Lane {
    /// These bits, which are not poison.
    pub(super) fn of(bits: Term) -> Lane {
        Lane { bits, poison: Term::truth(false) }
    }

    /// Any bits, or poison.
    pub(super) fn any(bits: u32) -> Lane {
        Lane { bits: Term::any_bits(bits), poison: Term::any_truth() }
    }

    pub(super) fn with_bits(self, bits: Term) -> Lane {
        Lane { bits, ..self }
    }

    pub(super) fn poisoned_if(self, poison: Term) -> Lane {
        Lane { poison: self.poison | poison, ..self }
    }

    pub(super) fn select(test: Term, yes: Lane, no: Lane) -> Lane {
        Lane { bits: test.ite(yes.bits, no.bits), poison: test.ite(yes.poison, no.poison) }
    }

    /// The one of `options` that `index` numbers, or else the last.
    pub(super) fn choose(index: Term, options: &[Lane]) -> Lane {
        let part = |of: fn(&Lane) -> Term| index.choose(&Vec::from_iter(options.iter().map(of)));
        Lane { bits: part(|lane| lane.bits), poison: part(|lane| lane.poison) }
    }

    /// Whether it may stand where `original` stood.
    pub(super) fn refines(self, original: Lane) -> Term {
        match self == original {
            true => Term::truth(true),
            false => original.poison | !self.poison & self.bits.equals(original.bits),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Value {
    pub(super) ty: Type,
    pub(super) lanes: Vec<Lane>,
}

impl Value {
    pub(super) fn from_fn(ty: Type, lane: impl FnMut(usize) -> Lane) -> Value {
        Value { ty, lanes: (0..ty.lanes() as usize).map(lane).collect() }
    }

    /// A scalar stands for every lane.
    pub(super) fn lane(&self, at: usize) -> Lane {
        self.lanes[if self.ty.is_vector() { at } else { 0 }]
    }
}

/// An operand that is no register.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Literal {
    /// An immediate without a type, in 64 bits.
    Immediate(Term),
    /// An integer constant.
    Integer(Term),
    /// The encoding of a float.
    Float(Term),
    /// LLVM's number for a predicate, in 64 bits.
    Predicate(Term),
    /// The lanes that a shuffle takes, in 32 bits each. A negative one is undef.
    Mask(Vec<Term>),
    /// A block, a symbol or an intrinsic, as a number in 64 bits that tells it from others.
    Name(Term),
}

impl Literal {
    pub(super) fn terms(&self) -> &[Term] {
        use Literal::*;
        match self {
            Immediate(one) | Integer(one) | Float(one) | Predicate(one) | Name(one) => {
                std::slice::from_ref(one)
            }
            Mask(lanes) => lanes,
        }
    }
}

/// One well-formed instruction to run.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub(super) opcode: O,
    pub(super) results: &'a [Type],
    /// The registers that it reads.
    pub(super) inputs: &'a [Value],
    /// The terms of its other operands, in order.
    pub(super) literals: &'a [Term],
    /// Whether it has a flag.
    pub(super) has: &'a dyn Fn(Flags) -> Term,
    pub(super) access: Option<Access>,
}

/// What a target decides. Each is a variable, unless a rule is for one target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Environment {
    pub(super) big_endian: Term,
    /// For scalars and for vectors: whether the high bits of a boolean are undefined.
    pub(super) low_bit_booleans: [Term; 2],
    /// If they are not, whether true is all ones.
    pub(super) all_ones_booleans: [Term; 2],
    /// In 64 bits.
    pub(super) vscale: Term,
}

impl Environment {
    pub(super) fn any() -> Environment {
        let pair = || [Term::any_truth(), Term::any_truth()];
        let (big_endian, vscale) = (Term::any_truth(), Term::any_bits(64));
        Environment { big_endian, low_bit_booleans: pair(), all_ones_booleans: pair(), vscale }
    }

    /// Whether the booleans of scalars, or of vectors, are of this kind.
    pub(super) fn has_booleans(&self, vector: bool, kind: Booleans) -> Term {
        let at = usize::from(vector);
        match kind {
            Booleans::ZeroOrOne => !self.low_bit_booleans[at] & !self.all_ones_booleans[at],
            Booleans::ZeroOrAllOnes => !self.low_bit_booleans[at] & self.all_ones_booleans[at],
            _ => self.low_bit_booleans[at],
        }
    }
}

/// What a choice is between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Freedom {
    /// Any bits, which may differ at each use.
    Undef,
    /// Any bits, which are the same at each use.
    Frozen,
    /// The sign and payload of a NaN.
    Nan,
    /// Whether a zero changes its sign.
    Sign,
    /// One of the `count` values that an input may show, of which one is the `likeliest` to serve.
    Read { count: u32, likeliest: u32 },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub(super) variable: Term,
    pub(super) freedom: Freedom,
}

/// What some instructions have done, beside giving their results.
#[derive(Clone, Debug)]
pub(super) struct Execution {
    pub(super) environment: Environment,
    pub(super) choices: Vec<Choice>,
    /// The behaviour is undefined if any of these holds.
    pub(super) undefined: Vec<Term>,
    /// Those of `undefined` that no function can contain, even in code that never runs.
    pub(super) impossible: Vec<Term>,
    /// The loads and stores, in order.
    pub(super) touches: Vec<Touch>,
    /// A byte that has not been stored is read from one of these arrays, by a choice.
    pub(super) arrays: Vec<u32>,
}

impl Execution {
    pub(super) fn new(environment: Environment) -> Execution {
        let (choices, undefined, impossible, touches) = Default::default();
        Execution { environment, choices, undefined, impossible, touches, arrays: vec![0] }
    }

    /// Says that `condition` holds of no well-formed function.
    pub(super) fn rule_out(&mut self, condition: Term) {
        self.undefined.push(condition);
        self.impossible.push(condition);
    }

    /// The results of `op`.
    pub(super) fn execute(&mut self, op: &Operation<'_>) -> Step<Vec<Value>> {
        let mut types = op.results.iter().chain(op.inputs.iter().map(|input| &input.ty));
        if types.any(|ty| ty.is_scalable()) {
            return unsupported("it needs scalable vectors");
        }
        match op.opcode.family() {
            Family::Load | Family::Store | Family::Indexed => self.access(op),
            Family::Reduction => self.reduce(op),
            _ => match self.rearrange(op)? {
                Some(results) => Ok(results),
                None => self.by_lane(op),
            },
        }
    }

    fn by_lane(&mut self, op: &Operation<'_>) -> Step<Vec<Value>> {
        let (Some(ty), 1..=3) = (op.results.first(), op.inputs.len()) else {
            return no_meaning(op.opcode);
        };
        let mut results = Vec::from_iter(op.results.iter().map(|&ty| Value { ty, lanes: vec![] }));
        for at in 0..ty.lanes() as usize {
            let lanes = Vec::from_iter(op.inputs.iter().map(|input| input.lane(at)));
            let computed = self.compute(op, &lanes)?;
            results.iter_mut().zip(computed).for_each(|(result, lane)| result.lanes.push(lane));
        }
        Ok(results)
    }

    /// The results of an operation on one lane of each input. Poison in any spreads to all.
    pub(super) fn compute(&mut self, op: &Operation<'_>, inputs: &[Lane]) -> Step<Vec<Lane>> {
        let results = match op.opcode.family().has_floats() {
            true => vec![self.float(op, inputs)?],
            false => self.integer(op, inputs)?,
        };
        let poison = Term::any(inputs.iter().map(|input| input.poison));
        Ok(results.into_iter().map(|result| result.poisoned_if(poison)).collect())
    }

    pub(super) fn choose(&mut self, bits: u32, freedom: Freedom) -> Term {
        let variable = Term::any_bits(bits);
        self.choices.push(Choice { variable, freedom });
        variable
    }

    /// Any one of `options`.
    pub(super) fn pick(&mut self, options: &[Lane], likeliest: usize) -> Lane {
        if options.iter().all(|option| *option == options[0]) {
            return options[0];
        }
        let count = options.len() as u32;
        Lane::choose(
            self.choose(
                (count - 1).ilog2() + 1,
                Freedom::Read { count, likeliest: likeliest as u32 % count },
            ),
            options,
        )
    }

    /// `low`, cut to `bits` or extended with undefined bits.
    pub(super) fn any_extend(&mut self, low: Term, bits: u32) -> Term {
        match bits.checked_sub(low.bits()) {
            None | Some(0) => low.extract(0, bits),
            // The choice has the whole width, so that it can be guessed to be some other value.
            Some(more) => self.choose(bits, Freedom::Undef).extract(low.bits(), more).above(low),
        }
    }

    /// The answer to a comparison, in a lane of type `ty`.
    pub(super) fn boolean(&mut self, holds: Term, ty: Type) -> Term {
        let (bits, at) = (ty.element_bits(), usize::from(ty.is_vector()));
        let (bit, is_open) = (holds.as_int(1), self.environment.low_bit_booleans[at]);
        let all_ones = self.environment.all_ones_booleans[at];
        let defined = all_ones.ite(bit.resize(bits, true), bit.resize(bits, false));
        if is_open.is_false() { defined } else { is_open.ite(self.any_extend(bit, bits), defined) }
    }

    /// Whether a condition of type `ty` is true, and whether it is poison or no boolean at all.
    pub(super) fn truth(&self, condition: Lane, ty: Type) -> (Term, Term) {
        let (bits, at) = (condition.bits, usize::from(ty.is_vector()));
        let one = self.environment.all_ones_booleans[at].ite(bits.like(-1), bits.like(1));
        let is_boolean = match bits.bits() {
            1 => Term::truth(true),
            _ => self.environment.low_bit_booleans[at] | bits.is(0) | bits.equals(one),
        };
        (bits.bit(0), condition.poison | !is_boolean)
    }
}

pub(super) fn no_meaning<T>(opcode: O) -> Step<T> {
    let name = Standard::of(opcode).map_or("an instruction of the target", |it| it.name);
    unsupported(format!("the prover has no meaning for {name}"))
}
