//! Remembers what short texts mean.
//!
//! A body says `G_ADD`, `:gpr(s64)` or `implicit $x2` over and over. To find the end of such a
//! phrase and look it up takes no branch that depends on what it says, which parsing it would.

use crate::text::{Chunk, Cursor, Marks, before};
use gisel_ir::Register;
use gisel_ir::{Flags, MemAccess, Opcode, Operand, TargetFlags};

/// The bytes of up to `W` chunks, with the one that ends them.
#[derive(Clone, Copy)]
pub(super) struct Phrase<const W: usize> {
    /// With zeros after the end.
    key: [u64; W],
    /// Without the end.
    pub(super) len: usize,
}

impl<const W: usize> Phrase<W> {
    /// From `cursor` to the first byte that `ends` marks.
    #[inline(always)]
    pub(super) fn at(cursor: &Cursor<'_>, ends: impl Fn(Chunk) -> Marks) -> Option<Self> {
        Phrase::of(cursor.window(W * Chunk::LEN)?, ends)
    }

    /// The same, from the start of `bytes`.
    #[inline(always)]
    pub(super) fn of(bytes: &[u8], ends: impl Fn(Chunk) -> Marks) -> Option<Self> {
        let mut key = [0; W];
        for at in 0..W {
            let chunk = Chunk::first(bytes.get(at * Chunk::LEN..)?)?;
            let marks = ends(chunk);
            key[at] = chunk.0 & (marks ^ marks.wrapping_sub(1));
            if marks != 0 {
                return Some(Phrase { key, len: at * Chunk::LEN + before(marks) });
            }
        }
        None
    }
}

impl Phrase<3> {
    /// One phrase for the two, whatever lay between them.
    #[inline(always)]
    pub(super) fn followed_by(self, next: Phrase<2>) -> Phrase<5> {
        let ([a, b, c], [d, e]) = (self.key, next.key);
        Phrase { key: [a, b, c, d, e], len: self.len + next.len }
    }
}

/// A cache of phrases, with two entries for each hash. It gets its memory with the first phrase.
pub(super) struct Meanings<T, const W: usize>(Option<Box<[Entry<T, W>; ENTRIES]>>);

/// A free one has a key of all ones, which no phrase has, as it ends with an ASCII byte.
type Entry<T, const W: usize> = ([u64; W], T);

const ENTRIES: usize = 512;

impl<T, const W: usize> Default for Meanings<T, W> {
    fn default() -> Self {
        Meanings(None)
    }
}

/// A clone starts empty, so that a copy of a small function is small.
impl<T, const W: usize> Clone for Meanings<T, W> {
    fn clone(&self) -> Self {
        Meanings::default()
    }
}

impl<T: Copy, const W: usize> Meanings<T, W> {
    #[inline(always)]
    fn place(phrase: Phrase<W>) -> usize {
        let folded = phrase.key.iter().rfold(0_u64, |all, word| all.rotate_right(11) ^ word);
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ENTRIES.ilog2())) as usize
    }

    #[inline(always)]
    pub(super) fn get(&self, phrase: Phrase<W>) -> Option<&T> {
        let (entries, place) = (self.0.as_ref()?, Self::place(phrase));
        // A comparison of the arrays would go through memory.
        let holds = |place: usize| (0..W).all(|at| entries[place].0[at] == phrase.key[at]);
        if holds(place) {
            return Some(&entries[place].1);
        }
        holds(place ^ 1).then(|| &entries[place ^ 1].1)
    }

    #[inline(never)]
    pub(super) fn add(&mut self, phrase: Phrase<W>, meaning: T) -> T {
        let entries = self.0.get_or_insert_with(|| Box::new([([u64::MAX; W], meaning); ENTRIES]));
        let place = Self::place(phrase);
        let displaced = std::mem::replace(&mut entries[place], (phrase.key, meaning));
        if displaced.0 != [u64::MAX; W] {
            entries[place ^ 1] = displaced;
        }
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
    /// With [`Type::NONE`](gisel_ir::Type::NONE) if it states no type.
    pub(super) stated: Register,
    pub(super) states_class_or_bank: bool,
}

/// Up to a blank or the end of the line.
#[inline(always)]
pub(super) fn word_end(chunk: Chunk) -> Marks {
    chunk.below(b'!')
}

/// The same, or up to a comma.
#[inline(always)]
pub(super) fn item_end(chunk: Chunk) -> Marks {
    word_end(chunk) | chunk.equal(b',')
}

/// Up to a comma or the end of the line.
#[inline(always)]
pub(super) fn input_end(chunk: Chunk) -> Marks {
    chunk.equal(b',') | chunk.equal(b'\n')
}

/// It outlasts a function, so it holds no foreign name and no number of a pool.
#[derive(Clone, Default)]
pub(crate) struct Phrases {
    pub(super) words: Meanings<Word, 3>,
    pub(super) suffixes: Meanings<Suffix, 2>,
    pub(super) results: Meanings<Operand, 2>,
    pub(super) inputs: Meanings<Operand, 3>,
    /// What is between the brackets of `target-flags`.
    pub(super) target_flags: Meanings<TargetFlags, 5>,
    pub(super) accesses: Meanings<MemAccess, 5>,
}

impl Phrases {
    /// The width of a pointer is the module's.
    pub(crate) fn forget_types(&mut self) {
        (self.suffixes, self.accesses) = Default::default();
    }
}
