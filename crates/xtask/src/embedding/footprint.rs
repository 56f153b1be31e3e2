//! `cargo xtask footprint`: what embedding gisel costs.
//!
//! Each probe is a workspace of its own, so that no other crate turns on a dependency's features.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::{each_step, output_of};
use crate::tally::Tally;
use crate::{process, workspace};

const MAX_CODE_BYTES: u64 = 100_000;
const MAX_STARTUP_MICROSECONDS: u64 = 1000;
/// The processes in which each table is timed.
const STARTUP_RUNS: usize = 21;

const TO_SELECT: [&str; 10] = [
    "arrayvec",
    "bitflags",
    "byteorder",
    "gisel-bytecode",
    "gisel-ir",
    "gisel-vm",
    "hashbrown",
    "rustc-hash",
    "smallvec",
    "smol_str",
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these steps
    #[arg(long, value_delimiter = ',')]
    step: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Step {
    /// The run-time crates link no `std`
    NoStd,
    /// What they depend on
    Dependencies,
    /// No library but gisel-targets names a target
    Names,
    /// The code that the VM adds to a release binary
    Size,
    /// The time to load and link each bundled table and run it on a small function; use an idle machine
    Startup,
}

pub(crate) fn run(options: &Options) -> Tally {
    each_step(&options.step, |step| match step {
        Step::NoStd => no_std(),
        Step::Dependencies => dependencies(),
        Step::Names => super::names::check(),
        Step::Size => size(),
        Step::Startup => startup(),
    })
}

/// A package around one file of `probes/`.
struct Probe(PathBuf);

impl Probe {
    /// `folders` hold its dependencies, and `rest` ends its manifest.
    fn new(name: &str, section: &str, folders: &[&str], rest: &str) -> Result<Probe> {
        Probe::of_tree(&workspace::root(), name, section, folders, rest)
    }

    /// The same, with the dependencies of the checkout at `root`.
    fn of_tree(
        root: &Path,
        name: &str,
        section: &str,
        folders: &[&str],
        rest: &str,
    ) -> Result<Probe> {
        let folder = workspace::scratch(&format!("probe-{name}"))?;
        let source = workspace::root().join(format!("crates/xtask/probes/{name}.rs"));
        let mut manifest = format!(
            "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n\
             {section}\nname = '{name}'\npath = {source:?}\n[dependencies]\n"
        );
        for folder in folders {
            let name = folder.strip_prefix("crates/").map_or(format!("gisel-{folder}"), Into::into);
            manifest += &format!("{name}.path = {:?}\n", root.join(folder));
        }
        fs::write(folder.join("Cargo.toml"), manifest + rest)?;
        fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Probe(folder))
    }

    fn target_directory() -> PathBuf {
        workspace::target_directory().join("probes")
    }

    fn cargo(&self, args: &[&str]) -> Result<String> {
        let mut cargo = workspace::cargo();
        cargo.current_dir(&self.0).env("CARGO_TARGET_DIR", Probe::target_directory());
        output_of(cargo.args(args))
    }
}

fn no_std() -> Result<String> {
    let crates = [
        "crates/gisel-bytecode",
        "crates/gisel-ir",
        "crates/gisel-vm",
        "crates/gisel-combine",
        "crates/gisel-targets",
    ];
    let rest = "[features]\ncontrol = []\n[profile.dev]\npanic = 'abort'\ndebug = false\n";
    let probe = Probe::new("bare", "[lib]\ncrate-type = ['staticlib']", &crates, rest)?;
    probe.cargo(&["build"])?;
    match probe.cargo(&["build", "--features=control"]) {
        Err(error) if error.to_string().contains("duplicate lang item") => {}
        other => bail!("the probe does not notice `std`: {other:?}"),
    }
    Ok("bytecode, vm, combine and targets build into a library without std".into())
}

fn dependencies() -> Result<String> {
    for (package, more) in [("gisel-vm", None), ("gisel-combine", Some("gisel-combine"))] {
        let tree = ["tree", "--edges=normal,build", "--target=all", "--prefix=none", "--package"];
        let tree = output_of(workspace::cargo().args(tree).arg(package))?;
        let found: BTreeSet<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
        let promised: BTreeSet<_> = TO_SELECT.into_iter().chain(more).collect();
        ensure!(found == promised, "{package} needs {found:?}, and not just {promised:?}");
    }
    Ok(format!("selecting needs {}; combining adds gisel-combine", TO_SELECT.join(", ")))
}

fn size() -> Result<String> {
    let rest = "[features]\nselect = []\n[profile.small]\ninherits = 'release'\nopt-level = 's'\n\
        lto = true\ncodegen-units = 1\npanic = 'abort'\n";
    let probe = Probe::new("size", "[[bin]]", &["crates/gisel-vm"], rest)?;
    let added = |profile: &str| -> Result<u64> {
        let build = |features| {
            probe.cargo(&["build", "--profile", profile, features])?;
            section_size(&Probe::target_directory().join(profile).join("size"), ".text")
        };
        Ok(build("--features=select")?.saturating_sub(build("--features=")?))
    };
    let (release, small) = (added("release")?, added("small")?);
    let found = format!(
        "the loader, the linker and the selector add {release} bytes of .text to a default release \
         build, and {small} with opt-level = \"s\", LTO and panic = \"abort\""
    );
    ensure!((1..MAX_CODE_BYTES).contains(&release), "{found}; the goal is {MAX_CODE_BYTES}");
    Ok(found)
}

fn section_size(binary: &Path, section: &str) -> Result<u64> {
    let table = output_of(Command::new("size").arg("-A").arg(binary))?;
    let row = table.lines().find_map(|line| line.strip_prefix(section)?.split_whitespace().next());
    Ok(row.with_context(|| format!("{} has no {section}", binary.display()))?.parse()?)
}

/// Builds `probes/startup.rs` with the crates of the checkout at `root`, which may be of an earlier release.
pub(crate) fn startup_probe(root: &Path) -> Result<PathBuf> {
    let crates = [
        "crates/gisel-vm",
        "crates/gisel-combine",
        "crates/gisel-mir",
        "crates/gisel-targets",
        "tables",
    ];
    let has_std = process::read(&root.join("crates/gisel-vm/Cargo.toml"))?.contains("\nstd = ");
    let rest = if has_std { "gisel-vm.features = ['std']\n" } else { "" };
    Probe::of_tree(root, "startup", "[[bin]]", &crates, rest)?.cargo(&["build", "--release"])?;
    Ok(Probe::target_directory().join("release/startup"))
}

fn startup() -> Result<String> {
    let binary = startup_probe(&workspace::root())?;
    let (mut found, mut slowest) = (String::from("medians, in microseconds"), 0);
    for table in ["riscv64", "aarch64", "combine"] {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..STARTUP_RUNS {
            let line = output_of(Command::new(&binary).args([table, "50"]))?;
            for (times, word) in times.iter_mut().zip(line.split_whitespace()) {
                times.push(word.parse::<u64>()?);
            }
        }
        let [first, again] = times.map(|mut times| *times.select_nth_unstable(STARTUP_RUNS / 2).1);
        found += &format!("\n  {table}: {first} in a new process, {again} at best after that");
        slowest = slowest.max(first);
    }
    ensure!(
        slowest < MAX_STARTUP_MICROSECONDS,
        "{found}\n  the goal is {MAX_STARTUP_MICROSECONDS}"
    );
    Ok(found)
}
