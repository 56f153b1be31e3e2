//! Multiplication by a constant.

use crate::{Constants, Helpers, Rewrite, UndefLanes};
use gisel_vm::{Args, Flags, Ir, Opcode};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchCombineMulToShl", multiply_to_shift).applied_by("applyCombineMulToShl");
}

/// `x * 2^k` becomes `x << k`.
fn multiply_to_shift(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, x, factor] = cx.regs(cx.root())?;
    let (ty, amount) = (cx.ty(dst), cx.splat(factor, UndefLanes::Refuse)?.exact_log2()?);
    // The top bit is a negative factor, so the two overflow at different values.
    let kept = match amount + 1 == ty.element_bits() {
        true => Flags::NO_UNSIGNED_WRAP,
        false => Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP,
    };
    let amount = cx.build_int(cx.lowering().shift_amount_type(ty), amount.into());
    let shifted = cx.build_with(Opcode::G_SHL, ty, [x, amount], cx.flags(cx.root()) & kept);
    cx.replace(dst, shifted)
}
