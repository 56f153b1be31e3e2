//! Runs the instructions that a selection rule builds.
//!
//! A register holds as many bits as were written to it. One that is read wider grows by junk, which
//! then stays; one that is read narrower gives its low bits.

use super::super::execution::Lane;
use super::super::program::{Program, Side};
use super::super::solver::{Step, unsupported};
use super::super::term::Term;
use super::Stated;
use super::meaning::{plain_access, scaled};
use super::operands::{Built, Given, NewInst, Virtual};
use gisel_bytecode::meanings::{Effect, Form, Meaning, SubRegister};
use gisel_ir::{Class, Opcode as O, PhysReg, SubReg, TargetFlags};
use std::collections::BTreeMap;

/// Where control goes after some instructions.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    /// One of the constants below, in two bits.
    pub(super) way: Term,
    /// The block or the address, in 64 bits; else 0.
    pub(super) to: Term,
}

impl Exit {
    pub(super) const ON: u8 = 0;
    pub(super) const BRANCH: u8 = 1;
    pub(super) const JUMP: u8 = 2;
    pub(super) const TRAP: u8 = 3;

    /// It leaves in this `way` if `condition` holds, and else goes on.
    pub(super) fn when(condition: Term, way: u8, to: Term) -> Exit {
        let way = condition.ite(Term::int(2, way), Term::int(2, Exit::ON));
        Exit { way, to: condition.ite(to.resize(64, false), Term::int(64, 0)) }
    }

    pub(super) fn none() -> Exit {
        Exit::when(Term::truth(false), Exit::ON, Term::int(64, 0))
    }
}

/// What an instruction asks of its immediates.
pub(super) struct Requirement {
    pub(super) holds: Term,
    pub(super) opcode: O,
    /// The operand and its value, unless it is about several.
    pub(super) operand: Option<(usize, Term)>,
}

#[derive(Clone, Copy)]
struct Held {
    bits: Term,
    /// The width that an instruction of the target's has written, if one has.
    written: Option<u32>,
}

pub(super) struct Machine<'a> {
    program: &'a mut Program,
    built: &'a Built,
    stated: Stated<'a>,
    registers: BTreeMap<Virtual, Held>,
    pub(super) physical: Physical,
    pub(super) requirements: Vec<Requirement>,
    pub(super) exit: Exit,
    /// How many instructions access memory.
    pub(super) accesses: usize,
    /// The number that each symbol stands for, by instruction and operand.
    pub(super) symbols: BTreeMap<(usize, usize), Term>,
    position: usize,
}

/// `term` at a width of `bits`, to which it grows by junk.
fn grown(term: &mut Term, bits: u32) -> Term {
    if bits > term.bits() {
        *term = Term::any_bits(bits - term.bits()).above(*term);
    }
    term.extract(0, bits)
}

/// A register holds some bits where a meaning says poison.
fn settled(lane: Lane) -> Term {
    if lane.poison.is_false() {
        lane.bits
    } else {
        lane.poison.ite(Term::any_bits(lane.bits.bits()), lane.bits)
    }
}

impl<'a> Machine<'a> {
    pub(super) fn run(
        program: &'a mut Program,
        built: &'a Built,
        stated: Stated<'a>,
    ) -> Step<Machine<'a>> {
        let (registers, physical, requirements, symbols) = Default::default();
        let exit = Exit::none();
        let mut machine = Machine {
            program,
            built,
            stated,
            registers,
            physical,
            requirements,
            exit,
            accesses: 0,
            symbols,
            position: 0,
        };
        for (position, inst) in built.insts.iter().enumerate() {
            machine.position = position;
            match inst.opcode < O::FIRST_TARGET {
                true => machine.move_bits(inst)?,
                false => machine.perform(inst, stated.of(inst.opcode)?)?,
            }
        }
        Ok(machine)
    }

    /// All that each register holds.
    pub(super) fn contents(&self) -> BTreeMap<Virtual, Term> {
        self.registers.iter().map(|(&register, held)| (register, held.bits)).collect()
    }

    /// The low `bits` of a result of the root, if the rule defines it.
    pub(super) fn result(&mut self, register: Virtual, bits: u32) -> Option<Term> {
        self.registers.get_mut(&register).map(|held| grown(&mut held.bits, bits))
    }

    /// The width of a class. One of a table for several widths of register depends on the mode, and
    /// is not known.
    fn class_bits(&self, class: Class) -> Option<u32> {
        self.stated.target.class_bits(class).filter(|_| self.stated.has_one_mode)
    }

    fn width(&self, register: Virtual) -> Option<u32> {
        self.class_bits(*self.built.classes.get(&register)?)
    }

    fn sub_register(&self, index: Given) -> Step<&'a SubRegister> {
        let sub = match index {
            Given::Index(sub) => Some(sub),
            Given::Number(number) => number.constant().and_then(|it| it.to()).map(SubReg),
            _ => None,
        };
        let name =
            sub.and_then(|sub| self.stated.target.sub_reg_name(sub)).unwrap_or("its sub-register");
        self.stated
            .meanings
            .sub_register(name)
            .map_or_else(|| unsupported(format!("no meaning says which bits {name} is")), Ok)
    }

    fn held(&mut self, register: Virtual) -> Step<&mut Held> {
        if !self.registers.contains_key(&register) {
            let is_input = |reg| !self.program.insts[0].results.contains(&reg);
            let Some(reg) = (if let Virtual::Matched(reg) = register { Some(reg) } else { None })
                .filter(|&it| is_input(it))
            else {
                return unsupported("it reads a register that it has not defined");
            };
            let bits = settled(self.program.read(reg, Side::Kept)?.lanes[0]);
            self.hold(register, bits, None);
        }
        Ok(self.registers.get_mut(&register).expect("it has just been given its bits"))
    }

    fn hold(&mut self, register: Virtual, bits: Term, written: Option<u32>) {
        let bits = bits.extract(0, bits.bits().min(self.width(register).unwrap_or(u32::MAX)));
        self.registers.insert(register, Held { bits, written });
    }

    /// The low `bits` of a register operand, or with `None` all that it holds.
    fn read(&mut self, operand: Given, bits: Option<u32>) -> Step<Term> {
        let pointer_bits = self.stated.pointer_bits;
        let mut whole = match operand {
            Given::Virtual(register, SubReg::NONE) => {
                let held = &mut self.held(register)?.bits;
                return Ok(grown(held, bits.unwrap_or(held.bits())));
            }
            Given::Virtual(register, sub) => {
                let part = self.sub_register(Given::Index(sub))?;
                grown(&mut self.held(register)?.bits, part.offset + part.bits)
                    .extract(part.offset, part.bits)
            }
            Given::Undefined(_) => Term::any_bits(1),
            Given::Physical(reg) => {
                let own =
                    self.stated.target.reg_class(reg).and_then(|class| self.class_bits(class));
                let name = self.stated.target.reg_name(reg).unwrap_or("noreg");
                let width = own.unwrap_or(bits.unwrap_or(pointer_bits.max(64)));
                self.physical.read(self.stated, name, width)?
            }
            Given::OrZero(reg, is_zero, zero) => {
                let own = self.read(Given::Virtual(Virtual::Matched(reg), SubReg::NONE), bits)?;
                is_zero.ite(self.read(Given::Physical(zero), Some(own.bits()))?, own)
            }
            // A frame object becomes a register and an offset once the frame is laid out.
            Given::Name(address, TargetFlags::NONE) => address.extract(0, pointer_bits.min(64)),
            _ => return unsupported("it gives an immediate where a register must be"),
        };
        let bits = bits.unwrap_or(whole.bits());
        Ok(grown(&mut whole, bits))
    }

    fn write(&mut self, operand: Given, bits: Term, written: Option<u32>) -> Step {
        match operand {
            Given::Virtual(register, SubReg::NONE) => self.hold(register, bits, written),
            Given::Physical(reg) => self.write_physical(reg, bits),
            _ => return unsupported("it writes a part of a register"),
        }
        Ok(())
    }

    fn write_physical(&mut self, reg: PhysReg, bits: Term) {
        self.physical.write(
            self.stated.target.reg_name(reg).unwrap_or("noreg"),
            bits,
            self.position,
        );
    }

    /// The standard opcodes, which only move bits.
    fn move_bits(&mut self, inst: &NewInst) -> Step {
        let junk = Term::any_bits(1);
        let (result, bits) = match (inst.opcode, &inst.operands[..]) {
            (O::COPY, &[result, source]) | (O::COPY_TO_REGCLASS, &[result, source, _]) => {
                (result, self.read(source, None)?)
            }
            (O::IMPLICIT_DEF, &[result]) => (result, junk),
            (O::EXTRACT_SUBREG, &[result, source, index]) => {
                let part = self.sub_register(index)?;
                (
                    result,
                    self.read(source, Some(part.offset + part.bits))?
                        .extract(part.offset, part.bits),
                )
            }
            (O::INSERT_SUBREG, &[result, source, part, index]) => {
                let whole = self.read(source, None)?;
                (result, self.insert(whole, part, index)?)
            }
            // It makes no zeros of its own: it only says that they are there.
            (O::SUBREG_TO_REG, &[result, .., part, index]) => {
                let place = self.sub_register(index)?;
                let is_cleared = match part {
                    Given::Virtual(register, SubReg::NONE) => {
                        place.clears_above && self.held(register)?.written == Some(place.bits)
                    }
                    _ => false,
                };
                let width = match result {
                    Given::Virtual(register @ Virtual::Matched(reg), _) => {
                        self.width(register).or(Some(self.program.ty(reg).element_bits()))
                    }
                    Given::Virtual(register, _) => self.width(register),
                    _ => None,
                };
                let rest = width.filter(|_| is_cleared).map_or(junk, |bits| Term::int(bits, 0));
                (result, self.insert(rest, part, index)?)
            }
            (O::REG_SEQUENCE, &[result, ref parts @ ..]) => (
                result,
                parts
                    .chunks_exact(2)
                    .try_fold(junk, |whole, it| self.insert(whole, it[0], it[1]))?,
            ),
            _ => {
                return unsupported(format!(
                    "{} has no stated meaning",
                    self.stated.name(inst.opcode)
                ));
            }
        };
        self.write(result, bits, None)
    }

    fn insert(&mut self, mut whole: Term, part: Given, index: Given) -> Step<Term> {
        let &SubRegister { offset, bits, .. } = self.sub_register(index)?;
        let (part, end) = (self.read(part, Some(bits))?, offset + bits);
        grown(&mut whole, end);
        let below = (offset > 0).then(|| whole.extract(0, offset));
        let above = (whole.bits() > end).then(|| whole.extract(end, whole.bits() - end));
        Ok(Term::join([below, Some(part), above].into_iter().flatten()))
    }

    /// The number that a symbol stands for.
    fn relocated(&mut self, address: Term, flags: TargetFlags) -> Step<Term> {
        let Stated { meanings, target, pointer_bits, .. } = self.stated;
        let address = address.extract(0, pointer_bits.min(64)).resize(64, true);
        let Some(text) = target.target_flags_text(flags) else { return Ok(address) };
        let lacks = || unsupported(format!("the target flags `{text}` have no stated meaning"));
        let relocation = meanings.relocation(text, target, pointer_bits).map_or_else(lacks, Ok)?;
        let execution = self.program.execution(Side::Replacement);
        let values =
            execution.values(relocation, &[None, Some(Lane::of(address))], &mut |_, _| {
                unsupported("a relocation reads a register")
            })?;
        Ok(settled(values[relocation.result(0).unwrap_or(0) as usize]).resize(64, true))
    }

    /// Refuses a physical register where the same number in the instruction may name another.
    fn expect_in_class(&self, opcode: O, at: usize, operand: Given) -> Step {
        let (target, Given::Physical(reg) | Given::OrZero(_, _, reg)) =
            (self.stated.target, operand)
        else {
            return Ok(());
        };
        let Some(class) = target.constraints(opcode).nth(at).and_then(|it| it.class) else {
            return Ok(());
        };
        let within = &target.description().classes[class.index()].sub_classes;
        let is_absent = reg == PhysReg::NONE && self.stated.meanings.is_zero("noreg");
        if is_absent || target.reg_class(reg).is_some_and(|own| within.contains(&own)) {
            return Ok(());
        }
        let [reg, name] = [target.reg_name(reg).unwrap_or("noreg"), self.stated.name(opcode)];
        unsupported(format!("operand {at} of {name} is not known to take ${reg}"))
    }

    fn perform(&mut self, inst: &NewInst, meaning: &Meaning) -> Step {
        let (opcode, name) = (inst.opcode, &meaning.name);
        if inst.operands.len() != meaning.operands.len() {
            return unsupported(format!("it gives {name} {} operands", inst.operands.len()));
        }
        let mut inputs = Vec::new();
        for (at, (form, &given)) in meaning.operands.iter().zip(&inst.operands).enumerate() {
            self.expect_in_class(opcode, at, given)?;
            let (number, is_symbol) = match (form, given) {
                _ if at < meaning.results.into() => (None, false),
                (&Form::Register { bits, .. }, _) => {
                    inputs.push(Some(Lane::of(self.read(given, Some(bits))?)));
                    continue;
                }
                (Form::Block, Given::Name(..)) => (None, false),
                (_, Given::Name(address, flags)) => (Some(self.relocated(address, flags)?), true),
                (Form::Immediate { .. } | Form::Symbol { .. }, Given::Number(number)) => {
                    (Some(number), false)
                }
                _ => {
                    return unsupported(format!(
                        "operand {at} of {name} is of another kind in its meaning"
                    ));
                }
            };
            inputs.push(number.map(|number| {
                let (holds, value) = scaled(form, number, is_symbol);
                self.requirements.push(Requirement { holds, opcode, operand: Some((at, number)) });
                self.symbols.extend(is_symbol.then_some(((self.position, at), number)));
                Lane::of(value)
            }));
        }

        let (physical, stated, execution) =
            (&mut self.physical, self.stated, self.program.execution(Side::Replacement));
        let first_touch = execution.touches.len();
        let values = execution
            .values(meaning, &inputs, &mut |name, bits| physical.read(stated, name, bits))?;
        let value = |id: u32| settled(values[id as usize]);
        let signature = stated.target.instr(opcode).map(|instr| &instr.signature);
        let implicit = signature.map_or(&[][..], |signature| &signature.implicit_defs);
        implicit
            .iter()
            .chain(&inst.clobbers)
            .for_each(|&reg| self.write_physical(reg, Term::any_bits(1)));
        let (has_left, mut ordering) = (!self.exit.way.is(Exit::ON), None);
        for effect in &meaning.effects {
            let exit = match *effect {
                Effect::Require { condition } => {
                    self.requirements.push(Requirement {
                        holds: value(condition).is(1),
                        opcode,
                        operand: None,
                    });
                    continue;
                }
                Effect::Result { index, value: id } => {
                    self.write(inst.operands[usize::from(index)], value(id), meaning.bits(id))?;
                    continue;
                }
                Effect::Write { ref name, value: id } => {
                    self.physical.write(name, value(id), self.position);
                    continue;
                }
                Effect::Atomic { ordering: id } => {
                    ordering = Some(value(id).extract(0, 3));
                    continue;
                }
                Effect::Store { condition, value: id, address } => {
                    self.store(value(condition).is(1), value(id), values[address as usize])?;
                    continue;
                }
                Effect::Branch { condition, index } => match inst.operands[usize::from(index)] {
                    Given::Name(block, _) => {
                        Exit::when(value(condition).is(1), Exit::BRANCH, block)
                    }
                    _ => Exit::none(),
                },
                Effect::Jump { address } => {
                    Exit::when(Term::truth(true), Exit::JUMP, value(address))
                }
                Effect::Trap => Exit::when(Term::truth(true), Exit::TRAP, Term::int(64, 0)),
            };
            let goes_on = self.exit.way.is(Exit::ON);
            self.exit = Exit {
                way: goes_on.ite(exit.way, self.exit.way),
                to: goes_on.ite(exit.to, self.exit.to),
            };
        }
        // Later passes may put anything between a dead result and a later instruction.
        let dead =
            (0..).zip(implicit).filter(|(at, _)| inst.dead.checked_shr(*at).unwrap_or(0) & 1 != 0);
        dead.for_each(|(_, &reg)| self.write_physical(reg, Term::any_bits(1)));

        let touches = &mut self.program.execution(Side::Replacement).touches[first_touch..];
        if !has_left.is_false() && (!touches.is_empty() || meaning.results > 0) {
            return unsupported("it goes on computing after a branch");
        }
        self.accesses += usize::from(!touches.is_empty());
        touches
            .iter_mut()
            .for_each(|touch| touch.access.ordering = ordering.unwrap_or(touch.access.ordering));
        Ok(())
    }

    /// A store that is not made counts as one of what is there.
    fn store(&mut self, condition: Term, value: Term, address: Lane) -> Step {
        let (execution, access) =
            (self.program.execution(Side::Replacement), Some(plain_access(value.bits())));
        let mut stored = value;
        if !condition.is_true() {
            stored = condition.ite(
                value,
                execution.plain(O::G_LOAD, &[value.bits()], &[address], 0, access)?[0].bits,
            );
            execution.touches.pop();
        }
        execution.plain(O::G_STORE, &[], &[Lane::of(stored), address], 0, access).map(drop)
    }
}

/// The physical registers.
#[derive(Default)]
pub(super) struct Physical {
    /// In order, each with the position of its instruction. What a register held before has none.
    writes: Vec<(String, Term, Option<usize>)>,
    /// What those that are read before any write hold.
    pub(super) inputs: Vec<(String, Term)>,
}

impl Physical {
    fn write(&mut self, name: &str, bits: Term, position: usize) {
        self.writes.push((name.into(), bits, Some(position)));
    }

    /// What the last write has left in a register, or junk.
    fn read(&mut self, stated: Stated<'_>, name: &str, bits: u32) -> Step<Term> {
        let Physical { writes, inputs } = self;
        if stated.meanings.is_zero(name) {
            return Ok(Term::int(bits, 0));
        }
        // A table does not say which registers overlap. Two of one bank and of different widths may,
        // and so may one without a bank and any that a later instruction writes.
        let target = stated.target;
        let kind = |name: &str| {
            let class = target.reg_class(target.reg(name)?)?;
            target.class_bank(class).zip(target.class_bits(class))
        };
        let last = writes.iter().rposition(|write| write.0 == name);
        let may_overlap = |other: &str, position| match kind(name).zip(kind(other)) {
            _ if stated.meanings.is_zero(other) => false,
            Some((a, b)) => a.0 == b.0 && a.1 != b.1,
            None => last.is_some_and(|last| position > writes[last].2),
        };
        if let Some((other, ..)) =
            writes[last.unwrap_or(0)..].iter().find(|write| may_overlap(&write.0, write.2))
        {
            return unsupported(format!(
                "it reads ${name} after writing ${other}, which may overlap it"
            ));
        }
        let at = last.unwrap_or_else(|| {
            let held = Term::any_bits(bits);
            inputs.push((name.into(), held));
            writes.push((name.into(), held, None));
            writes.len() - 1
        });
        Ok(grown(&mut writes[at].1, bits))
    }
}
