//! Where the commands find what a target's instructions do.

use super::console::{Console, input_name};
use super::message::{Message, Outcome};
use super::source::SourceArgs;
use gisel_bytecode::Meanings;
use gisel_vm::Table;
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
            all = all.or(stated);
        }
        Ok(all.or(table
            .map(crate::meanings)
            .transpose()
            .map_err(Message::error)?
            .unwrap_or_default()))
    }
}
