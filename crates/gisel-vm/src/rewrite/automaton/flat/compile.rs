//! Turns formulas into steps, and works out whatever the types and the target settle.
//!
//! The steps evaluate the terms in the order in which the general evaluator does, and skip the same ones.
//! An analysis remembers its answers, so both must ask it the same questions.

use super::{Cell, Code, Formulas, Step, TEMPORARIES, Target, apply};
use crate::formula::Surroundings;
use crate::rewrite::Rewrite;
use crate::rewrite::automaton::operands::{Content, Known, Operands, place};
use alloc::vec::Vec;
use arrayvec::ArrayVec;
use gisel_bytecode::formula::{Arithmetic, Fact, Number, Question, Stop, Term, TermId};
use gisel_bytecode::{Arg, Formula, Place};

/// How many terms one compilation may visit. A term that is read on many paths is compiled on each.
const MAX_VISITS: u32 = 1024;

/// The value of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::rewrite::automaton) enum Value {
    Known(i128),
    In(Cell),
}

/// The terms that have been computed on every path to a point, a bit for each. After those come the
/// known bits of each argument.
type Computed = [u64; 5];
const FIRST_ARGUMENT: usize = 256;

/// An index into [`Buffers::labels`]. Steps hold these until the end.
type Label = Target;

/// Where a formula goes that does not hold, or has no value.
const FAILS: Label = 0;

#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// Where each label is, and what is computed there; `None` until something jumps to it.
    labels: Vec<(Target, Option<Computed>)>,
    /// By term, its value and the cell that it writes. They are the same on every path.
    terms: Vec<(Option<Value>, Option<Cell>)>,
}

pub(in crate::rewrite::automaton) struct Compiler<'a> {
    out: &'a mut Formulas,
    cx: &'a Rewrite<'a>,
    operands: &'a Operands,
    terms: &'a [Term],
    args: &'a [Arg],
    /// The first of the two cells for the known bits of each argument.
    known_bits: [Option<Cell>; 32],
    start: usize,
    /// `None` where no path leads.
    here: Option<Computed>,
    temporaries: usize,
    visits: u32,
    /// Whether the steps must run even if their outcome is known.
    must_run: bool,
    is_spoilt: bool,
}

impl<'a> Compiler<'a> {
    pub(in crate::rewrite::automaton) fn new(
        out: &'a mut Formulas,
        cx: &'a Rewrite<'a>,
        operands: &'a Operands,
    ) -> Compiler<'a> {
        out.buffers.labels.clear();
        out.buffers.labels.push((Code::FAILS.0, None));
        Compiler {
            start: out.steps.len(),
            out,
            cx,
            operands,
            terms: &[],
            args: &[],
            known_bits: [None; 32],
            here: Some([0; 5]),
            temporaries: 0,
            visits: 0,
            must_run: false,
            is_spoilt: false,
        }
    }

    /// Starts on a formula, and gives its last term.
    fn enter(&mut self, formula: &'a Formula) -> TermId {
        (self.terms, self.args, self.known_bits) = (formula.terms(), &formula.args, [None; 32]);
        self.out.buffers.terms.clear();
        self.out.buffers.terms.resize(self.terms.len(), (None, None));
        self.here = self.here.map(|_| [0; 5]);
        let is_single = |arg: &Arg| match *arg {
            Arg::List { .. } => false,
            Arg::Type { ty } => self.operands.resolve(ty).is_some(),
            _ => true,
        };
        let has_lanes = self.terms.iter().any(|it| matches!(it, Term::Index | Term::At { .. }));
        self.is_spoilt |= has_lanes || !self.args.iter().all(is_single);
        (self.terms.len() - 1) as TermId
    }

    /// The steps fail unless `formula` holds.
    pub(super) fn require(&mut self, formula: &'a Formula) {
        let last = self.enter(formula);
        self.branch(last, FAILS, FAILS);
    }

    /// The steps fail unless `formula` has a value. `None` if it never has.
    pub(in crate::rewrite::automaton) fn compute(&mut self, formula: &'a Formula) -> Option<Value> {
        let last = self.enter(formula);
        self.value(last, FAILS)
    }

    /// 1 if `formula` holds, and otherwise 0.
    pub(in crate::rewrite::automaton) fn test(&mut self, formula: &'a Formula) -> Option<Value> {
        let (last, no) = (self.enter(formula), self.label());
        self.branch(last, no, no);
        self.join(None, no, |_| Some(Value::Known(1)), |_| Some(Value::Known(0)))
    }

    /// `None` if the general evaluator must do. With `keeps_cells`, the values are wanted too.
    pub(in crate::rewrite::automaton) fn finish(self, keeps_cells: bool) -> Option<Code> {
        let Formulas { steps, buffers: Buffers { labels, .. }, .. } = self.out;
        let is_idle = steps.len() == self.start || !keeps_cells;
        let settled = match (self.here, labels[FAILS as usize].1) {
            _ if self.must_run => None,
            (None, _) => Some(Code::FAILS),
            (_, None) if is_idle => Some(Code::HOLDS),
            _ => None,
        };
        if self.is_spoilt || settled.is_some() {
            steps.truncate(self.start);
            return settled.filter(|_| !self.is_spoilt);
        }
        for step in &mut steps[self.start..] {
            if let Step::Equal { to, .. }
            | Step::Less { to, .. }
            | Step::Yield { to, .. }
            | Step::Constant { none: to, .. }
            | Step::Apply { none: to, .. }
            | Step::Fact { none: to, .. }
            | Step::Same { none: to, .. } = step
            {
                *to = labels[*to as usize].0;
            }
        }
        steps.push(Step::Finish { holds: true });
        Some(Code(self.start as Target))
    }

    /// A cell that holds `value`.
    pub(in crate::rewrite::automaton) fn cell(&mut self, value: Value) -> Cell {
        let Formulas { cells, free, .. } = &mut *self.out;
        let number = match value {
            Value::In(cell) => return cell,
            Value::Known(number) => number,
        };
        let at = (TEMPORARIES..*free).find(|&at| cells.get(at as Cell) == number).unwrap_or(*free);
        match Cell::try_from(at) {
            Ok(cell) => cells.set(cell, number),
            Err(_) => self.is_spoilt = true,
        }
        *free = (*free).max(at + 1).min(1 << Cell::BITS);
        at as Cell
    }

    fn temporary(&mut self, count: usize) -> Cell {
        let first = self.temporaries;
        self.temporaries += count;
        self.is_spoilt |= self.temporaries > TEMPORARIES;
        first as Cell
    }

    /// The cell that a term writes.
    fn own_cell(&mut self, id: TermId) -> Cell {
        let cell = self.out.buffers.terms[usize::from(id)].1.unwrap_or_else(|| self.temporary(1));
        self.out.buffers.terms[usize::from(id)].1 = Some(cell);
        cell
    }

    fn label(&mut self) -> Label {
        self.out.buffers.labels.push((0, None));
        self.out.buffers.labels.len() as Label - 1
    }

    fn is_used(&self, label: Label) -> bool {
        self.out.buffers.labels[label as usize].1.is_some()
    }

    /// Notes that a step may go from here to `label`.
    fn reach(&mut self, label: Label) -> Label {
        let there = &mut self.out.buffers.labels[label as usize].1;
        *there = match (*there, self.here) {
            (Some(a), Some(b)) => Some(core::array::from_fn(|at| a[at] & b[at])),
            (a, b) => a.or(b),
        };
        label
    }

    /// Puts `label` here. A jump to it that came last is not needed.
    fn bind(&mut self, label: Label) {
        let steps = &mut self.out.steps;
        let is_last = |target: Target| target as usize == steps.len();
        if matches!(steps[self.start..].last(), Some(&Step::Yield { into, from, to }) if into == from && to == label)
            && !self.out.buffers.labels.iter().any(|it| it.1.is_some() && is_last(it.0))
        {
            steps.pop();
        }
        self.reach(label);
        let (target, computed) = &mut self.out.buffers.labels[label as usize];
        (*target, self.here) = (self.out.steps.len() as Target, *computed);
    }

    /// Ends a path with a copy of a cell, and a jump.
    fn leave(&mut self, into: Cell, from: Cell, to: Label) {
        if self.here.is_some() {
            self.reach(to);
            self.out.steps.push(Step::Yield { into, from, to });
            self.here = None;
        }
    }

    fn jump<T>(&mut self, to: Label) -> Option<T> {
        self.leave(0, 0, to);
        None
    }

    fn give_up<T>(&mut self) -> Option<T> {
        self.out.steps.push(Step::GiveUp);
        (self.here, self.must_run) = (None, true);
        None
    }

    fn is_computed(&self, bit: usize) -> bool {
        self.here.is_some_and(|set| set[bit / 64] >> (bit % 64) & 1 != 0)
    }

    fn set_computed(&mut self, bit: usize) {
        self.here.iter_mut().for_each(|set| set[bit / 64] |= 1 << (bit % 64));
    }

    /// Whether to go on with one more term.
    fn visit(&mut self) -> Option<()> {
        self.visits += 1;
        self.is_spoilt |= self.visits > MAX_VISITS;
        self.here.filter(|_| !self.is_spoilt).map(drop)
    }

    fn is_zero(&self, id: TermId) -> bool {
        matches!(self.terms[usize::from(id)], Term::Const { value: 0 })
    }

    /// Goes on if the term is not 0. Otherwise it goes to `no`, or to `none` if it has no value.
    fn branch(&mut self, id: TermId, no: Label, none: Label) -> Option<()> {
        self.visit()?;
        let is_test = |id: TermId| {
            matches!(
                self.terms[usize::from(id)],
                Term::Select { .. } | Term::HasValue { .. } | Term::Any { .. }
            )
        };
        let (function, a, b) = match self.terms[usize::from(id)] {
            _ if self.is_computed(id.into()) => {
                (Arithmetic::Ne, self.value(id, none)?, Value::Known(0))
            }
            Term::HasValue { of } => return self.value(of, no).map(drop),
            Term::Any { of } => return self.branch(of, no, no),
            Term::Select { test, yes, no: other } if self.is_zero(other) => {
                self.branch(test, no, none);
                return self.branch(yes, no, none);
            }
            Term::Select { test, yes, no: other } => {
                let (second, end) = (self.label(), self.label());
                self.branch(test, second, none);
                self.branch(yes, no, none);
                self.jump::<()>(end);
                self.bind(second);
                self.branch(other, no, none);
                self.bind(end);
                return Some(());
            }
            Term::Arithmetic { function, ref inputs } if compares(function) => {
                match (function, inputs[0]) {
                    (Arithmetic::Ne, test) if self.is_zero(inputs[1]) => {
                        return self.branch(test, no, none);
                    }
                    (Arithmetic::Eq, test) if self.is_zero(inputs[1]) && is_test(test) => {
                        let yes = self.label();
                        self.branch(test, yes, none);
                        self.jump::<()>(no);
                        self.bind(yes);
                        return Some(());
                    }
                    (_, first) => {
                        (function, self.value(first, none)?, self.value(inputs[1], none)?)
                    }
                }
            }
            _ => (Arithmetic::Ne, self.value(id, none)?, Value::Known(0)),
        };
        if let (Value::Known(a), Value::Known(b)) = (a, b) {
            return if apply(function, a, b) == Ok(0) { self.jump(no) } else { Some(()) };
        }
        let (a, b, to) = (self.cell(a), self.cell(b), self.reach(no));
        let step = match function {
            Arithmetic::Lt => Step::Less { wanted: true, a, b, to },
            Arithmetic::Le => Step::Less { wanted: false, a: b, b: a, to },
            _ => Step::Equal { wanted: function == Arithmetic::Eq, a, b, to },
        };
        self.out.steps.push(step);
        Some(())
    }

    /// The value of `first` on the present path, and of `second` on that from `other`.
    fn join(
        &mut self,
        id: Option<TermId>,
        other: Label,
        first: impl FnOnce(&mut Self) -> Option<Value>,
        second: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        if !self.is_used(other) {
            self.here?;
            return first(self);
        }
        let Some(value) = self.here.and_then(|_| first(self)) else {
            self.bind(other);
            return second(self);
        };
        let into = match id {
            Some(id) => self.own_cell(id),
            None => self.temporary(1),
        };
        let (end, from) = (self.label(), self.cell(value));
        self.leave(into, from, end);
        self.bind(other);
        if let Some(from) = second(self).map(|value| self.cell(value)) {
            self.leave(into, from, end);
        }
        self.bind(end);
        Some(Value::In(into))
    }

    /// It goes to `none` where the term has no value, and gives `None` if no path goes on.
    fn value(&mut self, id: TermId, none: Label) -> Option<Value> {
        self.visit()?;
        let earlier = self.out.buffers.terms[usize::from(id)].0;
        if self.is_computed(id.into()) {
            return earlier;
        }
        let value = self.new_value(id, none)?;
        self.is_spoilt |= earlier.is_some_and(|earlier| earlier != value);
        self.out.buffers.terms[usize::from(id)].0 = Some(value);
        self.set_computed(id.into());
        Some(value)
    }

    fn new_value(&mut self, id: TermId, none: Label) -> Option<Value> {
        let known = match self.terms[usize::from(id)] {
            Term::Const { value } => Some(value),
            Term::Opcode { opcode } => Some(opcode.0.into()),
            Term::Feature { ref name } => Some(self.cx.has_feature(name).into()),
            Term::Arithmetic { function, ref inputs } => {
                let a = self.value(inputs[0], none)?;
                let b = inputs.get(1).map_or(Some(Value::Known(0)), |&it| self.value(it, none))?;
                return self.arithmetic(id, function, [a, b], none);
            }
            Term::Fact { fact, arg, ref inputs } => {
                return self.fact(id, (fact, arg), inputs, none);
            }
            Term::Select { test, yes, no } => {
                let other = self.label();
                self.branch(test, other, none);
                return self.join(
                    Some(id),
                    other,
                    |it| it.value(yes, none),
                    |it| it.value(no, none),
                );
            }
            Term::HasValue { .. } | Term::Any { .. } => {
                let no = self.label();
                self.branch(id, no, no);
                return self.join(
                    Some(id),
                    no,
                    |_| Some(Value::Known(1)),
                    |_| Some(Value::Known(0)),
                );
            }
            Term::OfTypes { function, ref inputs } => function.apply(&self.words(inputs, none)?),
            Term::Ask { question, ref inputs } if is_about_target(question) => {
                self.cx.answer(question, &self.words(inputs, none)?)
            }
            Term::Same { arg, other } => {
                let [Arg::Operand { at }, Arg::Operand { at: other }] =
                    [arg, other].map(|it| self.args[usize::from(it)])
                else {
                    return self.give_up();
                };
                let (into, none) = (self.own_cell(id), self.reach(none));
                self.out.steps.push(Step::Same { into, places: [at, other], none });
                return Some(Value::In(into));
            }
            Term::Ask { .. } | Term::Index | Term::At { .. } => return self.give_up(),
        };
        known.map(|it| Value::Known(it.into())).or_else(|| self.jump(none))
    }

    /// The inputs of a function of types, which must be known.
    fn words(&mut self, inputs: &[TermId], none: Label) -> Option<ArrayVec<i64, 4>> {
        let word = |&id: &TermId| match self.value(id, none)? {
            Value::Known(value) => value.to_i64().or_else(|| self.jump(none)),
            Value::In(_) => self.give_up(),
        };
        inputs.iter().map(word).collect()
    }

    fn arithmetic(
        &mut self,
        id: TermId,
        function: Arithmetic,
        inputs: [Value; 2],
        none: Label,
    ) -> Option<Value> {
        use {Arithmetic::*, Value::Known};
        let (function, [a, b]) = match (function, inputs) {
            (_, [Known(a), Known(b)]) => {
                return match apply(function, a, b) {
                    Ok(value) => Some(Known(value)),
                    Err(Stop::NoValue) => self.jump(none),
                    Err(Stop::TooWide) => self.give_up(),
                };
            }
            (And, [Known(0), _] | [_, Known(0)]) => return Some(Known(0)),
            (Or | Xor | Add, [Known(0), other]) | (Or | Xor | Add | Sub, [other, Known(0)]) => {
                return Some(other);
            }
            (And, [Known(-1), other] | [other, Known(-1)]) => return Some(other),
            (SignExtend, [a, Known(bits @ 1..=64)]) => {
                let (into, a) = (self.own_cell(id), self.cell(a));
                self.out.steps.push(Step::SignExtend { spare: 64 - bits as u8, into, a });
                return Some(Value::In(into));
            }
            (ZeroExtend, [a, Known(bits @ 0..=64)]) => (And, [a, Known((1 << bits) - 1)]),
            other => other,
        };
        let (into, a, b) = (self.own_cell(id), self.cell(a), self.cell(b));
        let step = match function {
            And => Step::And { into, a, b },
            Or => Step::Or { into, a, b },
            Xor => Step::Xor { into, a, b },
            Lt => Step::Compare { orders: 0b001, into, a, b },
            Eq => Step::Compare { orders: 0b010, into, a, b },
            Le => Step::Compare { orders: 0b011, into, a, b },
            Ne => Step::Compare { orders: 0b101, into, a, b },
            _ => Step::Apply { function, into, a, b, none: self.reach(none) },
        };
        self.out.steps.push(step);
        Some(Value::In(into))
    }

    fn fact(
        &mut self,
        id: TermId,
        (fact, number): (Fact, u8),
        terms: &[TermId],
        none: Label,
    ) -> Option<Value> {
        use Content as C;
        let mut inputs = [self.cell(Value::Known(0)); 2];
        for (input, &term) in inputs.iter_mut().zip(terms) {
            *input = self.value(term, none).map(|value| self.cell(value))?;
        }
        let arg = self.args[usize::from(number)];
        let (at, is_inst) = match (arg, fact) {
            (Arg::Int { value }, Fact::Value) => return Some(Value::Known(value.into())),
            (Arg::Type { ty }, Fact::Type) => {
                return Some(Value::Known(self.operands.resolve(ty)?.key().into()));
            }
            (Arg::Type { ty }, Fact::Width) => {
                return Some(Value::Known(self.operands.resolve(ty)?.element_bits().into()));
            }
            (Arg::Operand { .. } | Arg::Inst { .. }, _) => {
                (place(&arg)?, matches!(arg, Arg::Inst { .. }))
            }
            _ => return self.give_up(),
        };
        let (known, ty) = (self.operands.get(at), self.operands.ty(at));
        let step = match (known, fact, ty.map_or(0, |ty| ty.element_bits())) {
            (Some(Known::Predicate(predicate)), Fact::Value | Fact::Unsigned, _) => {
                return Some(Value::Known(predicate.into()));
            }
            (Some(Known::Reg(..)), Fact::Type, _) => return Some(Value::Known(ty?.key().into())),
            (Some(Known::Reg(..)), Fact::Width, bits) => return Some(Value::Known(bits.into())),
            (Some(Known::Reg(content, _)), Fact::Value | Fact::Unsigned, bits) => {
                let none = match content {
                    C::Variable | C::Opaque => return self.jump(none),
                    C::Zero => return Some(Value::Known(0)),
                    C::One if bits > 1 => return Some(Value::Known(1)),
                    C::One | C::Constant => FAILS,
                    C::Anything => self.reach(none),
                };
                let (is_signed, into) = (fact == Fact::Value, self.own_cell(id));
                Step::Constant { is_signed, bits: bits as u8, into, at, none }
            }
            (Some(Known::Reg(content, _)), Fact::KnownZeros | Fact::KnownOnes, bits) => {
                let (all, is_ones) = ((1 << bits) - 1, usize::from(fact == Fact::KnownOnes));
                return Some(match content {
                    C::Opaque => Value::Known(0),
                    C::Zero => Value::Known([all, 0][is_ones]),
                    C::One => Value::Known([all - 1, 1][is_ones]),
                    _ => Value::In(
                        self.known_bits(number, at, content).wrapping_add(is_ones as Cell),
                    ),
                });
            }
            _ => {
                self.must_run |= fact.needs_analysis();
                Step::Fact {
                    fact,
                    into: self.own_cell(id),
                    at,
                    is_inst,
                    inputs,
                    none: self.reach(none),
                }
            }
        };
        self.out.steps.push(step);
        Some(Value::In(self.own_cell(id)))
    }

    /// One step finds both the zeros and the ones of an argument.
    fn known_bits(&mut self, number: u8, at: Place, content: Content) -> Cell {
        let number = usize::from(number);
        let into = self.known_bits[number].unwrap_or_else(|| self.temporary(2));
        if !self.is_computed(FIRST_ARGUMENT + number) {
            self.known_bits[number] = Some(into);
            self.must_run |= content != Content::Constant;
            self.out.steps.push(Step::KnownBits { into, at });
            self.set_computed(FIRST_ARGUMENT + number);
        }
        into
    }
}

fn compares(function: Arithmetic) -> bool {
    matches!(function, Arithmetic::Eq | Arithmetic::Ne | Arithmetic::Lt | Arithmetic::Le)
}

/// Whether the answer is the same for every function.
fn is_about_target(question: Question) -> bool {
    question <= Question::FoldsFpext
        && !matches!(question, Question::KeepsDenormals | Question::KeepsSigns)
}
