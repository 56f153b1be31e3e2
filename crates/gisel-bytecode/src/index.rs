//! The index of a table's tree, by which a part of the tree is decoded without the rest.
//!
//! The tree is stored in one stream, in which a value that recurs is written once and then by number.
//! The index says where each such value starts, so that a reader can go back to it, and how long the tails
//! of blocks are, so that a reader can step over them. It only speeds a reader up: what is read by
//! way of it is verified like anything else.

use crate::codec::{Field, Reader, Writer};
use alloc::vec::Vec;
use byteorder::{ByteOrder, LittleEndian};
use core::{hint::select_unpredictable, ops::Range};

/// The kinds of value that the tree stores once.
#[derive(Clone, Copy)]
pub(crate) enum Pool {
    Types,
    Texts,
    Formulas,
    Runs,
    Templates,
}

const POOLS: usize = Pool::Templates as usize + 1;

/// The index as it is being made. Offsets count from the start of the code section.
#[derive(Default)]
pub(crate) struct NewIndex {
    /// By pool: the offset of each value.
    pub(crate) starts: [Vec<u32>; POOLS],
    /// An entry for each block, in the order of the tree. It is 0 for a tail that is read with its
    /// block, and otherwise the length of the tail. Unless that is a rule, the number of its rules and
    /// the length of the entries for its blocks follow.
    pub(crate) tails: Vec<u8>,
    pub(crate) rules: u32,
}

impl NewIndex {
    /// Of the optional section that holds it.
    pub(crate) const TAG: u32 = 1;

    /// It ends in eight bytes of room for a checksum.
    pub(crate) fn write(self, pointer_bits: Option<u32>, out: &mut Writer) {
        (NewIndex::TAG, (self.rules, pointer_bits)).write(out);
        for words in &self.starts {
            out.number(words.len() as u64 * 4);
            out.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        }
        out.number(self.tails.len() as u64);
        out.bytes.extend(self.tails);
        out.bytes.extend([0; 8]);
    }
}

/// A stored index. Its lists are used where they lie in the file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index {
    pub(crate) rules: u32,
    pub(crate) pointer_bits: Option<u32>,
    /// Those of the pools, in 32-bit words, and then that of the tails.
    lists: [Range<usize>; POOLS + 1],
}

impl Index {
    pub(crate) fn read(input: &mut Reader<'_>) -> Index {
        let (rules, pointer_bits) = (u32::read(input), Field::read(input));
        let mut index = Index { rules, pointer_bits, ..Index::default() };
        index.lists.fill_with(|| input.skip_run());
        input.skip(8);
        index
    }
}

/// An index with the bytes that it is about.
#[derive(Clone, Copy)]
pub(crate) struct Indexed<'a> {
    pub(crate) index: &'a Index,
    pub(crate) file: &'a [u8],
    pub(crate) code: &'a [u8],
}

impl<'a> Indexed<'a> {
    fn list(&self, list: usize) -> &'a [u8] {
        &self.file[self.index.lists[list].clone()]
    }

    pub(crate) fn len(&self, pool: Pool) -> usize {
        self.list(pool as usize).len() / 4
    }

    /// The code from the start of a value on.
    pub(crate) fn value(&self, pool: Pool, number: usize) -> &'a [u8] {
        self.code.get(self.offset(pool, number)..).unwrap_or_default()
    }

    /// The number of the value with which `rest` starts.
    pub(crate) fn number(&self, pool: Pool, rest: &[u8]) -> Option<usize> {
        let (wanted, mut low, mut high) = (self.code.len() - rest.len(), 0, self.len(pool));
        while low < high {
            let middle = low.midpoint(high);
            let is_before = self.offset(pool, middle) < wanted;
            (low, high) = select_unpredictable(is_before, (middle + 1, high), (low, middle));
        }
        (low < self.len(pool) && self.offset(pool, low) == wanted).then_some(low)
    }

    fn offset(&self, pool: Pool, number: usize) -> usize {
        LittleEndian::read_u32(&self.list(pool as usize)[number * 4..]) as usize
    }

    /// See [`NewIndex::tails`].
    pub(crate) fn tails(&self) -> Tails<'a> {
        Tails(self.list(POOLS))
    }
}

/// The entries of an index for the blocks that are yet to be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tails<'a>(pub(crate) &'a [u8]);

impl Tails<'_> {
    /// The next number, or 0 at the end.
    pub(crate) fn number(&mut self) -> usize {
        let mut number = 0;
        for shift in (0..u32::BITS).step_by(7) {
            let byte = self.0.split_off_first().copied().unwrap_or(0);
            number |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        number as usize
    }
}
