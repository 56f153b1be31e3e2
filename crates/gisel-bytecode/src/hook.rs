//! What a table asks of the host's code.

use alloc::{string::String, vec::Vec};

/// A named piece of host code that a table calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HookDecl {
    /// The name that binds it.
    pub name: String,
    /// When it is called, and what it gives.
    pub kind: HookKind,
    /// What it is given.
    pub params: Vec<Param>,
    /// How many operands a complex pattern yields, where the table says.
    pub results: Option<u8>,
    /// A digest of the tokens of the C++ that it stands for, if there was any.
    pub digest: Option<u64>,
}

impl HookDecl {
    /// A hook that stands for no code.
    pub fn new(name: impl Into<String>, kind: HookKind, params: Vec<Param>) -> HookDecl {
        HookDecl { name: name.into(), kind, params, results: None, digest: None }
    }
}

/// The four kinds of hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum HookKind {
    /// Says whether a match holds.
    Predicate,
    /// Matches an operand and yields operands for the result.
    Complex,
    /// Computes operands of a new instruction.
    Renderer,
    /// Builds the replacement itself.
    Action,
}

impl core::fmt::Display for HookKind {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(match self {
            HookKind::Predicate => "predicate",
            HookKind::Complex => "complex pattern",
            HookKind::Renderer => "renderer",
            HookKind::Action => "action",
        })
    }
}

/// The kind of one argument of a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Param {
    /// A matched instruction.
    Inst,
    /// An operand of a matched instruction.
    Operand,
    /// A number written in the rule.
    Int,
    /// A type.
    Type,
}
