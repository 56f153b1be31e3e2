//! Checks that the instructions that a rule builds are well formed, whichever way it was written.
//!
//! Three things are checked: that each operand is of the kind that its opcode takes, that each
//! value is as wide as the class that it is put in, and that no part of a register is written
//! twice. Only what is certain counts. The kind of what a hook yields is checked when it runs.

mod matched;
mod parts;
mod widths;

use crate::model::{Mode, Model};
use crate::rule::Rule;
use gisel_bytecode::{Action, Place, Render};
use gisel_ir::{Class, DefaultClass, Opcode, OperandKind, Properties, RegFlags, Standard, SubReg};
use gisel_tablegen::Error;
use rustc_hash::FxHashMap;

/// What is wrong with one operand that a rule builds.
pub(crate) struct Defect {
    /// Which action of the rule, and which of its renders.
    pub action: usize,
    pub render: usize,
    pub cause: Flaw,
}

/// Why an operand is wrong. Each holds the rest of a sentence that starts with the operand.
pub(crate) enum Flaw {
    Kind(String),
    Class(String),
    Overlap(String),
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Flaw::Kind(text) | Flaw::Class(text) | Flaw::Overlap(text)) = self;
        f.write_str(text)
    }
}

/// Checks the rules of one target.
pub(crate) struct Checker {
    default_classes: Vec<DefaultClass>,
    overlaps: FxHashMap<(SubReg, SubReg), bool>,
}

/// One rule, up to the action that is being checked.
struct Inspection<'r, 'a> {
    model: &'r Model<'a>,
    checker: &'r mut Checker,
    mode: Mode,
    rule: &'r Rule,
    /// The classes that the match names, of which it tests only the banks.
    stated: &'r [(Place, Class)],
    earlier: &'r [Action],
}

/// A render's index, and what is wrong with it.
type Finding = (usize, Flaw);

impl Checker {
    pub(crate) fn new(model: &Model<'_>) -> Result<Checker, Error> {
        Ok(Checker { default_classes: model.default_classes()?, overlaps: FxHashMap::default() })
    }

    /// Finds the first defect in the `Build` actions of `rule`.
    ///
    /// The width of a class may depend on the hardware mode, and a rule's predicates may rule out
    /// `mode`. So a rule passes if it is well formed in any mode.
    pub(crate) fn check(
        &mut self,
        model: &Model<'_>,
        mode: Mode,
        rule: &Rule,
        stated: &[(Place, Class)],
    ) -> Result<(), Defect> {
        self.check_in(model, mode, rule, stated).or_else(|defect| {
            let passes = |other| self.check_in(model, other, rule, stated).is_ok();
            model.modes.all().any(passes).then_some(()).ok_or(defect)
        })
    }

    fn check_in(
        &mut self,
        model: &Model<'_>,
        mode: Mode,
        rule: &Rule,
        stated: &[(Place, Class)],
    ) -> Result<(), Defect> {
        for (action, step) in rule.actions.iter().enumerate() {
            let earlier = &rule.actions[..action];
            let mut inspection = Inspection { model, checker: self, mode, rule, stated, earlier };
            let found = match *step {
                Action::Build { opcode, defs, ref operands, .. } => {
                    inspection.instruction(opcode, defs.into(), operands)
                }
                Action::ReplaceReg { ref new, .. } => inspection
                    .kind(new, OperandKind::Register, || "`GIReplaceReg`".into())
                    .map_err(|cause| (0, Flaw::Kind(cause))),
                _ => Ok(()),
            };
            found.map_err(|(render, cause)| Defect { action, render, cause })?;
        }
        Ok(())
    }
}

impl Inspection<'_, '_> {
    fn instruction(
        &mut self,
        opcode: Opcode,
        defs: usize,
        renders: &[Render],
    ) -> Result<(), Finding> {
        let model = self.model;
        let Some(instr) = model.instrs.get(opcode) else { return Ok(()) };
        let described = Some(&instr.operands).filter(|_| opcode >= Opcode::FIRST_TARGET);
        let count = described.filter(|it| !it.variadic).map(|it| it.flat.len());
        for (at, index) in operand_indices(renders, count) {
            let operand = described.and_then(|operands| operands.flat.get(index));
            let place = || match operand.filter(|operand| !operand.name.is_empty()) {
                Some(operand) => format!("operand `${}` of `{}`", operand.name, instr.record),
                None => format!("operand {index} of `{}`", instr.record),
            };
            let kind = operand.map_or(Standard::operand_kind(opcode, defs, index), |it| it.kind);
            self.kind(&renders[at], kind, place).map_err(|cause| (at, Flaw::Kind(cause)))?;
            if !instr.properties.contains(Properties::GENERIC) {
                let class = operand.and_then(|it| model.classes.of(it.record, self.mode));
                self.width(&renders[at], class, place).map_err(|cause| (at, Flaw::Class(cause)))?;
            }
        }
        self.parts(opcode, renders)
    }

    fn kind(
        &self,
        render: &Render,
        wanted: OperandKind,
        place: impl Fn() -> String,
    ) -> Result<(), String> {
        if wanted == OperandKind::Any {
            return Ok(());
        }
        let given = match *render {
            Render::Copy { at }
            | Render::CopyRemaining { at }
            | Render::List { at }
            | Render::Nth { at, .. } => matched::kind(self.rule, at),
            Render::CopySubReg { .. }
            | Render::CopyOrZero { .. }
            | Render::PhysReg { .. }
            | Render::Temp { .. } => OperandKind::Register,
            Render::Complex { .. } | Render::ComplexOperand { .. } | Render::Custom { .. } => {
                OperandKind::Any
            }
            Render::ConstantAsImm { .. }
            | Render::CopyWithFlags { .. }
            | Render::Imm { .. }
            | Render::Int { .. }
            | Render::Predicate { .. }
            | Render::Intrinsic { .. }
            | Render::SubRegIndex { .. }
            | Render::Value { .. }
            | Render::Expr { .. } => OperandKind::Immediate,
        };
        match (given, wanted) {
            (OperandKind::Register, OperandKind::Immediate) => Err(format!(
                "is a register, and {} takes an immediate; match a constant, or use another instruction",
                place()
            )),
            (OperandKind::Immediate, OperandKind::Register) => Err(format!(
                "is no register, and {} takes one; put it in a register with another instruction",
                place()
            )),
            _ => Ok(()),
        }
    }
}

/// Pairs the index of each render with that of its machine operand, where that is known.
///
/// A hook may yield several operands. What follows the last hook is counted from the end, if the
/// instruction has a fixed `count` of operands.
fn operand_indices(
    renders: &[Render],
    count: Option<usize>,
) -> impl Iterator<Item = (usize, usize)> {
    let is_implicit = |render: &&Render| matches!(render, Render::PhysReg { flags, .. } if flags.contains(RegFlags::IMPLICIT));
    let renders = &renders[..renders.len() - renders.iter().rev().take_while(is_implicit).count()];
    let is_hook =
        |render: &Render| matches!(render, Render::Complex { .. } | Render::Custom { .. });
    let (first, last) = (renders.iter().position(is_hook), renders.iter().rposition(is_hook));
    (0..renders.len()).filter_map(move |at| match () {
        _ if first.is_none_or(|first| at < first) => Some((at, at)),
        _ if Some(at) > last => Some((at, count?.checked_sub(renders.len() - at)?)),
        _ => None,
    })
}
