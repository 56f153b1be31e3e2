//! Builds a rule's [template](crate::rewrite::automaton::templates) straight into the function.
//!
//! It leaves what [`commit`](super::commit) would, down to the numbers of the registers and the order of the
//! worklist. Only the root is changed where it stands, and not replaced by a new instruction.

use super::worklist::Reach;
use super::{Run, Workspace};
use crate::checks::can_replace;
use crate::link::Leaf;
use crate::rewrite::CombineError;
use crate::rewrite::automaton::Automaton;
use crate::rewrite::automaton::flat::Formulas;
use crate::rewrite::automaton::operands::MAX_READS;
use crate::rewrite::automaton::templates::{Build, Input, MAX_MADE, MAX_OPERANDS, Template};
use crate::state::{State, as_input};
use arrayvec::ArrayVec;
use gisel_bytecode::Slot;
use gisel_ir::{Flags, Inst, Ir, NewInst, Operand, Position, Reg, Register};

/// What the operands of a template stand for in one rewrite.
struct Bindings {
    reads: ArrayVec<Operand, MAX_READS>,
    /// Each register that it defines, and whether that exists already, as a constant may.
    regs: [(Reg, bool); MAX_MADE],
}

impl Run<'_> {
    /// Says whether the rule has fired; `None` if it must be planned after all.
    #[inline(always)]
    pub(super) fn instantiate(
        &mut self,
        leaf: &Leaf,
        template: usize,
        Automaton { templates, formulas, .. }: &mut Automaton,
        state: &State,
    ) -> Result<Option<bool>, CombineError> {
        let template = &templates[template];
        let mut bindings = Bindings { reads: ArrayVec::new(), regs: [(Reg(0), false); MAX_MADE] };
        let Some(result) = self.bind_reads(template, state, &mut bindings) else { return Ok(None) };
        let cx = self.rewrite();
        let computed = template.code.outcome().or_else(|| formulas.run(template.code, &cx, state));
        if computed != Some(true) {
            return Ok(computed);
        }
        if cx.review_match((1..leaf.slots).map(|slot| state.inst(Slot(slot as u8)))).is_err() {
            return Ok(Some(false));
        }
        self.spend_rewrite(leaf.commit.rule)?;
        self.work.plan.left.moves -= u64::from(template.spends_move);
        let replacement = match template.builds.last() {
            Some(last) => self.build(template, last, result, formulas, state, &mut bindings),
            None => bindings.reads[0].reg(),
        };
        if let Some(new) = replacement {
            self.replace_root(result, new);
        }
        let Workspace { tracked, worklist, touched, plan, .. } = &mut *self.work;
        for &inst in &*touched {
            worklist.wake(tracked, inst, Reach::Users);
        }
        plan.start = tracked.function.checkpoint();
        self.remove_dead();
        self.stats.rules_fired += 1;
        Ok(Some(true))
    }

    /// Gives the root's result, unless the match has what only a review can judge.
    #[inline(always)]
    fn bind_reads(
        &mut self,
        template: &Template,
        state: &State,
        bindings: &mut Bindings,
    ) -> Option<Reg> {
        let Workspace { tracked, plan, touched, .. } = &mut *self.work;
        let function = &tracked.function;
        let (first, inputs) = function.operand_list(plan.root).split_first()?;
        let result = first.written_reg().filter(|_| !inputs.iter().any(|it| it.is_def()))?;
        for &at in &template.reads {
            let operand = function.operand(state.inst(at.inst), at.operand.into())?;
            bindings.reads.push(as_input(operand));
            (operand.reg()? != result).then_some(())?;
        }
        let is_free = match template.builds.is_empty() {
            true => can_replace(function, result, bindings.reads.first()?.reg()?),
            false => function.class(result).is_none(),
        };
        touched.clear();
        (is_free && plan.left.moves > 0 && !tracked.has_strayed.get()).then_some(result)
    }

    /// Gives the register that is to replace `result`, if the root does not go on defining that.
    #[inline(always)]
    fn build(
        &mut self,
        template: &Template,
        last: &Build,
        result: Reg,
        formulas: &Formulas,
        state: &State,
        bindings: &mut Bindings,
    ) -> Option<Reg> {
        let Workspace { tracked, plan, constants, .. } = &mut *self.work;
        let root = plan.root;
        let value = |reg: usize| {
            let (ty, cell) = template.regs[reg];
            cell.map(|cell| Operand::int(formulas.cell(cell) as i64, ty.element_bits()))
        };
        for (at, &(ty, _)) in template.regs.iter().enumerate() {
            let register = Register::new(ty);
            bindings.regs[at] =
                match value(at).and_then(|it| constants.find(tracked, it, register, root)) {
                    Some(twin) => (twin, true),
                    None if at == last.result => (result, false),
                    None => (tracked.function.add_reg(register), false),
                };
        }
        let mut operands = [Operand::Imm(0); MAX_OPERANDS];
        for build in &template.builds {
            let (reg, exists) = bindings.regs[build.result];
            if exists {
                continue;
            }
            operands[0] = Operand::def(reg);
            for (operand, input) in operands[1..].iter_mut().zip(&build.inputs) {
                *operand = match *input {
                    Input::Read(at) => bindings.reads[at],
                    Input::Made(at) => bindings.regs[at].0.into(),
                    Input::Value => value(build.result).unwrap_or(Operand::Imm(0)),
                    Input::Fixed(operand) => operand,
                };
            }
            let function = &self.work.tracked.function;
            let flags = build.flags.iter().fold(Flags::NONE, |all, source| {
                let own = source
                    .of
                    .map_or(source.flags, |it| function.flags(state.inst(it)) & source.flags);
                if formulas.cell(source.when) != 0 { all | own } else { all }
            });
            let new =
                NewInst::new(build.opcode, &operands[..=build.inputs.len()]).with_flags(flags);
            let inst = if reg == result {
                self.overwrite_root(&new)
            } else {
                self.insert_before_root(&new)
            };
            let work = &mut *self.work;
            work.constants.add(&work.tracked.function, inst);
            work.touched.push(inst);
        }
        Some(bindings.regs[last.result]).filter(|it| it.1).map(|it| it.0)
    }

    #[inline(always)]
    fn overwrite_root(&mut self, new: &NewInst<'_>) -> Inst {
        self.work.tracked.overwrite(self.work.plan.root, new);
        self.work.plan.root
    }

    #[inline(never)]
    fn insert_before_root(&mut self, new: &NewInst<'_>) -> Inst {
        let Workspace { tracked, plan, .. } = &mut *self.work;
        let inst = tracked.function.create(new);
        tracked.grow();
        tracked.place(inst, Position::Before(plan.root));
        tracked.function.set_origin(inst, plan.root);
        self.stats.instructions_out += 1;
        inst
    }
}
