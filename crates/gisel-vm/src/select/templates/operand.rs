//! One operand of a template: where its value comes from, and which class it needs.

use super::Site;
use crate::memo::Subject;
use crate::select::Linked;
use crate::state::State;
use crate::{Ir, Operand, Query, Reg, RegMode, SelectHost};

use gisel_bytecode::{ExprId, MAX_COMPLEX_SLOTS, Place, Render, branching_enum};
use gisel_ir::{Bank, Class, OperandKind, PhysReg, RegFlags, SubReg};

branching_enum! {
    /// Where an operand comes from, and what [`OperandTemplate::number`] means for it.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub(super) enum Source: u8 {
        /// The root's first operand, as a plain result.
        Result,
        /// The matched operand at [`OperandTemplate::at`], which is likely a register.
        Input,
        /// The matched operand, which is a block.
        Block,
        /// The value of the matched operand, shifted right by `number`, as an immediate.
        Value,
        /// The immediate `number`, read as signed.
        Imm,
        /// Entry `number` of [`Templates::fixed`](super::Templates::fixed).
        Fixed,
        /// An operand of a complex pattern, with the place read as slot and index. The pattern must
        /// have yielded `number` operands, unless `number` is 0.
        Yielded,
        /// The temporary whose index is `at.operand`, with the flags in `number`.
        Temp,
        /// Expression `number`, applied to the value of the matched operand.
        Formula,
        /// The matched operand, or the physical register `number` if the operand is the constant 0.
        InputOrZero,
        /// Sub-register `number` of the matched operand.
        Part,
        /// The matched operand, as a result with the flags in `number`.
        Output,
        /// Entry `number` of [`Templates::renders`](super::Templates::renders), which gives one operand
        /// that is no register.
        Computed,
        /// The same for an immediate from a formula of constants, by way of the [`memo`](crate::memo).
        Remembered,
    }
}

/// How to make one operand of a template's instruction.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub(super) struct OperandTemplate {
    pub(super) source: Source,
    pub(super) at: Place,
    /// What a register here needs: an allocatable class or [`OperandTemplate::ANY_CLASS`], and its bank.
    /// With [`OperandTemplate::NO_REGISTER`] the template takes anything but a register here.
    pub(super) class: Class,
    pub(super) bank: Bank,
    pub(super) number: u16,
}

impl OperandTemplate {
    /// Past the limits on classes and banks.
    pub(super) const ANY_CLASS: Class = Class(u16::MAX - 1);
    pub(super) const NO_REGISTER: Class = Class(u16::MAX - 2);
    const NO_BANK: Bank = Bank(u8::MAX - 1);

    pub(super) const fn new(source: Source, at: Place, number: u16) -> OperandTemplate {
        OperandTemplate {
            source,
            at,
            class: OperandTemplate::ANY_CLASS,
            bank: OperandTemplate::NO_BANK,
            number,
        }
    }

    /// Whether the template takes an operand here that is no virtual register.
    #[inline(always)]
    fn takes(&self, operand: Operand) -> bool {
        match self.class {
            OperandTemplate::NO_REGISTER => operand.is_of(OperandKind::Immediate),
            _ => operand.is_of(OperandKind::Register),
        }
    }

    /// Writes operand `index` of the new instruction. `source` is `self.source`, passed apart so that
    /// it can be a constant.
    ///
    /// Each kind of operand is written by its own code: moving one of any kind through a variable
    /// makes the optimiser take it apart.
    #[inline(always)]
    pub(super) fn fill(
        &self,
        source: Source,
        index: usize,
        to: &mut Site<'_, impl SelectHost>,
    ) -> Option<()> {
        let (host, linked, state) = (&mut *to.host, to.linked, to.state);
        let slot = &mut to.output.template_operands.0[index];
        let own_flags = RegFlags::from_bits_retain(self.number);
        let (reg, flags) = match source {
            Source::Result => (state.first?, RegFlags::DEF),
            Source::Input => match state.operand(host, self.at).and_then(whole_reg) {
                Some(reg) => (reg, RegFlags::NONE),
                None => return self.copy_other(host, state, slot),
            },
            Source::Block => match state.operand(host, self.at)? {
                Operand::Block(block) => return write(slot, Operand::Block(block)),
                _ => return None,
            },
            Source::Value => {
                let value = state.value(host, self.at)?.wrapping_shr(self.number.into());
                return write(slot, Operand::Imm(value));
            }
            Source::Imm => return write(slot, Operand::Imm((self.number as i16).into())),
            Source::Fixed => {
                return linked.templates.fixed.get(usize::from(self.number)).map(|it| *slot = *it);
            }
            Source::Yielded => {
                let yielded = &state.complexes[usize::from(self.at.inst.0) % MAX_COMPLEX_SLOTS];
                let as_declared = yielded.is_plain()
                    && (self.number == 0 || yielded.items.len() == self.number.into());
                match yielded.items.get(usize::from(self.at.operand)).filter(|_| as_declared)? {
                    &operand @ Operand::Reg(..) => {
                        let reg = whole_reg(operand).filter(|reg| reg.index() < host.num_regs())?;
                        (reg, RegFlags::NONE)
                    }
                    operand => {
                        *slot = *operand;
                        return self.takes(*operand).then_some(());
                    }
                }
            }
            Source::Temp => (*to.output.temps.get(usize::from(self.at.operand))?, own_flags),
            Source::Formula => {
                let input = state.value(host, self.at);
                let value = state.memo.value(&linked.program, ExprId(self.number), input)?;
                return write(slot, Operand::Imm(value));
            }
            Source::InputOrZero => match state.operand(host, self.at).and_then(whole_reg)? {
                reg if host.constant(reg) == Some(0) => {
                    return write(slot, PhysReg(self.number).into());
                }
                reg => (reg, RegFlags::NONE),
            },
            Source::Part => (state.reg(host, self.at)?, RegFlags::NONE),
            Source::Output => (state.operand(host, self.at).and_then(whole_reg)?, own_flags),
            Source::Remembered => {
                return write(slot, Operand::Imm(self.recall(host, linked, state)?));
            }
            Source::Computed => return self.compute(host, linked, state, slot),
        };
        let sub = if source == Source::Part { SubReg(self.number) } else { SubReg::NONE };
        *slot = Operand::Reg(reg, RegMode::new(flags, sub));
        let is_input = !flags.contains(RegFlags::DEF);
        if self.needs_no_narrowing(host.class(reg), host.bank(reg)) {
            host.set_class(reg, self.class);
        } else {
            self.find_class(host, linked, reg, is_input)?;
        }
        if is_input {
            to.output.uses.add(reg, 1);
        }
        Some(())
    }

    /// Whether a register is in the wanted bank, and has either the wanted class or none yet.
    ///
    /// A processor cannot predict whether a register has its class yet, so this has no branch.
    #[inline(always)]
    fn needs_no_narrowing(&self, class: Option<Class>, bank: Option<Bank>) -> bool {
        let class = class.map_or(u16::MAX, |class| class.0);
        let bank = bank.map_or(u8::MAX, |bank| bank.0);
        let class_differs = (class ^ self.class.0).min(!class);
        let bank_differs = u16::from(bank ^ self.bank.0);
        class_differs | bank_differs == 0
    }

    /// Copies a matched operand that is no register.
    #[inline(never)]
    fn copy_other(&self, ir: &impl Ir, state: &State, slot: &mut Operand) -> Option<()> {
        *slot = state.operand(ir, self.at)?;
        (!matches!(slot, Operand::Reg(..) | Operand::PhysReg(..)) && self.takes(*slot))
            .then_some(())
    }

    #[inline(never)]
    fn compute(
        &self,
        ir: &impl Ir,
        linked: &Linked,
        state: &State,
        slot: &mut Operand,
    ) -> Option<()> {
        let render = linked.templates.renders.get(usize::from(self.number))?;
        *slot = state.render_one(&linked.program, ir, render)?;
        Some(())
    }

    #[inline(never)]
    fn recall(&self, ir: &impl Ir, linked: &Linked, state: &State) -> Option<i64> {
        let render = linked.templates.renders.get(usize::from(self.number))?;
        let Render::Value { value, .. } = render else { return None };
        let compute = || state.render_one(&linked.program, ir, render)?.imm();
        state.remembered(ir, Subject::Render(self.number), value, compute)
    }

    #[inline(never)]
    fn find_class(
        &self,
        host: &mut impl SelectHost,
        linked: &Linked,
        reg: Reg,
        is_input: bool,
    ) -> Option<()> {
        let found = match self.class {
            OperandTemplate::NO_REGISTER => false,
            // An input gets its class when its definition is selected.
            OperandTemplate::ANY_CLASS => {
                is_input && host.def(reg).is_some() || linked.classes.settle(host, reg)
            }
            class => linked.classes.constrain(host, reg, class),
        };
        found.then_some(())
    }
}

#[inline(always)]
fn write(slot: &mut Operand, operand: Operand) -> Option<()> {
    *slot = operand;
    Some(())
}

#[inline(always)]
fn whole_reg(operand: Operand) -> Option<Reg> {
    let Operand::Reg(reg, mode) = operand else { return None };
    (mode.sub == SubReg::NONE && !mode.flags.contains(RegFlags::UNDEF)).then_some(reg)
}
