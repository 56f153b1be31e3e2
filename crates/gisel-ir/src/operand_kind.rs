//! Which operands of an opcode are registers.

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
