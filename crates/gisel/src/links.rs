//! What is linked for each set of features.

use gisel_mir::Function;
use gisel_targets::subtarget::Request;
use gisel_vm::ir::UnknownFeature;
use gisel_vm::{Features, Target};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// How many linked tables are kept at once.
const MAX_LINKS: usize = 32;

/// A selector or a combiner for each set of features, shared by all threads.
pub(crate) struct Links<T> {
    overrides: String,
    /// Set if features are chosen as llc does it, with the processor for a function that names none.
    pub(crate) as_llc: Option<Option<String>>,
    linked: Mutex<HashMap<Features, Arc<T>>>,
}

/// One thread's way from a function's attributes to what is linked for it.
pub(crate) struct RecentLinks<T>(Vec<(Request<String>, Arc<T>)>);

impl<T> Default for RecentLinks<T> {
    fn default() -> Self {
        RecentLinks(Vec::new())
    }
}

impl<T> Links<T> {
    /// `overrides`, such as `+a,-b`, apply after the features that each function names.
    pub(crate) fn new(target: &Target, overrides: &str) -> Result<Links<T>, UnknownFeature> {
        Features::parse(target, overrides)?;
        Ok(Links { overrides: overrides.into(), as_llc: None, linked: Mutex::default() })
    }

    pub(crate) fn get<E>(
        &self,
        function: &Function,
        RecentLinks(recent): &mut RecentLinks<T>,
        link: impl FnOnce(&Features) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let mut request = Request::of(function);
        if let Some(processor) = &self.as_llc {
            request = request.without_baseline(processor.as_deref());
        }
        if let Some((_, found)) = recent.iter().find(|entry| request.is(&entry.0)) {
            return Ok(found.clone());
        }
        let mut features = request.features(function.target());
        let applied = features.apply(function.target(), &self.overrides);
        debug_assert!(applied.is_ok(), "`new` has checked them");
        let mut linked = self.linked.lock().unwrap_or_else(PoisonError::into_inner);
        let found = match linked.get(&features) {
            Some(found) => found.clone(),
            None => Arc::new(link(&features)?),
        };
        if linked.len().max(recent.len()) == MAX_LINKS {
            linked.clear();
            recent.clear();
        }
        linked.insert(features, found.clone());
        recent.push((request.to_owned(), found.clone()));
        Ok(found)
    }
}
