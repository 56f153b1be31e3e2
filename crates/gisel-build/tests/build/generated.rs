//! Programs that include generated modules are compiled and run.

use crate::file;
use gisel_build::Build;
use std::{fs, path::Path, process::Command};

/// Generates the modules of `NAME.td`, and runs `NAME.rs` after `edit`. An error is Cargo's output.
fn run(name: &str, package: &str, edit: impl Fn(String) -> String) -> Result<(), String> {
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated");
    let (dir, crates) = (shared.join(package), Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let src = dir.join("src");
    fs::create_dir_all(&src).unwrap();

    let build =
        |kind| Build::new(file(&format!("{name}.td"))).name(format!("{name}_{kind}")).out_dir(&src);
    build("select").try_compile().unwrap();
    let combines = build("combine").combiner("Combines").strip(true);
    combines.provided_hooks(|hook| hook.name == "fromTheLibrary").try_compile().unwrap();

    let program = fs::read_to_string(file(&format!("{name}.rs"))).unwrap();
    fs::write(src.join("main.rs"), edit(program)).unwrap();
    let (vm, combine) = (crates.join("gisel-vm"), crates.join("gisel-combine"));
    let manifest = format!(
        "package = {{ name = {package:?}, edition = '2021' }}
        dependencies = {{ gisel-vm.path = {vm:?}, gisel-combine.path = {combine:?} }}
        profile.dev = {{ debug = false, incremental = false }}
        [workspace]"
    );
    fs::write(dir.join("Cargo.toml"), manifest).unwrap();
    fs::copy(crates.join("../Cargo.lock"), dir.join("Cargo.lock")).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--offline", "--color=never", "--target-dir"]);
    let output = cargo.arg(shared.join("target")).current_dir(dir).output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

fn assert_runs(name: &str) {
    run(name, name, |program| program).unwrap_or_else(|output| panic!("{output}"));
}

#[test]
fn constants_and_hooks_fit_the_table() {
    assert_runs("toy");
}

#[test]
fn odd_names_stay_text() {
    assert_runs("odd_names");
}

#[test]
fn a_missing_hook_is_a_compile_error() {
    let without_hooks = |program: String| {
        let kept = |line: &&str| !line.contains("fn select_address") && !line.contains("fn double");
        program.lines().filter(kept).collect::<Vec<_>>().join("\n").replace("warnings, ", "")
    };
    let output = run("toy", "missing", without_hooks).unwrap_err();
    for hook in ["select_address", "double_to_shift"] {
        let message = format!("not all trait items implemented, missing: `{hook}`");
        assert!(output.contains(&message), "{output}");
    }
}

#[test]
fn a_mistyped_hook_is_a_compile_error() {
    let mistyped = |program: String| {
        program
            .replace("_: i64, _: Type", "_: Type, _: i64")
            .replace("_: &mut Rewrite<'_>, _: Inst", "_: &mut Rewrite<'_>, _: Operand")
            .replace("fn render_inverted", "fn render_inverse")
    };
    let output = run("toy", "mistyped", mistyped).unwrap_err();
    for message in [
        "method `is_fp_cheap` has an incompatible type",
        "method `double_to_shift` has an incompatible type",
        "method `render_inverse` is not a member of trait",
    ] {
        assert!(output.contains(message), "{output}");
    }
}
