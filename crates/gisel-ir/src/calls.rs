//! Calls, parameters and returns, by the calling conventions that a target's records describe.
//!
//! A [`Signature`] says what is passed, and a [`Convention`] where. The convention's steps give each
//! value a *passing*: the casts that it goes through and the register or stack slot at their end.
//! Sending a value follows its passing forwards and receiving it follows it backwards, so callers
//! and callees cannot disagree. Both make generic instructions, which are yet to be legalized.

mod assign;
mod convention;
mod sequence;
mod variadic;

pub use crate::flags::ArgFlags;
pub use convention::{
    Change, Choice, Convention, ListField, SaveArea, Step, TailCalls, Units, ValueType,
};
pub(crate) use sequence::{Entry, Sequence};

use crate::{Environment, Features, Function, Inst, Operand, Reg, Type};
use alloc::{string::String, vec::Vec};
use core::fmt;

/// A parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    ty: Type,
    flags: ArgFlags,
    /// The size and the logarithm of the alignment of a `byval` object.
    object: (u64, u8),
    /// How many members the aggregate has that it starts.
    members: u32,
}

impl Parameter {
    /// A value of type `ty`, which is a float only if its kind says so, as that of [`Type::float`]
    /// does. If it is narrower than a register, the bits above it may be any.
    pub const fn new(ty: Type) -> Parameter {
        Parameter { ty, flags: ArgFlags::NONE, object: (0, 0), members: 0 }
    }

    /// A signed integer, which is extended as the convention does that.
    pub const fn signed(ty: Type) -> Parameter {
        Parameter::new(ty).with_flags(ArgFlags::SIGN_EXTEND)
    }

    /// An unsigned integer, likewise.
    pub const fn unsigned(ty: Type) -> Parameter {
        Parameter::new(ty).with_flags(ArgFlags::ZERO_EXTEND.with(ArgFlags::UNSIGNED))
    }

    /// The address of `size` bytes, of which the callee gets a copy of its own.
    pub const fn by_value(pointer: Type, size: u64, align_log2: u8) -> Parameter {
        let flags = ArgFlags::BY_VALUE;
        Parameter { ty: pointer, flags, object: (size, align_log2), members: 0 }
    }

    /// The address to which the callee writes a result.
    pub const fn struct_return(pointer: Type) -> Parameter {
        Parameter::new(pointer).with_flags(ArgFlags::STRUCT_RETURN)
    }

    /// The `count` members of an aggregate such as `[4 x float]`, which a convention may keep together.
    pub fn aggregate(ty: Type, count: u32) -> impl Iterator<Item = Parameter> {
        let member = Parameter::new(ty).with_flags(ArgFlags::CONSECUTIVE);
        (0..count).map(move |at| Parameter { members: if at == 0 { count } else { 0 }, ..member })
    }

    /// The same with more flags, such as [`ArgFlags::NEST`].
    #[must_use]
    pub const fn with_flags(self, flags: ArgFlags) -> Parameter {
        Parameter { flags: self.flags.with(flags), ..self }
    }

    /// Its type.
    pub const fn ty(&self) -> Type {
        self.ty
    }
}

impl From<Type> for Parameter {
    fn from(ty: Type) -> Parameter {
        Parameter::new(ty)
    }
}

/// Where results lie when they go through memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Structure {
    /// The offset of each.
    pub offsets: Vec<u64>,
    /// The bytes of the whole.
    pub size: u64,
    /// The logarithm of its alignment.
    pub align_log2: u8,
}

impl Structure {
    /// The offset of a result, and the logarithm of its alignment there.
    fn field(&self, at: usize) -> (u64, u8) {
        (self.offsets[at], self.align_log2.min(self.offsets[at].trailing_zeros() as u8))
    }
}

/// What a function takes and gives. Results for which the convention has too few registers go
/// through memory, laid out as the fields of a C structure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) results: Vec<Parameter>,
    /// For a variadic function, how many of the parameters have names.
    pub(crate) named: Option<usize>,
    structure: Option<Structure>,
}

impl Signature {
    /// One with these parameters and results.
    pub fn new(
        parameters: impl IntoIterator<Item = Parameter>,
        results: impl IntoIterator<Item = Parameter>,
    ) -> Signature {
        let (parameters, results) = (Vec::from_iter(parameters), Vec::from_iter(results));
        Signature { parameters, results, named: None, structure: None }
    }

    /// The same with the front end's own layout of the results, should they go through memory.
    #[must_use]
    pub fn with_structure(self, structure: Structure) -> Signature {
        Signature { structure: Some(structure), ..self }
    }

    fn structure(&self) -> Result<Structure, CallError> {
        let Some(stated) = &self.structure else {
            let mut whole = Structure::default();
            for &Parameter { ty, .. } in &self.results {
                let offset = whole.size.next_multiple_of(assign::bytes(ty));
                whole.offsets.push(offset);
                whole.size = offset + assign::bytes(ty);
                whole.align_log2 = whole.align_log2.max(ty.natural_align_log2());
            }
            return Ok(whole);
        };
        let fits = |(offset, it): (&u64, &Parameter)| {
            offset.saturating_add(it.ty.bits().div_ceil(8)) <= stated.size
        };
        let is_sound = stated.offsets.len() == self.results.len()
            && stated.align_log2 < 32
            && stated.offsets.iter().zip(&self.results).all(fits);
        is_sound.then(|| stated.clone()).ok_or(CallError::BadStructure)
    }

    /// The same with a `...`. A call lists the arguments that it passes there, and a definition none.
    #[must_use]
    pub fn variadic(mut self, unnamed: impl IntoIterator<Item = Parameter>) -> Signature {
        self.named.get_or_insert(self.parameters.len());
        self.parameters.extend(unnamed);
        self
    }
}

/// A call for [`Function::create_call`].
#[derive(Clone, Debug)]
pub struct Call {
    pub(crate) callee: Operand,
    pub(crate) signature: Signature,
    pub(crate) arguments: Vec<Reg>,
    pub(crate) results: Vec<Reg>,
}

impl Call {
    /// A call of `callee`, a symbol or a register, that reads `arguments` and defines `results`.
    pub fn library(
        callee: impl Into<Operand>,
        arguments: &[(Reg, Parameter)],
        results: &[(Reg, Parameter)],
    ) -> Call {
        let (arguments, parameters): (Vec<_>, Vec<_>) = arguments.iter().copied().unzip();
        let (results, types): (Vec<_>, Vec<_>) = results.iter().copied().unzip();
        let signature = Signature::new(parameters, types);
        Call { callee: callee.into(), signature, arguments, results }
    }
}

/// Why a call, a return or a function's parameters cannot be made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallError {
    /// The target has no convention that its features allow.
    NoConvention,
    /// The function's `target-abi` names no such convention.
    UnknownAbi(String),
    /// The convention gives no place to a value of this type.
    NoPlace(Type),
    /// The convention cannot pass this type to a `...`, or `va_arg` cannot read it.
    NotVariadic(Type),
    /// A tail call cannot be made, for this reason.
    NoTailCall(&'static str),
    /// The [structure](Signature::with_structure) does not hold the results.
    BadStructure,
    /// The target is big-endian.
    BigEndian,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CallError::NoConvention => f.write_str("the target has no `GIConvention` to call by"),
            CallError::UnknownAbi(name) => {
                write!(f, "the target has no `GIConvention` named `{name}` that its features allow")
            }
            CallError::NoPlace(ty) => write!(f, "the calling convention has no place for {ty}"),
            CallError::NotVariadic(ty) => write!(f, "`va_arg` cannot read {ty}"),
            CallError::NoTailCall(reason) => write!(f, "this cannot be a tail call, as {reason}"),
            CallError::BadStructure => f.write_str("the structure does not hold the results"),
            CallError::BigEndian => f.write_str("calls on a big-endian target are not covered"),
        }
    }
}

impl core::error::Error for CallError {}

impl Function {
    /// The convention that its module flag `target-abi` names, or else the first that `features`
    /// allow. Without features, all are allowed.
    pub fn convention(&self, features: Option<&Features>) -> Result<&Convention, CallError> {
        Ok(&self.target().description().conventions[self.convention_number(features)?])
    }

    /// The place of [`convention`](Self::convention) among the target's.
    pub fn convention_number(&self, features: Option<&Features>) -> Result<usize, CallError> {
        if self.platform().is_some_and(|platform| platform.big_endian) {
            return Err(CallError::BigEndian);
        }
        let abi = self.setting("module.target-abi").filter(|name| !name.is_empty());
        let suits = |convention: &Convention| {
            let is_on = |&feature| features.is_none_or(|features| features.contains(feature));
            convention.features.iter().all(is_on) && abi.is_none_or(|name| name == convention.name)
        };
        let found = self.target().description().conventions.iter().position(suits);
        found.ok_or_else(|| {
            abi.map_or(CallError::NoConvention, |it| CallError::UnknownAbi(it.into()))
        })
    }

    /// The type of a register for a parameter of type `ty`. A function without kinds stays so.
    pub(crate) fn passed_type(&self, ty: Type) -> Type {
        if self.has_kinds() || ty.kind().is_unusual_float() { ty } else { ty.plain() }
    }

    /// Makes the instructions of a call, in order and in no block yet.
    pub fn create_call(
        &mut self,
        features: &Features,
        call: &Call,
    ) -> Result<Vec<Inst>, CallError> {
        let made = Sequence::make(self, Some(features), |sequence| {
            sequence.call(call.callee, &call.signature, &call.arguments, &call.results)
        });
        made.map(|(insts, ())| insts)
    }
}
