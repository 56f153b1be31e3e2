//! The list of each register's uses.

use super::{Graph, NONE};
use core::hint::select_unpredictable;
use gisel_vm::{Inst, Reg};

/// An operand's place in the list of its register's uses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) inst: Inst,
    pub(crate) prev: u32,
    pub(crate) next: u32,
}

/// A neighbour in a list, or at its end the operand's `own` link, to which a write does no harm.
/// That saves a branch that cannot be foreseen.
#[inline(always)]
pub(super) fn or_own(neighbour: u32, own: usize) -> usize {
    select_unpredictable(neighbour == NONE, own, neighbour as usize)
}

impl Graph {
    /// The operands that read `reg`, those of debug values included.
    #[inline]
    pub(crate) fn uses(&self, reg: Reg) -> impl Iterator<Item = (usize, Inst)> {
        let mut next = self.value(reg).first_use as usize;
        core::iter::from_fn(move || {
            let link = self.links.get(next)?;
            Some((core::mem::replace(&mut next, link.next as usize), link.inst))
        })
    }

    /// The instruction for each use of `reg`, debug values aside.
    #[inline]
    pub(crate) fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> {
        let (mut uses, mut left) = (self.uses(reg), self.value(reg).uses);
        let has_debug_values = !self.debug_values.is_empty();
        core::iter::from_fn(move || {
            left = left.checked_sub(1)?;
            loop {
                let (_, user) = uses.next()?;
                if !(has_debug_values && self.node(user).is_debug()) {
                    return Some(user);
                }
            }
        })
    }

    /// Enters the operand of `inst` in `slot` as a use of `reg`. That of a debug value has no count.
    #[inline(always)]
    pub(crate) fn link(&mut self, reg: Reg, slot: usize, inst: Inst, counts: bool) {
        let value = &mut self.values[reg.index()];
        let next = core::mem::replace(&mut value.first_use, slot as u32);
        if counts {
            if !core::mem::replace(&mut value.is_shifted, true) {
                self.shifted.push((reg, value.uses));
            }
            value.uses += 1;
        }
        self.links[or_own(next, slot)].prev = slot as u32;
        self.links[slot] = Link { inst, prev: NONE, next };
    }

    /// Takes the operand in `slot` out of the uses of `reg`.
    #[inline(always)]
    pub(crate) fn unlink(&mut self, reg: Reg, slot: usize, counts: bool) {
        let (value, Link { prev, next, .. }) = (&mut self.values[reg.index()], self.links[slot]);
        self.links[or_own(prev, slot)].next = next;
        self.links[or_own(next, slot)].prev = prev;
        value.first_use = select_unpredictable(prev == NONE, next, value.first_use);
        if counts {
            if !core::mem::replace(&mut value.is_shifted, true) {
                self.shifted.push((reg, value.uses));
            }
            value.uses -= 1;
            if value.uses == 0 {
                self.unused.push(reg);
            }
        }
    }
}
