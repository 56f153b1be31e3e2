//! `tables/aarch64`.

mod emitted;
mod encodings;
mod family;
mod refusals;

use crate::suite::{Left, Probes, Suite};
use family::Case;
use gisel_compiler::{Options, compile_file};
use std::{env, fs};

const SUITE: Suite = Suite {
    table: gisel_tables::AARCH64,
    folder: "aarch64",
    triple: "aarch64-unknown-linux-gnu",
    baseline: "-lse",
};

#[test]
fn files_select_as_expected() {
    SUITE.check_expectations();
}

fn casts() -> String {
    crate::suite::casts("gpr", "fpr", &[16, 32, 64])
}

#[test]
fn types_may_have_kinds() {
    SUITE.check_kinds_change_nothing();
    SUITE.check_casts(&casts());
    SUITE.check_bfloat("gpr", "fpr", "x0");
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

/// A file of `families/`.
struct Family {
    /// Its `# features:` line, if it has one.
    head: String,
    cases: Vec<Case>,
}

impl Family {
    fn read(name: &str) -> Family {
        let text = fs::read_to_string(SUITE.path(&format!("families/{name}.cases"))).unwrap();
        let head = text.lines().find(|line| line.starts_with("# features: ")).unwrap_or_default();
        Family { head: format!("{head}\n"), cases: family::cases(&text) }
    }

    /// The cases that pass `wanted`, as a `.mir` file whose functions are named `SIDE_NUMBER`.
    fn file(&self, side: &str, wanted: impl Fn(&Case) -> bool) -> String {
        let cases = self.cases.iter().enumerate().filter(|(_, case)| wanted(case));
        cases.fold(self.head.clone(), |text, (at, case)| {
            text + &case.function(&format!("{side}_{at}"))
        })
    }

    /// Our selection of each case must pass llc's verifier, and do what LLVM's does.
    fn check(&self) {
        let selected = SUITE.select(&self.file("ours", |_| true)).unwrap();
        self.compare("-start-after=instruction-select", &selected);
    }

    /// The same holds where llc has to finish what we began. One case in `stride` is tried.
    fn check_partial(mut self, left: Left, stride: usize) {
        let finishable = |case: &Case| case.has_peer || left != Left::AllWithHooks;
        self.cases = self.cases.into_iter().filter(finishable).step_by(stride).collect();
        let file = self.file("ours", |_| true);
        self.compare("-start-before=instruction-select", &SUITE.select_partly(&file, left));
    }

    fn compare(&self, start: &str, selected: &str) {
        if !SUITE.can_run() {
            return;
        }
        let theirs = self.file("theirs", |case| case.has_peer);
        let theirs = self.by_llc("-start-before=instruction-select", &theirs);
        self.run_both(&self.by_llc(start, selected), &theirs, |case| case.has_peer);
    }

    fn by_llc(&self, start: &str, mir: &str) -> Vec<u8> {
        let common = ["-x=mir", "-O0", "-global-isel", "-global-isel-abort=1", "-filetype=obj"];
        SUITE.llc(&self.head, &[&common[..], &[start, "-verify-machineinstrs"]].concat(), mir)
    }

    /// The two objects must do the same in the cases that are `wanted`.
    fn run_both(&self, ours: &[u8], theirs: &[u8], wanted: impl Fn(&Case) -> bool) {
        let paired = self.cases.iter().enumerate().filter(|(_, case)| wanted(case));
        let pairs: String = paired.map(|(at, _)| format!(" X({at})")).collect();
        let driver = fs::read_to_string(SUITE.path("programs/compare.c")).unwrap();
        let driver = format!("#define PAIRS(X){pairs}\n{driver}");
        let files = [("ours.o", ours), ("theirs.o", theirs), ("compare.c", driver.as_bytes())];
        let output = SUITE.link_and_run(&files);
        let differing =
            output.lines().map(|line| self.cases[line.parse::<usize>().unwrap()].text.as_str());
        let differing = Vec::from_iter(differing);
        assert!(differing.is_empty(), "these differ from LLVM's:\n{}", differing.join("\n"));
    }
}

/// `GISEL_EFFORT=7` tries every case.
fn check_partial(family: &str) {
    let effort = env::var("GISEL_EFFORT").map_or(1, |text| text.parse().unwrap());
    for left in [Left::Nothing, Left::OneInstruction, Left::AllWithHooks] {
        Family::read(family).check_partial(left, 7usize.div_ceil(effort));
    }
}

macro_rules! families {
    ($($name:ident)*) => {
        const FAMILIES: &[&str] = &[$(stringify!($name)),*];

        mod runs_as_llvms_selection_does {
            $(#[test]
            fn $name() {
                super::Family::read(stringify!($name)).check();
            })*
        }

        mod is_emitted_as_llc_finishes_it {
            $(#[test]
            fn $name() {
                super::Family::read(stringify!($name)).check_emitted("");
            })*
        }

        mod is_finished_by_llc {
            $(#[test]
            fn $name() {
                super::check_partial(stringify!($name));
            })*
        }
    };
}
families!(integers conditions memory ordered lse floats vectors lanes intrinsics);

#[test]
fn every_rule_fires() {
    let families = FAMILIES.iter().map(|name| Family::read(name).file("case", |_| true));
    let loops = Family::read("lse").file("case", |_| true).replace("+lse", "+emit");
    let more = [casts(), loops.replace("RMW_AND", "RMW_NAND"), loops];
    SUITE.check_every_rule_fires_with(
        families.chain(refusals::all().into_iter().map(|(file, _)| file)).chain(more),
    );
}

#[test]
fn every_instruction_encodes_as_llvm_mc_does() {
    SUITE.check_encodings(&encodings::ASSEMBLER);
}

#[test]
fn symbols_are_reached_in_every_model() {
    SUITE.run_program("../threads.ll", &[], "static", &[]);
    SUITE.run_program("../threads.ll", &[], "pic", &[("PIC Level", 2), ("PIE Level", 2)]);
    SUITE.run_program("../threads.ll", &[], "pic", &[("PIC Level", 2)]);
}

#[test]
fn save_areas_are_found_after_any_named_arguments() {
    for level in ["-O0", "-O2"] {
        SUITE.run_program("programs/variadic.ll", &[level], "static", &[]);
        SUITE.run_c("programs/variadic.c", &[level], &[level], "pic");
    }
}

#[test]
fn thread_local_variables_are_right_with_either_model_if_the_module_names_none() {
    SUITE.run_program("../threads.ll", &[], "pic", &[]);
    for level in ["-O0", "-O2"] {
        for (code, relocation) in
            [("-fno-pic", "static"), ("-fno-pic", "pic"), ("-fPIE", "pic"), ("-fPIC", "pic")]
        {
            SUITE.run_c("../threads.c", &[level, code], &[level], relocation);
        }
    }
}

#[test]
fn an_undefined_value_is_one_value() {
    for level in ["-O0", "-O2"] {
        SUITE.run_program("../undefined.ll", &[level], "static", &[]);
    }
}

#[test]
fn a_sign_test_does_not_read_the_overflow_flag() {
    SUITE.run_program("programs/signs.ll", &["-O2"], "static", &[]);
}

#[test]
fn other_platforms_and_conventions_are_refused_by_name() {
    SUITE.check_coverage(&["aarch64_be-linux-gnu", "aarch64_32", "arm64e", "arm64ec-pc-windows"]);
}

#[test]
fn llc_agrees_on_processors_and_implied_features() {
    SUITE.check_subtargets(&Probes {
        plain: ("generic", "-fp-armv8,"),
        instructions: &[
            ("fp-armv8", "fadd d0, d0, d0"),
            ("neon", "add v0.4s, v0.4s, v0.4s"),
            ("lse", "ldadd x0, x0, [x0]"),
            ("rcpc", "ldapr x0, [x0]"),
            ("dotprod", "udot v0.4s, v0.16b, v0.16b"),
            ("fullfp16", "fadd h0, h0, h0"),
            ("cssc", "abs x0, x0"),
            ("mops", "setp [x0]!, x1!, x2"),
        ],
        comment: "//",
        unaligned: ("strict-align", "ldrb", true),
        exempt: &["all"],
    });
}

#[test]
fn frames_and_return_addresses_are_found() {
    SUITE.run_program("programs/frames.ll", &[], "static", &[]);
}

#[test]
fn hooks_serve_under_llvms_names() {
    let options = Options::new().include_dir(SUITE.path("../../../../tables/aarch64"));
    let compiled = compile_file(SUITE.path("llvm-hooks/table.td"), &options)
        .unwrap_or_else(|error| panic!("{}", error.render(false)));
    let table = compiled.table.as_bytes().to_vec().leak();
    let suite = Suite { table, folder: "aarch64/llvm-hooks", ..SUITE };
    suite.check_expectations();
    suite.check_every_rule_fires();
}

#[test]
fn no_undefined_value_leaves_a_register_unwritten() {
    let body = "%pair:gpr(s128) = G_IMPLICIT_DEF
    %lane:fpr(s32) = G_IMPLICIT_DEF
    %vector:fpr(<2 x s32>) = G_BUILD_VECTOR %lane, %lane
    FAKE_USE %pair, %vector";
    let selected = SUITE.select(&format!("---\nname: f\nbody: |\n  bb.0:\n    {body}\n")).unwrap();
    assert!(!selected.contains("IMPLICIT_DEF"), "{selected}");
    if crate::suite::has_tool("llc-22", "llvm-22") {
        SUITE.llc("", &["-x=mir", "-run-pass=none", "-verify-machineinstrs"], &selected);
    }
}
