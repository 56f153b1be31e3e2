//! Where each operand's value is: what reading, writing and copying a register come to.

use super::insts::{Building, Fault};
use super::{Kind, Slot};
use gisel_bytecode::emission::{Mnemonic, Request};
use gisel_ir::{Class, Operand, PhysReg, Reg, SubReg};
use regalloc2::{Operand as Constraint, PReg, VReg};

/// Where a register operand's value is.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Value(VReg, Class),
    /// A register that is not allocated.
    Reserved(PhysReg),
}

impl Building<'_> {
    pub(super) fn copy(&mut self, to: Operand, from: Operand) -> Result<(), Fault> {
        if let Some(tuple) = self.whole_tuple(from) {
            return self.copy_tuple(to, tuple);
        }
        let source = self.read(from)?;
        if let (Operand::PhysReg(reg, _), Place::Value(value, _)) = (to, source)
            && let Some(home) = self.home(reg).filter(|home| home.class() == value.class())
        {
            self.work.values.put_in(home, value);
            return Ok(());
        }
        if to.reg().is_some_and(|reg| self.work.reads[reg.index()] == 0) {
            return Ok(());
        }
        match (self.write(to)?, source) {
            (Place::Value(copy, _), Place::Value(value, _)) if copy.class() == value.class() => {
                self.work.values.merge(copy, value);
            }
            (target, source) => self.moved(target, source),
        }
        Ok(())
    }

    /// Adds a node for a move that the allocator cannot make itself.
    pub(super) fn moved(&mut self, to: Place, from: Place) {
        let target = self.machine.target();
        let bits = |place| match place {
            Place::Value(_, class) => target.class_bits(class),
            Place::Reserved(reg) => target.reg_class(reg).and_then(|it| target.class_bits(it)),
        };
        // Both sides go by their names of one width, where they have such names.
        let width = bits(to).min(bits(from));
        let start = self.linear.slots.len();
        let sets_stack = matches!(to, Place::Reserved(reg) if reg == self.convention.stack_pointer);
        let sides = [(to, Constraint::reg_def as fn(_) -> _), (from, Constraint::reg_use)];
        for (place, constraint) in sides.into_iter().skip(sets_stack.into()) {
            let slot = match place {
                Place::Reserved(reg) => Slot::Known(reg.into()),
                Place::Value(value, class) => {
                    let mut full = self.machine.full_classes(value.class()).map(|it| it.full);
                    let own = self.machine.class(class).map_or(class, |it| it.full);
                    let class = full.find(|&it| target.class_bits(it) == width).unwrap_or(own);
                    Slot::Allocated(self.push_operand(constraint(value)), class)
                }
            };
            self.linear.slots.push(slot);
        }
        if let Place::Reserved(reg) = to {
            self.note_write(reg);
        }
        let request = if sets_stack { Request::SetStack } else { Request::Move };
        self.push_op(Kind::Emit(Mnemonic::Request { request }), start, (false, false));
        self.end_node();
    }

    /// Notes that an instruction writes a register that is not allocated.
    pub(super) fn note_write(&mut self, reg: PhysReg) {
        self.linear.needs.overwrites_return_address |=
            self.machine.whole(reg) == self.machine.records.return_address;
    }

    pub(super) fn require_low(&self, part: SubReg) -> Result<(), Fault> {
        match part == SubReg::NONE || self.machine.records.low_parts.contains(&part) {
            true => Ok(()),
            false => Err("names a part of a register that does not start at bit 0"),
        }
    }

    /// The allocator's name for a physical register, if this function allocates it.
    pub(super) fn home(&self, reg: PhysReg) -> Option<PReg> {
        self.machine.home(reg).filter(|&home| self.linear.allocatable.contains(home))
    }

    #[inline]
    pub(super) fn value(&mut self, reg: Reg) -> Result<(VReg, Class), Fault> {
        let register = &self.function.registers()[reg.index()];
        let default = || self.machine.target().default_class(register.bank()?, register.ty);
        let class = register.class().or_else(default).ok_or("has a register without a class")?;
        Ok((VReg::new(reg.index(), self.note_class(class)?), class))
    }

    /// Gives the file of a class that a value has.
    #[inline]
    pub(super) fn note_class(&mut self, class: Class) -> Result<regalloc2::RegClass, Fault> {
        let facts =
            self.machine.class(class).ok_or("has a register of a class that is in no file")?;
        if facts.bytes > self.widest_bytes[facts.file as usize] {
            self.widest_bytes[facts.file as usize] = facts.bytes;
            self.linear.widest[facts.file as usize] = Some(facts.full);
        }
        Ok(facts.file)
    }

    pub(super) fn class_of(&mut self, reg: PhysReg) -> Result<Class, Fault> {
        let class =
            self.machine.target().reg_class(reg).ok_or("names a register that is in no class")?;
        self.note_class(class).map(|_| class)
    }

    #[inline]
    pub(super) fn read(&mut self, operand: Operand) -> Result<Place, Fault> {
        match operand {
            Operand::Reg(reg, mode) => {
                if mode.sub != SubReg::NONE
                    && let Some(&member) = self.work.members.get(&(reg, mode.sub))
                {
                    return Ok(member);
                }
                self.require_low(mode.sub)?;
                self.value(reg).map(|(value, class)| Place::Value(value, class))
            }
            Operand::PhysReg(reg, _) => {
                let Some(home) = self.home(reg) else { return Ok(Place::Reserved(reg)) };
                let class = self.class_of(reg)?;
                if let Some(value) = self.work.values.held_in(home) {
                    return Ok(Place::Value(value, class));
                }
                if !self.receives {
                    return Err("reads a physical register that nothing in its block has set");
                }
                let value = self.work.values.temporary(home.class());
                self.work.received.push(Constraint::reg_fixed_def(value, home));
                self.work.values.put_in(home, value);
                Ok(Place::Value(value, class))
            }
            _ => Err("has something else where a register belongs"),
        }
    }

    #[inline]
    pub(super) fn write(&mut self, operand: Operand) -> Result<Place, Fault> {
        match operand {
            Operand::Reg(reg, mode) if mode.sub == SubReg::NONE => {
                self.value(reg).map(|(value, class)| Place::Value(value, class))
            }
            Operand::PhysReg(reg, _) => {
                let Some(home) = self.home(reg) else { return Ok(Place::Reserved(reg)) };
                let value = self.work.values.temporary(home.class());
                self.work.values.put_in(home, value);
                Ok(Place::Value(value, self.class_of(reg)?))
            }
            _ => Err("writes something that is no whole register"),
        }
    }
}
