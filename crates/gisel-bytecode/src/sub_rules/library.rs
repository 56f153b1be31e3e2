//! Inlines a library of sub-rules into a table that was compiled without it.

use super::{FlatRule, Inliner};
use crate::codec::Field;
use crate::expr::Node;
use crate::ops::{Action, Check, ExprId, HookId, OPCODE_OF_RULE};
use crate::table::{Contents, walk};
use crate::tree::{Block, Commit, Tail};
use crate::{HookDecl, RuleId, Table};
use alloc::{vec, vec::Vec};
use gisel_ir::{Bank, Class, Features, Opcode, PhysReg, SubReg, Target, TargetFlags};

impl Table {
    /// The hooks that are called by a rule which `features` allow. No others need be inlined.
    pub fn hooks_in_use(&self, features: &Features) -> Vec<&HookDecl> {
        let contents = self.contents();
        let is_off = |check: &Check| matches!(check, Check::Features { test } if !contents.exprs[usize::from(test.0)].holds(features));
        let mut is_used = vec![false; contents.hooks.len()];
        let mut pending = vec![&contents.root];
        while let Some(block) = pending.pop() {
            if block.checks.iter().any(is_off) {
                continue;
            }
            let mut note = |hook: HookId| is_used[usize::from(hook.0)] = true;
            block.checks.iter().filter_map(Check::hook).for_each(&mut note);
            match &block.tail {
                Tail::Commit(commit) => {
                    commit.template.iter().flat_map(Action::hooks).for_each(note)
                }
                Tail::Unread(_) => {}
                Tail::Try(blocks) => pending.extend(blocks),
                Tail::Switch(_, cases) => pending.extend(cases.iter().map(|case| &case.1)),
            }
        }
        contents.hooks.iter().zip(is_used).filter_map(|(hook, used)| used.then_some(hook)).collect()
    }

    /// This table with the sub-rules of `library` in place of the hooks that they stand for, but for
    /// those that `is_bound` says the host has. `None` if that changes nothing.
    ///
    /// A case that names an instruction, class or register which this table lacks is left out. The
    /// rules keep their ids, so several variants of one may have the same. The file and the sources
    /// are still those of this table.
    pub fn with_sub_rules(
        &self,
        library: &Table,
        is_bound: &dyn Fn(&HookDecl) -> bool,
    ) -> Option<Table> {
        let (own, theirs) = (self.contents(), library.contents());
        let hooks = [&own.hooks[..], &theirs.hooks].concat();
        let is_open =
            |decl: &HookDecl| !is_bound(decl) && theirs.hooks.iter().any(|it| it.stands_for(decl));
        let open: Vec<bool> = hooks.iter().map(is_open).collect();
        let fits = hooks.len().max(own.exprs.len() + theirs.exprs.len()) <= 1 << 16;
        (fits && own.kind == theirs.kind && open[..own.hooks.len()].contains(&true))
            .then_some(())?;

        let mut cases = vec![Vec::new(); hooks.len()];
        library.for_each_rule(|rule| {
            let case = FlatRule { checks: rule.checks.into(), actions: rule.commit.actions() };
            let Some(case) = translate(case, theirs, own) else { return };
            for (at, hook) in hooks.iter().enumerate().filter(|&(at, _)| open[at]) {
                if case.defines().iter().any(|id| hooks[usize::from(id.0)].stands_for(hook)) {
                    cases[at].push(case.clone());
                }
            }
        });
        let mut exprs = [&own.exprs[..], &theirs.exprs].concat();
        for node in exprs[own.exprs.len()..].iter_mut().flat_map(|expr| &mut expr.nodes) {
            if let Node::Feature(feature) = *node {
                let found =
                    theirs.target.feature_name(feature).and_then(|it| own.target.feature(it));
                *node = found.map_or(Node::Const(0), Node::Feature);
            }
        }
        let properties = |opcode| own.target.properties(opcode);
        let inliner = Inliner::new(own.kind, cases, &properties);
        let mut rebuilder = Rebuilder { inliner, path: Vec::new(), used: Vec::new() };
        let root = rebuilder.block(&own.root);
        let hooks = rebuilder.used.iter().map(|id| hooks[usize::from(id.0)].clone()).collect();
        Some(self.with_contents(Contents {
            kind: own.kind,
            target: own.target.clone(),
            hooks,
            exprs,
            root,
        }))
    }
}

/// A case of the library `from` in the numbers of the table `to`, whose hooks and expressions the
/// library's follow.
fn translate(mut case: FlatRule, from: &Contents, to: &Contents) -> Option<FlatRule> {
    let mut is_known = true;
    macro_rules! by_name {
        ($($ty:ty: $name:ident, $lookup:ident, $same:expr;)*) => {$(
            let mut rename = |id: &mut $ty| if !$same(*id) {
                let found = from.target.$name(*id).and_then(|name| Target::$lookup(&to.target, name));
                is_known &= found.is_some();
                *id = found.unwrap_or(*id);
            };
            case.checks.for_each(&mut rename);
            case.actions.for_each(&mut rename);
        )*};
    }
    by_name! {
        Opcode: opcode_name, opcode, |it| it < Opcode::FIRST_TARGET || it == OPCODE_OF_RULE;
        Class: class_name, class, |_| false;
        Bank: bank_name, bank, |_| false;
        PhysReg: reg_name, reg, |it| it == PhysReg::NONE;
        SubReg: sub_reg_name, sub_reg, |it| it == SubReg::NONE;
        TargetFlags: target_flags_text, target_flags, |it| it == TargetFlags(0);
    }
    let mut both = (case.checks, case.actions);
    both.for_each(|id: &mut HookId| id.0 += to.hooks.len() as u16);
    both.for_each(|id: &mut ExprId| id.0 += to.exprs.len() as u16);
    is_known.then_some(FlatRule { checks: both.0, actions: both.1 })
}

/// Makes the tree anew, with the variants of each rule that calls a hook.
struct Rebuilder<'a> {
    inliner: Inliner<'a>,
    /// The checks on the way to the present block. Above a rule that changes, none is a hook.
    path: Vec<Check>,
    /// The hooks that are still called, by their new ids.
    used: Vec<HookId>,
}

impl Rebuilder<'_> {
    fn block(&mut self, block: &Block) -> Block {
        let has_call = block.checks.iter().any(|check| check.hook().is_some());
        if (has_call || matches!(block.tail, Tail::Commit(_))) && self.may_change(block) {
            return self.inlined(block);
        }
        let outer = self.path.len();
        self.path.extend_from_slice(&block.checks);
        let tail = match &block.tail {
            Tail::Unread(_) => block.tail.clone(),
            Tail::Commit(commit) => Tail::Commit(commit.clone()),
            Tail::Try(blocks) => Tail::Try(blocks.iter().map(|it| self.block(it)).collect()),
            Tail::Switch(key, cases) => {
                let shared = self.path.len();
                let case = |(value, block): &(i64, Block)| {
                    self.path.truncate(shared);
                    self.path.extend(key.case(*value));
                    (*value, self.block(block))
                };
                Tail::Switch(*key, cases.iter().map(case).collect())
            }
        };
        self.path.truncate(outer);
        let mut checks = block.checks.clone();
        if has_call {
            let mut own = checks.to_vec();
            renumber(&mut own, &mut self.used);
            checks = own.into();
        }
        Block { checks, tail }
    }

    /// Whether a check in or under `block` calls a sub-rule, or an action there calls any hook.
    fn may_change(&self, block: &Block) -> bool {
        let has_cases = |hook: HookId| !self.inliner.cases[usize::from(hook.0)].is_empty();
        block.checks.iter().filter_map(Check::hook).any(has_cases)
            || match &block.tail {
                Tail::Unread(_) => false,
                Tail::Commit(commit) => {
                    commit.template.iter().any(|it| it.hooks().next().is_some())
                }
                Tail::Try(blocks) => blocks.iter().any(|it| self.may_change(it)),
                Tail::Switch(_, cases) => cases.iter().any(|it| self.may_change(&it.1)),
            }
    }

    /// All the variants of the rules under `block`.
    fn inlined(&mut self, block: &Block) -> Block {
        let Rebuilder { inliner, path, used } = self;
        let (shared, mut variants) = (path.len(), Vec::new());
        walk(block, path, &mut |rule| {
            let flat = FlatRule { checks: rule.checks.into(), actions: rule.commit.actions() };
            // A rule that is past the limit keeps its calls, which are then unbound.
            for FlatRule { mut checks, actions } in
                inliner.variants(flat.clone()).unwrap_or(vec![flat])
            {
                let mut own = (checks.split_off(shared), actions);
                renumber(&mut own, used);
                variants.push((rule.id(), FlatRule { checks: own.0, actions: own.1 }));
            }
        });
        alternatives(&variants, 0)
    }
}

/// Gives the hooks that `item` calls their places in `used`, which grows as need be.
fn renumber(item: &mut impl Field, used: &mut Vec<HookId>) {
    item.for_each(|id: &mut HookId| {
        let at = used.iter().position(|other| other == id).unwrap_or(used.len());
        used.extend((at == used.len()).then_some(*id));
        id.0 = at as u16;
    });
}

/// A tree for rules whose first `done` checks have passed. Neighbours share what they start with,
/// unless that is a hook, which may plan for its own rule.
fn alternatives(rules: &[(RuleId, FlatRule)], done: usize) -> Block {
    let agree = |a: &FlatRule, b: &FlatRule, at: usize| {
        a.checks
            .get(at)
            .is_some_and(|check| check.hook().is_none() && b.checks.get(at) == Some(check))
    };
    match rules {
        [] => Block::default(),
        [(id, rule)] => {
            let tail = Tail::Commit(Commit::new(*id, rule.actions.clone()));
            Block { checks: rule.checks[done..].into(), tail }
        }
        [(_, first), ..] => {
            let end = done
                + (done..).take_while(|&at| rules.iter().all(|it| agree(first, &it.1, at))).count();
            let groups = rules.chunk_by(|a, b| agree(&a.1, &b.1, end));
            let tail = Tail::Try(groups.map(|group| alternatives(group, end)).collect());
            Block { checks: first.checks[done..end].into(), tail }
        }
    }
}
