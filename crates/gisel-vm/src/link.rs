//! Turns a table's tree into the flat program that the interpreter runs, for one set of features
//! and hooks.
//!
//! The program is laid down from its end, so each opcode's failure target exists before it does and
//! a block whose rules are all off leaves nothing behind. It therefore runs towards index 0.

use crate::checks::Next;
use crate::interpreter::{Cases, Op, Pc, REJECT};
use alloc::{vec, vec::Vec};
use core::fmt;
use gisel_bytecode::internal::{Block, Check, Commit, HookId, Key, Shown, Slot, Tail};
use gisel_bytecode::{Features, HookDecl, Opcode, Properties, RuleId, Table};

/// A switch gets a jump table if its values span no more than this.
const DENSE_SPAN: i64 = 255;

/// A rule that can fire.
#[derive(Debug)]
pub struct Leaf {
    /// Its id and its actions.
    pub commit: Commit,
    /// How many instructions it matches, from slot 0.
    pub slots: u16,
    /// The slots whose instructions it has proved safe to fold.
    pub folds: Vec<Slot>,
}

/// What the drivers ask of each opcode.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    /// Where matching starts; 0 if no rule is on for the opcode.
    pub entry: Pc,
    /// What the opcode may do.
    pub properties: Properties,
}

/// A linked table.
#[derive(Debug)]
pub struct Program {
    table: Table,
    features: Features,
    bound: Vec<Option<u32>>,
    roots: Vec<Root>,
    pub(crate) ops: Vec<Op>,
    /// The targets of dense switches.
    pub(crate) jumps: Vec<Pc>,
    /// The values and targets of the others.
    pub(crate) cases: Vec<(i64, Pc)>,
    /// The checks that have no opcode of their own.
    pub(crate) checks: Vec<Check>,
    pub(crate) leaves: Vec<Leaf>,
}

impl Program {
    /// Links `table`. Rules that need other features, or that `enabled` refuses, are left out.
    pub fn link(
        table: &Table,
        features: &Features,
        bind: &dyn Fn(&HookDecl) -> Option<u32>,
        enabled: &dyn Fn(RuleId) -> bool,
    ) -> Program {
        let contents = table.contents();
        let opcodes = Opcode::FIRST_TARGET.index() + contents.target.description().instrs.len();
        let root = |at: usize| Root {
            entry: REJECT,
            properties: contents.target.properties(Opcode(at as u16)),
        };
        let program = Program {
            table: table.clone(),
            features: features.clone(),
            bound: contents.hooks.iter().map(bind).collect(),
            roots: (0..opcodes).map(root).collect(),
            ops: vec![Op::Reject],
            jumps: Vec::new(),
            cases: Vec::new(),
            checks: Vec::new(),
            leaves: Vec::new(),
        };
        let settled = vec![None; contents.exprs.len()];
        let mut linker =
            Linker { program, table, enabled, settled, folds: Vec::new(), targets: Vec::new() };
        let start = Path { next: Next::FIRST, unbound: false };
        match &contents.root {
            Block { checks, tail: Tail::Switch(Key::Opcode { .. }, cases) }
                if checks.is_empty() =>
            {
                for (opcode, block) in cases {
                    let entry = linker.block(block, start, REJECT).unwrap_or(REJECT);
                    linker.program.roots[*opcode as usize].entry = entry;
                }
            }
            block => {
                let entry = linker.block(block, start, REJECT).unwrap_or(REJECT);
                linker.program.roots.iter_mut().for_each(|root| root.entry = entry);
            }
        }
        linker.program
    }

    /// The table.
    #[inline]
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The features.
    #[inline]
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// The number that binding gave a hook.
    #[inline]
    pub fn bound(&self, hook: HookId) -> Option<u32> {
        *self.bound.get(usize::from(hook.0))?
    }

    /// The hooks that nothing supplies.
    pub fn unbound_hooks(&self) -> impl Iterator<Item = &HookDecl> {
        self.table
            .hooks()
            .iter()
            .zip(&self.bound)
            .filter(|(_, bound)| bound.is_none())
            .map(|(decl, _)| decl)
    }

    /// How to treat an opcode.
    #[inline]
    pub fn root(&self, opcode: Opcode) -> Root {
        *self
            .roots
            .get(opcode.index())
            .unwrap_or(&Root { entry: REJECT, properties: Properties::UNKNOWN })
    }

    /// Prints the opcode at `pc`, for a trace.
    pub fn show_op(&self, pc: Pc, f: &mut dyn fmt::Write) -> fmt::Result {
        let contents = self.table.contents();
        let Some(op) = self.ops.get(pc as usize) else { return Ok(()) };
        let (checks, switch) = op.meaning(self);
        for (at, check) in checks.iter().enumerate() {
            write!(f, "{}{}", if at == 0 { "" } else { "; " }, Shown(check, contents))?;
        }
        match (switch, op) {
            (Some(key), _) => {
                write!(f, "{}{}", if checks.is_empty() { "" } else { "; " }, Shown(&key, contents))
            }
            (_, Op::Reject) => f.write_str("GIM_Reject"),
            (_, Op::Commit { leaf, .. }) => {
                write!(f, "GIM_Commit rule={}", self.leaves[*leaf as usize].commit.rule.0)
            }
            (_, Op::PassOver { rule, .. }) => {
                write!(f, "GIM_Reject rule={} (unbound hook)", rule.0)
            }
            _ => Ok(()),
        }
    }
}

/// What is known on the way to a block.
#[derive(Clone, Copy)]
struct Path {
    next: Next,
    /// Whether an unbound hook was passed. No later hook is called, as it may count on that one.
    unbound: bool,
}

struct Linker<'a> {
    program: Program,
    table: &'a Table,
    enabled: &'a dyn Fn(RuleId) -> bool,
    /// The outcome of each feature test, once it has been needed.
    settled: Vec<Option<bool>>,
    /// The slots of the `SafeToFold` checks on the path.
    folds: Vec<Slot>,
    /// The cases of the switches that are under way.
    targets: Vec<(i64, Pc)>,
}

impl Linker<'_> {
    /// Lays down a block and returns its entry, which is the last opcode so far; or lays down
    /// nothing, if none of its rules is on.
    fn block(&mut self, block: &Block, outer: Path, fail: Pc) -> Option<Pc> {
        let mut path = outer;
        let mut first_unbound = if outer.unbound { 0 } else { block.checks.len() };
        for (at, check) in block.checks.iter().enumerate() {
            if !self.features_allow(check) {
                return None;
            }
            if check.hook().is_some_and(|hook| self.program.bound(hook).is_none()) {
                (path.unbound, first_unbound) = (true, first_unbound.min(at));
            }
            path.next = path.next.after(check);
        }
        let folds = self.folds.len();
        self.folds.extend(block.checks.iter().filter_map(|check| match *check {
            Check::SafeToFold { inst } => Some(inst),
            _ => None,
        }));
        let live = self.tail(&block.tail, path, fail);
        self.folds.truncate(folds);
        live?;

        let mut next = path.next;
        for (at, check) in block.checks.iter().enumerate().rev() {
            next.slot = next.slot.wrapping_sub(check.records().is_some().into());
            next.complex -= u8::from(matches!(check, Check::Complex { .. }));
            let skipped = at >= first_unbound && check.hook().is_some();
            if !skipped && !matches!(check, Check::Features { .. }) {
                self.check(check, next, fail);
            }
        }
        Some(self.last())
    }

    fn features_allow(&mut self, check: &Check) -> bool {
        let Check::Features { test } = *check else { return true };
        let expr = &self.table.contents().exprs[usize::from(test.0)];
        *self.settled[usize::from(test.0)].get_or_insert_with(|| expr.holds(&self.program.features))
    }

    fn tail(&mut self, tail: &Tail, path: Path, fail: Pc) -> Option<()> {
        match tail {
            Tail::Commit(commit) => self.commit(commit, path, fail),
            Tail::Try(blocks) => {
                let link = |later: Option<Pc>, block| {
                    self.block(block, path, later.unwrap_or(fail)).or(later)
                };
                blocks.iter().rev().fold(None, link).map(drop)
            }
            Tail::Switch(key, cases) => {
                let first = self.targets.len();
                for (value, block) in cases {
                    let entry = self.block(block, path, fail);
                    self.targets.extend(entry.map(|entry| (*value, entry)));
                }
                match self.targets[first..] {
                    [] => return None,
                    [(value, _)] => self.check(&key.case(value)?, path.next, fail),
                    _ => {
                        let cases = self.cases(first, fail);
                        self.program.ops.push(Op::switch(*key, cases, fail));
                    }
                }
                self.targets.truncate(first);
                Some(())
            }
        }
    }

    fn commit(&mut self, commit: &Commit, path: Path, fail: Pc) -> Option<()> {
        if !(self.enabled)(commit.rule) {
            return None;
        }
        let mut hooks = commit.template.iter().flat_map(|action| action.hooks());
        let op = if path.unbound || hooks.any(|hook| self.program.bound(hook).is_none()) {
            Op::PassOver { rule: commit.rule, fail }
        } else {
            let slots = u16::from(path.next.slot.wrapping_sub(1)) + 1;
            self.program.leaves.push(Leaf {
                commit: commit.clone(),
                slots,
                folds: self.folds.clone(),
            });
            Op::Commit { leaf: self.program.leaves.len() as u32 - 1, fail }
        };
        self.program.ops.push(op);
        Some(())
    }

    /// Stores the cases from `first` on, of which there are at least two.
    fn cases(&mut self, first: usize, fail: Pc) -> Cases {
        let (targets, program) = (&self.targets[first..], &mut self.program);
        let (low, high) = (targets[0].0, targets[targets.len() - 1].0);
        match i16::try_from(low) {
            Ok(base) if high.saturating_sub(low) < DENSE_SPAN => {
                let start = program.jumps.len();
                program.jumps.resize(start + (high - low) as usize + 1, fail);
                targets
                    .iter()
                    .for_each(|&(value, pc)| program.jumps[start + (value - low) as usize] = pc);
                Cases::dense(start as u32, base, (high - low) as u8 + 1)
            }
            _ => {
                let start = program.cases.len();
                program.cases.push((targets.len() as i64, REJECT));
                program.cases.extend_from_slice(targets);
                Cases::sparse(start as u32)
            }
        }
    }

    /// Puts a check before the last opcode, or into it where one opcode can do both.
    fn check(&mut self, check: &Check, next: Next, fail: Pc) {
        let program = &mut self.program;
        let last = program.ops.len() - 1;
        if let Some(fused) = program.ops[last].fused_after(check, next, fail) {
            program.ops[last] = fused;
            return;
        }
        let op = Op::quick(check, next, fail, program).unwrap_or_else(|| {
            program.checks.push(check.clone());
            Op::Check { check: program.checks.len() as u32 - 1, next, fail }
        });
        program.ops.push(op);
    }

    fn last(&self) -> Pc {
        self.program.ops.len() as Pc - 1
    }
}
