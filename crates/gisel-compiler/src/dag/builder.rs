//! From a pattern's result to a rule's actions.

mod classes;
mod defects;
mod values;

pub(super) use classes::ClassCache;

use super::failure::{Cause, Result, counted};
use super::infer::Types;
use super::leaves::Leaves;
use super::matcher::Matched;
use super::operators::Op;
use super::output::Output;
use crate::model::{Instr, Model};
use crate::results::Checker;
use crate::rule::{Pools, Rule};
use gisel_bytecode::{Action, Check, MAX_TEMPS, Render, Slot, Temp};
use gisel_ir::{Class, Flags, Opcode, PhysReg, Properties, RegFlags, SubReg};

pub(super) struct Builder<'m, 't, 'a> {
    pub model: &'a Model<'a>,
    pub cache: &'m mut ClassCache,
    pub leaves: &'m mut Leaves<'a>,
    pub pools: &'m mut Pools,
    pub types: &'m Types,
    pub matched: &'m Matched<'t, 'a>,
    pub rule: &'m mut Rule,
    pub temps: usize,
    /// Each action that builds an output, with the number of that output.
    pub output_actions: Vec<(usize, usize)>,
}

/// Whether an opcode only moves registers about, so that its description gives no classes.
fn is_pseudo(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::COPY
            | Opcode::COPY_TO_REGCLASS
            | Opcode::IMPLICIT_DEF
            | Opcode::EXTRACT_SUBREG
            | Opcode::INSERT_SUBREG
            | Opcode::SUBREG_TO_REG
            | Opcode::REG_SEQUENCE
    )
}

impl<'a> Builder<'_, '_, 'a> {
    /// Builds `output` in place of a root that has so many results.
    pub(super) fn root(
        mut self,
        output: &Output<'a>,
        results: usize,
        checker: &mut Checker,
    ) -> Result<()> {
        let result = |at: usize| Render::Copy { at: Slot::ROOT.operand(at as u8) };
        let instr = if let Op::Instr(instr) = output.node.op { Some(instr) } else { None };
        let real = instr.filter(|instr| !is_pseudo(instr.opcode));
        let defs = real.map_or(1, |instr| instr.operands.defs);
        let explicit = defs.min(results);

        let mut first_class = None;
        for at in 0..explicit {
            let class = match real {
                Some(instr) => self.operand_class(instr.operands.list[at].record),
                None if self.cache.has_defaults => self.class(output, None),
                None => self.class(output, None).or_else(|| self.class_for_type(output)),
            };
            if class.is_none() && !self.cache.has_defaults {
                return Err(classes::unknown(output));
            }
            let at = Slot::ROOT.operand(at as u8);
            if let Some(bank) = class.and_then(|class| self.model.classes[class].bank) {
                self.rule.checks.push(Check::Bank { at, bank });
            }
            if let (Some(class), None) = (class, real) {
                first_class = Some(class);
                self.rule.actions.push(Action::Constrain { at, class: self.allocatable(class) });
            }
        }
        if real.is_none() && results == 0 {
            return Err(Cause::Results.because(format!(
                "`{}` only gives a value, and the pattern has none; use an instruction",
                output.node.operator()
            )));
        }

        let mut operands: Vec<Render> = (0..explicit).map(result).collect();
        let opcode = self.operands(output, first_class, &mut operands)?;
        // Nothing else that is built may come between these copies and their reader.
        for &(reg, at) in self.matched.physical.iter().rev() {
            self.copy(Render::PhysReg { reg, flags: RegFlags::NONE }, Render::Copy { at });
        }
        let main = self.rule.actions.len();
        self.output_actions.push((main, output.number));
        self.build(opcode, operands);

        for at in explicit..results {
            let unused = Check::NoUse { at: Slot::ROOT.operand(at as u8) };
            if self.rule.checks.contains(&unused) {
                continue;
            }
            let Some(&reg) = real.and_then(|instr| instr.implicit_defs.get(at - explicit)) else {
                return Err(Cause::Results.because(format!(
                    "the pattern has {} and `{}` gives {explicit}; set `HasNoUse` on a fragment \
                     at the top, or use another instruction",
                    counted(results, "result"),
                    output.node.operator(),
                )));
            };
            self.copy_from_implicit(at as u8, reg);
        }
        let checked = checker.check(self.model, self.types.mode, self.rule, &[]);
        checked.map_err(|defect| self.blame(output, defect))?;
        self.mark_live_implicit_defs();
        self.inherit(main, real);
        Ok(())
    }

    fn copy_from_implicit(&mut self, result: u8, reg: PhysReg) {
        let at = Slot::ROOT.operand(result);
        let classes = &self.model.classes;
        let fits = |&class: &Class| classes[class].allocatable;
        if let Some(class) = classes.containing(reg).find(fits) {
            self.rule.actions.push(Action::Constrain { at, class });
        }
        self.copy(Render::Copy { at }, Render::PhysReg { reg, flags: RegFlags::NONE });
    }

    /// Builds an instruction that is an operand of another. Returns its first result, and whether
    /// that could be put in the class that is wanted.
    fn nested(&mut self, output: &Output<'a>, wanted: Option<Class>) -> Result<(Temp, bool)> {
        if let Op::Instr(instr) = output.node.op
            && instr.operands.defs == 0
        {
            return Err(Cause::ResultOperand.because(format!(
                "`{}` has no explicit result to be an operand; write the sequence as a `GISelectRule`",
                instr.record
            )));
        }
        let class = self.class(output, wanted).or_else(|| self.class_for_type(output));
        let class = class.ok_or_else(|| classes::unknown(output))?;
        let narrowed = wanted.and_then(|wanted| self.model.classes.common_sub_class(class, wanted));
        let narrowed = narrowed.and_then(|class| self.model.classes.allocatable(class));
        let temp = self.temp(narrowed.unwrap_or(class))?;
        let mut operands = vec![Render::Temp { temp, sub: SubReg::NONE, flags: RegFlags::NONE }];
        let opcode = self.operands(output, Some(class), &mut operands)?;
        self.output_actions.push((self.rule.actions.len(), output.number));
        self.build(opcode, operands);
        Ok((temp, narrowed.is_some()))
    }

    /// Completes `operands`, which has the results that are wanted. The first is in `class`.
    fn operands(
        &mut self,
        output: &Output<'a>,
        class: Option<Class>,
        operands: &mut Vec<Render>,
    ) -> Result<Opcode> {
        let Op::Instr(instr) = output.node.op else {
            self.register(output, None, SubReg::NONE, operands)?;
            return Ok(Opcode::COPY);
        };
        let inputs = &output.inputs[..];
        // The last input is built first, as in LLVM, so these are in reverse.
        let mut rest = Vec::with_capacity(inputs.len());
        let part_class = |this: &mut Self, part: &Output<'a>, index: &Output<'a>| {
            let (_, of_part) = this.extraction(class?, classes::index(index)?)?;
            Some(this.wide_enough(of_part, part))
        };
        match (instr.opcode, inputs) {
            (Opcode::COPY | Opcode::COPY_TO_REGCLASS, [value, ..]) => {
                self.register(value, None, SubReg::NONE, operands)?;
                return Ok(Opcode::COPY);
            }
            (Opcode::EXTRACT_SUBREG, [value, index]) => {
                let (whole, _) = self.extracted(output).ok_or_else(|| classes::unknown(output))?;
                self.register(
                    value,
                    Some(whole),
                    classes::index(index).unwrap_or(SubReg::NONE),
                    operands,
                )?;
                return Ok(Opcode::COPY);
            }
            (Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG, [whole, part, index]) => {
                self.value(index, &mut rest)?;
                let own = self.class(part, None);
                let wanted = own.or_else(|| part_class(self, part, index));
                self.register(part, wanted, SubReg::NONE, &mut rest)?;
                match instr.opcode {
                    Opcode::INSERT_SUBREG => {
                        self.register(whole, class, SubReg::NONE, &mut rest)?
                    }
                    _ => self.value(whole, &mut rest)?,
                }
            }
            (Opcode::REG_SEQUENCE, [_, parts @ ..]) => {
                for pair in parts.chunks_exact(2).rev() {
                    self.value(&pair[1], &mut rest)?;
                    let wanted = part_class(self, &pair[0], &pair[1]);
                    self.register(&pair[0], wanted, SubReg::NONE, &mut rest)?;
                }
            }
            _ => {
                self.discarded_results(instr, operands)?;
                inputs.iter().rev().try_for_each(|input| self.value(input, &mut rest))?;
            }
        }
        operands.extend(rest.into_iter().rev());
        Ok(instr.opcode)
    }

    fn discarded_results(&mut self, instr: &Instr<'a>, operands: &mut Vec<Render>) -> Result<()> {
        let flags = RegFlags::DEAD;
        for result in instr.operands.list.iter().take(instr.operands.defs).skip(operands.len()) {
            let default = result.defaults.and_then(|defaults| defaults.arg(0));
            if let Some(default) = default {
                // It may be written with a cast, as in `(i32 zero_reg)`.
                let value = default.value.as_dag().and_then(|cast| cast.arg(0)).unwrap_or(default);
                let reg = value.value.as_def().and_then(|def| self.model.registers.reg(def));
                operands.push(Render::PhysReg { reg: reg.unwrap_or(PhysReg::NONE), flags });
                continue;
            }
            let Some(class) = self.operand_class(result.record) else {
                return Err(Cause::NoClass.because(format!(
                    "the unused result `${}` of `{}` needs a register class",
                    result.name, instr.record
                )));
            };
            operands.push(Render::Temp { temp: self.temp(class)?, sub: SubReg::NONE, flags });
        }
        Ok(())
    }

    fn temp(&mut self, class: Class) -> Result<Temp> {
        if self.temps == MAX_TEMPS {
            return Err(
                Cause::Size.because(format!("over the limit of {MAX_TEMPS} temporaries in a rule"))
            );
        }
        let temp = Temp(self.temps as u16);
        self.temps += 1;
        let class = Some(self.allocatable(class));
        self.rule.actions.push(Action::MakeTemp { class, ty: None });
        Ok(temp)
    }

    fn copy(&mut self, to: Render, from: Render) {
        self.build(Opcode::COPY, vec![to, from]);
    }

    fn build(&mut self, opcode: Opcode, operands: Vec<Render>) {
        let instr = self.model.instrs.get(opcode).filter(|_| !is_pseudo(opcode));
        // What the def leaves unset is settled once all patterns are read, and this is undone then.
        let access = Properties::MAY_LOAD | Properties::MAY_STORE;
        let accesses =
            instr.is_some_and(|instr| (instr.properties | instr.unset).intersects(access));
        let implicit_defs = instr.map_or(0, |instr| instr.implicit_defs.len());
        self.rule.actions.push(Action::Build {
            opcode,
            defs: instr.map_or(1, |instr| instr.operands.flat_defs as u8),
            operands,
            dead: u32::MAX.checked_shr(32_u32.saturating_sub(implicit_defs as u32)).unwrap_or(0),
            memory: self.matched.memory.iter().copied().filter(|_| accesses).collect(),
            flags_of: Default::default(),
            keep: Flags::NONE,
            set: Flags::NONE,
        });
    }

    /// An implicit result is dead unless a later instruction of the rule reads it.
    fn mark_live_implicit_defs(&mut self) {
        let mut read: Vec<PhysReg> = Vec::new();
        for action in self.rule.actions.iter_mut().rev() {
            let Action::Build { opcode, defs, operands, dead, .. } = action else { continue };
            if let Some(instr) = self.model.instrs.get(*opcode) {
                for (bit, reg) in (0..32).zip(&instr.implicit_defs) {
                    if read.contains(reg) {
                        *dead &= !(1 << bit);
                    }
                }
                read.retain(|reg| !instr.implicit_defs.contains(reg));
                read.extend(&instr.implicit_uses);
            }
            for operand in operands.iter().skip((*defs).into()) {
                if let Render::PhysReg { reg, .. } = *operand {
                    read.push(reg);
                }
            }
        }
    }

    /// Gives the instruction that stands for the root the flags that still hold.
    fn inherit(&mut self, main: usize, real: Option<&Instr<'a>>) {
        let builds = self.rule.actions.iter().filter(|action| action.opcode().is_some()).count();
        let Matched { folds, has_literal, floats, memory: accessed, root_operands, .. } =
            self.matched;
        let action = &mut self.rule.actions[main];
        let Action::Build { opcode, operands, dead, flags_of, keep, .. } = action else { return };
        // With another constant, as in `add x, 128` to `SUB x, -128`, it wraps at other values.
        let computed = |render: &Render| match render {
            Render::Imm { .. } => *has_literal,
            _ => matches!(render, Render::Expr { .. } | Render::Custom { .. }),
        };
        if *folds || builds > 1 || operands.iter().any(computed) {
            if real.is_some() && !floats.is_empty() {
                (*flags_of, *keep) = (floats.clone().into(), Flags::FAST_MATH);
            }
            return;
        }
        let in_place =
            |(render, at): (&Render, u8)| *render == Render::Copy { at: Slot::ROOT.operand(at) };
        let access = Properties::MAY_LOAD | Properties::MAY_STORE;
        let memory_fits =
            accessed.is_empty() || real.is_some_and(|i| i.properties.intersects(access));
        if operands.len() == *root_operands
            && operands.iter().zip(0..=u8::MAX).all(in_place)
            && memory_fits
        {
            *action = Action::Mutate { opcode: *opcode, dead: *dead };
        } else if real.is_some() {
            (*flags_of, *keep) = (vec![Slot::ROOT].into(), Flags::ALL);
        }
    }
}
