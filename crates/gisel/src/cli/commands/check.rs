//! `gisel check`.

use super::combine::enabled_rules;
use super::run::read_functions;
use crate::cli::input::MirFile;
use crate::cli::meanings::RuleArgs;
use crate::cli::message::{Failure, Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::source::SourceArgs;
use crate::cli::{CommandLine, Console};
use crate::ordered;
use gisel_bytecode::RuleSource;
use gisel_check::plural;
use gisel_check::{Checker, Error, Report, Verdict, witness::Witnesses};
use gisel_mir::Function;
use gisel_vm::{RuleId, Table, TableKind};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::{fs, path::PathBuf, sync::Arc, thread};

const EXAMPLES: &str = "\
Examples:
  gisel check my.td
  gisel check my.td --only 'shl_*' --functions 5000 --seed 7
  gisel check my.td --examples tests/ --strict
  gisel check --target aarch64 --only '*chain*'";

const CAVEAT: &str = "This is testing, not proof: a rule may be wrong for a width, a constant or an input not tried.";

/// Test rules under the evaluator, and print a counterexample for each that is wrong
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Check {
    #[command(flatten)]
    rules: RuleArgs,
    /// Check only these rules, by name, FILE:LINE or FILE; `*` stands for any text in a name
    #[arg(long, value_name = "R,…", value_delimiter = ',')]
    only: Option<Vec<String>>,
    /// Do not check these rules
    #[arg(long, value_name = "R,…", value_delimiter = ',')]
    disable: Vec<String>,
    /// A .mir file, or a folder of them, with functions in which rules fire, to try and to mutate
    #[arg(long, value_name = "PATH")]
    examples: Vec<PathBuf>,
    /// How many functions to seek for each rule, in which it fires
    #[arg(long, value_name = "N", default_value_t = Checker::FUNCTIONS, value_parser = clap::value_parser!(u32).range(1..=1 << 24))]
    functions: u32,
    /// How many inputs of a function to sample; one with up to five times as many gets all
    #[arg(long, value_name = "N", default_value_t = Checker::INPUTS, value_parser = clap::value_parser!(u32).range(1..))]
    inputs: u32,
    /// The seed of all that is random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Fail also where a rule could not be tested
    #[arg(long)]
    strict: bool,
    /// How many threads to use; 0 for one on each core
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    jobs: u16,
    #[command(flatten)]
    source: SourceArgs,
}

/// How many rules have each result.
#[derive(Default)]
struct Tally {
    sampled: usize,
    untested: usize,
    wrong: usize,
}

impl Check {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let (table, meanings) = self.rules.load(&self.source, console)?;
        let selects = table.kind() == TableKind::Select;
        if selects && !self.examples.is_empty() {
            return Err(Message::error("--examples is for combine rules").wrong_call());
        }
        let stripped =
            || Message::error("the table has no names of rules").help("compile it without --strip");
        let sources = table.sources().map_err(Message::error)?.ok_or_else(stripped)?;
        let enabled = enabled_rules(self.only.as_deref(), &self.disable, &table, Some(&sources))?;
        let mut rules: Vec<_> =
            sources.rules.iter().zip(enabled).filter(|it| it.1).map(|it| it.0).collect();
        rules.sort_by_key(|rule| (&rule.name, rule.rank));
        rules.dedup_by_key(|rule| &rule.name);
        rules.sort_by_key(|rule| rule.rank);
        let examples = self.read_examples(&table, console)?;

        let checker = Checker::new().functions(self.functions).inputs(self.inputs).seed(self.seed);
        let mut variants = BTreeMap::<_, Vec<_>>::new();
        for (id, rule) in (0..).map(RuleId).zip(&sources.rules) {
            variants.entry(&rule.name).or_default().push(id);
        }
        let threads = match self.jobs {
            0 => thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs.into(),
        };
        let mut tally = Tally {
            untested: if self.only.is_some() && selects { 0 } else { sources.skipped.len() },
            ..Tally::default()
        };
        let mut output = Output::create(None, Content::Text, console)?;

        let rules = &rules;
        let (table, meanings, examples, variants) = (&table, &meanings, &examples, &variants);
        let worker = || {
            let mut witnesses = selects.then(|| Witnesses::new(table, |it| tool.select_hooks(it)));
            move |at: usize| {
                let name = &rules[at].name;
                let result = match &mut witnesses {
                    Some(all) => checker.selection_rule(all, &variants[name], meanings),
                    None => checker.rule(table, name, &|| tool.combine_helpers(), examples),
                };
                (rules[at], result)
            }
        };
        ordered::map(threads, 0..rules.len(), worker, |(rule, result)| {
            output
                .write_with(console, |out| tally.add(rule, &result, out).and_then(|()| out.flush()))
        })?;
        let Tally { sampled, untested, wrong } = tally;
        let rules = plural(sampled + untested + wrong, "rule");
        let summary = format!("{rules}: {sampled} sampled, {untested} not tested, {wrong} wrong");
        output.write(console, format!("\n{summary}\n{CAVEAT}\n"))?;
        Output::commit([output], console)?;
        match (wrong, untested) {
            (1.., _) => {
                Err(Message::error(format!("found a fault in {}", plural(wrong, "rule"))).into())
            }
            (_, 1..) if self.strict => {
                let message =
                    Message::error(format!("could not test {}", plural(untested, "rule")));
                Err(message.help("--examples gives functions in which a rule fires").into())
            }
            _ => Ok(()),
        }
    }

    fn read_examples(&self, table: &Table, console: &mut Console<'_>) -> Outcome<Vec<Function>> {
        let (target, mut functions) = (Arc::new(table.target().clone()), Vec::new());
        for given in &self.examples {
            let mut paths = vec![given.clone()];
            if given.is_dir() {
                let listed = fs::read_dir(given)
                    .and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
                paths = listed.map_err(|error| Failure::io("read", given, error))?;
                paths.retain(|path| path.extension().is_some_and(|it| it == "mir"));
                paths.sort();
            }
            for path in paths {
                functions.extend(read_functions(MirFile::open(&path, console)?, &target)?);
            }
        }
        Ok(functions)
    }
}

/// The inputs, functions and widths on which a rule was right.
fn what_was_tried(report: &Report) -> String {
    let at = |widths: &BTreeSet<u32>| match Vec::from_iter(widths.iter().map(u32::to_string)) {
        list if list.is_empty() => String::new(),
        list if list.len() == 1 => format!(" at width {}", list[0]),
        list => format!(" at widths {}", list.join(", ")),
    };
    let inputs = plural(report.inputs as usize, "input");
    let functions = plural((report.exhausted + report.sampled) as usize, "function");
    let whole = match report.exhausted {
        0 => "none on all its inputs".into(),
        count => format!("all inputs only of {count}{}", at(&report.exhausted_widths)),
    };
    format!("{inputs} of {functions}{}; {whole}", at(&report.widths))
}

impl Tally {
    /// Counts one rule's result, and prints it.
    fn add(
        &mut self,
        rule: &RuleSource,
        result: &Result<Report, Error>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let name = gisel_bytecode::OneLine(&rule.name);
        let report = match result {
            Ok(report) => report,
            Err(error) => {
                self.untested += 1;
                return writeln!(out, "not tested  {name}: {error}");
            }
        };
        let functions = |number: u32| plural(number as usize, "function");
        let (counter, word, detail) = match report.verdict() {
            Verdict::Exhausted | Verdict::Sampled => {
                (&mut self.sampled, "sampled", what_was_tried(report))
            }
            Verdict::Wrong => (&mut self.wrong, "WRONG", rule.location.to_string()),
            Verdict::NeverFired => {
                (&mut self.untested, "not tested", "it could not be made to fire".into())
            }
            _ => {
                let cause = format!(
                    "it fired in {}, but none had a defined result to compare",
                    functions(report.fired)
                );
                (&mut self.untested, "not tested", cause)
            }
        };
        *counter += 1;
        write!(out, "{word:10}  {name}: {detail}")?;
        match (&report.counterexample, report.undecided) {
            (Some(counterexample), _) => writeln!(out, "\n{counterexample}"),
            (None, 0) => writeln!(out),
            (None, undecided) => {
                writeln!(out, "; {} undecided", plural(undecided as usize, "input"))
            }
        }
    }
}
