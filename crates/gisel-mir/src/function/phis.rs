//! Phis whose inputs are in another bank.
//!
//! LLVM's bank assignment leaves these, and after selection each input becomes a plain copy. No
//! plain copy joins registers of different widths, so such a one is made here, for the table to
//! select.

use super::Function;
use crate::names::Home;
use gisel_vm::{Bank, Class, Inst, Ir, NewInst, Opcode, Operand, Query, Reg, Type};

impl Function {
    pub(super) fn spell_out_phi_copies(&mut self) {
        for block in 0..self.blocks.len() {
            let mut at = self.blocks[block].first;
            while let Some(data) = self.insts.get(at as usize)
                && data.opcode == Opcode::G_PHI
            {
                let phi = Inst(std::mem::replace(&mut at, data.next));
                if !self.mixes_banks(phi) {
                    continue;
                }
                for index in (1..self.num_operands(phi)).step_by(2) {
                    if let Some(copy) = self.copy_for_input(phi, index) {
                        self.operand_list_mut(phi)[index] = copy.into();
                        self.insts[phi.index()].pristine = false;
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

    /// The class that holds a value of this type in this bank.
    pub(super) fn default_class(&self, bank: Bank, ty: Type) -> Option<Class> {
        let mut defaults = self.target().description().default_classes.iter();
        Some(defaults.find(|it| it.bank == bank && ty.bits() <= it.bits.into())?.class)
    }

    fn register_bits(&self, bank: Bank, ty: Type) -> Option<u32> {
        self.target().class_bits(self.default_class(bank, ty)?)
    }

    /// Copies an input to the phi's bank if that is needed. The copy follows the input's definition,
    /// as the end of a block is not reached on the way to a landing pad.
    #[cold]
    fn copy_for_input(&mut self, phi: Inst, index: usize) -> Option<Reg> {
        let (result, input) = (self.reg(phi, 0)?, self.reg(phi, index)?);
        let (to, from, ty) = (self.bank(result)?, self.bank(input)?, self.ty(result));
        if to == from || self.register_bits(to, ty) == self.register_bits(from, ty) {
            return None;
        }
        let def = self.def(input)?;
        let block = self.block_of(def);
        let after = |inst: &Inst| {
            let next = self.insts[inst.index()].next;
            self.insts.get(next as usize).map(|_| Inst(next))
        };
        let heads_block = |&inst: &Inst| {
            matches!(self.opcode(inst), Opcode::G_PHI | Opcode::PHI | Opcode::EH_LABEL)
        };
        let next = std::iter::successors(after(&def), after).find(|inst| !heads_block(inst));

        let copied = self.add_reg(ty, Home::Bank(to));
        let operands = [Operand::def(copied), input.into()];
        let copy = self.build(&NewInst::new(Opcode::COPY, &operands), Some(def));
        self.link(copy, block, next);
        Some(copied)
    }
}
