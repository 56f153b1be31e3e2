//! The selector or the combiner that a command line asks for.

use super::input::{Links, MirFile, RecentLinks, TargetArgs, bundled_table};
use super::message::{Message, Outcome};
use super::source::is_td;
use super::{CommandLine, Console, SelectHooks};
use gisel_combine::{Combiner, Helpers, Lowering, Machine, Stage};
use gisel_mir::Function;
use gisel_vm::{Features, RuleId, Selector, Table, TableKind};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum StageName {
    PreLegalize,
    PostLegalize,
}

/// Which combine rules to use, and when.
#[derive(clap::Args)]
pub(crate) struct CombineArgs {
    /// After legalization, rules may make only what the target calls legal [default: pre-legalize]
    #[arg(long)]
    pub(crate) stage: Option<StageName>,
    /// The GICombiner, group or rule to use, when --table is a .td [default: its one GICombiner]
    #[arg(long, value_name = "NAME", requires = "table")]
    combiner: Option<String>,
}

/// A target of which only the byte order is known.
struct BigEndian;

impl Lowering for BigEndian {
    fn is_big_endian(&self) -> bool {
        true
    }
}

impl CombineArgs {
    pub(crate) fn table(&self, target: &TargetArgs, console: &mut Console<'_>) -> Outcome<Table> {
        target.source.load_combines(target.table.as_deref(), self.combiner.as_deref(), console)
    }

    pub(crate) fn link(
        &self,
        table: &Table,
        tool: &CommandLine,
        function: &Function,
        features: &Features,
        enabled: impl Fn(RuleId) -> bool,
    ) -> Outcome<Combiner> {
        let target = function.target();
        let lowering = match function.module().is_big_endian() {
            true => Box::new(BigEndian),
            false => gisel_targets::lowering(target, features),
        };
        let stage = match self.stage {
            Some(StageName::PostLegalize) => Stage::PostLegalize,
            _ => Stage::PreLegalize,
        };
        let machine = Machine::new(target, features).lowering(lowering).stage(stage);
        Ok(Combiner::with_rules(table, machine, tool.combine_helpers(), enabled)
            .map_err(Message::error)?)
    }
}

/// The table that describes the target to combine rules: the bundled one, unless they bring their own.
pub(crate) fn describer(target: &TargetArgs, rules: &Table, file: &MirFile<'_>) -> Outcome<Table> {
    let bundled = match target.bundled_target(file) {
        Err(_) if target.table.is_some() && target.target.is_none() => return Ok(rules.clone()),
        found => bundled_table(found?)?,
    };
    let machine = Machine::new(bundled.target(), &Features::new());
    let fits = Combiner::new(rules, machine, Helpers::new()).is_ok();
    Ok(if fits && rules.target().description().legal.is_empty() { bundled } else { rules.clone() })
}

/// For a command that looks at either kind of rule.
#[derive(clap::Args)]
pub(crate) struct EngineArgs {
    /// Use combine rules, not selection rules; a .gmt says which it has by itself
    #[arg(long)]
    combine: bool,
    #[command(flatten)]
    rules: CombineArgs,
    #[command(flatten)]
    pub(crate) target: TargetArgs,
}

/// A table, linked for one function.
#[expect(clippy::large_enum_variant, reason = "there is one for each set of features")]
pub(crate) enum Engine {
    /// It is partial, so that it goes on past an instruction that it cannot select.
    Selector(Selector<SelectHooks>),
    Combiner(Combiner),
}

impl Engine {
    /// Runs the pass on a function of the file `name`, and gives how many instructions no rule selects.
    pub(crate) fn run_observed(
        &self,
        function: &mut Function,
        name: &str,
        scratch: &mut (gisel_vm::Scratch, gisel_combine::Scratch),
        observer: &mut (impl gisel_vm::Observer<Function> + gisel_combine::Observer<Function>),
    ) -> Outcome<u64> {
        Ok(match self {
            Engine::Selector(selector) => selector
                .select_observed(function, &mut scratch.0, observer)
                .map(|stats| stats.left_generic)
                .map_err(|error| Message::error(&error).at(name, function.place(error.inst))),
            Engine::Combiner(combiner) => {
                combiner.combine_observed(function, &mut scratch.1, observer).map(|_| 0).map_err(
                    |error| Message::error(format!("{name}: in `{}`: {error}", function.name())),
                )
            }
        }?)
    }
}

impl EngineArgs {
    fn combines(&self) -> bool {
        self.combine || self.rules.stage.is_some() || self.rules.combiner.is_some()
    }

    /// The table in `path`, which is read as `--table` would be.
    pub(crate) fn load(&self, path: &Path, console: &mut Console<'_>) -> Outcome<Table> {
        match self.combines() {
            true => self.target.source.load_combines(
                Some(path),
                self.rules.combiner.as_deref(),
                console,
            ),
            false => self.target.source.load(path, None, console),
        }
    }

    pub(crate) fn table(&self, file: &MirFile<'_>, console: &mut Console<'_>) -> Outcome<Table> {
        if self.combines() {
            return self.rules.table(&self.target, console);
        }
        match self.target.table.as_ref().filter(|path| !is_td(path)) {
            Some(path) => self.target.source.load(path, None, console),
            None => self.target.select_table(file, console),
        }
    }

    /// Reads and verifies each function of `file` that is still generic, and links `table` for it.
    pub(crate) fn for_each_function(
        &self,
        table: &Table,
        tool: &CommandLine,
        file: MirFile<'_>,
        each: impl FnMut(&Engine, &mut Function) -> Outcome,
    ) -> Outcome {
        // A rule that is off for its features is explained too, so all are completed.
        let (selects, table) = (table.kind() == TableKind::Select, &tool.completed(table));
        let describer =
            if selects { table.clone() } else { describer(&self.target, table, &file)? };
        if selects {
            self.target.expect_same_target(table, &file)?;
        }
        let link = |function: &Function, features: &Features| {
            if !selects {
                return self
                    .rules
                    .link(table, tool, function, features, |_| true)
                    .map(Engine::Combiner);
            }
            let selector = Selector::new(table, features, tool.select_hooks(table.target()));
            Ok(Engine::Selector(
                selector.map_err(Message::error)?.partial(true).admitting_all(true),
            ))
        };
        each_function(&self.target, &describer, file, link, each)
    }
}

/// Reads and verifies each function of `file` that is still generic, as one for the target of
/// `describer`, and gives it to `each` with what `link` makes for its features.
pub(crate) fn each_function<T>(
    target: &TargetArgs,
    describer: &Table,
    file: MirFile<'_>,
    link: impl Fn(&Function, &Features) -> Outcome<T>,
    mut each: impl FnMut(&T, &mut Function) -> Outcome,
) -> Outcome {
    let (links, mut recent): (Links<T>, _) =
        (target.links(describer.target())?, RecentLinks::default());
    let mut function = Function::new(describer.target().clone());
    let refuse = |error| Message::of_mir(&file.name, &error);
    for document in file.reader {
        document.and_then(|document| function.read_header(document)).map_err(refuse)?;
        if function.is_failed() || function.is_selected() {
            continue;
        }
        function.read_body().and_then(|()| function.verify()).map_err(refuse)?;
        let linked = links.get(&function, &mut recent, |features| link(&function, features))?;
        each(&linked, &mut function)?;
    }
    Ok(())
}

/// `--trace`.
#[derive(clap::Args)]
pub(crate) struct TraceArgs {
    /// Show each rule that fires; at level 2 also those that are turned down, and each opcode
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_value_t = 0,
          default_missing_value = "1", hide_default_value = true,
          value_parser = clap::value_parser!(u8).range(..=2))]
    trace: u8,
}

impl TraceArgs {
    /// If a trace is wanted, whether it is to be detailed.
    pub(crate) fn detail(&self) -> Option<bool> {
        (self.trace != 0).then_some(self.trace > 1)
    }

    /// A trace for one function, if one is wanted.
    pub(crate) fn start<'a>(
        &self,
        sources: impl FnOnce() -> &'a gisel_bytecode::Sources,
    ) -> Option<crate::Trace<'a>> {
        self.detail().map(|is_detailed| crate::Trace::new(sources(), is_detailed))
    }

    pub(crate) fn report(
        trace: Option<crate::Trace<'_>>,
        function: &Function,
        log: &mut super::pipeline::Log,
    ) {
        if let Some(trace) = trace.filter(|trace| !trace.is_empty()) {
            log.tell(Message::remark(format!("in `{}`:\n{trace}", function.name())));
        }
    }
}
