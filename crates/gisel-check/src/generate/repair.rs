//! Changes one operand of a match, so that a term of a formula comes nearer to a wanted value.

use super::literals::{bits_of, possible_flags};
use super::pattern::{Demand, MAX_OPERANDS, Pattern};
use super::search::{Wanted, is_true};
use super::{Generator, Style};
use crate::chance::Chance;
use crate::eval::{Number, is_float_width};
use gisel_bytecode::formula::{Fact, Term, TermId};
use gisel_bytecode::{Arg, Formula, Place};
use gisel_ir::{Flags, Function, Inst, Ir, Opcode as O, Operand, Predicate, Query, Reg, Type};

/// An instruction, and the number of one of its operands.
type Site = (Inst, usize);

/// What a rule's pattern has matched, and so what a repair must leave.
pub(super) struct Match {
    /// By slot.
    pub(super) insts: Vec<Inst>,
    /// The operands whose number the rule's other checks have settled.
    settled: Vec<Site>,
}

impl Match {
    pub(super) fn new(
        function: &Function,
        rule: &Pattern,
        root: Inst,
        demands: &[Demand],
    ) -> Option<Match> {
        let mut found = Match { insts: vec![root], settled: Vec::new() };
        for &user in &rule.users {
            let (inst, at) = found.site(function, user)?;
            found.insts.push(function.def(function.reg(inst, at)?)?);
        }
        for (&inst, wanted) in found.insts.iter().zip(&rule.insts) {
            let ids = wanted.operands.iter().enumerate();
            let settled = ids.filter(|it| demands[*it.1].number.is_some());
            found.settled.extend(settled.map(|(at, _)| (inst, at)));
        }
        Some(found)
    }

    fn site(&self, function: &Function, at: Place) -> Option<Site> {
        let inst = *self.insts.get(usize::from(at.inst.0))?;
        let last = function.num_operands(inst).checked_sub(1)?;
        Some((inst, if at.operand == Place::LAST { last } else { at.operand.into() }))
    }

    /// The operand that `arg` is at `index`, and which of its lanes is meant, if one is.
    fn argument(&self, function: &Function, arg: Arg, index: u32) -> Option<(Site, Option<usize>)> {
        Some(match arg {
            Arg::Operand { at } => (self.site(function, at)?, Some(index as usize)),
            Arg::List { at } => {
                (self.site(function, at).map(|it| (it.0, it.1 + index as usize))?, None)
            }
            Arg::Inst { inst } => (self.site(function, inst.operand(0))?, Some(index as usize)),
            Arg::Int { .. } | Arg::Type { .. } => return None,
        })
    }

    /// The matched instruction that defines `reg`, if there is one.
    fn definer(&self, function: &Function, reg: Reg) -> Option<Inst> {
        function.def(reg).filter(|def| self.insts.contains(def))
    }

    /// Whether another register may take the place of `reg`.
    fn is_free(&self, function: &Function, reg: Reg) -> bool {
        self.definer(function, reg).is_none()
            && self.settled.iter().all(|&(inst, at)| function.reg(inst, at) != Some(reg))
    }
}

impl Generator<'_> {
    /// `term` is a fact or a `Same`.
    pub(super) fn repair(
        &mut self,
        found: &Match,
        formula: &Formula,
        term: TermId,
        index: u32,
        wanted: Wanted,
    ) -> Option<()> {
        let function = &*self.function;
        let arg = |number: u8| formula.args[usize::from(number)];
        let (fact, arg) = match formula.terms()[usize::from(term)] {
            Term::Fact { fact, arg: number, .. } => (fact, arg(number)),
            Term::Same { arg: one, other } => {
                let reg = |it| {
                    found
                        .argument(function, arg(it), index)
                        .and_then(|(at, _)| function.reg(at.0, at.1))
                };
                return self.make_same(found, [reg(one)?, reg(other)?], is_true(&wanted));
            }
            _ => return None,
        };
        let (site, lane) = found.argument(function, arg, index)?;
        match fact {
            _ if fact.is_by_lane() => {
                self.set_number(found, site, lane, fact == Fact::FloatBits, wanted)
            }
            Fact::Flags => {
                let flags = Flags::from_bits_truncate(wanted?.to()?);
                let inst = match arg {
                    Arg::Inst { .. } => site.0,
                    _ => self.with_flags(found, function.reg(site.0, site.1)?, flags)?,
                };
                self.function.set_flags(inst, flags);
                Some(())
            }
            Fact::Uses => {
                let reg = function.reg(site.0, site.1)?;
                wanted.is_none_or(|it| it > function.use_count(reg).into()).then_some(())?;
                self.go_before(function.next_inst(function.def(reg)?)?);
                self.add(O::FAKE_USE, &[reg.into()]);
                Some(())
            }
            Fact::Opcode => {
                self.replace(found, function.reg(site.0, site.1)?, |it, ty| match wanted {
                    Some(opcode) => it.result_of(O(opcode.to()?), ty),
                    None => Some(it.input(ty)),
                })
            }
            _ => self.make_known(found, site, fact, wanted),
        }
    }

    /// Puts what `make` gives for its type in the place of `old`.
    fn replace(
        &mut self,
        found: &Match,
        old: Reg,
        make: impl FnOnce(&mut Self, Type) -> Option<Reg>,
    ) -> Option<()> {
        found.is_free(self.function, old).then_some(())?;
        self.go_before(self.function.def(old)?);
        let new = make(self, self.function.ty(old))?;
        self.set_bank(new, self.function.bank(old));
        self.function.replace_uses(old, new);
        Some(())
    }

    fn make_same(&mut self, found: &Match, regs: [Reg; 2], is_same: bool) -> Option<()> {
        let function = &*self.function;
        let defined = function.insts().flat_map(|inst| function.results(inst));
        match Vec::from_iter(defined.filter(|reg| regs.contains(reg)))[..] {
            [.., last] if !is_same => self.replace(found, last, |it, ty| Some(it.input(ty))),
            [first, last] if function.ty(first) == function.ty(last) => {
                self.replace(found, last, |_, _| Some(first))
            }
            _ => None,
        }
    }

    /// The instruction that defines `reg`, or one in its place that can have these flags.
    fn with_flags(&mut self, found: &Match, reg: Reg, flags: Flags) -> Option<Inst> {
        if let Some(def) = found.definer(self.function, reg) {
            return Some(def);
        }
        let opcodes = [O::G_ADD, O::G_SHL, O::G_LSHR, O::G_OR, O::G_ZEXT, O::G_FMUL, O::G_PTR_ADD];
        let opcode =
            self.rng.any(opcodes.into_iter().filter(|&it| possible_flags(it).contains(flags)))?;
        let mut made = None;
        self.replace(found, reg, |it, ty| {
            it.result_of(opcode, ty).inspect(|&new| made = Some(new))
        })?;
        self.function.def(made?)
    }

    /// Mostly the wanted number, and otherwise any of this width.
    fn near(&mut self, wanted: &Wanted, bits: u32, is_float: bool) -> Number {
        match wanted {
            Some(wanted) if !self.rng.one_in(6) => wanted.clone(),
            _ if is_float => self.rng.float(bits),
            _ if self.style == Style::Plainest => self.rng.u32(2..9).into(),
            _ => self.integer(bits, &self.rule.numbers),
        }
    }

    /// Gives an operand a number, in one lane or in all.
    fn set_number(
        &mut self,
        found: &Match,
        (inst, at): Site,
        lane: Option<usize>,
        is_float: bool,
        wanted: Wanted,
    ) -> Option<()> {
        (!found.settled.contains(&(inst, at))).then_some(())?;
        let old = self.function.operand(inst, at)?;
        let new = match old {
            Operand::Reg(reg, _) => {
                let Some(def) = found.definer(self.function, reg) else {
                    return self.replace(found, reg, |it, _| it.lanes(reg, lane, is_float, wanted));
                };
                let at = match self.function.opcode(def) {
                    O::G_CONSTANT | O::G_FCONSTANT | O::G_SPLAT_VECTOR => 1,
                    O::G_BUILD_VECTOR | O::G_BUILD_VECTOR_TRUNC => 1 + lane.unwrap_or(0),
                    _ => return None,
                };
                return self.set_number(found, (def, at), None, is_float, wanted);
            }
            Operand::Imm(_) => (self.near(&wanted, 6, false).signed(64).low() as i64).into(),
            Operand::Predicate(old) => {
                let suits = |it: &Predicate| it.is_int() == old.is_int();
                let wanted = wanted.and_then(|it| Predicate::from_number(it.to()?)).filter(suits);
                wanted
                    .or_else(|| self.rng.any(Predicate::ALL.iter().copied().filter(suits)))?
                    .into()
            }
            Operand::ShuffleMask(id) => {
                let choices = -1..2 * self.function.ty(self.function.reg(inst, 1)?).lanes() as i32;
                let mut mask = self.function.shuffle_mask(id).to_vec();
                let wanted = wanted.and_then(|it| it.to()).filter(|it| choices.contains(it));
                *mask.get_mut(lane?)? = wanted.unwrap_or_else(|| self.rng.i32(choices));
                Operand::ShuffleMask(self.function.intern_shuffle_mask(&mask))
            }
            _ => {
                let (_, bits) = bits_of(self.function, old)?;
                let is_float = self.function.opcode(inst) == O::G_FCONSTANT;
                let value = self.near(&wanted, bits, is_float);
                self.scalar(bits, is_float, Some(value))?
            }
        };
        self.function.set_operand(inst, at, new);
        Some(())
    }

    /// A constant like `old`, with another value in one lane or in all.
    fn lanes(
        &mut self,
        old: Reg,
        lane: Option<usize>,
        is_float: bool,
        wanted: Wanted,
    ) -> Option<Reg> {
        let (ty, def) = (self.function.ty(old), self.function.def(old)?);
        (!is_float || is_float_width(ty.element_bits())).then_some(())?;
        let one = |it: &mut Self, ty: Type, wanted: &Wanted| {
            let value = it.near(wanted, ty.element_bits(), is_float);
            it.constant(ty, is_float, Some(value))
        };
        let lanes = ty.lanes() as usize;
        let mut operands = match lane {
            Some(at)
                if self.function.opcode(def) == O::G_BUILD_VECTOR
                    && (at > 0 || self.rng.one_in(4)) =>
            {
                self.function.operand_list(def)[1..].to_vec()
            }
            Some(_)
                if (2..=MAX_OPERANDS).contains(&lanes) && !ty.is_scalable() && self.one_in(3) =>
            {
                let any = (0..lanes).map(|_| one(self, ty.element(), &None).map(Operand::from));
                any.collect::<Option<_>>()?
            }
            _ => return one(self, ty, &wanted),
        };
        *operands.get_mut(lane?)? = one(self, ty.element(), &wanted)?.into();
        Some(self.define(O::G_BUILD_VECTOR, ty, &operands))
    }

    /// Defines an operand so that an analysis knows what is wanted of it.
    fn make_known(
        &mut self,
        found: &Match,
        (inst, at): Site,
        fact: Fact,
        wanted: Wanted,
    ) -> Option<()> {
        let function = &*self.function;
        let Some(reg) = function.reg(inst, at) else {
            return self.set_number(found, (inst, at), Some(0), false, None);
        };
        if let Some(def) = found.definer(function, reg) {
            // What is known of a result follows from what is known of the inputs.
            let at = self.rng.any(function.results(def).count()..function.num_operands(def))?;
            return match self.rng.one_in(3) {
                true => self.set_number(found, (def, at), Some(0), false, None),
                false => self.make_known(found, (def, at), fact, wanted),
            };
        }
        self.replace(found, reg, |it, ty| {
            let (bits, input) = (ty.element_bits(), Operand::from(it.input(ty)));
            let mask = it.near(&wanted, bits, false);
            let (opcode, value) = match fact {
                Fact::KnownZeros => (O::G_AND, mask ^ &Number::from(-1)),
                Fact::KnownOnes => (O::G_OR, mask),
                Fact::SignBits => {
                    let kept = bits.saturating_sub(mask.to::<u32>()?.checked_sub(1)?).max(1);
                    let inputs = [input, i64::from(kept).into()];
                    return if kept < bits {
                        Some(it.define(O::G_SEXT_INREG, ty, &inputs))
                    } else {
                        input.reg()
                    };
                }
                _ if !is_true(&wanted) => return input.reg(),
                Fact::IsUndef => return Some(it.define(O::G_IMPLICIT_DEF, ty, &[])),
                Fact::IsDefined => return Some(it.define(O::G_FREEZE, ty, &[input])),
                Fact::IsKnownNonZero => (O::G_OR, Number::power(it.rng.u32(..bits))),
                Fact::IsKnownPowerOf2 if it.rng.bool() => {
                    let one = it.constant(ty, false, Some(Number::ONE))?;
                    return Some(it.define(O::G_SHL, ty, &[one.into(), input]));
                }
                Fact::IsKnownPowerOf2 => {
                    let power = Number::power(it.rng.u32(..bits));
                    return it.constant(ty, false, Some(power));
                }
                _ if it.rng.bool() => return it.constant(ty, true, None),
                _ => return Some(it.define(O::G_SITOFP, ty, &[input])),
            };
            ty.address_space().is_none().then_some(())?;
            let value = it.constant(ty, false, Some(value))?.into();
            // A rule may need known zeros and known ones of one register.
            let other = if it.rng.one_in(3) { it.partly_known(ty)?.into() } else { input };
            Some(it.define(opcode, ty, &[other, value]))
        })
    }
}
