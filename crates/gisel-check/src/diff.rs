//! What an edit has done: to the rules of a table, and to what they make of a function.
//!
//! ```
//! use gisel::compiler::{Options, compile_text};
//! use gisel::diff::{self, Kind};
//!
//! let table = |rules: &str| {
//!     let text = format!("include \"prelude/Prelude.td\"\n{rules}");
//!     compile_text("rules.td", &text, &Options::new().combiner("")).map(|it| it.table)
//! };
//! let rule = "def or_self : GIRule<[(GICase (match (G_OR $d, $x, $x)), (apply (GIReplaceReg $d, $x)))]>;";
//! let changes = diff::rules(&table(rule)?, &table(&rule.replace("G_OR", "G_AND"))?, &(), &())?;
//! assert_eq!(changes[0].kind, Kind::Changed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod instructions;
mod patterns;

pub use instructions::{Course, Difference, Fate};

use crate::catalog::{Catalog, is_anonymous, title};
use crate::lint::{self, Baseline};
use gisel_bytecode::{Location, RuleSource};
use gisel_vm::{Bind, LoadError, Table};
use patterns::Pattern;
use std::collections::{BTreeMap, VecDeque};

/// A kind of change to a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// Only the new table has it.
    Gained,
    /// Only the old one has it.
    Lost,
    /// It matches or builds something else, or is tried at another place among the rules.
    Changed,
    /// It can never fire, mostly as another rule takes all that it would. That was not so before.
    Shadowed,
    /// The compiler leaves it out, or it wants a hook that nothing supplies. That was not so before.
    Off,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Kind] = &[Kind::Gained, Kind::Lost, Kind::Changed, Kind::Shadowed, Kind::Off];

    /// Its name in reports and in `--deny`.
    pub fn name(self) -> &'static str {
        ["gained", "lost", "changed", "shadowed", "off"][self as usize]
    }
}

/// What became of one pattern, with all its variants.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Change {
    /// Its kind.
    pub kind: Kind,
    /// Where the pattern is: in the new source, unless it is lost.
    pub location: Location,
    /// Its name and place, or why it does not fire.
    pub message: String,
    /// Its text in the old table, if it is lost or that has changed.
    pub old: Option<String>,
    /// Its text in the new table, if it is gained or changed.
    pub new: Option<String>,
    /// What has changed that its text may not show, such as its priority or a predicate.
    pub details: Vec<String>,
}

impl Change {
    fn new(kind: Kind, location: Location, message: String) -> Change {
        Change { kind, location, message, old: None, new: None, details: Vec::new() }
    }

    fn of(kind: Kind, source: &RuleSource) -> Change {
        let text = Some(source.pattern.clone());
        let (old, new) = if kind == Kind::Lost { (text, None) } else { (None, text) };
        Change { old, new, ..Change::new(kind, source.location.clone(), title(source)) }
    }
}

/// The changes from `old` to `new`, each as it would be linked with its hooks, by kind and then by
/// place. Rules are compared by their bytecode, so a new name, line or wording is no change, and an
/// edit to a predicate or a class changes each rule that has it.
pub fn rules(
    old: &Table,
    new: &Table,
    old_hooks: &dyn Bind,
    new_hooks: &dyn Bind,
) -> Result<Vec<Change>, LoadError> {
    let (old, new) =
        (Catalog::new(&old_hooks.completed(old))?, Catalog::new(&new_hooks.completed(new))?);
    let texts = <[patterns::Texts; 2]>::default();
    let (before, after) = (Pattern::all(&old, &texts[0]), Pattern::all(&new, &texts[1]));
    let (mut lost, mut gained) = (Vec::from_iter(&before), Vec::from_iter(&after));
    let pairs = pair(&mut lost, &mut gained);
    let mut changes = Vec::new();
    changes.extend(lost.iter().map(|it| Change::of(Kind::Lost, it.source)));
    changes.extend(gained.iter().map(|it| Change::of(Kind::Gained, it.source)));
    for (&(was, is), has_moved) in pairs.iter().zip(moved(&pairs)) {
        let mut details = was.differences(is);
        let is_changed = has_moved || !details.is_empty() || was.variants != is.variants;
        if has_moved {
            details.push("it is tried at another place among the rules for its opcode".into());
        }
        let old = Some(was.source.pattern.clone()).filter(|text| *text != is.source.pattern);
        changes.extend(is_changed.then(|| Change {
            old,
            details,
            ..Change::of(Kind::Changed, is.source)
        }));
    }

    let mut findings = lint::idle(&new, new_hooks, false);
    let known = Baseline::of(&lint::idle(&old, old_hooks, false));
    known.subtract_from(&mut findings);
    changes.extend(findings.into_iter().filter_map(|finding| {
        let (kind, message) = match finding.kind {
            lint::Kind::Unreachable => (Kind::Shadowed, finding.message),
            lint::Kind::Unbound => (Kind::Off, finding.message),
            lint::Kind::Skipped => {
                (Kind::Off, format!("a pattern is skipped: {}", finding.message))
            }
            _ => return None,
        };
        let new = finding.rules.first().filter(|_| !new.rules.is_empty()).map(|&id| new.rule(id));
        let new =
            new.filter(|it| finding.rules.contains(&it.id())).map(|it| it.source.pattern.clone());
        Some(Change { new, ..Change::new(kind, finding.location, message) })
    }));
    changes.sort();
    Ok(changes)
}

type Pair<'a> = (&'a Pattern<'a>, &'a Pattern<'a>);

/// Takes out of both lists the patterns that are one and the same, before and after.
fn pair<'a>(old: &mut Vec<&'a Pattern<'a>>, new: &mut Vec<&'a Pattern<'a>>) -> Vec<Pair<'a>> {
    let name = |it: &'a Pattern<'a>| Some(&it.source.name).filter(|name| !is_anonymous(name));
    let content = |it: &'a Pattern<'a>| (&it.variants, it.source.priority);
    let mut pairs = Vec::new();
    // The surest evidence comes first, as most patterns of LLVM's have no name.
    pair_by(old, new, &mut pairs, |it| Some((name(it), content(it), &it.text)));
    pair_by(old, new, &mut pairs, |it| Some(content(it)));
    pair_by(old, new, &mut pairs, name);
    pair_by(old, new, &mut pairs, |it| Some(&it.text).filter(|text| !text.is_empty()));
    pair_by(old, new, &mut pairs, |it| {
        Some(Vec::from_iter(it.variants.iter().map(|it| &it.checks)))
    });
    pair_by(old, new, &mut pairs, |it| {
        name(it).is_none().then_some((it.root, it.result(), it.file()))
    });
    pairs
}

/// Among patterns with one key, the first of `old` goes with the first of `new`, and so on.
fn pair_by<'a, K: Ord>(
    old: &mut Vec<&'a Pattern<'a>>,
    new: &mut Vec<&'a Pattern<'a>>,
    pairs: &mut Vec<Pair<'a>>,
    key: impl Fn(&'a Pattern<'a>) -> Option<K>,
) {
    let (mut waiting, mut is_taken) = (BTreeMap::<_, VecDeque<_>>::new(), vec![false; old.len()]);
    for (at, key) in old.iter().enumerate().filter_map(|(at, it)| Some((at, key(it)?))) {
        waiting.entry(key).or_default().push_back(at);
    }
    new.retain(|&pattern| {
        let found = key(pattern).and_then(|key| waiting.get_mut(&key)?.pop_front());
        found
            .map(|at| {
                is_taken[at] = true;
                pairs.push((old[at], pattern));
            })
            .is_none()
    });
    let mut is_taken = is_taken.into_iter();
    old.retain(|_| is_taken.next() == Some(false));
}

/// For each pair, whether it is among the fewest that must move to give the rules their new order. One
/// with another priority or other checks is expected to move.
fn moved(pairs: &[Pair<'_>]) -> Vec<bool> {
    let mut by_root = BTreeMap::<_, Vec<usize>>::new();
    for (at, (was, is)) in pairs.iter().enumerate() {
        if (was.source.priority, &was.variants) == (is.source.priority, &is.variants) {
            by_root.entry(is.root).or_default().push(at);
        }
    }
    let mut moved = vec![false; pairs.len()];
    for mut members in by_root.into_values() {
        members.sort_by_key(|&at| pairs[at].0.source.rank);
        // The longest run whose new ranks rise. `ends` has the best end of a run of each length.
        let (mut ends, mut earlier) = (Vec::<usize>::new(), BTreeMap::new());
        for &at in &members {
            let length =
                ends.partition_point(|&end| pairs[end].1.source.rank < pairs[at].1.source.rank);
            earlier.extend(ends[..length].last().map(|&before| (at, before)));
            match ends.get_mut(length) {
                Some(end) => *end = at,
                None => ends.push(at),
            }
            moved[at] = true;
        }
        let run = std::iter::successors(ends.last(), |at| earlier.get(at));
        run.for_each(|&at| moved[at] = false);
    }
    moved
}
