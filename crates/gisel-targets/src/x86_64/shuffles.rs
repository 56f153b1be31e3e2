//! Any shuffle of two registers, by SSE2.
//!
//! Only dwords can be shuffled freely. A shuffle of narrower lanes first brings each pair of lanes to
//! its place as one wider lane, and then moves lanes within their pairs by shifts and masks.

use super::vectors::{ODD_SHAPE, Vectors};
use arrayvec::ArrayVec;
use gisel_vm::{Environment, Inst, Operand, Query, Refusal, Reg, SelectHost};

/// For each lane of a whole register, the lane of the two inputs that goes there, if that matters.
type Mask = ArrayVec<Option<u8>, 16>;

/// Whether each lane that matters comes from `source` of its number.
fn follows(mask: &[Option<u8>], source: impl Fn(u8) -> u8) -> bool {
    (0..).zip(mask).all(|(at, lane)| lane.is_none_or(|lane| lane == source(at)))
}

/// The immediate of PSHUFD and SHUFPS that picks these dwords.
fn picking(dwords: &[Option<u8>]) -> Operand {
    dwords.iter().rev().fold(0, |all, dword| all << 2 | i64::from(dword.unwrap_or(0) % 4)).into()
}

impl<H: SelectHost + Environment> Vectors<'_, '_, H> {
    /// Selects a `G_SHUFFLE_VECTOR` whose inputs have the type of its result.
    pub(super) fn shuffle(&mut self, inst: Inst) -> Result<(), Refusal> {
        let ir = &**self.builder;
        let ([Some(result), Some(a), Some(b)], Some(Operand::ShuffleMask(mask))) =
            ([0, 1, 2].map(|at| ir.reg(inst, at)), ir.operand(inst, 3))
        else {
            return Err(ODD_SHAPE.into());
        };
        let (ty, given) = (ir.ty(result), ir.shuffle_mask(mask));
        let width = ty.element_bits() as usize;
        if ir.ty(a) != ty || ty.bits() > 128 || !matches!(width, 8 | 16 | 32 | 64) {
            return Err(ODD_SHAPE.into());
        }
        // A qword moves as two dwords, and a short vector is the start of a register.
        let (each, lanes) = (width.div_ceil(32), 128 / width.min(32));
        let source = |at: usize| {
            let lane = usize::try_from(*given.get(at / each)?).ok()?;
            let input = if a == b { 0 } else { lane / given.len() };
            Some((input * lanes + lane % given.len() * each + at % each) as u8)
        };
        let mask: Mask = (0..lanes).map(source).collect();
        let value = self.permute([a, b], &mask)?;
        self.finish(result, value)
    }

    fn permute(&mut self, [a, b]: [Reg; 2], mask: &[Option<u8>]) -> Result<Reg, Refusal> {
        let (names, count) = (self.names, mask.len() as u8);
        for (input, first) in [(a, 0), (b, count)] {
            if follows(mask, |at| first + at) {
                return Ok(input);
            }
        }
        let unpacks = match count {
            4 => [names.pair_dwords, names.pair_high_dwords],
            8 => [names.pair_words, names.pair_high_words],
            _ => [names.pair_bytes, names.pair_high_bytes],
        };
        for (opcode, half) in unpacks.into_iter().zip([0, count / 2]) {
            for (second, first_of_second) in [(b, count), (a, 0)] {
                if follows(mask, |at| half + at / 2 + at % 2 * first_of_second) {
                    return self.compute(opcode, &[a.into(), second.into()]);
                }
            }
            // A splat of a narrow lane is one of that lane twice.
            let lane = mask.iter().find_map(|&lane| lane).unwrap_or(0);
            if count > 4 && (half..half + count / 2).contains(&lane) && follows(mask, |_| lane) {
                let doubled = self.compute(opcode, &[a.into(), a.into()])?;
                let wider: Mask = mask.iter().step_by(2).map(|_| Some(lane - half)).collect();
                return self.permute([doubled; 2], &wider);
            }
        }
        if count == 4 {
            self.permute_dwords([a, b], mask)
        } else {
            self.permute_in_pairs([a, b], mask)
        }
    }

    fn permute_dwords(&mut self, inputs: [Reg; 2], mask: &[Option<u8>]) -> Result<Reg, Refusal> {
        let names = self.names;
        let only_input = |dwords: &[Option<u8>]| {
            let mut used = dwords.iter().flatten().map(|&dword| inputs[usize::from(dword / 4)]);
            let first = used.next().unwrap_or(inputs[0]);
            used.all(|other| other == first).then_some(Operand::from(first))
        };
        match [mask, &mask[..2], &mask[2..]].map(only_input) {
            [Some(only), ..] => self.compute(names.pshufd, &[only, picking(mask)]),
            [_, Some(low), Some(high)] => self.compute(names.shufps, &[low, high, picking(mask)]),
            // SHUFPS takes half of its result from each input, so first gather each two dwords.
            _ => {
                let mut gather =
                    |x, y| self.permute_dwords(inputs, &[x, x, y, y]).map(Operand::from);
                let (low, high) = (gather(mask[0], mask[1])?, gather(mask[2], mask[3])?);
                self.compute(names.shufps, &[low, high, picking(&[0, 2, 0, 2].map(Some))])
            }
        }
    }

    fn permute_in_pairs(&mut self, inputs: [Reg; 2], mask: &[Option<u8>]) -> Result<Reg, Refusal> {
        // The pairs that hold the lanes for the even places, and those for the odd ones.
        let [even, odd]: [Mask; 2] =
            [0, 1].map(|side| mask.chunks(2).map(|pair| pair[side].map(|lane| lane / 2)).collect());
        let agree = even.iter().zip(&odd).all(|(&x, &y)| x.or(y) == y.or(x));
        let pairs = if agree {
            let both: Mask = even.iter().zip(&odd).map(|(&x, &y)| x.or(y)).collect();
            [self.permute(inputs, &both)?; 2]
        } else {
            [self.permute(inputs, &even)?, self.permute(inputs, &odd)?]
        };
        if agree && (0..).zip(mask).all(|(at, lane)| lane.is_none_or(|lane| lane % 2 == at % 2)) {
            return Ok(pairs[0]);
        }

        let (names, width) = (self.names, 128 / mask.len());
        let [up, down] =
            if width == 8 { [names.psllw, names.psrlw] } else { [names.pslld, names.psrld] };
        let bits_of = |is_wanted: &dyn Fn(usize, u8) -> bool| {
            let lanes =
                mask.iter().enumerate().filter(|it| it.1.is_some_and(|lane| is_wanted(it.0, lane)));
            lanes.fold(0, |bits, (at, _)| bits | (u128::MAX >> (128 - width)) << (at * width))
        };
        let mut whole = None;
        for (side, from) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let kept = bits_of(&|at, lane| at % 2 == side && usize::from(lane % 2) == from);
            if kept == 0 {
                continue;
            }
            // A shift clears the lanes of the other side.
            let (mut part, mut filled) = (pairs[side], bits_of(&|_, _| true));
            if side != from {
                let shift = if side == 1 { up } else { down };
                part = self.compute(shift, &[part.into(), (width as i64).into()])?;
                filled = bits_of(&|at, _| at % 2 == side);
            }
            if filled != kept {
                let constant = self.builder.temp(names.vr128.get()?);
                self.constant(constant, kept)?;
                part = self.compute(names.and, &[constant.into(), part.into()])?;
            }
            whole = Some(match whole {
                Some(rest) => self.compute(names.or, &[Operand::from(rest), part.into()])?,
                None => part,
            });
        }
        whole.ok_or_else(|| ODD_SHAPE.into())
    }
}
