//! An instruction to add, and its memory accesses.

use crate::{AtomicOrdering, Flags, Inst, Opcode, Operand, Type};

/// An instruction to add. It takes its source location from the instruction that it is for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NewInst<'a> {
    /// Its opcode.
    pub opcode: Opcode,
    /// All its operands: results, inputs, then implicit ones.
    pub operands: &'a [Operand],
    /// Its flags.
    pub flags: Flags,
    /// Its memory accesses.
    pub memory: &'a [Memory],
}

impl<'a> NewInst<'a> {
    /// An instruction without flags or memory accesses.
    #[inline]
    pub fn new(opcode: Opcode, operands: &'a [Operand]) -> NewInst<'a> {
        NewInst { opcode, operands, flags: Flags::NONE, memory: &[] }
    }

    /// The same with these flags.
    #[inline]
    pub fn with_flags(self, flags: Flags) -> NewInst<'a> {
        NewInst { flags, ..self }
    }

    /// The same with these memory accesses.
    #[inline]
    pub fn with_memory(self, memory: &'a [Memory]) -> NewInst<'a> {
        NewInst { memory, ..self }
    }
}

/// Where a new instruction's memory accesses come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// All those of an instruction that is still in the function.
    Of(Inst),
    /// The first of such an instruction, moved by some bytes and with another type. What was known
    /// of the value or its aliases holds no more.
    Moved(Inst, i64, Type),
    /// As [`Memory::Moved`], for the access with this index. Only rewrites of `G_MEMCPY` and its kin
    /// ask for it.
    Part(Inst, u8, i64, Type),
    /// An invariant load from the global offset table.
    Got(Type),
    /// An invariant load from the constant pool.
    ConstantPool(Type),
    /// An invariant load from a jump table.
    JumpTable(Type),
}

/// What is known of one memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemAccess {
    /// What is read or written; [`Type::NONE`] if even its size is unknown.
    pub ty: Type,
    /// The address is a multiple of 2 to this power.
    pub align_log2: u8,
    /// Its ordering; for a compare-and-exchange, both [merged](AtomicOrdering::merged).
    pub ordering: AtomicOrdering,
    /// Whether it is volatile.
    pub volatile: bool,
    /// Whether the memory never changes and can always be read.
    pub invariant: bool,
    /// The address space.
    pub address_space: u32,
}

impl MemAccess {
    /// An ordinary access in address space 0, of unknown alignment.
    #[inline]
    pub const fn new(ty: Type) -> MemAccess {
        let ordering = AtomicOrdering::NotAtomic;
        MemAccess {
            ty,
            align_log2: 0,
            ordering,
            volatile: false,
            invariant: false,
            address_space: 0,
        }
    }

    /// An ordinary access whose address is a multiple of its size, rounded up to a power of two.
    #[inline]
    pub fn aligned(ty: Type) -> MemAccess {
        MemAccess::new(ty).with_align_log2(ty.natural_align_log2())
    }

    /// The same at a multiple of 2 to this power.
    #[inline]
    #[must_use]
    pub const fn with_align_log2(self, align_log2: u8) -> MemAccess {
        MemAccess { align_log2, ..self }
    }

    /// The same, volatile.
    #[inline]
    #[must_use]
    pub const fn volatile(self) -> MemAccess {
        MemAccess { volatile: true, ..self }
    }

    /// The same with an ordering.
    #[inline]
    #[must_use]
    pub const fn atomic(self, ordering: AtomicOrdering) -> MemAccess {
        MemAccess { ordering, ..self }
    }

    /// Whether it is neither volatile nor atomic.
    #[inline]
    pub fn is_simple(&self) -> bool {
        !self.volatile && self.ordering == AtomicOrdering::NotAtomic
    }
}
