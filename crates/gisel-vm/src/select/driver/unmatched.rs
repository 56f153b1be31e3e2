//! What becomes of an instruction that no rule takes.

use super::{Driver, Outcome};
use crate::select::SelectErrorKind;
use crate::select::builder::hand_over;
use crate::{Hooks, Inst, NewInst, Operand, Query, Reg, SelectHost};
use gisel_ir::{Opcode, Properties};

impl<H: SelectHost, K: Hooks<H>, const OBSERVED: bool> Driver<'_, H, K, OBSERVED> {
    #[inline(always)]
    pub(super) fn keep_copy(&mut self, host: &mut H, copy: Inst) -> Outcome<()> {
        if host.num_operands(copy) != 2 {
            self.again().keep_operands(host, copy)?;
        } else if self.keep_operand(host, copy, 0)? & self.keep_operand(host, copy, 1)? {
            self.again().note_copy(host, copy);
        }
        self.scratch.stats.instructions_out += 1;
        host.keep(copy);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn keep_operands(mut self, host: &mut H, inst: Inst) -> Outcome<()> {
        (0..host.num_operands(inst)).try_for_each(|at| self.keep_operand(host, inst, at).map(drop))
    }

    /// Counts a use, and gives a register the class that nothing else will. Says if it is virtual.
    #[inline(always)]
    fn keep_operand(&mut self, host: &mut H, inst: Inst, index: usize) -> Outcome<bool> {
        let Some(Operand::Reg(reg, mode)) = host.operand(inst, index) else { return Ok(false) };
        if !mode.is_def() {
            self.scratch.output.uses.add(reg, 1);
        }
        // An input gets its class when its definition is selected.
        if (mode.is_def() || host.def(reg).is_none()) && host.class(reg).is_none() {
            self.again().settle(host, reg)?;
        }
        Ok(true)
    }

    #[inline(never)]
    fn settle(self, host: &mut H, reg: Reg) -> Outcome<()> {
        if !self.linked.classes.settle(host, reg) {
            if !self.selector.partial {
                return Err(SelectErrorKind::NoClass(reg).into());
            }
            self.scratch.stats.left_generic += 1;
        }
        Ok(())
    }

    /// Notes a copy that may not be needed.
    #[inline(never)]
    fn note_copy(self, host: &H, copy: Inst) {
        if let (Some(result), Some(source)) = (host.operand(copy, 0), host.operand(copy, 1)) {
            self.scratch.output.merges.note_copy(&[result, source]);
        }
    }

    /// Settles a generic instruction.
    #[inline(never)]
    pub(super) fn without_rule(
        mut self,
        host: &mut H,
        inst: Inst,
        opcode: Opcode,
        properties: Properties,
    ) -> Outcome<()> {
        if opcode == Opcode::G_INVOKE_REGION_START {
            host.remove(inst);
            return Ok(());
        }
        let common = (opcode == Opcode::G_PHI || properties.contains(Properties::HINT))
            && !(self.selector.partial && self.again().must_leave(host, inst));
        let failure = match host.reg(inst, 0).filter(|_| common) {
            Some(result)
                if self.linked.classes.settle(host, result)
                    && self.phi_or_hint(host, inst, opcode).is_some() =>
            {
                return Ok(());
            }
            Some(result) => SelectErrorKind::NoClass(result),
            None => match self.scratch.refusal.take() {
                Some((at, rule, reason)) if at == inst => SelectErrorKind::Refused(rule, reason),
                _ => SelectErrorKind::NoRule,
            },
        };
        if !self.selector.partial {
            return Err(failure.into());
        }
        self.scratch.stats.left_generic += 1;
        self.scratch.stats.instructions_out += 1;
        self.scratch.output.uses.add_all(host, inst);
        self.leave_inputs(host, inst, opcode);
        host.keep(inst);
        Ok(())
    }

    /// Marks the inputs that another selector may fold into `user`, which stays generic.
    #[cold]
    fn leave_inputs(self, host: &H, user: Inst, opcode: Opcode) {
        let left = &mut self.scratch.left;
        for input in host.operands(user).filter_map(|operand| operand.read_reg()) {
            // That selector may look through copies, or not.
            for reg in [input, host.source(input)] {
                if host
                    .def(reg)
                    .is_some_and(|it| (self.selector.is_folded)(opcode, host.opcode(it)))
                {
                    left.resize(left.len().max(reg.index() + 1), false);
                    left[reg.index()] = true;
                }
            }
        }
    }

    /// Whether `inst` must stay generic for the sake of a user.
    #[inline(never)]
    pub(super) fn must_leave(self, host: &H, inst: Inst) -> bool {
        let mut results = host.operands(inst).filter_map(|operand| operand.written_reg());
        results.any(|reg| self.scratch.left.get(reg.index()) == Some(&true))
    }

    /// These are the same on every target.
    #[inline(always)]
    fn phi_or_hint(&mut self, host: &mut H, inst: Inst, opcode: Opcode) -> Option<()> {
        let output = &mut self.scratch.output;
        output.operands.clear();
        if opcode == Opcode::G_PHI {
            output.operands.extend(host.operands(inst));
            for input in output.operands.iter().skip(1).filter_map(|operand| operand.reg()) {
                output.uses.add(input, 1);
            }
            output.built += 1;
            let new = NewInst::new(Opcode::PHI, &output.operands).with_flags(host.flags(inst));
            hand_over(host, &mut self.observer, inst, &new, true);
            return Some(());
        }
        // With one class for both, the copy usually goes in the end.
        let (result, source) = (host.reg(inst, 0)?, host.reg(inst, 1)?);
        if self.linked.classes.constrain(host, source, host.class(result)?) {
            let operands = [Operand::def(result), source.into()];
            output.uses.add(source, 1);
            output.merges.note_copy(&operands);
            output.built += 1;
            hand_over(host, &mut self.observer, inst, &NewInst::new(Opcode::COPY, &operands), true);
            return Some(());
        }
        self.builder(host, inst).0.copy(result, source, true).ok()
    }
}
