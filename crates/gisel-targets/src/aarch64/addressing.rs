//! The addresses of loads and stores. An access of `1 << scale` bytes takes a base register and a
//! scaled offset, a small unscaled one, or an index register.

use super::immediates::arithmetic;
use super::names::Names;
use super::operands::{Extension, low_word, shifted_left, with_constant};
use gisel_vm::{Context, Environment, Inst, Ir, Opcode, Operand, Operands, Query, Reg};

/// The field of the scaled form for a byte offset.
#[inline]
pub(super) fn scaled_field(offset: i64, scale: u32) -> Option<i64> {
    let field = offset >> scale;
    (field << scale == offset && (0..0x1000).contains(&field)).then_some(field)
}

/// Whether the unscaled and the indexed forms take a byte offset.
#[inline]
pub(super) fn is_near(offset: i64) -> bool {
    (-256..256).contains(&offset)
}

#[inline]
fn sum(ir: &impl Ir, address: Reg) -> Option<Inst> {
    ir.def(address).filter(|&def| ir.opcode(def) == Opcode::G_PTR_ADD)
}

/// The object of the frame that `reg` is the address of, or else `reg`.
#[inline]
fn base(ir: &impl Ir, reg: Reg) -> Operand {
    let slot = ir.def(reg).filter(|&def| ir.opcode(def) == Opcode::G_FRAME_INDEX);
    slot.and_then(|def| ir.operand(def, 1)).unwrap_or(reg.into())
}

#[inline]
fn push_pair(out: &mut Operands, base: impl Into<Operand>, offset: impl Into<Operand>) {
    out.push(base);
    out.push(offset);
}

/// Yields a base and a scaled offset, for any address but a sum that does not fit.
#[inline(always)]
pub(super) fn scaled<H: Ir + Environment>(
    names: &Names,
    ir: &H,
    address: Reg,
    scale: u32,
    out: &mut Operands,
) -> Option<()> {
    match ir.def(address).map(|def| (def, ir.opcode(def))) {
        Some((def, Opcode::G_PTR_ADD)) => {
            let (from, offset) = with_constant(ir, def)?;
            let field = scaled_field(offset, scale)?;
            push_pair(out, base(ir, from), field);
        }
        Some((def, Opcode::G_FRAME_INDEX)) => push_pair(out, ir.operand(def, 1)?, 0),
        Some((def, opcode))
            if Some(opcode) == names.add_low.found() && is_aligned(ir, def, scale) =>
        {
            push_pair(out, ir.reg(def, 1)?, ir.operand(def, 2)?);
        }
        _ => push_pair(out, address, 0),
    }
    Some(())
}

/// Whether the linker can scale the low bits of the address that a `G_ADD_LOW` makes.
fn is_aligned<H: Ir + Environment>(ir: &H, add_low: Inst, scale: u32) -> bool {
    ir.operand(add_low, 2).and_then(Operand::symbol).is_some_and(|symbol| {
        let aligned = ir.global(symbol).map_or(0, |global| global.align_log2);
        scale <= symbol.offset.trailing_zeros().min(aligned.into())
    })
}

/// An offset as a multiple of 4096 for ADD and a scaled field for the access.
fn in_two_steps(offset: i64, scale: u32) -> Option<([i64; 2], i64)> {
    arithmetic(offset & !0xfff).zip(scaled_field(offset & 0xfff, scale))
}

/// As [`scaled`], for any address at all.
#[inline(never)]
pub(super) fn any<H: Ir + Environment>(
    names: &Names,
    ir: &H,
    address: Reg,
    scale: u32,
    out: &mut Operands,
) -> Option<()> {
    if scaled(names, ir, address, scale, out).is_some() {
        return Some(());
    }
    let far = sum(ir, address).and_then(|def| with_constant(ir, def));
    match far.and_then(|(from, offset)| Some((from, in_two_steps(offset, scale)?))) {
        Some((from, ([pages, shift], field))) => {
            let inputs = [from.into(), pages.into(), shift.into()];
            let near = out.compute(names.add_imm.found()?, names.address.found()?, &inputs);
            push_pair(out, near, field);
        }
        None => push_pair(out, address, 0),
    }
    Some(())
}

/// Yields a base and an offset of nine signed bits.
#[inline(never)]
pub(super) fn unscaled(ir: &impl Ir, address: Reg, out: &mut Operands) -> Option<()> {
    let (from, offset) = with_constant(ir, sum(ir, address)?)?;
    is_near(offset).then(|| push_pair(out, base(ir, from), offset))
}

/// As [`any`], leaving what only [`unscaled`] takes: LLVM's tables try that one last.
#[inline(never)]
pub(super) fn unless_unscaled<H: Ir + Environment>(
    names: &Names,
    ir: &H,
    address: Reg,
    scale: u32,
    out: &mut Operands,
) -> Option<()> {
    match sum(ir, address).and_then(|def| with_constant(ir, def)) {
        Some((_, offset)) if is_near(offset) && scaled_field(offset, scale).is_none() => None,
        _ => any(names, ir, address, scale, out),
    }
}

/// The base of a sum, its index, and whether the access must scale that.
#[inline]
fn base_and_index(ir: &impl Ir, address: Reg, scale: u32) -> Option<(Reg, Reg, bool)> {
    let def = sum(ir, address)?;
    let (from, offset) = (ir.reg(def, 1)?, ir.reg(def, 2)?);
    Some(match shifted_left(ir, offset) {
        Some((index, by)) if by == i64::from(scale) => (from, index, true),
        _ => (from, offset, false),
    })
}

/// Yields a base, a 32-bit index, whether that is signed, and whether it is scaled.
#[inline(never)]
pub(super) fn word_indexed(
    names: &Names,
    ir: &impl Ir,
    address: Reg,
    scale: u32,
    out: &mut Operands,
) -> Option<()> {
    let (from, index, is_scaled) = base_and_index(ir, address, scale)?;
    let extension = Extension::of(ir, index).filter(|extension| extension.bits == 32)?;
    let index = low_word(names, ir, extension.source, out)?;
    push_pair(out, from, index);
    push_pair(out, i64::from(extension.signed), i64::from(is_scaled));
    Some(())
}

/// Yields a base, a 64-bit index, 0, and whether the index is scaled.
#[inline(never)]
pub(super) fn indexed<H: Ir>(
    cx: &Context<'_, H>,
    address: Reg,
    scale: u32,
    out: &mut Operands,
) -> Option<()> {
    let (from, index, is_scaled) = base_and_index(&**cx, address, scale)?;
    // A constant is better in an ADD or a SUB than in a register.
    let is_cheap = |offset: i64| {
        arithmetic(offset.wrapping_abs()).is_some() || in_two_steps(offset, scale).is_some()
    };
    // A sum that something else needs is made anyway, and can take in a shift of its own.
    if !is_scaled && (cx.use_count(address) > 1 || cx.constant(index).is_some_and(is_cheap)) {
        return None;
    }
    push_pair(out, from, index);
    push_pair(out, 0, i64::from(is_scaled));
    Some(())
}
