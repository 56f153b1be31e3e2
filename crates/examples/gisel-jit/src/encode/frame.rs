//! The stack frame: from the stack pointer up, the spill slots and then Cranelift's stack slots.

use crate::error::Error;
use crate::machine::{CALLEE_SAVED, preg};
use crate::support::STACK_ALIGN;
use cranelift_codegen::ir::Function;
use regalloc2::{Allocation, Edit, Output, PReg};

/// It must fit the stack of any thread.
const MAX_FRAME_BYTES: usize = 1 << 20;

pub(super) struct Frame {
    /// The registers to keep for the caller, RBP aside.
    pub(super) saved: Vec<PReg>,
    /// The bytes below them.
    pub(super) size: usize,
    /// The offset of each stack slot.
    pub(super) slots: Vec<usize>,
}

impl Frame {
    pub(super) fn new(func: &Function, allocation: &Output) -> Result<Frame, Error> {
        let moved_to = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
        let used = allocation.allocs.iter().chain(moved_to);
        let is_used = |&reg: &PReg| used.clone().any(|&it| it == Allocation::reg(reg));
        let saved: Vec<_> = CALLEE_SAVED.into_iter().filter_map(preg).filter(is_used).collect();

        let (mut end, mut slots) = (8 * allocation.num_spillslots, Vec::new());
        for slot in func.sized_stack_slots.values() {
            let start = end.next_multiple_of((1 << slot.align_shift).max(8));
            slots.push(start);
            end = start + slot.size as usize;
        }
        if end > MAX_FRAME_BYTES {
            return Err(Error::Limit(MAX_FRAME_BYTES, "bytes of stack"));
        }
        // The return address and RBP leave the stack aligned.
        let pushed = 8 * saved.len();
        Ok(Frame { size: (end + pushed).next_multiple_of(STACK_ALIGN) - pushed, saved, slots })
    }
}
