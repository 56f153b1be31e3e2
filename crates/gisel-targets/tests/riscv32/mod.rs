//! `tables/riscv32`, where it differs from `tables/riscv64`.

use crate::riscv64::PROBES;
use crate::suite::{Probes, Suite};

const SUITE: Suite = Suite {
    table: gisel_tables::RISCV32,
    folder: "riscv32",
    triple: "riscv32-unknown-linux-gnu",
    baseline: "+m,+a,+f,+d,+c",
};

#[test]
fn files_select_as_expected() {
    SUITE.check_expectations();
}

#[test]
fn llc_verifies_the_output() {
    SUITE.check_llc_verifies();
    SUITE.check_llc_knows_every_class();
}

#[test]
fn other_platforms_and_conventions_are_refused_by_name() {
    SUITE.check_coverage(&["riscv64-unknown-linux-gnu", "riscv32be"]);
}

#[test]
fn llc_agrees_on_processors_and_implied_features() {
    let exempt = &["64bit", "rva", "rvb", "rvi20u64", "xwchc", "zclsd", "zvl", "xsfvfbfexp16e"];
    SUITE.check_subtargets(&Probes { plain: ("generic-rv32", ""), exempt, ..PROBES });
}

#[test]
fn every_instruction_encodes_as_llvm_mc_does() {
    SUITE.check_encodings(&crate::riscv64::encodings::ASSEMBLER);
}
