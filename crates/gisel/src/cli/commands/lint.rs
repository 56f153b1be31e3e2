//! `gisel lint`.

use super::disasm::TableArgs;
use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::{CommandLine, Console};
use crate::lint::{Finding, Kind, lint};
use clap::builder::PossibleValuesParser;
use gisel_bytecode::OneLine;
use gisel_check::plural;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  gisel lint my.td -I inc
  gisel lint my.td --deny                       Exit with 1 if anything is found
  gisel lint my.gmt --json --deny=unreachable,unbound
  gisel lint my.td --combiner Mine";

/// Of the places that have a part in one finding, the text shows this many.
const MAX_RELATED: usize = 4;

/// Find rules that never fire, overlaps, skipped patterns, unset flags, and hooks that are missing or unused
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Lint {
    /// Write the findings as JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if there are findings of these kinds [default: of any]
    #[arg(long, value_name = "KIND,…", num_args = 0.., require_equals = true, value_delimiter = ',',
          value_parser = PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name())))]
    deny: Option<Vec<String>>,
    /// Where to write the findings [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    table: TableArgs,
}

impl Lint {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let table = self.table.load(console)?;
        let findings = lint(&table, &*tool.hooks_for(&table)).map_err(Message::error)?;
        let content = if self.json { Content::Json } else { Content::Text };
        Output::whole(self.output.as_deref(), content, console, |out| match self.json {
            true => writeln!(
                out,
                "{:#}",
                json!({ "findings": findings.iter().map(as_json).collect::<Value>() })
            ),
            false => write_text(&findings, out),
        })?;
        let is_denied = |finding: &&Finding| {
            self.deny.as_ref().is_some_and(|kinds| {
                kinds.is_empty() || kinds.iter().any(|kind| kind == finding.kind.name())
            })
        };
        match findings.iter().filter(is_denied).count() {
            0 => Ok(()),
            denied => {
                Err(Message::error(format!("--deny refuses {}", plural(denied, "finding"))).into())
            }
        }
    }
}

fn as_json(finding: &Finding) -> Value {
    let related = finding
        .related
        .iter()
        .map(|(at, remark)| json!({ "source": at.to_string(), "message": remark }));
    json!({
        "kind": finding.kind.name(),
        "source": finding.location.to_string(),
        "message": finding.message,
        "related": related.collect::<Value>(),
        "rules": finding.rules.iter().map(|rule| rule.0).collect::<Value>(),
    })
}

fn write_text(findings: &[Finding], out: &mut dyn Write) -> io::Result<()> {
    for finding in findings {
        writeln!(out, "{}", OneLine(finding))?;
        finding.related.iter().take(MAX_RELATED).try_for_each(|(at, remark)| {
            writeln!(out, "    {}: {}", OneLine(at), OneLine(remark))
        })?;
        if let Some(more @ 1..) = finding.related.len().checked_sub(MAX_RELATED) {
            writeln!(out, "    and {}, which --json lists", plural(more, "other place"))?;
        }
    }
    let counts = findings
        .chunk_by(|a, b| a.kind == b.kind)
        .map(|kind| format!("{} {}", kind.len(), kind[0].kind.name()));
    match counts.collect::<Vec<_>>().join(", ").as_str() {
        "" => writeln!(out, "no findings"),
        counts => writeln!(out, "{}: {counts}", plural(findings.len(), "finding")),
    }
}
