//! Embedded C++. What is pure and certain becomes an [`Expr`]; the caller makes a hook of the rest.
//!
//! Code is split into tokens, parsed, and run on symbolic values, which builds the expression.

mod functions;
mod graph;
mod impure;
mod integers;
mod methods;
mod path;
mod run;
mod subtarget;
mod syntax;
mod tokens;

pub use impure::Impure;
pub use subtarget::Subtarget;
pub(crate) use subtarget::{Formula, Meaning, as_conjunction, is_always_true};
pub(crate) use syntax::PRECEDENCE;
pub(crate) use tokens::{Token, digest, tokenize};

use gisel_bytecode::{Binary, Expr, Node};
use graph::Graph;
use impure::refuse;
use integers::{BOOL, I64, Int};
use methods::{ApInt, Float};
use path::Path;
use run::{Machine, Symbolic};
use syntax::{Statement, Term};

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

impl Subject {
    /// The constant's name in the code, and its value.
    fn bind<'t, 'c>(self, vt: Option<&str>, graph: &mut Graph) -> (&'static str, Symbolic<'t, 'c>) {
        let format = match vt {
            Some("f16") => Some((5, 10)),
            Some("bf16") => Some((8, 7)),
            Some("f32") => Some((8, 23)),
            Some("f64") => Some((11, 52)),
            _ => None,
        };
        let bits = match format {
            Some((exponent, fraction)) => Some(i64::from(1 + exponent + fraction)),
            None => vt.and_then(|vt| vt.strip_prefix('i')?.parse().ok()),
        };
        let arg = graph.leaf(Node::Arg(0));
        let width = graph.leaf(bits.map_or(Node::Width(0), Node::Const));
        let wide = ApInt { value: graph.binary(Binary::SignExtend, arg, width), width };
        match self {
            Subject::Imm => ("Imm", Symbolic::Int(Int { id: arg, ty: I64 })),
            Subject::ApInt => ("Imm", Symbolic::ApInt(wide)),
            Subject::ApFloat => ("Imm", Symbolic::ApFloat(Float { bits: wide, format })),
            Subject::IntNode => ("N", Symbolic::IntNode(wide)),
            Subject::FloatNode => ("N", Symbolic::FloatNode(Float { bits: wide, format })),
        }
    }
}

/// Compiles the body of a predicate on a constant.
///
/// `vt` names the constant's value type, such as `i32` or `f64`, where the pattern gives one.
/// Without it the width is read at run time, which is 64 for a `timm`, and of a float only the
/// sign, zero and the bits are known.
pub fn predicate(
    name: &str,
    code: &str,
    subject: Subject,
    vt: Option<&str>,
    subtarget: &Subtarget,
) -> Result<Expr, Impure> {
    let (body, mut machine) = (syntax::parse(code)?, Machine::new(subtarget));
    let (variable, value) = subject.bind(vt, &mut machine.graph);
    let result = machine.run(Path::new(&body, Some(BOOL)).with(variable, value))?;
    machine.graph.finish(name, result.int()?.id)
}

/// Compiles the body of an `SDNodeXForm`, whose value is the new immediate. See [`predicate`].
///
/// As in LLVM, the immediate is sign-extended from the type that the code gives it.
pub fn transform(
    name: &str,
    code: &str,
    subject: Subject,
    vt: Option<&str>,
    subtarget: &Subtarget,
) -> Result<Expr, Impure> {
    let (body, mut machine) = (syntax::parse(code)?, Machine::new(subtarget));
    let (variable, value) = subject.bind(vt, &mut machine.graph);
    match machine.run(Path::new(&body, None).with(variable, value))? {
        Symbolic::IntNode(ApInt { value: id, .. }) | Symbolic::Int(Int { id, .. }) => {
            machine.graph.finish(name, id)
        }
        _ => refuse("it does not return `CurDAG->getTargetConstant(…)`"),
    }
}

/// Compiles statements, or one bare expression, on named operands. `${x}` is an `int64_t`, and
/// `width(${x})` its width. Returns the names too, in the order of the expression's arguments.
pub(crate) fn on_operands<'c>(
    name: &str,
    code: &'c str,
    subtarget: &Subtarget,
) -> Result<(Expr, Vec<&'c str>), Impure> {
    let (body, mut machine) = (syntax::parse(code)?, Machine::new(subtarget));
    machine.operands = Some(Vec::new());
    let result = machine.run(Path::new(&body, Some(I64)))?.int()?;
    Ok((machine.graph.finish(name, result.id)?, machine.operands.unwrap_or_default()))
}

/// Compiles the condition of a `Predicate`. An empty one holds.
pub(crate) fn condition(name: &str, code: &str, subtarget: &Subtarget) -> Result<Expr, Impure> {
    if tokenize(code).is_empty() {
        return Formula::All(Vec::new()).to_expr(name);
    }
    let (body, mut machine) = (syntax::parse(code)?, Machine::new(subtarget));
    let result = machine.run(Path::new(&body, Some(BOOL)))?.int()?;
    machine.graph.finish(name, result.id)
}

/// A test that holds wherever a condition does, from those parts of it that can be compiled.
pub(crate) fn necessary_condition(name: &str, code: &str, subtarget: &Subtarget) -> Option<Expr> {
    /// Deeper parts are taken as true.
    const MAX_DEPTH: usize = 32;
    fn weaken<'c>(term: &Term<'c>, machine: &mut Machine<'_, 'c>, depth: usize) -> graph::Id {
        match term {
            Term::Binary(operator @ ("&&" | "||"), terms) if depth < MAX_DEPTH => {
                let [a, b] = terms.each_ref().map(|term| weaken(term, machine, depth + 1));
                match (*operator, machine.graph.known(b)) {
                    ("&&", _) => machine.graph.and(a, b),
                    (_, Some(1)) => b,
                    _ => machine.graph.or(a, b),
                }
            }
            _ => machine.test(term, &Path::default()).unwrap_or_else(|_| machine.graph.constant(1)),
        }
    }
    let [Statement::Return(term)] = &syntax::parse(code).ok()?[..] else { return None };
    let mut machine = Machine::new(subtarget);
    let result = weaken(term, &mut machine, 0);
    machine.graph.finish(name, result).ok()
}
