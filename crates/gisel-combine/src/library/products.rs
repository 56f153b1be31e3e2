//! Multiplication by a constant.

use super::numbers::Lanes;
use crate::{Constants, Helpers, Int, Rewrite, UndefLanes};
use gisel_vm::{Args, Flags, Ir, Opcode};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchCombineMulToShl", multiply_to_shift).applied_by("applyCombineMulToShl");
    helpers.add("matchUMulHToLShr", high_half_to_shift).applied_by("applyUMulHToLShr");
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

/// The high half of `x * 2^k` becomes `x >> (width - k)`. For 1 that would shift by the width.
fn high_half_to_shift(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, x, factors] = cx.regs(cx.root())?;
    let amount_type = cx.lowering().shift_amount_type(cx.ty(dst));
    let amounts = Lanes::of(cx, factors)?.try_map(|factor| {
        let amount = factor.bits() - factor.exact_log2().filter(|&power| power > 0)?;
        Some(Int::from_u64(amount_type.element_bits(), amount.into()))
    })?;
    let amounts = amounts.build(cx, amount_type);
    cx.replace_root_with(Opcode::G_LSHR, [x, amounts])
}
