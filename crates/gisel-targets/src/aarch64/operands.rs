//! Operands whose last step an instruction can do itself.

use super::immediates::low_bits;
use super::names::Names;
use gisel_vm::{Context, Inst, Ir, Opcode, Operand, Operands, Query, Reg};

/// How many shifts and casts the search for a tested bit sees through.
const BIT_STEPS: usize = 8;

/// The inputs of `inst`, if the second is a constant.
#[inline(always)]
pub(super) fn with_constant(ir: &impl Ir, inst: Inst) -> Option<(Reg, i64)> {
    Some((ir.reg(inst, 1)?, ir.constant(ir.reg(inst, 2)?)?))
}

/// A shifted or extended operand makes an instruction slower, so it must save the other one.
#[inline]
fn is_worth_folding<H: Ir>(names: &Names, cx: &Context<'_, H>, reg: Reg) -> bool {
    cx.use_count(reg) == 1 || names.optsize.is_in(cx.features())
}

/// The W register that is `reg`, or its low half.
pub(super) fn low_word(names: &Names, ir: &impl Ir, reg: Reg, out: &mut Operands) -> Option<Reg> {
    if ir.ty(reg).bits() <= 32 {
        return Some(reg);
    }
    let low = Operand::part(reg, names.sub_32.found()?);
    Some(out.compute(Opcode::COPY, names.gpr32.found()?, &[low]))
}

/// The low `bits` bits of `source`, extended.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    pub(super) source: Reg,
    pub(super) signed: bool,
    pub(super) bits: u32,
}

impl Extension {
    #[inline]
    pub(super) fn of(ir: &impl Ir, reg: Reg) -> Option<Extension> {
        let def = ir.def(reg)?;
        let opcode = ir.opcode(def);
        let bits = match opcode {
            Opcode::G_SEXT | Opcode::G_ZEXT => ir.ty(ir.reg(def, 1)?).element_bits(),
            Opcode::G_SEXT_INREG => ir.operand(def, 2)?.imm()?.try_into().ok()?,
            Opcode::G_AND => match with_constant(ir, def)?.1 {
                0xff => 8,
                0xffff => 16,
                0xffff_ffff => 32,
                _ => return None,
            },
            _ => return None,
        };
        let signed = matches!(opcode, Opcode::G_SEXT | Opcode::G_SEXT_INREG);
        matches!(bits, 8 | 16 | 32).then_some(Extension { source: ir.reg(def, 1)?, signed, bits })
    }
}

/// The register that `reg` is a multiple of, by a shift to the left, and that shift.
#[inline]
pub(super) fn shifted_left(ir: &impl Ir, reg: Reg) -> Option<(Reg, i64)> {
    let def = ir.def(reg)?;
    match ir.opcode(def) {
        Opcode::G_SHL => with_constant(ir, def),
        Opcode::G_MUL => {
            let (source, factor) = with_constant(ir, def)?;
            (factor > 0 && factor.count_ones() == 1).then(|| (source, factor.ilog2().into()))
        }
        _ => None,
    }
}

/// Yields a W register, and the code for its extension and a shift of up to four bits.
#[inline(never)]
pub(super) fn extended<H: Ir>(
    names: &Names,
    cx: &Context<'_, H>,
    reg: Reg,
    out: &mut Operands,
) -> Option<()> {
    let ir = &**cx;
    let (inner, shift) = shifted_left(ir, reg).unwrap_or((reg, 0));
    let Extension { source, signed, bits } = Extension::of(ir, inner)?;
    if !(0..=4).contains(&shift) || !is_worth_folding(names, cx, reg) {
        return None;
    }
    let source = low_word(names, ir, source, out)?;
    out.push(source);
    out.push(i64::from(signed) << 5 | i64::from(bits.ilog2() - 3) << 3 | shift);
    Some(())
}

/// Yields a register, and the code for a shift of it by a constant. Only logic can rotate.
#[inline(never)]
pub(super) fn shifted<H: Ir>(
    names: &Names,
    cx: &Context<'_, H>,
    reg: Reg,
    may_rotate: bool,
    out: &mut Operands,
) -> Option<()> {
    let def = cx.def(reg)?;
    let kind = match cx.opcode(def) {
        Opcode::G_SHL => 0,
        Opcode::G_LSHR => 1,
        Opcode::G_ASHR => 2,
        Opcode::G_ROTR if may_rotate => 3,
        _ => return None,
    };
    let (source, by) = with_constant(&**cx, def)?;
    if by as u64 >= cx.ty(reg).bits() || !is_worth_folding(names, cx, reg) {
        return None;
    }
    out.push(source);
    out.push(kind << 6 | by);
    Some(())
}

/// Yields a register and the one bit of it that `masked`, an `and`, keeps, if that is a bit for
/// the instruction of this `width`: TBZW takes those below 32, and TBZX the others. It must be
/// `inverted` on the way, or not.
#[inline(never)]
pub(super) fn tested_bit<H: Ir>(
    names: &Names,
    cx: &Context<'_, H>,
    masked: Reg,
    (width, mut inverted): (u32, bool),
    out: &mut Operands,
) -> Option<()> {
    let ir = &**cx;
    let and = ir.def(masked).filter(|&def| ir.opcode(def) == Opcode::G_AND)?;
    let (mut reg, mask) = with_constant(ir, and)?;
    let mask = low_bits(mask, ir.ty(masked).element_bits());
    let mut bit = i64::from(mask.checked_ilog2().filter(|_| mask.is_power_of_two())?);
    for _ in 0..BIT_STEPS {
        match bit_source(ir, reg, bit) {
            Some((source, at, flips)) if cx.use_count(reg) == 1 => {
                (reg, bit, inverted) = (source, at, inverted != flips);
            }
            _ => break,
        }
    }
    let reg = match (inverted, width, bit) {
        (false, 32, ..32) => low_word(names, ir, reg, out)?,
        (false, 64, 32..) => reg,
        _ => return None,
    };
    out.push(reg);
    out.push(bit);
    Some(())
}

/// The bit of an earlier general register that this bit of `reg` is a copy of, and whether it
/// is inverted.
fn bit_source(ir: &impl Ir, reg: Reg, bit: i64) -> Option<(Reg, i64, bool)> {
    let def = ir.def(reg)?;
    let amount = || with_constant(ir, def).map(|(_, by)| by).filter(|by| (0..64).contains(by));
    let bit = match ir.opcode(def) {
        Opcode::G_XOR => return with_constant(ir, def).map(|(a, b)| (a, bit, b >> bit & 1 != 0)),
        Opcode::G_TRUNC | Opcode::G_ANYEXT | Opcode::G_ZEXT | Opcode::G_SEXT => bit,
        Opcode::G_LSHR | Opcode::G_ASHR => bit + amount()?,
        Opcode::G_SHL => bit - amount()?,
        _ => return None,
    };
    let source = ir.reg(def, 1)?;
    let width = ir.ty(source).bits();
    ((bit as u64) < width && width <= 64 && ir.bank(source) == ir.bank(reg))
        .then_some((source, bit, false))
}

/// What a conditional select can do to its second register.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Increment,
    Invert,
    Negate,
}

/// Yields the register that `change` turns into `reg`.
#[inline(never)]
pub(super) fn before_change(
    names: &Names,
    ir: &impl Ir,
    reg: Reg,
    change: Change,
    out: &mut Operands,
) -> Option<()> {
    let def = ir.def(reg)?;
    let input_with = |constant| with_constant(ir, def).filter(|found| found.1 == constant);
    let source: Operand = match (change, ir.opcode(def), ir.constant(reg)) {
        (Change::Increment, _, Some(1)) | (Change::Invert, _, Some(-1)) => {
            if ir.ty(reg).bits() == 64 { names.xzr } else { names.wzr }.found()?.into()
        }
        (Change::Increment, Opcode::G_ADD | Opcode::G_PTR_ADD, _) => input_with(1)?.0.into(),
        (Change::Invert, Opcode::G_XOR, _) => input_with(-1)?.0.into(),
        (Change::Negate, Opcode::G_SUB, _) if ir.constant(ir.reg(def, 1)?) == Some(0) => {
            ir.reg(def, 2)?.into()
        }
        _ => return None,
    };
    out.push(source);
    Some(())
}

/// The 128-bit register whose high half is `half`.
#[inline(never)]
pub(super) fn whole_of_high_half(ir: &impl Ir, half: Reg) -> Option<Reg> {
    let half = ir.source(half);
    let def = ir.def(half)?;
    let whole = match ir.opcode(def) {
        Opcode::G_UNMERGE_VALUES if ir.num_operands(def) == 3 && ir.reg(def, 1)? == half => {
            ir.reg(def, 2)?
        }
        Opcode::G_EXTRACT_SUBVECTOR if ir.operand(def, 2)?.imm()? != 0 => ir.reg(def, 1)?,
        _ => return None,
    };
    (ir.ty(whole).bits() == 128 && ir.ty(half).bits() == 64).then_some(whole)
}
