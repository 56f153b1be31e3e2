//! `gisel witness`.

use super::disasm::TableArgs;
use crate::cli::console::is_dash;
use crate::cli::message::{Failure, Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::{CommandLine, Console};
use crate::explain::{names_rule, names_skipped};
use crate::witness::{self, Verdict, Witnesses};
use gisel_bytecode::{RuleId, Sources};
use gisel_check::plural;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  gisel witness --target riscv64 --rule sub_immediate
  gisel witness my.td --rule add_shifted | gisel select - --table my.td
  gisel witness my.gmt --all -o witnesses";

/// Write a small MIR function that a rule matches
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Witness {
    /// The rule: the name of its def, its FILE:LINE, or its number in `gisel disasm`
    #[arg(long, value_name = "R", required_unless_present = "all")]
    rule: Option<String>,
    /// Do every rule, or with --rule every variant of it, and write to the folder OUT
    #[arg(long, requires = "output")]
    all: bool,
    /// Where to write the function [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    table: TableArgs,
}

/// The rules that `wanted` names, the highest in rank first.
fn look_up(sources: &Sources, wanted: &str, rule_count: usize) -> Outcome<Vec<RuleId>> {
    if let Some(number) = wanted.parse().ok().filter(|&n: &u32| (n as usize) < rule_count) {
        return Ok(vec![RuleId(number)]);
    }
    let mut found: Vec<_> = ((0..).map(RuleId).zip(&sources.rules))
        .filter(|(_, rule)| names_rule(wanted, rule))
        .collect();
    found.sort_by_key(|(_, rule)| rule.rank);
    if !found.is_empty() {
        return Ok(found.into_iter().map(|(id, _)| id).collect());
    }
    Err(match sources.skipped.iter().find(|it| names_skipped(wanted, it)) {
        Some(skipped) => Message::error(format!(
            "`{}` at {} is not in the table: {}",
            skipped.name, skipped.location, skipped.reason
        ))
        .into(),
        None => Message::error(format!("the table has no rule `{wanted}`"))
            .help("`gisel disasm` lists the rules with their names, places and numbers")
            .wrong_call(),
    })
}

impl Witness {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let table = self.table.load(console)?;
        let sources = table.sources().map_err(Message::error)?.unwrap_or_default();
        let rules = match &self.rule {
            Some(wanted) => look_up(&sources, wanted, table.rule_count())?,
            None => (0..table.rule_count() as u32).map(RuleId).collect(),
        };
        let mut witnesses = Witnesses::new(&table, |target| tool.select_hooks(target));
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for rule in rules {
            match witnesses.find(rule) {
                Ok(mut witness) => {
                    let verdict = witness.verdict();
                    witness.comment = Some(verdict.describe(rule, &sources));
                    found.push(witness);
                    if verdict == Verdict::Fires && !self.all {
                        break;
                    }
                }
                Err(why) => missing.push(why.describe(rule, &sources)),
            }
        }
        if let Some(folder) = self.output.as_deref().filter(|_| self.all) {
            return write_all(folder, found, &missing, console);
        }

        let Some(best) = found.iter().min_by_key(|witness| witness.verdict()) else {
            return Err(Message::error(missing.first().map_or("no witness", |why| why)).into());
        };
        if let Some(comment) = best.comment.as_ref().filter(|_| best.verdict() != Verdict::Fires) {
            console.tell(&Message::warning(format!("the function matches, but {comment}")));
        }
        Output::whole(self.output.as_deref(), Content::Mir, console, |out| write!(out, "{best}"))
    }
}

/// Writes a file for each triple and relocation model.
fn write_all(
    folder: &Path,
    found: Vec<witness::Witness>,
    missing: &[String],
    console: &mut Console<'_>,
) -> Outcome {
    let verdicts: Vec<_> = found.iter().map(witness::Witness::verdict).collect();
    let files = witness::files(found);
    if !is_dash(folder) {
        std::fs::create_dir_all(folder).map_err(|error| Failure::io("write", folder, error))?;
    } else if files.len() > 1 {
        let message = format!("these witnesses need {} files with different modules", files.len());
        return Err(Message::error(message).help("give -o a folder").wrong_call());
    }
    let mut outputs = Vec::new();
    for (name, text) in files {
        let path = (!is_dash(folder)).then(|| folder.join(name));
        let mut output = Output::create(path.as_deref(), Content::Mir, console)?;
        output.write(console, text)?;
        outputs.push(output);
    }
    Output::commit(outputs, console)?;

    missing.iter().for_each(|why| console.tell(&Message::warning(why)));
    let having = |test: fn(Verdict) -> bool| verdicts.iter().filter(|&&it| test(it)).count();
    console.tell(&Message::remark(format!(
        "of {}, {} fire on their witness, {} refuse it, {} are outranked, {} want a hook, \
         and {} have none",
        plural(verdicts.len() + missing.len(), "rule"),
        having(|verdict| verdict == Verdict::Fires),
        having(|verdict| verdict == Verdict::Refused),
        having(|verdict| matches!(verdict, Verdict::Outranked(_))),
        having(|verdict| verdict == Verdict::Unbound),
        missing.len()
    )));
    Ok(())
}
