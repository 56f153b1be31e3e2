//! A lazy automaton that remembers what is left of the rules for each kind of instruction.
//!
//! Real code repeats itself. Each register has a [`Label`], which says what defines it and what its
//! type is, and an instruction's [`Signature`] is its opcode with the labels of its operands. The first
//! time that a signature is met, the linked program is [specialized](specialize) for it: each check that
//! the signature settles is done once and for all. What remains is the signature's *routine*. For most
//! it is empty, and the sweep never stops at such an instruction.
//!
//! A formula in a routine is compiled to a [flat](flat) form for the types at hand, and a rule whose plan
//! has once passed the review at some types gets a [template](templates) for them, which needs no plan.
//!
//! The automaton is a cache, and changes no result. Where it is full, or meets what it does not handle,
//! the driver runs the linked program, the general evaluator or the general planner.

pub(super) mod flat;
pub(super) mod operands;
mod specialize;
pub(super) mod templates;

use super::labels::{Signature, WINDOW};
use super::{Rewrite, Rewriter};
use crate::checks::Next;
use crate::interpreter::Pc;
use crate::state::State;
use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};
use flat::{Code, Formulas};
use gisel_bytecode::{Check, Formula, Place};
use gisel_ir::Opcode;
use operands::Reads;
use templates::Template;

/// How many entries an automaton has room for, unless its user says otherwise.
const CAPACITY: usize = 1 << 14;
/// It is also full once it has this many opcodes and steps of formulas for each of those.
const CODE_PER_ENTRY: usize = 16;

/// Where in [`Automaton::ops`] to go on, or one of the constants below.
pub(super) type Routine = u32;

/// No rule is left.
pub(super) const EMPTY: Routine = 0;
/// The linked program must be run. For a formula or a result, the general way must be taken.
pub(super) const GENERAL: Routine = u32::MAX;

gisel_bytecode::branching_enum! {
    /// An opcode of a routine. One that passes goes on to the index below it, and one that fails to `fail`.
    #[derive(Clone, Copy, Debug)]
    pub(super) enum Op: u8 {
        /// A rule whose action is to call one helper without arguments.
        Call { leaf: u32, helper: u32, fail: Routine },
        /// Any other rule.
        Fire { leaf: u32, fail: Routine },
        /// A formula: an index into [`Automaton::conditions`].
        Where { condition: u32, fail: Routine },
        /// Records a definition through copies, and tests its opcode.
        Source { at: Place, slot: u8, opcode: Opcode, fail: Routine },
        IsInt { at: Place, fail: Routine },
        OneUse { at: Place, fail: Routine },
        Record { at: Place, slot: u8, fail: Routine },
        /// Any check of the linked program.
        Check { next: Next, check: u32, fail: Routine },
        /// Runs one linked opcode. [`Automaton::exits`] has so many places that it may go on to.
        Linked { count: u16, pc: Pc, exits: u32, fail: Routine },
        Jump { to: Routine },
    }
}

/// A formula that one or more checks have, of the same operands.
#[derive(Debug)]
pub(super) struct Condition {
    /// The first of them.
    pub(super) check: u32,
    reads: Reads,
    mask: Option<u64>,
}

/// What an entry is for, in the top bits of its head. A signature has none of them.
const IS_CONDITION: u32 = 1 << 29;
/// A condition's code by the labels of its operands, and by their description.
const IS_LABELLED_CODE: u32 = 2 << 29;
const IS_CODE: u32 = 3 << 29;
const IS_TEMPLATE: u32 = 4 << 29;

/// The labels leave a condition's code open.
const UNTYPED: u32 = GENERAL - 1;

#[derive(Clone, Copy, Debug)]
struct Entry {
    word: u64,
    head: u32,
    value: u32,
}

/// How many slots the hash table has: twice the most entries.
const SLOTS: usize = 2 * CAPACITY;

#[derive(Debug)]
pub(super) struct Automaton {
    /// The [`Rewriter::identity`](super::Rewriter) that it is for.
    owner: Arc<()>,
    /// In the order in which they were met, which keeps the common ones together. No key is that of the first.
    entries: Vec<Entry>,
    /// A hash table of their indices, with open addressing. A vacant slot has 0.
    slots: Box<[u16; SLOTS]>,
    capacity: usize,
    pub(super) ops: Vec<Op>,
    /// Where a linked opcode goes, and where the routine then goes.
    pub(super) exits: Vec<(Pc, Routine)>,
    pub(super) conditions: Vec<Condition>,
    /// By leaf, once it has been needed. `None` within for a rule that can have no template.
    reads_of_leaves: Vec<Option<Option<Reads>>>,
    /// By linked opcode: the number of the specialization that has last been there, and what it found.
    visited: Vec<(u32, Routine)>,
    specializations: u32,
    pub(super) formulas: Formulas,
    pub(super) templates: Vec<Template>,
}

/// The automata of the last few rewriters that one thread has used.
#[derive(Debug)]
pub(super) struct Automata {
    list: Vec<Automaton>,
    capacity: usize,
}

impl Default for Automata {
    fn default() -> Automata {
        Automata::new(CAPACITY)
    }
}

impl Automata {
    /// The functions of one module may have several sets of features, and so several rewriters.
    const KEPT: usize = 8;

    pub(super) fn new(capacity: usize) -> Automata {
        Automata { list: Vec::new(), capacity: capacity.min(CAPACITY) }
    }

    /// One that is full starts anew with a function.
    #[inline]
    pub(super) fn get(&mut self, rewriter: &Rewriter, starts_function: bool) -> &mut Automaton {
        let Automata { list, capacity } = self;
        let new = || Automaton::new(rewriter.identity.clone(), *capacity);
        let at = list.iter().position(|it| Arc::ptr_eq(&it.owner, &rewriter.identity));
        let at = at.unwrap_or_else(|| {
            if list.len() == Automata::KEPT {
                list.remove(0);
            }
            list.push(new());
            list.len() - 1
        });
        if starts_function && list[at].is_full() {
            list[at] = new();
        }
        &mut list[at]
    }
}

impl Automaton {
    fn new(owner: Arc<()>, capacity: usize) -> Automaton {
        Automaton {
            owner,
            entries: vec![Entry { word: 0, head: u32::MAX, value: GENERAL }],
            slots: vec![0; SLOTS].try_into().unwrap_or_else(|_| unreachable!("it has that length")),
            capacity,
            ops: vec![Op::Jump { to: EMPTY }],
            exits: Vec::new(),
            conditions: Vec::new(),
            reads_of_leaves: Vec::new(),
            visited: Vec::new(),
            specializations: 0,
            formulas: Formulas::new(),
            templates: Vec::new(),
        }
    }

    /// Whether it takes nothing more. Only a new one, between functions, has room again.
    fn is_full(&self) -> bool {
        let code = self.ops.len() + self.exits.len() + self.formulas.len();
        self.entries.len() > self.capacity || code / CODE_PER_ENTRY > self.capacity
    }

    /// The value for a key, or else the slot for it.
    #[inline(always)]
    fn find(&self, word: u64, head: u32) -> Result<u32, usize> {
        let hash = (word ^ u64::from(head).rotate_left(31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut at = (hash >> (u64::BITS - SLOTS.ilog2())) as usize;
        loop {
            let entry = &self.entries[usize::from(self.slots[at])];
            if entry.word == word && entry.head == head {
                return Ok(entry.value);
            }
            crate::interpreter::rare();
            if self.slots[at] == 0 {
                return Err(at);
            }
            at = (at + 1) % SLOTS;
        }
    }

    #[inline(always)]
    fn get(&self, word: u64, head: u32) -> Option<u32> {
        self.find(word, head).ok()
    }

    /// Adds what `make` gives for a new key, if there is room.
    #[inline(always)]
    fn add(&mut self, word: u64, head: u32, make: impl FnOnce(&mut Self) -> Option<u32>) -> u32 {
        if self.is_full() {
            return GENERAL;
        }
        let value = make(self).unwrap_or(GENERAL);
        self.insert(Entry { word, head, value });
        value
    }

    #[inline(never)]
    fn insert(&mut self, entry: Entry) {
        if let Err(at) = self.find(entry.word, entry.head) {
            self.slots[at] = self.entries.len() as u16;
            self.entries.push(entry);
        }
    }

    /// The routine for a signature that has been met.
    #[inline(always)]
    pub(super) fn known_routine(&self, signature: Signature) -> Option<Routine> {
        self.get(signature.labels, signature.head)
    }

    /// The routine for the new signature of the root of `state`.
    #[cold]
    #[inline(never)]
    pub(super) fn add_routine(
        &mut self,
        cx: &Rewrite<'_>,
        state: &State,
        signature: Signature,
    ) -> Routine {
        let survey = &cx.rewriter.survey;
        if survey.plain_entry.is_some() {
            return GENERAL;
        }
        self.add(signature.labels, signature.head, |this| {
            let Some(root) = survey.root(signature.opcode()) else { return Some(EMPTY) };
            // Signatures share their opcodes if they differ only in types, and in what no rule looks for.
            let mut seen = signature;
            for at in 0..WINDOW {
                let label = signature.label(at);
                seen.set_label(at, label.with(survey.as_seen(root, at, label.definer())));
            }
            let specialize = |this: &mut Automaton| specialize::routine(this, cx, seen, root.entry);
            if seen == signature {
                return specialize(this);
            }
            let mut routine = this
                .known_routine(seen)
                .unwrap_or_else(|| this.add(seen.labels, seen.head, specialize));
            // The types may settle its first conditions.
            loop {
                routine = match this.ops.get(routine as usize).filter(|_| routine != EMPTY) {
                    Some(&Op::Jump { to }) => to,
                    Some(&Op::Where { condition, fail }) => {
                        match this
                            .labelled_code(cx, state, signature.labels, condition)
                            .and_then(Code::outcome)
                        {
                            Some(holds) => {
                                if holds {
                                    routine - 1
                                } else {
                                    fail
                                }
                            }
                            None => return Some(routine),
                        }
                    }
                    _ => return Some(routine),
                };
            }
        })
    }

    /// The number of the condition for a check, if its formula can have a flat form.
    fn condition(&mut self, checks: &[Check], check: u32, formula: &Formula) -> Option<u32> {
        // Variants of a rule share the terms of their formulas, so an address nearly identifies one.
        let places = formula.args.iter().filter_map(operands::place);
        let hash =
            places.fold(0, |all, at| (all * 31 + u32::from(at.inst.0 << 3 ^ at.operand)) & 0xffff);
        let (word, head) = (formula.terms().as_ptr().addr() as u64, IS_CONDITION | hash);
        let number = self.get(word, head).unwrap_or_else(|| {
            self.add(word, head, |this| {
                let reads = Reads::of_condition(formula)?;
                this.conditions.push(Condition { check, mask: reads.mask(), reads });
                Some(this.conditions.len() as u32 - 1)
            })
        });
        let first = &checks[self.conditions.get(number as usize)?.check as usize];
        matches!(first, Check::Where { formula: it } if it.args == formula.args).then_some(number)
    }

    /// The flat form of a condition for this match, whose root has `labels` in its signature.
    #[inline(always)]
    pub(super) fn code(
        &mut self,
        cx: &Rewrite<'_>,
        state: &State,
        labels: u64,
        condition: u32,
    ) -> Code {
        self.labelled_code(cx, state, labels, condition)
            .unwrap_or_else(|| self.described_code(cx, state, condition))
    }

    /// The same, if it is the same wherever the labels are.
    #[inline(always)]
    fn labelled_code(
        &mut self,
        cx: &Rewrite<'_>,
        state: &State,
        labels: u64,
        condition: u32,
    ) -> Option<Code> {
        let word = labels & self.conditions[condition as usize].mask?;
        let known = self.get(word, IS_LABELLED_CODE | condition);
        let code = known.unwrap_or_else(|| self.add_labelled_code(cx, state, word, condition));
        (code != UNTYPED).then_some(Code(code))
    }

    #[cold]
    #[inline(never)]
    fn add_labelled_code(
        &mut self,
        cx: &Rewrite<'_>,
        state: &State,
        word: u64,
        condition: u32,
    ) -> u32 {
        self.add(word, IS_LABELLED_CODE | condition, |this| {
            let lanes = |word: u64| (0..WINDOW).map(move |at| (word >> (16 * at + 8)) as u8);
            let mut types = lanes(word).zip(lanes(this.conditions[condition as usize].mask?));
            let is_typed = types.all(|(code, wanted)| code != 0 || wanted == 0);
            Some(if is_typed { this.described_code(cx, state, condition).0 } else { UNTYPED })
        })
    }

    #[inline(never)]
    fn described_code(&mut self, cx: &Rewrite<'_>, state: &State, condition: u32) -> Code {
        let Some(word) = self.conditions[condition as usize].reads.describe(cx, state) else {
            return Code(GENERAL);
        };
        Code(
            self.get(word, IS_CODE | condition)
                .unwrap_or_else(|| self.add_code(cx, condition, word)),
        )
    }

    #[cold]
    #[inline(never)]
    fn add_code(&mut self, cx: &Rewrite<'_>, condition: u32, word: u64) -> u32 {
        self.add(word, IS_CODE | condition, |this| {
            let Condition { check, reads, .. } = &this.conditions[condition as usize];
            let Check::Where { formula } = &cx.rewriter.program.checks[*check as usize] else {
                return None;
            };
            Some(this.formulas.condition(cx, formula, &reads.operands(word))?.0)
        })
    }

    /// The template of a rule for the types in this match. The error describes those when they are new.
    #[inline(always)]
    pub(super) fn template(
        &mut self,
        cx: &Rewrite<'_>,
        state: &State,
        leaf: u32,
    ) -> Result<Option<usize>, u64> {
        let reads = match self.reads_of_leaves.get(leaf as usize) {
            Some(Some(reads)) => reads,
            _ => self.add_leaf(cx, leaf),
        };
        let Some(word) = reads.as_ref().and_then(|it| it.describe(cx, state)) else {
            return Ok(None);
        };
        let found = self.get(word, IS_TEMPLATE | leaf).ok_or(word)?;
        Ok((found != GENERAL).then_some(found as usize))
    }

    #[cold]
    #[inline(never)]
    fn add_leaf(&mut self, cx: &Rewrite<'_>, leaf: u32) -> &Option<Reads> {
        let leaves = &cx.rewriter.program.leaves;
        self.reads_of_leaves.resize(leaves.len(), None);
        self.reads_of_leaves[leaf as usize].insert(templates::reads(&leaves[leaf as usize]))
    }

    /// Makes the template of a rule whose plan has just passed the review at the types that `word` describes.
    #[cold]
    #[inline(never)]
    pub(super) fn add_template(&mut self, cx: &Rewrite<'_>, leaf: u32, word: u64) {
        self.add(word, IS_TEMPLATE | leaf, |this| {
            let operands = this.reads_of_leaves[leaf as usize].as_ref()?.as_ref()?.operands(word);
            let commit = &cx.rewriter.program.leaves[leaf as usize].commit;
            this.templates.push(Template::new(cx, commit, &operands, &mut this.formulas)?);
            Some(this.templates.len() as u32 - 1)
        });
    }
}
