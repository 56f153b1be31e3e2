//! What a failed test of features asks for.

use gisel_bytecode::{Expr, Inputs};
use gisel_vm::{Feature, Features, Target};

/// The most features of one test that are tried in every combination.
const MAX_SEARCHED: usize = 12;

/// The given features, with some turned the other way.
struct Flipped<'a>(&'a Features, &'a [Feature]);

impl Inputs for Flipped<'_> {
    fn has(&self, feature: Feature) -> bool {
        self.0.contains(feature) != self.1.contains(&feature)
    }
}

/// The smallest changes of `features` after which `test` holds, in words.
pub(super) fn wanted(test: &Expr, features: &Features, target: &Target) -> String {
    let mut read: Vec<Feature> = test.features().collect();
    read.sort();
    read.dedup();
    read.truncate(MAX_SEARCHED);
    let subset = |bits: u32| {
        (0..)
            .zip(&read)
            .filter(|(at, _)| bits >> at & 1 != 0)
            .map(|(_, &it)| it)
            .collect::<Vec<_>>()
    };
    let changes: Vec<_> = (1..1 << read.len())
        .map(subset)
        .filter(|change| test.holds(&Flipped(features, change)))
        .collect();
    let Some(least) = changes.iter().map(Vec::len).min() else {
        return format!("its condition {} never holds", test.name);
    };
    let one = |&feature: &Feature| {
        let name = target.feature_name(feature).unwrap_or_default();
        if features.contains(feature) { format!("{name} off") } else { name.to_owned() }
    };
    let ways = changes
        .iter()
        .filter(|change| change.len() == least)
        .map(|change| change.iter().map(one).collect::<Vec<_>>().join(" and "));
    format!("needs feature {} ({})", ways.collect::<Vec<_>>().join(", or "), test.name)
}
