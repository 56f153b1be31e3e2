//! Includes, and files as people save them.

use std::fs;

use gisel_tablegen::{Options, evaluate_file, evaluate_text};

use crate::{records, text_of};

#[test]
fn how_a_file_is_saved_does_not_matter() {
    let clean = "#ifndef X\ndef A { // é\n  code c = [{a\nb}];\n}\n#endif\n";
    let expected = text_of(&records(clean));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("with space.td");
    let latin1: Vec<u8> = clean.chars().map(|c| c as u8).collect();
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        clean.trim_end().replace("X\n", "X \t\n").replace("  ", "\t").into_bytes(),
        latin1,
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for bytes in variants {
        fs::write(&file, bytes).unwrap();
        assert_eq!(text_of(&evaluate_file(&file, &Options::new()).unwrap()), expected);
    }
}

#[test]
fn directories_come_before_neighbours_and_built_in_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("dir")).unwrap();
    let top = r#"include "a.td" include "b.td" include "lib/c.td" include "a.td""#;
    let guarded = "#ifndef A\n#define A\ndef FromDir;\n#endif";
    let files =
        [("top.td", top), ("dir/a.td", guarded), ("a.td", "wrong"), ("b.td", "def Beside;")];
    files.iter().for_each(|(name, text)| fs::write(path(name), text).unwrap());
    let options = Options::new()
        .include_dir(path("dir"))
        .define("WANTED")
        .builtin_file("b.td", "wrong")
        .builtin_file("lib/c.td", "include \"d.td\"")
        .builtin_file("lib/d.td", "#ifdef WANTED\ndef BuiltIn;\n#endif");
    let records = evaluate_file(path("top.td"), &options).unwrap();
    let names: Vec<_> = records.defs().map(|def| def.name()).collect();
    assert_eq!(names, ["FromDir", "Beside", "BuiltIn"]);
    assert_eq!(records.files(), ["top.td", "dir/a.td", "b.td"].map(path));
}

#[test]
fn an_error_shows_the_chain_of_includes() {
    let options =
        Options::new().builtin_file("a.td", "\ninclude \"b.td\"").builtin_file("b.td", "oops");
    let shown = evaluate_text("top.td", "include \"a.td\"", &options).unwrap_err().render(false);
    for part in ["--> b.td:1:1", "included from a.td:2:9", "included from top.td:1:9"] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn a_missing_file_is_named() {
    let error = evaluate_file("no/such.td", &Options::new()).unwrap_err();
    assert!(error.to_string().starts_with("cannot read no/such.td: "), "{error}");
}
