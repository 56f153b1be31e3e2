//! Which operands of an opcode are registers.

use crate::{Opcode, Standard};

/// What an opcode takes as one of its operands.
///
/// Tables store these by their place in this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum OperandKind {
    /// The description does not say, or allows both of the others.
    Any,
    /// A register, or a stack object or pool entry whose address is put in one later.
    Register,
    /// Anything but a register: a number, a symbol, a block and so on.
    Immediate,
}

impl Standard {
    /// What a standard opcode takes at `index`, in an instruction that has `defs` results.
    pub fn operand_kind(opcode: Opcode, defs: usize, index: usize) -> OperandKind {
        match Standard::of(opcode).and_then(|standard| standard.shape.letter(defs, index)) {
            // Its inputs are pairs of a register and a sub-register index.
            _ if opcode == Opcode::REG_SEQUENCE && index % 2 == 1 => OperandKind::Register,
            _ if opcode == Opcode::REG_SEQUENCE && index > 0 => OperandKind::Immediate,
            _ if opcode == Opcode::SUBREG_TO_REG && index == 1 => OperandKind::Immediate,
            Some(b'0'..=b'2' | b'P' | b'Q' | b'r') => OperandKind::Register,
            Some(b'.' | b'x') | None => OperandKind::Any,
            Some(_) => OperandKind::Immediate,
        }
    }
}
