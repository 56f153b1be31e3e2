//! Blocks, their order and their successors.

use super::{Function, NONE, some_inst};
use crate::{Block, Inst, Ir, Operand, Properties};
use alloc::vec::Vec;

#[derive(Clone, Copy)]
pub(super) struct BlockData {
    pub(super) first: u32,
    pub(super) last: u32,
    /// The block after it in the layout.
    next: u32,
    is_placed: bool,
    first_successor: u32,
    successor_count: u32,
}

#[inline]
fn some_block(number: u32) -> Option<Block> {
    (number != NONE).then_some(Block(number))
}

impl Function {
    /// The first block of the layout, where the function starts.
    #[inline]
    pub fn entry(&self) -> Option<Block> {
        some_block(self.first_block)
    }

    /// The last block of the layout.
    #[inline]
    pub fn last_block(&self) -> Option<Block> {
        some_block(self.last_block)
    }

    /// The block after `block` in the layout, which it may fall through to.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        some_block(self.blocks.get(block.index())?.next)
    }

    /// Whether `block` is in the layout.
    #[inline]
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks.get(block.index()).is_some_and(|data| data.is_placed)
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        some_inst(self.blocks[block.index()].first)
    }

    /// The first of the branches or returns that end `block`.
    pub fn first_terminator(&self, block: Block) -> Option<Inst> {
        let properties = |inst| self.target.properties(self.opcode(inst));
        let backwards = core::iter::successors(self.last_inst(block), |&inst| self.prev_inst(inst));
        let code = backwards.filter(|&inst| !self.opcode(inst).is_debug());
        code.take_while(|&inst| properties(inst).contains(Properties::TERMINATOR)).last()
    }

    /// The blocks to which control may pass from `block`.
    #[inline]
    pub fn successor_list(&self, block: Block) -> &[Block] {
        let data = &self.blocks[block.index()];
        &self.successors[data.first_successor as usize..][..data.successor_count as usize]
    }

    /// A number that grows with each change to the layout or to the successors. What was worked out
    /// from those, such as dominators, holds while it stays the same.
    #[inline]
    pub fn flow_version(&self) -> usize {
        self.flow_version
    }

    /// Makes a block that is not yet in the layout, so that branches can name it.
    #[inline]
    pub fn new_block(&mut self) -> Block {
        let (first_successor, successor_count) = (0, 0);
        let (first, last, next, is_placed) = (NONE, NONE, NONE, false);
        self.blocks.push(BlockData {
            first,
            last,
            next,
            is_placed,
            first_successor,
            successor_count,
        });
        Block(self.blocks.len() as u32 - 1)
    }

    /// Makes a block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        let block = self.new_block();
        self.place_block(block, self.last_block());
        block
    }

    /// Puts a block from [`new_block`](Self::new_block) in the layout, `after` another or else first.
    ///
    /// # Panics
    ///
    /// If it is there already.
    #[inline]
    pub fn place_block(&mut self, block: Block, after: Option<Block>) {
        assert!(!self.has_block(block), "the block is in the layout already");
        let link =
            after.map_or(&mut self.first_block, |after| &mut self.blocks[after.index()].next);
        let next = core::mem::replace(link, block.0);
        let data = &mut self.blocks[block.index()];
        (data.next, data.is_placed) = (next, true);
        self.flow_version += 1;
        if next == NONE {
            self.last_block = block.0;
        }
    }

    /// Says that control may pass from `block` to `successor`.
    #[inline]
    pub fn add_successor(&mut self, block: Block, successor: Block) {
        let data = &mut self.blocks[block.index()];
        let (first, count) = (data.first_successor as usize, data.successor_count as usize);
        if first + count != self.successors.len() {
            data.first_successor = self.successors.len() as u32;
            self.successors.extend_from_within(first..first + count);
        }
        data.successor_count += 1;
        self.flow_version += 1;
        self.successors.push(successor);
    }

    /// Replaces all the successors of `block`. Its branches and their phis are the caller's to change.
    pub fn set_successors(&mut self, block: Block, successors: impl IntoIterator<Item = Block>) {
        self.blocks[block.index()].successor_count = 0;
        self.flow_version += 1;
        successors.into_iter().for_each(|successor| self.add_successor(block, successor));
    }

    /// Moves `inst` and all that follows it to a new block, which comes next in the layout and takes
    /// over the successors, in their phis too. The old block falls through to the new one.
    ///
    /// It takes time for each instruction that moves, so split a block from its end upwards.
    pub fn split_block(&mut self, inst: Inst) -> Block {
        let (old, new) = (self.block_of(inst), self.new_block());
        self.place_block(new, Some(old));
        let before = core::mem::replace(&mut self.insts[inst.index()].prev, NONE);
        self.blocks[new.index()] = BlockData {
            first: inst.0,
            next: self.blocks[new.index()].next,
            ..self.blocks[old.index()]
        };
        self.blocks[old.index()].last = before;
        match self.insts.get_mut(before as usize) {
            Some(before) => before.next = NONE,
            None => self.blocks[old.index()].first = NONE,
        }
        let mut moved = inst.0;
        while let Some(data) = self.insts.get_mut(moved as usize) {
            (data.block, moved) = (new.0, data.next);
        }
        self.set_successors(old, [new]);
        if self.is_cold(old) {
            self.set_cold(new);
        }

        let phis = |next| self.block_insts(next).take_while(|&inst| self.opcode(inst).is_phi());
        for phi in self.successors(new).flat_map(phis).collect::<Vec<_>>() {
            let operands = &mut self.operands[self.insts[phi.index()].slots()];
            let incoming = operands.iter_mut().filter(|operand| **operand == Operand::Block(old));
            incoming.for_each(|operand| *operand = new.into());
        }
        new
    }
}
