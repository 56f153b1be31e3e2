//! Taking one figure.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

use super::Bench;
use crate::llvm::Stage;
use crate::process::{self, Call};
use crate::workspace;

/// What a whole command took.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub(super) seconds: f64,
    pub(super) peak_bytes: f64,
}

impl Bench<'_> {
    /// The least of each figure over the runs. Taking both sides in one run spreads drift evenly.
    pub(super) fn best<const N: usize>(
        &self,
        mut run: impl FnMut() -> Result<[f64; N]>,
    ) -> Result<[f64; N]> {
        (0..self.options.runs).try_fold([f64::INFINITY; N], |best, _| {
            let figures = run()?;
            Ok(std::array::from_fn(|index| best[index].min(figures[index])))
        })
    }

    pub(super) fn cost(&self, call: &Call) -> Result<Cost> {
        let report = self.folder.join("time.txt");
        let call = call.clone().under(Call::new("time").args(["-f", "%M", "-o"]).arg(&report));
        // Dropping the last run's output is no part of this one.
        std::fs::remove_file(self.output()).ok();
        let start = Instant::now();
        call.run()?;
        let seconds = start.elapsed().as_secs_f64();
        let kibibytes: f64 = process::read(&report)?.trim().parse().context("time's report")?;
        Ok(Cost { seconds, peak_bytes: kibibytes * 1024.0 })
    }

    /// Where both sides write their MIR.
    pub(super) fn output(&self) -> std::path::PathBuf {
        self.folder.join("output.mir")
    }

    pub(super) fn gisel(&self, stage: Stage, input: &Path, threads: usize) -> Call {
        let command = if stage.selects() { stage.name() } else { "combine" };
        let call = Call::new(&self.gisel).arg(command).arg(input).arg("-o").arg(self.output());
        call.arg("-j").arg(threads.to_string())
    }

    pub(super) fn pass_seconds(&self, gisel: &Call) -> Result<f64> {
        let stats = self.folder.join("stats.json");
        gisel.clone().arg("--stats").arg(&stats).run()?;
        workspace::figure(&stats, "pass_seconds")
    }
}

/// The time of `pass` in a report of `-time-passes`: the lesser of its CPU time and its wall time,
/// so that a busy machine never flatters us.
pub(super) fn llvm_pass_seconds(report: &str, pass: &str) -> Result<f64> {
    let line = report.lines().find(|line| line.ends_with(&format!(" {pass}")));
    let columns = line.with_context(|| format!("llc did not time {pass}"))?.split("%)");
    let seconds = columns.filter_map(|column| column.split_once('(')?.0.trim().parse::<f64>().ok());
    match Vec::from_iter(seconds)[..] {
        [.., cpu, wall] => Ok(cpu.min(wall)),
        _ => anyhow::bail!("cannot read llc's time for {pass}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_is_found_by_its_whole_name() {
        let report = "   0.9 ( 50.0%)   0.1 (  1.0%)   1.0 ( 50.0%)   1.0 ( 50.0%)  MyInstructionSelect\n\
               0.2500 (  9.1%)   0.0100 (100.0%)   0.2600 (  9.0%)   0.5100 (  9.0%)  InstructionSelect";
        assert_eq!(llvm_pass_seconds(report, "InstructionSelect").unwrap(), 0.26);
        let error = llvm_pass_seconds(report, "Legalizer").unwrap_err();
        assert_eq!(error.to_string(), "llc did not time Legalizer");
    }
}
