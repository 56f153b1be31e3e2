//! Summaries of groups of rules, by which an [`Index`](super::index::Index) passes over those that
//! cannot shadow a rule or overlap with it. They only ever rule out: [`Conditions`] decides.

use super::conditions::{Conditions, Values, value_test};
use super::index::Summary;
use gisel_bytecode::{Action, Check, ExprId, Key, Place};
use gisel_vm::matcher::Range;
use gisel_vm::{Feature, Table};
use std::collections::BTreeSet;

/// Something that a rule asks for, which a rule that it shadows must ask for too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need<'a> {
    Check(&'a Check),
    Shape(Place, i64),
    /// A feature is on, or is off.
    Feature(Feature, bool),
    /// A test of one value that is no range. It sorts last, so a span that may hold one ends in one.
    Test(Place, ExprId),
}

/// What every rule of a group asks for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Needs<'a> {
    /// With each rule's needs sorted, the least and the greatest first need, second need, and so on.
    spans: Vec<(Need<'a>, Need<'a>)>,
    /// The operands whose value each rule wants in a range, and a range around all those.
    ranges: Vec<(Place, Range)>,
}

impl<'a> Needs<'a> {
    pub(super) fn of(rule: &'a Conditions<'_>, table: &Table) -> Self {
        let of_checks =
            rule.checks.iter().filter_map(|check| match (check, value_test(check, table)) {
                // A bank may follow from those of other operands.
                (Check::Bank { .. }, _) => None,
                (&Check::Shape { at, ty }, _) => Some(Need::Shape(at, ty.shape_key())),
                (&Check::Expr { test, .. }, Some((at, expr))) => {
                    Range::of(expr).is_none().then_some(Need::Test(at, test))
                }
                _ => Some(Need::Check(check)),
            });
        let of_features = rule.forced_features.iter().map(|&(it, on)| Need::Feature(it, on));
        let needs: BTreeSet<_> = of_checks.chain(of_features).collect();
        let ranges = rule.values.iter().filter_map(|values| Some((values.at, values.range?)));
        let mut spans: Vec<_> = needs.into_iter().map(|it| (it, it)).collect();
        // A rule that it shadows must at least say something of one of the features that it reads.
        if let (Some(&first), Some(&last), true) =
            (rule.read_features.first(), rule.read_features.last(), rule.features_matter)
        {
            spans.push((Need::Feature(first, false), Need::Feature(last, true)));
        }
        Needs { spans, ranges: ranges.collect() }
    }
}

impl Summary for Needs<'_> {
    fn widen(&mut self, other: &Self) {
        self.spans.truncate(other.spans.len());
        for (ours, theirs) in self.spans.iter_mut().zip(&other.spans) {
            *ours = (ours.0.min(theirs.0), ours.1.max(theirs.1));
        }
        keep_shared(&mut self.ranges, &other.ranges, Range::hull);
    }
}

/// Which features turn on which.
pub(super) struct Implications {
    implies: Vec<Vec<Feature>>,
    implied_by: Vec<Vec<Feature>>,
}

impl Implications {
    pub(super) fn of(table: &Table) -> Self {
        let features = &table.target().description().features;
        let implies: Vec<_> = features.iter().map(|it| it.implies.to_vec()).collect();
        let mut implied_by = vec![Vec::new(); implies.len()];
        for (feature, implied) in (0..).map(Feature).zip(&implies) {
            implied.iter().for_each(|other| implied_by[other.index()].push(feature));
        }
        Implications { implies, implied_by }
    }
}

/// All the needs that a rule may meet.
pub(super) struct Offer<'a, 'c> {
    rule: &'a Conditions<'c>,
    needs: BTreeSet<Need<'a>>,
    /// Whether it wants a single value somewhere, which may pass any test.
    has_one_value: bool,
}

impl<'a, 'c> Offer<'a, 'c> {
    pub(super) fn of(rule: &'a Conditions<'c>, implications: &Implications, table: &Table) -> Self {
        let (mut needs, mut has_one_value) = (BTreeSet::new(), false);
        for check in &rule.checks {
            needs.insert(Need::Check(check));
            let at = match (check, value_test(check, table)) {
                (&Check::Type { at, ty } | &Check::Shape { at, ty }, _) => {
                    needs.insert(Need::Shape(at, ty.shape_key()));
                    continue;
                }
                (&Check::Expr { test, .. }, Some((at, _))) => {
                    needs.insert(Need::Test(at, test));
                    at
                }
                (&Check::Literal { at, .. } | &Check::Constant { at, .. }, _) => at,
                _ => continue,
            };
            has_one_value |= rule.range(at).and_then(Range::only_value).is_some();
        }
        // A feature that is on turns on what it implies, and one that is off rules out what implies it.
        for (on, next) in [(true, &implications.implies), (false, &implications.implied_by)] {
            let mut pending = rule.read_features.clone();
            while let Some(feature) = pending.pop() {
                if needs.insert(Need::Feature(feature, on)) {
                    pending.extend(&next[feature.index()]);
                }
            }
        }
        Offer { rule, needs, has_one_value }
    }

    /// Whether a rule of the group may shadow this one.
    pub(super) fn may_meet(&self, group: &Needs<'a>) -> bool {
        let in_span = |&(least, most): &(Need<'a>, Need<'a>)| {
            self.has_one_value && matches!(most, Need::Test(..))
                || self.needs.range(least..=most).next().is_some()
        };
        let in_range = |&(at, hull): &(Place, Range)| {
            self.rule.range(at).is_some_and(|own| {
                own.is_within(hull) || own.only_value().is_some_and(|value| hull.contains(value))
            })
        };
        group.ranges.iter().all(in_range) && group.spans.iter().all(in_span)
    }
}

/// Something of which two rules that overlap cannot want different values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Axis {
    Key(Key),
    Feature(Feature),
}

/// What the rules of a group may match, and what they build.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Extent<'a> {
    /// The least and the greatest of the rules' [`Conditions::structure`].
    structures: (&'a [Check], &'a [Check]),
    /// The axes on which each rule wants a value, and the least and the greatest of those.
    wanted: Vec<(Axis, (i64, i64))>,
    /// The operands whose value each rule tests, and the values that may pass.
    values: Vec<(Place, Passing)>,
    /// The actions, if all the rules have the same.
    actions: Option<&'a [Action]>,
}

/// The values that [`Conditions::overlaps`] may find to pass some tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Passing {
    hull: Range,
    /// Whether any test is a range, from which a value to try is taken.
    has_range: bool,
    samples: [u64; 3],
}

impl<'a> Extent<'a> {
    pub(super) fn of(rule: &'a Conditions<'_>) -> Self {
        let shapes = rule.checks.iter().filter_map(|check| match *check {
            Check::Type { at, ty } => Some((Key::Shape { at }, ty.shape_key())),
            _ => None,
        });
        let keys = rule.cases.iter().copied().chain(shapes).map(|(key, it)| (Axis::Key(key), it));
        let features = rule.forced_features.iter().map(|&(it, on)| (Axis::Feature(it), on.into()));
        let mut wanted: Vec<_> = keys.chain(features).map(|(axis, it)| (axis, (it, it))).collect();
        wanted.sort();
        wanted.dedup_by_key(|entry| entry.0);
        let passing = |&Values { at, range, samples, .. }: &Values<'_>| {
            (at, Passing { hull: range.unwrap_or(Range::ALL), has_range: range.is_some(), samples })
        };
        Extent {
            structures: (&rule.structure, &rule.structure),
            wanted,
            values: rule.values.iter().map(passing).collect(),
            actions: Some(&rule.actions),
        }
    }

    /// Whether a rule of the group may overlap with this one, and build something else.
    pub(super) fn may_rival(&self, group: &Extent<'_>) -> bool {
        let share_a_value = |(ours, theirs): (Passing, Passing)| {
            ours.samples.iter().zip(theirs.samples).any(|(ours, theirs)| ours & theirs != 0)
                || (ours.has_range || theirs.has_range)
                    && ours.hull.and(theirs.hull).witness().is_some()
        };
        shared(&self.values, &group.values).all(share_a_value)
            && shared(&self.wanted, &group.wanted)
                .all(|(own, all)| (all.0..=all.1).contains(&own.0))
            && (group.structures.0..=group.structures.1).contains(&self.structures.0)
            && group.actions != self.actions
    }
}

impl Summary for Extent<'_> {
    fn widen(&mut self, other: &Self) {
        let (ours, theirs) = (self.structures, other.structures);
        self.structures = (ours.0.min(theirs.0), ours.1.max(theirs.1));
        keep_shared(&mut self.wanted, &other.wanted, |a, b| (a.0.min(b.0), a.1.max(b.1)));
        keep_shared(&mut self.values, &other.values, |a, b| Passing {
            hull: a.hull.hull(b.hull),
            has_range: a.has_range || b.has_range,
            samples: std::array::from_fn(|at| a.samples[at] | b.samples[at]),
        });
        self.actions = self.actions.filter(|_| self.actions == other.actions);
    }
}

/// The value for `key` in a list that is sorted by key.
fn find<K: Ord, V: Copy>(entries: &[(K, V)], key: &K) -> Option<V> {
    entries.binary_search_by(|entry| entry.0.cmp(key)).ok().map(|at| entries[at].1)
}

/// The two values for each key that both lists have.
fn shared<K: Ord, V: Copy>(ours: &[(K, V)], theirs: &[(K, V)]) -> impl Iterator<Item = (V, V)> {
    ours.iter().filter_map(|(key, value)| Some((*value, find(theirs, key)?)))
}

/// Keeps the keys that both lists have, and joins their values.
fn keep_shared<K: Ord, V: Copy>(ours: &mut Vec<(K, V)>, theirs: &[(K, V)], join: fn(V, V) -> V) {
    ours.retain_mut(|(key, value)| find(theirs, key).map(|it| *value = join(*value, it)).is_some());
}
