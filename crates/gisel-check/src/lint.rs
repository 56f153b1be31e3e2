//! Finds what is wrong or doubtful in a table, without any program.
//!
//! ```
//! use gisel::{BundledTarget, lint::lint, targets::TargetHooks};
//!
//! let table = BundledTarget::Riscv64.table()?;
//! assert_eq!(lint(&table, &TargetHooks::new(table.target()))?, []);
//! assert!(lint(&table, &())?.iter().any(|finding| finding.message.contains("nothing supplies")));
//! # Ok::<(), gisel::vm::LoadError>(())
//! ```

mod closure;
mod conditions;
mod cycles;
mod index;
mod order;
mod summaries;
mod unset;

pub use closure::{closure, lists_all_forms};

use crate::catalog::{Catalog, Rule, is_anonymous, title, without_serials};
use crate::plural;
use gisel_bytecode::{Location, RulePath, SkippedPattern, checksum};
use gisel_vm::{Bind, LoadError, RuleId, Table};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::fmt;

/// A kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A rule that can never fire.
    Unreachable,
    /// Two rules for the same instructions, of which the order of the source picks one.
    Overlap,
    /// Patterns that the compiler left out, for one cause.
    Skipped,
    /// A hook that rules need and nothing supplies.
    Unbound,
    /// A hook that the `.td` declares and no rule calls.
    Unused,
    /// Combine rules that undo each other, or steps of the legalizer that do.
    Cycle,
    /// A rule whose result reads a flag, or another such register, that the rule has not set.
    Unset,
    /// A legal form that no rule selects.
    Unselected,
    /// Generic forms that have no way to become legal, which [`closure`] finds.
    Illegal,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Kind] = &[
        Kind::Unreachable,
        Kind::Overlap,
        Kind::Skipped,
        Kind::Unbound,
        Kind::Unused,
        Kind::Cycle,
        Kind::Unset,
        Kind::Unselected,
        Kind::Illegal,
    ];

    /// Its name in reports and in `--deny`.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Unreachable => "unreachable",
            Kind::Overlap => "overlap",
            Kind::Skipped => "skipped",
            Kind::Unbound => "unbound",
            Kind::Unused => "unused",
            Kind::Cycle => "cycle",
            Kind::Unset => "unset",
            Kind::Unselected => "unselected",
            Kind::Illegal => "illegal",
        }
    }

    /// What a finding of this kind says, in a sentence.
    pub fn summary(self) -> &'static str {
        match self {
            Kind::Unreachable => "A rule can never fire.",
            Kind::Overlap => "Only their order decides between two rules.",
            Kind::Skipped => "The compiler left a pattern out.",
            Kind::Unbound => "A rule needs a hook that nothing supplies.",
            Kind::Unused => "No rule calls a hook that is declared.",
            Kind::Cycle => "Rules undo each other.",
            Kind::Unset => "A rule's result reads a flag that the rule has not set.",
            Kind::Unselected => "No rule selects a legal form.",
            Kind::Illegal => "A generic form has no way to become legal.",
        }
    }
}

/// Something that [`lint`] found.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub kind: Kind,
    /// Where to look first.
    pub location: Location,
    /// What is wrong.
    pub message: String,
    /// Other places that have a part in it, each with a remark.
    pub related: Vec<(Location, String)>,
    /// The rules that it is about: for [`Kind::Unreachable`], all that cannot fire.
    pub rules: Vec<RuleId>,
    /// The `defm`s through which those rules came.
    pub instantiations: Vec<Location>,
    /// One for each finding that is [merged] in it. A fingerprint does not depend on lines,
    /// folders or the numbers of anonymous records, so it serves for a [`Baseline`].
    pub fingerprints: Vec<u64>,
    /// What it has in common with the findings that it may be merged with, and a number for that.
    cause: Option<(String, usize)>,
}

impl Finding {
    /// `identity` tells it from the other findings of its kind.
    fn new(kind: Kind, location: Location, message: String, identity: &str) -> Finding {
        let fingerprint =
            checksum(format!("{} {}", kind.name(), without_serials(identity)).as_bytes());
        let (related, rules, instantiations) = Default::default();
        let (fingerprints, cause) = (vec![fingerprint], None);
        Finding { kind, location, message, related, rules, instantiations, fingerprints, cause }
    }

    /// `detail` tells it from the other findings of its kind about `rule`.
    fn about(kind: Kind, rule: &Rule, message: String, detail: &str) -> Finding {
        let (location, identity) = (rule.source.location.clone(), rule.identity() + detail);
        Finding {
            rules: vec![rule.id()],
            instantiations: rule.source.instantiations.clone(),
            ..Finding::new(kind, location, message, &identity)
        }
    }

    fn with_pattern(mut self, Rule { source, .. }: &Rule) -> Finding {
        let name = Some(format!("`{}`: ", source.name)).filter(|_| !is_anonymous(&source.name));
        self.related.push((source.location.clone(), name.unwrap_or_default() + &source.pattern));
        let is_new = |at: &&Location| !self.instantiations.contains(at);
        let more = Vec::from_iter(source.instantiations.iter().filter(is_new).cloned());
        self.instantiations.extend(more);
        self
    }

    /// Every place that has a part in it.
    pub fn places(&self) -> impl Iterator<Item = &Location> {
        let related = self.related.iter().map(|(at, _)| at);
        [&self.location].into_iter().chain(related).chain(&self.instantiations)
    }
}

/// The findings that are known already, by their fingerprints.
#[derive(Clone, Debug, Default)]
pub struct Baseline(FxHashMap<u64, usize>);

impl FromIterator<u64> for Baseline {
    fn from_iter<I: IntoIterator<Item = u64>>(fingerprints: I) -> Baseline {
        let mut counts = FxHashMap::default();
        fingerprints.into_iter().for_each(|it| *counts.entry(it).or_default() += 1);
        Baseline(counts)
    }
}

impl Baseline {
    /// That of these findings.
    pub fn of(findings: &[Finding]) -> Baseline {
        findings.iter().flat_map(|it| &it.fingerprints).copied().collect()
    }

    /// Takes the known ones out of `findings`, which come from [`each`]. A fingerprint excuses as many
    /// findings as had it.
    pub fn subtract_from(mut self, findings: &mut Vec<Finding>) {
        findings.retain(|finding| {
            let left = finding.fingerprints.first().and_then(|it| self.0.get_mut(it));
            left.filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        });
    }
}

/// Prints `file:line: kind: message`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.location, self.kind.name(), self.message)
    }
}

/// Checks `table` as it would be linked with `hooks`, for any features. Findings come by kind, and
/// then by place. They are [merged].
pub fn lint(table: &Table, hooks: &dyn Bind) -> Result<Vec<Finding>, LoadError> {
    each(table, hooks).map(merged)
}

/// As [`lint`], with a finding of its own for each pattern that is skipped or wants a hook.
pub fn each(table: &Table, hooks: &dyn Bind) -> Result<Vec<Finding>, LoadError> {
    let catalog = Catalog::new(&hooks.completed(table))?;
    let mut findings = idle(&catalog, hooks, true);
    findings.extend(cycles::findings(&catalog));
    findings.extend(unset::findings(&catalog));
    if table.kind() == gisel_vm::TableKind::Select {
        findings.extend(closure::unselected(&catalog));
    }
    for (name, location) in &catalog.sources.unused_hooks {
        let message = format!("no rule calls the hook `{name}`");
        findings.push(Finding::new(Kind::Unused, location.clone(), message, name));
    }
    findings.sort();
    Ok(findings)
}

/// The findings about patterns that do not fire, and `with_overlaps` about those that may not.
pub(crate) fn idle(catalog: &Catalog, hooks: &dyn Bind, with_overlaps: bool) -> Vec<Finding> {
    let mut findings = order::findings(catalog, hooks, with_overlaps);
    findings.extend(lost(catalog).chain(skipped(catalog)).chain(unbound(catalog, hooks)));
    findings.sort();
    findings
}

/// Makes one finding of the patterns that are skipped for one cause, and of those that want one hook.
pub fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let (mut all, mut groups) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for mut finding in findings {
        match finding.cause.take() {
            Some(cause) => groups.entry((finding.kind, cause)).or_default().push(finding),
            None => all.push(finding),
        }
    }
    for ((kind, (cause, _)), parts) in groups {
        let mut whole = parts[0].clone();
        whole.rules = parts.iter().flat_map(|it| &it.rules).copied().collect();
        whole.rules.sort();
        whole.fingerprints = parts.iter().flat_map(|it| &it.fingerprints).copied().collect();
        whole.message = format!("{cause}, which turns off {}", plural(whole.rules.len(), "rule"));
        if kind == Kind::Skipped {
            whole.message = format!("{} left out: {cause}", plural(parts.len(), "pattern"));
            whole.related = parts.into_iter().map(|it| (it.location, it.message)).collect();
            whole.related.dedup_by(|a, b| a.0 == b.0);
        }
        all.push(whole);
    }
    all.sort();
    all
}

/// The patterns that no case of a library's sub-rules suits.
fn lost(catalog: &Catalog) -> impl Iterator<Item = Finding> {
    let mut by_pattern = BTreeMap::new();
    for (id, source) in &catalog.lost {
        let key = (&source.location, &source.name);
        by_pattern.entry(key).or_insert((source, Vec::new())).1.push(*id);
    }
    for Rule { source, .. } in &catalog.rules {
        by_pattern.remove(&(&source.location, &source.name));
    }
    by_pattern.into_values().map(|(source, rules)| {
        let why = "no case of a sub-rule that it calls suits it";
        let message = format!("{} can never fire: {why}", title(source));
        let (location, identity) =
            (source.location.clone(), [&*source.name, &source.pattern].join(" "));
        let instantiations = source.instantiations.clone();
        Finding {
            rules,
            instantiations,
            ..Finding::new(Kind::Unreachable, location, message, &identity)
        }
    })
}

fn skipped(catalog: &Catalog) -> impl Iterator<Item = Finding> {
    catalog.sources.skipped.iter().map(
        |SkippedPattern { name, location, cause, reason, .. }| {
            // The table does not have its text.
            let file = location.file.rsplit(['/', '\\']).next().unwrap_or_default();
            let identity = format!("{name} {file} {reason}");
            Finding {
                cause: Some((cause.to_string(), 0)),
                ..Finding::new(Kind::Skipped, location.clone(), reason.to_string(), &identity)
            }
        },
    )
}

fn unbound(catalog: &Catalog, hooks: &dyn Bind) -> impl Iterator<Item = Finding> {
    let declared = catalog.table.hooks();
    let is_bound = Vec::from_iter(declared.iter().map(|decl| hooks.bind(decl).is_some()));
    let mut users = BTreeMap::<_, Vec<&Rule>>::new();
    for rule in &catalog.rules {
        let path = RulePath { checks: &rule.checks, commit: &rule.commit };
        for hook in path.hooks().map(|hook| usize::from(hook.0)).filter(|&hook| !is_bound[hook]) {
            users.entry((hook, &rule.source.location, &rule.source.name)).or_default().push(rule);
        }
    }
    users.into_iter().map(|((hook, ..), mut variants)| {
        variants.dedup_by_key(|rule| rule.id());
        let (decl, first) = (&declared[hook], variants[0]);
        let cause = format!("nothing supplies the {} `{}`", decl.kind, decl.name);
        let message = format!("{} is off: {cause}", first.label());
        let code = catalog.sources.uncompiled_code(decl);
        Finding {
            related: code.iter().map(|code| (code.location.clone(), code.to_string())).collect(),
            rules: variants.iter().map(|rule| rule.id()).collect(),
            cause: Some((cause, hook)),
            ..Finding::about(Kind::Unbound, first, message, &decl.name)
        }
    })
}
