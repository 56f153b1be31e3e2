//! Remembers what short texts mean.
//!
//! A body says `G_ADD`, `:gpr(s64)` or `implicit $x2` over and over. To find the end of such a
//! phrase and look it up takes no branch that depends on what it says, which parsing it would.

use crate::function::RegData;
use crate::names::Home;
use crate::text::{Chunk, Cursor, Marks, Span, before};
use gisel_vm::{Flags, Opcode, Operand, Type};

/// Fewer than 32 bytes, and the byte that ends them.
#[derive(Clone, Copy)]
pub(super) struct Phrase {
    /// With zeros after the end.
    key: [u128; 2],
    /// Without the end.
    pub(super) len: usize,
}

impl Phrase {
    /// From `cursor` to the first byte that `ends` marks.
    #[inline(always)]
    pub(super) fn at(cursor: &Cursor<'_>, ends: impl Fn(Chunk) -> Marks) -> Option<Phrase> {
        let cut = |chunk: Chunk, marks: Marks| chunk.0 & (marks ^ (marks - 1));
        let first = Chunk::first(cursor.rest())?;
        if let marks @ 1.. = ends(first) {
            return Some(Phrase { key: [cut(first, marks), 0], len: before(marks) });
        }
        let second = Chunk::first(&cursor.rest()[Chunk::LEN..])?;
        let marks = Some(ends(second)).filter(|&marks| marks != 0)?;
        Some(Phrase { key: [first.0, cut(second, marks)], len: Chunk::LEN + before(marks) })
    }

    /// A `span` of `text` that has fewer than 16 bytes, and the byte after it.
    #[inline(always)]
    pub(super) fn of(text: &str, span: Span) -> Option<Phrase> {
        let (chunk, len) =
            (Chunk::first(text.as_bytes().get(span.range().start..)?)?, span.range().len());
        let unused = (Chunk::LEN - 1).checked_sub(len)?;
        Some(Phrase { key: [chunk.0 & u128::MAX >> (8 * unused), 0], len })
    }
}

/// A cache with one entry for each of `N` hashes.
#[derive(Clone)]
pub(super) struct Meanings<T, const N: usize>(Box<[Option<([u128; 2], T)>; N]>);

impl<T: Copy, const N: usize> Default for Meanings<T, N> {
    fn default() -> Self {
        Meanings(Box::new([None; N]))
    }
}

impl<T: Copy, const N: usize> Meanings<T, N> {
    #[inline(always)]
    fn place(Phrase { key: [first, second], .. }: Phrase) -> usize {
        let (low, high) = (first as u64, ((first >> 64) as u64).wrapping_add(second as u64));
        let hash =
            low.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ high.wrapping_mul(0xc2b2_ae3d_27d4_eb4f);
        (hash >> (64 - N.ilog2())) as usize
    }

    #[inline(always)]
    pub(super) fn get(&self, phrase: Phrase) -> Option<T> {
        let (key, meaning) = self.0[Self::place(phrase)].as_ref()?;
        (key[0] == phrase.key[0] && key[1] == phrase.key[1]).then_some(*meaning)
    }

    pub(super) fn add(&mut self, phrase: Phrase, meaning: T) -> T {
        self.0[Self::place(phrase)] = Some((phrase.key, meaning));
        meaning
    }
}

/// What stands between an instruction's results and its inputs.
#[derive(Clone, Copy)]
pub(super) enum Word {
    Flag(Flags),
    Opcode(Opcode),
}

/// What follows a register's number, as in `%5:gpr(s64)`.
#[derive(Clone, Copy)]
pub(super) struct Suffix {
    pub(super) home: Option<Home>,
    pub(super) ty: Type,
}

/// It outlasts a function, so it holds no foreign name and no number of a pool.
#[derive(Clone, Default)]
pub(crate) struct Phrases {
    pub(super) words: Meanings<Word, 256>,
    pub(super) suffixes: Meanings<Suffix, 128>,
    /// What an entry of `registers:` with this class starts as.
    pub(super) classes: Meanings<RegData, 32>,
    pub(super) results: Meanings<Operand, 64>,
    pub(super) inputs: Meanings<Operand, 512>,
}

impl Phrases {
    /// The width of a pointer is the module's.
    pub(super) fn forget_types(&mut self) {
        self.suffixes.0.fill(None);
    }
}
