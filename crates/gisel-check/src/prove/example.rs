//! Writes what a rule matches as a function, with the values of a model.

use super::combine::Rewrite;
use super::execution::{self, Literal};
use super::facts::Property;
use super::matched::Match;
use super::program::{Inputs, Operand, Program, RegId, Register};
use super::solver::Model;
use super::term::Term;
use crate::eval::{Lane, Number, Settings, Value};
use crate::generate::{empty_function, name_inputs};
use crate::refine::Outside;
use gisel_ir::{
    self as ir, AccessSource, AtomicOrdering, Flags, Inst, Int, MemAccess, NewInst, Opcode as O,
    PhysReg, Predicate, Reg, Type,
};
use gisel_mir::Function;
use std::{collections::BTreeMap, sync::Arc};

pub(super) fn uses_within(program: &Program, reg: RegId) -> usize {
    let inputs = program.insts.iter().filter(|inst| !inst.is_new).flat_map(|inst| &inst.inputs);
    inputs.filter(|operand| operand.reg() == Some(reg)).count()
}

pub(super) fn concrete(model: &Model, value: &execution::Value) -> Value {
    let lane = |lane: &execution::Lane| match model.holds(lane.poison) {
        true => Lane::Poison,
        false => Lane::Bits(model.value(lane.bits)),
    };
    Value::new(value.ty, value.lanes.iter().map(lane).collect())
}

pub(super) struct Builder<'a> {
    program: &'a Program,
    model: &'a Model,
    as_constants: bool,
    function: Function,
    regs: Vec<Option<Reg>>,
    arguments: Vec<(String, Value)>,
    /// What memory holds so far, and what it held at the start.
    memory: BTreeMap<u64, Lane>,
    initial: BTreeMap<u64, u8>,
}

impl Builder<'_> {
    /// The function, its root and its inputs.
    pub(super) fn function(
        matched: &Match<'_, '_>,
        rewrite: &Rewrite,
        model: &Model,
        as_constants: bool,
    ) -> Option<(Function, Inst, Outside)> {
        let (program, mut function) =
            (&matched.program, empty_function(Arc::new(matched.table.target().clone())));
        function.add_block();
        let (regs, (arguments, memory, initial)) =
            (vec![None; program.registers.len()], Default::default());
        let mut builder =
            Builder { program, model, as_constants, function, regs, arguments, memory, initial };
        let root = builder.instruction(0)?;
        for (reg, _) in &rewrite.observed {
            builder.add(O::FAKE_USE, &[builder.regs[reg.0]?.into()]);
        }
        for (at, register) in program.registers.iter().enumerate() {
            let Some((uses, reg)) = register.facts.get(Property::Uses).zip(builder.regs[at]) else {
                continue;
            };
            let observed = rewrite.observed.iter().filter(|it| it.0 == RegId(at)).count();
            for _ in uses_within(program, RegId(at)) + observed
                ..model.value(uses[0]).to().unwrap_or(8).min(8)
            {
                builder.add(O::FAKE_USE, &[reg.into()]);
            }
        }
        let Builder { mut function, arguments, initial, .. } = builder;
        name_inputs(&mut function)?;
        ir::Function::verify(&function).ok()?;
        Some((function, root, Outside::given(arguments, initial)))
    }

    fn add(&mut self, opcode: O, operands: &[ir::Operand]) -> Inst {
        let (inst, block) = (self.function.create(&NewInst::new(opcode, operands)), ir::Block(0));
        self.function.place_in(inst, block, None);
        inst
    }

    fn define(&mut self, opcode: O, ty: Type, inputs: &[ir::Operand]) -> Reg {
        let reg = self.function.add_reg(ir::Register::new(ty));
        self.add(opcode, &[&[ir::Operand::def(reg)], inputs].concat());
        reg
    }

    fn instruction(&mut self, at: usize) -> Option<Inst> {
        let (inst, model) = (&self.program.insts[at], self.model);
        let input = |operand: &Operand| match operand {
            Operand::Reg(reg) => self.register(*reg).map(ir::Operand::from),
            Operand::Literal(literal) => self.literal(literal),
        };
        let mut operands = inst.inputs.iter().map(input).collect::<Option<Vec<_>>>()?;
        if inst.access.is_some() {
            self.prepare_memory(at)?;
        }
        for (at, result) in inst.results.iter().enumerate() {
            let reg = self.function.add_reg(ir::Register::new(self.program.ty(*result)));
            self.regs[result.0] = Some(reg);
            operands.insert(at, ir::Operand::def(reg));
        }
        let made = self.add(inst.opcode, &operands);
        let flags = inst.flags.iter().filter(|(_, has)| model.holds(**has));
        self.function.set_flags(made, flags.fold(Flags::NONE, |all, (&flag, _)| all | flag));
        if let Some(access) = inst.access {
            let is_it = |it: &&AtomicOrdering| model.value(access.ordering) == (**it as u8).into();
            let facts =
                MemAccess::new(access.ty).with_align_log2(model.value(access.align_log2).to()?);
            let mut facts = facts.atomic(*AtomicOrdering::ALL.iter().find(is_it)?);
            facts.volatile = model.holds(access.volatile);
            self.add_access(made, facts)?;
        }
        Some(made)
    }

    /// Stores what the instruction `at` must find in memory, where the inputs cannot give that.
    fn prepare_memory(&mut self, at: usize) -> Option<()> {
        let (arrays, model, mut wanted) = (self.program.arrays_of(at), self.model, BTreeMap::new());
        for &(_, address, byte) in model.bytes.iter().filter(|byte| arrays.contains(&byte.0)) {
            let lane =
                if model.holds(byte.bit(8)) { Lane::Poison } else { Lane::Bits(model.value(byte)) };
            let other =
                wanted.entry(model.value(address).low() as u64).or_insert_with(|| lane.clone());
            if *other != lane {
                *other =
                    if lane.is_poison() || other.is_poison() { Lane::Poison } else { Lane::UNDEF };
            }
        }
        for (address, lane) in wanted {
            match (self.memory.insert(address, lane.clone()), &lane) {
                (None, Lane::Bits(byte)) => _ = self.initial.insert(address, byte.to()?),
                (Some(held), _) if held == lane => {}
                _ => {
                    let pointer = Type::pointer(0, self.function.target().pointer_bits());
                    let place = self.constant(pointer, |_| {
                        Literal::Integer(Term::int(pointer.element_bits(), address))
                    })?;
                    let byte = self.argument(Value::scalar(Type::scalar(8), lane));
                    let store = self.add(O::G_STORE, &[byte.into(), place.into()]);
                    self.add_access(store, MemAccess::new(Type::scalar(8)))?;
                }
            }
        }
        Some(())
    }

    fn add_access(&mut self, inst: Inst, facts: MemAccess) -> Option<()> {
        self.function.add_access(inst, ir::Access { facts, source: AccessSource::Unknown })
    }

    fn literal(&mut self, literal: &Literal) -> Option<ir::Operand> {
        let (model, first) = (self.model, *literal.terms().first()?);
        let (value, bits) = (model.value(first), first.bits());
        Some(match literal {
            Literal::Immediate(_) => ir::Operand::Imm(value.low() as i64),
            Literal::Predicate(_) => Predicate::from_number(value.to()?)?.into(),
            Literal::Integer(_) => {
                let words = Vec::from_iter(
                    (0..bits.div_ceil(64)).map(|at| value.shr(64 * at).low() as u64),
                );
                self.function.intern_int(&Int::from_words(bits, &words))
            }
            Literal::Float(_) => match (Type::scalar(bits).float_format()?, value.low()) {
                (format, low) if bits <= 64 => ir::Operand::Float { bits: low as u64, format },
                (format, all) => {
                    let id = self.function.intern_wide_constant(&[all as u64, (all >> 64) as u64]);
                    ir::Operand::WideFloat { id, format }
                }
            },
            Literal::Mask(lanes) => {
                let lanes =
                    Vec::from_iter(lanes.iter().map(|&it| (model.value(it).low() as i32).max(-1)));
                ir::Operand::ShuffleMask(self.function.intern_shuffle_mask(&lanes))
            }
            Literal::Name(_) => return None,
        })
    }

    fn register(&mut self, id: RegId) -> Option<Reg> {
        let register = &self.program.registers[id.0];
        match (self.regs[id.0], register.same_as, register.def) {
            (Some(_), ..) => {}
            (_, Some(other), _) => self.regs[id.0] = self.register(other),
            (_, _, Some((inst, _))) => _ = self.instruction(inst)?,
            _ => self.regs[id.0] = self.input(register),
        }
        self.regs[id.0]
    }

    /// A constant with these lanes.
    fn constant(&mut self, ty: Type, lanes: impl Fn(usize) -> Literal) -> Option<Reg> {
        let mut lane = |at| {
            let (literal, operand) = (lanes(at), self.literal(&lanes(at))?);
            let opcode =
                if let Literal::Float(_) = literal { O::G_FCONSTANT } else { O::G_CONSTANT };
            Some(self.define(opcode, ty.element(), &[operand]).into())
        };
        let lanes =
            (0..ty.lanes() as usize).map(&mut lane).collect::<Option<Vec<ir::Operand>>>()?;
        if ty.is_vector() {
            Some(self.define(O::G_BUILD_VECTOR, ty, &lanes))
        } else {
            lanes[0].reg()
        }
    }

    fn argument(&mut self, value: Value) -> Reg {
        let reg = self.define(O::COPY, value.ty, &[PhysReg::NONE.into()]);
        self.arguments.push((format!("in{}", reg.0), value));
        reg
    }

    /// A register that shows the model's values, and of which the analyses know what the model says.
    fn input(&mut self, Register { ty, facts, shown, .. }: &Register) -> Option<Reg> {
        let (ty, model) = (*ty, self.model);
        let said =
            |property| facts.get(property).map(|answer| answer[0]).filter(|&it| model.holds(it));
        let is_float = said(Property::Float).or(said(Property::IsNeverNan)).is_some();
        let is_constant = is_float || said(Property::Word).or(said(Property::Integer)).is_some();
        if said(Property::IsUndef).is_some() {
            return Some(self.define(O::G_IMPLICIT_DEF, ty, &[]));
        } else if is_constant || self.as_constants && !facts.is_empty() {
            let lanes = &shown.first()?.lanes;
            let literal = if is_float { Literal::Float } else { Literal::Integer };
            return self.constant(ty, |at| literal(lanes[at].bits));
        }
        let mut values = Vec::from_iter(shown.iter().map(|value| concrete(model, value)));
        if self.program.inputs() == Inputs::Undef && shown.len() > 1 && facts.is_empty() {
            values = vec![Value::splat(ty, Lane::UNDEF, &Settings::default())];
        }
        values.dedup();
        let is_power = said(Property::IsPowerOfTwo).is_some();
        let each = |value: &Value, change: fn(&Number) -> Number| {
            let lane = |lane: &Lane| {
                if let Lane::Bits(bits) = lane { Lane::Bits(change(bits)) } else { lane.clone() }
            };
            Value::new(ty, value.lanes().iter().map(lane).collect())
        };
        if is_power {
            values = values
                .iter()
                .map(|value| each(value, |it| it.length().saturating_sub(1).into()))
                .collect();
        }
        let mut reg = self.argument(values.pop().unwrap_or(Value::splat(
            ty,
            Lane::Bits(Number::ZERO),
            &Settings::default(),
        )));
        for value in values {
            let other = self.argument(value);
            let either = self.define(O::G_IMPLICIT_DEF, ty.with_element(Type::scalar(1)), &[]);
            reg = self.define(O::G_SELECT, ty, &[either.into(), other.into(), reg.into()]);
        }
        if said(Property::IsDefined).is_some() {
            reg = self.define(O::G_FREEZE, ty, &[reg.into()]);
        }
        if is_power {
            let one = self.constant(ty, |_| Literal::Integer(Term::int(ty.element_bits(), 1)))?;
            reg = self.define(O::G_SHL, ty, &[one.into(), reg.into()]);
        }
        if let Some(extra) = said(Property::ExtraSignBits) {
            let bits = i64::from(ty.element_bits()) - model.value(extra).to::<i64>()?;
            reg = self.define(O::G_SEXT_INREG, ty, &[reg.into(), bits.into()]);
        }
        // A value is known not to be 0 by a bit that it has whenever it is not poison.
        let set = shown
            .iter()
            .flat_map(|value| &value.lanes)
            .map(|lane| lane.poison.ite(lane.bits.like(-1), lane.bits));
        let common =
            said(Property::IsNonZero).and_then(|_| set.reduce(|a, b| a & b)).map(|it| it & -it);
        let masks = [
            (O::G_OR, common),
            (O::G_AND, said(Property::KnownZeros).map(|it| !it)),
            (O::G_OR, said(Property::KnownOnes)),
        ];
        for (opcode, mask) in masks {
            let Some(mask) = mask else { continue };
            let mask = self.constant(ty, |_| Literal::Integer(mask))?;
            reg = self.define(opcode, ty, &[reg.into(), mask.into()]);
        }
        Some(reg)
    }
}
