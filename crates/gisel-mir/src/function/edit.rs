//! The changes from which passes are made: building, linking and unlinking instructions.

use super::{Access, Function, InstData, NONE, RegData};
use crate::limits::MAX_MEMORY_OPERANDS;
use crate::names::Home;
use crate::read::AccessParts;
use crate::text::{Cursor, Span};
use gisel_vm::{Block, Inst, MemAccess, Memory, NewInst, Operand, Reg, RegFlags, Type};
use std::{fmt::Write, ops::Range};

impl Function {
    #[inline]
    pub(crate) fn add_reg(&mut self, ty: Type, home: Home) -> Reg {
        let mut data = RegData { ty, ..RegData::ABSENT };
        data.set_home(home, &self.names.target);
        self.regs.push(data);
        Reg(self.regs.len() as u32 - 1)
    }

    pub(crate) fn add_text(&mut self, text: &str) -> Span {
        self.text.push_str(text);
        Span::new(self.text.len() - text.len(), self.text.len())
    }

    /// Makes an instruction that is in no block yet, with the source location of `like`.
    #[inline]
    pub(crate) fn build(&mut self, new: &NewInst<'_>, like: Option<Inst>) -> Inst {
        let inst = Inst(self.insts.len() as u32);
        self.origins.push(like.map_or(NONE, |like| self.origin(like)));
        let (first_access, access_count) = self.gather_accesses(new.memory);
        self.insts.push(InstData {
            opcode: new.opcode,
            pristine: false,
            access_count,
            flags: new.flags,
            first_operand: self.operands.len() as u32,
            operand_count: new.operands.len() as u32,
            first_access,
            prev: NONE,
            next: NONE,
            block: NONE,
        });
        self.operands.extend_from_slice(new.operands);
        self.note_defs(inst);
        inst
    }

    /// Turns `inst` into `new` where it stands, in the room of its operands if they fit. Its results
    /// are taken to be among the old ones.
    #[inline(always)]
    pub(crate) fn rebuild(&mut self, inst: Inst, new: &NewInst<'_>) {
        let (first_access, access_count) = self.gather_accesses(new.memory);
        let data = &mut self.insts[inst.index()];
        let count = new.operands.len();
        if count > data.operand_count as usize {
            if self.spare.len() < count {
                self.spare = make_room(&mut self.operands, count);
            }
            data.first_operand = self.spare.start as u32;
            self.spare.start += count;
        }
        self.operands[data.first_operand as usize..][..count].copy_from_slice(new.operands);
        (data.opcode, data.flags, data.pristine) = (new.opcode, new.flags, false);
        data.operand_count = count as u32;
        (data.first_access, data.access_count) = (first_access, access_count);
    }

    #[inline]
    pub(super) fn note_defs(&mut self, inst: Inst) {
        let data = &self.insts[inst.index()];
        for operand in &self.operands[data.first_operand as usize..][..data.operand_count as usize]
        {
            match operand {
                Operand::Reg(reg, mode) if mode.is_def() => {
                    if let Some(data) = self.regs.get_mut(reg.index()) {
                        data.def = inst.0;
                    }
                }
                Operand::PhysReg(_, mode) if mode.is_def() => {}
                _ => break,
            }
        }
    }

    /// Puts `inst` into `block`, before `next` or else at the end.
    #[inline]
    pub(crate) fn link(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        let before = match next {
            Some(next) => &mut self.insts[next.index()].prev,
            None => &mut self.blocks[block.index()].last,
        };
        let prev = std::mem::replace(before, inst.0);
        match self.insts.get_mut(prev as usize) {
            Some(prev) => prev.next = inst.0,
            None => self.blocks[block.index()].first = inst.0,
        }
        let data = &mut self.insts[inst.index()];
        (data.prev, data.next, data.block) = (prev, next.map_or(NONE, |next| next.0), block.0);
    }

    /// Takes `inst` out of its block. It keeps its operands and its own links, and stays the
    /// recorded definition of its results, from which debug values are salvaged.
    #[inline]
    pub(crate) fn unlink(&mut self, inst: Inst) {
        let data = &mut self.insts[inst.index()];
        let (prev, next, block) = (data.prev, data.next, std::mem::replace(&mut data.block, NONE));
        if block == NONE {
            return;
        }
        match self.insts.get_mut(prev as usize) {
            Some(prev) => prev.next = next,
            None => self.blocks[block as usize].first = next,
        }
        match self.insts.get_mut(next as usize) {
            Some(next) => next.prev = prev,
            None => self.blocks[block as usize].last = prev,
        }
    }

    /// A pass moves uses past each other, and `killed` is only a hint.
    pub(crate) fn drop_kills(&mut self) {
        if !std::mem::take(&mut self.has_kills) {
            return;
        }
        for operand in &mut self.operands {
            if let Operand::Reg(_, mode) = operand {
                mode.flags = mode.flags.without(RegFlags::KILL);
            }
        }
    }

    /// Whether `inst` is in a block.
    #[inline]
    pub(crate) fn is_linked(&self, inst: Inst) -> bool {
        self.insts[inst.index()].block != NONE
    }

    #[inline]
    pub(crate) fn operand_list_mut(&mut self, inst: Inst) -> &mut [Operand] {
        let data = &self.insts[inst.index()];
        &mut self.operands[data.first_operand as usize..][..data.operand_count as usize]
    }

    #[inline]
    pub(crate) fn access_list(&self, inst: Inst) -> &[Access] {
        let data = &self.insts[inst.index()];
        &self.accesses[data.first_access as usize..][..data.access_count.into()]
    }

    /// The start and length of a run of accesses that holds all of `memory`.
    #[inline(always)]
    fn gather_accesses(&mut self, memory: &[Memory]) -> (u32, u8) {
        match *memory {
            [] => (0, 0),
            [Memory::Of(inst)] => {
                let data = &self.insts[inst.index()];
                (data.first_access, data.access_count)
            }
            _ => self.copy_accesses(memory),
        }
    }

    fn copy_accesses(&mut self, memory: &[Memory]) -> (u32, u8) {
        let start = self.accesses.len();
        let mut complete = true;
        for &source in memory {
            let access = match source {
                Memory::Of(inst) => {
                    let InstData { first_access, access_count, .. } = self.insts[inst.index()];
                    let first = first_access as usize;
                    self.accesses.extend_from_within(first..first + usize::from(access_count));
                    continue;
                }
                Memory::Moved(inst, by, ty) => self.moved_access(inst, 0, by, ty),
                Memory::Part(inst, index, by, ty) => self.moved_access(inst, index, by, ty),
                Memory::Got(ty) => Some(self.constant_load(ty, "got")),
                Memory::ConstantPool(ty) => Some(self.constant_load(ty, "constant-pool")),
                Memory::JumpTable(ty) => Some(self.constant_load(ty, "jump-table")),
                _ => None,
            };
            complete &= access.is_some();
            self.accesses.extend(access);
        }
        // An instruction without accesses is taken to touch anything; one with some is not.
        if !complete || self.accesses.len() - start > MAX_MEMORY_OPERANDS {
            self.accesses.truncate(start);
        }
        (start as u32, (self.accesses.len() - start) as u8)
    }

    fn constant_load(&mut self, ty: Type, from: &str) -> Access {
        let start = self.text.len();
        let _ = write!(self.text, "(dereferenceable invariant load ({ty}) from {from})");
        let mut facts = MemAccess::new(ty);
        (facts.align_log2, facts.invariant) = (AccessParts::natural_align_log2(ty), true);
        Access { facts, text: Span::new(start, self.text.len()) }
    }

    fn moved_access(&mut self, inst: Inst, index: u8, by: i64, ty: Type) -> Option<Access> {
        let mut cursor =
            Cursor::within(&self.text, self.access_list(inst).get(usize::from(index))?.text);
        let parts = AccessParts::read(&mut cursor, &self.module).ok()?.moved(by, ty);
        let text = parts.text(&self.text);
        Some(Access { facts: parts.facts, text: self.add_text(&text) })
    }
}

/// Adds spare operands, at least `count`.
#[cold]
fn make_room(operands: &mut Vec<Operand>, count: usize) -> Range<usize> {
    const AT_ONCE: usize = 48;
    let start = operands.len();
    operands.resize(start + count.max(AT_ONCE), Operand::Opaque(0));
    start..operands.len()
}
