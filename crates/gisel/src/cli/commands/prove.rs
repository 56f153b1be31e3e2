//! `gisel prove`.

use super::combine::enabled_rules;
use crate::cli::console::input_name;
use crate::cli::input::RelocationModel;
use crate::cli::meanings::RuleArgs;
use crate::cli::message::{Failure, Message, Outcome};
use crate::cli::output::{Content, Output};
use crate::cli::source::SourceArgs;
use crate::cli::{CommandLine, Console};
use gisel_bytecode::{Check, OneLine, Sources};
use gisel_check::prove::{Asked, Error, Progress, Proof, Prover, Solver, Verdict, typing_text};
use gisel_check::{Counterexample, plural};
use gisel_vm::{Bind, Table, TableKind, Type};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, fs, ops::ControlFlow, time::Duration};

const MAX_REPORT_BYTES: usize = 256 << 20;

const EXAMPLES: &str = "\
Examples:
  gisel prove my.td
  gisel prove --target riscv64
  gisel prove --only 'shl_*' --timeout 60 --report proofs.json
  gisel prove llvm.td -I $(llvm-config --includedir) --combiner all_combines";

/// Prove rules with z3 or cvc5, and print a counterexample for each that is wrong
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Prove {
    #[command(flatten)]
    rules: RuleArgs,
    /// Prove only these rules, by name, FILE:LINE or FILE; `*` stands for any text in a name
    #[arg(long, value_name = "R,…", value_delimiter = ',')]
    only: Option<Vec<String>>,
    /// Do not prove these rules
    #[arg(long, value_name = "R,…", value_delimiter = ',')]
    disable: Vec<String>,
    /// Prove only the rules that are on with the target's usual features and these [default: all rules]
    #[arg(long, value_name = "+a,-b", allow_hyphen_values = true)]
    features: Vec<String>,
    /// The same for how code reaches addresses
    #[arg(long, value_name = "MODEL")]
    relocation_model: Option<RelocationModel>,
    /// Where to write the verdicts [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write each rule's verdict and types as JSON
    #[arg(long, value_name = "R.json")]
    report: Option<PathBuf>,
    /// Write each counterexample to this folder, as NAME.mir
    #[arg(long, value_name = "DIR")]
    counterexamples: Option<PathBuf>,
    /// The z3 or cvc5 to run [default: $GISEL_SOLVER, or else the first on the PATH]
    #[arg(long, value_name = "PROGRAM")]
    solver: Option<PathBuf>,
    /// How long the solver may take over a rule at one choice of types; thirty times that at the narrowest
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = parse_seconds)]
    timeout: Duration,
    /// Prove at every combination of widths, not only at each pair and each order of them
    #[arg(long)]
    all_types: bool,
    /// Fail also where a rule is not proved
    #[arg(long)]
    strict: bool,
    /// Print each query that goes to the solver, with its answer, as SMT-LIB on standard error
    #[arg(long)]
    trace: bool,
    /// Write the counts of verdicts and queries, and the solver's time, as JSON
    #[arg(long, value_name = "S.json")]
    stats: Option<PathBuf>,
    /// How many solvers to run at once; 0 for one on each core
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    jobs: u16,
    #[command(flatten)]
    source: SourceArgs,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Prove {
    /// Turns off the rules that `--features` and `--relocation-model` rule out.
    fn keep_to_subtarget(&self, table: &Table, enabled: &mut [bool]) -> Outcome {
        let model = self
            .relocation_model
            .map(|it| if let RelocationModel::Pic = it { "+pic" } else { "-pic" });
        let list = Vec::from_iter(self.features.iter().map(String::as_str).chain(model)).join(",");
        let mut features = crate::baseline_features(table.target());
        let applied = features.apply(table.target(), &list);
        applied.map_err(|unknown| Message::error(format!("--features: {unknown}")).wrong_call())?;
        let is_off = |check: &Check| matches!(check, Check::Features { test } if !table.exprs()[usize::from(test.0)].holds(&features));
        table.for_each_rule(|rule| {
            enabled[rule.id().index()] &= list.is_empty() || !rule.checks.iter().any(is_off)
        });
        Ok(())
    }
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let (table, meanings) = self.rules.load(&self.source, console)?;
        let sources = table.sources().map_err(Message::error)?;
        let mut enabled =
            enabled_rules(self.only.as_deref(), &self.disable, &table, sources.as_ref())?;
        self.keep_to_subtarget(&table, &mut enabled)?;
        let mut output = Output::create(self.output.as_deref(), Content::Text, console)?;
        let mut report = Output::optional(self.report.as_deref(), Content::Json, console)?;
        let mut stats = Output::optional(self.stats.as_deref(), Content::Json, console)?;
        let solver =
            self.solver.as_ref().map_or_else(Solver::find, Solver::named).map_err(failure)?;
        let prover = Prover::new(solver)
            .time_limit(self.timeout)
            .meanings(meanings)
            .all_types(self.all_types)
            .jobs(self.jobs.into());

        let bar =
            if console.shows_progress { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let style =
            ProgressStyle::with_template("{elapsed} {bar:30} {pos} of {len} variants of rules");
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let (mut proofs, mut written) = (Vec::new(), Ok(()));
        let (mut queries, mut solver_time) = (0, Duration::ZERO);
        let hooks: Box<dyn Bind> = match table.kind() {
            TableKind::Select => Box::new(tool.select_hooks(table.target())),
            _ => Box::new(tool.combine_helpers()),
        };
        let proved = prover.each(&table, &*hooks, &|rule| enabled[rule.index()], &mut |progress| {
            match progress {
                Progress::Variants { done, total } => bar.update(|state| {
                    state.set_len(total as u64);
                    state.set_pos(done as u64);
                }),
                Progress::Asked(asked) => {
                    (queries, solver_time) = (queries + 1, solver_time + asked.time);
                    if self.trace {
                        bar.suspend(|| console.print_error_text(&trace(&asked, sources.as_ref())));
                    }
                }
                Progress::Rule(proof) => {
                    let write = || {
                        output.write_with(console, |out| {
                            writeln!(out, "{proof}").and_then(|()| out.flush())
                        })
                    };
                    written = bar.suspend(write);
                    proofs.push(*proof);
                }
                _ => {}
            }
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        bar.finish_and_clear();
        written?;
        proved.map_err(failure)?;

        let skipped = sources.iter().flat_map(|it| &it.skipped).filter(|_| self.only.is_none());
        for proof in skipped.map(Proof::of_skipped) {
            output.write(console, format!("{proof}\n"))?;
            proofs.push(proof);
        }
        let count = |verdict| proofs.iter().filter(|proof| proof.verdict == verdict).count();
        let verdicts = [Verdict::Proved, Verdict::Wrong, Verdict::Timeout, Verdict::Unsupported];
        let counts = verdicts.map(|verdict| format!("{} {verdict}", count(verdict))).join(", ");
        output.write(console, format!("\n{}: {counts}\n", plural(proofs.len(), "rule")))?;
        if let Some(report) = &mut report {
            let entries =
                Vec::from_iter(proofs.iter().map(|proof| format!("\n    {}", entry(proof))));
            report.write(console, format!("{{\n  \"rules\": [{}\n  ]\n}}\n", entries.join(",")))?;
        }
        if let Some(stats) = &mut stats {
            let mut all = json!({ "rules": proofs.len(), "queries": queries, "solver_seconds": solver_time.as_secs_f64() });
            verdicts
                .into_iter()
                .for_each(|verdict| all[verdict.to_string()] = count(verdict).into());
            stats.write(console, format!("{all:#}\n"))?;
        }
        let files =
            self.counterexamples.as_deref().map(|it| write_counterexamples(it, &proofs, console));
        let files = files.transpose()?.into_iter().flatten();
        Output::commit([output].into_iter().chain(report).chain(stats).chain(files), console)?;
        match (count(Verdict::Wrong), proofs.len() - count(Verdict::Proved)) {
            (wrong @ 1.., _) => {
                Err(Message::error(format!("found a fault in {}", plural(wrong, "rule"))).into())
            }
            (_, open @ 1..) if self.strict => {
                Err(Message::error(format!("could not prove {}", plural(open, "rule"))).into())
            }
            _ => Ok(()),
        }
    }
}

fn write_counterexamples(
    folder: &Path,
    proofs: &[Proof],
    console: &mut Console<'_>,
) -> Outcome<Vec<Output>> {
    fs::create_dir_all(folder).map_err(|error| Failure::io("create", folder, error))?;
    let write = |(proof, counterexample): (&Proof, &Counterexample)| {
        let name = proof.name.replace(|it: char| !it.is_alphanumeric(), "_");
        let mut file = Output::create(Some(&folder.join(name + ".mir")), Content::Mir, console)?;
        file.write(console, counterexample.to_string()).map(|()| file)
    };
    proofs
        .iter()
        .filter_map(|proof| Some((proof, proof.counterexample.as_ref()?)))
        .map(write)
        .collect()
}

fn trace(Asked { rule, text, answer, time, .. }: &Asked, sources: Option<&Sources>) -> String {
    let name = OneLine(sources.and_then(|it| it.rule(*rule)).map_or("", |source| &source.name));
    format!(
        "; {name}, variant {}: {answer} after {:.2} s\n{text}(check-sat)\n(reset)\n",
        rule.0,
        time.as_secs_f64()
    )
}

fn failure(error: Error) -> Message {
    match error {
        Error::NoSolver => Message::error(error)
            .help("--solver names one elsewhere, and `gisel check` tests rules without one"),
        _ => Message::error(error),
    }
}

fn entry(proof: &Proof) -> Value {
    let texts = |typings: &[Vec<Type>]| Vec::from_iter(typings.iter().map(|it| typing_text(it)));
    json!({
        "name": proof.name,
        "source": proof.location.to_string(),
        "verdict": proof.verdict.to_string(),
        "widths": proof.proved_widths(),
        "types": texts(&proof.proved),
        "timed_out": texts(&proof.timed_out),
        "reason": proof.reason,
        "counterexample": proof.counterexample.as_ref().map(|it| json!({
            "mir": it.to_string(),
            "inputs": it.options.join(" "),
        })),
    })
}

/// The names of the rules that the report at `path` calls proved.
pub(super) fn read_proved(path: &Path, console: &mut Console<'_>) -> Outcome<BTreeSet<String>> {
    let report: Value =
        serde_json::from_slice(&console.read(path, MAX_REPORT_BYTES)?).unwrap_or_default();
    let rules =
        report["rules"].as_array().filter(|all| all.iter().all(|it| it["verdict"].is_string()));
    let rules = rules.ok_or_else(|| {
        Message::error(format!("{} is no report of `gisel prove`", input_name(path)))
    })?;
    let proved = rules.iter().filter(|rule| rule["verdict"] == Verdict::Proved.to_string());
    Ok(proved.filter_map(|rule| Some(rule["name"].as_str()?.into())).collect())
}
