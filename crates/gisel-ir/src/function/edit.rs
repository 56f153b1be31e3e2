//! Making, placing, changing and removing instructions.
//!
//! An instruction is made first and placed afterwards. Until then it can be inspected, but is no
//! user of its inputs, and [`Function::roll_back`] can take it away without a trace. That is how a
//! rewrite is planned.

use super::{Function, InstData, NONE, Register};
use crate::{Block, Flags, Inst, NewInst, Opcode, Operand, Position, Reg, RegFlags};
use alloc::vec::Vec;
use core::{mem, ops::Range};

/// How much a [`Function`] held at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checkpoint {
    insts: u32,
    regs: u32,
    operands: u32,
    accesses: u32,
}

impl Checkpoint {
    /// The number of the first instruction that is made afterwards.
    #[inline]
    pub fn next_inst(self) -> Inst {
        Inst(self.insts)
    }

    /// The number of the first register that is made afterwards.
    #[inline]
    pub fn next_reg(self) -> Reg {
        Reg(self.regs)
    }
}

/// Making instructions.
impl Function {
    /// The present moment.
    #[inline]
    pub fn checkpoint(&self) -> Checkpoint {
        let [insts, regs, operands, accesses] =
            [self.insts.len(), self.regs.len(), self.operands.len(), self.accesses.len()]
                .map(|len| len as u32);
        Checkpoint { insts, regs, operands, accesses }
    }

    /// Forgets the instructions and registers that were made after `checkpoint`. None of them may
    /// have been placed or used, and nothing else may have changed.
    #[inline]
    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.insts.truncate(checkpoint.insts as usize);
        self.origins.truncate(checkpoint.insts as usize);
        self.operands.truncate(checkpoint.operands as usize);
        self.accesses.truncate(checkpoint.accesses as usize);
        self.truncate_regs(checkpoint.regs as usize);
    }

    /// Forgets all but the first `count` registers. No placed instruction may name the others.
    #[inline]
    pub fn truncate_regs(&mut self, count: usize) {
        self.regs.truncate(count);
        self.uses.truncate(count);
    }

    /// Adds an operand for [`create_staged`](Self::create_staged), which spares a copy of each. A
    /// result that has no definition gets the instruction that is made next.
    #[inline(always)]
    pub fn stage_operand(&mut self, operand: Operand) {
        if let Some(reg) = operand.written_reg()
            && let Some(Register { def: def @ NONE, .. }) = self.regs.get_mut(reg.index())
        {
            *def = self.insts.len() as u32;
        }
        self.operands.push(operand);
    }

    /// The operands that have been staged, or given to new instructions, after `checkpoint`.
    #[inline(always)]
    pub fn operands_since(&self, checkpoint: Checkpoint) -> &[Operand] {
        &self.operands[checkpoint.operands as usize..]
    }

    /// Makes an instruction, in no block yet, of the operands that were staged after `checkpoint`.
    #[inline]
    pub fn create_staged(&mut self, checkpoint: Checkpoint, opcode: Opcode, flags: Flags) -> Inst {
        self.push_inst(opcode, flags, checkpoint.operands as usize..self.operands.len())
    }

    /// As [`stage_operand`](Self::stage_operand), for [`append_staged`](Self::append_staged). It
    /// counts as a use at once, as a second look at each operand would cost a reader a tenth more.
    #[inline(always)]
    pub fn append_operand(&mut self, operand: Operand) {
        if let Some(reg) = operand.read_reg().filter(|_| self.uses.are_tracked) {
            self.uses.reserve(self.operands.len() + 1);
            self.uses.link(reg, self.operands.len(), Inst(self.insts.len() as u32), true);
        }
        self.stage_operand(operand);
    }

    /// Makes an instruction at the end of `block`, of the operands that were
    /// [appended](Self::append_operand) after `checkpoint`. This is the quickest way to fill a function.
    #[inline(always)]
    pub fn append_staged(
        &mut self,
        checkpoint: Checkpoint,
        block: Block,
        opcode: Opcode,
        flags: Flags,
    ) -> Inst {
        let inst = self.create_staged(checkpoint, opcode, flags);
        self.insts[inst.index()].is_original = true;
        self.link(inst, block, None);
        if self.uses.are_tracked {
            self.uses.reserve(self.operands.len());
            if opcode.is_debug() {
                self.uses.discount(&self.operands[checkpoint.operands as usize..]);
            }
        }
        inst
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn create(&mut self, new: &NewInst<'_>) -> Inst {
        let (first, run) = (self.operands.len(), self.access_run(new.memory));
        self.operands.extend_from_slice(new.operands);
        let inst = self.push_inst(new.opcode, new.flags, first..self.operands.len());
        let data = &mut self.insts[inst.index()];
        (data.first_access, data.access_count) = run;
        inst
    }

    #[inline(always)]
    pub(super) fn push_inst(&mut self, opcode: Opcode, flags: Flags, slots: Range<usize>) -> Inst {
        self.insts.push(InstData {
            opcode,
            is_original: false,
            access_count: 0,
            flags,
            first_operand: slots.start as u32,
            operand_count: (slots.end - slots.start) as u32,
            first_access: 0,
            prev: NONE,
            next: NONE,
            block: NONE,
        });
        Inst(self.insts.len() as u32 - 1)
    }

    /// Gives `inst` the source location of `like`.
    #[inline]
    pub fn set_origin(&mut self, inst: Inst, like: Inst) {
        let origin = self.origin(like);
        self.origins.extend((self.origins.len() as u32..=inst.0).map(Inst));
        self.origins[inst.index()] = origin;
    }
}

/// Placing and removing instructions.
impl Function {
    /// Puts `inst`, which is in no block, beside another. It becomes the definition of its results.
    #[inline]
    pub fn place(&mut self, inst: Inst, at: Position) {
        let (anchor, next) = match at {
            Position::Before(anchor) => (anchor, Some(anchor)),
            Position::After(anchor) => (anchor, self.next_inst(anchor)),
        };
        self.place_in(inst, Block(self.insts[anchor.index()].block), next);
    }

    /// The same, in `block` before `next`, or else at its end.
    #[inline]
    pub fn place_in(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        self.link(inst, block, next);
        self.enter_operands(inst);
    }

    /// Makes an instruction and places it, with the source location of `origin`.
    #[inline]
    pub fn insert_new(&mut self, new: &NewInst<'_>, at: Position, origin: Inst) -> Inst {
        let inst = self.create(new);
        self.set_origin(inst, origin);
        self.place(inst, at);
        inst
    }

    #[inline(always)]
    fn link(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        let before = match next {
            Some(next) => &mut self.insts[next.index()].prev,
            None => &mut self.blocks[block.index()].last,
        };
        let prev = mem::replace(before, inst.0);
        match self.insts.get_mut(prev as usize) {
            Some(prev) => prev.next = inst.0,
            None => self.blocks[block.index()].first = inst.0,
        }
        let data = &mut self.insts[inst.index()];
        (data.prev, data.next, data.block) = (prev, next.map_or(NONE, |next| next.0), block.0);
    }

    /// Takes `inst` out of its block, if it is in one. It keeps its operands and its links to its old
    /// neighbours, and may be placed again.
    #[inline(always)]
    pub fn unlink(&mut self, inst: Inst) {
        self.unlink_with(inst, |_, _| {});
    }

    /// The same. If uses are tracked, it tells of each register that `inst` reads, and how many uses
    /// that then has left.
    #[inline(always)]
    pub fn unlink_with(&mut self, inst: Inst, left: impl FnMut(Reg, u32)) {
        let data = &mut self.insts[inst.index()];
        let (prev, next, block) = (data.prev, data.next, mem::replace(&mut data.block, NONE));
        if block == NONE {
            return;
        }
        match self.insts.get_mut(prev as usize) {
            Some(prev) => prev.next = next,
            None => self.blocks[block as usize].first = next,
        }
        match self.insts.get_mut(next as usize) {
            Some(next) => next.prev = prev,
            None => self.blocks[block as usize].last = prev,
        }
        if self.uses.are_tracked {
            self.leave_operands(inst, left);
        }
    }

    /// Makes `inst` the definition of its results, and a user of its inputs.
    #[inline]
    pub(super) fn enter_operands(&mut self, inst: Inst) {
        let Function { insts, operands, regs, uses, .. } = self;
        let data = &insts[inst.index()];
        if uses.are_tracked {
            uses.reserve(operands.len());
        }
        for (slot, operand) in data.slots().zip(&operands[data.slots()]) {
            match *operand {
                Operand::Reg(reg, mode) if mode.is_def() => {
                    regs.get_mut(reg.index()).into_iter().for_each(|reg| reg.def = inst.0);
                }
                Operand::Reg(reg, _) if uses.are_tracked => {
                    uses.link(reg, slot, inst, !data.opcode.is_debug())
                }
                Operand::PhysReg(_, mode) if mode.is_def() => {}
                _ if uses.are_tracked => {}
                _ => break,
            }
        }
    }

    #[inline(always)]
    fn leave_operands(&mut self, inst: Inst, mut left: impl FnMut(Reg, u32)) {
        let data = &self.insts[inst.index()];
        for (slot, operand) in data.slots().zip(&self.operands[data.slots()]) {
            if let Some(reg) = operand.read_reg() {
                left(reg, self.uses.unlink(reg, slot, !data.opcode.is_debug()));
            }
        }
    }
}

/// Changing instructions.
impl Function {
    /// Changes one operand, counting from the results.
    #[inline(always)]
    pub fn set_operand(&mut self, inst: Inst, index: usize, new: Operand) {
        let data = &self.insts[inst.index()];
        let old = mem::replace(&mut self.operands[data.slots()][index], new);
        if data.block == NONE {
            return;
        }
        if let Some(reg) = new.written_reg() {
            self.regs[reg.index()].def = inst.0;
        }
        if self.uses.are_tracked {
            let (slot, counts) = (data.slots().start + index, !data.opcode.is_debug());
            old.read_reg().into_iter().for_each(|reg| _ = self.uses.unlink(reg, slot, counts));
            new.read_reg().into_iter().for_each(|reg| self.uses.link(reg, slot, inst, counts));
        }
    }

    /// The operands of an instruction that is in no block, to change at will.
    ///
    /// # Panics
    ///
    /// If it is in a block.
    #[inline]
    pub fn unplaced_operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        let data = &self.insts[inst.index()];
        assert!(data.block == NONE, "the instruction is in a block");
        &mut self.operands[data.slots()]
    }

    /// Changes the flags of `inst`.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.insts[inst.index()].flags = flags;
    }

    /// Gives `inst` another opcode that takes the same operands. Neither may be a debug value's.
    #[inline]
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        let data = &mut self.insts[inst.index()];
        (data.opcode, data.is_original) = (opcode, false);
    }

    /// Turns `inst`, which is in a block, into `new` where it stands.
    pub fn rewrite(&mut self, inst: Inst, new: &NewInst<'_>) {
        self.rewrite_with(inst, new, |_, _| {});
    }

    /// The same, telling of the old operands as [`unlink_with`](Self::unlink_with) does.
    #[inline(always)]
    pub fn rewrite_with(&mut self, inst: Inst, new: &NewInst<'_>, left: impl FnMut(Reg, u32)) {
        if self.uses.are_tracked {
            self.leave_operands(inst, left);
        }
        self.overwrite(inst, new);
        self.enter_operands(inst);
    }

    /// The same without a thought for definitions and uses. The operands stay in their old room if
    /// they fit.
    #[inline(always)]
    pub(super) fn overwrite(&mut self, inst: Inst, new: &NewInst<'_>) {
        let run = self.access_run(new.memory);
        let data = &mut self.insts[inst.index()];
        let count = new.operands.len();
        if count > data.operand_count as usize {
            if self.spare.len() < count {
                self.spare = make_room(&mut self.operands, count);
            }
            data.first_operand = self.spare.start as u32;
            self.spare.start += count;
        }
        self.operands[data.first_operand as usize..][..count].copy_from_slice(new.operands);
        (data.opcode, data.flags, data.is_original) = (new.opcode, new.flags, false);
        data.operand_count = count as u32;
        (data.first_access, data.access_count) = run;
    }

    /// Takes these flags, such as [`RegFlags::KILL`], off every virtual register operand. They may
    /// not include [`RegFlags::DEF`].
    pub fn drop_reg_flags(&mut self, flags: RegFlags) {
        for operand in &mut self.operands {
            if let Operand::Reg(_, mode) = operand {
                mode.flags = mode.flags.without(flags.without(RegFlags::DEF));
            }
        }
    }
}

/// Adds spare operands, at least `count`.
#[cold]
fn make_room(operands: &mut Vec<Operand>, count: usize) -> Range<usize> {
    const AT_ONCE: usize = 48;
    let start = operands.len();
    operands.resize(start + count.max(AT_ONCE), Operand::Opaque(0));
    start..operands.len()
}
