//! The C++ at a pattern's leaves, as expressions where it is pure and as hooks where it is not.

use super::operators::{complex_size, equivalents};
use crate::cxx::{self, Impure, Subject};
use crate::model::{Model, Vt, flag};
use crate::rule::Pools;
use gisel_bytecode::{Arg, Check, ExprId, HookDecl, HookId, HookKind, Param, Render, Slot};
use gisel_tablegen::{Error, Record, Value};
use rustc_hash::FxHashMap;

/// A constant or an immediate.
#[derive(Clone, Copy)]
pub(crate) struct Constant {
    /// The operand that has its value, or the value itself.
    pub value: Arg,
    /// Its type, if the pattern gives one.
    pub vt: Option<Vt>,
}

/// Compiles each piece of code once. Use it with one set of pools.
pub(crate) struct Leaves<'a> {
    matchers: FxHashMap<Record<'a>, Record<'a>>,
    renderers: FxHashMap<Record<'a>, Record<'a>>,
    exprs: FxHashMap<(Record<'a>, Subject, Option<Vt>), Result<ExprId, Impure>>,
    /// Why the code of each def that has some was not compiled, if that was tried.
    refusals: FxHashMap<Record<'a>, Impure>,
    hooks: FxHashMap<(Record<'a>, Param), HookId>,
    /// Before version 21, which also added leaf predicates, LLVM imports bf16 patterns.
    imports_bfloat: bool,
}

impl<'a> Leaves<'a> {
    pub(crate) fn new(model: &Model<'a>) -> Result<Self, Error> {
        let under = |own: &str, equivalence| -> Result<_, Error> {
            let own = model.records.derived_from(own).into_iter().map(|def| (def, def));
            Ok(own.chain(equivalents(model, equivalence, "SelDAGEquivalent")?).collect())
        };
        Ok(Leaves {
            matchers: under("GIComplexOperandMatcher", "GIComplexPatternEquiv")?,
            renderers: under("GICustomOperandRenderer", "GISDNodeXFormEquiv")?,
            exprs: FxHashMap::default(),
            refusals: FxHashMap::default(),
            hooks: FxHashMap::default(),
            imports_bfloat: model
                .records
                .class("PatLeaf")
                .is_some_and(|class| class.get("GISelLeafPredicateCode").is_none()),
        })
    }

    /// The check of an `ImmLeaf` or one of its kin, unless that takes every constant.
    pub(crate) fn immediate(
        &mut self,
        model: &Model<'a>,
        pools: &mut Pools,
        def: Record<'a>,
        constant: Constant,
    ) -> Option<Check> {
        let code = text(def, "ImmediateCode");
        if code.is_empty() && !flag(def, "GIIsHook") {
            return None;
        }
        let subject = match (flag(def, "IsAPFloat"), flag(def, "IsAPInt")) {
            (true, _) => Subject::ApFloat,
            (_, true) => Subject::ApInt,
            _ => Subject::Imm,
        };
        let args = vec![constant.value];
        Some(match self.expr(model, pools, def, code, subject, constant.vt) {
            Ok(test) => Check::Expr { test, args },
            Err(_) => self.predicate(pools, def, code, args),
        })
    }

    /// The check for a fragment's SelectionDAG code, if that only asks about a constant's value.
    pub(super) fn on_constant_node(
        &mut self,
        model: &Model<'a>,
        pools: &mut Pools,
        def: Record<'a>,
        constant: Constant,
    ) -> Result<Check, Impure> {
        let (code, subject) = (text(def, "PredicateCode"), node_subject(model, constant));
        let test = self.expr(model, pools, def, code, subject, constant.vt)?;
        Ok(Check::Expr { test, args: vec![constant.value] })
    }

    /// Asks the hook that stands for a fragment's code.
    pub(super) fn predicate(
        &mut self,
        pools: &mut Pools,
        def: Record<'a>,
        code: &str,
        args: Vec<Arg>,
    ) -> Check {
        let hook = *self.hooks.entry((def, args[0].param())).or_insert_with(|| {
            let params = args.iter().map(Arg::param).collect();
            let mut decl = HookDecl::new(def.name(), HookKind::Predicate, params);
            decl.digest = (!code.is_empty()).then(|| cxx::digest(code));
            pools.hook(decl)
        });
        if let Some(why) = self.refusals.get(&def) {
            pools.explain_hook(hook, def, why);
        }
        Check::Hook { hook, args }
    }

    /// What an `SDNodeXForm` makes of a constant.
    pub(crate) fn transform(
        &mut self,
        model: &Model<'a>,
        pools: &mut Pools,
        def: Record<'a>,
        constant: Constant,
    ) -> Result<Render, Impure> {
        let (code, subject) = (text(def, "XFormFunction"), node_subject(model, constant));
        let value = self.expr(model, pools, def, code, subject, constant.vt)?;
        Ok(Render::Expr { value, args: vec![constant.value] })
    }

    /// Calls the renderer of an `SDNodeXForm`, on the operand or the instruction that defines it.
    pub(crate) fn renderer(
        &mut self,
        pools: &mut Pools,
        def: Record<'a>,
        value: Arg,
        inst: Option<Slot>,
    ) -> Option<Render> {
        let renderer = *self.renderers.get(&def)?;
        let input = def.get("Opcode").and_then(Value::as_def);
        let arg = match inst.filter(|_| input.is_none_or(|node| node.name() != "timm")) {
            Some(inst) => Arg::Inst { inst },
            None => value,
        };
        let hook = *self.hooks.entry((def, arg.param())).or_insert_with(|| {
            let name = text(renderer, "RendererFn");
            pools.hook(HookDecl::new(name, HookKind::Renderer, vec![arg.param()]))
        });
        if let Some(why) = self.refusals.get(&def) {
            pools.explain_hook(hook, def, why);
        }
        Some(Render::Custom { hook, args: vec![arg] })
    }

    /// Asks the host whether a register of 16-bit floats holds bf16, which MIR does not say.
    pub(super) fn is_bfloat(&self, pools: &mut Pools, value: Arg) -> Option<Check> {
        let decl = || HookDecl::new("isBFloat16", HookKind::Predicate, vec![value.param()]);
        self.imports_bfloat.then(|| Check::Hook { hook: pools.hook(decl()), args: vec![value] })
    }

    pub(super) fn has_matcher(&self, def: Record<'a>) -> bool {
        self.matchers.contains_key(&def)
    }

    /// The hook of a `ComplexPattern` or a `GIComplexOperandMatcher`, if it has one.
    pub(crate) fn complex(&mut self, pools: &mut Pools, def: Record<'a>) -> Option<HookId> {
        let matcher = *self.matchers.get(&def)?;
        Some(*self.hooks.entry((def, Param::Operand)).or_insert_with(|| {
            let name = text(matcher, "MatcherFn");
            let mut decl = HookDecl::new(name, HookKind::Complex, vec![Param::Operand]);
            let pattern = matcher.get("SelDAGEquivalent").and_then(Value::as_def).unwrap_or(def);
            decl.results = complex_size(pattern).ok().map(|(count, _)| count as u8);
            pools.hook(decl)
        }))
    }

    fn expr(
        &mut self,
        model: &Model<'a>,
        pools: &mut Pools,
        def: Record<'a>,
        code: &str,
        subject: Subject,
        vt: Option<Vt>,
    ) -> Result<ExprId, Impure> {
        let compiled = self.exprs.entry((def, subject, vt)).or_insert_with(|| {
            let compile = if def.is_a("SDNodeXForm") { cxx::transform } else { cxx::predicate };
            let vt = vt.map(|vt| model.types[vt].name);
            let compiled = compile(def.name(), code, subject, vt, &model.subtarget);
            if let (Err(why), false) = (&compiled, code.is_empty()) {
                self.refusals.insert(def, why.clone());
            }
            compiled.map(|expr| pools.expr(expr))
        });
        compiled.clone()
    }
}

fn node_subject(model: &Model<'_>, constant: Constant) -> Subject {
    match constant.vt.is_some_and(|vt| model.types[vt].is_float) {
        true => Subject::FloatNode,
        false => Subject::IntNode,
    }
}

fn text<'a>(def: Record<'a>, field: &str) -> &'a str {
    def.get(field).and_then(Value::as_str).unwrap_or("").trim()
}
