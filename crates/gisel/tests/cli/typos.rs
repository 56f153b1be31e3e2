//! A typo in MIR is an error, although names that gisel does not know pass through.

use crate::run;

const SUM: &str = include_str!("../../examples/sum.mir");

#[test]
fn a_misspelt_key_or_opcode_is_refused_with_its_place() {
    let stack = |entry| format!("stack:\n  - {{ id: 0, {entry} }}\nbody:");
    for (right, wrong, cause) in [
        ("body:", "Body:", "`Body` is not a key of MIR; did you mean `body`?"),
        ("body:", "boyd:", "did you mean `body`?"),
        ("body:", "\"BODY\":", "did you mean `body`?"),
        ("body:", "code:", "not under a `body` key"),
        ("legalized:", "legalised:", "did you mean `legalized`?"),
        ("regBankSelected:", "reg_bank_selected:", "did you mean `regBankSelected`?"),
        ("body:", &stack("sise: 8"), "did you mean `size`?"),
        ("body:", &stack("size: 8, aligment: 8"), "did you mean `alignment`?"),
        ("G_ADD", "g_add", "`g_add` is not an opcode; did you mean `G_ADD`?"),
        ("G_BRCOND", "GBRCOND", "did you mean `G_BRCOND`?"),
        ("G_BRCOND", "g_brcnd", "a generic one starts with `G_`"),
        ("$x10 = COPY", "$x10 = copy", "did you mean `COPY`?"),
        ("G_ADD", "F_ADD", "`F_ADD` is an unknown opcode, and its result %total has no"),
        (":gprb(s64) = G_ADD %s", ":_(s64) = PLUS %s", "%total has no register"),
    ] {
        let run = run(&["select", "-"], &SUM.replace(right, wrong));
        assert!(run.code == 1 && run.output.is_empty(), "{wrong}: {run:?}");
        assert!(run.errors.contains(cause) && run.errors.contains("<stdin>:"), "{}", run.errors);
    }
}

#[test]
fn other_unknown_keys_and_opcodes_pass_through() {
    let text = SUM.replace("body:", "prefetchTargets: []\nbody:");
    let run = run(&["select", "-"], &text.replace(":gprb(s64) = G_ADD %s", ":gpr(s64) = NEW %s"));
    assert!(
        run.output.contains("prefetchTargets: []") && run.output.contains("= NEW %s"),
        "{run:?}"
    );
}
