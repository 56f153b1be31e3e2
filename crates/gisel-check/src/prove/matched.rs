//! A rule's checks, as terms. It follows the interpreter, but where that fails for want of an
//! operand or a value, this gives [`Stop::NoMatch`].
//!
//! A check that says nothing about values, such as that of a bank, is taken to hold. So a proof
//! covers all that the rule may match, and perhaps more.

use super::attempt::Instance;
use super::execution::{Environment, Literal};
use super::facts::Property;
use super::memory::Access;
use super::program::{Inputs, Instruction, Operand, Program, RegId};
use super::solver::{Session, Step, Stop, unsupported};
use super::term::{Op, Term};
use crate::eval::Number;
use gisel_bytecode::{Check, Place, Slot, Table, TypeRef, formula};
use gisel_ir::{AtomicOrdering, Feature, Flags, OperandSpec, Type};
use std::collections::BTreeMap;

/// The most values of a number that a type or a count depends on.
const MAX_CASES: usize = 260;

/// Something about the target or the function that may have any answer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Question {
    Feature(Feature),
    /// A feature that the table does not know.
    OtherFeature(String),
    /// A question of a formula, with its inputs.
    Of(formula::Question, Vec<i64>),
    /// Whether two registers are one.
    IsSame(RegId, RegId),
}

/// Splits a proof into cases, where a rule needs a number that is not constant. The rule is
/// translated once for each.
#[derive(Debug, Default)]
pub(super) struct Cases {
    /// The numbers of the present case, as far as they are known.
    pub(super) script: Vec<Number>,
    taken: usize,
    /// The scripts of other cases that have come to light.
    pub(super) pending: Vec<Vec<Number>>,
}

impl Cases {
    pub(super) fn of(script: Vec<Number>) -> Cases {
        Cases { script, ..Cases::default() }
    }
}

/// A rule's pattern at one typing.
pub(super) struct Match<'a, 's> {
    pub(super) table: &'a Table,
    pub(super) program: Program,
    pub(super) session: &'a mut Session<'s>,
    pub(super) cases: &'a mut Cases,
    /// For each slot, the first that holds its instruction.
    pub(super) slots: Vec<usize>,
    pub(super) answers: BTreeMap<Question, Term>,
}

/// `Stop::NoMatch` for `None`.
pub(super) fn need<T>(value: Option<T>) -> Step<T> {
    value.ok_or(Stop::NoMatch)
}

/// `Stop::NoMatch` unless `holds`.
pub(super) fn require(holds: bool) -> Step {
    need(holds.then_some(()))
}

fn any_literal(spec: OperandSpec, result: Type) -> Literal {
    match spec {
        OperandSpec::Immediate => Literal::Immediate(Term::any_bits(64)),
        OperandSpec::Integer => Literal::Integer(Term::any_bits(result.element_bits())),
        OperandSpec::Float => Literal::Float(Term::any_bits(result.element_bits())),
        OperandSpec::Predicate => Literal::Predicate(Term::any_bits(6).resize(64, false)),
        OperandSpec::Mask => {
            Literal::Mask((0..result.lanes()).map(|_| Term::any_bits(32)).collect())
        }
        _ => Literal::Name(Term::any_bits(64)),
    }
}

impl<'a, 's> Match<'a, 's> {
    /// The instructions of a shape, with a variable for all that is open. No check is assumed yet.
    pub(super) fn new(
        table: &'a Table,
        Instance { classes, typing }: Instance<'_>,
        environment: Environment,
        inputs: Inputs,
        session: &'a mut Session<'s>,
        cases: &'a mut Cases,
    ) -> Match<'a, 's> {
        let (shape, mut program) = (classes.shape(), Program::new(environment, inputs));
        let mut operands: Vec<Option<Operand>> = vec![None; shape.specs.len()];
        for (slot, inst) in shape.insts.iter().enumerate() {
            let result =
                inst.operands.first().map_or(Type::NONE, |&id| classes.operand_type(typing, id));
            let operand = |&id: &usize| {
                let make = || match shape.specs[id] {
                    OperandSpec::Register => {
                        Operand::Reg(program.add_register(classes.operand_type(typing, id)))
                    }
                    spec => Operand::Literal(any_literal(spec, result)),
                };
                operands[id].get_or_insert_with(make).clone()
            };
            let mut inputs = Vec::from_iter(inst.operands.iter().map(operand));
            let results = inputs.drain(..inst.results).filter_map(|it| it.reg()).collect();
            let twin = program.insts.get(shape.first_slot(slot)).map(|twin| twin.access);
            program.add(Instruction {
                access: twin.unwrap_or_else(|| classes.access_type(typing, slot).map(Access::any)),
                is_new: false,
                is_at_root: slot == 0,
                ..Instruction::new(inst.opcode, results, inputs)
            });
        }
        let slots = (0..shape.insts.len()).map(|slot| shape.first_slot(slot)).collect();
        Match { table, program, session, cases, slots, answers: BTreeMap::new() }
    }

    /// Assumes that the instructions are well formed, and that `checks` hold.
    pub(super) fn assume_checks(&mut self, checks: &[Check]) -> Step {
        for slot in 0..self.slots.len() {
            self.assume(self.program.is_well_formed(&self.program.insts[slot]))?;
        }
        // What a check says of flags must be known before anything reads them.
        let is_of_flags = |check: &&Check| matches!(check, Check::Flags { .. });
        for check in
            checks.iter().filter(is_of_flags).chain(checks.iter().filter(|it| !is_of_flags(it)))
        {
            let holds = self.check(check)?;
            self.assume(holds)?;
        }
        Ok(())
    }

    /// Says that the rule fires only if `condition` holds.
    pub(super) fn assume(&mut self, condition: Term) -> Step {
        if let Some([left, right]) = condition.as_op(Op::And) {
            return self.assume(left).and_then(|()| self.assume(right));
        }
        require(!condition.is_false())?;
        self.program.assumed.extend((!condition.is_true()).then_some(condition));
        Ok(())
    }

    /// The value of `term`, unsigned. If it may have several, each is a case of its own.
    pub(super) fn concrete(&mut self, term: Term) -> Step<Number> {
        if let Some(value) = term.constant() {
            return Ok(value);
        }
        if self.cases.taken == self.cases.script.len() {
            let (mut assertions, mut values) = (self.program.assumed.clone(), Vec::new());
            while let Some(model) = self.session.solve(&assertions, &[term])? {
                if values.len() == MAX_CASES {
                    return unsupported(
                        "a type or a count in it depends on a number with too many values",
                    );
                }
                values.push(model.value(term));
                assertions.push(!term.is(model.value(term)));
            }
            values.sort_by(|a, b| b.cmp(a));
            let (least, Cases { script, pending, .. }) = (need(values.pop())?, &mut *self.cases);
            pending.extend(values.into_iter().map(|value| [&script[..], &[value]].concat()));
            script.push(least);
        }
        let value = self.cases.script[self.cases.taken].clone();
        self.cases.taken += 1;
        self.assume(term.is(value.clone())).map(|()| value)
    }

    pub(super) fn inst(&mut self, slot: Slot) -> &mut Instruction {
        &mut self.program.insts[self.slots[usize::from(slot.0)]]
    }

    /// The operands of an instruction from `at` on.
    pub(super) fn operands_from(&self, at: Place) -> Vec<Operand> {
        let inst = &self.program.insts[self.slots[usize::from(at.inst.0)]];
        let all =
            inst.results.iter().map(|&reg| Operand::Reg(reg)).chain(inst.inputs.iter().cloned());
        let mut all = Vec::from_iter(all);
        let first =
            if at.operand == Place::LAST { all.len().saturating_sub(1) } else { at.operand.into() };
        all.split_off(first.min(all.len()))
    }

    /// A result and the results after it, or an input and all after it.
    pub(super) fn list(&self, at: Place) -> Vec<Operand> {
        let results = self.program.insts[self.slots[usize::from(at.inst.0)]].results.len();
        let count = results.checked_sub(at.operand.into()).filter(|&count| count > 0);
        let operands = self.operands_from(at).into_iter().filter(|_| at.operand != Place::LAST);
        operands.take(count.unwrap_or(usize::MAX)).collect()
    }

    pub(super) fn operand(&self, at: Place) -> Step<Operand> {
        need(self.operands_from(at).into_iter().next())
    }

    pub(super) fn reg(&self, at: Place) -> Step<RegId> {
        need(self.operand(at)?.reg())
    }

    fn type_at(&self, at: Place) -> Step<Type> {
        Ok(self.program.ty(self.reg(at)?))
    }

    pub(super) fn ty(&self, ty: TypeRef) -> Step<Type> {
        match ty {
            TypeRef::Fixed { ty } => Ok(ty.plain()),
            TypeRef::Of { at } => self.type_at(at),
            TypeRef::ElementOf { at } => self.type_at(at).map(Type::element),
            TypeRef::Made { .. } => unsupported("the prover has no meaning for a computed type"),
        }
    }

    pub(super) fn fact(&mut self, reg: RegId, property: Property) -> Vec<Term> {
        let register = &mut self.program.registers[reg.0];
        register.facts.ask(property, register.ty).to_vec()
    }

    /// Whether the target says yes.
    pub(super) fn ask(&mut self, question: Question) -> Term {
        *self.answers.entry(question).or_insert_with(Term::any_truth)
    }

    /// Whether all of `slots` have `flag`.
    pub(super) fn common_flag(&mut self, slots: &[Slot], flag: Flags) -> Term {
        let each = slots.iter().map(|&slot| {
            self.inst(slot).open_flags();
            self.inst(slot).has(flag)
        });
        Term::all(each)
    }

    fn access(&mut self, inst: Slot) -> Step<Access> {
        let Instruction { opcode, access, .. } = *self.inst(inst);
        match access {
            None if !self.table.target().properties(opcode).is_pure() => {
                super::execution::no_meaning(opcode)
            }
            access => need(access),
        }
    }

    fn check(&mut self, check: &Check) -> Step<Term> {
        let holds = match *check {
            // The shape and the typing have these.
            Check::Opcode { .. }
            | Check::NumOperands { .. }
            | Check::OperandRange { .. }
            | Check::Record { .. }
            | Check::RecordThroughCopies { .. }
            | Check::SameOperand { .. }
            | Check::SameThroughCopies { .. } => true,
            Check::Bank { .. } | Check::AddressSpace { .. } | Check::Intrinsic { .. } => true,

            Check::Type { at, ty } => self.type_at(at)?.key() == ty.key(),
            Check::Shape { at, ty } => self.type_at(at)?.shape_key() == ty.shape_key(),
            Check::Pointer { at, bits } => {
                let ty = self.type_at(at)?;
                ty.is_pointer() && (bits == 0 || ty.element_bits() == bits)
            }
            Check::SameType { at, other } | Check::CanReplace { old: at, new: other } => {
                self.type_at(at)? == self.type_at(other)?
            }
            Check::IsReg { at } => self.reg(at).is_ok(),
            Check::IsImm { at } => {
                matches!(self.operand(at)?, Operand::Literal(Literal::Immediate(_)))
            }
            Check::IsBlock { at } => {
                matches!(self.operand(at)?, Operand::Literal(Literal::Name(_)))
            }
            Check::Literal { at, value } => match self.operand(at)? {
                Operand::Literal(Literal::Immediate(_) | Literal::Integer(_)) => {
                    return self.is_word(at, value);
                }
                _ => false,
            },
            Check::Constant { at, value } => {
                return self.reg(at).and_then(|_| self.is_word(at, value));
            }
            Check::Predicate { at, predicate } => match self.operand(at)? {
                Operand::Literal(Literal::Predicate(number)) => {
                    return Ok(number.is(predicate as u8));
                }
                _ => false,
            },
            Check::OneUse { at } => return Ok(self.fact(self.reg(at)?, Property::Uses)[0].is(1)),
            Check::NoUse { at } => return Ok(self.fact(self.reg(at)?, Property::Uses)[0].is(0)),
            Check::SafeToFold { inst } => {
                self.inst(inst).is_at_root = true;
                true
            }
            Check::Flags { inst, set, clear } => {
                let flags = &mut self.inst(inst).flags;
                let wanted =
                    set.iter().map(|it| (it, true)).chain(clear.iter().map(|it| (it, false)));
                wanted
                    .map(|(flag, has)| (flag, Term::truth(has)))
                    .all(|(flag, has)| *flags.entry(flag).or_insert(has) == has)
            }

            Check::MemorySize { inst, bits } => self.access(inst)?.ty.bits() == u64::from(bits),
            Check::MemoryFills { inst, at } => {
                self.access(inst)?.ty.bits() == self.type_at(at)?.bits()
            }
            Check::MemoryNarrower { inst, at } => {
                self.access(inst)?.ty.bits() < self.type_at(at)?.bits()
            }
            Check::MemoryAlign { inst, bytes } => {
                let least = u64::from(bytes).next_power_of_two().ilog2();
                return Ok(!self.access(inst)?.align_log2.below(least));
            }
            Check::Ordering { inst, allowed } => {
                let ordering = self.access(inst)?.ordering;
                let allowed = AtomicOrdering::ALL.iter().filter(|&&it| allowed.contains(it));
                return Ok(Term::any(allowed.map(|&it| ordering.is(it as u8))));
            }
            Check::SimpleMemory { inst } => return Ok(self.access(inst)?.is_simple()),

            Check::Legal { opcode, ref types } => {
                let keys = types.iter().map(|&ty| self.ty(ty).map(Type::key));
                let inputs = [Ok(opcode.0.into())].into_iter().chain(keys).collect::<Step<_>>()?;
                return Ok(self.ask(Question::Of(formula::Question::IsLegal, inputs)));
            }
            Check::Features { test } => return Ok(!self.evaluate(test, &[])?.is(0)),
            Check::Expr { test, ref args } => return Ok(!self.evaluate(test, args)?.is(0)),
            Check::Where { ref formula } => self.assume_formula(formula).map(|()| true)?,
            Check::IsConstant { at, float } => {
                return Ok(Term::all(
                    self.constant_lanes(self.reg(at)?, float).into_iter().map(|lane| lane.0),
                ));
            }
            Check::Defines { .. } => false,
            Check::BuildVectorOf { .. } | Check::Hook { .. } | Check::Complex { .. } => {
                return unsupported(format!("the prover has no meaning for {}", check.name()));
            }
        };
        Ok(Term::truth(holds))
    }

    fn is_word(&mut self, at: Place, value: i64) -> Step<Term> {
        let word = self.word(at)?;
        Ok(word.exists & word.value.is(value))
    }
}
