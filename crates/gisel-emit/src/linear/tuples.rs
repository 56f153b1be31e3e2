//! Tuples of registers, which the allocator does not know.
//!
//! Each member of a tuple is a value of its own. An instruction that names the tuple gets one of its
//! class, and fixes the members in that one's registers.

use super::Slot;
use super::insts::{Building, Fault};
use super::places::Place;
use gisel_ir::{Class, Ir, Operand, Reg, SubReg};
use regalloc2::{Operand as Constraint, PRegSet};

const UNKNOWN: Fault = "reads a member of a tuple that nothing has set";

impl Building<'_> {
    /// The virtual register and its class, if the operand is a whole tuple.
    #[inline]
    pub(super) fn whole_tuple(&self, operand: Operand) -> Option<(Reg, Class)> {
        let Operand::Reg(reg, mode) = operand else { return None };
        let class = self.function.class(reg).filter(|&it| self.machine.class(it).is_none())?;
        let first = *self.machine.records.members[class.index()].first()?;
        (mode.sub == SubReg::NONE && !self.machine.facts(first).members.is_empty())
            .then_some((reg, class))
    }

    /// A `REG_SEQUENCE`.
    pub(super) fn gather(&mut self, tuple: Operand, members: &[Operand]) -> Result<(), Fault> {
        let (tuple, _) = self.whole_tuple(tuple).ok_or("makes a register that is no tuple")?;
        for pair in members.chunks(2) {
            let &[member, Operand::SubRegIndex(index)] = pair else { return Err(UNKNOWN) };
            let member = self.read(member)?;
            self.work.members.insert((tuple, index), member);
        }
        Ok(())
    }

    pub(super) fn copy_tuple(
        &mut self,
        to: Operand,
        (from, class): (Reg, Class),
    ) -> Result<(), Fault> {
        let (to, _) = self.whole_tuple(to).ok_or("copies a tuple to a register that is none")?;
        let machine = self.machine;
        for &(index, _) in &machine.facts(machine.records.members[class.index()][0]).members {
            let member = *self.work.members.get(&(from, index)).ok_or(UNKNOWN)?;
            self.work.members.insert((to, index), member);
        }
        Ok(())
    }

    /// Chooses a tuple that has none of the `fixed` registers, and adds its own to those.
    pub(super) fn fix_tuple(
        &mut self,
        (tuple, class): (Reg, Class),
        is_written: bool,
        fixed: &mut PRegSet,
    ) -> Result<Slot, Fault> {
        let machine = self.machine;
        let is_free = |&(_, reg): &(_, _)| self.home(reg).is_some_and(|it| !fixed.contains(it));
        let mut all = machine.records.members[class.index()].iter().copied();
        let chosen = all.find(|&it| machine.facts(it).members.iter().all(is_free));
        let chosen = chosen.ok_or("has more tuples than there are registers for")?;
        for &(index, reg) in &machine.facts(chosen).members {
            let (home, class) = (self.home(reg).ok_or(UNKNOWN)?, self.class_of(reg)?);
            fixed.add(home);
            if is_written {
                let value = self.work.values.temporary(home.class());
                self.work.members.insert((tuple, index), Place::Value(value, class));
                self.push_operand(Constraint::reg_fixed_def(value, home));
                continue;
            }
            match self.work.members.get(&(tuple, index)) {
                Some(&Place::Value(value, _)) if value.class() == home.class() => {
                    self.push_operand(Constraint::reg_fixed_use(value, home))
                }
                _ => return Err(UNKNOWN),
            };
        }
        Ok(Slot::Known(chosen.into()))
    }
}
