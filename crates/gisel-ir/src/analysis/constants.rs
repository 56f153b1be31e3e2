//! Constants of any width, alone or in vectors.

use super::MAX_KNOWN_BITS;
use crate::Int;
use crate::{Flags, FloatFormat, Ir, Opcode, Operand, Query, Reg};

/// How many casts or concatenations are seen through.
const MAX_NESTING: u8 = 6;

/// Whether a vector may have undefined lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UndefLanes {
    /// Every lane must be a constant.
    Refuse,
    /// Undefined lanes are passed over, but one lane at least must be a constant.
    Allow,
}

/// Questions about constants, answered for every [`Ir`]. They see through copies.
pub trait Constants: Ir {
    /// The value of an operand that is a typed integer.
    #[inline]
    fn int_operand(&self, operand: Operand) -> Option<Int> {
        match operand {
            Operand::Int { value, bits: bits @ ..=MAX_KNOWN_BITS } => {
                Some(Int::from_i64(bits, value))
            }
            Operand::WideInt { id, bits: bits @ ..=MAX_KNOWN_BITS } => {
                Some(Int::from_words(bits, self.wide_constant(id)))
            }
            _ => None,
        }
    }

    /// The integer in a scalar or pointer, through truncations, sign and zero extensions and
    /// `G_INTTOPTR`.
    #[inline]
    fn int(&self, reg: Reg) -> Option<Int> {
        match plain_word(self, reg) {
            Some(value) => Some(Int::from_u64(self.ty(reg).element_bits(), value)),
            None => int_at(self, reg, MAX_NESTING),
        }
    }

    /// The integer in a scalar, or in every lane of a vector.
    #[inline]
    fn splat(&self, reg: Reg, undef: UndefLanes) -> Option<Int> {
        if !self.ty(reg).is_vector() {
            return self.int(reg);
        }
        let mut common = None;
        let agrees = |lane: &Int| common.get_or_insert_with(|| lane.clone()) == lane;
        self.all_lanes(reg, undef, agrees).then_some(common)?
    }

    /// Whether a scalar, or each lane of a vector in order, is an integer that passes `test`.
    /// The lanes of a `G_SPLAT_VECTOR` count as one.
    fn all_lanes(&self, reg: Reg, undef: UndefLanes, mut test: impl FnMut(&Int) -> bool) -> bool {
        let bits = self.ty(reg).element_bits();
        if let Some(value) = plain_word(self, reg) {
            return test(&Int::from_u64(bits, value));
        }
        defined_lanes(self, reg, undef, |lane| {
            self.int(lane).is_some_and(|value| test(&value.zext(bits)))
        })
    }

    /// The format and the encoding of the float in a scalar.
    fn float(&self, reg: Reg) -> Option<(FloatFormat, u128)> {
        match self.operand(self.def_with(reg, Opcode::G_FCONSTANT)?, 1)? {
            Operand::Float { bits, format } => Some((format, bits.into())),
            Operand::WideFloat { id, format } => {
                let words = self.wide_constant(id).iter().take(2).rev();
                Some((format, words.fold(0, |high, &word| high << 64 | u128::from(word))))
            }
            _ => None,
        }
    }

    /// The float in a scalar, or in every lane of a vector.
    fn float_splat(&self, reg: Reg, undef: UndefLanes) -> Option<(FloatFormat, u128)> {
        let (mut common, bits) = (None, self.ty(reg).element_bits());
        let agrees = |lane| {
            self.float(lane).is_some_and(|value| {
                value.0.bits() == bits && *common.get_or_insert(value) == value
            })
        };
        defined_lanes(self, reg, undef, agrees).then_some(common)?
    }

    /// Whether `reg` is defined by `G_IMPLICIT_DEF`.
    #[inline]
    fn is_undef(&self, reg: Reg) -> bool {
        self.def_with(reg, Opcode::G_IMPLICIT_DEF).is_some()
    }
}

impl<I: Ir + ?Sized> Constants for I {}

/// The value of a scalar of at most 64 bits that a `G_CONSTANT` defines, sign-extended.
#[inline(always)]
pub(super) fn plain_word<I: Ir + ?Sized>(ir: &I, reg: Reg) -> Option<u64> {
    let (def, ty) = (ir.def(reg).filter(|&def| ir.opcode(def) == Opcode::G_CONSTANT)?, ir.ty(reg));
    let Operand::Int { value, bits: bits @ ..=64 } = ir.operand(def, 1)? else { return None };
    (bits == ty.element_bits() && !ty.is_vector()).then_some(value as u64)
}

#[inline(never)]
fn int_at<I: Ir + ?Sized>(ir: &I, reg: Reg, nesting: u8) -> Option<Int> {
    let def = ir.def(ir.source(reg))?;
    let bits = Some(ir.ty(reg).element_bits()).filter(|&bits| bits <= MAX_KNOWN_BITS)?;
    let input = || int_at(ir, ir.reg(def, 1)?, nesting.checked_sub(1)?);
    match ir.opcode(def) {
        Opcode::G_CONSTANT => {
            ir.int_operand(ir.operand(def, 1)?).filter(|value| value.bits() == bits)
        }
        Opcode::G_TRUNC | Opcode::G_ZEXT | Opcode::G_INTTOPTR => {
            let (input, has) = (input()?, |flag| ir.flags(def).contains(flag));
            let value = input.zext(bits);
            // Poison is no constant: a rule may use a constant where the original did not.
            let is_poison = has(Flags::NON_NEG) && input.is_negative()
                || has(Flags::NO_UNSIGNED_WRAP) && value.zext(input.bits()) != input
                || has(Flags::NO_SIGNED_WRAP) && value.sext(input.bits()) != input;
            (!is_poison).then_some(value)
        }
        Opcode::G_SEXT => Some(input()?.sext(bits)),
        _ => None,
    }
}

/// Whether `reg` has a defined lane, and the scalar that gives each passes `test`.
fn defined_lanes<I: Ir + ?Sized>(
    ir: &I,
    reg: Reg,
    undef: UndefLanes,
    mut test: impl FnMut(Reg) -> bool,
) -> bool {
    let mut any = false;
    let mut visit = |lane| {
        any = true;
        test(lane)
    };
    lanes(ir, reg, undef, MAX_NESTING, &mut visit) && any
}

fn lanes<I: Ir + ?Sized>(
    ir: &I,
    reg: Reg,
    undef: UndefLanes,
    nesting: u8,
    visit: &mut dyn FnMut(Reg) -> bool,
) -> bool {
    if ir.is_undef(reg) {
        return undef == UndefLanes::Allow;
    }
    if !ir.ty(reg).is_vector() {
        return visit(reg);
    }
    let gathers = |&def: &_| {
        use Opcode as O;
        matches!(
            ir.opcode(def),
            O::G_BUILD_VECTOR | O::G_BUILD_VECTOR_TRUNC | O::G_SPLAT_VECTOR | O::G_CONCAT_VECTORS
        )
    };
    let Some((def, nesting)) = ir.def(ir.source(reg)).filter(gathers).zip(nesting.checked_sub(1))
    else {
        return false;
    };
    ir.operands(def)
        .skip(1)
        .all(|part| part.reg().is_some_and(|part| lanes(ir, part, undef, nesting, visit)))
}
