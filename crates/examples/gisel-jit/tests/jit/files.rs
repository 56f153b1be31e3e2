//! The files of `clif/`, and functions too long for a file.

use crate::{jit, jit_on_text};
use std::fmt::Write;
use std::fs;

fn path(name: &str) -> String {
    format!("{}/tests/jit/clif/{name}.clif", env!("CARGO_MANIFEST_DIR"))
}

fn marked<'a>(text: &'a str, mark: &str) -> Vec<&'a str> {
    text.lines().filter_map(|line| line.strip_prefix(mark)).collect()
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it runs x86-64 code")]
fn every_run_line_holds() {
    for name in ["programs", "corners"] {
        let text = fs::read_to_string(path(name)).unwrap();
        let passed = format!("{} runs passed", marked(&text, "; run: ").len());
        let mut wanted = marked(&text, "; prints: ");
        wanted.push(&passed);
        assert_eq!(jit(&["run", &path(name)]).unwrap().lines().collect::<Vec<_>>(), wanted);
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it runs x86-64 code")]
fn a_run_line_that_does_not_hold_is_an_error() {
    let text = "function %f(i8) -> i8 {\nblock0(v0: i8):\nreturn v0\n}\n; run: %f(1) == 2";
    let error = jit_on_text("run", text).unwrap_err();
    assert!(error.contains("`run: %f(1) == 2` fails: it gives [1]"), "{error}");
}

/// The `; selects:` lines of a function must come out one after another.
#[test]
fn addresses_loads_and_comparisons_are_folded() {
    let text = fs::read_to_string(path("folding")).unwrap();
    let shown = jit(&["show", &path("folding")]).unwrap();
    let (sources, listings) = (text.split("function %").skip(1), shown.split("function %").skip(1));
    assert_eq!(sources.clone().count(), listings.clone().count());
    for (source, listing) in sources.zip(listings) {
        let wanted = marked(source, "; selects: ");
        let lines: Vec<_> = listing.lines().map(str::trim).collect();
        assert!(lines.windows(wanted.len()).any(|found| found == wanted), "{listing}");
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it runs x86-64 code")]
fn a_branch_may_have_more_operands_than_a_rule_can_name() {
    let mut text = String::from("function %f(i32) -> i32 {\nblock0(v0: i32):\n");
    let cases = 1..=400;
    cases.clone().for_each(|n| writeln!(text, "v{n} = iconst.i32 {}", 3 * n).unwrap());
    let calls: Vec<_> = cases.map(|n| format!("block1(v{n})")).collect();
    writeln!(text, "br_table v0, block1(v0), [{}]", calls.join(", ")).unwrap();
    text += "block1(v500: i32):\nreturn v500\n}\n";
    text += "; run: %f(0) == 3\n; run: %f(399) == 1200\n; run: %f(400) == 400\n; run: %f(-1) == -1";
    assert_eq!(jit_on_text("run", &text).unwrap(), "4 runs passed\n");
}
