//! Which virtual registers are one value, and which value each physical register holds.

use super::Linear;
use gisel_ir::Block;
use regalloc2::{Operand, PReg, VReg};
use std::collections::BTreeMap;

const NONE: u32 = u32::MAX;

/// Until [`finish`](Self::finish), a value has the number of its virtual register, or a higher one.
#[derive(Default)]
pub(super) struct Values {
    /// For each value, one that it is the same as; at the end of such a chain, itself.
    same: Vec<u32>,
    /// The final number of each.
    numbers: Vec<u32>,
    /// What the physical registers hold that this block has named.
    held: Vec<(PReg, VReg)>,
    /// The same for blocks that start after a call, by their numbers.
    inherited: BTreeMap<u32, Vec<(PReg, VReg)>>,
}

impl Values {
    pub(super) fn reset(&mut self, registers: usize) {
        self.inherited.clear();
        self.same.clear();
        self.same.extend(0..registers as u32);
    }

    /// A value that is no virtual register's.
    pub(super) fn temporary(&mut self, file: regalloc2::RegClass) -> VReg {
        self.same.push(self.same.len() as u32);
        VReg::new(self.same.len() - 1, file)
    }

    /// Says that `copy` has no definition of its own.
    pub(super) fn merge(&mut self, copy: VReg, original: VReg) {
        self.same[copy.vreg()] = self.root(original.vreg()) as u32;
    }

    fn root(&mut self, mut value: usize) -> usize {
        while self.same[value] as usize != value {
            let next = self.same[value] as usize;
            (self.same[value], value) = (self.same[next], next);
        }
        value
    }

    pub(super) fn start_block(&mut self, block: Block) {
        self.held.clear();
        self.held.extend(self.inherited.remove(&block.0).into_iter().flatten());
    }

    /// Lets `block` read the physical registers as they are now.
    pub(super) fn bequeath(&mut self, block: Block) {
        self.inherited.insert(block.0, self.held.clone());
    }

    pub(super) fn held_in(&self, reg: PReg) -> Option<VReg> {
        self.held.iter().find(|it| it.0 == reg).map(|it| it.1)
    }

    pub(super) fn put_in(&mut self, reg: PReg, value: VReg) {
        match self.held.iter_mut().find(|it| it.0 == reg) {
            Some(entry) => entry.1 = value,
            None => self.held.push((reg, value)),
        }
    }

    /// Numbers the values of `linear` without gaps, since the allocator's work grows with the highest.
    pub(super) fn finish(&mut self, linear: &mut Linear) {
        self.numbers.clear();
        self.numbers.resize(self.same.len(), NONE);
        let mut count = 0;
        let mut renumbered = |value: VReg| {
            let root = self.root(value.vreg());
            if self.numbers[root] == NONE {
                (self.numbers[root], count) = (count, count + 1);
            }
            VReg::new(self.numbers[root] as usize, value.class())
        };
        for it in linear.operands.iter_mut().filter(|it| it.as_fixed_nonallocatable().is_none()) {
            *it = Operand::new(renumbered(it.vreg()), it.constraint(), it.kind(), it.pos());
        }
        linear.passed.iter_mut().for_each(|value| *value = renumbered(*value));
        linear.values = count as usize;
    }
}
