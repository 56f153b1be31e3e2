//! Chooses the platform and the features under which a rule is on.

use crate::generate::judge_for;
use gisel_bytecode::{Check, Expr, ExprId, Table, formula::Term};
use gisel_ir::{Feature, Features, Function, Legal, Target};
use gisel_targets::subtarget::{FUNCTION_FEATURES, Platform, function_features, platforms};
use gisel_vm::rewrite::Rewriter;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// The most features whose every setting is tried for one rule.
const MAX_OPEN_FEATURES: usize = 14;

/// What candidates are compiled for.
pub(super) struct Subtarget {
    /// A function without instructions that has the platform and the attributes.
    pub(super) empty: Function,
    /// The features that `gisel select` gives that function.
    pub(super) features: Features,
    pub(super) pointer_bits: u32,
    /// The forms that are legal with those features, sorted by opcode.
    pub(super) legal: Vec<Legal>,
    /// Witnesses whose subtargets agree on this can share a module, and so a file.
    pub(super) file_name: String,
    judge: OnceLock<Option<Rewriter>>,
}

impl Subtarget {
    /// What evaluates formulas with its features.
    pub(super) fn judge(&self) -> Option<&Rewriter> {
        self.judge.get_or_init(|| judge_for(self.empty.target(), &self.features)).as_ref()
    }
}

/// A rule's feature tests and the width of its pointers, whether to try PIC as well, and the features
/// that its formulas name.
type Needs = (Vec<ExprId>, Option<u32>, bool, Vec<Feature>);

/// The subtargets that rules have needed so far.
pub(super) struct Subtargets {
    table: Table,
    pub(super) target: Arc<Target>,
    platforms: Vec<Platform>,
    known: FxHashMap<Needs, Option<Vec<Arc<Subtarget>>>>,
}

impl Subtargets {
    pub(super) fn new(table: &Table) -> Self {
        let (target, platforms) = (Arc::new(table.target().clone()), platforms(table.target()));
        Subtargets { table: table.clone(), target, platforms, known: FxHashMap::default() }
    }

    /// One under which the feature tests among `checks` hold. With `tries_pic`, the same for
    /// position-independent code follows, unless the tests settle that.
    pub(super) fn of(
        &mut self,
        checks: &[Check],
        pointer_bits: Option<u32>,
        tries_pic: bool,
    ) -> Option<Vec<Arc<Subtarget>>> {
        let test =
            |check: &Check| if let Check::Features { test } = *check { Some(test) } else { None };
        let terms = checks.iter().flat_map(|check| match check {
            Check::Where { formula } => formula.terms(),
            _ => &[],
        });
        let named = terms.filter_map(|term| match term {
            Term::Feature { name } => self.target.feature(name),
            _ => None,
        });
        let needs =
            (checks.iter().filter_map(test).collect(), pointer_bits, tries_pic, named.collect());
        let found = self.known.get(&needs).cloned().unwrap_or_else(|| self.choose(&needs));
        self.known.entry(needs).or_insert(found).clone()
    }

    fn choose(
        &self,
        (tests, pointer_bits, tries_pic, named): &Needs,
    ) -> Option<Vec<Arc<Subtarget>>> {
        let exprs = &self.table.exprs();
        let tests: Vec<&Expr> = tests.iter().map(|test| &exprs[usize::from(test.0)]).collect();
        let mut platforms = Vec::from_iter(&self.platforms);
        platforms
            .sort_by_key(|platform| pointer_bits.is_some_and(|it| it != platform.pointer_bits));
        let (platform, (mut features, mentioned)) =
            (platforms.into_iter()).find_map(|platform| {
                Some((platform, nearest_features(&self.target, &tests, platform)?))
            })?;
        let mut all = vec![self.describe(platform, &features, &mentioned)];
        // A formula may want each of its features on or off.
        let (mut changed, stated) = (features.clone(), [&mentioned[..], named].concat());
        for &feature in named {
            match features.contains(feature) {
                true => changed.disable(&self.target, feature),
                false => changed.enable(&self.target, feature),
            }
            all.push(self.describe(platform, &changed, &stated));
        }
        if let Some(pic) =
            self.target.feature("pic").filter(|it| *tries_pic && !mentioned.contains(it))
        {
            features.enable(&self.target, pic);
            all.push(self.describe(platform, &features, &mentioned));
        }
        Some(all)
    }

    /// States `features` as a module would. `mentioned` has those that the rule asks about.
    fn describe(
        &self,
        platform: &Platform,
        features: &Features,
        mentioned: &[Feature],
    ) -> Arc<Subtarget> {
        let (target, mut empty) = (&self.target, Function::new(self.target.clone()));
        let has = |name| target.feature(name).is_some_and(|feature| features.contains(feature));
        let (triple, pointer_bits) = (platform.triple(has("big-endian")), platform.pointer_bits);
        empty.set_platform(gisel_ir::Platform::new(
            triple.as_deref(),
            pointer_bits,
            has("big-endian"),
        ));
        let mut file_name =
            triple.as_deref().and_then(|it| it.split('-').next()).unwrap_or("any").to_owned();
        for name in FUNCTION_FEATURES.into_iter().filter(|name| has(name)) {
            match name {
                "pic" => empty.set_module_flag("PIC Level", "2"),
                "big-endian" => {}
                _ => empty.set_attribute(name, ""),
            }
        }
        file_name.extend(
            ["big-endian", "pic"].into_iter().filter(|it| has(it)).flat_map(|it| ["-", it]),
        );
        let mut list: Vec<String> =
            platform.baseline.split_terminator(',').map(Into::into).collect();
        // Those that go off come first, as that also turns off whatever implies them.
        for (sign, on) in [('-', false), ('+', true)] {
            let stated = mentioned.iter().filter(|&&feature| features.contains(feature) == on);
            let names = stated.filter_map(|&feature| target.feature_name(feature));
            for name in names.filter(|name| !FUNCTION_FEATURES.contains(name)) {
                list.retain(|item| item[1..] != *name);
                list.push(format!("{sign}{name}"));
            }
        }
        empty.set_attribute("target-features", &list.join(","));

        let features = function_features(&empty, target);
        let is_on = |form: &&Legal| form.features.iter().all(|&feature| features.contains(feature));
        let mut legal: Vec<Legal> =
            target.description().legal.iter().filter(is_on).cloned().collect();
        legal.sort_by_key(|form| form.opcode);
        Arc::new(Subtarget {
            empty,
            features,
            pointer_bits,
            legal,
            file_name: file_name + ".mir",
            judge: OnceLock::new(),
        })
    }
}

/// The features nearest to the platform's under which `tests` hold, and those that they mention.
fn nearest_features(
    target: &Target,
    tests: &[&Expr],
    platform: &Platform,
) -> Option<(Features, Vec<Feature>)> {
    let mut open: Vec<Feature> = tests.iter().flat_map(|test| test.features()).collect();
    open.sort();
    open.dedup();
    open.retain(|feature| !platform.fixed.contains(feature));
    let baseline = &platform.features;
    let mut changes: Vec<u32> = (0..1 << open.len().min(MAX_OPEN_FEATURES)).collect();
    changes.sort_by_key(|change| change.count_ones());
    let apply = |change: u32| {
        let mut features = baseline.clone();
        for (_, &feature) in (0..MAX_OPEN_FEATURES).zip(&open).filter(|(n, _)| change >> n & 1 != 0)
        {
            match baseline.contains(feature) {
                true => features.disable(target, feature),
                false => features.enable(target, feature),
            }
        }
        features
    };
    let mut settings = changes.into_iter().map(apply);
    let features = settings.find(|features| tests.iter().all(|test| test.holds(features)))?;
    Some((features, open))
}
