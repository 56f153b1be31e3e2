//! The section `.eh_frame`, by which debuggers, profilers and exceptions walk the stack.

use super::dwarf::Relocating;
use super::sections::{Kind, Place, TOO_LARGE};
use super::{Fixup, Image, Target};
use crate::code::Unwind;
use crate::exceptions::{Exceptions, THROUGH_WORD};
use crate::{Code, EmitError, Patch, Route};
use gimli::Register;
use gimli::write::{
    CallFrameInstruction, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable,
};
use gisel_ir::PhysReg;

/// A function's code and its place. With landing pads, also the word that holds the address of its
/// personality function, and its table for that.
type Described<'a> = (&'a Code, Place, Option<(Place, Place)>);

impl<'a> Image<'a> {
    /// There are none for a target whose registers have no numbers in DWARF.
    pub(super) fn add_unwind_tables(&mut self) -> Result<(), EmitError> {
        let mut functions = Vec::new();
        for (code, place) in Vec::from_iter(self.functions().filter(|it| !it.0.text.is_empty())) {
            let too_large = || EmitError::symbol(&code.name, TOO_LARGE);
            let tables =
                code.exceptions.as_ref().map(|it| self.add_exceptions(it).ok_or_else(too_large));
            functions.push((code, place, tables.transpose()?));
        }
        let Some(table) = self.frame_table(&functions).filter(|table| table.fde_count() > 0) else {
            let fault = "has landing pads, for which the target's registers need a `DwarfRegNum`";
            let lands = functions.iter().find(|it| it.2.is_some());
            return lands.map_or(Ok(()), |it| Err(EmitError::symbol(&it.0.name, fault)));
        };
        let mut written = EhFrame(Relocating::new());
        table.write_eh_frame(&mut written)?;
        let section = self.sections.usual(Kind::Unwind);
        self.add_dwarf(section, self.machine.word().ilog2() as u8, &written.0, &[])
    }

    fn add_exceptions(&mut self, exceptions: &'a Exceptions) -> Option<(Place, Place)> {
        let section = self.sections.usual(Kind::Exceptions);
        let table = self.sections.append(section, &exceptions.table, 0, 2, 0)?;
        for (offset, name) in &exceptions.types {
            let description = self.symbol_named(name);
            let word = self.word_for(description)?;
            self.add_fixup(
                section,
                Fixup {
                    offset: table.offset + u64::from(*offset),
                    elf_type: self.machine.records.elf_distance,
                    to: Target::Section(word.section),
                    addend: word.offset as i64,
                    route: Route::Direct,
                    patch: Patch::Distance(4),
                },
            );
        }
        let personality = self.symbol_named(&exceptions.personality);
        Some((self.word_for(personality)?, table))
    }

    fn frame_table(&self, functions: &[Described<'_>]) -> Option<FrameTable> {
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
        let plain = table.add_cie(common.clone());

        for &(code, place, exceptions) in functions {
            let mut entry = FrameDescriptionEntry::new(place.into(), code.text.len() as u32);
            let common = exceptions.map_or(plain, |(personality, own)| {
                let mut common = common.clone();
                common.personality = Some((THROUGH_WORD, personality.into()));
                (common.lsda_encoding, entry.lsda) =
                    (Some(common.fde_address_encoding), Some(own.into()));
                table.add_cie(common)
            });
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
