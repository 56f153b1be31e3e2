//! How often each register is read. Selection keeps this itself, so hosts need no use lists.
//!
//! Only the output is counted as selection goes, which is all that finding dead code needs. The
//! other users of a register lie between the root and its definition in the order of selection.
//! That way is nearly always short, so they are counted when a rule asks.

use super::order::BlockOrder;
use crate::link::Program;
use crate::{Inst, Ir, Operand, Reg};
use alloc::vec::Vec;
use core::cell::RefCell;
use gisel_bytecode::{Opcode, Properties};

/// Questions may cross this many instructions, and one more for each four that have been selected.
/// Then all that remain are counted once, which keeps selection linear.
const FREE_STEPS: u64 = 256;

#[derive(Debug, Default)]
pub(super) struct UseCounts {
    pub(super) order: BlockOrder,
    /// The reads by the output.
    output: Vec<u32>,
    /// How many instructions have been settled, debug values aside.
    pub(super) settled: u64,
    far: RefCell<Far>,
}

#[derive(Debug, Default)]
struct Far {
    steps: u64,
    /// Once the steps have run out: all the reads, as they were then.
    totals: Vec<u32>,
}

fn insts_from(ir: &impl Ir, last: Option<Inst>) -> impl Iterator<Item = Inst> {
    core::iter::successors(last, |&inst| ir.prev_inst(inst))
}

#[inline]
fn read_by(operand: Operand) -> Option<Reg> {
    if let Operand::Reg(reg, mode) = operand { (!mode.is_def()).then_some(reg) } else { None }
}

#[inline]
fn count_reads(counts: &mut [u32], ir: &impl Ir, inst: Inst) {
    for reg in ir.operands(inst).filter_map(read_by) {
        if let Some(count) = counts.get_mut(reg.index()) {
            *count = count.wrapping_add(1);
        }
    }
}

fn is_real(ir: &impl Ir, program: &Program, inst: Inst) -> bool {
    !program.root(ir.opcode(inst)).properties.contains(Properties::DEBUG)
}

impl UseCounts {
    /// Starts on a function, and puts its blocks in order.
    pub(super) fn begin(&mut self, ir: &impl Ir, program: &Program) {
        self.order.compute(ir);
        self.output.clear();
        self.output.resize(ir.num_regs(), 0);
        let far = self.far.get_mut();
        (self.settled, far.steps) = (0, 0);
        far.totals.clear();

        // These users are selected after some of their inputs, so they count from the start.
        for &block in self.order.unreachable() {
            let real =
                insts_from(ir, ir.last_inst(block)).filter(|&inst| is_real(ir, program, inst));
            real.for_each(|inst| count_reads(&mut self.output, ir, inst));
        }
        for &header in self.order.loop_headers() {
            let is_phi = |&inst: &Inst| matches!(ir.opcode(inst), Opcode::G_PHI | Opcode::PHI);
            for phi in insts_from(ir, ir.last_inst(header)).filter(is_phi) {
                for (value, from) in ir.operands(phi).zip(ir.operands(phi).skip(1)) {
                    if let (Some(reg), Operand::Block(from)) = (read_by(value), from)
                        && !self.order.comes_before(header, from)
                        && let Some(count) = self.output.get_mut(reg.index())
                    {
                        *count = count.wrapping_add(1);
                    }
                }
            }
        }
    }

    /// Whether anything in the output reads `reg`.
    #[inline]
    pub(super) fn is_needed(&self, reg: Reg) -> bool {
        self.output.get(reg.index()).is_none_or(|&count| count != 0)
    }

    /// Counts `reads` by the output. A register that selection has made needs no counting.
    #[inline]
    pub(super) fn add(&mut self, reg: Reg, reads: u32) {
        if let Some(count) = self.output.get_mut(reg.index()) {
            *count = count.wrapping_add(reads);
        }
    }

    /// Counts the reads by an instruction that goes to the output.
    #[inline]
    pub(super) fn add_all(&mut self, ir: &impl Ir, inst: Inst) {
        count_reads(&mut self.output, ir, inst);
    }

    /// Visits the instructions that are yet to be selected, from `root`, for as long as `visit` says.
    #[inline]
    fn visit_remaining(
        &self,
        ir: &impl Ir,
        program: &Program,
        root: Inst,
        mut visit: impl FnMut(Inst) -> bool,
    ) {
        let (mut next, mut blocks) = (Some(root), self.order.after(ir.block_of(root)).iter());
        loop {
            while let Some(inst) = next {
                if is_real(ir, program, inst) && !visit(inst) {
                    return;
                }
                next = ir.prev_inst(inst);
            }
            let Some(&block) = blocks.next() else { return };
            next = ir.last_inst(block);
        }
    }

    /// See [`Context::use_count`](crate::Context::use_count).
    pub(super) fn get(&self, ir: &impl Ir, program: &Program, root: Inst, reg: Reg) -> u32 {
        let mut count = self.output.get(reg.index()).copied().unwrap_or(0);
        let (def, far) = (ir.def(reg), &mut *self.far.borrow_mut());
        if def == Some(root) || count > 1 {
            return count;
        }
        let known = ir.known_uses(reg);
        if known.is_none() && far.totals.is_empty() {
            let mut in_time = true;
            self.visit_remaining(ir, program, root, |user| {
                if Some(user) == def {
                    return false;
                }
                count += ir.operands(user).filter(|&operand| read_by(operand) == Some(reg)).count()
                    as u32;
                // A phi of many inputs must not be crossed again and again for nothing.
                far.steps += 1 + ir.num_operands(user) as u64 / 8;
                in_time = far.steps < self.settled / 4 + FREE_STEPS;
                in_time && count < 2
            });
            if in_time {
                return count;
            }
            far.totals.extend_from_slice(&self.output);
            self.visit_remaining(ir, program, root, |user| {
                count_reads(&mut far.totals, ir, user);
                true
            });
        }
        match (known.as_ref().or(far.totals.get(reg.index())), self.output.get(reg.index())) {
            (Some(0), Some(&output)) => output,

            // The output may have gained a use by folding, and the use being asked about is another.
            (Some(&total), Some(&output)) => total.max(output.saturating_add(1)),
            _ => 0,
        }
    }
}
