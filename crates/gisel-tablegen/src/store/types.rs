//! Interned types, and the relations between them.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{RecordId, Store};
use crate::error::Result;
use crate::limits::within;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(pub(crate) u32);

impl TypeId {
    /// The type of `?`.
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const BIT: Self = Self(1);
    pub(crate) const INT: Self = Self(2);
    pub(crate) const STRING: Self = Self(3);
    pub(crate) const DAG: Self = Self(4);
    pub(crate) const ANY_RECORD: Self = Self(5);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    None,
    Bit,
    Int,
    String,
    Dag,
    /// A record of all these classes, which are in name order.
    Record(Box<[RecordId]>),
    Bits(u32),
    List(TypeId),
}

pub(crate) struct Types {
    all: IndexSet<Type, FxBuildHasher>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { all: IndexSet::default() };
        let any_record = Type::Record(Box::default());
        for ty in [Type::None, Type::Bit, Type::Int, Type::String, Type::Dag, any_record] {
            types.intern(ty);
        }
        types
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.all[id.0 as usize]
    }
}

impl Types {
    fn intern(&mut self, ty: Type) -> TypeId {
        TypeId(self.all.insert_full(ty).0 as u32)
    }

    pub(crate) fn bits(&mut self, width: usize) -> Result<TypeId> {
        within!(width, MAX_BITS, "too many bits");
        Ok(self.intern(Type::Bits(width as u32)))
    }

    pub(crate) fn list(&mut self, element: TypeId) -> TypeId {
        self.intern(Type::List(element))
    }

    pub(crate) fn element(&self, list: TypeId) -> Option<TypeId> {
        if let Type::List(element) = self[list] { Some(element) } else { None }
    }

    pub(crate) fn width(&self, bits: TypeId) -> Option<u32> {
        if let Type::Bits(width) = self[bits] { Some(width) } else { None }
    }

    pub(crate) fn classes(&self, record: TypeId) -> Option<&[RecordId]> {
        if let Type::Record(classes) = &self[record] { Some(classes) } else { None }
    }

    /// Strips the levels of `list` that two types have in common, and counts them.
    fn peel(&self, mut a: TypeId, mut b: TypeId) -> (TypeId, TypeId, usize) {
        let mut levels = 0;
        while let (&Type::List(x), &Type::List(y)) = (&self[a], &self[b]) {
            (a, b, levels) = (x, y, levels + 1);
        }
        (a, b, levels)
    }
}

impl Store {
    pub(crate) fn record_type(&mut self, mut classes: Vec<RecordId>) -> TypeId {
        classes.sort_by_key(|&class| self.record_name(class));
        classes.dedup();
        self.types.intern(Type::Record(classes.into()))
    }

    fn covers(&self, classes: &[RecordId], wanted: RecordId) -> bool {
        classes.iter().any(|&class| class == wanted || self.superclasses(class).contains(&wanted))
    }

    /// Whether a value of type `from` is one of type `to` as it stands.
    pub(crate) fn is_subtype(&self, from: TypeId, to: TypeId) -> bool {
        if from == to {
            return true;
        }
        let (from, to, _) = self.types.peel(from, to);
        match (&self.types[from], &self.types[to]) {
            (Type::Record(have), Type::Record(want)) => want.iter().all(|&c| self.covers(have, c)),
            _ => false,
        }
    }

    /// Whether some values of type `from` convert to `to`.
    pub(crate) fn is_convertible(&self, from: TypeId, to: TypeId) -> bool {
        let (from, to, _) = self.types.peel(from, to);
        match (&self.types[from], &self.types[to]) {
            (Type::Int, Type::Bit | Type::Bits(_)) | (Type::Bit | Type::Bits(_), Type::Int) => true,
            (Type::Bit, Type::Bits(1)) | (Type::Bits(1), Type::Bit) => true,
            _ => self.is_subtype(from, to),
        }
    }

    /// The type that values of both types convert to.
    pub(crate) fn common_type(&mut self, a: TypeId, b: TypeId) -> Option<TypeId> {
        if a == b {
            return Some(a);
        }
        let (x, y, levels) = self.types.peel(a, b);
        if levels > 0 || self.types.classes(a).is_none() {
            if self.is_convertible(a, b) {
                return Some(b);
            }
            if self.is_convertible(b, a) {
                return Some(a);
            }
        }
        let (mut pending, other) = (self.types.classes(x)?.to_vec(), self.types.classes(y)?);
        let mut shared = Vec::new();
        while let Some(class) = pending.pop() {
            if self.covers(other, class) {
                shared.push(class);
            } else {
                pending.extend(self.direct_superclasses(class));
            }
        }
        let record = self.record_type(shared);
        Some((0..levels).fold(record, |ty, _| self.types.list(ty)))
    }

    pub(crate) fn type_name(&self, ty: TypeId) -> String {
        let (ty, _, levels) = self.types.peel(ty, ty);
        let inner = match &self.types[ty] {
            Type::None | Type::List(_) => "?".to_owned(),
            Type::Bit => "bit".to_owned(),
            Type::Int => "int".to_owned(),
            Type::String => "string".to_owned(),
            Type::Dag => "dag".to_owned(),
            Type::Bits(width) => format!("bits<{width}>"),
            Type::Record(classes) => {
                let names: Vec<_> = classes.iter().map(|&class| self.record_name(class)).collect();
                if let [name] = names[..] {
                    name.to_owned()
                } else {
                    format!("{{{}}}", names.join(", "))
                }
            }
        };
        format!("{}{inner}{}", "list<".repeat(levels), ">".repeat(levels))
    }
}
