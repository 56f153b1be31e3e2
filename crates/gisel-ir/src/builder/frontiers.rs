//! Dominance frontiers, found when they are asked for, as all of them together can be quadratic.
//!
//! The *frontier* of a block `x` has each block `v` that `x` does not strictly dominate, although it
//! dominates a predecessor of `v`. A value that is defined in `x` meets others there.
//!
//! Blocks are numbered in a walk of the dominator tree, so those that `x` dominates are a run of
//! numbers. The edges are sorted by the numbers of their sources, so those that leave these blocks are a
//! run too. The *key* of an edge to `v` is the source of the previous edge to `v`, or for the first, the
//! immediate dominator of `v`. In the run for `x`, a key is below the number of `x` for just one edge to
//! each block of its frontier. A tree of minima finds each of those in logarithmic time.

use crate::{Block, Dominators, Function, Ir};
use alloc::{vec, vec::Vec};
use core::ops::Range;

#[derive(Debug)]
pub(super) struct Frontiers {
    /// By the number of a block: that of its immediate dominator.
    parents: Minima,
    /// By the number of a block: where its edges start. One more entry ends the last.
    first_edges: Vec<u32>,
    /// By edge: its target, and the number of the immediate dominator of that.
    targets: Vec<(Block, u32)>,
    keys: Minima,
    /// The edges that [`Frontiers::take`] has used up, with their keys.
    taken: Vec<(usize, u32)>,
    /// Room for the edges that it finds.
    found: Vec<(usize, u32)>,
}

impl Frontiers {
    /// The entry of `function` has no predecessor.
    pub(super) fn new(function: &Function, dominators: &Dominators) -> Frontiers {
        let blocks = dominators.preorder();
        let parent =
            |block| dominators.immediate(block).map_or(0, |it| dominators.numbers(it).start);
        let mut last_sources = vec![None; function.num_blocks()];
        let (mut first_edges, mut targets, mut keys) = (vec![0], Vec::new(), Vec::new());
        for (number, &block) in (0..).zip(&blocks) {
            for target in function.successors(block) {
                let parent = parent(target);
                // An edge of the dominator tree leads to no frontier.
                if parent != number {
                    keys.push(last_sources[target.index()].replace(number).unwrap_or(parent));
                    targets.push((target, parent));
                }
            }
            first_edges.push(targets.len() as u32);
        }
        let parents: Vec<u32> = blocks.iter().map(|&block| parent(block)).collect();
        let (parents, keys) = (Minima::new(&parents), Minima::new(&keys));
        Frontiers { parents, first_edges, targets, keys, taken: Vec::new(), found: Vec::new() }
    }

    /// The number of the nearest block that dominates all those with numbers from `first` to `last`.
    pub(super) fn common_dominator(&self, first: u32, last: u32) -> u32 {
        self.parents.least(first as usize + 1..last as usize + 1).min(first)
    }

    /// Adds the frontier of the block that dominates these `numbers` to `out`, as far as it is strictly
    /// dominated by the block `top`, which dominates that block too.
    ///
    /// No edge is followed twice. One to a block that is given is used up until [`restore`](Self::restore),
    /// and one to a block above `top` for good, so `top` must never be less than it was.
    pub(super) fn take(&mut self, numbers: Range<u32>, top: u32, out: &mut Vec<Block>) {
        let [first, end] =
            [numbers.start, numbers.end].map(|it| self.first_edges[it as usize] as usize);
        self.keys.find_below(first..end, numbers.start, &mut self.found);
        for (edge, key) in self.found.drain(..) {
            self.keys.set(edge, u32::MAX);
            let (target, parent) = self.targets[edge];
            if parent >= top {
                self.taken.push((edge, key));
                out.push(target);
            }
        }
    }

    pub(super) fn restore(&mut self) {
        self.taken.drain(..).for_each(|(edge, key)| self.keys.set(edge, key));
    }
}

/// A list of numbers with the minima of its runs. The list is the second half of the vector, and each
/// entry `n` before it is the lesser of entries `2n` and `2n + 1`.
#[derive(Debug)]
struct Minima(Vec<u32>);

impl Minima {
    fn new(list: &[u32]) -> Minima {
        let mut tree = [list, list].concat();
        for node in (1..list.len()).rev() {
            tree[node] = tree[2 * node].min(tree[2 * node + 1]);
        }
        Minima(tree)
    }

    fn set(&mut self, at: usize, value: u32) {
        let mut node = self.0.len() / 2 + at;
        self.0[node] = value;
        while node > 1 {
            node /= 2;
            let least = self.0[2 * node].min(self.0[2 * node + 1]);
            if core::mem::replace(&mut self.0[node], least) == least {
                break;
            }
        }
    }

    /// Visits the few entries that between them stand for just `run`.
    #[inline]
    fn cover(&self, run: Range<usize>, mut visit: impl FnMut(usize)) {
        let (mut low, mut high) = (self.0.len() / 2 + run.start, self.0.len() / 2 + run.end);
        while low < high {
            if low % 2 == 1 {
                visit(low);
            }
            if high % 2 == 1 {
                visit(high - 1);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
    }

    fn least(&self, run: Range<usize>) -> u32 {
        let mut least = u32::MAX;
        self.cover(run, |node| least = least.min(self.0[node]));
        least
    }

    /// Adds the place and the value of each number in `run` that is below `bound`.
    fn find_below(&self, run: Range<usize>, bound: u32, out: &mut Vec<(usize, u32)>) {
        self.cover(run, |node| self.descend(node, bound, out));
    }

    /// This recurses only as deep as the tree, which is the logarithm of its size.
    fn descend(&self, node: usize, bound: u32, out: &mut Vec<(usize, u32)>) {
        match node.checked_sub(self.0.len() / 2) {
            _ if self.0[node] >= bound => {}
            Some(at) => out.push((at, self.0[node])),
            None => {
                [2 * node, 2 * node + 1].into_iter().for_each(|it| self.descend(it, bound, out))
            }
        }
    }
}
