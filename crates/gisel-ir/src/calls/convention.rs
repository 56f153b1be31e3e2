//! A calling convention, as a table stores it.

use super::ArgFlags;
use crate::{Class, Feature, Kind, Opcode, PhysReg, TargetFlags, Type};
use alloc::{string::String, vec::Vec};

/// A `GIConvention`, whose fields `tables/prelude/calls.td` describes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the record has the same fields")]
pub struct Convention {
    pub name: String,
    pub features: Vec<Feature>,
    pub arguments: Vec<Step>,
    pub results: Vec<Step>,
    pub stack_pointer: PhysReg,
    pub stack_align_log2: u8,
    pub call: Opcode,
    pub indirect_call: Opcode,
    pub ret: Opcode,
    pub callee_flags: TargetFlags,
    pub callee_class: Class,
    /// The instructions before and after a call.
    pub call_frame: Option<(Opcode, Opcode)>,
    pub preserved_mask: String,
    pub trusts_extensions: bool,
    pub returns_sret: bool,
    pub save_areas: Vec<SaveArea>,
    pub va_list: Vec<ListField>,
    pub saved_count: Option<PhysReg>,
}

impl Convention {
    /// The most steps for arguments or for results.
    pub const MAX_STEPS: usize = 1024;

    /// Whether its lists and numbers are small enough to work with.
    pub fn is_within_limits(&self) -> bool {
        let is_near = |field: &ListField| match *field {
            ListField::NextOnStack {} => true,
            ListField::SavedAt { offset } | ListField::ReadOfArea { offset, .. } => {
                i32::try_from(offset).is_ok()
            }
        };
        self.arguments.len().max(self.results.len()) <= Self::MAX_STEPS
            && self.stack_align_log2 <= 16
            && self.va_list.iter().all(is_near)
    }
}

/// The instructions for a convention's tail calls: to a symbol, and to an address.
pub type TailCalls = Option<(Opcode, Opcode)>;

/// A set of a convention's smallest registers, a bit for each. Registers that overlap share one.
pub type Units = u64;

/// A register that a value may get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The register.
    pub reg: PhysReg,
    /// Its units, which must be free.
    pub units: Units,
    /// Those that are used up along with it.
    pub shadows: Units,
}

/// A type as a convention sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType {
    /// The type, with no kind and no pointers.
    pub shape: Type,
    /// Whether it is a float, and no vector.
    pub is_float: bool,
}

impl From<Type> for ValueType {
    fn from(ty: Type) -> ValueType {
        let shape = ty.with_element(Type::scalar(ty.element_bits()));
        ValueType { shape, is_float: ty.kind().is_float() && !ty.is_vector() }
    }
}

impl From<ValueType> for Type {
    fn from(ValueType { shape, is_float }: ValueType) -> Type {
        shape.with_kind(if is_float { Kind::Float } else { Kind::Integer })
    }
}

/// How a value gets another type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// `CCPromoteToType`.
    Promote,
    /// `GISignExtendToType`.
    SignExtend,
    /// `GINaNBoxToType`.
    NanBox,
    /// `CCBitConvertToType`. With no type, to the integer of the same width.
    BitConvert,
    /// `CCPassIndirect`.
    Indirect,
    /// `GISplitToType`.
    Split,
}

impl Change {
    /// Tables store them by their place in this list.
    pub const ALL: [Change; 6] = {
        use Change::*;
        [Promote, SignExtend, NanBox, BitConvert, Indirect, Split]
    };
}

/// One `CCAction`. A condition that fails skips the `steps` that it guards.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the records have the same fields")]
#[non_exhaustive]
pub enum Step {
    IfType { types: Vec<ValueType>, steps: u32 },
    IfWiderThan { bits: u32, steps: u32 },
    IfFlag { flag: ArgFlags, holds: bool, steps: u32 },
    ChangeType { change: Change, to: ValueType },
    AssignToReg { regs: Vec<Choice> },
    AssignToStack { size: u32, align: u32, shadows: Units },
    PassByValue { size: u32, align: u32 },
    KeepTogether { regs: Vec<Choice>, align: u32, shadows: Units },
}

/// Argument registers that a variadic function saves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveArea {
    /// The registers, in the order of their slots.
    pub regs: Vec<Choice>,
    /// What each slot holds.
    pub slot: ValueType,
}

/// A field of `va_list`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the records have the same fields")]
#[non_exhaustive]
pub enum ListField {
    NextOnStack {},
    SavedAt { offset: i64 },
    ReadOfArea { area: u8, offset: i64 },
}
