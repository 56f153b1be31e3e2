//! Loads that take in the extension, mask or lane that follows them.
//!
//! The new load stands where the old one did, so nothing moves across a store. Only a plain load
//! changes its width; a volatile one may change how it extends, and an atomic one nothing.

use super::extends::is_extend;
use super::numbers::{build_address, splat};
use crate::{Constants, Helpers, Position, Rewrite};
use arrayvec::ArrayVec;
use gisel_vm::{Args, AtomicOrdering, Inst, Ir, MemAccess, Memory, Opcode, Query, Reg, Type};

/// How many users of a value are looked at. One with more is left alone.
pub(super) const MAX_USERS: u32 = 32;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("extendLoad", |cx, _| {
        extend_alone(cx).or_else(|| extend_load(cx, cx.source(cx.reg(cx.root(), 1)?)))
    });
    helpers.add("matchCombineExtendingLoads", |cx, _| extend_load(cx, cx.reg(cx.root(), 0)?));
    helpers.add("matchCombineLoadWithAndMask", |cx, _| {
        let [_, value, mask] = cx.regs(cx.root())?;
        narrow_load(cx, value, Opcode::G_ZEXTLOAD, splat(cx, mask)?.low_mask_width()?)
    });
    helpers.add("matchSextInRegOfLoad", |cx, _| {
        let (value, bits) = (cx.reg(cx.root(), 1)?, cx.operand(cx.root(), 2)?.imm()?);
        narrow_load(cx, value, Opcode::G_SEXTLOAD, bits.try_into().ok()?)
    });
    // A rule can erase only its root.
    helpers.add("eraseInst", |cx, args| cx.erase(args.inst(0)?));
    helpers.add("matchCombineExtractedVectorLoad", load_lane);
}

/// A load of any of the three kinds that is not atomic.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub(super) inst: Inst,
    pub(super) opcode: Opcode,
    pub(super) result: Reg,
    pub(super) address: Reg,
    pub(super) access: MemAccess,
}

impl Load {
    /// The one that defines `reg`, through copies.
    #[inline]
    pub(super) fn of(cx: &Rewrite<'_>, reg: Reg) -> Option<Load> {
        let (inst, opcode @ (Opcode::G_LOAD | Opcode::G_SEXTLOAD | Opcode::G_ZEXTLOAD)) =
            cx.producer(reg)?
        else {
            return None;
        };
        let ([result, address], access) = (cx.regs(inst)?, cx.memory(inst, 0)?);
        let known = !access.ty.is_none()
            && access.ordering == AtomicOrdering::NotAtomic
            && cx.memory(inst, 1).is_none();
        known.then_some(Load { inst, opcode, result, address, access })
    }

    /// The bits that it reads of each lane.
    pub(super) fn lane_bits(&self, cx: &Rewrite<'_>) -> Option<u32> {
        (self.access.ty.lanes() == cx.ty(self.result).lanes())
            .then(|| self.access.ty.element_bits())
    }

    /// Plans a load of `memory` from `offset` bytes further on, if the target does that quickly.
    pub(super) fn build_part(
        &self,
        cx: &mut Rewrite<'_>,
        opcode: Opcode,
        ty: Type,
        offset: i64,
        memory: Type,
    ) -> Option<Reg> {
        let mut access = self.access;
        (access.ty, access.align_log2) =
            (memory, access.align_log2.min(offset.trailing_zeros() as u8));
        (access.is_simple()
            && (cx.lowering().is_fast_access(&access)
                || offset == 0 && memory.bits() < self.access.ty.bits()))
        .then_some(())?;
        let address = build_address(cx, self.address, offset);
        let value = cx.build(opcode, ty, [address]);
        cx.add_memory(Memory::Moved(self.inst, offset, memory));
        Some(value)
    }

    /// Plans the same access in its place, extended in another way.
    fn rebuild(&self, cx: &mut Rewrite<'_>, opcode: Opcode, ty: Type) -> Reg {
        cx.place(Position::Before(self.inst));
        let value = cx.build(opcode, ty, [self.address]);
        cx.add_memory(Memory::Of(self.inst));
        cx.erase(self.inst);
        value
    }
}

fn is_loadable(bits: u32) -> bool {
    bits >= 8 && bits.is_power_of_two()
}

/// A legalizer can split any scalar load of up to 64 bits. Other forms must be legal as they stand.
fn may_load(cx: &Rewrite<'_>, opcode: Opcode, ty: Type, load: &Load, memory_bits: u64) -> bool {
    let types = [ty, cx.ty(load.address)];
    (ty.is_scalar() && ty.bits() <= 64 && cx.may_make(opcode, &types))
        || cx.is_legal_access(opcode, &types, memory_bits)
}

/// The usual case of [`extend_load`]: the root is the only user of a plain load of a scalar.
#[inline]
fn extend_alone(cx: &mut Rewrite<'_>) -> Option<()> {
    let [dst, narrow] = cx.regs(cx.root())?;
    let load =
        Load::of(cx, narrow).filter(|it| it.opcode == Opcode::G_LOAD && it.result == narrow)?;
    let (ty, memory) = (cx.ty(dst), load.access.ty);
    let widens = ty.is_scalar() && (memory.bits() + 1..=64).contains(&ty.bits());
    (widens && memory.is_scalar() && is_loadable(memory.element_bits())).then_some(())?;
    cx.fuse_into_load()
}

/// `ext(load)` becomes an extending load, and the load's other users read its low part.
fn extend_load(cx: &mut Rewrite<'_>, result: Reg) -> Option<()> {
    let mut users = ArrayVec::<Inst, { MAX_USERS as usize }>::new();
    for user in cx.users(result).take(users.capacity()) {
        if is_extend(cx.opcode(user)) {
            users.push(user);
        }
    }
    let load = Load::of(cx, result)
        .filter(|load| !users.is_empty() && load.lane_bits(cx).is_some_and(is_loadable))?;
    let load_for = |extension| match (load.opcode, extension) {
        (own, Opcode::G_ANYEXT) => Some(own),
        (Opcode::G_LOAD | Opcode::G_SEXTLOAD, Opcode::G_SEXT) => Some(Opcode::G_SEXTLOAD),
        (Opcode::G_LOAD | Opcode::G_ZEXTLOAD, Opcode::G_ZEXT)
        | (Opcode::G_ZEXTLOAD, Opcode::G_SEXT) => Some(Opcode::G_ZEXTLOAD),
        _ => None,
    };
    // A defined extension beats an undefined one, then the wider wins, then the sign extension.
    let candidate =
        |&user: &Inst| Some((load_for(cx.opcode(user))?, cx.ty(cx.reg(user, 0)?), cx.opcode(user)));
    let candidates = users
        .iter()
        .filter_map(candidate)
        .filter(|&(opcode, ty, _)| may_load(cx, opcode, ty, &load, load.access.ty.bits()));
    let (opcode, ty, _) = candidates.max_by_key(|&(opcode, ty, by)| {
        (by != Opcode::G_ANYEXT, ty.bits(), opcode == Opcode::G_SEXTLOAD)
    })?;

    let wide = load.rebuild(cx, opcode, ty);
    let mut others = cx.use_count(result);
    for &user in &users {
        let (extension, dst) = (cx.opcode(user), cx.reg(user, 0)?);
        if extension == Opcode::G_ANYEXT || load_for(extension) == Some(opcode) {
            let resized = cx.build_resize(extension, cx.ty(dst), wide);
            cx.replace(dst, resized);
            cx.erase(user);
            others -= 1;
        }
    }
    if others != 0 {
        let narrow = cx.build(Opcode::G_TRUNC, cx.ty(result), [wide]);
        cx.replace(result, narrow);
    }
    Some(())
}

/// The root extends the low `bits` of `value`. If that is a load with no other use, it can do so itself.
fn narrow_load(cx: &mut Rewrite<'_>, value: Reg, opcode: Opcode, bits: u32) -> Option<()> {
    let (load, ty) = (Load::of(cx, value)?, cx.ty(value));
    let read = load.lane_bits(cx)?;
    // Above what it reads, a plain load leaves anything: the same extension will do there.
    let bits = if load.opcode == Opcode::G_LOAD { bits.min(read) } else { bits };
    let memory = ty.with_element(Type::scalar(bits));
    let possible = is_loadable(bits) && bits <= read && bits < ty.element_bits() && read % 8 == 0;
    (possible && cx.has_one_use(value) && may_load(cx, opcode, ty, &load, memory.bits()))
        .then_some(())?;
    let new = if bits == read {
        // The copies between must go with the old load.
        (value == load.result).then_some(())?;
        cx.erase(cx.root());
        load.rebuild(cx, opcode, ty)
    } else {
        ty.is_scalar().then_some(())?;
        cx.place(Position::Before(load.inst));
        let offset = if cx.lowering().is_big_endian() { (read - bits) / 8 } else { 0 };
        load.build_part(cx, opcode, ty, offset.into(), memory)?
    };
    cx.replace_root(new)
}

/// One lane of a loaded vector that has no other use is loaded alone.
fn load_lane(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [dst, vector, index] = cx.regs(cx.root())?;
    let (load, ty, lane) = (Load::of(cx, vector)?, cx.ty(vector), cx.ty(dst));
    let whole = load.access.ty.bits() == ty.bits() && !ty.is_scalable() && lane == ty.element();
    (whole && is_loadable(lane.element_bits()) && cx.has_one_use(vector)).then_some(())?;
    // A variable index could be poison or out of range, and the address must be neither.
    let index = cx.int(index)?.below(ty.lanes())?;
    cx.place(Position::Before(load.inst));
    let value = load.build_part(
        cx,
        Opcode::G_LOAD,
        lane,
        i64::from(index) * i64::from(lane.element_bits() / 8),
        lane,
    )?;
    cx.replace(dst, value)
}
