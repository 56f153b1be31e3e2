//! Our output beside that of llvm-tblgen 22.

use std::path::Path;
use std::process::Command;

use gisel_tablegen::{Options, evaluate_file};

/// The files of llvm-22-dev that stand alone. Between them they include most of the others.
const ENTRY_POINTS: [&str; 12] = [
    "Analysis/TargetLibraryInfo.td",
    "CodeGen/SDNodeProperties.td",
    "CodeGen/ValueTypes.td",
    "Frontend/OpenACC/ACC.td",
    "Frontend/OpenMP/OMP.td",
    "IR/Attributes.td",
    "IR/Intrinsics.td",
    "IR/RuntimeLibcalls.td",
    "Option/OptParser.td",
    "TableGen/Automaton.td",
    "TableGen/SearchableTable.td",
    "Target/Target.td",
];

fn output_of(command: &mut Command) -> Option<String> {
    let output = command.output().ok()?;
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).unwrap())
}

/// LLVM's include directory, or `None` if the test is to be skipped.
fn include_dir() -> Option<String> {
    let dir = output_of(Command::new("llvm-config-22").arg("--includedir"));
    let dir = dir.map(|dir| dir.trim().to_owned());
    let dir = dir.filter(|dir| Path::new(dir).join("llvm/Target/Target.td").exists());
    if dir.is_none() {
        assert!(std::env::var_os("CI").is_none(), "needs llvm-22-dev");
        println!("skipped: needs llvm-22-dev");
    }
    dir
}

fn without_locations(json: &str) -> String {
    let mut parts = json.split("\"!locs\":[");
    let first = parts.next();
    first.into_iter().chain(parts.map(|part| part.split_once(']').unwrap().1)).collect()
}

fn assert_same(file: &Path, ours: &str, theirs: &str) {
    if ours != theirs {
        let same = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count();
        let [ours, theirs] = [ours, theirs].map(|text| {
            String::from_utf8_lossy(
                &text.as_bytes()[same.saturating_sub(200)..text.len().min(same + 200)],
            )
        });
        panic!("{} differs\n--- ours\n{ours}\n--- llvm-tblgen\n{theirs}", file.display());
    }
}

fn compare(file: &Path, include_dir: &str) {
    let records = evaluate_file(file, &Options::new().include_dir(include_dir));
    let records = records.unwrap_or_else(|error| panic!("{}", error.render(false)));
    let peer = |mode| {
        output_of(Command::new("llvm-tblgen-22").args([mode, "-I", include_dir]).arg(file)).unwrap()
    };
    assert_same(file, &crate::text_of(&records), &peer("--print-records"));
    let mut json = Vec::new();
    records.write_json(&mut json).unwrap();
    let json = without_locations(str::from_utf8(&json).unwrap());
    assert_same(file, &json, &without_locations(&peer("--dump-json")));
}

#[test]
fn our_language_tests() {
    let Some(dir) = include_dir() else { return };
    crate::language::files().iter().for_each(|file| compare(file, &dir));
}

#[test]
fn the_entry_points_that_llvm_ships() {
    let Some(dir) = include_dir() else { return };
    ENTRY_POINTS.iter().for_each(|file| compare(&Path::new(&dir).join("llvm").join(file), &dir));
}

#[test]
fn the_files_that_a_target_includes() {
    let Some(dir) = include_dir() else { return };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("Top.td");
    let includes =
        ["Target/Target.td", "Target/GlobalISel/Combine.td", "TableGen/SearchableTable.td"];
    std::fs::write(&file, includes.map(|name| format!("include \"llvm/{name}\"\n")).concat())
        .unwrap();
    compare(&file, &dir);
}

/// No dump shows record ids, but the option parser lists marshalled options in their order.
#[test]
fn definition_order() {
    let Some(dir) = include_dir() else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = r#"include "llvm/Option/OptParser.td"
        class Row<string tag> : Flag<["-"], tag>, MarshallingInfoFlag<KeyPathAndMacro<"", "@" # tag>> {
          string Tag = tag;
        }
        class Holder<string tag> : Row<tag> { Row Held = Row<tag # "-held">; }
        multiclass Inner<string tag> { def Z : Holder<tag # "z">; def : Row<tag # "a">; }
        multiclass Outer<string tag, list<int> l> : Inner<tag> {
          foreach i = l in defm X # i : Inner<tag # i>;
          def Y : Row<tag # "y"> { Row Late = Row<Tag # "-late">; }
        }
        def Q : Holder<"q">;
        defm P : Outer<"p", [2, 1]>;
        foreach i = [9, 8] in { def N # i : Holder<"n" # i>; defm M # i : Outer<"m" # i, [i]>; }"#;
    std::fs::write(&file, text).unwrap();
    let mut peer = Command::new("llvm-tblgen-22");
    let table =
        output_of(peer.args(["--gen-opt-parser-defs", "-I", &dir]).arg(file.path())).unwrap();
    let theirs: Vec<_> =
        table.lines().filter_map(|line| line.split_once('@')?.1.split(',').next()).collect();
    let records = evaluate_file(&file, &Options::new().include_dir(dir)).unwrap();
    let ours: Vec<_> = records.defs().filter_map(|def| def.get("Tag")?.as_str()).collect();
    assert_eq!(ours, theirs);
}
