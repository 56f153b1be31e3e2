//! `gisel emit`.

use crate::Stage;
use crate::cli::input::NamedModule;
use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::pipeline::PassArgs;
use crate::cli::{CommandLine, Console, console::input_name, legalizing::StageArgs};
use crate::compile::{Collected, CompileError, CompileOptions, CompileStats, Driver, Goal};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gisel_llvm::{Module, Place, Translator, limits::MAX_TEXT_BYTES};
use serde_json::{Map, Value};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const EXAMPLES: &str = "\
Examples:
  clang -O2 -S -emit-llvm p.c -o p.ll
  gisel emit p.ll -o p.o
  cc p.o -o p

  gisel emit p.ll --stop-after legalize
  gisel emit test.ll --target aarch64 --stop-after select --trace";

/// Compile LLVM IR text to an ELF object
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("dialect", |it| it.hide(true).conflicts_with("input")))]
pub(crate) struct Emit {
    /// LLVM IR as text; `-` for standard input
    #[arg(value_name = "IN.ll")]
    input: PathBuf,
    #[command(flatten)]
    pass: PassArgs,
    /// Write MIR as this stage leaves it, and no object
    #[arg(long, value_name = "STAGE", value_parser = goal_parser())]
    stop_after: Option<Goal>,
    /// Put each allocation of registers through a checker, which is slow
    #[arg(long, conflicts_with = "stop_after")]
    verify: bool,
    #[command(flatten)]
    stages: StageArgs,
}

fn goal_parser() -> impl TypedValueParser<Value = Goal> {
    let names = ["translate"].into_iter().chain(Stage::ALL.map(Stage::name));
    PossibleValuesParser::new(names)
        .map(|name| Goal::Mir(Stage::ALL.into_iter().find(|it| it.name() == name)))
}

/// A `.ll` file that has been read.
struct IrFile {
    name: String,
    module: Module,
}

impl NamedModule for IrFile {
    fn name(&self) -> &str {
        &self.name
    }

    fn triple(&self) -> Option<&str> {
        self.module.triple()
    }

    fn triple_place(&self) -> Option<Place> {
        self.module.triple_place()
    }
}

impl Emit {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let start = Instant::now();
        let mut file = self.read(console)?;
        let mut read_time = start.elapsed();
        let tables = self.stages.tables(&file, console)?;
        let (target, goal) = (tables.select.target(), self.stop_after.unwrap_or(Goal::Object));
        file.module.set_default_pointer_bits(target.pointer_bits());
        let content = if goal == Goal::Object { Content::Object } else { Content::Mir };
        let (mut output, mut stats_output) = self.pass.outputs(content, console)?;

        let start = Instant::now();
        let translator = Translator::new(&file.module, target.clone());
        let translator = translator.map_err(|error| describe(&file.name, error.into()))?;
        read_time += start.elapsed();
        let sources = || {
            let of = |table: Option<&gisel_vm::Table>| {
                table.and_then(|it| it.sources().ok()?).unwrap_or_default()
            };
            [of(tables.combine.as_ref()), of(Some(&tables.select))]
        };
        let driver = Driver {
            translator: &translator,
            tables: &tables,
            links: self.stages.target.links(target)?,
            hooks: &|| tool.select_hooks(target),
            helpers: &|| tool.combine_helpers(),
            goal,
            options: &CompileOptions {
                optimize: self.stages.optimizes(),
                verify: self.verify,
                threads: self.pass.threads(),
                ..CompileOptions::default()
            },
            trace: self.stages.trace.detail().map(|is_detailed| (sources(), is_detailed)),
        };

        let mut collected = Collected::default();
        if goal != Goal::Object {
            output.write(console, module_document(&file.module))?;
        }
        driver.run(|mut batch| {
            batch.traces.iter().for_each(|trace| console.tell(&Message::remark(trace)));
            let mir = std::mem::take(&mut batch.mir);
            collected.add(batch).map_err(|error| describe(&file.name, error))?;
            output.write(console, mir)
        })?;
        if goal == Goal::Object {
            let object =
                driver.object(&mut collected).map_err(|error| describe(&file.name, error))?;
            output.write(console, object)?;
        }
        if let Some(out) = &mut stats_output {
            out.write(console, format!("{:#}\n", figures(&collected.stats, read_time)))?;
        }
        Output::commit([output].into_iter().chain(stats_output), console)?;
        console.discard(driver);
        console.discard(translator);
        console.discard((collected, tables, file));
        Ok(())
    }

    fn read(&self, console: &mut Console<'_>) -> Outcome<IrFile> {
        let (name, bytes) = (input_name(&self.input), console.read(&self.input, MAX_TEXT_BYTES)?);
        let refuse = |error: gisel_llvm::Error| describe(&name, error.into());
        Module::check_start(&bytes).map_err(refuse)?;
        let decode = |bytes: &[u8]| encoding_rs::UTF_8.decode(bytes).0.into_owned();
        let text = String::from_utf8(bytes).unwrap_or_else(|error| decode(error.as_bytes()));
        let mut module = Module::new(text).map_err(refuse)?;
        self.stages.target.adjust_ir(&mut module);
        let file = IrFile { name, module };
        if let Some(triple) = file.triple().filter(|_| self.stages.target.table.is_none()) {
            gisel_targets::check_system(triple)
                .map_err(|refusal| file.about_triple(refusal.to_string()))?;
        }
        Ok(file)
    }
}

fn describe(file: &str, error: CompileError) -> Message {
    let message = |text: String, place: Option<Place>| match place {
        Some(place) => Message::error(text).at(file, place),
        None => Message::error(format!("{file}: {text}")),
    };
    match error {
        CompileError::Read(error) => {
            let message = message(error.message().into(), error.place().cloned());
            error.help().into_iter().fold(message, Message::help)
        }
        CompileError::Function(error) => {
            let message =
                message(format!("in `{}`: {}", error.function, error.message), error.place);
            error
                .instruction
                .into_iter()
                .fold(message, |it, inst| it.note(format!("it has become `{inst}`")))
        }
        _ => message(error.to_string(), None),
    }
}

/// The module as the first document of a `.mir` file.
fn module_document(module: &Module) -> String {
    let mut document = String::from("--- |\n");
    for line in
        module.text().trim_start_matches('\u{feff}').lines().skip_while(|it| it.trim().is_empty())
    {
        // YAML takes the indentation of the whole from that of the first line.
        let line = if document.ends_with("--- |\n") { line.trim_start() } else { line };
        document.extend(["  ", line, "\n"]);
    }
    if let Some(triple) = module.triple().filter(|_| module.triple_place().is_none()) {
        document += &format!("  target triple = {triple:?}\n");
    }
    document + "...\n"
}

fn figures(stats: &CompileStats, read_time: Duration) -> Value {
    let counts = [
        ("functions", stats.functions),
        ("instructions_in", stats.instructions),
        ("rules_fired", stats.lowering.rules_fired),
        ("custom_actions", stats.lowering.custom_actions),
        ("library_calls", stats.lowering.library_calls),
        ("bank_copies", stats.lowering.bank_copies),
    ];
    let stages = Stage::ALL.map(Stage::name).into_iter().zip(stats.stage_times);
    let times = [
        ("read", read_time),
        ("translate", stats.translate_time),
        ("link", stats.link_time),
        ("pass", stats.stage_times.iter().sum()),
        ("emit", stats.emit_time),
        ("object", stats.object_time),
    ];
    let times = times
        .into_iter()
        .chain(stages)
        .map(|(key, time)| (format!("{key}_seconds"), time.as_secs_f64().into()));
    Value::Object(Map::from_iter(
        counts.into_iter().map(|(key, count)| (key.into(), count.into())).chain(times),
    ))
}
