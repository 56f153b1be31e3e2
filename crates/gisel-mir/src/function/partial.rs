//! What llc needs of a function that is only partly selected.

use super::Function;
use gisel_vm::{Inst, Ir, NewInst, Opcode, Operand, SubReg, Type};

impl Function {
    /// Such a function keeps its types, and llc refuses a `COPY` that changes one. Each becomes the
    /// generic cast that llc will turn back into a copy.
    pub(super) fn restore_casts(&mut self) {
        let copies: Vec<Inst> =
            self.insts().filter(|&inst| self.opcode(inst) == Opcode::COPY).collect();
        for copy in copies {
            let &[result @ Operand::Reg(to, written), source @ Operand::Reg(from, read)] =
                self.operand_list(copy)
            else {
                continue;
            };
            let whole = written.sub == SubReg::NONE && read.sub == SubReg::NONE;
            match (self.ty(to), self.ty(from)) {
                // A temporary would be measured by its class, which may be wider.
                (Type::NONE, ty) if whole => self.regs[to.index()].ty = ty,
                (ty, Type::NONE) if whole => self.regs[from.index()].ty = ty,
                (to, from) if whole && to != from => {
                    self.rebuild(copy, &NewInst::new(cast(to, from), &[result, source]));
                }
                _ => {}
            }
        }
    }
}

fn cast(to: Type, from: Type) -> Opcode {
    match (to.element().is_pointer(), from.element().is_pointer()) {
        (true, true) => Opcode::G_ADDRSPACE_CAST,
        (true, false) => Opcode::G_INTTOPTR,
        (false, true) => Opcode::G_PTRTOINT,
        _ if to.bits() < from.bits() => Opcode::G_TRUNC,
        _ if to.bits() > from.bits() => Opcode::G_ANYEXT,
        _ => Opcode::G_BITCAST,
    }
}
