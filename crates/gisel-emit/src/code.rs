//! The machine code of one function.

use crate::exceptions::Exceptions;
use gisel_ir::{Name, Opcode, PhysReg, SourceLocation, unit::Label};

/// The machine code of one function, before it has an address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Code {
    /// The function's name.
    pub name: Name,
    /// Its instructions.
    pub text: Vec<u8>,
    /// The places in `text` that wait for an address, in rising order.
    pub relocations: Vec<Relocation>,
    /// Its constant pool and its jump tables, which it only reads.
    pub data: Vec<u8>,
    /// The address of `data` must be a multiple of 2 to this power.
    pub data_align_log2: u8,
    /// The same places in `data`.
    pub data_relocations: Vec<Relocation>,
    /// The symbols that relocations name.
    pub names: Vec<Name>,
    /// Its traps, in rising order.
    pub traps: Vec<Trap>,
    /// The offset of each block whose address is taken, in the order of their labels.
    pub labels: Vec<(Label, u32)>,
    /// Where in the source its instructions come from, from each offset on.
    pub lines: Vec<(u32, SourceLocation)>,
    /// The bytes of stack that it takes, without what it allocates as it runs.
    pub frame_bytes: u32,
    /// How to find the caller's frame from each offset on.
    pub(crate) unwind: Vec<(u32, Unwind)>,
    pub(crate) exceptions: Option<Box<Exceptions>>,
    /// Bits of `e_flags`.
    pub(crate) elf_flags: u32,
}

/// An instruction that stops the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trap {
    /// Where it starts in the function's text.
    pub offset: u32,
    /// The number that the builder gave it.
    pub code: i64,
}

/// A place that waits for an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where it is.
    pub offset: u32,
    /// Its type in an ELF file.
    pub elf_type: u32,
    /// Whose address it is.
    pub to: Referent,
    /// Bytes to add.
    pub addend: i64,
    /// What stands in for the address.
    pub route: Route,
    /// How it is filled in.
    pub patch: Patch,
}

/// What a [`Relocation`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// The symbol at this place in [`Code::names`].
    Name(u32),
    /// The function's own text.
    Text,
    /// A block of its own, at the offset that [`Code::labels`] gives.
    Block(Label),
    /// Its own data.
    Data,
    /// The place of the relocation before, of which this is the second half.
    Pair,
}

/// The way from a [`Relocation`] to its referent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The place gets the referent's address.
    Direct,
    /// It gets the address of a word that holds the referent's.
    Got,
    /// It gets the referent's, or that of a jump to it.
    Call,
}

/// How a [`Relocation`] is filled in, for code in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patch {
    /// Only a linker can do it.
    ByLinker,
    /// There is nothing to do.
    Nothing,
    /// The place is an unsigned number of so many bytes, and gets the address.
    Unsigned(u8),
    /// The same, for a signed number.
    Signed(u8),
    /// It is a signed number of so many bytes, and gets the address less its own.
    Distance(u8),
    /// It is an instruction that is encoded by records. These are the numbers of an operand's field,
    /// and of the `GIFixup` there.
    Field(Opcode, u8, u8),
}

/// A change to the way in which the caller's frame is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unwind {
    /// The stack pointer at the call is this register plus so many bytes.
    Frame(PhysReg, i32),
    /// The register's old value lies so many bytes above that.
    Saved(PhysReg, i32),
    /// An epilogue starts.
    Remember,
    /// It has ended, and all is as it was before it.
    Restore,
}
