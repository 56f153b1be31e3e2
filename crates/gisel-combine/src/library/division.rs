//! Division and remainder by constants, and the two done together.

use super::numbers::{Lanes, build_shift, build_shift_with, is_constant, same_value};
use super::reciprocals::{Signed, Unsigned};
use crate::{Helpers, Int, Position, Rewrite};
use gisel_vm::{Args, Flags, Ir, Opcode as O, Query, Reg};

/// The search for a factor takes time in the cube of the width.
const MAX_FACTOR_BITS: u32 = 256;
/// How many uses of a dividend are searched for its other division.
const MAX_USES_SEARCHED: usize = 32;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("divideByMultiplying", by_constant);
    helpers.add("matchCombineDivRem", pair_up);
}

/// `x` shifted by each lane's own amount.
fn shift_lanes(cx: &mut Rewrite<'_>, opcode: O, x: Reg, amounts: &Lanes<u32>, flags: Flags) -> Reg {
    if let Some(&by) = amounts.uniform() {
        return build_shift_with(cx, opcode, x, by, flags);
    }
    let ty = cx.lowering().shift_amount_type(cx.ty(x));
    let amounts = amounts.map(|&by| Int::from_u64(ty.element_bits(), by.into())).build(cx, ty);
    cx.build_with(opcode, cx.ty(x), [x, amounts], flags)
}

/// A division by a constant that is no power of two becomes a multiplication.
fn by_constant(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let ([dst, x, divisor], opcode) = (cx.regs(root)?, cx.opcode(root));
    let divisors = Lanes::of(cx, divisor).filter(|lanes| !lanes.any(Int::is_zero))?;
    // A dividend that is undef or a constant is left to the rules that fold it.
    let ty = Some(cx.ty(dst)).filter(|_| !cx.is_undef(x) && !is_constant(cx, x))?;
    let signed = matches!(opcode, O::G_SDIV | O::G_SREM);
    let is_quotient = matches!(opcode, O::G_SDIV | O::G_UDIV);
    let magnitude = divisors.uniform().map(|it| if signed { it.abs() } else { it.clone() });
    let is_power = magnitude.is_some_and(|it| it.exact_log2().is_some());
    if is_power || ty.element_bits() > MAX_FACTOR_BITS || cx.has_feature("minsize") {
        return None;
    }
    if is_quotient && cx.flags(root).contains(Flags::EXACT) {
        let quotient = exact_quotient(cx, x, &divisors, signed)?;
        return cx.replace(dst, quotient);
    }
    if cx.lowering().is_division_cheap(ty) {
        return None;
    }
    // A freeze hides the known bits. They fail only for poison, whose quotient may be anything.
    let zeros = cx.known_bits(x).leading_zeros();
    let x = if signed || !is_quotient { cx.build_frozen(x) } else { x };
    let quotient = match signed {
        true => signed_quotient(cx, x, &divisors)?,
        false => unsigned_quotient(cx, x, zeros, &divisors)?,
    };
    if is_quotient {
        return cx.replace(dst, quotient);
    }
    let multiple = cx.build(O::G_MUL, ty, [quotient, divisor]);
    cx.replace_root_with(O::G_SUB, [x, multiple])
}

/// With no remainder, a division by an odd number is a multiplication by its inverse.
fn exact_quotient(cx: &mut Rewrite<'_>, x: Reg, divisors: &Lanes, signed: bool) -> Option<Reg> {
    let odd = |it: &Int| match signed {
        true => it.ashr(it.trailing_zeros()),
        false => it.lshr(it.trailing_zeros()),
    };
    let inverses = divisors.try_map(|divisor| odd(divisor).inverse())?;
    let shift = if signed { O::G_ASHR } else { O::G_LSHR };
    let x = shift_lanes(cx, shift, x, &divisors.map(Int::trailing_zeros), Flags::EXACT);
    Some(inverses.build_onto(cx, O::G_MUL, x))
}

/// The top `zeros` bits of `x` are 0.
fn unsigned_quotient(cx: &mut Rewrite<'_>, x: Reg, zeros: u32, divisors: &Lanes) -> Option<Reg> {
    let (ty, bits) = (cx.ty(x), cx.ty(x).element_bits());
    let steps = divisors.try_map(|divisor| Unsigned::new(divisor, zeros))?;
    let reads_again = steps.any(|it| it.carries) || divisors.any(Int::is_one);
    let x = if reads_again { cx.build_frozen(x) } else { x };
    let shifted = shift_lanes(cx, O::G_LSHR, x, &steps.map(|it| it.before), Flags::NONE);
    let mut high = steps.map(|it| it.factor.clone()).build_onto(cx, O::G_UMULH, shifted);
    if steps.any(|it| it.carries) {
        // `(x - high) / 2 + high` cannot overflow.
        let difference = cx.build(O::G_SUB, ty, [x, high]);
        let half = if steps.any(|it| !it.carries) {
            let factor = |it: &Unsigned| Int::high_mask(bits, it.carries.into());
            steps.map(factor).build_onto(cx, O::G_UMULH, difference)
        } else {
            build_shift(cx, O::G_LSHR, difference, 1)
        };
        high = cx.build(O::G_ADD, ty, [half, high]);
    }
    let quotient = shift_lanes(cx, O::G_LSHR, high, &steps.map(|it| it.after), Flags::NONE);
    if !divisors.any(Int::is_one) {
        return Some(quotient);
    }
    let masks = divisors.map(|divisor| Int::from_i64(bits, -i64::from(divisor.is_one())));
    let undivided = masks.build_onto(cx, O::G_AND, x);
    Some(cx.build(O::G_OR, ty, [quotient, undivided]))
}

/// It reads `x` more than once, so that must be frozen.
fn signed_quotient(cx: &mut Rewrite<'_>, x: Reg, divisors: &Lanes) -> Option<Reg> {
    let (ty, bits) = (cx.ty(x), Some(cx.ty(x).element_bits()).filter(|&bits| bits > 2)?);
    let steps = divisors.try_map(Signed::new)?;
    let high = steps.map(|it| it.factor.clone()).build_onto(cx, O::G_SMULH, x);
    let again = steps.map(|it| it.again);
    let sum = match again.uniform() {
        Some(0) => high,
        Some(1) => cx.build(O::G_ADD, ty, [high, x]),
        Some(_) => cx.build(O::G_SUB, ty, [high, x]),
        None => {
            let multiple = again.map(|&it| Int::from_i64(bits, it)).build_onto(cx, O::G_MUL, x);
            cx.build(O::G_ADD, ty, [high, multiple])
        }
    };
    let floor = shift_lanes(cx, O::G_ASHR, sum, &steps.map(|it| it.after), Flags::NONE);
    let mut negative = build_shift(cx, O::G_LSHR, sum, bits - 1);
    if steps.any(|it| !it.rounds) {
        let masks = steps.map(|it| Int::from_u64(bits, it.rounds.into()));
        negative = masks.build_onto(cx, O::G_AND, negative);
    }
    Some(cx.build(O::G_ADD, ty, [floor, negative]))
}

/// A quotient and a remainder of the same numbers in one block, where one instruction gives both.
fn pair_up(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let [dst, x, divisor] = cx.regs(root)?;
    let (both, partner, is_quotient) = match cx.opcode(root) {
        O::G_SDIV => (O::G_SDIVREM, O::G_SREM, true),
        O::G_UDIV => (O::G_UDIVREM, O::G_UREM, true),
        O::G_SREM => (O::G_SDIVREM, O::G_SDIV, false),
        O::G_UREM => (O::G_UDIVREM, O::G_UDIV, false),
        _ => return None,
    };
    let ty = cx.ty(dst);
    if !cx.is_legal(both, &[ty]) || is_constant(cx, divisor) {
        return None;
    }
    let other = cx.users(x).take(MAX_USES_SEARCHED).find(|&user| {
        let same = |[_, a, b]: [Reg; 3]| a == x && same_value(cx, b, divisor);
        cx.opcode(user) == partner
            && cx.block_of(user) == cx.block_of(root)
            && cx.regs(user).is_some_and(same)
    })?;
    let first = if cx.dominates(root, other) { root } else { other };
    let ([_, x, divisor], other_dst) = (cx.regs(first)?, cx.reg(other, 0)?);
    let results = [cx.new_reg(ty), cx.new_reg(ty)];
    cx.place(Position::Before(first));
    cx.build_inst(both, &results, [x, divisor]);
    cx.replace(dst, results[usize::from(!is_quotient)]);
    cx.replace(other_dst, results[usize::from(is_quotient)])
}
