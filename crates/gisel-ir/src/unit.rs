//! A compilation unit: the symbols that an object file or a JIT module defines and refers to.
//!
//! A unit holds everything but code. The body of each function that it defines is a
//! [`Function`](crate::Function) of the same name, whose operands name the unit's symbols by theirs.
//!
//! ```
//! use gisel_ir::unit::{Data, Item, Linkage, Unit};
//!
//! let mut unit = Unit::new();
//! let main = unit.add(Item::function("main"))?;
//! let print = unit.add(Item::imported_function("print"))?;
//!
//! let mut table = Data::constant([1, 2, 3, 4, 0, 0, 0, 0]);
//! table.push_address(print, 0, 8);
//! unit.add(Item::data("table", table, 3).with_linkage(Linkage::Internal))?;
//!
//! assert_eq!(unit.find("main"), Some(main));
//! assert_eq!(unit[unit.find("table").unwrap()].facts.size, Some(16));
//! # Ok::<(), gisel_ir::unit::Redefinition>(())
//! ```

mod data;

pub use data::{Address, Data, Relocation};

use crate::{Global, Name, TlsModel, ids::ids};
use alloc::{string::String, vec::Vec};
use core::{fmt, hash::BuildHasher, ops};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

ids! {
    /// A symbol of a [`Unit`]. They are numbered from 0 as they are added.
    ItemId(u32);
    /// A place in [`Unit::comdats`].
    ComdatId(u32);
    /// A place in [`Unit::files`].
    FileId(u32);
    /// A number by which data names a block of a function. The front end chooses the numbers, and
    /// each function has its own.
    Label(u32);
}

/// The symbols of one object file or JIT module. See the [module](self) for an example.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Unit {
    items: Vec<Item>,
    /// The places in `items`, by the hash of the name.
    ids: HashTable<ItemId>,
    /// The name of the source file.
    pub source_name: Option<String>,
    /// The files that the locations of instructions name. The first is the one that was compiled, with
    /// the directory in which that was done.
    pub files: Vec<SourceFile>,
    /// The groups of which a linker keeps one copy.
    pub comdats: Vec<Comdat>,
    /// The functions that run before `main`.
    pub constructors: Vec<Initializer>,
    /// The functions that run after it.
    pub destructors: Vec<Initializer>,
}

impl Unit {
    /// A unit without symbols.
    pub fn new() -> Unit {
        Unit::default()
    }

    /// Adds a symbol, whose name must be new.
    pub fn add(&mut self, item: Item) -> Result<ItemId, Redefinition> {
        if self.find(&item.name).is_some() {
            return Err(Redefinition(item.name));
        }
        let (id, items) = (ItemId(self.items.len() as u32), &self.items);
        self.ids.insert_unique(hash(&item.name), id, |id| hash(&items[id.index()].name));
        self.items.push(item);
        Ok(id)
    }

    /// The symbol with this name.
    #[inline]
    pub fn find(&self, name: &str) -> Option<ItemId> {
        self.ids.find(hash(name), |id| self.items[id.index()].name == name).copied()
    }

    /// All the symbols, by number.
    pub fn items(&self) -> impl ExactSizeIterator<Item = (ItemId, &Item)> + Clone {
        self.items.iter().enumerate().map(|(at, item)| (ItemId(at as u32), item))
    }
}

#[inline]
fn hash(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

impl ops::Index<ItemId> for Unit {
    type Output = Item;

    #[inline]
    fn index(&self, id: ItemId) -> &Item {
        &self.items[id.index()]
    }
}

impl ops::IndexMut<ItemId> for Unit {
    #[inline]
    fn index_mut(&mut self, id: ItemId) -> &mut Item {
        &mut self.items[id.index()]
    }
}

/// The name of a symbol that a unit has already.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redefinition(pub Name);

impl fmt::Display for Redefinition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "there is a symbol {:?} already", self.0.as_str())
    }
}

impl core::error::Error for Redefinition {}

/// A symbol: a function, a variable or another name for one, defined here or elsewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    name: Name,
    /// Who else sees it, and what happens if they define it too.
    pub linkage: Linkage,
    /// Whether other linked objects see it.
    pub visibility: Visibility,
    /// What code may assume of it. The alignment that a definition gets is here, and so is whether
    /// it is thread-local.
    pub facts: Global,
    /// The section that it must go in.
    pub section: Option<Name>,
    /// The group that it is kept or dropped with.
    pub comdat: Option<ComdatId>,
    /// Whether a linker must keep it although nothing refers to it, as `llvm.used` asks.
    pub retained: bool,
    /// What it stands for.
    pub definition: Definition,
}

impl Item {
    /// A symbol with external linkage and default visibility.
    pub fn new(name: &str, facts: Global, definition: Definition) -> Item {
        Item {
            name: name.into(),
            linkage: Linkage::External,
            visibility: Visibility::Default,
            facts,
            section: None,
            comdat: None,
            retained: false,
            definition,
        }
    }

    /// A function that the unit defines.
    pub fn function(name: &str) -> Item {
        Item::new(name, Global::function().local(), Definition::Function)
    }

    /// A function that is defined elsewhere.
    pub fn imported_function(name: &str) -> Item {
        Item::new(name, Global::function(), Definition::Imported)
    }

    /// A variable that is defined elsewhere.
    pub fn imported_data(name: &str) -> Item {
        Item::new(name, Global::default(), Definition::Imported)
    }

    /// Data at a multiple of 2 to the power `align_log2`.
    pub fn data(name: &str, data: Data, align_log2: u8) -> Item {
        Item::new(name, Global::variable(data.size, align_log2).local(), Definition::Data(data))
    }

    /// The same with another linkage.
    #[must_use]
    pub fn with_linkage(self, linkage: Linkage) -> Item {
        Item { linkage, ..self }
    }

    /// The same, with a copy for each thread.
    #[must_use]
    pub fn thread_local(mut self, model: TlsModel) -> Item {
        self.facts.tls = Some(model);
        self
    }

    /// Its name in the object, and in the operands of functions.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// What an [`Item`] stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// Something that another unit or the host defines.
    Imported,
    /// The [`Function`](crate::Function) of the same name.
    Function,
    /// A variable or a constant.
    Data(Data),
    /// This many zero bytes, which a linker merges with others of the same name.
    Common(u64),
    /// Another name for a place in a function or in data of this unit.
    Alias {
        /// The function or the data, which is no alias itself.
        of: ItemId,
        /// Bytes to add.
        offset: i64,
    },
}

/// Who sees a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// This unit alone, and the symbol table need not list it.
    Private,
    /// This unit alone.
    Internal,
    /// Every unit. There is just one definition.
    External,
    /// Every unit. A definition gives way to another, and an import that none defines is null.
    Weak,
}

/// Whether a symbol is seen outside the executable or shared library that defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// It is.
    Default,
    /// It is not.
    Hidden,
    /// It is, but no other definition takes its place in here.
    Protected,
}

/// A file of the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile {
    /// What `name` is relative to.
    pub directory: String,
    /// Its path.
    pub name: String,
}

/// A group of definitions that a linker keeps or drops as one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comdat {
    /// Its signature, which need not name a symbol.
    pub name: Name,
    /// Whether the linker keeps only one group of this name.
    pub deduplicate: bool,
}

/// A function that runs as the program starts or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Initializer {
    /// It takes no arguments.
    pub function: ItemId,
    /// Constructors run from the lowest to the highest, and destructors the other way.
    pub priority: u16,
    /// A symbol with whose comdat it is dropped.
    pub associated: Option<ItemId>,
}

impl Initializer {
    /// The priority of one that asks for none.
    pub const DEFAULT_PRIORITY: u16 = u16::MAX;
}
