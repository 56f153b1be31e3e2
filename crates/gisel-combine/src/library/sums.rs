//! Terms that cancel, and constants gathered from a chain of operations.

use super::folding::fold;
use super::numbers::{
    Lanes, build_negation, either_order, is_constant, negated, same_value, splat,
};
use crate::{Helpers, Int, Rewrite};
use gisel_vm::{Args, Flags, Inst, Ir, Opcode as O, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchOperandIsZero", |cx, args| {
        let operand = cx.reg(args.inst(0)?, args.int(1)?.try_into().ok()?)?;
        splat(cx, operand)?.is_zero().then_some(())
    });
    helpers.add("matchCombineSubToAdd", subtract_constant);
    helpers.add("matchSimplifyAddToSub", add_negation).applied_by("applySimplifyAddToSub");
    helpers.add("matchSubAddSameReg", cancel_term);
    for name in [
        "foldOffsets",
        "matchFoldAPlusC1MinusC2",
        "matchFoldC2MinusAPlusC1",
        "matchFoldAMinusC1MinusC2",
        "matchFoldC1Minus2MinusC2",
        "matchFoldAMinusC1PlusC2",
    ] {
        helpers.add(name, fold_offsets);
    }
    for name in ["gatherConstants", "matchOverlappingAnd"] {
        helpers.add(name, gather_constants);
    }
    helpers.add("matchReassocCommBinOp", |cx, args| {
        gather_constants(cx, args).or_else(|| move_constant_out(cx))
    });
}

/// `x - c` becomes `x + -c`.
fn subtract_constant(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, x, constant] = cx.regs(cx.root())?;
    let (ty, constant) = (cx.ty(dst), Lanes::of(cx, constant)?);
    // The least value is its own negation, so the sum overflows where the difference did not.
    let kept = if constant.any(Int::is_signed_min) { Flags::NONE } else { Flags::NO_SIGNED_WRAP };
    let constant = constant.map(|lane| -lane).build(cx, ty);
    let sum = cx.build_with(O::G_ADD, ty, [x, constant], cx.flags(cx.root()) & kept);
    cx.replace(dst, sum)
}

/// `x + (0 - y)` becomes `x - y`.
fn add_negation(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, a, b] = cx.regs(cx.root())?;
    let terms = either_order(a, b).find_map(|(x, y)| Some([x, negated(cx, y)?]))?;
    cx.replace_root_with(O::G_SUB, terms)
}

/// `(x + y) - y` becomes `x`, and `y - (x + y)` becomes `0 - x`.
fn cancel_term(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, left, right] = cx.regs(cx.root())?;
    let without = |sum, term| {
        let [_, a, b] = cx.defined_by(sum, O::G_ADD)?;
        either_order(a, b).find_map(|(x, y)| same_value(cx, y, term).then_some(x))
    };
    let rest = match without(left, right) {
        Some(rest) => rest,
        None => {
            let rest = without(right, left)?;
            build_negation(cx, rest)
        }
    };
    cx.replace_root(rest)
}

/// `offset + x`, or `offset - x`.
struct Offset {
    x: Reg,
    subtracts: bool,
    offset: Lanes,
}

impl Offset {
    fn of(cx: &Rewrite<'_>, inst: Inst) -> Option<Offset> {
        let opcode = Some(cx.opcode(inst)).filter(|it| matches!(*it, O::G_ADD | O::G_SUB))?;
        let ([_, a, b], subtracts) = (cx.regs(inst)?, opcode == O::G_SUB);
        Some(match Lanes::of(cx, b) {
            Some(b) if subtracts => Offset { x: a, subtracts: false, offset: b.map(|it| -it) },
            Some(b) => Offset { x: a, subtracts, offset: b },
            None => Offset { x: b, subtracts, offset: Lanes::of(cx, a)? },
        })
    }
}

/// Two additions or subtractions, each with a constant, become one.
fn fold_offsets(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let outer = Offset::of(cx, cx.root()).filter(|outer| cx.has_one_use(outer.x))?;
    let inner = Offset::of(cx, cx.producer(outer.x)?.0)?;
    let join = |a: &Int, b: &Int| Some(if outer.subtracts { a - b } else { a + b });
    let offset = outer.offset.zip(&inner.offset, join)?.build(cx, cx.ty(inner.x));
    match outer.subtracts == inner.subtracts {
        true => cx.replace_root_with(O::G_ADD, [inner.x, offset]),
        false => cx.replace_root_with(O::G_SUB, [offset, inner.x]),
    }
}

/// `(x op c1) op c2` becomes `x op (c1 op c2)`, where `op` is associative and commutative.
fn gather_constants(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([_, a, b], opcode) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let (x, constant) = either_order(a, b).find_map(|(inner, outer_constant)| {
        let [_, x, constant] = cx.defined_by(inner, opcode)?;
        Some((x, fold(cx, opcode, outer_constant, constant)?))
    })?;
    let result = constant.build_onto(cx, opcode, x);
    cx.replace_root(result)
}

/// `(x op c) op y` becomes `(x op y) op c`, where the constant can meet others or join an address.
fn move_constant_out(cx: &mut Rewrite<'_>) -> Option<()> {
    let ([dst, a, b], opcode) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let (x, y, constant) = either_order(a, b).find_map(|(inner, y)| {
        let [_, x, constant] = cx.defined_by(inner, opcode).filter(|_| cx.has_one_use(inner))?;
        let apart = is_constant(cx, constant) && !is_constant(cx, x) && !is_constant(cx, y);
        apart.then_some((x, y, constant))
    })?;
    cx.spend_move()?;
    let variable = cx.build(opcode, cx.ty(dst), [x, y]);
    cx.replace_root_with(opcode, [variable, constant])
}
