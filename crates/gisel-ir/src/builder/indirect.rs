//! The addresses of blocks, and jumps to them.
//!
//! An edge that an address stands for cannot be split, and a register allocator must be able to put
//! moves on any edge. So all the jumps of a function go through one *dispatch* block, and an address
//! is that of a *landing* block, which has the dispatch as its only predecessor.

use super::{BlockLabel, ENTRY, FunctionBuilder, Misuse, Progress, Result, SsaValue, SymbolRef};
use crate::{Block, Opcode, Operand, unit::Label};
use alloc::{collections::BTreeMap, format, vec::Vec};

#[derive(Debug, Default)]
pub(super) struct IndirectJumps {
    labels: BTreeMap<Label, Block>,
    dispatch: Option<BlockLabel>,
    /// Each block that jumps, and its address.
    jumps: Vec<(BlockLabel, SsaValue)>,
    /// The blocks that they may reach, each with its landing block once that is made.
    targets: BTreeMap<Block, Block>,
}

impl FunctionBuilder {
    /// Gives `block` a number by which [data](crate::unit::Address::Block) can name it, and gives the
    /// symbol for its [`address`](Self::address).
    pub fn label(&mut self, block: BlockLabel, label: Label) -> Result<SymbolRef> {
        self.owns(block.owner, "block")?;
        if *self.indirect.labels.entry(label).or_insert(block.block) != block.block {
            let message = format!("label {} stands for another block", label.0);
            return Err(self.misuse(Misuse::Redeclared, message));
        }
        Ok(SymbolRef { symbol: self.function.set_label(label, block.block), owner: self.owner })
    }

    /// Goes on at `address`, which must be that of a [label](Self::label) of one of `targets`.
    ///
    /// Where a function has several such jumps, each counts as able to reach the targets of all.
    pub fn indirect_jump(&mut self, address: SsaValue, targets: &[BlockLabel]) -> Result<()> {
        self.check_open()?;
        targets.iter().try_for_each(|&target| self.check_destination(target))?;
        if self.type_of(address)? != self.pointer_type() {
            return Err(self.misuse(Misuse::Operands, format!("{address} is no address")));
        }
        let dispatch = self.indirect.dispatch.unwrap_or_else(|| self.continuation());
        self.indirect.dispatch = Some(dispatch);
        self.indirect.jumps.push((self.current_block(), address));
        self.indirect.targets.extend(targets.iter().map(|target| (target.block, target.block)));
        self.note_use(address, None);
        self.jump(dispatch)
    }

    /// Fills the dispatch block and the landing blocks.
    pub(super) fn make_dispatch(&mut self) -> Result<()> {
        let Some(dispatch) = self.indirect.dispatch else { return Ok(()) };
        let mut targets = core::mem::take(&mut self.indirect.targets);
        let jumps = core::mem::take(&mut self.indirect.jumps);
        let mut address = jumps[0].1;
        if jumps.len() > 1 {
            self.blocks[dispatch.block.index()].origin = dispatch.block;
            self.funnel_phis(dispatch, |block| targets.contains_key(&block))?;
        }
        self.switch_to(dispatch)?;
        if jumps.len() > 1 {
            let phi = self.phi(self.register(address).exact_ty())?;
            jumps.into_iter().try_for_each(|(from, value)| self.add_incoming(phi, from, value))?;
            address = phi.value();
        }
        for (&target, landing) in &mut targets {
            let block = self.continuation();
            self.switch_to(block)?;
            self.blocks[block.block.index()].laid_before = Some(target);
            self.jump(BlockLabel { block: target, owner: self.owner })?;
            *landing = block.block;
        }
        self.append(dispatch.block, Opcode::G_BRINDIRECT, [Operand::from(address.reg)]);
        self.function.set_successors(dispatch.block, targets.values().copied());
        self.blocks[dispatch.block.index()].progress = Progress::Finished;
        self.indirect.targets = targets;
        Ok(())
    }

    /// Points each label at its landing block. No jump takes the address of a block that cannot be
    /// reached, so any other will do for that.
    pub(super) fn settle_labels(&mut self) {
        let IndirectJumps { labels, targets, .. } = &self.indirect;
        for (&label, block) in labels {
            let mut choices = targets.get(block).into_iter().chain([block]).copied();
            let placed = choices.find(|&block| self.function.has_block(block));
            self.function.set_label(label, placed.unwrap_or(ENTRY));
        }
    }
}
