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
        let size = graph.nodes.len() - graph.debug_values.len();
        self.0.clear();
        self.0.resize((size + 256).next_power_of_two(), NONE);
        graph.constants.iter().for_each(|&inst| self.add(graph, inst));
    }

    #[inline(always)]
    fn entry(&self, graph: &Graph, inst: Inst) -> Option<usize> {
        let node = graph.node(inst);
        if !matches!(node.opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT) {
            return None;
        }
        let (value, bits) = match graph.operand(inst, 1)? {
            Operand::Int { value, bits } => (value as u64, bits),
            Operand::Float { bits, format } => (bits, !format.bits()),
            _ => return None,
        };
        let mix = |word: u64| word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = u64::from(bits) << 32 | u64::from(node.block.0);
        Some((mix(mix(value).rotate_left(26) ^ place) >> 32) as usize & (self.0.len() - 1))
    }

    /// Remembers `inst`, if it is a constant.
    #[inline(always)]
    pub(crate) fn add(&mut self, graph: &Graph, inst: Inst) {
        if let Some(entry) = self.entry(graph, inst) {
            self.0[entry] = inst.0;
        }
    }

    /// An earlier constant in the block of `inst` that is equal to it.
    #[inline]
    pub(crate) fn twin(&self, graph: &Graph, inst: Inst) -> Option<Inst> {
        let twin = some_inst(self.0[self.entry(graph, inst)?])?;
        let (old, new) = (graph.node(twin), graph.node(inst));
        let describe = |inst| {
            let value = graph.value(graph.operand(inst, 0)?.reg()?);
            Some((graph.operand(inst, 1), value.ty, value.bank, value.class))
        };
        let usable = !old.erased && old.block == new.block && old.rank < new.rank;
        (usable && describe(twin) == describe(inst)).then_some(twin)
    }
}
