//! The result of an evaluation.

use std::cmp::Ordering;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Record;
use crate::Location;
use crate::print::WholeRecord;
use crate::store::{RecordId, Store, Symbol};

/// Every class and def of an evaluated file.
pub struct Records {
    pub(super) store: Store,
    /// The defs in definition order.
    defs: Vec<RecordId>,
}

/// What a `dump` statement said.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Dump<'a> {
    /// The statement.
    pub location: Location<'a>,
    /// Its message.
    pub message: &'a str,
}

impl Records {
    pub(crate) fn new(mut store: Store) -> Self {
        store.values.freeze();
        let mut defs: Vec<_> =
            store.defs.values().map(|&id| (store.records[id].order, id)).collect();
        let mut classes: Vec<_> =
            store.classes.values().map(|&id| (store.records[id].order, id)).collect();
        defs.sort_unstable_by_key(|&(order, _)| order);
        classes.sort_unstable_by_key(|&(order, _)| order);
        for (&(_, id), rank) in defs.iter().chain(&classes).zip(0..) {
            store.records[id].order = rank;
        }
        Self { store, defs: defs.into_iter().map(|(_, id)| id).collect() }
    }

    pub(super) fn record(&self, id: RecordId) -> Record<'_> {
        Record { records: self, id }
    }

    fn look_up(&self, table: &FxHashMap<Symbol, RecordId>, name: &str) -> Option<Record<'_>> {
        table.get(&self.store.values.find_symbol(name)?).map(|&id| self.record(id))
    }

    /// The def of this name.
    pub fn def(&self, name: &str) -> Option<Record<'_>> {
        self.look_up(&self.store.defs, name)
    }

    /// The class of this name.
    pub fn class(&self, name: &str) -> Option<Record<'_>> {
        self.look_up(&self.store.classes, name)
    }

    /// All defs in definition order: the one at index `n` has id `n`.
    pub fn defs(&self) -> impl ExactSizeIterator<Item = Record<'_>> + Clone {
        self.defs.iter().map(|&id| self.record(id))
    }

    /// The defs that derive from `class`, or none if there is no such class.
    ///
    /// They are in LLVM's order: by name, with runs of digits compared as numbers.
    pub fn derived_from(&self, class: &str) -> Vec<Record<'_>> {
        let Some(class) = self.class(class) else { return Vec::new() };
        let defs = defs_derived_from(&self.store, self.defs.iter().copied(), class.id, |_| true);
        defs.into_iter().map(|id| self.record(id)).collect()
    }

    /// Every file that was read from disk, once each, the main file first.
    pub fn files(&self) -> Vec<&Path> {
        let mut seen = FxHashSet::default();
        let paths = self.store.sources.all().iter().filter_map(|source| source.path.as_deref());
        paths.filter(|&path| seen.insert(path)).collect()
    }

    /// The messages of `dump` statements, in the order they ran.
    pub fn dumps(&self) -> impl ExactSizeIterator<Item = Dump<'_>> {
        let Store { dumps, sources, .. } = &self.store;
        dumps.iter().map(|(loc, message)| Dump { location: sources.locate(*loc), message })
    }

    /// Writes all classes and defs as `llvm-tblgen --print-records` does.
    pub fn write_text(&self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        let sections =
            [("Classes", "class", &self.store.classes), ("Defs", "def", &self.store.defs)];
        for (title, keyword, table) in sections {
            writeln!(out, "------------- {title} -----------------")?;
            for id in self.in_byte_order(table) {
                write!(out, "{keyword} {}", WholeRecord(&self.store, id))?;
            }
        }
        out.flush()
    }

    pub(super) fn in_byte_order(&self, table: &FxHashMap<Symbol, RecordId>) -> Vec<RecordId> {
        let mut ids: Vec<_> = table.values().copied().collect();
        ids.sort_by_cached_key(|&id| self.store.record_name(id));
        ids
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Records({} classes, {} defs)", self.store.classes.len(), self.defs.len())
    }
}

/// Those of `defs` that derive from `class` and have a `wanted` name, in name order.
pub(crate) fn defs_derived_from(
    store: &Store,
    defs: impl Iterator<Item = RecordId>,
    class: RecordId,
    mut wanted: impl FnMut(&str) -> bool,
) -> Vec<RecordId> {
    let derives: Vec<bool> = store.records.ancestries().map(|all| all.contains(&class)).collect();
    let mut named: Vec<_> = defs
        .filter(|&id| derives[store.records[id].ancestry.0 as usize])
        .map(|id| (store.record_name(id), id))
        .filter(|(name, _)| wanted(name))
        .collect();
    named.sort_by(|a, b| compare_names(a.0.as_bytes(), b.0.as_bytes()));
    named.into_iter().map(|(_, id)| id).collect()
}

/// Byte order, except that the longer run of digits is the greater.
fn compare_names(a: &[u8], b: &[u8]) -> Ordering {
    let same = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    let digits = |name: &[u8]| name[same..].iter().take_while(|c| c.is_ascii_digit()).count();
    let (in_a, in_b) = (digits(a), digits(b));
    let in_number = (in_a > 0 && in_b > 0) || a[..same].last().is_some_and(u8::is_ascii_digit);
    let by_length = if in_number { in_a.cmp(&in_b) } else { Ordering::Equal };
    by_length.then_with(|| a.get(same).cmp(&b.get(same)))
}
