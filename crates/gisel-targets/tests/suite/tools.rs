//! Running LLVM's tools and qemu.

use std::io::{Seek, Write};
use std::process::Command;

/// Whether `program` can be run. If not, the test is skipped; in CI it fails.
pub(crate) fn has_tool(program: &str, package: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    if !found {
        assert!(std::env::var_os("CI").is_none(), "CI needs {package}");
        println!("skipped: needs {package}");
    }
    found
}

/// The output of a program, which must succeed.
pub(crate) fn run(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let output = Command::new(program).args(arguments).stdin(file).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{program} {}: {}\n{errors}",
        arguments.join(" "),
        output.status
    );
    output.stdout
}
