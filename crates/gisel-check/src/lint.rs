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

mod conditions;
mod cycles;
mod index;
mod order;
mod summaries;
mod unset;

use crate::catalog::{Catalog, Rule};
use gisel_bytecode::{Location, RulePath};
use gisel_vm::{Bind, LoadError, RuleId, Table};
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
    /// Combine rules that undo each other.
    Cycle,
    /// A rule whose result reads a flag, or another such register, that the rule has not set.
    Unset,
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
}

impl Finding {
    fn about(kind: Kind, rule: &Rule, message: String) -> Finding {
        Finding {
            kind,
            location: rule.source.location.clone(),
            message,
            related: Vec::new(),
            rules: vec![rule.id()],
        }
    }

    fn with_pattern(mut self, rule: &Rule) -> Finding {
        self.related.push((
            rule.source.location.clone(),
            format!("`{}`: {}", rule.source.name, rule.source.pattern),
        ));
        self
    }
}

/// Prints `file:line: kind: message`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.location, self.kind.name(), self.message)
    }
}

/// Checks `table` as it would be linked with `hooks`, for any features. Findings come by kind, and
/// then by place.
pub fn lint(table: &Table, hooks: &dyn Bind) -> Result<Vec<Finding>, LoadError> {
    let catalog = Catalog::new(&hooks.completed(table))?;
    let mut findings = order::findings(&catalog, hooks);
    findings.extend(lost(&catalog));
    findings.extend(skipped(&catalog));
    findings.extend(cycles::findings(&catalog));
    findings.extend(unbound(&catalog, hooks));
    findings.extend(unset::findings(&catalog));
    for (name, location) in catalog.sources.unused_hooks.iter().cloned() {
        let message = format!("no rule calls the hook `{name}`");
        findings.push(Finding {
            kind: Kind::Unused,
            location,
            message,
            related: Vec::new(),
            rules: Vec::new(),
        });
    }
    findings.sort();
    Ok(findings)
}

/// The patterns that no case of a library's sub-rules suits.
fn lost(catalog: &Catalog) -> impl Iterator<Item = Finding> {
    let mut by_pattern = BTreeMap::<_, Vec<_>>::new();
    for (id, source) in &catalog.lost {
        by_pattern.entry((&source.location, &source.name)).or_default().push(*id);
    }
    for Rule { source, .. } in &catalog.rules {
        by_pattern.remove(&(&source.location, &source.name));
    }
    by_pattern.into_iter().map(|((location, name), rules)| Finding {
        kind: Kind::Unreachable,
        location: location.clone(),
        message: format!("`{name}` can never fire: no case of a sub-rule that it calls suits it"),
        related: Vec::new(),
        rules,
    })
}

fn skipped(catalog: &Catalog) -> impl Iterator<Item = Finding> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    catalog
        .sources
        .skipped
        .iter()
        .for_each(|pattern| by_cause.entry(&pattern.cause).or_default().push(pattern));
    by_cause.into_iter().map(|(cause, patterns)| {
        let message = format!("{} left out: {cause}", crate::plural(patterns.len(), "pattern"));
        let mut related: Vec<_> =
            patterns.iter().map(|it| (it.location.clone(), it.reason.to_string())).collect();
        related.sort();
        related.dedup_by(|a, b| a.0 == b.0);
        Finding {
            kind: Kind::Skipped,
            location: related[0].0.clone(),
            message,
            related,
            rules: Vec::new(),
        }
    })
}

fn unbound(catalog: &Catalog, hooks: &dyn Bind) -> Vec<Finding> {
    let mut users = vec![Vec::new(); catalog.table.hooks().len()];
    for rule in &catalog.rules {
        let path = RulePath { checks: &rule.checks, commit: &rule.commit };
        path.hooks().for_each(|hook| users[usize::from(hook.0)].push(rule));
    }
    let missing =
        catalog.table.hooks().iter().zip(users).filter(|(decl, _)| hooks.bind(decl).is_none());
    let finding = |(decl, mut users): (&gisel_vm::HookDecl, Vec<&Rule>)| {
        users.dedup_by_key(|rule| rule.id());
        let first = users.iter().min_by_key(|rule| &rule.source.location)?;
        let off = crate::plural(users.len(), "rule");
        let message =
            format!("nothing supplies the {} `{}`, which turns off {off}", decl.kind, decl.name);
        let code = catalog.sources.uncompiled_code(decl);
        Some(Finding {
            related: code.iter().map(|code| (code.location.clone(), code.to_string())).collect(),
            rules: users.iter().map(|rule| rule.id()).collect(),
            ..Finding::about(Kind::Unbound, first, message)
        })
    };
    missing.filter_map(finding).collect()
}
