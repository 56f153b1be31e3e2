//! What a table's checks show of the kinds of operands.

use crate::ops::{Action, Check, Place, Render, Slot};
use crate::tree::{Block, Commit, Tail};
use alloc::{sync::Arc, vec, vec::Vec};
use gisel_ir::{Description, Opcode, OperandKind, Properties};

/// The kinds for a table that does not store them, as far as they can be known.
///
/// An operand without a class is mostly an immediate, but may be a register whose class depends on
/// the hardware mode, and one with a class may take immediates too. So a rule that is sure of what
/// it builds is trusted. The class decides only where a rule passes on, unseen, an operand of one
/// of the target's generic opcodes, since producers of MIR disagree on the kinds of those.
pub(crate) fn infer(description: &Description, root: &Block) -> Vec<Arc<[OperandKind]>> {
    let kinds = vec![Arc::default(); description.instrs.len()];
    let mut walk = Walk { description, kinds, notes: Vec::new() };
    walk.block(root);
    walk.kinds
}

struct Walk<'a> {
    description: &'a Description,
    kinds: Vec<Arc<[OperandKind]>>,
    /// One for each check on the way to the present block.
    notes: Vec<Option<Note>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Note {
    /// The instruction has one of the target's opcodes.
    OfTarget(Slot),
    /// The kind of the operand is certain.
    Seen(Place),
}

impl Walk<'_> {
    fn block(&mut self, block: &Block) {
        block.checks.iter().for_each(|check| self.note(check));
        let shared = self.notes.len();
        match &block.tail {
            Tail::Commit(commit) => commit.template.iter().for_each(|it| self.action(it, commit)),
            Tail::Try(blocks) => {
                for block in blocks {
                    self.notes.truncate(shared);
                    self.block(block);
                }
            }
            Tail::Switch(key, cases) => {
                for (value, block) in cases {
                    self.notes.truncate(shared);
                    key.case(*value).inspect(|check| self.note(check));
                    self.block(block);
                }
            }
            Tail::Unread(_) => {}
        }
    }

    #[inline(never)]
    fn note(&mut self, check: &Check) {
        self.notes.push(match *check {
            Check::Opcode { inst, opcode } if opcode >= Opcode::FIRST_TARGET => {
                Some(Note::OfTarget(inst))
            }
            _ => check.proves().map(|(at, _)| Note::Seen(at)),
        });
    }

    fn action(&mut self, action: &Action, commit: &Commit) {
        let Some(opcode) = action.opcode() else { return };
        let built = commit.resolve(opcode).index().wrapping_sub(Opcode::FIRST_TARGET.index());
        let Some(instr) = self.description.instrs.get(built) else { return };
        let operands = &instr.signature.operands;
        let has_classes = operands.iter().any(|operand| operand.class.is_some());
        if !has_classes || instr.properties.contains(Properties::GENERIC) {
            return;
        }
        for (index, operand) in (0..=u8::MAX).zip(operands) {
            let at = match (action, action.renders().get(usize::from(index))) {
                (Action::Mutate { .. }, _) => Slot::ROOT.operand(index),
                (_, Some(&Render::Copy { at })) => at,
                // These may be several operands, so the places of the rest are unknown.
                (_, Some(Render::Complex { .. } | Render::Custom { .. })) => break,
                _ => continue,
            };
            let has = |note| self.notes.contains(&Some(note));
            if has(Note::OfTarget(at.inst)) && !has(Note::Seen(at)) {
                let kinds = &mut self.kinds[built];
                if kinds.is_empty() {
                    *kinds = vec![OperandKind::Any; operands.len()].into();
                }
                let Some(kinds) = Arc::get_mut(kinds) else { continue };
                kinds[usize::from(index)] = match operand.class {
                    Some(_) => OperandKind::Register,
                    None => OperandKind::Immediate,
                };
            }
        }
    }
}

impl Check {
    /// The operand whose kind is certain once this check has passed.
    pub fn proves(&self) -> Option<(Place, OperandKind)> {
        match *self {
            Check::Type { at, .. }
            | Check::Shape { at, .. }
            | Check::Bank { at, .. }
            | Check::Pointer { at, .. }
            | Check::Constant { at, .. }
            | Check::BuildVectorOf { at, .. }
            | Check::Record { at }
            | Check::RecordThroughCopies { at }
            | Check::IsReg { at } => Some((at, OperandKind::Register)),
            Check::Literal { at, .. }
            | Check::Predicate { at, .. }
            | Check::Intrinsic { at, .. }
            | Check::IsImm { at }
            | Check::IsBlock { at } => Some((at, OperandKind::Immediate)),
            _ => None,
        }
    }
}
