//! The VM over a host of its own, with the rules of `toy.td` or random ones.

mod constraints;
mod equivalence;
mod format;
mod host;
mod lazy;
mod operand_kinds;
mod passes;
mod selection;
mod sub_rules;
mod templates;

use gisel_vm::Table;
use proptest::test_runner::{Config, RngSeed};
use std::sync::LazyLock;

static TOY: LazyLock<Table> = LazyLock::new(|| {
    let compiled = gisel_compiler::compile_text(
        "toy.td",
        include_str!("toy.td"),
        &gisel_compiler::Options::new(),
    );
    let table = compiled.unwrap_or_else(|error| panic!("{error}")).table;
    assert_eq!(table.sources().unwrap().unwrap().skipped, []);
    table
});

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() }
}
