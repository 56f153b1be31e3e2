//! Orders moves that are to happen all at once.

use super::slots::Slots;
use super::{Mask, Range, bit, first};
use crate::machine::FILES;
use regalloc2::{Allocation, Edit, PReg, ProgPoint};

/// A place for a value of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    Register(u8),
    Slot(u32),
}

impl Location {
    pub(super) fn mask(self) -> Mask {
        if let Location::Register(reg) = self { bit(reg) } else { 0 }
    }

    /// Registers count from 0, and slots come after them.
    fn number(self) -> usize {
        match self {
            Location::Register(reg) => reg.into(),
            Location::Slot(slot) => Mask::BITS as usize + slot as usize,
        }
    }
}

#[derive(Default)]
pub(super) struct Moves {
    /// Each from and to. No two have one destination.
    pending: Vec<(Location, Location)>,
    /// For each location, how many of those read it.
    readers: Vec<u32>,
    /// A register of each file.
    pub(super) borrowable: [u8; 3],
    pub(super) slots: Slots,
    pub(super) edits: Vec<(ProgPoint, Edit)>,
}

impl Moves {
    #[inline]
    pub(super) fn add(&mut self, from: Location, to: Location) {
        if from != to {
            self.pending.push((from, to));
        }
    }

    /// Makes the moves, which are in one file. The registers of `spare` hold nothing that is needed,
    /// unless a move names them.
    #[inline]
    pub(super) fn flush(&mut self, at: ProgPoint, file: u8, spare: Mask) {
        match self.pending[..] {
            [] => {}
            [(from, to)] if from.mask() | to.mask() != 0 => {
                self.pending.clear();
                self.emit(at, file, from, to);
            }
            _ => self.order(at, file, spare),
        }
    }

    pub(super) fn emit(&mut self, at: ProgPoint, file: u8, from: Location, to: Location) {
        let [from, to] = [from, to].map(|it| match it {
            Location::Register(reg) => {
                Allocation::reg(PReg::new(reg.into(), FILES[usize::from(file)]))
            }
            Location::Slot(slot) => self.slots.access(slot, at.inst().0),
        });
        self.edits.push((at, Edit::Move { from, to }));
    }

    fn readers(&mut self, of: Location) -> &mut u32 {
        self.readers.resize(self.readers.len().max(of.number() + 1), 0);
        &mut self.readers[of.number()]
    }

    fn order(&mut self, at: ProgPoint, file: u8, spare: Mask) {
        let mut pending = std::mem::take(&mut self.pending);
        // Stores go first, while the most registers are free to carry one slot to another.
        pending.sort_by_key(|&(from, to)| (to.mask() != 0, from.mask() == 0));
        pending.iter().for_each(|&(from, _)| *self.readers(from) += 1);
        let (sources, destinations) =
            pending.iter().fold((0, 0), |all, it| (all.0 | it.0.mask(), all.1 | it.1.mask()));
        let mut free = (spare | destinations) & !sources;
        while !pending.is_empty() {
            let before = pending.len();
            pending.retain(|&(from, to)| {
                let must_wait = *self.readers(to) > 0;
                if !must_wait {
                    self.carry(at, file, from, to, free);
                    *self.readers(from) -= 1;
                    free |= if *self.readers(from) == 0 {
                        from.mask() & (spare | destinations)
                    } else {
                        0
                    };
                    free &= !to.mask();
                }
                must_wait
            });
            if pending.len() == before {
                // Only cycles are left, in which each location has one reader.
                let (from, _) = pending[0];
                let aside =
                    first(free).map_or_else(|| self.temporary(at, file), Location::Register);
                self.carry(at, file, from, aside, free);
                (*self.readers(from), *self.readers(aside), pending[0].0) = (0, 1, aside);
                free &= !aside.mask();
            }
            // A chain that runs against the order is then settled in one round.
            pending.reverse();
        }
        self.pending = pending;
    }

    fn temporary(&mut self, at: ProgPoint, file: u8) -> Location {
        let point = 2 * at.inst().0;
        Location::Slot(self.slots.temporary(file, Range { start: point, end: point }))
    }

    /// A move from one slot to another goes through a register, which is borrowed if none is free.
    fn carry(&mut self, at: ProgPoint, file: u8, from: Location, to: Location, free: Mask) {
        if from.mask() | to.mask() != 0 {
            return self.emit(at, file, from, to);
        }
        let carrier = Location::Register(first(free).unwrap_or(self.borrowable[usize::from(file)]));
        let saved = (free == 0).then(|| self.temporary(at, file));
        let steps = [
            saved.map(|it| (carrier, it)),
            Some((from, carrier)),
            Some((carrier, to)),
            saved.map(|it| (it, carrier)),
        ];
        steps.into_iter().flatten().for_each(|(from, to)| self.emit(at, file, from, to));
    }
}
