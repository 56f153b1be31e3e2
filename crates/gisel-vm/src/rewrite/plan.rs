//! The record of what a rewrite will do.

use super::tracked::Tracked;
use alloc::vec::Vec;
use gisel_ir::{Checkpoint, Flags, Inst, Memory, Opcode, Operand, Position, Reg};

/// An edit of an instruction that stays.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Operand(usize, Operand),
    Flags(Flags),
    /// This result gets another value, so debug values must not show it.
    Meaning(Reg),
}

/// `inst` gets another opcode and the `result` of `user`, the only user of its own, which goes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fusion {
    pub(super) inst: Inst,
    pub(super) opcode: Opcode,
    pub(super) user: Inst,
    pub(super) result: Reg,
}

/// Work that does not shrink a function, and that only a limit keeps in proportion to it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Allowance {
    /// Steps of an instruction along a chain of others.
    pub(super) moves: u64,
    /// Pieces into which copies of memory are cut.
    pub(super) pieces: u64,
}

/// One buffer, reused for every attempt.
#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) root: Inst,
    /// What the pass wants, if it has asked for this one instruction to be rewritten.
    pub(super) aim: Option<super::Aim>,
    /// Where the next instruction goes; `None` for before the root.
    pub(super) position: Option<Position>,
    /// All that the function has gained since this is planned.
    pub(super) start: Checkpoint,
    /// Where each new instruction goes.
    pub(super) positions: Vec<Position>,
    /// The sources of new instructions' memory accesses, in the order of the instructions.
    pub(super) memory: Vec<(Inst, Memory)>,
    pub(super) replaced: Vec<(Reg, Reg)>,
    pub(super) changed: Vec<(Inst, Change)>,
    pub(super) erased: Vec<Inst>,
    /// This is the whole of a plan.
    pub(super) fusion: Option<Fusion>,
    /// A helper asked for something that makes no sense.
    pub(super) broken: Option<&'static str>,
    /// Whether anything has been recorded.
    pub(super) started: bool,
    /// What the function has left, and how much of that this plan takes.
    pub(super) left: Allowance,
    pub(super) spent: Allowance,
    /// How many more operands may be planned from lists and lanes. A plan that is dropped counts too.
    pub(super) elements_left: u64,
}

impl Plan {
    /// Takes all that the function now holds for settled, and starts an empty plan.
    #[inline]
    pub(super) fn settle(&mut self, tracked: &Tracked) {
        self.start = tracked.function.checkpoint();
        self.positions.clear();
        self.memory.clear();
        self.replaced.clear();
        self.changed.clear();
        self.erased.clear();
        self.spent = Allowance::default();
        (self.position, self.fusion, self.broken, self.started) = (None, None, None, false);
    }

    /// Leaves the function as it was before the plan.
    pub(super) fn discard(&mut self, tracked: &mut Tracked) {
        self.replaced.iter().for_each(|(old, _)| tracked.regs[old.index()].replaced = false);
        self.erased.iter().for_each(|inst| tracked.insts[inst.index()].erased = false);
        tracked.function.roll_back(self.start);
        self.settle(tracked);
    }

    #[inline]
    pub(super) fn is_new(&self, inst: Inst) -> bool {
        inst >= self.start.next_inst()
    }

    #[inline]
    pub(super) fn is_new_reg(&self, reg: Reg) -> bool {
        reg >= self.start.next_reg()
    }

    #[inline]
    pub(super) fn new_insts(&self) -> impl DoubleEndedIterator<Item = Inst> + use<> {
        let first = self.start.next_inst().0;
        (first..first + self.positions.len() as u32).map(Inst)
    }

    /// Where `inst` will go, if it is planned.
    #[inline]
    pub(super) fn position_of(&self, inst: Inst) -> Option<Position> {
        self.positions.get(inst.index().wrapping_sub(self.start.next_inst().index())).copied()
    }

    /// The instruction beside which `inst` will go, or `inst` itself if it is not planned.
    #[inline]
    pub(super) fn anchor(&self, inst: Inst) -> Inst {
        match self.position_of(inst) {
            Some(Position::Before(anchor) | Position::After(anchor)) => anchor,
            None => inst,
        }
    }
}
