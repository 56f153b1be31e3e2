//! The function as the combiner changes it.

use super::Function;
use gisel_ir::{
    Bank, CombineHost, DenormalMode, Flags, FloatFormat, Inst, NewInst, Operand, Position, Reg,
    RegFlags, Type,
};

impl CombineHost for Function {
    #[inline]
    fn as_function(&mut self) -> Option<&mut gisel_ir::Function> {
        Some(&mut self.ir)
    }

    fn begin_combining(&mut self) {
        self.drop_marks(RegFlags::KILL | RegFlags::DEAD);
    }

    fn new_typed_reg(&mut self, ty: Type, bank: Option<Bank>) -> Reg {
        self.ir.new_typed_reg(ty, bank)
    }

    fn insert_at(&mut self, at: Position, origin: Inst, new: &NewInst<'_>) -> Inst {
        self.ir.insert_at(at, origin, new)
    }

    fn erase(&mut self, inst: Inst) {
        self.ir.erase(inst);
    }

    fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        self.ir.set_operand(inst, index, operand);
    }

    fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.ir.set_flags(inst, flags);
    }

    fn add_wide_constant(&mut self, words: &[u64]) -> Option<u32> {
        self.ir.add_wide_constant(words)
    }

    fn add_shuffle_mask(&mut self, lanes: &[i32]) -> Option<u32> {
        self.ir.add_shuffle_mask(lanes)
    }

    fn denormal_mode(&self, format: FloatFormat) -> DenormalMode {
        DenormalMode::of(self, format)
    }
}
