//! Integer comparisons, alone and in pairs.

use super::numbers::{Comparison, Lanes, build_op, either_order, is_constant};
use super::numbers::{replace_by_bool, same_value, splat, true_value};
use super::ranges::{Range, Union};
use crate::{Helpers, Int, Rewrite};
use gisel_vm::{Args, Ir, Opcode as O, Predicate, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchCanonicalizeICmp", constant_to_right);
    helpers.add("matchRedundantBinOpInEquality", cancel_in_equality);
    for name in ["joinComparisons", "matchAnd", "matchOr"] {
        helpers.add(name, join_comparisons);
    }
    helpers
        .add("double_icmp_zero_and_combine.match", |cx, _| both_test(cx, Predicate::Eq))
        .for_code(&[0x8099_8317_32b5_b025]);
    helpers
        .add("double_icmp_zero_or_combine.match", |cx, _| both_test(cx, Predicate::Ne))
        .for_code(&[0xca60_12ce_5c48_9800]);
}

/// A constant on the left goes to the right, unless there is one there too: then it folds.
fn constant_to_right(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let old = Comparison::root(cx).filter(|it| is_constant(cx, it.left))?;
    let Some(right) = Lanes::of(cx, old.right) else {
        let new = old.swapped().build(cx, cx.flags(cx.root()));
        return cx.replace(old.dst, new);
    };
    let answers = Lanes::of(cx, old.left)?.zip(&right, |a, b| a.compare(old.predicate, b))?;
    let yes = true_value(cx, cx.ty(old.dst));
    answers.map(|&holds| if holds { yes.clone() } else { Int::zero(yes.bits()) }).replace_root(cx)
}

/// `x + y == x` becomes `y == 0`, and the same for `-` and `^`.
fn cancel_in_equality(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let old = Comparison::root(cx).filter(|it| it.is_equality())?;
    let left = either_order(old.left, old.right).find_map(|(result, x)| {
        let (inst, opcode @ (O::G_ADD | O::G_SUB | O::G_XOR)) = cx.producer(result)? else {
            return None;
        };
        let [_, a, b] = cx.regs(inst)?;
        let mut orders = either_order(a, b).take(if opcode == O::G_SUB { 1 } else { 2 });
        orders.find_map(|(first, y)| (cx.source(first) == cx.source(x)).then_some(y))
    })?;
    Comparison { left, right: cx.build_int(cx.ty(left), 0), ..old }.replace_root(cx)
}

/// The comparisons that are the root's inputs, if nothing else needs them.
fn pair(cx: &Rewrite<'_>) -> Option<[Comparison; 2]> {
    let [_, a, b] = cx.regs(cx.root())?;
    let pair = [Comparison::of(cx, a)?, Comparison::of(cx, b)?];
    (cx.has_one_use(a) && cx.has_one_use(b)).then_some(pair)
}

/// Whether the root joins two comparisons of integers of one type by this predicate.
fn both_test(cx: &Rewrite<'_>, predicate: Predicate) -> Option<()> {
    let [a, b] = pair(cx).filter(|pair| pair.iter().all(|it| it.predicate == predicate))?;
    (cx.ty(a.left) == cx.ty(b.left) && cx.ty(a.left).element().is_scalar()).then_some(())
}

/// An `and` or `or` of two comparisons of one value becomes one comparison.
fn join_comparisons(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([a, b], is_and) = (pair(cx)?, cx.opcode(cx.root()) == O::G_AND);
    match (a.predicate.is_int(), b.predicate.is_int()) {
        (true, true) => join_ranges(cx, a, b, is_and),
        (false, false) => join_float_orders(cx, a, b, is_and),
        _ => None,
    }
}

/// A float predicate has one bit for each outcome: equal, greater, less and unordered.
fn join_float_orders(
    cx: &mut Rewrite<'_>,
    a: Comparison,
    b: Comparison,
    is_and: bool,
) -> Option<()> {
    let same = |b: &Comparison| same_value(cx, a.left, b.left) && same_value(cx, a.right, b.right);
    let b = [b, b.swapped()].into_iter().find(same)?;
    let (first, second) = (a.predicate as i64, b.predicate as i64);
    let dst = cx.reg(cx.root(), 0)?;
    match Predicate::from_number(if is_and { first & second } else { first | second })? {
        Predicate::FFalse => replace_by_bool(cx, dst, false),
        Predicate::FTrue => replace_by_bool(cx, dst, true),
        predicate => {
            let flags = cx.flags(cx.def(a.dst)?) & cx.flags(cx.def(b.dst)?);
            let new = Comparison { predicate, ..a }.build(cx, flags);
            cx.replace(dst, new)
        }
    }
}

fn join_ranges(cx: &mut Rewrite<'_>, a: Comparison, b: Comparison, is_and: bool) -> Option<()> {
    // An `and` fails on the union of the values on which its inputs fail.
    let range = |it: Comparison| {
        let predicate = if is_and { it.predicate.inverse() } else { it.predicate };
        Range::passing(predicate, &splat(cx, it.right)?)
    };
    let mut tests = [(a.left, range(a)?), (b.left, range(b)?)];
    let related = |x: Reg, y: Reg| cx.source(x) == cx.source(y);
    for at in 0..2 {
        if !related(tests[0].0, tests[1].0)
            && let Some([_, x, offset]) = cx.defined_by(tests[at].0, O::G_ADD)
            && let Some(offset) = splat(cx, offset)
        {
            tests[at] = (x, tests[at].1.moved_down(&offset));
        }
    }
    let [(mut x, first), (other, second)] = tests;
    if !related(x, other) || !cx.ty(x).element().is_scalar() {
        return None;
    }
    let union = match first.union(&second)? {
        Union::Everything => return replace_by_bool(cx, cx.reg(cx.root(), 0)?, !is_and),
        Union::One(range) => range,
        Union::IgnoringBit(range, bit) => {
            x = build_op(cx, O::G_AND, x, &!&bit);
            range
        }
    };
    let (offset, predicate, bound) = if is_and { union.complement() } else { union }.test();
    let left = if offset.is_zero() { x } else { build_op(cx, O::G_ADD, x, &offset) };
    let right = cx.build_constant(cx.ty(x), &bound);
    Comparison { predicate, left, right, ..a }.replace_root(cx)
}
