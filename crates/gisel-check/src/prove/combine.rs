//! What a combine rule's actions build, and the claim that it refines what the rule matched.

use super::claim::{Claim, Goal};
use super::execution::{Literal, Value};
use super::facts::Property;
use super::float::RELAXING;
use super::matched::{Match, need};
use super::memory::{Access, Touch};
use super::program::{Instruction, Operand, RegId, Side};
use super::solver::{Step, unsupported};
use super::term::Term;
use gisel_bytecode::{Action, Check, Render, Slot};
use gisel_ir::{Family, Flags, Opcode, Properties, SubReg, Type};

/// A rule at one typing, translated.
pub(super) struct Rewrite {
    pub(super) claim: Claim,
    /// Each use of a result of the root that is compared, with what it sees after the rewrite.
    pub(super) observed: Vec<(RegId, Value)>,
    /// Whether the replacement's behaviour is undefined.
    pub(super) is_undefined: Term,
    /// Whether a new instruction may round in a way that no matched one allows.
    pub(super) adds_freedom: Term,
}

struct Planner<'m, 'a, 's> {
    matched: &'m mut Match<'a, 's>,
    temps: Vec<RegId>,
    /// Each result of the root that is replaced, and by what.
    replaced: Vec<(RegId, RegId)>,
    first_new: RegId,
}

/// The claim of a rule whose `checks` have been assumed.
pub(super) fn translate(
    matched: &mut Match<'_, '_>,
    checks: &[Check],
    actions: &[Action],
) -> Step<Rewrite> {
    let first_new = RegId(matched.program.registers.len());
    let mut planner = Planner { matched, temps: Vec::new(), replaced: Vec::new(), first_new };
    actions.iter().try_for_each(|action| planner.plan(action))?;
    planner.review()?;
    planner.compare(checks)
}

/// Planning, as the driver does it.
impl Planner<'_, '_, '_> {
    fn plan(&mut self, action: &Action) -> Step {
        match *action {
            Action::MakeTemp { ty, .. } => {
                let ty = self.matched.ty(need(ty)?)?;
                self.temps.push(self.matched.program.add_register(ty));
            }
            Action::MakeConstant { ty, ref value } => {
                let (ty, operand) = (self.matched.ty(ty)?, self.render_one(value)?);
                let result = self.matched.program.add_register(ty);
                self.build_constant(result, constant(operand, ty, value)?);
                self.temps.push(result);
            }
            Action::ReplaceReg { old, ref new } => {
                let new = need(self.render_one(new)?.reg())?;
                self.replace(self.matched.reg(old)?, new)?;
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
                let mut rendered = Vec::new();
                for render in operands {
                    rendered.extend(self.render(render)?);
                }
                let inst = self.build(opcode, defs.into(), rendered, operands.last())?;
                self.copy_access(inst, memory)?;
                for flag in (keep | set).iter() {
                    let is_kept = keep.contains(flag) && !set.contains(flag);
                    let has = if is_kept {
                        self.matched.common_flag(flags_of, flag)
                    } else {
                        Term::truth(true)
                    };
                    self.matched.program.insts[inst].flags.insert(flag, has);
                }
            }
            Action::Mutate { opcode, .. } => {
                let operands = self.matched.operands_from(Slot::ROOT.operand(0));
                let root = self.matched.inst(Slot::ROOT);
                root.open_flags();
                let (defs, flags, access) = (root.results.len(), root.flags.clone(), root.access);
                let inst = self.build(opcode, defs, operands, None)?;
                let inst = &mut self.matched.program.insts[inst];
                (inst.flags, inst.access) = (flags, access);
            }
            _ => {
                return unsupported(format!("the prover has no meaning for {}", action.name()));
            }
        }
        Ok(())
    }

    fn render_one(&mut self, render: &Render) -> Step<Operand> {
        need(self.render(render)?.into_iter().next())
    }

    fn render(&mut self, render: &Render) -> Step<Vec<Operand>> {
        let matched = &mut *self.matched;
        let literal = match *render {
            Render::Copy { at } => return Ok(vec![matched.operand(at)?]),
            Render::CopyRemaining { at } => return Ok(matched.operands_from(at)),
            Render::Temp { temp, sub: SubReg::NONE, flags }
                if !flags.contains(gisel_ir::RegFlags::UNDEF) =>
            {
                return Ok(vec![Operand::Reg(self.temps[usize::from(temp.0)])]);
            }
            Render::ConstantAsImm { at } => {
                let word = matched.word(at)?;
                matched.assume(word.exists)?;
                Literal::Immediate(word.value)
            }
            Render::Imm { value } => Literal::Immediate(Term::int(64, value)),
            Render::Int { ty, value } => {
                Literal::Integer(Term::int(matched.ty(ty)?.element_bits(), value))
            }
            Render::Predicate { predicate } => Literal::Predicate(Term::int(64, predicate as u8)),
            Render::Expr { value, ref args } => Literal::Immediate(matched.evaluate(value, args)?),
            _ => return unsupported(format!("the prover has no meaning for {}", render.name())),
        };
        Ok(vec![Operand::Literal(literal)])
    }

    fn replace(&mut self, old: RegId, new: RegId) -> Step {
        need((old != new && self.replaced.iter().all(|pair| pair.0 != old)).then_some(()))?;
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
        let (inputs, mut results) =
            (need((defs <= operands.len()).then(|| operands.split_off(defs)))?, Vec::new());
        for operand in operands {
            let mut result = need(operand.reg())?;
            if result < self.first_new {
                let old = result;
                result = self.matched.program.add_register(self.matched.program.ty(old));
                self.replace(old, result)?;
            }
            need(self.matched.program.registers[result.0].def.is_none().then_some(()))?;
            results.push(result);
        }
        if let (Opcode::G_CONSTANT, &[result], [value]) = (opcode, &results[..], &inputs[..]) {
            let value = constant(value.clone(), self.matched.program.ty(result), need(last)?)?;
            return Ok(self.build_constant(result, value));
        }
        Ok(self.matched.program.add(Instruction::new(opcode, results, inputs)))
    }

    /// Defines `result` as a constant, or as a vector with that constant in every lane.
    fn build_constant(&mut self, result: RegId, value: Operand) -> usize {
        let program = &mut self.matched.program;
        let is_float = matches!(value, Operand::Literal(Literal::Float(_)));
        let (opcode, ty) =
            (if is_float { Opcode::G_FCONSTANT } else { Opcode::G_CONSTANT }, program.ty(result));
        if !ty.is_vector() {
            return program.add(Instruction::new(opcode, vec![result], vec![value]));
        }
        let lane = program.add_register(ty.element());
        program.add(Instruction::new(opcode, vec![lane], vec![value]));
        let lanes = vec![Operand::Reg(lane); ty.lanes() as usize];
        program.add(Instruction::new(Opcode::G_BUILD_VECTOR, vec![result], lanes))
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
        let is_defined = program.registers[self.first_new.0..].iter().all(|it| it.def.is_some());
        let keeps_types =
            self.replaced.iter().all(|&(old, new)| program.ty(old) == program.ty(new));
        need((is_defined && keeps_types).then_some(()))?;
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
        need(self.replaced.iter().all(|pair| is_ready(pair.1, usize::MAX)).then_some(()))?;
        conditions.into_iter().try_for_each(|holds| self.matched.assume(holds))
    }
}

/// The operand of a `G_CONSTANT`. An expression wraps at 64 bits, so it cannot fill more.
fn constant(value: Operand, ty: Type, render: &Render) -> Step<Operand> {
    let Operand::Literal(Literal::Immediate(value)) = value else { return Ok(value) };
    need((ty.element_bits() <= 64 || !matches!(render, Render::Expr { .. })).then_some(()))?;
    Ok(Operand::Literal(Literal::Integer(value.resize(ty.element_bits(), true))))
}

fn stores(inst: &Instruction) -> bool {
    inst.opcode.family() == Family::Store || inst.opcode == Opcode::G_INDEXED_STORE
}

/// Comparing.
impl Planner<'_, '_, '_> {
    fn compare(self, checks: &[Check]) -> Step<Rewrite> {
        let Planner { matched, replaced, .. } = self;
        let (target, program) = (matched.table.target(), &mut matched.program);
        let is_effect =
            |inst: &Instruction| target.properties(inst.opcode).intersects(Properties::MAY_STORE);
        if program.insts[1..].iter().any(|inst| !inst.is_new && is_effect(inst)) {
            return unsupported("it matches an inner instruction that stores");
        }
        let new = Vec::from_iter((0..program.insts.len()).filter(|&at| program.insts[at].is_new));
        // Loads run when their results are read, and so do stores that have one.
        let accesses = Vec::from_iter(
            new.iter().map(|&at| &program.insts[at]).filter(|it| it.access.is_some()),
        );
        let is_early_store = |it: &&Instruction| stores(it) && !it.results.is_empty();
        if !accesses.iter().map(|it| stores(it)).is_sorted()
            || accesses.len() > 1 && accesses.iter().any(is_early_store)
        {
            return unsupported("it loads after a store of its own");
        }

        // What replaces a freeze must be the same at each use, so two uses are compared.
        let uses = if program.insts[0].opcode == Opcode::G_FREEZE { 2 } else { 1 };
        let mut observed = Vec::new();
        for &(old, new) in &replaced {
            for _ in 0..uses {
                observed.push((old, program.read(new, Side::Replacement)?));
            }
        }
        // An instruction runs though nothing reads its result. The stores come last.
        let is_read = |at: usize| {
            let mut reads = replaced.iter().map(|pair| pair.1).chain(
                new.iter()
                    .flat_map(|&user| program.insts[user].inputs.iter().filter_map(Operand::reg)),
            );
            reads.any(|reg| program.insts[at].results.contains(&reg))
        };
        let unread = Vec::from_iter(new.iter().copied().filter(|&at| !is_read(at)));
        let inputs = unread.iter().map(|&at| program.read_inputs(at, Side::Replacement));
        for (&at, inputs) in unread.iter().zip(inputs.collect::<Step<Vec<_>>>()?) {
            program.run_on(at, Side::Replacement, inputs)?;
        }
        program.open_memory(0, Side::Replacement);

        // Other users see what an inner freeze chooses, as the replacement may, so it runs first.
        for slot in (1..matched.slots.len()).filter(|&slot| matched.slots[slot] == slot) {
            if program.insts[slot].opcode == Opcode::G_FREEZE {
                program.run(slot, Side::Kept)?;
            }
        }
        let mut goals = Vec::new();
        for (old, new) in &observed {
            let uses = program.registers[old.0].facts.get(Property::Uses).map(|uses| uses[0]);
            let is_unused = uses.map_or(Term::truth(false), |uses| uses.is(0));
            let original = program.read(*old, Side::Original)?;
            goals.extend(new.lanes.iter().zip(original.lanes).map(|(new, old)| Goal {
                holds: is_unused | new.refines(old),
                result: Some(new.bits),
            }));
        }
        if observed.is_empty() {
            program.run(0, Side::Original)?;
        }
        let is_undefined = Term::any(program.execution(Side::Replacement).undefined.clone());
        goals.extend(
            program.execution(Side::Replacement).undefined.iter().map(|&it| Goal::from(!it)),
        );
        goals.extend(memory_goals(matched, checks, &replaced));

        let program = &mut matched.program;
        let is_allowed =
            |flag| Term::any(program.insts.iter().filter(|it| !it.is_new).map(|it| it.has(flag)));
        let rounds =
            new.iter().map(|&at| &program.insts[at]).filter(|it| it.opcode.family().has_floats());
        let added = rounds
            .flat_map(|inst| RELAXING.iter().map(|flag: Flags| inst.has(flag) & !is_allowed(flag)));
        let adds_freedom = Term::any(added);

        let [original, kept, replacement] = [Side::Original, Side::Kept, Side::Replacement]
            .map(|side| program.execution(side).clone());
        // What stays has run already, so its behaviour was defined whatever it chose.
        let assumed =
            program.assumed.iter().copied().chain(kept.undefined.iter().map(|&it| !it)).collect();
        let given_choices = [replacement.choices, kept.choices].concat();
        let claim = Claim {
            assumed,
            choices: original.choices,
            given_choices,
            excuses: original.undefined,
            goals,
        };
        Ok(Rewrite { claim, observed, is_undefined, adds_freedom })
    }
}

/// The replacement leaves the same bytes, touches no others, and makes each volatile or atomic
/// access that goes away exactly once.
fn memory_goals(
    matched: &mut Match<'_, '_>,
    checks: &[Check],
    replaced: &[(RegId, RegId)],
) -> Vec<Goal> {
    let (program, slots) = (&mut matched.program, &matched.slots);
    let is_at_root = |touch: &Touch| {
        program
            .insts
            .iter()
            .any(|it| !it.is_new && it.is_at_root && it.access == Some(touch.access))
    };
    let [old, kept, new] =
        [Side::Original, Side::Kept, Side::Replacement].map(|side| program.touches(side).to_vec());
    let old = Vec::from_iter(old.into_iter().chain(kept).filter(is_at_root));
    let mut goals = Vec::new();
    for touch in &new {
        let allowed =
            Vec::from_iter(old.iter().filter(|it| it.stored.is_some() || touch.stored.is_none()));
        let is_covered = |address| Term::any(allowed.iter().map(|it| it.covers(address)));
        goals.push(Goal::from(Term::all(touch.addresses().map(is_covered))));
    }

    // A nested load goes only with a fold, and if nothing else needs it.
    let is_folded = |slot: usize| {
        checks.iter().any(
            |it| matches!(it, Check::SafeToFold { inst } if slots[usize::from(inst.0)] == slot),
        )
    };
    let folds =
        (1..slots.len()).any(|slot| program.insts[slot].access.is_some() && is_folded(slot));
    let new_insts = program.insts.iter().filter(|inst| inst.is_new);
    let reads = new_insts.clone().flat_map(|inst| inst.inputs.iter().filter_map(Operand::reg));
    let reads =
        Vec::from_iter(reads.chain(replaced.iter().map(|pair| pair.1)).filter(|reg| {
            program.registers[reg.0].def.is_none_or(|def| !program.insts[def.0].is_new)
        }));
    let mut ordered: Vec<Access> = Vec::new();
    for slot in (0..slots.len()).filter(|&slot| slots[slot] == slot) {
        let (inst, Some(access)) = (&program.insts[slot], program.insts[slot].access) else {
            continue;
        };
        let is_needed = inst
            .results
            .iter()
            .any(|&result| reads.iter().any(|&reg| program.depends_on(reg, result)));
        let remade = new_insts.clone().filter(|inst| inst.access == Some(access)).count();
        let is_alike = |new: &Touch| {
            let same = old
                .iter()
                .filter(|it| it.access == access && it.stored.is_some() == new.stored.is_some());
            Term::any(same.map(|it| it.address.equals(new.address)))
        };
        let is_right = match (slot == 0 || is_folded(slot), is_needed && slot != 0) {
            (true, false) if remade == 1 => {
                // Two such accesses might change places.
                let is_alone = Term::all(ordered.iter().map(Access::is_simple));
                ordered.push(access);
                is_alone & Term::all(new.iter().filter(|it| it.access == access).map(is_alike))
            }
            (true, false) => Term::truth(false),
            _ => Term::truth(remade == 0 && (is_needed || !folds)),
        };
        goals.push(Goal::from(access.is_simple() | is_right));
    }

    let written = Vec::from_iter(
        old.iter().filter(|touch| touch.stored.is_some()).flat_map(Touch::addresses),
    );
    for address in written {
        let before = program.execution(Side::Original).byte(address);
        let after = program.execution(Side::Replacement).byte(address);
        let is_fixed = !Term::walk([address]).iter().any(|it| program.is_choice_of_original(*it));
        goals.push(Goal { holds: after.refines(before), result: is_fixed.then_some(after.bits) });
    }
    goals
}
