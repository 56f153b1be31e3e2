//! The list that selection writes.

use super::Host;
use super::index::Index;
use cranelift_codegen::ir::Function;
use gisel_vm::{Class, Inst, Ir, NewInst, Opcode, Operand, Reg, RegMerges, SelectHost};

/// A machine instruction, on virtual registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selected {
    pub(crate) opcode: Opcode,
    first: u32,
    end: u32,
}

/// The instructions of one function, in the order in which they were selected.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    /// A bound on the numbers of the registers.
    pub(crate) regs: usize,
    pub(super) index: Index,
    insts: Vec<Selected>,
    operands: Vec<Operand>,
    /// For each instruction of the input, the start and end in `insts` of what replaces it.
    spans: Vec<(u32, u32)>,
}

impl Selection {
    pub(super) fn reset(&mut self, func: &Function) {
        self.index.fill(func);
        self.regs = self.index.origins.len();
        self.insts.clear();
        self.operands.clear();
        self.spans.clear();
        self.spans.resize(2 * func.dfg.num_insts(), (0, 0));
    }

    /// What replaces `root`, in order.
    #[inline]
    pub(crate) fn replacing(&self, root: Inst) -> &[Selected] {
        let (start, end) = self.spans[root.index()];
        &self.insts[start as usize..end as usize]
    }

    #[inline]
    pub(crate) fn operands(&self, inst: Selected) -> &[Operand] {
        &self.operands[inst.first as usize..inst.end as usize]
    }

    /// Stores the operands of an instruction that replaces nothing.
    #[inline]
    pub(crate) fn make(&mut self, opcode: Opcode, operands: &[Operand]) -> Selected {
        let first = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        Selected { opcode, first, end: self.operands.len() as u32 }
    }
}

impl SelectHost for Host<'_> {
    #[inline]
    fn new_reg(&mut self, _: Class) -> Reg {
        self.out.regs += 1;
        Reg(self.out.regs as u32 - 1)
    }

    #[inline]
    fn set_class(&mut self, _: Reg, _: Class) {}

    #[inline]
    fn insert(&mut self, root: Inst, new: &NewInst<'_>) {
        let (inst, at) = (self.out.make(new.opcode, new.operands), self.out.insts.len() as u32);
        self.out.insts.push(inst);
        let (start, end) = &mut self.out.spans[root.index()];
        (*start, *end) = (if *end == 0 { at } else { *start }, at + 1);
    }

    #[inline]
    fn remove(&mut self, _: Inst) {}

    /// Every opcode of the view is generic, so only a partial selector calls this.
    fn keep(&mut self, inst: Inst) {
        let operands: Vec<_> = self.operands(inst).collect();
        self.insert(inst, &NewInst::new(self.opcode(inst), &operands));
    }

    /// This leaves each needless copy as one from a register to itself.
    fn finish(&mut self, merges: &RegMerges) {
        for operand in &mut self.out.operands {
            if let Operand::Reg(reg, _) = operand {
                *reg = merges.resolve(*reg);
            }
        }
    }
}
