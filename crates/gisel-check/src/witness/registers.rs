//! Gives a candidate for selection the banks that its rule leaves open, and physical registers for
//! its inputs and results. Both follow what the table's other rules and its classes show.

use crate::chance::Chance;
use crate::generate::open_inputs;
use fastrand::Rng;
use gisel_bytecode::{Check, Table};
use gisel_ir::{
    Bank, Class, DefaultClass, Features, Function, Inst, Ir, NewInst, Opcode, Operand, PhysReg,
    Position, Query, Reg, Register, Target, Type,
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// An opcode with the place of one of its operands, a type, or both.
type Usage = (Option<(Opcode, u8)>, Option<Type>);

pub(super) struct Registers {
    /// The bank that the rules ask for most often.
    banks: FxHashMap<Usage, Bank>,
    /// Each default class, with its members.
    classes: Vec<(DefaultClass, Vec<PhysReg>)>,
}

impl Registers {
    pub(super) fn new(table: &Table) -> Self {
        let mut counts = FxHashMap::<(Usage, Bank), u32>::default();
        table.for_each_rule(|rule| {
            for check in rule.checks {
                let Check::Bank { at, bank } = *check else { continue };
                let (mut place, mut ty) = (None, None);
                for other in rule.checks {
                    match *other {
                        Check::Opcode { inst, opcode } if inst == at.inst => {
                            place = Some((opcode, at.operand))
                        }
                        Check::Type { at: of, ty: it } | Check::Shape { at: of, ty: it }
                            if of == at =>
                        {
                            ty = Some(it)
                        }
                        _ => {}
                    }
                }
                for usage in [(place, ty), (place, None), (None, ty)] {
                    *counts.entry((usage, bank)).or_default() += 1;
                }
            }
        });
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&((_, bank), count)| (count, Reverse(bank)));
        let defaults = table.target().description().default_classes.iter();
        Registers {
            banks: counts.into_iter().map(|(usage_and_bank, _)| usage_and_bank).collect(),
            classes: defaults.map(|it| (it.clone(), members(table.target(), it.class))).collect(),
        }
    }

    /// With `rng`, a bank is now and then an unusual one.
    pub(super) fn assign(
        &self,
        function: &mut Function,
        features: &Features,
        mut rng: Option<&mut Rng>,
    ) {
        let banks = (0..function.target().description().banks.len() as u8).map(Bank);
        for reg in (0..function.num_regs() as u32).map(Reg) {
            let is_usual =
                function.bank(reg).is_some() || !rng.as_mut().is_some_and(|it| it.one_in(16));
            let usual =
                is_usual.then(|| function.bank(reg).or_else(|| self.usual_bank(function, reg)));
            let holds = |&bank: &Bank| self.class(features, bank, function.ty(reg)).is_some();
            let mut roomy = banks.clone().filter(holds);
            let bank = usual.flatten().or_else(|| match &mut rng {
                Some(rng) => rng.any(roomy).or_else(|| rng.any(banks.clone())),
                None => roomy.next().or(banks.clone().next()),
            });
            let register = &mut function.registers_mut()[reg.index()];
            *register = register.in_bank(bank);
        }

        let mut taken = Vec::new();
        for (copy, reg) in open_inputs(function).into_iter().filter(|_| banks.len() != 0) {
            let (opcode, source) = match self.physical(function, features, reg, &mut taken) {
                Some((physical, None)) => (Opcode::COPY, Some(physical.into())),
                Some((physical, Some(wide))) if function.ty(reg).is_scalar() => {
                    let wide = function.add_reg(Register::new(wide).in_bank(function.bank(reg)));
                    let operands = [Operand::def(wide), physical.into()];
                    function.insert_new(
                        &NewInst::new(Opcode::COPY, &operands),
                        Position::Before(copy),
                        copy,
                    );
                    (Opcode::G_TRUNC, Some(wide.into()))
                }
                _ => (Opcode::G_IMPLICIT_DEF, None),
            };
            let operands = Vec::from_iter([Operand::def(reg)].into_iter().chain(source));
            function.rewrite(copy, &NewInst::new(opcode, &operands));
        }
    }

    /// Takes each result out in a physical register, in place of its `FAKE_USE`.
    pub(super) fn assign_results(&self, function: &mut Function, features: &Features) {
        let mut taken = Vec::new();
        let is_use = |&inst: &Inst| function.opcode(inst) == Opcode::FAKE_USE;
        let uses =
            function.insts().filter(is_use).filter_map(|it| Some((it, function.reg(it, 0)?)));
        for (user, reg) in uses.collect::<Vec<_>>() {
            if let Some((physical, wide)) = self.physical(function, features, reg, &mut taken) {
                // An extension here might be matched with the root.
                let opcode = if wide.is_some() { Opcode::KILL } else { Opcode::COPY };
                let operands = [Operand::PhysReg(physical, gisel_ir::RegMode::DEF), reg.into()];
                function.rewrite(user, &NewInst::new(opcode, &operands));
            }
        }
    }

    /// The bank that `reg` most likely has, given the operands that it is.
    fn usual_bank(&self, function: &Function, reg: Reg) -> Option<Bank> {
        use Opcode as O;
        let (ty, def) = (function.ty(reg), function.def(reg).map(|def| function.opcode(def)));
        let uses = function.uses(reg).map(|it| (function.opcode(it.inst), it.index as u8));
        let find = |place, ty| self.banks.get(&(place, ty)).copied();
        let typed =
            uses.chain(def.map(|def| (def, 0))).find_map(|place| find(Some(place), Some(ty)));
        if typed.is_some() || ty.is_vector() {
            return typed.or_else(|| find(None, Some(ty)));
        }
        let is_float = def == Some(O::G_FCONSTANT) || ty.bits() > 64;
        let telling =
            [(O::G_FADD, 0), (O::G_CONSTANT, 0), (O::G_LOAD, 1), (O::G_SDIV, 0), (O::G_ADD, 0)];
        telling[usize::from(!is_float)..].iter().find_map(|&place| find(Some(place), None))
    }

    /// The class that can bring in or take out a value, with its members.
    fn class(
        &self,
        features: &Features,
        bank: Bank,
        ty: Type,
    ) -> Option<(&DefaultClass, &[PhysReg])> {
        let (class, regs) = self.classes.iter().find(|(class, _)| {
            (class.bank, class.scalable) == (bank, ty.is_scalable())
                && ty.bits() <= class.bits.into()
                && class.features.iter().all(|&feature| features.contains(feature))
        })?;
        (!regs.is_empty()).then_some((class, regs))
    }

    /// The next physical register for `reg`, and its type if it is wider. `taken` has the bank of
    /// each that came before.
    fn physical(
        &self,
        function: &Function,
        features: &Features,
        reg: Reg,
        taken: &mut Vec<Bank>,
    ) -> Option<(PhysReg, Option<Type>)> {
        let (bank, ty) = (function.bank(reg)?, function.ty(reg));
        let (class, regs) = self.class(features, bank, ty)?;
        let physical = regs[taken.iter().filter(|&&other| other == bank).count() % regs.len()];
        taken.push(bank);
        let is_wider = !ty.is_scalable() && ty.bits() != class.bits.into();
        Some((physical, is_wider.then(|| Type::scalar(class.bits))))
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
