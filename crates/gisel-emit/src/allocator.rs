//! A register allocator that takes time for each instruction, and for each value that lives into a block.
//!
//! It has two halves. The first gives a *home* to each value that lives in more than one block or across a
//! call: a register or a stack slot, in which the value is wherever control flow joins. Values that phis
//! and ties connect are merged into groups that share a home, and groups choose in the order of what a
//! register would save them. A group may take a register that calls overwrite, if reloading it after them
//! costs less than at its uses.
//!
//! The second half walks each block forwards and knows what every register holds. It gives registers to
//! the other values, meets the instructions' constraints, and keeps reloaded values while there is room.
//! A block with one predecessor starts as that ended. Only an edge into a join sends values home.
//!
//! Homes are thus only advice, and a bad one costs moves and never correctness. The result has the form
//! of `regalloc2`'s, whose checker judges it.
//!
//! Time is counted in *points*: node n reads its inputs at 2n, and writes its results at 2n + 1.

mod groups;
mod homes;
mod liveness;
mod moves;
mod nodes;
mod slots;
mod walk;

use crate::Cause;
use crate::linear::Linear;
use crate::weights::Weights;
use regalloc2::{Output, PRegSet, RegClass};

/// No value, block or slot.
pub(crate) const NONE: u32 = u32::MAX;

/// Registers of one file, a bit for each.
type Mask = u64;

/// The points from `start` up to `end`.
#[derive(Clone, Copy, Debug)]
struct Range {
    start: u32,
    end: u32,
}

#[derive(Default)]
pub(crate) struct Allocator {
    liveness: liveness::Liveness,
    groups: groups::Groups,
    homes: homes::Homes,
    walk: walk::Scratch,
    output: Output,
}

impl Allocator {
    pub(crate) fn run(&mut self, linear: &Linear, weights: &Weights) -> Result<&Output, Cause> {
        let Allocator { liveness, groups, homes, walk, output } = self;
        liveness.compute(linear, weights)?;
        groups.merge(linear, weights, liveness);
        homes.choose(linear, weights, liveness, groups);
        walk.run(linear, weights, liveness, groups, homes, output)?;
        Ok(output)
    }
}

/// A set of registers as a mask for each file.
fn masks(set: PRegSet) -> [Mask; 3] {
    let mut masks = [0; 3];
    set.into_iter().for_each(|reg| masks[reg.class() as usize] |= 1 << reg.hw_enc());
    masks
}

/// The numbers of the registers in a mask, rising.
fn members(mut mask: Mask) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let lowest = first(mask)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

#[inline]
fn first(mask: Mask) -> Option<u8> {
    (mask != 0).then(|| mask.trailing_zeros() as u8)
}

/// The mask of one register, or of none.
#[inline]
fn bit(reg: impl Into<Option<u8>>) -> Mask {
    reg.into().map_or(0, |reg| 1 << reg)
}

/// Those of `candidates` that are `preferred`, unless none is.
#[inline]
fn prefer(candidates: Mask, preferred: Mask) -> Mask {
    if candidates & preferred != 0 { candidates & preferred } else { candidates }
}

#[inline]
fn file_of(class: RegClass) -> usize {
    class as usize
}

/// Makes `list` so many copies of `value`.
pub(crate) fn refill<T: Clone>(list: &mut Vec<T>, count: usize, value: T) {
    list.clear();
    list.resize(count, value);
}

/// Has `regalloc2`'s checker follow every value through the moves, along every path.
pub(crate) fn verify(linear: &Linear, output: &Output) -> Result<(), Cause> {
    // It asks only for the registers that stand for stack slots, and there are none.
    let registers = regalloc2::MachineEnv {
        preferred_regs_by_class: Default::default(),
        non_preferred_regs_by_class: Default::default(),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let mut checker = regalloc2::checker::Checker::new(linear, &registers);
    checker.prepare(output);
    checker
        .run()
        .map_err(|errors| Cause::Allocation(format!("{errors:?}").chars().take(500).collect()))
}
