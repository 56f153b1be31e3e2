//! What the checks of a rule prove about the operands that it matches.

use crate::rule::Rule;
use gisel_bytecode::{Check, Place, Slot};
use gisel_ir::{Opcode, OperandKind, OperandSpec, Standard};

pub(super) fn kind(rule: &Rule, at: Place) -> OperandKind {
    let mut proved = rule.checks.iter().filter_map(Check::proves);
    if let Some((_, kind)) = proved.find(|&(place, _)| place == at) {
        return kind;
    }
    // What a target declares of its own generic opcodes proves nothing: LLVM's put registers where
    // they declare immediates, and symbols where they declare registers.
    match layout(rule, at.inst) {
        // An instruction may take these symbols in the place of a base register.
        Some((Opcode::G_FRAME_INDEX | Opcode::G_CONSTANT_POOL, ..)) if at.operand == 1 => {
            OperandKind::Any
        }
        Some((opcode, _, defs)) => Standard::operand_kind(opcode, defs, at.operand.into()),
        None => OperandKind::Any,
    }
}

/// The width of a register, from its own type or from that of an operand that must share it.
pub(super) fn bits(rule: &Rule, at: Place) -> Option<u64> {
    let stated = |at: Place| {
        rule.checks.iter().find_map(|check| match *check {
            Check::Type { at: place, ty } | Check::Shape { at: place, ty } if place == at => {
                Some(Some(ty.bits()).filter(|_| !ty.is_scalable()))
            }
            Check::Pointer { at: place, bits } if place == at => Some(Some(bits.into())),
            _ => None,
        })
    };
    let (mut alike, mut next) = (Vec::new(), 0);
    let mut place = at;
    loop {
        if let Some(bits) = stated(place) {
            return bits.filter(|&bits| bits != 0);
        }
        for other in same_type(rule, place) {
            if other != at && !alike.contains(&other) {
                alike.push(other);
            }
        }
        place = *alike.get(next)?;
        next += 1;
    }
}

/// The operands that one check or one opcode gives the type of `at`.
fn same_type(rule: &Rule, at: Place) -> Vec<Place> {
    let tied = rule.checks.iter().filter_map(|check| match *check {
        Check::SameOperand { at, other }
        | Check::SameThroughCopies { at, other }
        | Check::SameType { at, other } => Some((at, other)),
        _ => None,
    });
    let defined = rule.recorded().zip((1..=u8::MAX).map(Slot)).filter_map(|(user, inst)| {
        layout(rule, inst).filter(|&(.., defs)| defs == 1).map(|_| (user, inst.operand(0)))
    });
    let pairs = tied.chain(defined).flat_map(|(a, b)| [(a, b), (b, a)]);
    let mut found: Vec<Place> = pairs.filter(|pair| pair.0 == at).map(|pair| pair.1).collect();
    if let Some((_, standard, defs)) = layout(rule, at.inst) {
        let spec = |operand: u8| standard.operand(defs, operand.into());
        let own = spec(at.operand).filter(|it| it.type_index().is_some() && !it.is_pointer());
        let operands = (0..=u8::MAX).take(defs + standard.inputs.fixed.len() + 1);
        let peers = operands.filter(|&it| own.is_some() && spec(it) == own);
        found.extend(peers.map(|operand| at.inst.operand(operand)));
    }
    found
}

/// A matched instruction's standard opcode, its row and its number of results, if all are known.
fn layout(rule: &Rule, slot: Slot) -> Option<(Opcode, &'static Standard, usize)> {
    let opcode = rule.checks.iter().find_map(|check| match *check {
        Check::Opcode { inst, opcode } if inst == slot => Some(opcode),
        _ => None,
    })?;
    let standard = Standard::of(opcode)?;
    let defs = match standard.results.rest {
        None => standard.results.fixed.len(),
        Some(OperandSpec::Any) => return None,
        Some(_) => rule.checks.iter().find_map(|check| match *check {
            Check::NumOperands { inst, count } if inst == slot => {
                (count as usize).checked_sub(standard.inputs.fixed.len())
            }
            _ => None,
        })?,
    };
    Some((opcode, standard, defs))
}
