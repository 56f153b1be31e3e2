//! Tests selection rules, hooks and all: the real selector runs on functions in which a rule fires, and
//! the evaluator runs each before and after, by the stated meanings of the target's instructions.

use crate::eval::{Settings, unknown_opcode};
use crate::refine::{Budget, compare};
use crate::witness::Witnesses;
use crate::{Checker, Counterexample, Error, Report};
use fastrand::Rng;
use gisel_bytecode::Meanings;
use gisel_ir::{Environment, Family, Ir, Legal, Opcode, Operand, Query, Standard, Type};
use gisel_mir::Function;
use gisel_vm::{Hooks, RuleId};

impl Checker {
    /// Checks the variants of one selection rule, which are among those of `witnesses`.
    pub fn selection_rule<K: Hooks<Function>>(
        &self,
        witnesses: &mut Witnesses<'_, K>,
        variants: &[RuleId],
        meanings: &Meanings,
    ) -> Result<Report, Error> {
        let (mut report, mut obstacle) = (Report::default(), None);
        let samples = u64::from(self.inputs);
        let budget = Budget { every: 5 * samples, samples, steps: 200 * samples.max(32) };
        let wanted = self.functions.div_ceil(variants.len().max(1) as u32);
        for &rule in variants {
            if let Some(hook) = witnesses.unbound_hook(rule) {
                return Err(Error::Unbound(hook.into()));
            }
            let mut trials = witnesses.selections(rule, wanted, self.seed);
            // A rule that leaves a type open need not be right at one that the legalizer removes.
            let named = witnesses.named_types(rule);
            trials.retain(|(original, _)| illegalities(original, &named).is_some());
            let fewest = trials.iter().filter_map(|it| illegalities(&it.0, &named)).min();
            trials.retain(|(original, _)| illegalities(original, &named) == fewest);
            let rng = &mut Rng::with_seed(self.seed ^ u64::from(rule.0));
            for (original, rewritten) in trials {
                report.fired += 1;
                let unknown = [&original, &rewritten].map(|it| unknown_opcode(it, meanings));
                if let [Some(name), _] | [_, Some(name)] = unknown {
                    obstacle.get_or_insert_with(|| Error::NoMeaning(name.into()));
                    continue;
                }
                let big_endian = original.platform().is_some_and(|it| it.big_endian);
                let settings = Settings { big_endian, trace: false, ..Settings::default() };
                let found = compare(&original, &rewritten, settings, Some(meanings), budget, rng);
                report.inputs += found.agreed;
                report.undecided += found.undecided;
                report.sampled += u32::from(found.agreed > 0);
                if let Some((cause, options)) = found.fault {
                    let (rule, rewritten) = (Some(rule), Some(rewritten));
                    report.counterexample =
                        Some(Counterexample { rule, cause, original, rewritten, options });
                    return Ok(report);
                }
            }
        }
        obstacle.filter(|_| report.sampled == 0).map_or(Ok(report), Err)
    }
}

/// Whether a form has these types, by type index, and this width of access. A pointer passes for an
/// integer, as in most selection rules.
fn has_form(form: &Legal, types: &[Type], memory_bits: Option<u64>) -> bool {
    form.types.iter().zip(types).all(|(legal, ty)| legal.shape_key() == ty.shape_key())
        && (form.memory_bits == 0
            || memory_bits.is_none_or(|bits| bits == u64::from(form.memory_bits)))
}

/// How far the instructions are from legal forms: one for each that has none, and one for each type
/// that no form of its opcode has. Where an opcode has none listed, those of all others count.
///
/// `None` if no legalizer makes the function: the forms of an opcode lack a type that the rule has not
/// `named`, or a jump by a table is given another address.
fn illegalities(function: &Function, named: &[Type]) -> Option<usize> {
    let (all, mut count) = (&function.target().description().legal, 0);
    for inst in function.insts() {
        let opcode = function.opcode(inst);
        if opcode == Opcode::G_BRJT {
            let table = function.def(function.reg(inst, 0)?)?;
            (function.opcode(table) == Opcode::G_JUMP_TABLE).then_some(())?;
        }
        let explicit =
            Vec::from_iter(function.operands(inst).filter(|it: &Operand| !it.is_implicit()));
        let types = Standard::of(opcode).and_then(|it| it.check(function, inst, &explicit).ok());
        let Some(types) = types else { continue };
        let forms = Vec::from_iter(all.iter().filter(|form| form.opcode == opcode));
        for (index, ty) in types.iter().enumerate().filter(|it| !it.1.is_none()) {
            let is_it = |other: &Type| other.shape_key() == ty.shape_key();
            if forms.is_empty() {
                count += usize::from(!all.iter().any(|form| form.types.iter().any(is_it)));
            } else if !forms.iter().any(|form| form.types.get(index).is_none_or(is_it)) {
                count += named.iter().any(is_it).then_some(1)?;
            }
        }
        let memory_bits = function.memory(inst, 0).map(|access| access.ty.bits());
        count += usize::from(match forms[..] {
            [] => opcode.family() == Family::Atomic && types[0].is_vector(),
            _ => !forms.iter().any(|it| has_form(it, &types, memory_bits)),
        });
    }
    Some(count)
}
