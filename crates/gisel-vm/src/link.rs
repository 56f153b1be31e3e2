//! Turns a table's tree into the flat program that the interpreter runs, for one set of features
//! and hooks.
//!
//! The program is laid down from its end, so each opcode's failure target exists before it does and
//! a block whose rules are all off leaves nothing behind. It therefore runs towards index 0.

mod opcodes;
#[cfg(feature = "std")]
mod stubs;

use crate::checks::Next;
use crate::facts::{self, Test};
use crate::interpreter::{Op, Pc, REJECT};
use crate::memo;
use crate::range::Range;
use crate::state::State;
use crate::{Inst, Ir, Query, Reg};
use alloc::{sync::Arc, vec, vec::Vec};
use gisel_bytecode::{
    Action, Block, Check, Commit, ExprId, HookDecl, HookId, RuleId, Slot, Table, TableKind, Tail,
};
use gisel_ir::{Bank, Features, Opcode, PhysReg, Properties, Standard};

/// More than the bundled tables and LLVM's have.
const OPS_PER_RULE: usize = 6;

/// The leaves from here on are stubs.
const FIRST_STUB: u32 = 1 << 31;

/// A rule that can fire.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// Its id and its actions.
    pub commit: Commit,
    /// How many instructions it matches, from slot 0.
    pub slots: u16,
    /// The slots whose instructions it has proved safe to fold.
    pub folds: Vec<Slot>,
    /// The opcode that it matches.
    pub(crate) root: Option<Opcode>,
    /// How many operands each of its first complex patterns says that it yields.
    pub(crate) yields: [Option<u8>; 2],
}

/// What the drivers ask of each opcode.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    /// Where matching starts; 0 if no rule is on for the opcode.
    pub(crate) entry: Pc,
    /// What the opcode may do.
    pub properties: Properties,
    /// The bits of its [`facts`] that its rules read.
    pub(crate) facts: u32,
    pub(crate) role: Role,
}

/// How the selector treats an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is generic and pure, and its first operand is its only result.
    Value,
    /// It is generic, and has an effect.
    Effect,
    /// It is generic, with one result and no effect.
    Load,
    /// Any other that is generic.
    Generic,
    Copy,
    /// No rule is tried on it.
    Other,
}

impl Role {
    fn of(opcode: Opcode, properties: Properties, one_result: bool) -> Role {
        match properties.contains(Properties::GENERIC) {
            false if opcode == Opcode::COPY => Role::Copy,
            false => Role::Other,
            true if properties.has_effects() => Role::Effect,
            true if one_result && properties.is_pure() => Role::Value,
            true if one_result => Role::Load,
            true => Role::Generic,
        }
    }
}

impl Root {
    const UNKNOWN: Root =
        Root { entry: REJECT, properties: Properties::UNKNOWN, facts: 0, role: Role::Other };
}

/// A linked table.
#[derive(Clone, Debug)]
pub struct Program {
    table: Table,
    features: Features,
    bound: Vec<Option<u32>>,
    roots: Vec<Root>,
    /// The bank of each physical register.
    banks: Vec<Option<Bank>>,
    /// Tells this program from any other, for as long as a clone of it is held.
    pub(crate) identity: Arc<()>,
    pub(crate) ops: Vec<Op>,
    /// The targets of dense switches.
    pub(crate) jumps: Vec<Pc>,
    /// The values and targets of the others.
    pub(crate) cases: Vec<(i64, Pc)>,
    /// The checks that have no opcode of their own.
    pub(crate) checks: Vec<Check>,
    pub(crate) ranges: Vec<(Range, ExprId)>,
    pub(crate) leaves: Vec<Leaf>,
    #[cfg(feature = "std")]
    stubs: Vec<stubs::Stub>,
    /// The outcome of each feature test, once it has been needed.
    settled: Vec<Option<bool>>,
    /// The range that each expression is, if any, once that has been needed.
    range_of_expr: Vec<Option<Option<u16>>>,
}

impl Program {
    /// Links `table`. Rules that need other features, or that `enabled` refuses, are left out.
    pub fn link(
        table: &Table,
        features: &Features,
        bind: &dyn Fn(&HookDecl) -> Option<u32>,
        enabled: &dyn Fn(RuleId) -> bool,
    ) -> Program {
        let mut program = Program::without_rules(table, features, bind);
        program.add_rules(&table.contents().root, enabled);
        program
    }

    /// Binds the hooks, and links nothing.
    pub(crate) fn without_rules(
        table: &Table,
        features: &Features,
        bind: &dyn Fn(&HookDecl) -> Option<u32>,
    ) -> Program {
        let target = table.target();
        let standard = (0..Opcode::FIRST_TARGET.0).map(Opcode).map(|opcode| {
            let results = Standard::of(opcode).and_then(|standard| standard.results.exact());
            (opcode, target.properties(opcode), matches!(results, Some([_])))
        });
        let own = target.description().instrs.iter().map(|it| {
            (
                Opcode::FIRST_TARGET,
                it.properties,
                it.signature.defs == 1
                    && !it.signature.variadic
                    && it.signature.implicit_defs.is_empty(),
            )
        });
        let root = |(opcode, properties, one_result)| Root {
            properties,
            role: Role::of(opcode, properties, one_result),
            ..Root::UNKNOWN
        };
        let bank = |reg: usize| target.class_bank(target.reg_class(PhysReg(reg as u16))?);
        Program {
            table: table.clone(),
            features: features.clone(),
            bound: table.hooks().iter().map(bind).collect(),
            roots: standard.chain(own).map(root).collect(),
            banks: (0..=target.description().regs.len()).map(bank).collect(),
            identity: Arc::new(()),
            ops: vec![Op::Reject],
            jumps: Vec::new(),
            cases: Vec::new(),
            checks: Vec::new(),
            ranges: Vec::new(),
            leaves: Vec::new(),
            #[cfg(feature = "std")]
            stubs: Vec::new(),
            settled: vec![None; table.exprs().len()],
            range_of_expr: vec![None; table.exprs().len()],
        }
    }

    /// Links `tree`, which is the table's, into a program [without rules](Program::without_rules).
    pub(crate) fn add_rules(&mut self, tree: &Block, enabled: &dyn Fn(RuleId) -> bool) {
        self.identity = Arc::new(());
        self.reserve();
        let mut linker = Linker::new(self, enabled);
        if let Some(cases) = tree.by_opcode() {
            for (opcode, block) in cases {
                let start = Path { root: Some(Opcode(*opcode as u16)), ..Path::START };
                let entry = linker.block(block, start, REJECT).unwrap_or(REJECT);
                let root = &mut linker.program.roots[*opcode as usize];
                (root.entry, root.facts) = (entry, core::mem::take(&mut linker.facts));
            }
        } else {
            let entry = linker.block(tree, Path::START, REJECT).unwrap_or(REJECT);
            for root in &mut linker.program.roots {
                (root.entry, root.facts) = (entry, linker.facts);
            }
        }
    }

    /// Growing would copy the lists. Room that is never touched costs nothing.
    fn reserve(&mut self) {
        self.ops.reserve(self.table.rule_count() * OPS_PER_RULE);
        self.leaves.reserve(self.table.rule_count());
    }

    /// Links only `parts`, each a run of alternatives from the top of the tree, and gives the entry
    /// of each: 0 if none of its rules is on. Matching ends where a part does.
    pub fn link_parts<'t>(
        table: &'t Table,
        features: &Features,
        bind: &dyn Fn(&HookDecl) -> Option<u32>,
        enabled: &dyn Fn(RuleId) -> bool,
        parts: impl Iterator<Item = &'t [Block]>,
    ) -> (Program, Vec<Pc>) {
        let mut program = Program::without_rules(table, features, bind);
        program.reserve();
        let mut linker = Linker { has_facts: false, ..Linker::new(&mut program, enabled) };
        let link = |part| linker.alternatives(part, Path::START, REJECT).unwrap_or(REJECT);
        let entries = parts.map(link).collect();
        (program, entries)
    }

    /// Whether a leaf that has matched stands for a part of the tree that is yet to be linked.
    #[inline]
    pub(crate) fn is_stub(leaf: u32) -> bool {
        cfg!(feature = "std") && leaf >= FIRST_STUB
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

    /// The variant of a rule that has this result and matches so many instructions, if it can fire.
    pub fn leaf(&self, commit: &Commit, slots: usize) -> Option<&Leaf> {
        self.leaves.iter().find(|leaf| leaf.commit == *commit && usize::from(leaf.slots) == slots)
    }

    /// How to treat an opcode.
    #[inline]
    pub fn root(&self, opcode: Opcode) -> Root {
        *self.root_of(opcode)
    }

    #[inline(always)]
    pub(crate) fn root_of(&self, opcode: Opcode) -> &Root {
        self.roots.get(opcode.index()).unwrap_or(&Root::UNKNOWN)
    }

    /// Starts a match at `inst`, and says where [`Program::find`] starts.
    #[inline(always)]
    pub fn begin(&self, ir: &impl Ir, state: &mut State, inst: Inst) -> Pc {
        let root = self.root_of(ir.opcode(inst));
        state.memo.serve(self);
        self.begin_as(ir, state, inst, root, ir.reg(inst, 0));
        state.memo.start(self, root.entry, state.facts)
    }

    /// The state's memo must serve this program.
    #[inline(always)]
    pub(crate) fn begin_as(
        &self,
        ir: &impl Ir,
        state: &mut State,
        inst: Inst,
        root: &Root,
        first: Option<Reg>,
    ) {
        state.facts = facts::gather(ir, self, inst, first, root.facts);
        state.first = first;
        state.begin(inst);
    }

    #[inline]
    pub(crate) fn physical_bank(&self, reg: PhysReg) -> Option<Bank> {
        *self.banks.get(reg.index())?
    }
}

/// What is known on the way to a block.
#[derive(Clone, Copy, Debug)]
struct Path {
    next: Next,
    /// Whether an unbound hook was passed. No later hook is called, as it may count on that one.
    unbound: bool,
    root: Option<Opcode>,
    yields: [Option<u8>; 2],
}

impl Path {
    const START: Path = Path { next: Next::FIRST, unbound: false, root: None, yields: [None; 2] };
}

struct Linker<'a> {
    program: &'a mut Program,
    enabled: &'a dyn Fn(RuleId) -> bool,
    has_unbound: bool,
    /// The slots of the `SafeToFold` checks on the path.
    folds: Vec<Slot>,
    /// The cases of the switches that are under way.
    targets: Vec<(i64, Pc)>,
    /// Whether matching will start with [`Program::begin`], which gathers the root's facts and
    /// readies the memo.
    has_facts: bool,
    /// The bits of them that the present root's rules read.
    facts: u32,
}

impl<'a> Linker<'a> {
    fn new(program: &'a mut Program, enabled: &'a dyn Fn(RuleId) -> bool) -> Linker<'a> {
        let (has_unbound, has_facts) =
            (program.bound.contains(&None), program.table.kind() == TableKind::Select);
        Linker {
            program,
            enabled,
            has_unbound,
            folds: Vec::new(),
            targets: Vec::new(),
            has_facts,
            facts: 0,
        }
    }

    /// Lays down a block and returns its entry, which is the last opcode so far; or lays down
    /// nothing, if none of its rules is on.
    fn block(&mut self, block: &Block, outer: Path, fail: Pc) -> Option<Pc> {
        let (mut path, folds) = (outer, self.folds.len());
        let mut first_unbound = if outer.unbound { 0 } else { block.checks.len() };
        for (at, check) in block.checks.iter().enumerate() {
            match *check {
                Check::Features { test } if !self.features_allow(test) => {
                    self.folds.truncate(folds);
                    return None;
                }
                Check::Opcode { inst: Slot::ROOT, opcode } => path.root = Some(opcode),
                Check::SafeToFold { inst } => self.folds.push(inst),
                Check::Complex { hook, .. } => {
                    if let Some(yields) = path.yields.get_mut(usize::from(path.next.complex)) {
                        *yields = self.program.table.hooks()[usize::from(hook.0)].results;
                    }
                }
                _ => {}
            }
            if self.has_unbound && check.hook().is_some_and(|it| self.program.bound(it).is_none()) {
                (path.unbound, first_unbound) = (true, first_unbound.min(at));
            }
            path.next = path.next.after(check);
        }
        let live = self.tail(&block.tail, path, fail);
        self.folds.truncate(folds);
        live?;

        // The facts are tested first, as one.
        let (mut next, mut facts) = (path.next, Test::ANY);
        for (at, check) in block.checks.iter().enumerate().rev() {
            next.slot = next.slot.wrapping_sub(check.records().is_some().into());
            next.complex -= u8::from(matches!(check, Check::Complex { .. }));
            let skipped = at >= first_unbound && check.hook().is_some();
            if skipped || matches!(check, Check::Features { .. }) {
                continue;
            }
            match self.test_of(check).and_then(|test| facts.and(test)) {
                Some(both) => facts = both,
                None => self.check(check, next, fail),
            }
        }
        if facts.mask != 0 {
            self.facts |= facts.mask;
            self.prepend(Op::Facts { test: facts, fail });
        }
        Some(self.last())
    }

    fn features_allow(&mut self, test: ExprId) -> bool {
        let holds = || memo::evaluate(self.program, test, None).is_some_and(|value| value != 0);
        let holds = self.program.settled[usize::from(test.0)].unwrap_or_else(holds);
        *self.program.settled[usize::from(test.0)].insert(holds)
    }

    fn tail(&mut self, tail: &Tail, path: Path, fail: Pc) -> Option<()> {
        match tail {
            Tail::Commit(commit) => self.commit(commit, path, fail),
            #[cfg(feature = "std")]
            Tail::Unread(part) => {
                self.stub(*part, path, fail);
                Some(())
            }
            #[cfg(not(feature = "std"))]
            Tail::Unread(_) => None,
            Tail::Try(blocks) => self.alternatives(blocks, path, fail).map(drop),
            Tail::Switch(key, cases) => {
                let first = self.targets.len();
                for (value, block) in cases {
                    let entry = self.block(block, path, fail);
                    self.targets.extend(entry.map(|entry| (*value, entry)));
                }
                if self.targets.len() == first {
                    return None;
                }
                self.switch(*key, first, path.next, fail)?;
                self.targets.truncate(first);
                Some(())
            }
        }
    }

    fn alternatives(&mut self, blocks: &[Block], path: Path, fail: Pc) -> Option<Pc> {
        let link =
            |later: Option<Pc>, block| self.block(block, path, later.unwrap_or(fail)).or(later);
        blocks.iter().rev().fold(None, link)
    }

    fn commit(&mut self, commit: &Commit, path: Path, fail: Pc) -> Option<()> {
        if !(self.enabled)(commit.rule) {
            return None;
        }
        let lacks = |action: &Action| action.hooks().any(|hook| self.program.bound(hook).is_none());
        let op = if path.unbound || self.has_unbound && commit.template.iter().any(lacks) {
            Op::PassOver { rule: commit.rule, fail }
        } else {
            let slots = u16::from(path.next.slot.wrapping_sub(1)) + 1;
            self.program.leaves.push(Leaf {
                commit: commit.clone(),
                slots,
                folds: self.folds.clone(),
                root: path.root,
                yields: path.yields,
            });
            Op::Commit { leaf: self.program.leaves.len() as u32 - 1, fail }
        };
        self.program.ops.push(op);
        Some(())
    }

    fn last(&self) -> Pc {
        self.program.ops.len() as Pc - 1
    }
}
