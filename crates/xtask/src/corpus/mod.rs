//! `cargo xtask corpus`: real C through clang, gisel, the linker and qemu, with or without llc.
//!
//! A [`Selection`] names groups of cases, [`Program`] gives each its modules and its reference
//! output, and [`Case`] takes it through gisel to a verdict.

mod bisect;
mod case;
mod emit;
mod mending;
mod programs;
mod random;
mod selection;

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub(crate) use self::bisect::bisect;
use self::case::{Case, Figures, InUnit, Route, Setup, Workshop};
pub(crate) use self::programs::{Kind, Program};
use self::selection::Group;
pub(crate) use self::selection::Selection;
use crate::llvm::{self, Level, Target};
use crate::process;
use crate::tally::Tally;

/// Later failures get one line each.
const FAILURES_IN_FULL: usize = 3;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Skip the remaining cases after this many failures
    #[arg(long, value_name = "N", default_value_t = 20)]
    max_failures: usize,
    /// Fail also where code size or the share of custom actions misses its goal
    #[arg(long)]
    strict: bool,
    /// Only fill the cache with what does not depend on gisel
    #[arg(long)]
    prepare: bool,
}

impl Options {
    /// How many cases there are, not counting those that depend on a csmith program's size.
    pub(crate) fn least_cases(&self) -> usize {
        let groups = self.selection.groups().into_iter();
        let certain = groups.filter(|group| !(group.kind == Kind::Csmith && group.build.debug));
        certain.map(|group| group.seeds.count()).sum()
    }
}

struct Run<'a> {
    options: &'a Options,
    setup: Setup,
    failures: AtomicUsize,
}

enum Outcome {
    Passed(Figures),
    Failed,
    Skipped,
    NotACase,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let setup = options.selection.setup(!options.prepare)?;
    let run = Run { options, setup, failures: AtomicUsize::new(0) };
    let pool = process::thread_pool(options.selection.jobs)?;
    let mut tally = Tally::default();
    for group in options.selection.groups() {
        tally += pool.install(|| run.group(&group))?;
    }
    ensure!(tally != Tally::default(), "the filters leave no case");
    Ok(tally)
}

impl Run<'_> {
    /// Runs the cases of `group` and prints their line.
    fn group(&self, group: &Group) -> Result<Tally> {
        let outcomes = group.seeds.clone().into_par_iter().map(|seed| self.case(group, seed));
        let (mut tally, mut figures) = (Tally::default(), Figures::default());
        for outcome in outcomes.collect::<Result<Vec<_>>>()? {
            match outcome {
                Outcome::Passed(of_case) => {
                    tally.passed += 1;
                    figures.add(of_case);
                }
                Outcome::Failed => tally.failed += 1,
                Outcome::Skipped => tally.skipped += 1,
                Outcome::NotACase => {}
            }
        }
        let ran = tally.passed + tally.failed;
        if ran > 0 {
            let (remarks, goals_met) = describe(group, figures);
            if self.options.strict && !goals_met {
                tally.failed += std::mem::take(&mut tally.passed);
            }
            let verdict = if tally.failed == 0 { "ok" } else { "FAILED" };
            let (kind, route) = (llvm::spelling(&group.kind), llvm::spelling(&group.route));
            let (build, passed) = (group.build.to_string(), tally.passed);
            println!("{verdict:6} {kind:8} {build:12} {route:7} {passed}/{ran}{remarks}");
        }
        Ok(tally)
    }

    fn case(&self, group: &Group, seed: u64) -> Result<Outcome> {
        if self.failures.load(Ordering::Relaxed) >= self.options.max_failures.max(1) {
            return Ok(Outcome::Skipped);
        }
        let program = &Program::new(group.kind, seed)?;
        if group.build.debug && program.is_too_large_for_debug()? {
            return Ok(Outcome::NotACase);
        }
        let case = Case { setup: &self.setup, program, build: &group.build, route: group.route };
        if self.options.prepare {
            return Ok(match process::verdict(case.prepare())? {
                Ok(()) => Outcome::Passed(Figures::default()),
                Err(failure) => {
                    println!("{}: {failure}", case.name());
                    Outcome::Failed
                }
            });
        }
        let workshop = Workshop::new(&case.name())?;
        match case.check(&workshop) {
            Ok(figures) => {
                fs::remove_dir_all(&workshop.folder)?;
                Ok(Outcome::Passed(figures))
            }
            Err(error) if case.fails_without_gisel(&error)? => {
                println!("{}: skipped: LLVM fails in the same way without gisel", case.name());
                Ok(Outcome::Skipped)
            }
            Err(error) => {
                let arguments = self.options.selection.arguments_for(group, seed);
                self.report(&case, &workshop, &error, &arguments)?;
                Ok(Outcome::Failed)
            }
        }
    }

    fn report(
        &self,
        case: &Case<'_>,
        workshop: &Workshop,
        error: &anyhow::Error,
        arguments: &str,
    ) -> Result<()> {
        let script = workshop.folder.join("repeat.sh");
        fs::write(&script, format!("set -e\n{}", workshop.script(None)))?;
        let commands = match error.downcast_ref::<InUnit>() {
            Some(InUnit(unit)) => workshop.script(Some(unit)),
            None if case.route == Route::Emit => format!("sh {}\n", script.display()),
            None => format!("sh {}\ncargo xtask bisect {arguments}\n", script.display()),
        };
        let (name, folder) = (case.name(), workshop.folder.display());
        let report = format!(
            "{name}: {error:#}\n\nIts files are in {folder}. To repeat it:\n\
             cargo xtask corpus {arguments}\n{commands}"
        );
        fs::write(workshop.folder.join("failure.txt"), &report)?;
        if self.failures.fetch_add(1, Ordering::Relaxed) < FAILURES_IN_FULL {
            println!("\n{report}");
        } else {
            let cause = format!("{error:#}");
            println!("{name}: {}", Vec::from_iter(cause.lines().take(2)).join(": "));
        }
        Ok(())
    }
}

/// The figures as text, and whether they meet the goals set for Lua and SQLite at `-O2`.
fn describe(group: &Group, figures: Figures) -> (String, bool) {
    let has_goals =
        matches!(group.kind, Kind::Lua | Kind::Sqlite) && group.build.level == Level::O2;
    let (size_goal, custom_goal) = match (group.route, group.build.target) {
        _ if !has_goals => (None, None),
        (Route::Select, Target::Riscv64 | Target::Riscv32) => (Some(1.02), Some(10.0)),
        (Route::Select, _) => (Some(1.03), Some(15.0)),
        (Route::Combine, _) => (Some(1.005), None),
        (Route::Lower, _) => (Some(1.0), None),
        (Route::Emit, _) => (Some(1.3), None),
        (Route::All | Route::Llvm, _) => (None, None),
    };
    let mut goals_met = true;
    let mut against = |value: f64, goal: Option<f64>| match goal.filter(|&goal| value > goal) {
        Some(goal) => {
            goals_met = false;
            format!(" (MISSES {goal})")
        }
        None => String::new(),
    };
    let mut text = String::new();
    if let Some((ours, theirs)) = figures.text {
        let ratio = ours as f64 / theirs as f64;
        text += &format!("  .text {ours} / {theirs} = {ratio:.4}{}", against(ratio, size_goal));
    }
    if figures.rules_fired > 0.0 {
        let percent = 100.0 * figures.custom_actions / figures.rules_fired;
        text += &format!("  custom {percent:.1}%{}", against(percent, custom_goal));
    }
    if figures.fallbacks > 0 {
        text += &format!("  LLVM leaves {} functions to SelectionDAG", figures.fallbacks);
    }
    (text, goals_met)
}
