//! The function as selection and rewriting change it.

use super::{Function, Register};
use crate::{
    Bank, Class, CombineHost, DenormalMode, Flags, FloatFormat, Inst, Ir, Kind, NewInst, Opcode,
    Operand, Position, Query, Refusal, Reg, RegFlags, RegMerges, SelectHost, Type,
};
use alloc::format;
use core::iter::successors;

impl CombineHost for Function {
    #[inline]
    fn as_function(&mut self) -> Option<&mut Function> {
        Some(self)
    }

    fn begin_combining(&mut self) {
        self.drop_reg_flags(RegFlags::KILL | RegFlags::DEAD);
    }

    fn new_typed_reg(&mut self, ty: Type, bank: Option<Bank>) -> Reg {
        self.add_reg(Register::new(ty).in_bank(bank))
    }

    fn insert_at(&mut self, at: Position, origin: Inst, new: &NewInst<'_>) -> Inst {
        self.insert_new(new, at, origin)
    }

    fn erase(&mut self, inst: Inst) {
        self.unlink(inst);
    }

    fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        Function::set_operand(self, inst, index, operand);
    }

    fn set_flags(&mut self, inst: Inst, flags: Flags) {
        Function::set_flags(self, inst, flags);
    }

    fn add_wide_constant(&mut self, words: &[u64]) -> Option<u32> {
        Some(self.intern_wide_constant(words))
    }

    fn add_shuffle_mask(&mut self, lanes: &[i32]) -> Option<u32> {
        Some(self.intern_shuffle_mask(lanes))
    }

    fn denormal_mode(&self, format: FloatFormat) -> DenormalMode {
        DenormalMode::of(self, format)
    }
}

impl SelectHost for Function {
    fn admit(&self) -> Result<(), (Inst, Refusal)> {
        if !self.has_unusual_floats() {
            return Ok(());
        }
        let found = self.insts().find_map(|inst| Some((inst, self.unusual_float(inst)?)));
        found.map_or(Ok(()), |(inst, ty)| {
            let other = ty.with_kind(Kind::Float);
            Err((
                inst,
                format!("it computes with {ty}, which rules do not tell from {other}").into(),
            ))
        })
    }

    /// The selector counts the few uses that it needs more cheaply than lists could be kept.
    fn begin(&mut self) {
        self.stop_tracking_uses();
        self.spell_out_phi_copies();
    }

    #[inline]
    fn new_reg(&mut self, class: Class) -> Reg {
        self.has_fresh_regs = true;
        self.add_reg(Register::new(Type::NONE).in_class(class, &self.target))
    }

    #[inline]
    fn set_class(&mut self, reg: Reg, class: Class) {
        if let Some(data) = self.regs.get_mut(reg.index()) {
            data.class = class.0;
        }
    }

    #[inline]
    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        self.insert_new(new, Position::Before(root), root);
    }

    #[inline(always)]
    fn remove(&mut self, inst: Inst) {
        self.unlink(inst);
    }

    #[inline(always)]
    fn replace(&mut self, root: Inst, new: &NewInst<'_>) {
        self.overwrite(root, new);
        if self.has_fresh_regs {
            self.define_fresh_regs(root);
        }
    }

    #[inline(always)]
    fn keep(&mut self, _: Inst) {}

    fn record_call_frame_size(&mut self) {
        self.records_call_frame_size = true;
    }

    fn finish(&mut self, merges: &RegMerges) {
        self.define_entry_values();
        self.repair_debug_values(!merges.is_partial());
        self.merge_copies(merges);
    }
}

impl Function {
    #[inline(never)]
    fn define_fresh_regs(&mut self, inst: Inst) {
        self.has_fresh_regs = false;
        self.enter_operands(inst);
    }

    /// Removes the copies that `merges` names, and renames their results.
    pub fn merge_copies(&mut self, merges: &RegMerges) {
        if merges.is_empty() {
            return;
        }
        self.stop_tracking_uses();
        for result in merges.merged() {
            self.def(result).into_iter().for_each(|copy| self.unlink(copy));
        }
        merges.rename(&mut self.operands);
    }

    /// Bank assignment may leave a phi with inputs in another bank, and after selection each input
    /// becomes a plain copy. No plain copy joins registers of different widths, so such a one is made
    /// here, for the table to select.
    fn spell_out_phi_copies(&mut self) {
        for block in 0..self.blocks.len() {
            let mut at = self.blocks[block].first;
            while let Some(data) = self.insts.get(at as usize)
                && data.opcode == Opcode::G_PHI
            {
                let phi = Inst(core::mem::replace(&mut at, data.next));
                if !self.mixes_banks(phi) {
                    continue;
                }
                for index in (1..self.num_operands(phi)).step_by(2) {
                    if let Some(copy) = self.copy_for_input(phi, index) {
                        self.set_operand(phi, index, copy.into());
                    }
                }
            }
        }
    }

    #[inline]
    fn mixes_banks(&self, phi: Inst) -> bool {
        let bank = |operand: &Operand| self.bank(operand.reg()?);
        self.operand_list(phi).split_first().is_some_and(|(result, inputs)| {
            inputs.chunks_exact(2).any(|pair| bank(&pair[0]) != bank(result))
        })
    }

    /// Copies an input to the phi's bank if that is needed. The copy follows the input's definition,
    /// as the end of a block is not reached on the way to a landing pad.
    #[cold]
    fn copy_for_input(&mut self, phi: Inst, index: usize) -> Option<Reg> {
        let (result, input) = (self.reg(phi, 0)?, self.reg(phi, index)?);
        let (to, from, ty) = (self.bank(result)?, self.bank(input)?, self.exact_ty(result));
        let register_bits = |bank| self.target.class_bits(self.target.default_class(bank, ty)?);
        if to == from || register_bits(to) == register_bits(from) {
            return None;
        }
        let def = self.def(input)?;
        let heads_block =
            |&inst: &Inst| self.opcode(inst).is_phi() || self.opcode(inst) == Opcode::EH_LABEL;
        let following = successors(self.next_inst(def), |&inst| self.next_inst(inst));
        let after = following.take_while(heads_block).last().unwrap_or(def);

        let copied = self.add_reg(Register::new(ty).in_bank(Some(to)));
        let operands = [Operand::def(copied), input.into()];
        self.insert_new(&NewInst::new(Opcode::COPY, &operands), Position::After(after), def);
        Some(copied)
    }
}
