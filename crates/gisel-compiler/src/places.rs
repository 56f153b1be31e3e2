//! Places in `.td` files, as a table records them.

use crate::rule::RuleSet;
use gisel_bytecode::Location;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;

/// A place that outlives the records.
pub(crate) fn owned(at: gisel_tablegen::Location<'_>) -> Location {
    Location::new(at.file().into(), at.line(), at.column())
}

/// Records the files under `dir` as if they were under `name`, with `/` on every host.
pub(crate) fn move_root(set: &mut RuleSet, dir: &Path, name: &str) {
    let of_rules = set.rules.iter_mut().flat_map(|rule| {
        std::iter::once(&mut rule.source.location).chain(&mut rule.source.instantiations)
    });
    let mut moved: FxHashMap<Arc<str>, Arc<str>> = FxHashMap::default();
    let of_skipped = set.skipped.iter_mut().map(|pattern| &mut pattern.location);
    let of_hooks = set.declared_hooks.iter_mut().map(|hook| &mut hook.1);
    let of_code = set.pools.uncompiled.values_mut().map(|code| &mut code.location);
    for place in of_rules.chain(of_skipped).chain(of_hooks).chain(of_code) {
        let file = moved.entry(place.file.clone()).or_insert_with_key(|file| {
            let Ok(rest) = Path::new(&**file).strip_prefix(dir) else { return file.clone() };
            let mut steps = Vec::new();
            for step in rest.iter().map(|step| step.to_string_lossy()) {
                match steps.last() {
                    Some(last) if step == ".." && *last != step => drop(steps.pop()),
                    _ => steps.push(step),
                }
            }
            steps.splice(..0, (!name.is_empty()).then(|| name.into()));
            steps.join("/").into()
        });
        place.file = file.clone();
    }
}
