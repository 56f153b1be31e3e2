//! An order for the blocks in which definitions come before uses.

use alloc::vec::Vec;
use gisel_ir::{Block, Function, Ir};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Progress {
    Unseen,
    /// A predecessor has its place in the order.
    Reached,
    /// Its turn came before it was reached.
    Waiting,
    Placed,
}

#[derive(Debug, Default)]
pub(super) struct SweepOrder {
    /// Each block but the entry comes after one of its predecessors, and so after all that dominate
    /// it. Unreachable ones come last. Otherwise it is the layout, which keeps memory in step.
    pub(super) blocks: Vec<Block>,
    progress: Vec<Progress>,
}

impl SweepOrder {
    pub(super) fn compute(&mut self, function: &Function) {
        self.blocks.clear();
        self.progress.clear();
        self.progress.resize(function.num_blocks(), Progress::Unseen);
        let mut count = 0;
        for block in function.blocks() {
            match &mut self.progress[block.index()] {
                progress @ Progress::Unseen if count != 0 => *progress = Progress::Waiting,
                _ => self.place(function, block),
            }
            count += 1;
        }
        if self.blocks.len() < count {
            for block in function.blocks() {
                if self.progress[block.index()] == Progress::Waiting {
                    self.place(function, block);
                }
            }
        }
    }

    /// Puts `block` in the order, and then those that were waiting for it.
    #[inline(always)]
    fn place(&mut self, function: &Function, block: Block) {
        let mut done = self.blocks.len();
        self.progress[block.index()] = Progress::Placed;
        self.blocks.push(block);
        while let Some(&block) = self.blocks.get(done) {
            done += 1;
            for &next in function.successor_list(block) {
                let progress = &mut self.progress[next.index()];
                if *progress == Progress::Unseen {
                    *progress = Progress::Reached;
                } else if *progress == Progress::Waiting {
                    *progress = Progress::Placed;
                    self.blocks.push(next);
                }
            }
        }
    }
}
