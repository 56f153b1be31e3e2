//! Output files, statistics, threads and exit codes.

use crate::run;
use std::{fmt::Write, fs, path::Path};

const SUM: &str = "examples/sum.mir";

/// Functions of uneven size. Those for which `fails` holds have an instruction without a rule.
pub(crate) fn many_functions(count: usize, fails: impl Fn(usize) -> bool) -> String {
    let mut text = String::new();
    for at in 0..count {
        let length = 1 + at * 37 % 100;
        write!(text, "---\nname: f{at}\nbody: |\n  bb.0:\n    %0:gprb(s64) = COPY $x10\n").unwrap();
        for reg in 1..=length {
            let opcode = if fails(at) { "G_UDIVFIX" } else { "G_ADD" };
            let scale = if fails(at) { ", 1" } else { "" };
            writeln!(text, "    %{reg}:gprb(s64) = {opcode} %{}, %0{scale}", reg - 1).unwrap();
        }
        writeln!(text, "    $x10 = COPY %{length}").unwrap();
    }
    text
}

pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn nothing_depends_on_the_number_of_threads() {
    let input = many_functions(300, |at| at % 70 == 69);
    for (flag, code, messages) in [("--keep-going", 0, 4), ("--color=never", 1, 1)] {
        let with = |jobs| run(&["select", "-", "--target", "riscv64", flag, "-j", jobs], &input);
        let alone = with("1");
        assert_eq!((alone.code, alone.errors.matches("cannot select").count()), (code, messages));
        assert_eq!(alone.output.matches("\nname: ").count(), if code == 0 { 300 } else { 0 });
        assert!(alone == with("4"));
    }
}

#[test]
fn a_failure_leaves_every_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let (out, stats, missing) = (path("out put"), path("stats.json"), path("missing/stats.json"));
    fs::write(&out, "before").unwrap();
    let late = many_functions(100, |at| at == 99);
    for (words, input, cause) in [
        (
            &["select", "-", "--target", "riscv64", "--stats", &stats][..],
            &*late,
            "no rule takes it",
        ),
        (&["select", "-", "--target", "riscv64"], "name: f\nbody: |\n  oops\n", "<stdin>:3:3"),
        (&["select", "-"], "not MIR", "<stdin>:1:1"),
        (&["select", SUM, "--table", "-"], "not a table", "<stdin>: "),
        (&["select", SUM, "--stats", &missing], "", "cannot write"),
        (&["select", &missing], "", "cannot read"),
        (&["compile", "-", "--report", &stats], "def a : B;", "<stdin>:1:9"),
    ] {
        let run = run(&[words, &["-o", &out]].concat(), input);
        assert!(run.code == 1 && run.errors.contains(cause), "{run:?}");
        assert_eq!(fs::read_to_string(&out).unwrap(), "before");
        assert_eq!(names_in(folder.path()), ["out put"]);
    }
}

#[test]
fn a_file_can_be_selected_in_place_with_statistics() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sum.mir");
    fs::copy(SUM, &path).unwrap();
    let path = path.to_str().unwrap();
    let stats = run(&["select", path, "-o", path, "--stats", "-"], "").output;
    assert_eq!(fs::read_to_string(path).unwrap(), run(&["select", SUM], "").output);
    let stats: serde_json::Value = serde_json::from_str(&stats).unwrap();
    let counts =
        ["functions", "instructions_in", "instructions_out"].map(|key| stats[key].as_u64());
    assert_eq!(counts, [Some(1), Some(16), Some(13)]);
    assert!(stats["rules_fired"].as_u64() > stats["custom_actions"].as_u64());
    assert!(stats["pass_seconds"].as_f64() > Some(0.0));
}

#[test]
fn a_wrong_call_exits_with_2() {
    for (words, cause) in [
        (&[][..], "Usage:"),
        (&["selekt"], "'select'"),
        (&["select"], "<IN.mir>"),
        (&["select", SUM, "--target", "mips"], "riscv64, aarch64, x86_64"),
        (&["select", SUM, "-j", "many"], "--jobs"),
        (&["select", SUM, "--features", "+zbx"], "no feature `zbx`"),
        (&["compile", "a.td"], "--output"),
        (&["disasm"], "<TABLE>"),
    ] {
        let run = run(words, "");
        assert!(run.code == 2 && run.output.is_empty() && run.errors.contains(cause), "{run:?}");
    }
}

#[test]
fn help_has_examples_and_completions_have_the_options() {
    let help = run(&["--help"], "").output;
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| line.starts_with("  "));
    let commands: Vec<_> = commands
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(commands.contains(&"select"));
    for command in commands {
        let run = run(&[command, "--help"], "");
        assert!(run.code == 0 && run.output.contains("Examples:"), "{command}");
    }
    assert!(run(&["completions", "bash"], "").output.contains("--keep-going"));
}
