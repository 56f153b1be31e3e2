//! Whether legalization and selection meet: each legal form has a rule, and each other form a way to
//! become legal.

use super::{Finding, Kind};
use crate::catalog::Catalog;
use crate::legalization::{Probe, usual_forms};
use gisel_bytecode::{Check, Location, Place, Slot};
use gisel_ir::{Family, FormDetail, InstForm, LegalizeAction, Standard, Target, Type};
use gisel_legalize::{LegalizeError, Legalizer, Scratch};
use std::{collections::BTreeMap, sync::Arc};

/// Whether the target lists all that is legal, and not only what a combine may make. No combine makes
/// a `G_BR` of its own, and no function can do without one.
pub fn lists_all_forms(target: &Target) -> bool {
    target.lists_all_forms()
}

/// The records have no place in a table, so a finding is about the whole target.
fn finding(kind: Kind, target: &Target, message: String, identity: &str) -> Finding {
    let mut location = Location::default();
    location.file = target.name().into();
    Finding::new(kind, location, message, identity)
}

/// Whether `check` lets a root of this form pass, as far as the form shows.
fn admits(check: &Check, form: &InstForm) -> bool {
    let ty = |at: Place| {
        let standard = Standard::of(form.opcode).filter(|_| at.inst == Slot::ROOT)?;
        let index = standard.leading_operands().nth(at.operand.into())?.type_index()?;
        form.types().get(index).copied()
    };
    match (check, form.detail) {
        (&Check::Type { at, ty: wanted }, _) => ty(at).is_none_or(|it| it.key() == wanted.key()),
        (&Check::Shape { at, ty: wanted }, _) => {
            ty(at).is_none_or(|it| it.shape_key() == wanted.shape_key())
        }
        (&Check::Pointer { at, .. }, _) => ty(at).is_none_or(|it| it.is_pointer()),
        (
            &Check::MemorySize { inst: Slot::ROOT, bits: wanted },
            FormDetail::Access { bits, .. },
        ) => bits == wanted,
        (&Check::Predicate { at, predicate }, FormDetail::Predicate(own)) => {
            at.inst != Slot::ROOT || own == predicate
        }
        (&Check::Literal { at, value }, FormDetail::Immediate(own)) => {
            at.inst != Slot::ROOT || own == value
        }
        _ => true,
    }
}

/// The legal forms that no rule can match, with any features and any operands.
pub(super) fn unselected(catalog: &Catalog) -> Vec<Finding> {
    let (target, mut findings) = (catalog.table.target(), Vec::new());
    let description = target.description();
    for (place, legal) in (0..).zip(&description.legal).filter(|_| lists_all_forms(target)) {
        let limits = description.legal_limits.iter().find(|it| it.0 == place).map(|it| &it.1);
        let predicates =
            limits.iter().flat_map(|it| &it.predicates).map(|&it| FormDetail::Predicate(it));
        let immediates =
            limits.iter().flat_map(|it| &it.immediates).map(|&it| FormDetail::Immediate(it));
        let mut details = Vec::from_iter(predicates.chain(immediates));
        details.extend(match legal.memory_bits {
            0 => details.is_empty().then_some(FormDetail::None),
            bits => Some(FormDetail::Access { bits, is_aligned: true, is_atomic: false }),
        });
        let types = Vec::from_iter(legal.types.iter().map(|ty| ty.plain()));
        for form in details
            .into_iter()
            .map(|detail| InstForm { detail, ..InstForm::new(legal.opcode, &types) })
        {
            let is_custom = description.form_actions.iter().any(|it| {
                it.action == LegalizeAction::Custom
                    && it.opcode == form.opcode
                    && form.starts_with(&it.types)
            });
            let mut rules = catalog.of_root(form.opcode);
            let needs_rule =
                !is_custom && !matches!(form.opcode.family(), Family::Phi | Family::Hint);
            if needs_rule && !rules.any(|rule| rule.checks.iter().all(|check| admits(check, &form)))
            {
                let message = format!("`{form}` is legal, but no rule selects it");
                findings.push(finding(Kind::Unselected, target, message, &form.to_string()));
            }
        }
    }
    findings.sort();
    findings.dedup();
    findings
}

/// Legalizes each of the [usual forms](usual_forms), and gives a finding for each opcode at which that
/// ends, and for each loop. There are none for a target that does not call `G_BR` legal, as its
/// records are then only for the combiner.
pub fn closure(legalizer: &Legalizer) -> Vec<Finding> {
    let target = Arc::new(legalizer.machine().target().clone());
    let forms =
        lists_all_forms(&target).then(|| usual_forms(Type::pointer(0, target.pointer_bits())));
    let (mut scratch, mut failures) = (Scratch::new(), BTreeMap::<_, Vec<_>>::new());
    for form in forms.into_iter().flatten() {
        let Some(probe) = Probe::of(&form, &target) else { continue };
        let Err(error) = legalizer.legalize(&mut probe.into_function(), &mut scratch) else {
            continue;
        };
        let cause = match &error {
            LegalizeError::Stuck { form, .. } => (Kind::Illegal, Some(form.opcode)),
            LegalizeError::Loop { steps, .. } => {
                (Kind::Cycle, steps.iter().map(|it| it.0.opcode).min())
            }
            _ => (Kind::Illegal, None),
        };
        failures.entry(cause).or_default().push((form, error));
    }
    let report = |((kind, opcode), failures): (_, Vec<(InstForm, LegalizeError)>)| {
        let message = format!(
            "{} cannot become legal: {}",
            crate::plural(failures.len(), "form"),
            failures[0].1
        );
        let mut finding = finding(kind, &target, message, &format!("{opcode:?}"));
        let remark = |(form, error): &(InstForm, _)| match error {
            LegalizeError::Stuck { form: last, .. } if last != form => {
                format!("`{form}`, which leads to `{last}`")
            }
            _ => format!("`{form}`"),
        };
        finding.related =
            failures.iter().map(|it| (finding.location.clone(), remark(it))).collect();
        finding
    };
    failures.into_iter().map(report).collect()
}
