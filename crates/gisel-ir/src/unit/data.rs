//! The contents of a variable or a constant.

use super::{ItemId, Label};
use alloc::vec::Vec;

/// The contents of a variable or a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Data {
    /// How many bytes it has.
    pub size: u64,
    /// The first of them. The rest are zero, and so are those under a relocation.
    pub bytes: Vec<u8>,
    /// The addresses in it, in the order of their offsets.
    pub relocations: Vec<Relocation>,
    /// Whether the program may write it.
    pub writable: bool,
    /// Whether its address does not matter, so that a linker may merge it with equal constants.
    pub mergeable: bool,
    /// If it is a string whose only zero character is its last, the bytes in a character.
    pub string_width: Option<u8>,
}

impl Data {
    /// Bytes that the program only reads.
    pub fn constant(bytes: impl Into<Vec<u8>>) -> Data {
        let bytes = bytes.into();
        Data { size: bytes.len() as u64, bytes, ..Data::default() }
    }

    /// Bytes that it may write.
    pub fn variable(bytes: impl Into<Vec<u8>>) -> Data {
        Data { writable: true, ..Data::constant(bytes) }
    }

    /// `size` zero bytes that it may write.
    pub fn zeroed(size: u64) -> Data {
        Data { size, writable: true, ..Data::default() }
    }

    /// Makes it `width` bytes longer, which hold an address plus `addend`.
    pub fn push_address(&mut self, to: impl Into<Address>, addend: i64, width: u8) {
        let relocation =
            Relocation { offset: self.size, width, to: to.into(), addend, minus: None };
        self.relocations.push(relocation);
        self.size += u64::from(width);
    }

    /// Whether all of it is zero.
    pub fn is_zero(&self) -> bool {
        self.relocations.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }
}

/// An integer in [`Data`] that is known only after layout or linking: `to + addend - minus`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where it starts in the data.
    pub offset: u64,
    /// How many bytes it has.
    pub width: u8,
    /// The address that is added.
    pub to: Address,
    /// The number that is added.
    pub addend: i64,
    /// The address that is subtracted. In a table of relative addresses it is the table itself, and
    /// in a table of distances between blocks it is a block of the same function as `to`.
    pub minus: Option<Address>,
}

/// An address that data can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    /// That of a symbol.
    Item(ItemId),
    /// That of a block of a function that the unit defines.
    Block(ItemId, Label),
}

impl From<ItemId> for Address {
    fn from(item: ItemId) -> Address {
        Address::Item(item)
    }
}
