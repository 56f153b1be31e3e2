//! The function as the combiner changes it.

use super::Function;
use gisel_ir::{
    Bank, CombineHost, DenormalMode, Flags, FloatFormat, Inst, NewInst, Operand, Position, Reg,
    RegFlags, Type,
};

impl CombineHost for Function {
    gisel_ir::delegate_ir! { ir:
        mut new_typed_reg(ty: Type, bank: Option<Bank>) -> Reg;
        mut insert_at(at: Position, origin: Inst, new: &NewInst<'_>) -> Inst;
        mut erase(inst: Inst);
        mut set_operand(inst: Inst, index: usize, operand: Operand);
        mut set_flags(inst: Inst, flags: Flags);
        mut add_wide_constant(words: &[u64]) -> Option<u32>;
        mut add_shuffle_mask(lanes: &[i32]) -> Option<u32>;
    }

    #[inline]
    fn as_function(&mut self) -> Option<&mut gisel_ir::Function> {
        Some(&mut self.ir)
    }

    fn begin_combining(&mut self) {
        self.drop_marks(RegFlags::KILL | RegFlags::DEAD);
    }

    fn denormal_mode(&self, format: FloatFormat) -> DenormalMode {
        DenormalMode::of(self, format)
    }
}
