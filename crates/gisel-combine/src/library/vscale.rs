//! Arithmetic on multiples of `vscale`.

use crate::{Constants, Helpers, Int, Rewrite};
use gisel_vm::{Args, Ir, Opcode, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    for name in ["matchAddOfVScale", "matchSubOfVScale", "matchMulOfVScale", "matchShlOfVScale"] {
        helpers.add(name, fold);
    }
}

/// The `c` of `vscale * c`, if that has one use.
fn factor(cx: &Rewrite<'_>, reg: Reg) -> Option<Int> {
    cx.int_operand(cx.operand(cx.def_with(reg, Opcode::G_VSCALE)?, 1)?)
        .filter(|_| cx.has_one_use(reg))
}

fn fold(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, a, b], opcode) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let factor = match opcode {
        Opcode::G_ADD => &factor(cx, a)? + &factor(cx, b)?,
        Opcode::G_SUB => -&factor(cx, b)?,
        Opcode::G_MUL => &factor(cx, a)? * &cx.int(b)?,
        Opcode::G_SHL => factor(cx, a)?.shl(cx.int(b)?.below(cx.ty(dst).element_bits())?),
        _ => return None,
    };
    let factor = cx.int_literal(&factor);
    let scaled = cx.build(Opcode::G_VSCALE, cx.ty(dst), [factor]);
    if opcode == Opcode::G_SUB {
        cx.replace_root_with(Opcode::G_ADD, [a, scaled])
    } else {
        cx.replace(dst, scaled)
    }
}
