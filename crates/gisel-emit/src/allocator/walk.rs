//! Walks the blocks, knowing what each register holds, and sends values home where control flow joins.

use super::groups::Groups;
use super::homes::Homes;
use super::liveness::Liveness;
use super::moves::{Location, Moves};
use super::{Mask, NONE, Range, bit, members, refill};
use crate::Cause;
use crate::linear::{Linear, Span};
use crate::weights::Weights;
use regalloc2::{Allocation, Block, Function, Inst, Output, ProgPoint};

/// What the walk knows of a value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Value {
    /// The register that holds it. Without one it is in its slot.
    pub(super) reg: Option<u8>,
    pub(super) home: Option<u8>,
    pub(super) file: u8,
    /// Whether it is stored as soon as it is defined, so that its slot has it wherever control flow joins.
    pub(super) is_stored_early: bool,
    /// For marking values as a set is made of them.
    mark: u32,
}

/// What the registers of one file hold.
#[derive(Clone, Debug)]
pub(super) struct Registers {
    pub(super) holders: [u32; Mask::BITS as usize],
    pub(super) occupied: Mask,
    /// Those whose values are not in their slots too.
    pub(super) dirty: Mask,
    /// Those whose values have no register as their home and are in their slots, and so may be forgotten.
    pub(super) cached: Mask,
    /// See [`File::cheap`](super::homes::File::cheap).
    pub(super) cheap: Mask,
}

#[derive(Default)]
pub(super) struct Scratch {
    values: Vec<Value>,
    moves: Moves,
    origins: Vec<(u32, Option<u8>)>,
    /// For each block, what the registers held at its end, and whether a value may have been away from home.
    endings: Vec<(Span, bool)>,
    /// A value, its register and whether that is dirty.
    held: Vec<(u32, u8, bool)>,
}

pub(super) struct Walk<'a> {
    pub(super) linear: &'a Linear,
    pub(super) liveness: &'a Liveness,
    pub(super) groups: &'a Groups,
    pub(super) homes: &'a Homes,
    pub(super) values: &'a mut [Value],
    pub(super) moves: &'a mut Moves,
    pub(super) files: [Registers; 3],
    /// The values that the present node has moved, with the registers that they had before it.
    pub(super) origins: &'a mut Vec<(u32, Option<u8>)>,
    /// Whether a value that has a register as its home may be elsewhere.
    pub(super) has_strays: bool,
    marks: u32,
}

impl Scratch {
    pub(super) fn run(
        &mut self,
        linear: &Linear,
        weights: &Weights,
        liveness: &Liveness,
        groups: &Groups,
        homes: &Homes,
        output: &mut Output,
    ) -> Result<(), Cause> {
        self.reset(linear, liveness, groups, homes, output);
        let Scratch { values, moves, origins, endings, held } = self;
        let files = homes.files.each_ref().map(|file| Registers {
            holders: [NONE; Mask::BITS as usize],
            occupied: 0,
            dirty: 0,
            cached: 0,
            cheap: file.cheap,
        });
        let mut walk = Walk {
            linear,
            liveness,
            groups,
            homes,
            values,
            moves,
            origins,
            files,
            has_strays: false,
            marks: 0,
        };
        for &block in &weights.order {
            match linear.block_preds(block) {
                [only] if !walk.is_join(block) => {
                    let (span, has_strays) = endings[only.index()];
                    walk.resume(block, span.of(held), has_strays);
                }
                _ => walk.start_at_home(block),
            }
            let (nodes, successors) =
                (linear.blocks[block.index()].nodes, linear.block_succs(block));
            for node in nodes.start..nodes.end {
                if node + 1 == nodes.end
                    && successors.len() > 1
                    && walk.has_strays
                    && !linear.nodes[node as usize].is_call
                {
                    walk.gather_strays(node, successors);
                }
                let allocations =
                    &mut output.allocs[output.inst_alloc_offsets[node as usize] as usize..];
                walk.node(node, allocations)?;
            }
            match *successors {
                [] => {}
                [next] if walk.is_join(next) => walk.go_home(block, next, nodes.end - 1),
                _ => {
                    let start = held.len();
                    for file in &walk.files {
                        let entry =
                            |reg| (file.holders[usize::from(reg)], reg, file.dirty & bit(reg) != 0);
                        held.extend(members(file.occupied).map(entry));
                    }
                    endings[block.index()] = (Span::rest_of(held, start), walk.has_strays);
                }
            }
            walk.forget_all();
        }
        std::mem::swap(&mut output.edits, &mut moves.edits);
        output.edits.sort_by_key(|edit| edit.0);
        moves.slots.finish(linear, output).ok_or(Cause::TooLarge("stack frame"))
    }

    fn reset(
        &mut self,
        linear: &Linear,
        liveness: &Liveness,
        groups: &Groups,
        homes: &Homes,
        output: &mut Output,
    ) {
        self.values.clear();
        self.values.extend((0..).zip(&liveness.values).map(|(number, value)| {
            let group = groups.of(number);
            let home = group.and_then(|group| homes.of[group]);
            let is_stored_early = match home {
                Some(home) => {
                    groups.is_saved_early[number as usize]
                        && homes.files[usize::from(value.file)].volatile & bit(home) != 0
                }
                None => value.is_global,
            };
            Value { reg: None, home, file: value.file, is_stored_early, mark: 0 }
        }));
        self.moves.slots.reset(self.values.len() + groups.all().len());
        self.moves.edits.clear();
        self.moves.borrowable =
            homes.files.each_ref().map(|file| file.allocatable.trailing_zeros() as u8);
        self.held.clear();
        self.endings.resize(linear.blocks.len(), Default::default());
        refill(&mut output.allocs, linear.operands.len(), Allocation::none());
        output.inst_alloc_offsets.clear();
        output.inst_alloc_offsets.extend(linear.nodes.iter().scan(0, |start, node| {
            Some(std::mem::replace(start, *start + node.operands.end - node.operands.start))
        }));
    }
}

impl Walk<'_> {
    fn is_join(&self, block: Block) -> bool {
        self.linear.block_preds(block).len() > 1 || !self.linear.block_params(block).is_empty()
    }

    /// Puts a value in a free register.
    #[inline]
    pub(super) fn hold(&mut self, number: u32, reg: u8, is_dirty: bool) {
        let value = &mut self.values[number as usize];
        let file = &mut self.files[usize::from(value.file)];
        (value.reg, file.holders[usize::from(reg)]) = (Some(reg), number);
        file.occupied |= bit(reg);
        file.cheap |= bit(reg);
        file.dirty |= Mask::from(is_dirty) << reg;
        file.cached |= Mask::from(!is_dirty && value.home.is_none()) << reg;
        self.has_strays |= value.home.is_some_and(|home| home != reg);
    }

    /// Takes a value out of its register, if it has one.
    #[inline]
    pub(super) fn release(&mut self, number: u32) {
        let value = &mut self.values[number as usize];
        let (file, others) = (&mut self.files[usize::from(value.file)], !bit(value.reg.take()));
        file.occupied &= others;
        file.dirty &= others;
        file.cached &= others;
    }

    fn forget_all(&mut self) {
        for file in &mut self.files {
            members(file.occupied)
                .for_each(|reg| self.values[file.holders[usize::from(reg)] as usize].reg = None);
            (file.occupied, file.dirty, file.cached) = (0, 0, 0);
        }
    }

    pub(super) fn slot(&mut self, value: u32) -> Location {
        let (groups, liveness, group) = (self.groups, self.liveness, self.groups.of(value));
        let hull = || {
            let (first, last) = match group {
                Some(group) => (
                    groups.all()[group].ranges.first().copied(),
                    groups.all()[group].ranges.last().copied(),
                ),
                None => (liveness.ranges(value).next(), liveness.ranges(value).last()),
            };
            Range { start: first.map_or(NONE, |it| it.start), end: last.map_or(0, |it| it.end) }
        };
        let owner = group.map_or(value as usize, |group| self.values.len() + group);
        Location::Slot(self.moves.slots.of(owner, self.values[value as usize].file, hull))
    }

    #[inline]
    pub(super) fn location(&mut self, value: u32) -> Location {
        self.values[value as usize].reg.map_or_else(|| self.slot(value), Location::Register)
    }

    /// Holds a value that has just been defined in `reg`. `after` is where a store may go.
    #[inline]
    pub(super) fn define(&mut self, number: u32, reg: u8, after: Option<ProgPoint>) {
        let Value { file, is_stored_early, .. } = self.values[number as usize];
        let store = after.filter(|_| is_stored_early);
        if let Some(at) = store {
            let slot = self.slot(number);
            self.moves.emit(at, file, Location::Register(reg), slot);
        }
        self.hold(number, reg, store.is_none());
    }

    /// Whether anything reads a parameter.
    fn is_live(&self, parameter: u32) -> bool {
        self.liveness.ranges(parameter).next().is_some()
    }

    fn start_at_home(&mut self, block: Block) {
        self.has_strays = false;
        for &number in self.liveness.live_in(block) {
            let Value { home, is_stored_early, .. } = self.values[number as usize];
            home.into_iter().for_each(|home| self.hold(number, home, !is_stored_early));
        }
        let start = ProgPoint::before(Inst(self.linear.blocks[block.index()].nodes.start));
        for number in self.linear.block_params(block).iter().map(|it| it.vreg() as u32) {
            if let Some(home) = self.values[number as usize].home.filter(|_| self.is_live(number)) {
                self.define(number, home, Some(start));
            }
        }
    }

    /// Starts a block as its one predecessor ended, without the values that it has no use for.
    fn resume(&mut self, block: Block, held: &[(u32, u8, bool)], has_strays: bool) {
        (self.marks, self.has_strays) = (self.marks + 1, has_strays);
        self.liveness
            .live_in(block)
            .iter()
            .for_each(|&it| self.values[it as usize].mark = self.marks);
        for &(value, reg, is_dirty) in held {
            if self.values[value as usize].mark == self.marks {
                self.hold(value, reg, is_dirty);
            }
        }
    }

    /// Before a branch, sends home what more than one successor would have to, where its home is free.
    fn gather_strays(&mut self, node: u32, successors: &[Block]) {
        let (liveness, at) = (self.liveness, ProgPoint::before(Inst(node)));
        let operands = self.linear.inst_operands(Inst(node));
        let warm = successors.iter().filter(|it| !self.linear.blocks[it.index()].is_cold);
        self.marks += 1;
        for &number in warm.flat_map(|&it| liveness.live_in(it)) {
            let value = &mut self.values[number as usize];
            let Some(home) = value.home.filter(|_| value.reg != value.home) else { continue };
            let (file, reg) = (value.file, value.reg);
            let registers = &self.files[usize::from(file)];
            let squatter =
                (registers.occupied & bit(home) != 0).then(|| registers.holders[usize::from(home)]);
            let must_stay = |it| {
                registers.cached & bit(home) == 0
                    || operands.iter().any(|op| op.vreg().vreg() as u32 == it)
            };
            if std::mem::replace(&mut value.mark, self.marks) != self.marks
                || squatter.is_some_and(must_stay)
            {
                continue;
            }
            let (is_dirty, from) = (registers.dirty & bit(reg) != 0, self.location(number));
            squatter.into_iter().chain([number]).for_each(|it| self.release(it));
            self.moves.emit(at, file, from, Location::Register(home));
            self.hold(number, home, is_dirty);
        }
    }

    /// Makes the moves of the edge from `block` into a join, before `node`.
    fn go_home(&mut self, block: Block, join: Block, node: u32) {
        let (linear, liveness) = (self.linear, self.liveness);
        for file in (0..3).filter(|&file| linear.widest[usize::from(file)].is_some()) {
            let (mut homes, dirty) = (0, self.files[usize::from(file)].dirty);
            for &number in liveness.live_in(join) {
                let value = self.values[number as usize];
                if value.file != file {
                    continue;
                }
                homes |= bit(value.home);
                if let Some(reg) =
                    value.reg.filter(|&reg| value.is_stored_early && dirty & bit(reg) != 0)
                {
                    let slot = self.slot(number);
                    self.moves.add(Location::Register(reg), slot);
                }
                if let Some(home) = value.home.filter(|_| value.reg != value.home) {
                    let from = self.location(number);
                    self.moves.add(from, Location::Register(home));
                }
            }
            for (parameter, argument) in
                linear.block_params(join).iter().zip(linear.arguments(block))
            {
                let [parameter, argument] = [parameter, argument].map(|it| it.vreg() as u32);
                let Value { home, file: own, .. } = self.values[parameter as usize];
                if own != file || !self.is_live(parameter) {
                    continue;
                }
                homes |= bit(home);
                let to = home.map_or_else(|| self.slot(parameter), Location::Register);
                let is_in_slot = dirty & bit(self.values[argument as usize].reg) == 0;
                if !(is_in_slot
                    && home.is_none()
                    && self.groups.of(argument) == self.groups.of(parameter))
                {
                    let from = self.location(argument);
                    self.moves.add(from, to);
                }
            }
            let spare = self.files[usize::from(file)].cheap
                & self.homes.files[usize::from(file)].allocatable;
            self.moves.flush(ProgPoint::before(Inst(node)), file, spare & !homes);
        }
    }
}
