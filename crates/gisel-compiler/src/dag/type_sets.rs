//! Sets of value types, and the set that each kind of def allows.

use super::operators::Relation;
use crate::model::{Mode, Model, TypeByMode, Vt, VtInfo};
use gisel_tablegen::{Error, Record, Value};
use rustc_hash::FxHashMap;
use std::ops::BitAnd;

/// The most value types in a target. LLVM has some 260.
const MAX_TYPES: usize = 512;

/// A set of value types. Type inference copies these at every step, so a set has a fixed size and
/// needs no allocation.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct TypeSet([u64; MAX_TYPES / 64]);

impl TypeSet {
    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Vt> + Clone + use<> {
        let (mut words, mut at) = (self.0, 0);
        std::iter::from_fn(move || {
            while *words.get(at)? == 0 {
                at += 1;
            }
            let bit = words[at].trailing_zeros();
            words[at] &= words[at] - 1;
            Some(Vt(at as u16 * 64 + bit as u16))
        })
    }

    /// Its member, if it has just one.
    pub(super) fn only(&self) -> Option<Vt> {
        let mut members = self.iter();
        members.next().filter(|_| members.next().is_none())
    }
}

impl FromIterator<Vt> for TypeSet {
    fn from_iter<I: IntoIterator<Item = Vt>>(types: I) -> TypeSet {
        let mut set = TypeSet::default();
        for Vt(number) in types {
            set.0[usize::from(number / 64)] |= 1 << (number % 64);
        }
        set
    }
}

impl BitAnd for TypeSet {
    type Output = TypeSet;

    fn bitand(self, other: TypeSet) -> TypeSet {
        TypeSet(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }
}

/// What a def says of a value's type in one mode.
#[derive(Default)]
pub(super) struct Allowed {
    pub types: TypeSet,
    /// It is `iPTR`: any integer scalar will do.
    pub pointer: bool,
    pub address_space: Option<u32>,
    /// The modes for which the def has a type of its own.
    pub modes: Vec<Mode>,
}

pub(super) struct TypeSets<'a> {
    pub model: &'a Model<'a>,
    pub all: TypeSet,
    pub integers: TypeSet,
    pub scalar_integers: TypeSet,
    pub floats: TypeSet,
    pub vectors: TypeSet,
    /// Those that some register class holds.
    pub legal: TypeSet,
    allowed: FxHashMap<(Record<'a>, Mode), Allowed>,
}

impl<'a> TypeSets<'a> {
    pub(super) fn new(model: &'a Model<'a>) -> Result<Self, Error> {
        let types = &model.types;
        if types.all().len() > MAX_TYPES {
            let message = format!("over the limit of {MAX_TYPES} value types");
            let last = model.records.derived_from("ValueType").pop();
            return Err(last.map_or_else(|| Error::new(&message), |def| def.error(&message)));
        }
        let those = |test: fn(&VtInfo<'_>) -> bool| {
            types.all().filter(|&vt| !types[vt].is_overloaded && test(&types[vt])).collect()
        };
        let held = model.classes.all().flat_map(|class| &model.classes[class].types);
        Ok(TypeSets {
            model,
            all: those(|_| true),
            integers: those(|ty| ty.is_integer),
            scalar_integers: those(|ty| ty.is_integer && !ty.is_vector),
            floats: those(|ty| ty.is_float),
            vectors: those(|ty| ty.is_vector),
            legal: held.flat_map(|ty| ty.types.iter().map(|entry| entry.1)).collect(),
            allowed: FxHashMap::default(),
        })
    }

    /// For a value type, class, register, operand or complex pattern. Any other def allows all.
    pub(super) fn allowed(&mut self, def: Record<'a>, mode: Mode) -> &Allowed {
        if !self.allowed.contains_key(&(def, mode)) {
            let allowed = self.read(def, mode);
            self.allowed.insert((def, mode), allowed);
        }
        &self.allowed[&(def, mode)]
    }

    fn read(&self, def: Record<'a>, mode: Mode) -> Allowed {
        let Model { types, classes, registers, .. } = self.model;
        let stated = |field| types.of(def.get(field).and_then(Value::as_def)?);
        let any = |types| Allowed { types, ..Allowed::default() };
        if let Some(by_mode) = classes.by_mode(def) {
            let held = by_mode.get(mode).into_iter().flat_map(|class| &classes[class].types);
            let mut allowed = self.union(held, mode);
            if by_mode.simple().is_none() {
                allowed.modes.extend(by_mode.iter().map(|entry| entry.0));
            }
            allowed
        } else if let Some(reg) = registers.reg(def) {
            self.union(classes.containing(reg).flat_map(|class| &classes[class].types), mode)
        } else if let Some(ty) = types.of(def) {
            Allowed { address_space: ty.address_space, ..self.union([ty], mode) }
        } else if let Some(ty) = stated("Ty").or_else(|| stated("Type")) {
            match types[ty.types.first()].name {
                "untyped" => any(self.all),
                _ => Allowed { address_space: ty.address_space, ..self.union([ty], mode) },
            }
        } else if def.is_a("PointerLikeRegClass") {
            Allowed { pointer: true, ..any(self.scalar_integers) }
        } else {
            any(self.all)
        }
    }

    fn union(&self, types: impl IntoIterator<Item = &'a TypeByMode>, mode: Mode) -> Allowed {
        let mut allowed = Allowed::default();
        let mut members = Vec::new();
        for ty in types {
            if ty.types.simple().is_none() {
                allowed.modes.extend(ty.types.iter().map(|entry| entry.0));
            }
            let Some(vt) = ty.types.get(mode) else { continue };
            match self.model.types[vt].name {
                "iPTR" | "iPTRAny" | "pAny" => {
                    allowed.pointer = true;
                    members.extend(self.scalar_integers.iter());
                }
                "iAny" => members.extend(self.integers.iter()),
                "fAny" => members.extend(self.floats.iter()),
                "vAny" => members.extend(self.vectors.iter()),
                "Any" => members.extend(self.all.iter()),
                _ => members.push(vt),
            }
        }
        allowed.modes.sort();
        allowed.modes.dedup();
        allowed.types = members.into_iter().collect();
        allowed
    }

    /// Whether `a` has the relation to `b`.
    pub(super) fn holds(&self, relation: Relation, a: Vt, b: Vt) -> bool {
        let (x, y) = (&self.model.types[a], &self.model.types[b]);
        let kind = |ty: &VtInfo<'_>| (ty.is_vector, ty.is_scalable);
        match relation {
            Relation::SmallerThan => {
                let size = |ty: &VtInfo<'_>| (self.model.types[ty.element].bits, ty.bits);
                let alike = (x.is_integer && y.is_integer) || (x.is_float && y.is_float);
                alike && x.is_vector == y.is_vector && (kind(x) != kind(y) || size(x) < size(y))
            }
            Relation::ElementOf => y.is_vector && y.element == a,
            Relation::SubVectorOf => {
                x.is_vector && kind(x) == kind(y) && x.element == y.element && x.lanes < y.lanes
            }
            Relation::SameLanes => kind(x) == kind(y) && x.lanes == y.lanes,
            Relation::SameSize => x.is_scalable == y.is_scalable && x.bits == y.bits,
        }
    }

    /// `i32`, `i32 or i64`, `an integer`.
    pub(super) fn describe(&self, set: TypeSet) -> String {
        const MOST_LISTED: usize = 6;
        let kinds = [
            (self.all, "of any type"),
            (self.integers, "an integer"),
            (self.scalar_integers, "a pointer or an integer scalar"),
            (self.floats, "a float"),
            (self.vectors, "a vector"),
            (TypeSet::default(), "of no type"),
        ];
        if let Some((_, kind)) = kinds.iter().find(|kind| kind.0 == set) {
            return (*kind).into();
        }
        let mut names: Vec<&str> = set.iter().map(|vt| self.model.types[vt].name).collect();
        if names.len() > MOST_LISTED {
            names.truncate(MOST_LISTED);
            names.push("others");
        }
        match names.split_last() {
            Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
            _ => names.concat(),
        }
    }
}
