//! Test, corpus and comparison chores. `docs/testing.md` is their manual.

/// In place of the standard one, which panics when the write fails.
macro_rules! println {
    ($($text:tt)*) => { crate::print_line(format_args!($($text)*)) };
}

mod cache;
mod classes;
mod compare;
mod corpus;
mod embedding;
mod evaluate;
mod fuzz;
mod import;
mod limits;
mod lit;
mod llvm;
mod mir;
mod packages;
mod predicates;
mod process;
mod prove;
mod records;
mod signatures;
mod stress;
mod suite;
mod tally;
mod tree;
mod witnesses;
mod workloads;
mod workspace;

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Test, corpus and comparison chores
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Install the Debian packages that the tests need
    Setup,
    /// Set up, then run the workspace's tests and a few real programs
    Test(suite::Options),
    /// Compile real C programs through gisel and run them under qemu
    Corpus(corpus::Options),
    /// Run a C++ program and a Rust one with exceptions, and walk their stacks with gdb
    Languages(workloads::Options),
    /// Call gcc's code, and be called by it, through generated signatures
    Signatures(signatures::Options),
    /// Find the function that breaks a corpus program
    Bisect(corpus::Selection),
    /// Run csmith programs under the evaluator and under qemu
    Evaluate(evaluate::Options),
    /// Prove the bundled targets' selection rules, and test those that are left
    Prove(prove::Options),
    /// Measure gisel beside LLVM
    Compare(compare::Options),
    /// Compare our records with llvm-tblgen's on an LLVM source tree
    Records(records::Options),
    /// Compare our imported rules with llvm-tblgen's on an LLVM source tree
    Import(import::Options),
    /// Compare our register classes with llvm-tblgen's on an LLVM source tree
    Classes(classes::Options),
    /// Compare compiled predicates and transforms with the same C++ built by clang
    Predicates(predicates::Options),
    /// Compare how we and llc select the witness of each rule of an LLVM target
    Witnesses(witnesses::Options),
    /// Run a folder of LLVM's own .mir tests of selection and combining, beside llc
    Lit(lit::Options),
    /// Select random functions from llvm-stress
    Stress(stress::Options),
    /// Check what embedding costs: std, dependencies, code size and start-up time
    Footprint(embedding::footprint::Options),
    /// Install from Git and from packages, and follow the tutorial, away from the checkout
    Install(embedding::install::Options),
    /// Run the fuzz targets
    Fuzz(fuzz::Options),
    /// Run each test of a limit with 1 GB of memory and 10 seconds
    Limits(limits::Options),
}

/// A chore whose report is lost has not passed.
fn print_line(text: fmt::Arguments<'_>) {
    if let Err(error) = writeln!(io::stdout(), "{text}") {
        if error.kind() != io::ErrorKind::BrokenPipe {
            _ = writeln!(io::stderr(), "error: cannot write standard output: {error}");
        }
        std::process::exit(1);
    }
}

fn main() -> ExitCode {
    let passed = match Chore::parse() {
        Chore::Setup => Ok(packages::install()),
        Chore::Test(options) => suite::run(&options),
        Chore::Corpus(options) => corpus::run(&options).map(tally::Tally::finish),
        Chore::Languages(options) => workloads::run(&options).map(tally::Tally::finish),
        Chore::Signatures(options) => signatures::run(&options).map(tally::Tally::finish),
        Chore::Bisect(selection) => corpus::bisect(&selection),
        Chore::Evaluate(options) => evaluate::run(&options).map(tally::Tally::finish),
        Chore::Prove(options) => prove::run(&options).map(tally::Tally::finish),
        Chore::Compare(options) => compare::run(&options),
        Chore::Records(options) => records::run(&options).map(tally::Tally::finish),
        Chore::Import(options) => import::run(&options).map(tally::Tally::finish),
        Chore::Classes(options) => classes::run(&options).map(tally::Tally::finish),
        Chore::Predicates(options) => predicates::run(&options).map(tally::Tally::finish),
        Chore::Witnesses(options) => witnesses::run(&options).map(tally::Tally::finish),
        Chore::Lit(options) => lit::run(&options).map(tally::Tally::finish),
        Chore::Fuzz(options) => fuzz::run(&options).map(tally::Tally::finish),
        Chore::Limits(options) => limits::run(&options).map(tally::Tally::finish),
        Chore::Stress(options) => stress::run(&options).map(tally::Tally::finish),
        Chore::Footprint(options) => Ok(embedding::footprint::run(&options).finish()),
        Chore::Install(options) => embedding::install::run(&options).map(tally::Tally::finish),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chores take too long to run here, so this finds only a wrong name or value.
    #[test]
    fn each_chore_that_the_manual_shows_is_a_right_call() {
        let top = workspace::root();
        let pages = std::fs::read_dir(top.join("docs")).unwrap().map(|page| page.unwrap().path());
        let mut calls = 0;
        for page in pages.chain([top.join("README.md")]) {
            let text = std::fs::read_to_string(&page).unwrap();
            for rest in text.split("cargo xtask ").skip(1) {
                let call = rest.split(['`', '\n', '#']).next().unwrap().replace(['[', ']'], "");
                let error =
                    Chore::try_parse_from(["xtask"].into_iter().chain(call.split_whitespace()));
                // A sentence may name a chore without the options that it needs.
                let error = error
                    .err()
                    .filter(|it| it.kind() != clap::error::ErrorKind::MissingRequiredArgument);
                assert!(error.is_none(), "{}: `{call}`: {}", page.display(), error.unwrap());
                calls += 1;
            }
        }
        assert!(calls > 30);
    }
}
