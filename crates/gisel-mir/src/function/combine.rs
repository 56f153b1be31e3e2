//! The function as the combiner changes it.

use super::Function;
use crate::names::Home;
use gisel_combine::{CombineHost, DenormalMode, Position};
use gisel_vm::{Bank, Flags, FloatFormat, Inst, Ir, NewInst, Operand, Reg, Type};

impl CombineHost for Function {
    #[inline]
    fn operand_pool(&self) -> Option<(&[Operand], impl Fn(Inst) -> usize)> {
        Some((&self.operands, |inst: Inst| self.insts[inst.index()].first_operand as usize))
    }

    #[inline]
    fn new_typed_reg(&mut self, ty: Type, bank: Option<Bank>) -> Reg {
        self.add_reg(ty, bank.map_or(Home::None, Home::Bank))
    }

    #[inline]
    fn insert_at(&mut self, at: Position, origin: Inst, new: &NewInst<'_>) -> Inst {
        let (anchor, next) = match at {
            Position::Before(anchor) => (anchor, Some(anchor)),
            Position::After(anchor) => (anchor, self.next_inst(anchor)),
        };
        let inst = self.build(new, Some(origin));
        self.link(inst, self.block_of(anchor), next);
        inst
    }

    #[inline]
    fn erase(&mut self, inst: Inst) {
        self.unlink(inst);
    }

    #[inline]
    fn replace_inst(&mut self, old: Inst, new: &NewInst<'_>) -> Inst {
        self.rebuild(old, new);
        self.note_defs(old);
        old
    }

    #[inline]
    fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        self.operand_list_mut(inst)[index] = operand;
    }

    fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.insts[inst.index()].flags = flags;
    }

    fn add_wide_constant(&mut self, words: &[u64]) -> Option<u32> {
        Some(self.pools.wide.add(words))
    }

    fn add_shuffle_mask(&mut self, lanes: &[i32]) -> Option<u32> {
        Some(self.pools.masks.add(lanes))
    }

    fn denormal_mode(&self, format: FloatFormat) -> DenormalMode {
        let own = (format == FloatFormat::Single).then(|| self.attribute("denormal-fp-math-f32"));
        let Some(modes) = own.flatten().or_else(|| self.attribute("denormal-fp-math")) else {
            // After LLVM 22 one attribute with arguments stands for both, where they are not IEEE's.
            return self
                .attribute("denormal_fpenv")
                .map_or(DenormalMode::Ieee, |_| DenormalMode::Other);
        };
        // The mode of results comes first, and then that of inputs if it differs.
        modes.split(',').fold(DenormalMode::Ieee, |both, mode| match (both, mode) {
            (_, "" | "ieee") => both,
            (DenormalMode::Ieee | DenormalMode::PreserveSign, "preserve-sign") => {
                DenormalMode::PreserveSign
            }
            _ => DenormalMode::Other,
        })
    }

    fn repair_debug_value(&mut self, inst: Inst) {
        self.salvage_operands(inst);
    }

    fn finish_combining(&mut self) {
        self.drop_kills();
    }
}
