//! What a table's checks show of the kinds of operands.

use crate::ops::{Action, Check, Place, Render, Slot};
use crate::table::{RulePath, walk};
use crate::tree::Block;
use alloc::{sync::Arc, vec, vec::Vec};
use gisel_ir::{Description, Opcode, OperandKind, Properties};

/// The kinds for a table that does not store them, as far as they can be known.
///
/// An operand without a class is mostly an immediate, but may be a register whose class depends on
/// the hardware mode, and one with a class may take immediates too. So a rule that is sure of what
/// it builds is trusted. The class decides only where a rule passes on, unseen, an operand of one
/// of the target's generic opcodes, since producers of MIR disagree on the kinds of those.
pub(crate) fn infer(description: &Description, root: &Block) -> Vec<Arc<[OperandKind]>> {
    let own = |opcode: Opcode| opcode.index().checked_sub(Opcode::FIRST_TARGET.index());
    let mut kinds: Vec<Vec<OperandKind>> = vec![Vec::new(); description.instrs.len()];
    walk(root, &mut Vec::new(), &mut |rule| {
        for action in rule.commit.template.iter() {
            let Some(built) = action.opcode().and_then(|it| own(rule.commit.resolve(it))) else {
                continue;
            };
            let Some(instr) = description.instrs.get(built) else { continue };
            let operands = &instr.signature.operands;
            let has_classes = operands.iter().any(|operand| operand.class.is_some());
            if !has_classes || instr.properties.contains(Properties::GENERIC) {
                continue;
            }
            for (index, operand) in (0..=u8::MAX).zip(operands) {
                let at = match (action, action.renders().get(usize::from(index))) {
                    (Action::Mutate { .. }, _) => Slot::ROOT.operand(index),
                    (_, Some(&Render::Copy { at })) => at,
                    // These may be several operands, so the places of the rest are unknown.
                    (_, Some(Render::Complex { .. } | Render::Custom { .. })) => break,
                    _ => continue,
                };
                if is_unseen(rule, at) {
                    kinds[built].resize(operands.len(), OperandKind::Any);
                    kinds[built][usize::from(index)] = match operand.class {
                        Some(_) => OperandKind::Register,
                        None => OperandKind::Immediate,
                    };
                }
            }
        }
    });
    let unknown: Arc<[OperandKind]> = Vec::new().into();
    let shared = |kinds: Vec<_>| if kinds.is_empty() { unknown.clone() } else { kinds.into() };
    kinds.into_iter().map(shared).collect()
}

/// Whether `at` is an operand of a target's generic opcode that the rule takes whatever its kind.
fn is_unseen(rule: RulePath<'_>, at: Place) -> bool {
    let of_target = |check: &Check| {
        matches!(*check, Check::Opcode { inst, opcode }
            if inst == at.inst && opcode >= Opcode::FIRST_TARGET)
    };
    rule.checks.iter().any(of_target)
        && !rule.checks.iter().filter_map(Check::proves).any(|(place, _)| place == at)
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
