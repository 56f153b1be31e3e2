//! `gisel lower`.

use super::select::Failures;
use crate::cli::engine::TraceArgs;
use crate::cli::input::{Links, RecentLinks};
use crate::cli::legalizing::{self, StageArgs};
use crate::cli::message::{Message, Outcome};
use crate::cli::pipeline::{Log, Pass, PassArgs};
use crate::cli::{CommandLine, Console, SelectHooks};
use crate::{LowerError, LowerScratch, LowerStats, Lowerer, Stage, Tables};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gisel_bytecode::Sources;
use gisel_mir::Function;
use gisel_vm::Table;
use serde_json::Value;
use std::time::{Duration, Instant};
use std::{ops::AddAssign, path::PathBuf, sync::OnceLock};

const EXAMPLES: &str = "\
Examples:
  llc -global-isel -stop-after=irtranslator p.ll -o p.mir
  gisel lower p.mir -o selected.mir
  llc -global-isel -start-after=instruction-select -no-stack-coloring selected.mir -o p.s

  gisel lower test.mir --target aarch64 --stop-after legalize --trace
  gisel lower test.mir --table toy.td --rules toy.td";

/// Combine, legalize, choose banks and select: from any generic instructions to the target's
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Lower {
    /// Generic MIR; `-` for standard input
    #[arg(value_name = "IN.mir")]
    input: PathBuf,
    #[command(flatten)]
    pass: PassArgs,
    /// Write the MIR as this stage leaves it
    #[arg(long, value_name = "STAGE", value_parser = stage_parser(), default_value = "select")]
    stop_after: Stage,
    /// Mark a function that cannot be lowered `failedISel: true`, warn, and go on
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    stages: StageArgs,
}

fn stage_parser() -> impl TypedValueParser<Value = Stage> {
    let named =
        |name: String| Stage::ALL.into_iter().find(|it| it.name() == name).ok_or("no such stage");
    PossibleValuesParser::new(Stage::ALL.map(Stage::name)).try_map(named)
}

impl Lower {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let file = self.stages.target.open(&self.input, console)?;
        let tables = self.stages.tables(&file, console)?;
        let pass = Lowering {
            options: &self,
            tool,
            tables: &tables,
            links: self.stages.target.links(tables.select.target())?,
            failures: Failures::new(&file.name, &tables.select),
            combine_sources: OnceLock::new(),
        };
        self.pass.run(&pass, file, tables.select.target(), console)
    }
}

struct Lowering<'a> {
    options: &'a Lower,
    tool: &'a CommandLine,
    tables: &'a Tables,
    links: Links<Lowerer<SelectHooks>>,
    failures: Failures<'a>,
    combine_sources: OnceLock<Sources>,
}

#[derive(Default)]
struct Worker {
    scratch: LowerScratch,
    recent: RecentLinks<Lowerer<SelectHooks>>,
}

#[derive(Default)]
struct Stats {
    lowering: LowerStats,
    /// The instructions before and after.
    instructions: [u64; 2],
    failed: u64,
    times: [Duration; Stage::ALL.len()],
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Stats) {
        self.lowering += other.lowering;
        self.failed += other.failed;
        self.instructions.iter_mut().zip(other.instructions).for_each(|(all, more)| *all += more);
        self.times.iter_mut().zip(other.times).for_each(|(all, more)| *all += more);
    }
}

const TIMES: [&str; Stage::ALL.len()] =
    ["combine_seconds", "legalize_seconds", "recombine_seconds", "banks_seconds", "select_seconds"];

impl Pass for Lowering<'_> {
    type Worker = Worker;
    type Stats = Stats;

    fn calls_users_code(&self) -> bool {
        !self.tool.hooks.is_empty() || !self.tool.helpers.is_empty()
    }

    fn run(&self, worker: &mut Worker, function: &mut Function, log: &mut Log) -> Outcome<Stats> {
        let lowerer = self.links.get(function, &mut worker.recent, |features| {
            let hooks = self.tool.select_hooks(self.tables.select.target());
            let lowerer =
                Lowerer::with_tables(self.tables, features, hooks, || self.tool.combine_helpers());
            lowerer.map_err(Message::error)
        })?;
        let mut stats = Stats::default();
        stats.instructions[0] = function.insts().count() as u64;
        let Err(message) = self.lower(&lowerer, &mut worker.scratch, function, log, &mut stats)
        else {
            stats.instructions[1] = function.insts().count() as u64;
            return Ok(stats);
        };
        if !self.options.keep_going {
            return Err(message
                .help("--keep-going leaves such a function for llc's SelectionDAG")
                .into());
        }
        log.tell(message.into_warning().note("the function is marked `failedISel: true`"));
        function.mark_failed();
        Ok(Stats { failed: 1, times: stats.times, ..Stats::default() })
    }

    fn figures(stats: &Stats) -> Vec<(&'static str, Value)> {
        let counts = [
            ("instructions_in", stats.instructions[0]),
            ("instructions_out", stats.instructions[1]),
            ("rules_fired", stats.lowering.rules_fired),
            ("custom_actions", stats.lowering.custom_actions),
            ("library_calls", stats.lowering.library_calls),
            ("bank_copies", stats.lowering.bank_copies),
            ("functions_failed", stats.failed),
        ];
        let times = TIMES.into_iter().zip(stats.times.map(|time| time.as_secs_f64().into()));
        counts.into_iter().map(|(key, count)| (key, count.into())).chain(times).collect()
    }
}

impl Lowering<'_> {
    fn lower(
        &self,
        lowerer: &Lowerer<SelectHooks>,
        scratch: &mut LowerScratch,
        function: &mut Function,
        log: &mut Log,
        stats: &mut Stats,
    ) -> Result<(), Box<Message>> {
        if let Some(inst) = function.unknown_generic() {
            return Err(self.failures.unknown_opcode(function, inst).into());
        }
        legalizing::copy_abi(function);
        let first = match (function.has_banks(), function.is_legalized()) {
            (true, _) => Stage::Select,
            (_, true) => Stage::Recombine,
            _ => Stage::Combine,
        };
        for stage in
            Stage::ALL.into_iter().filter(|it| (first..=self.options.stop_after).contains(it))
        {
            let trace = self.options.stages.trace.start(|| self.sources(stage));
            let mut trace = trace.map(|trace| trace.with_legalizer(lowerer.legalizer()));
            let start = Instant::now();
            let result = log.timed(|| lowerer.run(stage, function, scratch, trace.as_mut()));
            stats.times[stage as usize] = start.elapsed();
            TraceArgs::report(trace, function, log);
            stats.lowering += result.map_err(|error| self.failure(function, &error))?;
            match stage {
                Stage::Legalize => function.reach(gisel_mir::Stage::Legalized),
                Stage::Banks => function.reach(gisel_mir::Stage::BanksSelected),
                _ => {}
            }
        }
        Ok(())
    }

    fn sources(&self, stage: Stage) -> &Sources {
        let of =
            |table: Option<&Table>| table.and_then(|it| it.sources().ok()?).unwrap_or_default();
        match stage {
            Stage::Select => self.failures.sources(),
            _ => self.combine_sources.get_or_init(|| of(self.tables.combine.as_ref())),
        }
    }

    fn failure(&self, function: &Function, error: &LowerError) -> Message {
        match error {
            LowerError::Select(error) => {
                let inst = function.inst_text(error.inst);
                self.failures.of(function, error).note(format!("it has become `{}`", inst.trim()))
            }
            LowerError::Legalize(cause) if cause.inst().is_some() => {
                let message = Message::error(format!("in `{}`: {cause}", function.name()));
                let place = cause.inst().map(|inst| function.place(inst));
                place.into_iter().fold(message, |it, place| it.at(&self.failures.file, place))
            }
            _ => {
                Message::error(format!("{}: in `{}`: {error}", self.failures.file, function.name()))
            }
        }
    }
}
