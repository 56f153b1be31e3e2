//! How a chore ends.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output, Stdio};
use std::{fs, io};

/// Runs `xtask fuzz` in an empty workspace, with a shell script for a fuzzer.
fn fuzz(script: &str, stdout: Stdio) -> Output {
    let root = tempfile::tempdir().unwrap();
    let fuzzer = root.path().join("table");
    fs::write(&fuzzer, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&fuzzer, fs::Permissions::from_mode(0o755)).unwrap();
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask
        .env("CARGO_MANIFEST_DIR", root.path().join("crates/xtask"))
        .env_remove("CARGO_TARGET_DIR");
    xtask.args(["fuzz", "table", "--binaries"]).arg(root.path()).stdout(stdout).output().unwrap()
}

/// One test, since a script cannot be run while another thread's child holds it open.
#[test]
fn a_chore_passes_only_if_it_finds_nothing_and_can_say_so() {
    let end = |output: Output| (output.status.code(), String::from_utf8(output.stderr).unwrap());
    assert_eq!(end(fuzz("", Stdio::piped())), (Some(0), String::new()));

    let found = fuzz("echo Test unit written to crash-1 >&2; exit 77", Stdio::piped());
    assert!(String::from_utf8_lossy(&found.stdout).contains("table: a finding: crash-1"));
    assert_eq!(found.status.code(), Some(1));

    let closed = io::pipe().unwrap().1;
    assert_eq!(end(fuzz("", closed.into())), (Some(1), String::new()));
    let (code, errors) = end(fuzz("", fs::File::create("/dev/full").unwrap().into()));
    assert!(code == Some(1) && errors.contains("cannot write standard output"), "{errors}");
}
