//! The targets that come with gisel.

use gisel_vm::{LoadError, Table, bytecode::Meanings};
use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

/// What the list of the targets says of one.
struct Entry {
    about: &'static str,
    /// Its own is the first.
    names: &'static [&'static str],
    record: &'static str,
    select: &'static [u8],
    lowering: &'static [u8],
    meanings: Option<&'static [u8]>,
}

macro_rules! targets {
    ($($variant:ident $about:literal $name:literal [$($alias:literal),*] $record:literal ($($module:ident::$code:ident)?)
        { $table:ident, $lowering:ident $(, $meanings:ident, $hooks:ident)? })*) => {
        /// A target whose selection table is built in.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum BundledTarget {
            $(#[doc = concat!($about, ".")] $variant,)*
        }

        impl BundledTarget {
            /// All of them.
            pub const ALL: &[BundledTarget] = &[$(BundledTarget::$variant),*];

            fn entry(self) -> Entry {
                match self {
                    $(BundledTarget::$variant => Entry {
                        about: $about,
                        names: &[$name $(, $alias)*],
                        record: $record,
                        select: gisel_tables::$table,
                        lowering: gisel_tables::$lowering,
                        meanings: [$(gisel_tables::$meanings)?].into_iter().next(),
                    },)*
                }
            }
        }
    };
}
gisel_tables::for_each_target!(targets);

impl BundledTarget {
    /// The target that a triple such as `riscv64-unknown-linux-gnu` names.
    pub fn of_triple(triple: &str) -> Option<BundledTarget> {
        let architecture = triple.split('-').next()?;
        Self::ALL.iter().copied().find(|it| it.entry().names.contains(&architecture))
    }

    /// The name that `--target` takes.
    pub fn name(self) -> &'static str {
        self.entry().names[0]
    }

    /// A few words on the machine that it describes.
    pub fn about(self) -> &'static str {
        self.entry().about
    }

    /// Its triple for Linux.
    pub fn triple(self) -> String {
        format!("{self}-unknown-linux-gnu")
    }

    /// Its selection table, which is loaded once.
    pub fn table(self) -> Result<Table, LoadError> {
        load_once(self.entry().select)
    }

    /// Its own rules for legalization.
    pub fn lowering_table(self) -> Result<Table, LoadError> {
        load_once(self.entry().lowering)
    }
}

/// What the instructions of `table` do: the meanings that it states, and then the bundled ones for
/// a target of its name. So ours serve LLVM's own descriptions of RISC-V and AArch64 too.
pub fn meanings(table: &Table) -> Result<Meanings, LoadError> {
    let stated = |table: &Table| Ok(table.sources()?.unwrap_or_default().meanings);
    let entries = BundledTarget::ALL.iter().map(|it| it.entry());
    let bundled =
        entries.filter(|it| it.record == table.target().name()).find_map(|it| it.meanings);
    let Some(bundled) = bundled else { return stated(table) };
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
        f.write_str(self.name())
    }
}
