//! The modules and functions for which the bundled targets are known to be right.
//!
//! Each check is a list of what is allowed, so whatever LLVM adds is refused by its name.

use alloc::format;
use gisel_vm::{Environment, Platform, Refusal, Table};

/// What one target covers.
pub(crate) struct Coverage {
    /// The names of the architecture in a triple.
    pub(crate) architectures: &'static [&'static str],
    pub(crate) pointer_bits: u32,
    /// The calling conventions, beside C's, of which MIR records all that llc needs to resume.
    pub(crate) conventions: &'static [&'static str],
    /// The hook by which the bundled table reaches symbols. A table that calls it is that table or
    /// extends it. Any other, such as LLVM's own, may be right for more systems and widths.
    pub(crate) symbol_hook: &'static str,
}

/// What a triple may have after its architecture, other than the vendor of a Linux.
const SYSTEM_PARTS: [&str; 9] =
    ["unknown", "linux", "gnu", "musl", "uclibc", "none", "elf", "pc", ""];

/// Refuses a triple whose system the bundled tables do not cover. They cover Linux with the GNU C
/// library, musl or uClibc, and ELF without a system. The architecture is not looked at.
pub fn check_system(triple: &str) -> Result<(), Refusal> {
    let is_unknown = |part: &&str| !SYSTEM_PARTS.contains(&without_version(part));
    let mut parts = triple.split('-').skip(1);
    let mut after_vendor = parts.clone().skip(1);
    let unknown = match after_vendor.next().map(without_version) {
        Some("linux") if !triple.contains("apple") => after_vendor.find(is_unknown),
        _ => parts.find(is_unknown),
    };
    unknown.map_or(Ok(()), |part| {
        let covered = "only Linux (GNU, musl or uClibc) and bare ELF are";
        Err(format!("`{part}` in the triple {triple} is not covered; {covered}").into())
    })
}

/// A system or a C library may be followed by its version, as in `linux5.10.0-gnu2.31`.
fn without_version(part: &str) -> &str {
    part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

impl Coverage {
    pub(crate) fn admit(&self, table: &Table, function: &impl Environment) -> Result<(), Refusal> {
        if let Some(Err(reason)) = function.platform().map(|it| self.check_platform(it))
            && table.hooks().iter().any(|hook| hook.name == self.symbol_hook)
        {
            return Err(reason);
        }
        match function.calling_convention() {
            Some(name) if !self.conventions.contains(&name) => {
                Err(format!("the calling convention {name} is not covered").into())
            }
            _ => Ok(()),
        }
    }

    fn check_platform(&self, platform: Platform<'_>) -> Result<(), Refusal> {
        // This runs for each function, so the usual triple is not taken apart.
        let is_usual =
            |triple: &str| triple.strip_suffix("-unknown-linux-gnu") == Some(self.architectures[0]);
        if let Some(triple) = platform.triple.filter(|it| !it.is_empty() && !is_usual(it)) {
            let architecture = triple.split('-').next().unwrap_or(triple);
            if !self.architectures.contains(&architecture) {
                let own = self.architectures[0];
                return Err(format!("the module is for {triple}, and the table for {own}").into());
            }
            check_system(triple)?;
        }
        if platform.big_endian {
            return Err("the module is big-endian, and the table is little-endian".into());
        }
        match (platform.pointer_bits, self.pointer_bits) {
            (bits, own) if bits == own => Ok(()),
            (bits, own) => {
                Err(format!("the module's pointers have {bits} bits, and the table's {own}").into())
            }
        }
    }
}
