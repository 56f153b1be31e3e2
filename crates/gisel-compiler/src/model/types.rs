//! Value types, and the low-level types that they stand for.

use super::{ByMode, Mode, Modes, flag, within};
use gisel_ir::Type;
use gisel_tablegen::{Error, Record, Records, Value};
use rustc_hash::FxHashMap;
use std::ops::Index;

/// A value type that depends on no mode. The ids are dense, in order of definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Vt(pub u16);

/// What is known of a [`Vt`].
#[derive(Clone, Debug)]
pub(crate) struct VtInfo<'a> {
    /// The name of its def: `i32`, `iPTR`, `OtherVT`, `untyped`.
    pub(crate) name: &'a str,
    /// The type's whole width; the least for a scalable vector.
    pub(crate) bits: u32,
    /// 1 if it is no vector.
    pub(crate) lanes: u32,
    /// The type of a lane; itself if it is no vector.
    pub(crate) element: Vt,
    /// The type is an integer or a vector of them.
    pub(crate) is_integer: bool,
    /// The type is a float or a vector of them.
    pub(crate) is_float: bool,
    /// The type is a vector, perhaps of one lane.
    pub(crate) is_vector: bool,
    /// The type is a scalable vector.
    pub(crate) is_scalable: bool,
    /// The type is `Any`, `iAny` or one of their kin.
    pub(crate) is_overloaded: bool,
    /// The same type in MIR. Only integers, floats and their vectors have one.
    pub(crate) ty: Option<Type>,
}

/// What a `ValueType` def stands for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TypeByMode {
    /// The type in each mode. For a pointer it is the integer of its width.
    pub(crate) types: ByMode<Vt>,
    /// Set for a `PtrValueType`.
    pub(crate) address_space: Option<u32>,
}

/// Every value type. Index it with a [`Vt`].
#[derive(Debug, Default)]
pub(crate) struct ValueTypes<'a> {
    infos: Vec<VtInfo<'a>>,
    by_record: FxHashMap<Record<'a>, TypeByMode>,
}

impl<'a> ValueTypes<'a> {
    pub(super) fn new(records: &'a Records, modes: &Modes<'a>) -> Result<Self, Error> {
        let mut defs = records.derived_from("ValueType");
        within(&defs, "value types")?;
        defs.sort_by_key(|def| def.id());
        let mut types = ValueTypes::default();
        let mut identities: FxHashMap<Value<'a>, Vt> = FxHashMap::default();
        for def in defs {
            let by_mode = if def.is_a("HwModeSelect") {
                modes.select(def, |choice| types.simple(choice, def))?
            } else {
                // LLVM numbered its types until version 22, and names them since.
                let identity = def.get("Value").or_else(|| def.get("LLVMName"));
                let next = Vt(types.infos.len() as u16);
                let vt = *identities.entry(identity.unwrap_or(Value::Def(def))).or_insert(next);
                if vt == next {
                    types.infos.push(types.describe(def, vt)?);
                }
                ByMode::always(vt)
            };
            let address_space = match def.get("AddrSpace") {
                Some(_) => Some(bounded(def, "AddrSpace", Type::MAX_ADDRESS_SPACE)?),
                None => None,
            };
            types.by_record.insert(def, TypeByMode { types: by_mode, address_space });
        }
        Ok(types)
    }

    fn simple(&self, def: Record<'a>, user: Record<'a>) -> Result<Vt, Error> {
        self.of(def).and_then(|ty| ty.types.simple()).ok_or_else(|| {
            user.error(format!("`{user}` is built on `{def}`, which is not a plain value type"))
        })
    }

    fn describe(&self, def: Record<'a>, vt: Vt) -> Result<VtInfo<'a>, Error> {
        let (is_vector, is_scalable) = (flag(def, "isVector"), flag(def, "isScalable"));
        let (is_integer, is_float) = (flag(def, "isInteger"), flag(def, "isFP"));
        let (bits, lanes, element, ty);
        if is_vector {
            lanes = bounded(def, "nElem", Type::MAX_LANES)?;
            element = self.simple(def.def("ElementType")?, def)?;
            bits = bounded(def, "Size", u32::MAX)?;
            let make = if is_scalable { Type::scalable_vector } else { Type::vector };
            ty = self[element].ty.filter(|_| lanes > 0).map(|lane| make(lanes, lane));
        } else {
            (bits, lanes, element) = (bounded(def, "Size", Type::MAX_BITS)?, 1, vt);
            ty = ((is_integer || is_float) && bits > 0).then(|| Type::scalar(bits));
        }
        Ok(VtInfo {
            name: def.name(),
            bits,
            lanes,
            element,
            is_integer,
            is_float,
            is_vector,
            is_scalable,
            is_overloaded: flag(def, "isOverloaded"),
            ty,
        })
    }

    /// Every type, in order.
    pub(crate) fn all(&self) -> impl ExactSizeIterator<Item = Vt> + Clone + use<> {
        (0..self.infos.len() as u16).map(Vt)
    }

    /// The type whose def has this name. This is a search, so keep the result.
    pub(crate) fn named(&self, name: &str) -> Option<Vt> {
        self.all().find(|&vt| self[vt].name == name)
    }

    /// What a def stands for, if it is a `ValueType`.
    pub(crate) fn of(&self, def: Record<'a>) -> Option<&TypeByMode> {
        self.by_record.get(&def)
    }

    /// The type in MIR, which is a pointer for a `PtrValueType`.
    pub(crate) fn low_level(&self, ty: &TypeByMode, mode: Mode) -> Option<Type> {
        let plain = self[ty.types.get(mode)?].ty?;
        let pointer = |space| plain.with_element(Type::pointer(space, plain.element_bits()));
        Some(ty.address_space.map_or(plain, pointer))
    }

    /// Reads a def that `user` needs to be a value type.
    pub(crate) fn expect(&self, def: Record<'a>, user: Record<'a>) -> Result<&TypeByMode, Error> {
        self.of(def).ok_or_else(|| user.error(format!("`{def}` is not a value type")))
    }
}

impl<'a> Index<Vt> for ValueTypes<'a> {
    type Output = VtInfo<'a>;

    fn index(&self, vt: Vt) -> &VtInfo<'a> {
        &self.infos[usize::from(vt.0)]
    }
}

/// An integer field that is from 0 to `most`.
pub(crate) fn bounded(def: Record<'_>, field: &str, most: u32) -> Result<u32, Error> {
    let value = def.int(field)?;
    u32::try_from(value).ok().filter(|&value| value <= most).ok_or_else(|| {
        def.error(format!("`{field}` of `{def}` is {value}, and must be from 0 to {most}"))
    })
}
