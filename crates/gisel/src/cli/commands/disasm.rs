//! `gisel disasm`.

use crate::BundledTarget;
use crate::cli::input::bundled_table;
use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::source::SourceArgs;
use crate::cli::{CommandLine, Console};
use gisel_vm::Table;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  gisel disasm my.gmt
  gisel disasm my.td -I inc
  gisel disasm --target riscv64
  gisel disasm --target riscv64 --dot G_ADD | dot -Tsvg -o add.svg";

/// List a match table's bytecode, with the places of its rules
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Disasm {
    /// Where to write the listing [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Draw the decision tree under this opcode, for Graphviz
    #[arg(long, value_name = "OPCODE")]
    dot: Option<String>,
    /// Show the calls of hooks that gisel has as sub-rules, not the rules that they become
    #[arg(long)]
    stored: bool,
    #[command(flatten)]
    table: TableArgs,
}

/// The one table that a command is about.
#[derive(clap::Args)]
pub(super) struct TableArgs {
    /// A .gmt, or a .td to compile first
    #[arg(value_name = "TABLE", required_unless_present_any = ["target", "table", "combine"])]
    file: Option<PathBuf>,
    /// The same as TABLE
    #[arg(long, value_name = "FILE", conflicts_with = "file")]
    table: Option<PathBuf>,
    /// Take the table that is bundled for this target
    #[arg(long, value_name = "T", conflicts_with_all = ["file", "table"], value_parser = crate::cli::input::target_parser())]
    target: Option<BundledTarget>,
    /// Take the bundled combine rules, or the one GICombiner of the .td
    #[arg(long, conflicts_with = "target")]
    combine: bool,
    /// Take the rules of this GICombiner from the .td, not its selection rules
    #[arg(long, value_name = "NAME", conflicts_with = "target")]
    combiner: Option<String>,
    #[command(flatten)]
    source: SourceArgs,
}

impl TableArgs {
    /// A table that is read with the same options.
    pub(super) fn load_file(&self, path: &Path, console: &mut Console<'_>) -> Outcome<Table> {
        self.source.load(path, self.combiner.as_deref().or(self.combine.then_some("")), console)
    }

    /// The target's own rules for legalization: those in `path`, or else the bundled ones.
    pub(super) fn own_rules(
        &self,
        path: Option<&Path>,
        console: &mut Console<'_>,
    ) -> Outcome<Option<Table>> {
        match (path, self.target) {
            (Some(_), _) => self.source.load_combines(path, None, console).map(Some),
            (None, target) => {
                Ok(target.map(BundledTarget::lowering_table).transpose().map_err(Message::error)?)
            }
        }
    }

    pub(super) fn load(&self, console: &mut Console<'_>) -> Outcome<Table> {
        match (self.file.as_ref().or(self.table.as_ref()), self.target) {
            (Some(path), _) => self.load_file(path, console),
            (None, _) if self.combine => Ok(crate::combine_table().map_err(Message::error)?),
            (None, Some(target)) => bundled_table(target),
            (None, None) => Err(Message::error("give a table or --target").wrong_call()),
        }
    }
}

impl Disasm {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let mut table = self.table.load(console)?;
        if !self.stored {
            table = tool.completed(&table);
        }
        let sources = table.sources().map_err(Message::error)?;
        let root = self.dot.as_ref().map(|name| {
            let unknown =
                || Message::error(format!("--dot: the table has no opcode `{name}`")).wrong_call();
            table.target().opcode(name).ok_or_else(unknown)
        });
        let root = root.transpose()?;
        Output::whole(self.output.as_deref(), Content::Text, console, |out| match root {
            Some(root) => write!(out, "{}", table.graph(root, sources.as_ref())),
            None => write!(out, "{}", table.listing(sources.as_ref())),
        })
    }
}
