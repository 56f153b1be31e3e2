//! Copies and clearings of a few bytes, for which loads and stores are shorter than a call, and
//! copies and fills that may not become a call.

use super::numbers::build_address;
use crate::{Constants, Helpers, Rewrite};
use alloc::vec::Vec;
use arrayvec::ArrayVec;
use gisel_vm::{Args, Ir, MemAccess, Memory, Opcode, Reg, Type};

/// The most pieces. A call takes about four instructions.
const MAX_COPIED: usize = 2;
const MAX_CLEARED: usize = 4;
const MAX_UNROLLED: usize = 8;

/// The types in which memory is filled, widest first.
const WORDS: [Type; 4] = [Type::scalar(64), Type::scalar(32), Type::scalar(16), Type::scalar(8)];

/// The accesses of the root, which come in this order.
const WRITE: u8 = 0;
const READ: u8 = 1;

pub(super) fn register(helpers: &mut Helpers) {
    helpers.add("inlineCopy", copy);
    helpers.add("inlineClearing", clear);
    helpers.add("expandInlineCopy", expand);
    helpers.add("expandInlineFill", fill);
}

#[derive(Clone, Copy)]
struct Piece {
    offset: i64,
    ty: Type,
}

/// One byte of poison would spoil the whole of an integer, but only its own lane of a vector.
fn copied_types(cx: &Rewrite<'_>) -> &'static [Type] {
    const BYTE: Type = Type::scalar(8);
    const TYPES: &[Type] = &[Type::vector(16, BYTE), Type::vector(8, BYTE), BYTE];
    if cx.lowering().copies_in_vectors() { TYPES } else { &TYPES[2..] }
}

fn most_pieces(cx: &Rewrite<'_>, usual: usize) -> usize {
    if cx.lowering().unrolls_copies() { MAX_UNROLLED } else { usual }
}

/// All is loaded before any is stored, so the two sides may overlap.
fn copy(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [to, from, size] = cx.regs(cx.root())?;
    let types = copied_types(cx);
    let sides =
        [(Opcode::G_STORE, to, access(cx, WRITE)?), (Opcode::G_LOAD, from, access(cx, READ)?)];
    let pieces = cover(cx, size, types, &sides, most_pieces(cx, MAX_COPIED))?;
    let values: ArrayVec<Reg, MAX_UNROLLED> =
        pieces.iter().map(|&piece| build_load(cx, from, piece)).collect();
    pieces.iter().zip(values).for_each(|(&piece, value)| build_store(cx, value, to, piece));
    cx.erase(cx.root())
}

/// `G_MEMCPY_INLINE` is copied piece by piece, as its two sides are the same or apart.
fn expand(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let root = cx.root();
    let [to, from, size] = cx.regs(root)?;
    let [write, read] = [WRITE, READ].map(|index| cx.memory(root, index.into()));
    let sides = [(Opcode::G_STORE, to, write?), (Opcode::G_LOAD, from, read?)];
    let pieces = cover(cx, size, copied_types(cx), &sides, cx.pieces_left() as usize)?;
    cx.spend_pieces(pieces.len() as u64)?;
    for piece in pieces {
        let value = build_load(cx, from, piece);
        build_store(cx, value, to, piece);
    }
    cx.erase(root)
}

fn clear(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    let [to, value, size] = cx.regs(cx.root())?;
    cx.int(value)?.is_zero().then_some(())?;
    let sides = [(Opcode::G_STORE, to, access(cx, WRITE)?)];
    let vector = cx.lowering().clears_in_vectors().then_some(Type::vector(2, WORDS[0]));
    let types: ArrayVec<Type, 5> = vector.into_iter().chain(WORDS).collect();
    let pieces = cover(cx, size, &types, &sides, most_pieces(cx, MAX_CLEARED))?;
    for run in pieces.chunk_by(|a, b| a.ty == b.ty) {
        let zero = cx.build_int(run[0].ty, 0);
        run.iter().for_each(|&piece| build_store(cx, zero, to, piece));
    }
    cx.erase(cx.root())
}

/// `G_MEMSET_INLINE` becomes stores of words that have its byte in each place.
fn fill(cx: &mut Rewrite<'_>, _: &Args) -> Option<()> {
    const EACH_BYTE: i64 = 0x0101_0101_0101_0101;
    let root = cx.root();
    let [to, byte, size] = cx.regs(root)?;
    (cx.ty(byte) == Type::scalar(8)).then_some(())?;
    let constant = cx.int(byte).and_then(|byte| byte.to_u64());
    // A product that the target cannot make in one instruction might become a call.
    let spreads = |&ty: &Type| constant.is_some() || cx.is_legal(Opcode::G_MUL, &[ty]);
    let types = &WORDS[WORDS.iter().position(spreads).unwrap_or(WORDS.len() - 1)..];
    let sides = [(Opcode::G_STORE, to, cx.memory(root, WRITE.into())?)];
    let pieces = cover(cx, size, types, &sides, cx.pieces_left() as usize)?;
    cx.spend_pieces(pieces.len() as u64)?;
    let (byte, mut product) = (cx.build_frozen(byte), None);
    for run in pieces.chunk_by(|a, b| a.ty == b.ty) {
        let (ty, widest) = (run[0].ty, types[0]);
        let value = match constant {
            _ if ty.bits() == 8 => byte,
            Some(constant) => cx.build_int(ty, EACH_BYTE.wrapping_mul(constant as i64)),
            None => {
                let product = *product.get_or_insert_with(|| {
                    let factors =
                        [cx.build(Opcode::G_ZEXT, widest, [byte]), cx.build_int(widest, EACH_BYTE)];
                    cx.build(Opcode::G_MUL, widest, factors)
                });
                if ty == widest { product } else { cx.build(Opcode::G_TRUNC, ty, [product]) }
            }
        };
        run.iter().for_each(|&piece| build_store(cx, value, to, piece));
    }
    cx.erase(root)
}

fn access(cx: &Rewrite<'_>, index: u8) -> Option<MemAccess> {
    cx.memory(cx.root(), index.into()).filter(MemAccess::is_simple)
}

/// The fewest of `types`, widest first, that the target can move quickly on all `sides`. The last
/// piece may overlap the one before, unless a side is volatile.
fn cover(
    cx: &Rewrite<'_>,
    size: Reg,
    types: &[Type],
    sides: &[(Opcode, Reg, MemAccess)],
    most: usize,
) -> Option<Vec<Piece>> {
    let bytes = |ty: Type| (ty.bits() / 8) as i64;
    let size = i64::from(cx.int(size)?.below(bytes(types[0]) as u32 * most as u32 + 1)?);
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
    let may_overlap = sides.iter().all(|side| side.2.is_simple());
    let (mut pieces, mut done) = (Vec::new(), 0);
    while done < size {
        let to_end = types.iter().rev().map(|&ty| Piece { offset: size - bytes(ty), ty });
        let mut last = to_end.filter(|piece| may_overlap && (0..=done).contains(&piece.offset));
        let fitting = types.iter().filter(|&&ty| done + bytes(ty) <= size);
        let piece = last
            .find(is_quick)
            .or_else(|| fitting.map(|&ty| Piece { offset: done, ty }).find(is_quick))?;
        (pieces.len() < most).then(|| pieces.push(piece))?;
        done = piece.offset + bytes(piece.ty);
    }
    Some(pieces)
}

fn build_load(cx: &mut Rewrite<'_>, base: Reg, Piece { offset, ty }: Piece) -> Reg {
    let address = build_address(cx, base, offset);
    let value = cx.build(Opcode::G_LOAD, ty, [address]);
    cx.add_memory(Memory::Part(cx.root(), READ, offset, ty));
    value
}

fn build_store(cx: &mut Rewrite<'_>, value: Reg, base: Reg, Piece { offset, ty }: Piece) {
    let address = build_address(cx, base, offset);
    cx.build_inst(Opcode::G_STORE, &[], [value, address]);
    cx.add_memory(Memory::Part(cx.root(), WRITE, offset, ty));
}
