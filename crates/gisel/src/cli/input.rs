//! A `.mir` file named on the command line, and the table and features that go with it.

use super::console::{Console, Input, input_name};
use super::llc::LlcArgs;
use super::message::{Message, Outcome};
use super::source::{SourceArgs, expect_kind};
use crate::BundledTarget;
pub(crate) use crate::links::{Links, RecentLinks};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use gisel_mir::{Dialect, Function, Module, Place, Reader};
use gisel_targets::subtarget;
use gisel_vm::{Features, Refusal, Table, TableKind, Target};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// An open `.mir` file, read as far as its first function.
pub(crate) struct MirFile<'a> {
    /// What messages call it.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) reader: Reader<Input<'a>>,
}

impl<'a> MirFile<'a> {
    pub(crate) fn open(path: &Path, console: &mut Console<'a>) -> Outcome<MirFile<'a>> {
        MirFile::of(path, console.open(path)?)
    }

    pub(crate) fn of(path: &Path, input: Input<'a>) -> Outcome<MirFile<'a>> {
        let name = input_name(path);
        let reader = Reader::new(input).map_err(|error| Message::of_mir(&name, &error))?;
        Ok(MirFile { name, path: path.into(), reader })
    }

    pub(crate) fn module(&self) -> &Module {
        self.reader.module()
    }
}

/// A file with a module of LLVM IR, which may say what target it is for.
pub(crate) trait NamedModule {
    /// What messages call it.
    fn name(&self) -> &str;

    fn triple(&self) -> Option<&str>;

    fn triple_place(&self) -> Option<Place>;

    /// An error that points at the file's target triple.
    fn about_triple(&self, text: String) -> Message {
        let place = self.triple_place();
        place
            .into_iter()
            .fold(Message::error(text), |message, place| message.at(self.name(), place))
    }
}

impl NamedModule for MirFile<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn triple(&self) -> Option<&str> {
        self.module().triple()
    }

    fn triple_place(&self) -> Option<Place> {
        self.module().triple_place().cloned()
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum RelocationModel {
    Static,
    Pic,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DialectName {
    /// LLVM 19 to 22
    Llvm22,
    /// LLVM after 22
    Llvm23,
}

/// What to compile for.
#[derive(clap::Args)]
pub(crate) struct TargetArgs {
    /// The target, by its name or a triple [default: that of the file's IR module]
    #[arg(long, value_name = "T", value_parser = target_parser())]
    pub(crate) target: Option<BundledTarget>,
    /// A .gmt or a .td to use in place of the bundled table
    #[arg(long, value_name = "FILE")]
    pub(crate) table: Option<PathBuf>,
    /// Features to turn on or off, after those that each function names
    #[arg(long, value_name = "+a,-b", allow_hyphen_values = true)]
    features: Vec<String>,
    /// How code reaches addresses [default: as the file's IR module says]
    #[arg(long, value_name = "MODEL")]
    relocation_model: Option<RelocationModel>,
    /// Which LLVM's MIR the file is [default: as it shows, or else llvm22]
    #[arg(long, value_name = "D")]
    dialect: Option<DialectName>,
    #[command(flatten)]
    llc: LlcArgs,
    #[command(flatten)]
    pub(crate) source: SourceArgs,
}

/// Reads `--target`. A derived parser would make clap a part of [`BundledTarget`]'s public face.
pub(crate) fn target_parser() -> impl TypedValueParser<Value = BundledTarget> {
    TargetParser
}

/// Takes a target's name or a triple, and offers the names.
#[derive(Clone)]
struct TargetParser;

impl TypedValueParser for TargetParser {
    type Value = BundledTarget;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<BundledTarget, clap::Error> {
        if value.to_str().and_then(BundledTarget::of_triple).is_none() {
            // This one fails, with the names and the nearest of them.
            PossibleValuesParser::new(target_names()).parse_ref(command, arg, value)?;
        }
        let covered = |triple: &str| {
            gisel_targets::check_system(triple)?;
            BundledTarget::of_triple(triple).ok_or(Refusal::from("no such target is bundled"))
        };
        covered.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(target_names().into_iter()))
    }
}

fn target_names() -> Vec<PossibleValue> {
    BundledTarget::ALL.iter().map(|it| PossibleValue::new(it.name()).help(it.about())).collect()
}

/// The names of the bundled targets, with `word` before the last.
fn listed_targets(word: &str) -> String {
    let names: Vec<_> = BundledTarget::ALL.iter().map(|it| it.name()).collect();
    let (others, last) = names.split_at(names.len() - 1);
    format!("{} {word} {}", others.join(", "), last[0])
}

pub(crate) fn bundled_table(target: BundledTarget) -> Outcome<Table> {
    let broken =
        |error| Message::error(format!("the bundled table for {target} does not load: {error}"));
    Ok(target.table().map_err(broken)?)
}

impl TargetArgs {
    pub(crate) fn open<'a>(&self, path: &Path, console: &mut Console<'a>) -> Outcome<MirFile<'a>> {
        self.adjust(MirFile::open(path, console)?)
    }

    /// Applies the options to a file that has just been opened.
    pub(crate) fn adjust<'a>(&self, mut file: MirFile<'a>) -> Outcome<MirFile<'a>> {
        if let Some(triple) = &self.llc.mtriple {
            file.reader.set_triple(triple);
        }
        if let Some(model) = self.llc.code_model {
            file.reader.set_module_flag("Code Model", Some(&(model as u8).to_string()));
        }
        let unreadable = |error| Message::of_mir(&file.name, &error);
        match self.dialect {
            Some(DialectName::Llvm23) => file.reader.set_dialect(Dialect::Llvm23),
            Some(DialectName::Llvm22)
                if file.reader.dialect().map_err(unreadable)? != Dialect::Llvm22 =>
            {
                let text = format!("--dialect is llvm22, but {} is MIR of a later LLVM", file.name);
                let help = "output is in the dialect of the input; leave --dialect out";
                return Err(Message::error(text).help(help).wrong_call());
            }
            _ => {}
        }
        if self.table.is_none() && file.module().triple().is_none() && self.target.is_none() {
            // A file that is not MIR at all names no target either, and that is the fault to report.
            let mut function = Function::new(Target::default());
            let first = file.reader.next().map_or(Ok(()), |document| function.read(document?));
            first.map_err(|error| Message::of_mir(&file.name, &error))?;
            self.bundled_target(&file)?;
        }
        self.module_flags()
            .iter()
            .for_each(|&(name, value)| file.reader.set_module_flag(name, value));
        Ok(file)
    }

    /// The same for LLVM IR. A module that names no triple gets that of `--target`.
    pub(crate) fn adjust_ir(&self, module: &mut gisel_llvm::Module) {
        let usual = self.target.filter(|_| module.triple().is_none());
        let triple = self.llc.mtriple.clone().or(usual.map(BundledTarget::triple));
        triple.into_iter().for_each(|triple| module.set_triple(&triple));
        self.module_flags().iter().for_each(|&(name, value)| module.set_flag(name, value));
    }

    /// The flags that the relocation model sets or takes away.
    fn module_flags(&self) -> &'static [(&'static str, Option<&'static str>)] {
        match self.relocation_model.or(self.llc.is_given().then_some(RelocationModel::Static)) {
            Some(RelocationModel::Pic) => &[("PIC Level", Some("2"))],
            Some(RelocationModel::Static) => &[("PIC Level", Some("0")), ("PIE Level", None)],
            None => &[],
        }
    }

    /// The target that `--target` or the file names.
    pub(crate) fn bundled_target(&self, file: &impl NamedModule) -> Outcome<BundledTarget> {
        let Some(triple) = file.triple() else {
            let message =
                Message::error(format!("{} does not say which target it is for", file.name()));
            let help = format!("give --target {}, or --table", listed_targets("or"));
            return self.target.ok_or_else(|| message.help(help).wrong_call());
        };
        let message = match (BundledTarget::of_triple(triple), self.target) {
            (Some(found), asked) if asked.is_none_or(|asked| asked == found) => return Ok(found),
            (_, Some(asked)) => file
                .about_triple(format!("this file is for {triple}, but --target is {asked}"))
                .help("leave --target out, or make the file again for that target"),
            (_, None) => {
                file.about_triple(format!("no table for {triple} is bundled")).help(format!(
                    "{} are; for another target, give its rules with --table",
                    listed_targets("and")
                ))
            }
        };
        Err(message.into())
    }

    /// The table of selection rules for `file`.
    pub(crate) fn select_table(
        &self,
        file: &impl NamedModule,
        console: &mut Console<'_>,
    ) -> Outcome<Table> {
        let Some(path) = &self.table else { return bundled_table(self.bundled_target(file)?) };
        let table = self.source.load(path, None, console)?;
        expect_kind(&table, TableKind::Select, path)?;
        self.expect_same_target(&table, file)?;
        Ok(table)
    }

    /// Refuses a table of selection rules that is for another target than `--target` or the file.
    pub(crate) fn expect_same_target(&self, table: &Table, file: &impl NamedModule) -> Outcome {
        let mismatch = |name: &str| {
            let (path, target) = (
                self.table.as_deref().map_or("the table".into(), input_name),
                table.target().name(),
            );
            subtarget::is_mismatch(name, table.target())
                .then(|| format!("{name}, but {path} is for {target}"))
        };
        if let Some(clash) = self.target.and_then(|target| mismatch(&target.to_string())) {
            return Err(Message::error(format!("--target is {clash}")).wrong_call());
        }
        match file.triple().and_then(mismatch) {
            Some(clash) => Err(file.about_triple(format!("this file is for {clash}")).into()),
            None => Ok(()),
        }
    }

    /// A cache of what is linked for each set of features. It checks `--features` against `target`.
    pub(crate) fn links<T>(&self, target: &Target) -> Outcome<Links<T>> {
        let LlcArgs { mattr, mcpu, .. } = &self.llc;
        for (option, list) in [("-mattr", mattr), ("--features", &self.features)] {
            let Err(unknown) = Features::parse(target, &list.join(",")) else { continue };
            let known = target.description().features.iter().map(|feature| feature.name.as_str());
            let message = Message::error(format!("{option}: {unknown}"));
            return Err(match known.collect::<Vec<_>>() {
                known if known.len() > MAX_LISTED_FEATURES => message.wrong_call(),
                known => {
                    message.note(format!("its rules ask about {}", known.join(", "))).wrong_call()
                }
            });
        }
        if let Some(name) = mcpu.as_ref().filter(|name| target.processor(name).is_none()) {
            return Err(
                Message::error(format!("-mcpu: the table has no processor `{name}`")).wrong_call()
            );
        }
        let overrides = [&mattr[..], &self.features].concat().join(",");
        let mut links =
            Links::new(target, &overrides).map_err(|it| Message::error(it).wrong_call())?;
        links.as_llc = self.llc.is_given().then(|| mcpu.clone());
        Ok(links)
    }
}

const MAX_LISTED_FEATURES: usize = 60;
