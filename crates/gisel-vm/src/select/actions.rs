//! Runs the actions of a selection rule.

use super::builder::{Builder, Draft};
use super::templates::Step;

use crate::state::State;
use crate::{Args, Hooks, Memory, Operand, Operands, Refusal, Reg, SelectHost};
use arrayvec::ArrayVec;
use core::mem;
use gisel_bytecode::{Action, Commit, ComplexSlot, MAX_COMPLEX_SLOTS, Place, Render, Slot};
use gisel_ir::{Class, SubReg};

const MISSING: &str =
    "the rule reads an operand that is missing, is of another kind, or has no value";

impl<H: SelectHost> Builder<'_, H> {
    /// Replaces the root by the actions of a leaf, of which `steps` may be the quicker form. Returns
    /// whether an action hook had a part in it.
    #[inline(always)]
    pub(super) fn apply(
        &mut self,
        leaf: u32,
        steps: &[Step],
        state: &mut State,
        hooks: &impl Hooks<H>,
    ) -> Result<bool, Refusal> {
        self.output.temps.clear();

        let mut done = 0;
        for &step in steps {
            let last = done + 1 == steps.len();
            if !self.take(step, state, last) {
                break;
            } else if last {
                self.retire();
                return Ok(false);
            }
            done += 1;
        }
        self.run_from(done, leaf, state, hooks)
    }

    /// With `false` nothing was built, and the step's action must be run.
    #[inline(always)]
    fn take(&mut self, step: Step, state: &State, last: bool) -> bool {
        match step {
            Step::Instantiate(part) => {
                let Builder { host, linked, output, observer, .. } = self;
                let template = &linked.templates.parts[part as usize];
                let built = template.instantiate_step(*host, linked, output, state, observer, last);
                self.replaced = built && last;
                built
            }
            Step::Temp(class) => {
                self.output.temps.push(self.host.new_reg(class));
                true
            }
            Step::Constrain(at, class) => {
                state.reg(self.host, at).is_some_and(|reg| self.constrain(reg, class))
            }
            Step::Other => false,
        }
    }

    /// Runs a leaf's actions from the `first`.
    #[inline(never)]
    fn run_from(
        &mut self,
        first: usize,
        leaf: u32,
        state: &mut State,
        hooks: &impl Hooks<H>,
    ) -> Result<bool, Refusal> {
        let (commit, mut custom) = (&self.linked.program.leaves[leaf as usize].commit, false);
        self.output.defined.clear();
        for (at, action) in commit.template.iter().enumerate().skip(first) {
            custom |= self.run(action, commit, at + 1 == commit.template.len(), state, hooks)?;
        }
        self.output.stand_ins.clear();
        self.flush_copies(0)?;
        self.retire();
        Ok(custom)
    }

    /// Runs any action. Returns whether it was a hook.
    fn run(
        &mut self,
        action: &Action,
        commit: &Commit,
        last: bool,
        state: &mut State,
        hooks: &impl Hooks<H>,
    ) -> Result<bool, Refusal> {
        self.output.operands.clear();
        match *action {
            Action::Build {
                opcode,
                defs,
                ref operands,
                dead,
                ref memory,
                ref flags_of,
                keep,
                set,
            } => {
                for render in operands {
                    self.render(render, state, hooks)?;
                }
                let flags = state.common_flags(self.host, flags_of) & keep | set;
                let draft = Draft {
                    defs: defs.into(),
                    flags,
                    dead,
                    last,
                    ..Draft::new(commit.resolve(opcode), 0)
                };
                self.emit_matched(draft, memory, state)?;
            }
            Action::Mutate { opcode, dead } => {
                self.output.operands.extend(self.host.operands(self.root));
                let flags = self.host.flags(self.root);
                let draft = Draft { flags, dead, last, ..Draft::new(commit.resolve(opcode), 0) };
                let accesses = self.host.memory(self.root, 0).is_some();
                self.emit_matched(draft, if accesses { &[Slot::ROOT] } else { &[] }, state)?;
            }
            Action::MakeType { .. }
            | Action::AddFlags { .. }
            | Action::SpendMove
            | Action::Each { .. }
            | Action::Yield { .. }
            | Action::KeepRoot => return Err("the action is not for selection".into()),
            Action::Constrain { at, class } => self.constrain_matched(at, class, state)?,
            Action::ReplaceReg { old, ref new } => {
                self.output.operands.push(state.operand(self.host, old).ok_or(MISSING)?);
                self.render(new, state, hooks)?;
                self.emit_matched(
                    Draft { last, ..Draft::new(gisel_ir::Opcode::COPY, 0) },
                    &[],
                    state,
                )?;
            }
            Action::Custom { hook, ref args } => {
                let mut values = Args::default();
                state.args(self.host, args, &mut values).ok_or(MISSING)?;
                hooks.act(self.linked.program.bound(hook).ok_or(MISSING)?, self, &values)?;
                if commit.template.len() == 1 && self.lacks_a_result() {
                    return Err("its hook does not define a result that is used".into());
                }
                return Ok(true);
            }
            Action::MakeTemp { class: Some(class), .. } => {
                let temp = self.temp(class);
                self.output.temps.push(temp);
            }
            Action::MakeTemp { .. } | Action::MakeConstant { .. } => {
                return Err("the rule has an action that only a combine rule may have".into());
            }
        }
        Ok(false)
    }

    #[inline]
    fn emit_matched(
        &mut self,
        draft: Draft<'_>,
        memory: &[Slot],
        state: &State,
    ) -> Result<(), Refusal> {
        let output = &mut *self.output;
        for &(matched, stand_in) in &output.stand_ins {
            output
                .operands
                .iter_mut()
                .for_each(|operand| rename(operand, |reg| (reg == matched).then_some(stand_in)));
        }
        match *memory {
            [] => self.emit(draft),
            [slot] => self.emit(Draft { memory: &[Memory::Of(state.inst(slot))], ..draft }),
            _ => {
                let mut merged = mem::take(&mut output.memory);
                merged.clear();
                merged.extend(memory.iter().map(|&slot| Memory::Of(state.inst(slot))));
                let result = self.emit(Draft { memory: &merged, ..draft });
                self.output.memory = merged;
                result
            }
        }
    }

    fn constrain_matched(&mut self, at: Place, class: Class, state: &State) -> Result<(), Refusal> {
        let Operand::Reg(reg, mode) = state.operand(self.host, at).ok_or(MISSING)? else {
            return Ok(());
        };
        self.output.stand_ins.retain(|&(matched, _)| matched != reg);
        if !self.constrain(reg, class) {
            let stand_in = self.temp(class);
            if mode.is_def() && at.inst == Slot::ROOT {
                self.output.late_copies.push((reg, stand_in));
            } else {
                self.copy(stand_in, reg, false)?;
            }
            self.output.stand_ins.push((reg, stand_in));
        }
        Ok(())
    }

    #[inline]
    fn render(
        &mut self,
        render: &Render,
        state: &mut State,
        hooks: &impl Hooks<H>,
    ) -> Result<(), Refusal> {
        match *render {
            Render::Complex { slot } => {
                let yielded = self.yielded(state, slot)?;
                self.output.operands.extend_from_slice(yielded);
            }
            Render::ComplexOperand { slot, index, sub } => {
                let yielded = self.yielded(state, slot)?.get(usize::from(index));
                let operand = match *yielded.ok_or("a complex pattern yields too few operands")? {
                    Operand::Reg(reg, _) if sub != SubReg::NONE => Operand::part(reg, sub),
                    operand => operand,
                };
                self.output.operands.push(operand);
            }
            Render::Custom { hook, ref args } => {
                let (mut values, mut yielded) = (Args::default(), Operands::default());
                state.args(self.host, args, &mut values).ok_or(MISSING)?;
                let hook = self.linked.program.bound(hook).ok_or(MISSING)?;
                hooks.render(hook, &self.context(), &values, &mut yielded)?;
                self.build_deferred(&mut yielded)?;
                self.output.operands.extend_from_slice(&yielded.items);
            }
            _ => {
                let output = &mut *self.output;
                state
                    .render(
                        &self.linked.program,
                        self.host,
                        &output.temps,
                        render,
                        &mut output.operands,
                    )
                    .ok_or(MISSING)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn yielded<'s>(
        &mut self,
        state: &'s mut State,
        slot: ComplexSlot,
    ) -> Result<&'s [Operand], Refusal> {
        let yielded = &mut state.complexes[usize::from(slot.0) % MAX_COMPLEX_SLOTS];
        if !yielded.is_plain() {
            self.build_deferred(yielded)?;
        }
        Ok(&yielded.items)
    }

    /// Builds what a hook planned, and puts the real results in the place of their stand-ins.
    #[inline(never)]
    fn build_deferred(&mut self, yielded: &mut Operands) -> Result<(), Refusal> {
        if yielded.overflowed {
            return Err(
                "a hook yields more operands or instructions than the limits of `Operands`".into(),
            );
        }
        let mut results = ArrayVec::<Reg, { Operands::MAX_COMPUTED }>::new();
        let resolve = |operands: &mut [Operand], results: &[Reg]| {
            operands
                .iter_mut()
                .for_each(|operand| rename(operand, |reg| results.get(!reg.0 as usize).copied()));
        };
        for mut planned in yielded.deferred.take() {
            resolve(&mut planned.inputs, &results);
            results.push(self.compute(planned.opcode, planned.class, &planned.inputs)?);
        }
        resolve(&mut yielded.items, &results);
        Ok(())
    }
}

fn rename(operand: &mut Operand, to: impl Fn(Reg) -> Option<Reg>) {
    if let Operand::Reg(reg, _) = operand {
        *reg = to(*reg).unwrap_or(*reg);
    }
}
