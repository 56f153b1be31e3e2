//! Puts an image in this process's memory, ready to run.
//!
//! It is one mapping, so that all its parts are near each other: code, then constants, then variables,
//! each on pages of its own. It is written while none of it is executable, and the code and the constants
//! are never writable again. A symbol of the host may lie anywhere, so code finds its address in a word
//! among the constants, and calls it through a jump that reads that word if it is too far away.

use super::data::put_signed;
use super::sections::{Kind, Place, SectionId};
use super::{Fixup, Image, SymbolId, Target};
use crate::assembler::{Assembler, Flags};
use crate::{Arg, EmitError, Encoded, Patch, Referent, Route, Trap};
use gisel_bytecode::emission::{Mnemonic, Request};
use gisel_ir::unit::{Data, Definition, Linkage};
use gisel_ir::{Name, TargetFlags};
use region::Protection;
use rustc_hash::FxHashMap;
use std::{fmt, ops::Range};

/// A unit in executable memory. Dropping it frees the memory, so nothing may then run or point there.
pub struct Executable {
    memory: region::Allocation,
    /// The offset of each definition.
    symbols: FxHashMap<Name, usize>,
    /// The offset of each trap, rising, with its function.
    traps: Vec<(usize, Name, Trap)>,
    /// The offsets of the functions that run at the start and at the end, in that order.
    initializers: [Vec<usize>; 2],
    /// The offset of the unwind tables, which the system knows of.
    unwind_tables: Option<usize>,
}

// SAFETY: it owns its mapping, and gives out only raw pointers to it.
unsafe impl Send for Executable {}
// SAFETY: as above.
unsafe impl Sync for Executable {}

impl Executable {
    fn at(&self, offset: usize) -> *const u8 {
        self.memory.as_ptr::<u8>().wrapping_add(offset)
    }

    /// The address of a function or of data that the unit defines. To call a function, transmute this
    /// to an `extern "C" fn` of its signature.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.symbols.get(name).map(|&offset| self.at(offset))
    }

    /// The trap at this address, with the name of its function. It may be called in a signal handler.
    pub fn trap_at(&self, address: *const u8) -> Option<(&str, Trap)> {
        let offset = address.addr().checked_sub(self.at(0).addr())?;
        let (_, name, trap) =
            &self.traps[self.traps.binary_search_by_key(&offset, |it| it.0).ok()?];
        Some((name, *trap))
    }

    /// The unit's constructors, in the order in which the host is to call them.
    pub fn constructors(&self) -> impl Iterator<Item = *const u8> {
        self.initializers[0].iter().map(|&offset| self.at(offset))
    }

    /// Its destructors, likewise.
    pub fn destructors(&self) -> impl Iterator<Item = *const u8> {
        self.initializers[1].iter().rev().map(|&offset| self.at(offset))
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if let Some(offset) = self.unwind_tables {
            // SAFETY: `load` has registered them, and they are still mapped.
            unsafe { system::__deregister_frame(self.at(offset)) }
        }
    }
}

impl fmt::Debug for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Executable({} bytes at {:p})", self.memory.len(), self.at(0))
    }
}

/// The address of a symbol of this process or of a shared library that it has loaded, such as `memcpy`.
///
/// Code calls the C library for what the machine has no instruction, so a host should fall back on this.
pub fn process_symbol(name: &str) -> Option<*const u8> {
    let name = std::ffi::CString::new(name).ok()?;
    // SAFETY: the name ends in a zero, and the null handle stands for the whole process.
    Some(unsafe { system::dlsym(std::ptr::null(), name.as_ptr()) }).filter(|it| !it.is_null())
}

/// The C library and the compiler's run-time library, which every Rust program on Linux links.
#[cfg(target_os = "linux")]
mod system {
    pub(super) const IS_KNOWN: bool = true;

    unsafe extern "C" {
        pub(super) fn __register_frame(tables: *const u8);
        pub(super) fn __deregister_frame(tables: *const u8);
        pub(super) fn __clear_cache(start: *const u8, end: *const u8);
        pub(super) fn dlsym(library: *const u8, name: *const std::ffi::c_char) -> *const u8;
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub(super) const IS_KNOWN: bool = false;
    pub(super) use {ignore as __deregister_frame, ignore as __register_frame};

    pub(super) unsafe fn ignore(_: *const u8) {}
    pub(super) unsafe fn __clear_cache(_: *const u8, _: *const u8) {}
    pub(super) unsafe fn dlsym(null: *const u8, _: *const std::ffi::c_char) -> *const u8 {
        null
    }
}

/// What is known of each of the image's symbols as it is loaded.
#[derive(Clone, Copy, Default)]
struct Binding {
    address: i64,
    /// The jump through the word that holds its address.
    jump: Option<Place>,
}

struct Layout {
    /// The offset of each section.
    starts: Vec<usize>,
    /// The pages of the code, of the constants and of the variables.
    parts: [Range<usize>; 3],
    align: usize,
}

impl Image<'_> {
    pub(crate) fn load(
        mut self,
        host: &mut dyn FnMut(&str) -> Option<*const u8>,
    ) -> Result<Executable, EmitError> {
        if !system::IS_KNOWN || self.machine.word() as usize != size_of::<usize>() {
            return Err(EmitError::Memory(std::io::ErrorKind::Unsupported.into()));
        }
        let mut bindings = self.bind(host)?;
        self.add_indirections(&mut bindings);
        let unwind =
            (0..).map(SectionId).zip(&self.sections.list).find(|it| it.1.kind == Kind::Unwind);
        let unwind = unwind.map(|it| it.0);
        // An entry of length 0 ends the tables.
        let unwind =
            unwind.and_then(|id| self.sections.append(id, &[], 4, 0, 0)).map(|it| it.section);

        let Layout { mut starts, parts, align } = self.lay_out();
        let failed = |error| EmitError::Memory(std::io::Error::other::<region::Error>(error));
        let size = parts[2].end.max(1) + align - region::page::size();
        let mut memory = region::alloc(size, Protection::READ_WRITE).map_err(failed)?;
        let skipped = memory.as_ptr::<u8>().align_offset(align);
        starts.iter_mut().for_each(|start| *start += skipped);
        let offset_of = |place: Place| starts[place.section.0] + place.offset as usize;
        let base = memory.as_ptr::<u8>().expose_provenance() as i64;
        let address_of = |place: Place| base + offset_of(place) as i64;
        for (binding, symbol) in bindings.iter_mut().zip(&self.symbols) {
            symbol.place.into_iter().for_each(|place| binding.address = address_of(place));
        }
        // SAFETY: the mapping is new, is readable and writable, and nothing else refers to it.
        let bytes = unsafe { std::slice::from_raw_parts_mut(memory.as_mut_ptr(), memory.len()) };
        for (id, section) in (0..).map(SectionId).zip(&self.sections.list) {
            let bytes = &mut bytes[starts[id.0]..][..section.bytes.len()];
            bytes.copy_from_slice(&section.bytes);
            section
                .fixups
                .iter()
                .try_for_each(|it| self.patch(id, it, bytes, &bindings, &address_of))?;
        }

        let start_of = |offset| memory.as_ptr::<u8>().wrapping_add(skipped + offset);
        for (part, protection) in parts.iter().zip([Protection::READ_EXECUTE, Protection::READ]) {
            if !part.is_empty() {
                // SAFETY: the pages are the mapping's, and `bytes` is no longer used.
                unsafe { region::protect(start_of(part.start), part.len(), protection) }
                    .map_err(failed)?;
            }
        }
        // SAFETY: the range is mapped.
        unsafe { system::__clear_cache(start_of(parts[0].start), start_of(parts[0].end)) };
        let executable = self.describe(memory, unwind.map(|id| starts[id.0]), &offset_of);
        if let Some(offset) = executable.unwind_tables {
            // SAFETY: the tables are whole, end in a zero, and stay mapped until they are deregistered.
            unsafe { system::__register_frame(executable.at(offset)) };
        }
        Ok(executable)
    }

    /// Asks the host for each import that is needed, and gives each common symbol its room.
    fn bind(
        &mut self,
        host: &mut dyn FnMut(&str) -> Option<*const u8>,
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
            if let Definition::Common(size) = item.definition {
                self.add_data(id, &Data::zeroed(size))?;
            }
        }
        let bind = |symbol: &super::Symbol<'_>| {
            if symbol.place.is_some() || !symbol.is_named {
                return Ok(Binding::default());
            }
            let is_weak = symbol.item.is_some_and(|item| item.linkage == Linkage::Weak);
            let address = host(symbol.name).or(is_weak.then(std::ptr::null));
            let address = address.ok_or_else(|| {
                EmitError::symbol(symbol.name, "is imported, and the host does not supply it")
            })?;
            Ok(Binding { address: address.expose_provenance() as i64, ..Binding::default() })
        };
        self.symbols.iter().map(bind).collect()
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

    fn lay_out(&self) -> Layout {
        let part_of = |kind| match kind {
            Kind::Text => 0,
            Kind::Data | Kind::Zeros => 2,
            _ => 1,
        };
        let (page, sections) = (region::page::size(), &self.sections.list);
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

    fn describe(
        &self,
        memory: region::Allocation,
        unwind_tables: Option<usize>,
        offset_of: &dyn Fn(Place) -> usize,
    ) -> Executable {
        let defined =
            self.symbols.iter().filter_map(|it| Some((it.name.into(), offset_of(it.place?))));
        let traps = self.functions().flat_map(|(code, place)| {
            code.traps.iter().map(move |&trap| {
                (offset_of(place) + trap.offset as usize, code.name.clone(), trap)
            })
        });
        let mut traps: Vec<_> = traps.collect();
        traps.sort_by_key(|trap| trap.0);
        let initializers = [&self.unit.constructors, &self.unit.destructors].map(|list| {
            let mut list = list.clone();
            list.sort_by_key(|it| it.priority);
            list.iter()
                .filter_map(|it| self.symbols[it.function.index()].place.map(offset_of))
                .collect()
        });
        Executable { memory, symbols: defined.collect(), traps, initializers, unwind_tables }
    }
}
