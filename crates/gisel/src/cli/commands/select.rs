//! `gisel select`.

use crate::cli::engine::TraceArgs;
use crate::cli::input::{Links, RecentLinks, TargetArgs};
use crate::cli::message::{Message, Outcome};
use crate::cli::pipeline::{Log, Pass, PassArgs};
use crate::cli::{CommandLine, Console, SelectHooks};
use crate::explain::{Explainer, Question};
use gisel_bytecode::Sources;
use gisel_mir::Function;
use gisel_vm::{
    Inst, Ir, Operand, RuleId, Scratch, SelectError, SelectErrorKind, SelectStats, Selector, Table,
};
use rustc_hash::FxHashSet;
use serde_json::Value;
use std::{ops::AddAssign, path::PathBuf, sync::OnceLock};

const EXAMPLES: &str = "\
Examples:
  llc -global-isel -stop-before=instruction-select p.ll -o p.mir
  gisel select p.mir -o selected.mir
  llc -global-isel -start-after=instruction-select -no-stack-coloring selected.mir -o p.s

  gisel select test.mir --target riscv64 --features +zba,+zbb
  gisel select p.mir --table RISCVGISel.td -I llvm/include -I llvm/lib/Target/RISCV --partial";

/// Turn the generic instructions of a .mir file into the target's
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Select {
    /// MIR that is legalized and has register banks; `-` for standard input
    #[arg(value_name = "IN.mir")]
    input: PathBuf,
    #[command(flatten)]
    pass: PassArgs,
    /// Leave an instruction that no rule takes generic, for llc to finish
    #[arg(long)]
    partial: bool,
    /// Mark a function that cannot be selected `failedISel: true`, warn, and go on
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    trace: TraceArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Select {
    pub(super) fn run(self, tool: &CommandLine, console: &mut Console<'_>) -> Outcome {
        let file = self.target.open(&self.input, console)?;
        let table = self.target.select_table(&file, console)?;
        let pass = Selection {
            options: &self,
            tool,
            failures: Failures::new(&file.name, &table),
            table: &table,
            links: self.target.links(table.target())?,
            hooks_by_rule: OnceLock::new(),
            explainer: OnceLock::new(),
        };
        self.pass.run(&pass, file, table.target(), console)?;
        console.discard(pass);
        console.discard(table);
        Ok(())
    }
}

struct Selection<'a> {
    options: &'a Select,
    tool: &'a CommandLine,
    failures: Failures<'a>,
    table: &'a Table,
    links: Links<Selector<SelectHooks>>,
    /// These are worked out for the first message that needs them.
    explainer: OnceLock<Option<Explainer>>,
    hooks_by_rule: OnceLock<Vec<Vec<usize>>>,
}

#[derive(Default)]
struct Worker {
    scratch: Scratch,
    recent: RecentLinks<Selector<SelectHooks>>,
    warned: FxHashSet<RuleId>,
}

#[derive(Default)]
struct Stats {
    selection: SelectStats,
    failed: u64,
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Stats) {
        self.selection += other.selection;
        self.failed += other.failed;
    }
}

impl Pass for Selection<'_> {
    type Worker = Worker;
    type Stats = Stats;

    fn verify(&self, function: &Function) -> Result<(), gisel_mir::Error> {
        function.verify_banks()
    }

    fn calls_users_code(&self) -> bool {
        !self.tool.hooks.is_empty()
    }

    fn run(&self, worker: &mut Worker, function: &mut Function, log: &mut Log) -> Outcome<Stats> {
        let selector = self.links.get(function, &mut worker.recent, |features| {
            let selector =
                Selector::new(self.table, features, self.tool.select_hooks(self.table.target()));
            Outcome::Ok(
                selector
                    .map_err(Message::error)?
                    .partial(self.options.partial)
                    .leaving_folds(gisel_targets::llc_folds),
            )
        })?;
        let mut help =
            "--partial leaves such an instruction for llc, and --keep-going its whole function";
        let message = match function.unknown_generic().filter(|_| !self.options.partial) {
            Some(inst) => self.failures.unknown_opcode(function, inst),
            None => {
                if self.options.partial {
                    function.expect_reselection();
                }
                let mut trace = self.options.trace.start(|| self.failures.sources());
                let result = log.timed(|| match &mut trace {
                    Some(trace) => selector.select_observed(function, &mut worker.scratch, trace),
                    None => selector.select(function, &mut worker.scratch),
                });
                TraceArgs::report(trace, function, log);
                for &(rule, inst) in worker.scratch.passed_over() {
                    if worker.warned.insert(rule) {
                        let message = self
                            .passed_over(&selector, rule)
                            .at(&self.failures.file, function.place(inst));
                        log.tell_once(self.failures.describe(rule), message);
                    }
                }
                match result {
                    Ok(mut selection) => {
                        if self.options.partial {
                            function.allow_reselection();
                            // Some casts and constants were made generic again, for llc.
                            let is_generic = |&inst: &Inst| {
                                function.opcode_name(function.opcode(inst)).starts_with("G_")
                            };
                            selection.left_generic =
                                function.insts().filter(is_generic).count() as u64;
                        }
                        return Ok(Stats { selection, failed: 0 });
                    }
                    Err(error) => {
                        if let SelectErrorKind::Unsupported(_) = error.kind {
                            help = "--keep-going leaves such a function for llc's SelectionDAG";
                        }
                        match self.failures.of(function, &error) {
                            message if error.kind == SelectErrorKind::NoRule => {
                                self.with_best_miss(message, &selector, function, error.inst)
                            }
                            message => message,
                        }
                    }
                }
            }
        };
        if !self.options.keep_going {
            return Err(message.help(help).into());
        }
        log.tell(message.into_warning().note("the function is marked `failedISel: true`"));
        function.mark_failed();
        Ok(Stats { selection: SelectStats::default(), failed: 1 })
    }

    fn figures(Stats { selection, failed }: &Stats) -> Vec<(&'static str, Value)> {
        vec![
            ("instructions_in", selection.instructions_in.into()),
            ("instructions_out", selection.instructions_out.into()),
            ("rules_fired", selection.rules_fired.into()),
            ("custom_actions", selection.custom_actions.into()),
            ("left_generic", selection.left_generic.into()),
            ("functions_failed", (*failed).into()),
        ]
    }
}

/// The intrinsic that `inst` calls, as `intrinsic(@NAME)`.
fn intrinsic(function: &Function, inst: Inst) -> Option<String> {
    let id = function.operands(inst).find(|operand| matches!(operand, Operand::Intrinsic(_)))?;
    Some(function.operand_text(id))
}

/// The opcode of `inst`, and its intrinsic if it has one.
fn operation(function: &Function, inst: Inst) -> String {
    let opcode = function.opcode_name(function.opcode(inst));
    intrinsic(function, inst).map_or_else(|| opcode.into(), |called| format!("{opcode} {called}"))
}

impl Selection<'_> {
    /// Adds the nearest miss at `inst`, which takes selecting the function again.
    fn with_best_miss(
        &self,
        message: Message,
        selector: &Selector<SelectHooks>,
        function: &Function,
        inst: Inst,
    ) -> Message {
        let (mut again, line) = (function.clone(), function.line(inst));
        let explainer = self.explainer.get_or_init(|| Explainer::new(self.table).ok());
        let Some(explainer) = explainer.as_ref().filter(|_| again.read_body().is_ok()) else {
            return message;
        };
        let answers = explainer.selection(selector, &mut again, &Question::new().misses(1));
        let message = match answers
            .iter()
            .find(|answer| answer.inst == inst)
            .and_then(|answer| answer.rules.first())
        {
            Some(miss) => message.note(format!(
                "the nearest rule is `{}` at {}: {}",
                miss.name,
                miss.location,
                miss.reasons.join("; and ")
            )),
            None if intrinsic(function, inst).is_some() => {
                message.note("the table has no rule for this intrinsic")
            }
            None => message.note("the table has no rule for this opcode"),
        };
        message.help(format!("`gisel explain --line {line}` shows how each rule fares"))
    }

    fn passed_over(&self, selector: &Selector<SelectHooks>, rule: RuleId) -> Message {
        let by_rule = self.hooks_by_rule.get_or_init(|| {
            let mut all = Vec::new();
            self.table
                .for_each_rule(|path| all.push(path.hooks().map(|hook| hook.0 as usize).collect()));
            all
        });
        let needed =
            |hook: &&_| by_rule[rule.index()].iter().any(|&at| self.table.hooks()[at] == **hook);
        let hooks: Vec<_> = selector.unbound_hooks().filter(needed).collect();
        let rule = self.failures.describe(rule);
        Message::warning(format!("{rule} might have won here, but is off for want of a hook"))
            .unbound(&hooks, self.failures.sources())
    }
}

/// The words for what selection has refused.
pub(super) struct Failures<'a> {
    pub(super) file: String,
    table: &'a Table,
    sources: OnceLock<Sources>,
}

impl<'a> Failures<'a> {
    pub(super) fn new(file: &str, table: &'a Table) -> Failures<'a> {
        Failures { file: file.into(), table, sources: OnceLock::new() }
    }

    pub(super) fn unknown_opcode(&self, function: &Function, inst: Inst) -> Message {
        self.no_rule(function, inst).note("the table does not know this opcode")
    }

    fn no_rule(&self, function: &Function, inst: Inst) -> Message {
        let (opcode, name) = (operation(function, inst), function.name());
        Message::error(format!("cannot select {opcode} in `{name}`: no rule takes it"))
            .at(&self.file, function.place(inst))
    }

    pub(super) fn of(&self, function: &Function, error: &SelectError) -> Message {
        let (opcode, name) = (operation(function, error.inst), function.name());
        let cause = match &error.kind {
            SelectErrorKind::NoRule => return self.no_rule(function, error.inst),
            SelectErrorKind::Unsupported(reason) => {
                let message = Message::error(format!("cannot select `{name}`: {reason}"));
                return message.at(&self.file, function.place(error.inst));
            }
            SelectErrorKind::Refused(_, reason) => reason.to_string(),
            SelectErrorKind::NoClass(reg) => {
                let (ty, reg) = (function.ty(*reg), function.operand_text((*reg).into()));
                format!("the target has no register class for the bank and type of {reg}({ty})")
            }
            _ => error.to_string(),
        };
        let message = Message::error(format!("cannot select {opcode} in `{name}`: {cause}"));
        let message = message.at(&self.file, function.place(error.inst));
        match error.kind {
            SelectErrorKind::Refused(rule, _) => {
                message.note(format!("it matched {}", self.describe(rule)))
            }
            _ => message,
        }
    }

    /// `the rule NAME at FILE:LINE`, as far as the table knows.
    fn describe(&self, rule: RuleId) -> String {
        let title = gisel_check::rule_title(self.sources(), rule);
        if title.starts_with('`') { format!("the rule {title}") } else { title }
    }

    pub(super) fn sources(&self) -> &Sources {
        self.sources.get_or_init(|| self.table.sources().ok().flatten().unwrap_or_default())
    }
}
