//! Sets of subtarget features.

use crate::{Feature, Target};
use alloc::{string::String, vec, vec::Vec};
use core::fmt;

/// The features of a subtarget, and of a function on it: by convention `optsize`, `minsize`,
/// `optnone` and `pic` are features too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(Vec<u64>);

/// A name that is not one of the target's features.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownFeature(String);

impl fmt::Display for UnknownFeature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the target has no feature `{}`", self.0)
    }
}

impl core::error::Error for UnknownFeature {}

impl Features {
    /// No features.
    pub fn new() -> Features {
        Features::default()
    }

    /// The features that a list such as `+m,+zbb` turns on.
    pub fn parse(target: &Target, list: &str) -> Result<Features, UnknownFeature> {
        let mut features = Features::new();
        features.apply(target, list)?;
        Ok(features)
    }

    /// Applies a list such as `+zbb,-c` from left to right. A name without a sign is turned on.
    pub fn apply(&mut self, target: &Target, list: &str) -> Result<(), UnknownFeature> {
        for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let name = item.strip_prefix(['+', '-']).unwrap_or(item);
            let feature = target.feature(name).ok_or_else(|| UnknownFeature(name.into()))?;
            if item.starts_with('-') {
                self.disable(target, feature);
            } else {
                self.enable(target, feature);
            }
        }
        Ok(())
    }

    /// Whether `feature` is on.
    #[inline]
    pub fn contains(&self, feature: Feature) -> bool {
        self.0.get(feature.index() / 64).is_some_and(|word| word >> (feature.0 % 64) & 1 != 0)
    }

    /// Turns on `feature` and all that it implies.
    pub fn enable(&mut self, target: &Target, feature: Feature) {
        let described = &target.description().features;
        let mut pending = vec![feature];
        while let Some(feature) = pending.pop() {
            if self.set(feature, true) {
                pending
                    .extend(described.get(feature.index()).iter().flat_map(|desc| &desc.implies));
            }
        }
    }

    /// Turns off `feature` and all that imply it.
    pub fn disable(&mut self, target: &Target, feature: Feature) {
        let described = &target.description().features;
        let mut pending = vec![feature];
        while let Some(feature) = pending.pop() {
            if self.set(feature, false) {
                let all = (0..).map(Feature).zip(described);
                pending.extend(
                    all.filter(|(_, desc)| desc.implies.contains(&feature)).map(|(id, _)| id),
                );
            }
        }
    }

    /// Returns whether that changed anything.
    fn set(&mut self, feature: Feature, on: bool) -> bool {
        if self.contains(feature) == on {
            return false;
        }
        let word = feature.index() / 64;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] ^= 1 << (feature.0 % 64);
        // Equal sets must compare equal.
        while self.0.last() == Some(&0) {
            self.0.pop();
        }
        true
    }
}
