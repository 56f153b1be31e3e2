//! The one form of a rule, whether it came from a selection pattern or a combine rule.
//!
//! A tool that makes rules without TableGen fills a [`RuleSet`] and gives it to [`emit`].

pub use crate::emit::emit;

use crate::cxx::Impure;
use gisel_bytecode::{
    Action, Check, Expr, ExprId, FlatRule, HookDecl, HookId, Location, Place, RuleSource,
    SkippedPattern, Slot, TableKind, UncompiledCode,
};
use gisel_ir::{Description, Intrinsic, Properties};
use gisel_tablegen::Record;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::BTreeMap;

/// What must hold, and what is done then. This is the rule's plain bytecode.
///
/// One check gives the root's opcode. A slot is recorded before it is read. The optimiser may run
/// the checks in any order that keeps that, except that hooks run last and in the order given, so
/// a hook can count on every other check of its rule.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// The rule's name, place, text and priority. The rank is filled in later.
    pub source: RuleSource,
    /// The conditions.
    pub checks: Vec<Check>,
    /// The result.
    pub actions: Vec<Action>,
}

impl Rule {
    /// Adds a `Record` or `RecordThroughCopies`, and returns the slot that it fills.
    ///
    /// Returns `None` past the limit on instructions in a rule.
    pub fn record(&mut self, check: Check) -> Option<Slot> {
        let slot = u8::try_from(self.recorded().count() + 1).ok()?;
        self.checks.push(check);
        Some(Slot(slot))
    }

    /// For each slot from 1, the operand whose definition it holds.
    pub fn recorded(&self) -> impl Iterator<Item = Place> {
        self.checks.iter().filter_map(Check::records)
    }

    /// Notes the author's name for an operand, for explanations.
    pub fn name_operand(&mut self, name: &str, mut at: Place) {
        let mut path = vec![at.operand];
        while let Some(user) = at.inst.0.checked_sub(1).and_then(|n| self.recorded().nth(n.into()))
        {
            path.push(user.operand);
            at = user;
        }
        path.reverse();
        self.source.names.push((name.to_owned(), path));
    }

    /// See [`FlatRule::require_safe_folds`].
    pub fn require_safe_folds(&mut self, properties: impl Fn(gisel_ir::Opcode) -> Properties) {
        FlatRule::require_safe_folds(&mut self.checks, properties);
    }
}

/// A list without repeats, whose indices are 16-bit ids. Past 65,536 items an id is wrong, and
/// loading the table refuses it by that limit.
type Pool<T> = IndexSet<T, FxBuildHasher>;

/// What rules refer to by number. Whatever no rule uses is left out of the table.
#[derive(Debug, Default)]
pub struct Pools {
    hooks: Pool<HookDecl>,
    exprs: Pool<Expr>,
    intrinsics: FxHashMap<Intrinsic, String>,
    /// By the name of the hook.
    pub(crate) uncompiled: BTreeMap<String, UncompiledCode>,
}

impl Pools {
    /// The id of a hook.
    pub fn hook(&mut self, decl: HookDecl) -> HookId {
        HookId(self.hooks.insert_full(decl).0 as u16)
    }

    /// The hooks, by their ids.
    pub(crate) fn hooks(&self) -> impl Iterator<Item = &HookDecl> {
        self.hooks.iter()
    }

    /// Notes why `hook` has to stand for the C++ of `def`.
    pub(crate) fn explain_hook(&mut self, hook: HookId, def: Record<'_>, why: &Impure) {
        let name = &self.hooks[usize::from(hook.0)].name;
        if !self.uncompiled.contains_key(name) {
            let mut code = UncompiledCode::default();
            (code.hook, code.location) = (name.clone(), crate::places::owned(def.location()));
            (code.reason, code.looks_misspelt) = (why.to_string().into(), why.looks_misspelt);
            self.uncompiled.insert(name.clone(), code);
        }
    }

    /// The id of an expression.
    pub fn expr(&mut self, expr: Expr) -> ExprId {
        ExprId(self.exprs.insert_full(expr).0 as u16)
    }

    /// The intrinsic with a name such as `llvm.trap`.
    pub fn intrinsic(&mut self, name: &str) -> Intrinsic {
        let intrinsic = Intrinsic::named(name);
        self.intrinsics.entry(intrinsic).or_insert_with(|| name.to_owned());
        intrinsic
    }

    /// The hooks, the expressions and the sorted names of the intrinsics.
    pub(crate) fn into_parts(self) -> (Vec<HookDecl>, Vec<Expr>, Vec<String>) {
        let mut intrinsics: Vec<String> = self.intrinsics.into_values().collect();
        intrinsics.sort();
        (Vec::from_iter(self.hooks), Vec::from_iter(self.exprs), intrinsics)
    }
}

/// All that an importer hands to the back half of the compiler.
#[derive(Debug, Default)]
pub struct RuleSet {
    /// What the rules do.
    pub kind: TableKind,
    /// The target, less the names of intrinsics, which come from `pools`.
    pub target: Description,
    /// What the rules refer to.
    pub pools: Pools,
    /// The highest priority wins, and among equals the earliest here.
    pub rules: Vec<Rule>,
    /// What could not be imported.
    pub skipped: Vec<SkippedPattern>,
    /// The hooks that the source declares, whether or not a rule calls them.
    pub declared_hooks: Vec<(String, Location)>,
    /// What the target's instructions do.
    pub meanings: gisel_bytecode::Meanings,
}

impl RuleSet {
    /// Notes a rule of which no variant is left.
    pub(crate) fn skip(&mut self, name: String, location: Location, why: &str) {
        let mut skipped = SkippedPattern::default();
        (skipped.name, skipped.location) = (name, location);
        (skipped.cause, skipped.reason) = ("it can never match".into(), why.into());
        self.skipped.push(skipped);
    }
}
