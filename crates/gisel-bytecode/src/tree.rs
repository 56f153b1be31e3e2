//! The decision tree, how it is stored, and the verifier's rules.
//!
//! Control flow is nesting alone. A failed check leaves its block, and matching goes on with the
//! next alternative of the nearest `Try` around it, so every jump is forward by construction.

use crate::codec::{Field, Reader, Scope, Writer, with_room_for};
use crate::error::{Fault, Result};
use crate::ops::{
    Action, Arg, Check, ExprId, HookId, Key, MAX_ARGS, MAX_COMPLEX_SLOTS, MAX_SLOTS, MAX_TEMPS,
    OPCODE_OF_RULE, Render, Slot,
};
use crate::{Bank, HookKind, Intrinsic, Opcode, Param, Predicate, RuleId, TableKind, Type};
use alloc::{sync::Arc, vec::Vec};

/// The deepest nesting of blocks.
pub const MAX_TREE_DEPTH: usize = 256;
/// The most opcodes in a table, counting a shared run each time that it is used.
const MAX_OPCODES: usize = 1 << 23;

/// Checks that must all pass, and what happens then.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// Equal runs are stored once.
    pub checks: Arc<[Check]>,
    /// What follows them.
    pub tail: Tail,
}

/// The end of a block.
#[derive(Clone, Debug, PartialEq)]
pub enum Tail {
    /// A rule has matched.
    Commit(Commit),
    /// Goes on with the case for the key's value, and fails if there is none. Values rise.
    Switch(Key, Vec<(i64, Block)>),
    /// Tries each alternative in turn, and fails if all do.
    Try(Vec<Block>),
}

impl Default for Tail {
    fn default() -> Tail {
        Tail::Try(Vec::new())
    }
}

/// A rule's result.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    /// Commits are numbered in the order in which they are stored.
    pub rule: RuleId,
    /// What [`OPCODE_OF_RULE`] stands for. With it taken out, many rules have the same template.
    pub opcode: Opcode,
    /// The actions.
    pub template: Arc<[Action]>,
}

fn opcode_mut(action: &mut Action) -> Option<&mut Opcode> {
    match action {
        Action::Build { opcode, .. } | Action::Mutate { opcode, .. } => Some(opcode),
        _ => None,
    }
}

impl Commit {
    /// Takes the last target opcode out of `actions`, or failing that the last opcode.
    pub fn new(rule: RuleId, mut actions: Vec<Action>) -> Commit {
        let opcodes = actions.iter_mut().filter_map(opcode_mut);
        let main = opcodes.max_by_key(|opcode| **opcode >= Opcode::FIRST_TARGET);
        let opcode = main.map_or(Opcode::COPY, |opcode| core::mem::replace(opcode, OPCODE_OF_RULE));
        Commit { rule, opcode, template: actions.into() }
    }

    /// What an opcode in the template means for this rule.
    #[inline]
    pub fn resolve(&self, opcode: Opcode) -> Opcode {
        if opcode == OPCODE_OF_RULE { self.opcode } else { opcode }
    }

    /// The actions, with the opcode put back.
    pub fn actions(&self) -> Vec<Action> {
        let mut actions = self.template.to_vec();
        actions
            .iter_mut()
            .filter_map(opcode_mut)
            .for_each(|opcode| *opcode = self.resolve(*opcode));
        actions
    }
}

impl Scope {
    pub(crate) const ROOT: Scope = Scope { slots: 1, complexes: 0 };

    fn after(self, check: &Check) -> Scope {
        Scope {
            slots: self.slots.saturating_add(check.records().is_some().into()),
            complexes: self.complexes.saturating_add(matches!(check, Check::Complex { .. }).into()),
        }
    }
}

// A block starts with one number. Its low two bits are the kind of tail. The rest is 0 for no
// checks, 1 for a new run, which follows, and otherwise 2 more than the number of an earlier run.
const COMMIT: u64 = 0;
const SWITCH: u64 = 1;
const TRY: u64 = 2;

impl Block {
    pub(crate) fn write(&self, scope: Scope, out: &mut Writer) {
        let kind = match self.tail {
            Tail::Commit(_) => COMMIT,
            Tail::Switch(..) => SWITCH,
            Tail::Try(_) => TRY,
        };
        let run = match *self.checks {
            [] => 0,
            _ => out.runs.number((scope, self.checks.clone())) + 1,
        };
        out.number(run << 2 | kind);
        if run == 1 {
            out.list(&self.checks);
        }
        let scope = self.checks.iter().fold(scope, Scope::after);
        match &self.tail {
            Tail::Commit(commit) => {
                commit.opcode.write(out);
                let number = out.templates.number((scope, commit.template.clone()));
                out.number(number);
                if number == 0 {
                    out.list(&commit.template);
                }
            }
            Tail::Switch(key, cases) => {
                key.write(out);
                out.number(cases.len() as u64);
                for (value, block) in cases {
                    write_case(*key, *value, out);
                    block.write(scope, out);
                }
            }
            Tail::Try(blocks) => {
                out.number(blocks.len() as u64);
                blocks.iter().for_each(|block| block.write(scope, out));
            }
        }
    }
}

fn write_case(key: Key, value: i64, out: &mut Writer) {
    match key.case(value) {
        Some(Check::Opcode { opcode, .. }) => opcode.write(out),
        Some(Check::Type { ty, .. } | Check::Shape { ty, .. }) => ty.write(out),
        Some(Check::Bank { bank, .. }) => bank.write(out),
        Some(Check::Predicate { predicate, .. }) => predicate.write(out),
        Some(Check::Intrinsic { intrinsic, .. }) => intrinsic.write(out),
        Some(Check::NumOperands { count: number, .. } | Check::MemorySize { bits: number, .. }) => {
            number.write(out);
        }
        _ => value.write(out),
    }
}

fn read_case(key: Key, input: &mut Reader<'_>) -> Result<i64> {
    Ok(match key {
        Key::Opcode { .. } => Opcode::read(input)?.0.into(),
        Key::Type { .. } => Type::read(input)?.key(),
        Key::Shape { .. } => Type::read(input)?.shape_key(),
        Key::Bank { .. } => Bank::read(input)?.0.into(),
        Key::Predicate { .. } => Predicate::read(input)? as i64,
        Key::Intrinsic { .. } => Intrinsic::read(input)?.0 as i64,
        Key::NumOperands { .. } | Key::MemorySize { .. } => u32::read(input)?.into(),
        Key::Literal { .. } | Key::Constant { .. } => i64::read(input)?,
    })
}

/// A run of checks or actions that was proved for one scope, and may be used again there.
struct Proved<T> {
    before: Scope,
    after: Scope,
    items: Arc<[T]>,
}

/// Decodes a tree and verifies it.
pub(crate) struct TreeReader<'a> {
    pub(crate) input: Reader<'a>,
    pub(crate) rules: u32,
    kind: TableKind,
    opcodes: usize,
    no_checks: Arc<[Check]>,
    runs: Vec<Proved<Check>>,
    templates: Vec<Proved<Action>>,
}

impl<'a> TreeReader<'a> {
    pub(crate) fn new(mut input: Reader<'a>, kind: TableKind) -> TreeReader<'a> {
        input.scope = Scope::ROOT;
        let (runs, templates) = (Vec::new(), Vec::new());
        TreeReader { input, rules: 0, kind, opcodes: 0, no_checks: Arc::default(), runs, templates }
    }

    pub(crate) fn block(&mut self, depth: usize) -> Result<Block> {
        self.limit(depth, "nested blocks", MAX_TREE_DEPTH)?;
        let outer = self.input.scope;
        let head = self.input.index("a run of checks", (self.runs.len() + 2) << 2)?;
        let checks = match head >> 2 {
            0 => self.no_checks.clone(),
            1 => self.new_run()?,
            number => reuse(&self.runs[number - 2], &mut self.input)?,
        };
        self.opcodes += checks.len() + 1;
        self.limit(self.opcodes, "opcodes", MAX_OPCODES)?;
        let tail = match head as u64 & 3 {
            COMMIT => Tail::Commit(self.commit()?),
            SWITCH => self.switch(depth)?,
            TRY => {
                let count = self.input.length()?;
                let mut blocks = with_room_for(count);
                for _ in 0..count {
                    blocks.push(self.block(depth + 1)?);
                }
                Tail::Try(blocks)
            }
            _ => return Err(self.input.fault(Fault::Unknown("block kind"))),
        };
        self.input.scope = outer;
        Ok(Block { checks, tail })
    }

    fn switch(&mut self, depth: usize) -> Result<Tail> {
        let key = Key::read(&mut self.input)?;
        let count = self.input.length()?;
        let mut cases: Vec<(i64, Block)> = with_room_for(count);
        for _ in 0..count {
            let value = read_case(key, &mut self.input)?;
            self.require(
                cases.last().is_none_or(|last| last.0 < value),
                "a switch's cases do not rise",
            )?;
            cases.push((value, self.block(depth + 1)?));
        }
        Ok(Tail::Switch(key, cases))
    }

    fn new_run(&mut self) -> Result<Arc<[Check]>> {
        let before = self.input.scope;
        let count = self.input.length()?;
        let mut checks = with_room_for(count);
        for _ in 0..count {
            let check = Check::read(&mut self.input)?;
            self.verify_check(&check)?;
            checks.push(check);
        }
        let items: Arc<[Check]> = checks.into();
        self.runs.push(Proved { before, after: self.input.scope, items: items.clone() });
        Ok(items)
    }

    fn commit(&mut self) -> Result<Commit> {
        let opcode = Opcode::read(&mut self.input)?;
        let template = match self.input.earlier(self.templates.len())? {
            Some(at) => reuse(&self.templates[at], &mut self.input)?,
            None => self.new_template()?,
        };
        self.opcodes += template.iter().map(|action| action.renders().len() + 1).sum::<usize>();
        self.rules += 1;
        Ok(Commit { rule: RuleId(self.rules - 1), opcode, template })
    }

    fn new_template(&mut self) -> Result<Arc<[Action]>> {
        let count = self.input.length()?;
        let mut actions = with_room_for(count);
        let mut temps = 0;
        for _ in 0..count {
            self.input.temps = Some(temps);
            let action = Action::read(&mut self.input)?;
            self.verify_action(&action)?;
            temps +=
                u16::from(matches!(action, Action::MakeTemp { .. } | Action::MakeConstant { .. }));
            self.limit(temps.into(), "temporaries in a rule", MAX_TEMPS)?;
            actions.push(action);
        }
        self.input.temps = None;
        let (items, scope) = (Arc::<[Action]>::from(actions), self.input.scope);
        self.templates.push(Proved { before: scope, after: scope, items: items.clone() });
        Ok(items)
    }

    fn verify_check(&mut self, check: &Check) -> Result<()> {
        let scope = self.input.scope.after(check);
        self.input.scope = scope;
        self.limit(scope.slots.into(), "instructions in a rule", MAX_SLOTS)?;
        self.limit(scope.complexes.into(), "complex patterns in a rule", MAX_COMPLEX_SLOTS)?;
        match check {
            Check::Features { test } => self.verify_expr(*test, &[]),
            Check::Expr { test, args } => self.verify_expr(*test, args),
            Check::Hook { hook, args } => self.verify_call(*hook, HookKind::Predicate, args),
            Check::Complex { hook, at } => {
                self.verify_call(*hook, HookKind::Complex, &[Arg::Operand { at: *at }])
            }
            Check::Legal { types, .. } => self.limit(types.len(), "arguments", MAX_ARGS),
            _ => Ok(()),
        }
    }

    fn verify_action(&self, action: &Action) -> Result<()> {
        let selects = self.kind == TableKind::Select;
        match action {
            Action::Custom { hook, args } => self.verify_call(*hook, HookKind::Action, args)?,
            Action::MakeTemp { class, ty } => {
                let enough = if selects { class.is_some() } else { ty.is_some() };
                self.require(enough, "a temporary needs a class to select and a type to combine")?;
            }
            Action::MakeConstant { .. } => {
                self.require(!selects, "a selection rule cannot build a generic constant")?;
            }
            Action::ReplaceReg { old, .. } => {
                self.require(old.inst == Slot::ROOT, "only a result of the root can be replaced")?;
            }
            Action::Build { .. } | Action::Mutate { .. } | Action::Constrain { .. } => {}
        }
        action.renders().iter().try_for_each(|render| match render {
            Render::Expr { value, args } => self.verify_expr(*value, args),
            Render::Custom { hook, args } => self.verify_call(*hook, HookKind::Renderer, args),
            _ => Ok(()),
        })
    }

    fn verify_expr(&self, expr: ExprId, args: &[Arg]) -> Result<()> {
        self.limit(args.len(), "arguments", MAX_ARGS)?;
        let arity = self.input.exprs[expr.0 as usize].arity();
        self.require(arity <= args.len(), "an expression reads more arguments than it is given")
    }

    fn verify_call(&self, hook: HookId, kind: HookKind, args: &[Arg]) -> Result<()> {
        self.limit(args.len(), "arguments", MAX_ARGS)?;
        let decl = &self.input.hooks[hook.0 as usize];
        let fits = args.iter().map(Arg::param).eq(decl.params.iter().copied::<Param>());
        self.require(decl.kind == kind && fits, "a hook is called against its declaration")
    }

    fn require(&self, holds: bool, otherwise: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.input.fault(Fault::Malformed(otherwise))) }
    }

    fn limit(&self, count: usize, what: &'static str, limit: usize) -> Result<()> {
        if count <= limit { Ok(()) } else { Err(self.input.fault(Fault::OverLimit(what, limit))) }
    }
}

fn reuse<T>(proved: &Proved<T>, input: &mut Reader<'_>) -> Result<Arc<[T]>> {
    if proved.before != input.scope {
        return Err(
            input.fault(Fault::Malformed("shared opcodes are used where other slots are recorded"))
        );
    }
    input.scope = proved.after;
    Ok(proved.items.clone())
}
