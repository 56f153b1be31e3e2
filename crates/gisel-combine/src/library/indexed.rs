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
    let (access, lowering) = (cx.simple_access(root)?, cx.lowering());
    let bytes = (access.ty.bits() / 8) as i64;
    (lowering.has_indexed(&access, bytes, true) || lowering.has_indexed(&access, bytes, false))
        .then_some(())?;
    let step_of = |inst: Inst, pre| {
        let [stepped, base, by] = cx.regs(inst).filter(|_| cx.opcode(inst) == Opcode::G_PTR_ADD)?;
        let step =
            Step { stepped, base, offset: cx.int(by)?.to_i64()?, offset_type: cx.ty(by), pre };
        (lowering.has_indexed(&access, step.offset, pre)
            && value != stepped
            && value != base
            && pays(cx, &step))
        .then_some(step)
    };
    let before = cx.def(address).and_then(|def| step_of(def, true));
    let step = before.or_else(|| cx.users(address).find_map(|user| step_of(user, false)))?;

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

/// Whether the sum is needed only after the root, by something that could not fold it as an offset,
/// and the base no longer then.
fn pays(cx: &Rewrite<'_>, step: &Step) -> bool {
    let (root, block) = (cx.root(), cx.block_of(cx.root()));
    let fixed = cx.producer(step.base).is_some_and(|(_, opcode)| {
        matches!(opcode, Opcode::G_FRAME_INDEX | Opcode::G_GLOBAL_VALUE)
    });
    if fixed || cx.use_count(step.stepped).max(cx.use_count(step.base)) > MAX_USERS {
        return false;
    }
    let follows = |user: Inst, reg: Reg| match cx.opcode(user) {
        Opcode::G_PHI => cx.operand_slice(user)[1..]
            .chunks(2)
            .all(|pair| pair[0].reg() != Some(reg) || pair.get(1) == Some(&block.into())),
        _ => cx.block_of(user) == block && cx.dominates(root, user),
    };
    let folds = |user| {
        cx.access_through(user, step.stepped)
            .is_some_and(|access| cx.lowering().folds_offset(&access, step.offset))
    };
    let users = || cx.users(step.stepped).filter(|&user| user != root);
    let outlives = |user| {
        user != root
            && cx.def(step.stepped) != Some(user)
            && (cx.block_of(user) != block || follows(user, step.base))
    };
    users().all(|user| follows(user, step.stepped))
        && !users().all(folds)
        && !cx.users(step.base).any(outlives)
}
