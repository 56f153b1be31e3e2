//! Branches.

use super::numbers::{build_op, true_value};
use crate::{Helpers, Position, Rewrite};
use gisel_vm::{Inst, Ir, Opcode, Operand, Query};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchOptBrCondByInvertingCond", |cx, _| {
        fall_through(cx, cx.prev_inst(cx.root())?, cx.root(), negate)
    });
    helpers.add("fallThrough", |cx, _| {
        fall_through(cx, cx.root(), cx.next_inst(cx.root())?, |cx, branch| {
            invert_comparison(cx, branch).or_else(|| negate(cx, branch))
        })
    });
}

/// `brcond c, next; br other` becomes `brcond !c, other; br next`, whose second branch costs nothing.
#[inline]
fn fall_through(
    cx: &mut Rewrite<'_>,
    branch: Inst,
    jump: Inst,
    invert: impl FnOnce(&mut Rewrite<'_>, Inst) -> Option<()>,
) -> Option<()> {
    let next = cx.next_block(cx.block_of(branch))?;
    matches!(cx.operand(branch, 1)?, Operand::Block(taken) if taken == next).then_some(())?;
    let Operand::Block(other) = cx.operand(jump, 0)? else { return None };
    (cx.opcode(branch) == Opcode::G_BRCOND && cx.opcode(jump) == Opcode::G_BR && other != next)
        .then_some(())?;
    invert(cx, branch)?;
    cx.set_operand(branch, 1, other);
    cx.set_operand(jump, 0, next)
}

fn negate(cx: &mut Rewrite<'_>, branch: Inst) -> Option<()> {
    let condition = cx.reg(branch, 0)?;
    cx.place(Position::Before(branch));
    let inverse = build_op(cx, Opcode::G_XOR, condition, &true_value(cx, cx.ty(condition)));
    cx.set_operand(branch, 0, inverse)
}

/// Most conditions are a comparison with no other use. To change that where it stands is far
/// quicker than to build a negation and fold it.
fn invert_comparison(cx: &mut Rewrite<'_>, branch: Inst) -> Option<()> {
    let condition = cx.reg(branch, 0).filter(|&it| cx.use_count(it) == 1)?;
    let test = cx.def(condition)?;
    matches!(cx.opcode(test), Opcode::G_ICMP | Opcode::G_FCMP).then_some(())?;
    cx.set_operand(test, 1, cx.operand(test, 1)?.predicate()?.inverse());
    cx.redefine(test, condition);
    Some(())
}
