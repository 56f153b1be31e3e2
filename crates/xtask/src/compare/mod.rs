//! `cargo xtask compare`: our figures beside LLVM's, from one run.

mod chart;
mod commands;
mod embedded;
mod emit;
mod generated;
mod measure;
mod passes;
mod samples;
mod tables;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use crate::llvm::{self, Target};
use crate::{packages, process, workspace};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Row {
    /// `pass_seconds` of selection against LLVM's InstructionSelect
    Select,
    /// Selection against a pass that rewrites each instruction with no matching
    Walk,
    /// `pass_seconds` of combining against LLVM's pre-legalizer combiner
    Combine,
    /// `pass_seconds` of `gisel lower` against all of LLVM's passes that it stands for
    Lower,
    /// The whole `gisel emit`, and its code, against `llc -O2` and `llc -O0`
    Emit,
    /// Time and memory of `gisel emit` for ten times the input
    EmitScale,
    /// The whole `gisel select` on Lua against `llc -run-pass=instruction-select`
    Command,
    /// Two threads against one, on SQLite
    Threads,
    /// Peak memory against twice the input plus 50 MB
    Memory,
    /// Time, memory and table size against llvm-tblgen (needs an LLVM tree)
    Compile,
    /// LLVM's RISC-V table against the bundled one (needs an LLVM tree)
    LargeTable,
    /// Selection from Cranelift IR against Cranelift's lowering, by `gisel-jit bench`
    ForeignHost,
    /// The instructions of loading, linking and selecting once (needs valgrind and the first release's tree)
    Startup,
    /// Time and memory for ten times the input
    Scale,
    /// `pass_seconds` of combining for ten times the block, and for deep chains
    Linear,
    /// Time and memory of each other command for ten times the input
    Growth,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// [default: all]
    #[arg(long, value_delimiter = ',')]
    row: Vec<Row>,
    #[arg(long, value_delimiter = ',', default_value = "riscv64,aarch64")]
    target: Vec<Target>,
    /// The programs for the rows that use real code
    #[arg(long, value_delimiter = ',', default_value = "lua,sqlite,unoptimized,rust,c++,csmith")]
    program: Vec<samples::Sample>,
    /// The folders of LLVM's `lib/Target` for the compile row
    #[arg(long, value_delimiter = ',', default_value = "RISCV,AArch64,X86,PowerPC")]
    llvm_target: Vec<String>,
    /// Each side runs this often, in turn, and its best figure counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The binary to measure [default: a release build]
    #[arg(long, value_name = "PATH")]
    gisel: Option<PathBuf>,
    /// Draw the rows that set our speed beside LLVM's
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    /// Draw compile time against run time, from the row `emit`
    #[arg(long, value_name = "FILE.svg")]
    scatter: Option<PathBuf>,
    /// Fail if a goal is missed or a row is skipped
    #[arg(long)]
    strict: bool,
    /// Only make the real programs' MIR, and print where it is
    #[arg(long)]
    prepare: bool,
}

/// What a row needs to measure and to print.
struct Bench<'a> {
    options: &'a Options,
    gisel: PathBuf,
    folder: PathBuf,
    /// Goals missed and rows skipped.
    shortfalls: usize,
    bars: Vec<chart::Bar>,
    points: Vec<chart::Point>,
}

#[derive(Clone, Copy)]
enum Goal {
    /// The peer's figure over ours is at least this.
    Faster(f64),
    /// Our figure over the peer's is at most this.
    Within(f64),
}

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    Bytes,
    Instructions,
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Seconds if value < 1.0 => format!("{:.2} ms", value * 1e3),
            Self::Seconds => format!("{value:.2} s"),
            Self::Bytes if value < 1e7 => format!("{value:.0} B"),
            Self::Bytes => format!("{:.1} MB", value / 1e6),
            Self::Instructions => format!("{:.2} million", value / 1e6),
        }
    }
}

pub(crate) fn run(options: &Options) -> Result<bool> {
    packages::require()?;
    if options.prepare {
        return passes::prepare(options).map(|()| true);
    }
    let gisel = workspace::gisel(options.gisel.as_deref(), "release")?;
    let mut bench = Bench {
        options,
        gisel,
        folder: workspace::scratch("compare")?,
        shortfalls: 0,
        bars: Vec::new(),
        points: Vec::new(),
    };
    println!("{}; best of {} runs\n", machine(), options.runs);
    println!("| work | gisel | peer | ratio | goal | |\n|---|---|---|---|---|---|");

    let mut completed = true;
    let rows = if options.row.is_empty() { Row::value_variants() } else { &options.row };
    for row in rows {
        let drawn = bench.bars.len();
        let result = match row {
            Row::Select => passes::select(&mut bench),
            Row::Walk => passes::walk(&mut bench),
            Row::Combine => passes::combine(&mut bench),
            Row::Lower => passes::lower(&mut bench),
            Row::Emit => emit::emit(&mut bench),
            Row::EmitScale => emit::scale(&mut bench),
            Row::Command => passes::command(&mut bench),
            Row::Threads => passes::threads(&mut bench),
            Row::Memory => passes::memory(&mut bench),
            Row::Compile => tables::compile(&mut bench),
            Row::LargeTable => tables::large_table(&mut bench),
            Row::ForeignHost => embedded::foreign_host(&mut bench),
            Row::Startup => embedded::startup(&mut bench),
            Row::Scale => generated::scale(&mut bench),
            Row::Linear => generated::linear(&mut bench),
            Row::Growth => commands::growth(&mut bench),
        };
        if matches!(row, Row::Threads | Row::Emit) {
            bench.bars.truncate(drawn);
        }
        if let Err(error) = result {
            eprintln!("error: row {}: {error:#}", llvm::spelling(row));
            completed = false;
        }
    }
    std::fs::remove_dir_all(&bench.folder)?;
    if let Some(file) = &options.chart {
        std::fs::write(file, chart::svg(&bench.bars))?;
    }
    if let Some(file) = options.scatter.as_ref().filter(|_| !bench.points.is_empty()) {
        std::fs::write(file, chart::scatter(&bench.points))?;
    }
    Ok(completed && !(options.strict && bench.shortfalls > 0))
}

impl Bench<'_> {
    fn print(&mut self, work: &str, unit: Unit, [ours, peer]: [f64; 2], goal: Goal) {
        let (ratio, goal, met) = match goal {
            Goal::Faster(least) => {
                let ratio = peer / ours;
                self.bars.push(chart::Bar { work: work.into(), ratio, goal: least });
                (format!("{ratio:.2} times faster"), format!("at least {least}"), ratio >= least)
            }
            Goal::Within(most) => {
                let ratio = ours / peer;
                (format!("{ratio:.2} times"), format!("at most {most}"), ratio <= most)
            }
        };
        self.shortfalls += usize::from(!met);
        let (ours, peer, met) =
            (unit.show(ours), unit.show(peer), if met { "met" } else { "MISSED" });
        println!("| {work} | {ours} | {peer} | {ratio} | {goal} | {met} |");
    }

    fn skip(&mut self, work: &str, needs: &str) {
        self.shortfalls += 1;
        println!("| {work} | | | | | skipped: needs {needs} |");
    }
}

/// The processor, and how busy it is: other work makes the times worthless.
fn machine() -> String {
    let read = |file: &str| process::read(file.as_ref()).unwrap_or_default();
    let (cpu, load) = (read("/proc/cpuinfo"), read("/proc/loadavg"));
    let model = cpu.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let model = model.map_or("unknown processor", |(_, model)| model);
    format!("{model}, {cores} cores, load {}", load.split(' ').next().unwrap_or_default())
}
