//! Where the commands that judge rules find them, and what a target's instructions do.

use super::console::{Console, input_name};
use super::input::{bundled_table, target_parser};
use super::message::{Message, Outcome};
use super::source::{SourceArgs, expect_kind};
use crate::BundledTarget;
use gisel_bytecode::Meanings;
use gisel_check::plural;
use gisel_vm::{Table, TableKind};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct MeaningArgs {
    /// A .td or a .gmt with meanings of instructions, which come before the table's and the bundled ones
    #[arg(long, value_name = "FILE")]
    meanings: Vec<PathBuf>,
}

impl MeaningArgs {
    pub(crate) fn load(
        &self,
        table: Option<&Table>,
        source: &SourceArgs,
        console: &mut Console<'_>,
    ) -> Outcome<Meanings> {
        let mut all = Meanings::default();
        for path in &self.meanings {
            let sources = source.load(path, None, console)?.sources().map_err(Message::error)?;
            let stated = sources.unwrap_or_default().meanings;
            if stated == Meanings::default() {
                let message = Message::error(format!("{} states no meaning", input_name(path)));
                return Err(message.help("write a GIMeaning, and compile without --strip").into());
            }
            if let Some(target) = table.map(|table| table.target()) {
                let general = stated.instructions.iter().filter(|it| it.beside.is_empty());
                let mut unknown = general.filter(|it| target.opcode(&it.name).is_none());
                if let Some(first) = unknown.next() {
                    console.tell(&Message::warning(format!(
                        "{} states {} for opcodes that the table lacks, such as `{}`",
                        input_name(path),
                        plural(1 + unknown.count(), "meaning"),
                        first.name
                    )));
                }
            }
            all = all.or(stated);
        }
        Ok(all.or(table
            .map(crate::meanings)
            .transpose()
            .map_err(Message::error)?
            .unwrap_or_default()))
    }
}

/// The rules to check or to prove.
#[derive(clap::Args)]
pub(crate) struct RuleArgs {
    /// A .td or a .gmt of combine rules or of selection rules [default: the bundled combine rules]
    #[arg(value_name = "RULES", group = "file")]
    rules: Option<PathBuf>,
    /// The same as RULES
    #[arg(long, value_name = "FILE", group = "file")]
    table: Option<PathBuf>,
    /// Take the selection rules that are bundled for this target
    #[arg(long, value_name = "T", conflicts_with = "file", value_parser = target_parser())]
    target: Option<BundledTarget>,
    /// Take the legalizer's bundled expansions
    #[arg(long, conflicts_with_all = ["file", "target"])]
    legalize: bool,
    /// The GICombiner, group or rule to take from the .td [default: its one GICombiner]
    #[arg(long, value_name = "NAME", requires = "file")]
    combiner: Option<String>,
    /// Take the selection rules from a .td that has combine rules too
    #[arg(long, requires = "file", conflicts_with = "combiner")]
    selection: bool,
    #[command(flatten)]
    meanings: MeaningArgs,
}

impl RuleArgs {
    pub(crate) fn load(
        &self,
        source: &SourceArgs,
        console: &mut Console<'_>,
    ) -> Outcome<(Table, Meanings)> {
        let table = match (self.rules.as_deref().or(self.table.as_deref()), self.target) {
            _ if self.legalize => {
                Table::from_bytes(gisel_tables::LEGALIZE).map_err(Message::error)?
            }
            (Some(path), _) if self.selection => {
                let table = source.load(path, None, console)?;
                expect_kind(&table, TableKind::Select, path).map(|()| table)?
            }
            (Some(path), _) if self.combiner.is_none() => {
                source.load_with(path, source.options().any_rules(), console)?
            }
            (None, Some(target)) => bundled_table(target)?,
            (path, _) => source.load_combines(path, self.combiner.as_deref(), console)?,
        };
        let selecting = Some(&table).filter(|table| table.kind() == TableKind::Select);
        let meanings = self.meanings.load(selecting, source, console)?;
        Ok((table, meanings))
    }
}
