//! What cargo knows: folders, the `gisel` binary, and the sources of dependencies.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The top of the workspace that `cargo xtask` was called in.
pub(crate) fn root() -> PathBuf {
    let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&package).ancestors().nth(2).unwrap_or(Path::new(".")).to_owned()
}

pub(crate) fn target_directory() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// An empty folder for files that a person may want to look at.
pub(crate) fn scratch(name: &str) -> Result<PathBuf> {
    let folder = target_directory().join("xtask").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)
            .with_context(|| format!("cannot clear {}", folder.display()))?;
    }
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(folder)
}

pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    forget_package(&mut cargo);
    cargo
}

/// `cargo run` describes this package in some variables. A build script that watches one would rerun.
pub(crate) fn forget_package(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
}

pub(crate) fn cargo_output(args: &[&str]) -> Result<String> {
    let output =
        cargo().args(args).stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "`cargo {}` failed", args.join(" "));
    Ok(String::from_utf8(output.stdout)?)
}

/// The binary that the user gave, or else one built now with `profile`.
pub(crate) fn gisel(given: Option<&Path>, profile: &str) -> Result<PathBuf> {
    if let Some(given) = given {
        return given.canonicalize().with_context(|| format!("cannot find {}", given.display()));
    }
    build("gisel", "gisel", profile)
}

/// Builds one of the workspace's programs.
pub(crate) fn build(package: &str, program: &str, profile: &str) -> Result<PathBuf> {
    let format = "--message-format=json-render-diagnostics";
    let build = ["build", "--package", package, "--bin", program, format, "--profile", profile];
    let executable = |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    cargo_output(&build)?.lines().find_map(executable).context("cargo built no program")
}

/// The folder in which cargo has unpacked the dependency `name`.
pub(crate) fn dependency(name: &str) -> Result<PathBuf> {
    static METADATA: OnceLock<Result<Value, String>> = OnceLock::new();
    let read = || -> Result<Value> {
        Ok(serde_json::from_str(&cargo_output(&["metadata", "--format-version=1"])?)?)
    };
    let metadata = METADATA.get_or_init(|| read().map_err(|error| format!("{error:#}")));
    let metadata = metadata.as_ref().map_err(|error| anyhow::anyhow!("{error}"))?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == name);
    let folder = package.and_then(|package| Path::new(package["manifest_path"].as_str()?).parent());
    folder.map(Path::to_owned).with_context(|| format!("{name} is not a dependency"))
}

/// A number from the JSON of `--stats` or `--report`.
pub(crate) fn figure(file: &Path, name: &str) -> Result<f64> {
    let json: Value = serde_json::from_str(&crate::process::read(file)?)?;
    json[name].as_f64().with_context(|| format!("{} has no number `{name}`", file.display()))
}
