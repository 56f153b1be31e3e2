//! Decodes a tree, and proves what the bounds of its fields do not.

use super::{Block, COMMIT, Commit, MAX_TREE_DEPTH, Part, SWITCH, TRY, Tail};
use crate::codec::{Field, Reader, Scope, list_of};
use crate::error::Fault;
use crate::expr::Expr;
use crate::index::{Pool, Tails};
use crate::ops::{
    Action, Arg, Check, ExprId, HookId, Key, MAX_ARGS, MAX_COMPLEX_SLOTS, MAX_SLOTS, MAX_TEMPS,
    Render, Slot,
};
use crate::{Contents, HookDecl, HookKind, RuleId, TableKind};
use alloc::{sync::Arc, vec::Vec};
use gisel_ir::{Bank, Intrinsic, Opcode, Predicate, Type};

/// The most opcodes in a table, counting a shared run each time that it is used.
const MAX_OPCODES: usize = 1 << 23;

/// A run of checks or actions that was proved for one scope, and may be used again there.
#[derive(Clone)]
struct Proved<T> {
    before: Scope,
    after: Scope,
    opcodes: usize,
    items: Arc<[T]>,
}

/// The runs and the templates that have been read, by their numbers.
#[derive(Default)]
pub(crate) struct Shared {
    no_checks: Arc<[Check]>,
    runs: Vec<Option<Proved<Check>>>,
    templates: Vec<Option<Proved<Action>>>,
}

pub(crate) struct Verifier<'a, 'file> {
    input: &'a mut Reader<'file>,
    kind: TableKind,
    hooks: &'a [HookDecl],
    exprs: &'a [Expr],
    rules: u32,
    opcodes: usize,
    shared: &'a mut Shared,
    tails: Tails<'file>,
}

impl<'a, 'file> Verifier<'a, 'file> {
    /// `head` is all of the table but its tree.
    pub(crate) fn new(
        input: &'a mut Reader<'file>,
        head: &'a Contents,
        shared: &'a mut Shared,
    ) -> Self {
        if let Some(index) = input.indexed() {
            shared.runs.resize(index.len(Pool::Runs), None);
            shared.templates.resize(index.len(Pool::Templates), None);
        }
        let Contents { kind, hooks, exprs, .. } = head;
        let tails = input.indexed().map(|index| index.tails()).unwrap_or_default();
        Verifier { input, kind: *kind, hooks, exprs, rules: 0, opcodes: 0, shared, tails }
    }

    /// The tree, and the number of its rules.
    pub(crate) fn tree(mut self) -> (Block, u32) {
        self.input.scope = Scope::ROOT;
        (self.block(0), self.rules)
    }

    /// The tail that was left unread at `part`.
    #[cfg(feature = "std")]
    pub(crate) fn part(mut self, part: Part) -> Tail {
        let last =
            |bytes: &'file [u8], count: u32| &bytes[bytes.len().saturating_sub(count as usize)..];
        self.input.go_to(last(self.input.rest(), part.rest));
        self.tails.0 = last(self.tails.0, part.tails);
        (self.input.scope, self.rules) = (part.scope, part.first_rule);
        self.tail(part.kind, part.depth.into())
    }

    fn block(&mut self, depth: usize) -> Block {
        self.input.limit(depth, "nested blocks", MAX_TREE_DEPTH);
        let outer = self.input.scope;
        let head = self.input.index("a run of checks", (self.shared.runs.len() + 2) << 2);
        let checks = match head >> 2 {
            0 => self.shared.no_checks.clone(),
            number => {
                self.shared(Pool::Runs, number.checked_sub(2), |it| &mut it.runs, Self::new_run)
            }
        };
        self.opcodes += 1;
        self.input.limit(self.opcodes, "opcodes", MAX_OPCODES);
        let kind = head as u8 & 3;
        let tail = self.step_over(kind, depth).unwrap_or_else(|| self.tail(kind, depth));
        self.input.scope = outer;
        Block { checks, tail }
    }

    /// Leaves the next tail unread, if the index has its end.
    #[inline]
    fn step_over(&mut self, kind: u8, depth: usize) -> Option<Tail> {
        self.input.indexed()?;
        let length = Some(self.tails.number()).filter(|&length| length != 0)?;
        let [rules, nested] =
            if u64::from(kind) == COMMIT { [1, 0] } else { [(); 2].map(|()| self.tails.number()) };
        let (rest, tails) = (self.input.rest().len() as u32, self.tails.0.len() as u32);
        let part = Part {
            rest,
            tails,
            kind,
            depth: depth as u16,
            first_rule: self.rules,
            scope: self.input.scope,
        };
        self.input.skip(length);
        self.tails.0 = self.tails.0.get(nested..).unwrap_or_default();
        self.rules = self.rules.wrapping_add(rules as u32);
        Some(Tail::Unread(part))
    }

    #[inline]
    fn tail(&mut self, kind: u8, depth: usize) -> Tail {
        match kind.into() {
            COMMIT => Tail::Commit(self.commit()),
            SWITCH => self.switch(depth),
            TRY => Tail::Try(list_of(self.input.length(), |_| self.block(depth + 1))),
            _ => {
                self.input.fail(Fault::Unknown("block kind"));
                Tail::default()
            }
        }
    }

    /// The run or the template that has the number `earlier`, or else the one that follows.
    #[inline]
    fn shared<T>(
        &mut self,
        pool: Pool,
        earlier: Option<usize>,
        list: impl Fn(&mut Shared) -> &mut Vec<Option<Proved<T>>>,
        read: impl FnOnce(&mut Self) -> Proved<T>,
    ) -> Arc<[T]> {
        if let Some(known) = earlier.and_then(|at| list(self.shared)[at].as_ref()) {
            return known.reuse(self.input, &mut self.opcodes);
        }
        let (index, here) = (self.input.indexed(), self.input.rest());
        index.zip(earlier).inspect(|(index, at)| self.input.go_to(index.value(pool, *at)));
        let proved = read(self);
        let items = proved.reuse(self.input, &mut self.opcodes);
        let list = list(self.shared);
        match (index, earlier) {
            (None, _) => list.push(Some(proved)),
            (Some(index), None) => _ = index.number(pool, here).map(|at| list[at] = Some(proved)),
            (Some(_), Some(at)) => {
                list[at] = Some(proved);
                self.input.go_to(here);
            }
        }
        items
    }

    fn switch(&mut self, depth: usize) -> Tail {
        let (key, count) = (Key::read(self.input), self.input.length());
        let mut last = None;
        let case = |_| {
            let value = read_case(key, self.input);
            self.input.require(last.replace(value) < Some(value), "a switch's cases do not rise");
            (value, self.block(depth + 1))
        };
        Tail::Switch(key, list_of(count, case))
    }

    #[inline(never)]
    fn new_run(&mut self) -> Proved<Check> {
        let (before, opcodes) = (self.input.scope, self.input.length());
        let items = (0..opcodes).map(|_| self.check()).collect();
        let after = core::mem::replace(&mut self.input.scope, before);
        Proved { before, after, opcodes, items }
    }

    fn commit(&mut self) -> Commit {
        let opcode = Opcode::read(self.input);
        let earlier = self.input.earlier(self.shared.templates.len());
        let template =
            self.shared(Pool::Templates, earlier, |it| &mut it.templates, Self::new_template);
        let is_counted = self.input.indexed().is_none_or(|it| self.rules < it.index.rules);
        self.input.require(is_counted, "the index has another number of rules");
        let rule = RuleId(self.rules);
        self.rules = self.rules.wrapping_add(1);
        Commit { rule, opcode, template }
    }

    #[inline(never)]
    fn new_template(&mut self) -> Proved<Action> {
        self.input.temps = Some(0);
        let items: Arc<[Action]> = (0..self.input.length()).map(|_| self.action()).collect();
        (self.input.temps, self.input.made_types) = (None, 0);
        let opcodes = items.iter().map(|action| action.renders().len() + 1).sum();
        let scope = self.input.scope;
        Proved { before: scope, after: scope, opcodes, items }
    }

    fn check(&mut self) -> Check {
        let check = Check::read(self.input);
        let scope = self.input.scope.after(&check);
        self.input.scope = scope;
        self.input.limit(scope.slots.into(), "instructions in a rule", MAX_SLOTS);
        self.input.limit(scope.complexes.into(), "complex patterns in a rule", MAX_COMPLEX_SLOTS);
        match &check {
            Check::Features { test } => self.expr(*test, &[]),
            Check::Expr { test, args } => self.expr(*test, args),
            Check::Hook { hook, args } => self.call(*hook, HookKind::Predicate, args),
            Check::Complex { hook, at } => {
                self.call(*hook, HookKind::Complex, &[Arg::Operand { at: *at }]);
            }
            Check::Legal { types, .. } => self.input.limit(types.len(), "arguments", MAX_ARGS),
            _ => {}
        }
        check
    }

    fn action(&mut self) -> Action {
        let (action, selects) = (Action::read(self.input), self.kind == TableKind::Select);
        match &action {
            Action::Custom { hook, args } => self.call(*hook, HookKind::Action, args),
            Action::MakeTemp { class, ty } => {
                let enough = if selects { class.is_some() } else { ty.is_some() };
                self.input
                    .require(enough, "a temporary needs a class to select and a type to combine");
                self.count_temp();
            }
            Action::MakeConstant { .. } => {
                self.input.require(!selects, "a selection rule cannot build a generic constant");
                self.count_temp();
            }
            Action::ReplaceReg { old, .. } => {
                let of_root = old.inst == Slot::ROOT;
                self.input.require(of_root, "only a result of the root can be replaced");
            }
            Action::MakeType { .. }
            | Action::AddFlags { .. }
            | Action::SpendMove
            | Action::Each { .. }
            | Action::KeepRoot => {
                self.input.require(!selects, "a selection rule has an action that is for combines");
                let made = u16::from(matches!(action, Action::MakeType { .. }));
                self.input.made_types = self.input.made_types.saturating_add(made);
                self.input.limit(self.input.made_types.into(), "types in a rule", MAX_TEMPS);
            }
            Action::Build { .. }
            | Action::Mutate { .. }
            | Action::Constrain { .. }
            | Action::Yield { .. } => {}
        }
        for render in action.renders() {
            match render {
                Render::Expr { value, args } => self.expr(*value, args),
                Render::Custom { hook, args } => self.call(*hook, HookKind::Renderer, args),
                _ => {}
            }
        }
        action
    }

    fn count_temp(&mut self) {
        let temps = self.input.temps.unwrap_or(0).saturating_add(1);
        self.input.temps = Some(temps);
        self.input.limit(temps.into(), "temporaries in a rule", MAX_TEMPS);
    }

    #[inline(never)]
    fn expr(&mut self, expr: ExprId, args: &[Arg]) {
        self.input.limit(args.len(), "arguments", MAX_ARGS);
        let enough = self.exprs.get(usize::from(expr.0)).is_some_and(|it| it.arity() <= args.len());
        self.input.require(enough, "an expression reads more arguments than it is given");
    }

    #[inline(never)]
    fn call(&mut self, hook: HookId, kind: HookKind, args: &[Arg]) {
        self.input.limit(args.len(), "arguments", MAX_ARGS);
        let fits = self.hooks.get(usize::from(hook.0)).is_some_and(|decl| {
            decl.kind == kind && args.iter().map(Arg::param).eq(decl.params.iter().copied())
        });
        self.input.require(fits, "a hook is called against its declaration");
    }
}

impl<T> Proved<T> {
    #[inline]
    fn reuse(&self, input: &mut Reader<'_>, opcodes: &mut usize) -> Arc<[T]> {
        let in_scope = core::mem::replace(&mut input.scope, self.after) == self.before;
        input.require(in_scope, "shared opcodes are used where other slots are recorded");
        *opcodes += self.opcodes;
        self.items.clone()
    }
}

fn read_case(key: Key, input: &mut Reader<'_>) -> i64 {
    match key {
        Key::Opcode { .. } => Opcode::read(input).0.into(),
        Key::Type { .. } => Type::read(input).key(),
        Key::Shape { .. } => Type::read(input).shape_key(),
        Key::Bank { .. } => Bank::read(input).0.into(),
        Key::Predicate { .. } => Predicate::read(input) as i64,
        Key::Intrinsic { .. } => Intrinsic::read(input).0 as i64,
        Key::NumOperands { .. } | Key::MemorySize { .. } => u32::read(input).into(),
        Key::Literal { .. } | Key::Constant { .. } => i64::read(input),
    }
}
