//! Whole instructions, prepared when the table is linked.
//!
//! A template is an instruction with its constant and implicit operands in place, and a list of the
//! blanks to fill. It is only a quicker way to do what `actions.rs` does: whatever is unusual, at
//! link time or at run time, is left to that.

mod prepare;

pub(super) use prepare::prepare;

use super::builder::{Output, hand_over};
use super::{Linked, Observer};
use crate::link::Leaf;
use crate::state::State;
use crate::{Ir, Memory, NewInst, Operand, Query, Reg, RegMode, SelectHost};
use alloc::vec::Vec;
use gisel_bytecode::internal::{ComplexSlot, MAX_COMPLEX_SLOTS, Place, Render, Slot, Temp};
use gisel_bytecode::{Bank, Class, Flags, Opcode, PhysReg, RegFlags, SubReg};

/// The most operands of a template.
const MAX_OPERANDS: usize = 8;
/// Every template starts with a copy of this many, which is quicker than a loop.
const ALWAYS_COPIED: usize = 4;

/// Room for one instruction's operands.
#[derive(Debug)]
pub(super) struct Form([Operand; MAX_OPERANDS]);

impl Default for Form {
    fn default() -> Form {
        Form([Operand::Imm(0); MAX_OPERANDS])
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    /// The operand at the blank's place.
    Matched,
    /// Its value, as an immediate.
    Value,
    MatchedOrZero(PhysReg),
    Temp(Temp),
    /// An operand of a complex pattern, which must have yielded so many unless that is 0.
    Yielded(ComplexSlot, u8, u8),
    /// The render of this action and index, which gives one operand that is no register.
    Computed(u8, u8),
}

#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
struct Blank {
    source: Source,
    at: Place,
    to: u8,
    flags: RegFlags,
    /// What a register here needs: an allocatable class, and its bank.
    home: Option<(Class, Bank)>,
}

/// One instruction of one rule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Template {
    opcode: Opcode,
    count: u8,
    blank_count: u8,
    first_operand: u32,
    first_blank: u32,
    /// How many operands the root must have, if they are taken over as they are.
    root_operands: Option<u8>,
    memory: Option<Slot>,
    /// The flags are those of `keep` that the root and this have, and those of `set`.
    flags_of: Slot,
    keep: Flags,
    set: Flags,
}

/// What the templates of a program refer to.
#[derive(Debug, Default)]
pub(super) struct Templates {
    /// One for each action of each leaf that is more than one template.
    pub(super) steps: Vec<Option<Template>>,
    operands: Vec<Operand>,
    blanks: Vec<Blank>,
}

/// Replaces the root, if its rule is one template. With `false` the rule's actions must be run.
#[inline(never)]
pub(super) fn stamp_whole<H: SelectHost>(
    host: &mut H,
    linked: &Linked,
    output: &mut Output,
    state: &State,
    leaf: &Leaf,
) -> bool {
    leaf.whole
        .as_ref()
        .is_some_and(|whole| whole.stamp(host, linked, output, state, leaf, &mut None, true))
}

impl Template {
    /// Builds the instruction. With `false` nothing was built, and its actions must be run.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "as arguments, they are known not to overlap")]
    pub(super) fn stamp<H: SelectHost>(
        &self,
        host: &mut H,
        linked: &Linked,
        output: &mut Output,
        state: &State,
        leaf: &Leaf,
        observer: &mut Option<&mut dyn Observer<H>>,
        last: bool,
    ) -> bool {
        let (templates, root) = (&linked.templates, state.inst(Slot::ROOT));
        if self.root_operands.is_some_and(|count| host.num_operands(root) != count.into()) {
            return false;
        }
        let fixed = &templates.operands[self.first_operand as usize..][..MAX_OPERANDS];
        output.form.0[..ALWAYS_COPIED].copy_from_slice(&fixed[..ALWAYS_COPIED]);
        if usize::from(self.count) > ALWAYS_COPIED {
            output.form.0.copy_from_slice(fixed);
        }
        for blank in &templates.blanks[self.first_blank as usize..][..self.blank_count.into()] {
            if blank.fill(host, linked, output, state, leaf).is_none() {
                return false;
            }
        }

        let operands = &output.form.0[..usize::from(self.count).min(MAX_OPERANDS)];
        if self.opcode == Opcode::COPY {
            output.merges.note_copy(operands);
        }
        let mut flags = host.flags(root) & self.keep;
        if !flags.is_empty() {
            flags = flags & host.flags(state.inst(self.flags_of));
        }
        let memory = [Memory::Of(state.inst(self.memory.unwrap_or(Slot::ROOT)))];
        let memory = &memory[..self.memory.is_some().into()];
        output.built += 1;
        hand_over(
            host,
            observer,
            root,
            &NewInst { opcode: self.opcode, operands, flags: flags | self.set, memory },
            last,
        );
        true
    }
}

impl Blank {
    /// Each kind of operand is written by its own code: moving one of any kind through a variable
    /// makes the optimiser take it apart.
    #[inline(always)]
    fn fill(
        &self,
        host: &mut impl SelectHost,
        linked: &Linked,
        output: &mut Output,
        state: &State,
        leaf: &Leaf,
    ) -> Option<()> {
        let slot = &mut output.form.0[usize::from(self.to) % MAX_OPERANDS];
        let reg = match self.source {
            Source::Matched => match state.operand(host, self.at).and_then(whole_reg) {
                Some(reg) => reg,
                None => return self.copy_matched(host, state, slot),
            },
            Source::Value => {
                return state.value(host, self.at).map(|value| *slot = Operand::Imm(value));
            }
            Source::MatchedOrZero(zero) => {
                match state.operand(host, self.at).and_then(whole_reg)? {
                    reg if host.constant(reg) == Some(0) => {
                        return self.input().map(|()| *slot = zero.into());
                    }
                    reg => reg,
                }
            }
            Source::Temp(temp) => *output.temps.get(usize::from(temp.0))?,
            Source::Yielded(complex, index, count) => {
                let yielded = &state.complexes[usize::from(complex.0) % MAX_COMPLEX_SLOTS];
                let as_said =
                    yielded.is_plain() && (count == 0 || yielded.items.len() == count.into());
                match yielded.items.get(usize::from(index)).filter(|_| as_said)? {
                    &operand @ Operand::Reg(..) => {
                        whole_reg(operand).filter(|reg| reg.index() < host.num_regs())?
                    }
                    operand => return self.input().map(|()| *slot = *operand),
                }
            }
            Source::Computed(action, at) => {
                let render = leaf
                    .commit
                    .template
                    .get(usize::from(action))?
                    .renders()
                    .get(usize::from(at))?;
                return self.compute(host, linked, state, render, slot);
            }
        };
        *slot = Operand::Reg(reg, RegMode::new(self.flags, SubReg::NONE));
        let is_input = self.input().is_some();
        let current = host.class(reg);
        match self.home {
            Some((class, bank))
                if (current == Some(class))
                    | (current.is_none() & (host.bank(reg) == Some(bank))) =>
            {
                host.set_class(reg, class);
            }
            _ => self.find_home(host, linked, reg)?,
        }
        output.uses.add(reg, is_input.into());
        Some(())
    }

    #[inline(always)]
    fn input(&self) -> Option<()> {
        (!self.flags.contains(RegFlags::DEF)).then_some(())
    }

    /// For a matched operand that is not a plain virtual register.
    #[inline(never)]
    fn copy_matched(&self, ir: &impl Ir, state: &State, slot: &mut Operand) -> Option<()> {
        self.input()?;
        *slot = state.operand(ir, self.at)?;
        (!matches!(slot, Operand::Reg(..) | Operand::PhysReg(..))).then_some(())
    }

    #[inline(never)]
    fn compute(
        &self,
        ir: &impl Ir,
        linked: &Linked,
        state: &State,
        render: &Render,
        slot: &mut Operand,
    ) -> Option<()> {
        self.input()?;
        match *render {
            Render::Expr { value, ref args } => {
                *slot = Operand::Imm(state.evaluate(&linked.program, ir, value, args)?)
            }
            _ => *slot = state.render_one(&linked.program, ir, render)?,
        }
        Some(())
    }

    #[inline(never)]
    fn find_home(&self, host: &mut impl SelectHost, linked: &Linked, reg: Reg) -> Option<()> {
        let found = match self.home {
            Some((class, _)) => linked.classes.constrain(host, reg, class),
            // An input gets its class when its definition is selected.
            None => self.input().and(host.def(reg)).is_some() || linked.classes.settle(host, reg),
        };
        found.then_some(())
    }
}

#[inline(always)]
fn whole_reg(operand: Operand) -> Option<Reg> {
    let Operand::Reg(reg, mode) = operand else { return None };
    (mode.sub == SubReg::NONE && !mode.flags.contains(RegFlags::UNDEF)).then_some(reg)
}
