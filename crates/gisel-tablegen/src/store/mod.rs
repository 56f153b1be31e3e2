//! All that evaluation builds, in flat tables indexed by small ids.

mod layouts;
mod operators;
mod records;
mod types;
mod values;

use rustc_hash::FxHashMap;

pub(crate) use layouts::{Field, Layout, Layouts};
pub(crate) use operators::Op;
pub(crate) use records::{Check, Param, RecordData, RecordId, RecordKind, Signature};
pub(crate) use types::{Type, TypeId, Types};
pub(crate) use values::{Kind, Role, Symbol, ValueId, Values, Vars};

use crate::source::{Loc, Sources};

#[derive(Default)]
pub(crate) struct Store {
    pub(crate) sources: Sources,
    pub(crate) values: Values,
    pub(crate) types: Types,
    pub(crate) layouts: Layouts,
    pub(crate) records: records::RecordTable,
    pub(crate) classes: FxHashMap<Symbol, RecordId>,
    pub(crate) defs: FxHashMap<Symbol, RecordId>,
    /// The `Class<…>` that made each def which is written as a value.
    pub(crate) instances: FxHashMap<RecordId, ValueId>,
    pub(crate) dumps: Vec<(Loc, String)>,
}
