//! The programs, their way to LLVM IR, and their ordinary builds.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::random;
use crate::cache::{self, Artifact, Key, Step};
use crate::llvm::{self, Build};
use crate::process::{self, Call};
use crate::workspace;

/// llc reads and writes MIR in time quadratic in the module, so SQLite goes in parts.
const SQLITE_PARTS: usize = 48;
/// csmith programs outside these sizes are next to empty, or cost more than they find.
const CSMITH_BYTES: std::ops::RangeInclusive<u64> = 8_000..=150_000;
/// Optimised debug information makes llc far slower still, so larger programs go without.
const CSMITH_DEBUG_BYTES: u64 = 50_000;
/// A csmith program ends at once or not at all.
const CSMITH_NATIVE_CPU_SECONDS: u32 = 1;
/// A replaced seed moves by this much, so that a range always means the same programs.
pub(super) const SEED_STRIDE: u64 = 1_000_000;
const MAX_REPLACEMENTS: u64 = 50;
const PROGRAM_CPU_SECONDS: u32 = 30;
const WITHOUT_PASSES: [&str; 2] = ["-Xclang", "-disable-llvm-passes"];

macro_rules! own_files {
    ($($name:literal),*) => {
        [$(Artifact::text(
            concat!("sources/", $name),
            include_str!(concat!("../../programs/", $name)),
        )),*]
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum Kind {
    /// What the others lack: atomics, thread-local storage, wide integers, vector loops
    Builtins,
    /// Each kind of vector operation, from the vectorisers and from vector types
    Vectors,
    Zlib,
    Lua,
    Csmith,
    /// Random expressions in LLVM IR, which go to llc unoptimised
    Random,
    /// The same with vectors
    RandomVectors,
    /// The same with odd widths, atomics, calls, switches and halves; only for the routes `lower` and `emit`
    RandomWide,
    Sqlite,
}

impl Kind {
    /// Whether there is a program for each seed.
    pub(super) fn is_seeded(self) -> bool {
        matches!(self, Kind::Csmith | Kind::Random | Kind::RandomVectors | Kind::RandomWide)
    }
}

pub(crate) struct Program {
    pub(super) kind: Kind,
    pub(super) name: String,
    sources: Vec<(String, Artifact)>,
    c_flags: Vec<String>,
    /// Files that the program takes as arguments.
    pub(super) scripts: Vec<Artifact>,
}

/// One LLVM module of a program.
pub(super) struct Unit {
    pub(super) name: String,
    pub(super) module: Artifact,
}

impl Program {
    pub(crate) fn new(kind: Kind, seed: u64) -> Result<Self> {
        let name = llvm::spelling(&kind);
        let mut program = Self { kind, name, sources: vec![], c_flags: vec![], scripts: vec![] };
        let [driver] = match kind {
            Kind::Csmith => return Self::csmith(seed),
            Kind::Random | Kind::RandomVectors | Kind::RandomWide => {
                program.name += &format!("-{seed}");
                let module = random::module(seed, kind);
                let module = Artifact::text(&format!("sources/{}.ll", program.name), &module);
                program.sources.push(("functions".into(), module));
                program.c_flags.extend(WITHOUT_PASSES.map(String::from));
                if kind == Kind::RandomWide {
                    program.sources.extend(own_files!("halves.c").map(|it| ("halves".into(), it)));
                }
                own_files!("random.c")
            }
            Kind::Builtins => own_files!("builtins.c"),
            Kind::Vectors => own_files!("vectors.c"),
            Kind::Zlib => {
                program.add_folder(&workspace::dependency("libz-sys")?.join("src/zlib"))?;
                program.c_flags.push("-DHAVE_UNISTD_H".into());
                own_files!("zlib.c")
            }
            Kind::Lua => {
                program.add_folder(&workspace::dependency("lua-src")?.join("lua-5.4.9"))?;
                program.c_flags.push("-DLUA_USE_POSIX".into());
                program.scripts.extend(own_files!(
                    "lua/strings.lua",
                    "lua/numbers.lua",
                    "lua/functions.lua",
                    "lua/errors.lua",
                    "lua/tables.lua",
                    "lua/collector.lua"
                ));
                own_files!("lua.c")
            }
            Kind::Sqlite => {
                let folder = workspace::dependency("libsqlite3-sys")?.join("sqlite3");
                program.sources.push(("sqlite3".into(), Artifact::fixed(folder.join("sqlite3.c"))));
                program.c_flags.push(format!("-I{}", folder.display()));
                program.c_flags.push("-DSQLITE_OMIT_LOAD_EXTENSION".into());
                program.scripts.extend(own_files!("sqlite.sql"));
                own_files!("sqlite.c")
            }
        };
        program.sources.push(("main".into(), driver));
        Ok(program)
    }

    /// The same, with more flags for clang. They come after those of a build.
    pub(crate) fn with_flags(mut self, flags: &[&str]) -> Self {
        self.c_flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        self
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
            let file = entry?.path();
            let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if let Some(stem) = name.strip_suffix(".c") {
                self.sources.push((stem.to_owned(), Artifact::fixed(file)));
            }
        }
        self.sources.sort_by(|a, b| a.0.cmp(&b.0));
        self.c_flags.push(format!("-I{}", folder.display()));
        Ok(())
    }

    /// The program of `seed`, or of the first replacement that has a fair size and ends.
    fn csmith(seed: u64) -> Result<Self> {
        for seed in (0..MAX_REPLACEMENTS).map(|attempt| seed + attempt * SEED_STRIDE) {
            let source = Step::new("csmith").args(["--seed".to_owned(), seed.to_string()]);
            let source = source.cached(&format!("sources/csmith/{seed}.c"));
            if !CSMITH_BYTES.contains(&source.make()?.metadata()?.len()) {
                continue;
            }
            let program = Self {
                kind: Kind::Csmith,
                name: format!("csmith-{seed}"),
                sources: vec![("main".into(), source)],
                c_flags: vec!["-I/usr/include/csmith".into()],
                scripts: Vec::new(),
            };
            if program.native_output()?.is_some() {
                return Ok(program);
            }
        }
        anyhow::bail!("{MAX_REPLACEMENTS} replacements of csmith seed {seed} were all unusable")
    }

    pub(super) fn is_too_large_for_debug(&self) -> Result<bool> {
        let (_, source) = &self.sources[0];
        Ok(self.kind == Kind::Csmith && source.make()?.metadata()?.len() > CSMITH_DEBUG_BYTES)
    }

    fn modules(&self, build: &Build) -> impl Iterator<Item = Unit> {
        self.sources.iter().map(move |(name, source)| {
            let step = build.clang().args(&self.c_flags).args(["-w", "-c", "-emit-llvm"]);
            let module = step.input(source).cached(&format!("{build}/{}/{name}.bc", self.name));
            Unit { name: name.clone(), module }
        })
    }

    /// Its modules as text, whole. Unlike llc's input, random IR is optimised if the level says so.
    pub(super) fn texts(&self, build: &Build, flags: &[&str]) -> Vec<Unit> {
        let own = self.c_flags.iter().filter(|flag| !WITHOUT_PASSES.contains(&flag.as_str()));
        // It has `long double`, and the x87's is refused.
        let is_quad = self.kind == Kind::Builtins && build.target == llvm::Target::X86_64;
        let text = |(name, source): &(String, Artifact)| {
            let step = build
                .clang()
                .args(is_quad.then_some("-mlong-double-128"))
                // picolibc's header has `fma` and its kin as assembly.
                .args((build.target == llvm::Target::Riscv32).then_some("-D_MACHINE_MATH_H_"))
                .args(own.clone())
                .args(flags.iter().copied());
            let step = step.args(["-fjump-tables", "-w", "-S", "-emit-llvm"]).input(source);
            // Random programs share their drivers.
            let folder = llvm::spelling(&self.kind);
            Unit {
                name: name.clone(),
                module: step.cached(&format!("{build}/text/{folder}/{name}.ll")),
            }
        };
        self.sources.iter().map(text).collect()
    }

    /// The step that makes one module of them all.
    pub(crate) fn linked_text(&self, build: &Build) -> Step {
        Step::new("llvm-link-22")
            .args(["-S"])
            .inputs(self.texts(build, &[]).into_iter().map(|it| it.module))
    }

    pub(super) fn units(&self, build: &Build) -> Vec<Unit> {
        let mut units: Vec<_> = self.modules(build).collect();
        if self.kind == Kind::Sqlite {
            let split = Step::new("llvm-split-22").args([format!("-j={SQLITE_PARTS}")]);
            let split = split.input(&units.remove(0).module).many_outputs("part");
            let split = split.cached(&format!("{build}/sqlite/parts"));
            units.extend((0..SQLITE_PARTS).map(|index| {
                let name = format!("part{index}");
                // Each part declares all that the others define.
                let strip = Step::new(llvm::OPT).args(["-passes=strip-dead-prototypes"]);
                let module = strip.input(&split.member(&name));
                Unit { module: module.cached(&format!("{build}/sqlite/{name}.bc")), name }
            }));
        }
        units
    }

    /// The generic MIR of a program that has one module, as it comes to `stage`.
    pub(crate) fn translated(&self, build: &Build, stage: llvm::Stage) -> Artifact {
        let Unit { name, module } = self.units(build).remove(0);
        build.mir(&module, stage, &format!("{}/{name}", self.name))
    }

    /// The library, without our driver, as one module.
    pub(crate) fn whole(&self, build: &Build) -> Artifact {
        let library = self.modules(build).filter(|unit| unit.name != "main");
        let link = Step::new("llvm-link-22").inputs(library.map(|unit| unit.module));
        link.cached(&format!("{build}/whole/{}.bc", self.name))
    }

    /// `executable` with this program's arguments and time limit.
    pub(super) fn call(&self, executable: &Path) -> Result<Call> {
        let scripts = self.scripts.iter().map(Artifact::make).collect::<Result<Vec<_>>>()?;
        Ok(Call::new(executable).args(scripts).cpu_seconds(PROGRAM_CPU_SECONDS))
    }

    fn run_key(&self, executable: &Artifact) -> Key {
        Key::of((executable.key(), Vec::from_iter(self.scripts.iter().map(Artifact::key))))
    }

    /// What an unoptimised build for this machine prints: the cheapest reference, and one for all
    /// targets and levels. `None` for a csmith program that does not end well.
    pub(super) fn native_output(&self) -> Result<Option<String>> {
        let clang = Step::new(llvm::CLANG).args(["-O0", "-funsigned-char"]);
        let sources = self.sources.iter().map(|(_, source)| source.clone());
        let step = clang.args(&self.c_flags).args(["-w"]).inputs(sources).args(["-lm"]);
        let executable = step.cached(&format!("native/{}.exe", self.name));
        let name = format!("native/{}.txt", self.name);
        let output = cache::remember(&name, self.run_key(&executable), || {
            let call = self.call(executable.make()?)?;
            if self.kind != Kind::Csmith {
                return call.read();
            }
            let ending = process::verdict(call.cpu_seconds(CSMITH_NATIVE_CPU_SECONDS).read())?;
            Ok(ending.unwrap_or_default())
        })?;
        Ok((!output.is_empty()).then_some(output))
    }

    /// What clang's own build for the target prints, without GlobalISel. It settles a difference
    /// from the native output, for which the machine or LLVM's optimiser may be to blame.
    pub(crate) fn ordinary_output(&self, build: &Build) -> Result<String> {
        let build = Build { debug: false, ..build.clone() };
        let objects = self.sources.iter().map(|(name, source)| {
            let clang = build.clang().args(&self.c_flags).args(["-fno-global-isel", "-w", "-c"]);
            clang.input(source).cached(&format!("{build}/ordinary/{}/{name}.o", self.name))
        });
        let (linker, flags, libraries) = build.linker()?;
        let link = Step::new(&linker).args(flags).inputs(objects).args(libraries);
        let executable = link.cached(&format!("{build}/ordinary/{}.exe", self.name));
        let name = format!("{build}/ordinary/{}.txt", self.name);
        cache::remember(&name, self.run_key(&executable), || {
            self.call(executable.make()?)?.under(build.emulator()).read()
        })
    }
}
