//! Chores that use gisel as someone else's crate does. `docs/embedding.md` has the promises.

pub(crate) mod footprint;
pub(crate) mod install;
mod names;
mod tutorial;

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::tally::Tally;

/// Runs a command to success, and returns its standard output.
fn output_of(command: &mut Command) -> Result<String> {
    let words = || {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
    };
    let shown = words();
    let output = command.output().with_context(|| format!("cannot run `{shown}`"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{shown}` failed:\n{errors}");
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs the steps that were chosen, or all of them, and prints what each found.
fn each_step<T: clap::ValueEnum + PartialEq>(
    chosen: &[T],
    run: impl Fn(&T) -> Result<String>,
) -> Tally {
    let mut tally = Tally::default();
    for step in T::value_variants().iter().filter(|it| chosen.is_empty() || chosen.contains(it)) {
        let name = step.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        match run(step) {
            Ok(found) => {
                println!("ok     {name}: {found}");
                tally.passed += 1;
            }
            Err(error) => {
                println!("FAILED {name}: {error:#}");
                tally.failed += 1;
            }
        }
    }
    tally
}
