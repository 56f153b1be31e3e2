//! Embedded C++. What is pure and certain becomes an [`Expr`]; the caller makes a hook of the rest.

mod tokens;

pub use tokens::{Token, digest, tokenize};

use gisel_bytecode::internal::Expr;

/// What C++ can ask of the subtarget.
#[derive(Debug, Default)]
pub struct Subtarget {}

/// Why some code is not an expression, such as "`MRI` is not known".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Impure(String);

/// The constant that a piece of code is about. It is argument 0 of the expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// `int64_t Imm`, of an `ImmLeaf`.
    Imm,
    /// `const APInt &Imm`, of an `IntImmLeaf`.
    ApInt,
    /// `const APFloat &Imm`, of an `FPImmLeaf`.
    ApFloat,
    /// `ConstantSDNode *N`, of a `PatLeaf` or an `SDNodeXForm` on `imm` or `timm`.
    IntNode,
    /// `ConstantFPSDNode *N`, of one on `fpimm`.
    FloatNode,
}

/// Compiles the body of a predicate on a constant.
///
/// `vt` names the constant's value type, such as `i32` or `f64`, where the pattern gives one.
/// Without it the width is read at run time, which is 64 for a `timm`, and floats are not compiled.
pub fn predicate(
    _name: &str,
    _code: &str,
    _subject: Subject,
    _vt: Option<&str>,
    _subtarget: &Subtarget,
) -> Result<Expr, Impure> {
    Err(Impure("not compiled yet".into()))
}

/// Compiles the body of an `SDNodeXForm`, whose value is the new immediate. See [`predicate`].
pub fn transform(
    _name: &str,
    _code: &str,
    _subject: Subject,
    _vt: Option<&str>,
    _subtarget: &Subtarget,
) -> Result<Expr, Impure> {
    Err(Impure("not compiled yet".into()))
}

/// Compiles statements, or one bare expression, on named operands. `${x}` is an `int64_t`, and
/// `width(${x})` its width. Returns the names too, in the order of the expression's arguments.
pub fn on_operands<'c>(
    _name: &str,
    _code: &'c str,
    _subtarget: &Subtarget,
) -> Result<(Expr, Vec<&'c str>), Impure> {
    Err(Impure("not compiled yet".into()))
}
