//! Copies and clearings of a few bytes, for which loads and stores are shorter than a call.

use crate::{Constants, Helpers, Rewrite};
use arrayvec::ArrayVec;
use gisel_vm::{Args, Ir, MemAccess, Memory, Opcode, Reg, Type};

/// The most pieces. A call takes about four instructions.
const MAX_COPIED: usize = 2;
const MAX_CLEARED: usize = 4;

/// The accesses of the root, which come in this order.
const WRITE: u8 = 0;
const READ: u8 = 1;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("inlineCopy", copy);
    helpers.add("inlineClearing", clear);
}

#[derive(Clone, Copy)]
struct Piece {
    offset: i64,
    ty: Type,
}

/// All is loaded before any is stored, so the two sides may overlap.
fn copy(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [to, from, size] = cx.regs(cx.root())?;
    // One byte of poison would spoil the whole of an integer, but only its own lane of a vector.
    let byte = Type::scalar(8);
    let types = [Type::vector(16, byte), Type::vector(8, byte), byte];
    let types = if cx.lowering().copies_in_vectors() { &types[..] } else { &types[2..] };
    let sides =
        [(Opcode::G_STORE, to, access(cx, WRITE)?), (Opcode::G_LOAD, from, access(cx, READ)?)];
    let pieces = cover::<MAX_COPIED>(cx, size, types, &sides)?;
    let mut values = ArrayVec::<Reg, MAX_COPIED>::new();
    for &Piece { offset, ty } in &pieces {
        let address = build_address(cx, from, offset);
        values.push(cx.build(Opcode::G_LOAD, ty, [address]));
        cx.add_memory(Memory::Part(cx.root(), READ, offset, ty));
    }
    pieces.iter().zip(values).for_each(|(&piece, value)| build_store(cx, value, to, piece));
    cx.erase(cx.root())
}

fn clear(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [to, value, size] = cx.regs(cx.root())?;
    cx.int(value)?.is_zero().then_some(())?;
    let sides = [(Opcode::G_STORE, to, access(cx, WRITE)?)];
    for piece in cover::<MAX_CLEARED>(cx, size, &[64, 32, 16, 8].map(Type::scalar), &sides)? {
        let zero = cx.build_int(piece.ty, 0);
        build_store(cx, zero, to, piece);
    }
    cx.erase(cx.root())
}

fn access(cx: &Rewrite<'_>, index: u8) -> Option<MemAccess> {
    cx.memory(cx.root(), index.into()).filter(MemAccess::is_simple)
}

/// The fewest of `types`, widest first, that the target can move quickly on all `sides`. The last
/// piece may overlap the one before.
fn cover<const MOST: usize>(
    cx: &Rewrite<'_>,
    size: Reg,
    types: &[Type],
    sides: &[(Opcode, Reg, MemAccess)],
) -> Option<ArrayVec<Piece, MOST>> {
    let bytes = |ty: Type| (ty.bits() / 8) as i64;
    let size = i64::from(cx.int(size)?.below(bytes(types[0]) as u32 * MOST as u32 + 1)?);
    let is_quick = |&Piece { offset, ty }: &Piece| {
        sides.iter().all(|&(opcode, address, mut access)| {
            (access.ty, access.align_log2) =
                (ty, access.align_log2.min(offset.trailing_zeros() as u8));
            // A legalizer widens a narrow value, but would split anything else.
            let widened = if ty.is_scalar() && ty.bits() < 64 { Type::scalar(64) } else { ty };
            let legal = |ty| cx.is_legal_access(opcode, &[ty, cx.ty(address)], access.ty.bits());
            (ty.bits() == 8 || legal(ty) || legal(widened)) && cx.lowering().is_fast_access(&access)
        })
    };
    let (mut pieces, mut done) = (ArrayVec::new(), 0);
    while done < size {
        let to_end = types.iter().rev().map(|&ty| Piece { offset: size - bytes(ty), ty });
        let mut last = to_end.filter(|piece| (0..=done).contains(&piece.offset));
        let fitting = types.iter().filter(|&&ty| done + bytes(ty) <= size);
        let piece = last
            .find(is_quick)
            .or_else(|| fitting.map(|&ty| Piece { offset: done, ty }).find(is_quick))?;
        pieces.try_push(piece).ok()?;
        done = piece.offset + bytes(piece.ty);
    }
    Some(pieces)
}

fn build_address(cx: &mut Rewrite<'_>, base: Reg, offset: i64) -> Reg {
    if offset == 0 {
        return base;
    }
    let offset = cx.build_int(Type::scalar(cx.ty(base).element_bits()), offset);
    cx.build(Opcode::G_PTR_ADD, cx.ty(base), [base, offset])
}

fn build_store(cx: &mut Rewrite<'_>, value: Reg, base: Reg, Piece { offset, ty }: Piece) {
    let address = build_address(cx, base, offset);
    cx.build_inst(Opcode::G_STORE, &[], [value, address]);
    cx.add_memory(Memory::Part(cx.root(), WRITE, offset, ty));
}
