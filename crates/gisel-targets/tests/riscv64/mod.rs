//! `tables/riscv64`.

mod emitted;
pub(crate) mod encodings;

use crate::suite::{Probes, Suite, has_tool};
use gisel_compiler::{Options, compile_text};
use gisel_targets::TargetHooks;
use gisel_vm::Bind;
use std::fs;

const SUITE: Suite = Suite {
    table: gisel_tables::RISCV64,
    folder: "riscv64",
    triple: "riscv64-unknown-linux-gnu",
    baseline: "+m,+a,+f,+d,+c",
};

#[test]
fn files_select_as_expected() {
    SUITE.check_expectations();
}

#[test]
fn every_rule_fires() {
    SUITE.check_every_rule_fires_with(
        vector_files().into_iter().chain([casts()]).chain(narrowed()).chain(for_the_emitter()),
    );
}

/// Traps, and exchanges of bytes and halves by masks. llc cannot judge these, and the corpus runs them.
fn for_the_emitter() -> [String; 2] {
    let read = |name: &str| fs::read_to_string(SUITE.path(name)).unwrap();
    let atomics = read("atomics.mir").replace("(s32))", "(s8))").replace("(s64))", "(s16))");
    let is_masked = |text: &&str| !text.contains("G_ATOMICRMW");
    let masked = atomics.split_inclusive("...\n").filter(is_masked).collect();
    [read("branches.mir"), masked].map(|text| format!("# features: +emit\n{text}"))
}

/// The files of singles, made into halves, and the updates of words, made into bytes and halves.
fn narrowed() -> Vec<String> {
    let read = |name: &str| fs::read_to_string(SUITE.path(name)).unwrap();
    let halves = ["floats.mir", "selects.mir", "comparisons.mir", "branches.mir"].map(|name| {
        let text = read(name).replace("fprb(s32)", "fprb(s16)").replace("_f\n", "_h\n");
        let untyped = text.replace("gprb(s32)", "WORD").replace("(s32)", "");
        format!("# features: +zfh\n{}", untyped.replace("WORD", "gprb(s32)"))
    });
    let atomics = read("atomics.mir").replace("(s32))", "(s8))").replace("(s64))", "(s16))");
    let atomics = atomics.replace("_NAND", "_AND");
    let updates = atomics.split_inclusive("...\n").filter(|text| text.contains("G_ATOMICRMW"));
    let updates = format!("# features: +zabha,+zacas\n{}", String::from_iter(updates));
    halves.into_iter().chain([updates]).collect()
}

#[test]
fn llc_verifies_halves_and_bytes() {
    for text in narrowed().iter().filter(|_| has_tool("llc-22", "llvm-22")) {
        let arguments = ["-x=mir", "-run-pass=none", "-verify-machineinstrs"];
        SUITE.llc(text, &arguments, &SUITE.select(text).unwrap());
    }
}

fn casts() -> String {
    "# features: +zfhmin\n".to_owned() + &crate::suite::casts("gprb", "fprb", &[16, 32, 64])
}

#[test]
fn types_may_have_kinds() {
    SUITE.check_kinds_change_nothing();
    SUITE.check_casts(&casts());
    SUITE.check_bfloat("gprb", "fprb", "x10");
}

#[test]
fn llc_verifies_the_output() {
    SUITE.check_llc_verifies();
}

#[test]
fn llc_finishes_a_partial_selection() {
    SUITE.check_llc_finishes();
}

#[test]
fn llc_knows_every_class() {
    SUITE.check_llc_knows_every_class();
}

#[test]
fn llc_agrees_on_what_is_legal() {
    SUITE.check_legality();
}

/// A file of one function, whose `body` defines `%0`.
fn file(head: &str, body: &str) -> String {
    let state = "legalized: true\nregBankSelected: true";
    format!("{head}---\nname: f\n{state}\nbody: |\n  bb.0:\n    {body}\n    FAKE_USE %0\n...\n")
}

/// Why the first instruction that cannot be selected cannot.
fn refusal(head: &str, body: &str) -> String {
    SUITE.select(&file(head, body)).unwrap_err()
}

#[test]
fn the_large_code_model_is_refused_by_name() {
    let module = "--- |\n  @g = global i64 0\n  define void @f() { ret void }\n  \
                  !llvm.module.flags = !{!0}\n  !0 = !{i32 1, !\"Code Model\", i32 4}\n...\n";
    let reason = refusal(module, "%0:gprb(p0) = G_GLOBAL_VALUE @g");
    assert!(reason.contains("the large code model is not covered"), "{reason}");
}

/// One for each opcode that may have vectors.
fn vector_files() -> Vec<String> {
    let (wide, narrow) = ("<vscale x 2 x s32>", "<vscale x 2 x s16>");
    let inputs = format!(
        "%p:gprb(p0) = COPY $x10\n    %x:gprb(s64) = COPY $x11\n    %v:vrb({wide}) = COPY $v8\n    \
         %n:vrb({narrow}) = COPY $v9\n    %m:vrb(<vscale x 2 x s1>) = COPY $v0\n    "
    );
    let binary = ["ADD", "SUB", "AND", "OR", "XOR"].map(|name| format!("G_{name} %v, %v"));
    let extends = ["SEXT", "ZEXT", "ANYEXT"].map(|name| format!("G_{name} %n"));
    let others = ["G_IMPLICIT_DEF", "G_FREEZE %v", "G_SPLAT_VECTOR %x", "G_SELECT %m, %v, %v"]
        .map(String::from);
    let same_type = binary
        .into_iter()
        .chain(extends)
        .chain(others)
        .map(|inst| format!("%0:vrb({wide}) = {inst}"));
    let rest = [
        format!("%0:vrb({wide}) = G_LOAD %p :: (load ({wide}))"),
        format!("%0:gprb(s64) = COPY %x\n    G_STORE %v, %p :: (store ({wide}))"),
        "%0:vrb(<vscale x 4 x s16>) = G_BITCAST %v".to_owned(),
        "%0:vrb(<vscale x 2 x s1>) = G_ICMP intpred(eq), %v, %v".to_owned(),
    ];
    same_type.chain(rest).map(|inst| file("# features: +v\n", &format!("{inputs}{inst}"))).collect()
}

#[test]
fn vectors_are_refused_by_name() {
    for text in vector_files() {
        let reason = SUITE.select(&text).unwrap_err();
        assert!(reason.contains("the vector extension, V, is not covered"), "{reason}");
    }
}

#[test]
fn what_would_be_selected_wrongly_has_no_rule() {
    let inputs = "%1:gprb(p0) = COPY $x10\n    %2:gprb(s64) = COPY $x11\n    %3:gprb(s32) = G_TRUNC %2\n    ";
    for (features, inst) in [
        ("+m", "%0:gprb(s64) = G_ICMP intpred(slt), %3(s32), %3"),
        ("+m", "%0:gprb(s32) = G_LSHR %3, %3(s32)"),
        ("+m", "%0:gprb(s64) = G_CTPOP %2(s64)"),
        ("-m,-zmmul", "%0:gprb(s64) = G_MUL %2, %2"),
    ] {
        let reason = refusal(&format!("# features: {features}\n"), &format!("{inputs}{inst}"));
        assert!(reason.contains("no rule"), "{inst}: {reason}");
    }
}

const ABI: &[&str] = &["-target-abi=lp64d"];

#[test]
fn symbols_are_reached_in_every_model() {
    SUITE.run_program("../threads.ll", ABI, "static", &[]);
    SUITE.run_program("../threads.ll", ABI, "static", &[("Code Model", 3)]);
    SUITE.run_program("../threads.ll", ABI, "pic", &[("PIC Level", 2), ("PIE Level", 2)]);
    SUITE.run_program("../threads.ll", ABI, "pic", &[("PIC Level", 2)]);
}

/// docs/riscv64.md says so.
#[test]
fn llc_keeps_the_thread_local_variables_of_c_to_itself() {
    if has_tool("llc-22", "llvm-22") && has_tool("clang-22", "clang-22") {
        let stop = ["-global-isel", "-global-isel-abort=2", "-stop-before=instruction-select"];
        let mir = SUITE.llc("", &stop, &SUITE.translate("../threads.c", &["-O2"]));
        let mir = String::from_utf8(mir).unwrap();
        assert!(
            mir.split_once("name:            main").unwrap().1.contains("failedISel:      true")
        );
    }
}

#[test]
fn a_weak_symbol_is_not_reached_from_the_code_s_address() {
    let module = "--- |\n  @g = extern_weak dso_local global i64\n  \
                  !llvm.module.flags = !{!0}\n  !0 = !{i32 8, !\"PIC Level\", i32 2}\n...\n";
    let selected = SUITE.select(&file(module, "%0:gprb(p0) = G_GLOBAL_VALUE @g")).unwrap();
    assert!(selected.contains("PseudoLGA @g"), "{selected}");
}

#[test]
fn an_undefined_value_is_one_value() {
    for level in ["-O0", "-O2"] {
        SUITE.run_program("../undefined.ll", &[ABI[0], level], "static", &[]);
    }
}

#[test]
fn other_platforms_and_conventions_are_refused_by_name() {
    SUITE.check_coverage(&["riscv32-unknown-linux-gnu", "riscv64be"]);
    SUITE.check_refused("", "", "() \"interrupt\"=\"machine\"", "`interrupt`");
}

pub(crate) const PROBES: Probes = Probes {
    plain: ("generic-rv64", ""),
    instructions: &[
        ("zmmul", "mul a0, a0, a0"),
        ("m", "div a0, a0, a0"),
        ("zaamo", "amoadd.w a0, a0, (a0)"),
        ("zalrsc", "lr.w a0, (a0)"),
        ("f", "fadd.s f0, f0, f0"),
        ("d", "fadd.d f0, f0, f0"),
        ("zfhmin", "fcvt.s.h f0, f0"),
        ("zfh", "fadd.h f0, f0, f0"),
        ("zfa", "fround.s f0, f0"),
        ("zabha", "amoadd.b a0, a0, (a0)"),
        ("zacas", "amocas.w a0, a0, (a0)"),
        ("zba", "sh1add a0, a0, a0"),
        ("zbb", "cpop a0, a0"),
        ("zbs", "bset a0, a0, a0"),
        ("zca", "c.nop"),
        ("zcb", "c.not a0"),
        ("zve32x", "vadd.vv v0, v0, v0"),
        ("experimental-zicfilp", "lpad 0"),
    ],
    comment: "#",
    unaligned: ("unaligned-scalar-mem", "lbu", false),
    exempt: &[
        "32bit",
        "rvi20u32",
        "experimental-rvm23u32",
        "xqci",
        "xwchc",
        "zcf",
        "zclsd",
        "zilsd",
        "zvl",
        "xsfvfbfexp16e",
    ],
};

#[test]
fn llc_agrees_on_processors_and_implied_features() {
    SUITE.check_subtargets(&PROBES);
}

#[test]
fn a_negative_word_is_exchanged() {
    SUITE.run_program("programs/exchange.ll", ABI, "static", &[]);
}

/// The suite of `llvm-hooks/`, with one piece of its table's text replaced.
fn with_llvm_hooks(old: &str, new: &str) -> Suite {
    let text = fs::read_to_string(SUITE.path("llvm-hooks/table.td")).unwrap().replace(old, new);
    let options = Options::new().include_dir(SUITE.path("../../../../tables/riscv64"));
    let compiled = compile_text("table.td", &text, &options)
        .unwrap_or_else(|error| panic!("{}", error.render(false)));
    Suite {
        table: compiled.table.as_bytes().to_vec().leak(),
        folder: "riscv64/llvm-hooks",
        ..SUITE
    }
}

#[test]
fn hooks_serve_under_llvms_names() {
    let suite = with_llvm_hooks(
        "{ return hasAll",
        "{ /* Spacing and comments are no edit. */ return  hasAll",
    );
    suite.check_expectations();
    suite.check_every_rule_fires();
}

#[test]
fn edited_code_unbinds_its_hook() {
    let table = with_llvm_hooks("hasAllWUsers(MI)", "!hasAllWUsers(MI)").load();
    let hooks = TargetHooks::new(table.target());
    let unbound: Vec<_> = table
        .hooks()
        .iter()
        .filter(|decl| hooks.bind(decl).is_none())
        .map(|decl| &decl.name)
        .collect();
    assert_eq!(unbound, ["add_for_words"]);
}

#[test]
fn every_instruction_encodes_as_llvm_mc_does() {
    SUITE.check_encodings(&encodings::ASSEMBLER);
}
