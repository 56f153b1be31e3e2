//! The rows on gisel as a library in another program.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Bench, Goal, Unit};
use crate::embedding::footprint::startup_probe;
use crate::process::{self, Call};
use crate::workspace;

/// A checkout of the first release, commit 48cc430.
const FIRST_RELEASE: &str = "GISEL_FIRST_RELEASE";

pub(super) fn foreign_host(bench: &mut Bench<'_>) -> Result<()> {
    let jit = workspace::build("gisel-jit", "gisel-jit", "release")?;
    let times = bench.best(|| {
        let report = Call::new(&jit).arg("bench").read()?;
        let [ours, peer] = ["gisel: selection", "Cranelift: VCode lowering"].map(|stage| {
            let row = report.lines().find_map(|line| line.strip_prefix(&format!("| {stage} | ")));
            let ms = row.and_then(|row| row.split(' ').next()?.parse::<f64>().ok());
            ms.with_context(|| format!("gisel-jit gave no time for `{stage}`"))
        });
        Ok([ours? / 1e3, peer? / 1e3])
    })?;
    let work = "selection from Cranelift IR against Cranelift's lowering";
    bench.print(work, Unit::Seconds, times, Goal::Within(0.5));
    Ok(())
}

pub(super) fn startup(bench: &mut Bench<'_>) -> Result<()> {
    let work = "instructions to load, link and select one small function: aarch64, against 48cc430";
    let (Some(release), Some(_)) = (env::var_os(FIRST_RELEASE), process::find("valgrind")) else {
        bench.skip(work, &format!("{FIRST_RELEASE} and valgrind"));
        return Ok(());
    };
    let count = |root: &Path| -> Result<f64> {
        let callgrind = Call::new("valgrind")
            .args(["--tool=callgrind", "--toggle-collect=startup::measured"])
            .arg(format!("--callgrind-out-file={}", bench.output().display()));
        let report = Call::new(startup_probe(root)?).arg("aarch64").under(callgrind).run()?;
        let count = report.lines().find_map(|line| line.split_once("Collected : ")?.1.parse().ok());
        count.filter(|&count| count > 0.0).context("callgrind counted nothing")
    };
    let release = Path::new(&release).canonicalize().context(FIRST_RELEASE)?;
    let counts = [count(&workspace::root())?, count(&release)?];
    bench.print(work, Unit::Instructions, counts, Goal::Within(0.333));
    Ok(())
}
