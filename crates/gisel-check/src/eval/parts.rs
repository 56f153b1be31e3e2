//! Instructions that move bits and lanes without computing: casts, merges, selects and vectors.

use super::machine::{Machine, Operation};
use super::outcome::{Step, unsupported};
use super::{Lane, Number, Value};
use gisel_ir::{Flags, Inst, Ir, Opcode as O, Operand, Type};

/// A run of bits, as lanes of any widths, the least significant first.
pub(super) type Pieces = Vec<(Lane, u32)>;

pub(crate) fn reduction(opcode: O) -> Option<O> {
    Some(match opcode {
        O::G_VECREDUCE_ADD => O::G_ADD,
        O::G_VECREDUCE_MUL => O::G_MUL,
        O::G_VECREDUCE_AND => O::G_AND,
        O::G_VECREDUCE_OR => O::G_OR,
        O::G_VECREDUCE_XOR => O::G_XOR,
        O::G_VECREDUCE_SMAX => O::G_SMAX,
        O::G_VECREDUCE_SMIN => O::G_SMIN,
        O::G_VECREDUCE_UMAX => O::G_UMAX,
        O::G_VECREDUCE_UMIN => O::G_UMIN,
        O::G_VECREDUCE_FADD | O::G_VECREDUCE_SEQ_FADD => O::G_FADD,
        O::G_VECREDUCE_FMUL | O::G_VECREDUCE_SEQ_FMUL => O::G_FMUL,
        O::G_VECREDUCE_FMAX => O::G_FMAXNUM,
        O::G_VECREDUCE_FMIN => O::G_FMINNUM,
        O::G_VECREDUCE_FMAXIMUM => O::G_FMAXIMUM,
        O::G_VECREDUCE_FMINIMUM => O::G_FMINIMUM,
        O::G_VECREDUCE_FMAXIMUMNUM => O::G_FMAXIMUMNUM,
        O::G_VECREDUCE_FMINIMUMNUM => O::G_FMINIMUMNUM,
        _ => return None,
    })
}

/// The bits of `value`. With `big_endian`, its first lane is the most significant.
pub(super) fn pieces(value: &Value, big_endian: bool) -> Pieces {
    let mut pieces: Pieces =
        value.lanes().iter().map(|lane| (lane.clone(), value.bits())).collect();
    if big_endian {
        pieces.reverse();
    }
    pieces
}

impl Machine<'_, '_> {
    /// `bits` bits of a lane of `width`, from bit `at`.
    fn slice(&mut self, lane: &Lane, width: u32, at: u32, bits: u32) -> Lane {
        match lane {
            _ if bits == width => lane.clone(),
            Lane::Poison => Lane::Poison,
            Lane::Low(low, known) if at + bits > *known => {
                Lane::Low(low.shr(at), known.saturating_sub(at))
            }
            Lane::Low(number, _) | Lane::Bits(number) => Lane::Bits(number.shr(at).wrap(bits)),
            Lane::Nan => Lane::Bits(self.resolve(lane, width).shr(at).wrap(bits)),
        }
    }

    /// `high` put above `low`.
    fn join(&mut self, (low, at): (Lane, u32), (high, bits): (Lane, u32)) -> Lane {
        match (&low, &high) {
            _ if at == 0 => high,
            (Lane::Poison, _) | (_, Lane::Poison) => Lane::Poison,
            (Lane::Low(..), Lane::Low(_, 0)) => low,
            (_, Lane::Low(more, known)) => {
                Lane::Low(more.shl(at) | &self.resolve(&low, at), at + known)
            }
            _ => Lane::Bits(self.resolve(&low, at) | &self.resolve(&high, bits).shl(at)),
        }
    }

    /// Cuts `pieces` anew into lanes of these widths. Bits past their end are undefined.
    pub(super) fn regroup(
        &mut self,
        pieces: &[(Lane, u32)],
        widths: impl IntoIterator<Item = u32>,
    ) -> Vec<Lane> {
        let (mut rest, mut taken) = (pieces, 0);
        let mut lanes = Vec::new();
        for bits in widths {
            let (mut lane, mut filled) = (Lane::UNDEF, 0);
            while filled < bits {
                let (part, size) = match rest.first() {
                    Some((piece, width)) => {
                        let size = (width - taken).min(bits - filled);
                        let part = self.slice(piece, *width, taken, size);
                        taken += size;
                        if taken == *width {
                            (rest, taken) = (&rest[1..], 0);
                        }
                        (part, size)
                    }
                    None => (Lane::UNDEF, bits - filled),
                };
                lane = self.join((lane, filled), (part, size));
                filled += size;
            }
            lanes.push(lane);
        }
        lanes
    }

    /// The value of type `ty` that the low bits of `pieces` make.
    pub(super) fn assemble(&mut self, pieces: &[(Lane, u32)], ty: Type, big_endian: bool) -> Value {
        let widths = std::iter::repeat_n(ty.element_bits(), self.settings.lanes(ty));
        let mut lanes = self.regroup(pieces, widths);
        if big_endian {
            lanes.reverse();
        }
        Value::new(ty, lanes)
    }

    /// A lane cut to `bits`, or extended with undefined bits.
    pub(super) fn resize(&mut self, lane: &Lane, from: u32, bits: u32) -> Lane {
        if bits <= from {
            return self.slice(lane, from, 0, bits);
        }
        self.join((lane.clone(), from), (Lane::UNDEF, bits - from))
    }

    /// Every lane of `values`, [resized](Self::resize) to make a value of type `ty`.
    fn gather(&mut self, values: &[Value], ty: Type) -> Step<Value> {
        let lanes =
            values.iter().flat_map(|value| value.lanes().iter().map(|lane| (lane, value.bits())));
        let lanes: Vec<_> =
            lanes.map(|(lane, from)| self.resize(lane, from, ty.element_bits())).collect();
        if lanes.len() != self.settings.lanes(ty) {
            return unsupported(format!("{} lanes do not make {ty}", lanes.len()));
        }
        Ok(Value::new(ty, lanes))
    }

    /// Runs `inst` if it is one of this file's.
    pub(super) fn rearrange(&mut self, inst: Inst, opcode: O, operands: &[Operand]) -> Step<bool> {
        let Some(&result) = operands.first() else { return Ok(false) };
        let (ty, flags) = (self.ty(result), self.frame.function.flags(inst));
        let value = match opcode {
            O::G_IMPLICIT_DEF | O::IMPLICIT_DEF if !ty.is_none() => {
                Value::splat(ty, Lane::UNDEF, self.settings)
            }
            O::G_CONSTANT_FOLD_BARRIER | O::ARITH_FENCE => self.read(operands[1])?,
            O::G_FREEZE => {
                let mut value = self.read(operands[1])?;
                for lane in value.lanes_mut().iter_mut().filter(|lane| **lane != Lane::Nan) {
                    *lane = Lane::Bits(self.resolve(lane, ty.element_bits()));
                }
                self.set_frozen(result, value);
                return Ok(true);
            }
            O::G_VSCALE => {
                Value::number(ty, self.literal(operands[1]) * &self.settings.vscale.into())
            }
            O::G_STEP_VECTOR => {
                let step = self.literal(operands[1]);
                let lane = |at: usize| Lane::Bits((&step * &at.into()).wrap(ty.element_bits()));
                Value::new(ty, (0..self.settings.lanes(ty)).map(lane).collect())
            }
            O::G_TRUNC if flags.intersects(Flags::POISON) => return Ok(false),
            O::G_TRUNC
            | O::G_ANYEXT
            | O::G_BUILD_VECTOR
            | O::G_BUILD_VECTOR_TRUNC
            | O::G_CONCAT_VECTORS => {
                let inputs = self.read_all(&operands[1..])?;
                let value = self.gather(&inputs, ty)?;
                if opcode == O::G_ANYEXT { self.settled_if_rewritten(value) } else { value }
            }
            O::G_BITCAST => {
                let (input, big_endian) = (self.read(operands[1])?, self.settings.big_endian);
                self.assemble(&pieces(&input, big_endian), ty, big_endian)
            }
            O::G_MERGE_VALUES => {
                let inputs = self.read_all(&operands[1..])?;
                let all: Pieces = inputs.iter().flat_map(|input| pieces(input, false)).collect();
                self.assemble(&all, ty, false)
            }
            O::G_UNMERGE_VALUES => {
                let defs = operands.iter().take_while(|operand| operand.is_def()).count();
                let (input, count) = (self.read(operands[defs])?, self.settings.lanes(ty));
                let widths = std::iter::repeat_n(ty.element_bits(), defs * count);
                let lanes = self.regroup(&pieces(&input, false), widths);
                for (&result, lanes) in operands.iter().zip(lanes.chunks(count)) {
                    self.set(result, Value::new(ty, lanes.to_vec()));
                }
                return Ok(true);
            }
            O::G_EXTRACT | O::G_INSERT => self.bit_field(ty, operands)?,
            O::G_SELECT => {
                let inputs = self.read_all(&operands[1..])?;
                let whole = (!inputs[0].ty.is_vector()).then(|| self.truth(&inputs[0], 0));
                let lane = |at| match whole.unwrap_or_else(|| self.truth(&inputs[0], at)) {
                    Some(holds) => {
                        self.pass_float(inputs[2 - usize::from(holds)].lane(at), result, flags)
                    }
                    None => Lane::Poison,
                };
                Value::new(ty, (0..inputs[1].lanes().len()).map(lane).collect())
            }
            O::G_SPLAT_VECTOR
            | O::G_EXTRACT_VECTOR_ELT
            | O::G_INSERT_VECTOR_ELT
            | O::G_SHUFFLE_VECTOR
            | O::G_EXTRACT_SUBVECTOR
            | O::G_INSERT_SUBVECTOR
            | O::G_VECTOR_COMPRESS => self.move_lanes(opcode, ty, operands)?,
            _ => {
                let Some(step) = reduction(opcode) else { return Ok(false) };
                let inputs = self.read_all(&operands[1..])?;
                let unordered = matches!(opcode, O::G_VECREDUCE_FADD | O::G_VECREDUCE_FMUL);
                let flags =
                    flags & Flags::FAST_MATH | if unordered { Flags::REASSOC } else { Flags::NONE };
                let op = Operation::on(step, flags, inputs[0].ty.element());
                let mut lanes = inputs.iter().flat_map(Value::lanes);
                let mut total = lanes.next().cloned().unwrap_or(Lane::Poison);
                for lane in lanes {
                    [total, _] = self.operate(&op, &[&total, lane])?;
                }
                self.gather(&[Value::scalar(op.results[0], total)], ty)?
            }
        };
        self.set(result, value);
        Ok(true)
    }

    /// The values of the virtual registers among `operands`.
    pub(super) fn read_all(&mut self, operands: &[Operand]) -> Step<Vec<Value>> {
        let read = operands.iter().filter(|operand| operand.reg().is_some() && !operand.is_def());
        read.map(|&operand| self.read(operand)).collect()
    }

    /// `G_EXTRACT` or `G_INSERT`.
    fn bit_field(&mut self, ty: Type, operands: &[Operand]) -> Step<Value> {
        let inputs = self.read_all(operands)?;
        let mut at = operands.iter().find_map(|operand| operand.imm()).unwrap_or(0) as u64;
        let mut size = inputs.get(1).map_or(ty, |part| part.ty).bits();
        // Each lane is cut alone, so that poison stays in the lanes that it was in.
        let (mut below, mut field, mut above) = (Pieces::new(), Pieces::new(), Pieces::new());
        for (lane, width) in pieces(&inputs[0], false) {
            let start = at.min(width.into()) as u32;
            let end = start + size.min((width - start).into()) as u32;
            (at, size) = (at - u64::from(start), size - u64::from(end - start));
            for (list, from, to) in
                [(&mut below, 0, start), (&mut field, start, end), (&mut above, end, width)]
            {
                if from < to {
                    list.push((self.slice(&lane, width, from, to - from), to - from));
                }
            }
        }
        let bits = match inputs.get(1) {
            Some(part) => [below, pieces(part, false), above].concat(),
            None => field,
        };
        Ok(self.assemble(&bits, ty, false))
    }

    /// The lane that `index` names; `None` for poison or an index out of range.
    fn lane_index(&mut self, index: &Value, lanes: usize) -> Option<usize> {
        (!index.lane(0).is_poison()).then_some(())?;
        self.resolve(index.lane(0), index.bits()).to().filter(|&at| at < lanes)
    }

    fn move_lanes(&mut self, opcode: O, ty: Type, operands: &[Operand]) -> Step<Value> {
        let inputs = self.read_all(operands)?;
        let (first, count) = (&inputs[0], self.settings.lanes(ty));
        let splats = opcode == O::G_SPLAT_VECTOR && first.bits() >= ty.element_bits();
        let inserted = inputs
            .get(1)
            .filter(|_| matches!(opcode, O::G_INSERT_VECTOR_ELT | O::G_INSERT_SUBVECTOR));
        if !splats
            && (first.ty.element() != ty.element()
                || inserted.is_some_and(|it| it.ty.element() != ty.element()))
        {
            return unsupported(
                "the operands of this vector instruction differ in their element type",
            );
        }
        let repeats = matches!(opcode, O::G_SPLAT_VECTOR | O::G_SHUFFLE_VECTOR);
        self.outcome.latitude.shared_undef |= repeats && self.loose;
        let mut lanes = first.lanes().to_vec();
        match opcode {
            O::G_SPLAT_VECTOR => {
                lanes = vec![self.resize(first.lane(0), first.bits(), ty.element_bits()); count]
            }
            O::G_EXTRACT_VECTOR_ELT => {
                let at = self.lane_index(&inputs[1], lanes.len());
                lanes = vec![at.map_or(Lane::Poison, |at| lanes[at].clone())];
            }
            O::G_INSERT_VECTOR_ELT => match self.lane_index(&inputs[2], count) {
                Some(at) => lanes[at] = inputs[1].lane(0).clone(),
                None => lanes.fill(Lane::Poison),
            },
            O::G_SHUFFLE_VECTOR => {
                let Operand::ShuffleMask(id) = operands[3] else { return self.cannot_run(opcode) };
                lanes.extend_from_slice(inputs[1].lanes());
                let pick = |&at: &i32| lanes.get(at as usize).cloned().unwrap_or(Lane::UNDEF);
                lanes = self
                    .frame
                    .function
                    .shuffle_mask(id)
                    .iter()
                    .cycle()
                    .take(count)
                    .map(pick)
                    .collect();
            }
            O::G_VECTOR_COMPRESS => {
                let mask: Option<Vec<_>> =
                    (0..count).map(|at| self.truth(&inputs[1], at)).collect();
                let Some(mask) = mask else {
                    return Ok(Value::splat(ty, Lane::Poison, self.settings));
                };
                let mut mask = mask.into_iter();
                lanes.retain(|_| mask.next() == Some(true));
                lanes.extend_from_slice(&inputs[2].lanes()[lanes.len()..]);
            }
            _ => {
                let part = inserted.map_or(ty, |part| part.ty);
                let scale = self.settings.lanes(part) / part.lanes() as usize;
                let index = operands.iter().find_map(|operand| operand.imm()).unwrap_or(0);
                let start = (Number::from(index) * &scale.into()).to::<u32>().map(|at| at as usize);
                let range = start.map(|at| at..at + self.settings.lanes(part));
                match (range.and_then(|range| lanes.get_mut(range)), inserted) {
                    (Some(room), Some(part)) => room.clone_from_slice(part.lanes()),
                    (Some(part), None) => lanes = part.to_vec(),
                    (None, _) => lanes = vec![Lane::Poison; count],
                }
            }
        }
        Ok(Value::new(ty, lanes))
    }
}
