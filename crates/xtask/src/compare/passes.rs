//! The rows on real programs, each as one module.

use anyhow::{Context, Result};

use super::measure::llvm_pass_seconds;
use super::samples::Sample;
use super::{Bench, Goal, Options, Unit};
use crate::cache::Artifact;
use crate::llvm::{self, Build, Level, Stage, Target};
use crate::process::Call;
use crate::workspace;

/// Peak memory may be twice the input's size and this much more.
const MEMORY_ALLOWANCE_BYTES: f64 = 50e6;

struct Subject {
    sample: Sample,
    build: Build,
    module: Artifact,
}

impl Subject {
    fn mir(&self, stage: Stage) -> Artifact {
        self.build.mir(&self.module, stage, &format!("whole/{}", llvm::spelling(&self.sample)))
    }

    fn llc(&self) -> Call {
        Call::new(llvm::LLC).args(self.build.llc_flags())
    }

    /// How many times as fast as LLVM's a pass should be on it.
    fn goal(&self) -> Goal {
        Goal::Faster(if self.sample.is_headline() { 10.0 } else { 8.0 })
    }

    fn label(&self, work: &str) -> String {
        format!("{work}: {}, {}", llvm::spelling(&self.sample), self.build.target)
    }
}

/// Those of the chosen programs that a row `is_about`, on the chosen targets.
fn subjects(options: &Options, is_about: fn(Sample) -> bool) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for &sample in options.program.iter().filter(|&&sample| is_about(sample)) {
        for &target in &options.target {
            let build = Build::new(target, Level::O2);
            subjects.push(Subject { sample, module: sample.module(&build)?, build });
        }
    }
    Ok(subjects)
}

pub(super) fn prepare(options: &Options) -> Result<()> {
    for stage in [Stage::Select, Stage::PreLegalize] {
        for subject in subjects(options, |_| true)? {
            println!("{}", subject.mir(stage).make()?.display());
        }
    }
    Ok(())
}

/// `pass_seconds` on one thread, and the time of LLVM's `passes` on the same functions.
fn pass_times(
    bench: &Bench<'_>,
    subject: &Subject,
    stage: Stage,
    passes: &[&str],
) -> Result<[f64; 2]> {
    let ours = bench.gisel(stage, subject.mir(stage).make()?, 1);
    // From IR, llc has the same functions at that pass, without minutes spent reading MIR.
    let stop = if stage.selects() { "instruction-select" } else { "legalizer" };
    let llc =
        subject.llc().args(["-time-passes", "-filetype=null", &format!("-stop-after={stop}")]);
    let llc = llc.arg(subject.module.make()?);
    bench.best(|| {
        let report = llc.run()?;
        let theirs = passes.iter().map(|pass| llvm_pass_seconds(&report, pass));
        Ok([bench.pass_seconds(&ours)?, theirs.sum::<Result<f64>>()?])
    })
}

pub(super) fn select(bench: &mut Bench<'_>) -> Result<()> {
    for subject in subjects(bench.options, |_| true)? {
        let times = pass_times(bench, &subject, Stage::Select, &["InstructionSelect"])?;
        bench.print(&subject.label("selection"), Unit::Seconds, times, subject.goal());
    }
    Ok(())
}

pub(super) fn walk(bench: &mut Bench<'_>) -> Result<()> {
    // It is a program of its own, which is looked for beside a given gisel.
    let floor = match &bench.options.gisel {
        Some(_) => bench.gisel.with_file_name("floor"),
        None => workspace::build("gisel-benches", "floor", "release")?,
    };
    if !floor.exists() {
        bench.skip("selection against a walk", "`floor` beside gisel");
        return Ok(());
    }
    for subject in subjects(bench.options, Sample::is_headline)? {
        let call = Call::new(&floor).arg(subject.mir(Stage::Select).make()?);
        let times = bench.best(|| {
            let figures: serde_json::Value = serde_json::from_str(&call.clone().read()?)?;
            let figure = |name| figures[name].as_f64().context("floor printed no time");
            Ok([figure("select_seconds")?, figure("walk_seconds")?])
        })?;
        let work = subject.label("selection against a walk");
        bench.print(&work, Unit::Seconds, times, Goal::Within(2.5));
    }
    Ok(())
}

pub(super) fn combine(bench: &mut Bench<'_>) -> Result<()> {
    for subject in subjects(bench.options, |_| true)? {
        let pass = match subject.build.target {
            Target::Riscv64 | Target::Riscv32 => "RISCVPreLegalizerCombiner",
            Target::Aarch64 => "AArch64PreLegalizerCombiner",
            Target::X86_64 => anyhow::bail!("LLVM 22 has no such combiner for x86-64"),
        };
        let times = pass_times(bench, &subject, Stage::PreLegalize, &[pass])?;
        bench.print(&subject.label("combining"), Unit::Seconds, times, subject.goal());
    }
    Ok(())
}

pub(super) fn lower(bench: &mut Bench<'_>) -> Result<()> {
    for subject in subjects(bench.options, Sample::is_headline)? {
        let own: &[&str] = match subject.build.target {
            Target::Riscv64 | Target::Riscv32 => {
                &["RISCVPreLegalizerCombiner", "RISCVPostLegalizerCombiner"]
            }
            Target::X86_64 => &[],
            Target::Aarch64 => &[
                "AArch64PreLegalizerCombiner",
                "AArch64PostLegalizerCombiner",
                "AArch64PostLegalizerLowering",
                "Localizer",
            ],
        };
        let passes = [own, &["Legalizer", "RegBankSelect", "InstructionSelect"]].concat();
        let times = pass_times(bench, &subject, Stage::Lower, &passes)?;
        bench.print(&subject.label("lowering"), Unit::Seconds, times, Goal::Faster(8.0));
    }
    Ok(())
}

pub(super) fn command(bench: &mut Bench<'_>) -> Result<()> {
    for subject in subjects(bench.options, |it| it == Sample::Lua)? {
        let input = subject.mir(Stage::Select);
        let input = input.make()?;
        let llc = subject.llc().arg("-run-pass=instruction-select").arg(input);
        let llc = llc.arg("-o").arg(bench.output());
        let ours = bench.gisel(Stage::Select, input, 1);
        let times = bench.best(|| Ok([bench.cost(&ours)?.seconds, bench.cost(&llc)?.seconds]))?;
        let work = subject.label("whole command, one thread");
        bench.print(&work, Unit::Seconds, times, Goal::Faster(60.0));
    }
    Ok(())
}

pub(super) fn threads(bench: &mut Bench<'_>) -> Result<()> {
    for subject in subjects(bench.options, |it| it == Sample::Sqlite)? {
        let input = subject.mir(Stage::Select);
        let input = input.make()?;
        let seconds =
            |threads| anyhow::Ok(bench.cost(&bench.gisel(Stage::Select, input, threads))?.seconds);
        let times = bench.best(|| Ok([seconds(2)?, seconds(1)?]))?;
        let work = subject.label("whole command, two threads against one");
        bench.print(&work, Unit::Seconds, times, Goal::Faster(1.5));
    }
    Ok(())
}

pub(super) fn memory(bench: &mut Bench<'_>) -> Result<()> {
    for subject in subjects(bench.options, Sample::is_headline)? {
        let input = subject.mir(Stage::Select);
        let input = input.make()?;
        let bound = 2.0 * input.metadata()?.len() as f64 + MEMORY_ALLOWANCE_BYTES;
        let peak = |threads| {
            anyhow::Ok(bench.cost(&bench.gisel(Stage::Select, input, threads))?.peak_bytes)
        };
        let peak = peak(1)?.max(peak(2)?);
        let work = subject.label("peak memory against its bound");
        bench.print(&work, Unit::Bytes, [peak, bound], Goal::Within(1.0));
    }
    Ok(())
}
