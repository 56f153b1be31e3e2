//! The Debian packages that the tests need.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::process::{self, Call};

/// Each package, with a program or a file that shows it is there.
const PACKAGES: [(&str, &str); 20] = [
    ("llvm-22", "llc-22"),
    ("llvm-22-dev", "/usr/include/llvm-22/llvm/Target/Target.td"),
    ("llvm-22-tools", "FileCheck-22"),
    ("clang-22", "clang-22"),
    ("qemu-user", "qemu-riscv64"),
    ("gcc-riscv64-linux-gnu", "riscv64-linux-gnu-gcc"),
    ("libc6-dev-riscv64-cross", "/usr/riscv64-linux-gnu/lib/libc.a"),
    ("gcc-riscv64-unknown-elf", "riscv64-unknown-elf-gcc"),
    ("picolibc-riscv64-unknown-elf", "/usr/lib/picolibc/riscv64-unknown-elf/lib/libc.a"),
    ("gcc-aarch64-linux-gnu", "aarch64-linux-gnu-gcc"),
    ("libc6-dev-arm64-cross", "/usr/aarch64-linux-gnu/lib/libc.a"),
    ("csmith", "csmith"),
    ("libcsmith-dev", "/usr/include/csmith/csmith.h"),
    ("g++", "c++"),
    ("g++-aarch64-linux-gnu", "aarch64-linux-gnu-g++"),
    ("g++-riscv64-linux-gnu", "riscv64-linux-gnu-g++"),
    ("gdb", "gdb"),
    ("time", "time"),
    ("z3", "z3"),
    ("cvc5", "cvc5"),
];

pub(crate) fn missing() -> Vec<&'static str> {
    let absent = PACKAGES.iter().filter(|(_, sign)| process::find(sign).is_none());
    absent.map(|&(package, _)| package).collect()
}

/// Fails, naming the packages, unless all are there.
pub(crate) fn require() -> Result<()> {
    let missing = missing().join(" ");
    ensure!(missing.is_empty(), "needs {missing}; `cargo xtask setup` installs them");
    Ok(())
}

/// Installs what is missing if that takes no password. Tells whether all is there now.
pub(crate) fn install() -> bool {
    let wanted = missing();
    if wanted.is_empty() {
        return true;
    }
    if let Some(as_root) = way_to_root().filter(|_| process::find("apt-get").is_some()) {
        println!("installing {}", wanted.join(" "));
        let apt = |args: &[&str], packages: &[&str]| {
            let mut command = Command::new(as_root[0]);
            command.args(&as_root[1..]).args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
            command.args(args).args(packages).stdin(Stdio::null()).stdout(Stdio::null());
            command.status().is_ok_and(|status| status.success())
        };
        // One unreachable source fails the update, although the others may have all we need.
        apt(&["update"], &[]);
        let install = ["install", "--yes", "--no-install-recommends"];
        if !apt(&install, &wanted) {
            for package in wanted {
                apt(&install, &[package]);
            }
        }
    }
    let left = missing();
    if !left.is_empty() {
        println!("some tests need: apt-get install --no-install-recommends {}", left.join(" "));
    }
    left.is_empty()
}

/// The start of a command that runs as root and takes environment settings.
fn way_to_root() -> Option<&'static [&'static str]> {
    if Call::new("id").arg("-u").read().is_ok_and(|id| id.trim() == "0") {
        return Some(&["env"]);
    }
    Call::new("sudo").args(["-n", "true"]).run().is_ok().then_some(&["sudo", "-n", "env"])
}
