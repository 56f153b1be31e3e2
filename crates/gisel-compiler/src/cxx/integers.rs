//! C++'s integer types, conversions and operators. `long` has 64 bits.

use super::graph::{Graph, Id};
use super::{Impure, refuse};
use gisel_bytecode::Binary;

/// An integer type. `bool` is the unsigned one of 1 bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct IntType {
    pub(super) bits: u8,
    pub(super) signed: bool,
}

pub(super) const BOOL: IntType = IntType { bits: 1, signed: false };
pub(super) const I32: IntType = IntType { bits: 32, signed: true };
pub(super) const U32: IntType = IntType { bits: 32, signed: false };
pub(super) const I64: IntType = IntType { bits: 64, signed: true };
pub(super) const U64: IntType = IntType { bits: 64, signed: false };

impl IntType {
    /// `uint8_t`, `size_t` and their kin.
    pub(super) fn named(name: &str) -> Option<IntType> {
        match name {
            "bool" => return Some(BOOL),
            "size_t" => return Some(U64),
            _ => {}
        }
        let stem = name.strip_prefix('u').unwrap_or(name);
        let bits = stem.strip_prefix("int")?.strip_suffix("_t")?.parse().ok()?;
        matches!(bits, 8 | 16 | 32 | 64).then_some(IntType { bits, signed: stem == name })
    }

    pub(super) fn min(self) -> i128 {
        if self.signed { -1 << (self.bits - 1) } else { 0 }
    }

    pub(super) fn max(self) -> i128 {
        (1 << (self.bits - u8::from(self.signed))) - 1
    }

    pub(super) fn promoted(self) -> IntType {
        if self.bits < 32 { I32 } else { self }
    }

    /// The usual arithmetic conversions.
    pub(super) fn common(self, other: IntType) -> IntType {
        std::cmp::max_by_key(self.promoted(), other.promoted(), |ty| (ty.bits, !ty.signed))
    }
}

/// An integer. Its node holds it extended to 64 bits, as its type says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Int {
    pub(super) id: Id,
    pub(super) ty: IntType,
}

/// The value and the type of an integer literal.
pub(super) fn literal(text: &str) -> Option<(i64, IntType)> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let number = text.trim_end_matches(['u', 'l']);
    let suffix = &text[number.len()..];
    let (radix, digits) = match number.as_bytes() {
        [b'0', b'x', ..] => (16, &number[2..]),
        [b'0', b'b', ..] => (2, &number[2..]),
        [b'0', ..] => (8, number),
        _ => (10, number),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let fits = |ty: &IntType| {
        let sign_allowed = if suffix.contains('u') { !ty.signed } else { ty.signed || radix != 10 };
        sign_allowed && (ty.bits == 64 || !suffix.contains('l')) && i128::from(value) <= ty.max()
    };
    Some((value as i64, [I32, U32, I64, U64].into_iter().find(fits)?))
}

impl Graph {
    pub(super) fn int(&mut self, value: i64, ty: IntType) -> Int {
        Int { id: self.constant(value), ty }
    }

    /// The low bits of `id`, as a `ty`.
    pub(super) fn wrap(&mut self, id: Id, ty: IntType) -> Int {
        let extend = if ty.signed { Binary::SignExtend } else { Binary::ZeroExtend };
        Int { id: self.with(extend, id, ty.bits.into()), ty }
    }

    pub(super) fn convert(&mut self, value: Int, ty: IntType) -> Int {
        if ty.min() <= value.ty.min() && value.ty.max() <= ty.max() {
            Int { id: value.id, ty }
        } else if ty == BOOL {
            Int { id: self.with(Binary::Ne, value.id, 0), ty }
        } else {
            self.wrap(value.id, ty)
        }
    }

    /// Any binary operator but `&&` and `||`. Signed overflow wraps.
    pub(super) fn operate(&mut self, operator: &str, a: Int, b: Int) -> Result<Int, Impure> {
        if let "<<" | ">>" = operator {
            return Ok(self.shift(operator == "<<", a, b));
        }
        let ty = a.ty.common(b.ty);
        let (a, b) = (self.convert(a, ty).id, self.convert(b, ty).id);
        let by_sign = |signed, unsigned| if ty.signed { signed } else { unsigned };
        let (less, at_most) =
            (by_sign(Binary::SLt, Binary::ULt), by_sign(Binary::SLe, Binary::ULe));
        let (op, a, b, ty) = match operator {
            "+" => (Binary::Add, a, b, ty),
            "-" => (Binary::Sub, a, b, ty),
            "*" => (Binary::Mul, a, b, ty),
            "/" => (by_sign(Binary::SDiv, Binary::UDiv), a, b, ty),
            "%" => (by_sign(Binary::SRem, Binary::URem), a, b, ty),
            "&" => (Binary::And, a, b, ty),
            "|" => (Binary::Or, a, b, ty),
            "^" => (Binary::Xor, a, b, ty),
            "==" => (Binary::Eq, a, b, BOOL),
            "!=" => (Binary::Ne, a, b, BOOL),
            "<" => (less, a, b, BOOL),
            "<=" => (at_most, a, b, BOOL),
            ">" => (less, b, a, BOOL),
            ">=" => (at_most, b, a, BOOL),
            _ => return refuse(format!("`{operator}` is not an operator on integers")),
        };
        let id = self.binary(op, a, b);
        let may_overflow = matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::SDiv);
        Ok(if may_overflow { self.wrap(id, ty) } else { Int { id, ty } })
    }

    /// A shift by the width or more has no value.
    fn shift(&mut self, left: bool, value: Int, amount: Int) -> Int {
        let ty = value.ty.promoted();
        let right = if ty.signed { Binary::AShr } else { Binary::LShr };
        let mut id = self.binary(if left { Binary::Shl } else { right }, value.id, amount.id);
        if ty.bits < 64 {
            let in_range = self.with(Binary::ULt, amount.id, ty.bits.into());
            id = self.provided(in_range, id);
        }
        if left { self.wrap(id, ty) } else { Int { id, ty } }
    }
}
