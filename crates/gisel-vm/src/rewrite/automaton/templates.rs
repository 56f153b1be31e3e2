//! The result of a rule at known types, ready to be built without a plan.
//!
//! The review of a plan looks at its opcodes, its types and its immediates. A template has all of those
//! fixed, and only the registers, the flags and the values of constants vary. So a rule that has once passed
//! the review at these types passes it again, and what it builds can go straight into the function.

use super::flat::{Cell, Code, Compiler, Formulas, Value};
use super::operands::{MAX_READS, Operands, Reads};
use crate::formula::plain_operand;
use crate::link::Leaf;
use crate::rewrite::Rewrite;
use crate::rewrite::labels::is_usual;
use crate::state::fixed_operand;
use arrayvec::ArrayVec;
use gisel_bytecode::{Action, Commit, Form, Place, Render, Slot, TypeRef};
use gisel_ir::{Flags, Ir, Opcode, Operand, RegFlags, SubReg, Type};

/// The most registers that a template makes, and the most instructions.
pub(in crate::rewrite) const MAX_MADE: usize = 6;
/// The most operands of each.
pub(in crate::rewrite) const MAX_OPERANDS: usize = 4;

const RESULT: Place = Slot::ROOT.operand(0);

#[derive(Debug)]
pub(in crate::rewrite) struct Template {
    /// It leaves the constants and the conditions of flags in cells, and fails if one has no value.
    pub(in crate::rewrite) code: Code,
    pub(in crate::rewrite) spends_move: bool,
    /// The type of each register that it defines, and the cell with its value if it is a constant.
    pub(in crate::rewrite) regs: ArrayVec<(Type, Option<Cell>), MAX_MADE>,
    /// The last defines the root's result, and each of the others is read by a later one.
    pub(in crate::rewrite) builds: ArrayVec<Build, MAX_MADE>,
    /// The matched registers that those read. Without any builds, the one that replaces the root's result.
    pub(in crate::rewrite) reads: ArrayVec<Place, MAX_READS>,
}

#[derive(Debug)]
pub(in crate::rewrite) struct Build {
    pub(in crate::rewrite) opcode: Opcode,
    /// An index into [`Template::regs`].
    pub(in crate::rewrite) result: usize,
    pub(in crate::rewrite) inputs: ArrayVec<Input, { MAX_OPERANDS - 1 }>,
    pub(in crate::rewrite) flags: ArrayVec<FlagSource, 4>,
}

gisel_bytecode::branching_enum! {
#[derive(Clone, Copy, Debug)]
pub(in crate::rewrite) enum Input: u8 {
    /// An index into [`Template::reads`].
    Read(usize),
    /// An index into [`Template::regs`].
    Made(usize),
    /// The value of the constant that is being built.
    Value,
    Fixed(Operand),
}
}

/// Gives those of `flags` that a matched instruction has, or else all, if a cell is not 0.
#[derive(Clone, Copy, Debug)]
pub(in crate::rewrite) struct FlagSource {
    pub(in crate::rewrite) of: Option<Slot>,
    pub(in crate::rewrite) flags: Flags,
    pub(in crate::rewrite) when: Cell,
}

/// The operands whose types a rule's result depends on. `None` if it plainly can have no template.
pub(super) fn reads(leaf: &Leaf) -> Option<Reads> {
    let mut list = Reads::default();
    list.add(RESULT)?;
    for action in &*leaf.commit.template {
        match *action {
            Action::MakeTemp { ty: Some(ty), .. } | Action::MakeConstant { ty, .. } => {
                list.add_type(ty)?
            }
            Action::MakeType { ty: ref formula }
            | Action::AddFlags { when: Some(ref formula), .. } => {
                list.add_formula(formula)?;
            }
            Action::Build { .. }
            | Action::ReplaceReg { .. }
            | Action::AddFlags { .. }
            | Action::SpendMove => {}
            _ => return None,
        }
        for render in action.renders() {
            match *render {
                Render::Copy { at } => _ = list.add(at)?,
                Render::Int { ty, .. } => list.add_type(ty)?,
                Render::Value { ref value, .. } => list.add_formula(value)?,
                _ => {}
            }
        }
    }
    leaf.folds.is_empty().then_some(list)
}

struct Maker<'a> {
    template: Template,
    compiler: Compiler<'a>,
    operands: &'a Operands,
    types: ArrayVec<Type, MAX_MADE>,
    /// The index in [`Template::regs`] of each temporary.
    temps: ArrayVec<usize, MAX_MADE>,
    /// Whether the root's result has its replacement.
    is_complete: bool,
}

impl Template {
    /// `None` for a result that is not of this simple kind. The root of `cx` is one that the rule matches.
    pub(super) fn new(
        cx: &Rewrite<'_>,
        commit: &Commit,
        operands: &Operands,
        formulas: &mut Formulas,
    ) -> Option<Template> {
        // A constant that is changed in place could stay in the cache of constants.
        let is_constant = matches!(cx.opcode(cx.root()), Opcode::G_CONSTANT | Opcode::G_FCONSTANT);
        (cx.properties(cx.root()).is_pure() && !is_constant && !cx.opcode(cx.root()).is_phi())
            .then_some(())?;
        let (regs, builds, reads, types, temps) = Default::default();
        let template = Template { code: Code(0), spends_move: false, regs, builds, reads };
        let compiler = Compiler::new(formulas, cx, operands);
        let mut maker = Maker { template, compiler, operands, types, temps, is_complete: false };
        let made = commit.template.iter().try_for_each(|action| maker.action(action, commit));
        let template = Template { code: maker.compiler.finish(true)?, ..maker.template };

        let is_read = |(at, build): (usize, &Build)| {
            let mut inputs = template.builds[at + 1..].iter().flat_map(|later| &later.inputs);
            inputs.any(|input| matches!(*input, Input::Made(reg) if reg == build.result))
        };
        let is_tight = template.builds.iter().enumerate().rev().skip(1).all(is_read);
        made.filter(|()| maker.is_complete && is_tight).map(|()| template)
    }
}

impl<'a> Maker<'a> {
    fn action(&mut self, action: &'a Action, commit: &Commit) -> Option<()> {
        let is_last = self.is_complete;
        match *action {
            Action::AddFlags { ref of, flags, ref when } => {
                // The general planner tests the condition only if there are flags to add.
                let when = match when {
                    Some(formula) if formula.needs_analysis() => return None,
                    Some(formula) => self.compiler.test(formula)?,
                    None => Value::Known(1),
                };
                self.template.builds.last().filter(|it| it.opcode != Opcode::G_CONSTANT)?;
                self.add_flags(of, flags, when)
            }
            _ if is_last => None,
            Action::SpendMove => {
                self.template.spends_move = true;
                Some(())
            }
            Action::MakeType { ref ty } => {
                let ty = Type::from_key(self.word(ty)?)?;
                is_usual(ty).then(|| self.types.try_push(ty).ok())?
            }
            Action::MakeTemp { ty, .. } => self.add_temp(ty?).map(drop),
            Action::MakeConstant { ty, ref value } => {
                let result = self.add_temp(ty)?;
                self.constant(result, value)
            }
            Action::ReplaceReg { old: RESULT, ref new } => {
                self.is_complete = true;
                match (self.input(new)?, self.template.builds.last()) {
                    (Input::Read(_), None) => Some(()),
                    (Input::Made(reg), Some(last)) => (reg == last.result).then_some(()),
                    _ => None,
                }
            }
            Action::Build {
                opcode,
                defs: 1,
                ref operands,
                ref memory,
                ref flags_of,
                keep,
                set,
                ..
            } => {
                let (opcode, (result, inputs)) = (commit.resolve(opcode), operands.split_first()?);
                let result = match *result {
                    Render::Copy { at: RESULT } => {
                        self.is_complete = true;
                        self.add_reg(self.operands.ty(RESULT)?)?
                    }
                    Render::Temp { temp, .. } => *self.temps.get(usize::from(temp.0))?,
                    _ => return None,
                };
                match (opcode, inputs) {
                    _ if !memory.is_empty() || opcode.is_phi() || opcode == Opcode::G_FCONSTANT => {
                        return None;
                    }
                    (Opcode::G_CONSTANT, [value]) => self.constant(result, value)?,
                    _ if inputs.len() < MAX_OPERANDS => {
                        let inputs =
                            inputs.iter().map(|it| self.input(it)).collect::<Option<_>>()?;
                        self.template
                            .builds
                            .try_push(Build { opcode, result, inputs, flags: ArrayVec::new() })
                            .ok()?;
                    }
                    _ => return None,
                }
                self.add_flags(
                    flags_of,
                    if flags_of.is_empty() { Flags::NONE } else { keep },
                    Value::Known(1),
                )?;
                self.add_flags(&[], set, Value::Known(1))
            }
            _ => None,
        }
    }

    fn add_reg(&mut self, ty: Type) -> Option<usize> {
        self.template.regs.try_push((ty, None)).ok()?;
        Some(self.template.regs.len() - 1)
    }

    fn add_temp(&mut self, ty: TypeRef) -> Option<usize> {
        let reg = self.add_reg(match ty {
            TypeRef::Made { ty } => *self.types.get(usize::from(ty.0))?,
            _ => self.operands.resolve(ty)?,
        })?;
        self.temps.push(reg);
        Some(reg)
    }

    fn add_flags(&mut self, of: &[Slot], flags: Flags, when: Value) -> Option<()> {
        if flags.is_empty() || when == Value::Known(0) {
            return Some(());
        }
        let source = FlagSource { of: of.first().copied(), flags, when: self.compiler.cell(when) };
        self.template.builds.last_mut().filter(|_| of.len() <= 1)?.flags.try_push(source).ok()
    }

    /// The value of a formula that the types settle.
    fn word(&mut self, formula: &'a gisel_bytecode::Formula) -> Option<i64> {
        let Value::Known(value) = self.compiler.compute(formula)? else { return None };
        value.try_into().ok()
    }

    fn constant(&mut self, result: usize, value: &'a Render) -> Option<()> {
        let value = match *value {
            Render::Imm { value } | Render::Int { value, .. } => Value::Known(value.into()),
            Render::Value { form: Form::Int, ref value } => self.compiler.compute(value)?,
            _ => return None,
        };
        self.template.regs[result].1 = Some(self.compiler.cell(value));
        let (inputs, flags) = (ArrayVec::from_iter([Input::Value]), ArrayVec::new());
        self.template
            .builds
            .try_push(Build { opcode: Opcode::G_CONSTANT, result, inputs, flags })
            .ok()
    }

    fn input(&mut self, render: &'a Render) -> Option<Input> {
        Some(match *render {
            Render::Copy { at } => {
                self.operands.ty(at)?;
                if !self.template.reads.contains(&at) {
                    self.template.reads.push(at);
                }
                Input::Read(self.template.reads.iter().position(|&read| read == at)?)
            }
            Render::Temp { temp, sub: SubReg::NONE, flags: RegFlags::NONE } => {
                let reg = *self.temps.get(usize::from(temp.0))?;
                self.template.builds.iter().find(|build| build.result == reg)?;
                Input::Made(reg)
            }
            Render::Value { form, ref value } => {
                Input::Fixed(plain_operand(form, self.word(value)?)?)
            }
            Render::Imm { .. } | Render::Predicate { .. } => Input::Fixed(fixed_operand(render)?),
            _ => return None,
        })
    }
}
