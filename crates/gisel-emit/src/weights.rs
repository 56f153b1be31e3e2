//! Guesses how often each block runs, from its loops and from what is known to be cold.

use crate::allocator::{NONE, refill};
use crate::linear::Linear;
use regalloc2::{Block, Function};

/// How often a loop is taken to go round.
const TRIPS: f32 = 8.0;
/// The odds of an edge to a cold block against another.
const COLD: f32 = 1.0 / 64.0;
/// What an instruction costs by its size alone, as a share of running once for each call.
const SIZE: f32 = 0.2;
/// Loops that are nested deeper count for no more.
const MAX_DEPTH: u8 = 8;

#[derive(Default)]
pub(crate) struct Weights {
    /// The blocks in reverse postorder, and the place of each in that.
    pub(crate) order: Vec<Block>,
    rank: Vec<u32>,
    /// For each block, the header of the innermost loop around it, of which a header's own is none.
    enclosing: Vec<u32>,
    /// The same, shortened to the outermost loop that has been found so far.
    outermost: Vec<u32>,
    is_header: Vec<bool>,
    depth: Vec<u8>,
    frequency: Vec<f32>,
    stack: Vec<(Block, usize)>,
}

impl Weights {
    /// What it costs to add an instruction to a block.
    #[inline]
    pub(crate) fn of(&self, block: usize) -> f32 {
        self.frequency[block] + SIZE
    }

    pub(crate) fn estimate(&mut self, linear: &Linear) {
        let count = linear.blocks.len();
        self.find_order(linear);
        self.find_loops(linear);
        refill(&mut self.depth, count, 0);
        for block in self.order.iter().map(|block| block.index()) {
            let outer = self.depth.get(self.enclosing[block] as usize).copied().unwrap_or(0);
            self.depth[block] = outer.saturating_add(self.is_header[block].into());
        }

        refill(&mut self.frequency, count, 0.0);
        self.frequency[0] = 1.0;
        for &block in &self.order {
            let (at, successors) = (block.index(), linear.block_succs(block));
            let trips = if self.is_header[at] { TRIPS } else { 1.0 };
            // Each of a loop's many exits would otherwise let out all that came in.
            let own =
                (self.frequency[at] * trips).min(TRIPS.powi(self.depth[at].min(MAX_DEPTH).into()));
            self.frequency[at] = own;
            let odds = |to: &Block| match linear.blocks[to.index()].is_cold {
                true => COLD,
                false if self.depth[to.index()] < self.depth[at] => 1.0 / (TRIPS - 1.0),
                false => 1.0,
            };
            let share = own / successors.iter().map(odds).sum::<f32>();
            for to in successors.iter().filter(|to| self.rank[to.index()] > self.rank[at]) {
                self.frequency[to.index()] += share * odds(to);
            }
        }
    }

    fn find_order(&mut self, linear: &Linear) {
        refill(&mut self.rank, linear.blocks.len(), NONE);
        self.order.clear();
        self.stack.push((Block::new(0), 0));
        while let Some((block, visited)) = self.stack.last_mut() {
            // The first successor is visited last, and so comes first in the order.
            match linear.block_succs(*block).iter().nth_back(*visited) {
                Some(&next) => {
                    *visited += 1;
                    if std::mem::replace(&mut self.rank[next.index()], 0) == NONE {
                        self.stack.push((next, 0));
                    }
                }
                None => self.order.extend(self.stack.pop().map(|it| it.0)),
            }
        }
        self.order.reverse();
        (0..).zip(&self.order).for_each(|(rank, block)| self.rank[block.index()] = rank);
    }

    /// Inner loops are found first, and then count as one block of the outer.
    fn find_loops(&mut self, linear: &Linear) {
        let count = linear.blocks.len();
        refill(&mut self.enclosing, count, NONE);
        refill(&mut self.outermost, count, NONE);
        refill(&mut self.is_header, count, false);
        for &header in self.order.iter().rev() {
            let rank = self.rank[header.index()];
            let within =
                |block| linear.block_preds(block).iter().filter(|it| self.rank[it.index()] >= rank);
            self.stack.extend(within(header).map(|&latch| (latch, 0)));
            self.is_header[header.index()] = !self.stack.is_empty();
            while let Some((block, _)) = self.stack.pop() {
                let mut top = block.index();
                while self.outermost[top] != NONE {
                    top = std::mem::replace(&mut self.outermost[top], header.0) as usize;
                }
                if top != header.index() {
                    (self.enclosing[top], self.outermost[top]) = (header.0, header.0);
                    self.stack.extend(within(Block::new(top)).map(|&it| (it, 0)));
                }
            }
        }
    }
}
