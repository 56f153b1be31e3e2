//! The interface of an encoder in Rust, for a machine whose encodings are not fields of bits.

use crate::{Referent, Relocation, Trap};
use gisel_ir::{Opcode, PhysReg, TargetFlags};

/// Encodes the instructions that have a `GIEncodedAs`.
pub trait Encoder: Send + Sync {
    /// Appends an instruction, given its explicit operands. It may leave anything if it fails.
    fn encode(&self, opcode: Opcode, operands: &[Arg], out: &mut Encoded) -> Result<(), Misfit>;
}

/// An operand after allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    /// A register, or [`PhysReg::NONE`].
    Reg(PhysReg),
    /// A number.
    Imm(i64),
    /// A place in the function, counted as the places of [`Encoded::bytes`] are. It may be negative.
    Label(i64),
    /// An address that needs a relocation.
    Symbol {
        /// Whose it is.
        to: Referent,
        /// Bytes to add.
        addend: i32,
        /// The relocation that is wanted.
        flags: TargetFlags,
    },
}

impl From<PhysReg> for Arg {
    fn from(reg: PhysReg) -> Arg {
        Arg::Reg(reg)
    }
}

impl From<i64> for Arg {
    fn from(value: i64) -> Arg {
        Arg::Imm(value)
    }
}

/// The instructions so far.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Encoded {
    /// Their bytes.
    pub bytes: Vec<u8>,
    /// The places in them that wait for an address.
    pub relocations: Vec<Relocation>,
    pub(crate) traps: Vec<Trap>,
}

impl Encoded {
    /// Forgets all from `offset` on.
    pub(crate) fn truncate(&mut self, offset: usize) {
        self.bytes.truncate(offset);
        while self.relocations.pop_if(|it| it.offset as usize >= offset).is_some() {}
        while self.traps.pop_if(|it| it.offset as usize >= offset).is_some() {}
    }
}

/// The operands do not fit the encoding, so an expansion is to be tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Misfit;
