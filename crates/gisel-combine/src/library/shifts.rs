//! Shifts by constants: too far, in a row, and over other operations.

use super::numbers::{amount, build_op, build_shift, either_order, splat};
use crate::{Constants, Helpers, Int, Rewrite, UndefLanes};
use gisel_vm::{Args, Ir, Opcode as O, Operand, Query};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchShiftsTooBig", shift_too_far);
    helpers.add("shifts_too_big.apply", |_, _| Some(())).for_code(&[0x6325_a00c_cef6_ec54]);
    helpers.add("shiftsWithin", |cx, args| {
        cx.shifts_within(cx.ty(args.reg(0)?), args.reg(1)?).then_some(())
    });
    helpers.add("matchShiftImmedChain", shift_twice).applied_by("applyShiftImmedChain");
    helpers
        .add("matchShiftOfShiftedLogic", shift_of_shifted_logic)
        .applied_by("applyShiftOfShiftedLogic");
    helpers.add("matchCommuteShift", shift_over_constant);
    helpers.add("matchCombineShlOfExtend", shift_of_extend).applied_by("applyCombineShlOfExtend");
    helpers.add("matchLshrOfTruncOfLshr", shift_across_trunc).applied_by("applyLshrOfTruncOfLshr");
    helpers.add("matchAshrShlToSextInreg", shifts_to_sext).applied_by("applyAshShlToSextInreg");
    // These ask only for legality, which the driver sees to.
    helpers.add("bitreverse_shl.match", |_, _| Some(())).for_code(&[0x540d_0275_6f17_5b18]);
    helpers.add("bitreverse_lshr.match", |_, _| Some(())).for_code(&[0xc1b8_caa6_a5fe_be30]);
}

/// A shift by the width or more is undefined, and one that leaves only known bits is a constant.
fn shift_too_far(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, x, by] = cx.regs(cx.root())?;
    let (ty, mut too_far) = (cx.ty(dst), true);
    let constant = cx.all_lanes(by, UndefLanes::Refuse, |lane| {
        too_far &= lane.below(ty.element_bits()).is_none();
        true
    });
    let result = match (constant, too_far) {
        (false, _) => return None,
        (true, true) if cx.shifts_within(ty, by) => cx.build_undef(ty),
        (true, true) => return None,
        (true, false) if cx.known_bits(x).is_unknown() => return None,
        (true, false) => cx.build_constant(ty, cx.known_bits(dst).constant()?),
    };
    cx.replace(dst, result)
}

/// Two shifts the same way become one.
fn shift_twice(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, inner, second], opcode) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let [_, x, first] = cx.defined_by(inner, opcode)?;
    let bits = cx.ty(dst).element_bits();
    let result = match (amount(cx, first, bits)? + amount(cx, second, bits)?, opcode) {
        (total, _) if total < bits => build_shift(cx, opcode, x, total),
        (_, O::G_SHL | O::G_LSHR) => cx.build_int(cx.ty(dst), 0),
        (_, O::G_ASHR | O::G_SSHLSAT) => build_shift(cx, opcode, x, bits - 1),
        // No single unsigned shift saturates 1.
        _ => return None,
    };
    cx.replace(dst, result)
}

/// `((x >> a) & y) >> b` becomes `(x >> a + b) & (y >> b)`, whose shifts do not wait for each other.
fn shift_of_shifted_logic(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, logic, second], shift) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let (inst, opcode @ (O::G_AND | O::G_OR | O::G_XOR)) = cx.producer(logic)? else { return None };
    // Saturation does not distribute over logic.
    if !matches!(shift, O::G_SHL | O::G_LSHR | O::G_ASHR) || !cx.has_one_use(logic) {
        return None;
    }
    let ([_, a, b], bits) = (cx.regs(inst)?, cx.ty(dst).element_bits());
    let second = amount(cx, second, bits).filter(|&it| it > 0)?;
    let (x, first, y) = either_order(a, b).find_map(|(shifted, y)| {
        let [_, x, first] = cx.defined_by(shifted, shift).filter(|_| cx.has_one_use(shifted))?;
        Some((x, amount(cx, first, bits - second).filter(|&it| it > 0)?, y))
    })?;
    cx.spend_move()?;
    let hands = [build_shift(cx, shift, x, first + second), build_shift(cx, shift, y, second)];
    cx.replace_root_with(opcode, hands)
}

/// `(x + c) << k` becomes `(x << k) + (c << k)`, and the same for `|`.
fn shift_over_constant(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, inner, by] = cx.regs(cx.root())?;
    let (inst, opcode @ (O::G_ADD | O::G_OR)) = cx.producer(inner)? else { return None };
    let ([_, x, constant], ty) = (cx.regs(inst)?, cx.ty(dst));
    if !cx.has_one_use(inner) || !cx.lowering().commutes_shifts() {
        return None;
    }
    let constant = splat(cx, constant)?.shl(amount(cx, by, ty.element_bits())?);
    cx.spend_move()?;
    let shifted = cx.build(O::G_SHL, ty, [x, by]);
    let result = build_op(cx, opcode, shifted, &constant);
    cx.replace(dst, result)
}

/// `ext(x) << k` becomes `zext(x << k)` where the top `k` bits of `x` are 0.
fn shift_of_extend(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, wide, by] = cx.regs(cx.root())?;
    let (extend, O::G_ANYEXT | O::G_ZEXT | O::G_SEXT) = cx.producer(wide)? else { return None };
    let x = cx.reg(extend, 1).filter(|_| !cx.lowering().folds_extends())?;
    // A shift by 0 would prove nothing of the sign.
    let by = amount(cx, by, cx.ty(x).element_bits()).filter(|&by| by > 0)?;
    let types = [cx.ty(x), cx.lowering().shift_amount_type(cx.ty(x))];
    if !cx.is_legal(O::G_SHL, &types) || cx.known_bits(x).leading_zeros() < by {
        return None;
    }
    cx.spend_move()?;
    let shifted = build_shift(cx, O::G_SHL, x, by);
    cx.replace_root_with(O::G_ZEXT, [shifted])
}

/// `trunc(x >> a) >> b` becomes `trunc(x >> a + b)`, masked if the truncation dropped bits of `x`.
fn shift_across_trunc(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, narrow, second] = cx.regs(cx.root())?;
    let [_, wide] = cx.defined_by(narrow, O::G_TRUNC)?;
    let [_, x, first] = cx.defined_by(wide, O::G_LSHR)?;
    let (bits, wide_bits) = (cx.ty(dst).element_bits(), cx.ty(x).element_bits());
    let second = amount(cx, second, bits)?;
    let first = amount(cx, first, wide_bits.checked_sub(second)?)?;
    let needs_mask = first + bits < wide_bits;
    if needs_mask && !(cx.has_one_use(narrow) && cx.has_one_use(wide)) {
        return None;
    }
    cx.spend_move()?;
    let shifted = build_shift(cx, O::G_LSHR, x, first + second);
    let mut result = cx.build(O::G_TRUNC, cx.ty(dst), [shifted]);
    if needs_mask {
        result = build_op(cx, O::G_AND, result, &Int::low_mask(bits, bits - second));
    }
    cx.replace(dst, result)
}

/// `(x << k) >> k`, signed, extends the low bits of `x`.
fn shifts_to_sext(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, inner, right] = cx.regs(cx.root())?;
    let ([_, x, left], bits) = (cx.defined_by(inner, O::G_SHL)?, cx.ty(dst).element_bits());
    let by = amount(cx, right, bits).filter(|&by| by > 0 && amount(cx, left, bits) == Some(by))?;
    cx.replace_root_with(O::G_SEXT_INREG, [x.into(), Operand::Imm((bits - by).into())])
}
