//! Selects that are settled, or are arithmetic, logic, a minimum or a maximum.

use super::numbers::{
    Comparison, build_not, build_shift, either_order, negated, same_value, splat,
};
use crate::{Defined, Helpers, Int, Rewrite};
use gisel_vm::{Args, Ir, Opcode as O, Predicate as P, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchSelectSameVal", |cx, _| {
        let [_, _, yes, no] = cx.regs(cx.root())?;
        same_value(cx, yes, no).then_some(())
    });
    helpers.add("matchConstantSelectCmp", |cx, _| {
        let [dst, condition, yes, no] = cx.regs(cx.root())?;
        let condition = splat(cx, condition).filter(|it| it.is_zero() || it.bit(0))?;
        cx.replace(dst, if condition.is_zero() { no } else { yes })
    });
    helpers.add("selectToArithmetic", of_constants);
    helpers.add("selectToLogic", of_booleans);
    helpers.add("matchSelect", |cx, args| of_booleans(cx, args).or_else(|| of_constants(cx, args)));
    helpers.add("matchSelectIMinMax", to_extreme);
    helpers.add("matchSimplifyNegMinMax", negated_extreme);
    helpers.add("hasAbs", |cx, args| {
        super::numbers::is_native(cx, O::G_ABS, &[cx.ty(args.reg(0)?)]).then_some(())
    });
}

/// The root's operands, if it chooses integers by one bit for each lane.
fn by_bit(cx: &Rewrite<'_>) -> Option<[Reg; 4]> {
    let regs @ [dst, condition, _, _] = cx.regs(cx.root())?;
    let (ty, bit) = (cx.ty(dst), cx.ty(condition).element());
    let by_lane = ty.with_element(bit) == cx.ty(condition);
    (bit.bits() == 1 && by_lane && ty.element().is_scalar()).then_some(regs)
}

/// How a select of two constants is computed from its condition as 0 or 1, or as 0 or -1.
enum Recipe {
    Extend(O),
    Shift(u32),
    /// Extend it, then join it with the constant for a false condition.
    Join(O, O),
}

impl Recipe {
    fn of(yes: &Int, no: &Int) -> Option<Recipe> {
        let step = yes - no;
        Some(match () {
            () if no.is_zero() && yes.is_one() => Recipe::Extend(O::G_ZEXT),
            () if no.is_zero() && yes.is_all_ones() => Recipe::Extend(O::G_SEXT),
            () if step.is_one() => Recipe::Join(O::G_ZEXT, O::G_ADD),
            () if step.is_all_ones() => Recipe::Join(O::G_SEXT, O::G_ADD),
            () if no.is_zero() => Recipe::Shift(yes.exact_log2()?),
            () if yes.is_all_ones() => Recipe::Join(O::G_SEXT, O::G_OR),
            () => return None,
        })
    }
}

fn of_constants(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, condition, yes, no] = by_bit(cx)?;
    let (ty, a, b) = (cx.ty(dst), splat(cx, yes)?, splat(cx, no)?);
    // To invert the condition is mostly free, but only worth it for a shorter recipe.
    let (recipe, condition, base) = match (Recipe::of(&a, &b), Recipe::of(&b, &a)) {
        (Some(recipe @ Recipe::Extend(_)), _) => (recipe, condition, no),
        (_, Some(recipe @ Recipe::Extend(_))) | (None, Some(recipe)) => {
            (recipe, build_not(cx, condition), yes)
        }
        (recipe, _) => (recipe?, condition, no),
    };
    // The others take two instructions after the comparison.
    let short = matches!(recipe, Recipe::Extend(_) | Recipe::Join(_, O::G_ADD));
    if !short && cx.lowering().is_select_cheap(ty) {
        return None;
    }
    let result = match recipe {
        Recipe::Extend(extend) => cx.build_resize(extend, ty, condition),
        Recipe::Shift(by) => {
            let bit = cx.build_resize(O::G_ZEXT, ty, condition);
            build_shift(cx, O::G_SHL, bit, by)
        }
        Recipe::Join(extend, opcode) => {
            let extended = cx.build_resize(extend, ty, condition);
            cx.build(opcode, ty, [extended, base])
        }
    };
    cx.replace(dst, result)
}

/// A select of Booleans with one arm that is a constant, or the condition, is an `and` or an `or`.
fn of_booleans(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, condition, yes, no] = by_bit(cx).filter(|regs| cx.ty(regs[0]) == cx.ty(regs[1]))?;
    let value = |arm, chosen_by| match cx.source(arm) == cx.source(condition) {
        true => Some(chosen_by),
        false => splat(cx, arm).map(|it| it.is_one()),
    };
    let (opcode, inverts, other) = match (value(yes, true), value(no, false)) {
        (Some(true), _) => (O::G_OR, false, no),
        (_, Some(false)) => (O::G_AND, false, yes),
        (_, Some(true)) => (O::G_OR, true, yes),
        (Some(false), _) => (O::G_AND, true, no),
        (None, None) => return None,
    };
    // A freeze would hide a comparison from the selector, which can chain those.
    let defined = cx.is_defined(other);
    if !defined && cx.lowering().is_select_cheap(cx.ty(other)) {
        return None;
    }
    let condition = if inverts { build_not(cx, condition) } else { condition };
    // The select hid poison in the arm that it did not choose.
    let other = if defined { other } else { cx.build(O::G_FREEZE, cx.ty(other), [other]) };
    cx.replace_root_with(opcode, [condition, other])
}

/// `x < y ? x : y` and its kin.
fn to_extreme(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, condition, yes, no] = cx.regs(cx.root())?;
    let test = Comparison::of(cx, condition).filter(|_| cx.has_one_use(condition))?;
    let chooses_left =
        |it: &Comparison| same_value(cx, it.left, yes) && same_value(cx, it.right, no);
    let opcode = match [test, test.swapped()].into_iter().find(chooses_left)?.predicate {
        P::Ult | P::Ule => O::G_UMIN,
        P::Ugt | P::Uge => O::G_UMAX,
        P::Slt | P::Sle => O::G_SMIN,
        P::Sgt | P::Sge => O::G_SMAX,
        _ => return None,
    };
    cx.ty(dst).element().is_scalar().then(|| cx.replace_root_with(opcode, [yes, no]))?
}

/// `-min(x, -x)` is `max(x, -x)`, and the other way round.
fn negated_extreme(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let dst = cx.reg(cx.root(), 0)?;
    let extreme = negated(cx, dst).filter(|&extreme| cx.has_one_use(extreme))?;
    let (inst, opcode) = cx.producer(extreme)?;
    let opposite = match opcode {
        O::G_SMIN => O::G_SMAX,
        O::G_SMAX => O::G_SMIN,
        O::G_UMIN => O::G_UMAX,
        O::G_UMAX => O::G_UMIN,
        _ => return None,
    };
    let [_, a, b] = cx.regs(inst)?;
    let opposed = |(x, y)| negated(cx, y).is_some_and(|it| cx.source(it) == cx.source(x));
    either_order(a, b).any(opposed).then(|| cx.replace_root_with(opposite, [a, b]))?
}
