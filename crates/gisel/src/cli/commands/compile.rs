//! `gisel compile`.

use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::source::{self, SourceArgs};
use crate::cli::{CommandLine, Console};
use gisel_bytecode::{Action, RulePath, SkippedPattern, Sources, UncompiledCode};
use gisel_compiler::Options;
use gisel_vm::{Bind, Opcode, Table, TableKind};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  gisel compile my.td -o my.gmt --report my.json
  gisel compile AArch64.td -I llvm/include -I llvm/lib/Target/AArch64 -o aarch64.gmt
  gisel compile combines.td --combiner MyCombiner -o combines.gmt";

/// One of LLVM's targets has hundreds of pieces of C++ that need a hook.
const MAX_UNCOMPILED_WARNINGS: usize = 5;

/// Compile the rules of a .td file to a match table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Compile {
    /// TableGen; `-` for standard input
    #[arg(value_name = "IN.td")]
    input: PathBuf,
    /// Where to write the table
    #[arg(short, long, value_name = "F.gmt")]
    output: PathBuf,
    /// Compile the rules of this GICombiner, not the selection rules
    #[arg(long, value_name = "NAME")]
    combiner: Option<String>,
    /// Try the rules one after another, without a decision tree
    #[arg(long)]
    no_optimize: bool,
    /// Leave the names and places of the rules out of the table
    #[arg(long)]
    strip: bool,
    /// Write each rule and each skipped pattern to this file, as JSON
    #[arg(long, value_name = "R.json")]
    report: Option<PathBuf>,
    /// Say of each skipped pattern where it is and why
    #[arg(long)]
    list_skipped: bool,
    #[command(flatten)]
    source: SourceArgs,
}

impl Compile {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let mut output = Output::create(Some(&self.output), Content::Table, console)?;
        let mut report = Output::optional(self.report.as_deref(), Content::Json, console)?;
        let options = self.source.options().optimize(!self.no_optimize);
        let table = source::compile(
            &self.input,
            self.combiner.into_iter().fold(options, Options::combiner),
            console,
        )?;
        let sources = table.sources().map_err(Message::error)?.unwrap_or_default();
        if self.list_skipped {
            for SkippedPattern { name, location, reason, .. } in &sources.skipped {
                console.tell(&Message::warning(format!(
                    "{location}:{}: skipped `{name}`: {reason}",
                    location.column
                )));
            }
        } else {
            source::warn_of_skipped(sources.skipped.len(), "--list-skipped", console);
        }
        let hooks: Box<dyn Bind> = match table.kind() {
            TableKind::Combine => Box::new(tool.combine_helpers()),
            _ => Box::new(tool.select_hooks(table.target())),
        };
        let bound: Vec<_> = table.hooks().iter().map(|hook| hooks.bind(hook).is_some()).collect();
        let unbound = table.hooks().iter().zip(&bound).filter(|(_, bound)| !**bound);
        let uncompiled = unbound.filter_map(|(hook, _)| sources.uncompiled_code(hook));
        warn_of_uncompiled(uncompiled.collect(), console);
        if self.strip {
            output.write(console, table.to_stripped_bytes())?;
        } else {
            output.write(console, table.as_bytes())?;
        }
        if let Some(report) = &mut report {
            report.write_with(console, |out| {
                Report { table: &table, sources: &sources, bound }.write(out)
            })?;
        }
        Output::commit([output].into_iter().chain(report), console)
    }
}

/// Says why C++ whose hook nothing supplies was not compiled. Of many pieces, it shows only those
/// that look misspelt.
fn warn_of_uncompiled(mut all: Vec<&UncompiledCode>, console: &mut Console<'_>) {
    all.sort_by_key(|&code| (&code.location, &code.hook));
    all.dedup();
    let is_shown =
        |code: &&&UncompiledCode| code.looks_misspelt || all.len() <= MAX_UNCOMPILED_WARNINGS;
    let shown: Vec<_> = all.iter().filter(is_shown).take(MAX_UNCOMPILED_WARNINGS).collect();
    for UncompiledCode { hook, location, reason, .. } in &shown {
        console.tell(&Message::warning(format!(
            "{location}:{}: `{hook}` needs a hook, as its C++ is not compiled: {reason}",
            location.column
        )));
    }
    if let rest @ 1.. = all.len() - shown.len() {
        let pieces =
            gisel_check::plural(rest, if shown.is_empty() { "piece" } else { "more piece" });
        console.tell(&Message::warning(format!(
            "{pieces} of C++ became hooks that nothing supplies; `gisel lint` says why"
        )));
    }
}

struct Report<'a> {
    table: &'a Table,
    sources: &'a Sources,
    /// For each of the table's hooks.
    bound: Vec<bool>,
}

impl Report<'_> {
    /// An entry to a line, each written as it is made: LLVM's targets have tens of thousands.
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (target, bytes) = (json!(self.table.target().name()), self.table.code_bytes());
        write!(out, "{{\n  \"target\": {target},\n  \"table_bytes\": {bytes},\n  \"rules\": [")?;
        let mut entry = |first: bool, value: Value| {
            write!(out, "{}\n    {value}", if first { "" } else { "," })
        };
        let mut written = Ok(());
        self.table.for_each_rule(|path| {
            if written.is_ok() {
                written = entry(path.id().0 == 0, self.rule(path));
            }
        });
        written?;
        write!(out, "\n  ],\n  \"skipped\": [")?;
        for (at, skipped) in self.sources.skipped.iter().enumerate() {
            let value = json!({
                "name": skipped.name,
                "source": skipped.location.to_string(),
                "roots": self.names(skipped.root),
                "cause": *skipped.cause,
                "reason": *skipped.reason,
            });
            write!(out, "{}\n    {value}", if at == 0 { "" } else { "," })?;
        }
        writeln!(out, "\n  ]\n}}")
    }

    fn names(&self, opcodes: impl IntoIterator<Item = Opcode>) -> Vec<&str> {
        opcodes.into_iter().filter_map(|opcode| self.table.target().opcode_name(opcode)).collect()
    }

    fn rule(&self, path: RulePath<'_>) -> Value {
        let source = self.sources.rule(path.id());
        let mut hooks: Vec<_> = path.hooks().map(|hook| hook.0 as usize).collect();
        let name = |&hook: &usize| self.table.hooks()[hook].name.as_str();
        hooks.sort_by_key(|hook| (name(hook), self.bound[*hook]));
        hooks.dedup_by_key(|hook| name(hook));
        json!({
            "name": source.map(|source| &source.name),
            "source": source.map(|source| source.location.to_string()),
            "pattern": source.map(|source| &source.pattern),
            "priority": source.map(|source| source.priority),
            "roots": self.names(path.root()),
            "emits": self.names(path.commit.actions().iter().filter_map(Action::opcode)),
            "hooks": hooks.iter().map(name).collect::<Vec<_>>(),
            "unbound": hooks.iter().filter(|&&hook| !self.bound[hook]).map(name).collect::<Vec<_>>(),
        })
    }
}
