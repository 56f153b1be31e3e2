//! What a MIR pattern borrows from selection patterns: immediate predicates, transforms and
//! complex patterns.

use super::builder::{Bound, Builder};
use super::syntax::Result;
use crate::dag::{Constant, complex_size};
use gisel_bytecode::{Arg, Check, HookId, Place, Render};
use gisel_ir::Opcode;
use gisel_tablegen::Record;

/// The value type of an `ImmLeaf`, and which of `imm`, `timm` and `fpimm` it is about.
pub(super) fn leaf_body(leaf: Record<'_>) -> Option<(&str, &str)> {
    let body = leaf.list("Fragments").ok()?.get(0)?.as_dag()?;
    Some((body.operator_def()?.name(), body.arg(0)?.value.as_def()?.name()))
}

impl<'a> Builder<'_, 'a> {
    /// An integer's width is read when the rule runs, as a leaf does not check its type here.
    fn constant(&self, at: Place, leaf: Option<Record<'a>>) -> Constant {
        let float = leaf.and_then(leaf_body).filter(|&(_, node)| node == "fpimm");
        Constant {
            value: Arg::Operand { at },
            vt: float.and_then(|(vt, _)| self.model.types.named(vt)),
        }
    }

    /// The check that the constant at `at` passes an `ImmLeaf`, unless that takes any.
    pub(super) fn imm_test(&mut self, leaf: Record<'a>, at: Place) -> Option<Check> {
        let constant = self.constant(at, Some(leaf));
        self.leaves.immediate(self.model, self.pools, leaf, constant)
    }

    /// A matched constant, through an `SDNodeXForm`.
    pub(super) fn transform(&mut self, xform: Record<'a>, of: &Bound<'a>) -> Result<Render> {
        let at = of.value.unwrap_or(of.at);
        let constant = self.constant(at, of.leaf);
        let opcode = self.opcodes[usize::from(at.inst.0)];
        let inst = matches!(opcode, Opcode::G_CONSTANT | Opcode::G_FCONSTANT).then_some(at.inst);
        let render =
            self.leaves.transform(self.model, self.pools, xform, constant).or_else(|why| {
                self.leaves.renderer(self.pools, xform, constant.value, inst).ok_or(why)
            });
        let render =
            render.map_err(|why| format!("`{xform}` has no renderer and is not pure: {why}"))?;
        let input = xform.def("Opcode").map_or("imm", Record::name);
        if matches!((&render, input), (Render::Custom { .. }, "imm" | "fpimm")) && inst.is_none() {
            return Err(format!("`{xform}` needs a constant register that an `ImmLeaf` matched"));
        }
        Ok(render)
    }

    /// The hook of a complex pattern, how many operands it yields, and its complexity.
    pub(super) fn complex(&mut self, def: Record<'a>) -> Result<(HookId, usize, i64)> {
        let hook = self.leaves.complex(self.pools, def);
        let hook =
            hook.ok_or_else(|| format!("no `GIComplexOperandMatcher` stands for `{def}`"))?;
        let (count, complexity) = complex_size(def.def("SelDAGEquivalent").unwrap_or(def))
            .map_err(|_| format!("no `ComplexPattern` says what `{def}` yields"))?;
        Ok((hook, count, complexity))
    }
}
