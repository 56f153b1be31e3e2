//! Extracting, inserting and shuffling the lanes of vectors.

use super::merges::replace_by_lanes;
use super::undef::inputs;
use crate::{Constants, Helpers, Rewrite, Stage};
use alloc::{collections::BTreeMap, vec, vec::Vec};
use gisel_vm::{Args, Inst, Ir, Opcode, Operand, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchInsertExtractVecEltOutOfBounds", |cx, _| out_of_range(cx));
    for name in ["matchExtractVectorElement", "matchInsertVectorElementOOB"] {
        helpers.add(name, |cx, _| {
            out_of_range(cx).and_then(|()| cx.replace_root_with::<Reg>(Opcode::G_IMPLICIT_DEF, []))
        });
    }
    helpers
        .add("matchExtractVecEltBuildVec", extract_built)
        .applied_by("applyExtractVecEltBuildVec");
    helpers.add("matchExtractVectorElementWithBuildVector", extract_built);
    helpers.add("matchExtractVectorElementWithBuildVectorTrunc", extract_built);
    helpers
        .add("matchExtractAllEltsFromBuildVector", extract_all)
        .applied_by("applyExtractAllEltsFromBuildVector");
    helpers.add("matchExtractVectorElementWithDifferentIndices", extract_past_insert);
    helpers.add("matchExtractVectorElementWithShuffleVector", extract_shuffled);
    helpers.add("matchCombineInsertVecElts", join_inserts).applied_by("applyCombineInsertVecElts");
    helpers.add("matchUndefShuffleVectorMask", |cx, _| {
        Shuffle::of(cx, cx.root())?.mask.iter().all(|&lane| lane < 0).then_some(())
    });
    helpers.add("matchShuffleUndefRHS", forget_undefined_lanes);
    helpers.add("matchShuffleDisjointMask", drop_unused_source);
    helpers
        .add("matchCombineShuffleConcat", shuffle_pieces)
        .applied_by("applyCombineShuffleConcat");
}

/// Whether the root's constant index, its last operand, is past the lanes of its fixed vector.
fn out_of_range(cx: &Rewrite<'_>) -> Option<()> {
    let (vector, index) =
        (cx.ty(cx.reg(cx.root(), 1)?), cx.operand_slice(cx.root()).last()?.reg()?);
    (!vector.is_scalable() && cx.int(index)?.below(vector.lanes()).is_none()).then_some(())
}

/// The lane that the constant `index` picks of `vector`, if it is sure to have that one.
fn lane(cx: &Rewrite<'_>, vector: Reg, index: Reg) -> Option<usize> {
    cx.int(index)?.below(cx.ty(vector).lanes()).map(|lane| lane as usize)
}

/// Replaces the result of `extract` by the scalar that its vector was built from.
fn forward_lane(cx: &mut Rewrite<'_>, extract: Inst) -> Option<()> {
    let [dst, vector, index] =
        cx.regs(extract).filter(|_| cx.opcode(extract) == Opcode::G_EXTRACT_VECTOR_ELT)?;
    let (built, Opcode::G_BUILD_VECTOR | Opcode::G_BUILD_VECTOR_TRUNC) = cx.producer(vector)?
    else {
        return None;
    };
    let scalar = cx
        .reg(built, lane(cx, vector, index)? + 1)
        .filter(|_| cx.ty(dst) == cx.ty(vector).element())?;
    let scalar = cx.build_resize(Opcode::G_ANYEXT, cx.ty(dst), scalar);
    cx.replace(dst, scalar)
}

fn extract_built(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    forward_lane(cx, cx.root())
}

/// The root is the vector, and all its users extract constant lanes.
fn extract_all(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let vector = cx.reg(cx.root(), 0)?;
    cx.users(vector).all(|user| cx.opcode(user) == Opcode::G_EXTRACT_VECTOR_ELT).then_some(())?;
    let users: Vec<Inst> = cx.users(vector).collect();
    users.into_iter().try_for_each(|user| forward_lane(cx, user))
}

/// An insertion at one constant lane does not touch another.
fn extract_past_insert(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [_, vector, index] = cx.regs(cx.root())?;
    let [_, earlier, _, written] = cx.defined_by(vector, Opcode::G_INSERT_VECTOR_ELT)?;
    (cx.int(index)?.to_u64()? != cx.int(written)?.to_u64()?).then(|| cx.spend_move())??;
    cx.set_operand(cx.root(), 1, earlier)
}

fn extract_shuffled(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, vector, index] = cx.regs(cx.root())?;
    let shuffle = Shuffle::of(cx, cx.def_with(vector, Opcode::G_SHUFFLE_VECTOR)?)?;
    let Ok(from) = u32::try_from(*shuffle.mask.get(lane(cx, vector, index)?)?) else {
        // After legalization two readers of that lane may have to see one value.
        (cx.stage() == Stage::PreLegalize).then_some(())?;
        return cx.replace_root_with::<Reg>(Opcode::G_IMPLICIT_DEF, []);
    };
    let source = *shuffle.sources.get((from / shuffle.lanes) as usize)?;
    if !cx.ty(source).is_vector() {
        return (cx.ty(source) == cx.ty(dst)).then(|| cx.replace(dst, source))?;
    }
    let from = from % shuffle.lanes;
    (cx.ty(index).element_bits() >= u32::BITS - from.leading_zeros()).then_some(())?;
    cx.spend_move()?;
    let index = cx.build_int(cx.ty(index), from.into());
    cx.replace_root_with(Opcode::G_EXTRACT_VECTOR_ELT, [source, index])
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

struct Shuffle {
    sources: [Reg; 2],
    /// Of each source.
    lanes: u32,
    mask: Vec<i32>,
}

impl Shuffle {
    fn of(cx: &Rewrite<'_>, inst: Inst) -> Option<Shuffle> {
        let ([_, a, b], Operand::ShuffleMask(mask)) = (cx.regs(inst)?, cx.operand(inst, 3)?) else {
            return None;
        };
        (!cx.ty(a).is_scalable()).then(|| Shuffle {
            sources: [a, b],
            lanes: cx.ty(a).lanes(),
            mask: cx.shuffle_mask(mask).into(),
        })
    }

    fn reads(&self, source: i32) -> bool {
        self.mask.iter().any(|&lane| lane >= 0 && lane / self.lanes as i32 == source)
    }

    fn replace_root(&self, cx: &mut Rewrite<'_>) -> Option<()> {
        let mask = cx.mask(&self.mask);
        cx.replace_root_with(
            Opcode::G_SHUFFLE_VECTOR,
            [self.sources[0].into(), self.sources[1].into(), mask],
        )
    }
}

/// A lane that is taken from an undefined second source is marked so in the mask.
fn forget_undefined_lanes(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let mut shuffle = Shuffle::of(cx, cx.root())
        .filter(|shuffle| cx.is_undef(shuffle.sources[1]) && shuffle.reads(1))?;
    shuffle
        .mask
        .iter_mut()
        .filter(|lane| **lane >= shuffle.lanes as i32)
        .for_each(|lane| *lane = -1);
    shuffle.replace_root(cx)
}

/// A shuffle that reads one source has that first, and undef second.
fn drop_unused_source(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let mut shuffle = Shuffle::of(cx, cx.root())?;
    let used = match (shuffle.reads(0), shuffle.reads(1)) {
        (true, false) if cx.def_with(shuffle.sources[1], Opcode::G_IMPLICIT_DEF).is_none() => {
            shuffle.sources[0]
        }
        (false, true) => shuffle.sources[1],
        _ => return None,
    };
    shuffle
        .mask
        .iter_mut()
        .filter(|lane| **lane >= 0)
        .for_each(|lane| *lane %= shuffle.lanes as i32);
    shuffle.sources = [used, cx.build_undef(cx.ty(used))];
    shuffle.replace_root(cx)
}

/// A shuffle that moves its sources whole, or whole pieces of concatenated ones, concatenates those.
fn shuffle_pieces(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let shuffle = Shuffle::of(cx, cx.root())?;
    let [a, b] = shuffle.sources.map(|source| cx.def_with(source, Opcode::G_CONCAT_VECTORS));
    let pieces: Vec<Reg> = match a.zip(b) {
        Some((a, b)) => inputs(cx, a).chain(inputs(cx, b)).collect(),
        None => shuffle.sources.into(),
    };
    let ty = Some(cx.ty(*pieces.first()?)).filter(|ty| ty.is_vector() && !ty.is_scalable())?;
    let size = ty.lanes() as usize;
    (pieces.iter().all(|&piece| cx.ty(piece) == ty)
        && shuffle.mask.len() % size == 0
        && shuffle.mask.len() > size)
        .then_some(())?;
    let mut chosen = Vec::new();
    for part in shuffle.mask.chunks(size) {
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
