//! Instructions that move bits and lanes without computing: copies, merges, selects and vectors.

use super::execution::{Execution, Freedom, Lane, Operation, Value, no_meaning};
use super::solver::{Step, unsupported};
use super::term::Term;
use crate::eval::reduction;
use gisel_ir::{Flags, Opcode as O, Type};

/// Cuts a run of `pieces`, the least significant first, into `count` lanes of `bits` bits. A lane is
/// poison if any piece that it draws on is.
pub(super) fn regroup(pieces: &[Lane], bits: u32, count: usize) -> Vec<Lane> {
    let lane = |at: u32| {
        let (mut parts, mut poison, mut start) = (Vec::new(), Term::truth(false), 0);
        for piece in pieces {
            let end = start + piece.bits.bits();
            let (from, to) = (start.max(at * bits), end.min((at + 1) * bits));
            if from < to {
                parts.push(piece.bits.extract(from - start, to - from));
                poison = poison | piece.poison;
            }
            start = end;
        }
        Lane { bits: Term::join(parts), poison }
    };
    (0..count as u32).map(lane).collect()
}

/// Whether the `size` bits from `offset`, a number of 64 bits, meet the `bits` bits from `start`.
fn overlaps(offset: Term, size: u32, start: u32, bits: u32) -> Term {
    offset.below(start + bits) & !(offset + offset.like(size)).below(start + 1)
}

fn all_bits(value: &Value) -> Term {
    Term::join(value.lanes.iter().map(|lane| lane.bits))
}

/// The poison in the `size` bits of `value` from `offset`.
fn poison_within(value: &Value, offset: Term, size: u32) -> Term {
    let bits = value.ty.element_bits();
    let lanes = (0..).zip(&value.lanes);
    Term::any(lanes.map(|(at, lane)| lane.poison & overlaps(offset, size, at * bits, bits)))
}

fn extract(whole: &Value, offset: Term, ty: Type) -> Value {
    let (all, bits) = (all_bits(whole), ty.element_bits());
    let field = all.lshr(offset.resize(all.bits(), false));
    Value::from_fn(ty, |at| Lane {
        bits: field.extract(at as u32 * bits, bits),
        poison: poison_within(whole, offset + offset.like(at as u32 * bits), bits),
    })
}

fn insert(whole: &Value, part: &Value, offset: Term) -> Value {
    let (all, field, bits) = (all_bits(whole), all_bits(part), whole.ty.element_bits());
    let place = |term: Term| term.resize(all.bits(), false).shl(offset.resize(all.bits(), false));
    let (mask, part_bits) = (place(field.like(-1)), part.ty.element_bits());
    let joined = all & !mask | place(field);
    Value::from_fn(whole.ty, |at| {
        let start = at as u32 * bits;
        let brought = (0..).zip(&part.lanes).map(|(at, lane)| {
            lane.poison & overlaps(offset + offset.like(at * part_bits), part_bits, start, bits)
        });
        let kept = whole.lanes[at].poison & !mask.extract(start, bits).is(-1);
        Lane { bits: joined.extract(start, bits), poison: kept | Term::any(brought) }
    })
}

impl Execution {
    /// `lanes`, in reverse on a big-endian target.
    pub(super) fn in_byte_order(&self, lanes: &[Lane]) -> Vec<Lane> {
        let pairs = lanes.iter().rev().zip(lanes);
        pairs
            .map(|(&big, &little)| Lane::select(self.environment.big_endian, big, little))
            .collect()
    }

    /// The results of `op`, if it is one of this file's.
    pub(super) fn rearrange(&mut self, op: &Operation<'_>) -> Step<Option<Vec<Value>>> {
        let Some(&ty) = op.results.first() else { return Ok(None) };
        let (bits, count, inputs) = (ty.element_bits(), ty.lanes() as usize, op.inputs);
        let pieces = Vec::from_iter(inputs.iter().flat_map(|input| &input.lanes).copied());
        let truncate = |lane: &Lane| lane.with_bits(lane.bits.extract(0, bits));
        let lanes = match op.opcode {
            O::COPY | O::G_CONSTANT_FOLD_BARRIER | O::ARITH_FENCE if inputs[0].ty == ty => pieces,
            O::G_IMPLICIT_DEF | O::IMPLICIT_DEF => {
                (0..count).map(|_| Lane::of(self.choose(bits, Freedom::Undef))).collect()
            }
            O::G_FREEZE => pieces.into_iter().map(|lane| self.freeze(lane)).collect(),
            O::G_CONSTANT | O::G_FCONSTANT => vec![Lane::of(op.literals[0])],
            O::G_VSCALE => {
                let factor = op.literals[0].resize(bits, true);
                vec![Lane::of(self.environment.vscale.resize(bits, false) * factor)]
            }
            O::G_STEP_VECTOR => {
                let step = op.literals[0].resize(bits, true);
                (0..count).map(|at| Lane::of(step * step.like(at))).collect()
            }
            O::G_BUILD_VECTOR | O::G_BUILD_VECTOR_TRUNC | O::G_CONCAT_VECTORS => {
                pieces.iter().map(truncate).collect()
            }
            O::G_SPLAT_VECTOR if inputs[0].ty.element_bits() >= bits => {
                vec![truncate(&pieces[0]); count]
            }
            O::G_BITCAST => self.in_byte_order(&regroup(&self.in_byte_order(&pieces), bits, count)),
            O::G_MERGE_VALUES => regroup(&pieces, bits, count),
            O::G_UNMERGE_VALUES => {
                let lanes = regroup(&pieces, bits, count * op.results.len());
                return Ok(Some(
                    lanes.chunks(count).map(|it| Value { ty, lanes: it.into() }).collect(),
                ));
            }
            O::G_EXTRACT => extract(&inputs[0], op.literals[0], ty).lanes,
            O::G_INSERT => insert(&inputs[0], &inputs[1], op.literals[0]).lanes,
            O::G_EXTRACT_SUBVECTOR | O::G_INSERT_SUBVECTOR => {
                let offset = op.literals[0] * Term::int(64, bits);
                match inputs {
                    [whole, part] => insert(whole, part, offset).lanes,
                    _ => extract(&inputs[0], offset, ty).lanes,
                }
            }
            O::G_SELECT => (0..count).map(|at| self.select(op, at)).collect::<Step<_>>()?,
            O::G_EXTRACT_VECTOR_ELT if inputs[0].ty.element() == ty => {
                let (vector, index) = (&inputs[0].lanes, inputs[1].lanes[0]);
                let is_outside = index.poison | !index.bits.below(vector.len() as u32);
                vec![Lane::choose(index.bits, vector).poisoned_if(is_outside)]
            }
            O::G_INSERT_VECTOR_ELT if inputs[1].ty == ty.element() => {
                let index = inputs[2].lanes[0];
                let lane = |(at, &old): (u32, &Lane)| {
                    let is_here = index.bits.below(at + 1) & !index.bits.below(at);
                    let is_outside = index.poison | !index.bits.below(count as u32);
                    Lane::select(is_here, inputs[1].lanes[0], old).poisoned_if(is_outside)
                };
                (0..).zip(&inputs[0].lanes).map(lane).collect()
            }
            O::G_SHUFFLE_VECTOR => {
                op.literals.iter().map(|&at| self.shuffle(&pieces, at)).collect()
            }
            O::COPY | O::G_SPLAT_VECTOR | O::G_EXTRACT_VECTOR_ELT | O::G_INSERT_VECTOR_ELT => {
                return unsupported("it moves a value to a register of another type");
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![Value { ty, lanes }]))
    }

    fn freeze(&mut self, lane: Lane) -> Lane {
        if lane.poison.is_false() {
            return lane;
        }
        Lane::of(lane.poison.ite(self.choose(lane.bits.bits(), Freedom::Frozen), lane.bits))
    }

    fn select(&mut self, op: &Operation<'_>, at: usize) -> Step<Lane> {
        let [condition, yes, no] = [0, 1, 2].map(|input| op.inputs[input].lane(at));
        let (holds, is_invalid) = self.truth(condition, op.inputs[0].ty);
        Ok(self.pass_float(op, Lane::select(holds, yes, no))?.poisoned_if(is_invalid))
    }

    fn shuffle(&mut self, lanes: &[Lane], index: Term) -> Lane {
        let lane = Lane::choose(index, lanes);
        if index.is_negative().is_false() {
            return lane;
        }
        Lane::select(
            index.is_negative(),
            Lane::of(self.choose(lane.bits.bits(), Freedom::Undef)),
            lane,
        )
    }

    pub(super) fn reduce(&mut self, op: &Operation<'_>) -> Step<Vec<Value>> {
        let is_unordered = matches!(op.opcode, O::G_VECREDUCE_FADD | O::G_VECREDUCE_FMUL);
        let Some(opcode) = reduction(op.opcode).filter(|_| !is_unordered) else {
            return no_meaning(op.opcode);
        };
        let lanes = Vec::from_iter(op.inputs.iter().flat_map(|input| &input.lanes).copied());
        let (ty, element) = (op.results[0], op.inputs[0].ty.element());
        if op.inputs.iter().any(|input| input.ty.element() != element) {
            return unsupported("it reduces values of two types");
        }
        let has = |flag| {
            if Flags::FAST_MATH.contains(flag) { (op.has)(flag) } else { Term::truth(false) }
        };
        let mut total = lanes[0];
        for &lane in &lanes[1..] {
            let inputs = &[total, lane].map(|lane| Value { ty: element, lanes: vec![lane] });
            let step = Operation { opcode, results: &[element], inputs, has: &has, ..*op };
            total = self.compute(&step, &[total, lane])?[0];
        }
        let bits = self.any_extend(total.bits, ty.element_bits());
        Ok(vec![Value { ty, lanes: vec![total.with_bits(bits)] }])
    }
}
