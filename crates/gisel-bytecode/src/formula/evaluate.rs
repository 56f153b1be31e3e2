//! The value of a formula. A term is evaluated only when it is needed, and at most once at an index.

use super::{Arithmetic, Fact, Formula, Number, OfTypes, Question, Term, TermId};
use crate::ops::Arg;
use alloc::vec::Vec;
use gisel_ir::{Int, List, Type};

/// Why an evaluation gave no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The formula has no value.
    NoValue,
    /// The value, or one on the way, does not fit an `i128`. [`Wide`](super::Wide) will find it.
    TooWide,
}

/// At how many indices a formula has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// It has one value, which is the same at any index.
    Uniform,
    /// It reads the index, and nothing that bounds it.
    Unbounded,
    /// It reads so many lanes or operands.
    Of(u32),
}

/// What a tool wants of a formula: see [`Formula::reading`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// That it holds at every index.
    Holds,
    /// That it has a value at every index.
    HasValue,
    /// Only to see it at this index. It always gets a reading.
    See(u32),
}

/// All the terms of a formula at one index, for a tool that explains or generates a match.
#[derive(Clone, Debug)]
pub struct Reading {
    /// That index.
    pub index: u32,
    /// The value of each term, to be read as signed.
    pub values: Vec<Result<Int, Stop>>,
    /// The extent of each term; `None` if what it reads has different ones.
    pub extents: Vec<Option<Extent>>,
}

/// Supplies what a formula reads.
pub trait FormulaInputs {
    /// How many operands a list has, or lanes a fixed vector or a shuffle mask; otherwise `None`.
    fn extent(&self, arg: Arg) -> Option<u32>;

    /// See [`Term::Fact`]. `index` picks the lane or the operand of a list.
    fn fact<N: Number>(&self, fact: Fact, arg: Arg, index: u32, inputs: &[i64]) -> Result<N, Stop>;

    /// See [`Term::Same`].
    fn is_same(&self, args: [Arg; 2], index: u32) -> Option<bool>;

    /// See [`Term::Ask`].
    fn answer(&self, question: Question, inputs: &[i64]) -> Option<i64>;

    /// See [`Term::Feature`].
    fn has_feature(&self, name: &str) -> bool;
}

impl Formula {
    /// The extent of the result; `None` if what it reads has different ones.
    pub fn extent(&self, inputs: &impl FormulaInputs) -> Option<Extent> {
        self.extent_of(self.last(), inputs)
    }

    /// The value at `index`, which must be within the extent.
    pub fn value_at<N: Number>(&self, inputs: &impl FormulaInputs, index: u32) -> Result<N, Stop> {
        Evaluation::new(self, inputs, index).value(self.last())
    }

    /// Whether there is a value other than 0 at every index.
    pub fn holds<N: Number>(&self, inputs: &impl FormulaInputs) -> Result<bool, Stop> {
        let mut holds = true;
        self.for_each_value(inputs, |value: N| {
            holds = is_true(&value);
            holds
        })?;
        Ok(holds)
    }

    /// The value, if that fits and is the same at every index.
    pub fn single_value<N: Number>(&self, inputs: &impl FormulaInputs) -> Result<i64, Stop> {
        let (mut common, mut agree) = (None, true);
        self.for_each_value(inputs, |value: N| {
            agree = value.to_i64().is_some_and(|value| *common.get_or_insert(value) == value);
            agree
        })?;
        common.filter(|_| agree).ok_or(Stop::NoValue)
    }

    /// The terms at the first index where the formula misses `goal`; `None` if it meets it.
    #[cold]
    pub fn reading<N: Number>(&self, inputs: &impl FormulaInputs, goal: Goal) -> Option<Reading> {
        let mut index = 0;
        match (goal, self.extent(inputs)) {
            (Goal::See(wanted), _) => index = wanted,
            (Goal::HasValue, Some(Extent::Unbounded)) => {
                self.value_at::<N>(inputs, 0).err()?;
            }
            _ => {
                let mut meets = true;
                let ended = self.for_each_value(inputs, |value: N| {
                    meets = goal == Goal::HasValue || is_true(&value);
                    index += u32::from(meets);
                    meets
                });
                (ended.is_err() || !meets).then_some(())?;
            }
        }
        let mut evaluation = Evaluation::<_, N>::new(self, inputs, index);
        let values = (0..=self.last()).map(|term| Ok(evaluation.value(term)?.to_int())).collect();
        let extents = (0..=self.last()).map(|term| self.extent_of(term, inputs)).collect();
        Some(Reading { index, values, extents })
    }

    /// Visits the value at each index for as long as `visit` says so.
    #[inline]
    fn for_each_value<N: Number>(
        &self,
        inputs: &impl FormulaInputs,
        mut visit: impl FnMut(N) -> bool,
    ) -> Result<(), Stop> {
        let count = self.extent(inputs).and_then(Extent::count).ok_or(Stop::NoValue)?;
        let mut evaluation = Evaluation::new(self, inputs, 0);
        while evaluation.index < count && visit(evaluation.value(self.last())?) {
            evaluation.index += 1;
        }
        Ok(())
    }

    #[inline]
    fn extent_of(&self, term: TermId, inputs: &impl FormulaInputs) -> Option<Extent> {
        self.extent_with(term, |arg| inputs.extent(arg))
    }

    /// The extent of a term, where `of` is as [`FormulaInputs::extent`].
    #[inline]
    pub fn extent_with(&self, term: TermId, of: impl Fn(Arg) -> Option<u32>) -> Option<Extent> {
        let reads_index = self.body.traits[usize::from(term)].reads_index;
        let mut extent = if reads_index { Extent::Unbounded } else { Extent::Uniform };
        for count in self.varying_args(term).filter_map(of) {
            if matches!(extent, Extent::Of(other) if other != count) {
                return None;
            }
            extent = Extent::Of(count);
        }
        Some(extent)
    }
}

impl Extent {
    /// How many indices stand for all.
    fn count(self) -> Option<u32> {
        match self {
            Extent::Uniform => Some(1),
            Extent::Unbounded => None,
            Extent::Of(count) => Some(count),
        }
    }
}

#[inline]
fn is_true(value: &impl Number) -> bool {
    value.to_i64() != Some(0)
}

/// Whether an evaluation gave a value that passes `test`.
fn passes<N>(value: Result<N, Stop>, test: impl Fn(&N) -> bool) -> Result<bool, Stop> {
    match value {
        Err(Stop::NoValue) => Ok(false),
        value => Ok(test(&value?)),
    }
}

struct Evaluation<'a, I, N> {
    formula: &'a Formula,
    inputs: &'a I,
    index: u32,
    /// Values of terms that are read more than once, each with its index.
    memo: List<Option<(u32, Result<N, Stop>)>, 6>,
}

impl<'a, I: FormulaInputs, N: Number> Evaluation<'a, I, N> {
    #[inline]
    fn new(formula: &'a Formula, inputs: &'a I, index: u32) -> Self {
        let mut memo = List::new();
        (0..formula.body.memoized).for_each(|_| memo.push(None));
        Evaluation { formula, inputs, index, memo }
    }

    #[inline(always)]
    fn value(&mut self, id: TermId) -> Result<N, Stop> {
        match self.formula.body.terms[usize::from(id)] {
            Term::Const { value } => Ok(value.into()),
            _ => self.remembered(id),
        }
    }

    fn remembered(&mut self, id: TermId) -> Result<N, Stop> {
        let body = &*self.formula.body;
        let (term, traits) = (&body.terms[usize::from(id)], body.traits[usize::from(id)]);
        let index = if traits.reads != 0 || traits.reads_index { self.index } else { 0 };
        let place = traits.memo.map(usize::from);
        if let Some((_, value)) =
            place.and_then(|at| self.memo[at].as_ref()).filter(|it| it.0 == index)
        {
            return value.clone();
        }
        let value = self.compute(term);
        if let Some(at) = place {
            self.memo[at] = Some((index, value.clone()));
        }
        value
    }

    #[inline(always)]
    fn compute(&mut self, term: &Term) -> Result<N, Stop> {
        let (args, inputs) = (&self.formula.args, self.inputs);
        let small = match *term {
            Term::Arithmetic { function, inputs: ref terms } => {
                let a = self.value(terms[0])?;
                let b = terms.get(1).map_or(Ok(0.into()), |&term| self.value(term))?;
                if function.takes_count() {
                    let is_negative = is_true(&b.apply(Arithmetic::Lt, &0.into())?);
                    if !function.allows_count(b.to_i64(), is_negative, || self.limit()) {
                        return Err(Stop::NoValue);
                    }
                }
                return a.apply(function, &b);
            }
            Term::Fact { fact, arg, inputs: ref terms } => {
                return inputs.fact(fact, args[usize::from(arg)], self.index, &self.words(terms)?);
            }
            Term::Select { test, yes, no } => {
                let chosen = if is_true(&self.value(test)?) { yes } else { no };
                return self.value(chosen);
            }
            Term::At { of, index } => {
                let index = self.value(index)?.to_i64().and_then(|it| u32::try_from(it).ok());
                let extent = self.formula.extent_of(of, inputs).ok_or(Stop::NoValue)?;
                let is_within =
                    |&index: &u32| !matches!(extent, Extent::Of(count) if index >= count);
                return self.value_at(of, index.filter(is_within).ok_or(Stop::NoValue)?);
            }
            Term::Const { value } => Some(value),
            Term::Opcode { opcode } => Some(opcode.0.into()),
            Term::Index => Some(self.index.into()),
            Term::Same { arg, other } => inputs
                .is_same([arg, other].map(|at| args[usize::from(at)]), self.index)
                .map(i64::from),
            Term::OfTypes { function, inputs: ref terms } => function.apply(&self.words(terms)?),
            Term::Ask { question, inputs: ref terms } => {
                inputs.answer(question, &self.words(terms)?)
            }
            Term::Feature { ref name } => Some(inputs.has_feature(name).into()),
            Term::HasValue { of } => Some(passes(self.value(of), |_| true)?.into()),
            Term::Any { of } => Some(self.any(of)?.into()),
        };
        small.map(N::from).ok_or(Stop::NoValue)
    }

    fn value_at(&mut self, term: TermId, index: u32) -> Result<N, Stop> {
        let outer = core::mem::replace(&mut self.index, index);
        let value = self.value(term);
        self.index = outer;
        value
    }

    fn any(&mut self, term: TermId) -> Result<bool, Stop> {
        let extent = self.formula.extent_of(term, self.inputs);
        for index in 0..extent.and_then(Extent::count).ok_or(Stop::NoValue)? {
            if passes(self.value_at(term, index), is_true)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The inputs of a function that takes no wide number.
    #[inline]
    fn words(&mut self, terms: &[TermId]) -> Result<arrayvec::ArrayVec<i64, 4>, Stop> {
        let mut words = arrayvec::ArrayVec::new();
        for &term in terms {
            words.push(self.value(term)?.to_i64().ok_or(Stop::NoValue)?);
        }
        Ok(words)
    }

    /// See [`Arithmetic`].
    #[cold]
    fn limit(&self) -> i64 {
        let width = |&arg| self.inputs.fact::<N>(Fact::Width, arg, 0, &[]).ok()?.to_i64();
        self.formula.args.iter().filter_map(width).fold(64, i64::max)
    }
}

impl Arithmetic {
    /// Whether its second input is a count of bits.
    #[inline]
    pub fn takes_count(self) -> bool {
        use Arithmetic::*;
        matches!(self, Shl | Shr | ZeroExtend | SignExtend | ReverseBits | SwapBytes)
    }

    /// Whether it has a value for a second input, which is `None` if it is past 64 bits.
    #[inline]
    pub fn allows_count(
        self,
        count: Option<i64>,
        is_negative: bool,
        limit: impl Fn() -> i64,
    ) -> bool {
        let is_within = |count: i64| !is_negative && (count <= 64 || count <= limit());
        match self {
            Arithmetic::Shr => !is_negative,
            Arithmetic::SignExtend => !is_negative && count != Some(0),
            Arithmetic::SwapBytes => count.is_some_and(|it| it % 8 == 0 && is_within(it)),
            _ => !self.takes_count() || count.is_some_and(is_within),
        }
    }
}

impl OfTypes {
    /// The result, if there is one.
    pub fn apply(self, inputs: &[i64]) -> Option<i64> {
        let ty = |at: usize| Type::from_key(*inputs.get(at)?).filter(|ty| !ty.is_none());
        let count = |at: usize, most: u32| {
            u32::try_from(*inputs.get(at)?).ok().filter(|count| (1..=most).contains(count))
        };
        Some(match self {
            OfTypes::LaneBits => ty(0)?.element_bits().into(),
            OfTypes::Lanes => ty(0)?.lanes().into(),
            OfTypes::IsVector => ty(0)?.is_vector().into(),
            OfTypes::IsScalable => ty(0)?.is_scalable().into(),
            OfTypes::AddressSpace => ty(0)?.address_space().map_or(-1, i64::from),
            OfTypes::Element => ty(0)?.element().key(),
            OfTypes::Scalar => Type::scalar(count(0, Type::MAX_BITS)?).key(),
            OfTypes::WithElement => ty(0)?.with_element(ty(1)?).key(),
            OfTypes::WithLanes => {
                let vector =
                    if ty(0)?.is_scalable() { Type::scalable_vector } else { Type::vector };
                vector(count(1, Type::MAX_LANES)?, ty(0)?).key()
            }
        })
    }
}
