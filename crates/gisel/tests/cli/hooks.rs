//! A command line with a user's own hooks.

use crate::{run, run_with};
use gisel::CommandLine;
use gisel::vm::HookSet;

const TOY: &str = "tests/files/toy.td";
const INPUT: &str = "tests/files/select/unbound_hook_warns_once.mir";

fn with_answer(tool: CommandLine, fast: bool) -> CommandLine {
    tool.with_hooks(move |_| {
        let mut hooks = HookSet::new(fast);
        hooks.add_predicate("IsFast", |&fast, _, _| fast).for_any_code();
        hooks
    })
}

#[test]
fn a_users_hook_decides_and_the_first_one_added_wins() {
    for (first, emitted) in [(true, "= FASTADD %0"), (false, "= ADD %0")] {
        let tool = with_answer(with_answer(CommandLine::new(), first), !first);
        let run = run_with(&tool, &["select", INPUT, "--table", TOY, "-DFAST"], b"");
        assert_eq!((run.code, &*run.errors, run.output.matches(emitted).count()), (0, "", 2));
    }
}

#[test]
fn the_report_counts_a_users_hook_as_bound() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("toy.gmt");
    let words = ["compile", TOY, "-DFAST", "-o", table.to_str().unwrap(), "--report", "-"];
    let unbound = r#""unbound":["IsFast"]"#;
    assert!(run(&words, "").output.contains(unbound));
    assert!(
        !run_with(&with_answer(CommandLine::new(), true), &words, b"").output.contains(unbound)
    );
}
