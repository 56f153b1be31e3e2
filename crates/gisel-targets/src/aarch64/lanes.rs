//! Joining values, splitting them and shuffling them, for any number of parts.

use super::constants::emit_vector;
use super::names::Names;
use arrayvec::ArrayVec;
use gisel_vm::{
    Builder, Environment, Inst, Opcode, Operand, Query, Refusal, Reg, SelectHost, Type,
};

/// The most parts of a register: its bytes.
const MAX_PARTS: usize = 16;

const ODD_SHAPE: &str = "the value does not fill a register evenly";

/// A builder of moves between lanes.
pub(super) struct Lanes<'a, 'b, H> {
    pub(super) names: &'a Names,
    pub(super) builder: &'a mut Builder<'b, H>,
}

impl<H: SelectHost + Environment> Lanes<'_, '_, H> {
    fn is_general(&self, reg: Reg) -> bool {
        self.builder.bank(reg) == self.names.general.found()
    }

    fn bits(&self, reg: Reg) -> u64 {
        self.builder.ty(reg).bits()
    }

    /// The whole, which is operand `at` of `inst`, and its parts, which are the other operands.
    fn whole_and_parts(
        &self,
        inst: Inst,
        at: usize,
    ) -> Result<(Reg, ArrayVec<Reg, MAX_PARTS>), Refusal> {
        let whole = self.builder.reg(inst, at).ok_or(ODD_SHAPE)?;
        let mut parts = ArrayVec::new();
        for index in (0..self.builder.num_operands(inst)).filter(|&index| index != at) {
            parts
                .try_push(self.builder.reg(inst, index).ok_or(ODD_SHAPE)?)
                .map_err(|_| ODD_SHAPE)?;
        }
        let part = parts.first().map_or(0, |&part| self.bits(part));
        let most = if self.is_general(whole) { 64 } else { 128 };
        let fits = matches!(part, 8 | 16 | 32 | 64)
            && part * parts.len() as u64 == self.bits(whole)
            && self.bits(whole).is_power_of_two()
            && self.bits(whole) <= most
            && !self.builder.ty(whole).is_scalable();
        if fits { Ok((whole, parts)) } else { Err(ODD_SHAPE.into()) }
    }

    fn undefined(&mut self) -> Result<Reg, Refusal> {
        self.builder.compute(Opcode::IMPLICIT_DEF, self.names.fpr128.get()?, &[])
    }

    /// A full vector register that starts with `value`.
    fn in_full(&mut self, value: Reg) -> Result<Reg, Refusal> {
        if self.bits(value) == 128 {
            return Ok(value);
        }
        let (lane, rest) = (self.names.lane(self.bits(value))?, self.undefined()?);
        let class = self.names.fpr128.get()?;
        if self.is_general(value) {
            return self.builder.compute(
                lane.set.get()?,
                class,
                &[rest.into(), 0.into(), value.into()],
            );
        }
        let value = self.builder.in_class(value, lane.class.get()?)?;
        let inputs = [rest.into(), value.into(), lane.part.get()?.into()];
        self.builder.compute(Opcode::INSERT_SUBREG, class, &inputs)
    }

    /// Sets `result` to a lane of its own width.
    fn take(&mut self, result: Reg, full: Reg, index: i64) -> Result<(), Refusal> {
        let def = Operand::def(result);
        if self.bits(result) == 128 {
            return self.builder.build(Opcode::COPY, &[def, full.into()]);
        }
        let lane = self.names.lane(self.bits(result))?;
        match (self.is_general(result), index) {
            (false, 0) => {
                self.builder.build(Opcode::COPY, &[def, Operand::part(full, lane.part.get()?)])
            }
            (false, _) => self.builder.build(lane.pick.get()?, &[def, full.into(), index.into()]),
            (true, _) => self.builder.build(lane.get.get()?, &[def, full.into(), index.into()]),
        }
    }

    /// A full vector register whose lanes are `parts`.
    fn gather(&mut self, parts: &[Reg]) -> Result<Reg, Refusal> {
        let mut so_far = None;
        for (index, &part) in (0_i64..).zip(parts) {
            if self.builder.def_with(part, Opcode::G_IMPLICIT_DEF).is_some() {
                continue;
            }
            if index == 0 {
                so_far = Some(self.in_full(part)?);
                continue;
            }
            let (lane, class) = (self.names.lane(self.bits(part))?, self.names.fpr128.get()?);
            let (before, index) =
                (so_far.map_or_else(|| self.undefined(), Ok)?.into(), index.into());
            so_far = Some(if self.is_general(part) {
                self.builder.compute(lane.set.get()?, class, &[before, index, part.into()])?
            } else {
                let part = self.in_full(part)?.into();
                self.builder.compute(lane.copy.get()?, class, &[before, index, part, 0.into()])?
            });
        }
        // Each reader of a register that nothing has written may see another value.
        let (zero, class) = (self.names.mask_full.get()?, self.names.fpr128.get()?);
        so_far.map_or_else(|| self.builder.compute(zero, class, &[0.into()]), Ok)
    }

    /// Selects `G_BUILD_VECTOR`, `G_CONCAT_VECTORS` or `G_MERGE_VALUES`.
    pub(super) fn join(&mut self, inst: Inst) -> Result<(), Refusal> {
        let (whole, parts) = self.whole_and_parts(inst, 0)?;
        if !self.is_general(whole) || !parts.iter().all(|&part| self.is_general(part)) {
            let full = self.gather(&parts)?;
            return self.take(whole, full, 0);
        }

        let names = self.names;
        let wide = self.bits(whole) == 64;
        let (insert, class, width) =
            if wide { (names.bfm_x, names.gpr64, 64) } else { (names.bfm_w, names.gpr32, 32) };
        let mut so_far = None;
        for (index, mut part) in (0..).zip(parts) {
            let bits = self.bits(part) as i64;
            if wide {
                let inputs = [0.into(), part.into(), names.sub_32.get()?.into()];
                part = self.builder.compute(Opcode::SUBREG_TO_REG, class.get()?, &inputs)?;
            }
            if let Some(before) = so_far {
                let (rotation, last) = (width - index * bits, bits - 1);
                let inputs = [Operand::from(before), part.into(), rotation.into(), last.into()];
                part = self.builder.compute(insert.get()?, class.get()?, &inputs)?;
            }
            so_far = Some(part);
        }
        self.builder.build(Opcode::COPY, &[Operand::def(whole), so_far.ok_or(ODD_SHAPE)?.into()])
    }

    /// Selects `G_UNMERGE_VALUES`.
    pub(super) fn split(&mut self, inst: Inst) -> Result<(), Refusal> {
        let last = self.builder.num_operands(inst).saturating_sub(1);
        let (whole, parts) = self.whole_and_parts(inst, last)?;
        let general = self.is_general(whole) && parts.iter().all(|&part| self.is_general(part));
        let source = if general { whole } else { self.in_full(whole)? };
        for (index, part) in (0..).zip(parts) {
            match (self.builder.context().use_count(part), general) {
                (0, _) => {}
                (_, true) => self.take_field(part, source, index)?,
                (_, false) => self.take(part, source, index)?,
            }
        }
        Ok(())
    }

    /// As [`Lanes::take`], between general registers.
    fn take_field(&mut self, result: Reg, mut source: Reg, index: i64) -> Result<(), Refusal> {
        let names = self.names;
        let wide = self.bits(source) == 64;
        if index != 0 {
            let (shift, class, last) = if wide {
                (names.ubfm_x, names.gpr64, 63)
            } else {
                (names.ubfm_w, names.gpr32, 31)
            };
            let inputs = [source.into(), (index * self.bits(result) as i64).into(), last.into()];
            source = self.builder.compute(shift.get()?, class.get()?, &inputs)?;
        }
        let low = if wide { Operand::part(source, names.sub_32.get()?) } else { source.into() };
        self.builder.build(Opcode::COPY, &[Operand::def(result), low])
    }

    /// Selects a `G_SHUFFLE_VECTOR` that is no known permute, as a look-up of bytes.
    pub(super) fn shuffle(&mut self, inst: Inst) -> Result<(), Refusal> {
        let names = self.names;
        let [Some(result), Some(a), Some(b)] = [0, 1, 2].map(|at| self.builder.reg(inst, at))
        else {
            return Err(ODD_SHAPE.into());
        };
        let Some(Operand::ShuffleMask(mask)) = self.builder.operand(inst, 3) else {
            return Err(ODD_SHAPE.into());
        };
        let (ty, mask) = (self.builder.ty(result), self.builder.shuffle_mask(mask));
        let indices =
            byte_indices(ty, mask).filter(|_| self.builder.ty(a) == ty).ok_or(ODD_SHAPE)?;
        let reads_b = mask.iter().any(|&lane| i64::from(lane) >= ty.lanes().into());
        let full = ty.bits() == 128;

        let chosen = self.builder.temp(if full { names.fpr128 } else { names.fpr64 }.get()?);
        emit_vector(names, self.builder, chosen, indices, full)?;
        let (look_up, table) = match (full, reads_b) {
            (false, false) => (names.look_up_half, self.in_full(a)?),
            (false, true) => (names.look_up_half, self.gather(&[a, b])?),
            (true, false) => (names.look_up, a),
            (true, true) => {
                let inputs =
                    [a.into(), names.qsub0.get()?.into(), b.into(), names.qsub1.get()?.into()];
                let run =
                    self.builder.compute(Opcode::REG_SEQUENCE, names.two_q.get()?, &inputs)?;
                (names.look_up_two, run)
            }
        };
        self.builder.build(look_up.get()?, &[Operand::def(result), table.into(), chosen.into()])
    }
}

/// For each byte of a shuffle's result, the byte of its two inputs that goes there.
fn byte_indices(ty: Type, mask: &[i32]) -> Option<u128> {
    let bytes = ty.element_bits() / 8;
    if !matches!(ty.bits(), 64 | 128)
        || ty.is_scalable()
        || mask.len() as u64 * u64::from(bytes) * 8 != ty.bits()
    {
        return None;
    }
    let of_lane = |&lane: &i32| {
        let first = lane.max(0) as u32 % (2 * ty.lanes()) * bytes;
        first..first + bytes
    };
    Some(
        mask.iter()
            .flat_map(of_lane)
            .rev()
            .fold(0, |indices, byte| indices << 8 | u128::from(byte)),
    )
}
