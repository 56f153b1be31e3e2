//! What fills an SSE register: constants, and any number of lanes.

use super::address;
use super::names::Names;
use crate::names::Named;
use arrayvec::ArrayVec;
use gisel_vm::{
    Builder, Environment, Inst, Ir, Memory, NewInst, Opcode, Operand, Query, Refusal, Reg,
    SelectHost, Type,
};

pub(super) const ODD_SHAPE: &str = "no register holds this vector";

/// The bits of a lane that is a constant.
fn lane_bits(ir: &impl Ir, lane: Reg) -> Option<u64> {
    match ir.def_with(lane, Opcode::G_FCONSTANT).and_then(|def| ir.operand(def, 1)) {
        Some(Operand::Float { bits, .. }) => Some(bits),
        _ => ir.constant(lane).map(|value| value as u64),
    }
}

/// A builder of values in SSE registers.
pub(super) struct Vectors<'a, 'b, H> {
    pub(super) names: &'a Names,
    pub(super) builder: &'a mut Builder<'b, H>,
}

impl<H: SelectHost + Environment> Vectors<'_, '_, H> {
    pub(super) fn compute(
        &mut self,
        opcode: Named<Opcode>,
        inputs: &[Operand],
    ) -> Result<Reg, Refusal> {
        self.builder.compute(opcode.get()?, self.names.vr128.get()?, inputs)
    }

    pub(super) fn finish(&mut self, result: Reg, value: Reg) -> Result<(), Refusal> {
        self.builder.build(Opcode::COPY, &[Operand::def(result), value.into()])
    }

    /// Loads `result` from an entry of the constant pool.
    pub(super) fn load(&mut self, result: Reg, ty: Type, lanes: &[Operand]) -> Result<(), Refusal> {
        let names = self.names;
        let opcode = match ty.bits() {
            32 => names.pool_single,
            64 => names.pool_double,
            _ => names.pool_vector,
        };
        let entry = self.builder.host_mut().pool_constant(ty, lanes);
        let entry = entry.ok_or("this constant needs a constant pool, which the host lacks")?;
        let [a, b, c, d, e] = address::based(names.rip.get()?, entry);
        let (operands, memory) =
            ([Operand::def(result), a, b, c, d, e], [Memory::ConstantPool(ty)]);
        self.builder.build_inst(&NewInst::new(opcode.get()?, &operands).with_memory(&memory))
    }

    pub(super) fn constant(&mut self, result: Reg, bits: u128) -> Result<(), Refusal> {
        match bits {
            0 => self.builder.build(self.names.zeros.get()?, &[Operand::def(result)]),
            u128::MAX => self.builder.build(self.names.ones.get()?, &[Operand::def(result)]),
            _ => {
                let halves = [bits, bits >> 64].map(|half| Operand::int(half as i64, 64));
                self.load(result, Type::vector(2, Type::scalar(64)), &halves)
            }
        }
    }

    /// A register whose lowest lane is `lane`.
    fn starting_with(&mut self, lane: Reg) -> Result<Reg, Refusal> {
        let names = self.names;
        if self.builder.bank(lane) != names.general.found() {
            return self.builder.compute(Opcode::COPY, names.vr128.get()?, &[lane.into()]);
        }
        let part = match self.builder.ty(lane).bits() {
            64 => return self.compute(names.from_qword, &[lane.into()]),
            32 => return self.compute(names.from_dword, &[lane.into()]),
            16 => names.sub_16bit,
            _ => names.sub_8bit,
        };
        let rest = self.builder.compute(Opcode::IMPLICIT_DEF, names.gr32.get()?, &[])?;
        let inputs = [rest.into(), lane.into(), part.get()?.into()];
        let dword = self.builder.compute(Opcode::INSERT_SUBREG, names.gr32.get()?, &inputs)?;
        self.compute(names.from_dword, &[dword.into()])
    }

    /// Selects `G_BUILD_VECTOR`. Neighbours are joined in pairs, until one register has them all.
    pub(super) fn build(&mut self, inst: Inst) -> Result<(), Refusal> {
        let (names, ir) = (self.names, &**self.builder);
        let result = ir.reg(inst, 0).ok_or(ODD_SHAPE)?;
        let width = ir.ty(result).element_bits();
        let size = ir.ty(result).bits();
        if size > 128 || !size.is_power_of_two() || !(8..=64).contains(&width) {
            return Err(ODD_SHAPE.into());
        }
        let is_defined = |&lane: &Reg| ir.def_with(lane, Opcode::G_IMPLICIT_DEF).is_none();
        let lanes = ir.operands(inst).skip(1).map(|lane| lane.reg().filter(is_defined));
        let lanes: ArrayVec<Option<Reg>, 16> = lanes.take(16).collect();

        // An undefined lane of a constant repeats the first that is defined, which keeps a splat one.
        let Some(first) = lanes.iter().find_map(|&lane| lane) else {
            return self.constant(result, 0);
        };
        let bits = lanes.iter().rev().try_fold(0_u128, |all, &lane| {
            let lane = lane_bits(ir, lane.unwrap_or(first))?;
            Some(all << width | u128::from(lane & u64::MAX >> (64 - width)))
        });
        if let Some(bits) = bits {
            // A short vector is repeated, which keeps one of all ones so.
            let repeated = (0..128).step_by(size as usize).fold(0, |all, at| all | bits << at);
            return self.constant(result, repeated);
        }

        let mut parts =
            once_each(&lanes, |lane| lane.map(|it| self.starting_with(it)).transpose())?;
        let pairings = [names.pair_bytes, names.pair_words, names.pair_dwords, names.pair_qwords];
        for &opcode in &pairings[(width / 8).ilog2() as usize..(size / 8).ilog2() as usize] {
            let pairs: ArrayVec<_, 8> = parts.chunks(2).map(|pair| (pair[0], pair[1])).collect();
            parts = once_each(&pairs, |&(a, b)| match b {
                Some(b) => self.compute(opcode, &[a.unwrap_or(b).into(), b.into()]).map(Some),
                None => Ok(a),
            })?;
        }
        self.finish(result, parts[0].ok_or(ODD_SHAPE)?)
    }
}

/// What `make` gives for each of `keys`. It is called once for those that are equal.
fn once_each<K: PartialEq>(
    keys: &[K],
    mut make: impl FnMut(&K) -> Result<Option<Reg>, Refusal>,
) -> Result<ArrayVec<Option<Reg>, 16>, Refusal> {
    let mut made = ArrayVec::new();
    for (at, key) in keys.iter().enumerate() {
        let earlier = keys[..at].iter().position(|other| other == key).map(|twin| made[twin]);
        made.push(earlier.map_or_else(|| make(key), Ok)?);
    }
    Ok(made)
}
