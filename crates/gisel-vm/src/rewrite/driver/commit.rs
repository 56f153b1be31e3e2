//! Carries out a plan, and queues what it may have affected.

use super::worklist::Reach;
use super::{Run, Workspace, constants};
use crate::checks::can_replace;
use crate::rewrite::CombineError;
use crate::rewrite::plan::{Change, Fusion};
use gisel_ir::{
    Flags, Inst, Ir, Opcode, Operand, PhysReg, Position, Properties, Query, Reg, Use, is_removable,
};

/// A planned register that has no final number yet.
const UNNUMBERED: Reg = Reg(u32::MAX);

impl Run<'_> {
    #[inline]
    pub(super) fn commit(&mut self) -> Result<(), CombineError> {
        for at in 0..self.work.plan.replaced.len() {
            let (old, new) = self.work.plan.replaced[at];
            if !can_replace(&self.work.tracked.function, old, new) {
                self.bridge_banks(at);
            }
        }
        let work = &mut *self.work;
        work.touched.clear();
        work.numbers.clear();
        if !work.plan.positions.is_empty() {
            self.number_registers()?;
            self.insert_new();
        }
        for at in 0..self.work.plan.changed.len() {
            let (inst, change) = self.work.plan.changed[at];
            self.change(inst, change);
        }
        for at in 0..self.work.plan.replaced.len() {
            let (old, new) = self.work.plan.replaced[at];
            self.work.tracked.regs[old.index()].replaced = false;
            let new = self.work.final_reg(new);
            if old != new {
                let tracked = &self.work.tracked;
                let lives = tracked.function.def(old).is_none_or(|def| !tracked.is_erased(def));
                self.redirect(old, new, lives);
            }
        }
        for at in 0..self.work.plan.erased.len() {
            self.remove(self.work.plan.erased[at]);
        }
        let work = &mut *self.work;
        work.touched.iter().for_each(|&inst| work.worklist.wake(&work.tracked, inst, Reach::Users));
        work.plan.settle(&work.tracked);
        Ok(())
    }

    pub(super) fn fuse(&mut self, Fusion { inst, opcode, user, result }: Fusion) {
        let work = &mut *self.work;
        let function = &mut work.tracked.function;
        function.set_opcode(inst, opcode);
        function.set_flags(inst, Flags::NONE);
        function.set_operand(inst, 0, Operand::def(result));
        if let Some(mirror) = &mut self.mirror {
            mirror.replace(self.host, function, inst);
        }
        work.touched.clear();
        work.touched.push(inst);
        work.worklist.wake(&work.tracked, inst, Reach::Users);
        (work.plan.fusion, work.plan.started) = (None, false);
        self.remove(user);
    }

    /// Puts a copy between a register and a replacement that is in another bank or class.
    #[cold]
    fn bridge_banks(&mut self, at: usize) {
        let mut cx = self.rewrite();
        let (old, new) = cx.plan.replaced[at];
        // Beside the old definition, and after all that the plan puts there.
        cx.place(Position::After(cx.def(old).unwrap_or(cx.root())));
        let copy = cx.build(Opcode::COPY, cx.exact_ty(old), [new]);
        let registers = cx.tracked.function.registers_mut();
        registers[copy.index()] = registers[copy.index()].in_bank(registers[old.index()].bank());
        cx.plan.replaced[at].1 = copy;
    }

    /// Settles what each planned register becomes: a constant that exists, the register that it
    /// replaces if that loses its definition, or a new one.
    #[inline]
    fn number_registers(&mut self) -> Result<(), CombineError> {
        let Workspace { tracked, plan, analysis, constants, numbers, spared, .. } = &mut *self.work;
        let shares_constants = plan.aim.is_none();
        let first = plan.start.next_reg().index();
        for reg in first..tracked.function.num_regs() {
            analysis.get_mut().forget(Reg(reg as u32));
            numbers.push(UNNUMBERED);
        }
        for inst in plan.new_insts().filter(|_| shares_constants) {
            let function = &tracked.function;
            if let Some((value, new)) = constants::value(function, inst).zip(function.reg(inst, 0))
                && let Some(old) = constants.find(
                    tracked,
                    value,
                    function.registers()[new.index()],
                    plan.anchor(inst),
                )
                && !tracked.is_replaced(old)
            {
                numbers[new.index() - first] = old;
                spared.push(inst);
            }
        }
        for &(old, new) in &plan.replaced {
            let vacant = tracked.function.def(old).is_some_and(|def| tracked.is_erased(def));
            let free =
                numbers.get_mut(new.index().wrapping_sub(first)).filter(|it| **it == UNNUMBERED);
            if let Some(number) = free.filter(|_| vacant) {
                *number = old;
            }
        }
        let (registers, mut next) = (tracked.function.registers_mut(), first);
        for (at, number) in numbers.iter_mut().enumerate().filter(|(_, it)| **it == UNNUMBERED) {
            let register = registers[first + at];
            (registers[next], *number) = (register, Reg(next as u32));
            if self.mirror.is_some()
                && self.host.new_typed_reg(register.exact_ty(), register.bank()) != *number
            {
                return Err(CombineError::Host("a new register is not numbered `num_regs`"));
            }
            next += 1;
        }
        tracked.function.truncate_regs(next);
        tracked.grow();
        spared.drain(..).for_each(|inst| tracked.insts[inst.index()].erased = true);
        Ok(())
    }

    #[inline]
    fn insert_new(&mut self) {
        let work = &mut *self.work;
        work.tails.clear();
        let first = work.plan.start.next_reg().index();
        for (inst, &(mut position)) in work.plan.new_insts().zip(&work.plan.positions) {
            if work.tracked.is_erased(inst) {
                continue;
            }
            for operand in work.tracked.function.unplaced_operands_mut(inst) {
                if let Operand::Reg(reg, _) = operand {
                    *reg =
                        work.numbers.get(reg.index().wrapping_sub(first)).copied().unwrap_or(*reg);
                }
            }
            // Several that go after one instruction keep their order.
            if let Position::After(anchor) = position {
                match work.tails.iter_mut().find(|tail| tail.0 == anchor) {
                    Some(tail) => position = Position::After(core::mem::replace(&mut tail.1, inst)),
                    None => work.tails.push((anchor, inst)),
                }
            }
            work.tracked.place(inst, position);
            let function = &mut work.tracked.function;
            function.set_origin(inst, work.plan.root);
            if let Some(mirror) = &mut self.mirror {
                mirror.insert(self.host, function, &work.plan, inst, position);
            }
            if !work.is_stepping {
                work.constants.add(function, inst);
            }
            work.touched.push(inst);
            self.stats.instructions_out += 1;
        }
    }

    #[inline]
    fn change(&mut self, inst: Inst, change: Change) {
        let work = &mut *self.work;
        if work.touched.last() != Some(&inst) {
            work.touched.push(inst);
        }
        match change {
            Change::Operand(index, mut new) => {
                if let Operand::Reg(reg, _) = &mut new {
                    *reg = work.final_reg(*reg);
                }
                self.set_input(inst, index, new);
            }
            Change::Flags(flags) => {
                work.tracked.function.set_flags(inst, flags);
                if let Some(mirror) = &self.mirror {
                    self.host.set_flags(mirror.inst(inst), flags);
                }
            }
            Change::Meaning(reg) => {
                work.analysis.get_mut().forget(reg);
                self.for_each_use(reg, |run, Use { inst, index }| {
                    if run.work.tracked.function.opcode(inst).is_debug() {
                        run.set_input(inst, index, PhysReg::NONE.into());
                    }
                });
            }
        }
    }

    #[inline(always)]
    fn set_input(&mut self, inst: Inst, index: usize, new: Operand) {
        self.work.tracked.set_input(inst, index, new);
        if let Some(mirror) = &self.mirror {
            self.host.set_operand(mirror.inst(inst), index, mirror.operand(new));
        }
    }

    /// `visit` may change the use that it is given.
    #[inline(always)]
    fn for_each_use(&mut self, reg: Reg, mut visit: impl FnMut(&mut Self, Use)) {
        let mut next = self.work.tracked.function.first_use(reg);
        while let Some(found) = next {
            next = self.work.tracked.function.next_use(reg, found);
            visit(self, found);
        }
    }

    /// Moves the uses of `old` to `new`. The plan's own instructions keep `old` if it `lives` on.
    fn redirect(&mut self, old: Reg, new: Reg, lives: bool) {
        self.for_each_use(old, |run, Use { inst, index }| {
            let work = &mut *run.work;
            if let Operand::Reg(_, mode) = work.tracked.function.operand_list(inst)[index]
                && !(lives && work.plan.is_new(inst))
                && !work.tracked.is_erased(inst)
            {
                work.worklist.wake(&work.tracked, inst, Reach::Users);
                run.set_input(inst, index, Operand::Reg(new, mode));
            }
        });
    }

    /// Removes the root, whose one result is `old`, and makes the uses of that read `new`.
    #[inline(always)]
    pub(super) fn replace_root(&mut self, old: Reg, new: Reg) {
        let Workspace { tracked, worklist, plan, .. } = &mut *self.work;
        for user in tracked.function.tracked_readers(old) {
            worklist.wake(tracked, user, Reach::Users);
        }
        tracked.replace_uses(old, new);
        tracked.remove(plan.root);
        self.stats.instructions_out -= 1;
    }

    /// Takes an instruction out of the function.
    fn remove(&mut self, inst: Inst) {
        let Workspace { tracked, worklist, .. } = &mut *self.work;
        let properties = self.rewriter.survey.info(tracked.function.opcode(inst)).properties;
        if properties.contains(Properties::MAY_STORE) {
            worklist.removing_store(tracked, inst);
        }
        tracked.remove(inst);
        if let Some(mirror) = &self.mirror {
            self.host.erase(mirror.inst(inst));
        }
        self.stats.instructions_out -= 1;
    }

    /// The instruction that defines `reg`, if nothing needs it.
    #[inline]
    fn dead_definition(&self, reg: Reg) -> Option<Inst> {
        let function = &self.work.tracked.function;
        let def = function
            .def(reg)
            .filter(|&def| function.use_count(reg) == 0 && function.is_placed(def))?;
        let is_needed = |operand: Operand| {
            operand.is_def() && operand.reg().is_none_or(|result| function.use_count(result) != 0)
        };
        let properties = self.rewriter.survey.info(function.opcode(def)).properties;
        (is_removable(function, def, properties) && !function.operands(def).any(is_needed))
            .then_some(def)
    }

    /// Removes what has lost its last use, and queues what has woken.
    pub(super) fn remove_dead(&mut self) {
        while let Some(reg) = self.work.tracked.unused.pop() {
            let Some(def) = self.dead_definition(reg) else { continue };
            if self.observed {
                let shown = self.shown(def);
                self.host.dead(&mut self.work.tracked.function, shown);
            }
            self.remove(def);
        }
        let work = &mut *self.work;
        work.worklist.settle(&mut work.tracked, &self.rewriter.survey, work.analysis.get_mut());
    }
}

impl Workspace {
    /// What a register of the plan becomes.
    #[inline]
    fn final_reg(&self, reg: Reg) -> Reg {
        let planned = reg.index().wrapping_sub(self.plan.start.next_reg().index());
        self.numbers.get(planned).copied().unwrap_or(reg)
    }
}
