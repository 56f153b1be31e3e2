//! Takes what gimli writes, with its relocations, into sections.

use super::sections::{Place, SectionId};
use super::{Fixup, Image, Target};
use crate::{EmitError, Patch, Route};
use gimli::LittleEndian;
use gimli::write::{Address, EndianVec, RelocateWriter, Relocation, RelocationTarget};

#[derive(Clone)]
pub(super) struct Relocating {
    bytes: EndianVec<LittleEndian>,
    list: Vec<Relocation>,
}

impl Relocating {
    pub(super) fn new() -> Relocating {
        Relocating { bytes: EndianVec::new(LittleEndian), list: Vec::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes.slice().is_empty()
    }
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

/// To gimli, the symbol of an address is the number of its section.
impl From<Place> for Address {
    fn from(place: Place) -> Address {
        Address::Symbol { symbol: place.section.0, addend: place.offset as i64 }
    }
}

impl From<gimli::write::Error> for EmitError {
    fn from(error: gimli::write::Error) -> EmitError {
        EmitError::Object(error.to_string())
    }
}

impl Image<'_> {
    /// Fills an empty section. `others` are those of DWARF's that it may refer to.
    pub(super) fn add_dwarf(
        &mut self,
        section: SectionId,
        align_log2: u8,
        written: &Relocating,
        others: &[(gimli::SectionId, SectionId)],
    ) -> Result<(), EmitError> {
        let (records, word) = (&self.machine.records, self.machine.word());
        let fail = |why: &str| EmitError::Object(format!("a section of DWARF's {why}"));
        let placed = self.sections.append(section, written.bytes.slice(), 0, align_log2, 0);
        placed.ok_or_else(|| fail("is larger than 2 GB"))?;
        for &Relocation { offset, size, target, addend, eh_pe } in &written.list {
            let to = match target {
                RelocationTarget::Symbol(number) => Some(SectionId(number)),
                RelocationTarget::Section(id) => others.iter().find(|it| it.0 == id).map(|it| it.1),
            };
            let (elf_type, patch) = match eh_pe {
                Some(_) => (records.elf_distance, Patch::Distance(4)),
                None if u32::from(size) == word => (records.elf_address, Patch::Unsigned(size)),
                None => (records.elf_offset, Patch::Unsigned(size)),
            };
            let to = Target::Section(to.ok_or_else(|| fail("refers to one that is empty"))?);
            let fixup =
                Fixup { offset: offset as u64, elf_type, to, addend, route: Route::Direct, patch };
            self.add_fixup(section, fixup);
        }
        Ok(())
    }
}
