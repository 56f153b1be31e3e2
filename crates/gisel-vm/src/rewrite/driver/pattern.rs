//! Plans the actions of a rule that call no helper.

use crate::formula::{ieee_format, plain_operand};
use crate::link::Program;
use crate::rewrite::Rewrite;
use crate::state::{State, as_input};
use alloc::vec::Vec;
use core::ops::Range;
use gisel_bytecode::formula::Extent;
use gisel_bytecode::{Action, Commit, Form, Formula, Place, Render, Slot, TypeRef};
use gisel_ir::{Inst, Int, Ir, Memory, Opcode, Operand, Reg, RegMode, SubReg, Type};

/// What the actions of one rule have made so far.
#[derive(Debug, Default)]
pub(super) struct Made {
    /// Where in `regs` each temporary is. One that is no list has one register.
    temps: Vec<Temporary>,
    regs: Vec<Reg>,
    types: Vec<Type>,
    results: Vec<Reg>,
    operands: Vec<Operand>,
    /// The instructions of the last `Build`.
    built: Vec<Inst>,
    /// How many times to do the next action, if it follows an `Each`.
    count: Option<u32>,
}

#[derive(Debug)]
struct Temporary {
    regs: Range<usize>,
    is_list: bool,
}

impl Made {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.temps.clear();
        self.regs.clear();
        self.types.clear();
        self.built.clear();
        self.count = None;
    }
}

/// Which of the repeats of an action is under way, and how many there are.
#[derive(Clone, Copy)]
struct Repeat {
    index: u32,
    count: u32,
}

pub(super) struct Pattern<'p, 'a> {
    cx: &'p mut Rewrite<'a>,
    program: &'p Program,
    state: &'p State,
    made: &'p mut Made,
    repeat: Option<Repeat>,
}

/// Plans one action; `None` if a value cannot be worked out.
#[inline(never)]
pub(super) fn plan(
    cx: &mut Rewrite<'_>,
    (program, commit): (&Program, &Commit),
    state: &State,
    made: &mut Made,
    action: &Action,
) -> Option<()> {
    let (count, first) = (made.count.take(), made.regs.len());
    if action.opcode().is_some() {
        made.built.clear();
    }
    let mut pattern = Pattern { cx, program, state, made, repeat: None };
    if let Some(count) = count {
        pattern.spend(u64::from(count) * (1 + action.renders().len() as u64))?;
    }
    for index in 0..count.unwrap_or(1) {
        pattern.repeat = count.map(|count| Repeat { index, count });
        pattern.plan(action, commit)?;
    }
    if action.makes_temp() {
        made.temps.push(Temporary { regs: first..made.regs.len(), is_list: count.is_some() });
    }
    Some(())
}

impl Pattern<'_, '_> {
    #[inline(always)]
    fn plan(&mut self, action: &Action, commit: &Commit) -> Option<()> {
        let state = self.state;
        match *action {
            Action::MakeTemp { ty, .. } => {
                let ty = self.ty(ty?)?;
                self.made.regs.push(self.cx.new_reg(ty));
            }
            Action::MakeConstant { ty, ref value } => {
                let constant = self.constant(self.ty(ty)?, value)?;
                self.made.regs.push(constant);
            }
            Action::ReplaceReg { old, ref new } => {
                self.render(core::slice::from_ref(new))?;
                let &[new] = &self.made.operands[..] else { return None };
                let old = if self.repeat.is_some() {
                    self.element(old)?
                } else {
                    state.operand(self.cx, old)?
                };
                // A copy may read or write a part of a register, which is not that register.
                let whole = |operand| match operand {
                    Operand::Reg(reg, mode) => (mode.sub == SubReg::NONE).then_some(reg),
                    _ => None,
                };
                self.cx.replace(whole(old)?, whole(new)?)?;
            }
            Action::Build {
                opcode,
                defs,
                ref operands,
                ref memory,
                ref flags_of,
                keep,
                set,
                ..
            } => {
                let (results, inputs) = operands.split_at_checked(defs.into())?;
                self.render(results)?;
                let defs = self.made.operands.len();
                inputs.iter().try_for_each(|input| self.push(input))?;
                let inst = self.build(commit.resolve(opcode), defs, operands.last())?;
                memory.iter().for_each(|&slot| self.cx.add_memory(Memory::Of(state.inst(slot))));
                self.cx.set_flags(inst, (state.common_flags(self.cx, flags_of) & keep) | set)?;
            }
            Action::Mutate { opcode, .. } => {
                let root = self.cx.root();
                self.render(&[Render::CopyRemaining { at: Slot::ROOT.operand(0) }])?;
                let defs = self.cx.function().results(root).count();
                let inst = self.build(commit.resolve(opcode), defs, None)?;
                self.cx.add_memory(Memory::Of(root));
                self.cx.set_flags(inst, self.cx.flags(root))?;
            }
            Action::AddFlags { ref of, flags, ref when } => {
                let more =
                    if of.is_empty() { flags } else { state.common_flags(self.cx, of) & flags };
                if !more.is_empty() && when.as_ref().is_none_or(|it| self.cx.satisfies(state, it)) {
                    for &inst in &self.made.built {
                        self.cx.set_flags(inst, self.cx.flags(inst) | more)?;
                    }
                }
            }
            Action::MakeType { ref ty } => {
                let ty = Type::from_key(self.word(ty)?).filter(|ty| !ty.is_none())?;
                self.made.types.push(ty);
            }
            Action::Each { ref count } => {
                self.made.count = Some(u32::try_from(self.word(count)?).ok()?);
            }
            Action::SpendMove => self.cx.spend_move()?,
            Action::KeepRoot
            | Action::Constrain { .. }
            | Action::Custom { .. }
            | Action::Yield { .. } => {
                return None;
            }
        }
        Some(())
    }

    /// Takes from what the function may spend on lists and lanes.
    fn spend(&mut self, elements: u64) -> Option<()> {
        let left = self.cx.plan.elements_left.checked_sub(elements);
        self.cx.plan.elements_left = left.unwrap_or(0);
        left.map(drop)
    }

    #[inline]
    fn ty(&self, ty: TypeRef) -> Option<Type> {
        match ty {
            TypeRef::Made { ty } => self.made.types.get(usize::from(ty.0)).copied(),
            _ => self.state.ty(self.cx.function(), ty),
        }
    }

    /// Whether `formula` has a value for each of `count` indices, and whether those may differ.
    fn varies_over(&self, formula: &Formula, count: u32) -> Option<bool> {
        match self.cx.extent_of(self.state, formula)? {
            Extent::Of(own) if own != count => None,
            extent => Some(extent != Extent::Uniform),
        }
    }

    /// The value of `formula` in this repeat, or the one value that it has.
    fn word(&self, formula: &Formula) -> Option<i64> {
        if let Some(Repeat { count, .. }) = self.repeat {
            self.varies_over(formula, count)?;
        }
        self.cx.word_of(self.state, formula, self.repeat.map(|it| it.index))
    }

    /// The operand of a matched list for this repeat.
    fn element(&self, at: Place) -> Option<Operand> {
        let (Repeat { index, count }, function) = (self.repeat?, self.cx.function());
        self.state
            .element(function, at, index)
            .filter(|_| self.state.list(function, at).len() == count as usize)
    }

    /// Plans a constant. In a repeat it has one value; otherwise each lane has its own.
    fn constant(&mut self, ty: Type, value: &Render) -> Option<Reg> {
        if ty.bits() > 128 {
            self.spend(u64::from(ty.lanes()) * u64::from(ty.element_bits().div_ceil(64)))?;
        }
        let Render::Value { form: form @ (Form::Int | Form::Float), value: ref formula } = *value
        else {
            self.render(core::slice::from_ref(value))?;
            let literal = constant(*self.made.operands.first()?, ty, value)?;
            return Some(self.cx.build_literal(ty, literal));
        };
        let lane =
            |this: &Self, index| this.cx.lane_of(this.state, formula, index, ty.element_bits());
        let varies = self.varies_over(formula, self.repeat.map_or(ty.lanes(), |it| it.count))?;
        let first = lane(self, self.repeat.map_or(0, |it| it.index))?;
        if varies && self.repeat.is_none() {
            (!ty.is_scalable()).then_some(())?;
            let lanes: Vec<Int> =
                (0..ty.lanes()).map(|index| lane(self, index)).collect::<Option<_>>()?;
            if lanes.iter().any(|it| *it != first) {
                let lanes = lanes.iter().map(|it| self.literal(form, ty.element(), it));
                let lanes: Vec<Reg> = lanes.collect::<Option<_>>()?;
                return Some(self.cx.build(Opcode::G_BUILD_VECTOR, ty, lanes));
            }
        }
        self.literal(form, ty, &first)
    }

    fn literal(&mut self, form: Form, ty: Type, value: &Int) -> Option<Reg> {
        if form == Form::Int {
            return Some(self.cx.build_constant(ty, value));
        }
        let bits = u128::from(value.word(1)) << 64 | u128::from(value.word(0));
        Some(self.cx.build_float(ty, ieee_format(value.bits())?, bits))
    }

    #[inline]
    fn render(&mut self, renders: &[Render]) -> Option<()> {
        self.made.operands.clear();
        renders.iter().try_for_each(|render| self.push(render))
    }

    /// Adds what `render` yields to the operands.
    #[inline(always)]
    fn push(&mut self, render: &Render) -> Option<()> {
        let operand = match *render {
            Render::Copy { at } => as_input(self.state.operand(self.cx.function(), at)?),
            Render::Temp { temp, sub, flags } => {
                let list = self.made.temps.get(usize::from(temp.0))?;
                if list.is_list && self.repeat.is_none() {
                    self.spend(list.regs.len() as u64)?;
                }
                let Made { temps, regs, operands, .. } = &mut *self.made;
                let temp = temps.get(usize::from(temp.0))?;
                let regs = match self.repeat.filter(|_| temp.is_list) {
                    Some(Repeat { count, .. }) if temp.regs.len() != count as usize => return None,
                    Some(Repeat { index, .. }) => &regs[temp.regs.start + index as usize..][..1],
                    None => &regs[temp.regs.clone()],
                };
                operands
                    .extend(regs.iter().map(|&reg| Operand::Reg(reg, RegMode::new(flags, sub))));
                return Some(());
            }
            _ => return self.push_computed(render),
        };
        self.made.operands.push(operand);
        Some(())
    }

    #[inline(never)]
    fn push_computed(&mut self, render: &Render) -> Option<()> {
        let (state, function) = (self.state, self.cx.function());
        let result = || Some(function.ty(self.made.operands.first()?.reg()?));
        let operand = match *render {
            Render::List { at } if self.repeat.is_some() => as_input(self.element(at)?),
            Render::List { at } => {
                let list = &function.operand_list(state.inst(at.inst))[state.list(function, at)];
                self.made.operands.extend(list.iter().copied().map(as_input));
                return self.spend(list.len() as u64);
            }
            Render::Nth { at, ref index } => {
                as_input(state.element(function, at, self.word(index)?.try_into().ok()?)?)
            }
            Render::Int { ty, value } => Operand::int(value, self.ty(ty)?.element_bits()),
            Render::Value { form: Form::Int, ref value } => {
                let bits = result()?.element_bits();
                self.varies_over(value, self.repeat.map_or(1, |it| it.count))?;
                let value =
                    self.cx.lane_of(state, value, self.repeat.map_or(0, |it| it.index), bits)?;
                self.cx.int_literal(&value)
            }
            Render::Value { form: Form::Mask, ref value } => {
                let lanes = result().filter(|ty| !ty.is_scalable())?.lanes();
                self.varies_over(value, lanes)?;
                self.spend(lanes.into())?;
                let lane = |index| i32::try_from(self.cx.word_of(state, value, Some(index))?).ok();
                let mask: Vec<i32> = (0..lanes).map(lane).collect::<Option<_>>()?;
                self.cx.mask(&mask)
            }
            Render::Value { form, ref value } => plain_operand(form, self.word(value)?)?,
            _ => return state.render(self.program, function, &[], render, &mut self.made.operands),
        };
        self.made.operands.push(operand);
        Some(())
    }

    /// Plans an instruction from the rendered operands. A result of the root is replaced.
    fn build(&mut self, mut opcode: Opcode, defs: usize, last: Option<&Render>) -> Option<Inst> {
        let (cx, Made { results, operands, built, .. }) = (&mut *self.cx, &mut *self.made);
        results.clear();
        for operand in operands.get(..defs)? {
            let mut result = operand.reg()?;
            if !cx.plan.is_new_reg(result) {
                let old = result;
                result = cx.new_reg(cx.ty(old));
                cx.replace(old, result)?;
            }
            results.push(result);
        }
        if let (Opcode::G_CONSTANT, &[result], [_, value]) =
            (opcode, &results[..], &mut operands[..])
        {
            let ty = cx.ty(result);
            *value = constant(*value, ty, last?)?;
            if ty.is_vector() {
                let lane = cx.build_literal(ty.element(), *value);
                let lanes = if ty.is_scalable() { 1 } else { ty.lanes() as usize };
                opcode =
                    if ty.is_scalable() { Opcode::G_SPLAT_VECTOR } else { Opcode::G_BUILD_VECTOR };
                operands.truncate(1);
                operands.resize(1 + lanes, lane.into());
            }
        }
        built.push(cx.build_inst(opcode, results, operands[defs..].iter().copied()));
        built.last().copied()
    }
}

/// The operand of a `G_CONSTANT`. An expression wraps at 64 bits, so it cannot fill more.
fn constant(value: Operand, ty: Type, render: &Render) -> Option<Operand> {
    let bits = ty.element_bits();
    match value {
        Operand::Imm(_) if bits > 64 && matches!(render, Render::Expr { .. }) => None,
        Operand::Imm(value) => Some(Operand::int(value, bits)),
        other => Some(other),
    }
}
