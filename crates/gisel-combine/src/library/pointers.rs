//! Address arithmetic, and casts between pointers and integers.
//!
//! No flag survives: that a sum stays in bounds says nothing of its parts in another order.

use super::numbers::{either_order, is_constant, splat};
use crate::{Constants, Helpers, Rewrite};
use gisel_vm::{Args, Inst, Ir, MemAccess, Opcode, Query, Reg, Type};

/// How many users of an address are looked at. One with more is left alone.
pub(super) const MAX_USERS: u32 = 32;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchPtrAddImmedChain", join_offsets).applied_by("applyPtrAddImmedChain");
    helpers
        .add("matchReassocPtrAdd", |cx, args| join_offsets(cx, args).or_else(|| offset_last(cx)));
    helpers.add("moveOffsetLast", |cx, _| offset_last(cx));
    helpers.add("matchPtrAddZero", from_null).applied_by("applyPtrAddZero");
    helpers
        .add("matchCombineConstPtrAddToI2P", constant_address)
        .applied_by("applyCombineConstPtrAddToI2P");
    helpers.add("matchCombineI2PToP2I", pointer_round_trip).applied_by("applyCombineI2PToP2I");
    helpers.add("i2p_to_p2i.match", |_, _| Some(())).for_code(&[0x9f15_2ae7_090e_4a6e]);
    helpers.add("applyCombineP2IToI2P", integer_round_trip);
    helpers
        .add("matchCombineAddP2IToPtrAdd", add_to_pointer)
        .applied_by("applyCombineAddP2IToPtrAdd");
}

/// The access that `user` makes at `address`, if it is a load or store through it.
pub(super) fn access_through(cx: &Rewrite<'_>, user: Inst, address: Reg) -> Option<MemAccess> {
    let plain = matches!(
        cx.opcode(user),
        Opcode::G_LOAD | Opcode::G_SEXTLOAD | Opcode::G_ZEXTLOAD | Opcode::G_STORE
    );
    cx.memory(user, 0)
        .filter(|_| plain && cx.reg(user, 1) == Some(address) && cx.reg(user, 0) != Some(address))
}

/// The accesses that the first users of `address` make at it.
fn accesses_through(cx: &Rewrite<'_>, address: Reg) -> impl Iterator<Item = MemAccess> {
    let users = cx.users(address).take(MAX_USERS as usize);
    users.filter_map(move |user| access_through(cx, user, address))
}

/// `base + offset`; `base` itself for 0.
pub(super) fn build_address(cx: &mut Rewrite<'_>, base: Reg, offset: i64) -> Reg {
    if offset == 0 {
        return base;
    }
    let offset = cx.build_int(Type::scalar(cx.ty(base).element_bits()), offset);
    cx.build(Opcode::G_PTR_ADD, cx.ty(base), [base, offset])
}

/// The result, base and offset of a `G_PTR_ADD` whose offset is as wide as the pointer, so that
/// offsets wrap as addresses do.
fn sum(cx: &Rewrite<'_>, inst: Inst) -> Option<[Reg; 3]> {
    let wraps_alike =
        |&[dst, _, offset]: &[Reg; 3]| cx.ty(dst).element_bits() == cx.ty(offset).element_bits();
    cx.regs(inst).filter(|_| cx.opcode(inst) == Opcode::G_PTR_ADD).filter(wraps_alike)
}

/// Whether the bits of a pointer are an address. In other address spaces they need not be.
fn is_integral(ty: Type) -> bool {
    ty.address_space() == Some(0)
}

/// `(p + c1) + c2` becomes `p + (c1 + c2)`, unless an access folds `c2` and would not fold the sum.
fn join_offsets(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, inner, outer] = sum(cx, cx.root())?;
    let [_, base, first] = sum(cx, cx.producer(inner)?.0)?;
    let second = splat(cx, outer)?;
    let total = &splat(cx, first)? + &second;
    if let Some((old, new)) = second.to_i64().zip(total.to_i64()) {
        let folds = |access, offset| cx.lowering().folds_offset(&access, offset);
        if accesses_through(cx, dst).any(|access| folds(access, old) && !folds(access, new)) {
            return None;
        }
    }
    cx.spend_move()?;
    let total = cx.build_constant(cx.ty(outer), &total);
    cx.replace_root_with(Opcode::G_PTR_ADD, [base, total])
}

/// `p + (x + c)` and `(p + c) + x` become `(p + x) + c`, where an access can fold the constant.
fn offset_last(cx: &mut Rewrite<'_>) -> Option<()> {
    let [dst, left, right] = sum(cx, cx.root())?;
    let in_offset = cx.defined_by(right, Opcode::G_ADD).map(|[_, x, c]| (right, left, x, c));
    let in_base = cx
        .producer(left)
        .and_then(|(inner, _)| sum(cx, inner))
        .map(|[_, base, c]| (left, base, right, c));
    let movable = |&(inner, _, x, c): &(Reg, Reg, Reg, Reg)| {
        is_constant(cx, c) && !is_constant(cx, x) && cx.has_one_use(inner)
    };
    let (_, base, x, c) = in_offset.filter(movable).or(in_base.filter(movable))?;
    // An access that adds the two registers for nothing must not lose that for a constant that it cannot fold.
    let offset = splat(cx, c).and_then(|c| c.to_i64());
    let loses = |access: MemAccess| {
        cx.lowering().folds_index(&access)
            && !offset.is_some_and(|offset| cx.lowering().folds_offset(&access, offset))
    };
    if accesses_through(cx, dst).any(loses) {
        return None;
    }
    cx.spend_move()?;
    let inner = cx.build(Opcode::G_PTR_ADD, cx.ty(dst), [base, x]);
    cx.replace_root_with(Opcode::G_PTR_ADD, [inner, c])
}

/// `null + x` becomes `inttoptr x`.
fn from_null(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, base, offset] = sum(cx, cx.root())?;
    (splat(cx, base)?.is_zero() && is_integral(cx.ty(dst)))
        .then(|| cx.replace_root_with(Opcode::G_INTTOPTR, [offset]))?
}

/// A constant address plus a constant is a constant.
fn constant_address(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, base, offset] = sum(cx, cx.root()).filter(|&[dst, ..]| is_integral(cx.ty(dst)))?;
    let address = &cx.int(base)? + &cx.int(offset)?;
    let address = cx.build_constant(cx.ty(dst), &address);
    cx.replace(dst, address)
}

/// `inttoptr(ptrtoint p)` becomes `p`, if the integer holds all of it.
fn pointer_round_trip(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, integer] = cx.regs(cx.root())?;
    let [_, pointer] = cx.defined_by(integer, Opcode::G_PTRTOINT)?;
    let whole =
        cx.ty(pointer) == cx.ty(dst) && cx.ty(integer).element_bits() >= cx.ty(dst).element_bits();
    whole.then(|| cx.replace(dst, pointer))?
}

/// `ptrtoint(inttoptr x)` becomes `x` at the new width, unless the pointer between cuts some of that off.
fn integer_round_trip(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, pointer] = cx.regs(cx.root())?;
    let [_, x] = cx.defined_by(pointer, Opcode::G_INTTOPTR)?;
    (cx.ty(dst).element_bits().min(cx.ty(x).element_bits()) <= cx.ty(pointer).element_bits())
        .then_some(())?;
    let resized = cx.build_resize(Opcode::G_ZEXT, cx.ty(dst), x);
    cx.replace(dst, resized)
}

/// `ptrtoint(p) + x` becomes `ptrtoint(p + x)`.
fn add_to_pointer(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, a, b] = cx.regs(cx.root())?;
    let (pointer, x) = either_order(a, b).find_map(|(cast, x)| {
        let [_, pointer] = cx.defined_by(cast, Opcode::G_PTRTOINT)?;
        (is_integral(cx.ty(pointer)) && cx.ty(pointer).element_bits() == cx.ty(dst).element_bits())
            .then_some((pointer, x))
    })?;
    let moved = cx.build(Opcode::G_PTR_ADD, cx.ty(pointer), [pointer, x]);
    cx.replace_root_with(Opcode::G_PTRTOINT, [moved])
}
