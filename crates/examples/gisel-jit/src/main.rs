//! A small x86-64 JIT for Cranelift IR, which selects with gisel. docs/jit.md describes it.
//!
//! [`jit::Jit::compile`] has the stages: [`support`], [`select`] and gisel's emitter. [`native`] runs
//! the result. [`race`] is a benchmark of all of gisel, which takes the same functions by its builder.

mod bench;
mod compare;
mod error;
mod generate;
mod jit;
mod listing;
mod native;
mod race;
mod script;
mod select;
mod support;

/// The table, its names and the trait of its hooks, from `rules/x64.td`.
mod x64 {
    include!(concat!(env!("OUT_DIR"), "/x64.rs"));
}

use clap::{Parser, Subcommand};
use gisel_vm::Table;
use jit::Jit;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fmt, fs};

/// The benchmark holds them all in memory.
const MAX_FUNCTIONS: i64 = 100_000;

type Failure = Box<dyn std::error::Error>;

/// A small x86-64 JIT for Cranelift IR, which selects with gisel
#[derive(Parser)]
struct Call {
    #[command(subcommand)]
    command: Command,
    /// Which of lzcnt, bmi1 and popcnt to use [default: those of this machine]
    #[arg(long, global = true, value_name = "A,B")]
    features: Option<String>,
    /// A table compiled from an edited rules/x64.td
    #[arg(long, global = true, value_name = "F.gmt")]
    table: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the `; run:` and `; print:` lines of a .clif file, natively and without a sandbox
    Run { file: PathBuf },
    /// Print the instructions that are selected for a .clif file
    Show { file: PathBuf },
    /// Print the generated function of a seed
    Generate { seed: u64 },
    /// Compare results with cranelift-interpreter's on generated functions, with the features and without
    Compare(Seeds),
    /// Time selection beside Cranelift's lowering on generated functions
    Bench(Seeds),
    /// Time all of gisel, from its builder to executable memory, beside Cranelift at opt_level=speed
    Race(Seeds),
}

#[derive(clap::Args)]
struct Seeds {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u32,
    /// How many functions
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=MAX_FUNCTIONS))]
    count: u32,
}

impl Seeds {
    fn range(&self) -> Range<u64> {
        self.from.into()..u64::from(self.from) + u64::from(self.count)
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Call::parse(), &mut io::stdout().lock()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn in_file<T>(file: &Path, result: Result<T, impl fmt::Display>) -> Result<T, Failure> {
    result.map_err(|error| format!("{}: {error}", file.display()).into())
}

fn run(call: Call, out: &mut dyn Write) -> Result<(), Failure> {
    let table = match &call.table {
        Some(file) => in_file(file, Table::from_bytes(in_file(file, fs::read(file))?))?,
        None => x64::table(),
    };
    let features = match &call.features {
        Some(list) => list.split(',').filter(|name| !name.is_empty()).collect(),
        None => native::features().unwrap_or_default(),
    };
    let features: Vec<_> = features.into_iter().map(String::from).collect();
    let mut jit = Jit::new(&table, &features)?;
    let read = |file| in_file(file, fs::read_to_string(file));
    match &call.command {
        Command::Run { file } => in_file(file, script::run(&mut jit, &read(file)?, out)),
        Command::Show { file } => in_file(file, script::show(&mut jit, &read(file)?, out)),
        Command::Generate { seed } => Ok(write!(out, "{}", generate::function(*seed))?),
        Command::Compare(seeds) => {
            compare::run(&mut [jit, Jit::new(&table, &[])?].map(Jit::verifying), seeds.range(), out)
        }
        Command::Bench(seeds) => bench::run(&mut jit, &features, seeds.range(), out),
        Command::Race(seeds) => race::run(&mut jit, &features, seeds.range(), out),
    }
}
