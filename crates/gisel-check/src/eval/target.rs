//! A target's own instructions, run by their stated meanings, and the copies of parts of registers.
//!
//! A register of the machine holds bits, whatever its generic type was. Those above a narrow value, and
//! any that are undef or poison, are chosen when an instruction first reads them, and then stay.

use super::machine::{Machine, Operation};
use super::outcome::{Step, undefined, unsupported};
use super::parts::pieces;
use super::{End, Lane, Number, Role, Value};
use crate::generate::pointer_bits;
use gisel_bytecode::meanings::{self, Effect, Form, Meaning, Meanings, SubRegister};
use gisel_ir::{
    Flags, Inst, Ir, Opcode as O, Operand, PhysReg, Predicate, Properties, Query, SubReg, Type,
};
use gisel_mir::Function;

/// A lane and its width.
type Sized = (Lane, u32);

fn meaning_of<'m>(function: &Function, inst: Inst, meanings: &'m Meanings) -> Option<&'m Meaning> {
    let (opcode, target) = (function.opcode(inst), function.target());
    (opcode >= O::FIRST_TARGET).then_some(())?;
    let mut all = meanings.named(function.opcode_name(opcode), target, pointer_bits(function));
    let type_at = |at: usize| Some(function.ty(function.reg(inst, at)?));
    match target.properties(opcode).contains(Properties::GENERIC) {
        true => all.find(|meaning| meaning.suits(type_at)),
        false => all.next(),
    }
}

/// The name of an intrinsic or an opcode in `function` whose meaning only the target knows, and does
/// not state.
pub(crate) fn unknown_opcode<'f>(function: &'f Function, meanings: &Meanings) -> Option<&'f str> {
    function.insts().find_map(|inst| {
        let opcode = function.opcode(inst);
        let intrinsic = function.operands(inst).find_map(|operand| match operand {
            Operand::Intrinsic(intrinsic) => Some(function.intrinsic_name(intrinsic)),
            _ => None,
        });
        let is_unknown = match opcode {
            O::G_FENCE | O::G_PREFETCH | O::G_DEBUGTRAP => true,
            _ if opcode >= O::FIRST_TARGET => meaning_of(function, inst, meanings).is_none(),
            _ => opcode.family() == gisel_ir::Family::Stack,
        };
        intrinsic.or(is_unknown.then(|| function.opcode_name(opcode)))
    })
}

impl<'a, 'w> Machine<'a, 'w> {
    /// Runs `inst` if it has a stated meaning, or moves a part of a register.
    pub(super) fn of_target(&mut self, inst: Inst, opcode: O, operands: &[Operand]) -> Step<bool> {
        let (result, (lane, bits)) = match (opcode, operands) {
            (O::COPY, &[Operand::PhysReg(reg, _), source]) if self.is_fixed_input(inst, reg) => {
                let (lane, bits) = self.whole(source)?;
                let name = self.frame.function.physical_name(reg);
                self.keep_register(name, Value::scalar(Type::scalar(bits), lane));
                return Ok(true);
            }
            (O::COPY, &[result, source @ Operand::Reg(_, mode), ..])
                if mode.sub != SubReg::NONE =>
            {
                (result, self.whole(source)?)
            }
            (O::IMPLICIT_DEF, &[result]) if self.ty(result).is_none() => {
                (result, (Lane::UNDEF, self.register_bits(result)))
            }
            (O::COPY_TO_REGCLASS, &[result, source, _]) => (result, self.whole(source)?),
            (O::EXTRACT_SUBREG, &[result, source, index]) => {
                let whole = self.whole(source)?;
                (result, self.part(whole, self.sub_register(index)?))
            }
            (O::INSERT_SUBREG, &[result, source, part, index]) => {
                let whole = self.whole(source)?;
                (result, self.insert(whole, part, index)?)
            }
            // It makes no zeros of its own: it only says that they are there.
            (O::SUBREG_TO_REG, &[result, .., part, index]) => {
                let writer = part.reg().and_then(|reg| self.frame.function.def(reg));
                let index_of = self.sub_register(index)?;
                let is_cleared = index_of.clears_above
                    && writer.and_then(|it| self.meaning(it)).is_some()
                    && self.whole(part)?.1 == index_of.bits;
                let rest = if is_cleared { Lane::Bits(Number::ZERO) } else { Lane::UNDEF };
                (result, self.insert((rest, self.register_bits(result)), part, index)?)
            }
            (O::REG_SEQUENCE, &[result, ref parts @ ..]) => {
                let mut whole = (Lane::UNDEF, self.register_bits(result));
                for pair in parts.chunks_exact(2) {
                    whole = self.insert(whole, pair[0], pair[1])?;
                }
                (result, whole)
            }
            _ => {
                let Some(meaning) = self.meaning(inst) else { return Ok(false) };
                return self.perform(inst, meaning, operands).map(|()| true);
            }
        };
        self.write_result(result, Value::scalar(Type::scalar(bits), lane));
        Ok(true)
    }

    /// Whether `copy` sets `reg` for one of the target's instructions, and so not as a result of the function.
    fn is_fixed_input(&self, copy: Inst, reg: PhysReg) -> bool {
        let function = self.frame.function;
        let mut later =
            std::iter::successors(function.next_inst(copy), |&it| function.next_inst(it));
        let names = |operand| matches!(operand, Operand::PhysReg(other, _) if other == reg);
        later.find(|&inst| function.operands(inst).any(names)).is_some_and(|user| {
            let described = function.target().instr(function.opcode(user));
            self.meaning(user).is_some()
                && described.is_some_and(|it| it.signature.implicit_uses.contains(&reg))
        })
    }

    fn meaning(&self, inst: Inst) -> Option<&'w Meaning> {
        meaning_of(self.frame.function, inst, self.meanings)
    }

    /// The width of a register's class, or else of its type.
    pub(super) fn register_bits(&self, operand: Operand) -> u32 {
        let function = self.frame.function;
        let class = match operand {
            Operand::Reg(reg, _) => function.class(reg),
            Operand::PhysReg(reg, _) => function.target().reg_class(reg),
            _ => None,
        };
        let own = class.and_then(|class| function.target().class_bits(class)).unwrap_or(0);
        match own.max(self.ty(operand).bits() as u32) {
            0 => pointer_bits(function),
            bits => bits.min(Meaning::MAX_BITS),
        }
    }

    fn sub_register(&self, index: Operand) -> Step<&'w SubRegister> {
        let (function, sub) =
            (self.frame.function, |number: i64| number.try_into().ok().map(SubReg));
        let sub =
            if let Operand::SubRegIndex(it) = index { Some(it) } else { index.imm().and_then(sub) };
        let name = sub.and_then(|sub| function.target().sub_reg_name(sub));
        match name.and_then(|name| self.meanings.sub_register(name)) {
            Some(part) => Ok(part),
            None => unsupported(format!(
                "no meaning says which bits {} is",
                function.operand_text(index)
            )),
        }
    }

    fn part(&mut self, whole: Sized, &SubRegister { offset, bits, .. }: &SubRegister) -> Sized {
        (self.regroup(&[whole], [offset, bits]).remove(1), bits)
    }

    fn insert(&mut self, whole: Sized, part: Operand, index: Operand) -> Step<Sized> {
        let &SubRegister { offset, bits, .. } = self.sub_register(index)?;
        let (above, width) = (whole.1.saturating_sub(offset + bits), whole.1.max(offset + bits));
        let old = self.regroup(&[whole], [offset, bits, above]);
        let mut all = vec![(old[0].clone(), offset), (self.register(part, bits)?, bits)];
        all.extend((above > 0).then(|| (old[2].clone(), above)));
        Ok((self.regroup(&all, [width]).remove(0), width))
    }

    /// All that a register operand holds.
    fn whole(&mut self, operand: Operand) -> Step<Sized> {
        let value = match operand {
            Operand::Reg(_, mode) if mode.sub != SubReg::NONE => {
                let part = self.sub_register(mode.sub.into())?;
                let whole = self.read_settled(operand, part.offset + part.bits)?;
                return Ok(self.part((whole, part.offset + part.bits), part));
            }
            Operand::PhysReg(reg, _) => {
                let name = self.frame.function.physical_name(reg);
                self.read_register(name, Type::scalar(self.register_bits(operand)))?
            }
            _ => self.read_untyped(operand)?,
        };
        Ok(self.joined(&value))
    }

    /// The lanes of a value side by side. Poison in one lane of a vector spoils no other.
    fn joined(&mut self, value: &Value) -> Sized {
        let (mut all, bits) = (pieces(value, false), value.bits() * value.lanes().len() as u32);
        if all.len() > 1 {
            all.iter_mut().for_each(|(lane, bits)| *lane = Lane::Bits(self.resolve(lane, *bits)));
        }
        (self.regroup(&all, [bits]).remove(0), bits)
    }

    /// The low `bits` of a virtual register.
    fn read_settled(&mut self, operand: Operand, bits: u32) -> Step<Lane> {
        let value = self.read_untyped(operand)?;
        let (lane, own) = self.joined(&value);
        let (mut lane, width) = (self.resize(&lane, own, bits.max(own)), bits.max(own));
        if matches!(lane, Lane::Low(..) | Lane::Poison) {
            lane = Lane::Bits(self.resolve(&lane, width));
            self.set_frozen(operand, Value::scalar(Type::scalar(width), lane.clone()));
        }
        Ok(self.resize(&lane, width, bits))
    }

    /// The low `bits` of a register, or the address of a frame object in its place.
    fn register(&mut self, operand: Operand, bits: u32) -> Step<Lane> {
        match operand {
            Operand::Reg(_, mode) if mode.sub == SubReg::NONE => self.read_settled(operand, bits),
            Operand::Symbol { .. } => Ok(Lane::Bits(self.number(operand)?.wrap(bits))),
            _ => {
                let (lane, width) = self.whole(operand)?;
                let lane = self.resize(&lane, width, bits);
                Ok(self.settled(lane, bits))
            }
        }
    }

    fn settled(&mut self, lane: Lane, bits: u32) -> Lane {
        if lane == Lane::Nan { lane } else { Lane::Bits(self.resolve(&lane, bits)) }
    }

    /// The signed number that an immediate or a symbol stands for.
    fn number(&mut self, operand: Operand) -> Step<Number> {
        let function = self.frame.function;
        let (target, bits) = (function.target(), pointer_bits(function));
        let no_meaning =
            || unsupported(format!("`{}` has no meaning here", function.operand_text(operand)));
        let Some(symbol) = operand.symbol() else {
            return operand.imm().map_or_else(no_meaning, |value| Ok(value.into()));
        };
        let address = Number::from(self.symbol_address(symbol)?.wrapping_add_signed(symbol.offset));
        if symbol.flags == gisel_ir::TargetFlags::NONE {
            return Ok(address.signed(bits));
        }
        let flags = target.target_flags_text(symbol.flags);
        let Some(relocation) = flags.and_then(|it| self.meanings.relocation(it, target, bits))
        else {
            return no_meaning();
        };
        let values = self.values(relocation, &[Number::ZERO, address].map(Lane::Bits))?;
        let result = relocation.result(0).unwrap_or(0) as usize;
        let bits = relocation.values[result].1;
        Ok(self.resolve(&values[result], bits).signed(bits))
    }

    /// Computes the values of a meaning. Among its `inputs`, a number is signed.
    fn values(&mut self, meaning: &Meaning, inputs: &[Lane]) -> Step<Vec<Lane>> {
        use meanings::Value::*;
        let mut values: Vec<Lane> = Vec::with_capacity(meaning.values.len());
        for &(ref value, bits) in &meaning.values {
            let ty = Type::scalar(bits);
            let width = |id: u32| meaning.values[id as usize].1;
            let lane = match *value {
                Operand { index } => match &inputs[usize::from(index)] {
                    Lane::Bits(number) => Lane::Bits(number.wrap(bits)),
                    other => other.clone(),
                },
                Constant { value } => Lane::Bits(Number::from(value).wrap(bits)),
                Register { ref name } => match self.read_register(name, ty) {
                    // A test has no inputs but those of the generic function.
                    Err(_) if self.settings.role != Role::Program => Lane::UNDEF,
                    value => value?.lane(0).clone(),
                },
                Load { address } => {
                    let address = self.address_among(meaning, &values, address)?;
                    self.fetch(address, ty, false)?.lane(0).clone()
                }
                Compute { opcode: O::G_SELECT, ref inputs, .. } => {
                    match &values[inputs[0] as usize] {
                        Lane::Bits(bit) => {
                            values[inputs[1 + usize::from(bit.is_zero())] as usize].clone()
                        }
                        _ => Lane::Poison,
                    }
                }
                Compute { opcode, ref inputs, literal, result } => {
                    let mut op = Operation::on(opcode, Flags::NONE, ty);
                    inputs.iter().zip(&mut op.widths).for_each(|(&id, each)| *each = width(id));
                    op.imm = literal;
                    op.predicate = Predicate::from_number(literal).unwrap_or(Predicate::Eq);
                    let lanes = Vec::from_iter(inputs.iter().map(|&id| &values[id as usize]));
                    match self.operate(&op, &lanes) {
                        Err(End::Undefined(_)) => Lane::Poison,
                        results => results?[usize::from(result)].clone(),
                    }
                }
                Poison => Lane::Poison,
            };
            let is_input = matches!(value, Register { .. } | Load { .. });
            values.push(if is_input { self.settled(lane, bits) } else { lane });
        }
        Ok(values)
    }

    fn address_among(&mut self, meaning: &Meaning, values: &[Lane], id: u32) -> Step<u64> {
        let ty = Type::scalar(meaning.values[id as usize].1);
        self.needed(&Value::scalar(ty, values[id as usize].clone()))
    }

    fn perform(&mut self, inst: Inst, meaning: &'w Meaning, operands: &[Operand]) -> Step {
        let (name, count) = (&meaning.name, meaning.operands.len());
        if operands.iter().take_while(|operand| !operand.is_implicit()).count() != count {
            return unsupported(format!("the meaning of {name} is for {count} operands"));
        }
        let mut inputs = vec![Lane::Poison; count];
        for at in meaning.results.into()..count {
            inputs[at] = match meaning.operands[at] {
                Form::Register { bits, .. } => self.register(operands[at], bits)?,
                Form::Block => continue,
                ref form => {
                    let number = self.number(operands[at])?;
                    let (range, scale) = form.numbers(operands[at].symbol().is_some());
                    match number.to().filter(|number| range.contains(number)) {
                        Some(number) => Lane::Bits((number * scale).into()),
                        None => {
                            return undefined(format!("operand {at} of {name} cannot be {number}"));
                        }
                    }
                }
            };
        }
        let values = self.values(meaning, &inputs)?;
        let holds = |id: u32| values[id as usize] == Lane::Bits(Number::ONE);
        let value = |id: u32| {
            let lane = Some(values[id as usize].clone()).filter(|lane| !lane.is_poison());
            Value::scalar(Type::scalar(meaning.values[id as usize].1), lane.unwrap_or(Lane::UNDEF))
        };
        let is_unmet =
            |it: &Effect| matches!(*it, Effect::Require { condition } if !holds(condition));
        if meaning.effects.iter().any(is_unmet) {
            return undefined(format!("{name} cannot encode these immediates"));
        }
        for (loaded, bits) in &meaning.values {
            if let meanings::Value::Load { address } = *loaded {
                let address = self.address_among(meaning, &values, address)?;
                self.announce_own(inst, "load", address, *bits, Vec::new());
            }
        }
        // Nothing is known of a register in its `Defs` to which the meaning gives no value.
        let function = self.frame.function;
        let instr = function.target().instr(function.opcode(inst));
        for &reg in instr.iter().flat_map(|it| &it.signature.implicit_defs) {
            let junk = Value::scalar(Type::scalar(pointer_bits(function)), Lane::UNDEF);
            self.keep_register(function.physical_name(reg), junk);
        }
        // A branch runs the phis of its block, which may read the results.
        let (branches, others): (Vec<_>, Vec<_>) = meaning
            .effects
            .iter()
            .partition(|it| matches!(it, Effect::Branch { .. } | Effect::Jump { .. }));
        for effect in others.into_iter().chain(branches) {
            match *effect {
                Effect::Result { index, value: id } => {
                    self.write_result(operands[usize::from(index)], value(id));
                }
                Effect::Write { ref name, value: id } => self.keep_register(name, value(id)),
                Effect::Store { condition, value: id, address } if holds(condition) => {
                    let (address, stored) =
                        (self.address_among(meaning, &values, address)?, value(id));
                    let bytes = self.bytes_of(&stored);
                    self.announce_own(inst, "store", address, stored.bits(), vec![stored]);
                    self.write_bytes(address, &bytes)?;
                }
                Effect::Branch { condition, index } if holds(condition) => {
                    return self.jump(operands[usize::from(index)]);
                }
                Effect::Jump { address } => {
                    let address = self.address_among(meaning, &values, address)?;
                    return self.jump_to_address(address);
                }
                Effect::Trap => return Err(End::Trapped),
                _ => {}
            }
        }
        Ok(())
    }

    /// Notes an access, if it is the one that the instruction describes.
    fn announce_own(
        &mut self,
        inst: Inst,
        kind: &'a str,
        address: u64,
        bits: u32,
        values: Vec<Value>,
    ) {
        let facts = self.frame.function.memory(inst, 0);
        if let Some(facts) = facts.filter(|facts| facts.ty.bits() == bits.into()) {
            self.announce(inst, kind, &facts, address, (bits / 8).into(), values);
        }
    }

    fn write_result(&mut self, result: Operand, value: Value) {
        match result {
            Operand::PhysReg(reg, _) => {
                self.write_register(self.frame.function.physical_name(reg), value);
            }
            _ => self.set_frozen(result, value),
        }
    }
}
