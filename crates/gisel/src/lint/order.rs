//! Rules that never win, and rules between which only their order decides.

use super::conditions::{Conditions, Slots};
use super::{Finding, Kind};
use crate::catalog::{Catalog, Rule};
use gisel_bytecode::internal::Action;
use gisel_vm::{Bind, RuleId, TableKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Why one variant of a pattern cannot fire.
#[derive(Clone, Copy)]
enum Block<'a> {
    Contradiction(&'static str),
    ShadowedBy(&'a Rule),
}

pub(super) fn findings(catalog: &Catalog, hooks: &dyn Bind) -> Vec<Finding> {
    let table = &catalog.table;
    let bound: Vec<bool> = table.hooks().iter().map(|decl| hooks.bind(decl).is_some()).collect();
    // A rule shadows another only if it is on, and nothing can turn its result down.
    let is_certain = |one: &Conditions<'_>| {
        let plain = |action: &Action| match table.kind() {
            TableKind::Select => action.hooks().next().is_none(),
            _ => matches!(action, Action::ReplaceReg { .. }),
        };
        one.actions.iter().all(plain)
            && one
                .rule
                .checks
                .iter()
                .filter_map(|check| check.hook())
                .all(|hook| bound[usize::from(hook.0)])
    };
    let (mut blocked, mut ties) = (FxHashMap::<RuleId, Block<'_>>::default(), Vec::new());
    for root in catalog.roots() {
        let (mut slots, mut families) = (Slots::default(), BTreeMap::<_, Vec<_>>::new());
        let all = catalog.of_root(root).filter_map(|rule| Conditions::of(rule, &mut slots));
        all.for_each(|one| families.entry(one.family()).or_default().push(one));
        for family in families.values() {
            let mut live: Vec<(&Conditions<'_>, bool)> = Vec::new();
            for one in family {
                let shadow = || {
                    live.iter().find(|(earlier, certain)| *certain && one.implies(earlier, table))
                };
                let block = one.contradiction(table).map(Block::Contradiction);
                if let Some(block) =
                    block.or_else(|| shadow().map(|(earlier, _)| Block::ShadowedBy(earlier.rule)))
                {
                    blocked.insert(one.rule.id(), block);
                    continue;
                }
                if table.kind() == TableKind::Select {
                    let peers = live
                        .iter()
                        .rev()
                        .map(|it| it.0)
                        .take_while(|it| it.rule.source.priority == one.rule.source.priority);
                    let mut rivals =
                        peers.filter(|it| !it.rule.is_kin(one.rule) && it.actions != one.actions);
                    ties.extend(
                        rivals
                            .find(|it| it.overlaps(one, table))
                            .map(|earlier| (earlier.rule, one.rule)),
                    );
                }
                live.push((one, is_certain(one)));
            }
        }
    }
    unreachable(catalog, &blocked).chain(overlaps(ties)).collect()
}

/// The patterns of which no variant can fire.
fn unreachable<'a>(
    catalog: &'a Catalog,
    blocked: &'a FxHashMap<RuleId, Block<'a>>,
) -> impl Iterator<Item = Finding> {
    let mut patterns = BTreeMap::<_, Vec<&Rule>>::new();
    catalog.rules.iter().for_each(|rule| {
        patterns.entry((&rule.source.location, &rule.source.name)).or_default().push(rule)
    });
    patterns.into_values().filter_map(|variants| {
        let blocks = variants
            .iter()
            .map(|rule| Some((*rule, *blocked.get(&rule.id())?)))
            .collect::<Option<Vec<_>>>()?;
        let (rule, block) = blocks.into_iter().min_by_key(|(rule, _)| rule.source.rank)?;
        let never = |why: &str| {
            Finding::about(
                Kind::Unreachable,
                rule,
                format!("`{}` can never fire: {why}", rule.source.name),
            )
            .with_pattern(rule)
        };
        let finding = match block {
            Block::Contradiction(why) => never(why),
            Block::ShadowedBy(other) => {
                never(&format!("{} is tried first, and takes all that it would", other.title()))
                    .with_pattern(other)
            }
        };
        Some(Finding { rules: variants.iter().map(|rule| rule.id()).collect(), ..finding })
    })
}

/// One finding for each pair of places.
fn overlaps(ties: Vec<(&Rule, &Rule)>) -> impl Iterator<Item = Finding> {
    let mut seen = FxHashSet::default();
    ties.into_iter().filter(move |(first, second)| seen.insert((&first.source.location, &second.source.location))).map(|(first, second)| {
        let message = format!(
            "`{}` and {} can match the same instruction at priority {}, and only their order makes the latter win",
            second.source.name,
            first.title(),
            first.source.priority
        );
        let finding = Finding::about(Kind::Overlap, second, message).with_pattern(second).with_pattern(first);
        Finding { rules: vec![second.id(), first.id()], ..finding }
    })
}
