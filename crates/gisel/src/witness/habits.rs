//! What a table shows of its target beyond the description: where values of each type live.

use gisel_bytecode::internal::{Check, RulePath};
use gisel_bytecode::{Bank, Features, Opcode, PhysReg, Target, Type};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A use of a register, from the most to the least telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Role {
    Typed(Opcode, u8, Type),
    Operand(Opcode, u8),
    Type(Type),
}

/// How often the rules ask for each bank in each role.
#[derive(Debug, Default)]
pub(super) struct Habits(FxHashMap<Role, FxHashMap<Bank, u32>>);

impl Habits {
    pub(super) fn learn(&mut self, rule: RulePath<'_>) {
        for check in rule.checks {
            let Check::Bank { at, bank } = *check else { continue };
            let (mut opcode, mut ty) = (None, None);
            for other in rule.checks {
                match *other {
                    Check::Opcode { inst, opcode: found } if inst == at.inst => {
                        opcode = Some(found)
                    }
                    Check::Type { at: place, ty: found }
                    | Check::Shape { at: place, ty: found }
                        if place == at =>
                    {
                        ty = Some(found);
                    }
                    _ => {}
                }
            }
            let roles = [
                opcode.zip(ty).map(|(opcode, ty)| Role::Typed(opcode, at.operand, ty)),
                opcode.map(|opcode| Role::Operand(opcode, at.operand)),
                ty.map(Role::Type),
            ];
            for role in roles.into_iter().flatten() {
                *self.0.entry(role).or_default().entry(bank).or_default() += 1;
            }
        }
    }

    fn usual(&self, role: Role) -> Option<Bank> {
        let counts = self.0.get(&role)?.iter();
        counts.max_by_key(|&(&bank, &count)| (count, Reverse(bank))).map(|(&bank, _)| bank)
    }

    /// The bank of integers and pointers.
    pub(super) fn integer_bank(&self) -> Option<Bank> {
        let roles =
            [(Opcode::G_CONSTANT, 0), (Opcode::G_LOAD, 1), (Opcode::G_SDIV, 0), (Opcode::G_ADD, 0)];
        roles.into_iter().find_map(|(opcode, operand)| self.usual(Role::Operand(opcode, operand)))
    }

    /// The bank that a register most likely has, given the operands that it is.
    pub(super) fn bank(&self, ty: Type, uses: &[(Opcode, u8)]) -> Option<Bank> {
        let typed = uses.iter().find_map(|&(opcode, at)| self.usual(Role::Typed(opcode, at, ty)));
        typed.or_else(|| {
            if ty.is_vector() {
                self.usual(Role::Type(ty))
            } else {
                let float = |&(opcode, _): &(Opcode, u8)| opcode == Opcode::G_FCONSTANT;
                let of_floats = self.usual(Role::Operand(Opcode::G_FADD, 0));
                of_floats
                    .filter(|_| uses.iter().any(float) || ty.bits() > 64)
                    .or(self.integer_bank())
            }
        })
    }
}

/// The physical registers that can bring in or take out a value, and their width.
///
/// Those with low numbers or with none tend to be special, so they come last.
pub(super) fn carriers(
    target: &Target,
    features: &Features,
    bank: Bank,
    ty: Type,
) -> Option<(Vec<PhysReg>, u32)> {
    const FIRST_ORDINARY: u32 = 10;
    let description = target.description();
    let entry = description.default_classes.iter().find(|entry| {
        (entry.bank, entry.scalable) == (bank, ty.is_scalable())
            && ty.bits() <= entry.bits.into()
            && entry.features.iter().all(|&feature| features.contains(feature))
    })?;
    let sub_classes = &description.classes[entry.class.index()].sub_classes;
    let mut regs: Vec<_> = ((1..).map(PhysReg).zip(&description.regs))
        .filter(|(_, reg)| reg.class.is_some_and(|class| sub_classes.contains(&class)))
        .map(|(id, reg)| {
            let mut runs = reg.name.split(|c: char| !c.is_ascii_digit());
            (runs.find_map(|digits| digits.parse::<u32>().ok()), id)
        })
        .collect();
    regs.sort_by_key(|&(number, _)| {
        number.map_or(u32::MAX, |n| n.wrapping_sub(FIRST_ORDINARY) >> 1)
    });
    let regs: Vec<PhysReg> = regs.into_iter().map(|(_, id)| id).collect();
    (!regs.is_empty()).then_some((regs, entry.bits))
}
