//! Files as people save and name them, and files of the wrong kind.

use crate::{Run, run, run_with};
use std::fs;
use std::path::Path;

const SUM: &str = include_str!("../../examples/sum.mir");
const TOY: &str = include_str!("../files/toy.td");
const PRODUCT: &str = "---\nname: f\nbody: |\n  bb.0:\n    %0:ints(s64) = COPY $r0\n    \
    %1:ints(s64) = G_ADD %0, %0\n    $r0 = COPY %1\n...\n";

/// Each way to save `text`, in whose language a comment starts with `comment`.
fn savings(text: &str, comment: &str) -> Vec<(&'static str, Vec<u8>)> {
    let mixed = text.lines().zip(["\n", "\r\n"].iter().cycle()).flat_map(|(line, end)| [line, end]);
    let checks =
        format!("{comment} RUN: llc %s -o - | FileCheck %s\n{comment} CHECK: {{{{.*}}}} größe\n");
    let in_utf8: [(_, String); 9] = [
        ("CRLF", text.replace('\n', "\r\n")),
        ("mixed line ends", mixed.collect()),
        ("a byte-order mark", format!("\u{feff}{text}")),
        ("no last newline", text.trim_end().into()),
        ("blank lines around", format!("\n\n{text}\n \n")),
        ("RUN and CHECK comments", format!("{checks}{text}{checks}")),
        ("tabs after commas", text.replace(", %", ",\t%").replace(", GPR", ",\tGPR")),
        ("trailing blanks", text.replace(")\n", ") \t\n").replace(";\n", "; \t\n")),
        (
            "all that Windows does",
            format!("\u{feff}{checks}{}", text.trim_end()).replace('\n', "\r\n"),
        ),
    ];
    let marked = format!("\u{feff}{checks}{text}").replace('\n', "\r\n");
    let in_utf16 = [
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ];
    in_utf8.map(|(how, text)| (how, text.into_bytes())).into_iter().chain(in_utf16).collect()
}

/// A folder and a file whose names a shell would trip over.
fn save(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> String {
    let path = folder.join("my files (größe)").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path.to_str().unwrap().into()
}

/// The IR module passes through with its comments and blanks, so only the functions count.
fn functions(run: &Run) -> &str {
    assert_eq!((run.code, &*run.errors), (0, ""));
    &run.output[run.output.find("---\nname:").unwrap()..]
}

#[test]
fn however_mir_is_saved_the_result_is_the_same() {
    let folder = tempfile::tempdir().unwrap();
    for [command, option] in [["select", "-j1"], ["combine", "--stage=post-legalize"]] {
        let clean = run(&[command, option, "-"], SUM);
        for (how, text) in savings(SUM, "#") {
            let saved = run(&[command, option, &save(folder.path(), "the sum.mir", text)], "");
            assert_eq!(functions(&saved), functions(&clean), "{command} with {how}");
        }
    }
}

#[test]
fn however_tablegen_is_saved_the_table_is_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let table = |text: &[u8]| {
        save(folder.path(), "my rules.td", text);
        let top = save(folder.path(), "TOP.TD", "include \"my rules.td\"");
        let out = save(folder.path(), "the table.gmt", "");
        assert_eq!(run(&["compile", &top, "--strip", "-o", &out], "").errors, "");
        assert!(run(&["select", "-", "--table", &top], PRODUCT).output.contains("= ADD %0, %0"));
        let piped = run_with(&gisel::CommandLine::new(), &["records", "-"], text);
        (fs::read(out).unwrap(), piped)
    };
    let clean = table(TOY.as_bytes());
    for (how, text) in savings(TOY, "//") {
        assert!(table(&text) == clean, "{how}");
    }
}

#[test]
fn a_file_of_another_kind_is_called_what_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let table = gisel::BundledTarget::Riscv64.table().unwrap();
    let mut newer = table.as_bytes().to_vec();
    newer[4] += 1;
    let [mir, td, gmt, newer, ll] = [
        ("a.mir", SUM.as_bytes()),
        ("a.td", TOY.as_bytes()),
        ("a.gmt", table.as_bytes()),
        ("newer.gmt", &newer),
        ("a.ll", b"define i32 @f() {\n  ret i32 0\n}\n"),
    ]
    .map(|(name, bytes)| save(folder.path(), name, bytes));
    for (words, what, advice) in [
        (&["select", &ll][..], "this is LLVM IR, not MIR", "-stop-before=instruction-select"),
        (&["combine", &ll], "this is LLVM IR, not MIR", "-stop-after=irtranslator"),
        (&["select", &td], "this is TableGen, not MIR", "--table"),
        (&["select", &gmt], "this is a compiled table, not MIR", "--table"),
        (&["select", &mir, "--table", &mir], "not a .gmt table", "gisel compile"),
        (&["select", &mir, "--table", &newer], "format version 3", "upgrade gisel"),
        (&["combine", &mir, "--table", &gmt], "holds selection rules", "--combiner"),
        (&["compile", &gmt, "-o", "-"], "is a compiled table, not TableGen", "gisel disasm"),
        (&["compile", &mir, "-o", "-"], "is MIR, not TableGen", ".td"),
    ] {
        let Run { code, output, errors } = run(words, "");
        assert!(code == 1 && output.is_empty(), "{words:?}");
        assert!(errors.contains(what) && errors.contains(advice), "{words:?}: {errors}");
    }
}

/// It tries to end a string, a line, a record and a tag.
const NAME: &str = "a\"]; x -> y [z=\"\\N,<b>&amp;\tend_of_record\nSF:größe";

#[test]
fn names_stay_text_in_json_dot_and_lcov() {
    let folder = tempfile::tempdir().unwrap();
    let written = NAME.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let text = TOY.replace("def add_rr :", &format!("def \"{written}\" :"));
    let file = if cfg!(unix) { "a\"b,\\\nDA:1,1.td" } else { "a,b.td" };
    let (td, gmt) = (save(folder.path(), file, text), save(folder.path(), "a.gmt", ""));
    let json = |words: &[&str]| serde_json::from_str(&run(words, "").output).unwrap();

    let report: serde_json::Value = json(&["compile", &td, "-o", &gmt, "--report", "-"]);
    let rule = report["rules"].as_array().unwrap().iter().find(|rule| rule["name"] == NAME);
    assert!(rule.unwrap()["source"].as_str().unwrap().starts_with(&td));
    assert_eq!(json(&["records", &td, "--json"])[NAME]["!name"], NAME);

    // Outside its strings, the graph is that of a rule with an ordinary name.
    let skeleton = |table: &str| {
        let graph = run(&["disasm", table, "--dot", "G_ADD"], "").output;
        let unescaped = graph.replace("\\\\", "").replace("\\\"", "");
        (unescaped.split('"').step_by(2).collect::<String>(), graph.contains("größe"))
    };
    assert_eq!(skeleton(&gmt), (skeleton("tests/files/toy.td").0, true));

    let keys = |table: &str| {
        let out = save(folder.path(), "out.txt", "");
        let lcov =
            run(&["coverage", "-", "--table", table, "--lcov", "-", "-o", &out], PRODUCT).output;
        let key = |line: &str| {
            let commas = if line.starts_with("SF:") { 0 } else { line.matches(',').count() };
            (line.split(':').next().unwrap().to_owned(), commas)
        };
        lcov.lines().map(key).collect::<Vec<_>>()
    };
    assert!(keys(&gmt).len() > 10 && keys(&gmt) == keys("tests/files/toy.td"));
}

#[test]
fn no_control_character_in_a_name_is_printed() {
    let folder = tempfile::tempdir().unwrap();
    let odd = "\x1b[31m\u{9b}\x07\u{202e}\\nforged";
    let rules = format!(
        r#"def "a{odd}" : Pat<(add GPR:$a, GPR:$b), (ADD $b, $a)>;
        def "c{odd}" : GICombineRule<(defs root:$r), (match (G_ADD $r, $a, $a)), (apply (G_SUB $r, $a, $a))>;
        def Mine : GICombiner<"Mine", [!cast<GICombineRule>("c{odd}")]>;
        dump "{odd}";"#,
    );
    let td = save(folder.path(), "odd.td", format!("{TOY}{rules}"));
    for words in [
        &["lint", &td][..],
        &["lint", &td, "--json"],
        &["disasm", &td],
        &["disasm", &td, "--dot", "G_ADD"],
        &["records", &td],
        &["records", &td, "--json"],
        &["explain", "-", "--table", &td, "--line", "6"],
        &["coverage", "-", "--table", &td, "--lcov", "-"],
        &["witness", &td, "--all", "-o", "-"],
        &["check", &td, "--combiner", "Mine", "--functions", "2"],
    ] {
        let Run { output, errors, .. } = run(&[words, &["--color=always"]].concat(), PRODUCT);
        assert!(output.contains("forged"), "{words:?}: {output}{errors}");
        assert!(!output.contains(['\x1b', '\u{9b}', '\x07', '\u{202e}']), "{words:?}: {output}");
        assert!(!errors.contains(['\u{9b}', '\x07', '\u{202e}']), "{words:?}: {errors}");
        // A string in a listing of records, or a pattern's text, may have several lines.
        assert!(words[0] == "records" || !output.contains("\nforged"), "{words:?}: {output}");
    }
}
