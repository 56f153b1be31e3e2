//! `and`, `or` and `xor` of other operations.

use super::numbers::{Comparison, build_not, either_order, same_value, splat, true_value};
use crate::{Helpers, Position, Rewrite};
use gisel_vm::{Args, Ir, Opcode as O, Query, Reg};

/// The most instructions in a tree of comparisons that is negated.
const MAX_NEGATED: u32 = 64;

pub(super) fn register(helpers: &mut Helpers) {
    helpers
        .add("matchHoistLogicOpWithSameOpcodeHands", hoist_over_hands)
        .applied_by("applyBuildInstructionSteps");
    helpers.add("matchXorOfAndWithSameReg", xor_of_and).applied_by("applyXorOfAndWithSameReg");
    helpers.add("matchAndOrDisjointMask", mask_of_or);
    helpers.add("matchNotCmp", not_of_comparisons).applied_by("applyNotCmp");
    helpers
        .add("neg_and_one_to_sext_inreg.match", |cx, _| {
            cx.has_one_use(cx.reg(cx.root(), 2)?).then_some(())
        })
        .for_code(&[0x0239_0130_297e_3dc8]);
}

/// `hand(x) & hand(y)` becomes `hand(x & y)`, for a cast, or a shift or mask by the same value.
fn hoist_over_hands(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([dst, a, b], logic) = (cx.regs(cx.root())?, cx.opcode(cx.root()));
    let (left, hand) = cx.producer(a).filter(|_| cx.has_one_use(a) && cx.has_one_use(b))?;
    let right = cx.def_with(b, hand)?;
    let (x, y) = (cx.reg(left, 1)?, cx.reg(right, 1)?);
    let (ty, from) = (cx.ty(dst), Some(cx.ty(x)).filter(|&from| from == cx.ty(y))?);
    let shared = match hand {
        O::G_ANYEXT | O::G_SEXT | O::G_ZEXT => None,
        O::G_TRUNC => {
            // Where both casts are free, other rules narrow what this would widen.
            let free =
                cx.lowering().is_trunc_free(from, ty) && cx.lowering().is_zext_free(ty, from);
            let fits = cx.is_legal(logic, &[from]) || (from.is_scalar() && from.bits() <= 32);
            let is_stuck = ty.is_vector() && !cx.lowering().can_legalize(logic, &[ty]);
            (fits && !free || is_stuck).then_some(None)?
        }
        O::G_AND | O::G_SHL | O::G_LSHR | O::G_ASHR => {
            let (z, other) = (cx.reg(left, 2)?, cx.reg(right, 2)?);
            same_value(cx, z, other).then_some(Some(z))?
        }
        _ => return None,
    };
    let joined = cx.build(logic, from, [x, y]);
    cx.replace_root_with(hand, [joined].into_iter().chain(shared))
}

/// `(x & y) ^ y` becomes `~x & y`.
fn xor_of_and(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, a, b] = cx.regs(cx.root())?;
    let (x, y) = either_order(a, b).find_map(|(and, y)| {
        let [_, a, b] = cx.defined_by(and, O::G_AND).filter(|_| cx.has_one_use(and))?;
        either_order(a, b).find(|&(_, other)| cx.source(other) == cx.source(y))
    })?;
    let inverted = build_not(cx, x);
    cx.replace_root_with(O::G_AND, [inverted, y])
}

/// `(x | c) & mask` becomes `x & mask` where the mask clears all of `c`.
fn mask_of_or(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, inner, mask] = cx.regs(cx.root())?;
    let [_, x, constant] = cx.defined_by(inner, O::G_OR)?;
    let disjoint = (&splat(cx, constant)? & &splat(cx, mask)?).is_zero();
    disjoint.then(|| cx.spend_move())??;
    cx.replace_root_with(O::G_AND, [x, mask])
}

/// The negation of a tree of `and`, `or` and comparisons goes to its leaves, where it is free.
fn not_of_comparisons(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, tree, constant] = cx.regs(cx.root())?;
    if splat(cx, constant)? != true_value(cx, cx.ty(dst)) {
        return None;
    }
    let negated = negate(cx, tree, &mut { MAX_NEGATED })?;
    cx.replace(dst, negated)
}

/// New instructions beside the old, as debug values may still speak of the old results.
fn negate(cx: &mut Rewrite<'_>, reg: Reg, budget: &mut u32) -> Option<Reg> {
    *budget = budget.checked_sub(1)?;
    let (inst, opcode) = cx.producer(reg).filter(|_| cx.has_one_use(reg))?;
    let dual = match opcode {
        O::G_AND => O::G_OR,
        O::G_OR => O::G_AND,
        _ => {
            let old = Comparison::of(cx, reg)?;
            cx.place(Position::After(inst));
            let new = Comparison { predicate: old.predicate.inverse(), ..old };
            return Some(new.build(cx, cx.flags(inst)));
        }
    };
    let [_, a, b] = cx.regs(inst)?;
    let inputs = [negate(cx, a, budget)?, negate(cx, b, budget)?];
    cx.place(Position::After(inst));
    Some(cx.build(dual, cx.ty(reg), inputs))
}
