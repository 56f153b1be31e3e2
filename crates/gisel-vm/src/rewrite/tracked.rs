//! The function that is being rewritten, and what the driver keeps beside it.

use super::labels::Labels;
use alloc::vec::Vec;
use core::cell::{Cell, OnceCell};
use core::iter::successors;
use gisel_ir::{
    DenormalMode, Dominators, Function, Inst, Ir, NewInst, Operand, Position, Predecessors, Reg,
    Register,
};

/// The distance between the ranks of neighbours at first.
const RANK_GAP: u64 = 1 << 30;

/// What the driver knows of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(8))]
pub(super) struct InstState {
    /// How many instructions a sweep had passed before it, if one has. A new one shares that of its anchor.
    pub(super) position: u32,
    /// The sweep has been at it, or it is new.
    pub(super) passed: bool,
    pub(super) queued: bool,
    /// It is erased, or the plan will erase it.
    pub(super) erased: bool,
}

impl InstState {
    const NOWHERE: u32 = u32::MAX;
    pub(super) const FIRST: InstState =
        InstState { position: InstState::NOWHERE, passed: false, queued: false, erased: false };
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RegState {
    /// Whether the plan replaces it.
    pub(super) replaced: bool,
    /// Whether it is among [`Tracked::recounted`].
    pub(super) recounted: bool,
}

/// A plan's instructions and registers get their entries here when it is committed.
#[derive(Debug, Default)]
pub(super) struct Tracked {
    pub(super) function: Function,
    pub(super) insts: Vec<InstState>,
    pub(super) regs: Vec<RegState>,
    pub(super) labels: Labels,
    /// Whether any register has a bank and no class.
    pub(super) has_banks: bool,
    /// The denormal mode of 32-bit floats, and that of all others.
    pub(super) denormal_modes: [DenormalMode; 2],
    /// Registers that may have no use.
    pub(super) unused: Vec<Reg>,
    /// Registers whose uses have changed, and how many they had before.
    pub(super) recounted: Vec<(Reg, u32)>,
    /// Whether a helper has asked about an instruction or a register that does not exist.
    pub(super) has_strayed: Cell<bool>,
    /// By instruction: numbers that rise through a block. They are 0 until the block is asked about.
    ranks: Vec<Cell<u64>>,
    has_ranks: Cell<bool>,
    flow: OnceCell<(Predecessors, Dominators)>,
}

impl Tracked {
    /// Starts on the function that it now holds.
    pub(super) fn reset(&mut self) {
        self.function.track_uses();
        let (insts, regs) = (self.function.num_insts(), self.function.num_regs());
        self.insts.clear();
        self.insts.resize(insts, InstState::FIRST);
        self.ranks.clear();
        self.ranks.resize(insts, Cell::new(0));
        self.regs.clear();
        self.regs.resize(regs, RegState::default());
        self.labels.reset(regs);
        let has_bank = |it: &Register| it.bank().is_some() & it.class().is_none();
        self.has_banks = self.function.registers().iter().fold(false, |any, it| any | has_bank(it));
        self.unused.clear();
        self.function.unused_regs().for_each(|reg| self.unused.push(reg));
        self.recounted.clear();
        self.has_strayed.set(false);
        self.flow.take();
    }

    /// Makes entries for the instructions and registers that the function has gained.
    #[inline(always)]
    pub(super) fn grow(&mut self) {
        for _ in self.insts.len()..self.function.num_insts() {
            self.insts.push(InstState { passed: true, ..InstState::FIRST });
            self.ranks.push(Cell::new(0));
        }
        for _ in self.regs.len()..self.function.num_regs() {
            self.regs.push(RegState::default());
            self.labels.add();
        }
    }

    /// Takes in what a pass has done to the function by itself, and forgets what was to be queued.
    pub(super) fn catch_up(&mut self) {
        self.grow();
        self.recounted.drain(..).for_each(|(reg, _)| self.regs[reg.index()].recounted = false);
        self.unused.clear();
        self.flow.take();
        if self.has_ranks.take() {
            self.ranks.fill(Cell::new(0));
        }
    }

    #[inline]
    pub(super) fn is_erased(&self, inst: Inst) -> bool {
        self.insts.get(inst.index()).is_some_and(|state| state.erased)
    }

    #[inline]
    pub(super) fn is_replaced(&self, reg: Reg) -> bool {
        self.regs.get(reg.index()).is_some_and(|state| state.replaced)
    }

    /// The nearest instruction that is no debug value, from `first` on in the direction of `step`.
    #[inline]
    pub(super) fn skip_debug(
        &self,
        first: Option<Inst>,
        step: impl Fn(&Function, Inst) -> Option<Inst>,
    ) -> Option<Inst> {
        let mut insts = successors(first, |&inst| step(&self.function, inst));
        insts.find(|&inst| !self.function.opcode(inst).is_debug())
    }

    /// Notes that the uses of `reg` are about to change.
    #[inline(always)]
    fn recount(regs: &mut [RegState], recounted: &mut Vec<(Reg, u32)>, reg: Reg, count: u32) {
        if !core::mem::replace(&mut regs[reg.index()].recounted, true) {
            recounted.push((reg, count));
        }
    }

    /// Puts a new instruction in its block.
    #[inline]
    pub(super) fn place(&mut self, inst: Inst, at: Position) {
        let Tracked { function, regs, recounted, unused, .. } = self;
        for &operand in function.operand_list(inst) {
            let Operand::Reg(reg, mode) = operand else { continue };
            match (mode.is_def(), function.use_count(reg)) {
                // A helper may build more than it ends up using.
                (true, 0) => unused.push(reg),
                (true, _) => {}
                (false, count) => Tracked::recount(regs, recounted, reg, count),
            }
        }
        function.place(inst, at);
        let (Position::Before(anchor) | Position::After(anchor)) = at;
        self.insts[inst.index()].position = self.insts[anchor.index()].position;
        if self.ranks[anchor.index()].get() != 0 {
            self.rank_new(inst);
        }
    }

    /// Turns `inst` into `new`, which has the same result.
    #[inline(always)]
    pub(super) fn overwrite(&mut self, inst: Inst, new: &NewInst<'_>) {
        let Tracked { function, regs, recounted, unused, .. } = self;
        for &operand in new.operands {
            let Operand::Reg(reg, mode) = operand else { continue };
            match (mode.is_def(), function.use_count(reg)) {
                (true, 0) => unused.push(reg),
                (true, _) => {}
                (false, count) => Tracked::recount(regs, recounted, reg, count),
            }
        }
        function.rewrite_with(inst, new, |reg, count| {
            Tracked::recount(regs, recounted, reg, count + 1);
            if count == 0 && !new.operands.iter().any(|it| it.reg() == Some(reg)) {
                unused.push(reg);
            }
        });
    }

    /// Changes an input of `inst`.
    #[inline(always)]
    pub(super) fn set_input(&mut self, inst: Inst, index: usize, new: Operand) {
        match (self.function.operand_list(inst)[index].reg(), new.reg()) {
            (None, None) => self.function.set_operand(inst, index, new),
            (old, _) => self.set_register(inst, index, old, new),
        }
    }

    #[inline(never)]
    fn set_register(&mut self, inst: Inst, index: usize, old: Option<Reg>, new: Operand) {
        let Tracked { function, regs, recounted, unused, .. } = self;
        if !function.opcode(inst).is_debug() {
            for reg in [old, new.reg()].into_iter().flatten() {
                Tracked::recount(regs, recounted, reg, function.use_count(reg));
            }
        }
        function.set_operand(inst, index, new);
        unused.extend(old.filter(|&old| function.use_count(old) == 0));
    }

    /// Makes every use of `old` read `new`.
    #[inline(always)]
    pub(super) fn replace_uses(&mut self, old: Reg, new: Reg) {
        let Tracked { function, regs, recounted, .. } = self;
        if function.use_count(old) != 0 {
            Tracked::recount(regs, recounted, new, function.use_count(new));
        }
        function.replace_uses(old, new);
    }

    /// Takes `inst` out of the function.
    #[inline(always)]
    pub(super) fn remove(&mut self, inst: Inst) {
        let Tracked { function, insts, regs, recounted, unused, .. } = self;
        insts[inst.index()].erased = true;
        function.unlink_with(inst, |reg, count| {
            Tracked::recount(regs, recounted, reg, count + 1);
            if count == 0 {
                unused.push(reg);
            }
        });
    }

    /// Whether control reaches `later` only through `earlier`, or they are one.
    pub(super) fn dominates(&self, earlier: Inst, later: Inst) -> bool {
        let function = &self.function;
        let (above, below) = (function.block_of(earlier), function.block_of(later));
        if !function.is_placed(earlier) || !function.is_placed(later) {
            return false;
        }
        if above == below {
            // The sweep has been at all that has a position, and is yet to come to the rest.
            let is_ahead =
                |it: Inst| !self.insts[it.index()].passed && !function.opcode(it).is_debug();
            let [first, second] = [earlier, later].map(|it| self.insts[it.index()].position);
            let tells = first != second
                && (first != InstState::NOWHERE || is_ahead(earlier))
                && (second != InstState::NOWHERE || is_ahead(later));
            return if tells { first < second } else { self.rank(earlier) <= self.rank(later) };
        }
        let (_, tree) = self.flow();
        tree.is_reachable(below) && tree.dominates(above, below)
    }

    /// The flow graph, which no rewrite changes.
    pub(super) fn flow(&self) -> &(Predecessors, Dominators) {
        self.flow.get_or_init(|| {
            let predecessors = Predecessors::of(&self.function);
            let dominators = Dominators::of(&self.function, &predecessors);
            (predecessors, dominators)
        })
    }

    fn rank(&self, inst: Inst) -> u64 {
        if self.ranks[inst.index()].get() == 0 {
            self.has_ranks.set(true);
            let all = self.function.block_insts(self.function.block_of(inst));
            all.zip(1..).for_each(|(inst, place)| self.ranks[inst.index()].set(place * RANK_GAP));
        }
        self.ranks[inst.index()].get()
    }

    fn rank_new(&self, inst: Inst) {
        let rank = |inst: Inst| self.ranks[inst.index()].get();
        let low = self.function.prev_inst(inst).map_or(1, rank);
        let high = self.function.next_inst(inst).map_or(low + RANK_GAP, rank);
        // A rewrite adds its instructions from first to last, so leave most of the room after.
        self.ranks[inst.index()].set(low + (high - low) / 16);
        if rank(inst) == low {
            self.spread(inst, low);
        }
    }

    /// Makes room above `low` by spacing out the shortest run from `first` that is sparse enough.
    /// Asking for room in the square of its length keeps the cost of an insertion logarithmic.
    #[cold]
    fn spread(&self, first: Inst, low: u64) {
        let from_first = || successors(Some(first), |&inst| self.function.next_inst(inst));
        let ranks = || from_first().map(|inst| &self.ranks[inst.index()]).zip(1_u64..);
        let beyond = ranks().skip(1).find(|&(rank, count)| rank.get() - low > count * count);
        let (end, gap) = beyond
            .map_or((u64::MAX, RANK_GAP), |(rank, count)| (count, (rank.get() - low) / count));
        ranks()
            .take_while(|&(_, count)| count < end)
            .for_each(|(rank, count)| rank.set(low + count * gap));
    }
}
