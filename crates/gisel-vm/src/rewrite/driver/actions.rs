//! Turns the actions of a rule that has matched into a plan.

use super::Run;
use crate::Args;
use crate::link::{Leaf, Program};
use crate::rewrite::Rewrite;
use crate::state::State;
use alloc::vec::Vec;
use gisel_bytecode::{Action, Commit, Render, Slot};
use gisel_ir::{Ir, Memory, Opcode, Operand, Reg, Type};

/// Buffers for the actions of one rule.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    args: Args,
    no_args: Args,
    temps: Vec<Reg>,
    results: Vec<Reg>,
    operands: Vec<Operand>,
}

impl Run<'_> {
    /// `None` if a helper refuses, or a value cannot be worked out.
    #[inline(always)]
    pub(super) fn plan_actions(
        &mut self,
        leaf: &Leaf,
        state: &State,
        buffers: &mut Buffers,
    ) -> Option<()> {
        match self.rewriter.prefilter.helper(leaf.commit.rule) {
            Some(helper) => self.call(helper, buffers),
            None => self.plan_each_action(leaf, state, buffers),
        }
    }

    #[inline(always)]
    pub(super) fn call(&mut self, helper: u32, buffers: &Buffers) -> Option<()> {
        self.rewriter.hooks.run(helper, &mut self.rewrite(), &buffers.no_args)
    }

    #[inline(never)]
    fn plan_each_action(
        &mut self,
        leaf: &Leaf,
        state: &State,
        buffers: &mut Buffers,
    ) -> Option<()> {
        let commit = &leaf.commit;
        let rewriter = self.rewriter;
        let program = &rewriter.program;
        let mut cx = self.rewrite();
        let mut by_helper = false;
        buffers.temps.clear();
        for action in &*commit.template {
            match *action {
                Action::Custom { hook, ref args } => {
                    state.args(cx.function(), args, &mut buffers.args)?;
                    rewriter.hooks.run(program.bound(hook)?, &mut cx, &buffers.args)?;
                    by_helper = true;
                }
                _ => Pattern { cx: &mut cx, program, state, buffers }.plan(action, commit)?,
            }
        }
        if by_helper {
            return Some(());
        }
        // A folded instruction with effects would not go as dead code, and its work is now done twice.
        if leaf.folds.iter().any(|&slot| !cx.properties(state.inst(slot)).is_pure()) {
            absorb(&mut cx, leaf, state);
        }
        cx.erase(cx.root())
    }
}

/// Erases the matched instructions that only other erased ones use, from the root down.
#[cold]
fn absorb(cx: &mut Rewrite<'_>, leaf: &Leaf, state: &State) {
    cx.erase(cx.root());
    for inst in (1..leaf.slots).map(|slot| state.inst(Slot(slot as u8))) {
        let function = cx.function();
        let needed = |result: Reg| {
            let reads = |new| function.operands(new).any(|operand| operand.reg() == Some(result));
            function.users(result).any(|user| !cx.tracked.is_erased(user))
                || cx.plan.new_insts().any(reads)
                || cx.plan.replaced.iter().any(|&(_, new)| new == result)
        };
        if !function.results(inst).any(needed) {
            cx.erase(inst);
        }
    }
}

struct Pattern<'p, 'a> {
    cx: &'p mut Rewrite<'a>,
    program: &'p Program,
    state: &'p State,
    buffers: &'p mut Buffers,
}

impl Pattern<'_, '_> {
    #[inline(never)]
    fn plan(&mut self, action: &Action, commit: &Commit) -> Option<()> {
        let state = self.state;
        match *action {
            Action::MakeTemp { ty, .. } => {
                let ty = state.ty(self.cx, ty?)?;
                self.buffers.temps.push(self.cx.new_reg(ty));
            }
            Action::MakeConstant { ty, ref value } => {
                let ty = state.ty(self.cx, ty)?;
                self.render(core::slice::from_ref(value))?;
                let value = constant(*self.buffers.operands.first()?, ty, value)?;
                self.buffers.temps.push(self.cx.build_literal(ty, value));
            }
            Action::ReplaceReg { old, ref new } => {
                self.render(core::slice::from_ref(new))?;
                self.cx.replace(state.reg(self.cx, old)?, self.buffers.operands.first()?.reg()?)?;
            }
            Action::Build {
                opcode,
                defs,
                ref operands,
                ref memory,
                ref flags_of,
                keep,
                set,
                ..
            } => {
                self.render(operands)?;
                let inst = self.build(commit.resolve(opcode), defs.into(), operands.last())?;
                memory.iter().for_each(|&slot| self.cx.add_memory(Memory::Of(state.inst(slot))));
                self.cx.set_flags(inst, (state.common_flags(self.cx, flags_of) & keep) | set)?;
            }
            Action::Mutate { opcode, .. } => {
                let root = self.cx.root();
                self.render(&[Render::CopyRemaining { at: Slot::ROOT.operand(0) }])?;
                let defs = self.cx.function().results(root).count();
                let inst = self.build(commit.resolve(opcode), defs, None)?;
                self.cx.add_memory(Memory::Of(root));
                self.cx.set_flags(inst, self.cx.flags(root))?;
            }
            Action::Constrain { .. } | Action::Custom { .. } => return None,
        }
        Some(())
    }

    fn render(&mut self, renders: &[Render]) -> Option<()> {
        let Buffers { temps, operands, .. } = &mut *self.buffers;
        operands.clear();
        renders
            .iter()
            .try_for_each(|it| self.state.render(self.program, self.cx, temps, it, operands))
    }

    /// Plans an instruction from the rendered operands. A result of the root is replaced.
    fn build(
        &mut self,
        mut opcode: Opcode,
        defs: usize,
        last: Option<&Render>,
    ) -> Option<gisel_ir::Inst> {
        let (cx, Buffers { results, operands, .. }) = (&mut *self.cx, &mut *self.buffers);
        results.clear();
        for operand in operands.get(..defs)? {
            let mut result = operand.reg()?;
            if !cx.plan.is_new_reg(result) {
                let old = result;
                result = cx.new_reg(cx.ty(old));
                cx.replace(old, result)?;
            }
            results.push(result);
        }
        if let (Opcode::G_CONSTANT, &[result], [_, value]) =
            (opcode, &results[..], &mut operands[..])
        {
            let ty = cx.ty(result);
            *value = constant(*value, ty, last?)?;
            if ty.is_vector() {
                let lane = cx.build_literal(ty.element(), *value);
                let lanes = if ty.is_scalable() { 1 } else { ty.lanes() as usize };
                opcode =
                    if ty.is_scalable() { Opcode::G_SPLAT_VECTOR } else { Opcode::G_BUILD_VECTOR };
                operands.truncate(1);
                operands.resize(1 + lanes, lane.into());
            }
        }
        Some(cx.build_inst(opcode, results, operands[defs..].iter().copied()))
    }
}

/// The operand of a `G_CONSTANT`. An expression wraps at 64 bits, so it cannot fill more.
fn constant(value: Operand, ty: Type, render: &Render) -> Option<Operand> {
    let bits = ty.element_bits();
    match value {
        Operand::Imm(_) if bits > 64 && matches!(render, Render::Expr { .. }) => None,
        Operand::Imm(value) => Some(Operand::int(value, bits)),
        other => Some(other),
    }
}
