//! Combine rules that undo each other, found by running all of them on the witness of each.

use super::{Finding, Kind};
use crate::catalog::{Catalog, is_anonymous};
use crate::{function_features, witness::Witnesses};
use gisel_combine::{CombineError, Combiner, Helpers, Machine, Observer, Scratch};
use gisel_vm::{Inst, RuleId, TableKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Notes the first rule that fires.
struct FirstRule(Option<RuleId>);

impl<H> Observer<H> for FirstRule {
    fn fired(&mut self, _: &H, rule: RuleId, _: &[Inst]) {
        self.0.get_or_insert(rule);
    }
}

pub(super) fn findings(catalog: &Catalog) -> Vec<Finding> {
    let table = &catalog.table;
    if table.kind() == TableKind::Select {
        return Vec::new();
    }
    let (mut witnesses, mut combiners) = (Witnesses::new(table, |_| ()), FxHashMap::default());
    let mut scratch = Scratch::new();
    let mut cycle_from = |rule: RuleId| {
        let mut cycle = None;
        witnesses.offer(rule, |function| {
            let linked =
                combiners.entry(function_features(function)).or_insert_with_key(|features| {
                    Combiner::new(table, Machine::new(table.target(), features), Helpers::library())
                        .ok()
                });
            let Some(combiner) = linked else { return true };
            let mut first = FirstRule(None);
            let outcome = combiner.combine_observed(function, &mut scratch, &mut first);
            if let Err(CombineError::Cycle { rules, .. }) = outcome {
                cycle = Some(rules);
            }
            cycle.is_some() || first.0 == Some(rule) || scratch.passed_over().contains(&rule)
        });
        cycle
    };
    // Each rule of a cycle leads to it, and so does each of their variants.
    let mut seen = BTreeSet::new();
    let finding = |mut ids: Vec<RuleId>| {
        ids.sort_unstable();
        let mut rules: Vec<_> = ids.iter().map(|id| catalog.rule(*id)).collect();
        rules.sort_by_key(|rule| (&rule.source.location, &rule.source.name));
        rules.dedup_by_key(|rule| &rule.source.name);
        let names: Vec<_> = rules
            .iter()
            .map(|rule| match is_anonymous(&rule.source.name) {
                true => rule.title(),
                false => rule.label(),
            })
            .collect();
        let message = match &names[..] {
            [one] => format!("{one} fires on its own result without end"),
            all => format!("{} undo each other without end", all.join(" and ")),
        };
        let others = String::from_iter(rules.iter().skip(1).map(|rule| rule.identity()));
        let about =
            Finding { rules: ids, ..Finding::about(Kind::Cycle, rules.first()?, message, &others) };
        seen.insert(names).then(|| rules.iter().fold(about, |it, rule| it.with_pattern(rule)))
    };
    (0..table.rule_count() as u32)
        .filter_map(|id| cycle_from(RuleId(id)))
        .filter_map(finding)
        .collect()
}
