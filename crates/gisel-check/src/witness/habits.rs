//! What a table shows of its target beyond the description: where values of each type live.

use gisel_bytecode::{Check, RulePath};
use gisel_ir::{
    Bank, Class, DefaultClass, Description, Features, Intrinsic, Opcode, PhysReg, Target, Type,
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A use of a register, from the most to the least telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Role {
    Typed(Opcode, u8, Type),
    Operand(Opcode, u8),
    Type(Type),
}

#[derive(Debug)]
pub(super) struct Habits<'a> {
    /// How often the rules ask for each bank in each role.
    banks: FxHashMap<Role, FxHashMap<Bank, u32>>,
    defaults: Vec<(&'a DefaultClass, Vec<PhysReg>)>,
    intrinsics: FxHashMap<Intrinsic, &'a str>,
}

impl<'a> Habits<'a> {
    pub(super) fn new(target: &'a Target) -> Self {
        let Description { default_classes, intrinsics, .. } = target.description();
        Habits {
            banks: FxHashMap::default(),
            defaults: default_classes.iter().map(|it| (it, members(target, it.class))).collect(),
            intrinsics: intrinsics.iter().map(|name| (Intrinsic::named(name), &**name)).collect(),
        }
    }

    pub(super) fn intrinsic_name(&self, intrinsic: Intrinsic) -> Option<&'a str> {
        self.intrinsics.get(&intrinsic).copied()
    }

    /// The physical registers that can bring in or take out a value, and their width.
    pub(super) fn carriers(
        &self,
        features: &Features,
        bank: Bank,
        ty: Type,
    ) -> Option<(&[PhysReg], u32)> {
        let (entry, regs) = self.defaults.iter().find(|(entry, _)| {
            (entry.bank, entry.scalable) == (bank, ty.is_scalable())
                && ty.bits() <= entry.bits.into()
                && entry.features.iter().all(|&feature| features.contains(feature))
        })?;
        (!regs.is_empty()).then_some((regs, entry.bits))
    }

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
                *self.banks.entry(role).or_default().entry(bank).or_default() += 1;
            }
        }
    }

    fn usual(&self, role: Role) -> Option<Bank> {
        let counts = self.banks.get(&role)?.iter();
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

/// The members of a class. Those with low numbers or with none tend to be special, and come last.
fn members(target: &Target, class: Class) -> Vec<PhysReg> {
    const FIRST_ORDINARY: u32 = 10;
    let description = target.description();
    let sub_classes = &description.classes[class.index()].sub_classes;
    let mut regs: Vec<_> = ((1..).map(PhysReg).zip(&description.regs))
        .filter(|(_, reg)| reg.class.is_some_and(|own| sub_classes.binary_search(&own).is_ok()))
        .collect();
    regs.sort_by_cached_key(|(_, reg)| {
        let mut runs = reg.name.split(|c: char| !c.is_ascii_digit());
        let number = runs.find_map(|digits| digits.parse::<u32>().ok());
        number.map_or(u64::MAX, |number| number.wrapping_sub(FIRST_ORDINARY).into())
    });
    regs.into_iter().map(|(id, _)| id).collect()
}
