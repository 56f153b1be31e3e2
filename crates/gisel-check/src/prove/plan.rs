//! What a combine rule's actions build. It follows the rewrite driver, and where that gives up or
//! refuses the plan, the rule does not fire.

use super::execution::Literal;
use super::matched::{Match, need, require};
use super::program::{Instruction, Operand, RegId};
use super::solver::{Step, Stop, unsupported};
use super::term::Term;
use gisel_bytecode::formula::Extent;
use gisel_bytecode::{Action, Form, Formula, Place, Render, Slot, TypeRef};
use gisel_ir::{Flags, Opcode, RegFlags, SubReg, Type};

/// The most times that an action is repeated.
const MAX_REPEATS: u32 = 512;

struct Planner<'m, 'a, 's> {
    matched: &'m mut Match<'a, 's>,
    /// The registers of each temporary, and whether it is a list.
    temps: Vec<(Vec<RegId>, bool)>,
    types: Vec<Type>,
    /// The instructions of the last `Build`.
    built: Vec<usize>,
    /// The index of the repeat that is under way, and how many there are.
    repeat: Option<(u32, u32)>,
    replaced: Vec<(RegId, RegId)>,
    first_new: RegId,
}

/// Adds what `actions` build to the program. Gives each result of the root that is replaced, and by what.
pub(super) fn plan(matched: &mut Match<'_, '_>, actions: &[Action]) -> Step<Vec<(RegId, RegId)>> {
    let (first_new, (temps, types, built, repeat, replaced)) =
        (RegId(matched.program.registers.len()), Default::default());
    let mut planner = Planner { matched, temps, types, built, repeat, replaced, first_new };
    let mut next_count = None;
    for action in actions {
        let count = next_count.take();
        if action.opcode().is_some() {
            planner.built.clear();
        }
        if action.makes_temp() {
            planner.temps.push((Vec::new(), count.is_some()));
        }
        for index in 0..count.unwrap_or(1) {
            planner.repeat = count.map(|count| (index, count));
            match action {
                Action::Each { count } => next_count = Some(planner.count(count)?),
                _ => planner.plan(action)?,
            }
        }
    }
    planner.review().map(|()| planner.replaced)
}

impl Planner<'_, '_, '_> {
    fn plan(&mut self, action: &Action) -> Step {
        match *action {
            Action::MakeTemp { ty, .. } => {
                let reg = self.matched.program.add_register(self.ty(need(ty)?)?);
                need(self.temps.last_mut())?.0.push(reg);
            }
            Action::MakeConstant { ty, ref value } => {
                let reg = self.matched.program.add_register(self.ty(ty)?);
                self.make_constant(reg, value)?;
                need(self.temps.last_mut())?.0.push(reg);
            }
            Action::MakeType { ref ty } => {
                let key = self.word(ty).and_then(|key| self.matched.concrete(key))?;
                self.types.push(need(Type::from_key(key.low() as i64).filter(|ty| !ty.is_none()))?);
            }
            Action::ReplaceReg { old, ref new } => {
                let [Operand::Reg(new)] = self.render(std::slice::from_ref(new), Vec::new())?[..]
                else {
                    return Err(Stop::NoMatch);
                };
                let old = if self.repeat.is_some() {
                    self.element(old)?
                } else {
                    self.matched.operand(old)?
                };
                self.replace(need(old.reg())?, new)?;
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
                let (results, inputs) = need(operands.split_at_checked(defs.into()))?;
                let results = self.render(results, Vec::new())?;
                let (defs, all) = (results.len(), self.render(inputs, results)?);
                let inst = self.build(opcode, defs, all, operands.last())?;
                self.copy_access(inst, memory)?;
                self.add_flags(&[inst], &[], set, Term::truth(true));
                self.add_flags(&[inst], flags_of, keep, Term::truth(!flags_of.is_empty()));
            }
            Action::Mutate { opcode, .. } => {
                let operands = self.matched.operands_from(Slot::ROOT.operand(0));
                let defs = self.matched.inst(Slot::ROOT).results.len();
                let inst = self.build(opcode, defs, operands, None)?;
                self.copy_access(inst, &[Slot::ROOT])?;
                self.add_flags(&[inst], &[Slot::ROOT], Flags::ALL, Term::truth(true));
            }
            Action::AddFlags { ref of, flags, ref when } => {
                let holds =
                    when.as_ref().map_or(Ok(Term::truth(true)), |it| self.matched.satisfies(it))?;
                self.add_flags(&self.built.clone(), of, flags, holds);
            }
            Action::SpendMove => {}
            _ => return unsupported(format!("the prover has no meaning for {}", action.name())),
        }
        Ok(())
    }

    /// Gives `insts` those of `flags` that all of `of` have, where `holds`.
    fn add_flags(&mut self, insts: &[usize], of: &[Slot], flags: Flags, holds: Term) {
        for flag in flags.iter().filter(|_| !holds.is_false()) {
            let has = holds & self.matched.common_flag(of, flag);
            for &inst in insts {
                let inst = &mut self.matched.program.insts[inst];
                inst.flags.insert(flag, inst.has(flag) | has);
            }
        }
    }

    fn ty(&self, ty: TypeRef) -> Step<Type> {
        match ty {
            TypeRef::Made { ty } => need(self.types.get(usize::from(ty.0)).copied()),
            _ => self.matched.ty(ty),
        }
    }

    fn count(&mut self, formula: &Formula) -> Step<u32> {
        let count = self.word(formula)?;
        self.matched.assume(!count.is_negative())?;
        match self.matched.concrete(count)?.to() {
            Some(count @ ..=MAX_REPEATS) => Ok(count),
            _ => unsupported(format!("it repeats an action more than {MAX_REPEATS} times")),
        }
    }

    /// The rule fires only if `formula` has a value for each of `count` indices.
    fn expect_extent(&self, formula: &Formula, count: u32) -> Step {
        require(!matches!(need(self.matched.extent(formula))?, Extent::Of(own) if own != count))
    }

    /// The value of `formula` in this repeat, or the one value that it has.
    fn word(&mut self, formula: &Formula) -> Step<Term> {
        self.repeat.map_or(Ok(()), |(_, count)| self.expect_extent(formula, count))?;
        self.matched.word_of(formula, self.repeat.map(|(index, _)| index))
    }

    /// The operand of a matched list for this repeat.
    fn element(&self, at: Place) -> Step<Operand> {
        let ((index, count), list) = (need(self.repeat)?, self.matched.list(at));
        require(list.len() == count as usize).map(|()| list[index as usize].clone())
    }

    /// `operands`, and then what `renders` yield.
    fn render(&mut self, renders: &[Render], mut operands: Vec<Operand>) -> Step<Vec<Operand>> {
        for render in renders {
            match *render {
                Render::Copy { at } => operands.push(self.matched.operand(at)?),
                Render::CopyRemaining { at } => operands.extend(self.matched.operands_from(at)),
                Render::List { at } if self.repeat.is_some() => operands.push(self.element(at)?),
                Render::List { at } => operands.extend(self.matched.list(at)),
                Render::Nth { at, ref index } => {
                    let (mut list, index) = (self.matched.list(at), self.word(index)?);
                    self.matched.assume(index.below(list.len() as u32))?;
                    operands.push(list.swap_remove(self.matched.concrete(index)?.low() as usize));
                }
                Render::Temp { temp, sub: SubReg::NONE, flags }
                    if !flags.contains(RegFlags::UNDEF) =>
                {
                    let (regs, is_list) = need(self.temps.get(usize::from(temp.0)))?;
                    let regs = match self.repeat.filter(|_| *is_list) {
                        Some((_, count)) if regs.len() != count as usize => {
                            return Err(Stop::NoMatch);
                        }
                        Some((index, _)) => &regs[index as usize..][..1],
                        None => regs,
                    };
                    operands.extend(regs.iter().copied().map(Operand::Reg));
                }
                _ => {
                    let result = operands
                        .first()
                        .and_then(Operand::reg)
                        .map(|reg| self.matched.program.ty(reg));
                    operands.push(Operand::Literal(self.literal(render, result)?));
                }
            }
        }
        Ok(operands)
    }

    /// What `render` yields for an instruction whose first result has this type.
    fn literal(&mut self, render: &Render, result: Option<Type>) -> Step<Literal> {
        Ok(match *render {
            Render::ConstantAsImm { at } => {
                let word = self.matched.word(at)?;
                self.matched.assume(word.exists)?;
                Literal::Immediate(word.value)
            }
            Render::Imm { value } => Literal::Immediate(Term::int(64, value)),
            Render::Int { ty, value } => {
                Literal::Integer(Term::int(self.ty(ty)?.element_bits(), value))
            }
            Render::Predicate { predicate } => Literal::Predicate(Term::int(64, predicate as u8)),
            Render::Expr { value, ref args } => {
                Literal::Immediate(self.matched.evaluate(value, args)?)
            }
            Render::Value { form: Form::Imm, ref value } => Literal::Immediate(self.word(value)?),
            Render::Value { form: Form::Predicate, ref value } => {
                Literal::Predicate(self.word(value)?)
            }
            Render::Value { form: Form::Int, ref value } => {
                let (index, count) = self.repeat.unwrap_or((0, 1));
                self.expect_extent(value, count)?;
                Literal::Integer(
                    self.matched.value_at(value, index)?.truncated(need(result)?.element_bits()),
                )
            }
            Render::Value { form: Form::Mask, ref value } => {
                let lanes = need(result)?.lanes();
                self.expect_extent(value, lanes)?;
                let lane = |index| {
                    let word = self.matched.word_of(value, Some(index))?;
                    self.matched.assume(word.fits(32, true)).map(|()| word.extract(0, 32))
                };
                Literal::Mask((0..lanes).map(lane).collect::<Step<_>>()?)
            }
            Render::Value { form: Form::Float, .. } => return Err(Stop::NoMatch),
            _ => return unsupported(format!("the prover has no meaning for {}", render.name())),
        })
    }

    /// In a repeat a constant has one value; otherwise each lane has its own.
    fn make_constant(&mut self, result: RegId, value: &Render) -> Step {
        let ty = self.matched.program.ty(result);
        let Render::Value { form: form @ (Form::Int | Form::Float), value: ref formula } = *value
        else {
            let operand =
                need(self.render(std::slice::from_ref(value), Vec::new())?.into_iter().next())?;
            self.build_constant(result, vec![constant(operand, ty, value)?; ty.lanes() as usize]);
            return Ok(());
        };
        self.expect_extent(formula, self.repeat.map_or(ty.lanes(), |(_, count)| count))?;
        require(form == Form::Int || [16, 32, 64, 128].contains(&ty.element_bits()))?;
        let lane = |at| {
            let value =
                self.matched.value_at(formula, self.repeat.map_or(at, |(index, _)| index))?;
            let literal = if form == Form::Int { Literal::Integer } else { Literal::Float };
            Ok(Operand::Literal(literal(value.truncated(ty.element_bits()))))
        };
        let lanes = (0..ty.lanes()).map(lane).collect::<Step<_>>()?;
        self.build_constant(result, lanes);
        Ok(())
    }

    /// Defines `result` as the constant with these lanes.
    fn build_constant(&mut self, result: RegId, lanes: Vec<Operand>) -> usize {
        let (ty, program) = (self.matched.program.ty(result), &mut self.matched.program);
        let mut regs = Vec::new();
        for value in lanes {
            let is_float = matches!(value, Operand::Literal(Literal::Float(_)));
            let opcode = if is_float { Opcode::G_FCONSTANT } else { Opcode::G_CONSTANT };
            if !ty.is_vector() {
                return program.add(Instruction::new(opcode, vec![result], vec![value]));
            }
            let lane = program.add_register(ty.element());
            program.add(Instruction::new(opcode, vec![lane], vec![value]));
            regs.push(Operand::Reg(lane));
        }
        program.add(Instruction::new(Opcode::G_BUILD_VECTOR, vec![result], regs))
    }

    fn replace(&mut self, old: RegId, new: RegId) -> Step {
        require(old != new && self.replaced.iter().all(|pair| pair.0 != old))?;
        if !self.matched.inst(Slot::ROOT).results.contains(&old) {
            return unsupported("it replaces a register that is no result of its root");
        }
        self.replaced.push((old, new));
        Ok(())
    }

    /// Adds an instruction, and gives its index. A result of the root is replaced.
    fn build(
        &mut self,
        opcode: Opcode,
        defs: usize,
        mut operands: Vec<Operand>,
        last: Option<&Render>,
    ) -> Step<usize> {
        let (inputs, mut results) = (operands.split_off(defs), Vec::new());
        for operand in operands {
            let mut result = need(operand.reg())?;
            if result < self.first_new {
                let old = result;
                result = self.matched.program.add_register(self.matched.program.ty(old));
                self.replace(old, result)?;
            }
            require(self.matched.program.registers[result.0].def.is_none())?;
            results.push(result);
        }
        let inst = match (opcode, &results[..], &inputs[..]) {
            (Opcode::G_CONSTANT, &[result], [value]) => {
                let ty = self.matched.program.ty(result);
                self.build_constant(
                    result,
                    vec![constant(value.clone(), ty, need(last)?)?; ty.lanes() as usize],
                )
            }
            _ => self.matched.program.add(Instruction::new(opcode, results, inputs)),
        };
        self.built.push(inst);
        Ok(inst)
    }

    fn copy_access(&mut self, inst: usize, from: &[Slot]) -> Step {
        let accesses =
            Vec::from_iter(from.iter().filter_map(|&slot| self.matched.inst(slot).access));
        if accesses.len() > 1 {
            return unsupported("it gives an instruction several memory accesses");
        }
        self.matched.program.insts[inst].access = accesses.first().copied();
        Ok(())
    }

    /// Assumes what the driver checks of a plan before it commits it.
    fn review(&mut self) -> Step {
        let program = &self.matched.program;
        require(program.registers[self.first_new.0..].iter().all(|it| it.def.is_some()))?;
        require(self.replaced.iter().all(|&(old, new)| program.ty(old) == program.ty(new)))?;
        let is_ready = |reg: RegId, at| {
            program.registers[reg.0].def.is_none_or(|def| def.0 != 0 && def.0 < at)
        };
        let mut conditions = Vec::new();
        for (at, inst) in program.insts.iter().enumerate().filter(|(_, inst)| inst.is_new) {
            if !inst.inputs.iter().filter_map(Operand::reg).all(|reg| is_ready(reg, at)) {
                return unsupported("it reads a result of the root, or of a later instruction");
            }
            conditions.push(program.is_well_formed(inst));
        }
        require(self.replaced.iter().all(|pair| is_ready(pair.1, usize::MAX)))?;
        conditions.into_iter().try_for_each(|holds| self.matched.assume(holds))
    }
}

/// The operand of a `G_CONSTANT`. An expression wraps at 64 bits, so it cannot fill more.
fn constant(value: Operand, ty: Type, render: &Render) -> Step<Operand> {
    let Operand::Literal(Literal::Immediate(value)) = value else { return Ok(value) };
    require(ty.element_bits() <= 64 || !matches!(render, Render::Expr { .. }))?;
    Ok(Operand::Literal(Literal::Integer(value.resize(ty.element_bits(), true))))
}
