//! From rules to a table: rank them, build the decision tree, encode it, and load it to prove it.

mod atoms;
mod pools;
mod tree;

use crate::rule::RuleSet;
use gisel_bytecode::{Contents, LoadError, Sources, Table, encode};
use gisel_ir::Target;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

/// Makes the table. Without `optimize` the rules are tried one after another.
///
/// An error means that a rule breaks a limit of the format, or that an importer is at fault.
pub fn emit(set: RuleSet, optimize: bool) -> Result<Table, LoadError> {
    let RuleSet { kind, mut target, mut pools, mut rules, skipped, mut declared_hooks, meanings } =
        set;
    rules.sort_by_key(|rule| Reverse(rule.source.priority));
    for (rank, rule) in (0..).zip(&mut rules) {
        rule.source.rank = rank;
    }

    let uncompiled = std::mem::take(&mut pools.uncompiled);
    let (hooks, exprs, intrinsics) = pools.into_parts();
    let (hooks, exprs) = pools::keep_used(&mut rules, hooks, exprs);
    target.intrinsics = intrinsics.into_iter().map(Into::into).collect();

    let (root, rule_sources) = tree::build(rules, optimize);
    let mut sources = Sources::default();
    sources.meanings = meanings;
    let used: FxHashSet<&str> = hooks.iter().map(|hook| hook.name.as_str()).collect();
    declared_hooks.retain(|(name, _)| !used.contains(name.as_str()));
    sources.uncompiled = uncompiled.into_values().filter(|it| used.contains(&*it.hook)).collect();
    (sources.rules, sources.skipped, sources.unused_hooks) =
        (rule_sources, skipped, declared_hooks);
    let contents = Contents { kind, target: Target::new(target), hooks, exprs, root };
    let bytes = encode(&contents, Some(&sources));
    drop((contents, sources));
    Table::from_bytes(bytes)
}
