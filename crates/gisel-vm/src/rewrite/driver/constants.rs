//! The constants of each block, so that a rewrite can use one that is there already.

use crate::rewrite::tracked::Tracked;
use alloc::vec::Vec;
use core::{iter::successors, mem};
use gisel_ir::{Block, Function, Inst, Ir, Opcode, Operand};

#[derive(Debug, Default)]
pub(super) struct ConstantCache {
    /// One entry for each hash: a collision only costs a second constant.
    entries: Vec<Option<Inst>>,
    /// By block: whether its constants have been entered. Most blocks are never asked about.
    is_entered: Vec<bool>,
}

impl ConstantCache {
    /// Starts on a function. Debug values must not change which constants collide.
    pub(super) fn reset(&mut self, function: &Function) {
        self.entries.clear();
        self.entries.resize((function.num_regs() / 8 + 256).next_power_of_two(), None);
        self.is_entered.clear();
        self.is_entered.resize(function.num_blocks(), false);
    }

    #[inline(always)]
    fn entry(&self, function: &Function, inst: Inst, block: Block) -> Option<usize> {
        if !matches!(function.opcode(inst), Opcode::G_CONSTANT | Opcode::G_FCONSTANT) {
            return None;
        }
        let (value, bits) = match function.operand(inst, 1)? {
            Operand::Int { value, bits } => (value as u64, bits),
            Operand::Float { bits, format } => (bits, !format.bits()),
            _ => return None,
        };
        let mix = |word: u64| word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = u64::from(bits) << 32 | u64::from(block.0);
        Some((mix(mix(value).rotate_left(26) ^ place) >> 32) as usize & (self.entries.len() - 1))
    }

    /// Remembers `inst`, if it is a constant.
    #[inline(always)]
    pub(super) fn add(&mut self, function: &Function, inst: Inst) {
        if let Some(entry) = self.entry(function, inst, function.block_of(inst)) {
            self.entries[entry] = Some(inst);
        }
    }

    /// Goes from last to first, since of equal constants the first serves most places.
    fn enter_block(&mut self, function: &Function, block: Block) {
        if !mem::replace(&mut self.is_entered[block.index()], true) {
            successors(function.last_inst(block), |&inst| function.prev_inst(inst))
                .for_each(|inst| self.add(function, inst));
        }
    }

    /// A constant that is equal to the `planned` one, and earlier in the block of its `anchor`.
    #[inline]
    pub(super) fn twin(&mut self, tracked: &Tracked, planned: Inst, anchor: Inst) -> Option<Inst> {
        let (function, block) = (&tracked.function, tracked.function.block_of(anchor));
        let entry = self.entry(function, planned, block)?;
        self.enter_block(function, block);
        let twin = self.entries[entry]?;
        let describe = |inst| {
            let result = function.registers()[function.operand(inst, 0)?.reg()?.index()];
            Some((function.operand(inst, 1), result.exact_ty(), result.bank(), result.class()))
        };
        let usable = !tracked.is_erased(twin) && function.block_of(twin) == block && twin != anchor;
        (usable && describe(twin) == describe(planned) && tracked.dominates(twin, anchor))
            .then_some(twin)
    }
}
