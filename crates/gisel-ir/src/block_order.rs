//! The order in which blocks are selected.

use crate::{Block, Ir};
use alloc::vec::Vec;
use core::mem;

// A block's state: one of these, or once it is done its place in the order.
const UNSEEN: u32 = u32::MAX;
const OPEN: u32 = u32::MAX - 1;
const OPEN_HEADER: u32 = u32::MAX - 2;

/// Blocks in post-order, so that a register's users are selected before its definition, phis aside.
#[derive(Debug, Default)]
pub struct BlockOrder {
    order: Vec<Block>,
    states: Vec<u32>,
    /// Blocks to enter, and with `true` blocks whose successors are done.
    stack: Vec<(Block, bool)>,
    headers: Vec<Block>,
    unreachable: usize,
}

impl BlockOrder {
    /// Every block of `ir`. Unreachable ones come first, as they may use what the others define.
    pub fn compute(&mut self, ir: &impl Ir) -> &[Block] {
        self.order.clear();
        self.headers.clear();
        self.states.clear();
        self.states.resize(ir.num_blocks(), UNSEEN);
        let mut blocks = ir.blocks();
        blocks.by_ref().take(1).for_each(|entry| self.search(ir, entry));
        let reachable = self.order.len();
        if reachable < self.states.len() {
            for start in blocks {
                if self.states.get(start.index()) == Some(&UNSEEN) {
                    self.search(ir, start);
                }
            }
            // `rotate_left` would add more code to an embedder than all else here.
            let (first, rest) = self.order.split_at_mut(reachable);
            first.reverse();
            rest.reverse();
            self.order.reverse();
        }
        self.unreachable = self.order.len() - reachable;
        &self.order
    }

    fn search(&mut self, ir: &impl Ir, start: Block) {
        let BlockOrder { order, states, stack, headers, .. } = self;
        let (states, mut next) = (&mut states[..], Some((start, false)));
        while let Some((block, done)) = next.take().or_else(|| stack.pop()) {
            let Some(state) = states.get_mut(block.index()) else { continue };
            if done {
                *state = order.len() as u32;
                order.push(block);
            } else if *state == UNSEEN {
                *state = OPEN;
                // What would be popped at once is not pushed.
                let mut top = (block, true);
                for successor in ir.successors(block) {
                    match states.get_mut(successor.index()) {
                        Some(&mut UNSEEN) => stack.push(mem::replace(&mut top, (successor, false))),
                        Some(state @ &mut OPEN) => {
                            *state = OPEN_HEADER;
                            headers.push(successor);
                        }
                        _ => {}
                    }
                }
                next = Some(top);
            }
        }
    }

    /// The blocks, in the order that was last computed.
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    /// Those of them that the entry does not reach.
    pub fn unreachable(&self) -> &[Block] {
        &self.order[..self.unreachable]
    }

    /// The blocks that come after one of their predecessors, or are one.
    pub fn loop_headers(&self) -> &[Block] {
        &self.headers
    }

    /// The blocks that are selected after `block`.
    pub fn after(&self, block: Block) -> &[Block] {
        let finished = self.states.get(block.index()).map_or(0, |&state| state as usize);
        let at = (finished + self.unreachable) % self.order.len().max(1);
        self.order.get(at + 1..).unwrap_or_default()
    }

    /// Whether `a` is earlier in the order than `b`. Both must be reachable.
    pub fn comes_before(&self, a: Block, b: Block) -> bool {
        self.states.get(a.index()) < self.states.get(b.index())
    }
}
