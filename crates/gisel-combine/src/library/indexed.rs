//! Loads and stores that also step their address.

use super::loads::MAX_USERS;
use crate::{Constants, Helpers, Rewrite};
use arrayvec::ArrayVec;
use gisel_vm::{Args, Inst, Ir, Memory, Opcode, Operand, Query, Reg, Type};

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("matchCombineIndexedLoadStore", index_access).needs_legal(&[
        Opcode::G_INDEXED_LOAD,
        Opcode::G_INDEXED_SEXTLOAD,
        Opcode::G_INDEXED_ZEXTLOAD,
        Opcode::G_INDEXED_STORE,
    ]);
}

/// `stepped = base + offset`, which the access can compute.
struct Step {
    stepped: Reg,
    base: Reg,
    offset: i64,
    offset_type: Type,
    /// Whether the access is at `stepped`, and not at `base`.
    pre: bool,
}

fn index_access(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let [value, address] = cx.regs(root)?;
    (cx.use_count(address) > 1 && cx.use_count(address) <= MAX_USERS && value != address)
        .then_some(())?;
    // The users and the base rule out nearly every sum, so they are looked at before its offset.
    let sum = |inst: Inst| cx.regs::<3>(inst).filter(|_| cx.opcode(inst) == Opcode::G_PTR_ADD);
    let step_of = |inst: Inst, pre| {
        let [stepped, base, by] = sum(inst)?;
        (value != stepped && value != base && is_handed_on(cx, base, stepped)).then_some(())?;
        let (access, lowering) = (cx.simple_access(root)?, cx.lowering());
        let (bytes, offset) = ((access.ty.bits() / 8) as i64, cx.int(by)?.to_i64()?);
        let folds = |user| {
            cx.access_through(user, stepped).is_some_and(|it| lowering.folds_offset(&it, offset))
        };
        let pays = [true, false].into_iter().any(|pre| lowering.has_indexed(&access, bytes, pre))
            && lowering.has_indexed(&access, offset, pre)
            && !cx.users(stepped).filter(|&user| user != root).all(folds);
        pays.then_some(Step { stepped, base, offset, offset_type: cx.ty(by), pre })
    };
    let before = cx.def(address).and_then(|def| step_of(def, true));
    let step = before.or_else(|| {
        (!is_fixed(cx, address)).then_some(())?;
        // Only the sum itself may need the base after the root.
        match cx.users(address).find(|&user| outlives(cx, user, address)) {
            Some(user) => step_of(user, false),
            None => cx.users(address).find_map(|user| step_of(user, false)),
        }
    })?;
    let access = cx.simple_access(root)?;

    let (ty, pointer) = (cx.ty(value), cx.ty(address));
    let (opcode, types) = match cx.opcode(root) {
        Opcode::G_STORE => (Opcode::G_INDEXED_STORE, [pointer, ty, step.offset_type]),
        Opcode::G_SEXTLOAD => (Opcode::G_INDEXED_SEXTLOAD, [ty, pointer, step.offset_type]),
        Opcode::G_ZEXTLOAD => (Opcode::G_INDEXED_ZEXTLOAD, [ty, pointer, step.offset_type]),
        _ => (Opcode::G_INDEXED_LOAD, [ty, pointer, step.offset_type]),
    };
    // No legalizer can split one.
    cx.is_legal_access(opcode, &types, access.ty.bits()).then_some(())?;
    let (offset, stepped) = (cx.build_int(step.offset_type, step.offset), cx.new_reg(pointer));
    let place: [Operand; 3] = [step.base.into(), offset.into(), i64::from(step.pre).into()];
    if opcode == Opcode::G_INDEXED_STORE {
        cx.build_inst(opcode, &[stepped], [value.into()].into_iter().chain(place));
    } else {
        let loaded = cx.new_reg(ty);
        cx.build_inst(opcode, &[loaded, stepped], place);
        cx.replace(value, loaded);
    }
    cx.add_memory(Memory::Of(root));
    let mut users: ArrayVec<Inst, { MAX_USERS as usize }> =
        cx.users(step.stepped).filter(|&user| user != root).collect();
    users.sort_unstable();
    for user in users.chunk_by(PartialEq::eq).map(|same| same[0]) {
        for index in 0..cx.num_operands(user) {
            if cx.reg(user, index) == Some(step.stepped) {
                cx.set_operand(user, index, stepped);
            }
        }
    }
    cx.erase(root)
}

/// Whether the sum is needed only after the root, and the base no longer then.
fn is_handed_on(cx: &Rewrite<'_>, base: Reg, stepped: Reg) -> bool {
    cx.use_count(stepped).max(cx.use_count(base)) <= MAX_USERS
        && !cx.users(base).any(|user| cx.def(stepped) != Some(user) && outlives(cx, user, base))
        && cx.users(stepped).all(|user| user == cx.root() || follows(cx, user, stepped))
        && !is_fixed(cx, base)
}

/// Whether an address costs nothing to make again.
fn is_fixed(cx: &Rewrite<'_>, address: Reg) -> bool {
    matches!(cx.producer(address), Some((_, Opcode::G_FRAME_INDEX | Opcode::G_GLOBAL_VALUE)))
}

/// Whether `user` reads `reg` after the root, and before control leaves the root's block.
#[inline]
fn follows(cx: &Rewrite<'_>, user: Inst, reg: Reg) -> bool {
    let block = cx.block_of(cx.root());
    match cx.opcode(user) {
        Opcode::G_PHI => cx.operand_slice(user)[1..]
            .chunks(2)
            .all(|pair| pair[0].reg() != Some(reg) || pair.get(1) == Some(&block.into())),
        _ => cx.block_of(user) == block && cx.dominates(cx.root(), user),
    }
}

/// Whether `user` may need `reg` after the root.
#[inline]
fn outlives(cx: &Rewrite<'_>, user: Inst, reg: Reg) -> bool {
    user != cx.root() && (cx.block_of(user) != cx.block_of(cx.root()) || follows(cx, user, reg))
}
