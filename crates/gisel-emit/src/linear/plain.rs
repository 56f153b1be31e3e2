//! The short way for most instructions: those that ask nothing of their registers but perhaps a tie.

use super::insts::{Building, Fault};
use super::{Kind, Slot};
use gisel_bytecode::emission::Mnemonic;
use gisel_ir::{Block, Inst, Ir, Operand, OperandDesc, RegFlags, SubReg};
use regalloc2::Operand as Constraint;

impl Building<'_> {
    /// Adds `inst` to the node that is being built, if it is plain, and says whether it is.
    #[inline]
    pub(super) fn plain_inst(&mut self, block: Block, inst: Inst) -> Result<bool, Fault> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        let Some(described) = self.machine.plain_operands(opcode) else { return Ok(false) };
        let all = function.operand_list(inst);
        let Some((explicit, implicit)) = all.split_at_checked(described.len()) else {
            return Ok(false);
        };
        let mut flags = (false, false);
        for operand in implicit {
            match *operand {
                Operand::PhysReg(reg, mode) if Some(reg) == self.machine.records.flags => {
                    flags = (flags.0 || !mode.is_def(), flags.1 || mode.is_def());
                }
                _ => return Ok(false),
            }
        }
        let (first_operand, first_slot) = (self.linear.operands.len(), self.linear.slots.len());
        let is_swapped = self.had_best_commute(block, opcode, explicit, described);
        for (at, desc) in described.iter().enumerate() {
            let operand = explicit[if is_swapped && at > 0 { 3 - at } else { at }];
            let Some(slot) = self.plain_operand(block, operand, desc, first_slot)? else {
                self.linear.operands.truncate(first_operand);
                self.linear.slots.truncate(first_slot);
                return Ok(false);
            };
            self.linear.slots.push(slot);
        }
        self.push_op(Kind::Emit(Mnemonic::Inst { opcode }), first_slot, flags);
        Ok(true)
    }

    #[inline]
    fn plain_operand(
        &mut self,
        block: Block,
        operand: Operand,
        desc: &OperandDesc,
        first_slot: usize,
    ) -> Result<Option<Slot>, Fault> {
        Ok(match (operand, desc.class) {
            (Operand::Reg(reg, mode), Some(class))
                if mode.sub == SubReg::NONE && !mode.flags.contains(RegFlags::IMPLICIT) =>
            {
                let (Ok((value, own)), true) =
                    (self.value(reg), self.machine.class(class).is_some())
                else {
                    return Ok(None);
                };
                if own != class && self.note_class(class)? != value.class() {
                    return Ok(None);
                }
                let constraint =
                    if mode.is_def() { Constraint::reg_def } else { Constraint::reg_use };
                let number = self.push_operand(constraint(value));
                if let Some(tied_to) = desc.tied_to {
                    let Slot::Allocated(result, _) =
                        self.linear.slots[first_slot + usize::from(tied_to)]
                    else {
                        return Ok(None);
                    };
                    let result = &mut self.linear.operands
                        [self.node.operands.start as usize + usize::from(result)];
                    *result = Constraint::reg_reuse_def(result.vreg(), number.into());
                }
                Some(Slot::Allocated(number, class))
            }
            (Operand::PhysReg(reg, mode), _) => {
                let is_plain = mode == gisel_ir::RegMode::USE && desc.tied_to.is_none();
                let is_reserved =
                    self.machine.home(reg).is_none() && Some(reg) != self.machine.records.flags;
                (is_plain && is_reserved).then_some(Slot::Known(reg.into()))
            }
            (Operand::Reg(..) | Operand::Opaque(_), _) => None,
            (Operand::Block(to), _) => Some(Slot::Block(self.entered(block, to)?)),
            _ => Some(self.constant(operand)?),
        })
    }
}
