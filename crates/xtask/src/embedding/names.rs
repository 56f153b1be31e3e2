//! Checks that no library but gisel-targets names a target, its registers or its opcodes.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::workspace;

/// In lower case. A name in quotes stands for others of its kind.
#[rustfmt::skip]
const NAMES: [&str; 18] = [
    "riscv", "aarch64", "arm64", "x86", "amd64", "\"x0\"", "\"x2\"", "\"x10\"", "\"rsp\"", "\"rdi\"",
    "\"neon\"", "\"pseudocall", "\"tcreturn", "\"pseudobr", "\"arm\"", "\"thumb", "\"mips", "\"powerpc",
];

/// The readers know no target, and must still make sense of what LLVM leaves unsaid: the layout that a
/// triple implies, and whether an opcode that no table describes ends a block.
const EXEMPT: [&str; 2] = ["gisel-llvm/src/layout.rs", "gisel-mir/src/foreign_flow.rs"];

/// Types, conventions and attributes of LLVM's language, which are read alike for every target.
#[rustfmt::skip]
const LLVM_SPELLINGS: [&str; 8] = [
    "x86_fp80", "x86fp80", "x86_amx", "x86_mmx", "\"aarch64_\"", "\"riscv_\"",
    "aarch64-jump-table-hardening", "aarch64-elf-pauthabi",
];

pub(super) fn check() -> Result<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(workspace::root().join("crates"))? {
        let folder = entry?.path();
        if !["gisel-targets", "xtask", "examples"].iter().any(|name| folder.ends_with(name)) {
            search(&folder.join("src"), &mut found)?;
        }
    }
    ensure!(found.is_empty(), "only gisel-targets may name a target:\n{}", found.join("\n"));
    Ok("no library but gisel-targets names a target".into())
}

fn search(path: &Path, found: &mut Vec<String>) -> Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| search(&entry?.path(), found));
    }
    if path.extension().is_some_and(|it| it == "rs") && !EXEMPT.iter().any(|it| path.ends_with(it))
    {
        let text = fs::read_to_string(path)?;
        let lines = (1..).zip(text.lines()).filter(|(_, line)| names_target(line));
        found.extend(lines.map(|(at, line)| format!("{}:{at}: {}", path.display(), line.trim())));
    }
    Ok(())
}

/// Comments do not count, nor do the commands that help texts give as examples.
fn names_target(line: &str) -> bool {
    let line = line.trim_start().to_lowercase();
    let is_code = !line.starts_with("//") && !line.starts_with("gisel ");
    let rest = LLVM_SPELLINGS.iter().fold(line, |line, spelling| line.replace(spelling, ""));
    is_code && NAMES.iter().any(|name| rest.contains(name))
}
