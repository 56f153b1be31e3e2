//! `cargo xtask fuzz`: builds the fuzz targets with coverage counters, and runs each for a time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::process::{self, Call};
use crate::tally::Tally;
use crate::workspace;

/// What cargo-fuzz passes, less the sanitizer, which needs a nightly compiler and unsafe code.
const RUSTFLAGS: &str = "--cfg fuzzing -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=3 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table";
const SECONDS_FOR_AN_INPUT: u32 = 30;
const RESIDENT_MEBIBYTES: u32 = 1024;
/// Without a sanitizer libFuzzer cannot see a large allocation that is never touched. This does.
const ADDRESS_SPACE_MEBIBYTES: u32 = 2048;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    Tablegen,
    Mir,
    Llvm,
    Table,
    Rules,
    Combine,
    Legalize,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The targets to run, one after another [default: all]
    targets: Vec<Target>,
    /// How much CPU time each gets, unless it finds something
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    minutes: u32,
    /// Run the binaries in this folder, and build none
    #[arg(long, value_name = "DIR")]
    binaries: Option<PathBuf>,
}

impl Target {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    fn longest_input(self) -> usize {
        match self {
            Target::Tablegen | Target::Table => 8192,
            Target::Mir | Target::Llvm | Target::Rules | Target::Combine => 4096,
            Target::Legalize => 32,
        }
    }

    /// Inputs to start from beside the seeds: the project's own test files, MIR function by function.
    fn harvest(self) -> Result<Vec<String>> {
        let (folder, extension) = match self {
            Target::Tablegen => ("crates", "td"),
            Target::Mir => ("crates", "mir"),
            Target::Llvm => ("crates", "ll"),
            Target::Combine => ("crates/gisel-combine/tests/combines", "mir"),
            Target::Table | Target::Rules | Target::Legalize => return Ok(Vec::new()),
        };
        let find = Call::new("find").arg(workspace::root().join(folder)).arg("-name");
        let mut inputs = Vec::new();
        for path in find.arg(format!("*.{extension}")).read()?.lines() {
            let text = process::read(Path::new(path))?;
            match text.split("\n---\n").collect::<Vec<_>>()[..] {
                [first, ref rest @ ..] if !rest.is_empty() && !first.contains("--- |") => {
                    inputs.extend(text.split("---\n").map(String::from));
                }
                _ => inputs.push(text),
            }
        }
        Ok(inputs)
    }

    /// Gives whether it found nothing.
    fn run(self, binaries: &Path, minutes: u32) -> Result<bool> {
        let (name, fuzz) = (self.name(), workspace::root().join("fuzz"));
        let [corpus, artifacts, seeds, findings] =
            ["corpus", "artifacts", "seeds", "findings"].map(|part| fuzz.join(part).join(&name));
        if !corpus.exists() {
            fs::create_dir_all(&corpus)?;
            for (number, input) in self.harvest()?.iter().enumerate() {
                fs::write(corpus.join(format!("test-{number}")), input)?;
            }
        }
        fs::create_dir_all(&artifacts)?;
        let folder = workspace::scratch(&format!("fuzz-{name}"))?;
        let log = folder.join("log");
        let capped =
            format!("ulimit -c 0; ulimit -v {}; exec \"$@\"", ADDRESS_SPACE_MEBIBYTES << 10);
        let start = Instant::now();
        let fuzzer = Command::new("sh")
            .args(["-c", &capped, "sh"])
            .args([&binaries.join(&name), &corpus, &seeds])
            .args(findings.exists().then_some(&findings))
            .arg(format!("-artifact_prefix={}/", artifacts.display()))
            .arg(format!("-max_len={}", self.longest_input()))
            .arg(format!("-timeout={SECONDS_FOR_AN_INPUT}"))
            .arg(format!("-rss_limit_mb={RESIDENT_MEBIBYTES}"))
            .args(["-len_control=0", "-print_final_stats=1"])
            .envs([("MALLOC_ARENA_MAX", "1"), ("RUST_BACKTRACE", "1")])
            .current_dir(&folder)
            .stderr(File::create(&log)?)
            .spawn()?;
        let (status, cpu) = stop_after(fuzzer, 60 * u64::from(minutes))?;

        let (text, wall) = (process::read(&log)?, start.elapsed().as_secs());
        // Slow inputs are saved too, before the one that ends the run.
        let after =
            |label| text.lines().rev().find_map(|line| Some(line.split_once(label)?.1.trim()));
        let runs = after("number_of_executed_units:").unwrap_or("?");
        println!("{name}: {runs} inputs in {wall} s, {cpu} s of CPU");
        if !status.success() {
            let input = after("Test unit written to").unwrap_or("no input was saved");
            println!("{name}: a finding: {input}\n  the log is {}", log.display());
        }
        Ok(status.success())
    }
}

/// Gives how the fuzzer ended, and its seconds of CPU. Its own limit is in wall time, of which a
/// busy machine gives it little.
fn stop_after(mut fuzzer: Child, cpu_seconds: u64) -> Result<(ExitStatus, u64)> {
    loop {
        thread::sleep(Duration::from_millis(500));
        // An ended process keeps its entry until it is waited for.
        let used = cpu_seconds_of(fuzzer.id()).inspect_err(|_| _ = fuzzer.kill())?;
        if let Some(status) = fuzzer.try_wait()? {
            return Ok((status, used));
        }
        if used >= cpu_seconds {
            // libFuzzer then finishes its input, prints its counts and succeeds.
            Call::new("sh").arg("-c").arg(format!("kill -USR1 {}", fuzzer.id())).run()?;
            return Ok((fuzzer.wait()?, used));
        }
    }
}

fn cpu_seconds_of(process: u32) -> Result<u64> {
    const TICKS_PER_SECOND: u64 = 100;
    let stat = process::read(Path::new(&format!("/proc/{process}/stat")))?;
    let (_, fields) = stat.rsplit_once(") ").context("/proc gives no name")?;
    let user_and_system = fields.split(' ').skip(11).take(2).map(str::parse::<u64>);
    Ok(user_and_system.sum::<Result<u64, _>>()? / TICKS_PER_SECOND)
}

/// Gives the folder of the binaries.
fn build() -> Result<PathBuf> {
    // Naming the host as the target keeps the counters out of build scripts.
    let version = Call::new("rustc").arg("-vV").read()?;
    let host = version.lines().find_map(|line| line.strip_prefix("host: ")).context("no host")?;
    let build = ["build", "--package=gisel-fuzz", "--bins", "--profile=quick", "--target", host];
    let status = workspace::cargo().args(build).env("RUSTFLAGS", RUSTFLAGS).status()?;
    ensure!(status.success(), "the fuzz targets do not build");
    Ok(workspace::target_directory().join(host).join("quick"))
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let binaries = options.binaries.as_ref().map_or_else(build, |dir| Ok(dir.canonicalize()?))?;
    let asked = |target: &&Target| options.targets.is_empty() || options.targets.contains(target);
    let mut tally = Tally::default();
    for target in Target::value_variants().iter().filter(asked) {
        *if target.run(&binaries, options.minutes)? {
            &mut tally.passed
        } else {
            &mut tally.failed
        } += 1;
    }
    Ok(tally)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Child {
        Command::new("sh").args(["-c", script]).spawn().unwrap()
    }

    #[test]
    fn only_cpu_time_stops_a_fuzzer() {
        let idle_then_busy = "trap 'exit 7' USR1; sleep 2; trap 'exit 0' USR1; while :; do :; done";
        let (status, used) = stop_after(shell(idle_then_busy), 1).unwrap();
        assert!(status.success() && used >= 1, "{status} after {used} s");
    }

    #[test]
    fn a_fuzzer_that_fails_is_not_waited_for() {
        assert_eq!(stop_after(shell("exit 77"), 1000).unwrap().0.code(), Some(77));
    }
}
