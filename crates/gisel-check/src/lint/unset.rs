//! Rules whose result reads a flag that the rule has not set.
//!
//! Selection keeps no physical register alive from one rule's result to the next, so a rule must
//! itself set each flag that it reads. Some registers, such as a stack pointer or a rounding mode,
//! hold a value throughout the function and are rightly read at any time. A description does not say
//! which those are, so we judge by how the table's rules use each register.

use super::{Finding, Kind};
use crate::catalog::{Catalog, Rule};
use gisel_bytecode::{Action, Check, Render, Slot};
use gisel_ir::{Domain, Family, Standard};
use gisel_vm::{Opcode, PhysReg, Properties, Target};
use rustc_hash::FxHashSet;

/// What a rule computes, as far as that tells which registers it may need.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    /// Arithmetic on scalar integers, or a branch. It depends on its operands alone.
    Integer,
    /// An address, a vector or an intrinsic, which may depend on the state of the machine.
    Special,
    Float,
    /// Memory is touched, or there is another effect.
    Effect,
}

/// An implicit read of a register that nothing before it in the rule sets.
struct Read<'a> {
    rule: &'a Rule,
    work: Work,
    opcode: Opcode,
    reg: PhysReg,
}

#[derive(Default)]
struct Survey<'a> {
    reads: Vec<Read<'a>>,
    /// The registers that a rule without effects overwrites in passing, or sets and then reads.
    flags: FxHashSet<PhysReg>,
}

pub(super) fn findings<'a>(catalog: &'a Catalog) -> Vec<Finding> {
    let (target, mut survey) = (catalog.table.target(), Survey::default());
    catalog.rules.iter().for_each(|rule| survey.add(rule, target));
    let of_floats = survey.reads.iter().filter(|read| read.work == Work::Float);
    let modes: FxHashSet<PhysReg> = of_floats.map(|read| read.reg).collect();
    let is_flag = |&&Read { work, reg, .. }: &&Read<'_>| {
        survey.flags.contains(&reg)
            || work == Work::Integer && !modes.contains(&reg) && !is_allocatable(reg, target)
    };
    // The variants of a pattern give one finding.
    let mut seen = FxHashSet::default();
    let is_new = |&&Read { rule: Rule { source, .. }, reg, .. }: &&Read<'a>| {
        seen.insert((&source.name, &source.location, reg))
    };
    let finding = |&Read { rule, opcode, reg, .. }: &Read<'_>| {
        let message = format!(
            "{} builds `{}`, which reads `${}`, and no earlier instruction of the rule sets that",
            rule.label(),
            target.opcode_name(opcode).unwrap_or_default(),
            target.reg_name(reg).unwrap_or_default()
        );
        Finding::about(Kind::Unset, rule, message, target.reg_name(reg).unwrap_or_default())
            .with_pattern(rule)
    };
    survey.reads.iter().filter(is_flag).filter(is_new).map(finding).collect()
}

impl<'a> Survey<'a> {
    fn add(&mut self, rule: &'a Rule, target: &Target) {
        // Such an intrinsic may be meant to save the state of the machine, flags and all.
        let opcode = Opcode::G_INTRINSIC_W_SIDE_EFFECTS;
        if rule.checks.contains(&Check::Opcode { inst: Slot::ROOT, opcode }) {
            return;
        }
        let (work, mut set) = (work(rule), Vec::new());
        for action in rule.commit.actions() {
            // A hook may set anything.
            if let Action::Custom { .. } = action {
                return;
            }
            let Some(opcode) = action.opcode() else { continue };
            let results = physical_results(&action);
            let Some(instr) = target.instr(opcode) else {
                set.extend(results);
                continue;
            };
            let (uses, defs) = (&instr.signature.implicit_uses, &instr.signature.implicit_defs);
            // What a call or a return reads is the business of the calling convention.
            let leaves = instr.properties.intersects(Properties::CALL.with(Properties::RETURN));
            for &reg in uses.iter().filter(|_| !leaves) {
                // A table does not say which registers are parts of others.
                let may_overlap =
                    |&other: &PhysReg| is_allocatable(reg, target) && is_allocatable(other, target);
                if set.contains(&reg) {
                    self.flags.extend((work != Work::Effect).then_some(reg));
                } else if !set.iter().any(may_overlap) {
                    let raises = instr.properties.contains(Properties::MAY_RAISE_FP_EXCEPTION);
                    let work = if raises { Work::Float } else { work };
                    self.reads.push(Read { rule, work, opcode, reg });
                }
            }
            if work != Work::Effect && !leaves && !instr.properties.contains(Properties::BRANCH) {
                self.flags.extend(defs.iter().filter(|reg| !uses.contains(reg)));
            }
            set.extend(defs);
            set.extend(results);
        }
    }
}

fn physical_results(action: &Action) -> Vec<PhysReg> {
    let Action::Build { defs, operands, .. } = action else { return Vec::new() };
    let physical = |result: &Render| match *result {
        Render::PhysReg { reg, .. } => Some(reg),
        _ => None,
    };
    operands.iter().take(usize::from(*defs)).filter_map(physical).collect()
}

fn is_allocatable(reg: PhysReg, target: &Target) -> bool {
    let classes = &target.description().classes;
    target.reg_class(reg).is_some_and(|class| classes[class.index()].allocatable)
}

fn work(rule: &Rule) -> Work {
    let of_check = |check: &Check| match *check {
        Check::Type { ty, .. } | Check::Shape { ty, .. } if ty.is_vector() => Work::Special,
        Check::Opcode { inst, opcode } => match Standard::of(opcode) {
            Some(Standard { properties, .. })
                if inst == Slot::ROOT
                    && !properties.is_pure()
                    && !properties.contains(Properties::BRANCH) =>
            {
                Work::Effect
            }
            Some(standard) => work_of_opcode(opcode, standard),
            None => Work::Special,
        },
        _ => Work::Integer,
    };
    rule.checks.iter().map(of_check).max().unwrap_or(Work::Integer)
}

fn work_of_opcode(opcode: Opcode, standard: &Standard) -> Work {
    let results = standard.results.fixed.len();
    let mut domains = (0..=results).map(|at| opcode.domain(results, at));
    match standard.family {
        Family::Address | Family::Intrinsic => Work::Special,
        _ if matches!(opcode, Opcode::G_BRJT | Opcode::G_VSCALE | Opcode::G_ADDRSPACE_CAST) => {
            Work::Special
        }
        family if family.has_floats() || domains.any(|it| it == Domain::Float) => Work::Float,
        _ => Work::Integer,
    }
}
