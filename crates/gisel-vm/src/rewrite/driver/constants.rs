//! The constants of each block, so that a rewrite can use one that is there already.

use crate::rewrite::tracked::Tracked;
use alloc::vec::Vec;
use core::{iter::successors, mem};
use gisel_ir::{Block, Function, Inst, Ir, Opcode, Operand, Reg, Register};

#[derive(Debug, Default)]
pub(super) struct ConstantCache {
    /// One entry for each hash: a collision only costs a second constant. Each is the complement of the
    /// number of an instruction, so that 0 is none and clearing is quick.
    entries: Vec<u32>,
    /// By block: whether its constants have been entered. Most blocks are never asked about.
    is_entered: Vec<bool>,
}

/// The operand of a constant.
#[inline(always)]
pub(super) fn value(function: &Function, inst: Inst) -> Option<Operand> {
    let is_constant = matches!(function.opcode(inst), Opcode::G_CONSTANT | Opcode::G_FCONSTANT);
    is_constant.then(|| function.operand(inst, 1))?
}

impl ConstantCache {
    /// Starts on a function. Debug values must not change which constants collide.
    pub(super) fn reset(&mut self, function: &Function) {
        self.entries.clear();
        self.entries.resize((function.num_regs() / 8 + 256).next_power_of_two(), 0);
        self.is_entered.clear();
        self.is_entered.resize(function.num_blocks(), false);
    }

    #[inline(always)]
    fn entry(&self, value: Operand, block: Block) -> Option<usize> {
        let (value, bits) = match value {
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
        if let Some(entry) =
            value(function, inst).and_then(|it| self.entry(it, function.block_of(inst)))
        {
            self.entries[entry] = !inst.0;
        }
    }

    /// Goes from last to first, since of equal constants the first serves most places.
    fn enter_block(&mut self, function: &Function, block: Block) {
        if !mem::replace(&mut self.is_entered[block.index()], true) {
            successors(function.last_inst(block), |&inst| function.prev_inst(inst))
                .for_each(|inst| self.add(function, inst));
        }
    }

    /// A register that is `like` that and holds `value`, from earlier in the block of `anchor`.
    #[inline]
    pub(super) fn find(
        &mut self,
        tracked: &Tracked,
        value: Operand,
        like: Register,
        anchor: Inst,
    ) -> Option<Reg> {
        let (function, block) = (&tracked.function, tracked.function.block_of(anchor));
        let entry = self.entry(value, block)?;
        self.enter_block(function, block);
        let twin = Some(self.entries[entry]).filter(|&it| it != 0).map(|it| Inst(!it))?;
        let &[Operand::Reg(result, _), own, ..] = function.operand_list(twin) else { return None };
        let describe = |it: Register| (it.exact_ty(), it.bank(), it.class());
        let usable = !tracked.is_erased(twin) && function.block_of(twin) == block && twin != anchor;
        let is_equal =
            own == value && describe(function.registers()[result.index()]) == describe(like);
        (usable && is_equal && tracked.dominates(twin, anchor)).then_some(result)
    }
}
