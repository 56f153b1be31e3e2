//! Operations that the known bits of their inputs show to be needless.

use super::numbers::{Comparison, build_op, replace_by_bool, splat, true_value};
use crate::{Helpers, Int, Rewrite};
use gisel_vm::{Args, Ir, Opcode as O, Predicate, Query};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchRedundantAnd", needless_logic);
    helpers.add("matchRedundantOr", needless_logic);
    helpers.add("matchRedundantSExtInReg", |cx, _| {
        let (x, low) = (cx.reg(cx.root(), 1)?, cx.operand(cx.root(), 2)?.imm()?);
        (i64::from(cx.ty(x).element_bits().checked_sub(cx.sign_bits(x))?) < low).then_some(())
    });
    helpers.add("sextInRegToMask", sext_to_mask);
    helpers.add("sext_inreg_to_zext_inreg.match", sext_to_mask).for_code(&[0x4bb1_e67c_fcd1_98c2]);
    helpers
        .add("sext_inreg_to_zext_inreg.apply", |_, _| Some(()))
        .for_code(&[0x3355_9750_8f6e_6047]);
    helpers.add("matchICmpToTrueFalseKnownBits", settled_comparison);
    helpers.add("matchICmpToLHSKnownBits", comparison_of_bit);
    helpers.add("settleMinMax", settled_extreme);
    helpers.add("isNonNegative", |cx, args| {
        cx.known_bits(args.reg(0)?).is_non_negative().then_some(())
    });
}

/// An `and` or an `or` that leaves one input as it is, or gives a constant.
fn needless_logic(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, x, y] = cx.regs(cx.root())?;
    // Constants go to the right, so that side decides whether to look at the other.
    let is_and = cx.opcode(cx.root()) == O::G_AND;
    if let Some([y_zero, y_one, mask]) = cx.known_word(y) {
        (y_zero | y_one != 0).then_some(())?;
        let [x_zero, x_one, _] = cx.known_word(x)?;
        let (keeps_x, keeps_y) = (x_zero | y_one, y_zero | x_one);
        let constant =
            if is_and { x_zero | y_zero | x_one & y_one } else { x_one | y_one | x_zero & y_zero };
        // For an `or` the first two change places, which does not matter here.
        (keeps_x == mask || keeps_y == mask || constant == mask).then_some(())?;
    }
    let right = Some(cx.known_bits(y)).filter(|known| !known.is_unknown())?;
    let left = cx.known_bits(x);
    // The bits that decide the result alone, and those that let the other input through.
    let [(x_decides, x_yields), (y_decides, y_yields)] = [&left, &right]
        .map(|it| if is_and { (it.zero(), it.one()) } else { (it.one(), it.zero()) });
    let (decided, yielded) = (x_decides | y_decides, x_yields & y_yields);
    let result = if (x_decides | y_yields).is_all_ones() {
        x
    } else if (y_decides | x_yields).is_all_ones() {
        y
    } else if (&decided | &yielded).is_all_ones() {
        cx.build_constant(cx.ty(dst), if is_and { &yielded } else { &decided })
    } else {
        return None;
    };
    cx.replace(dst, result)
}

/// To extend a sign that is known to be 0 is to mask.
fn sext_to_mask(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let x = cx.reg(cx.root(), 1)?;
    let low: u32 = cx.operand(cx.root(), 2)?.imm()?.try_into().ok()?;
    if !cx.known_bits(x).zero().bit(low.checked_sub(1)?) {
        return None;
    }
    let masked = build_op(cx, O::G_AND, x, &Int::low_mask(cx.ty(x).element_bits(), low));
    cx.replace_root(masked)
}

fn settled_comparison(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let Comparison { dst, predicate, left, right } = Comparison::root(cx)?;
    // Next to nothing is known of pointers, and tests for null are many.
    if cx.ty(left).is_pointer() && matches!(predicate, Predicate::Eq | Predicate::Ne) {
        return None;
    }
    if let Some([zero, one, mask]) = cx.known_word(left)
        && let Some([right_zero, right_one, _]) = cx.known_word(right)
        && matches!(predicate, Predicate::Eq | Predicate::Ne)
        && zero | one != mask
        && zero & right_one | one & right_zero == 0
    {
        return None;
    }
    let right = Some(cx.known_bits(right)).filter(|known| !known.is_unknown())?;
    let holds = cx.known_bits(left).compare(predicate, &right)?;
    replace_by_bool(cx, dst, holds)
}

/// `x != 0` and `x == 1` are `x`, where that is 0 or 1.
fn comparison_of_bit(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let Comparison { dst, predicate, left: x, right } = Comparison::root(cx)?;
    let (ty, from) = (cx.ty(dst), cx.ty(x).element());
    (from.is_scalar() && cx.known_bits(x).leading_zeros() + 1 >= from.element_bits())
        .then_some(())?;
    let keeps = match predicate {
        Predicate::Ne => splat(cx, right)?.is_zero(),
        Predicate::Eq => splat(cx, right)?.is_one(),
        _ => false,
    };
    (keeps && true_value(cx, ty).is_one()).then_some(())?;
    let bit = cx.build_resize(O::G_ZEXT, ty, x);
    cx.replace(dst, bit)
}

/// A minimum or maximum whose inputs are known to be in order.
fn settled_extreme(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, x, y] = cx.regs(cx.root())?;
    let wins = match cx.opcode(cx.root()) {
        O::G_SMIN => Predicate::Sle,
        O::G_SMAX => Predicate::Sge,
        O::G_UMIN => Predicate::Ule,
        O::G_UMAX => Predicate::Uge,
        _ => return None,
    };
    let right = Some(cx.known_bits(y)).filter(|known| !known.is_unknown())?;
    let left = cx.known_bits(x);
    let x_wins = left.compare(wins, &right) == Some(true);
    let y_wins = || right.compare(wins, &left) == Some(true);
    cx.replace(dst, if x_wins { x } else { y_wins().then_some(y)? })
}
