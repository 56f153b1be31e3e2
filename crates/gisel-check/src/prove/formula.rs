//! A rule's formulas, as terms.
//!
//! A type must be known to go on, so where one depends on a constant or on the target, each
//! possibility is a [case](super::matched::Cases) of its own.

use super::exact::Exact;
use super::execution::Literal;
use super::facts::Property;
use super::matched::{Match, Question, need};
use super::program::{Operand, RegId};
use super::solver::{Step, unsupported};
use super::term::Term;
use gisel_bytecode::formula::{self as stored, Extent, Fact, Question as Ask, TermId};
use gisel_bytecode::{Arg, Formula};
use gisel_ir::{Booleans, Flags, Opcode, Type};
use rustc_hash::FxHashMap;

/// The widths of the lanes that a target may shift by, beside that of the value.
const AMOUNT_WIDTHS: [u32; 2] = [64, 8];
/// The widths that a target may number lanes in.
const INDEX_WIDTHS: [u32; 2] = [64, 32];

struct Evaluation<'e, 'a, 's> {
    matched: &'e mut Match<'a, 's>,
    formula: &'e Formula,
    /// By term and index.
    known: FxHashMap<(TermId, u32), Exact>,
}

fn last(formula: &Formula) -> TermId {
    (formula.terms().len() - 1) as TermId
}

/// How many indices stand for all.
fn indices(extent: Option<Extent>) -> Option<u32> {
    match extent? {
        Extent::Uniform => Some(1),
        Extent::Unbounded => None,
        Extent::Of(count) => Some(count),
    }
}

impl<'a, 's> Match<'a, 's> {
    fn evaluation<'e>(&'e mut self, formula: &'e Formula) -> Evaluation<'e, 'a, 's> {
        Evaluation { matched: self, formula, known: FxHashMap::default() }
    }

    pub(super) fn extent(&self, formula: &Formula) -> Option<Extent> {
        self.extent_of(formula, last(formula))
    }

    fn extent_of(&self, formula: &Formula, term: TermId) -> Option<Extent> {
        formula.extent_with(term, |arg| match (arg, self.argument(arg, 0)) {
            (Arg::List { at }, _) => Some(self.list(at).len() as u32),
            (_, Some(Operand::Reg(reg))) => Some(self.program.ty(reg))
                .filter(|ty| ty.is_vector() && !ty.is_scalable())
                .map(Type::lanes),
            (_, Some(Operand::Literal(Literal::Mask(lanes)))) => Some(lanes.len() as u32),
            _ => None,
        })
    }

    /// Says that the rule fires only if `formula` holds at every index.
    pub(super) fn assume_formula(&mut self, formula: &Formula) -> Step {
        let (count, terms) = (need(indices(self.extent(formula)))?, formula.terms());
        let (mut evaluation, mut pending) = (self.evaluation(formula), vec![last(formula)]);
        // The left of an `&&` is assumed first, which may leave fewer cases for the right.
        while let Some(term) = pending.pop() {
            match terms[usize::from(term)] {
                stored::Term::Select { test, yes, no }
                    if terms[usize::from(no)] == (stored::Term::Const { value: 0 }) =>
                {
                    pending.extend([yes, test]);
                }
                _ => (0..count).try_for_each(|index| {
                    let holds = evaluation.value(term, index)?.holds();
                    evaluation.matched.assume(holds)
                })?,
            }
        }
        Ok(())
    }

    /// Whether `formula` holds at every index.
    pub(super) fn satisfies(&mut self, formula: &Formula) -> Step<Term> {
        let Some(count) = indices(self.extent(formula)) else { return Ok(Term::truth(false)) };
        let mut evaluation = self.evaluation(formula);
        (0..count).try_fold(Term::truth(true), |all, at| {
            Ok(all & evaluation.value(last(formula), at)?.holds())
        })
    }

    /// The value at `index`. The rule fires only if there is one.
    pub(super) fn value_at(&mut self, formula: &Formula, index: u32) -> Step<Exact> {
        let value = self.evaluation(formula).value(last(formula), index)?;
        self.assume(value.exists).map(|()| value)
    }

    /// The value at `index`, or without one the value that all indices have. The rule fires only if
    /// there is one that fits 64 signed bits.
    pub(super) fn word_of(&mut self, formula: &Formula, index: Option<u32>) -> Step<Term> {
        let count = if index.is_some() {
            1
        } else {
            need(indices(self.extent(formula)).filter(|&it| it > 0))?
        };
        let first = self.value_at(formula, index.unwrap_or(0))?;
        for index in 1..count {
            let other = self.value_at(formula, index)?;
            self.assume(other.equals(first))?;
        }
        self.assume(first.fits(64)).map(|()| first.truncated(64))
    }

    /// For each lane of `reg`, whether it is an integer or a float constant, and its bits.
    pub(super) fn constant_lanes(&mut self, reg: RegId, is_float: bool) -> Vec<(Term, Term)> {
        let ty = self.program.ty(reg);
        let def = self.program.registers[reg.0].def.map(|def| &self.program.insts[def.0]);
        if let Some(def) =
            def.filter(|def| matches!(def.opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT))
            && let [Operand::Literal(literal)] = &def.inputs[..]
        {
            return vec![(
                Term::truth(is_float == (def.opcode == Opcode::G_FCONSTANT)),
                literal.terms()[0],
            )];
        }
        let can_be = Term::truth(
            !is_float || super::float::format(ty).is_ok() && ty.address_space().is_none(),
        );
        let answer = self.fact(reg, if is_float { Property::Float } else { Property::Integer });
        answer.chunks(2).map(|lane| (can_be & lane[0], lane[1])).collect()
    }

    fn argument(&self, arg: Arg, index: u32) -> Option<Operand> {
        match arg {
            Arg::Operand { at } => self.operand(at).ok(),
            Arg::List { at } => self.list(at).into_iter().nth(index as usize),
            Arg::Int { value } => Some(Operand::Literal(Literal::Immediate(Term::int(64, value)))),
            Arg::Inst { inst } => self.operand(inst.operand(0)).ok(),
            Arg::Type { .. } => None,
        }
    }

    /// The matched instruction that an argument stands for. Formulas look through copies.
    fn definition(&self, arg: Arg, index: u32) -> Option<usize> {
        if let Arg::Inst { inst } = arg {
            return Some(self.slots[usize::from(inst.0)]);
        }
        let (def, _) = self.program.registers[self.argument(arg, index)?.reg()?.0].def?;
        let opcode = self.program.insts[def].opcode;
        (opcode != Opcode::COPY && !opcode.is_assertion()).then_some(def)
    }

    fn constant_value(&mut self, fact: Fact, arg: Arg, index: u32) -> Option<Exact> {
        let (is_float, is_signed) = (fact == Fact::FloatBits, fact == Fact::Value);
        let lanes = match self.argument(arg, index)? {
            Operand::Reg(reg) => self.constant_lanes(reg, is_float),
            Operand::Literal(Literal::Float(bits)) if is_float && bits.bits() <= 64 => {
                return Some(Exact::new(bits, false));
            }
            Operand::Literal(_) if is_float => return None,
            Operand::Literal(Literal::Immediate(bits) | Literal::Integer(bits)) => {
                return Some(Exact::new(bits, is_signed));
            }
            Operand::Literal(Literal::Predicate(number)) => {
                return Some(Exact::new(number.extract(0, 6), false));
            }
            Operand::Literal(Literal::Mask(lanes)) => {
                return Some(Exact::new(*lanes.get(index as usize)?, true));
            }
            Operand::Literal(_) => return None,
        };
        // The operands of a list are scalars, or splats of integers.
        let (exists, bits) = match (arg, &lanes[..]) {
            (_, &[only]) => only,
            (Arg::List { .. }, _) if is_float => return None,
            (Arg::List { .. }, _) => {
                (Term::all(lanes.iter().map(|it| it.0 & it.1.equals(lanes[0].1))), lanes[0].1)
            }
            _ => *lanes.get(index as usize)?,
        };
        Some(Exact::new(bits, is_signed).only_if(exists))
    }

    fn fact_of(&mut self, fact: Fact, arg: Arg, index: u32) -> Step<Option<Exact>> {
        let (operand, def) = (self.argument(arg, index), self.definition(arg, index));
        let reg = operand.as_ref().and_then(Operand::reg);
        let ty = if let Arg::Type { ty } = arg {
            self.ty(ty).ok()
        } else {
            reg.map(|it| self.program.ty(it))
        };
        let property = match (fact, def.map(|def| &mut self.program.insts[def])) {
            (Fact::Value | Fact::Unsigned | Fact::FloatBits, _) => {
                return Ok(self.constant_value(fact, arg, index));
            }
            (Fact::Type, _) => return Ok(ty.map(|ty| Exact::constant(ty.key()))),
            (Fact::Width, _) => {
                let bits = ty.map(Type::element_bits).or_else(|| self.width_of(operand.as_ref()?));
                return Ok(bits.map(Exact::constant));
            }
            (Fact::Count, _) => {
                let Arg::List { at } = arg else { return Ok(None) };
                return Ok(Some(Exact::constant(self.list(at).len())));
            }
            (Fact::Opcode, Some(def)) => return Ok(Some(Exact::constant(u32::from(def.opcode.0)))),
            (Fact::Opcode, None) if reg.is_none() => return Ok(Some(Exact::constant(-1))),
            (Fact::Flags, Some(def)) => {
                def.open_flags();
                let bits =
                    (0..u32::BITS).map(|at| def.has(Flags::from_bits_retain(1 << at)).as_int(1));
                return Ok(Some(Exact::new(Term::join(bits), false)));
            }
            (Fact::MemoryType, Some(def)) if def.access.is_some() => {
                return Ok(def.access.map(|access| Exact::constant(access.ty.key())));
            }
            (Fact::MemoryType, _) => {
                return unsupported(
                    "it asks for the memory access of what it has not matched as a load or a store",
                );
            }
            (Fact::IsUndef, Some(def)) if def.opcode != Opcode::G_IMPLICIT_DEF => {
                return Ok(Some(Exact::constant(0)));
            }
            // They are about the users of a register, so a rule must be right whatever they say.
            (Fact::IsStored | Fact::LosesOffset | Fact::LosesIndex, _) => {
                return Ok(reg.map(|_| Exact::of_truth(Term::any_truth())));
            }
            (Fact::Uses, _) => Property::Uses,
            (Fact::Opcode, _) => Property::Opcode,
            (Fact::Flags, _) => Property::Flags,
            (Fact::IsUndef, _) => Property::IsUndef,
            (Fact::IsDefined, _) => Property::IsDefined,
            (Fact::KnownZeros, _) => Property::KnownZeros,
            (Fact::KnownOnes, _) => Property::KnownOnes,
            (Fact::SignBits, _) => Property::ExtraSignBits,
            (Fact::IsKnownNonZero, _) => Property::IsNonZero,
            (Fact::IsKnownPowerOf2, _) => Property::IsPowerOfTwo,
            (Fact::IsNeverNaN, _) => Property::IsNeverNan,
            (Fact::IsNeverSNaN, _) => Property::IsNeverSignalling,
        };
        Ok(reg.map(|reg| match self.fact(reg, property)[0] {
            holds if holds.sort() == super::term::Sort::Bool => Exact::of_truth(holds),
            extra if property == Property::ExtraSignBits => {
                Exact::new(extra + extra.like(1), false)
            }
            number => Exact::new(number, property == Property::Opcode),
        }))
    }

    /// Whether two operands are one. Two registers that the pattern keeps apart may be.
    fn is_same(&mut self, a: Operand, b: Operand) -> Step<Term> {
        let (a, b) = match (a, b) {
            (Operand::Reg(a), Operand::Reg(b)) => {
                (self.program.resolve(a), self.program.resolve(b))
            }
            (Operand::Literal(Literal::Mask(_)), _) => {
                return unsupported("it asks whether two masks are the same");
            }
            (Operand::Literal(a), Operand::Literal(b))
                if size_and_kind(&a) == size_and_kind(&b) =>
            {
                return Ok(a.terms()[0].equals(b.terms()[0]));
            }
            _ => return Ok(Term::truth(false)),
        };
        let [first, second] = [a, b].map(|reg| self.program.registers[reg.0].def);
        if a == b
            || self.program.ty(a) != self.program.ty(b)
            || first.zip(second).is_some_and(|it| it.0.0 == it.1.0)
        {
            return Ok(Term::truth(a == b));
        }
        let answer = self.ask(Question::IsSame(a.min(b), a.max(b)));
        let is_same = !self.concrete(answer)?.is_zero();
        // One that the pattern says more of is kept. Neither may come to depend on itself.
        let (kept, dropped) = if first.is_none() && second.is_some() { (b, a) } else { (a, b) };
        let is_of_root = [first, second].iter().flatten().any(|def| def.0 == 0);
        if is_same && !is_of_root && !self.program.depends_on(kept, dropped) {
            self.program.registers[dropped.0].same_as = Some(kept);
        }
        Ok(Term::truth(is_same))
    }

    fn answer(&mut self, question: Ask, inputs: Vec<i64>) -> Step<Option<Exact>> {
        let is_type = |key: &i64| Type::from_key(*key).is_some_and(|ty| !ty.is_none());
        let numbers = question.inputs().iter().filter(|&&sort| sort == stored::Sort::Int).count();
        if !inputs[numbers..].iter().all(is_type) {
            return Ok(None);
        }
        let (ty, environment) = (
            inputs.first().and_then(|&it| Type::from_key(it)).unwrap_or_default(),
            self.program.environment,
        );
        let types = match question {
            Ask::IsBigEndian => return Ok(Some(Exact::of_truth(environment.big_endian))),
            Ask::TrueValue => {
                let is_mask = environment.has_booleans(ty.is_vector(), Booleans::ZeroOrAllOnes);
                return Ok(Some(Exact::select(is_mask, Exact::constant(-1), Exact::constant(1))));
            }
            Ask::ShiftAmountType => [ty]
                .into_iter()
                .chain(AMOUNT_WIDTHS.map(|bits| ty.with_element(Type::scalar(bits))))
                .collect(),
            // One bit more, some more but not twice as many, twice as many, and more than that.
            Ask::Widened => {
                let bits = ty.element_bits();
                let widths = [bits + 1, bits + bits.div_ceil(2), 2 * bits, 2 * bits + 8];
                widths.map(|bits| ty.with_element(Type::scalar(bits))).to_vec()
            }
            Ask::LaneIndexType => INDEX_WIDTHS.map(Type::scalar).to_vec(),
            _ => return Ok(Some(Exact::of_truth(self.ask(Question::Of(question, inputs))))),
        };
        let keys = Vec::from_iter(types.iter().map(|ty| Term::int(64, ty.key())));
        let any = || Term::any_bits(2).choose(&keys);
        let key = *self.answers.entry(Question::Of(question, inputs)).or_insert_with(any);
        Ok(Some(Exact::constant(self.concrete(key)?.signed(64))))
    }
}

fn size_and_kind(literal: &Literal) -> (u32, std::mem::Discriminant<Literal>) {
    (literal.terms().iter().map(|term| term.bits()).sum(), std::mem::discriminant(literal))
}

impl Evaluation<'_, '_, '_> {
    fn value(&mut self, term: TermId, index: u32) -> Step<Exact> {
        if let Some(&known) = self.known.get(&(term, index)) {
            return Ok(known);
        }
        let value = self.compute(term, index)?.unwrap_or_else(Exact::missing);
        self.known.insert((term, index), value);
        Ok(value)
    }

    fn compute(&mut self, term: TermId, index: u32) -> Step<Option<Exact>> {
        use stored::Term as T;
        let formula = self.formula;
        let arg = |at: u8| formula.args[usize::from(at)];
        Ok(Some(match formula.terms()[usize::from(term)] {
            T::Const { value } => Exact::constant(value),
            T::Opcode { opcode } => Exact::constant(u32::from(opcode.0)),
            T::Index => Exact::constant(index),
            T::Fact { fact, arg: at, .. } => return self.matched.fact_of(fact, arg(at), index),
            T::Same { arg: at, other } => {
                let [Some(a), Some(b)] =
                    [at, other].map(|at| self.matched.argument(arg(at), index))
                else {
                    return Ok(None);
                };
                Exact::of_truth(self.matched.is_same(a, b)?)
            }
            T::Arithmetic { function, ref inputs } => {
                let a = self.value(inputs[0], index)?;
                let b =
                    inputs.get(1).map_or(Ok(Exact::constant(0)), |&it| self.value(it, index))?;
                a.apply(function, b, if function.takes_count() { self.limit() } else { 0 })
            }
            T::OfTypes { function, ref inputs } => {
                return Ok(self
                    .words(inputs, index)?
                    .and_then(|words| function.apply(&words))
                    .map(Exact::constant));
            }
            T::Ask { question, ref inputs } => {
                let Some(words) = self.words(inputs, index)? else { return Ok(None) };
                return self.matched.answer(question, words);
            }
            T::Feature { ref name } => match self.matched.table.target().feature(name) {
                Some(feature) => Exact::of_truth(self.matched.ask(Question::Feature(feature))),
                None => Exact::of_truth(self.matched.ask(Question::OtherFeature(name.to_string()))),
            },
            T::Select { test, yes, no } => {
                let test = self.value(test, index)?;
                let holds = test.holds();
                let arm = match () {
                    () if test.exists.is_false() => return Ok(None),
                    () if holds.is_true() => self.value(yes, index)?,
                    () if holds.is_false() => self.value(no, index)?,
                    () => Exact::select(holds, self.value(yes, index)?, self.value(no, index)?),
                };
                arm.only_if(test.exists)
            }
            T::HasValue { of } => Exact::of_truth(self.value(of, index)?.exists),
            T::Any { of } => {
                let Some(count) = indices(self.matched.extent_of(formula, of)) else {
                    return Ok(None);
                };
                let any = |any, at| Ok(any | self.value(of, at)?.holds());
                Exact::of_truth((0..count).try_fold(Term::truth(false), any)?)
            }
            T::At { of, index: at } => return self.value(at, index).and_then(|at| self.at(of, at)),
        }))
    }

    fn at(&mut self, of: TermId, index: Exact) -> Step<Option<Exact>> {
        let is_index = index.exists & !index.is_negative() & index.fits(33);
        let count = match self.matched.extent_of(self.formula, of) {
            None => return Ok(None),
            Some(Extent::Uniform) => return Ok(Some(self.value(of, 0)?.only_if(is_index))),
            Some(Extent::Unbounded) => {
                let at =
                    self.matched.concrete(is_index.ite(index.truncated(32), Term::int(32, 0)))?;
                return Ok(Some(self.value(of, at.low() as u32)?.only_if(is_index)));
            }
            Some(Extent::Of(count)) => count,
        };
        let mut value = Exact::missing();
        for at in 0..count {
            let is_here = index.equals(Exact::constant(at));
            if !is_here.is_false() {
                value = Exact::select(is_here, self.value(of, at)?, value);
            }
        }
        Ok(Some(value.only_if(index.exists)))
    }

    /// The inputs of a function on types, if they have values.
    fn words(&mut self, terms: &[TermId], index: u32) -> Step<Option<Vec<i64>>> {
        let mut words = Vec::new();
        for &term in terms {
            let value = self.value(term, index)?;
            // No such function takes a negative number, so -1 stands for none.
            let is_usable = value.exists & value.fits(64);
            let word =
                self.matched.concrete(is_usable.ite(value.truncated(64), Term::int(64, -1)))?;
            words.push(word.low() as i64);
        }
        Ok((!words.contains(&-1)).then_some(words))
    }

    /// See [`stored::Arithmetic`].
    fn limit(&self) -> u32 {
        let width = |&arg: &Arg| match arg {
            Arg::Type { .. } => self.matched.width(arg),
            _ => self.matched.width_of(&self.matched.argument(arg, 0)?),
        };
        self.formula.args.iter().filter_map(width).fold(64, u32::max)
    }
}
