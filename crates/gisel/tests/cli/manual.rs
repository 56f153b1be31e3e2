//! Runs the commands that the manual shows, each page in a folder of its own.
//!
//! A page's folder starts with the files of `tests/manual/PAGE`, and links to `crates` and `tables`.
//! A code block writes a file if a name follows its language, and so does `$ cat NAME` with the
//! lines below it. The lines below another `$` command must be in what it prints.

use std::path::{Path, PathBuf};
use std::{env, fs, os::unix::fs::symlink, process::Command};

const GISEL: &str = env!("CARGO_BIN_EXE_gisel");

/// How the lines that are run start. Those of `cargo xtask` have a test in that crate.
const PROGRAMS: [&str; 7] =
    ["gisel ", "cargo run -p gisel -- ", "F=", "llc", "clang", "cc ", "riscv64-linux-gnu-gcc "];

/// The commands use this build, and draw nothing.
const PRELUDE: &str = r#"set -eo pipefail
gisel() { "$GISEL" "$@"; }
cargo() { shift 4; gisel "$@"; }
llc() { "${GISEL_LLVM_BIN:?}/llc" "$@"; }
LLVM=$GISEL_LLVM_TREE
dot() { grep '^digraph' > /dev/null; }
"#;

fn top() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The lines of each fenced or indented block, after the words that follow its fence.
fn code_blocks(page: &str) -> Vec<(&str, Vec<&str>)> {
    let (mut blocks, mut lines) = (Vec::new(), page.lines());
    while let Some(line) = lines.next() {
        let indent = line.len() - line.trim_start().len();
        if let Some(info) = line.trim_start().strip_prefix("```") {
            let inside = lines.by_ref().take_while(|line| line.trim() != "```");
            blocks.push((info, inside.map(|line| line.get(indent..).unwrap_or("")).collect()));
        } else if indent >= 4 {
            blocks.push(("", vec![line.trim_start()]));
        }
    }
    blocks
}

struct Page {
    folder: tempfile::TempDir,
    /// The assignments so far, which later commands see.
    variables: String,
    commands: usize,
}

impl Page {
    fn follow(path: &Path) -> usize {
        let mut page =
            Page { folder: tempfile::tempdir().unwrap(), variables: String::new(), commands: 0 };
        for name in ["crates", "tables"] {
            symlink(top().join(name), page.folder.path().join(name)).unwrap();
        }
        let given = fs::read_dir(Path::new("tests/manual").join(path.file_stem().unwrap()));
        for file in given.into_iter().flatten().map(Result::unwrap) {
            fs::copy(file.path(), page.folder.path().join(file.file_name())).unwrap();
        }
        let text = fs::read_to_string(path).unwrap();
        for (info, lines) in code_blocks(&text) {
            page.block(info, &lines);
        }
        page.commands
    }

    fn write(&self, name: &str, lines: &[&str]) {
        fs::write(self.folder.path().join(name), lines.join("\n") + "\n").unwrap();
    }

    fn block(&mut self, info: &str, lines: &[&str]) {
        if let Some((_language, name)) = info.split_once(' ') {
            return self.write(name, lines);
        }
        if !lines.first().is_some_and(|line| line.starts_with("$ ")) {
            return lines.iter().for_each(|line| self.command(line, &[]));
        }
        for step in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
            match step[0].strip_prefix("$ cat ") {
                Some(name) => self.write(name, &step[1..]),
                None => self.command(&step[0][2..], &step[1..]),
            }
        }
    }

    fn command(&mut self, line: &str, shown: &[&str]) {
        if !PROGRAMS.iter().any(|start| line.starts_with(start)) {
            return;
        }
        self.commands += 1;
        if line.starts_with("F=") {
            return self.variables += &format!("{line}\n");
        }
        if line.contains(" [-") {
            return check_synopsis(line);
        }
        let script = [PRELUDE, &self.variables, line].concat();
        let mut bash = Command::new("bash");
        let run = bash
            .args(["-c", &script])
            .env("GISEL", GISEL)
            .current_dir(&self.folder)
            .output()
            .unwrap();
        let printed = String::from_utf8([run.stderr, run.stdout].concat()).unwrap();
        let fails = shown.iter().any(|line| line.starts_with("error") || line.starts_with("WRONG"));
        assert_eq!(run.status.code(), Some(fails.into()), "{line}:\n{printed}");
        for shown in shown.iter().flat_map(|line| line.split('…')) {
            assert!(printed.contains(shown), "{line} lacks `{shown}`:\n{printed}");
        }
    }
}

/// A line with brackets is not a command, but each option in it must exist.
fn check_synopsis(line: &str) {
    let help = crate::run(&[line.split(' ').nth(1).unwrap(), "--help"], "").output;
    let words = |text| str::split(text, |c: char| !c.is_alphanumeric() && c != '-');
    for option in words(line).filter(|word| word.starts_with("--")) {
        assert!(words(&help).any(|word| word == option), "{line}: {option} is not in\n{help}");
    }
}

/// Follows the pages that need this tool, or those that need none.
fn follow_pages(needs: Option<&str>) -> usize {
    let pages = fs::read_dir(top().join("docs")).unwrap().map(|page| page.unwrap().path());
    let is_wanted = |page: &PathBuf| {
        let text = fs::read_to_string(page).unwrap();
        ["$LLVM/", "    llc-22 ", "$ gisel prove "].into_iter().find(|tool| text.contains(tool))
            == needs
    };
    pages.chain([top().join("README.md")]).filter(is_wanted).map(|page| Page::follow(&page)).sum()
}

#[test]
fn the_commands_of_the_manual_work() {
    assert!(follow_pages(None) >= 20);
}

#[test]
fn the_commands_that_go_through_llc_work() {
    if ["llc-22", "clang-22"]
        .iter()
        .any(|tool| Command::new(tool).arg("--version").output().is_err())
    {
        return println!("skipped: needs llvm-22 and clang-22");
    }
    assert!(follow_pages(Some("    llc-22 ")) >= 5);
    if env::var_os("GISEL_LLVM_TREE").is_some() {
        assert!(follow_pages(Some("$LLVM/")) >= 5);
    }
}

#[test]
fn the_commands_that_need_a_solver_work() {
    if gisel::check::prove::Solver::named("z3").is_err() {
        return println!("skipped: needs z3");
    }
    assert!(follow_pages(Some("$ gisel prove ")) >= 4);
}
