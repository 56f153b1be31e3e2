//! The section `.eh_frame`, by which debuggers, profilers and exceptions walk the stack.

use super::sections::{Kind, SectionId};
use super::{Fixup, Image, Target};
use crate::code::Unwind;
use crate::{EmitError, Patch, Route};
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec,
    FrameDescriptionEntry, FrameTable, RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{LittleEndian, Register};
use gisel_ir::PhysReg;

impl Image<'_> {
    /// There are none for a target whose registers have no numbers in DWARF.
    pub(super) fn add_unwind_tables(&mut self) -> Result<(), EmitError> {
        let Some(table) = self.frame_table().filter(|table| table.fde_count() > 0) else {
            return Ok(());
        };
        let mut out = EhFrame(Relocating { bytes: EndianVec::new(LittleEndian), list: Vec::new() });
        table.write_eh_frame(&mut out).map_err(|error| EmitError::Object(error.to_string()))?;
        let (section, bytes) = (self.sections.usual(Kind::Unwind), out.0.bytes.slice());
        let align_log2 = self.machine.word().ilog2() as u8;
        let placed = self.sections.append(section, bytes, 0, align_log2, 0);
        placed.ok_or_else(|| EmitError::Object("the unwind tables are larger than 2 GB".into()))?;
        for Relocation { offset, target, addend, .. } in out.0.list {
            let RelocationTarget::Symbol(text) = target else { continue };
            let (offset, to) = (offset as u64, Target::Section(SectionId(text)));
            let (elf_type, patch) = (self.machine.records.elf_distance, Patch::Distance(4));
            self.add_fixup(
                section,
                Fixup { offset, elf_type, to, addend, route: Route::Direct, patch },
            );
        }
        Ok(())
    }

    /// The symbols of its addresses are the numbers of sections.
    fn frame_table(&self) -> Option<FrameTable> {
        let (machine, records, word) =
            (self.machine, &self.machine.records, self.machine.word() as i32);
        let number = |reg: PhysReg| {
            let stated = machine.facts(reg).dwarf.or(machine.facts(machine.whole(reg)).dwarf);
            Some(Register(stated?.try_into().ok()?))
        };
        let stack_pointer =
            number(machine.target().description().conventions.first()?.stack_pointer)?;
        let return_address = number(records.return_address)?;
        let encoding = gimli::Encoding {
            address_size: word as u8,
            format: gimli::Format::Dwarf32,
            version: 1,
        };
        let mut common =
            CommonInformationEntry::new(encoding, 1, -word.min(4) as i8, return_address);
        common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        let depth = if records.calls_push { word } else { 0 };
        common.add_instruction(CallFrameInstruction::Cfa(stack_pointer, depth));
        if records.calls_push {
            common.add_instruction(CallFrameInstruction::Offset(return_address, -word));
        }
        let mut table = FrameTable::default();
        let common = table.add_cie(common);

        for (code, place) in self.functions().filter(|(code, _)| !code.text.is_empty()) {
            let start = Address::Symbol { symbol: place.section.0, addend: place.offset as i64 };
            let mut entry = FrameDescriptionEntry::new(start, code.text.len() as u32);
            let (mut base, mut remembered) = (stack_pointer, stack_pointer);
            for &(offset, change) in
                code.unwind.iter().filter(|it| (it.0 as usize) < code.text.len())
            {
                let instruction = match change {
                    Unwind::Frame(reg, depth) if number(reg)? == base => {
                        CallFrameInstruction::CfaOffset(depth)
                    }
                    Unwind::Frame(reg, depth) => {
                        base = number(reg)?;
                        CallFrameInstruction::Cfa(base, depth)
                    }
                    Unwind::Saved(reg, offset) => {
                        CallFrameInstruction::Offset(number(reg)?, offset)
                    }
                    Unwind::Remember => {
                        remembered = base;
                        CallFrameInstruction::RememberState
                    }
                    Unwind::Restore => {
                        base = remembered;
                        CallFrameInstruction::RestoreState
                    }
                };
                entry.add_instruction(offset, instruction);
            }
            table.add_fde(common, entry);
        }
        Some(table)
    }
}

struct Relocating {
    bytes: EndianVec<LittleEndian>,
    list: Vec<Relocation>,
}

impl RelocateWriter for Relocating {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.list.push(relocation);
    }
}
