//! What layout must know of blocks: which are rarely run, and which have their addresses taken.

use super::Function;
use crate::{Block, Symbol, SymbolKind, unit::Label};
use alloc::{format, vec::Vec};

/// A block whose address is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AddressedBlock {
    /// The number by which data names it.
    pub label: Label,
    /// The operand that names it.
    pub symbol: Symbol,
    /// The block.
    pub block: Block,
}

#[derive(Clone, Default)]
pub(super) struct BlockNotes {
    /// In the order of their symbols.
    addressed: Vec<AddressedBlock>,
    /// By block. One past the end is not cold.
    cold: Vec<bool>,
}

impl BlockNotes {
    pub(super) fn clear(&mut self) {
        self.addressed.clear();
        self.cold.clear();
    }
}

impl Function {
    /// The blocks whose addresses are taken, by an operand or by data.
    pub fn addressed_blocks(&self) -> &[AddressedBlock] {
        &self.block_notes.addressed
    }

    /// The block that an operand of the kind [`SymbolKind::BlockAddress`] names.
    pub fn addressed_block(&self, symbol: Symbol) -> Option<Block> {
        let all = self.addressed_blocks();
        let at = all.binary_search_by_key(&symbol.id, |it| it.symbol.id).ok()?;
        (symbol.kind == SymbolKind::BlockAddress).then_some(all[at].block)
    }

    /// Says that `label` stands for `block`, and gives the operand for its address.
    pub fn set_label(&mut self, label: Label, block: Block) -> Symbol {
        let text = format!("blockaddress(@{:?}, %ir-block.label{})", self.name(), label.0);
        let symbol = self.named_symbol(SymbolKind::BlockAddress, &text);
        let (all, new) = (&mut self.block_notes.addressed, AddressedBlock { label, symbol, block });
        match all.binary_search_by_key(&symbol.id, |it| it.symbol.id) {
            Ok(at) => all[at] = new,
            Err(at) => all.insert(at, new),
        }
        symbol
    }

    /// Whether `block` is rarely run, and so belongs out of the way of the others.
    #[inline]
    pub fn is_cold(&self, block: Block) -> bool {
        self.block_notes.cold.get(block.index()) == Some(&true)
    }

    /// Says that `block` is rarely run.
    pub fn set_cold(&mut self, block: Block) {
        let cold = &mut self.block_notes.cold;
        cold.resize(cold.len().max(block.index() + 1), false);
        cold[block.index()] = true;
    }
}
