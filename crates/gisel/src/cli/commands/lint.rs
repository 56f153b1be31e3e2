//! `gisel lint`.

mod sarif;

use super::disasm::TableArgs;
use crate::cli::console::input_name;
use crate::cli::message::{Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::{CommandLine, Console};
use crate::lint::{self, Baseline, Finding, Kind};
use crate::{Tables, baseline_features};
use clap::builder::PossibleValuesParser;
use gisel_bytecode::{Location, OneLine};
use gisel_check::plural;
use gisel_vm::{Table, TableKind};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  gisel lint my.td -I inc
  gisel lint my.td --deny                       Exit with 1 if anything is found
  gisel lint my.gmt --json --deny=unreachable,unbound
  gisel lint my.td --file my.td --deny          Pass over what it includes
  gisel lint new.gmt --baseline old.gmt --sarif -o lint.sarif
  gisel lint my.td --combiner Mine";

const MAX_BASELINE_BYTES: usize = 256 << 20;

/// Of the places that have a part in one finding, the text shows this many.
const MAX_RELATED: usize = 4;

/// Find rules that never fire, overlaps, skipped patterns, unset flags, and hooks that are missing or unused
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Lint {
    /// Write the findings as JSON
    #[arg(long)]
    json: bool,
    /// Write them as SARIF, for an editor or a review tool
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
    /// Keep only the findings in which this file, or one in this folder, has a part
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Leave out the findings of an earlier --json or --sarif, or of another .gmt or .td
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// A .gmt or a .td of the target's own rules for legalization [default: those of --target]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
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
        let mut findings = self.findings(&table, tool, console)?;
        if let Some(path) = &self.baseline {
            self.baseline(path, tool, console)?.subtract_from(&mut findings);
        }
        self.keep_files(&mut findings, &table)?;
        // A tool shows each pattern in its place.
        let findings = if self.sarif { findings } else { lint::merged(findings) };
        let content = if self.json || self.sarif { Content::Json } else { Content::Text };
        Output::whole(self.output.as_deref(), content, console, |out| match self.json {
            true => writeln!(
                out,
                "{:#}",
                json!({ "findings": findings.iter().map(as_json).collect::<Value>() })
            ),
            false if self.sarif => writeln!(out, "{:#}", sarif::log(&findings)),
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

    fn findings(
        &self,
        table: &Table,
        tool: &CommandLine,
        console: &mut Console<'_>,
    ) -> Outcome<Vec<Finding>> {
        let mut findings = lint::each(table, &*tool.hooks_for(table)).map_err(Message::error)?;
        if table.kind() == TableKind::Select && lint::lists_all_forms(table.target()) {
            let mut tables = Tables::new(table.clone()).map_err(Message::error)?;
            tables.lowering = self.table.own_rules(self.rules.as_deref(), console)?;
            let legalizer =
                tables.legalizer(&baseline_features(table.target()), tool.combine_helpers());
            findings.extend(lint::closure(&legalizer.map_err(Message::error)?));
        }
        Ok(findings)
    }

    fn baseline(
        &self,
        path: &Path,
        tool: &CommandLine,
        console: &mut Console<'_>,
    ) -> Outcome<Baseline> {
        if path.extension().is_some_and(|it| it == "gmt") || crate::cli::source::is_td(path) {
            let table = self.table.load_file(path, console)?;
            return Ok(Baseline::of(&self.findings(&table, tool, console)?));
        }
        let refuse = |why: &dyn std::fmt::Display| {
            Message::error(format!("--baseline: {}: {why}", input_name(path)))
                .help("give what `gisel lint --json` or `--sarif` wrote, or a .gmt or a .td")
        };
        let bytes = console.read(path, MAX_BASELINE_BYTES)?;
        let report: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|error| refuse(&error))?;
        let listed = || {
            let each =
                report["findings"].as_array()?.iter().map(|it| it["fingerprints"].as_array());
            Some(each.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
        };
        let number = |text: &Value| u64::from_str_radix(text.as_str()?, 16).ok();
        let all = listed().or_else(|| sarif::fingerprints(&report));
        let baseline = all.and_then(|all| all.into_iter().map(number).collect());
        Ok(baseline.ok_or_else(|| refuse(&"it has no fingerprints of findings"))?)
    }

    /// Applies `--file`. A path that names nothing would pass any gate, so it is refused.
    fn keep_files(&self, findings: &mut Vec<Finding>, table: &Table) -> Outcome {
        // The table may have been compiled in another folder, which its paths are then relative to.
        let is_within = |file: &str, wanted: &Path| {
            let (file, wanted) = (Path::new(file), wanted.strip_prefix(".").unwrap_or(wanted));
            let real = file.canonicalize().ok().zip(wanted.canonicalize().ok());
            file.ancestors().any(|it| it.ends_with(wanted))
                || real.is_some_and(|(file, wanted)| file.starts_with(wanted))
                || !file.exists()
                    && file.file_name().is_some()
                    && (wanted.ends_with(file) || wanted.join(file).is_file())
        };
        let sources = table.sources().map_err(Message::error)?.filter(|_| !self.files.is_empty());
        let rules = sources.iter().flat_map(|sources| &sources.rules);
        let of_rules = rules.flat_map(|it| it.instantiations.iter().chain([&it.location]));
        let places = of_rules.chain(findings.iter().flat_map(Finding::places));
        let files: BTreeSet<&str> = places.map(|at| &*at.file).collect();
        // A file may well have no rules, but that shows only if the table's paths lead somewhere from here.
        let is_at_home = files.iter().any(|file| Path::new(file).exists());
        for path in self.files.iter().filter(|path| !files.iter().any(|file| is_within(file, path)))
        {
            let why = match path.exists() {
                true if is_at_home => continue,
                true => {
                    "is none of the table's files, which were named from another folder or stripped"
                }
                false => "does not exist, and no rule comes from it",
            };
            return Err(Message::error(format!("--file: {} {why}", path.display())).wrong_call());
        }
        let mut known = FxHashMap::default();
        let mut is_wanted = |at: &Location| {
            let is_wanted = || self.files.iter().any(|it| is_within(&at.file, it));
            *known.entry(at.file.clone()).or_insert_with(is_wanted)
        };
        findings.retain(|finding| self.files.is_empty() || finding.places().any(&mut is_wanted));
        Ok(())
    }
}

fn fingerprint(number: u64) -> String {
    format!("{number:016x}")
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
        "instantiations": finding.instantiations.iter().map(ToString::to_string).collect::<Value>(),
        "fingerprints": finding.fingerprints.iter().copied().map(fingerprint).collect::<Value>(),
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
