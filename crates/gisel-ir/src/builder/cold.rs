//! Traps, and which blocks are rarely run.

use super::{BlockLabel, ENTRY, FunctionBuilder, Instruction, Result, SsaValue};
use crate::{Block, Opcode, Predecessors};
use alloc::{vec, vec::Vec};

/// What the front end has said to be rare.
#[derive(Debug, Default)]
pub(super) struct Rarities {
    pub(super) blocks: Vec<Block>,
    /// From an origin to a block.
    edges: Vec<(Block, Block)>,
}

impl FunctionBuilder {
    /// Ends the block with an instruction that stops the program. An emitter reports where it lies,
    /// with `code`, so that a host can tell why.
    pub fn trap(&mut self, code: u8) -> Result<()> {
        let [] = self.emit(Instruction::new(Opcode::G_UBSANTRAP, &[i64::from(code).into()]))?;
        self.unreachable()
    }

    /// [Traps](Self::trap) if `condition` holds, and otherwise goes on in a
    /// [continuation](Self::continuation), which becomes current.
    pub fn trap_if(&mut self, condition: SsaValue, code: u8) -> Result<()> {
        let (stop, rest) = (self.continuation(), self.continuation());
        self.branch(condition, stop, rest)?;
        self.switch_to(stop)?;
        self.trap(code)?;
        self.switch_to(rest)
    }

    /// Says that the current block is rarely run. So are then the blocks that only it leads to, and
    /// those that must lead to it. A block that ends as `unreachable` needs no mark.
    pub fn mark_cold(&mut self) {
        self.rarities.blocks.push(self.current);
    }

    /// Says that control rarely passes from the current block to `successor`.
    pub fn mark_unlikely(&mut self, successor: BlockLabel) -> Result<()> {
        self.owns(successor.owner, "block")?;
        self.rarities.edges.push((self.blocks[self.current.index()].origin, successor.block));
        Ok(())
    }

    /// A block is cold if all its successors are, or if each way to it passes something rare.
    pub(super) fn find_cold_blocks(&mut self, predecessors: &Predecessors) {
        let Rarities { blocks: mut pending, mut edges } = core::mem::take(&mut self.rarities);
        if pending.is_empty() && edges.is_empty() {
            return;
        }
        let function = &mut self.function;
        let all = (0..self.blocks.len() as u32).map(Block);
        let mut warm_successors: Vec<_> = all.map(|it| function.successor_list(it).len()).collect();
        let mut is_doomed = vec![false; self.blocks.len()];
        while let Some(block) = pending.pop() {
            if !core::mem::replace(&mut is_doomed[block.index()], true) {
                for &from in predecessors.get(block).iter().filter(|&&it| function.has_block(it)) {
                    warm_successors[from.index()] -= 1;
                    pending.extend((warm_successors[from.index()] == 0).then_some(from));
                }
            }
        }
        // A function that always ends in `exit` has its usual path all the same.
        if is_doomed[ENTRY.index()] {
            is_doomed.fill(false);
        }

        edges.sort_unstable();
        let mut is_warm = vec![false; self.blocks.len()];
        pending.push(ENTRY);
        while let Some(block) = pending.pop() {
            if !core::mem::replace(&mut is_warm[block.index()], true) {
                let origin = self.blocks[block.index()].origin;
                let is_usual = |to: &&Block| {
                    !is_doomed[to.index()] && edges.binary_search(&(origin, **to)).is_err()
                };
                pending.extend(function.successor_list(block).iter().filter(is_usual));
            }
        }
        let cold = (0..).map(Block).zip(is_warm).filter(|&(_, is_warm)| !is_warm);
        cold.for_each(|(block, _)| function.set_cold(block));
    }
}
