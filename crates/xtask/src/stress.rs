//! `cargo xtask stress`: we must select every llvm-stress function that LLVM's selector takes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::cache::{self, Artifact, Step};
use crate::llvm::{self, Build, Level, Stage, Target};
use crate::process::{self, Call};
use crate::tally::Tally;
use crate::{mir, packages, workspace};

/// LLVM's legalizer loops for ever on some of these functions.
const TOOL_CPU_SECONDS: u32 = 5;
/// Gives up when fewer than one seed in this many reaches selection.
const MAX_SEEDS_PER_FUNCTION: usize = 100;
const CAUSES_SHOWN: usize = 25;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(long, value_delimiter = ',', default_value = "riscv64,aarch64")]
    target: Vec<Target>,
    /// How many functions that reach selection to try on each target
    #[arg(long, default_value_t = 2000)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    first_seed: usize,
    /// Instructions in a function, roughly
    #[arg(long, default_value_t = 100)]
    size: u32,
    #[arg(long, default_value = "O2")]
    level: Level,
    /// The binary to test [default: build it]
    #[arg(long, value_name = "PATH")]
    gisel: Option<PathBuf>,
    /// How many tools run at once [default: one for each core]
    #[arg(short, long)]
    jobs: Option<usize>,
    /// Only fill the cache with what does not depend on gisel
    #[arg(long)]
    prepare: bool,
}

/// A function that reaches selection.
struct Sample {
    seed: usize,
    input: Artifact,
    llvm_selects: bool,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    packages::require()?;
    let build_gisel = || workspace::gisel(options.gisel.as_deref(), "quick");
    let gisel = (!options.prepare).then(build_gisel).transpose()?;
    let pool = process::thread_pool(options.jobs)?;
    let mut tally = Tally::default();
    for &target in &options.target {
        let build = Build::new(target, options.level);
        let samples = pool.install(|| samples(&build, options))?;
        let seeds = samples.last().map_or(0, |last| last.seed + 1 - options.first_seed);
        let taken = samples.iter().filter(|sample| sample.llvm_selects).count();
        println!(
            "{build}: {} of {seeds} functions reach selection; LLVM selects {taken}",
            samples.len()
        );
        if let Some(gisel) = &gisel {
            tally += pool.install(|| check_all(gisel, &build, &samples))?;
        }
    }
    Ok(tally)
}

fn samples(build: &Build, options: &Options) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    let mut next = options.first_seed;
    while samples.len() < options.count {
        let hopeless = next - options.first_seed > options.count * MAX_SEEDS_PER_FUNCTION;
        ensure!(!hopeless, "fewer than 1 function in {MAX_SEEDS_PER_FUNCTION} reaches selection");
        let seeds = next..next + options.count - samples.len();
        next = seeds.end;
        let found = seeds.into_par_iter().map(|seed| sample(build, seed, options.size));
        samples.extend(found.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    Ok(samples)
}

fn sample(build: &Build, seed: usize, size: u32) -> Result<Option<Sample>> {
    let generate =
        Step::new("llvm-stress-22").args([format!("-seed={seed}"), format!("-size={size}")]);
    let mut module = generate.cached(&format!("sources/stress/{seed}.ll"));
    if build.target.is_riscv() {
        // Without the V extension, few functions with vectors get past the legalizer.
        module = module.edited(&format!("sources/stress/{seed}.wrapped.ll"), wrap_lane_indices);
        let scalarize = Step::new(llvm::OPT).args(["-passes=scalarizer<load-store>"]);
        module = scalarize.input(&module).cached(&format!("sources/stress/{seed}.scalar.bc"));
    }
    let triple = format!("-mtriple={}-linux-gnu", build.target);
    let llc = build.llc().cpu_seconds(TOOL_CPU_SECONDS);
    let input = llc.clone().args([&triple, Stage::Select.stop(build.target)]).input(&module);
    let input = input.cached(&format!("{build}/stress/{seed}.select.mir"));

    let fate = cache::remember(&format!("{build}/stress/{seed}.fate"), input.key(), || {
        let text = process::verdict(input.read())?;
        if !text.is_ok_and(|text| !mir::File::parse(&text).functions.iter().any(|f| f.has_failed()))
        {
            return Ok("lost".into());
        }
        let select =
            llc.args(["-run-pass=instruction-select", "-verify-machineinstrs"]).input(&input);
        let output = process::verdict(select.call(Path::new("-"))?.read())?;
        Ok(if output.is_ok_and(|text| is_selected(&text)) { "selected" } else { "refused" }.into())
    })?;
    Ok((fate != "lost").then(|| Sample { seed, input, llvm_selects: fate == "selected" }))
}

/// llvm-stress picks lanes that do not exist, and the scalarizer crashes on those.
fn wrap_lane_indices(module: &str) -> String {
    let wrap = |line: &str| {
        let (_, vector) = line.split_once("element <")?;
        let lanes: i64 = vector.split_once(' ')?.0.parse().ok()?;
        let (start, index) = line.rsplit_once(' ')?;
        Some(format!("{start} {}", index.parse::<i64>().unwrap_or(0).rem_euclid(lanes)))
    };
    module.lines().map(|line| wrap(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

fn is_selected(text: &str) -> bool {
    let functions = mir::File::parse(text).functions;
    !functions.is_empty() && functions.iter().all(|f| f.is_selected() && !f.has_failed())
}

fn check_all(gisel: &Path, build: &Build, samples: &[Sample]) -> Result<Tally> {
    let folder = workspace::scratch(&format!("stress-{build}"))?;
    let results = samples.par_iter().map(|sample| check(gisel, build, sample, &folder));
    let mut causes = BTreeMap::<_, Vec<_>>::new();
    let (mut tally, mut shared, mut ours_alone) = (Tally::default(), 0, 0);
    for (sample, result) in samples.iter().zip(results.collect::<Vec<_>>()) {
        match result {
            Ok(selected) => {
                tally.passed += 1;
                shared += usize::from(selected && sample.llvm_selects);
                ours_alone += usize::from(selected && !sample.llvm_selects);
            }
            Err(error) => {
                tally.failed += 1;
                let message = format!("{error:#}");
                fs::copy(sample.input.make()?, folder.join(format!("{}.mir", sample.seed)))?;
                fs::write(folder.join(format!("{}.txt", sample.seed)), &message)?;
                causes.entry(cause(&message)).or_default().push(sample.seed);
            }
        }
    }
    println!("{build}: gisel selects {shared} of those, and {ours_alone} that LLVM does not");
    let mut causes = Vec::from_iter(causes);
    causes.sort_by_key(|(_, seeds)| std::cmp::Reverse(seeds.len()));
    for (cause, seeds) in causes.iter().take(CAUSES_SHOWN) {
        println!("{:5} like seed {}: {cause}", seeds.len(), seeds[0]);
    }
    if !causes.is_empty() {
        println!("Each failure has its SEED.mir and SEED.txt in {}", folder.display());
    }
    Ok(tally)
}

/// Tells whether we selected the function. Refusing one is no fault if LLVM refuses it too.
fn check(gisel: &Path, build: &Build, sample: &Sample, folder: &Path) -> Result<bool> {
    let output = folder.join(format!("{}.selected.mir", sample.seed));
    let select = Call::new(gisel).arg("select").arg(sample.input.make()?).arg("-o").arg(&output);
    match process::verdict(select.args(["-j", "1"]).cpu_seconds(TOOL_CPU_SECONDS).run())? {
        Ok(_) => {}
        Err(refusal) if refusal.status.code() == Some(1) && !sample.llvm_selects => {
            return Ok(false);
        }
        Err(failure) => bail!(failure),
    }
    let text = process::read(&output)?;
    ensure!(is_selected(&text), "the function is not marked as selected");

    let ours = Artifact::mir(output.clone(), &text);
    let name = format!("results/{build}/stress/{}", sample.seed);
    let llc = |flag: &str, mir: &Artifact| {
        let step = build.llc().args([flag, "-verify-machineinstrs", "-filetype=null"]).input(mir);
        step.cpu_seconds(TOOL_CPU_SECONDS).call(Path::new("-"))?.run()
    };
    cache::remember(&name, ours.key(), || {
        if let Err(failure) = process::verdict(llc(Stage::Select.resume(build.target), &ours))? {
            // Where LLVM's later passes fail on its own selection too, only the verifier judges.
            let theirs = process::verdict(llc(&Stage::Select.redo(build.target), &sample.input))?;
            ensure!(theirs.is_err(), failure);
            llc("-run-pass=machineverifier", &ours)?;
        }
        Ok("passed".into())
    })?;
    fs::remove_file(output)?;
    Ok(true)
}

/// The gist of a message, without the numbers and places that differ between like failures.
fn cause(message: &str) -> String {
    let line = message.lines().nth(1).unwrap_or(message);
    let words =
        line.split_whitespace().filter(|word| !word.contains('/') && !word.contains("autogen"));
    let words = words.map(|word| if word.starts_with('%') { "%" } else { word });
    Vec::from_iter(words).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lane_indices_come_within_the_vector() {
        let module = "%E = extractelement <4 x i16> %V, i32 39241\n\
            %I = insertelement <2 x i8> %W, i8 7, i32 %3\nstore i16 229, ptr %A, align 16\n";
        assert_eq!(wrap_lane_indices(module), module.replace("39241", "1").replace("%3", "0"));
    }
}
