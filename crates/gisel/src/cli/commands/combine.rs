//! `gisel combine`.

use crate::cli::engine::{CombineArgs, TraceArgs, describer};
use crate::cli::input::{Links, RecentLinks, TargetArgs};
use crate::cli::message::{Message, Outcome};
use crate::cli::pipeline::{Log, Pass, PassArgs};
use crate::cli::{CommandLine, Console};
use gisel_bytecode::{RuleSource, Sources};
use gisel_check::{explain::names_rule, rule_title};
use gisel_combine::{CombineError, CombineStats, Combiner, Scratch};
use gisel_mir::Function;
use gisel_vm::{RuleId, Table};
use serde_json::Value;

use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  llc -global-isel -stop-after=irtranslator p.ll -o p.mir
  gisel combine p.mir -o combined.mir
  llc -global-isel -start-before=legalizer -no-stack-coloring combined.mir -o p.s

  gisel combine test.mir --target aarch64 --only 'mul_*,copy_prop' --trace
  gisel combine legal.mir --stage post-legalize --table my.td --combiner Mine";

/// Rewrite the generic instructions of a .mir file into fewer or cheaper ones
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Combine {
    /// Generic MIR; `-` for standard input
    #[arg(value_name = "IN.mir")]
    input: PathBuf,
    #[command(flatten)]
    pass: PassArgs,
    #[command(flatten)]
    rules: CombineArgs,
    /// Use only these rules; `*` stands for any text
    #[arg(long, value_name = "R,…", value_delimiter = ',')]
    only: Option<Vec<String>>,
    /// Do not use these rules
    #[arg(long, value_name = "R,…", value_delimiter = ',')]
    disable: Vec<String>,
    #[command(flatten)]
    trace: TraceArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Combine {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let file = self.target.open(&self.input, console)?;
        let table = self.rules.table(&self.target, console)?;
        let describer = describer(&self.target, &table, &file)?;
        let sources = table.sources().map_err(Message::error)?;
        let pass = Combining {
            options: &self,
            tool,
            file: file.name.clone(),
            enabled: enabled_rules(self.only.as_deref(), &self.disable, &table, sources.as_ref())?,
            sources: sources.unwrap_or_default(),
            table: &table,
            links: self.target.links(describer.target())?,
        };
        self.pass.run(&pass, file, describer.target(), console)
    }
}

/// For each rule, whether `--only` and `--disable` leave it on.
pub(super) fn enabled_rules(
    only: Option<&[String]>,
    disable: &[String],
    table: &Table,
    sources: Option<&Sources>,
) -> Outcome<Vec<bool>> {
    let mut enabled = vec![only.is_none(); table.rule_count()];
    let only = only.into_iter().flatten().map(|pattern| ("--only", pattern, true));
    for (option, pattern, on) in only.chain(disable.iter().map(|it| ("--disable", it, false))) {
        let stripped = || Message::error(format!("{option}: the table has no names of rules"));
        let rules = &sources.ok_or_else(|| stripped().help("compile it without --strip"))?.rules;
        let is_meant = |rule: &RuleSource| {
            let mut places = [&rule.location].into_iter().chain(&rule.instantiations);
            is_like(&rule.name, pattern)
                || names_rule(pattern, rule)
                || places.any(|at| Path::new(&*at.file).ends_with(pattern))
        };
        let named: Vec<_> = (0..rules.len()).filter(|&at| is_meant(&rules[at])).collect();
        if named.is_empty() {
            let message = Message::error(format!("{option}: no rule is named `{pattern}`"));
            let near = rules.iter().find(|rule| rule.name.contains(pattern.as_str()));
            let help = near.map_or("`gisel disasm` lists the rules".into(), |rule| {
                format!("there is `{}`; `*` stands for any text", rule.name)
            });
            return Err(message.help(help).wrong_call());
        }
        named.into_iter().for_each(|at| enabled[at] = on);
    }
    Ok(enabled)
}

/// Whether `name` is `pattern`, with any text for each `*`.
fn is_like(name: &str, pattern: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return name == pattern };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    let mut parts = middle.split('*');
    inner
        .and_then(|inner| parts.try_fold(inner, |left, part| Some(left.split_once(part)?.1)))
        .is_some()
}

struct Combining<'a> {
    options: &'a Combine,
    tool: &'a CommandLine,
    file: String,
    table: &'a Table,
    sources: Sources,
    enabled: Vec<bool>,
    links: Links<Combiner>,
}

#[derive(Default)]
struct Worker {
    scratch: Scratch,
    recent: RecentLinks<Combiner>,
    warned: Vec<RuleId>,
}

impl Pass for Combining<'_> {
    type Worker = Worker;
    type Stats = CombineStats;

    fn calls_users_code(&self) -> bool {
        !self.tool.helpers.is_empty()
    }

    fn run(
        &self,
        worker: &mut Worker,
        function: &mut Function,
        log: &mut Log,
    ) -> Outcome<CombineStats> {
        let combiner = self.links.get(function, &mut worker.recent, |features| {
            self.options
                .rules
                .link(self.table, self.tool, function, features, |rule| self.enabled[rule.index()])
        })?;
        if function.is_legalized() && self.options.rules.stage.is_none() {
            let text = format!("`{}` is legalized, and may not stay so", function.name());
            log.tell_once(
                "stage".into(),
                Message::warning(text).help("give --stage post-legalize"),
            );
        }
        let mut trace = self.options.trace.start(|| &self.sources);
        let result = log.timed(|| match &mut trace {
            Some(trace) => combiner.combine_observed(function, &mut worker.scratch, trace),
            None => combiner.combine(function, &mut worker.scratch),
        });
        TraceArgs::report(trace, function, log);
        for &rule in worker.scratch.passed_over() {
            if !worker.warned.contains(&rule) {
                worker.warned.push(rule);
                log.tell_once(
                    rule_title(&self.sources, rule),
                    self.passed_over(&combiner, rule, function),
                );
            }
        }
        Ok(result.map_err(|error| self.failure(function, &error))?)
    }

    fn figures(stats: &CombineStats) -> Vec<(&'static str, Value)> {
        vec![
            ("instructions_in", stats.instructions_in.into()),
            ("instructions_out", stats.instructions_out.into()),
            ("rules_fired", stats.rules_fired.into()),
            ("custom_actions", stats.custom_actions.into()),
        ]
    }
}

impl Combining<'_> {
    fn failure(&self, function: &Function, error: &CombineError) -> Message {
        let message = Message::error(format!("{}: in `{}`: {error}", self.file, function.name()));
        let CombineError::Cycle { rules, .. } = error else { return message };
        let mut rules: Vec<_> = rules.iter().map(|&rule| rule_title(&self.sources, rule)).collect();
        rules.sort();
        rules.dedup();
        let message =
            rules.iter().fold(message, |it, rule| it.note(format!("{rule} keeps firing")));
        message.help("--disable turns a rule off, and --trace shows what each does")
    }

    fn passed_over(&self, combiner: &Combiner, rule: RuleId, function: &Function) -> Message {
        let mut missing = Vec::new();
        self.table.for_each_rule(|path| {
            let hooks = path.hooks().map(|hook| &self.table.hooks()[usize::from(hook.0)]);
            let unbound = hooks
                .filter(|&hook| path.id() == rule && combiner.unbound_hooks().any(|it| it == hook));
            missing.extend(unbound);
        });
        let (rule, name) = (rule_title(&self.sources, rule), function.name());
        Message::warning(format!(
            "the rule {rule} might have fired in `{name}`, but is off for want of a helper"
        ))
        .unbound(&missing, &self.sources)
    }
}
