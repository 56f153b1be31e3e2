//! What only a real process shows: pipes, signals, full disks and the environment.

use crate::outputs::{many_functions, names_in};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::{fs, thread, time::Duration};

const GISEL: &str = env!("CARGO_BIN_EXE_gisel");

fn select_standard_input() -> Command {
    let mut command = Command::new(GISEL);
    command.args(["select", "-", "--target", "riscv64"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let mut child = select_standard_input().spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(many_functions(3, |_| false).as_bytes()).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_signal_leaves_no_file_behind() {
    let folder = tempfile::tempdir().unwrap();
    let mut child =
        select_standard_input().arg("-o").arg(folder.path().join("out.mir")).spawn().unwrap();
    // Standard input stays open, so the command waits with its output half written.
    let mut input = child.stdin.take().unwrap();
    input.write_all(many_functions(200, |_| false).as_bytes()).unwrap();
    while names_in(folder.path()).is_empty() {
        thread::sleep(Duration::from_millis(10));
    }
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!(names_in(folder.path()), [""; 0]);
}

#[test]
fn a_write_that_fails_is_reported_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"ulimit -f 0; exec "$0" select examples/sum.mir -o "$1/out.mir""#;
    let ended = Command::new("sh").args(["-c", script, GISEL]).arg(folder.path()).output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("cannot write"));
    assert_eq!(names_in(folder.path()), [""; 0]);
}

#[test]
fn an_output_keeps_its_links_and_its_mode() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    fs::write(&real, "").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    assert_eq!(
        crate::run(&["select", "examples/sum.mir", "-o", link.to_str().unwrap()], "").code,
        0
    );
    assert!(link.is_symlink() && fs::read_to_string(&real).unwrap().contains("ADDI"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn no_color_outranks_a_request_for_colour_in_the_environment() {
    let colored = |no_color: &str| {
        let mut command = Command::new(GISEL);
        command
            .args(["select", "missing.mir"])
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color);
        command.output().unwrap().stderr.contains(&0x1b)
    };
    assert_eq!([colored(""), colored("1")], [true, false]);
}

#[test]
#[cfg(target_os = "linux")]
fn every_command_reports_a_full_disk_and_ends_quietly_on_a_closed_pipe() {
    let (toy, sum) = ("tests/files/toy.td", "examples/sum.mir");
    for words in [
        &["--help"][..],
        &["completions", "bash"],
        &["select", sum],
        &["combine", sum, "--stage=post-legalize"],
        &["compile", toy, "-o", "-"],
        &["records", toy, "--json"],
        &["disasm", toy],
        &["lint", toy, "--json"],
        &["explain", sum],
        &["coverage", sum],
        &["run", "tests/files/run/control.mir", "--arg=3"],
    ] {
        let with = |output: Stdio| {
            let ended = Command::new(GISEL).args(words).stdout(output).output().unwrap();
            (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
        };
        let (code, errors) = with(fs::File::create("/dev/full").unwrap().into());
        assert!(code == Some(1) && errors.contains("cannot write"), "{words:?}: {errors}");
        let closed = std::io::pipe().unwrap().1;
        assert_eq!(with(closed.into()), (Some(0), String::new()), "{words:?}");
    }
}
