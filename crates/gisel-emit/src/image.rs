//! A unit's code and data in sections, with symbols and relocations: what an object file and executable
//! memory have in common.

mod data;
mod dwarf;
mod elf;
mod lines;
mod link;
#[allow(unsafe_code, reason = "it makes memory executable")]
mod memory;
mod sections;
mod unwind;

pub use link::FlatImage;
pub use memory::{Executable, process_symbol};

use crate::machine::Machine;
use crate::{Code, EmitError, Patch, Referent, Relocation, Route};
use gisel_ir::Name;
use gisel_ir::unit::{Definition, Item, ItemId, Label, Unit};
use rustc_hash::FxHashMap;
use sections::{Kind, Place, SectionId, Sections};

pub(crate) struct Image<'a> {
    machine: &'a Machine,
    unit: &'a Unit,
    sections: Sections,
    /// The unit's items, and then the names that code imports besides.
    symbols: Vec<Symbol<'a>>,
    imports: FxHashMap<&'a str, SymbolId>,
    /// For each item that is a function.
    code: Vec<Option<&'a Code>>,
}

/// A place in `Image::symbols`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct SymbolId(usize);

struct Symbol<'a> {
    name: &'a str,
    item: Option<&'a Item>,
    /// `None` for one that is imported or common.
    place: Option<Place>,
    size: u64,
    is_named: bool,
    /// See [`Image::word_for`].
    word: Option<Place>,
}

/// A relocation in a section.
#[derive(Clone, Copy, Debug)]
struct Fixup {
    offset: u64,
    elf_type: u32,
    to: Target,
    addend: i64,
    route: Route,
    patch: Patch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    Symbol(SymbolId),
    Section(SectionId),
    /// See [`Referent::Pair`].
    Pair,
}

impl<'a> Image<'a> {
    pub(crate) fn new(
        machine: &'a Machine,
        unit: &'a Unit,
        all_code: &'a [Code],
    ) -> Result<Image<'a>, EmitError> {
        let symbol = |(_, item): (ItemId, &'a Item)| Symbol {
            name: item.name(),
            item: Some(item),
            place: None,
            size: 0,
            is_named: false,
            word: None,
        };
        let mut image = Image {
            machine,
            unit,
            sections: Sections::default(),
            symbols: unit.items().map(symbol).collect(),
            imports: FxHashMap::default(),
            code: vec![None; unit.items().len()],
        };
        for code in all_code {
            let id =
                unit.find(&code.name).filter(|&id| unit[id].definition == Definition::Function);
            let id = id.ok_or_else(|| {
                EmitError::symbol(&code.name, "is no function that the unit defines")
            })?;
            if image.code[id.index()].replace(code).is_some() {
                return Err(EmitError::symbol(&code.name, "has code twice"));
            }
        }
        for (id, item) in unit.items() {
            if item.name().is_empty() || item.name().contains('\0') {
                return Err(EmitError::symbol(item.name(), "cannot be the name of a symbol"));
            }
            if item.facts.align_log2 > 31 {
                return Err(EmitError::symbol(item.name(), "is aligned to over 2 GB"));
            }
            match &item.definition {
                Definition::Function => image.add_function(id)?,
                Definition::Data(data) => image.add_data(id, data)?,
                Definition::Common(size) => image.symbols[id.index()].size = *size,
                Definition::Imported | Definition::Alias { .. } => {}
            }
        }
        image.add_aliases()?;
        image.add_data_relocations()?;
        image.add_initializers()?;
        image.add_unwind_tables()?;
        Ok(image)
    }

    fn add_function(&mut self, id: ItemId) -> Result<(), EmitError> {
        let (item, records) = (&self.unit[id], &self.machine.records);
        let code =
            self.code[id.index()].ok_or_else(|| EmitError::symbol(item.name(), "has no code"))?;
        let section = self.sections.for_function(item)?;
        let align_log2 = item.facts.align_log2.max(records.function_align_log2);
        // An empty function still has an address of its own.
        let size = code.text.len().max(1) as u64;
        let text = self.sections.append(section, &code.text, size, align_log2, records.padding);
        let text = text.ok_or_else(|| EmitError::symbol(item.name(), sections::TOO_LARGE))?;
        let data = match code.data.len() as u64 {
            0 => text,
            size => {
                let section = self.sections.for_data_of_function(item)?;
                let place =
                    self.sections.append(section, &code.data, size, code.data_align_log2, 0);
                place.ok_or_else(|| EmitError::symbol(item.name(), sections::TOO_LARGE))?
            }
        };
        let symbol = &mut self.symbols[id.index()];
        (symbol.place, symbol.size) = (Some(text), code.text.len() as u64);

        let names: Vec<_> = code.names.iter().map(|name| self.symbol_named(name)).collect();
        for (start, relocations) in [(text, &code.relocations), (data, &code.data_relocations)] {
            for &Relocation { offset, elf_type, to, addend, route, patch } in relocations {
                let within = |place: Place, offset: u32| {
                    (Target::Section(place.section), place.offset as i64 + i64::from(offset))
                };
                let (to, base) = match to {
                    Referent::Name(at) => (Target::Symbol(names[at as usize]), 0),
                    Referent::Text => within(text, 0),
                    Referent::Block(label) => within(text, self.offset_of(id, label)?),
                    Referent::Data => within(data, 0),
                    Referent::Pair => (Target::Pair, 0),
                };
                let (offset, addend) = (start.offset + u64::from(offset), base + addend);
                self.add_fixup(start.section, Fixup { offset, elf_type, to, addend, route, patch });
            }
        }
        Ok(())
    }

    /// The offset of a block in its function.
    fn offset_of(&self, function: ItemId, label: Label) -> Result<u32, EmitError> {
        let labels = self.code[function.index()].map_or(&[][..], |code| &code.labels);
        let at = labels.binary_search_by_key(&label, |it| it.0);
        let unknown =
            |_| EmitError::symbol(self.unit[function].name(), "lacks a block that is named");
        at.map(|at| labels[at].1).map_err(unknown)
    }

    fn symbol_named(&mut self, name: &'a Name) -> SymbolId {
        if let Some(id) = self.unit.find(name) {
            return SymbolId(id.index());
        }
        *self.imports.entry(name).or_insert_with(|| {
            self.symbols.push(Symbol {
                name,
                item: None,
                place: None,
                size: 0,
                is_named: false,
                word: None,
            });
            SymbolId(self.symbols.len() - 1)
        })
    }

    fn add_fixup(&mut self, section: SectionId, fixup: Fixup) {
        if let Target::Symbol(SymbolId(at)) = fixup.to {
            self.symbols[at].is_named = true;
        }
        self.sections[section].fixups.push(fixup);
    }

    fn add_aliases(&mut self) -> Result<(), EmitError> {
        for (id, item) in self.unit.items() {
            let Definition::Alias { of, offset } = item.definition else { continue };
            let Symbol { place, size, .. } = self.symbols[of.index()];
            let place = place
                .and_then(|it| Some(Place { offset: it.offset.checked_add_signed(offset)?, ..it }));
            let fault = "is an alias of nothing that the unit defines";
            let alias = &mut self.symbols[id.index()];
            alias.place = Some(place.ok_or_else(|| EmitError::symbol(item.name(), fault))?);
            alias.size = item.facts.size.unwrap_or(size.saturating_sub(offset.unsigned_abs()));
        }
        Ok(())
    }

    /// A constant word that holds the address of a symbol.
    fn word_for(&mut self, id: SymbolId) -> Option<Place> {
        if self.symbols[id.0].word.is_none() {
            let (section, bytes) =
                (self.sections.usual(Kind::Relocated), self.machine.word() as u8);
            let word = self.sections.append(section, &[], bytes.into(), bytes.ilog2() as u8, 0)?;
            let (offset, elf_type) = (word.offset, self.machine.records.elf_address);
            let (to, route, patch) = (Target::Symbol(id), Route::Direct, Patch::Unsigned(bytes));
            self.add_fixup(section, Fixup { offset, elf_type, to, addend: 0, route, patch });
            self.symbols[id.0].word = Some(word);
        }
        self.symbols[id.0].word
    }

    /// The code of each function, with its place.
    fn functions(&self) -> impl Iterator<Item = (&'a Code, Place)> {
        self.code.iter().zip(&self.symbols).filter_map(|(code, symbol)| code.zip(symbol.place))
    }
}
