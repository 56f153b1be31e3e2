//! Constants as the integer rules read and build them: lanes, shift amounts and Booleans.

use crate::{Booleans, Constants, Int, Rewrite, Stage, UndefLanes};
use alloc::vec::Vec;
use gisel_vm::{Flags, Inst, Ir, Opcode, Operand, Predicate, Query, Reg, Type};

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

/// The `x` of `0 - x`.
pub(super) fn negated(cx: &Rewrite<'_>, reg: Reg) -> Option<Reg> {
    let [_, zero, x] = cx.defined_by(reg, Opcode::G_SUB)?;
    splat(cx, zero)?.is_zero().then_some(x)
}

/// The inputs of a commutative operation, both ways round.
pub(super) fn either_order<T: Copy>(a: T, b: T) -> impl Iterator<Item = (T, T)> {
    [(a, b), (b, a)].into_iter()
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

    /// Replaces the root's first result by this constant.
    pub(super) fn replace_root(&self, cx: &mut Rewrite<'_>) -> Option<()> {
        let constant = self.build(cx, cx.ty(cx.reg(cx.root(), 0)?));
        cx.replace_root(constant)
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

    pub(super) fn zip<U>(
        &self,
        other: &Lanes<T>,
        mut join: impl FnMut(&T, &T) -> Option<U>,
    ) -> Option<Lanes<U>> {
        if let (Lanes::One(a), Lanes::One(b)) = (self, other) {
            return join(a, b).map(Lanes::One);
        }
        let (ours, theirs) = (self.all(), other.all());
        let pairs =
            ours.iter().cycle().zip(theirs.iter().cycle()).take(ours.len().max(theirs.len()));
        pairs.map(|(a, b)| join(a, b)).collect::<Option<_>>().map(Lanes::Each)
    }
}

/// Replaces the root's first result by a small constant.
pub(super) fn replace_by_int(cx: &mut Rewrite<'_>, value: i64) -> Option<()> {
    let constant = cx.build_int(cx.ty(cx.reg(cx.root(), 0)?), value);
    cx.replace_root(constant)
}

/// `x op constant`.
pub(super) fn build_op(cx: &mut Rewrite<'_>, opcode: Opcode, x: Reg, constant: &Int) -> Reg {
    let constant = cx.build_constant(cx.ty(x), constant);
    cx.build(opcode, cx.ty(x), [x, constant])
}

/// `0 - x`.
pub(super) fn build_negation(cx: &mut Rewrite<'_>, x: Reg) -> Reg {
    let zero = cx.build_int(cx.ty(x), 0);
    cx.build(Opcode::G_SUB, cx.ty(x), [zero, x])
}

/// `x ^ -1`.
pub(super) fn build_not(cx: &mut Rewrite<'_>, x: Reg) -> Reg {
    let ones = cx.build_int(cx.ty(x), -1);
    cx.build(Opcode::G_XOR, cx.ty(x), [x, ones])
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
    let (ty, root) = (cx.ty(x), cx.root());
    // The legalizer may have given the root's amount the type that the selector wants.
    let of_root = cx.regs(root).filter(|_| cx.opcode(root) == opcode).and_then(|[dst, _, old]| {
        let fits = u32::BITS - by.leading_zeros() <= cx.ty(old).element_bits();
        (cx.ty(dst) == ty && fits).then(|| cx.ty(old))
    });
    let by =
        cx.build_int(of_root.unwrap_or_else(|| cx.lowering().shift_amount_type(ty)), by.into());
    cx.build_with(opcode, ty, [x, by], flags)
}

/// What a comparison that holds leaves in a result of this type.
pub(super) fn true_value(cx: &Rewrite<'_>, ty: Type) -> Int {
    match cx.lowering().booleans(ty.is_vector()) {
        Booleans::ZeroOrAllOnes => Int::all_ones(ty.element_bits()),
        _ => Int::from_u64(ty.element_bits(), 1),
    }
}

/// Replaces a comparison's result or a carry by a constant.
pub(super) fn replace_by_bool(cx: &mut Rewrite<'_>, old: Reg, holds: bool) -> Option<()> {
    let ty = cx.ty(old);
    let value = if holds { true_value(cx, ty) } else { Int::zero(ty.element_bits()) };
    let constant = cx.build_constant(ty, &value);
    cx.replace(old, constant)
}

/// A `G_ICMP` or `G_FCMP`.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub(super) dst: Reg,
    pub(super) predicate: Predicate,
    pub(super) left: Reg,
    pub(super) right: Reg,
}

impl Comparison {
    /// The one that defines `reg`, through copies.
    #[inline]
    pub(super) fn of(cx: &Rewrite<'_>, reg: Reg) -> Option<Comparison> {
        Comparison::at(cx, cx.producer(reg)?.0)
    }

    #[inline]
    pub(super) fn root(cx: &Rewrite<'_>) -> Option<Comparison> {
        Comparison::at(cx, cx.root())
    }

    #[inline(always)]
    fn at(cx: &Rewrite<'_>, inst: Inst) -> Option<Comparison> {
        matches!(cx.opcode(inst), Opcode::G_ICMP | Opcode::G_FCMP).then_some(())?;
        let &[dst, predicate, left, right] = cx.operand_slice(inst) else { return None };
        let predicate = predicate.predicate()?;
        Some(Comparison { dst: dst.reg()?, predicate, left: left.reg()?, right: right.reg()? })
    }

    pub(super) fn is_equality(self) -> bool {
        matches!(self.predicate, Predicate::Eq | Predicate::Ne)
    }

    pub(super) fn swapped(self) -> Comparison {
        let predicate = self.predicate.swapped();
        Comparison { predicate, left: self.right, right: self.left, ..self }
    }

    /// A new one, with a result like `dst`.
    pub(super) fn build(self, cx: &mut Rewrite<'_>, flags: Flags) -> Reg {
        let opcode = if self.predicate.is_int() { Opcode::G_ICMP } else { Opcode::G_FCMP };
        let inputs: [Operand; 3] = [self.predicate.into(), self.left.into(), self.right.into()];
        cx.build_with(opcode, cx.ty(self.dst), inputs, flags)
    }

    pub(super) fn replace_root(self, cx: &mut Rewrite<'_>) -> Option<()> {
        let new = self.build(cx, Flags::NONE);
        cx.replace_root(new)
    }
}

/// Whether the target has an instruction for `opcode`, now or once the legalizer has adapted it.
pub(super) fn is_native(cx: &Rewrite<'_>, opcode: Opcode, types: &[Type]) -> bool {
    cx.is_legal(opcode, types)
        || (cx.stage() == Stage::PreLegalize && cx.lowering().adapts(opcode, types[0]))
}
