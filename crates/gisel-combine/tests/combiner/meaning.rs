//! Every rule keeps the meaning of its cases, of their mutants, and of functions made from its
//! pattern. docs/checking.md says how that is judged.
//!
//! | variable | meaning |
//! |---|---|
//! | GISEL_RULES | only the rules whose name, or whose cases' file, contains one of these words |
//! | GISEL_EFFORT | that many times the functions |
//! | GISEL_SEED | other functions and inputs |

use crate::cases::{BUNDLED, Case, Rules};
use crate::library::{FILES, LLVM};
use gisel_check::{Checker, Error, Report};
use gisel_combine::{Combiner, Helpers};
use std::collections::BTreeSet;
use std::env;

fn number(variable: &str) -> Option<u32> {
    env::var(variable).ok().map(|text| text.parse().expect(variable))
}

fn checker(functions: usize) -> Checker {
    let functions = functions as u32 * number("GISEL_EFFORT").unwrap_or(1);
    Checker::new().functions(functions).inputs(16).seed(number("GISEL_SEED").unwrap_or(0).into())
}

/// The name and the cases of each rule that is asked for.
fn chosen(rules: &Rules) -> Vec<(&str, Vec<&'static Case>)> {
    let words = env::var("GISEL_RULES").unwrap_or_default();
    let is_asked = |text: &str| words.split(',').any(|word| text.contains(word));
    let names: BTreeSet<_> = rules.names.iter().map(String::as_str).collect();
    let with_cases = |name| {
        let files = FILES.iter().filter(|(path, _)| {
            is_asked(name) || is_asked(path.file_stem().unwrap().to_str().unwrap())
        });
        let cases: Vec<_> =
            files.flat_map(|(_, cases)| cases).filter(|case| case.is_for(name)).collect();
        (is_asked(name) || !cases.is_empty()).then_some((name, cases))
    };
    names.into_iter().filter_map(with_cases).collect()
}

fn check(rules: &Rules, unsound: &[&str]) {
    let mut faults = Vec::new();
    for (name, cases) in chosen(rules).into_iter().filter(|(name, _)| !unsound.contains(name)) {
        let mut reports: Vec<(&str, Report)> = Vec::new();
        match checker(12).rule(&rules.table, name, &Helpers::library, &[]) {
            Err(Error::Unbound(_)) => continue,
            report => reports.push((name, report.unwrap())),
        }
        for case in &cases {
            let only = |rule: gisel_vm::RuleId| rules.names[rule.index()] == name;
            let combiner =
                Combiner::with_rules(&rules.table, case.machine(), Helpers::library(), only);
            let report =
                checker(30_usize.div_ceil(cases.len())).example(&combiner.unwrap(), &case.function);
            reports.push((case.name(), report));
        }
        let total = |part: fn(&Report) -> u64| reports.iter().map(|it| part(&it.1)).sum::<u64>();
        let (fired, exhausted) = (total(|it| it.fired.into()), total(|it| it.exhausted.into()));
        let (inputs, undecided) = (total(|it| it.inputs), total(|it| it.undecided));
        println!(
            "{name}: {fired} functions, {exhausted} exhausted, {inputs} inputs, {undecided} undecided"
        );
        let wrong =
            reports.iter().find_map(|(from, report)| Some((from, report.counterexample.as_ref()?)));
        faults.extend(
            wrong.map(|(from, counterexample)| format!("{from} is wrong:\n{counterexample}")),
        );
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn bundled_rules_refine() {
    check(&BUNDLED, &[]);
}

#[test]
fn rules_of_llvm_refine() {
    // The patterns of the first three skip an operation with `nsz`, and no helper of ours has a say
    // in that. The fourth takes a pointer that is cast from a narrower undef for undef, and the last
    // uncovers the poison that was in memory before the store.
    let unsound = [
        "idempotent_prop",
        "fneg_fneg_fold",
        "fptrunc_fpext_fold",
        "unary_undef_to_undef",
        "erase_undef_store",
    ];
    LLVM.iter().for_each(|rules| check(rules, &unsound));
}
