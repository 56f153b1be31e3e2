//! Branches.

use super::numbers::{build_op, true_value};
use crate::{Helpers, Position, Rewrite};
use gisel_vm::{Args, Ir, Opcode, Operand, Query};

pub(super) fn register(helpers: &mut Helpers) {
    helpers
        .add("matchOptBrCondByInvertingCond", fall_through)
        .applied_by("applyOptBrCondByInvertingCond");
}

/// `brcond c, next; br other` becomes `brcond !c, other; br next`, whose second branch costs nothing.
fn fall_through(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let jump = cx.root();
    let branch = cx.prev_inst(jump).filter(|&inst| cx.opcode(inst) == Opcode::G_BRCOND)?;
    let (next, other) = (Operand::Block(cx.next_block(cx.block_of(jump))?), cx.operand(jump, 0)?);
    (cx.operand(branch, 1)? == next && other != next).then_some(())?;
    let condition = cx.reg(branch, 0)?;
    cx.place(Position::Before(branch));
    let inverse = build_op(cx, Opcode::G_XOR, condition, &true_value(cx, cx.ty(condition)));
    cx.set_operand(branch, 0, inverse);
    cx.set_operand(branch, 1, other);
    cx.set_operand(jump, 0, next)
}
