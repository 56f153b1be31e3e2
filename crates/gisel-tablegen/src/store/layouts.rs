//! The names and types of fields, shared by all records that have the same ones.

use rustc_hash::FxHashMap;

use super::{Symbol, TypeId};
use crate::error::Result;
use crate::limits::within;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub(crate) name: Symbol,
    pub(crate) ty: TypeId,
    /// Declared with `field`, so it may stay unresolved.
    pub(crate) lenient: bool,
}

/// The first `len` fields of a table. A layout and those that extend it share one table.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    table: u32,
    len: u32,
}

impl Layout {
    pub(crate) fn len(self) -> usize {
        self.len as usize
    }
}

#[derive(Default)]
struct Table {
    /// Apart from the rest, so that a search is a vector scan.
    names: Vec<Symbol>,
    types: Vec<(TypeId, bool)>,
}

pub(crate) struct Layouts {
    tables: Vec<Table>,
    forks: FxHashMap<(Layout, Field), u32>,
    fields: usize,
}

impl Default for Layouts {
    fn default() -> Self {
        Self { tables: vec![Table::default()], forks: FxHashMap::default(), fields: 0 }
    }
}

impl Layouts {
    pub(crate) fn find(&self, layout: Layout, name: Symbol) -> Option<usize> {
        const CHUNK: usize = 16;
        let names = &self.tables[layout.table as usize].names[..layout.len as usize];
        let misses = |chunk: &&[Symbol]| !chunk.iter().fold(false, |hit, &n| hit | (n == name));
        let start = names.chunks_exact(CHUNK).take_while(misses).count() * CHUNK;
        names[start..].iter().position(|&n| n == name).map(|at| start + at)
    }

    pub(crate) fn field(&self, layout: Layout, index: usize) -> Field {
        let table = &self.tables[layout.table as usize];
        let (ty, lenient) = table.types[index];
        Field { name: table.names[index], ty, lenient }
    }

    pub(crate) fn fields(&self, layout: Layout) -> impl ExactSizeIterator<Item = Field> + Clone {
        (0..layout.len as usize).map(move |index| self.field(layout, index))
    }

    /// `layout` with one more field.
    pub(crate) fn extend(&mut self, layout: Layout, field: Field) -> Result<Layout> {
        let len = layout.len as usize;
        within!(len + 1, MAX_FIELDS, "too many fields");
        let mut longer = Layout { table: layout.table, len: layout.len + 1 };
        let shared = &self.tables[layout.table as usize];
        if shared.names.len() > len {
            if self.field(layout, len) == field {
                return Ok(longer);
            }
            if let Some(&table) = self.forks.get(&(layout, field)) {
                return Ok(Layout { table, ..longer });
            }
            let copy =
                Table { names: shared.names[..len].into(), types: shared.types[..len].into() };
            longer.table = self.tables.len() as u32;
            self.tables.push(copy);
            self.forks.insert((layout, field), longer.table);
            self.fields += len;
        }
        let table = &mut self.tables[longer.table as usize];
        if table.names.len() == table.names.capacity() {
            table.names.reserve_exact(8);
            table.types.reserve_exact(8);
        }
        table.names.push(field.name);
        table.types.push((field.ty, field.lenient));
        self.fields += 1;
        Ok(longer)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.fields * size_of::<Field>()
    }
}
