//! Keeps debug values true once the instructions that computed them are gone.

use super::Function;
use crate::{Inst, Ir, Opcode, Operand, PhysReg, Properties, Reg, RegMode, SubReg};

/// How many removed copies a value is followed through.
const MAX_STEPS: usize = 16;

impl Function {
    /// Points each debug value whose register is no longer defined at the constant, frame object
    /// or register that it was a copy of, or else at `$noreg`. After selection, a register
    /// `needs_class` to be of use.
    pub fn repair_debug_values(&mut self, needs_class: bool) {
        for inst in (0..self.insts.len() as u32).map(Inst) {
            if self.opcode(inst).is_debug() && self.is_placed(inst) {
                self.salvage_operands(inst, needs_class);
            }
        }
    }

    /// The same for one debug value.
    fn salvage_operands(&mut self, inst: Inst, needs_class: bool) {
        let opcode = self.opcode(inst);
        // Such a value is the variable's address, and LLVM would take a constant for its contents.
        let indirect = opcode == Opcode::DBG_VALUE
            && self.operand(inst, 1).is_some_and(|offset| offset.imm().is_some());
        for index in 0..self.num_operands(inst) {
            let Operand::Reg(reg, mode) = self.operand_list(inst)[index] else { continue };
            if self.is_available(reg, needs_class) {
                continue;
            }
            let salvaged = self.salvage(reg, needs_class).filter(|value| match value {
                _ if mode.sub != SubReg::NONE => false,
                Operand::Reg(..) => true,
                Operand::Symbol { .. } => opcode != Opcode::DBG_PHI,
                _ => !indirect && opcode != Opcode::DBG_PHI,
            });
            self.set_operand(inst, index, salvaged.unwrap_or(PhysReg::NONE.into()));
        }
    }

    /// The instruction, in a block or not, that still has `reg` as a result.
    fn last_def(&self, reg: Reg) -> Option<Inst> {
        let defines = |operand: Operand| operand.is_def() && operand.reg() == Some(reg);
        self.def(reg).filter(|&def| self.operands(def).any(defines))
    }

    fn is_available(&self, reg: Reg, needs_class: bool) -> bool {
        self.last_def(reg).is_some_and(|def| self.is_placed(def))
            && (!needs_class || self.class(reg).is_some())
    }

    fn salvage(&self, mut reg: Reg, needs_class: bool) -> Option<Operand> {
        for _ in 0..MAX_STEPS {
            let def = self.last_def(reg)?;
            let opcode = self.opcode(def);
            reg = match (opcode, self.operand(def, 1)?) {
                (Opcode::G_CONSTANT, Operand::Int { value, bits: 1 }) => {
                    return Some(Operand::Imm(value & 1));
                }
                (Opcode::G_CONSTANT, Operand::Int { value, bits: ..=64 }) => {
                    return Some(Operand::Imm(value));
                }
                (Opcode::G_CONSTANT | Opcode::G_FCONSTANT | Opcode::G_FRAME_INDEX, value) => {
                    return Some(value);
                }
                (_, Operand::Reg(source, RegMode { sub: SubReg::NONE, .. }))
                    if self.keeps_bits(opcode, reg, source) =>
                {
                    source
                }
                _ => return None,
            };
            if self.is_available(reg, needs_class) {
                return Some(reg.into());
            }
        }
        None
    }

    fn keeps_bits(&self, opcode: Opcode, result: Reg, source: Reg) -> bool {
        let (result, source) = (self.ty(result), self.ty(source));
        let cast = matches!(opcode, Opcode::G_PTRTOINT | Opcode::G_INTTOPTR | Opcode::G_BITCAST);
        let copy =
            opcode == Opcode::COPY || self.target().properties(opcode).contains(Properties::HINT);
        (copy && result == source)
            || ((copy || cast)
                && result.bits() == source.bits()
                && !result.is_vector()
                && !source.is_vector())
    }
}
