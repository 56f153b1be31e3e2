//! The route `emit`: from clang's text to objects by gisel alone, linked in each way.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::case::{Case, Figures, GISEL_CPU_SECONDS, InUnit, WHOLE_PROGRAM, Workshop, text_bytes};
use super::programs::{Kind, Unit};
use crate::cache::{Artifact, Key, Step};
use crate::llvm::{self, Level, Target};
use crate::process::Call;

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
enum Linking {
    /// With the static relocation model, and at `O0` with gisel's own `-O0`.
    Static,
    Pie,
    /// All but `main` as a shared library.
    Shared,
}

impl Case<'_> {
    fn linkings(&self) -> &'static [Linking] {
        match self.program.kind {
            _ if !self.build.pic || self.build.target == Target::Riscv32 => &[Linking::Static],
            Kind::Zlib | Kind::Builtins => &[Linking::Pie, Linking::Static, Linking::Shared],
            _ => &[Linking::Pie, Linking::Static],
        }
    }

    fn texts(&self, linking: Linking) -> Vec<Unit> {
        self.program.texts(self.build, if linking == Linking::Shared { &["-fPIC"] } else { &[] })
    }

    /// What llc makes of the same text, if sizes are compared.
    fn peers(&self) -> Vec<Artifact> {
        let is_compared =
            !self.program.kind.is_seeded() && !self.build.debug && self.build.level != Level::O0;
        let model = if self.linkings()[0] == Linking::Static { "static" } else { "pic" };
        let peer = |unit: Unit| {
            let step = Step::new(llvm::LLC).args([
                "-O2",
                "-filetype=obj",
                &format!("-relocation-model={model}"),
            ]);
            step.input(&unit.module).cached(&format!(
                "{}/{}.llc.o",
                self.build,
                self.cache_name(&unit)
            ))
        };
        self.texts(Linking::Pie).into_iter().filter(|_| is_compared).map(peer).collect()
    }

    pub(super) fn prepare_for_emit(&self) -> Result<()> {
        let texts = self.linkings().iter().flat_map(|&linking| self.texts(linking));
        let files = Vec::from_iter(texts.map(|unit| unit.module).chain(self.peers()));
        files.par_iter().try_for_each(|file| file.make().map(drop))
    }

    pub(super) fn check_emit(&self, workshop: &Workshop) -> Result<Figures> {
        let (mut figures, peers) = (Figures::default(), self.peers());
        for &linking in self.linkings() {
            let emit = |unit| self.emit(unit, linking, workshop).context(InUnit(unit.name.clone()));
            let units = self.texts(linking);
            let objects = units.par_iter().map(emit).collect::<Result<Vec<_>>>()?;
            let code = objects.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
            let verdict = self.judge(Key::of((code, linking)), workshop, || {
                self.link_as(linking, &objects, workshop)
            });
            verdict.with_context(|| format!("linked as {linking:?}"))?;
            if figures.text.is_none() && !peers.is_empty() {
                let ours = llvm::text_bytes(objects.iter().map(PathBuf::as_path))?;
                figures.text = Some((ours, text_bytes(&peers)?));
            }
        }
        Ok(figures)
    }

    fn emit(&self, unit: &Unit, linking: Linking, workshop: &Workshop) -> Result<PathBuf> {
        let object = workshop.folder.join(format!("{}.{linking:?}.o", unit.name));
        let mut call = Call::new(&self.setup.gisel).cpu_seconds(GISEL_CPU_SECONDS).arg("emit");
        call =
            call.arg(unit.module.make()?).args(self.setup.verify_each_pass.then_some("--verify"));
        call = self.setup.table.iter().fold(call, |call, table| call.arg("--table").arg(table));
        if linking == Linking::Static {
            call = call.args(["--relocation-model", "static"]);
            call = call.args((self.build.level == Level::O0).then_some("-O0"));
        }
        workshop.run(&unit.name, &call.arg("-o").arg(&object)).map(|()| object)
    }

    /// `main` is the last of `objects`.
    fn link_as(
        &self,
        linking: Linking,
        objects: &[PathBuf],
        workshop: &Workshop,
    ) -> Result<PathBuf> {
        let (linker, static_flags, libraries) = self.build.linker()?;
        let link = |flags: &[String], inputs: &[PathBuf], name: &str| {
            let (output, call) =
                (workshop.folder.join(name), Call::new(&linker).args(flags).args(inputs));
            workshop
                .run(WHOLE_PROGRAM, &call.args(&libraries).arg("-o").arg(&output))
                .map(|()| output)
        };
        // A relocation in read-only code, or a stack that is executable, is a fault.
        // GNU ld 2.40 for RISC-V takes the address of a PIE's own thread-local variable for one, gcc's too.
        let is_excused = linking == Linking::Pie
            && self.program.kind == Kind::Builtins
            && self.build.target.is_riscv();
        let strict = if is_excused { "-Wl,-z,notext" } else { "-Wl,-z,text,--fatal-warnings" };
        let dynamic = |kind: &str| [kind.into(), strict.into()];
        match linking {
            Linking::Static => link(&static_flags, objects, "static"),
            Linking::Pie => link(&dynamic("-pie"), objects, "pie"),
            Linking::Shared => {
                // A program of one module lies wholly in the library.
                let (library, main) = objects.split_at((objects.len() - 1).max(1));
                let library = link(&dynamic("-shared"), library, "library.so")?;
                link(&dynamic("-pie"), &[main, &[library]].concat(), "shared")
            }
        }
    }
}
