//! Which opcodes are alike, and which flags each can carry.

use crate::eval::is_float_opcode;
use gisel_vm::{Flags, Opcode as O};

/// Opcodes that take the same operands, and that a rule might confuse.
#[rustfmt::skip]
pub(super) const FAMILIES: &[&[O]] = &[
    &[O::G_ADD, O::G_SUB, O::G_MUL],
    &[O::G_AND, O::G_OR, O::G_XOR],
    &[O::G_SHL, O::G_LSHR, O::G_ASHR],
    &[O::G_SEXT, O::G_ZEXT, O::G_ANYEXT],
    &[O::G_TRUNC],
    &[O::G_ICMP],
    &[O::G_SELECT],
    &[O::G_SEXT_INREG, O::G_ASSERT_SEXT, O::G_ASSERT_ZEXT],
    &[O::G_SMIN, O::G_SMAX, O::G_UMIN, O::G_UMAX],
    &[O::G_UDIV, O::G_SDIV, O::G_UREM, O::G_SREM],
    &[O::G_LOAD, O::G_SEXTLOAD, O::G_ZEXTLOAD],
    &[O::G_FREEZE, O::G_ABS, O::G_BITREVERSE, O::G_BSWAP],
    &[O::G_ROTL, O::G_ROTR],
    &[O::G_FSHL, O::G_FSHR],
    &[O::G_USHLSAT, O::G_SSHLSAT],
    &[O::G_UBFX, O::G_SBFX],
    &[O::G_UMULH, O::G_SMULH],
    &[O::G_ABDS, O::G_ABDU, O::G_UAVGFLOOR, O::G_UAVGCEIL, O::G_SAVGFLOOR, O::G_SAVGCEIL],
    &[O::G_UADDSAT, O::G_SADDSAT, O::G_USUBSAT, O::G_SSUBSAT],
    &[O::G_UADDO, O::G_SADDO, O::G_USUBO, O::G_SSUBO, O::G_UMULO, O::G_SMULO],
    &[O::G_UADDE, O::G_SADDE, O::G_USUBE, O::G_SSUBE],
    &[O::G_UDIVREM, O::G_SDIVREM],
    &[O::G_UCMP, O::G_SCMP],
    &[O::G_CTLZ, O::G_CTTZ, O::G_CTLZ_ZERO_UNDEF, O::G_CTTZ_ZERO_UNDEF, O::G_CTPOP],
    &[O::G_TRUNC_SSAT_S, O::G_TRUNC_SSAT_U, O::G_TRUNC_USAT_U],
    &[O::G_FADD, O::G_FSUB, O::G_FMUL, O::G_FDIV],
    &[O::G_FNEG, O::G_FABS, O::G_FCANONICALIZE, O::G_FSQRT],
    &[O::G_FMA, O::G_FMAD],
    &[O::G_FMINNUM, O::G_FMAXNUM, O::G_FMINIMUM, O::G_FMAXIMUM, O::G_FMINNUM_IEEE, O::G_FMAXNUM_IEEE],
    &[O::G_FCEIL, O::G_FFLOOR, O::G_FRINT, O::G_INTRINSIC_TRUNC, O::G_INTRINSIC_ROUND],
    &[O::G_SITOFP, O::G_UITOFP],
    &[O::G_FPTOSI, O::G_FPTOUI, O::G_FPTOSI_SAT, O::G_FPTOUI_SAT],
];

/// How many of the first [`FAMILIES`] are the common integer instructions.
pub(super) const COMMON: usize = 11;

pub(super) fn family(opcode: O) -> &'static [O] {
    FAMILIES.iter().find(|family| family.contains(&opcode)).copied().unwrap_or_default()
}

/// The flags that mean something on an opcode.
pub(super) fn flags(opcode: O) -> Flags {
    match opcode {
        O::G_ADD | O::G_SUB | O::G_MUL | O::G_SHL | O::G_TRUNC => {
            Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP
        }
        O::G_UDIV | O::G_SDIV | O::G_LSHR | O::G_ASHR => Flags::EXACT,
        O::G_OR => Flags::DISJOINT,
        O::G_ZEXT | O::G_UITOFP => Flags::NON_NEG,
        O::G_ICMP => Flags::SAME_SIGN,
        O::G_PTR_ADD => Flags::NO_UNSIGNED_WRAP | Flags::NO_UNSIGNED_SIGNED_WRAP | Flags::IN_BOUNDS,
        O::G_SITOFP | O::G_IS_FPCLASS => Flags::NONE,
        _ if is_float_opcode(opcode) && !has_integer_result(opcode) || opcode == O::G_FCMP => {
            Flags::FAST_MATH
        }
        _ => Flags::NONE,
    }
}

pub(super) fn has_integer_result(opcode: O) -> bool {
    match opcode {
        O::G_FCMP | O::G_IS_FPCLASS | O::G_FPTOSI | O::G_FPTOUI => true,
        _ => (O::G_FPTOSI_SAT..=O::G_INTRINSIC_LLRINT).contains(&opcode),
    }
}

pub(super) fn has_float_result(opcode: O) -> bool {
    opcode == O::G_FCONSTANT || is_float_opcode(opcode) && !has_integer_result(opcode)
}
