//! Stack slots. Each group or value gets its own as it needs one; at the end those share a place that are
//! in use at different times.

use super::{NONE, Range, refill};
use crate::linear::Linear;
use regalloc2::{Allocation, Edit, Output, SpillSlot};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug)]
struct Slot {
    /// From the first point at which it may be in use to the last.
    hull: Range,
    file: u8,
    accesses: u32,
    /// Its place in `Slots::places`.
    place: u32,
}

#[derive(Default)]
pub(super) struct Slots {
    list: Vec<Slot>,
    /// For each value, and then for each group.
    owned: Vec<u32>,
    /// Each with its file, its accesses and its offset in words.
    places: Vec<(u8, u32, usize)>,
}

impl Slots {
    pub(super) fn reset(&mut self, owners: usize) {
        self.list.clear();
        refill(&mut self.owned, owners, NONE);
    }

    /// The slot of a value or a group. `hull` is asked for if it has none yet.
    pub(super) fn of(&mut self, owner: usize, file: u8, hull: impl FnOnce() -> Range) -> u32 {
        if self.owned[owner] == NONE {
            self.owned[owner] = self.temporary(file, hull());
        }
        self.owned[owner]
    }

    pub(super) fn temporary(&mut self, file: u8, hull: Range) -> u32 {
        self.list.push(Slot { hull, file, accesses: 0, place: 0 });
        self.list.len() as u32 - 1
    }

    /// Notes that a move next to `node` reads or writes a slot, and gives its name until the end.
    pub(super) fn access(&mut self, slot: u32, node: u32) -> Allocation {
        let it = &mut self.list[slot as usize];
        it.hull = Range { start: it.hull.start.min(2 * node), end: it.hull.end.max(2 * node + 2) };
        it.accesses += 1;
        Allocation::stack(SpillSlot::new(slot as usize & SpillSlot::MAX))
    }

    /// Gives each slot its offset, the lowest to the busiest, and puts those in `output`.
    pub(super) fn finish(&mut self, linear: &Linear, output: &mut Output) -> Option<()> {
        (self.list.len() < SpillSlot::MAX / 8).then_some(())?;
        let mut order: Vec<_> =
            (0..self.list.len()).filter(|&at| self.list[at].accesses > 0).collect();
        order.sort_unstable_by_key(|&at| (self.list[at].hull.start, at));
        let (mut in_use, mut free) = (BinaryHeap::new(), [const { BinaryHeap::new() }; 3]);
        self.places.clear();
        for at in order {
            let slot = &mut self.list[at];
            while let Some(&Reverse((end, place))) = in_use.peek()
                && end <= slot.hull.start
                && !linear.needs.calls_setjmp
            {
                in_use.pop();
                free[usize::from(self.places[place as usize].0)].push(Reverse(place));
            }
            slot.place =
                free[usize::from(slot.file)].pop().map_or(self.places.len() as u32, |it| it.0);
            self.places
                .extend((slot.place as usize == self.places.len()).then_some((slot.file, 0, 0)));
            self.places[slot.place as usize].1 += slot.accesses;
            in_use.push(Reverse((slot.hull.end, slot.place)));
        }

        let mut order: Vec<_> = (0..self.places.len()).collect();
        order.sort_by_key(|&at| Reverse(self.places[at].1));
        output.num_spillslots = 0;
        for at in order {
            let words = linear.slot_words[usize::from(self.places[at].0)];
            self.places[at].2 = output.num_spillslots.next_multiple_of(words);
            output.num_spillslots = self.places[at].2 + words;
        }
        let moved = output.edits.iter_mut().flat_map(|(_, Edit::Move { from, to })| [from, to]);
        for it in moved.filter(|it| it.is_stack()) {
            *it = Allocation::stack(SpillSlot::new(
                self.places[self.list[it.index()].place as usize].2,
            ));
        }
        Some(())
    }
}
