//! Combine rules that undo each other, found by running all of them on the witness of each.

use super::{Finding, Kind};
use crate::catalog::Catalog;
use crate::{function_features, witness::Witnesses};
use gisel_combine::{CombineError, Combiner, Helpers, Machine, Scratch};
use gisel_mir::{Function, Reader};
use gisel_vm::{RuleId, TableKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub(super) fn findings(catalog: &Catalog) -> Vec<Finding> {
    let table = &catalog.table;
    if table.kind() == TableKind::Select {
        return Vec::new();
    }
    let (mut witnesses, mut combiners) =
        (Witnesses::new(table, |_| ()).hasty(), FxHashMap::default());
    let mut cycle_from = |rule: RuleId| {
        let text = witnesses.find(rule).ok()?.to_string();
        let mut function = Function::new(table.target().clone());
        function.read(Reader::new(text.as_bytes()).ok()?.next()?.ok()?).ok()?;
        let combiner =
            combiners.entry(function_features(&function)).or_insert_with_key(|features| {
                Combiner::new(table, Machine::new(table.target(), features), Helpers::library())
                    .ok()
            });
        match combiner.as_ref()?.combine(&mut function, &mut Scratch::new()) {
            Err(CombineError::Cycle { rules, .. }) => Some(rules),
            _ => None,
        }
    };
    // Each rule of a cycle leads to it, and so does each of their variants.
    let mut seen = BTreeSet::new();
    let finding = |mut ids: Vec<RuleId>| {
        ids.sort_unstable();
        let mut rules: Vec<_> = ids.iter().map(|id| &catalog.rules[id.index()]).collect();
        rules.sort_by_key(|rule| (&rule.source.location, &rule.source.name));
        rules.dedup_by_key(|rule| &rule.source.name);
        let names: Vec<_> = rules.iter().map(|rule| format!("`{}`", rule.source.name)).collect();
        let message = match &names[..] {
            [one] => format!("{one} fires on its own result without end"),
            all => format!("{} undo each other without end", all.join(" and ")),
        };
        let about = Finding { rules: ids, ..Finding::about(Kind::Cycle, rules.first()?, message) };
        seen.insert(names).then(|| rules.iter().fold(about, |it, rule| it.with_pattern(rule)))
    };
    catalog.rules.iter().filter_map(|rule| cycle_from(rule.id())).filter_map(finding).collect()
}
