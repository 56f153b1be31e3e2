//! How many operands read each register. Selection keeps this itself, so hosts need no use lists.

use crate::link::Program;
use crate::{Inst, Ir, Operand, Reg};
use alloc::vec::Vec;
use gisel_bytecode::Properties;

/// The uses of each register by instructions that are not debug values.
#[derive(Debug, Default)]
pub struct UseCounts(Vec<u32>);

impl UseCounts {
    /// Counts them afresh.
    pub fn compute(&mut self, ir: &impl Ir, program: &Program) {
        self.0.clear();
        self.0.resize(ir.num_regs(), 0);
        for block in ir.blocks() {
            for inst in core::iter::successors(ir.last_inst(block), |&inst| ir.prev_inst(inst)) {
                if !program.root(ir.opcode(inst)).properties.contains(Properties::DEBUG) {
                    self.adjust(ir, inst, 1);
                }
            }
        }
    }

    /// The count for `reg`.
    #[inline]
    pub fn get(&self, reg: Reg) -> u32 {
        self.0.get(reg.index()).copied().unwrap_or(0)
    }

    /// Counts a new use. Returns `None` if the host has no such register.
    #[inline]
    pub(super) fn add(&mut self, ir: &impl Ir, reg: Reg) -> Option<()> {
        if reg.index() >= self.0.len() {
            self.0.resize(ir.num_regs(), 0);
        }
        let count = self.0.get_mut(reg.index())?;
        *count = count.wrapping_add(1);
        Some(())
    }

    /// Forgets the uses by an instruction that is about to go.
    #[inline]
    pub(super) fn release(&mut self, ir: &impl Ir, inst: Inst) {
        self.adjust(ir, inst, -1);
    }

    #[inline]
    fn adjust(&mut self, ir: &impl Ir, inst: Inst, by: i32) {
        for operand in ir.operands(inst) {
            if let Operand::Reg(reg, mode) = operand
                && let Some(count) = self.0.get_mut(reg.index())
            {
                *count = count.wrapping_add_signed(if mode.is_def() { 0 } else { by });
            }
        }
    }
}
