//! The targets that come with gisel.

use gisel_vm::{LoadError, Table, bytecode::Meanings};
use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

/// A target whose selection table is built in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BundledTarget {
    /// RV64GC, with Zba, Zbb and Zbs.
    Riscv64,
    /// Armv8-A.
    Aarch64,
    /// x86-64 with SSE2, and with later extensions behind features.
    X86_64,
    /// RV32GC, with Zba, Zbb and Zbs.
    Riscv32,
}

impl BundledTarget {
    /// The target that a triple such as `riscv64-unknown-linux-gnu` names.
    pub fn of_triple(triple: &str) -> Option<BundledTarget> {
        match triple.split('-').next()? {
            // Rust's name has the extensions that are the baseline here.
            "riscv64" | "riscv64gc" => Some(BundledTarget::Riscv64),
            "riscv32" | "riscv32gc" => Some(BundledTarget::Riscv32),
            "aarch64" | "arm64" => Some(BundledTarget::Aarch64),
            "x86_64" | "amd64" => Some(BundledTarget::X86_64),
            _ => None,
        }
    }

    /// Its triple for Linux.
    pub fn triple(self) -> String {
        format!("{self}-unknown-linux-gnu")
    }

    /// Its selection table, which is loaded once.
    pub fn table(self) -> Result<Table, LoadError> {
        load_once(match self {
            BundledTarget::Riscv64 => gisel_tables::RISCV64,
            BundledTarget::Riscv32 => gisel_tables::RISCV32,
            BundledTarget::Aarch64 => gisel_tables::AARCH64,
            BundledTarget::X86_64 => gisel_tables::X86_64,
        })
    }

    /// Its own rules for legalization.
    pub fn lowering_table(self) -> Result<Table, LoadError> {
        load_once(match self {
            BundledTarget::Riscv64 => gisel_tables::RISCV64_LOWERING,
            BundledTarget::Riscv32 => gisel_tables::RISCV32_LOWERING,
            BundledTarget::Aarch64 => gisel_tables::AARCH64_LOWERING,
            BundledTarget::X86_64 => gisel_tables::X86_64_LOWERING,
        })
    }
}

/// What the instructions of `table` do: the meanings that it states, and then the bundled ones for
/// a target of its name. So ours serve LLVM's own descriptions of RISC-V and AArch64 too.
pub fn meanings(table: &Table) -> Result<Meanings, LoadError> {
    let stated = |table: &Table| Ok(table.sources()?.unwrap_or_default().meanings);
    let bundled = match table.target().name() {
        "RISCV" => gisel_tables::RISCV_MEANINGS,
        "AArch64" => gisel_tables::AARCH64_MEANINGS,
        "X86_64" => gisel_tables::X86_64_MEANINGS,
        _ => return stated(table),
    };
    Ok(stated(table)?.or(stated(&Table::from_bytes(bundled)?)?))
}

/// The bundled combine rules, which serve every target.
pub fn combine_table() -> Result<Table, LoadError> {
    load_once(gisel_tables::COMBINE)
}

/// Loads a bundled table, or gives the one that was loaded before.
pub(crate) fn load_once(bytes: &'static [u8]) -> Result<Table, LoadError> {
    static LOADED: Mutex<Vec<Table>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(table) = loaded.iter().find(|table| ptr::eq(table.as_bytes(), bytes)) {
        return Ok(table.clone());
    }
    Table::from_bytes(bytes).inspect(|table| loaded.push(table.clone()))
}

/// Prints the name that `--target` takes.
impl fmt::Display for BundledTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            BundledTarget::Riscv64 => "riscv64",
            BundledTarget::Riscv32 => "riscv32",
            BundledTarget::Aarch64 => "aarch64",
            BundledTarget::X86_64 => "x86_64",
        })
    }
}
