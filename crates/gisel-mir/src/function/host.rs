//! The function as the selector sees it.

use super::{Function, link};
use crate::names::{Home, traits};
use crate::text::Cursor;
use gisel_vm::{
    Bank, Block, Class, Flags, Inst, Ir, MemAccess, NewInst, Opcode, Operand, Refusal, Reg,
    RegMerges, SelectHost, Type,
};

impl Ir for Function {
    #[inline]
    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.layout.iter().copied()
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.successors[self.blocks[block.index()].successors.range()].iter().copied()
    }

    #[inline]
    fn last_inst(&self, block: Block) -> Option<Inst> {
        link(self.blocks[block.index()].last)
    }

    #[inline]
    fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        link(self.insts[inst.index()].prev)
    }

    #[inline]
    fn block_of(&self, inst: Inst) -> Block {
        Block(self.insts[inst.index()].block)
    }

    #[inline]
    fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.index()].opcode
    }

    #[inline]
    fn num_operands(&self, inst: Inst) -> usize {
        self.insts[inst.index()].operand_count as usize
    }

    #[inline(always)]
    fn operand(&self, inst: Inst, index: usize) -> Option<Operand> {
        let data = &self.insts[inst.index()];
        if index >= data.operand_count as usize {
            return None;
        }
        self.operands.get(data.first_operand as usize + index).copied()
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Operand> {
        self.operand_list(inst).iter().copied()
    }

    #[inline]
    fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst.index()].flags
    }

    #[inline(always)]
    fn memory(&self, inst: Inst, index: usize) -> Option<MemAccess> {
        let data = &self.insts[inst.index()];
        (index < data.access_count.into())
            .then(|| self.accesses[data.first_access as usize + index].facts)
    }

    #[inline]
    fn num_regs(&self) -> usize {
        self.regs.len()
    }

    #[inline]
    fn def(&self, reg: Reg) -> Option<Inst> {
        link(self.regs.get(reg.index())?.def)
    }

    #[inline]
    fn ty(&self, reg: Reg) -> Type {
        self.regs.get(reg.index()).map_or(Type::NONE, |data| data.ty)
    }

    #[inline]
    fn bank(&self, reg: Reg) -> Option<Bank> {
        self.regs.get(reg.index())?.bank()
    }

    #[inline]
    fn class(&self, reg: Reg) -> Option<Class> {
        self.regs.get(reg.index())?.class()
    }

    fn wide_constant(&self, id: u32) -> &[u64] {
        self.pools.wide.get(id)
    }

    fn shuffle_mask(&self, id: u32) -> &[i32] {
        self.pools.masks.get(id)
    }
}

const INVOKE: &str = "it has an `invoke`, and llc cannot resume such a function from MIR, which \
    does not record the calls that a landing pad serves";

impl SelectHost for Function {
    fn admit(&self) -> Result<(), (Inst, Refusal)> {
        if !self.header.declaration.is_some_and(|id| self.module.has_personality(id)) {
            return Ok(());
        }
        let label = self.insts().find(|&inst| self.opcode(inst) == Opcode::EH_LABEL);
        label.map_or(Ok(()), |label| Err((label, INVOKE.into())))
    }

    fn begin(&mut self) {
        self.drop_kills();
        self.spell_out_phi_copies();
    }

    #[inline]
    fn new_reg(&mut self, class: Class) -> Reg {
        self.has_fresh_regs = true;
        self.add_reg(Type::NONE, Home::Class(class))
    }

    #[inline]
    fn set_class(&mut self, reg: Reg, class: Class) {
        if let Some(data) = self.regs.get_mut(reg.index()) {
            data.class = class.0;
        }
    }

    #[inline]
    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        self.output_traits |= self.names.traits(new.opcode);
        let inst = self.build(new, Some(root));
        self.link(inst, self.block_of(root), Some(root));
    }

    #[inline]
    fn remove(&mut self, inst: Inst) {
        self.unlink(inst);
    }

    #[inline(always)]
    fn replace(&mut self, root: Inst, new: &NewInst<'_>) {
        self.output_traits |= self.names.traits(new.opcode);
        self.rebuild(root, new);
        if self.has_fresh_regs {
            self.note_fresh_defs(root);
        }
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

    fn finish(&mut self, merges: &RegMerges) {
        self.link_entry_values();
        self.changes.selected = self.output_traits & traits::GENERIC == 0 && !merges.is_partial();
        if self.output_traits & traits::DEBUG != 0 {
            self.repair_debug_values();
        }
        if !self.changes.selected {
            self.restore_constants();
            self.classify_wholes();
            self.shield_copies();
        }
        // The selector takes a generic opcode that its table lacks for the target's, and so does not
        // know that types still matter.
        let retypes = |result| self.ty(result) != self.ty(merges.resolve(result));
        if merges.is_empty() || (!self.changes.selected && merges.merged().any(retypes)) {
            return;
        }
        for result in merges.merged() {
            if let Some(copy) = self.def(result) {
                self.unlink(copy);
            }
        }
        // Few operands change, and no branch can foresee which are registers.
        let unchanged = merges.resolve(Reg(0));
        for operand in &mut self.operands {
            let reg = operand.reg().unwrap_or(unchanged);
            if merges.resolve(reg) != reg {
                rename(operand, merges);
            }
        }
    }
}

#[inline(never)]
fn rename(operand: &mut Operand, merges: &RegMerges) {
    if let Operand::Reg(reg, _) = operand {
        *reg = merges.resolve(*reg);
    }
}

/// The bit of an inline assembly's second operand that asks for an aligned stack.
const ALIGN_STACK: i64 = 2;

impl Function {
    #[inline(never)]
    fn note_fresh_defs(&mut self, inst: Inst) {
        self.has_fresh_regs = false;
        self.note_defs(inst);
    }

    #[cold]
    fn note_inline_asm(&mut self, inst: Inst) {
        let extra = match self.operand(inst, 1) {
            Some(Operand::Opaque(id)) => {
                let text = self.pools.opaque[id as usize];
                Cursor::within(&self.text, text).digits().map(|extra| extra as i64)
            }
            operand => operand.and_then(Operand::imm),
        };
        if extra.is_some_and(|extra| extra & ALIGN_STACK != 0) {
            self.output_traits |= traits::CALL;
        }
    }
}
