//! `gisel combine`.

use crate::cli::input::{Links, MirFile, RecentLinks, TargetArgs, bundled_table};
use crate::cli::message::{Message, Outcome};
use crate::cli::pipeline::{Log, Pass, PassArgs};
use crate::cli::source::expect_kind;
use crate::cli::{CommandLine, Console};
use gisel_bytecode::Sources;
use gisel_combine::{
    CombineError, CombineStats, Combiner, Helpers, Lowering, Machine, Observer, Rejection, Scratch,
    Stage,
};
use gisel_mir::Function;
use gisel_vm::{Features, Inst, RuleId, Table, TableKind};
use serde_json::Value;
use std::fmt::{self, Write};
use std::path::PathBuf;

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
    /// After legalization, rules may make only what the target calls legal [default: pre-legalize]
    #[arg(long)]
    stage: Option<StageName>,
    /// Use only these rules; `*` stands for any text
    #[arg(long, value_name = "R,…", value_delimiter = ',')]
    only: Option<Vec<String>>,
    /// Do not use these rules
    #[arg(long, value_name = "R,…", value_delimiter = ',')]
    disable: Vec<String>,
    /// The GICombiner, group or rule to use, when --table is a .td [default: its one GICombiner]
    #[arg(long, value_name = "NAME", requires = "table")]
    combiner: Option<String>,
    /// Show each rule that fires; at level 2 also those that are turned down, and each opcode
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_value_t = 0,
          default_missing_value = "1", hide_default_value = true,
          value_parser = clap::value_parser!(u8).range(..=2))]
    trace: u8,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum StageName {
    PreLegalize,
    PostLegalize,
}

impl Combine {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let file = self.target.open(&self.input, console)?;
        let table = match &self.target.table {
            Some(path) => {
                let combiner = self.combiner.as_deref().unwrap_or_default();
                let table = self.target.source.load(path, Some(combiner), console)?;
                expect_kind(&table, TableKind::Combine, path)?;
                table
            }
            None => crate::bundled::combine_table().map_err(Message::error)?,
        };
        let describer = self.describer(&table, &file)?;
        let sources = table.sources().map_err(Message::error)?;
        let pass = Combining {
            options: &self,
            tool,
            file: file.name.clone(),
            enabled: self.enabled(&table, sources.as_ref())?,
            sources: sources.unwrap_or_default(),
            table: &table,
            links: self.target.links(describer.target())?,
        };
        self.pass.run(&pass, file, describer.target(), console)
    }

    /// The table that describes the target: the bundled one, unless the rules bring their own.
    fn describer(&self, rules: &Table, file: &MirFile<'_>) -> Outcome<Table> {
        let bundled = match self.target.bundled_target(file) {
            Err(_) if self.target.table.is_some() && self.target.target.is_none() => {
                return Ok(rules.clone());
            }
            found => bundled_table(found?)?,
        };
        let machine = Machine::new(bundled.target(), &Features::new());
        let fits = Combiner::new(rules, machine, Helpers::new()).is_ok();
        Ok(if fits && rules.target().description().legal.is_empty() {
            bundled
        } else {
            rules.clone()
        })
    }

    /// For each rule, whether `--only` and `--disable` leave it on.
    fn enabled(&self, table: &Table, sources: Option<&Sources>) -> Outcome<Vec<bool>> {
        let mut enabled = vec![self.only.is_none(); table.rule_count()];
        let only = self.only.iter().flatten().map(|pattern| ("--only", pattern, true));
        for (option, pattern, on) in
            only.chain(self.disable.iter().map(|it| ("--disable", it, false)))
        {
            let stripped = || Message::error(format!("{option}: the table has no names of rules"));
            let rules =
                &sources.ok_or_else(|| stripped().help("compile it without --strip"))?.rules;
            let named: Vec<_> =
                (0..rules.len()).filter(|&at| is_like(&rules[at].name, pattern)).collect();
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

/// A target of which only the byte order is known.
struct BigEndian;

impl Lowering for BigEndian {
    fn is_big_endian(&self) -> bool {
        true
    }
}

impl Pass for Combining<'_> {
    type Worker = Worker;
    type Stats = CombineStats;

    fn run(
        &self,
        worker: &mut Worker,
        function: &mut Function,
        log: &mut Log,
    ) -> Outcome<CombineStats> {
        let combiner = self
            .links
            .get(function, &mut worker.recent, |features| self.link(function, features))?;
        if function.is_legalized() && self.options.stage.is_none() {
            let text = format!("`{}` is legalized, and may not stay so", function.name());
            log.tell_once(
                "stage".into(),
                Message::warning(text).help("give --stage post-legalize"),
            );
        }
        let result = if self.options.trace == 0 {
            log.timed(|| combiner.combine(function, &mut worker.scratch))
        } else {
            let mut trace = Trace { pass: self, text: String::new() };
            let result =
                log.timed(|| combiner.combine_observed(function, &mut worker.scratch, &mut trace));
            if !trace.text.is_empty() {
                log.tell(Message::remark(format!("in `{}`:{}", function.name(), trace.text)));
            }
            result
        };
        for &rule in worker.scratch.passed_over() {
            if !worker.warned.contains(&rule) {
                worker.warned.push(rule);
                log.tell_once(self.describe(rule), self.passed_over(&combiner, rule, function));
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
    fn link(&self, function: &Function, features: &Features) -> Outcome<Combiner> {
        let target = function.target();
        let lowering = match function.module().is_big_endian() {
            true => Box::new(BigEndian),
            false => gisel_targets::lowering(target, features),
        };
        let stage = match self.options.stage {
            Some(StageName::PostLegalize) => Stage::PostLegalize,
            _ => Stage::PreLegalize,
        };
        let machine = Machine::new(target, features).lowering(lowering).stage(stage);
        let enabled = |rule: RuleId| self.enabled[rule.index()];
        let combiner =
            Combiner::with_rules(self.table, machine, self.tool.combine_helpers(), enabled);
        Ok(combiner.map_err(Message::error)?)
    }

    /// `NAME at FILE:LINE`, as far as the table knows.
    fn describe(&self, rule: RuleId) -> String {
        match self.sources.rule(rule) {
            Some(source) => format!("`{}` at {}", source.name, source.location),
            None => format!("rule {}", rule.0),
        }
    }

    fn failure(&self, function: &Function, error: &CombineError) -> Message {
        let message = Message::error(format!("{}: in `{}`: {error}", self.file, function.name()));
        let CombineError::Cycle { rules, .. } = error else { return message };
        let mut rules: Vec<_> = rules.iter().map(|&rule| self.describe(rule)).collect();
        rules.sort();
        rules.dedup();
        let message =
            rules.iter().fold(message, |it, rule| it.note(format!("{rule} keeps firing")));
        message.help("--disable turns a rule off, and --trace shows what each does")
    }

    fn passed_over(&self, combiner: &Combiner, rule: RuleId, function: &Function) -> Message {
        let mut names = Vec::new();
        self.table.for_each_rule(|path| {
            let hooks = path.hooks().map(|hook| &self.table.hooks()[usize::from(hook.0)]);
            let unbound = hooks
                .filter(|&hook| path.id() == rule && combiner.unbound_hooks().any(|it| it == hook));
            names.extend(unbound.map(|hook| format!("`{}`", hook.name)));
        });
        let (rule, name) = (self.describe(rule), function.name());
        Message::warning(format!(
            "the rule {rule} might have fired in `{name}`, but is off for want of a helper"
        ))
        .note(format!("unbound: {}", names.join(", ")))
    }
}

/// The text of `--trace` for one function.
struct Trace<'a> {
    pass: &'a Combining<'a>,
    text: String,
}

impl Trace<'_> {
    fn line(&mut self, level: u8, line: fmt::Arguments<'_>) {
        if self.pass.options.trace >= level {
            let _ = write!(self.text, "\n{line}");
        }
    }

    fn insts(&mut self, mark: char, function: &Function, insts: &[Inst]) {
        for &inst in insts {
            self.line(1, format_args!("  {mark} {}", function.inst_text(inst)));
        }
    }
}

impl Observer<Function> for Trace<'_> {
    fn visiting(&mut self, function: &Function, inst: Inst) {
        self.line(
            2,
            format_args!("line {}: try {}", function.line(inst), function.inst_text(inst)),
        );
    }

    fn step(&mut self, _: &Function, opcode: &dyn fmt::Display) {
        self.line(2, format_args!("    {opcode}"));
    }

    fn rejected(&mut self, _: &Function, rule: RuleId, _: Inst, why: Rejection) {
        self.line(2, format_args!("  not {}: {why}", self.pass.describe(rule)));
    }

    fn firing(&mut self, function: &Function, rule: RuleId, insts: &[Inst]) {
        self.line(
            1,
            format_args!("line {}: {}", function.line(insts[0]), self.pass.describe(rule)),
        );
        self.insts('-', function, insts);
    }

    fn fired(&mut self, function: &Function, _: RuleId, insts: &[Inst]) {
        self.insts('+', function, insts);
    }

    fn dead(&mut self, function: &Function, inst: Inst) {
        self.line(
            1,
            format_args!("line {}: dead: {}", function.line(inst), function.inst_text(inst)),
        );
    }
}
