//! A misuse of the builder.

use super::{FunctionBuilder, Variable};
use crate::{Block, Inst, Ir, Opcode};
use alloc::{boxed::Box, string::String};
use core::fmt;

/// What sort of fault a [`BuildError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Misuse {
    /// The number, kinds or types of the operands do not suit the opcode, or the variable.
    Operands,
    /// The type of a result does not follow from the inputs, and was not given.
    ResultType,
    /// A constant, a size or an alignment is out of range.
    Range,
    /// The memory accesses do not suit the opcode.
    Access,
    /// A handle is another builder's, or a number names nothing in the target.
    ForeignHandle,
    /// The opcode cannot be added in this way.
    Opcode,
    /// A global is declared twice with different facts, or a label is given to two blocks.
    Redeclared,
    /// Something is added to a block after its terminator.
    AfterTerminator,
    /// A branch leads to the entry block.
    BranchToEntry,
    /// A block that has instructions or predecessors has no end.
    Unfinished,
    /// A value is used where its definition does not dominate.
    NotDominated,
    /// A signature does not suit the calling convention, or what is done with it.
    Signature,
    /// A phi is in the entry block, lacks an input, or has one of another type.
    Phi,
    /// The variable is read, and some path to there does not assign it.
    Undefined(Variable),
}

/// A misuse of a [`FunctionBuilder`], with its place and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: Misuse,
    block: Block,
    /// With the name of its opcode.
    inst: Option<(Inst, String)>,
    message: String,
}

impl BuildError {
    /// What sort of fault it is.
    pub fn kind(&self) -> Misuse {
        self.0.kind
    }

    /// The block at fault.
    pub fn block(&self) -> Block {
        self.0.block
    }

    /// The instruction at fault, if one is, by its [number](FunctionBuilder::next_inst).
    pub fn inst(&self) -> Option<Inst> {
        Some(self.0.inst.as_ref()?.0)
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { block, inst, message, .. } = &*self.0;
        match inst {
            Some((inst, opcode)) => write!(f, "instruction {} ({opcode}): {message}", inst.0),
            None => write!(f, "bb.{}: {message}", block.0),
        }
    }
}

impl core::error::Error for BuildError {}

impl FunctionBuilder {
    /// A fault in the current block.
    #[cold]
    pub(super) fn misuse(&self, kind: Misuse, message: String) -> BuildError {
        self.misuse_at(None, self.current, kind, message)
    }

    /// A fault that shows once the function is whole.
    #[cold]
    pub(super) fn misuse_at(
        &self,
        inst: Option<Inst>,
        block: Block,
        kind: Misuse,
        message: String,
    ) -> BuildError {
        let inst = inst.map(|inst| (inst, self.opcode_name(self.function.opcode(inst))));
        BuildError(Box::new(Details { kind, block, inst, message }))
    }

    /// A fault of the instruction that is about to be added.
    #[cold]
    pub(super) fn refusal(&self, opcode: Opcode, kind: Misuse, message: String) -> BuildError {
        self.blame(opcode, self.misuse(kind, message))
    }

    /// Lays `error` to the instruction that is about to be added.
    #[cold]
    pub(super) fn blame(&self, opcode: Opcode, mut error: BuildError) -> BuildError {
        error.0.inst = Some((self.next_inst(), self.opcode_name(opcode)));
        error
    }

    fn opcode_name(&self, opcode: Opcode) -> String {
        let number = || alloc::format!("opcode {}", opcode.0);
        self.target().opcode_name(opcode).map_or_else(number, String::from)
    }
}
