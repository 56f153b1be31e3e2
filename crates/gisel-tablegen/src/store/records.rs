//! Classes, defs, and the half-made defs that multiclasses and loops hold.

use rustc_hash::FxHashMap;

use super::{Field, Layout, Store, Symbol, TypeId, ValueId};
use crate::Error;
use crate::error::Result;
use crate::limits::within;
use crate::source::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RecordId(pub(crate) u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RecordKind {
    Def,
    AnonymousDef,
    Class,
    Multiclass,
}

/// An `assert`, or a `dump` if it has no condition.
#[derive(Clone, Copy)]
pub(crate) struct Check {
    pub(crate) loc: Loc,
    pub(crate) condition: Option<ValueId>,
    pub(crate) message: ValueId,
}

#[derive(Clone, Copy)]
pub(crate) struct Param {
    /// The name as it is written.
    pub(crate) name: Symbol,
    /// The variable's name: `Class:name` or `Multiclass::name`.
    pub(crate) qualified: Symbol,
    pub(crate) ty: TypeId,
    pub(crate) default: ValueId,
    pub(crate) required: bool,
    pub(crate) loc: Loc,
}

/// What only a class or multiclass has.
#[derive(Clone)]
pub(crate) struct Signature {
    pub(crate) params: Vec<Param>,
    /// The qualified name of its `NAME`.
    pub(crate) own_name: Symbol,
    /// The type of records of this class.
    pub(crate) ty: TypeId,
}

/// An interned list of superclasses.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Ancestry(pub(crate) u32);

struct AncestryData {
    direct: Box<[RecordId]>,
    /// Each class comes after its own superclasses.
    all: Box<[RecordId]>,
    ty: TypeId,
}

/// A list of the `defm`s that made a record, outermost first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trail(u32);

#[derive(Clone)]
pub(crate) struct RecordData {
    /// A string once the record is finished.
    pub(crate) name: ValueId,
    pub(crate) kind: RecordKind,
    pub(crate) layout: Layout,
    pub(crate) values: Vec<ValueId>,
    pub(crate) ancestry: Ancestry,
    pub(crate) checks: Vec<Check>,
    pub(crate) loc: Loc,
    pub(crate) trail: Trail,
    /// When it was begun, which is the order of LLVM's record ids.
    pub(crate) order: u32,
    /// The value that stands for a def, once it is being finished; else unset.
    pub(crate) value: ValueId,
}

pub(crate) struct RecordTable {
    slots: Vec<RecordData>,
    free: Vec<RecordId>,
    begun: u32,
    pub(crate) signatures: FxHashMap<RecordId, Signature>,
    ancestries: Vec<AncestryData>,
    derived: FxHashMap<(Ancestry, RecordId), Ancestry>,
    trails: Vec<(Loc, Trail)>,
    ancestry_bytes: usize,
}

impl Default for RecordTable {
    fn default() -> Self {
        let root = AncestryData { direct: [].into(), all: [].into(), ty: TypeId::ANY_RECORD };
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            begun: 0,
            signatures: FxHashMap::default(),
            ancestries: vec![root],
            derived: FxHashMap::default(),
            trails: Vec::new(),
            ancestry_bytes: 0,
        }
    }
}

impl std::ops::Index<RecordId> for RecordTable {
    type Output = RecordData;

    fn index(&self, id: RecordId) -> &RecordData {
        &self.slots[id.0 as usize]
    }
}

impl std::ops::IndexMut<RecordId> for RecordTable {
    fn index_mut(&mut self, id: RecordId) -> &mut RecordData {
        &mut self.slots[id.0 as usize]
    }
}

impl RecordTable {
    pub(crate) fn begin(&mut self, name: ValueId, kind: RecordKind, loc: Loc) -> Result<RecordId> {
        self.add(RecordData {
            name,
            kind,
            layout: Layout::default(),
            values: Vec::new(),
            ancestry: Ancestry::default(),
            checks: Vec::new(),
            loc,
            trail: Trail::default(),
            order: 0,
            value: ValueId::UNSET,
        })
    }

    pub(crate) fn add(&mut self, mut data: RecordData) -> Result<RecordId> {
        data.order = self.begun;
        self.begun += 1;
        if let Some(id) = self.free.pop() {
            self[id] = data;
            return Ok(id);
        }
        within!(self.slots.len() + 1, MAX_RECORDS, "too many records");
        self.slots.push(data);
        Ok(RecordId(self.slots.len() as u32 - 1))
    }

    /// Frees a half-made def, which no value can refer to.
    pub(crate) fn release(&mut self, id: RecordId) {
        self[id].values = Vec::new();
        self[id].checks = Vec::new();
        self.free.push(id);
    }

    pub(crate) fn extend_trail(&mut self, trail: Trail, loc: Loc) -> Trail {
        self.trails.push((loc, trail));
        Trail(self.trails.len() as u32)
    }

    /// The `defm`s that made a record, innermost first.
    pub(crate) fn instantiations(&self, id: RecordId) -> Vec<Loc> {
        let link = |trail: Trail| trail.0.checked_sub(1).map(|at| self.trails[at as usize]);
        let links = std::iter::successors(link(self[id].trail), |&(_, next)| link(next));
        let mut locs: Vec<Loc> = links.map(|(loc, _)| loc).collect();
        locs.reverse();
        locs
    }

    /// The superclasses of each [`Ancestry`], in order.
    pub(crate) fn ancestries(&self) -> impl Iterator<Item = &[RecordId]> {
        self.ancestries.iter().map(|ancestry| &*ancestry.all)
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.slots[..]) + size_of_val(&self.trails[..]) + self.ancestry_bytes
    }

    fn ancestry(&self, id: RecordId) -> &AncestryData {
        &self.ancestries[self[id].ancestry.0 as usize]
    }
}

impl Store {
    /// The name of a class or a finished def.
    pub(crate) fn record_name(&self, id: RecordId) -> &str {
        self.values.name(self.records[id].name)
    }

    pub(crate) fn superclasses(&self, id: RecordId) -> &[RecordId] {
        &self.records.ancestry(id).all
    }

    pub(crate) fn direct_superclasses(&self, id: RecordId) -> &[RecordId] {
        &self.records.ancestry(id).direct
    }

    /// The type that a def has as a value.
    pub(crate) fn type_of_def(&self, id: RecordId) -> TypeId {
        self.records.ancestry(id).ty
    }

    pub(crate) fn add_superclass(&mut self, id: RecordId, class: RecordId) -> Result<()> {
        let key = (self.records[id].ancestry, class);
        self.records[id].ancestry = match self.records.derived.get(&key) {
            Some(&ancestry) => ancestry,
            None => {
                let all = [self.superclasses(id), self.superclasses(class), &[class]].concat();
                within!(all.len(), MAX_SUPERCLASSES, "too many superclasses");
                let direct = [self.direct_superclasses(id), &[class]].concat();
                let ty = self.record_type(direct.clone());
                self.records.ancestry_bytes += size_of_val(&all[..]) + 3 * size_of_val(&direct[..]);
                let ancestry = Ancestry(self.records.ancestries.len() as u32);
                self.records.ancestries.push(AncestryData {
                    direct: direct.into(),
                    all: all.into(),
                    ty,
                });
                self.records.derived.insert(key, ancestry);
                ancestry
            }
        };
        Ok(())
    }

    pub(crate) fn field(&self, id: RecordId, name: Symbol) -> Option<(Field, ValueId)> {
        let record = &self.records[id];
        let index = self.layouts.find(record.layout, name)?;
        Some((self.layouts.field(record.layout, index), record.values[index]))
    }

    pub(crate) fn fields(&self, id: RecordId) -> impl Iterator<Item = (Field, ValueId)> + Clone {
        let record = &self.records[id];
        self.layouts.fields(record.layout).zip(record.values.iter().copied())
    }

    /// Places `error` at `loc`, and notes the record that it arose in.
    #[cold]
    pub(crate) fn blame_at(&self, error: Error, loc: Loc, id: RecordId) -> Error {
        self.blame(error.or_at(self.sources.locate(loc)), id)
    }

    /// Places `error` at a record, or notes the record if it has a place already.
    #[cold]
    pub(crate) fn blame(&self, error: Error, id: RecordId) -> Error {
        let at = self.sources.locate(self.records[id].loc);
        self.note_instantiations(error.or_at(at).with_note(at, "in this record"), id)
    }

    /// Notes the `defm`s that made a record.
    pub(crate) fn note_instantiations(&self, error: Error, id: RecordId) -> Error {
        self.records.instantiations(id).into_iter().fold(error, |error, loc| {
            error.with_note(self.sources.locate(loc), "instantiated from here")
        })
    }
}
