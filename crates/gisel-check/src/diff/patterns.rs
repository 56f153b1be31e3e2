//! A pattern's bytecode in a form that does not depend on its table: names for numbers, and its
//! checks and slots in an order of their own.

use crate::catalog::{Catalog, Rule, without_serials};
use gisel_bytecode::{
    Action, Check, Contents, Expr, Field, Formula, Node, RuleSource, Shown, Slot, checksum,
};
use gisel_vm::ir::OperandDesc;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::{cell::RefCell, hash::Hash};

/// The most lines of bytecode that are shown as gone from a pattern, and as new in it.
const MAX_LINES: usize = 6;

pub(super) struct Pattern<'a> {
    /// That of the variant which is tried first, as is `root`.
    pub(super) source: &'a RuleSource,
    pub(super) root: &'a str,
    /// Its text, without the numbers of anonymous records.
    pub(super) text: String,
    /// In the order in which they are tried.
    pub(super) variants: Vec<Variant>,
    /// How a listing shows each line of its table.
    texts: &'a Texts,
}

pub(super) type Texts = RefCell<FxHashMap<u64, String>>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Variant {
    pub(super) checks: Vec<Line>,
    actions: Vec<Line>,
}

/// A check or an action. It is compared by its digest, which covers the code of its expressions and
/// hooks, and leaves out what its author called them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line(u64);

/// Writes the lines of one table.
struct Writer<'a> {
    contents: &'a Contents,
    /// The same, with the code of each expression for its name, each hook's digest in its name, and
    /// each class's registers and each instruction's classes in theirs.
    spelt_out: Contents,
    texts: &'a Texts,
    /// Most lines are in many rules.
    checks: FxHashMap<Check, Line>,
    actions: FxHashMap<Action, Line>,
}

impl<'a> Writer<'a> {
    fn new(contents: &'a Contents, texts: &'a Texts) -> Self {
        let (mut target, mut hooks, mut exprs) =
            (contents.target.description().clone(), contents.hooks.clone(), contents.exprs.clone());
        for class in &mut target.classes {
            let is_within = |own| class.sub_classes.binary_search(&own).is_ok();
            let members = target.regs.iter().filter(|reg| reg.class.is_some_and(is_within));
            let members = String::from_iter(members.flat_map(|reg| [&reg.name, " "]));
            class.name =
                format!("{} {} {:x}", class.name, class.bits, checksum(members.as_bytes())).into();
        }
        for instr in &mut target.instrs {
            let class =
                |it: &OperandDesc| it.class.map(|class| &target.classes[class.index()].name);
            let operands = instr.signature.operands.iter().map(|it| (class(it), it.tied_to));
            instr.name = format!("{} {:?}", instr.name, Vec::from_iter(operands)).into();
        }
        let target = gisel_vm::Target::new(target);
        for hook in &mut hooks {
            hook.name = format!("{} {:?}", without_serials(&hook.name), hook.digest);
        }
        for Expr { name, nodes, .. } in &mut exprs {
            let node = |node: &Node| match node {
                Node::Feature(feature) => format!("+{}", Shown(feature, contents)),
                other => format!("{other:?}"),
            };
            *name = nodes.iter().map(node).collect();
        }
        let spelt_out = Contents { target, hooks, exprs, ..Contents::default() };
        Writer {
            contents,
            spelt_out,
            texts,
            checks: Default::default(),
            actions: Default::default(),
        }
    }

    fn variant(&mut self, rule: &Rule) -> Variant {
        // The tree records instructions in any order, so number them by the way to each.
        let mut ways = vec![Vec::new()];
        for check in rule.checks.iter() {
            let Some(at) = check.records() else { continue };
            let step = (at.operand, matches!(check, Check::Record { .. }));
            ways.push([&ways[usize::from(at.inst.0)][..], &[step]].concat());
        }
        let mut sorted = Vec::from_iter(&ways);
        sorted.sort();
        let mut both = (rule.checks.to_vec(), rule.commit.actions());
        if !ways.is_sorted() {
            both.for_each(|slot: &mut Slot| {
                slot.0 = sorted.partition_point(|way| **way < ways[usize::from(slot.0)]) as u8;
            });
        }
        let tables = (self.contents, &self.spelt_out, self.texts);
        // Hooks run in their order, and other checks in any.
        let check = |it: Check| (it.hook().is_some(), line(it, &mut self.checks, tables));
        let mut checks = Vec::from_iter(both.0.into_iter().map(check));
        checks.sort_by_key(|&(is_hook, line)| (is_hook, Some(line).filter(|_| !is_hook)));
        let actions = both.1.into_iter().map(|it| line(it, &mut self.actions, tables)).collect();
        Variant { checks: checks.into_iter().map(|it| it.1).collect(), actions }
    }
}

fn line<T: Field + Clone + Eq + Hash>(
    item: T,
    known: &mut FxHashMap<T, Line>,
    (contents, spelt_out, texts): (&Contents, &Contents, &Texts),
) -> Line {
    *known.entry(item).or_insert_with_key(|item| {
        let mut bare = item.clone();
        bare.for_each(|formula: &mut Formula| *formula = formula.without_text());
        let digest = checksum(Shown(&bare, spelt_out).to_string().as_bytes());
        texts.borrow_mut().insert(digest, without_serials(&Shown(item, contents).to_string()));
        Line(digest)
    })
}

impl<'a> Pattern<'a> {
    /// In the order in which they are tried.
    pub(super) fn all(catalog: &'a Catalog, texts: &'a Texts) -> Vec<Pattern<'a>> {
        let (mut writer, mut rules) =
            (Writer::new(catalog.table.contents(), texts), Vec::from_iter(&catalog.rules));
        rules.sort_by_key(|rule| rule.source.rank);
        let (mut all, mut places) = (Vec::new(), BTreeMap::new());
        for rule @ Rule { source, checks, commit, .. } in rules {
            let at = *places.entry((&source.name, &source.location)).or_insert_with(|| {
                let root = gisel_bytecode::RulePath { checks, commit }.root();
                let root = root.and_then(|it| catalog.table.target().opcode_name(it));
                let (root, text) = (root.unwrap_or_default(), without_serials(&source.pattern));
                all.push(Pattern { source, root, text, variants: Vec::new(), texts });
                all.len() - 1
            });
            all[at].variants.push(writer.variant(rule));
        }
        all
    }

    pub(super) fn result(&self) -> &[Line] {
        &self.variants[0].actions
    }

    /// The name of its file, without the folder.
    pub(super) fn file(&self) -> &str {
        self.source.location.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    fn lines(&self) -> BTreeSet<Line> {
        self.variants.iter().flat_map(|it| it.checks.iter().chain(&it.actions)).copied().collect()
    }

    /// Those of its lines that `other` lacks.
    fn own_lines(&self, other: &Pattern<'_>) -> BTreeSet<String> {
        let texts = self.texts.borrow();
        self.lines().difference(&other.lines()).map(|line| texts[&line.0].clone()).collect()
    }

    /// How `new` differs, beyond what a change in the text shows.
    pub(super) fn differences(&self, new: &Pattern<'_>) -> Vec<String> {
        let (mut all, priorities) = (Vec::new(), [self, new].map(|it| it.source.priority));
        if priorities[0] != priorities[1] {
            all.push(format!("its priority was {}, and is {}", priorities[0], priorities[1]));
        }
        if self.variants.len() != new.variants.len() {
            let had = crate::plural(self.variants.len(), "variant");
            all.push(format!("it had {had}, and has {}", new.variants.len()));
        }
        if self.text != new.text || self.variants == new.variants {
            return all;
        }
        let (gone, come) = (self.own_lines(new), new.own_lines(self));
        all.extend(
            gone.intersection(&come)
                .map(|it| format!("the code is another in {it}"))
                .take(MAX_LINES),
        );
        all.extend(gone.difference(&come).map(|it| format!("it had {it}")).take(MAX_LINES));
        all.extend(come.difference(&gone).map(|it| format!("it has {it}")).take(MAX_LINES));
        all
    }
}
