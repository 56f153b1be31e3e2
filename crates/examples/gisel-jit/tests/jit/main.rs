//! The JIT through its command line, so that wrong code cannot take the tests down with it.

mod differential;
mod files;
mod refusals;

use std::process::Command;

/// What `gisel-jit` prints: its output if it succeeds, and otherwise its errors.
fn jit(args: &[&str]) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_gisel-jit")).args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        return Ok(text(output.stdout));
    }
    assert_eq!(output.status.code(), Some(1), "{}", text(output.stderr));
    Err(text(output.stderr))
}

fn jit_on_text(command: &str, text: &str) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    jit(&[command, file.path().to_str().unwrap()])
}
