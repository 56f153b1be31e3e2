//! Rules that never win, and rules between which only their order decides.

#[cfg(test)]
mod tests;

use super::conditions::{Conditions, MAX_FEATURES, Slots};
use super::index::Index;
use super::summaries::{Extent, Implications, Needs, Offer};
use super::{Finding, Kind};
use crate::catalog::{Catalog, Rule};
use gisel_bytecode::{Action, Render};
use gisel_vm::{Bind, Table, TableKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Why one variant of a pattern cannot fire.
#[derive(Clone, Copy)]
enum Block<'a> {
    Contradiction(&'static str),
    ShadowedBy(&'a Rule),
}

pub(super) fn findings(catalog: &Catalog, hooks: &dyn Bind, with_overlaps: bool) -> Vec<Finding> {
    let table = &catalog.table;
    let bound: Vec<bool> = table.hooks().iter().map(|decl| hooks.bind(decl).is_some()).collect();
    // A rule shadows another only if it is on, and nothing can turn its result down.
    let is_certain = |one: &Conditions<'_>| {
        let plain = |action: &Action| match table.kind() {
            TableKind::Select => {
                action.hooks().next().is_none() && action.formulas().next().is_none()
            }
            _ => matches!(action, Action::ReplaceReg { new: Render::Copy { .. }, .. }),
        };
        one.actions.iter().all(plain)
            && one
                .rule
                .checks
                .iter()
                .filter_map(|check| check.hook())
                .all(|hook| bound[usize::from(hook.0)])
    };
    let (mut blocked, mut ties) = (FxHashMap::<usize, Block<'_>>::default(), Vec::new());
    let implications = Implications::of(table);
    for root in catalog.roots() {
        let (mut slots, mut families) = (Slots::default(), BTreeMap::<_, Vec<_>>::new());
        let all = catalog.of_root(root).filter_map(|rule| Conditions::of(rule, &mut slots, table));
        all.for_each(|one| families.entry(one.family()).or_default().push(one));
        for family in families.values() {
            let blocks = blocks(family, is_certain, &implications, table);
            if with_overlaps && table.kind() == TableKind::Select {
                ties.extend(rivals(family, &blocks, table));
            }
            let each = family.iter().zip(blocks);
            blocked.extend(each.filter_map(|(one, block)| Some((one.rule.index, block?))));
        }
    }
    unreachable(catalog, &blocked).chain(overlaps(ties)).collect()
}

/// For each of `rules`, which are in the order in which they win, why it cannot fire.
fn blocks<'a>(
    rules: &[Conditions<'a>],
    is_certain: impl Fn(&Conditions<'_>) -> bool,
    implications: &Implications,
    table: &Table,
) -> Vec<Option<Block<'a>>> {
    let needs: Vec<_> = rules.iter().map(|one| Needs::of(one, table)).collect();
    let (mut earlier, mut blocks) = (Index::new(&needs), Vec::new());
    for (at, one) in rules.iter().enumerate() {
        let block = one.contradiction().map(Block::Contradiction).or_else(|| {
            let offer = Offer::of(one, implications, table);
            let shadows = |other: usize| one.implies(&rules[other], table);
            let first = earlier.best(0, |group| offer.may_meet(group), shadows)?;
            Some(Block::ShadowedBy(rules[first].rule))
        });
        if block.is_none() && is_certain(one) {
            earlier.insert(at, rules.len() - at);
        }
        blocks.push(block);
    }
    blocks
}

/// For each rule that can fire, the nearest earlier one of its priority that overlaps with it.
fn rivals<'a>(
    rules: &[Conditions<'a>],
    blocks: &[Option<Block<'_>>],
    table: &Table,
) -> Vec<(&'a Rule, &'a Rule)> {
    let extents: Vec<_> = rules.iter().map(Extent::of).collect();
    let (mut earlier, mut first_peer, mut ties) = (Index::new(&extents), 0, Vec::new());
    for (at, one) in rules.iter().enumerate() {
        if one.rule.source.priority != rules[first_peer].rule.source.priority {
            first_peer = at;
        }
        if blocks[at].is_some() || one.read_features.len() > MAX_FEATURES {
            continue;
        }
        let is_rival =
            |other: usize| !rules[other].rule.is_kin(one.rule) && rules[other].overlaps(one, table);
        let rival = earlier.best(first_peer, |group| extents[at].may_rival(group), is_rival);
        ties.extend(rival.map(|other| (rules[other].rule, one.rule)));
        earlier.insert(at, at);
    }
    ties
}

/// The patterns of which no variant can fire.
fn unreachable<'a>(
    catalog: &'a Catalog,
    blocked: &'a FxHashMap<usize, Block<'a>>,
) -> impl Iterator<Item = Finding> {
    let mut patterns = BTreeMap::<_, Vec<&Rule>>::new();
    catalog.rules.iter().for_each(|rule| {
        patterns.entry((&rule.source.location, &rule.source.name)).or_default().push(rule)
    });
    patterns.into_values().filter_map(|variants| {
        let blocks = variants
            .iter()
            .map(|rule| Some((*rule, *blocked.get(&rule.index)?)))
            .collect::<Option<Vec<_>>>()?;
        let (rule, block) = blocks.into_iter().min_by_key(|(rule, _)| rule.source.rank)?;
        let never = |why: &str| {
            Finding::about(
                Kind::Unreachable,
                rule,
                format!("{} can never fire: {why}", rule.label()),
                "",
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
        let mut rules: Vec<_> = variants.iter().map(|rule| rule.id()).collect();
        rules.dedup();
        Some(Finding { rules, ..finding })
    })
}

/// One finding for each pair of places.
fn overlaps(ties: Vec<(&Rule, &Rule)>) -> impl Iterator<Item = Finding> {
    let mut seen = FxHashSet::default();
    ties.into_iter().filter(move |(first, second)| seen.insert((&first.source.location, &second.source.location))).map(|(first, second)| {
        let message = format!(
            "{} and {} can match the same instruction at priority {}, and only their order makes the latter win",
            second.label(),
            first.title(),
            first.source.priority
        );
        let finding = Finding::about(Kind::Overlap, second, message, &first.identity()).with_pattern(second).with_pattern(first);
        Finding { rules: vec![second.id(), first.id()], ..finding }
    })
}
