//! How often each register is read. Selection keeps this itself, so hosts need no use lists.
//!
//! Only the output is counted as selection goes, which is all that finding dead code needs. The
//! other users of a register lie between the root and its definition in the order of selection.
//! That way is nearly always short, so they are counted when a rule asks.

use crate::link::Program;
use crate::{Inst, Ir, Operand, Reg};
use alloc::vec::Vec;
use core::cell::RefCell;
use gisel_ir::{BlockOrder, Properties};

/// Questions may cross this many instructions, and one more for each four that have been selected.
/// Then all that remain are counted once, which keeps selection linear.
const FREE_STEPS: u64 = 256;

#[derive(Debug, Default)]
pub(super) struct UseCounts {
    pub(super) order: BlockOrder,
    /// The reads by the output.
    output: Vec<u32>,
    /// How many instructions have been reached, the root included and debug values aside.
    pub(super) settled: u64,
    far: RefCell<Far>,
}

#[derive(Debug, Default)]
struct Far {
    steps: u64,
    /// Once the steps have run out: for each register, what `settled` will be at its last two
    /// readers, or 0. So an answer is the same whenever that happened.
    last_reads: Vec<[u64; 2]>,
}

fn insts_from(ir: &impl Ir, last: Option<Inst>) -> impl Iterator<Item = Inst> {
    core::iter::successors(last, |&inst| ir.prev_inst(inst))
}

#[inline]
fn count_reads(counts: &mut [u32], ir: &impl Ir, inst: Inst) {
    for reg in ir.operands(inst).filter_map(Operand::read_reg) {
        if let Some(count) = counts.get_mut(reg.index()) {
            *count = count.wrapping_add(1);
        }
    }
}

fn is_real(ir: &impl Ir, program: &Program, inst: Inst) -> bool {
    !program.root(ir.opcode(inst)).properties.contains(Properties::DEBUG)
}

/// The inputs of a phi that come by an edge that goes `back`, or the others.
fn phi_inputs(
    ir: &impl Ir,
    order: &BlockOrder,
    phi: Inst,
    back: bool,
) -> impl Iterator<Item = Reg> {
    let block = ir.block_of(phi);
    ir.operands(phi).zip(ir.operands(phi).skip(1)).filter_map(move |(value, from)| match from {
        Operand::Block(from) if order.comes_before(block, from) != back => value.read_reg(),
        _ => None,
    })
}

impl UseCounts {
    /// Starts on a function, and puts its blocks in order.
    pub(super) fn begin(&mut self, ir: &impl Ir, program: &Program) {
        self.order.compute(ir);
        self.output.clear();
        self.output.resize(ir.num_regs(), 0);
        let far = self.far.get_mut();
        (self.settled, far.steps) = (0, 0);
        far.last_reads.clear();

        // These users are selected after some of their inputs, so they count from the start.
        for &block in self.order.unreachable() {
            let real =
                insts_from(ir, ir.last_inst(block)).filter(|&inst| is_real(ir, program, inst));
            real.for_each(|inst| count_reads(&mut self.output, ir, inst));
        }
        for &header in self.order.loop_headers() {
            for phi in insts_from(ir, ir.last_inst(header)).filter(|&inst| ir.opcode(inst).is_phi())
            {
                for reg in phi_inputs(ir, &self.order, phi, true) {
                    if let Some(count) = self.output.get_mut(reg.index()) {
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
    #[inline(always)]
    pub(super) fn get(&self, ir: &impl Ir, program: &Program, root: Inst, reg: Reg) -> u32 {
        let count = self.output.get(reg.index()).copied().unwrap_or(0);
        if count > 1 || ir.def(reg) == Some(root) {
            return count;
        }
        self.count_on(count, ir, program, root, reg)
    }

    /// Adds to the output's `count` the reads by what is yet to be selected.
    #[inline(never)]
    fn count_on(
        &self,
        mut count: u32,
        ir: &impl Ir,
        program: &Program,
        root: Inst,
        reg: Reg,
    ) -> u32 {
        let (def, far) = (ir.def(reg), &mut *self.far.borrow_mut());
        if let Some(total) = ir.known_uses(reg) {
            // The output may have gained a use by folding, and the use being asked about is another.
            return if total == 0 { count } else { total.max(count + 1) };
        }
        if far.last_reads.is_empty() {
            let (mut walked, mut in_time) = (count, true);
            self.visit_remaining(ir, program, root, |user| {
                if Some(user) == def {
                    return false;
                }
                self.uncounted_reads(ir, user, |read| walked += u32::from(read == reg));
                // A phi of many inputs must not be crossed again and again for nothing.
                far.steps += 1 + ir.num_operands(user) as u64 / 8;
                in_time = far.steps < self.settled / 4 + FREE_STEPS;
                in_time && walked < 2
            });
            if in_time {
                return walked;
            }
            self.note_last_reads(ir, program, root, &mut far.last_reads);
        }
        for &at in far.last_reads.get(reg.index()).into_iter().flatten() {
            count += u32::from(at != 0 && at >= self.settled);
        }
        count
    }

    #[cold]
    fn note_last_reads(
        &self,
        ir: &impl Ir,
        program: &Program,
        root: Inst,
        all: &mut Vec<[u64; 2]>,
    ) {
        all.resize(self.output.len(), [0; 2]);
        let mut settled = self.settled;
        self.visit_remaining(ir, program, root, |user| {
            self.uncounted_reads(ir, user, |reg| {
                if let Some(reads) = all.get_mut(reg.index()) {
                    *reads = [reads[1], settled];
                }
            });
            settled += 1;
            true
        });
    }

    /// What `user` reads, less the inputs of a phi that have counted from the start.
    #[inline]
    fn uncounted_reads(&self, ir: &impl Ir, user: Inst, visit: impl FnMut(Reg)) {
        if ir.opcode(user).is_phi() {
            phi_inputs(ir, &self.order, user, false).for_each(visit);
        } else {
            ir.operands(user).filter_map(Operand::read_reg).for_each(visit);
        }
    }
}
