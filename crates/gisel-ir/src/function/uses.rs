//! The uses of each register, as a doubly linked list through the operands that read it.

use super::{Function, InstData, NONE};
use crate::{Inst, Ir, Operand, Reg};
use alloc::vec::Vec;
use core::{hint::select_unpredictable, iter, mem};

/// An operand that reads a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// Its instruction.
    pub inst: Inst,
    /// Its place among the operands, counting the results.
    pub index: usize,
}

#[derive(Clone)]
pub(super) struct Uses {
    /// If not, the vectors mean nothing.
    pub(super) are_tracked: bool,
    /// By register.
    lists: Vec<List>,
    /// By place in the pool of operands.
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
struct List {
    first: u32,
    /// Debug values are in the list, but are not counted.
    count: u32,
}

const EMPTY: List = List { first: NONE, count: 0 };

#[derive(Clone, Copy)]
struct Link {
    inst: Inst,
    prev: u32,
    next: u32,
}

/// A neighbour in a list, or at its end the operand's `own` link, to which a write does no harm.
/// That saves a branch that cannot be predicted.
#[inline(always)]
fn or_own(neighbour: u32, own: usize) -> usize {
    select_unpredictable(neighbour == NONE, own, neighbour as usize)
}

impl Uses {
    pub(super) fn new() -> Uses {
        Uses { are_tracked: true, lists: Vec::new(), links: Vec::new() }
    }

    pub(super) fn clear(&mut self) {
        self.lists.clear();
    }

    #[inline]
    pub(super) fn add_reg(&mut self) {
        if self.are_tracked {
            self.lists.push(EMPTY);
        }
    }

    #[inline]
    pub(super) fn add_regs(&mut self, count: usize) {
        if self.are_tracked {
            self.lists.resize(self.lists.len() + count, EMPTY);
        }
    }

    #[inline]
    pub(super) fn truncate(&mut self, regs: usize) {
        self.lists.truncate(regs);
    }

    /// Makes sure of a link for each of the first `operands` in the pool.
    #[inline]
    pub(super) fn reserve(&mut self, operands: usize) {
        if self.links.len() < operands {
            self.links.resize(operands + 64, Link { inst: Inst(0), prev: NONE, next: NONE });
        }
    }

    #[inline(always)]
    pub(super) fn link(&mut self, reg: Reg, slot: usize, inst: Inst, counts: bool) {
        let list = &mut self.lists[reg.index()];
        let next = mem::replace(&mut list.first, slot as u32);
        list.count += u32::from(counts);
        self.links[or_own(next, slot)].prev = slot as u32;
        self.links[slot] = Link { inst, prev: NONE, next };
    }

    /// Takes the linked `operands` of a debug value out of the counts.
    pub(super) fn discount(&mut self, operands: &[Operand]) {
        let read = operands.iter().filter_map(|operand| operand.read_reg());
        read.for_each(|reg| self.lists[reg.index()].count -= 1);
    }

    /// Gives how many uses are left.
    #[inline(always)]
    pub(super) fn unlink(&mut self, reg: Reg, slot: usize, counts: bool) -> u32 {
        let (list, Link { prev, next, .. }) = (&mut self.lists[reg.index()], self.links[slot]);
        self.links[or_own(prev, slot)].next = next;
        self.links[or_own(next, slot)].prev = prev;
        list.first = select_unpredictable(prev == NONE, next, list.first);
        list.count -= u32::from(counts);
        list.count
    }
}

impl Function {
    /// Builds the lists of uses, if they are not kept already. Every change then keeps them true.
    pub fn track_uses(&mut self) {
        if mem::replace(&mut self.uses.are_tracked, true) {
            return;
        }
        let Function { insts, operands, regs, uses, .. } = self;
        uses.lists.clear();
        uses.lists.resize(regs.len(), EMPTY);
        uses.reserve(operands.len());
        for (inst, data) in (0..).map(Inst).zip(insts.iter()).filter(|(_, data)| data.block != NONE)
        {
            let counts = !data.opcode.is_debug();
            for (slot, operand) in data.slots().zip(&operands[data.slots()]) {
                if let Some(reg) = operand.read_reg() {
                    uses.link(reg, slot, inst, counts);
                }
            }
        }
    }

    /// Stops keeping the lists of uses, which makes changes cheaper. Questions about uses are still
    /// answered, each by a search of the whole function. Selection does this. Clearing the function
    /// does not undo it.
    pub fn stop_tracking_uses(&mut self) {
        self.uses.are_tracked = false;
        self.uses.clear();
    }

    /// How many operands read `reg`, debug values aside.
    #[inline(always)]
    pub fn use_count(&self, reg: Reg) -> u32 {
        match self.uses.lists.get(reg.index()) {
            Some(list) => list.count,
            None => self.count_by_search(reg),
        }
    }

    /// The registers that only debug values read, if any operand does.
    #[inline]
    pub fn unused_regs(&self) -> impl Iterator<Item = Reg> {
        let tracked = (0..).map(Reg).zip(&self.uses.lists).filter(|(_, list)| list.count == 0);
        let others = (self.uses.lists.len() as u32..self.regs.len() as u32).map(Reg);
        tracked.map(|(reg, _)| reg).chain(others.filter(|&reg| self.use_count(reg) == 0))
    }

    #[cold]
    #[inline(never)]
    fn count_by_search(&self, reg: Reg) -> u32 {
        self.users(reg).count() as u32
    }

    /// The operands that read `reg`, in no useful order. Those of debug values are among them.
    #[inline]
    pub fn uses(&self, reg: Reg) -> impl Iterator<Item = Use> {
        iter::successors(self.first_use(reg), move |&last| self.next_use(reg, last))
    }

    /// The instruction of each use of `reg`, debug values aside.
    #[inline]
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> {
        let (mut tracked, mut from) = (self.tracked_readers(reg), Use { inst: Inst(0), index: 0 });
        let readers = iter::from_fn(move || {
            if self.uses.are_tracked {
                return tracked.next();
            }
            from = self.search_use(reg, from)?;
            from.index += 1;
            Some(from.inst)
        });
        readers.filter(|&inst| !self.opcode(inst).is_debug())
    }

    /// The instruction of each of [`uses`](Self::uses), sooner. It gives none unless uses are tracked.
    #[inline(always)]
    pub fn tracked_readers(&self, reg: Reg) -> impl Iterator<Item = Inst> {
        let mut slot = self.uses.lists.get(reg.index()).map_or(NONE, |list| list.first);
        iter::from_fn(move || {
            let link = self.uses.links.get(slot as usize)?;
            slot = link.next;
            Some(link.inst)
        })
    }

    /// The first of [`uses`](Self::uses).
    #[inline]
    pub fn first_use(&self, reg: Reg) -> Option<Use> {
        match self.uses.lists.get(reg.index()) {
            Some(list) => self.use_at(list.first),
            None => self.search_use(reg, Use { inst: Inst(0), index: 0 }),
        }
    }

    /// The use of `reg` after `last`. A walk that changes each use asks for the next one first.
    #[inline]
    pub fn next_use(&self, reg: Reg, last: Use) -> Option<Use> {
        if !self.uses.are_tracked {
            return self.search_use(reg, Use { index: last.index + 1, ..last });
        }
        let slot = self.insts[last.inst.index()].first_operand as usize + last.index;
        self.use_at(self.uses.links[slot].next)
    }

    #[inline]
    fn use_at(&self, slot: u32) -> Option<Use> {
        let inst = self.uses.links.get(slot as usize)?.inst;
        Some(Use { inst, index: (slot - self.insts[inst.index()].first_operand) as usize })
    }

    /// The first use of `reg` at or after `from`, by the numbers of the instructions.
    #[cold]
    fn search_use(&self, reg: Reg, from: Use) -> Option<Use> {
        let insts = (from.inst.0..self.insts.len() as u32).map(Inst);
        insts.filter(|&inst| self.is_placed(inst)).find_map(|inst| {
            let first = if inst == from.inst { from.index } else { 0 };
            let mut operands = self.operands(inst).enumerate().skip(first);
            let (index, _) = operands.find(|(_, operand)| operand.read_reg() == Some(reg))?;
            Some(Use { inst, index })
        })
    }

    /// Renames the register in every operand, results too. It stops the tracking of uses.
    pub(crate) fn rename_regs(&mut self, mut rename: impl FnMut(Reg) -> Reg) {
        self.stop_tracking_uses();
        for operand in &mut self.operands {
            if let Operand::Reg(reg, _) = operand {
                *reg = rename(*reg);
            }
        }
    }

    /// Makes every use of `old` read `new`.
    #[inline]
    pub fn replace_uses(&mut self, old: Reg, new: Reg) {
        if old == new {
            return;
        }
        let Function { insts, operands, uses, .. } = self;
        if !uses.are_tracked {
            let slots = insts.iter().filter(|data| data.block != NONE).flat_map(InstData::slots);
            return slots.for_each(|slot| match &mut operands[slot] {
                Operand::Reg(reg, mode) if *reg == old && !mode.is_def() => *reg = new,
                _ => {}
            });
        }
        let Some(list) = uses.lists.get_mut(old.index()) else { return };
        let List { first: mut slot, count } = mem::replace(list, EMPTY);
        while let Some(&Link { inst, next, .. }) = uses.links.get(slot as usize) {
            if let Operand::Reg(reg, _) = &mut operands[slot as usize] {
                *reg = new;
            }
            uses.link(new, slot as usize, inst, false);
            slot = next;
        }
        if count != 0 {
            uses.lists[new.index()].count += count;
        }
    }
}
