//! Merges values that had best share a home, where they are never live at once.

use super::liveness::Liveness;
use super::{NONE, Range, refill};
use crate::linear::Linear;
use crate::weights::Weights;
use regalloc2::{Block, Function};

/// The hottest copies are merged first, unless there are more than this. In the order of the blocks, a
/// merge adds to the end of a group's ranges, and so takes no time for those that it has.
const MAX_SORTED_COPIES: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    /// They rise, and are empty once it has been merged into another.
    pub(super) ranges: Vec<Range>,
    /// The group that it has been merged into, or its own number.
    parent: u32,
    /// The cost of keeping it on the stack, and that of saving it around calls.
    pub(super) spilling: f32,
    pub(super) saving: f32,
    pub(super) file: u8,
    pub(super) hint: Option<u8>,
    /// A group that it is copied from or to, and could not be merged with.
    pub(super) partner: u32,
}

#[derive(Default)]
pub(super) struct Groups {
    /// Only the first `count` are this function's. The others are kept for their memory.
    list: Vec<Group>,
    count: usize,
    /// For each value. One that stays within a block and crosses no call may have none.
    of: Vec<u32>,
    /// For each value, whether a store at its definition costs less than one before each call.
    pub(super) is_saved_early: Vec<bool>,
    /// The parameters and arguments of blocks, with the weight of a move between them.
    copies: Vec<(f32, u32, u32)>,
}

impl Groups {
    pub(super) fn all(&self) -> &[Group] {
        &self.list[..self.count]
    }

    #[inline]
    pub(super) fn of(&self, value: u32) -> Option<usize> {
        Some(self.of[value as usize] as usize).filter(|&group| group != NONE as usize)
    }

    pub(super) fn merge(&mut self, linear: &Linear, weights: &Weights, liveness: &Liveness) {
        self.count = 0;
        refill(&mut self.of, liveness.values.len(), NONE);
        refill(&mut self.is_saved_early, liveness.values.len(), false);
        for (number, value) in (0..).zip(&liveness.values) {
            let calls = if linear.needs.has_calls { liveness.calls_crossed(number) } else { 0.0 };
            if value.is_global || calls > 0.0 {
                let store = weights.of(value.block as usize);
                self.is_saved_early[number as usize] = calls >= store;
                let group = self.group(number, weights, liveness);
                self.list[group].saving = calls + store.min(calls);
            }
        }

        if linear.needs.calls_setjmp {
            return;
        }
        let mut copies = std::mem::take(&mut self.copies);
        for block in (0..linear.blocks.len()).map(Block::new) {
            let parameters =
                linear.block_succs(block).first().map_or(&[][..], |&to| linear.block_params(to));
            let pairs = parameters.iter().zip(linear.arguments(block));
            copies.extend(pairs.map(|(to, from)| {
                (weights.of(block.index()), to.vreg() as u32, from.vreg() as u32)
            }));
        }
        if copies.len() <= MAX_SORTED_COPIES {
            copies.sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        for (weight, parameter, argument) in copies.drain(..) {
            self.join(parameter, argument, weight, weights, liveness);
        }
        self.copies = copies;
        for tie in &liveness.ties {
            if self.of(tie.result).is_some() {
                let weight = weights.of(liveness.values[tie.result as usize].block as usize);
                self.join(tie.result, tie.input, weight, weights, liveness);
            }
        }

        for value in 0..self.of.len() {
            self.of[value] = self.of(value as u32).map_or(NONE, |group| self.root(group) as u32);
        }
        for group in 0..self.count {
            let partner = Some(self.list[group].partner).filter(|&it| it != NONE);
            self.list[group].partner = partner.map_or(NONE, |it| self.root(it as usize) as u32);
        }
    }

    /// The group of a value, which is made if it has none.
    fn group(&mut self, number: u32, weights: &Weights, liveness: &Liveness) -> usize {
        if let Some(group) = self.of(number) {
            return self.root(group);
        }
        if self.count == self.list.len() {
            self.list.push(Group::default());
        }
        let (group, value) = (&mut self.list[self.count], &liveness.values[number as usize]);
        group.ranges.clear();
        group.ranges.extend(liveness.ranges(number));
        (group.parent, group.partner) = (self.count as u32, NONE);
        (group.spilling, group.saving) = (value.uses + weights.of(value.block as usize), 0.0);
        (group.file, group.hint) = (value.file, value.hint);
        self.of[number as usize] = self.count as u32;
        self.count += 1;
        self.count - 1
    }

    fn root(&mut self, mut group: usize) -> usize {
        while self.list[group].parent as usize != group {
            let parent = self.list[group].parent as usize;
            (self.list[group].parent, group) = (self.list[parent].parent, parent);
        }
        group
    }

    /// `weight` is that of the move from `from` to `to` that merging would save.
    fn join(&mut self, to: u32, from: u32, weight: f32, weights: &Weights, liveness: &Liveness) {
        let mut pair = [to, from].map(|value| self.group(value, weights, liveness));
        pair.sort_unstable_by_key(|&group| self.list[group].ranges.len());
        let Ok([small, large]) = self.list.get_disjoint_mut(pair) else { return };
        if overlap(&small.ranges, &large.ranges) {
            for (group, other) in [(small, pair[1]), (large, pair[0])] {
                group.spilling += weight / 2.0;
                group.partner = if group.partner == NONE { other as u32 } else { group.partner };
            }
            return;
        }
        insert_all(&mut large.ranges, &small.ranges);
        small.ranges.clear();
        small.parent = pair[1] as u32;
        large.hint = large.hint.or(small.hint);
        large.partner = large.partner.min(small.partner);
        large.spilling += small.spilling;
        large.saving += small.saving;
    }
}

/// It takes time for each of `few`, and little for `many`.
fn overlap(few: &[Range], many: &[Range]) -> bool {
    few.iter().any(|range| {
        let next = many.get(many.partition_point(|it| it.end <= range.start));
        next.is_some_and(|next| next.start < range.end)
    })
}

fn insert_all(many: &mut Vec<Range>, few: &[Range]) {
    let Some(first) = few.first() else { return };
    // Both are merged from their ends, into the room that this makes.
    let (mut old, mut new) = (many.len(), few.len());
    many.resize(old + new, *first);
    while new > 0 {
        let is_old = old > 0
            && (many[old - 1].start, many[old - 1].end) > (few[new - 1].start, few[new - 1].end);
        many[old + new - 1] = if is_old { many[old - 1] } else { few[new - 1] };
        (old, new) = if is_old { (old - 1, new) } else { (old, new - 1) };
    }
}
