//! Constants in vector registers: by one move where there is one, else from the constant pool.

use super::immediates::{self, low_bits};
use super::names::Names;
use super::symbols::check_module;
use crate::names::Named;
use arrayvec::ArrayVec;
use gisel_vm::{
    Builder, Environment, Inst, Ir, Memory, NewInst, Opcode, Operand, Query, Refusal, Reg,
    SelectHost, Symbol, Type,
};

/// The shift operand of MOVI has this added where it brings in ones.
const SHIFT_ONES: i64 = 256;

/// The bits of a scalar constant. A narrow one may have been widened to suit a general register.
fn scalar_bits(ir: &impl Ir, reg: Reg) -> Option<i64> {
    let reg = ir.def_with(reg, Opcode::G_ANYEXT).and_then(|def| ir.reg(def, 1)).unwrap_or(reg);
    match ir.def_with(reg, Opcode::G_FCONSTANT).and_then(|def| ir.operand(def, 1)) {
        Some(Operand::Float { bits, .. }) => Some(bits as i64),
        _ => ir.constant(reg),
    }
}

/// The bits of the constant vector that `inst` makes, lane 0 lowest. An undefined lane repeats the
/// first that is defined, which keeps a splat one.
pub(super) fn vector_bits(names: &Names, ir: &impl Ir, inst: Inst) -> Option<u128> {
    let ty = ir.ty(ir.reg(inst, 0)?);
    let repeats = Some(ir.opcode(inst)) == names.dup.found();
    if !matches!(ty.bits(), 64 | 128)
        || ty.is_scalable()
        || !repeats && ir.opcode(inst) != Opcode::G_BUILD_VECTOR
    {
        return None;
    }
    let is_defined = |&lane: &Reg| ir.def_with(lane, Opcode::G_IMPLICIT_DEF).is_none();
    let first = ir.operands(inst).skip(1).filter_map(Operand::reg).find(is_defined)?;
    (0..ty.lanes()).try_fold(0, |bits, lane| {
        let value = ir.reg(inst, lane as usize + 1).filter(is_defined).unwrap_or(first);
        let value = low_bits(scalar_bits(ir, value)?, ty.element_bits());
        Some(bits | u128::from(value) << (lane * ty.element_bits()))
    })
}

/// An instruction that fills a register from its immediates: its opcodes for 64 and 128 bits.
struct Fill {
    opcodes: [Named<Opcode>; 2],
    field: i64,
    shift: Option<i64>,
}

/// The one instruction, if any, that puts `pattern` in each 64 bits of a register.
fn fill(names: &Names, pattern: u64) -> Option<Fill> {
    let plain = |opcodes, field| Fill { opcodes, field, shift: None };
    let bytes = pattern.to_le_bytes();
    if bytes.iter().all(|byte| matches!(byte, 0 | 0xff)) {
        let mask = bytes.iter().rev().fold(0, |mask, byte| mask << 1 | i64::from(byte & 1));
        return Some(plain([names.mask_half, names.mask_full], mask));
    }
    let lane = |bits: u32| {
        (pattern.rotate_left(bits) == pattern).then(|| low_bits(pattern as i64, bits) as i64)
    };
    if let Some(byte) = lane(8) {
        return Some(plain([names.movi_8b, names.movi_16b], byte));
    }

    // The width of a lane, whether the instruction inverts, and whether its shift brings in ones.
    let shifting = [
        (32, false, false, [names.movi_2s, names.movi_4s]),
        (32, true, false, [names.mvni_2s, names.mvni_4s]),
        (16, false, false, [names.movi_4h, names.movi_8h]),
        (16, true, false, [names.mvni_4h, names.mvni_8h]),
        (32, false, true, [names.movi_2s_ones, names.movi_4s_ones]),
        (32, true, true, [names.mvni_2s_ones, names.mvni_4s_ones]),
    ];
    let shifted = shifting.into_iter().find_map(|(bits, inverts, ones, opcodes)| {
        let value = low_bits(lane(bits)? ^ -i64::from(inverts), bits) as i64;
        let shifts: &[i64] = if ones { &[8, 16] } else { &[0, 8, 16, 24] };
        let below = |shift: i64| if ones { (1 << shift) - 1 } else { 0 };
        let &shift = shifts.iter().find(|&&shift| value & !(0xff << shift) == below(shift))?;
        let code = if ones { shift + SHIFT_ONES } else { shift };
        Some(Fill { opcodes, field: value >> shift, shift: Some(code) })
    });
    let singles = || immediates::float(lane(32)? as u64, 32);
    shifted
        .or_else(|| Some(plain([names.fmov_2s, names.fmov_4s], singles()?)))
        .or_else(|| Some(plain([names.fmov_d, names.fmov_2d], immediates::float(pattern, 64)?)))
}

/// Puts `bits` in `result`, which has 128 bits if it is `full`, and else 64.
pub(super) fn emit_vector<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    bits: u128,
    full: bool,
) -> Result<(), Refusal> {
    let halves = [bits as u64, (bits >> 64) as u64];
    if let Some(fill) = fill(names, halves[0]).filter(|_| !full || halves[0] == halves[1]) {
        let operands = [Operand::def(result), fill.field.into()];
        let operands: ArrayVec<_, 3> =
            operands.into_iter().chain(fill.shift.map(Into::into)).collect();
        return builder.build(fill.opcodes[usize::from(full)].get()?, &operands);
    }
    let [low, high] = halves.map(|half| Operand::int(half as i64, 64));
    if full {
        emit_pool_load(names, builder, result, Type::vector(2, Type::scalar(64)), &[low, high])
    } else {
        emit_pool_load(names, builder, result, Type::scalar(64), &[low])
    }
}

/// Clears `result`, whatever its type and bank.
pub(super) fn emit_zero<H: SelectHost>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
) -> Result<(), Refusal> {
    let (ty, def) = (builder.ty(result), Operand::def(result));
    if ty.is_scalable() {
        return Err(super::SCALABLE.into());
    }
    match (builder.bank(result) == names.general.found(), ty.bits()) {
        (true, ..=32) => builder.build(Opcode::COPY, &[def, names.wzr.get()?.into()]),
        (true, 64) => builder.build(Opcode::COPY, &[def, names.xzr.get()?.into()]),
        (true, 128) => {
            let zero = [names.xzr.get()?.into()];
            let zero = builder.compute(Opcode::COPY, names.gpr64.get()?, &zero)?.into();
            let halves = [zero, names.even.get()?.into(), zero, names.odd.get()?.into()];
            let pair = builder.compute(Opcode::REG_SEQUENCE, names.two_x.get()?, &halves)?;
            builder.build(Opcode::COPY, &[def, pair.into()])
        }
        (false, 32) => builder.build(names.zero_s.get()?, &[def]),
        (false, 64) => builder.build(names.zero_d.get()?, &[def]),
        // Unlike MOVI, this needs no Advanced SIMD, which code with a `long double` may lack.
        (false, 128) => {
            let zero = builder.compute(names.zero_d.get()?, names.fpr64.get()?, &[])?;
            builder.build(
                Opcode::SUBREG_TO_REG,
                &[def, 0.into(), zero.into(), names.dsub.get()?.into()],
            )
        }
        (false, bits @ (8 | 16)) => {
            let zero = builder.compute(names.zero_s.get()?, names.fpr32.get()?, &[])?;
            builder.build(Opcode::COPY, &[def, Operand::part(zero, names.lane(bits)?.part.get()?)])
        }
        _ => Err("no register of this bank has the width of this value".into()),
    }
}

/// Loads `result` from an entry of the constant pool.
pub(super) fn emit_pool_load<H: SelectHost + Environment>(
    names: &Names,
    builder: &mut Builder<'_, H>,
    result: Reg,
    ty: Type,
    lanes: &[Operand],
) -> Result<(), Refusal> {
    check_module(&**builder)?;
    let load = if ty.bits() == 128 { names.load_q } else { names.lane(ty.bits())?.load }.get()?;
    let entry = builder.host_mut().pool_constant(ty, lanes);
    let entry = entry.ok_or("this constant needs a constant pool, which the host lacks")?;
    let page = Symbol { flags: names.page.get()?, ..entry };
    let page = builder.compute(names.adrp.get()?, names.address.get()?, &[page.into()])?;
    let rest = Symbol { flags: names.in_page.get()?, ..entry };
    let operands = [Operand::def(result), page.into(), rest.into()];
    builder.build_inst(&NewInst::new(load, &operands).with_memory(&[Memory::ConstantPool(ty)]))
}
