//! File tests of the bundled rules, and of the helpers under LLVM's rules.
//!
//! Each function of `combines/TOPIC.mir` is combined by the rule that it names, alone, and compared
//! with `TOPIC.combined`. GISEL_BLESS=1 rewrites those files.

use crate::cases::{BUNDLED, Case, Rules, body, cases, listing};
use gisel_combine::{Combiner, Helpers, Scratch};
use gisel_compiler::{Options, compile_file, compile_text};
use gisel_vm::Bind;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};
use std::{process::Command, sync::Arc};

pub(crate) static FILES: LazyLock<Vec<(PathBuf, Vec<Case>)>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/combines");
    let paths: BTreeSet<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    let inputs = paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == "mir"));
    inputs.map(|path| (path.clone(), cases(&fs::read_to_string(path).unwrap()))).collect()
});

/// `all_combines` of LLVM 22.
pub(crate) static LLVM: LazyLock<Option<Rules>> = LazyLock::new(|| {
    let include = Command::new("llvm-config-22").arg("--includedir").output().ok();
    let include =
        include.map(|output| PathBuf::from(String::from_utf8(output.stdout).unwrap().trim()));
    let Some(include) = include.filter(|dir| dir.join("llvm/Target/Target.td").exists()) else {
        assert!(env::var_os("CI").is_none(), "CI needs llvm-22-dev");
        println!("skipped: needs llvm-22-dev");
        return None;
    };
    let text = "include \"llvm/Target/Target.td\"\ninclude \"llvm/Target/GlobalISel/Combine.td\"\n";
    let options = Options::new().include_dir(include).combiner("all_combines");
    Some(Rules::new(compile_text("llvm.td", text, &options).unwrap().table))
});

fn all_cases() -> impl Iterator<Item = &'static Case> {
    FILES.iter().flat_map(|(_, cases)| cases)
}

#[test]
fn each_rule_gives_what_is_expected() {
    let mut faults = Vec::new();
    for (path, cases) in &*FILES {
        let mut text = String::new();
        for case in cases {
            assert!(
                BUNDLED.names.iter().any(|name| name == case.rule()),
                "no rule {}",
                case.name()
            );
            let outcome = case.combine(&BUNDLED, Some(case.rule()));
            match (case.has("not"), outcome.fired.is_empty()) {
                (true, true) => {}
                (true, false) => {
                    faults.push(format!("{} fires:\n{}", case.name(), listing(&outcome.function)))
                }
                (false, true) => {
                    faults.push(format!("{} does not fire: {:?}", case.name(), outcome.rejections))
                }
                (false, false) => {
                    text += &format!("{}:\n{}", case.name(), listing(&outcome.function))
                }
            }
        }
        let path = path.with_extension("combined");
        if env::var_os("GISEL_BLESS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        let expected = fs::read_to_string(&path).unwrap_or_default();
        if text != expected {
            let same = text.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
            let ours = text.lines().nth(same).unwrap_or("nothing");
            faults.push(format!("{}:{}: got {ours}", path.display(), same + 1));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_bundled_rule_is_bound_and_has_a_case() {
    let helpers = Helpers::library();
    let unbound: Vec<_> =
        BUNDLED.table.hooks().iter().filter(|it| helpers.bind(it).is_none()).collect();
    assert!(unbound.is_empty(), "{unbound:?}");
    let tested: BTreeSet<_> = all_cases().filter(|case| !case.has("not")).map(Case::rule).collect();
    let untested: BTreeSet<_> =
        BUNDLED.names.iter().filter(|name| !tested.contains(name.as_str())).collect();
    assert!(untested.is_empty(), "no case fires {untested:?}");
}

#[test]
fn the_manual_marks_the_rules_that_call_rust() {
    let mut calling = BTreeSet::new();
    BUNDLED.table.for_each_rule(|rule| {
        calling.extend(rule.hooks().map(|_| BUNDLED.names[rule.id().index()].as_str()));
    });
    let mut parts: Vec<_> = include_str!("../../../../docs/combines.md").split("` †").collect();
    parts.pop();
    let marked: BTreeSet<_> = parts.iter().filter_map(|it| it.rsplit('`').next()).collect();
    assert_eq!(marked, calling);
    let all: BTreeSet<_> = BUNDLED.names.iter().collect();
    assert!(calling.len() * 5 <= all.len(), "{} of {}", calling.len(), all.len());
}

#[test]
fn all_rules_together_come_to_an_end() {
    for rules in [Some(&*BUNDLED), LLVM.as_ref()].into_iter().flatten() {
        for case in all_cases() {
            let function = case.combine(rules, None).function;
            let again = Case { function }.combine(rules, None);
            let names: Vec<_> = again.fired.iter().map(|rule| &rules.names[rule.index()]).collect();
            assert!(names.is_empty(), "{}: a second run fires {names:?}", case.name());
        }
    }
}

/// A plain table gets no automaton, and an observed run follows no routine.
#[test]
fn the_automaton_and_the_tree_change_no_result() {
    let tables = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tables");
    let options = Options::new().include_dir(tables.join("combine")).combiner("Combiner");
    let plain = compile_file(tables.join("combine/combine.td"), &options.optimize(false));
    let plain = Rules::new(plain.unwrap().table);
    let mut scratch = Scratch::new();
    for case in all_cases() {
        let mut function = case.function.clone();
        case.combiner(&BUNDLED, None).combine(&mut function, &mut scratch).unwrap();
        let expected = case.combine(&plain, None).function;
        assert_eq!(listing(&function), listing(&expected), "{}", case.name());
    }
    // A function for each variant of each rule, and so for each formula and each kind of list.
    let (target, mut compared) = (Arc::new(BUNDLED.table.target().clone()), 0);
    let pair = |machine: usize| {
        [&BUNDLED.table, &plain.table].map(|table| {
            let machine = gisel_check::machines(&target).remove(machine);
            Combiner::new(table, machine, Helpers::library()).unwrap()
        })
    };
    let pairs: Vec<_> = (0..gisel_check::machines(&target).len()).map(pair).collect();
    let mut caches = [scratch, Scratch::with_cache_capacity(4)];
    for (seed, pattern) in (0..).zip(gisel_check::generate::Pattern::of_rules(&BUNDLED.table)) {
        let Some(function) = pattern.function(&target, seed) else { continue };
        let [optimized, plain] =
            &pairs[if seed % 2 == 0 { 0 } else { seed as usize / 2 % pairs.len() }];
        let combined = |combiner: &Combiner, scratch: &mut Scratch| {
            let mut function = function.clone();
            let stats = combiner.combine(&mut function, scratch).unwrap();
            (function.to_string(), stats)
        };
        let expected = combined(plain, &mut caches[1]);
        // The first run makes the templates, and the second builds from them.
        for cache in [0, 0, 1] {
            assert_eq!(combined(optimized, &mut caches[cache]), expected, "{function}");
        }
        compared += usize::from(expected.1.rules_fired != 0);
    }
    assert!(compared > 400, "{compared}");
}

#[test]
fn every_rule_of_llvm_is_bound_and_fires() {
    let Some(llvm) = &*LLVM else { return };
    let helpers = Helpers::library();
    let unbound = llvm.table.hooks().iter().filter(|it| helpers.bind(it).is_none());
    let unbound: Vec<_> =
        unbound.map(|it| format!("{} {:?} {:x?}", it.name, it.params, it.digest)).collect();

    let mut idle: BTreeSet<_> = llvm.names.iter().map(String::as_str).collect();
    assert_eq!(idle.len(), 227);
    for rule in all_cases().flat_map(|case| case.combine(llvm, None).fired) {
        idle.remove(llvm.names[rule.index()].as_str());
    }
    // No bundled rule does this, so no file has a case of it.
    let store = "%p:_(p0) = COPY $p; %d:_(s32) = G_IMPLICIT_DEF; G_STORE %d, %p :: (store (s32))";
    assert!(body("f", store).combine(&BUNDLED, None).fired.is_empty());
    for rule in body("f", store).combine(llvm, None).fired {
        idle.remove(llvm.names[rule.index()].as_str());
    }
    // What is left is shadowed by other rules.
    idle.retain(|&name| {
        let mut cases: Vec<_> = all_cases().filter(|case| !case.has("not")).collect();
        cases.sort_by_key(|case| !case.is_for(name));
        // With helpers missing, the search through all cases would be long and in vain.
        cases.retain(|case| unbound.is_empty() || case.is_for(name));
        cases.iter().all(|case| case.combine(llvm, Some(name)).fired.is_empty())
    });
    assert!(
        unbound.is_empty() && idle.is_empty(),
        "unbound:\n{}\nidle: {idle:?}",
        unbound.join("\n")
    );
}

#[test]
fn the_embedded_sub_rules_are_those_of_the_source() {
    let root = Path::new(gisel_tables::SOURCE_DIR);
    let options = Options::new().include_dir(root.join("combine")).include_dir(root);
    let options = options.source_root(root, "tables").combiner("Combiner").library(true);
    let table = compile_file(root.join("combine/hooks.td"), &options).unwrap().table;
    assert!(table.sources().unwrap().unwrap().skipped.is_empty());
    let (path, compiled) = ("src/sub_rules.gmt", table.to_stripped_bytes());
    if env::var_os("GISEL_BLESS").is_some() {
        fs::write(path, &compiled).unwrap();
    }
    assert!(fs::read(path).unwrap() == compiled, "{path} is stale; GISEL_BLESS=1 rewrites it");
}
