//! Running LLVM's own `.mir` tests of selection and combining, beside llc.
//!
//! A test's `CHECK` lines spell out LLVM's choice among right answers, so they are not used. A
//! function is taken if gisel finishes it and llc's verifier accepts the result.

mod runs;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::llvm::{LLC, Stage};
use crate::mir::{File, Function};
use crate::process::{self, Call, verdict};
use crate::tally::Tally;
use crate::workspace;
use runs::Run;

/// The share of the functions with covered features that must be taken.
const GOAL_PERCENT: usize = 95;
const CRASH: &str = "crash: ";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The binary to test; by default it is built
    #[arg(long)]
    gisel: Option<PathBuf>,
    /// The llc to compare with
    #[arg(long, default_value = LLC)]
    llc: PathBuf,
    /// How many tests to run at once; by default one for each core
    #[arg(short, long)]
    jobs: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Taken,
    /// gisel takes it, and llc, being of another version, cannot check that.
    TakenUnchecked,
    /// gisel names a platform or a feature that it does not cover.
    Uncovered,
    /// llc's verifier refuses the input too.
    Invalid,
    Missed,
    /// gisel crashes, or gives what llc's verifier refuses.
    Failed,
}

struct Outcome {
    kind: Kind,
    cause: String,
    /// The test and the function.
    place: String,
    /// The instructions that gisel and llc leave, where both take it.
    sizes: Option<(Stage, [usize; 2])>,
}

/// A function as a tool gives it back, or what the tool says against it.
type Answer = Result<String, String>;

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let folder = env::var_os("GISEL_LLVM_TESTS").context("set GISEL_LLVM_TESTS")?;
    let gisel = workspace::gisel(options.gisel.as_deref(), "quick")?;
    let mut tests = Vec::new();
    let found = Call::new("find").arg("-L").arg(&folder).args(["-name", "*.mir"]).read()?;
    for path in found.lines().map(Path::new) {
        let text = process::read(path)?;
        let runs = runs::of(&text);
        if !runs.is_empty() {
            tests.push((path.strip_prefix(&folder)?.display().to_string(), text, runs));
        }
    }
    ensure!(!tests.is_empty(), "no test in GISEL_LLVM_TESTS runs selection or a combiner");
    tests.sort_by(|a, b| a.0.cmp(&b.0));

    let each = tests.par_iter().flat_map_iter(|(name, text, runs)| {
        runs.iter().map(|run| compare(&gisel, &options.llc, name, text, run))
    });
    let outcomes =
        process::thread_pool(options.jobs)?.install(|| each.collect::<Result<Vec<_>>>())?;
    println!("{} tests, {} runs", tests.len(), outcomes.len());
    Ok(report(&Vec::from_iter(outcomes.into_iter().flatten())))
}

fn compare(gisel: &Path, llc: &Path, name: &str, text: &str, run: &Run) -> Result<Vec<Outcome>> {
    let file = File::parse(text);
    let llc =
        Call::new(llc).args(&run.options).args(["-x=mir", "-verify-machineinstrs", "-o", "-"]);
    let verify = llc.clone().args(["-run-pass=none", "-disable-gisel-legality-check"]);
    let pass = llc.arg(format!("-run-pass={}", run.pass)).arg("-global-isel-abort=1");
    let command = match run.stage {
        Stage::Select => Call::new(gisel).arg("select"),
        stage => Call::new(gisel).args(["combine", "--stage", stage.name()]),
    };

    let theirs = answers(&pass, &file)?;
    let ours = answers(&command.args(&run.options), &file)?;
    let made = ours.iter().flatten().map(|text| Function { text });
    let mut verified = answers(&verify, &File { functions: made.collect(), ..file })?.into_iter();

    let mut outcomes = Vec::new();
    for ((&function, ours), theirs) in file.functions.iter().zip(&ours).zip(&theirs) {
        let is_valid =
            || anyhow::Ok(theirs.is_ok() || give(&verify, &file.with([function]))?.is_ok());
        let (kind, cause) = match ours {
            Ok(_) => match verified.next().context("a function is lost")? {
                Ok(_) => (Kind::Taken, String::new()),
                Err(complaint) if is_valid()? => (Kind::Failed, complaint),
                Err(_) => (Kind::TakenUnchecked, String::new()),
            },
            Err(cause) => {
                let kind = match cause {
                    _ if cause.starts_with(CRASH) => Kind::Failed,
                    _ if cause.contains("covered") || cause.contains("is bundled") => {
                        Kind::Uncovered
                    }
                    _ if !cause.starts_with("cannot select") && !is_valid()? => Kind::Invalid,
                    _ => Kind::Missed,
                };
                (kind, cause.clone())
            }
        };
        let both = ours.as_ref().ok().zip(theirs.as_ref().ok());
        let size = |text: &String| Function { text }.instructions();
        let remark = if kind == Kind::Missed && theirs.is_err() { " (nor does llc)" } else { "" };
        let named = format!(" `{}`", function.name());
        outcomes.push(Outcome {
            kind,
            cause: cause.replace(&format!(" in{named}"), "").replace(&named, "") + remark,
            place: format!("{name}: {}", function.name()),
            sizes: both.map(|(ours, theirs)| (run.stage, [size(ours), size(theirs)])),
        });
    }
    Ok(outcomes)
}

/// What `tool` makes of each function: of the file as it is, or else of one at a time.
fn answers(tool: &Call, file: &File<'_>) -> Result<Vec<Answer>> {
    let functions = |output: &str| {
        Vec::from_iter(File::parse(output).functions.iter().map(|it| it.text.to_owned()))
    };
    if let Ok(output) = give(tool, &file.with(file.functions.iter().copied()))?
        && functions(&output).len() == file.functions.len()
    {
        return Ok(functions(&output).into_iter().map(Ok).collect());
    }
    let alone = |&function: &Function<'_>| {
        let output = give(tool, &file.with([function]))?;
        Ok(output.and_then(|output| functions(&output).pop().ok_or("the function is lost".into())))
    };
    file.functions.iter().map(alone).collect()
}

fn give(tool: &Call, input: &str) -> Result<Answer> {
    let file = tempfile::Builder::new().suffix(".mir").tempfile()?;
    fs::write(&file, input)?;
    Ok(verdict(tool.clone().arg(file.path()).cpu_seconds(60).read())?.map_err(|failed| {
        let said =
            |mark: &str| failed.stderr.lines().find_map(|line| Some(line.split_once(mark)?.1));
        let cause = said("Bad machine code: ").or_else(|| said("error: "));
        cause.map_or_else(|| format!("{CRASH}{}", failed.status), str::to_owned)
    }))
}

fn report(outcomes: &[Outcome]) -> Tally {
    let count = |kind| outcomes.iter().filter(|outcome| outcome.kind == kind).count();
    for (kind, title) in [
        (Kind::Uncovered, "not covered"),
        (Kind::Invalid, "malformed, for llc too"),
        (Kind::Missed, "missed"),
        (Kind::Failed, "FAILED"),
    ] {
        let mut causes = BTreeMap::<&str, Vec<&str>>::new();
        for outcome in outcomes.iter().filter(|outcome| outcome.kind == kind) {
            causes.entry(&outcome.cause).or_default().push(&outcome.place);
        }
        println!("{title}: {} functions", count(kind));
        for (cause, places) in causes {
            println!("{:6}  {cause}\n          as in {}", places.len(), places[0]);
        }
    }
    for stage in [Stage::PreLegalize, Stage::PostLegalize, Stage::Select] {
        let sizes = outcomes.iter().filter_map(|outcome| outcome.sizes).filter(|it| it.0 == stage);
        let [ours, theirs] = sizes.fold([0, 0], |[a, b], (_, [c, d])| [a + c, b + d]);
        println!("{}: {ours} instructions beside llc's {theirs}", stage.name());
    }

    let (unchecked, missed, failed) =
        (count(Kind::TakenUnchecked), count(Kind::Missed), count(Kind::Failed));
    let passed = count(Kind::Taken);
    let covered = passed + missed + failed;
    println!(
        "taken: {passed} of {covered} functions with covered features, and {unchecked} more that llc cannot read"
    );
    let misses_goal = passed * 100 < covered * GOAL_PERCENT;
    let failed = failed + if misses_goal { missed } else { usize::from(covered == 0) };
    Tally { passed, failed, skipped: outcomes.len().saturating_sub(passed + failed) }
}
