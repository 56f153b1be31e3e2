//! What a MIR pattern borrows from selection patterns: immediate predicates, transforms and
//! complex patterns.

use super::builder::{Bound, Builder};
use super::syntax::Result;
use crate::cxx::{self, Subject};
use crate::model::flag;
use gisel_bytecode::internal::{Arg, Check, HookId, Place, Render};
use gisel_bytecode::{HookDecl, HookKind, Param};
use gisel_tablegen::Record;

/// The def of `class` that stands for `def`: itself, or one whose `SelDAGEquivalent` it is.
fn equivalent<'a>(def: Record<'a>, class: &str) -> Option<Record<'a>> {
    let stands_for = |other: &Record<'a>| other.def("SelDAGEquivalent").ok() == Some(def);
    Some(def)
        .filter(|def| def.is_a(class))
        .or_else(|| def.records().derived_from(class).into_iter().find(stands_for))
}

/// The value type of an `ImmLeaf`, and which of `imm`, `timm` and `fpimm` it is about.
pub(super) fn leaf_body(leaf: Record<'_>) -> Option<(&str, &str)> {
    let body = leaf.list("Fragments").ok()?.get(0)?.as_dag()?;
    Some((body.operator_def()?.name(), body.arg(0)?.value.as_def()?.name()))
}

impl<'a> Builder<'_, 'a> {
    /// The check that the constant at `at` passes an `ImmLeaf`.
    pub(super) fn imm_test(&mut self, leaf: Record<'a>, at: Place) -> Check {
        let args = vec![Arg::Operand { at }];
        let mut decl = HookDecl::new(leaf.name(), HookKind::Predicate, vec![Param::Operand]);
        if !flag(leaf, "GIIsHook") {
            let code = leaf.string("ImmediateCode").unwrap_or_default();
            let subject = match (flag(leaf, "IsAPInt"), flag(leaf, "IsAPFloat")) {
                (_, true) => Subject::ApFloat,
                (true, _) => Subject::ApInt,
                _ => Subject::Imm,
            };
            let vt = leaf_body(leaf).map(|(vt, _)| vt).filter(|_| subject == Subject::ApFloat);
            match cxx::predicate(leaf.name(), code, subject, vt, &self.model.subtarget) {
                Ok(expr) => return Check::Expr { test: self.pools.expr(expr), args },
                Err(_) => decl.digest = Some(cxx::digest(code)),
            }
        }
        Check::Hook { hook: self.pools.hook(decl), args }
    }

    /// A matched constant, through an `SDNodeXForm`.
    pub(super) fn transform(&mut self, xform: Record<'a>, of: &Bound<'a>) -> Result<Render> {
        let input = xform.def("Opcode").map_or("imm", Record::name);
        let at = of.value.unwrap_or(of.at);
        let code = xform.string("XFormFunction").unwrap_or_default();
        let subject = if input == "fpimm" { Subject::FloatNode } else { Subject::IntNode };
        let vt = of.leaf.and_then(leaf_body).map(|(vt, _)| vt).filter(|_| input == "fpimm");
        let impure = match cxx::transform(xform.name(), code, subject, vt, &self.model.subtarget) {
            Ok(expr) => {
                let args = vec![Arg::Operand { at }];
                return Ok(Render::Expr { value: self.pools.expr(expr), args });
            }
            Err(why) => why,
        };
        let renderer = equivalent(xform, "GICustomOperandRenderer")
            .ok_or_else(|| format!("`{xform}` has no renderer and is not pure: {impure}"))?;
        let arg = match (input, of.value) {
            ("imm" | "fpimm", Some(value)) if self.is_constant(value) => {
                Arg::Inst { inst: value.inst }
            }
            ("imm" | "fpimm", _) => {
                return Err(format!(
                    "`{xform}` needs a constant register that an `ImmLeaf` matched"
                ));
            }
            _ => Arg::Operand { at },
        };
        let name = renderer.string("RendererFn").unwrap_or_default();
        let hook = self.pools.hook(HookDecl::new(name, HookKind::Renderer, vec![arg.param()]));
        Ok(Render::Custom { hook, args: vec![arg] })
    }

    fn is_constant(&self, at: Place) -> bool {
        use gisel_bytecode::Opcode;
        matches!(self.opcodes[usize::from(at.inst.0)], Opcode::G_CONSTANT | Opcode::G_FCONSTANT)
    }

    /// The hook of a complex pattern, how many operands it yields, and its complexity.
    pub(super) fn complex(&mut self, def: Record<'a>) -> Result<(HookId, usize, i64)> {
        let matcher = equivalent(def, "GIComplexOperandMatcher")
            .ok_or_else(|| format!("no `GIComplexOperandMatcher` stands for `{def}`"))?;
        let pattern = def.def("SelDAGEquivalent").unwrap_or(def);
        let count = pattern.int("NumOperands").ok().and_then(|count| u8::try_from(count).ok());
        let count = count.ok_or_else(|| format!("no `ComplexPattern` says what `{def}` yields"))?;
        let name = matcher.string("MatcherFn").unwrap_or_default();
        let mut decl = HookDecl::new(name, HookKind::Complex, vec![Param::Operand]);
        decl.results = Some(count);
        let stated = pattern.int("Complexity").ok().filter(|&complexity| complexity >= 0);
        Ok((self.pools.hook(decl), count.into(), stated.unwrap_or(3 * i64::from(count))))
    }
}
