//! The changes from which passes are made: building, linking and unlinking instructions.

use super::{Access, Function, InstData, NONE, RegData};
use crate::limits::MAX_MEMORY_OPERANDS;
use crate::names::Home;
use crate::read::AccessParts;
use crate::text::{Cursor, Span};
use gisel_vm::{Block, Inst, MemAccess, Memory, NewInst, Operand, Reg, RegFlags, Type};
use std::fmt::Write;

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
        self.note_defs(inst, new.operands);
        inst
    }

    /// Turns `inst` into `new` where it stands, in the room of its operands if they fit.
    #[inline(always)]
    pub(crate) fn rebuild(&mut self, inst: Inst, new: &NewInst<'_>) {
        let (first_access, access_count) = self.gather_accesses(new.memory);
        let data = &mut self.insts[inst.index()];
        let count = new.operands.len();
        if count <= data.operand_count as usize {
            let room = &mut self.operands[data.first_operand as usize..][..count];
            // Most instructions have few operands, for which a call of memcpy is slow.
            match (room, new.operands) {
                ([a], [x]) => *a = *x,
                ([a, b], [x, y]) => (*a, *b) = (*x, *y),
                ([a, b, c], [x, y, z]) => (*a, *b, *c) = (*x, *y, *z),
                (room, operands) => room.copy_from_slice(operands),
            }
        } else {
            data.first_operand = self.operands.len() as u32;
            match <&[Operand; 3]>::try_from(new.operands) {
                Ok(three) => self.operands.extend_from_slice(three),
                Err(_) => self.operands.extend_from_slice(new.operands),
            }
        }
        (data.opcode, data.flags, data.pristine) = (new.opcode, new.flags, false);
        data.operand_count = count as u32;
        (data.first_access, data.access_count) = (first_access, access_count);
        self.note_defs(inst, new.operands);
    }

    #[inline]
    fn note_defs(&mut self, inst: Inst, operands: &[Operand]) {
        for operand in operands.iter().take_while(|operand| operand.is_def()) {
            if let Some(data) = operand.reg().and_then(|reg| self.regs.get_mut(reg.index())) {
                data.def = inst.0;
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
        let Some(block) = self.blocks.get_mut(block as usize) else { return };
        *self.insts.get_mut(prev as usize).map_or(&mut block.first, |prev| &mut prev.next) = next;
        *self.insts.get_mut(next as usize).map_or(&mut block.last, |next| &mut next.prev) = prev;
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
                Memory::Moved(inst, by, ty) => self.moved_access(inst, by, ty),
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

    fn moved_access(&mut self, inst: Inst, by: i64, ty: Type) -> Option<Access> {
        let mut cursor = Cursor::within(&self.text, self.access_list(inst).first()?.text);
        let parts = AccessParts::read(&mut cursor, &self.module).ok()?.moved(by, ty);
        let text = parts.text(&self.text);
        Some(Access { facts: parts.facts, text: self.add_text(&text) })
    }
}
