//! `gisel diff`.

mod report;

use crate::BundledTarget;
use crate::cli::console::{input_name, is_dash};
use crate::cli::engine::{Engine, EngineArgs};
use crate::cli::input::{MirFile, bundled_table};
use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::{CommandLine, Console};
use crate::diff::{self, Course, Kind};
use clap::builder::{PossibleValuesParser, Resettable};
use gisel_check::plural;
use gisel_vm::Table;
use report::{Code, Report, Totals};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  gisel diff old.gmt new.gmt                    The rules
  gisel diff old.gmt mine.td -I inc tests/*.mir And what they make of these functions
  gisel diff riscv64 mine.td p.mir --json --deny=shadowed,longer";

/// The most that is kept of standard input, which is read once for each table.
const MAX_PIPED_BYTES: usize = 1 << 30;

/// Say how two tables differ, in their rules and in what they make of functions
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("table", |it| it.hide(true).conflicts_with("old")))]
#[command(mut_arg("combiner", |it| it.requires(Resettable::Reset).help("The GICombiner, group or rule to take from a .td")))]
pub(crate) struct Diff {
    /// A .gmt, a .td, or the bundled `riscv64`, `riscv32`, `aarch64`, `x86_64` or `combine`
    #[arg(value_name = "OLD")]
    old: PathBuf,
    /// The same, after the change
    #[arg(value_name = "NEW")]
    new: PathBuf,
    /// MIR to select or combine with each; `-` for standard input
    #[arg(value_name = "IN.mir")]
    inputs: Vec<PathBuf>,
    /// Write the differences as JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if there are differences of these kinds [default: of any]
    #[arg(long, visible_alias = "exit-code", value_name = "KIND,…", num_args = 0.., require_equals = true, value_delimiter = ',',
          value_parser = PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name()).chain(["code", "longer"])))]
    deny: Option<Vec<String>>,
    /// Where to write the differences [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineArgs,
}

/// One function after one of the tables.
struct Run {
    name: String,
    course: Course,
    instructions: u64,
    left_generic: u64,
}

impl Diff {
    pub(super) fn run(mut self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let needs_mir =
            self.deny.iter().flatten().find(|kind| ["code", "longer"].contains(&kind.as_str()));
        if let Some(kind) = needs_mir.filter(|_| self.inputs.is_empty()) {
            return Err(
                Message::error(format!("--deny={kind} needs MIR to compare on")).wrong_call()
            );
        }
        let tables = [self.load(&self.old, console)?, self.load(&self.new, console)?];
        let tables = tables.map(|table| tool.completed(&table));
        let [old, new] = &tables;
        if old.kind() != new.kind() {
            let message = Message::error("one table selects, and the other combines");
            return Err(message.help("--combine takes the combine rules of a .td").wrong_call());
        }
        if (old.sizes().sources == 0) != (new.sizes().sources == 0) {
            let message = Message::error("one table is stripped, and the other is not");
            return Err(message.help("compile both alike").wrong_call());
        }
        let rules = diff::rules(old, new, &*tool.hooks_for(old), &*tool.hooks_for(new));
        let [before, after] =
            [old, new].map(|table| table.sources().map(Option::unwrap_or_default));
        let mut report = Report {
            rules: rules.map_err(Message::error)?,
            sources: [before.map_err(Message::error)?, after.map_err(Message::error)?],
            code: Vec::new(),
            totals: (!self.inputs.is_empty()).then(Totals::default),
        };
        for path in std::mem::take(&mut self.inputs) {
            self.compare(&path, &tables, &mut report, tool, console)?;
        }
        let content = if self.json { Content::Json } else { Content::Text };
        Output::whole(self.output.as_deref(), content, console, |out| match self.json {
            true => writeln!(out, "{:#}", report.as_json()),
            false => report.write_text(out),
        })?;

        let is_denied = |kind: &str| {
            self.deny.as_ref().is_some_and(|all| all.is_empty() || all.iter().any(|it| it == kind))
        };
        let of_rules = report.rules.iter().filter(|it| is_denied(it.kind.name())).count();
        let of_code = match &report.totals {
            _ if is_denied("code") => report.code.len(),
            Some(totals) if is_denied("longer") => totals.longer,
            _ => 0,
        };
        match of_rules + of_code {
            0 => Ok(()),
            denied => {
                Err(Message::error(format!("--deny refuses {}", plural(denied, "difference")))
                    .into())
            }
        }
    }

    fn load(&self, path: &Path, console: &mut Console<'_>) -> Outcome<Table> {
        let name = path.to_str().filter(|_| !path.is_file() && path.extension().is_none());
        match (name, name.and_then(BundledTarget::of_triple)) {
            (Some("combine"), _) => Ok(crate::combine_table().map_err(Message::error)?),
            (_, Some(target)) => bundled_table(target),
            _ => self.engine.load(path, console),
        }
    }

    /// Runs both tables on the functions of one file.
    fn compare(
        &mut self,
        path: &Path,
        tables: &[Table; 2],
        report: &mut Report,
        tool: &CommandLine,
        console: &mut Console<'_>,
    ) -> Outcome {
        let piped = is_dash(path).then(|| console.read(path, MAX_PIPED_BYTES)).transpose()?;
        let mut runs = [Vec::new(), Vec::new()];
        for (side, given) in [self.old.clone(), self.new.clone()].into_iter().enumerate() {
            self.engine.target.table = Some(given);
            let file = match piped.clone() {
                Some(bytes) => MirFile::of(path, Box::new(std::io::Cursor::new(bytes)))?,
                None => MirFile::open(path, console)?,
            };
            runs[side] = self.run_table(&tables[side], self.engine.target.adjust(file)?, tool)?;
        }
        let totals = report.totals.get_or_insert_default();
        for (old, new) in runs[0].iter().zip(&runs[1]) {
            let (file, known) = (input_name(path), report.code.len());
            let entry =
                |difference| Code { file: file.clone(), function: old.name.clone(), difference };
            report.code.extend(old.course.differences(&new.course).map(entry));
            totals.functions += 1;
            totals.functions_changed += usize::from(report.code.len() > known);
            totals.longer += usize::from(
                new.instructions > old.instructions || new.left_generic > old.left_generic,
            );
            for (side, run) in [old, new].into_iter().enumerate() {
                totals.instructions[side] += run.instructions;
                totals.left_generic[side] += run.left_generic;
            }
        }
        Ok(())
    }

    fn run_table(&self, table: &Table, file: MirFile<'_>, tool: &CommandLine) -> Outcome<Vec<Run>> {
        let (name, mut runs, mut scratch) = (file.name.clone(), Vec::new(), Default::default());
        self.engine.for_each_function(table, tool, file, |engine: &Engine, function| {
            let mut course = Course::new(function);
            let left_generic = engine.run_observed(function, &name, &mut scratch, &mut course)?;
            let instructions = function.insts().count() as u64;
            runs.push(Run { name: function.name().into(), course, instructions, left_generic });
            Ok(())
        })?;
        Ok(runs)
    }
}
