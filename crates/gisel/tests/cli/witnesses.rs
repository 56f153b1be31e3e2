//! Witnesses for the bundled tables, whose hooks have to be satisfied by guessing.

use crate::run;
use gisel::BundledTarget;
use gisel::targets::TargetHooks;
use gisel::vm::RuleId;
use gisel::witness::{NoWitness, Verdict, Witnesses};

/// Tries every `step`th rule, and selects each witness that fires as a user would.
fn nearly_all_fire(target: BundledTarget, step: usize) {
    let table = target.table().unwrap();
    let mut witnesses = Witnesses::new(&table, TargetHooks::new);
    let rules: Vec<_> = (0..table.rule_count() as u32).step_by(step).map(RuleId).collect();
    let found = rules.iter().filter_map(|&rule| witnesses.find(rule).ok());
    let firing: Vec<_> = found.filter(|witness| witness.verdict() == Verdict::Fires).collect();
    assert!(firing.len() * 10 >= rules.len() * 9, "{} of {}", firing.len(), rules.len());
    for witness in firing.iter().step_by(4) {
        let selected = run(&["select", "-", "--partial"], &witness.to_string());
        assert_eq!((selected.code, &*selected.errors), (0, ""), "{witness}");
    }
    assert_eq!(witnesses.find(RuleId(u32::MAX)), Err(NoWitness::NoSuchRule));
}

#[test]
fn riscv_rules_fire_on_their_witnesses() {
    nearly_all_fire(BundledTarget::Riscv64, 3);
}

#[test]
fn aarch64_rules_fire_on_their_witnesses() {
    nearly_all_fire(BundledTarget::Aarch64, 23);
}

/// Most bundled combines leave their matching to a helper.
#[test]
fn combine_rules_fire_on_their_witnesses() {
    let table = gisel::combine_table().unwrap();
    let mut witnesses = Witnesses::new(&table, |_| ());
    let rules: Vec<_> = (0..table.rule_count() as u32).step_by(37).map(RuleId).collect();
    let found: Vec<_> = rules.iter().filter_map(|&rule| witnesses.find(rule).ok()).collect();
    assert!(found.len() * 10 >= rules.len() * 7, "{} of {}", found.len(), rules.len());
    for witness in found {
        let combined = run(&["combine", "-", "--target", "aarch64"], &witness.to_string());
        assert_eq!((combined.code, &*combined.errors), (0, ""), "{witness}");
        // It does not depend on the rules that were tried before.
        assert_eq!(Witnesses::new(&table, |_| ()).find(witness.rule()), Ok(witness));
    }
}

#[test]
fn a_target_opcode_gets_the_immediate_that_it_declares() {
    let witness = run(&["witness", "--target", "aarch64", "--rule", "G_VASHR_v4s"], "");
    assert_eq!((witness.code, &*witness.errors), (0, ""));
}
