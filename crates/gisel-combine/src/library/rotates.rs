//! Rotates and funnel shifts.

use super::numbers::{Lanes, amount, either_order, is_native, same_value, splat};
use crate::{Helpers, Int, Rewrite};
use gisel_vm::{Args, Inst, Ir, Opcode as O, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchOrShiftToFunnelShift", join_shifts);
    helpers
        .add("matchFunnelShiftToRotate", funnel_to_rotate)
        .applied_by("applyFunnelShiftToRotate");
    helpers.add("matchConstantLargerBitWidth", |cx, args| {
        reduced(cx, args.inst(0)?, args.int(1)?.try_into().ok()?).map(drop)
    });
    helpers.add("applyFunnelShiftConstantModulo", reduce_amount);
    helpers.add("matchRotateOutOfRange", reduce_amount).applied_by("applyRotateOutOfRange");
}

/// `(high << n) | (low >> width - n)` becomes a funnel shift or a rotate, if the target has one.
fn join_shifts(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, a, b] = cx.regs(cx.root())?;
    let ([_, high, left], [_, low, right]) = either_order(a, b)
        .find_map(|(a, b)| Some((cx.defined_by(a, O::G_SHL)?, cx.defined_by(b, O::G_LSHR)?)))?;
    let (ty, bits) = (cx.ty(dst), cx.ty(dst).element_bits());
    let is_rest = |rest: Reg, part: Reg| {
        cx.defined_by(rest, O::G_SUB).is_some_and(|[_, whole, taken]| {
            amount(cx, whole, bits + 1) == Some(bits) && same_value(cx, taken, part)
        })
    };
    let constants = amount(cx, left, bits).zip(amount(cx, right, bits));
    let (funnel, rotate, by) = match constants {
        Some((left, by)) if left + by == bits => (O::G_FSHR, O::G_ROTR, right),
        _ if is_rest(left, right) => (O::G_FSHR, O::G_ROTR, right),
        _ if is_rest(right, left) => (O::G_FSHL, O::G_ROTL, left),
        _ => return None,
    };
    (cx.shifts_within(ty, left) && cx.shifts_within(ty, right)).then_some(())?;
    let types = [ty, cx.ty(by)];
    if same_value(cx, high, low) && is_native(cx, rotate, &types) {
        return cx.replace_root_with(rotate, [high, by]);
    }
    // To expand one by a variable amount costs more than these shifts, as it must allow for 0.
    let pays =
        cx.is_legal(funnel, &types) || (constants.is_some() && is_native(cx, funnel, &types));
    pays.then(|| cx.replace_root_with(funnel, [high, low, by]))?
}

fn funnel_to_rotate(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, high, low, by] = cx.regs(cx.root())?;
    let rotate = if cx.opcode(cx.root()) == O::G_FSHL { O::G_ROTL } else { O::G_ROTR };
    (cx.source(high) == cx.source(low)).then(|| cx.replace_root_with(rotate, [high, by]))?
}

/// A constant operand modulo the width of the result, if that changes it.
fn reduced(cx: &Rewrite<'_>, inst: Inst, index: usize) -> Option<Lanes> {
    let (bits, by) = (cx.ty(cx.reg(inst, 0)?).element_bits(), cx.reg(inst, index)?);
    if splat(cx, by).is_some_and(|by| by.below(bits).is_some()) {
        return None;
    }
    let lanes = Lanes::of(cx, by).filter(|lanes| lanes.any(|lane| lane.below(bits).is_none()))?;
    lanes.try_map(|lane| Some(lane.udivrem(&Int::from_u64(lane.bits(), bits.into()))?.1))
}

fn reduce_amount(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (root, last) = (cx.root(), cx.num_operands(cx.root()).checked_sub(1)?);
    let by = reduced(cx, root, last)?.build(cx, cx.ty(cx.reg(root, last)?));
    cx.set_operand(root, last, by)
}
