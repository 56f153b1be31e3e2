//! The constants of each block, so that a rewrite can use one that is there already.

use super::{Graph, NONE, some_inst};
use alloc::vec::Vec;
use gisel_vm::{Inst, Ir, Opcode, Operand};

/// A cache with one entry for each hash: a collision only costs a second constant.
#[derive(Debug, Default)]
pub(crate) struct ConstantCache(Vec<u32>);

impl ConstantCache {
    /// Starts on a function. Debug values must not change which constants collide.
    pub(crate) fn reset(&mut self, graph: &Graph) {
        self.0.clear();
        self.0.resize((graph.size + 256).next_power_of_two(), NONE);
    }

    fn entry(&self, graph: &Graph, inst: Inst) -> Option<usize> {
        let node = graph.node(inst);
        if !matches!(node.opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT) {
            return None;
        }
        let (value, bits) = match *graph.operands_of(inst) {
            [Operand::Reg(..), Operand::Int { value, bits }] => (value as u64, bits),
            [Operand::Reg(..), Operand::Float { bits, format }] => (bits, !format.bits()),
            _ => return None,
        };
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let hash = [value, bits.into(), node.block.0.into()].into_iter().fold(0, mix);
        Some((hash >> 32) as usize & (self.0.len() - 1))
    }

    /// Remembers `inst`, if it is a constant.
    #[inline]
    pub(crate) fn add(&mut self, graph: &Graph, inst: Inst) {
        if matches!(graph.opcode(inst), Opcode::G_CONSTANT | Opcode::G_FCONSTANT)
            && let Some(entry) = self.entry(graph, inst)
        {
            self.0[entry] = inst.0;
        }
    }

    /// A constant in the block of `inst` that is equal to it.
    pub(crate) fn twin(&self, graph: &Graph, inst: Inst) -> Option<Inst> {
        let twin = some_inst(self.0[self.entry(graph, inst)?])?;
        let describe = |inst| {
            let value = graph.value(graph.operand(inst, 0)?.reg()?);
            Some((graph.block_of(inst), graph.operand(inst, 1), value.ty, value.bank, value.class))
        };
        (!graph.node(twin).erased && describe(twin) == describe(inst)).then_some(twin)
    }
}
