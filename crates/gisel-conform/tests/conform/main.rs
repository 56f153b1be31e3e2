//! The checks pass a host that keeps its contracts, and name the contract that another breaks.

mod broken;

use broken::{Broken, Fault};
use gisel_conform::{
    Breach, Contract, check_combine_host, check_select_host, check_select_output, in_place,
};
use gisel_mir::{Function, Reader};
use gisel_targets::TargetHooks;
use gisel_vm::{Features, Selector, Table};
use std::{fs, path::Path};

fn selector(table: &'static [u8], features: &str) -> Selector<TargetHooks> {
    let table = Table::from_bytes(table).unwrap();
    let features = Features::parse(table.target(), features).unwrap();
    Selector::new(&table, &features, TargetHooks::new(table.target())).unwrap()
}

fn check(selector: &Selector<TargetHooks>, text: &str, fault: Fault) -> Result<(), Breach> {
    let target = selector.table().target();
    let function = Function::parse(text, target.clone()).unwrap();
    let make = || Broken::new(function.clone(), fault);
    check_select_host(make, selector)?;
    check_select_output(make, selector, |host, block| in_place(&host.function, block))?;
    check_combine_host(make(), target)
}

/// Changes to the sample, each with the contract that it breaks and words of the message.
#[rustfmt::skip]
const EDITS: &[(&str, &str, Contract, &str)] = &[
    ("nsw G_SUB", "G_UMULH", Contract::Selectable, "a G_UMULH: no rule"),
    ("G_SUB %n, %same", "G_SUB %n, 1", Contract::Shape, "needs a virtual register as operand 2"),
    ("G_SUB %n, %same", "G_SUB %n", Contract::Shape, "cannot have 1 results and 1 inputs"),
    ("G_SUB %n, %same", "G_SUB %n, %more", Contract::Ssa, "can read Reg("),
    ("G_SUB %n, %same", "G_SUB %n, %byte", Contract::Types, "not s64 and s8"),
    ("G_SUB %n, %same", "G_ZEXT %n", Contract::Types, "cannot make s64 of s64"),
    ("%count, %bb.0", "%value, %bb.0", Contract::Ssa, "before Inst("),
    ("%count, %bb.0", "%count, %bb.2", Contract::Phis, "names {Block(1), Block(2)}"),
    ("G_CONSTANT i64 0", "G_CONSTANT i32 0", Contract::Constants, "32 bits for s64"),
    ("(load (s32))", "(load (s64))", Contract::Memory, "has an access of s64"),
    ("%zero:gprb", "%zero:_", Contract::Banks, "has none"),
];

#[test]
fn each_broken_contract_is_named() {
    let (selector, sample) = (selector(gisel_tables::RISCV64, ""), include_str!("sample.mir"));
    check(&selector, sample, Fault::None).unwrap();

    let faults = Fault::ALL.iter().map(|&(fault, contract, words)| {
        (format!("{fault:?}"), check(&selector, sample, fault), contract, words)
    });
    let edits = EDITS.iter().map(|&(old, new, contract, words)| {
        (new.to_owned(), check(&selector, &sample.replace(old, new), Fault::None), contract, words)
    });

    let (mut untested, mut misses) = (Contract::ALL.to_vec(), Vec::new());
    for (case, outcome, contract, words) in faults.chain(edits) {
        untested.retain(|&it| it != contract);
        match outcome {
            Err(breach) if breach.contract() == contract && breach.detail().contains(words) => {}
            other => misses.push(format!("{case}: {other:?}")),
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
    assert_eq!(untested, []);
}

#[test]
fn a_breach_says_the_method_its_promise_and_the_place() {
    let selector = selector(gisel_tables::RISCV64, "");
    let breach = check(&selector, include_str!("sample.mir"), Fault::NoDefs).unwrap_err();
    assert_eq!(
        breach.to_string(),
        "the host breaks a contract of `Ir::def`: it gives the instruction that has the register \
         as a result, if there is one\n  but for Reg(0) it gives None, not Some(Inst(0))"
    );
}

#[test]
fn the_mir_host_conforms() {
    let suites = [
        ("riscv64", gisel_tables::RISCV64, "+m,+a,+f,+d,+c"),
        ("aarch64", gisel_tables::AARCH64, ""),
    ];
    let mut checked = 0;
    for (folder, table, baseline) in suites {
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../gisel-targets/tests");
        for path in fs::read_dir(tests.join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
            if path.extension().is_some_and(|ending| ending == "mir") {
                checked += check_file(&path, table, baseline);
            }
        }
    }
    assert!(checked > 50, "only {checked} functions");
}

fn check_file(path: &Path, table: &'static [u8], baseline: &str) -> usize {
    let text = fs::read_to_string(path).unwrap();
    let own = text.lines().filter_map(|line| line.strip_prefix("# features: "));
    let selector = selector(table, &own.fold(baseline.to_owned(), |all, more| all + "," + more));
    let target = selector.table().target();
    let mut function = Function::new(target.clone());
    let check = |document: Result<_, _>| {
        function.read(document.unwrap()).unwrap();
        let make = || function.clone();
        check_select_host(make, &selector)
            .and_then(|()| check_select_output(make, &selector, in_place))
            .and_then(|()| check_combine_host(make(), target))
            .unwrap_or_else(|breach| panic!("{}, {}: {breach}", path.display(), function.name()));
    };
    Reader::new(text.as_bytes()).unwrap().map(check).count()
}
