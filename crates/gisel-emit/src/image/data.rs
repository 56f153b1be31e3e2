//! A unit's variables and constants, the addresses in them, and its constructors.

use super::sections::{Kind, Place, TOO_LARGE};
use super::{Fixup, Image, SymbolId, Target};
use crate::{EmitError, Patch, Route};
use gisel_ir::unit::{Address, Data, Definition, Item, ItemId, Linkage, Relocation};

impl Image<'_> {
    pub(super) fn add_data(&mut self, id: ItemId, data: &Data) -> Result<(), EmitError> {
        let item = &self.unit[id];
        let section = self.sections.for_data(item, data)?;
        // What is empty still has an address of its own, but for a marker in a section with a name.
        let size = data.size.max(item.section.is_none().into());
        let place = self.sections.append(section, &data.bytes, size, item.facts.align_log2, 0);
        let symbol = &mut self.symbols[id.index()];
        symbol.place = Some(place.ok_or_else(|| EmitError::symbol(item.name(), TOO_LARGE))?);
        symbol.size = data.size;
        Ok(())
    }

    /// Every definition has its place by now.
    pub(super) fn add_data_relocations(&mut self) -> Result<(), EmitError> {
        for (id, item) in self.unit.items() {
            let (Definition::Data(data), Some(start)) =
                (&item.definition, self.symbols[id.index()].place)
            else {
                continue;
            };
            for relocation in &data.relocations {
                if relocation.offset.saturating_add(relocation.width.into()) > data.size {
                    return Err(EmitError::symbol(item.name(), "has an address past its end"));
                }
                let place = Place { offset: start.offset + relocation.offset, ..start };
                self.add_address(item, place, relocation)?;
            }
        }
        Ok(())
    }

    fn place_of(&self, address: Address) -> Result<Option<Place>, EmitError> {
        let (id, offset) = match address {
            Address::Item(id) => (id, 0),
            Address::Block(id, label) => (id, self.offset_of(id, label)?),
        };
        let start = self.symbols[id.index()].place;
        Ok(start.map(|it| Place { offset: it.offset + u64::from(offset), ..it }))
    }

    fn add_address(&mut self, owner: &Item, at: Place, it: &Relocation) -> Result<(), EmitError> {
        let (records, fail) =
            (&self.machine.records, |fault| EmitError::symbol(owner.name(), fault));
        let place = self.place_of(it.to)?;
        let (to, addend) = match (it.to, place) {
            (Address::Block(..), Some(place)) => {
                (Target::Section(place.section), it.addend.wrapping_add_unsigned(place.offset))
            }
            (Address::Item(id) | Address::Block(id, _), _) => {
                if self.unit[id].facts.tls.is_some() {
                    return Err(fail("holds the address of a thread-local variable"));
                }
                (Target::Symbol(SymbolId(id.index())), it.addend)
            }
        };
        let minus = it.minus.map(|minus| self.place_of(minus)).transpose()?;
        // A linker may take another unit's definition of a symbol, or merge a string with others.
        let is_settled = [it.to].into_iter().chain(it.minus).all(|address| match address {
            Address::Item(id) => {
                self.unit[id].facts.function
                    && matches!(self.unit[id].linkage, Linkage::Private | Linkage::Internal)
            }
            Address::Block(..) => true,
        });
        let (elf_type, addend, patch) = match (minus, place) {
            (None, ..) if u32::from(it.width) == self.machine.word() => {
                (records.elf_address, addend, Patch::Unsigned(it.width))
            }
            (Some(Some(minus)), Some(place)) if minus.section == place.section && is_settled => {
                let distance = it.addend.wrapping_add(place.offset as i64 - minus.offset as i64);
                let bytes = &mut self.sections[at.section].bytes[at.offset as usize..];
                return put_signed(bytes, it.width, distance)
                    .ok_or(fail("has no room for a distance"));
            }
            (Some(Some(minus)), ..) if minus.section == at.section && it.width == 4 => {
                let addend = addend.wrapping_add(at.offset as i64 - minus.offset as i64);
                (records.elf_distance, addend, Patch::Distance(4))
            }
            _ => {
                return Err(fail(
                    "holds an address or a distance for which there is no relocation",
                ));
            }
        };
        let fixup = Fixup { offset: at.offset, elf_type, to, addend, route: Route::Direct, patch };
        self.add_fixup(at.section, fixup);
        Ok(())
    }

    pub(super) fn add_initializers(&mut self) -> Result<(), EmitError> {
        let (unit, width) = (self.unit, self.machine.word() as u8);
        for (kind, list) in
            [(Kind::Constructors, &unit.constructors), (Kind::Destructors, &unit.destructors)]
        {
            for it in list {
                let (item, group) =
                    (&unit[it.function], it.associated.and_then(|id| unit[id].comdat));
                let section = self.sections.for_initializer(kind, it.priority, group);
                let place =
                    self.sections.append(section, &[], width.into(), width.ilog2() as u8, 0);
                let place = place.ok_or_else(|| EmitError::symbol(item.name(), TOO_LARGE))?;
                let address =
                    Relocation { offset: 0, width, to: it.function.into(), addend: 0, minus: None };
                self.add_address(item, place, &address)?;
            }
        }
        Ok(())
    }
}

/// Writes a number of `width` bytes at the start of `bytes`, if it fits.
pub(super) fn put_signed(bytes: &mut [u8], width: u8, value: i64) -> Option<()> {
    let spare = 64_u32.checked_sub(u32::from(width) * 8).filter(|&spare| spare < 64)?;
    (value << spare >> spare == value).then_some(())?;
    bytes.get_mut(..width.into())?.copy_from_slice(&value.to_le_bytes()[..width.into()]);
    Some(())
}
