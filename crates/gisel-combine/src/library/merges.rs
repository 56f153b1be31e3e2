//! Values that are put together from parts, and taken apart again. The first part of a scalar is
//! its lowest in either byte order; only a bit cast depends on that.

use super::numbers::amount;
use super::undef::inputs;
use crate::{Defined, Helpers, Rewrite};
use alloc::vec::Vec;
use core::iter::repeat_n;
use gisel_vm::{Args, Ir, Opcode, Operand, Query, Reg, Type};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchUnmergeValuesAnyExtBuildVector", split_widened_lanes);
    helpers.add("matchCombineBuildUnmerge", pad_rejoined);
    helpers.add("matchUseVectorTruncate", truncate_rejoined);
    helpers.add("matchCombineConcatVectors", concat_lanes);
    helpers.add("matchBuildVectorIdentityFold", lanes_of_cast);
}

fn root_type(cx: &Rewrite<'_>) -> Option<Type> {
    Some(cx.ty(cx.reg(cx.root(), 0)?))
}

/// `unmerge(anyext(build_vector))` builds each smaller vector from its own lanes.
fn split_widened_lanes(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let mut parts: Vec<Reg> = cx.operands(cx.root()).filter_map(Operand::reg).collect();
    let whole = parts.pop()?;
    let [_, narrow] = cx.defined_by(whole, Opcode::G_ANYEXT)?;
    let lanes: Vec<Reg> = inputs(cx, cx.def_with(narrow, Opcode::G_BUILD_VECTOR)?).collect();
    let ty = cx.ty(*parts.first()?);
    (ty.is_vector()
        && ty.element() == cx.ty(whole).element()
        && cx.has_one_use(whole)
        && cx.has_one_use(narrow))
    .then_some(())?;
    for (part, own) in parts.into_iter().zip(lanes.chunks(ty.lanes() as usize)) {
        if cx.use_count(part) != 0 {
            let widened: Vec<Reg> =
                own.iter().map(|&lane| cx.build(Opcode::G_ANYEXT, ty.element(), [lane])).collect();
            let vector = cx.build(Opcode::G_BUILD_VECTOR, ty, widened);
            cx.replace(part, vector);
        }
    }
    Some(())
}

/// The value of which `parts` are all the parts in order, perhaps followed by undef.
fn rejoined(cx: &Rewrite<'_>, mut parts: impl Iterator<Item = Reg>) -> Option<Reg> {
    let first = cx.source(parts.next()?);
    let (whole, results) =
        cx.operand_slice(cx.def_with(first, Opcode::G_UNMERGE_VALUES)?).split_last()?;
    let mut given = [first].into_iter().chain(parts.by_ref());
    let in_order =
        results.iter().all(|result| given.next().map(|part| cx.source(part)) == result.reg());
    (in_order && parts.all(|rest| cx.is_undef(rest))).then(|| whole.reg())?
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
    let padded = build_padded(cx, rejoined(cx, inputs(cx, cx.root()))?, root_type(cx)?)?;
    cx.replace_root(padded)
}

/// The same with each lane truncated.
fn truncate_rejoined(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let wide = |lane| cx.defined_by(lane, Opcode::G_TRUNC).map(|[_, wide]| wide);
    inputs(cx, cx.root()).all(|lane| wide(lane).is_some() || cx.is_undef(lane)).then_some(())?;
    let source = rejoined(cx, inputs(cx, cx.root()).map(|lane| wide(lane).unwrap_or(lane)))?;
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
