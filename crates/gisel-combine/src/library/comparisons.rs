//! Pairs of integer comparisons of one value.

use super::numbers::{build_op, splat, true_value};
use super::ranges::{Range, Union};
use crate::{Helpers, Int, Rewrite};
use gisel_vm::{Args, Ir, Opcode as O, Operand, Predicate, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("joinRanges", join_ranges);
}

/// An `and` or `or` of two comparisons of one value with constants becomes one comparison.
fn join_ranges(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([_, a, b], is_and) = (cx.regs(cx.root())?, cx.opcode(cx.root()) == O::G_AND);
    let (a, b) = (Comparison::of(cx, a)?, Comparison::of(cx, b)?);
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
        Union::Everything => {
            let ty = cx.ty(a.dst);
            let answer = if is_and { Int::zero(ty.element_bits()) } else { true_value(cx, ty) };
            let answer = cx.build_constant(ty, &answer);
            return cx.replace_root(answer);
        }
        Union::One(range) => range,
        Union::IgnoringBit(range, bit) => {
            x = build_op(cx, O::G_AND, x, &!&bit);
            range
        }
    };
    let (offset, predicate, bound) = if is_and { union.complement() } else { union }.test();
    let left = if offset.is_zero() { x } else { build_op(cx, O::G_ADD, x, &offset) };
    let right = cx.build_constant(cx.ty(x), &bound);
    cx.replace_root_with::<Operand>(O::G_ICMP, [predicate.into(), left.into(), right.into()])
}

/// A `G_ICMP`.
#[derive(Clone, Copy)]
struct Comparison {
    dst: Reg,
    predicate: Predicate,
    left: Reg,
    right: Reg,
}

impl Comparison {
    /// The one that defines `dst`, through copies.
    fn of(cx: &Rewrite<'_>, dst: Reg) -> Option<Comparison> {
        let &[_, predicate, left, right] = cx.operand_slice(cx.def_with(dst, O::G_ICMP)?) else {
            return None;
        };
        Some(Comparison {
            dst,
            predicate: predicate.predicate()?,
            left: left.reg()?,
            right: right.reg()?,
        })
    }
}
