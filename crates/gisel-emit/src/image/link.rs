//! Gives an image addresses, and fills in its relocations.
//!
//! The result is one run of bytes, so that all its parts are near each other: code, then constants, then
//! variables. A symbol of the host may lie anywhere, so code finds its address in a word among the
//! constants, and calls it through a jump that reads that word if it is too far away.

use super::data::put_signed;
use super::sections::{Kind, Place, SectionId};
use super::{Fixup, Image, SymbolId, Target};
use crate::assembler::{Assembler, Flags};
use crate::{Arg, EmitError, Encoded, Patch, Referent, Route, Trap};
use gisel_bytecode::emission::{Mnemonic, Request};
use gisel_ir::unit::{Data, Definition, Linkage};
use gisel_ir::{Name, TargetFlags};
use rustc_hash::FxHashMap;
use std::{fmt, ops::Range};

/// A unit that is ready to run at one address, on a machine without a linker.
pub struct FlatImage {
    bytes: Vec<u8>,
    directory: Directory,
}

impl FlatImage {
    /// What the machine must have from that address on: code, constants and then variables, with their zeros.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The address of a function or of data that the unit defines.
    pub fn address(&self, name: &str) -> Option<u64> {
        self.directory.symbols.get(name).copied()
    }

    /// The trap at this address, with the name of its function.
    pub fn trap_at(&self, address: u64) -> Option<(&str, Trap)> {
        self.directory.trap_at(address)
    }

    /// The unit's constructors, in the order in which they are to be called.
    pub fn constructors(&self) -> &[u64] {
        &self.directory.constructors
    }

    /// Its destructors, likewise.
    pub fn destructors(&self) -> &[u64] {
        &self.directory.destructors
    }
}

impl fmt::Debug for FlatImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FlatImage({} bytes)", self.bytes.len())
    }
}

/// The addresses that a host asks for.
pub(super) struct Directory {
    pub(super) symbols: FxHashMap<Name, u64>,
    /// In rising order, each with its function.
    traps: Vec<(u64, Name, Trap)>,
    pub(super) constructors: Vec<u64>,
    pub(super) destructors: Vec<u64>,
}

impl Directory {
    pub(super) fn trap_at(&self, address: u64) -> Option<(&str, Trap)> {
        let at = self.traps.binary_search_by_key(&address, |it| it.0).ok()?;
        Some((&self.traps[at].1, self.traps[at].2))
    }
}

/// What is known of each of the image's symbols as it is linked.
#[derive(Clone, Copy, Default)]
pub(super) struct Binding {
    address: i64,
    /// The jump through the word that holds its address.
    jump: Option<Place>,
}

pub(super) struct Layout {
    /// The offset of each section.
    pub(super) starts: Vec<usize>,
    /// The pages of the code, of the constants and of the variables.
    pub(super) parts: [Range<usize>; 3],
    pub(super) align: usize,
}

impl Image<'_> {
    pub(crate) fn link(
        mut self,
        address: u64,
        host: &mut dyn FnMut(&str) -> Option<u64>,
    ) -> Result<FlatImage, EmitError> {
        let (bindings, layout) = (self.bind(host)?, self.lay_out(1));
        let skipped = (address.wrapping_neg() % layout.align as u64) as usize;
        let size = skipped + layout.parts[2].end;
        if u128::from(address) + size as u128 > 1 << (8 * self.machine.word()) {
            return Err(EmitError::AddressSpace { address, size: size as u64 });
        }
        let (mut bytes, start) = (vec![0; size], address.wrapping_add(skipped as u64));
        let directory = self.write(bindings, &layout, start, &mut bytes[skipped..])?;
        Ok(FlatImage { bytes, directory })
    }

    /// Fills `bytes`, which are zeros and will be at the address `base`.
    pub(super) fn write(
        &self,
        mut bindings: Vec<Binding>,
        Layout { starts, .. }: &Layout,
        base: u64,
        bytes: &mut [u8],
    ) -> Result<Directory, EmitError> {
        let address_of =
            |place: Place| base.wrapping_add(starts[place.section.0] as u64 + place.offset) as i64;
        for (binding, symbol) in bindings.iter_mut().zip(&self.symbols) {
            symbol.place.into_iter().for_each(|place| binding.address = address_of(place));
        }
        for (id, section) in (0..).map(SectionId).zip(&self.sections.list) {
            let bytes = &mut bytes[starts[id.0]..][..section.bytes.len()];
            bytes.copy_from_slice(&section.bytes);
            for fixup in &section.fixups {
                self.patch(id, fixup, bytes, &bindings, &address_of)?;
            }
        }
        Ok(self.directory(&|place| address_of(place) as u64))
    }

    /// Asks the host for each import that is needed, and gives each common symbol its room.
    pub(super) fn bind(
        &mut self,
        host: &mut dyn FnMut(&str) -> Option<u64>,
    ) -> Result<Vec<Binding>, EmitError> {
        for (id, item) in self.unit.items() {
            if item.facts.tls.is_some()
                && (self.symbols[id.index()].is_named || item.definition != Definition::Imported)
            {
                return Err(EmitError::symbol(
                    item.name(),
                    "is thread-local, which needs a linker",
                ));
            }
            let mut initializers = self.unit.constructors.iter().chain(&self.unit.destructors);
            let section = self.symbols[id.index()].place.map(|it| self.sections[it.section].kind);
            if matches!(
                section,
                Some(Kind::Constructors | Kind::Destructors | Kind::Preinitializers)
            ) || item.definition == Definition::Imported
                && initializers.any(|it| it.function == id)
            {
                let fault = "is to run at the start or the end, and is no function of the unit's";
                return Err(EmitError::symbol(item.name(), fault));
            }
            if let Definition::Common(size) = item.definition {
                self.add_data(id, &Data::zeroed(size))?;
            }
        }
        let bind = |symbol: &super::Symbol<'_>| {
            if symbol.place.is_some() || !symbol.is_named {
                return Ok(Binding::default());
            }
            let is_weak = symbol.item.is_some_and(|item| item.linkage == Linkage::Weak);
            let address = host(symbol.name).or(is_weak.then_some(0));
            let address = address.ok_or_else(|| {
                EmitError::symbol(symbol.name, "is imported, and the host does not supply it")
            })?;
            Ok(Binding { address: address as i64, ..Binding::default() })
        };
        let mut bindings = self.symbols.iter().map(bind).collect::<Result<Vec<_>, EmitError>>()?;
        self.add_indirections(&mut bindings);
        Ok(bindings)
    }

    /// Adds the words and the jumps that relocations may go through.
    fn add_indirections(&mut self, bindings: &mut [Binding]) {
        let fixups = self.sections.list.iter().flat_map(|section| &section.fixups);
        let wanted = fixups.filter_map(|fixup| match (fixup.to, fixup.route) {
            (Target::Symbol(id), Route::Got) => Some((id, false)),
            (Target::Symbol(id), Route::Call) if self.symbols[id.0].place.is_none() => {
                Some((id, true))
            }
            _ => None,
        });
        for (id, is_called) in wanted.collect::<Vec<_>>() {
            self.word_for(id);
            let binding = &mut bindings[id.0];
            if is_called && binding.jump.is_none() {
                binding.jump = self.add_jump(id);
            }
        }
    }

    fn add_jump(&mut self, to: SymbolId) -> Option<Place> {
        let (mut jump, mut names) = (Encoded::default(), Vec::new());
        let symbol = Arg::Symbol { to: Referent::Name(0), addend: 0, flags: TargetFlags::NONE };
        let request = Mnemonic::Request { request: Request::FarJump };
        Assembler::new(self.machine, &mut jump, &mut names)
            .try_emit(request, &[symbol], Flags::Dead)
            .ok()?;
        let (section, records) = (self.sections.usual(Kind::Text), &self.machine.records);
        let place = self.sections.append(
            section,
            &jump.bytes,
            0,
            records.function_align_log2,
            records.padding,
        )?;
        self.sections[section].fixups.extend(jump.relocations.iter().map(|it| Fixup {
            offset: place.offset + u64::from(it.offset),
            elf_type: it.elf_type,
            to: Target::Symbol(to),
            addend: it.addend,
            route: it.route,
            patch: it.patch,
        }));
        Some(place)
    }

    /// Each of the three parts fills whole pages of this size.
    pub(super) fn lay_out(&self, page: usize) -> Layout {
        let part_of = |kind| match kind {
            Kind::Text => 0,
            Kind::Data | Kind::Zeros => 2,
            _ => 1,
        };
        let sections = &self.sections.list;
        let (mut starts, mut end) = (vec![0; sections.len()], 0_usize);
        let parts = [0, 1, 2].map(|part| {
            let start = end;
            for (at, section) in sections.iter().enumerate().filter(|it| part_of(it.1.kind) == part)
            {
                starts[at] = end.next_multiple_of(1 << section.align_log2);
                end = starts[at] + section.size as usize;
            }
            end = end.next_multiple_of(page);
            start..end
        });
        Layout {
            starts,
            parts,
            align: sections.iter().map(|it| 1 << it.align_log2).fold(page, usize::max),
        }
    }

    /// `bytes` are those of `section`.
    fn patch(
        &self,
        section: SectionId,
        fixup: &Fixup,
        bytes: &mut [u8],
        bindings: &[Binding],
        address_of: &dyn Fn(Place) -> i64,
    ) -> Result<(), EmitError> {
        let (name, binding) = match fixup.to {
            Target::Symbol(id) => (self.symbols[id.0].name, bindings[id.0]),
            Target::Section(section) => {
                let address = address_of(Place { section, offset: 0 });
                (&*self.sections[section].name, Binding { address, ..Binding::default() })
            }
            Target::Pair => return Ok(()),
        };
        let (here, bytes) = (
            address_of(Place { section, offset: fixup.offset }),
            &mut bytes[fixup.offset as usize..],
        );
        let mut put = |address: i64| {
            let value = address.wrapping_add(fixup.addend);
            match fixup.patch {
                Patch::ByLinker => None,
                Patch::Nothing => Some(()),
                Patch::Unsigned(8) => put_signed(bytes, 8, value),
                Patch::Unsigned(4) => {
                    put_signed(bytes, 4, (u32::try_from(value).ok()? as i32).into())
                }
                Patch::Unsigned(_) => None,
                Patch::Signed(width) => put_signed(bytes, width, value),
                Patch::Distance(width) => put_signed(bytes, width, value.wrapping_sub(here)),
                Patch::Field(opcode, field, number) => {
                    self.machine.patch_field((opcode, field, number), [value, here], bytes)
                }
            }
        };
        let done = match fixup.route {
            Route::Direct => put(binding.address),
            Route::Got => match fixup.to {
                Target::Symbol(id) => {
                    self.symbols[id.0].word.and_then(|word| put(address_of(word)))
                }
                _ => None,
            },
            Route::Call => put(binding.address).or_else(|| put(address_of(binding.jump?))),
        };
        let fault = "is out of the code's reach; compile position-independent code, and do not call the symbol local";
        done.ok_or_else(|| EmitError::symbol(name, fault))
    }

    fn directory(&self, address_of: &dyn Fn(Place) -> u64) -> Directory {
        let defined =
            self.symbols.iter().filter_map(|it| Some((it.name.into(), address_of(it.place?))));
        let traps = self.functions().flat_map(|(code, place)| {
            code.traps.iter().map(move |&trap| {
                (address_of(place) + u64::from(trap.offset), code.name.clone(), trap)
            })
        });
        let mut traps: Vec<_> = traps.collect();
        traps.sort_by_key(|trap| trap.0);
        let lists = [&self.unit.constructors, &self.unit.destructors];
        let [constructors, mut destructors]: [Vec<_>; 2] = lists.map(|list| {
            let mut list = list.clone();
            list.sort_by_key(|it| it.priority);
            let places = list.iter().filter_map(|it| self.symbols[it.function.index()].place);
            places.map(address_of).collect()
        });
        destructors.reverse();
        Directory { symbols: defined.collect(), traps, constructors, destructors }
    }
}
