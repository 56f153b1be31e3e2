//! `cargo xtask prove`: proves each bundled target's selection rules, and tests those that are left.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::process::{self, Call};
use crate::tally::Tally;
use crate::workspace;

/// The share of the scalar rules that must be proved.
const PERCENT: usize = 90;
const CPU_SECONDS: u32 = 3600;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(long, value_delimiter = ',', default_value = "riscv64,riscv32,aarch64,x86_64")]
    target: Vec<String>,
    /// The binary to test [default: build it]
    #[arg(long, value_name = "PATH")]
    gisel: Option<PathBuf>,
    /// How many solvers run at once; 0 for one on each core
    #[arg(short, long, default_value_t = 0)]
    jobs: u16,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let gisel = workspace::gisel(options.gisel.as_deref(), "quick")?;
    let (folder, mut tally) = (workspace::scratch("prove")?, Tally::default());
    for target in &options.target {
        let call = |command: &str| {
            let words = [command, "--target", target, "--jobs", &options.jobs.to_string()];
            let output = folder.join(format!("{target}.{command}.txt"));
            Call::new(&gisel).args(words).stdout_to(&output).cpu_seconds(CPU_SECONDS)
        };
        let report = folder.join(format!("{target}.json"));
        let mut outcome = process::verdict(call("prove").arg("--report").arg(&report).run())?;
        let (scalar, left) = read_report(&report)?;
        let names = Vec::from_iter(left.values().flatten().map(String::as_str));
        if outcome.is_ok() && !names.is_empty() {
            outcome = process::verdict(call("check").args(["--only", &names.join(",")]).run())?;
        }
        for (reason, names) in &left {
            println!("  {reason}: {}", names.join(", "));
        }
        let proved = scalar - names.len();
        println!("{target}: {proved} of {scalar} scalar rules are proved");
        if let Err(failure) = &outcome {
            println!("{failure}");
        }
        let passed = outcome.is_ok() && 100 * proved >= PERCENT * scalar;
        tally += Tally { passed: passed.into(), failed: (!passed).into(), skipped: 0 };
    }
    println!("each verdict is in {}", folder.display());
    Ok(tally)
}

/// How many rules are for scalars, and the names of those that are not proved, by reason.
fn read_report(path: &Path) -> Result<(usize, BTreeMap<String, Vec<String>>)> {
    let report: Value = serde_json::from_str(&process::read(path)?)?;
    let rules = report["rules"].as_array().context("the report lists no rules")?;
    let (mut scalar, mut left) = (0, BTreeMap::<_, Vec<_>>::new());
    for rule in rules {
        let [name, verdict, reason] = ["name", "verdict", "reason"].map(|key| rule[key].as_str());
        // A refusal selects nothing: it only says why.
        if reason == Some("it is a rule for vectors")
            || name.is_some_and(|it| it.starts_with("refuse_"))
        {
            continue;
        }
        scalar += 1;
        if let Some(reason) = reason.or(verdict).filter(|&it| it != "proved") {
            left.entry(reason.into()).or_default().extend(name.map(String::from));
        }
    }
    Ok((scalar, left))
}
