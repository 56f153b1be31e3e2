//! The decision tree, and how it is stored.
//!
//! Control flow is nesting alone. A failed check leaves its block, and matching goes on with the
//! next alternative of the nearest `Try` around it, so every jump is forward by construction.

mod verifier;

pub(crate) use verifier::{Shared, Verifier};

use crate::RuleId;
use crate::codec::{Field, Scope, Writer, push_number};
use crate::index::Pool;
use crate::ops::{Action, Check, Key, OPCODE_OF_RULE, Slot};
use alloc::{sync::Arc, vec::Vec};
use core::mem;
use gisel_ir::Opcode;

/// The deepest nesting of blocks.
pub const MAX_TREE_DEPTH: usize = 256;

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
    /// One of the above that has not been decoded. Only a `PartReader` gives this.
    Unread(Part),
}

/// The place of a tail in the stored tree, with all that is needed to decode it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    /// The bytes from its start to the end of the code.
    rest: u32,
    /// The same for the entries of its blocks in the index.
    tails: u32,
    kind: u8,
    depth: u16,
    first_rule: u32,
    scope: Scope,
}

impl Part {
    /// Whether it is a [`Tail::Commit`].
    pub fn is_rule(&self) -> bool {
        u64::from(self.kind) == COMMIT
    }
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
    /// Its cases, if all that it does is to switch on the root's opcode, as an optimized tree does.
    pub fn by_opcode(&self) -> Option<&[(i64, Block)]> {
        match &self.tail {
            Tail::Switch(Key::Opcode { inst: Slot::ROOT }, cases) if self.checks.is_empty() => {
                Some(cases)
            }
            _ => None,
        }
    }

    pub(crate) fn write(&self, scope: Scope, is_case: bool, out: &mut Writer) {
        let kind = match self.tail {
            Tail::Commit(_) => COMMIT,
            Tail::Switch(..) => SWITCH,
            Tail::Try(_) | Tail::Unread(_) => TRY,
        };
        let run = match *self.checks {
            [] => 0,
            _ => out.runs.number((scope, self.checks.clone())) + 1,
        };
        out.number(run << 2 | kind);
        if run == 1 {
            out.start_value(Pool::Runs);
            out.list(&self.checks);
        }
        let scope = self.checks.iter().fold(scope, Scope::after);
        let (start, first_rule, outer) =
            (out.bytes.len(), out.index.rules, mem::take(&mut out.index.tails));
        self.tail.write(scope, out);
        let is_part = match self.tail {
            Tail::Commit(_) => true,
            // A linker makes one opcode of such a switch and the check that records its instruction.
            Tail::Switch(Key::Opcode { inst }, _) if inst != Slot::ROOT => false,
            // What is always reached once its parent is gains nothing by waiting.
            _ => is_case || !self.checks.is_empty(),
        };
        let nested = mem::replace(&mut out.index.tails, outer);
        let entry =
            [out.bytes.len() - start, (out.index.rules - first_rule) as usize, nested.len()];
        let entry = if !is_part {
            &[0]
        } else if kind == COMMIT {
            &entry[..1]
        } else {
            &entry
        };
        entry.iter().for_each(|&number| push_number(&mut out.index.tails, number as u64));
        out.index.tails.extend(nested);
    }
}

impl Tail {
    fn write(&self, scope: Scope, out: &mut Writer) {
        match self {
            Tail::Commit(commit) => {
                commit.opcode.write(out);
                let number = out.templates.number((scope, commit.template.clone()));
                out.number(number);
                if number == 0 {
                    out.start_value(Pool::Templates);
                    out.list(&commit.template);
                }
                out.index.rules += 1;
            }
            Tail::Switch(key, cases) => {
                key.write(out);
                out.number(cases.len() as u64);
                for (value, block) in cases {
                    write_case(*key, *value, out);
                    block.write(scope, true, out);
                }
            }
            Tail::Try(blocks) => {
                out.number(blocks.len() as u64);
                blocks.iter().for_each(|block| block.write(scope, false, out));
            }
            // More alternatives than any table has, so that loading refuses it.
            Tail::Unread(_) => out.number(u64::MAX),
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
