//! Tests selection rules, hooks and all: the real selector runs on functions in which a rule fires, and
//! the evaluator runs each before and after, by the stated meanings of the target's instructions.

use crate::eval::{Settings, unknown_opcode};
use crate::refine::{Budget, compare};
use crate::witness::Witnesses;
use crate::{Checker, Counterexample, Error, Report};
use fastrand::Rng;
use gisel_bytecode::Meanings;
use gisel_ir::{Environment, Family, Inst, Ir, Legal, Operand, Standard, Type};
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
            let fewest = trials.iter().map(|(original, _)| illegalities(original)).min();
            trials.retain(|(original, _)| Some(illegalities(original)) == fewest);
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
fn illegalities(function: &Function) -> usize {
    let all = &function.target().description().legal;
    let of = |inst: Inst| {
        let opcode = function.opcode(inst);
        let explicit =
            Vec::from_iter(function.operands(inst).filter(|it: &Operand| !it.is_implicit()));
        let types = Standard::of(opcode)?.check(function, inst, &explicit).ok()?;
        let memory_bits = function.memory(inst, 0).map(|access| access.ty.bits());
        let forms = Vec::from_iter(all.iter().filter(|form| form.opcode == opcode));
        let is_listed = |index: usize| {
            let is_it = |ty: &Type| ty.shape_key() == types[index].shape_key();
            match forms[..] {
                [] => all.iter().any(|form| form.types.iter().any(is_it)),
                _ => forms.iter().any(|form| form.types.get(index).is_none_or(is_it)),
            }
        };
        let unlisted = (0..types.len()).filter(|&at| !types[at].is_none() && !is_listed(at));
        let lacks_form = match forms[..] {
            [] => opcode.family() == Family::Atomic && types[0].is_vector(),
            _ => !forms.iter().any(|it| has_form(it, &types, memory_bits)),
        };
        Some(unlisted.count() + usize::from(lacks_form))
    };
    function.insts().filter_map(of).sum()
}
