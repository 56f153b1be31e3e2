//! The order in which blocks are selected.

use crate::{Block, Ir};
use alloc::vec::Vec;

/// Blocks in post-order, so that a register's users are selected before its definition, phis aside.
#[derive(Debug, Default)]
pub struct BlockOrder {
    order: Vec<Block>,
    seen: Vec<bool>,
    /// Blocks to enter, and with `true` blocks whose successors are done.
    stack: Vec<(Block, bool)>,
}

impl BlockOrder {
    /// Every block of `ir`. Unreachable ones come first, as they may use what the others define.
    pub fn compute(&mut self, ir: &impl Ir) -> &[Block] {
        self.order.clear();
        self.seen.clear();
        self.seen.resize(ir.num_blocks(), false);
        let mut reachable = None;
        for start in ir.blocks() {
            self.stack.push((start, false));
            while let Some((block, done)) = self.stack.pop() {
                if done {
                    self.order.push(block);
                } else if let Some(seen @ false) = self.seen.get_mut(block.index()) {
                    *seen = true;
                    self.stack.push((block, true));
                    let unseen = |next: &Block| self.seen.get(next.index()) == Some(&false);
                    self.stack
                        .extend(ir.successors(block).filter(unseen).map(|next| (next, false)));
                }
            }
            reachable.get_or_insert(self.order.len());
        }
        self.order.rotate_left(reachable.unwrap_or(0));
        &self.order
    }
}
