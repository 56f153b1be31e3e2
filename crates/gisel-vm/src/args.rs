//! What a hook is given, and what it gives back.

use crate::{Inst, Operand, Reg};
use arrayvec::ArrayVec;
use gisel_bytecode::MAX_ARGS;
use gisel_ir::{Class, Opcode, Type};

#[derive(Clone, Copy, Debug)]
pub(crate) enum ArgValue {
    Inst(Inst),
    Operand(Operand),
    Type(Type),
}

/// The arguments of a hook, as its [`HookDecl::params`](crate::HookDecl::params) describe them.
///
/// Each accessor gives `None` for an argument that is missing or of another kind.
#[derive(Clone, Debug, Default)]
pub struct Args(pub(crate) ArrayVec<ArgValue, MAX_ARGS>);

impl Args {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A matched instruction.
    #[inline]
    pub fn inst(&self, index: usize) -> Option<Inst> {
        if let ArgValue::Inst(inst) = *self.0.get(index)? { Some(inst) } else { None }
    }

    /// A matched operand, or a number as an immediate.
    #[inline]
    pub fn operand(&self, index: usize) -> Option<Operand> {
        if let ArgValue::Operand(operand) = *self.0.get(index)? { Some(operand) } else { None }
    }

    /// A matched operand that is a virtual register.
    #[inline]
    pub fn reg(&self, index: usize) -> Option<Reg> {
        self.operand(index)?.reg()
    }

    /// A number, or a matched operand that is an immediate or a typed integer.
    #[inline]
    pub fn int(&self, index: usize) -> Option<i64> {
        self.operand(index)?.imm()
    }

    /// A type.
    #[inline]
    pub fn ty(&self, index: usize) -> Option<Type> {
        if let ArgValue::Type(ty) = *self.0.get(index)? { Some(ty) } else { None }
    }
}

/// An instruction that is built only if the rule fires.
#[derive(Clone, Debug)]
pub(crate) struct Deferred {
    pub(crate) opcode: Opcode,
    pub(crate) class: Class,
    pub(crate) inputs: ArrayVec<Operand, { Operands::MAX_INPUTS }>,
}

/// The operands that a complex pattern or a renderer yields.
///
/// Going past one of its limits makes the rule fail with an error. A later release may raise them.
#[derive(Clone, Debug, Default)]
pub struct Operands {
    pub(crate) items: ArrayVec<Operand, { Operands::MAX }>,
    pub(crate) deferred: ArrayVec<Deferred, { Operands::MAX_COMPUTED }>,
    pub(crate) overflowed: bool,
}

impl Operands {
    /// The most operands.
    pub const MAX: usize = 8;
    /// The most calls of [`Operands::compute`].
    pub const MAX_COMPUTED: usize = 4;
    /// The most inputs of one call of [`Operands::compute`].
    pub const MAX_INPUTS: usize = 4;

    /// Yields an operand.
    #[inline]
    pub fn push(&mut self, operand: impl Into<Operand>) {
        self.overflowed |= self.items.try_push(operand.into()).is_err();
    }

    /// Plans an instruction with one result of `class`, to be built if the rule fires. The returned
    /// register stands for that result in later calls on this value, and means nothing elsewhere.
    pub fn compute(&mut self, opcode: Opcode, class: Class, inputs: &[Operand]) -> Reg {
        let stand_in = Reg(!(self.deferred.len() as u32));
        let planned = inputs.try_into().ok().map(|inputs| Deferred { opcode, class, inputs });
        self.overflowed |= planned.is_none_or(|planned| self.deferred.try_push(planned).is_err());
        stand_in
    }

    /// What has been yielded so far.
    pub fn as_slice(&self) -> &[Operand] {
        &self.items
    }

    /// Whether the list is within its limits and has no instruction to build.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        !self.overflowed && self.deferred.is_empty()
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.items.clear();
        self.deferred.clear();
        self.overflowed = false;
    }
}
