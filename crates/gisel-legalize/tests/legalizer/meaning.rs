//! Legal code does what the original did. `GISEL_SEEDS` asks for more random functions.

use crate::{Answers, TINY, WIDE, compile, legalizer};
use gisel_check::legalization::{Probe, random_form, usual_forms};
use gisel_combine::Helpers;
use gisel_legalize::{InstForm, Legalizer, Machine, Rewriter};
use gisel_vm::ir::{Booleans, Opcode as O, Target, Type};
use gisel_vm::{Table, bytecode::Meanings};
use std::{collections::BTreeMap, env, sync::Arc};

const PLAIN: Answers =
    Answers { is_big_endian: false, booleans: Booleans::ZeroOrOne, prefers_sext: false };

fn target_of(legalizer: &Legalizer) -> (Arc<Target>, Type) {
    let target = legalizer.machine().target();
    (Arc::new(target.clone()), Type::pointer(0, target.pointer_bits()))
}

/// Checks each probe, and fails with the shortest failure and a line for each opcode that has any.
fn check_all(
    (legalizer, meanings): (&Legalizer, &Meanings),
    inputs: u32,
    probes: impl Iterator<Item = (Vec<InstForm>, Probe)>,
) {
    let (mut failures, mut tried, mut compared) = (BTreeMap::<_, (String, String)>::new(), 0, 0);
    for (seed, (forms, probe)) in (0..).zip(probes) {
        tried += 1;
        match probe.check(legalizer, meanings, inputs, seed) {
            Ok(count) => compared += u32::from(count > 0),
            Err(failure) => {
                let (title, text) = (
                    Vec::from_iter(forms.iter().map(|it| it.to_string())).join("; "),
                    failure.to_string(),
                );
                let key = Vec::from_iter(forms.iter().map(|it| it.opcode));
                let known = failures.entry(key).or_insert((title.clone(), text.clone()));
                if text.len() < known.1.len() {
                    *known = (title, text);
                }
            }
        }
    }
    let lines = failures
        .values()
        .map(|(title, text)| format!("{title}: {:.200}\n", text.lines().next().unwrap()));
    let shortest =
        failures.values().map(|it| &it.1).filter(|it| it.contains('\n')).min_by_key(|it| it.len());
    assert!(failures.is_empty(), "{}{}", String::from_iter(lines), shortest.map_or("", |it| it));
    assert!(4 * compared > 3 * tried, "only {compared} of {tried} probes were compared");
}

/// Functions of one to three instructions.
fn check_random(legalizer: &Legalizer, meanings: &Meanings, seeds: u64) {
    let seeds = env::var("GISEL_SEEDS").map_or(seeds, |it| it.parse().unwrap());
    let (target, pointer) = target_of(legalizer);
    let probe = |seed: u64| {
        let count = [1, 1, 2, 3][seed as usize % 4];
        let forms = Vec::from_iter((0..count).filter_map(|at| random_form(pointer, 4 * seed + at)));
        Some((forms.clone(), Probe::varied(&forms, &target, seed)?))
    };
    check_all((legalizer, meanings), 4, (0..seeds).filter_map(probe));
}

/// One in `stride` of the usual forms.
fn check_usual(legalizer: &Legalizer, stride: usize) {
    let stride = if env::var_os("GISEL_SEEDS").is_some() { 1 } else { stride };
    let (target, pointer) = target_of(legalizer);
    let forms = usual_forms(pointer).into_iter().step_by(stride);
    check_all(
        (legalizer, &Meanings::default()),
        4,
        forms.filter_map(|form| Some((vec![form], Probe::of(&form, &target)?))),
    );
}

#[test]
fn usual_forms_on_the_tiny_machine() {
    check_usual(&legalizer(&compile(&TINY), &[], Answers::default()), 7);
}

#[test]
fn usual_forms_on_the_wide_machine() {
    check_usual(&legalizer(&compile(&WIDE), &["bits"], PLAIN), 7);
}

#[test]
fn conversions_of_integers_that_no_library_takes() {
    let legalizer = legalizer(&compile(&TINY), &[], PLAIN);
    let (target, mut forms) = (target_of(&legalizer).0, Vec::new());
    for integer in [65, 128, 200].map(Type::scalar) {
        for float in [16, 32, 64, 128].map(Type::scalar) {
            forms.extend([O::G_FPTOSI, O::G_FPTOUI].map(|it| InstForm::new(it, &[integer, float])));
            forms.extend([O::G_SITOFP, O::G_UITOFP].map(|it| InstForm::new(it, &[float, integer])));
        }
    }
    let probes = forms.into_iter().map(|form| (vec![form], Probe::of(&form, &target).unwrap()));
    check_all((&legalizer, &Meanings::default()), 40, probes);
}

#[test]
fn random_functions_on_the_tiny_machine() {
    check_random(&legalizer(&compile(&TINY), &[], PLAIN), &Meanings::default(), 100);
}

#[test]
fn random_functions_on_the_wide_machine() {
    let answers = Answers { prefers_sext: true, ..PLAIN };
    check_random(&legalizer(&compile(&WIDE), &["bits"], answers), &Meanings::default(), 150);
}

#[test]
fn random_functions_on_a_big_endian_machine_with_masks_for_booleans() {
    let answers = Answers { is_big_endian: true, booleans: Booleans::ZeroOrAllOnes, ..PLAIN };
    check_random(&legalizer(&compile(&WIDE), &[], answers), &Meanings::default(), 150);
}

/// `tables` are a target's selection rules, its own rules for legalization, and its meanings.
fn check_bundled(tables: [&'static [u8]; 3]) {
    let [select, own, meanings] = tables.map(|bytes| Table::from_bytes(bytes).unwrap());
    let (target, library) = (select.target(), Table::from_bytes(gisel_tables::LEGALIZE).unwrap());
    let features = gisel_targets::subtarget::baseline_features(target);
    let machine =
        || Machine::new(target, &features).lowering(gisel_targets::lowering(target, &features));
    let own = Rewriter::new(&own, machine(), Box::new(Helpers::library()), &|_| true).unwrap();
    let legalizer = Legalizer::new(&library, machine()).unwrap().with_rules(own);
    check_random(&legalizer, &meanings.sources().unwrap().unwrap().meanings, 150);
}

#[test]
fn random_functions_on_risc_v() {
    check_bundled([
        gisel_tables::RISCV64,
        gisel_tables::RISCV64_LOWERING,
        gisel_tables::RISCV_MEANINGS,
    ]);
}

#[test]
fn random_functions_on_32_bit_risc_v() {
    check_bundled([
        gisel_tables::RISCV32,
        gisel_tables::RISCV32_LOWERING,
        gisel_tables::RISCV_MEANINGS,
    ]);
}

#[test]
fn random_functions_on_aarch64() {
    check_bundled([
        gisel_tables::AARCH64,
        gisel_tables::AARCH64_LOWERING,
        gisel_tables::AARCH64_MEANINGS,
    ]);
}

#[test]
fn random_functions_on_x86_64() {
    check_bundled([
        gisel_tables::X86_64,
        gisel_tables::X86_64_LOWERING,
        gisel_tables::X86_64_MEANINGS,
    ]);
}
