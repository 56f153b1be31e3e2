//! The blocks of a function, and an order for them in which definitions come before uses.

use super::NONE;
use crate::CombineError;
use alloc::vec::Vec;
use gisel_vm::{Block, Ir};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Progress {
    Unseen,
    /// It is the entry, or a predecessor has its place in the order.
    Reached,
    /// Its turn came before it was reached.
    Waiting,
    Placed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BlockInfo {
    pub(super) last: u32,
    /// The block after it in the function's layout.
    pub(super) next: u32,
    first_successor: u32,
    successors: u32,
    progress: Progress,
}

#[derive(Debug, Default)]
pub(super) struct Flow {
    pub(super) layout: Vec<Block>,
    pub(super) blocks: Vec<BlockInfo>,
    /// Each block but the entry comes after one of its predecessors, and so after all that dominate
    /// it. Unreachable ones come last. Otherwise it is the layout, which keeps memory in step.
    pub(super) order: Vec<Block>,
    successors: Vec<Block>,
}

const MISNUMBERED: CombineError = CombineError::Host("a block is not numbered below `num_blocks`");

impl Flow {
    #[inline(never)]
    pub(super) fn import(&mut self, host: &impl Ir) -> Result<(), CombineError> {
        let progress = Progress::Unseen;
        let empty =
            BlockInfo { last: NONE, next: NONE, first_successor: 0, successors: 0, progress };
        self.blocks.clear();
        self.blocks.resize(host.num_blocks(), empty);
        self.layout.clear();
        self.layout.extend(host.blocks());
        self.order.clear();
        self.successors.clear();

        let mut done = 0;
        for at in 0..self.layout.len() {
            let block = self.layout[at];
            let info = self.blocks.get_mut(block.index()).ok_or(MISNUMBERED)?;
            info.next = self.layout.get(at + 1).map_or(NONE, |next| next.0);
            match info.progress {
                Progress::Unseen if at != 0 => info.progress = Progress::Waiting,
                Progress::Unseen | Progress::Reached => self.place(host, block, &mut done)?,
                _ => {}
            }
        }
        if self.order.len() < self.layout.len() {
            for at in 0..self.layout.len() {
                if self.blocks[self.layout[at].index()].progress == Progress::Waiting {
                    self.place(host, self.layout[at], &mut done)?;
                }
            }
        }
        Ok(())
    }

    /// Puts `block` in the order, and then those that were waiting for it. The successors of the
    /// first `done` in the order have been read.
    #[inline(always)]
    fn place(
        &mut self,
        host: &impl Ir,
        block: Block,
        done: &mut usize,
    ) -> Result<(), CombineError> {
        self.blocks[block.index()].progress = Progress::Placed;
        self.order.push(block);
        while let Some(&block) = self.order.get(*done) {
            *done += 1;
            let first = self.successors.len() as u32;
            for next in host.successors(block) {
                self.successors.push(next);
                let progress = &mut self.blocks.get_mut(next.index()).ok_or(MISNUMBERED)?.progress;
                if *progress == Progress::Unseen {
                    *progress = Progress::Reached;
                } else if *progress == Progress::Waiting {
                    *progress = Progress::Placed;
                    self.order.push(next);
                }
            }
            let info = &mut self.blocks[block.index()];
            (info.first_successor, info.successors) = (first, self.successors.len() as u32 - first);
        }
        Ok(())
    }

    pub(super) fn successors(&self, block: Block) -> &[Block] {
        self.blocks.get(block.index()).map_or(&[], |info| {
            &self.successors[info.first_successor as usize..][..info.successors as usize]
        })
    }
}
