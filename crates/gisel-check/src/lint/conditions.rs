//! What a rule asks of the instructions, in terms that can be compared with another rule's.
//!
//! Every answer errs towards silence: `implies` and `overlaps` say yes only where that is certain.

use crate::catalog::Rule;
use gisel_bytecode::{Action, Arg, Check, Expr, ExprId, Field, Inputs, Key, Node, Place, Slot};
use gisel_ir::Standard;
use gisel_vm::matcher::Range;
use gisel_vm::{Bank, Feature, Features, Opcode, Table};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The most features that are tried in every combination.
pub(super) const MAX_FEATURES: usize = 10;

/// Numbers each matched instruction by the way to it, the same for all rules of one opcode.
#[derive(Default)]
pub(super) struct Slots(FxHashMap<Check, Slot>);

/// A rule, with those numbers for its slots.
pub(super) struct Conditions<'a> {
    pub(super) rule: &'a Rule,
    /// Sorted, without tests of features.
    pub(super) checks: Vec<Check>,
    /// Those of them that are not about a type, a bank or one value.
    pub(super) structure: Vec<Check>,
    pub(super) cases: Vec<(Key, i64)>,
    /// Sorted by operand.
    pub(super) values: Vec<Values<'a>>,
    features: Vec<ExprId>,
    /// The features that those tests read.
    pub(super) read_features: Vec<Feature>,
    /// Those of them that must be on, or must be off.
    pub(super) forced_features: Vec<(Feature, bool)>,
    /// Whether it is sure that some set of features fails.
    pub(super) features_matter: bool,
    /// Whether it is sure that no set of features passes.
    features_clash: bool,
    /// Each operand that it looks through, and the slot of its definition.
    recorded: Vec<(Place, Slot)>,
    pub(super) actions: Vec<Action>,
}

/// The tests of one operand's value.
pub(super) struct Values<'a> {
    pub(super) at: Place,
    tests: Vec<&'a Expr>,
    /// What those of them that are ranges leave.
    pub(super) range: Option<Range>,
    /// A bit for each of [`samples`] that passes them all.
    pub(super) samples: [u64; 3],
}

/// The values that are tried where ranges do not tell whether one passes some tests.
fn samples() -> impl Iterator<Item = i64> {
    (-64..=64).chain((6..63).map(|bit| 1 << bit))
}

impl<'a> Values<'a> {
    fn of(checks: &[Check], table: &'a Table) -> Vec<Values<'a>> {
        let mut tests = BTreeMap::<Place, Vec<&Expr>>::new();
        for (at, test) in checks.iter().filter_map(|check| value_test(check, table)) {
            tests.entry(at).or_default().push(test);
        }
        let summarize = |(at, tests): (Place, Vec<&'a Expr>)| {
            let range = tests.iter().filter_map(|test| Range::of(test)).reduce(Range::and);
            let mut values = Values { at, tests, range, samples: [0; 3] };
            for (bit, sample) in samples().enumerate() {
                values.samples[bit / 64] |= u64::from(values.allow(sample)) << (bit % 64);
            }
            values
        };
        tests.into_iter().map(summarize).collect()
    }

    fn allow(&self, value: i64) -> bool {
        self.range.is_none_or(|range| range.contains(value))
            && self.tests.iter().all(|test| test.holds(&Value(value)))
    }

    /// Whether a value is found that passes both.
    fn meet(&self, other: &Values<'_>) -> bool {
        let range = self.range.into_iter().chain(other.range).reduce(Range::and);
        self.samples.iter().zip(other.samples).any(|(ours, theirs)| ours & theirs != 0)
            || range.and_then(Range::witness).is_some_and(|it| self.allow(it) && other.allow(it))
    }
}

impl<'a> Conditions<'a> {
    /// `None` if the opcode's rules look at more instructions than slots can number.
    pub(super) fn of(
        rule: &'a Rule,
        slots: &mut Slots,
        table: &'a Table,
    ) -> Option<Conditions<'a>> {
        let (mut own, mut checks, mut features) = (vec![Slot::ROOT], Vec::new(), Vec::new());
        let mut recorded = Vec::new();
        for mut check in rule.checks.iter().cloned() {
            check.for_each_slot(&mut |slot| *slot = own[usize::from(slot.0)]);
            if let Some(from) = check.records() {
                own.push(match slots.0.get(&check) {
                    Some(&slot) => slot,
                    None => {
                        let slot = Slot(u8::try_from(slots.0.len() + 1).ok()?);
                        *slots.0.entry(check.clone()).or_insert(slot)
                    }
                });
                recorded.extend(own.last().map(|&slot| (from, slot)));
            }
            match check {
                Check::Features { test } => features.push(test),
                Check::Where { formula } => {
                    checks.push(Check::Where { formula: formula.without_text() })
                }
                check => checks.push(check),
            }
        }
        checks.sort();
        let mut cases: Vec<_> = checks.iter().filter_map(Check::as_case).collect();
        cases.sort();
        let mut actions = rule.commit.actions();
        actions.for_each_slot(&mut |slot| *slot = own[usize::from(slot.0)]);
        let is_structural = |check: &&Check| {
            !matches!(check, Check::Type { .. } | Check::Shape { .. } | Check::Bank { .. })
                && value_test(check, table).is_none()
        };
        let read_features = features_read_by(&features, table);
        let allowed: Option<Vec<Features>> = assignments(table, &features)
            .map(|all| all.filter(|it| allows(&features, it, table)).collect());
        let forced = |&feature: &Feature| {
            let on = allowed.as_ref()?.first()?.contains(feature);
            allowed.iter().flatten().all(|it| it.contains(feature) == on).then_some((feature, on))
        };
        Some(Conditions {
            rule,
            structure: checks.iter().filter(is_structural).cloned().collect(),
            values: Values::of(&checks, table),
            forced_features: read_features.iter().filter_map(forced).collect(),
            features_matter: assignments(table, &features)
                .is_some_and(|mut all| all.any(|it| !allows(&features, &it, table))),
            features_clash: allowed.is_some_and(|all| all.is_empty()),
            checks,
            cases,
            features,
            read_features,
            recorded,
            actions,
        })
    }

    /// What only rules for the same instruction share: its intrinsic, if it has one.
    pub(super) fn family(&self) -> Option<i64> {
        let own = |&&(key, _): &&(Key, i64)| matches!(key, Key::Intrinsic { at } if at.inst == Slot::ROOT);
        self.cases.iter().find(own).map(|case| case.1)
    }

    /// Why nothing can match it, if that is so.
    pub(super) fn contradiction(&self) -> Option<&'static str> {
        if self.cases.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1) {
            return Some("it wants two different things of one operand");
        }
        if self
            .tested_values()
            .any(|at| self.range(at).is_some_and(|range| range.witness().is_none()))
        {
            return Some("no constant passes all its conditions");
        }
        self.features_clash.then_some("no set of features passes all its predicates")
    }

    /// Whether `other` matches wherever this does.
    pub(super) fn implies(&self, other: &Conditions<'_>, table: &Table) -> bool {
        let follows = |check: &Check| {
            self.checks.binary_search(check).is_ok()
                || match *check {
                    Check::Bank { at, bank } => self.shares_bank(at, bank),
                    Check::Shape { at, ty } => self.checks.iter().any(|own| {
                        matches!(*own, Check::Type { at: here, ty: exact } if here == at && exact.shape_key() == ty.shape_key())
                    }),
                    _ => value_test(check, table).is_some_and(|(at, test)| {
                        let own = self.range(at);
                        own.zip(Range::of(test)).is_some_and(|(own, wanted)| own.is_within(wanted))
                            || own.and_then(Range::only_value).is_some_and(|value| test.holds(&Value(value)))
                    }),
                }
        };
        let features_follow = || {
            other.features.iter().all(|test| self.features.contains(test))
                || assignments(table, &[&*self.features, &other.features].concat()).is_some_and(
                    |mut all| all.all(|it| !self.allows(&it, table) || other.allows(&it, table)),
                )
        };
        other.checks.iter().all(follows) && features_follow()
    }

    /// Whether both look at the same instructions, and some instruction is sure to match both.
    pub(super) fn overlaps(&self, other: &Conditions<'_>, table: &Table) -> bool {
        // Types and banks are checked wherever an author states them. All else must be the same,
        // but for tests of one value that some value passes together.
        let differ = |&(key, value): &(Key, i64)| {
            let shape =
                |at: Place, key: i64| gisel_vm::Type::from_key(key).map(|ty| (at, ty.shape_key()));
            let as_shape = |key: Key, value| {
                if let Key::Type { at } | Key::Shape { at } = key { shape(at, value) } else { None }
            };
            other.cases.iter().any(|&(theirs, wanted)| {
                theirs == key && wanted != value
                    || as_shape(key, value)
                        .zip(as_shape(theirs, wanted))
                        .is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
            })
        };
        if self.cases.iter().any(differ) || self.structure != other.structure {
            return false;
        }
        let share_a_value = |at: Place| match (self.values_at(at), other.values_at(at)) {
            (Some(ours), Some(theirs)) => ours.meet(theirs),
            (Some(only), None) | (None, Some(only)) => only.meet(only),
            (None, None) => true,
        };
        self.tested_values().chain(other.tested_values()).all(share_a_value)
            && assignments(table, &[&*self.features, &other.features].concat()).is_some_and(
                |mut all| all.any(|it| self.allows(&it, table) && other.allows(&it, table)),
            )
    }

    /// Whether a folded operand, whose bank the rule does not state, is in `bank` as one beside it
    /// is. Banks are assigned so: alike for operands of one type index, and for a constant amount.
    fn shares_bank(&self, at: Place, bank: Bank) -> bool {
        let opcode_of = |inst| {
            self.cases
                .iter()
                .find(|case| case.0 == Key::Opcode { inst })
                .map(|case| Opcode(case.1 as u16))
        };
        let Some(&(_, nested)) = self.recorded.iter().find(|(from, _)| *from == at) else {
            return false;
        };
        let standard = opcode_of(at.inst).and_then(Standard::of);
        let Some(standard) = standard.filter(|it| it.num_operands().is_some()) else {
            return false;
        };
        let kinds: Vec<_> = standard.leading_operands().collect();
        let is_amount = kinds.iter().map(|it| it.type_index()).eq([0, 0, 1].map(Some))
            && opcode_of(nested) == Some(Opcode::G_CONSTANT);
        let alike = |other: u8| {
            is_amount || kinds.get(usize::from(other)) == kinds.get(usize::from(at.operand))
        };
        let stated = |at: Place| {
            self.cases.iter().find(|case| case.0 == Key::Bank { at }).map(|case| case.1)
        };
        stated(at).is_none()
            && (0..kinds.len() as u8)
                .any(|other| alike(other) && stated(at.inst.operand(other)) == Some(bank.0.into()))
    }

    fn allows(&self, features: &Features, table: &Table) -> bool {
        allows(&self.features, features, table)
    }

    fn tested_values(&self) -> impl Iterator<Item = Place> {
        self.checks.iter().filter_map(|check| match check {
            Check::Expr { args, .. } => only_operand(args),
            _ => None,
        })
    }

    fn values_at(&self, at: Place) -> Option<&Values<'a>> {
        self.values.iter().find(|values| values.at == at)
    }

    /// A range that holds the value at `at`, if the rule wants it to have one.
    pub(super) fn range(&self, at: Place) -> Option<Range> {
        let exact = self.cases.iter().filter_map(|&(key, value)| match key {
            Key::Literal { at: here } | Key::Constant { at: here } if here == at => {
                Some(Range::between(value, value))
            }
            _ => None,
        });
        exact.chain(self.values_at(at).and_then(|values| values.range)).reduce(Range::and)
    }
}

fn expr(table: &Table, id: ExprId) -> &Expr {
    &table.exprs()[usize::from(id.0)]
}

fn only_operand(args: &[Arg]) -> Option<Place> {
    if let [Arg::Operand { at }] = *args { Some(at) } else { None }
}

/// The place and the test, if `check` is about one operand's value and nothing else.
pub(super) fn value_test<'t>(check: &Check, table: &'t Table) -> Option<(Place, &'t Expr)> {
    let Check::Expr { test, args } = check else { return None };
    let reads_more = |node: &Node| matches!(node, Node::Width(_) | Node::Feature(_));
    only_operand(args)
        .zip(Some(expr(table, *test)).filter(|test| !test.nodes.iter().any(reads_more)))
}

struct Value(i64);

impl Inputs for Value {
    fn value(&self, _: u8) -> Option<i64> {
        Some(self.0)
    }

    fn has(&self, _: Feature) -> bool {
        false
    }
}

fn allows(tests: &[ExprId], features: &Features, table: &Table) -> bool {
    tests.iter().all(|&test| expr(table, test).holds(features))
}

fn features_read_by(tests: &[ExprId], table: &Table) -> Vec<Feature> {
    let mut read: Vec<_> = tests.iter().flat_map(|&test| expr(table, test).features()).collect();
    read.sort();
    read.dedup();
    read
}

/// Every way to set the features that `tests` read, with what they imply; `None` if they are too many.
fn assignments(table: &Table, tests: &[ExprId]) -> Option<impl Iterator<Item = Features>> {
    let read = features_read_by(tests, table);
    let count = Some(read.len()).filter(|&count| count <= MAX_FEATURES)?;
    Some((0..1_u32 << count).map(move |bits| {
        let mut features = Features::new();
        (0..)
            .zip(&read)
            .filter(|(at, _)| bits >> at & 1 != 0)
            .for_each(|(_, &it)| features.enable(table.target(), it));
        features
    }))
}
