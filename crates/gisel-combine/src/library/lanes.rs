//! Extracting, inserting and shuffling the lanes of vectors.

use super::merges::replace_by_lanes;
use super::undef::inputs;
use crate::{Constants, Helpers, Rewrite};
use alloc::{collections::BTreeMap, vec, vec::Vec};
use gisel_vm::{Args, Ir, Opcode, Operand, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchExtractAllEltsFromBuildVector", extract_all);
    helpers.add("matchCombineInsertVecElts", join_inserts);
    helpers.add("matchCombineShuffleConcat", shuffle_pieces);
}

/// The lane that the constant `index` picks of `vector`, if it is sure to have that one.
fn lane(cx: &Rewrite<'_>, vector: Reg, index: Reg) -> Option<usize> {
    cx.int(index)?.below(cx.ty(vector).lanes()).map(|lane| lane as usize)
}

/// The root is the vector, and all its users extract constant lanes.
fn extract_all(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let vector = cx.reg(cx.root(), 0)?;
    let pair = |user| {
        let [dst, _, index] =
            cx.regs(user).filter(|_| cx.opcode(user) == Opcode::G_EXTRACT_VECTOR_ELT)?;
        Some((dst, cx.reg(cx.root(), lane(cx, vector, index)? + 1)?))
    };
    let pairs: Vec<(Reg, Reg)> = cx.users(vector).map(pair).collect::<Option<_>>()?;
    pairs.into_iter().try_for_each(|(dst, scalar)| cx.replace(dst, scalar))
}

/// A chain of insertions at constant lanes builds a vector, if it starts from known lanes or sets them all.
fn join_inserts(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let mut vector = cx.reg(cx.root(), 0)?;
    let ty = Some(cx.ty(vector)).filter(|ty| !ty.is_scalable())?;
    // The last of the chain does it for all.
    let goes_on = |user| {
        cx.opcode(user) == Opcode::G_INSERT_VECTOR_ELT
            && cx.reg(user, 3).is_some_and(|at| lane(cx, vector, at).is_some())
    };
    (cx.use_count(vector) != 1 || !cx.users(vector).all(goes_on)).then_some(())?;
    let (mut lanes, mut steps) = (vec![None; ty.lanes() as usize], 0..2 * ty.lanes());
    while let Some([_, earlier, value, index]) = cx.defined_by(vector, Opcode::G_INSERT_VECTOR_ELT)
    {
        (cx.ty(value) == ty.element()).then_some(steps.next()?)?;
        lanes[lane(cx, vector, index)?].get_or_insert(value);
        vector = earlier;
    }
    match cx.producer(vector) {
        Some((start, Opcode::G_BUILD_VECTOR)) => {
            lanes
                .iter_mut()
                .zip(inputs(cx, start))
                .for_each(|(lane, value)| _ = lane.get_or_insert(value));
        }
        _ if cx.is_undef(vector) => {}
        _ => (!lanes.contains(&None)).then_some(())?,
    }
    replace_by_lanes(cx, ty, lanes)
}

/// A shuffle that moves its sources whole, or whole pieces of concatenated ones, concatenates those.
fn shuffle_pieces(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let ([_, a, b], Operand::ShuffleMask(mask)) = (cx.regs(cx.root())?, cx.operand(cx.root(), 3)?)
    else {
        return None;
    };
    let (sources, mask) = ([a, b], cx.shuffle_mask(mask).to_vec());
    let [a, b] = sources.map(|source| cx.def_with(source, Opcode::G_CONCAT_VECTORS));
    let pieces: Vec<Reg> = match a.zip(b) {
        Some((a, b)) => inputs(cx, a).chain(inputs(cx, b)).collect(),
        None => sources.into(),
    };
    let ty = Some(cx.ty(*pieces.first()?)).filter(|ty| ty.is_vector() && !ty.is_scalable())?;
    let size = ty.lanes() as usize;
    (pieces.iter().all(|&piece| cx.ty(piece) == ty) && mask.len() % size == 0 && mask.len() > size)
        .then_some(())?;
    let mut chosen = Vec::new();
    for part in mask.chunks(size) {
        chosen.push(match usize::try_from(part[0]) {
            Ok(start)
                if start % size == 0
                    && part.iter().zip(start..).all(|(&lane, at)| lane as usize == at) =>
            {
                *pieces.get(start / size)?
            }
            _ if part.iter().all(|&lane| lane < 0) => cx.build_undef(ty),
            _ => return None,
        });
    }
    // The shuffle has read a repeated piece only once.
    let mut reads = BTreeMap::new();
    for &piece in chosen.iter().filter(|&&piece| !cx.is_undef(piece)) {
        *reads.entry(piece).or_insert(0) += 1;
    }
    reads.retain(|_, count| *count > 1);
    let frozen: BTreeMap<_, _> = reads.into_keys().map(|it| (it, cx.build_frozen(it))).collect();
    cx.replace_root_with(
        Opcode::G_CONCAT_VECTORS,
        chosen.iter().map(|it| *frozen.get(it).unwrap_or(it)),
    )
}
