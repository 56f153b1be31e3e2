//! The function as the selector sees it.

use super::Function;
use crate::names::traits;
use crate::text::Cursor;
use gisel_ir::{
    Class, Inst, Ir, NewInst, Opcode, Operand, Refusal, Reg, RegFlags, RegMerges, SelectHost,
};

impl Ir for Function {
    gisel_ir::delegate_ir!(ir);
}

const INVOKE: &str = "it has an `invoke`, and llc cannot resume such a function from MIR, which \
    does not record the calls that a landing pad serves";

impl SelectHost for Function {
    gisel_ir::delegate_ir! { ir:
        mut new_reg(class: Class) -> Reg;
        mut set_class(reg: Reg, class: Class);
    }

    #[inline(always)]
    fn remove(&mut self, inst: Inst) {
        self.ir.remove(inst);
    }

    fn admit(&self) -> Result<(), (Inst, Refusal)> {
        self.ir.admit()?;
        if !self.header.declaration.is_some_and(|id| self.module.ir.has_personality(id)) {
            return Ok(());
        }
        let label = self.insts().find(|&inst| self.opcode(inst) == Opcode::EH_LABEL);
        label.map_or(Ok(()), |label| Err((label, INVOKE.into())))
    }

    fn begin(&mut self) {
        self.drop_marks(RegFlags::KILL);
        self.ir.begin();
    }

    #[inline]
    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        self.output_traits |= self.names.traits(new.opcode);
        self.ir.insert(root, new);
    }

    #[inline(always)]
    fn replace(&mut self, root: Inst, new: &NewInst<'_>) {
        self.output_traits |= self.names.traits(new.opcode);
        self.ir.replace(root, new);
    }

    #[inline(always)]
    fn keep(&mut self, inst: Inst) {
        let traits = self.names.traits(self.opcode(inst));
        self.output_traits |= traits;
        if traits & traits::CALL_FRAME != 0 {
            let size = self.operand(inst, 0).and_then(Operand::imm).unwrap_or(0);
            self.changes.call_frame_size = self.changes.call_frame_size.max(size);
        } else if traits & traits::INLINE_ASM != 0 {
            self.note_inline_asm(inst);
        } else if traits & traits::GENERIC != 0 {
            self.note_constant_inputs(inst);
        }
    }

    fn record_call_frame_size(&mut self) {
        self.ir.record_call_frame_size();
    }

    fn finish(&mut self, merges: &RegMerges) {
        self.ir.define_entry_values();
        self.changes.selected = self.output_traits & traits::GENERIC == 0 && !merges.is_partial();
        if self.output_traits & traits::DEBUG != 0 {
            self.ir.repair_debug_values(self.changes.selected);
        }
        if !self.changes.selected {
            self.restore_constants();
            self.classify_inputs();
            self.shield_copies();
        }
        // The selector takes a generic opcode that its table lacks for the target's, and so does not
        // know that types still matter.
        let retypes = |result| self.exact_ty(result) != self.exact_ty(merges.resolve(result));
        if self.changes.selected || !merges.merged().any(retypes) {
            self.ir.merge_copies(merges);
        }
    }
}

/// The bit of an inline assembly's second operand that asks for an aligned stack.
const ALIGN_STACK: i64 = 2;

impl Function {
    #[cold]
    fn note_inline_asm(&mut self, inst: Inst) {
        let extra = match self.operand(inst, 1) {
            Some(Operand::Opaque(id)) => self.pools.opaque.get(id as usize).and_then(|&text| {
                let is_named = text.of(&self.text).split(' ').any(|word| word == "alignstack");
                let number = Cursor::within(&self.text, text).digits();
                number.map(|extra| extra as i64).or(is_named.then_some(ALIGN_STACK))
            }),
            operand => operand.and_then(Operand::imm),
        };
        if extra.is_some_and(|extra| extra & ALIGN_STACK != 0) {
            self.output_traits |= traits::CALL;
        }
    }
}
