//! The finished records, as callers see them.

/// Makes a view compare and hash by its id, which is by content because values are interned.
macro_rules! identified_by_id {
    ($($view:ident),*) => {$(
        impl PartialEq for $view<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id && std::ptr::eq(self.records, other.records)
            }
        }

        impl Eq for $view<'_> {}

        impl std::hash::Hash for $view<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.id.hash(state);
            }
        }

        impl std::fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )*};
}

mod json;
mod record;
mod records;
mod value;
mod written;

pub use record::Record;
pub(crate) use records::defs_derived_from;
pub use records::{Dump, Records};
pub use value::{Bits, Dag, DagArg, Expression, List, Value};
pub use written::{DagPart, Prefer};
