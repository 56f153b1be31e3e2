//! Keeps a host that has an IR of its own in step with the copy that the driver works on.
//!
//! Registers and blocks have the host's numbers. Instructions, wide constants and masks have their own.

use super::host::DynHost;
use crate::rewrite::plan::{Change, Plan};
use crate::rewrite::{CombineError, Rejection};
use alloc::vec::Vec;
use core::iter::successors;
use gisel_ir::{
    Access, AccessSource, CombineHost, Function, Inst, Ir, Memory, NewInst, Operand, Position, Reg,
    RegFlags, Register, Target,
};

/// A rewrite may add a use after the last one, so these marks would go stale.
const LIVENESS: RegFlags = RegFlags::KILL.with(RegFlags::DEAD);

const UNKNOWN_BLOCK: CombineError =
    CombineError::Host("a block is not numbered below `num_blocks`, or is listed twice");

#[derive(Debug, Default)]
pub(super) struct Mirror {
    /// By instruction: the host's.
    insts: Vec<Inst>,
    /// The plan's wide constants and masks, each with the host's id.
    exported: Vec<(Operand, Operand)>,
    operands: Vec<Operand>,
    memory: Vec<Memory>,
}

impl Mirror {
    /// Makes `function` a copy of the host's.
    pub(super) fn import(
        &mut self,
        host: &mut impl CombineHost,
        function: &mut Function,
        target: &Target,
    ) -> Result<(), CombineError> {
        function.clear();
        function.stop_tracking_uses();
        self.insts.clear();
        self.exported.clear();
        for reg in (0..host.num_regs() as u32).map(Reg) {
            let register = Register::new(host.exact_ty(reg)).in_bank(host.bank(reg));
            function.add_reg(
                host.class(reg).map_or(register, |class| register.in_class(class, target)),
            );
        }
        (0..host.num_blocks()).for_each(|_| _ = function.new_block());
        let known = |block: gisel_ir::Block| block.index() < host.num_blocks();
        for block in host.blocks() {
            (known(block) && !function.has_block(block) && host.successors(block).all(known))
                .then_some(())
                .ok_or(UNKNOWN_BLOCK)?;
            function.place_block(block, function.last_block());
            function.set_successors(block, host.successors(block));
        }
        let mut next = function.entry();
        while let Some(block) = next {
            next = function.next_block(block);
            let first = self.insts.len();
            self.insts.extend(successors(host.last_inst(block), |&inst| host.prev_inst(inst)));
            self.insts[first..].reverse();
            for &original in &self.insts[first..] {
                let start = function.checkpoint();
                for index in 0..host.num_operands(original) {
                    let operand = import_operand(host, function, original, index)?;
                    operand.into_iter().for_each(|operand| function.append_operand(operand));
                }
                let inst = function.append_staged(
                    start,
                    block,
                    host.opcode(original),
                    host.flags(original),
                );
                let accesses = || (0..).map_while(|index| host.memory(original, index));
                // One without accesses is taken to touch anything.
                if accesses().nth(Function::MAX_ACCESSES).is_none() {
                    accesses().for_each(|facts| {
                        _ = function
                            .add_access(inst, Access { facts, source: AccessSource::Unknown })
                    });
                }
            }
        }
        Ok(())
    }

    /// The host's name for `inst`.
    #[inline]
    pub(super) fn inst(&self, inst: Inst) -> Inst {
        self.insts[inst.index()]
    }

    /// The last step that can refuse: the host must be able to hold the plan's constants and masks.
    pub(super) fn export_constants(
        &mut self,
        host: &mut dyn DynHost,
        function: &Function,
        plan: &Plan,
    ) -> Result<(), Rejection> {
        let of_changes = plan.changed.iter().filter_map(|(_, change)| match *change {
            Change::Operand(_, new) => Some(new),
            _ => None,
        });
        self.exported.clear();
        for operand in function.operands_since(plan.start).iter().copied().chain(of_changes) {
            let mut exported = operand;
            match &mut exported {
                Operand::WideInt { id, .. } | Operand::WideFloat { id, .. } => {
                    *id = host
                        .add_wide_constant(function.wide_constant(*id))
                        .ok_or(Rejection::Host)?;
                }
                Operand::ShuffleMask(id) => {
                    *id =
                        host.add_shuffle_mask(function.shuffle_mask(*id)).ok_or(Rejection::Host)?;
                }
                _ => continue,
            }
            self.exported.push((operand, exported));
        }
        Ok(())
    }

    /// An operand of the plan, with the host's ids.
    pub(super) fn operand(&self, operand: Operand) -> Operand {
        self.exported.iter().find(|pair| pair.0 == operand).map_or(operand, |pair| pair.1)
    }

    /// Adds the planned `inst` to the host.
    pub(super) fn insert(
        &mut self,
        host: &mut dyn DynHost,
        function: &Function,
        plan: &Plan,
        inst: Inst,
        at: Position,
    ) {
        let (mut operands, mut memory) =
            (core::mem::take(&mut self.operands), core::mem::take(&mut self.memory));
        operands.clear();
        operands.extend(function.operands(inst).map(|operand| self.operand(operand)));
        let sources = &plan.memory[plan.memory.partition_point(|entry| entry.0 < inst)..];
        memory.clear();
        memory.extend(sources.iter().take_while(|entry| entry.0 == inst).map(
            |entry| match entry.1 {
                Memory::Of(from) => Memory::Of(self.inst(from)),
                Memory::Moved(from, by, ty) => Memory::Moved(self.inst(from), by, ty),
                Memory::Part(from, index, by, ty) => Memory::Part(self.inst(from), index, by, ty),
                other => other,
            },
        ));
        let at = match at {
            Position::Before(anchor) => Position::Before(self.inst(anchor)),
            Position::After(anchor) => Position::After(self.inst(anchor)),
        };
        let new = NewInst::new(function.opcode(inst), &operands).with_flags(function.flags(inst));
        let made = host.insert_at(at, self.inst(plan.root), &new.with_memory(&memory));
        self.insts.resize(inst.index() + 1, made);
        (self.operands, self.memory) = (operands, memory);
    }

    /// Gives the host's instruction the opcode and the result that `inst` now has.
    pub(super) fn replace(&mut self, host: &mut dyn DynHost, function: &Function, inst: Inst) {
        let (old, memory) = (self.inst(inst), [Memory::Of(self.inst(inst))]);
        let new = NewInst::new(function.opcode(inst), function.operand_list(inst));
        self.insts[inst.index()] = host.replace_inst(old, &new.with_memory(&memory));
    }

    /// Shows the host each debug value that names a register without a definition.
    pub(super) fn repair_debug_values(&self, host: &mut impl CombineHost, function: &Function) {
        let is_lost = |reg| {
            function.def(reg).is_none_or(|def| {
                !function.is_placed(def) || !function.results(def).any(|it| it == reg)
            })
        };
        for inst in function.insts().filter(|&inst| function.opcode(inst).is_debug()) {
            if function.operands(inst).filter_map(Operand::reg).any(is_lost) {
                host.repair_debug_value(self.inst(inst));
            }
        }
    }
}

/// An operand of the host's, with the ids of `function`. A mark of liveness goes from both.
fn import_operand(
    host: &mut impl CombineHost,
    function: &mut Function,
    inst: Inst,
    index: usize,
) -> Result<Option<Operand>, CombineError> {
    let mut operand = host.operand(inst, index);
    match &mut operand {
        Some(Operand::Reg(reg, _)) if reg.index() >= function.num_regs() => {
            return Err(CombineError::Host("a register is not numbered below `num_regs`"));
        }
        Some(Operand::Reg(reg, mode)) if mode.flags.intersects(LIVENESS) => {
            mode.flags = mode.flags.without(LIVENESS);
            host.set_operand(inst, index, Operand::Reg(*reg, *mode));
        }
        Some(Operand::WideInt { id, .. } | Operand::WideFloat { id, .. }) => {
            *id = function.intern_wide_constant(host.wide_constant(*id));
        }
        Some(Operand::ShuffleMask(id)) => {
            *id = function.intern_shuffle_mask(host.shuffle_mask(*id))
        }
        _ => {}
    }
    Ok(operand)
}
