//! Which blocks dominate which. Few functions ask, so it is worked out at the first question.

use super::Graph;
use alloc::{vec, vec::Vec};
use gisel_vm::ir::BlockOrder;
use gisel_vm::{Block, Ir};

/// Passes of the iteration. Only irreducible flow needs more than two; past this, nothing is known.
const MAX_PASSES: usize = 16;
const UNREACHED: usize = usize::MAX;

/// For each block, the span of its subtree in a preorder walk of the dominator tree.
#[derive(Debug)]
pub(super) struct Dominators(Vec<(usize, usize)>);

impl Dominators {
    pub(crate) fn new(graph: &Graph) -> Dominators {
        let mut order = BlockOrder::default();
        let order: Vec<Block> = order.compute(graph).iter().rev().copied().collect();
        let mut number = vec![0; graph.num_blocks()];
        order.iter().enumerate().for_each(|(at, block)| number[block.index()] = at);

        let mut spans = vec![(UNREACHED, 0); graph.num_blocks()];
        let Some(parent) = parents(graph, &order, &number) else { return Dominators(spans) };
        let reached = || (1..order.len()).filter(|&at| parent[at] != UNREACHED);
        let mut size = vec![1; order.len()];
        reached().rev().for_each(|at| size[parent[at]] += size[at]);
        // The next number that is free in each block's span.
        let mut free = vec![1; order.len()];
        spans[order[0].index()] = (0, size[0]);
        for at in reached() {
            let start = free[parent[at]];
            free[parent[at]] += size[at];
            free[at] = start + 1;
            spans[order[at].index()] = (start, start + size[at]);
        }
        Dominators(spans)
    }

    pub(crate) fn dominates(&self, earlier: Block, later: Block) -> bool {
        let (start, end) = self.0[earlier.index()];
        (start..end).contains(&self.0[later.index()].0)
    }
}

/// Each block's immediate dominator, with blocks numbered in reverse post-order.
fn parents(graph: &Graph, order: &[Block], number: &[usize]) -> Option<Vec<usize>> {
    let mut parent = vec![UNREACHED; order.len()];
    *parent.first_mut()? = 0;
    for _ in 0..MAX_PASSES {
        let mut changed = false;
        for (from, &block) in order.iter().enumerate() {
            if parent[from] == UNREACHED {
                continue;
            }
            for to in graph.successors(block).map(|next| number[next.index()]) {
                let (mut a, mut b) =
                    (from, if parent[to] == UNREACHED { from } else { parent[to] });
                while a != b {
                    if a > b { a = parent[a] } else { b = parent[b] }
                }
                changed |= core::mem::replace(&mut parent[to], a) != a;
            }
        }
        if !changed {
            return Some(parent);
        }
    }
    None
}
