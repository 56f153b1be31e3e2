//! The memory accesses of instructions.

use super::Function;
use crate::{Inst, MemAccess, Memory, Type};

/// One memory access of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// What passes ask about. Its type may have a kind, which [`Ir::memory`](crate::Ir::memory) leaves out.
    pub facts: MemAccess,
    /// What else is known of it.
    pub source: AccessSource,
}

/// Where an [`Access`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AccessSource {
    /// Nothing is known beyond its facts.
    Unknown,
    /// A reader keeps more under this number, such as what it may alias.
    Read(u32),
    /// It is like the access of that number, but this many bytes further on, and of its own type.
    Part(u32, i64),
    /// It reads the global offset table.
    Got,
    /// It reads the constant pool.
    ConstantPool,
    /// It reads a jump table.
    JumpTable,
}

impl Access {
    fn constant(ty: Type, source: AccessSource) -> Access {
        let facts = MemAccess {
            align_log2: ty.natural_align_log2(),
            invariant: true,
            ..MemAccess::new(ty)
        };
        Access { facts, source }
    }

    fn moved(self, by: i64, ty: Type) -> Access {
        let align_log2 = self.facts.align_log2.min(by.trailing_zeros() as u8);
        let source = match self.source {
            AccessSource::Read(number) => AccessSource::Part(number, by),
            AccessSource::Part(number, offset) => {
                AccessSource::Part(number, offset.wrapping_add(by))
            }
            other => other,
        };
        Access { facts: MemAccess { ty, align_log2, ..self.facts }, source }
    }
}

impl Function {
    /// The most memory accesses that one instruction can have.
    pub const MAX_ACCESSES: usize = u8::MAX as usize;

    /// The memory accesses of `inst`.
    #[inline]
    pub fn accesses(&self, inst: Inst) -> &[Access] {
        let data = &self.insts[inst.index()];
        &self.accesses[data.first_access as usize..][..data.access_count.into()]
    }

    /// Gives `inst` one more access. `None` if it has [`MAX_ACCESSES`](Self::MAX_ACCESSES).
    #[inline]
    #[must_use]
    pub fn add_access(&mut self, inst: Inst, access: Access) -> Option<()> {
        let data = &mut self.insts[inst.index()];
        let (first, count) = (data.first_access as usize, usize::from(data.access_count));
        data.access_count = data.access_count.checked_add(1)?;
        // Runs are shared, so only the last one can grow where it is.
        if count == 0 {
            data.first_access = self.accesses.len() as u32;
        } else if first + count != self.accesses.len() {
            data.first_access = self.accesses.len() as u32;
            self.accesses.extend_from_within(first..first + count);
        }
        self.note_kind(access.facts.ty.kind());
        self.accesses.push(access);
        Some(())
    }

    /// Gives `inst` the accesses that `memory` describes. `None` if they do not exist, or are too many.
    #[inline]
    #[must_use]
    pub fn add_memory(&mut self, inst: Inst, memory: Memory) -> Option<()> {
        let part = |of, index: u8| self.accesses(of).get(usize::from(index)).copied();
        let access = match memory {
            Memory::Of(other) if self.insts[inst.index()].access_count == 0 => {
                let (other, data) = (self.insts[other.index()], &mut self.insts[inst.index()]);
                (data.first_access, data.access_count) = (other.first_access, other.access_count);
                return Some(());
            }
            Memory::Of(other) => {
                let mut all = 0..self.accesses(other).len();
                return all.try_for_each(|at| self.add_access(inst, self.accesses(other)[at]));
            }
            Memory::Moved(other, by, ty) => part(other, 0)?.moved(by, ty),
            Memory::Part(other, index, by, ty) => part(other, index)?.moved(by, ty),
            Memory::Got(ty) => Access::constant(ty, AccessSource::Got),
            Memory::ConstantPool(ty) => Access::constant(ty, AccessSource::ConstantPool),
            Memory::JumpTable(ty) => Access::constant(ty, AccessSource::JumpTable),
        };
        self.add_access(inst, access)
    }

    /// The start and the length of a run of accesses that holds all of `memory`.
    #[inline(always)]
    pub(super) fn access_run(&mut self, memory: &[Memory]) -> (u32, u8) {
        match *memory {
            [] => (0, 0),
            [Memory::Of(inst)] => {
                let data = &self.insts[inst.index()];
                (data.first_access, data.access_count)
            }
            _ => self.gather_accesses(memory),
        }
    }

    /// The run is gathered on an instruction of its own, as `memory` may name the one that it is for.
    #[inline(never)]
    fn gather_accesses(&mut self, memory: &[Memory]) -> (u32, u8) {
        let holder = self.push_inst(crate::Opcode::KILL, crate::Flags::NONE, 0..0);
        let whole = memory.iter().try_for_each(|&memory| self.add_memory(holder, memory));
        // An instruction without accesses is taken to touch anything; one with only some is not.
        whole
            .zip(self.insts.pop())
            .map_or((0, 0), |((), data)| (data.first_access, data.access_count))
    }
}
