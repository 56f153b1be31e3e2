//! A table's rules one by one, with their sources.

use gisel_bytecode::{Check, Commit, LoadError, RuleSource, Sources};
use gisel_vm::{Opcode, RuleId, Table};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A rule, or one variant of a rule into which a library's sub-rules were inlined.
pub(crate) struct Rule {
    /// Its place in [`Catalog::rules`].
    pub(crate) index: usize,
    pub(crate) source: RuleSource,
    /// All that must hold, in the order of the tree.
    pub(crate) checks: Arc<[Check]>,
    pub(crate) commit: Commit,
}

pub(crate) struct Catalog {
    pub(crate) table: Table,
    /// Sorted by id.
    pub(crate) rules: Vec<Rule>,
    /// The rules of which inlining has left no variant.
    pub(crate) lost: Vec<(RuleId, RuleSource)>,
    /// What the table says of its source, less what `rules` have.
    pub(crate) sources: Sources,
    by_root: FxHashMap<Opcode, Vec<usize>>,
}

/// The sources of `table`. A stripped one gets a number for each name, and ranks in the tree's order.
pub(crate) fn sources_of(table: &Table) -> Result<Sources, LoadError> {
    Ok(table.sources()?.unwrap_or_else(|| {
        let mut sources = Sources::default();
        sources.rules.resize_with(table.rule_count(), RuleSource::default);
        for (id, source) in (0..).zip(&mut sources.rules) {
            (source.name, source.rank, source.location.file) =
                (format!("rule {id}"), id, "stripped".into());
        }
        sources
    }))
}

impl Catalog {
    pub(crate) fn new(table: &Table) -> Result<Catalog, LoadError> {
        let mut sources = sources_of(table)?;
        let (mut rules, mut by_root) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        let mut unseen: Vec<_> = std::mem::take(&mut sources.rules).into_iter().map(Some).collect();
        table.for_each_rule(|path| {
            let index = rules.len();
            path.root().into_iter().for_each(|root| by_root.entry(root).or_default().push(index));
            let source = unseen.get_mut(path.id().index()).and_then(Option::take);
            let source = source.or_else(|| rules.last().map(|it: &Rule| it.source.clone()));
            let (checks, commit) = (path.checks.into(), path.commit.clone());
            rules.push(Rule { index, source: source.unwrap_or_default(), checks, commit });
        });
        by_root.values_mut().for_each(|all| all.sort_by_key(|&at: &usize| rules[at].source.rank));
        let lost = (0..).zip(unseen).filter_map(|(id, it)| Some((RuleId(id), it?))).collect();
        Ok(Catalog { table: table.clone(), rules, lost, sources, by_root })
    }

    /// The first variant of a rule that has fired or matched.
    pub(crate) fn rule(&self, id: RuleId) -> &Rule {
        &self.rules[self.rules.partition_point(|rule| rule.id() < id).min(self.rules.len() - 1)]
    }

    /// The rules for an opcode, in the order in which they win.
    pub(crate) fn of_root(&self, root: Opcode) -> impl Iterator<Item = &Rule> {
        self.by_root.get(&root).into_iter().flatten().map(|&at| &self.rules[at])
    }

    pub(crate) fn roots(&self) -> Vec<Opcode> {
        let mut roots: Vec<_> = self.by_root.keys().copied().collect();
        roots.sort();
        roots
    }
}

impl Rule {
    pub(crate) fn id(&self) -> RuleId {
        self.commit.rule
    }

    /// Whether both are variants of one pattern.
    pub(crate) fn is_kin(&self, other: &Rule) -> bool {
        (&self.source.name, &self.source.location) == (&other.source.name, &other.source.location)
    }

    /// See [`title`].
    pub(crate) fn title(&self) -> String {
        title(&self.source)
    }

    /// `` `NAME` `` where the place is given anyway. A rule without a name has its `defm`s instead.
    pub(crate) fn label(&self) -> String {
        match is_anonymous(&self.source.name) {
            true => format!("this pattern{}", instantiations(&self.source)),
            false => format!("`{}`", self.source.name),
        }
    }

    /// What tells its pattern from others, and survives an edit elsewhere in its file.
    pub(crate) fn identity(&self) -> String {
        without_serials(&format!("{} {}", self.source.name, self.source.pattern))
    }
}

/// TableGen numbers the records that have no name, so one more renames all that follow it.
const ANONYMOUS: &str = "anonymous_";

pub(crate) fn is_anonymous(name: &str) -> bool {
    name.contains(ANONYMOUS)
}

/// `text` without the numbers of its anonymous records.
pub(crate) fn without_serials(text: &str) -> String {
    let mut parts = text.split(ANONYMOUS);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, it| {
        all + ANONYMOUS + it.trim_start_matches(|c: char| c.is_ascii_digit())
    })
}

fn instantiations(source: &RuleSource) -> String {
    match Vec::from_iter(source.instantiations.iter().map(ToString::to_string)) {
        places if places.is_empty() => String::new(),
        places => format!(" (instantiated at {})", places.join(", ")),
    }
}

/// `` `NAME` at FILE:LINE``. A rule without a name goes by its place and its `defm`s.
pub(crate) fn title(source: &RuleSource) -> String {
    match is_anonymous(&source.name) {
        true => format!("the pattern at {}{}", source.location, instantiations(source)),
        false => format!("`{}` at {}", source.name, source.location),
    }
}
