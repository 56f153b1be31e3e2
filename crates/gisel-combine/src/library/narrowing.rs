//! Operations done at the width that their user needs, and truncations that saturate.

use super::folding::build_cast;
use super::numbers::{build_shift, is_constant, splat};
use crate::{Helpers, Int, Rewrite};
use alloc::vec::Vec;
use gisel_vm::{Args, Ir, Opcode as O, Operand, Query, Reg, Type};

/// A right shift is narrowed to this width and no further, as few targets have narrower ones.
const WORD_BITS: u32 = 32;
/// How many uses of a truncation are searched for a store.
const MAX_USES_SEARCHED: usize = 8;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchNarrowBinop", trunc_of_arithmetic);
    helpers.add("matchNarrowBinopFeedingAnd", mask_of_arithmetic);
    helpers.add("matchCombineTruncOfShift", trunc_of_shift).applied_by("applyCombineTruncOfShift");
    helpers.add("matchCastOfBuildVector", trunc_of_lanes);
    helpers.add("saturateTrunc", |cx, _| saturate(cx, None));
    helpers
        .add("matchTruncSSatS", |cx, _| saturate(cx, Some(O::G_TRUNC_SSAT_S)))
        .applied_by("applyTruncSSatS");
    helpers
        .add("matchTruncSSatU", |cx, _| saturate(cx, Some(O::G_TRUNC_SSAT_U)))
        .applied_by("applyTruncSSatU");
    helpers.add("matchTruncUSatU", |cx, _| {
        let [dst, wide] = cx.regs(cx.root())?;
        let x = bounded(cx, wide, O::G_UMIN, &unsigned_max(cx, dst, wide))?;
        cx.is_legal(O::G_TRUNC_USAT_U, &[cx.ty(dst), cx.ty(x)]).then_some(())
    });
    // It asks only for legality, which the driver sees to.
    helpers.add("matchTruncUSatUToFPTOUISat", |_, _| Some(()));
}

/// The opcode and inputs of `reg`, if it has one use and its low bits depend on no higher ones.
fn modular(cx: &Rewrite<'_>, reg: Reg) -> Option<(O, [Reg; 2])> {
    let (inst, opcode) = cx.producer(reg).filter(|_| cx.has_one_use(reg))?;
    let [_, x, y] = cx.regs(inst)?;
    matches!(opcode, O::G_ADD | O::G_SUB | O::G_MUL | O::G_AND | O::G_OR | O::G_XOR)
        .then_some((opcode, [x, y]))
}

fn build_narrow(cx: &mut Rewrite<'_>, opcode: O, ty: Type, inputs: [Reg; 2]) -> Reg {
    let inputs = inputs.map(|input| build_cast(cx, O::G_TRUNC, ty, input));
    cx.build(opcode, ty, inputs)
}

/// `trunc(x op c)` becomes `trunc(x) op trunc(c)`.
fn trunc_of_arithmetic(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, wide] = cx.regs(cx.root())?;
    let (opcode, inputs) = modular(cx, wide).filter(|(_, [_, y])| is_constant(cx, *y))?;
    // The legalizer would have to widen a vector again, and cannot always.
    let ty = Some(cx.ty(dst)).filter(|&ty| ty.is_scalar() || cx.is_legal(opcode, &[ty]))?;
    cx.spend_move()?;
    let narrow = build_narrow(cx, opcode, ty, inputs);
    cx.replace(dst, narrow)
}

/// `(x op y) & mask` becomes `zext(trunc(x) op trunc(y))`, where those casts are free.
fn mask_of_arithmetic(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, wide, mask] = cx.regs(cx.root())?;
    let (ty, narrow) = (cx.ty(dst), Type::scalar(splat(cx, mask)?.low_mask_width()?));
    let free = cx.lowering().is_zext_free(narrow, ty) && cx.lowering().is_trunc_free(ty, narrow);
    let (opcode, inputs) =
        (free && ty.is_scalar() && narrow != ty).then(|| modular(cx, wide))??;
    let result = build_narrow(cx, opcode, narrow, inputs);
    cx.replace_root_with(O::G_ZEXT, [result])
}

/// `trunc(x << n)` becomes `trunc(x) << n`. A right shift narrows if a word holds all that is kept.
fn trunc_of_shift(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, wide] = cx.regs(cx.root())?;
    let (shift, opcode) = cx.producer(wide).filter(|_| cx.has_one_use(wide))?;
    let ([_, x, by], ty) = (cx.regs(shift)?, cx.ty(dst));
    let bits = ty.element_bits();
    let (narrow, bound) = match opcode {
        O::G_SHL => (ty, bits),
        O::G_LSHR | O::G_ASHR if bits < WORD_BITS && cx.ty(x).element_bits() > WORD_BITS => {
            // Stores of the parts of one value are merged only while they show that value.
            if cx.users(dst).take(MAX_USES_SEARCHED).any(|user| cx.opcode(user) == O::G_STORE) {
                return None;
            }
            (ty.with_element(Type::scalar(WORD_BITS)), WORD_BITS - bits + 1)
        }
        _ => return None,
    };
    if narrow.is_vector() && !cx.is_legal(opcode, &[narrow, narrow]) {
        return None;
    }
    let known = cx.known_bits(by);
    let most = known.range(false).1.below(bound)?;
    cx.spend_move()?;
    let x = build_cast(cx, O::G_TRUNC, narrow, x);
    let shifted = if known.constant().is_some() {
        build_shift(cx, opcode, x, most)
    } else {
        let by = if narrow.is_vector() { cx.build_resize(O::G_ZEXT, narrow, by) } else { by };
        cx.build(opcode, narrow, [x, by])
    };
    let result = cx.build_resize(O::G_ANYEXT, ty, shifted);
    cx.replace(dst, result)
}

/// A truncated vector is built from truncated lanes, where that is free.
fn trunc_of_lanes(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, wide] = cx.regs(cx.root())?;
    let vector = cx.def_with(wide, O::G_BUILD_VECTOR).filter(|_| cx.has_one_use(wide))?;
    let lane = cx.ty(dst).element();
    if cx.opcode(cx.root()) != O::G_TRUNC
        || !cx.lowering().is_trunc_free(cx.ty(wide).element(), lane)
    {
        return None;
    }
    let mut lanes: Vec<Reg> = cx.operands(vector).skip(1).filter_map(Operand::reg).collect();
    // A splat must still be seen to be one.
    let mut last: Option<(Reg, Reg)> = None;
    for reg in &mut lanes {
        let same = last.filter(|(old, _)| old == reg);
        let pair = same.unwrap_or_else(|| (*reg, build_cast(cx, O::G_TRUNC, lane, *reg)));
        (*reg, last) = (pair.1, Some(pair));
    }
    cx.replace_root_with(O::G_BUILD_VECTOR, lanes)
}

/// The `x` of a minimum or maximum of `x` and `bound`.
fn bounded(cx: &Rewrite<'_>, reg: Reg, opcode: O, bound: &Int) -> Option<Reg> {
    let [_, x, constant] = cx.defined_by(reg, opcode)?;
    (splat(cx, constant)? == *bound).then_some(x)
}

/// The greatest unsigned value of `narrow`, at the width of `wide`.
fn unsigned_max(cx: &Rewrite<'_>, narrow: Reg, wide: Reg) -> Int {
    Int::low_mask(cx.ty(wide).element_bits(), cx.ty(narrow).element_bits())
}

/// A truncation of what is clamped to the narrow type's range saturates, if the target can.
fn saturate(cx: &mut Rewrite<'_>, only: Option<O>) -> Option<()> {
    let [dst, wide] = cx.regs(cx.root())?;
    let (_, O::G_SMIN | O::G_SMAX | O::G_UMIN) = cx.producer(wide)? else { return None };
    let clamped = |least: &Int, most: &Int| {
        let raised = || bounded(cx, bounded(cx, wide, O::G_SMIN, most)?, O::G_SMAX, least);
        raised().or_else(|| bounded(cx, bounded(cx, wide, O::G_SMAX, least)?, O::G_SMIN, most))
    };
    let most = unsigned_max(cx, dst, wide);
    let (zero, signed_most) = (Int::zero(most.bits()), most.lshr(1));
    let capped = bounded(cx, wide, O::G_UMIN, &most);
    let forms = [
        (O::G_TRUNC_SSAT_S, clamped(&!&signed_most, &signed_most)),
        (O::G_TRUNC_SSAT_U, clamped(&zero, &most)),
        (O::G_TRUNC_SSAT_U, capped.and_then(|x| bounded(cx, x, O::G_SMAX, &zero))),
        (O::G_TRUNC_USAT_U, capped),
    ];
    let (opcode, x) = forms.into_iter().find_map(|(opcode, x)| {
        let x = x.filter(|_| only.is_none_or(|only| only == opcode))?;
        cx.is_legal(opcode, &[cx.ty(dst), cx.ty(wide)]).then_some((opcode, x))
    })?;
    cx.replace_root_with(opcode, [x])
}
