//! One program, built one way, from its MIR to the verdict on its output.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use super::mending;
use super::programs::{Kind, Program, Unit};
use crate::cache::{self, Artifact, Key, Step};
use crate::llvm::{self, Build, Stage, Target};
use crate::process::{self, Call};
use crate::{mir, workspace};

pub(super) const GISEL_CPU_SECONDS: u32 = 120;
const LLC_CPU_SECONDS: u32 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Route {
    /// Our selector
    Select,
    /// Our pre-legalize combiner, with LLVM's selector
    Combine,
    /// Both our combiner stages and our selector
    All,
    /// `gisel lower`: llc only translates before it and finishes after it
    Lower,
    /// `gisel emit`: no tool of LLVM's runs after clang
    Emit,
    /// LLVM alone, through the same files: a check of the harness
    Llvm,
}

impl Route {
    /// The stages that gisel does.
    fn stages(self) -> &'static [Stage] {
        match self {
            Self::Select => &[Stage::Select],
            Self::Combine => &[Stage::PreLegalize],
            Self::All => &[Stage::PreLegalize, Stage::PostLegalize, Stage::Select],
            Self::Lower => &[Stage::Lower],
            Self::Emit | Self::Llvm => &[],
        }
    }

    pub(super) fn first_stage(self) -> Stage {
        self.stages().first().copied().unwrap_or(Stage::Select)
    }

    pub(super) fn last_stage(self) -> Stage {
        self.stages().last().copied().unwrap_or(Stage::Select)
    }
}

/// What all cases of a run share.
pub(super) struct Setup {
    pub(super) gisel: PathBuf,
    pub(super) table: Option<PathBuf>,
    pub(super) combine_table: Option<PathBuf>,
    pub(super) verify_each_pass: bool,
}

pub(super) struct Case<'a> {
    pub(super) setup: &'a Setup,
    pub(super) program: &'a Program,
    pub(super) build: &'a Build,
    pub(super) route: Route,
}

/// A case's scratch folder, and the commands that filled it.
pub(super) struct Workshop {
    pub(super) folder: PathBuf,
    /// Each with the unit that it is for.
    commands: Mutex<Vec<(String, String)>>,
}

/// The unit under which linking and running are noted.
pub(super) const WHOLE_PROGRAM: &str = "program";

impl Workshop {
    pub(super) fn new(name: &str) -> Result<Self> {
        Ok(Self { folder: workspace::scratch(name)?, commands: Mutex::default() })
    }

    fn note(&self, unit: &str, call: &Call) {
        let mut commands = self.commands.lock().unwrap_or_else(PoisonError::into_inner);
        commands.push((unit.to_owned(), call.to_string()));
    }

    pub(super) fn run(&self, unit: &str, call: &Call) -> Result<()> {
        self.note(unit, call);
        call.run().map(drop)
    }

    /// The commands for `unit`, or all of them, one a line.
    pub(super) fn script(&self, unit: Option<&str>) -> String {
        let commands = self.commands.lock().unwrap_or_else(PoisonError::into_inner);
        let chosen = commands.iter().filter(|(name, _)| unit.is_none_or(|unit| unit == name));
        chosen.flat_map(|(_, command)| [command, "\n"]).collect()
    }
}

/// Marks an error with the unit in which it arose.
#[derive(Debug)]
pub(super) struct InUnit(pub(super) String);

impl std::fmt::Display for InUnit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Figures {
    pub(super) rules_fired: f64,
    pub(super) custom_actions: f64,
    /// Functions that LLVM's own passes leave to SelectionDAG.
    pub(super) fallbacks: usize,
    /// Our `.text` and LLVM's.
    pub(super) text: Option<(u64, u64)>,
}

impl Figures {
    pub(super) fn add(&mut self, other: Self) {
        self.rules_fired += other.rules_fired;
        self.custom_actions += other.custom_actions;
        self.fallbacks += other.fallbacks;
        self.text = self.text.or(other.text);
    }
}

pub(super) struct Compiled {
    /// What gisel's last stage wrote.
    pub(super) mir: Artifact,
    pub(super) object: Artifact,
    figures: Figures,
    /// Functions that go to SelectionDAG because of gisel.
    added_fallbacks: BTreeSet<String>,
}

impl Case<'_> {
    pub(super) fn name(&self) -> String {
        format!("{}-{}-{}", self.program.name, self.build, llvm::spelling(&self.route))
    }

    pub(super) fn cache_name(&self, unit: &Unit) -> String {
        format!("{}/{}", self.program.name, unit.name)
    }

    /// The input of `stage`, as LLVM alone makes it.
    pub(super) fn input(&self, unit: &Unit, stage: Stage, llvm_selects: bool) -> Result<Artifact> {
        let name = self.cache_name(unit);
        let module = match stage == Stage::Lower && !llvm_selects {
            true => unit.module.clone(),
            false => mending::module(self.build, &unit.module, &name)?,
        };
        let input = self.build.mir(&module, stage, &name);
        mending::mir(self.build, input, stage, llvm_selects, &name)
    }

    pub(super) fn first_input(&self, unit: &Unit) -> Result<Artifact> {
        let llvm_selects = !self.route.stages().iter().any(|stage| stage.selects());
        self.input(unit, self.route.first_stage(), llvm_selects)
    }

    /// The `input` of `stage`, for llc to read without gisel in between.
    pub(super) fn for_llc(&self, unit: &Unit, stage: Stage, input: Artifact) -> Result<Artifact> {
        mending::mir_for_llc(self.build, input, stage, &self.cache_name(unit))
    }

    /// The object that LLVM makes of the same input.
    fn llvm_object(&self, unit: &Unit) -> Result<Artifact> {
        let start = self.route.first_stage().redo(self.build.target);
        let input = match self.route {
            Route::Lower => self.input(unit, Stage::PreLegalize, false)?,
            _ => self.first_input(unit)?,
        };
        let input = self.for_llc(unit, self.route.first_stage(), input)?;
        let step = self.build.llc().args([&start, "-filetype=obj"]).input(&input);
        Ok(step.cached(&format!("{}/{}.llvm.o", self.build, self.cache_name(unit))))
    }

    fn reports_size(&self) -> bool {
        // LLVM's own selector crashes on the other programs for RV32.
        let has_peer = self.build.target != Target::Riscv32 || self.program.kind == Kind::Zlib;
        !self.program.kind.is_seeded() && !self.build.debug && has_peer
    }

    /// Fills the cache with all that does not depend on gisel.
    pub(super) fn prepare(&self) -> Result<()> {
        self.program.native_output()?;
        if self.route == Route::Emit {
            return self.prepare_for_emit();
        }
        self.program.units(self.build).par_iter().try_for_each(|unit| {
            self.first_input(unit)?.make()?;
            if self.reports_size() {
                self.llvm_object(unit)?.make()?;
            }
            Ok(())
        })
    }

    pub(super) fn check(&self, workshop: &Workshop) -> Result<Figures> {
        if self.route == Route::Emit {
            return self.check_emit(workshop);
        }
        let units = self.program.units(self.build);
        let compiled = self.compile_all(&units, workshop)?;
        let objects: Vec<_> = compiled.iter().map(|unit| unit.object.clone()).collect();
        self.link_and_run(&units, &objects, workshop)?;
        // Only now, so that a fallback does not hide a miscompile.
        for (unit, Compiled { added_fallbacks, .. }) in units.iter().zip(&compiled) {
            if !added_fallbacks.is_empty() {
                let names = Vec::from_iter(added_fallbacks.iter().cloned()).join(", ");
                let error =
                    anyhow!("the program runs right, but we left {names} to llc's fallback");
                return Err(error.context(InUnit(unit.name.clone())));
            }
        }

        let mut figures = Figures::default();
        compiled.iter().for_each(|unit| figures.add(unit.figures));
        if self.reports_size() {
            let theirs = units.par_iter().map(|unit| self.llvm_object(unit));
            figures.text =
                Some((text_bytes(&objects)?, text_bytes(&theirs.collect::<Result<Vec<_>>>()?)?));
        }
        Ok(figures)
    }

    /// Whether a generated program meets `error` without gisel too. Some do, since LLVM's own
    /// GlobalISel passes have faults; those cases say nothing about us.
    pub(super) fn fails_without_gisel(&self, error: &anyhow::Error) -> Result<bool> {
        if !self.program.kind.is_seeded() || self.route == Route::Emit {
            return Ok(false);
        }
        let units = self.program.units(self.build);
        if process::verdict(self.first_input(&units[0]).and_then(|input| input.read()))?.is_err() {
            return Ok(true);
        }
        // The faults of LLVM's legalizer are no excuse for ours.
        if error.downcast_ref::<InUnit>().is_some() || self.route == Route::Lower {
            return Ok(false);
        }
        let workshop = Workshop::new(&format!("{}/without-gisel", self.name()))?;
        let objects = units.iter().map(|unit| self.llvm_object(unit));
        let theirs = self.link_and_run(&units, &objects.collect::<Result<Vec<_>>>()?, &workshop);
        Ok(theirs.is_err_and(|theirs| theirs.to_string() == error.to_string()))
    }

    pub(super) fn compile_all(&self, units: &[Unit], workshop: &Workshop) -> Result<Vec<Compiled>> {
        let compile = |unit| self.compile(unit, workshop).context(InUnit(unit.name.clone()));
        units.par_iter().map(compile).collect()
    }

    fn compile(&self, unit: &Unit, workshop: &Workshop) -> Result<Compiled> {
        let target = self.build.target;
        let file = |suffix: String| workshop.folder.join(format!("{}.{suffix}", unit.name));
        let mut figures = Figures::default();
        let mut mir = self.first_input(unit)?;
        let original = mir.read()?;
        let original = mir::File::parse(&original);
        let mut start = Stage::Select.redo(target);

        for (index, &stage) in self.route.stages().iter().enumerate() {
            let mut input = mir.make()?.to_owned();
            if index > 0 {
                input = file(format!("{}.mir", stage.name()));
                let step = self.build.llc().args([&start, stage.stop(target)]).input(&mir);
                workshop.run(&unit.name, &step.cpu_seconds(LLC_CPU_SECONDS).call(&input)?)?;
            }
            let output = file(format!("after-{}.mir", stage.name()));
            let stats = file(format!("{}.json", stage.name()));
            let call = self.gisel(stage, &input).arg("--stats").arg(&stats).arg("-o").arg(&output);
            workshop.run(&unit.name, &call)?;

            let text = process::read(&output)?;
            check_functions(&original, &mir::File::parse(&text), stage)?;
            if stage.selects() {
                figures.rules_fired = workspace::figure(&stats, "rules_fired")?;
                figures.custom_actions = workspace::figure(&stats, "custom_actions")?;
            }
            mir = Artifact::mir(output, &text);
            start = stage.resume(target).to_owned();
        }

        let step = self.back_half(&mir, &start);
        workshop.note(&unit.name, &step.call(&file("o".into()))?);
        let object = self.object(step, unit);
        let fallbacks = llvm::fallbacks(&object.warnings()?);
        figures.fallbacks = fallbacks.len();
        let added_fallbacks = self.added_fallbacks(unit, &original, fallbacks)?;
        Ok(Compiled { mir, object, figures, added_fallbacks })
    }

    pub(super) fn gisel(&self, stage: Stage, input: &Path) -> Call {
        let call = Call::new(&self.setup.gisel).cpu_seconds(GISEL_CPU_SECONDS);
        let (call, table) = match stage {
            Stage::Select => (call.arg("select"), &self.setup.table),
            Stage::Lower => (call.arg("lower"), &self.setup.table),
            _ => (call.args(["combine", "--stage", stage.name()]), &self.setup.combine_table),
        };
        let call = call.arg(input).args(["-j", "1"]);
        table.iter().fold(call, |call, table| call.arg("--table").arg(table))
    }

    pub(super) fn back_half(&self, mir: &Artifact, start: &str) -> Step {
        let verify = self.setup.verify_each_pass.then_some("-verify-machineinstrs");
        let step = self.build.llc().args([start, "-filetype=obj"]).args(verify);
        step.input(mir).cpu_seconds(LLC_CPU_SECONDS)
    }

    /// Cached by the text of the MIR, so that an unchanged result is not compiled again.
    pub(super) fn object(&self, back_half: Step, unit: &Unit) -> Artifact {
        back_half.cached(&format!("results/{}/{}.o", self.build, self.cache_name(unit)))
    }

    fn added_fallbacks(
        &self,
        unit: &Unit,
        original: &mir::File<'_>,
        mut fallbacks: BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        for function in original.functions.iter().filter(|function| function.has_failed()) {
            fallbacks.remove(function.name());
        }
        // On the other routes, passes of LLVM's follow that may fail without us too.
        if !fallbacks.is_empty() && !matches!(self.route, Route::Select | Route::Lower) {
            let warnings = self.llvm_object(unit).and_then(|object| object.warnings());
            fallbacks = match process::verdict(warnings)? {
                Ok(warnings) => &fallbacks - &llvm::fallbacks(&warnings),
                // LLVM alone crashes on some generated programs, which leaves nothing to compare.
                Err(_) if self.program.kind.is_seeded() => BTreeSet::new(),
                Err(error) => return Err(error.into()),
            };
        }
        Ok(fallbacks)
    }

    /// Succeeds if the program made of `objects` prints what its ordinary build prints.
    pub(super) fn link_and_run(
        &self,
        units: &[Unit],
        objects: &[Artifact],
        workshop: &Workshop,
    ) -> Result<()> {
        let code = objects.iter().map(|object| Ok(Key::of(fs::read(object.make()?)?)));
        let code = Key::of(code.collect::<Result<Vec<_>>>()?);
        self.judge(code, workshop, || self.link(units, objects, workshop))
    }

    /// The same for the program that `link` makes. One whose `code` has passed is not run again.
    pub(super) fn judge(
        &self,
        code: Key,
        workshop: &Workshop,
        link: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<()> {
        let native = self.program.native_output()?.context("the native build printed nothing")?;
        let scripts = Vec::from_iter(self.program.scripts.iter().map(Artifact::key));
        let name = format!("results/{}/{}/verdict", self.build, self.program.name);
        let verdict = cache::remember(&name, Key::of((code, scripts, &native)), || {
            let output = workshop.folder.join("output.txt");
            let call = self.program.call(&link()?)?.under(self.build.emulator());
            workshop.run(WHOLE_PROGRAM, &call.stdout_to(&output))?;
            let output = process::read(&output)?;
            if output != native {
                let expected = self.program.ordinary_output(self.build)?;
                fs::write(workshop.folder.join("expected.txt"), &expected)?;
                compare_outputs(&output, &expected)?;
            }
            Ok("passed".into())
        });
        verdict.map(drop)
    }

    fn link(&self, units: &[Unit], objects: &[Artifact], workshop: &Workshop) -> Result<PathBuf> {
        let executable = workshop.folder.join("program");
        let (linker, flags, libraries) = self.build.linker()?;
        let mut link = Call::new(linker).args(flags);
        for (unit, object) in units.iter().zip(objects) {
            let copy = workshop.folder.join(format!("{}.o", unit.name));
            fs::copy(object.make()?, &copy)?;
            if self.build.debug {
                // Debian's RISC-V linker crashes on some of LLVM's debug information.
                let strip = Call::new("llvm-objcopy-22").arg("--strip-debug").arg(&copy);
                workshop.run(WHOLE_PROGRAM, &strip)?;
            }
            link = link.arg(copy);
        }
        workshop.run(WHOLE_PROGRAM, &link.args(libraries).arg("-o").arg(&executable))?;
        Ok(executable)
    }
}

pub(super) fn text_bytes(objects: &[Artifact]) -> Result<u64> {
    llvm::text_bytes(objects.par_iter().map(Artifact::make).collect::<Result<Vec<_>>>()?)
}

/// llc would quietly compile a lost or unselected function from the IR, which would hide the fault.
fn check_functions(original: &mir::File<'_>, output: &mir::File<'_>, stage: Stage) -> Result<()> {
    let names =
        |file: &mir::File<'_>| Vec::from_iter(file.functions.iter().map(|f| f.name().to_owned()));
    ensure!(names(original) == names(output), "{} lost or reordered functions", stage.name());
    if stage.selects() {
        let unselected = output.functions.iter().find(|f| !f.is_selected() && !f.has_failed());
        if let Some(function) = unselected {
            bail!("{} is not marked as selected", function.name());
        }
    }
    Ok(())
}

fn compare_outputs(output: &str, expected: &str) -> Result<()> {
    let mut lines = (output.split_inclusive('\n'), expected.split_inclusive('\n'));
    let pairs = std::iter::from_fn(|| Some((lines.0.next(), lines.1.next())));
    for (index, pair) in pairs.take_while(|pair| *pair != (None, None)).enumerate() {
        let show = |line: Option<&str>| line.map_or("(nothing)", str::trim_end).to_owned();
        let (line, got, wanted) = (index + 1, pair.0, pair.1);
        ensure!(
            got == wanted,
            "wrong output at line {line}\n     got: {}\nexpected: {}",
            show(got),
            show(wanted)
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_ends_early_is_wrong() {
        compare_outputs("a\nb\n", "a\nb\n").unwrap();
        let error = compare_outputs("a\n", "a\nb\n").unwrap_err().to_string();
        assert_eq!(error, "wrong output at line 2\n     got: (nothing)\nexpected: b");
    }

    #[test]
    fn a_lost_or_unselected_function_is_a_failure() {
        let input = mir::File::parse("---\nname: f\n---\nname: g\n");
        let check = |text| check_functions(&input, &mir::File::parse(text), Stage::Select);
        let lost = check("---\nname: f\nselected: true\n").unwrap_err();
        assert_eq!(lost.to_string(), "select lost or reordered functions");
        let unselected = check("---\nname: f\nselected: true\n---\nname: g\n").unwrap_err();
        assert_eq!(unselected.to_string(), "g is not marked as selected");
    }
}
