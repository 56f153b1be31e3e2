//! The legalizer that a command line asks for.

use super::engine::{TraceArgs, each_function};
use super::input::{MirFile, NamedModule, TargetArgs};
use super::message::{Message, Outcome};
use super::{CommandLine, Console};
use crate::Tables;
use gisel_legalize::{Legalizer, RuleSet};
use gisel_mir::Function;
use gisel_vm::{Environment, Table};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum RuleSetName {
    /// Those that serve every target
    Expansions,
    /// The target's own
    Own,
}

/// For a command that can look at the rules of legalization.
#[derive(clap::Args)]
pub(crate) struct LegalizeArgs {
    /// Run the legalizer, and look at these of its rules; --table is then the target [default: expansions]
    #[arg(long, value_name = "RULES", num_args = 0..=1, require_equals = true,
          default_missing_value = "expansions", conflicts_with_all = ["combine", "stage", "combiner"])]
    legalize: Option<RuleSetName>,
    /// A .gmt or a .td of the target's own rules for legalization [default: none with --table]
    #[arg(long = "rules", value_name = "FILE", requires = "legalize")]
    own_rules: Option<PathBuf>,
}

/// For a command that runs all the stages of lowering.
#[derive(clap::Args)]
pub(crate) struct StageArgs {
    /// 0 leaves out the combiners, as the attribute `optnone` does
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "2"], default_value = "2")]
    level: String,
    /// A .gmt or a .td of the target's own rules for legalization [default: none with --table]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) trace: TraceArgs,
    #[command(flatten)]
    pub(crate) target: TargetArgs,
}

impl StageArgs {
    pub(crate) fn optimizes(&self) -> bool {
        self.level != "0"
    }

    /// The tables of the stages that are to run on `file`.
    pub(crate) fn tables(
        &self,
        file: &impl NamedModule,
        console: &mut Console<'_>,
    ) -> Outcome<Tables> {
        let mut tables = tables(&self.target, self.rules.as_deref(), file, console)?;
        tables.combine.take_if(|_| !self.optimizes());
        Ok(tables)
    }
}

/// The tables of a legalizer, and the one that is looked at.
pub(crate) struct Legalizing {
    tables: Tables,
    pub(crate) set: RuleSet,
    pub(crate) rules: Table,
}

/// The tables of the target that the options or the file name, with the `own` rules in that file.
pub(crate) fn tables(
    target: &TargetArgs,
    own: Option<&Path>,
    file: &impl NamedModule,
    console: &mut Console<'_>,
) -> Outcome<Tables> {
    let tables = match target.table {
        Some(_) => Tables::new(target.select_table(file, console)?),
        None => Tables::of(target.bundled_target(file)?),
    };
    let mut tables = tables.map_err(Message::error)?;
    if own.is_some() {
        tables.lowering = Some(target.source.load_combines(own, None, console)?);
    }
    Ok(tables)
}

/// Library calls are made in the function, which does not see the text of its module.
pub(crate) fn copy_abi(function: &mut Function) {
    if let Some(abi) = function.setting("module.target-abi").map(str::to_owned) {
        function.set_module_flag("target-abi", &abi);
    }
}

impl LegalizeArgs {
    /// `None` without `--legalize`.
    pub(crate) fn load(
        &self,
        target: &TargetArgs,
        file: &MirFile<'_>,
        console: &mut Console<'_>,
    ) -> Outcome<Option<Legalizing>> {
        let Some(name) = self.legalize else { return Ok(None) };
        let tables = tables(target, self.own_rules.as_deref(), file, console)?;
        let (set, rules) = match (name, &tables.lowering) {
            (RuleSetName::Expansions, _) => (RuleSet::Library, tables.expansions.clone()),
            (RuleSetName::Own, Some(own)) => (RuleSet::Target, own.clone()),
            (RuleSetName::Own, None) => {
                return Err(
                    Message::error("--legalize=own needs --rules with --table").wrong_call()
                );
            }
        };
        Ok(Some(Legalizing { tables, set, rules }))
    }
}

impl Legalizing {
    /// Reads and verifies each function of `file` that is still generic, and links a legalizer for it.
    pub(crate) fn for_each_function(
        &self,
        target: &TargetArgs,
        tool: &CommandLine,
        file: MirFile<'_>,
        mut each: impl FnMut(&Legalizer, &mut Function) -> Outcome,
    ) -> Outcome {
        let link = |_: &Function, features: &_| {
            Ok(self.tables.legalizer(features, tool.combine_helpers()).map_err(Message::error)?)
        };
        each_function(target, &self.tables.select, file, link, |legalizer, function| {
            copy_abi(function);
            each(legalizer, function)
        })
    }
}
