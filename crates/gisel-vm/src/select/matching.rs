//! What the interpreter asks of the selector.

use super::{Context, Observer};
use crate::checks::{Env, Next};
use crate::interpreter::Pc;
use crate::link::Program;
use crate::state::State;
use crate::{Args, Hooks, Inst, Ir, Operand, Operands, Reg};
use alloc::vec::Vec;
use core::fmt;
use gisel_bytecode::{Check, RuleId};
use gisel_ir::{Opcode, Type};

/// What the interpreter needs while it selects one instruction.
pub struct Matching<'a, H, K, const OBSERVED: bool = false> {
    pub(super) cx: Context<'a, H>,
    pub(super) hooks: &'a K,
    pub(super) passed_over: Option<&'a mut Vec<(RuleId, Inst)>>,
    pub(super) observer: Option<&'a mut dyn Observer<H>>,
}

impl<'a, H, K> Matching<'a, H, K> {
    pub(super) fn new(cx: Context<'a, H>, hooks: &'a K) -> Self {
        Matching { cx, hooks, passed_over: None, observer: None }
    }
}

impl<H: Ir, K: Hooks<H>, const OBSERVED: bool> Env for Matching<'_, H, K, OBSERVED> {
    const STEPS: bool = OBSERVED;
    type Ir = H;

    #[inline]
    fn ir(&self) -> &H {
        self.cx.host
    }

    #[inline(always)]
    fn use_count(&self, reg: Reg) -> u32 {
        self.cx.use_count(reg)
    }

    #[inline(always)]
    fn predicate(&mut self, hook: u32, args: &Args) -> bool {
        self.hooks.predicate(hook, &{ self.cx }, args)
    }

    #[inline(always)]
    fn holds(&mut self, program: &Program, state: &mut State, check: &Check, next: Next) -> bool {
        state.holds(program, &mut Matching::new(self.cx, self.hooks), check, next)
    }

    #[inline(always)]
    fn complex(&mut self, hook: u32, operand: Operand, out: &mut Operands) -> bool {
        self.hooks.complex(hook, &{ self.cx }, operand, out).is_some()
    }

    fn is_legal(&self, opcode: Opcode, types: &[Type]) -> bool {
        let has = |&feature| self.cx.features().contains(feature);
        let mut forms = self.cx.target().description().legal.iter();
        forms.any(|form| {
            form.opcode == opcode && *form.types == *types && form.features.iter().all(has)
        })
    }

    #[inline(always)]
    fn passed_over(&mut self, rule: RuleId) {
        if let Some(rules) = &mut self.passed_over {
            note_once(rules, rule, self.cx.root);
        }
    }

    fn step(&mut self, pc: Pc) {
        if let Some(observer) = &mut self.observer {
            observer.step(&Step(&self.cx.linked.program, pc));
        }
    }
}

#[cold]
fn note_once(rules: &mut Vec<(RuleId, Inst)>, rule: RuleId, root: Inst) {
    if let Err(at) = rules.binary_search_by_key(&rule, |&(rule, _)| rule) {
        rules.insert(at, (rule, root));
    }
}

/// An opcode of a linked program, as a trace shows it.
pub struct Step<'a>(pub &'a Program, pub Pc);

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.show_op(self.1, f)
    }
}
