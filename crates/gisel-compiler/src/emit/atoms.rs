//! Puts every rule's checks in common terms, so that the tree can share them.
//!
//! A rule's slots are its own. Here a matched instruction is a [`Node`]: the way to it from the
//! root, which is the same in every rule that looks there. A check on nodes is an [`Atom`].

use crate::rule::Rule;
use gisel_bytecode::{Check, Field, Key, Place, Slot};
use gisel_ir::Standard;
use rustc_hash::FxHashMap;

/// A matched instruction: the root, or the atom that records it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Node {
    Root,
    Recorded(AtomId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct AtomId {
    index: u32,
    /// The first atom with the same key, or else itself: one test settles atoms that share this.
    pub(super) family: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct KeyId(u32);

#[derive(Debug)]
pub(super) struct Atom {
    /// The check, with each slot an index into `nodes`.
    pub(super) check: Check,
    pub(super) nodes: Vec<Node>,
    /// The key that it compares, and the value that it wants.
    pub(super) case: Option<(KeyId, i64)>,
}

/// A rule in those terms.
#[derive(Debug)]
pub(super) struct Lowered {
    /// The atoms that the tree has yet to test, in the rule's order.
    pub(super) atoms: Vec<AtomId>,
    /// All the keys that it compares, sorted.
    pub(super) cases: Vec<(KeyId, i64)>,
    /// The node in each of the rule's slots.
    pub(super) nodes: Vec<Node>,
}

impl Lowered {
    /// Whether no instruction can match both rules, so that their order does not matter.
    pub(super) fn excludes(&self, other: &Lowered) -> bool {
        let (mut ours, mut theirs) = (self.cases.as_slice(), other.cases.as_slice());
        while let ([a, our_rest @ ..], [b, their_rest @ ..]) = (ours, theirs) {
            if a.0 == b.0 && a.1 != b.1 {
                return true;
            }
            if a.0 <= b.0 {
                ours = our_rest;
            }
            if b.0 <= a.0 {
                theirs = their_rest;
            }
        }
        false
    }
}

#[derive(Debug, Default)]
pub(super) struct Atoms {
    atoms: Vec<Atom>,
    ids: FxHashMap<(Check, Vec<Node>), AtomId>,
    keys: FxHashMap<(Key, Node), KeyId>,
}

impl std::ops::Index<AtomId> for Atoms {
    type Output = Atom;

    fn index(&self, id: AtomId) -> &Atom {
        &self.atoms[id.index as usize]
    }
}

impl Atoms {
    /// Takes the checks out of `rule`. `None` if one reads a slot that is not yet recorded.
    pub(super) fn lower(&mut self, rule: &mut Rule) -> Option<Lowered> {
        let same = SameRegisters::of(rule);
        let mut lowered = Lowered { atoms: Vec::new(), cases: Vec::new(), nodes: vec![Node::Root] };
        for mut check in std::mem::take(&mut rule.checks) {
            same.simplify(&mut check);
            let records = check.records().is_some();
            let id = self.intern(check, &lowered.nodes)?;
            if records {
                lowered.nodes.push(Node::Recorded(id));
            }
            // Each complex pattern fills a slot, even if it repeats another.
            if !lowered.atoms.contains(&id) || matches!(self[id].check, Check::Complex { .. }) {
                lowered.atoms.push(id);
                lowered.cases.extend(self[id].case);
            }
        }
        lowered.cases.sort_unstable();
        Some(lowered)
    }

    fn intern(&mut self, mut check: Check, slots: &[Node]) -> Option<AtomId> {
        let (mut nodes, mut recorded) = (Vec::new(), true);
        check.for_each_slot(&mut |slot| {
            let node = slots.get(usize::from(slot.0));
            recorded &= node.is_some();
            *slot = Slot(nodes.len() as u8);
            nodes.extend(node);
        });
        let entry = recorded.then(|| self.ids.entry((check, nodes)))?;
        Some(*entry.or_insert_with_key(|(check, nodes)| {
            let index = self.atoms.len() as u32;
            let case = check.as_case().map(|(key, value)| {
                (*self.keys.entry((key, nodes[0])).or_insert(KeyId(index)), value)
            });
            self.atoms.push(Atom { check: check.clone(), nodes: nodes.clone(), case });
            AtomId { index, family: case.map_or(index, |(key, _)| key.0) }
        }))
    }
}

/// Which operands of one rule are the same register, or must have the same type.
///
/// Both follow from the opcodes that the rule itself checks, so they hold whenever it matches:
/// a check may move to an operand nearer the root, where more rules share it or already make it.
struct SameRegisters {
    /// For each slot, its opcode, if that is a standard one.
    opcodes: Vec<Option<&'static Standard>>,
    /// For each slot, the operand that it was recorded from, unless that was through copies.
    users: Vec<Option<Place>>,
}

impl SameRegisters {
    fn of(rule: &Rule) -> SameRegisters {
        let user = |check: &Check| {
            check.records().map(|at| matches!(check, Check::Record { .. }).then_some(at))
        };
        let users: Vec<_> =
            std::iter::once(None).chain(rule.checks.iter().filter_map(user)).collect();
        let mut opcodes = vec![None; users.len()];
        for check in &rule.checks {
            if let Check::Opcode { inst, opcode } = *check
                && let Some(standard) = opcodes.get_mut(usize::from(inst.0))
            {
                *standard = Standard::of(opcode);
            }
        }
        SameRegisters { opcodes, users }
    }

    fn simplify(&self, check: &mut Check) {
        match check {
            Check::Type { at, .. } | Check::Shape { at, .. } | Check::Pointer { at, .. } => loop {
                *at = self.first_of_its_type(*at);
                match self.user(*at) {
                    Some(user) => *at = user,
                    None => break,
                }
            },
            Check::Bank { at, .. } | Check::OneUse { at } => *at = self.user(*at).unwrap_or(*at),
            _ => {}
        }
    }

    /// The operand that reads `at`, if that is the only result of a nested instruction.
    fn user(&self, at: Place) -> Option<Place> {
        let slot = usize::from(at.inst.0);
        let results = (*self.opcodes.get(slot)?)?.results.exact();
        let only_result =
            at.operand == 0 && matches!(results, Some([it]) if it.type_index().is_some());
        self.users[slot].filter(|user| only_result && user.inst < at.inst)
    }

    fn first_of_its_type(&self, at: Place) -> Place {
        let Some(Some(standard)) = self.opcodes.get(usize::from(at.inst.0)) else { return at };
        let fixed = || standard.leading_operands().map(|spec| spec.type_index());
        let Some(Some(index)) = fixed().nth(at.operand.into()) else { return at };
        at.inst.operand(fixed().take_while(|&other| other != Some(index)).count() as u8)
    }
}
