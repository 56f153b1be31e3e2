//! No output destroys a file that the command read, another output, a link or an open descriptor.

use crate::outputs::names_in;
use std::path::Path;
use std::{fs, process::Command};

const SUM: &str = include_str!("../../examples/sum.mir");
const TOY: &str = include_str!("../files/toy.td");
const FILES: [(&str, &str); 6] = [
    ("a.mir", SUM),
    ("b.mir", SUM),
    ("plain", SUM),
    ("rules.inc", TOY),
    ("top.td", "include \"rules.inc\""),
    ("log", "old\n"),
];

/// Runs a shell script among [`FILES`], and gives its exit code and messages.
fn shell(script: &str) -> (tempfile::TempDir, i32, String) {
    let folder = tempfile::tempdir().unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let script = format!("gisel() {{ \"$0\" \"$@\"; }}; {script}");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_gisel")]).current_dir(folder.path());
    let ended = command.output().unwrap();
    (folder, ended.status.code().unwrap(), String::from_utf8(ended.stderr).unwrap())
}

fn read(folder: impl AsRef<Path>, name: &str) -> String {
    fs::read_to_string(folder.as_ref().join(name)).unwrap()
}

fn selected() -> String {
    crate::run(&["select", "-"], SUM).output
}

#[test]
fn an_output_that_would_lose_a_file_is_refused() {
    let (reads, twice) = ("a file that this command reads", "two outputs would go to one file");
    for (script, code, cause) in [
        ("gisel compile top.td -o top.td", 2, "holds TableGen"),
        ("gisel compile top.td -o rules.inc", 2, reads),
        ("gisel compile top.td -o new --report ./rules.inc", 2, reads),
        ("gisel compile - -o rules.inc < rules.inc", 2, reads),
        ("gisel records top.td -o rules.inc", 2, reads),
        ("gisel lint top.td -o rules.inc", 2, reads),
        ("gisel disasm top.td -o rules.inc", 2, reads),
        ("gisel witness top.td --rule add_rr -o rules.inc", 2, reads),
        ("ln -s plain link; gisel explain plain -o link", 2, reads),
        ("ln plain link; gisel select plain --stats link", 2, reads),
        ("gisel coverage a.mir plain -o plain", 2, reads),
        ("gisel select plain >> plain", 2, reads),
        ("gisel select plain -o /dev/stdout >> plain", 2, reads),
        ("gisel coverage --lcov *.mir", 2, "a.mir holds MIR"),
        ("gisel select --stats *.mir", 2, "a.mir holds MIR"),
        ("gisel select a.mir -o new --stats ./new", 2, twice),
        ("ln -s new link; gisel select a.mir -o new --stats link", 2, twice),
        ("ln log link; gisel select a.mir -o log --stats link", 2, twice),
        ("gisel select a.mir --stats log >> log", 2, twice),
        ("chmod 444 log; gisel select a.mir -o log", 1, "read-only"),
        ("ln -s link link; gisel select a.mir -o link", 1, "symbolic links"),
        ("gisel select a.mir -o new/", 1, "directory"),
    ] {
        let (folder, found, errors) = shell(script);
        assert!(found == code && errors.contains(cause), "{script}: {found}: {errors}");
        for (name, text) in FILES {
            assert_eq!(read(&folder, name), text, "{script}");
        }
        let mut names = names_in(folder.path());
        names.retain(|name| name != "link");
        assert_eq!(names.len(), FILES.len(), "{script}: {names:?}");
    }
}

#[test]
fn a_pass_may_work_in_place() {
    for script in ["gisel select plain -o ./plain", "gisel select - -o plain < plain"] {
        let (folder, code, errors) = shell(script);
        assert_eq!((code, &*errors), (0, ""));
        assert_eq!(read(&folder, "plain"), selected());
    }
}

#[test]
fn an_open_descriptor_is_written_where_it_stands() {
    for script in [
        "(echo first; gisel select a.mir -o /dev/stdout; echo last) > log",
        "(echo first >&2; gisel select a.mir -o /dev/stderr; echo last >&2) 2> log",
        "(echo first >&7; gisel select a.mir -o /dev/fd/7; echo last >&7) 7> log",
        "ln -s /dev/stdout link; (echo first; gisel select a.mir -o link; echo last) > log",
        "(echo first; gisel select a.mir -o /dev/stdout --stats /dev/null; echo last) | cat > log",
    ] {
        assert_eq!(
            read(shell(script).0, "log"),
            format!("first\n{}last\n", selected()),
            "{script}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_file_behind_a_descriptor_of_the_shell_is_added_to() {
    let (folder, code, errors) =
        shell("exec 7>> log; gisel select a.mir -o /proc/$$/fd/7; echo last >&7");
    assert_eq!((code, &*errors), (0, ""));
    assert_eq!(read(&folder, "log"), format!("old\n{}last\n", selected()));
}

#[test]
fn writing_through_a_link_keeps_the_link() {
    for (script, real) in [
        ("mkdir d; ln -s ../new d/next; ln -s d/next link", "new"),
        ("ln log link", "log"),
        ("cat a.mir a.mir > long; ln long link", "long"),
    ] {
        let (folder, code, errors) = shell(&format!("{script}; gisel select a.mir -o link"));
        assert_eq!((code, &*errors), (0, ""));
        assert_eq!(read(&folder, real), selected(), "{script}");
    }
}

#[test]
fn all_witnesses_can_go_to_standard_output() {
    let (folder, code, errors) = shell("gisel witness top.td --all -o - > log");
    assert_eq!(code, 0, "{errors}");
    assert!(read(&folder, "log").contains(" rule_1\n") && !folder.path().join("-").exists());
}
