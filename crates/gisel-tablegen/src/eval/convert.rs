//! Conversions between types, and access to bits and fields.

use super::{Context, Evaluator};
use crate::Error;
use crate::error::Result;
use crate::store::{Kind, Op, Store, Symbol, Type, TypeId, ValueId};

impl Store {
    pub(crate) fn bits(&mut self, bits: &[ValueId]) -> Result<ValueId> {
        let ty = self.types.bits(bits.len())?;
        self.values.compound(Kind::Bits, ty, 0, bits)
    }

    pub(crate) fn list(&mut self, element: TypeId, items: &[ValueId]) -> Result<ValueId> {
        let ty = self.types.list(element);
        self.values.compound(Kind::List, ty, 0, items)
    }

    #[inline]
    pub(crate) fn bit_of(&mut self, value: ValueId, index: u32) -> Result<ValueId> {
        let node = self.values.node(value);
        let bit = match node.kind {
            Kind::Unset | Kind::Bit | Kind::VarBit => Some(value),
            Kind::Bits => self.values.operands(value).get(index as usize).copied(),
            Kind::Int => {
                self.values.as_int(value).map(|v| ValueId::bit(v.wrapping_shr(index) & 1 != 0))
            }
            Kind::String | Kind::Code | Kind::List | Kind::Dag | Kind::Def => None,
            kind if node.ty == TypeId::BIT && !matches!(kind, Kind::Op(Op::Cond | Op::Foldl)) => {
                Some(value)
            }
            _ => return self.values.compound(Kind::VarBit, TypeId::BIT, index, &[value]),
        };
        bit.ok_or_else(|| Error::new(format!("`{}` has no bit {index}", self.quote(value))))
    }

    /// The type of `value.name`, if there is such a field.
    pub(crate) fn field_type(&self, value: ValueId, name: Symbol) -> Option<TypeId> {
        let field = match self.values.as_def(value) {
            Some(def) => self.field(def, name),
            None => {
                let classes = self.types.classes(self.values.ty(value))?;
                classes.iter().find_map(|&class| self.field(class, name))
            }
        };
        field.map(|(field, _)| field.ty)
    }

    /// A value and its type, for a message.
    pub(crate) fn quote_typed(&self, value: ValueId) -> String {
        format!("`{}` of type `{}`", self.quote(value), self.type_name(self.values.ty(value)))
    }
}

fn fits(value: i64, width: u32) -> bool {
    width >= 64 || value >> width == 0 || (width > 0 && value >> (width - 1) == -1)
}

impl Evaluator {
    /// `value` as type `to`, if that can be done now.
    pub(super) fn convert(&mut self, value: ValueId, to: TypeId) -> Result<Option<ValueId>> {
        let node = *self.store.values.node(value);
        if node.ty == to || value == ValueId::UNSET {
            return Ok(Some(value));
        }
        let values = &mut self.store.values;
        Ok(match (node.kind, &self.store.types[to]) {
            (Kind::Bit | Kind::Bits, Type::Int) => values.to_int(value).map(|int| values.int(int)),
            (Kind::Bits, Type::Bit) => {
                <[_; 1]>::try_from(values.operands(value)).ok().map(|[bit]| bit)
            }
            (Kind::Int, Type::Bit) => values
                .as_int(value)
                .filter(|int| matches!(int, 0 | 1))
                .map(|int| ValueId::bit(int == 1)),
            (Kind::Int, &Type::Bits(width)) => {
                let Some(int) = values.as_int(value).filter(|&int| fits(int, width)) else {
                    return Ok(None);
                };
                let mark = self.scratch.len();
                self.scratch
                    .extend((0..width).map(|at| ValueId::bit(at < 64 && int >> at & 1 != 0)));
                Some(self.build(Kind::Bits, to, 0, mark)?)
            }
            (_, Type::Bits(1)) if node.ty == TypeId::BIT => Some(self.store.bits(&[value])?),
            (Kind::List, &Type::List(element)) => return self.convert_list(value, to, element),
            _ => self.store.is_subtype(node.ty, to).then_some(value),
        })
    }

    fn convert_list(
        &mut self,
        list: ValueId,
        to: TypeId,
        element: TypeId,
    ) -> Result<Option<ValueId>> {
        let (mark, positions) = (self.scratch.len(), self.store.values.node(list).range());
        self.spend(positions.len())?;
        for position in positions {
            let Some(item) = self.convert(self.store.values.operand_at(position), element)? else {
                self.scratch.truncate(mark);
                return Ok(None);
            };
            self.scratch.push(item);
        }
        if self.scratch[mark..] == *self.store.values.operands(list) {
            self.scratch.truncate(mark);
            return Ok(Some(list));
        }
        self.build(Kind::List, to, 0, mark).map(Some)
    }

    /// `value` as type `to`, or a `!cast` that may convert it later.
    pub(crate) fn cast(&mut self, value: ValueId, to: TypeId) -> Result<Option<ValueId>> {
        let from = self.store.values.ty(value);
        if self.store.is_subtype(from, to) {
            return Ok(Some(value));
        }
        match self.convert(value, to)? {
            None if self.store.is_convertible(from, to) => {
                self.store.values.compound(Kind::Op(Op::Cast), to, 0, &[value]).map(Some)
            }
            converted => Ok(converted),
        }
    }

    /// `value` as a field of type `to` holds it: `bits` are always spelled out, to be set singly.
    #[inline]
    pub(crate) fn coerce(&mut self, value: ValueId, to: TypeId) -> Result<Option<ValueId>> {
        if value.is_concrete() && self.store.values.ty(value) == to {
            return Ok(Some(value));
        }
        let Some(value) = self.cast(value, to)? else { return Ok(None) };
        match self.store.types.width(to) {
            Some(width) if self.store.values.kind(value) != Kind::Bits => {
                let mark = self.scratch.len();
                for index in 0..width {
                    self.scratch.push(self.store.bit_of(value, index)?);
                }
                self.build(Kind::Bits, to, 0, mark).map(Some)
            }
            _ => Ok(Some(value)),
        }
    }

    /// `value{indices}`, the first index giving the lowest bit.
    pub(crate) fn bit_slice(&mut self, value: ValueId, indices: &[u32]) -> Result<ValueId> {
        let node = *self.store.values.node(value);
        let width = if node.kind == Kind::Int { Some(64) } else { self.store.types.width(node.ty) };
        let bits = indices.iter().map(|&index| match width {
            Some(width) if index < width => self.store.bit_of(value, index),
            _ => Err(Error::new(format!("{} has no bit {index}", self.store.quote_typed(value)))),
        });
        let bits = bits.collect::<Result<Vec<_>>>()?;
        self.store.bits(&bits)
    }

    /// `value.name`, which has type `ty` unless `value` says otherwise.
    pub(crate) fn field_of(
        &mut self,
        value: ValueId,
        name: Symbol,
        ty: TypeId,
        context: Context,
    ) -> Result<ValueId> {
        if let Some(def) = self.store.values.as_def(value) {
            let complain = |why: &str| {
                let (def, name) = (self.store.quote(value), self.store.values.name(name));
                Err(Error::new(format!("`{def}` {why} `{name}`")))
            };
            match self.store.field(def, name) {
                _ if context.record == Some(def) => return complain("cannot name itself to read"),
                Some((_, found)) if found.is_concrete() => return Ok(found),
                Some(_) => {}
                None => return complain("has no field"),
            }
        }
        let ty = self.store.field_type(value, name).unwrap_or(ty);
        self.store.values.compound(Kind::Field, ty, 0, &[value, name])
    }
}
