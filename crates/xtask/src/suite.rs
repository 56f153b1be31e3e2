//! `cargo xtask test`: all that CI runs, with one count at the end.

use std::io::{self, BufRead, BufReader};
use std::{env, iter};

use anyhow::{Result, bail};
use clap::Parser;

use crate::tally::Tally;
use crate::{Chore, corpus, packages, signatures, workloads, workspace};

/// The end-to-end programs, as arguments of `cargo xtask corpus`.
const PROGRAMS: [&str; 7] = [
    "--program lua --level O2 --no-g --route select,all",
    "--program lua --level O0 -g --route select",
    "--program csmith,builtins --seeds 1-4 --level O0,O2 --target riscv64,aarch64",
    "--program random,random-vectors --seeds 1-3 --level O2 --route all --target riscv64,aarch64",
    "--program builtins,csmith,random-wide --seeds 1-2 --level O2 --no-g --route lower,emit --target riscv32",
    "--program zlib,vectors,random-vectors,random-wide --seeds 1-2 --level O2 --no-g --route emit --target aarch64",
    "--program lua,zlib,builtins,csmith,random-wide --seeds 1-2 --level O2 --no-g --route emit --target x86_64,riscv64",
];

/// The other chores, as arguments of `cargo xtask`.
const CHORES: [&str; 2] = ["signatures --hundreds 1", "languages --level O2"];

/// What a test prints when a package that it needs is missing.
const SKIP_MARK: &str = "skipped: needs";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Install nothing; skip the tests whose packages are missing
    #[arg(long)]
    no_install: bool,
}

#[derive(Parser)]
struct CorpusCall {
    #[command(flatten)]
    options: corpus::Options,
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    // The workspace's tests have built this profile already.
    iter::once("xtask").chain(line.split(' ')).chain(["--profile", "dev"])
}

fn corpus_options(line: &str) -> Result<corpus::Options> {
    Ok(CorpusCall::try_parse_from(words(line))?.options)
}

fn failure(error: anyhow::Error) -> Tally {
    println!("error: {error:#}");
    Tally { failed: 1, ..Tally::default() }
}

pub(crate) fn run(options: &Options) -> Result<bool> {
    if !options.no_install {
        packages::install();
    }
    let mut tally = workspace_tests()?;

    let missing = packages::missing().join(" ");
    for line in PROGRAMS {
        println!("cargo xtask corpus {line}");
        let options = corpus_options(line)?;
        if !missing.is_empty() {
            println!("{SKIP_MARK} {missing}");
            tally.skipped += options.least_cases();
            continue;
        }
        tally += corpus::run(&options).unwrap_or_else(failure);
    }
    for line in CHORES {
        println!("cargo xtask {line}");
        tally += match Chore::try_parse_from(words(line))? {
            _ if !missing.is_empty() => {
                println!("{SKIP_MARK} {missing}");
                Tally { skipped: 1, ..Tally::default() }
            }
            Chore::Signatures(options) => signatures::run(&options).unwrap_or_else(failure),
            Chore::Languages(options) => workloads::run(&options).unwrap_or_else(failure),
            _ => bail!("`{line}` gives no count of cases"),
        };
    }

    if tally.skipped > 0 && env::var_os("CI").is_some() {
        println!("CI is set, so the {} skipped tests are failures", tally.skipped);
        tally.failed += std::mem::take(&mut tally.skipped);
    }
    Ok(tally.finish())
}

/// Runs the tests and doc tests, passing their output on.
fn workspace_tests() -> Result<Tally> {
    let (reader, writer) = io::pipe()?;
    // Only the output of a passing test tells that it was skipped.
    let args = ["test", "--workspace", "--no-fail-fast", "--", "--show-output"];
    let mut cargo =
        workspace::cargo().args(args).stdout(writer.try_clone()?).stderr(writer).spawn()?;

    let mut log = TestLog::default();
    for line in BufReader::new(reader).split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        if log.take(&line) {
            println!("{line}");
        }
    }
    // A build error or a crash prints no count.
    if !cargo.wait()?.success() {
        log.tally.failed = log.tally.failed.max(1);
    }
    Ok(log.tally)
}

/// Reads the output of `cargo test -- --show-output`.
#[derive(Default)]
struct TestLog {
    tally: Tally,
    /// Within the output of passing tests, which is not shown.
    in_successes: bool,
    this_test_skipped: bool,
    skipped_in_binary: usize,
}

impl TestLog {
    /// Counts `line`, and tells whether to show it.
    fn take(&mut self, line: &str) -> bool {
        if let Some(counts) = line.strip_prefix("test result: ") {
            let words: Vec<_> = counts.split([' ', ';']).collect();
            let count = |label| {
                let pair = words.windows(2).find(|pair| pair[1] == label);
                pair.and_then(|pair| pair[0].parse().ok()).unwrap_or(0_usize)
            };
            let skipped = std::mem::take(&mut self.skipped_in_binary).min(count("passed"));
            self.tally += Tally {
                passed: count("passed") - skipped,
                failed: count("failed"),
                skipped: skipped + count("ignored"),
            };
            self.in_successes = false;
        } else if line == "successes:" || line == "failures:" {
            self.in_successes = line == "successes:";
        } else if line.starts_with("---- ") {
            self.this_test_skipped = false;
        } else if self.in_successes && line.contains(SKIP_MARK) && !self.this_test_skipped {
            self.this_test_skipped = true;
            self.skipped_in_binary += 1;
            return true;
        }
        !self.in_successes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_that_says_it_skipped_does_not_count_as_passed() {
        let output = "successes:\n---- a stdout ----\nskipped: needs llvm-22\n\
            skipped: needs csmith\n---- b stdout ----\nchatter\nsuccesses:\n    a\n    b\n\
            failures:\n---- c stdout ----\nboom\n\
            test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured\n\
            test result: ok. 5 passed; 0 failed; 0 ignored; 0 measured";
        let mut log = TestLog::default();
        let shown: Vec<_> = output.lines().filter(|line| log.take(line)).collect();
        assert_eq!(log.tally, Tally { passed: 6, failed: 1, skipped: 2 });
        assert!(shown.contains(&"boom") && !shown.contains(&"chatter"));
    }

    #[test]
    fn each_line_of_programs_chooses_cases() {
        let cases = PROGRAMS.map(|line| corpus_options(line).unwrap().least_cases());
        assert_eq!(cases, [4, 2, 109, 9, 10, 6, 14]);
    }
}
