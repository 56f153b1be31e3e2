//! Puts an image in this process's memory, ready to run.
//!
//! It is one mapping, with code, constants and variables each on pages of their own. It is written while
//! none of it is executable, and the code and the constants are never writable again.

use super::Image;
use super::link::Directory;
use super::sections::{Kind, SectionId};
use crate::{EmitError, Trap};
use region::Protection;
use std::fmt;

/// A unit in executable memory. Dropping it frees the memory, so nothing may then run or point there.
pub struct Executable {
    memory: region::Allocation,
    directory: Directory,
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

    fn pointer(&self, address: u64) -> *const u8 {
        self.at(0).with_addr(address as usize)
    }

    /// The address of a function or of data that the unit defines. To call a function, transmute this
    /// to an `extern "C" fn` of its signature.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.directory.symbols.get(name).map(|&address| self.pointer(address))
    }

    /// The trap at this address, with the name of its function. It may be called in a signal handler.
    pub fn trap_at(&self, address: *const u8) -> Option<(&str, Trap)> {
        self.directory.trap_at(address.addr() as u64)
    }

    /// The unit's constructors, in the order in which the host is to call them.
    pub fn constructors(&self) -> impl Iterator<Item = *const u8> {
        self.directory.constructors.iter().map(|&address| self.pointer(address))
    }

    /// Its destructors, likewise.
    pub fn destructors(&self) -> impl Iterator<Item = *const u8> {
        self.directory.destructors.iter().map(|&address| self.pointer(address))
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

impl Image<'_> {
    pub(crate) fn load(
        mut self,
        host: &mut dyn FnMut(&str) -> Option<*const u8>,
    ) -> Result<Executable, EmitError> {
        if !system::IS_KNOWN || self.machine.word() as usize != size_of::<usize>() {
            return Err(EmitError::Memory(std::io::ErrorKind::Unsupported.into()));
        }
        let bindings = self.bind(&mut |name| Some(host(name)?.expose_provenance() as u64))?;
        let unwind =
            (0..).map(SectionId).zip(&self.sections.list).find(|it| it.1.kind == Kind::Unwind);
        let unwind = unwind.map(|it| it.0);
        // An entry of length 0 ends the tables.
        let unwind =
            unwind.and_then(|id| self.sections.append(id, &[], 4, 0, 0)).map(|it| it.section);

        let layout = self.lay_out(region::page::size());
        let (parts, align) = (&layout.parts, layout.align);
        let failed = |error| EmitError::Memory(std::io::Error::other::<region::Error>(error));
        let size = parts[2].end.max(1) + align - region::page::size();
        let mut memory = region::alloc(size, Protection::READ_WRITE).map_err(failed)?;
        let skipped = memory.as_ptr::<u8>().align_offset(align);
        let base = (memory.as_ptr::<u8>().expose_provenance() + skipped) as u64;
        // SAFETY: the mapping is new, is readable and writable, and nothing else refers to it.
        let bytes = unsafe { std::slice::from_raw_parts_mut(memory.as_mut_ptr(), memory.len()) };
        let directory = self.write(bindings, &layout, base, &mut bytes[skipped..])?;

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
        let unwind_tables = unwind.map(|id| skipped + layout.starts[id.0]);
        let executable = Executable { memory, directory, unwind_tables };
        if let Some(offset) = executable.unwind_tables {
            // SAFETY: the tables are whole, end in a zero, and stay mapped until they are deregistered.
            unsafe { system::__register_frame(executable.at(offset)) };
        }
        Ok(executable)
    }
}
