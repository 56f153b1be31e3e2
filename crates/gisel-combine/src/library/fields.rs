//! Shifts and masks that extract a bit field, for targets that have such an instruction.

use super::numbers::{amount, is_native, splat};
use crate::{Helpers, Int, Rewrite};
use gisel_vm::{Args, Ir, Opcode as O, Query, Reg};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchBitfieldExtractFromAnd", mask_of_shift);
    helpers.add("matchBitfieldExtractFromSExtInReg", sext_of_shift);
    helpers.add("matchBitfieldExtractFromShr", shift_of_shift);
    helpers.add("matchBitfieldExtractFromShrAnd", shift_of_mask);
}

/// The inputs of what defines the root's first input, if nothing else needs it; and the width.
fn feeding(cx: &Rewrite<'_>, opcodes: &[O]) -> Option<(Reg, Reg, u32)> {
    let input = cx.reg(cx.root(), 1)?;
    let (inst, _) = cx.producer(input).filter(|(_, opcode)| opcodes.contains(opcode))?;
    let [_, x, constant] = cx.regs(inst).filter(|_| cx.has_one_use(input))?;
    Some((x, constant, cx.ty(x).element_bits()))
}

/// Replaces the root by a field of `x`, which must be within `x` and not empty.
fn extract(cx: &mut Rewrite<'_>, opcode: O, x: Reg, low: u32, width: u32) -> Option<()> {
    let ty = cx.ty(x);
    let (bits, amount_type) = (ty.element_bits(), cx.lowering().shift_amount_type(ty));
    let proper = (1..bits).contains(&width) && low + width <= bits;
    if !proper || !is_native(cx, opcode, &[ty, amount_type]) {
        return None;
    }
    let [low, width] = [low, width].map(|value| cx.build_int(amount_type, value.into()));
    cx.replace_root_with(opcode, [x, low, width])
}

/// `(x >> low) & mask`.
fn mask_of_shift(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (x, low, bits) = feeding(cx, &[O::G_LSHR, O::G_ASHR])?;
    let width = splat(cx, cx.reg(cx.root(), 2)?)?.low_mask_width()?;
    extract(cx, O::G_UBFX, x, amount(cx, low, bits)?, width)
}

/// `sext_inreg(x >> low, width)`.
fn sext_of_shift(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (x, low, bits) = feeding(cx, &[O::G_LSHR, O::G_ASHR])?;
    let width = cx.operand(cx.root(), 2)?.imm()?.try_into().ok()?;
    extract(cx, O::G_SBFX, x, amount(cx, low, bits)?, width)
}

/// `(x << left) >> right`.
fn shift_of_shift(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (x, left, bits) = feeding(cx, &[O::G_SHL])?;
    let right = amount(cx, cx.reg(cx.root(), 2)?, bits)?;
    let low = right.checked_sub(amount(cx, left, bits)?)?;
    match cx.opcode(cx.root()) {
        O::G_LSHR => extract(cx, O::G_UBFX, x, low, bits - right),
        // From bit 0 it is a `G_SEXT_INREG`, of which more rules know.
        _ if low == 0 => None,
        _ => extract(cx, O::G_SBFX, x, low, bits - right),
    }
}

/// `(x & mask) >> low`.
fn shift_of_mask(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let (x, mask, bits) = feeding(cx, &[O::G_AND])?;
    let low = amount(cx, cx.reg(cx.root(), 2)?, bits)?;
    let signed = cx.opcode(cx.root()) == O::G_ASHR;
    let mask = splat(cx, mask).filter(|mask| !(signed && Int::is_negative(mask)))?;
    extract(cx, O::G_UBFX, x, low, mask.lshr(low).low_mask_width()?)
}
