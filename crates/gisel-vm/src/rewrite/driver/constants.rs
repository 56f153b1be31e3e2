//! The constants of each block, so that a rewrite can use one that is there already.

use crate::rewrite::tracked::Tracked;
use alloc::vec::Vec;
use gisel_ir::{Block, Function, Inst, Ir, Opcode, Operand};

/// A cache with one entry for each hash: a collision only costs a second constant. The sweep fills
/// it as it goes, so it need hold little more than a block's constants.
#[derive(Debug, Default)]
pub(super) struct ConstantCache(Vec<Option<Inst>>);

impl ConstantCache {
    /// Starts on a function. Debug values must not change which constants collide.
    pub(super) fn reset(&mut self, function: &Function) {
        self.0.clear();
        self.0.resize((function.num_regs() / 2 + 256).next_power_of_two(), None);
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
        Some((mix(mix(value).rotate_left(26) ^ place) >> 32) as usize & (self.0.len() - 1))
    }

    /// Remembers `inst`, if it is a constant.
    #[inline(always)]
    pub(super) fn add(&mut self, function: &Function, inst: Inst) {
        if let Some(entry) = self.entry(function, inst, function.block_of(inst)) {
            self.0[entry] = Some(inst);
        }
    }

    /// The same for one that the sweep has come to. An equal one before it serves more places.
    #[inline(always)]
    pub(super) fn add_unless_known(&mut self, function: &Function, inst: Inst) {
        let Some(entry) = self.entry(function, inst, function.block_of(inst)) else { return };
        let describe = |inst| (function.block_of(inst), function.operand(inst, 1));
        if self.0[entry].is_none_or(|known| describe(known) != describe(inst)) {
            self.0[entry] = Some(inst);
        }
    }

    /// A constant that is equal to the `planned` one, and earlier in the block of its `anchor`.
    #[inline]
    pub(super) fn twin(&self, tracked: &Tracked, planned: Inst, anchor: Inst) -> Option<Inst> {
        let (function, block) = (&tracked.function, tracked.function.block_of(anchor));
        let twin = self.0[self.entry(function, planned, block)?]?;
        let describe = |inst| {
            let result = function.registers()[function.operand(inst, 0)?.reg()?.index()];
            Some((function.operand(inst, 1), result.exact_ty(), result.bank(), result.class()))
        };
        let usable = !tracked.is_erased(twin) && function.block_of(twin) == block && twin != anchor;
        (usable && describe(twin) == describe(planned) && tracked.dominates(twin, anchor))
            .then_some(twin)
    }
}
