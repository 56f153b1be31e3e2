//! Values that are put together from parts, and taken apart again. The first part of a scalar is
//! its lowest in either byte order; only a bit cast depends on that.

use super::floats::keeps_denormals;
use super::numbers::amount;
use super::undef::inputs;
use crate::{Constants, Defined, Helpers, Int, Rewrite};
use alloc::vec::Vec;
use core::iter::repeat_n;
use gisel_vm::{Args, Inst, Ir, Opcode, Query, Reg, Type};

pub(super) fn register(helpers: &mut Helpers) {
    helpers
        .add("matchCombineUnmergeMergeToPlainValues", split_merged)
        .applied_by("applyCombineUnmergeMergeToPlainValues");
    helpers
        .add("matchCombineUnmergeConstant", split_constant)
        .applied_by("applyCombineUnmergeConstant");
    helpers.add("matchCombineUnmergeUndef", |cx, _| {
        let (parts, _) = unmerge(cx, cx.root()).filter(|&(_, whole)| cx.is_undef(whole))?;
        replace_each(cx, &parts, |cx, _, ty| cx.build_undef(ty))
    });
    helpers
        .add("matchCombineUnmergeWithDeadLanesToTrunc", keep_lowest)
        .applied_by("applyCombineUnmergeWithDeadLanesToTrunc");
    helpers
        .add("matchCombineUnmergeZExtToZExt", split_extended)
        .applied_by("applyCombineUnmergeZExtToZExt");
    helpers.add("matchUnmergeValuesAnyExtBuildVector", split_widened_lanes);
    helpers.add("matchCombineMergeUnmerge", |cx, _| {
        let whole = rejoined(cx, inputs(cx, cx.root()), false)
            .filter(|&whole| Some(cx.ty(whole)) == root_type(cx))?;
        cx.replace_root(whole)
    });
    helpers.add("matchCombineBuildUnmerge", pad_rejoined).applied_by("applyCombineBuildUnmerge");
    helpers.add("matchUseVectorTruncate", truncate_rejoined).applied_by("applyUseVectorTruncate");
    for (name, extend) in
        [("matchMergeXAndUndef", Opcode::G_ANYEXT), ("matchMergeXAndZero", Opcode::G_ZEXT)]
    {
        helpers.add(name, move |cx, _| cx.replace_root_with(extend, [cx.reg(cx.root(), 1)?]));
    }
    helpers.add("matchCombineConcatVectors", concat_lanes).applied_by("applyCombineConcatVectors");
    helpers.add("matchTruncBuildVectorFold", lane_of_cast);
    helpers.add("matchTruncLshrBuildVectorFold", lane_of_cast);
    helpers.add("matchBuildVectorIdentityFold", lanes_of_cast);
    const SAME_TYPE: &[u64] = &[0xc7fd_d073_410c_fab8];
    helpers.add("bitcast_bitcast_fold.match", |cx, args| same_type(cx, args)).for_code(SAME_TYPE);
    helpers
        .add("fptrunc_fpext_fold.match", |cx, args| {
            let [dst, wide] = cx.regs(cx.root())?;
            same_type(cx, args).and(keeps_denormals(cx, dst)).and(keeps_denormals(cx, wide))
        })
        .for_code(SAME_TYPE);
}

fn same_type(cx: &Rewrite<'_>, args: &Args) -> Option<()> {
    (cx.ty(args.reg(0)?) == cx.ty(args.reg(1)?)).then_some(())
}

fn root_type(cx: &Rewrite<'_>) -> Option<Type> {
    Some(cx.ty(cx.reg(cx.root(), 0)?))
}

/// The results and the input of a `G_UNMERGE_VALUES`.
fn unmerge(cx: &Rewrite<'_>, inst: Inst) -> Option<(Vec<Reg>, Reg)> {
    let mut regs: Vec<Reg> =
        cx.operand_slice(inst).iter().filter_map(|operand| operand.reg()).collect();
    let whole = regs.pop()?;
    (!regs.is_empty()).then_some((regs, whole))
}

/// Replaces each of `parts` that is used by what `make` gives for its number and type.
fn replace_each(
    cx: &mut Rewrite<'_>,
    parts: &[Reg],
    mut make: impl FnMut(&mut Rewrite<'_>, usize, Type) -> Reg,
) -> Option<()> {
    for (at, &part) in parts.iter().enumerate() {
        if cx.use_count(part) != 0 {
            let new = make(cx, at, cx.ty(part));
            cx.replace(part, new);
        }
    }
    Some(())
}

/// `unmerge(merge(a, b))` is `a` and `b`.
fn split_merged(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (parts, whole) = unmerge(cx, cx.root())?;
    let (merge, Opcode::G_MERGE_VALUES | Opcode::G_BUILD_VECTOR | Opcode::G_CONCAT_VECTORS) =
        cx.producer(whole)?
    else {
        return None;
    };
    let sources: Vec<Reg> = inputs(cx, merge).collect();
    (sources.len() == parts.len() && cx.ty(sources[0]) == cx.ty(parts[0]))
        .then(|| replace_each(cx, &parts, |_, at, _| sources[at]))?
}

fn split_constant(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (parts, whole) = unmerge(cx, cx.root()).filter(|(parts, _)| cx.ty(parts[0]).is_scalar())?;
    let float = || {
        cx.float(whole).map(|(format, bits)| {
            Int::from_words(format.bits(), &[bits as u64, (bits >> 64) as u64])
        })
    };
    let value = cx.int(whole).or_else(float)?;
    replace_each(cx, &parts, |cx, at, ty| {
        cx.build_constant(ty, &value.extract(at as u32 * ty.element_bits(), ty.element_bits()))
    })
}

/// An unmerge of which only the first part is used is a truncation.
fn keep_lowest(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (parts, whole) = unmerge(cx, cx.root())?;
    let alone = parts[1..].iter().all(|&part| cx.use_count(part) == 0);
    (alone && cx.ty(whole).is_scalar() && cx.ty(parts[0]).is_scalar())
        .then(|| cx.replace_root_with(Opcode::G_TRUNC, [whole]))?
}

/// `unmerge(zext x)` is `x` and zeros, if `x` fits the first part.
fn split_extended(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (parts, whole) = unmerge(cx, cx.root())?;
    let [_, x] = cx.defined_by(whole, Opcode::G_ZEXT)?;
    let fits = cx.ty(x).is_scalar()
        && cx.ty(parts[0]).is_scalar()
        && cx.ty(x).bits() <= cx.ty(parts[0]).bits();
    let part = |cx: &mut Rewrite<'_>, at, ty| {
        if at == 0 { cx.build_resize(Opcode::G_ZEXT, ty, x) } else { cx.build_int(ty, 0) }
    };
    fits.then(|| replace_each(cx, &parts, part))?
}

/// `unmerge(anyext(build_vector))` builds each smaller vector from its own lanes.
fn split_widened_lanes(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (parts, whole) = unmerge(cx, cx.root())?;
    let [_, narrow] = cx.defined_by(whole, Opcode::G_ANYEXT)?;
    let lanes: Vec<Reg> = inputs(cx, cx.def_with(narrow, Opcode::G_BUILD_VECTOR)?).collect();
    let ty = cx.ty(parts[0]);
    (ty.is_vector()
        && ty.element() == cx.ty(whole).element()
        && cx.has_one_use(whole)
        && cx.has_one_use(narrow))
    .then_some(())?;
    replace_each(cx, &parts, |cx, at, ty| {
        let own = lanes.iter().skip(at * ty.lanes() as usize).take(ty.lanes() as usize);
        let widened: Vec<Reg> =
            own.map(|&lane| cx.build(Opcode::G_ANYEXT, ty.element(), [lane])).collect();
        cx.build(Opcode::G_BUILD_VECTOR, ty, widened)
    })
}

/// The value of which `parts` are all the parts in order, followed by undef if `padded`.
fn rejoined(cx: &Rewrite<'_>, mut parts: impl Iterator<Item = Reg>, padded: bool) -> Option<Reg> {
    let first = cx.source(parts.next()?);
    let (whole, results) =
        cx.operand_slice(cx.def_with(first, Opcode::G_UNMERGE_VALUES)?).split_last()?;
    let mut given = [first].into_iter().chain(parts.by_ref());
    let in_order =
        results.iter().all(|result| given.next().map(|part| cx.source(part)) == result.reg());
    (in_order && parts.all(|rest| padded && cx.is_undef(rest))).then(|| whole.reg())?
}

/// `vector` followed by undefined lanes, up to those of `ty`.
fn build_padded(cx: &mut Rewrite<'_>, vector: Reg, ty: Type) -> Option<Reg> {
    let own = Some(cx.ty(vector)).filter(|own| {
        own.is_vector() && own.element() == ty.element() && ty.lanes().is_multiple_of(own.lanes())
    })?;
    if own == ty {
        return Some(vector);
    }
    let padding = repeat_n(cx.build_undef(own), (ty.lanes() / own.lanes() - 1) as usize);
    Some(cx.build(Opcode::G_CONCAT_VECTORS, ty, [vector].into_iter().chain(padding)))
}

/// A vector that is built from all the lanes of another, and undef, is that one padded.
fn pad_rejoined(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let padded = build_padded(cx, rejoined(cx, inputs(cx, cx.root()), true)?, root_type(cx)?)?;
    cx.replace_root(padded)
}

/// The same with each lane truncated.
fn truncate_rejoined(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let wide = |lane| cx.defined_by(lane, Opcode::G_TRUNC).map(|[_, wide]| wide);
    inputs(cx, cx.root()).all(|lane| wide(lane).is_some() || cx.is_undef(lane)).then_some(())?;
    let source = rejoined(cx, inputs(cx, cx.root()).map(|lane| wide(lane).unwrap_or(lane)), true)?;
    let (ty, lane) = (root_type(cx)?, wide(cx.reg(cx.root(), 1)?)?);
    (cx.ty(lane) == cx.ty(source).element()).then_some(())?;
    let padded = build_padded(cx, source, ty.with_element(cx.ty(lane)))?;
    cx.replace_root_with(Opcode::G_TRUNC, [padded])
}

/// Vectors that are built from lanes or undefined, joined, are built at once.
fn concat_lanes(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (ty, mut lanes) = (root_type(cx).filter(|ty| !ty.is_scalable())?, Vec::new());
    for part in inputs(cx, cx.root()) {
        match cx.producer(part)? {
            _ if cx.is_undef(part) => lanes.extend(repeat_n(None, cx.ty(part).lanes() as usize)),
            (def, Opcode::G_BUILD_VECTOR) if cx.has_one_use(part) => {
                lanes.extend(inputs(cx, def).map(Some))
            }
            _ => return None,
        }
    }
    replace_by_lanes(cx, ty, lanes)
}

/// Replaces the root by a vector of these lanes, undefined where there is none.
pub(super) fn replace_by_lanes(
    cx: &mut Rewrite<'_>,
    ty: Type,
    lanes: Vec<Option<Reg>>,
) -> Option<()> {
    if lanes.iter().all(Option::is_none) {
        return cx.replace_root_with::<Reg>(Opcode::G_IMPLICIT_DEF, []);
    }
    let undef = lanes.contains(&None).then(|| cx.build_undef(ty.element()));
    cx.replace_root_with(
        Opcode::G_BUILD_VECTOR,
        lanes.into_iter().filter_map(|lane| lane.or(undef)),
    )
}

/// The vector and the lane that the low `bits` of `value` are, if that is `bitcast(vector) >> n`.
fn lane_in(cx: &Rewrite<'_>, value: Reg, bits: u32) -> Option<(Reg, u32)> {
    let (cast, shift) = match cx.defined_by(value, Opcode::G_LSHR) {
        Some([_, cast, by]) => (cast, amount(cx, by, cx.ty(value).element_bits())?),
        None => (value, 0),
    };
    let [_, vector] = cx.defined_by(cast, Opcode::G_BITCAST).filter(|_| cx.ty(cast).is_scalar())?;
    let ty = Some(cx.ty(vector))
        .filter(|ty| ty.is_vector() && ty.element_bits() == bits && shift.is_multiple_of(bits))?;
    let from_low = shift.checked_div(bits)?;
    let from_high = ty.lanes().checked_sub(from_low + 1)?;
    Some((vector, if cx.lowering().is_big_endian() { from_high } else { from_low }))
}

/// `trunc(bitcast(build_vector(a, b)) >> n)` is one of the lanes.
fn lane_of_cast(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, value] = cx.regs(cx.root())?;
    let (vector, lane) = lane_in(cx, value, cx.ty(dst).element_bits())?;
    let lane = cx.reg(cx.def_with(vector, Opcode::G_BUILD_VECTOR)?, lane as usize + 1)?;
    (cx.ty(lane) == cx.ty(dst)).then(|| cx.replace(dst, lane))?
}

/// A vector that is built from the pieces of a cast vector, in order, is that vector. An undefined
/// lane may take the vector's own only if that is no poison.
fn lanes_of_cast(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (root, ty) = (cx.root(), root_type(cx)?);
    let origin = |lane: Reg| match cx.opcode(root) {
        Opcode::G_BUILD_VECTOR => {
            lane_in(cx, cx.defined_by::<2>(lane, Opcode::G_TRUNC)?[1], ty.element_bits())
        }
        _ => lane_in(cx, lane, ty.element_bits()),
    };
    let (vector, _) = origin(cx.reg(root, 1)?).filter(|&(vector, _)| cx.ty(vector) == ty)?;
    let in_place = |(at, lane)| {
        origin(lane) == Some((vector, at)) || (cx.is_undef(lane) && cx.is_defined(vector))
    };
    let whole = (0..).zip(inputs(cx, root)).all(in_place);
    whole.then(|| cx.replace_root(vector))?
}
