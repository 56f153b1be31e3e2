//! `cargo xtask limits`: each test of a limit in a process of its own, with little memory and time.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::process::{self, Call};
use crate::tally::Tally;
use crate::workspace;

/// The packages whose tests have a module of this name.
const PACKAGES: [&str; 4] = ["gisel", "gisel-llvm", "gisel-mir", "gisel-tablegen"];
const MODULE: &str = "limits::";
const MEMORY_BYTES: u64 = 1_000_000_000;
const SECONDS: u32 = 10;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only the tests whose name has this text
    #[arg(default_value = "")]
    filter: String,
    /// The cargo profile to build the tests with
    #[arg(long, default_value = "quick")]
    profile: String,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let format = "--message-format=json-render-diagnostics";
    let mut build = vec!["test", "--no-run", "--test=*", format, "--profile", &options.profile];
    build.extend(PACKAGES.iter().flat_map(|package| ["--package", package]));
    let mut tally = Tally::default();
    for line in workspace::cargo_output(&build)?.lines() {
        let message: Value = serde_json::from_str(line)?;
        let [binary, manifest] = ["executable", "manifest_path"].map(|key| message[key].as_str());
        let package = manifest.and_then(|manifest| Path::new(manifest).parent());
        let Some((binary, package)) =
            binary.zip(package).filter(|_| message["profile"]["test"] == true)
        else {
            continue;
        };
        let list = Call::new(binary).args(["--list", "--format=terse"]).read()?;
        let tests = list.lines().filter_map(|line| line.strip_suffix(": test"));
        for test in tests.filter(|test| test.starts_with(MODULE) && test.contains(&options.filter))
        {
            tally += run_capped(binary, package, test)?;
        }
    }
    ensure!(tally != Tally::default(), "no test of a limit has `{}` in its name", options.filter);
    Ok(tally)
}

fn run_capped(binary: &str, package: &Path, test: &str) -> Result<Tally> {
    // Each further arena of glibc's would reserve address space that the test never uses.
    let cap = format!("ulimit -v {}; MALLOC_ARENA_MAX=1 exec \"$@\"", MEMORY_BYTES >> 10);
    let call = Call::new(binary).args(["--exact", test, "--nocapture"]).directory(package);
    let call = call.under(Call::new("sh").args(["-c", &cap, "sh"])).cpu_seconds(SECONDS);
    let (start, verdict) = (Instant::now(), process::verdict(call.run())?);
    let (name, seconds) = (package.file_name().unwrap_or_default(), start.elapsed().as_secs_f64());
    println!("{seconds:5.1} s  {} {test}", name.display());
    if let Err(failure) = &verdict {
        println!("{failure}");
    }
    Ok(Tally { passed: verdict.is_ok().into(), failed: verdict.is_err().into(), skipped: 0 })
}
