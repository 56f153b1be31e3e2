//! `tables/x86_64`. The files here are for its hooks; `gisel prove` covers what the rules say themselves.

use crate::suite::Suite;

const SUITE: Suite = Suite {
    table: gisel_tables::X86_64,
    folder: "x86_64",
    triple: "x86_64-unknown-linux-gnu",
    baseline: "+sse2",
};

#[test]
fn files_select_as_expected() {
    SUITE.check_expectations();
}

/// Why a function that is declared as `definition`, in a module that also has `rest`, is refused.
fn refusal(definition: &str, rest: &str) -> String {
    let module = format!("--- |\n  {definition} {{ ret void }}\n  {rest}\n...\n");
    let state = "legalized: true\nregBankSelected: true";
    SUITE
        .select(&format!("{module}---\nname: f\n{state}\nbody: |\n  bb.0:\n    G_TRAP\n...\n"))
        .unwrap_err()
}

#[test]
fn what_asks_for_other_code_is_refused_by_name() {
    let with = |features: &str| format!("define void @f() \"target-features\"=\"{features}\"");
    let model = "!llvm.module.flags = !{!0}\n  !0 = !{i32 1, !\"Code Model\", i32 3}";
    for (definition, rest, named) in [
        (with("+cx8,-sse2"), "", "the feature -sse2"),
        (with("+retpoline-indirect-calls"), "", "the feature +retpoline-indirect-calls"),
        (with("+sse2"), model, "only the small code model"),
        ("define win64cc void @f()".into(), "", "win64cc"),
        (with(""), "target triple = \"x86_64-pc-windows-msvc\"", "`windows`"),
        (with(""), "target triple = \"x86_64-unknown-linux-gnux32\"", "`gnux32`"),
    ] {
        let reason = refusal(&definition, rest);
        assert!(reason.contains(named), "{reason}");
    }
}
