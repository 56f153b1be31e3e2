//! `cargo xtask evaluate`: programs must print under `gisel run` what they print under qemu.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::corpus::{Kind, Program};
use crate::llvm::{Build, Level, Stage, Target};
use crate::process::{self, Call};
use crate::tally::Tally;
use crate::{packages, workspace};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(long, value_delimiter = ',', default_value = "riscv64,aarch64")]
    target: Vec<Target>,
    #[arg(long, value_delimiter = ',', default_value = "O2,O0")]
    level: Vec<Level>,
    /// How many csmith programs to run in each build
    #[arg(long, default_value_t = 50)]
    count: u64,
    #[arg(long, default_value_t = 1)]
    first_seed: u64,
    /// A program that needs more instructions is skipped
    #[arg(long, default_value_t = 20_000_000)]
    max_steps: u64,
    /// Run what `gisel select` makes, by the meanings of the target's instructions
    #[arg(long)]
    selected: bool,
    /// The binary to test [default: build it]
    #[arg(long, value_name = "PATH")]
    gisel: Option<PathBuf>,
    /// How many tools run at once [default: one for each core]
    #[arg(short, long)]
    jobs: Option<usize>,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    packages::require()?;
    let gisel = workspace::gisel(options.gisel.as_deref(), "quick")?;
    let pool = process::thread_pool(options.jobs)?;
    let mut tally = Tally::default();
    for (&target, &level) in
        options.target.iter().flat_map(|it| options.level.iter().map(move |level| (it, level)))
    {
        let build = Build::new(target, level);
        let seeds = Vec::from_iter(options.first_seed..options.first_seed + options.count);
        let results: Vec<_> = pool.install(|| {
            seeds.par_iter().map(|&seed| agrees(&gisel, &build, seed, options)).collect()
        });
        let mut own = Tally::default();
        for (seed, result) in seeds.iter().zip(results) {
            match result {
                Ok(true) => own.passed += 1,
                Ok(false) => own.skipped += 1,
                Err(error) => {
                    own.failed += 1;
                    println!("{build}: csmith seed {seed}: {error:#}");
                }
            }
        }
        println!(
            "{build}: {} agree with qemu, {} do not, {} were not run to the end",
            own.passed, own.failed, own.skipped
        );
        tally += own;
    }
    Ok(tally)
}

/// False for a program that is too long, that LLVM did not translate, or whose selected code has vectors.
fn agrees(gisel: &Path, build: &Build, seed: u64, options: &Options) -> Result<bool> {
    let program = Program::new(Kind::Csmith, seed)?;
    let stage = if options.selected { Stage::Select } else { Stage::PreLegalize };
    let generic = program.translated(build, stage);
    let mut mir = generic.make()?;
    let selected = tempfile::NamedTempFile::new()?;
    if options.selected {
        Call::new(gisel).arg("select").arg(mir).stdout_to(selected.path()).run()?;
        mir = selected.path();
    }
    let arguments = ["--arg", "1", "--arg", "0", "--max-steps", &options.max_steps.to_string()];
    let output =
        match process::verdict(Call::new(gisel).arg("run").arg(mir).args(arguments).read())? {
            Ok(output) => output,
            Err(stop)
                if ["steps", "has no generic MIR", "has no stated meaning"]
                    .iter()
                    .any(|it| stop.stderr.contains(it)) =>
            {
                return Ok(false);
            }
            Err(failure) => bail!(failure),
        };
    let expected = program.ordinary_output(build)?;
    // After what the program prints comes the register that `main` returns.
    let status = output.strip_prefix(&expected).filter(|_| !expected.is_empty());
    ensure!(
        status.is_some_and(|it| it.ends_with(" = 0\n")),
        "it printed {output:?}, and under qemu {expected:?}"
    );
    Ok(true)
}
