//! Complex patterns: operands that stand for more than a register.

use super::names::Names;
use gisel_vm::{Context, Ir, Opcode, Operand, Operands, Query, Reg};

/// How many instructions one question looks through.
const DEPTH: usize = 4;

pub(super) fn is_simm12(value: i64) -> bool {
    (-2048..2048).contains(&value)
}

/// The other input of `reg`'s definition, if that is `opcode` with a constant on the right.
fn with_constant(ir: &impl Ir, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
    let def = ir.def(reg).filter(|&def| ir.opcode(def) == opcode)?;
    Some((ir.reg(def, 1)?, ir.constant(ir.reg(def, 2)?)?))
}

/// The amount of a shift that reads only its low `bits` bits.
pub(super) fn shift_amount<H: Ir>(
    names: &Names,
    cx: &Context<'_, H>,
    mut amount: Reg,
    bits: u32,
    out: &mut Operands,
) -> Option<()> {
    for _ in 0..DEPTH {
        let Some(simpler) = same_low_bits(&**cx, amount, bits) else { break };
        amount = simpler;
    }
    let amount = negated_amount(names, cx, amount, bits, out).unwrap_or(amount);
    out.push(amount);
    Some(())
}

/// An input of `reg`'s definition that has the same low `bits` bits.
fn same_low_bits(ir: &impl Ir, reg: Reg, bits: u32) -> Option<Reg> {
    let (def, low) = (ir.def(reg)?, !(-1 << bits));
    let input = ir.reg(def, 1)?;
    let same = match ir.opcode(def) {
        Opcode::G_AND => ir.constant(ir.reg(def, 2)?)? & low == low,
        Opcode::G_ADD => ir.constant(ir.reg(def, 2)?)? & low == 0,
        Opcode::G_ZEXT | Opcode::G_SEXT => ir.ty(input).element_bits() >= bits,
        Opcode::G_SEXT_INREG => ir.operand(def, 2)?.imm()? >= bits.into(),
        _ => false,
    };
    same.then_some(input)
}

/// In the low bits, `64 - x` is `-x` and `63 - x` is `!x`, which need no constant.
fn negated_amount<H: Ir>(
    names: &Names,
    cx: &Context<'_, H>,
    amount: Reg,
    bits: u32,
    out: &mut Operands,
) -> Option<Reg> {
    let def = cx
        .def(amount)
        .filter(|&def| cx.opcode(def) == Opcode::G_SUB && cx.use_count(amount) == 1)?;
    let (x, low) = (Operand::from(cx.reg(def, 2)?), !(-1 << bits));
    let (opcode, inputs) = match cx.constant(cx.reg(def, 1)?)? & low {
        0 => (names.sub, [names.zero.found()?.into(), x]),
        left if left == low => (names.xori, [x, Operand::Imm(-1)]),
        _ => return None,
    };
    Some(out.compute(opcode.found()?, names.gpr.found()?, &inputs))
}

/// A register or a frame object, and an offset of 12 bits.
pub(super) fn address(ir: &impl Ir, pointer: Reg, out: &mut Operands) -> Option<()> {
    let near =
        with_constant(ir, pointer, Opcode::G_PTR_ADD).filter(|&(_, offset)| is_simm12(offset));
    let (base, offset) = near.unwrap_or((pointer, 0));
    let object = ir.def(base).filter(|&def| ir.opcode(def) == Opcode::G_FRAME_INDEX);
    out.push(object.and_then(|def| ir.operand(def, 1)).unwrap_or(base.into()));
    out.push(offset);
    Some(())
}

/// A vector length: an immediate where it is short or the greatest possible.
pub(super) fn vector_length(ir: &impl Ir, length: Reg, out: &mut Operands) -> Option<()> {
    let constant = ir.constant(length).filter(|length| (-1..32).contains(length));
    out.push(constant.map_or(length.into(), Operand::Imm));
    Some(())
}

/// A register whose low `bits` bits, sign-extended, are the value of `reg`.
pub(super) fn sign_extended(ir: &impl Ir, reg: Reg, bits: u32) -> Option<Reg> {
    let def = ir.def(reg)?;
    let own = match ir.opcode(def) {
        Opcode::G_SEXT_INREG if ir.operand(def, 2)?.imm()? == bits.into() => return ir.reg(def, 1),
        Opcode::G_SEXT_INREG | Opcode::G_ASSERT_SEXT => ir.operand(def, 2)?.imm()?,
        Opcode::G_SEXT => ir.ty(ir.reg(def, 1)?).element_bits().into(),
        Opcode::G_SEXTLOAD => ir.memory(def, 0)?.ty.element_bits().into(),
        _ => match ir.constant(reg) {
            Some(value) => 65 - i64::from((value ^ value >> 63).leading_zeros()),
            None => i64::from(unsigned_width(ir, reg)?) + 1,
        },
    };
    (1..=bits.into()).contains(&own).then_some(reg)
}

/// A register whose low `bits` bits, zero-extended, are the value of `reg`.
pub(super) fn zero_extended(ir: &impl Ir, reg: Reg, bits: u32) -> Option<Reg> {
    let def = ir.def(reg)?;
    let masked = with_constant(ir, reg, Opcode::G_AND).filter(|&(_, mask)| mask == !(-1 << bits));
    let width = unsigned_width(ir, reg).filter(|&width| width <= bits)?;
    if masked.is_some() || ir.opcode(def) == Opcode::G_ZEXT && width == bits {
        ir.reg(def, 1)
    } else {
        Some(reg)
    }
}

/// A width above which the definition of `reg` leaves only zeros.
fn unsigned_width(ir: &impl Ir, reg: Reg) -> Option<u32> {
    let def = ir.def(reg)?;
    let width_of = |value: i64| 64 - value.leading_zeros();
    let width = match ir.opcode(def) {
        Opcode::G_CONSTANT => width_of(ir.constant(reg)?),
        Opcode::G_AND => width_of(ir.constant(ir.reg(def, 2)?)?),
        Opcode::G_LSHR => {
            ir.ty(reg).element_bits().checked_sub(ir.constant(ir.reg(def, 2)?)?.try_into().ok()?)?
        }
        Opcode::G_ZEXT => ir.ty(ir.reg(def, 1)?).element_bits(),
        Opcode::G_ZEXTLOAD => {
            Some(ir.memory(def, 0)?.ty.element_bits()).filter(|&bits| bits != 0)?
        }
        Opcode::G_ASSERT_ZEXT => ir.operand(def, 2)?.imm()?.try_into().ok()?,
        _ => return None,
    };
    Some(width)
}

/// A run of bits of `source`, moved and with zeros around it.
struct Field {
    source: Reg,
    /// Where it lies in `source`: its lowest bit, and the one above its highest.
    from: (u32, u32),
    /// Where its lowest bit lies in the value.
    to: u32,
}

/// Reads a shift and a mask, in either order, of a 64-bit value.
fn field(ir: &impl Ir, reg: Reg) -> Option<Field> {
    let shifted = |reg| {
        let left = with_constant(ir, reg, Opcode::G_SHL).map(|(x, by)| (x, by, true));
        let (x, by, left) =
            left.or_else(|| with_constant(ir, reg, Opcode::G_LSHR).map(|(x, by)| (x, by, false)))?;
        (0..64).contains(&by).then_some((x, by as u32, left))
    };
    let moved = |bits: u64, by, left| if left { bits << by } else { bits >> by };
    let (source, by, left, mask) = match with_constant(ir, reg, Opcode::G_AND) {
        Some((inner, mask)) => {
            shifted(inner).map(|(x, by, left)| (x, by, left, mask as u64 & moved(!0, by, left)))?
        }
        None => {
            let (inner, by, left) = shifted(reg)?;
            with_constant(ir, inner, Opcode::G_AND)
                .map(|(x, mask)| (x, by, left, moved(mask as u64, by, left)))?
        }
    };
    let from = moved(mask, by, !left);
    let (low, high) = (from.trailing_zeros(), 64 - from.leading_zeros());
    let is_run = from != 0 && from.count_ones() == high - low && ir.ty(reg).element_bits() == 64;
    is_run.then_some(Field { source, from: (low, high), to: mask.trailing_zeros() })
}

/// An index, made by one shift, of which `reg` is the multiple by `1 << scale`.
pub(super) fn scaled_index(
    names: &Names,
    ir: &impl Ir,
    reg: Reg,
    scale: u32,
    out: &mut Operands,
) -> Option<()> {
    let Field { source, from: (low, high), .. } =
        field(ir, reg).filter(|field| field.to == scale && field.from.0 > 0)?;
    // Bits that the scaling pushes out of the register need no clearing.
    let opcode = match high {
        32 => names.srliw,
        _ if high == 64 || high - low + scale == 64 => names.srli,
        _ => return None,
    };
    let index =
        out.compute(opcode.found()?, names.gpr.found()?, &[source.into(), i64::from(low).into()]);
    out.push(index);
    Some(())
}

/// As [`scaled_index`], for an index of which only the low 32 bits count.
pub(super) fn scaled_word_index(
    names: &Names,
    ir: &impl Ir,
    reg: Reg,
    scale: u32,
    out: &mut Operands,
) -> Option<()> {
    let Field { source, from: (low, high), to } = field(ir, reg)?;
    if low != 0 || to <= scale || to + high != 32 + scale {
        return None;
    }
    let index = out.compute(
        names.slli.found()?,
        names.gpr.found()?,
        &[source.into(), i64::from(to - scale).into()],
    );
    out.push(index);
    Some(())
}
