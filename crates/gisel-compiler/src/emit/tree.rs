//! Builds the decision tree.
//!
//! At each point there is a list of rules in rank order. The builder takes a test of the first rule,
//! and with it every later rule that has the same test and can be moved up: one that excludes each
//! higher rule that it would pass. Those become one alternative, and the rest follow it. As rules
//! that can both match never change places, the tree picks the rule that trying them in turn would.
//! No rule is repeated or dropped, since linking may switch any of them off.

use super::atoms::{AtomId, Atoms, Lowered, Node};
use crate::rule::Rule;
use gisel_bytecode::{
    Block, Check, Commit, Field, MAX_TREE_DEPTH, Place, RuleId, RuleSource, Slot, Tail,
};
use std::collections::BTreeMap;
use std::mem::take;

/// A rule may pass at most this many others to join a group, which bounds the search.
const MAX_PASSED: usize = 96;

/// The tree for `rules`, which are in rank order, and their sources by rule id.
pub(super) fn build(mut rules: Vec<Rule>, optimize: bool) -> (Block, Vec<RuleSource>) {
    if !optimize {
        return one_after_another(rules);
    }
    let mut atoms = Atoms::default();
    let lowered = rules.iter_mut().map(|rule| atoms.lower(rule));
    let Some(lowered) = lowered.collect::<Option<Vec<_>>>() else { return refused() };
    let all = (0..rules.len()).collect();
    let mut builder =
        Builder { atoms, lowered, rules, slots: vec![Node::Root], sources: Vec::new() };
    (builder.block(all, 0), builder.sources)
}

fn one_after_another(rules: Vec<Rule>) -> (Block, Vec<RuleSource>) {
    let mut sources = Vec::new();
    let block = |mut rule: Rule| {
        rule.checks.sort_by_key(|check| check.hook().is_some());
        let commit = Commit::new(RuleId(sources.len() as u32), rule.actions);
        sources.push(rule.source);
        Block { checks: rule.checks.into(), tail: Tail::Commit(commit) }
    };
    let tail = Tail::Try(rules.into_iter().map(block).collect());
    (Block { checks: Default::default(), tail }, sources)
}

/// A tree that loading refuses for reading a slot before it is recorded, as it would the plain one.
fn refused() -> (Block, Vec<RuleSource>) {
    let checks = [Check::IsReg { at: UNRECORDED.operand(0) }].into();
    (Block { checks, tail: Tail::default() }, Vec::new())
}

const UNRECORDED: Slot = Slot(u8::MAX);

/// An index into the builder's rules.
type Rank = usize;

/// `rules` less `members`, both in rank order. The work does not grow with the rules after the last
/// member, so taking groups from the front of a long list is linear.
fn without<'r>(rules: &'r mut [Rank], members: &[Rank]) -> &'r mut [Rank] {
    let mut start = rules.partition_point(|rule| Some(rule) <= members.last());
    for at in (0..start).rev() {
        if members.binary_search(&rules[at]).is_err() {
            start -= 1;
            rules[start] = rules[at];
        }
    }
    &mut rules[start..]
}

/// Rules that can be tried together, before the others, behind one test.
struct Group {
    /// The first rule's atom. The others have the same, or another case of its key.
    test: AtomId,
    members: Vec<Rank>,
    /// Whether the members want different values, so that the test is a switch.
    switches: bool,
}

/// How much a test is likely to settle, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    /// It nearly always passes, costs nothing or costs much: it is best left to the rule that wins.
    Late,
    Plain,
    Record,
    Switch,
    Opcode,
    /// Every rule asks it of the root's first operands or access, which the VM gathers in advance.
    Gathered,
    /// The VM starts by it.
    RootOpcode,
}

struct Builder {
    atoms: Atoms,
    lowered: Vec<Lowered>,
    rules: Vec<Rule>,
    /// The node in each slot, on the way to the block being built.
    slots: Vec<Node>,
    sources: Vec<RuleSource>,
}

impl Builder {
    fn block(&mut self, rules: Vec<Rank>, depth: usize) -> Block {
        self.block_after(Vec::new(), rules, depth)
    }

    /// A block for `rules` that starts with the atoms `first`, which they all have.
    fn block_after(&mut self, first: Vec<AtomId>, rules: Vec<Rank>, depth: usize) -> Block {
        let outer = self.slots.len();
        let mut checks: Vec<Check> =
            first.into_iter().map(|atom| self.test(atom, &rules)).collect();
        let tail = loop {
            if let [rule] = rules[..] {
                break self.leaf(rule, &mut checks);
            }
            match self.best_group(&rules, depth) {
                Some(group) if group.members.len() < rules.len() => {
                    break self.alternatives(rules, Some(group), depth);
                }
                Some(group) if group.switches => break self.switch(group, depth),
                Some(group) => checks.push(self.test(group.test, &rules)),
                None => break self.alternatives(rules, None, depth),
            }
        };
        self.slots.truncate(outer);
        Block { checks: checks.into(), tail }
    }

    fn alternatives(
        &mut self,
        mut rules: Vec<Rank>,
        mut group: Option<Group>,
        depth: usize,
    ) -> Tail {
        let mut blocks = Vec::new();
        let mut rest = &mut rules[..];
        while let Some(&first) = rest.first() {
            let members =
                group.as_ref().map_or(std::slice::from_ref(&first), |group| &group.members);
            rest = without(rest, members);
            blocks.push(match group {
                None => self.block(vec![first], depth + 1),
                Some(group) if group.switches => {
                    Block { checks: Default::default(), tail: self.switch(group, depth + 1) }
                }
                Some(group) => self.block_after(vec![group.test], group.members, depth + 1),
            });
            group = self.best_group(rest, depth);
        }
        Tail::Try(blocks)
    }

    fn switch(&mut self, group: Group, depth: usize) -> Tail {
        let key = self.placed(group.test).as_case().map(|(key, _)| key);
        let mut cases = BTreeMap::<i64, Vec<Rank>>::new();
        for rule in group.members {
            let own = self.own_atom(rule, group.test);
            if let Some((at, (_, value))) =
                own.and_then(|at| Some(at).zip(self.atoms[self.lowered[rule].atoms[at]].case))
            {
                self.lowered[rule].atoms.remove(at);
                cases.entry(value).or_default().push(rule);
            }
        }
        let cases =
            cases.into_iter().map(|(value, rules)| (value, self.block(rules, depth + 1))).collect();
        Tail::Switch(key.expect("only a group with a key switches"), cases)
    }

    /// The rest of one rule: first what is likely to fail, then what can be fused, then the costly.
    fn leaf(&mut self, rule: Rank, checks: &mut Vec<Check>) -> Tail {
        let mut atoms = take(&mut self.lowered[rule].atoms);
        let nodes = take(&mut self.lowered[rule].nodes);
        let node_order = |node: Node| nodes.iter().position(|&other| other == node);
        atoms.sort_by_cached_key(|&id| {
            let atom = &self.atoms[id];
            let node = atom.nodes.first().and_then(|&node| node_order(node));
            match atom.check {
                Check::Features { .. } => (0, None, 0),
                Check::Record { .. } | Check::RecordThroughCopies { .. } => {
                    (1, node_order(Node::Recorded(id)), 0)
                }
                Check::Opcode { .. } => (1, node, 1),
                Check::Type { at, .. } | Check::Shape { at, .. } | Check::Pointer { at, .. } => {
                    (3, node, u16::from(at.operand))
                }
                Check::Bank { at, .. } => (4, node, u16::from(at.operand)),
                Check::OneUse { .. } => (5, None, 0),
                Check::SafeToFold { .. } => (5, None, 1),
                // They keep the author's order, in which the cheap ones come first.
                Check::Where { .. } => (5, None, 2),
                Check::Hook { .. } | Check::Complex { .. } => (6, None, 0),
                _ => (2, None, 0),
            }
        });
        checks.extend(atoms.into_iter().map(|atom| self.test(atom, &[])));

        let Rule { source, mut actions, .. } = take(&mut self.rules[rule]);
        actions.for_each_slot(&mut |slot| {
            *slot = nodes
                .get(usize::from(slot.0))
                .and_then(|&node| self.slot_of(node))
                .unwrap_or(UNRECORDED);
        });
        self.sources.push(source);
        Tail::Commit(Commit::new(RuleId(self.sources.len() as u32 - 1), actions))
    }

    /// The check for an atom that is tested here on behalf of `rules`.
    fn test(&mut self, atom: AtomId, rules: &[Rank]) -> Check {
        for &rule in rules {
            let atoms = &mut self.lowered[rule].atoms;
            if let Some(at) = atoms.iter().position(|&other| other == atom) {
                atoms.remove(at);
            }
        }
        let check = self.placed(atom);
        if check.records().is_some() {
            self.slots.push(Node::Recorded(atom));
        }
        check
    }

    /// An atom's check, with the slots that its nodes have here.
    fn placed(&self, atom: AtomId) -> Check {
        let atom = &self.atoms[atom];
        let mut check = atom.check.clone();
        check.for_each_slot(&mut |slot| {
            *slot = self.slot_of(atom.nodes[usize::from(slot.0)]).unwrap_or(UNRECORDED)
        });
        check
    }

    fn slot_of(&self, node: Node) -> Option<Slot> {
        self.slots.iter().position(|&other| other == node).map(|slot| Slot(slot as u8))
    }

    /// The largest group that has the first rule and at least one more.
    fn best_group(&self, rules: &[Rank], depth: usize) -> Option<Group> {
        if rules.len() < 2 || depth + 4 > MAX_TREE_DEPTH {
            return None;
        }
        let mut best: Option<(_, Group)> = None;
        let is_expr = |&atom: &AtomId| matches!(self.atoms[atom].check, Check::Expr { .. });
        let has_expr = self.lowered[rules[0]].atoms.iter().any(is_expr);

        for (at, &test) in self.lowered[rules[0]].atoms.iter().enumerate() {
            let atom = &self.atoms[test];

            let recorded = atom.nodes.iter().all(|node| self.slots.contains(node));
            // Counting uses is costly, and is not shared ahead of a test of a constant.
            let is_early = has_expr && matches!(atom.check, Check::OneUse { .. });
            if !recorded || is_early || self.own_atom(rules[0], test) != Some(at) {
                continue;
            }
            // A smaller group cannot beat one that is worth testing early.
            let least = match best {
                Some(((true, size, _), _)) => size,
                _ => 2,
            };
            let Some(group) = self.group(test, rules, least) else { continue };
            let worth = self.worth(&group, rules.len());
            let score = (worth > Worth::Late, group.members.len(), worth);
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, group));
            }
        }
        best.map(|(_, group)| group)
    }

    fn worth(&self, group: &Group, rules: usize) -> Worth {
        let atom = &self.atoms[group.test];
        match atom.check {
            Check::Opcode { .. } if atom.nodes == [Node::Root] => Worth::RootOpcode,
            Check::Opcode { .. } => Worth::Opcode,
            Check::Bank { at: Place { operand: 0..=2, .. }, .. }
            | Check::Type { at: Place { operand: 0, .. }, .. }
            | Check::Shape { at: Place { operand: 0, .. }, .. }
            | Check::MemorySize { .. }
            | Check::Ordering { .. }
                if group.members.len() == rules && atom.nodes == [Node::Root] =>
            {
                Worth::Gathered
            }
            _ if group.switches => Worth::Switch,
            Check::Record { .. } | Check::RecordThroughCopies { .. } => Worth::Record,
            // Linking removes it, so sharing it only saves room: never split a switch for that.
            Check::Features { .. } if group.members.len() == rules => Worth::Plain,
            Check::Features { .. }
            | Check::Bank { .. }
            | Check::OneUse { .. }
            | Check::SafeToFold { .. }
            | Check::Where { .. } => Worth::Late,
            _ => Worth::Plain,
        }
    }

    /// The rules that can be tried behind `test`, if there are `least` of them.
    fn group(&self, test: AtomId, rules: &[Rank], least: usize) -> Option<Group> {
        let mut group = Group { test, members: Vec::new(), switches: false };
        let mut passed: Vec<&Lowered> = Vec::new();
        for &rule in rules {
            let lowered = &self.lowered[rule];
            match self.own_atom(rule, test) {
                Some(at) if passed.iter().all(|higher| higher.excludes(lowered)) => {
                    group.switches |= lowered.atoms[at] != test;
                    group.members.push(rule);
                }
                _ if passed.len() == MAX_PASSED.min(rules.len() - least) => break,
                _ => passed.push(lowered),
            }
        }
        (group.members.len() >= least).then_some(group)
    }

    /// Where among a rule's atoms is the one that `test` would settle, if that may run now.
    fn own_atom(&self, rule: Rank, test: AtomId) -> Option<usize> {
        let (atoms, wanted) = (&self.lowered[rule].atoms, &self.atoms[test]);
        if wanted.check.hook().is_some() {
            let only_hooks = atoms.iter().all(|&atom| self.atoms[atom].check.hook().is_some());
            return (only_hooks && atoms.first() == Some(&test)).then_some(0);
        }
        atoms.iter().position(|atom| atom.family == test.family)
    }
}
