//! The comparison with Cranelift's interpreter, and the one with its lowering.

use crate::{jit, jit_on_text};
use std::fs;

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it runs x86-64 code")]
fn results_equal_the_interpreters() {
    let report = jit(&["compare", "--count", "250"]).unwrap();
    let numbers: Vec<u32> = report.split_whitespace().filter_map(|it| it.parse().ok()).collect();
    let [250, returned, trapped, fired, rules] = numbers[..] else { panic!("{report}") };
    // It would prove little if most calls ended early, or many rules were never tried.
    assert!(trapped > 0 && returned > 3 * trapped && fired * 100 > rules * 95, "{report}");
}

/// What the comparison says of the rules with one edit.
fn compare_edited(file: &str, right: &str, wrong: &str) -> Result<String, String> {
    let dir = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap() {
        let entry = entry.unwrap();
        let mut text = fs::read_to_string(entry.path()).unwrap();
        if entry.file_name() == file {
            assert!(text.contains(right), "{file} lacks `{right}`");
            text = text.replacen(right, wrong, 1);
        }
        fs::write(dir.path().join(entry.file_name()), text).unwrap();
    }
    let build = gisel_build::Build::new(dir.path().join("x64.td")).out_dir(dir.path());
    let tables = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tables");
    let build = build.include_dir(tables.join("x86_64")).include_dir(tables);
    let table = build.try_compile().unwrap().table;
    jit(&["compare", "--count", "250", "--table", table.to_str().unwrap()])
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it runs x86-64 code")]
fn a_wrong_rule_is_found() {
    for (file, right, wrong) in [
        ("arithmetic.td", "Extreme<G_UMIN, w, COND_A>", "Extreme<G_UMIN, w, COND_G>"),
        ("bits.td", "!or(rotates, !ge(w.Bits, 32))", "!or(rotates, !ge(w.Bits, 16))"),
        ("division.td", r#""integerOverflow""#, r#""divisionByZero""#),
        ("memory.td", "$to, whole), same),", "$to, whole)),"),
    ] {
        let error = compare_edited(file, right, wrong).expect_err(file);
        assert!(error.contains("seed ") && error.contains("and the interpreter"), "{error}");
    }
}

#[test]
fn a_table_of_other_instructions_is_refused() {
    let error = compare_edited("clif.td", "def CL_NOP", "def CL_IDLE").unwrap_err();
    assert!(error.contains("with the instructions of rules/x64.td"), "{error}");
}

#[test]
fn the_function_of_a_seed_can_be_read_back() {
    let text = jit(&["generate", "7"]).unwrap();
    assert!(jit_on_text("show", &text).unwrap().contains("RET64"));
}

#[test]
fn the_benchmark_times_both_sides() {
    let report = jit(&["bench", "--count", "2"]).unwrap();
    for stage in ["| Cranelift: VCode lowering |", "| gisel: selection |", "| gisel: to bytes |"] {
        let row = report.lines().find_map(|line| line.strip_prefix(stage)).expect(&report);
        let ms: f64 = row.split_whitespace().next().unwrap().parse().unwrap();
        // A side that was never timed would show as 0, or as ages.
        assert!(ms > 0.0 && ms < 1e9, "{report}");
    }
}

/// The race fails unless the code of Cranelift and that of all of gisel give what the JIT's gives.
#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it runs x86-64 code")]
fn the_race_runs_both_sides() {
    let report = jit(&["race", "--count", "4"]).unwrap();
    assert!(report.contains("4 small functions") && report.contains("1 large"), "{report}");
}
