//! What a build script tells Cargo and its user.

use crate::file;
use gisel_build::Build;
use std::{env, fs, path::Path, process::Command, thread};

/// Runs the calling test again as a process, in which this call is the build script for `source`.
/// Gives its success, its orders to Cargo, and its standard error.
fn script(source: &Path) -> (bool, Vec<String>, String) {
    if let Some(source) = env::var_os("GISEL_TEST_SOURCE") {
        println!();
        Build::new(source).compile();
        std::process::exit(0);
    }
    let out = tempfile::tempdir().unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", thread::current().name().unwrap()])
        .envs([("GISEL_TEST_SOURCE", source), ("OUT_DIR", out.path())])
        .output()
        .unwrap();
    let written = fs::read_dir(out.path()).unwrap().count();
    assert_eq!(written, if output.status.success() { 2 } else { 0 });
    let stdout = String::from_utf8(output.stdout).unwrap();
    let orders = stdout.lines().filter_map(|line| line.strip_prefix("cargo::")).map(String::from);
    (output.status.success(), orders.collect(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn every_include_is_watched() {
    let (success, orders, _) = script(&file("toy.td"));
    let watch = |name| format!("rerun-if-changed={}", file(name).display());
    assert!(success);
    assert_eq!(orders, ["toy.td", "machine.td"].map(watch));
}

#[test]
fn text_from_a_file_gives_cargo_no_orders() {
    let (success, orders, _) = script(&file("odd_names.td"));
    assert!(success);
    assert!(orders[2..].iter().all(|order| order.starts_with("warning=")), "{orders:#?}");
    assert!(orders[2].ends_with("two cargo::error=lines"), "{orders:#?}");
    let collision = r#"warning="isBig" is `Hooks::is_big_2`, as another name is like it"#;
    assert_eq!(orders.last().unwrap(), collision);
}

#[test]
fn an_error_shows_its_source_line() {
    let (success, _, errors) = script(&file("unknown_opcode.td"));
    assert!(!success);
    for part in
        ["unknown_opcode.td:4:34", "def : Pat<(add GPR:$a, GPR:$b), (ADDrr $a, $b)>;", "^^^"]
    {
        assert!(errors.contains(part), "{errors}");
    }
}

#[test]
fn a_skipped_pattern_is_a_warning() {
    let (success, orders, _) = script(&file("skipped.td"));
    assert!(success);
    assert!(orders[2].starts_with("warning=tests/files/skipped.td:5: skipped: "), "{orders:#?}");
}

#[test]
fn output_stays_in_its_folder() {
    let out = tempfile::tempdir().unwrap();
    let build = || Build::new(file("toy.td")).out_dir(out.path());
    let error = build().name("../toy").try_compile().unwrap_err().to_string();
    assert!(error.contains(r#""../toy" cannot name the generated files"#), "{error}");
    let error = build().out_dir(out.path().join("missing")).try_compile().unwrap_err().to_string();
    assert!(error.contains("cannot write") && error.contains("toy.gmt"), "{error}");
}

#[test]
fn code_that_is_not_compiled_is_explained() {
    let out = tempfile::tempdir().unwrap();
    let build = Build::new(file("misspelt.td")).out_dir(out.path());
    let built = build.try_compile().unwrap();
    let [warning] = &built.warnings[..] else { panic!("{:?}", built.warnings) };
    assert!(warning.starts_with("tests/files/misspelt.td:10: "), "{warning}");
    assert!(warning.ends_with("`isUint` is not known; did you mean `isUInt`?"), "{warning}");
    let module = fs::read_to_string(built.module).unwrap();
    assert!(module.contains("the function hasEncoding is not known"), "{module}");
}
