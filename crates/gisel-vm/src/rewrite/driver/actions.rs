//! Turns the actions of a rule that has matched into a plan.

use super::Run;
use super::pattern::{self, Made};
use crate::Args;
use crate::link::Leaf;
use crate::rewrite::{Rejection, Rewrite};
use crate::state::State;
use gisel_bytecode::{Action, Slot};
use gisel_ir::{Ir, Reg};

/// Buffers for the actions of one rule.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    args: Args,
    no_args: Args,
    made: Made,
}

impl Run<'_> {
    #[inline(always)]
    pub(super) fn call(&mut self, helper: u32, buffers: &Buffers) -> Option<()> {
        self.rewriter.hooks.run(helper, &mut self.rewrite(), &buffers.no_args)
    }

    #[inline(always)]
    pub(super) fn plan_actions(
        &mut self,
        leaf: &Leaf,
        state: &State,
        buffers: &mut Buffers,
    ) -> Result<(), Rejection> {
        let commit = &leaf.commit;
        let rewriter = self.rewriter;
        let program = &rewriter.program;
        let mut cx = self.rewrite();
        let mut by_helper = false;
        buffers.made.clear();
        for (number, action) in (0..).zip(&*commit.template) {
            match *action {
                Action::Custom { hook, ref args } => {
                    state
                        .args(cx.function(), args, &mut buffers.args)
                        .and_then(|()| {
                            rewriter.hooks.run(program.bound(hook)?, &mut cx, &buffers.args)
                        })
                        .ok_or(Rejection::Refused)?;
                    by_helper = true;
                }
                Action::KeepRoot => by_helper = true,
                _ => {
                    if pattern::plan(&mut cx, (program, commit), state, &mut buffers.made, action)
                        .is_none()
                    {
                        let is_spent =
                            cx.plan.elements_left == 0 || matches!(action, Action::SpendMove);
                        return Err(if is_spent {
                            Rejection::Spent
                        } else {
                            Rejection::NoValue(number)
                        });
                    }
                }
            }
        }
        if by_helper {
            return Ok(());
        }
        // A folded instruction with effects would not go as dead code, and its work is now done twice.
        if leaf.folds.iter().any(|&slot| !cx.properties(state.inst(slot)).is_pure()) {
            absorb(&mut cx, leaf, state);
        }
        cx.erase(cx.root()).ok_or(Rejection::Refused)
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
