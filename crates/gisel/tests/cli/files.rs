//! Runs each `.mir` and `.td` under `tests/files` that has `RUN:` comments, and compares what the
//! commands print with the `.out` file beside it.
//!
//! ```text
//! # RUN: gisel select %s --target riscv64
//! // RUN: gisel compile %s -o %t.gmt --report -
//! ```
//!
//! `%s` is the file, `%S` its folder, and `%t` a temporary path. Commands joined by `|` are piped.
//! `GISEL_BLESS=1` rewrites the `.out` files, and `GISEL_FILES=text` runs only the files whose path
//! has that text.

use std::path::{Path, PathBuf};
use std::{env, fmt::Write, fs};

fn collect(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            collect(&path, found);
        } else {
            found.push(path);
        }
    }
}

fn commands(text: &str) -> Vec<&str> {
    let comments =
        text.lines().filter_map(|line| line.strip_prefix('#').or(line.strip_prefix("//")));
    comments.filter_map(|comment| comment.trim().strip_prefix("RUN:")).map(str::trim).collect()
}

/// What the commands print. The entries of `registers:` are left out, as the body repeats them.
fn transcript(path: &Path, commands: &[&str]) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let slashed = |path: &Path| path.to_str().unwrap().replace('\\', "/");
    let temporary = slashed(&scratch.path().join("t"));
    let expand = |word: &String| {
        let word =
            word.replace("%s", &slashed(path)).replace("%S", &slashed(path.parent().unwrap()));
        word.replace("%t", &temporary)
    };
    let mut out = String::new();
    for command in commands {
        writeln!(out, "$ {command}").unwrap();
        let words: Vec<_> =
            shlex::split(command).expect("a quote is not closed").iter().map(expand).collect();
        let mut piped = String::new();
        for stage in words.split(|word| word == "|") {
            assert_eq!(stage[0], "gisel", "{}: only gisel can be run", path.display());
            let run = crate::run(&stage[1..], &piped);
            out.push_str(&run.errors);
            if run.code != 0 {
                writeln!(out, "exit code {}", run.code).unwrap();
            }
            piped = run.output;
        }
        let listed = |line: &str| {
            line.starts_with("registers:")
                || (line.starts_with("  - { id: ") && line.contains(", class: "))
        };
        out.extend(piped.lines().filter(|line| !listed(line)).flat_map(|line| [line, "\n"]));
    }
    out.replace(&temporary, "%t").lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

#[test]
fn files_print_what_is_expected() {
    let (bless, filter) =
        (env::var_os("GISEL_BLESS").is_some(), env::var("GISEL_FILES").unwrap_or_default());
    let mut paths = Vec::new();
    collect("tests/files".as_ref(), &mut paths);
    paths.retain(|path| path.to_string_lossy().contains(&filter));
    paths.sort();
    let (mut unclaimed, tests): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| path.extension() == Some("out".as_ref()));
    let (mut ran, mut failures) = (0, String::new());
    for path in tests {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let commands = commands(&text);
        if commands.is_empty() {
            continue;
        }
        let expected_path = path.with_extension("out");
        unclaimed.retain(|other| *other != expected_path);
        let (expected, found) =
            (fs::read_to_string(&expected_path).unwrap_or_default(), transcript(&path, &commands));
        ran += 1;
        if found != expected && bless {
            fs::write(expected_path, found).unwrap();
        } else if found != expected {
            let diff = similar::TextDiff::from_lines(&expected, &found);
            writeln!(
                failures,
                "{}",
                diff.unified_diff().header(&expected_path.to_string_lossy(), "found")
            )
            .unwrap();
        }
    }
    assert!(failures.is_empty(), "\n{failures}If that is right, run again with GISEL_BLESS=1.");
    assert!(ran > 0, "no file under tests/files has `{filter}` in its path");
    assert!(unclaimed.is_empty() || !filter.is_empty(), "no test writes {unclaimed:?}");
}
