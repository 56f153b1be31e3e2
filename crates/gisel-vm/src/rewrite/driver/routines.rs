//! Runs the [automaton](crate::rewrite::automaton)'s routines.

use super::actions::Buffers;
use super::{Matching, Run};
use crate::checks::Env;
use crate::formula::is_constant;
use crate::link::Program;
use crate::rewrite::CombineError;
use crate::rewrite::automaton::{Automaton, EMPTY, Op, Routine};
use crate::state::State;
use gisel_bytecode::Check;
use gisel_ir::{Function, Ir, Opcode, Operand, Reg, Type};

impl Run<'_> {
    /// Fires the first rule of a routine that matches and has a good plan. The root has `labels` in its
    /// signature.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        (mut pc, labels): (Routine, u64),
        automaton: &mut Automaton,
        state: &mut State,
        buffers: &mut Buffers,
    ) -> Result<(), CombineError> {
        let program = &self.rewriter.program;
        while pc != EMPTY {
            let function = &self.work.tracked.function;
            let (passes, fail) = match automaton.ops[pc as usize] {
                Op::Call { leaf, helper, fail } => {
                    let leaf = &program.leaves[leaf as usize];
                    if self.call(helper, buffers).is_some()
                        && self.review_match(leaf, state).is_ok()
                    {
                        return self.fire(leaf.commit.rule, true);
                    }
                    self.discard();
                    (false, fail)
                }
                Op::Fire { leaf, fail } => match self.try_leaf(leaf, automaton, state, buffers)? {
                    true => return Ok(()),
                    false => (false, fail),
                },
                Op::Where { condition, fail } => {
                    (self.holds(condition, labels, automaton, state), fail)
                }
                Op::Source { at, slot, opcode, fail } => {
                    (state.record_source(function, at, slot) == Some(opcode), fail)
                }
                Op::IsInt { at, fail } => {
                    (state.reg(function, at).is_some_and(|it| is_int(function, it)), fail)
                }
                Op::OneUse { at, fail } => {
                    (state.reg(function, at).is_some_and(|it| function.use_count(it) == 1), fail)
                }
                Op::Record { at, slot, fail } => {
                    (state.record_source(function, at, slot).is_some(), fail)
                }
                Op::Check { next, check, fail } => {
                    let check = &program.checks[check as usize];
                    (Matching::<false>(self).holds(program, state, check, next), fail)
                }
                Op::Linked { count, pc, exits, fail } => {
                    let next = self.step(program, state, pc);
                    let mut exits = automaton.exits[exits as usize..][..count.into()].iter();
                    (false, exits.find(|exit| exit.0 == next).map_or(fail, |exit| exit.1))
                }
                Op::Jump { to } => (false, to),
            };
            // A branch lets the processor run ahead to the next opcode, and a conditional move does not.
            pc = if passes { pc - 1 } else { core::hint::black_box(fail) };
        }
        Ok(())
    }

    #[inline(never)]
    fn step(&mut self, program: &Program, state: &mut State, pc: u32) -> u32 {
        program.step(&mut Matching::<false>(self), state, pc)
    }

    #[inline(always)]
    fn holds(
        &mut self,
        condition: u32,
        labels: u64,
        automaton: &mut Automaton,
        state: &State,
    ) -> bool {
        let cx = self.rewrite();
        let code = automaton.code(&cx, state, labels, condition);
        code.outcome().or_else(|| automaton.formulas.run(code, &cx, state)).unwrap_or_else(|| {
            let check = automaton.conditions[condition as usize].check;
            let check = &cx.rewriter.program.checks[check as usize];
            matches!(check, Check::Where { formula } if cx.satisfies(state, formula))
        })
    }

    /// Fires a rule that has matched if its plan is good, and says whether it was.
    #[inline(never)]
    fn try_leaf(
        &mut self,
        number: u32,
        automaton: &mut Automaton,
        state: &State,
        buffers: &mut Buffers,
    ) -> Result<bool, CombineError> {
        let (leaf, mut new) = (&self.rewriter.program.leaves[number as usize], None);
        if self.takes_templates && !self.work.plan.started {
            match automaton.template(&self.rewrite(), state, number) {
                Ok(Some(template)) => {
                    if let Some(fired) = self.instantiate(leaf, template, automaton, state)? {
                        return Ok(fired);
                    }
                }
                Ok(None) => {}
                Err(types) => new = Some(types),
            }
        }
        if self.prepare(leaf, state, buffers).is_err() {
            self.discard();
            return Ok(false);
        }
        if let Some(types) = new {
            automaton.add_template(&self.rewrite(), number, types);
        }
        self.fire(leaf.commit.rule, self.is_custom(leaf)).map(|()| true)
    }
}

/// Nearly always the opcode of the definition says.
#[inline(always)]
fn is_int(function: &Function, reg: Reg) -> bool {
    #[inline(never)]
    fn in_general(function: &Function, reg: Reg) -> bool {
        is_constant(function, reg, false)
    }
    let Some(def) = function.def(reg) else { return false };
    let is_plain = |def| {
        matches!(function.operand(def, 1), Some(Operand::Int { bits: bits @ 1..=64, .. })
            if function.ty(reg) == Type::scalar(bits))
    };
    function.opcode(def) == Opcode::G_CONSTANT && is_plain(def) || in_general(function, reg)
}
