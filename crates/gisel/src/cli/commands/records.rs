//! `gisel records`.

use crate::cli::Console;
use crate::cli::message::Outcome;
use crate::cli::output::{Content, Output};
use crate::cli::source::SourceArgs;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  gisel records my.td
  gisel records RISCV.td -I llvm/include -I llvm/lib/Target/RISCV --json -o riscv.json";

/// Evaluate a .td file and print its records
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Records {
    /// TableGen; `-` for standard input
    #[arg(value_name = "IN.td")]
    input: PathBuf,
    /// Where to write the records [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print them as `llvm-tblgen --dump-json` does
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceArgs,
}

impl Records {
    pub(super) fn run(self, console: &mut Console<'_>) -> Outcome {
        let records = self.source.evaluate(&self.input, console)?;
        let content = if self.json { Content::Json } else { Content::Text };
        Output::whole(self.output.as_deref(), content, console, |out| {
            if self.json { records.write_json(out) } else { records.write_text(out) }
        })?;
        console.discard(records);
        Ok(())
    }
}
