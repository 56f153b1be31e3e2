//! The layout of a stack frame, and the code that makes and removes it.
//!
//! ```text
//!     arguments on the stack          the fixed objects with offsets from 0
//!   ─ the stack pointer at the call ─
//!     the return address, if calls push it
//!     fixed objects with negative offsets
//!     saved registers: the return address, the frame pointer, the others
//!     a gap, if the frame is over-aligned
//!     objects, the largest first
//!     spill slots
//!     arguments for calls, unless the stack pointer moves
//!   ─ the stack pointer after the prologue ─
//! ```
//!
//! What is small and often used is so nearest to the stack pointer, where offsets are short.

use crate::assembler::Flags;
use crate::body::Writer;
use crate::code::Unwind;
use crate::linear::{FrameNeeds, Linear, Slot};
use crate::machine::Machine;
use crate::{Arg, Cause};
use gisel_bytecode::emission::Request;
use gisel_ir::{Function, PhysReg, Symbol};
use regalloc2::{Edit, Output, PRegSet, SpillSlot};

/// A frame that is larger is touched page by page, so that it cannot jump over the stack's guard.
pub(crate) const PAGE: i64 = 4096;
/// Up to this size the stack pointer moves just once, and registers are saved after that.
const SMALL: i64 = 496;

/// A base register and an offset.
pub(crate) type Address = (PhysReg, i64);

pub(crate) struct Frame<'a> {
    machine: &'a Machine,
    function: &'a Function,
    needs: &'a FrameNeeds,
    stack_pointer: PhysReg,
    /// Each with its offset from the stack pointer at the call, falling.
    saved: Vec<(PhysReg, i64)>,
    /// Whether they are pushed.
    pushes: bool,
    /// How far the stack pointer is below that at the call: on entry, once registers are saved, and after
    /// the prologue, where an over-aligned frame adds to it.
    entry: i64,
    first: i64,
    pub(crate) size: i64,
    align: i64,
    /// How far the frame pointer is below it.
    frame_pointer: i64,
    /// From the stack pointer after the prologue.
    spills: i64,
    /// The same, by the place in the function's frame.
    objects: Vec<i64>,
}

fn round_up(bytes: i64, align: i64) -> i64 {
    bytes.saturating_add(align - 1) & -align
}

impl<'a> Frame<'a> {
    pub(crate) fn new(
        machine: &'a Machine,
        function: &'a Function,
        linear: &'a Linear,
        allocation: &Output,
    ) -> Result<Frame<'a>, Cause> {
        let (records, needs, word) = (&machine.records, &linear.needs, i64::from(machine.word()));
        let convention = &machine.target().description().conventions[needs.convention];
        let stack_align = 1 << convention.stack_align_log2;
        let entry = if records.calls_push { word } else { 0 };
        let fixed = function.frame().iter().filter_map(|object| object.fixed_offset);
        let reserved = fixed.fold(entry, |most, offset| most.max(offset.saturating_neg()));
        let reserved = round_up(reserved.min(i32::MAX.into()), word);

        let mut depth = reserved;
        let place = |reg| {
            let bytes = i64::from(machine.bytes_of(reg));
            depth = round_up(depth + bytes, bytes.min(stack_align));
            (reg, -depth)
        };
        let saved: Vec<_> = to_save(machine, linear, allocation).map(place).collect();
        let is_word =
            |reg| machine.home(reg).is_none_or(|it| it.class() == regalloc2::RegClass::Int);
        let pushes = machine.answers(Request::Push)
            && reserved == entry
            && saved.iter().all(|it| is_word(it.0));
        let frame_pointer = match saved.iter().find(|it| it.0 == records.frame_pointer) {
            Some(&(_, offset)) if !records.frame_pointer_at_entry => -offset,
            _ => reserved,
        };

        let slot_align = linear.slot_words.into_iter().max().unwrap_or(1) as i64 * word;
        let slot_align =
            if allocation.num_spillslots > 0 { slot_align.min(stack_align) } else { word };
        let spills = round_up(needs.outgoing as i64, slot_align);
        let mut top = spills + allocation.num_spillslots as i64 * word;
        let objects = place_objects(function, linear, &mut top);

        // Only a machine that pushes single words can leave its stack pointer less than aligned.
        let may_be_loose = pushes && !needs.has_calls && !needs.moves_stack_pointer;
        let align = slot_align.max(1 << needs.align_log2.min(31));
        let align =
            if may_be_loose && !needs.is_realigned { align } else { align.max(stack_align) };
        let size = match top == 0 && may_be_loose {
            true => depth,
            false => round_up(top.saturating_add(depth), align.min(stack_align)),
        };
        // An offset may be made as a page and a signed rest.
        if size.saturating_add(align).saturating_add(4096) > i32::MAX.into() {
            return Err(Cause::TooLarge("stack frame"));
        }
        let first = match pushes {
            true => depth,
            false if size <= SMALL => size,
            false => round_up(depth, stack_align).max(entry),
        };
        let stack_pointer = convention.stack_pointer;
        Ok(Frame {
            machine,
            function,
            needs,
            stack_pointer,
            saved,
            pushes,
            entry,
            first,
            size,
            align,
            frame_pointer,
            spills,
            objects,
        })
    }

    /// What lies so many bytes above the stack pointer after the prologue.
    fn local(&self, offset: i64) -> Address {
        let records = &self.machine.records;
        match (self.needs.has_base_pointer, self.needs.moves_stack_pointer) {
            (true, _) => (records.base_pointer, offset),
            (_, true) => (records.frame_pointer, offset - self.size + self.frame_pointer),
            _ => (self.stack_pointer, offset),
        }
    }

    fn is_unsteady(&self) -> bool {
        self.needs.is_realigned || self.needs.moves_stack_pointer
    }

    /// `symbol` is an object of the function's.
    pub(crate) fn object(&self, symbol: Symbol) -> Address {
        let at = place_of(self.function, symbol);
        let (base, offset) = match self.function.frame()[at].fixed_offset {
            None => self.local(self.objects[at]),
            Some(offset) if self.is_unsteady() => {
                (self.machine.records.frame_pointer, offset.saturating_add(self.frame_pointer))
            }
            Some(offset) => (self.stack_pointer, offset.saturating_add(self.size)),
        };
        (base, offset.saturating_add(symbol.offset))
    }

    pub(crate) fn spill_slot(&self, slot: SpillSlot) -> Address {
        self.local(self.spills + slot.index() as i64 * i64::from(self.machine.word()))
    }

    /// Moves the stack pointer down by way of `spare`, and touches each page.
    pub(crate) fn grow_stack(
        &self,
        out: &mut Writer<'_>,
        bytes: i64,
        spare: PhysReg,
        flags: Flags,
    ) -> Result<(), Cause> {
        out.add_offset(spare, (self.stack_pointer, bytes), flags)?;
        out.request(Request::SetStack, &[spare.into()], flags)
    }

    pub(crate) fn move_stack(
        &self,
        out: &mut Writer<'_>,
        bytes: i64,
        flags: Flags,
    ) -> Result<(), Cause> {
        out.add_offset(self.stack_pointer, (self.stack_pointer, bytes), flags)
    }

    /// Notes that the stack pointer is `depth` below that at the call.
    fn note_depth(&self, out: &mut Writer<'_>, depth: i64) {
        out.unwind(Unwind::Frame(self.stack_pointer, depth as i32));
    }

    pub(crate) fn prologue(&self, out: &mut Writer<'_>) -> Result<(), Cause> {
        let (records, sp, has_frame_pointer) =
            (&self.machine.records, self.stack_pointer, self.needs.has_frame_pointer);
        if self.pushes {
            for &(reg, offset) in &self.saved {
                out.request(Request::Push, &[reg.into()], Flags::Dead)?;
                self.note_depth(out, -offset);
            }
        } else if self.first > self.entry {
            self.move_stack(out, self.entry - self.first, Flags::Dead)?;
            self.note_depth(out, self.first);
            self.transfer(out, Request::SpillPair, Request::Spill)?;
        }
        self.saved.iter().for_each(|&(reg, offset)| out.unwind(Unwind::Saved(reg, offset as i32)));
        if has_frame_pointer {
            out.add_offset(
                records.frame_pointer,
                (sp, self.first - self.frame_pointer),
                Flags::Dead,
            )?;
            out.unwind(Unwind::Frame(records.frame_pointer, self.frame_pointer as i32));
        }

        let rest = self.size - self.first;
        if self.needs.is_realigned || rest >= PAGE {
            out.add_offset(records.scratch, (sp, -rest), Flags::Dead)?;
            if self.needs.is_realigned {
                out.request(
                    Request::AlignDown,
                    &[records.scratch.into(), self.align.into()],
                    Flags::Dead,
                )?;
            } else if !has_frame_pointer {
                out.unwind(Unwind::Frame(records.scratch, self.size as i32));
            }
            match rest + self.align > PAGE {
                true => out.request(Request::SetStack, &[records.scratch.into()], Flags::Dead)?,
                false => out.add_offset(sp, (records.scratch, 0), Flags::Dead)?,
            }
        } else {
            self.move_stack(out, -rest, Flags::Dead)?;
        }
        if rest > 0 && !has_frame_pointer {
            self.note_depth(out, self.size);
        }
        if self.needs.has_base_pointer {
            out.add_offset(records.base_pointer, (sp, 0), Flags::Dead)?;
        }
        Ok(())
    }

    /// Whether there is a prologue at all.
    pub(crate) fn is_empty(&self) -> bool {
        self.size == self.entry
    }

    pub(crate) fn epilogue(&self, out: &mut Writer<'_>) -> Result<(), Cause> {
        if self.is_unsteady() {
            let saves = (self.machine.records.frame_pointer, self.frame_pointer - self.first);
            out.add_offset(self.stack_pointer, saves, Flags::Dead)?;
        } else {
            self.move_stack(out, self.size - self.first, Flags::Dead)?;
        }
        if self.size > self.first || self.needs.has_frame_pointer {
            self.note_depth(out, self.first);
        }
        if self.pushes {
            for &(reg, offset) in self.saved.iter().rev() {
                out.request(Request::Pop, &[reg.into()], Flags::Dead)?;
                self.note_depth(out, -offset - i64::from(self.machine.word()));
            }
        } else if self.first > self.entry {
            self.transfer(out, Request::ReloadPair, Request::Reload)?;
            self.move_stack(out, self.first - self.entry, Flags::Dead)?;
            self.note_depth(out, self.entry);
        }
        Ok(())
    }

    /// Saves or restores the registers, two at a time where the target can.
    fn transfer(&self, out: &mut Writer<'_>, pair: Request, single: Request) -> Result<(), Cause> {
        let (mut rest, sp) = (&self.saved[..], self.stack_pointer);
        while let Some(&(reg, offset)) = rest.split_off_first() {
            if let Some(&(low, at)) = rest.first()
                && offset - at == self.machine.bytes_of(low).into()
                && out.try_request(
                    pair,
                    &[low.into(), reg.into(), sp.into(), Arg::Imm(at + self.first)],
                )
            {
                rest = &rest[1..];
            } else {
                out.access(single, reg, (sp, offset + self.first))?;
            }
        }
        Ok(())
    }
}

fn place_of(function: &Function, object: Symbol) -> usize {
    function.frame().partition_point(|it| it.symbol.id < object.id)
}

/// The registers that the function must give back as it found them, and does change.
fn to_save(
    machine: &Machine,
    linear: &Linear,
    allocation: &Output,
) -> impl Iterator<Item = PhysReg> {
    let (records, needs) = (&machine.records, &linear.needs);
    let moved_to = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
    let mut changed: PRegSet =
        allocation.allocs.iter().chain(moved_to).filter_map(|it| it.as_reg()).collect();
    changed.union_from(linear.own_clobbers);

    let saves_return_address = !records.calls_push
        && (needs.has_calls || needs.overwrites_return_address || needs.has_frame_pointer);
    let special = [
        (saves_return_address, records.return_address),
        (needs.has_frame_pointer, records.frame_pointer),
        (needs.has_base_pointer, records.base_pointer),
    ];
    let callee_saved = records.conventions[needs.convention].callee_saved.iter().copied();
    let others =
        callee_saved.filter(move |&it| machine.home(it).is_some_and(|it| changed.contains(it)));
    special.into_iter().filter(|it| it.0).map(|it| it.1).chain(others)
}

/// Places the objects that instructions name from `top` on, which it raises.
fn place_objects(function: &Function, linear: &Linear, top: &mut i64) -> Vec<i64> {
    let all = function.frame();
    let mut is_named = vec![false; all.len()];
    for slot in linear.slots.iter().filter(|_| !all.is_empty()) {
        if let Slot::Frame(symbol) = *slot {
            is_named[place_of(function, symbol)] = true;
        }
    }
    let mut order: Vec<_> =
        (0..all.len()).filter(|&at| is_named[at] && all[at].fixed_offset.is_none()).collect();
    // The stack protector's word lies above all that may be overrun.
    let guard = function.stack_guard();
    order.sort_by_key(|&at| (Some(all[at].symbol) == guard, all[at].size));
    let mut offsets = vec![0; all.len()];
    for at in order {
        offsets[at] = round_up(*top, 1 << all[at].align_log2.min(31));
        *top = offsets[at].saturating_add_unsigned(all[at].size.max(1));
    }
    offsets
}
