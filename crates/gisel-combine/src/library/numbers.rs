//! Constants as the integer rules read and build them: lanes, shift amounts and Booleans.

use crate::{Booleans, Constants, Int, Rewrite, UndefLanes};
use alloc::vec::Vec;
use gisel_vm::{Flags, Ir, Opcode, Query, Reg, Type};

/// The integer in a scalar or in every lane.
#[inline]
pub(super) fn splat(cx: &Rewrite<'_>, reg: Reg) -> Option<Int> {
    cx.splat(reg, UndefLanes::Refuse)
}

/// A constant amount that is less than `bits`, so that to shift by it is defined.
#[inline]
pub(super) fn amount(cx: &Rewrite<'_>, reg: Reg, bits: u32) -> Option<u32> {
    splat(cx, reg)?.below(bits)
}

/// Whether a scalar or every lane is an integer.
#[inline]
pub(super) fn is_constant(cx: &Rewrite<'_>, reg: Reg) -> bool {
    cx.all_lanes(reg, UndefLanes::Refuse, |_| true)
}

/// Whether both are one register, copies aside, or equal constants.
pub(super) fn same_value(cx: &Rewrite<'_>, a: Reg, b: Reg) -> bool {
    cx.source(a) == cx.source(b)
        || (cx.ty(a) == cx.ty(b) && splat(cx, a).is_some_and(|a| Some(a) == splat(cx, b)))
}

/// The lanes of a constant; only one where they are all equal.
#[derive(Clone)]
pub(super) enum Lanes<T = Int> {
    One(T),
    Each(Vec<T>),
}

impl Lanes {
    pub(super) fn of(cx: &Rewrite<'_>, reg: Reg) -> Option<Lanes> {
        if let Some(value) = splat(cx, reg) {
            return Some(Lanes::One(value));
        }
        let (ty, mut lanes) = (cx.ty(reg), Vec::new());
        let keep = |lane: &Int| {
            lanes.push(lane.clone());
            true
        };
        let fixed = ty.is_vector() && !ty.is_scalable();
        let constant = fixed && cx.all_lanes(reg, UndefLanes::Refuse, keep);
        (constant && lanes.len() == ty.lanes() as usize).then_some(Lanes::Each(lanes))
    }

    pub(super) fn build(&self, cx: &mut Rewrite<'_>, ty: Type) -> Reg {
        if let Some(value) = self.uniform() {
            return cx.build_constant(ty, value);
        }
        let lanes: Vec<_> =
            self.all().iter().map(|it| cx.build_constant(ty.element(), it)).collect();
        cx.build(Opcode::G_BUILD_VECTOR, ty, lanes)
    }

    /// `x op self`.
    pub(super) fn build_onto(&self, cx: &mut Rewrite<'_>, opcode: Opcode, x: Reg) -> Reg {
        let constant = self.build(cx, cx.ty(x));
        cx.build(opcode, cx.ty(x), [x, constant])
    }
}

impl<T> Lanes<T> {
    fn all(&self) -> &[T] {
        match self {
            Lanes::One(lane) => core::slice::from_ref(lane),
            Lanes::Each(lanes) => lanes,
        }
    }

    pub(super) fn uniform(&self) -> Option<&T>
    where
        T: PartialEq,
    {
        let (first, rest) = self.all().split_first()?;
        rest.iter().all(|lane| lane == first).then_some(first)
    }

    pub(super) fn any(&self, test: impl FnMut(&T) -> bool) -> bool {
        self.all().iter().any(test)
    }

    pub(super) fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Lanes<U> {
        match self {
            Lanes::One(lane) => Lanes::One(change(lane)),
            Lanes::Each(lanes) => Lanes::Each(lanes.iter().map(change).collect()),
        }
    }

    pub(super) fn try_map<U>(&self, mut change: impl FnMut(&T) -> Option<U>) -> Option<Lanes<U>> {
        match self {
            Lanes::One(lane) => change(lane).map(Lanes::One),
            Lanes::Each(lanes) => lanes.iter().map(change).collect::<Option<_>>().map(Lanes::Each),
        }
    }
}

/// `x op constant`.
pub(super) fn build_op(cx: &mut Rewrite<'_>, opcode: Opcode, x: Reg, constant: &Int) -> Reg {
    let constant = cx.build_constant(cx.ty(x), constant);
    cx.build(opcode, cx.ty(x), [x, constant])
}

/// `x` shifted by less than its width; `x` itself for 0.
pub(super) fn build_shift(cx: &mut Rewrite<'_>, opcode: Opcode, x: Reg, by: u32) -> Reg {
    build_shift_with(cx, opcode, x, by, Flags::NONE)
}

pub(super) fn build_shift_with(
    cx: &mut Rewrite<'_>,
    opcode: Opcode,
    x: Reg,
    by: u32,
    flags: Flags,
) -> Reg {
    if by == 0 {
        return x;
    }
    let ty = cx.ty(x);
    let by = cx.build_int(cx.lowering().shift_amount_type(ty), by.into());
    cx.build_with(opcode, ty, [x, by], flags)
}

/// What a comparison that holds leaves in a result of this type.
pub(super) fn true_value(cx: &Rewrite<'_>, ty: Type) -> Int {
    match cx.lowering().booleans(ty.is_vector()) {
        Booleans::ZeroOrAllOnes => Int::all_ones(ty.element_bits()),
        _ => Int::from_u64(ty.element_bits(), 1),
    }
}

/// `base + offset`; `base` itself for 0.
pub(super) fn build_address(cx: &mut Rewrite<'_>, base: Reg, offset: i64) -> Reg {
    if offset == 0 {
        return base;
    }
    let offset = cx.build_int(Type::scalar(cx.ty(base).element_bits()), offset);
    cx.build(Opcode::G_PTR_ADD, cx.ty(base), [base, offset])
}
