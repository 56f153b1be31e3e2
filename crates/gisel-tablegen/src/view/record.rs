//! One class or def.

use std::fmt;

use super::{Dag, List, Records, Value};
use crate::store::{RecordId, RecordKind, Store};
use crate::{Error, Location};

/// A class or def. It displays as its name.
///
/// The typed getters return an error, placed at the record, if the field is missing or holds
/// something else.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(super) records: &'a Records,
    pub(super) id: RecordId,
}

identified_by_id!(Record);

impl<'a> Record<'a> {
    fn store(self) -> &'a Store {
        &self.records.store
    }

    /// The records that this is one of.
    pub fn records(self) -> &'a Records {
        self.records
    }

    /// The record's name; `anonymous_N` if it was given none.
    pub fn name(self) -> &'a str {
        self.store().record_name(self.id)
    }

    /// The record's rank in definition order, which is the order of LLVM's record ids.
    ///
    /// Defs count from 0 without gaps, and classes come after them.
    pub fn id(self) -> u32 {
        self.store().records[self.id].order
    }

    /// Whether the record was defined without a name.
    pub fn is_anonymous(self) -> bool {
        self.store().records[self.id].kind == RecordKind::AnonymousDef
    }

    /// Whether the record derives, directly or not, from the class of this name.
    pub fn is_a(self, class: &str) -> bool {
        self.records.class(class).is_some_and(|class| self.derives_from(class))
    }

    /// [`Record::is_a`] for a class that has been looked up.
    pub fn derives_from(self, class: Record<'a>) -> bool {
        self.store().superclasses(self.id).contains(&class.id)
    }

    /// All its superclasses, each after its own.
    pub fn superclasses(
        self,
    ) -> impl ExactSizeIterator<Item = Record<'a>> + DoubleEndedIterator + Clone {
        self.store().superclasses(self.id).iter().map(move |&id| self.records.record(id))
    }

    /// Where it is written.
    pub fn location(self) -> Location<'a> {
        self.store().sources.locate(self.store().records[self.id].loc)
    }

    /// The `defm`s that made it, innermost first.
    pub fn instantiations(self) -> Vec<Location<'a>> {
        let locs = self.store().records.instantiations(self.id);
        locs.into_iter().map(|loc| self.store().sources.locate(loc)).collect()
    }

    /// An error placed at this record, with its instantiations as notes.
    pub fn error(self, message: impl Into<String>) -> Error {
        self.store().blame(Error::new(message), self.id)
    }

    /// The names and values of its fields, in the order they were declared.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Value<'a>)> + Clone {
        let store = self.store();
        store.fields(self.id).map(move |(field, value)| {
            (store.values.name(field.name), Value::new(self.records, value))
        })
    }

    /// The value of a field, if it has that field.
    pub fn get(self, field: &str) -> Option<Value<'a>> {
        let (_, value) = self.store().field(self.id, self.store().values.find_symbol(field)?)?;
        Some(Value::new(self.records, value))
    }

    /// The value of a field that must exist.
    pub fn value(self, field: &str) -> Result<Value<'a>, Error> {
        self.get(field).ok_or_else(|| self.error(format!("`{self}` has no field `{field}`")))
    }

    fn typed<T>(
        self,
        field: &str,
        wanted: &str,
        convert: impl FnOnce(Value<'a>) -> Option<T>,
    ) -> Result<T, Error> {
        let value = self.value(field)?;
        convert(value).ok_or_else(|| {
            let value = crate::print::brief(value);
            self.error(format!("field `{field}` of `{self}` should be {wanted}, but is `{value}`"))
        })
    }

    /// An `int`, a `bit`, or `bits` that are all known.
    pub fn int(self, field: &str) -> Result<i64, Error> {
        self.typed(field, "an integer", Value::as_int)
    }

    /// A `bit`, or an integer that is 0 or 1.
    pub fn bit(self, field: &str) -> Result<bool, Error> {
        self.typed(field, "a bit", Value::as_bit)
    }

    /// A `string` or `code`.
    pub fn string(self, field: &str) -> Result<&'a str, Error> {
        self.typed(field, "a string", Value::as_str)
    }

    /// A def.
    pub fn def(self, field: &str) -> Result<Record<'a>, Error> {
        self.typed(field, "a record", Value::as_def)
    }

    /// A def, or `None` for `?`.
    pub fn optional_def(self, field: &str) -> Result<Option<Record<'a>>, Error> {
        self.typed(field, "a record or `?`", |value| or_unset(value, Value::as_def))
    }

    /// A `dag`.
    pub fn dag(self, field: &str) -> Result<Dag<'a>, Error> {
        self.typed(field, "a dag", Value::as_dag)
    }

    /// A list of anything.
    pub fn list(self, field: &str) -> Result<List<'a>, Error> {
        self.typed(field, "a list", Value::as_list)
    }

    /// A list of defs.
    pub fn defs(self, field: &str) -> Result<Vec<Record<'a>>, Error> {
        self.typed(field, "a list of records", |v| v.as_list()?.iter().map(Value::as_def).collect())
    }

    /// A list of integers.
    pub fn ints(self, field: &str) -> Result<Vec<i64>, Error> {
        self.typed(field, "a list of integers", |v| {
            v.as_list()?.iter().map(Value::as_int).collect()
        })
    }

    /// A list of strings.
    pub fn strings(self, field: &str) -> Result<Vec<&'a str>, Error> {
        self.typed(field, "a list of strings", |v| v.as_list()?.iter().map(Value::as_str).collect())
    }
}

fn or_unset<'a, T>(value: Value<'a>, convert: fn(Value<'a>) -> Option<T>) -> Option<Option<T>> {
    if value.is_unset() { Some(None) } else { convert(value).map(Some) }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
