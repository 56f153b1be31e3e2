//! Whole programs as one module each, and `cargo xtask languages`, which runs those in C++ and Rust.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::cache::{Artifact, Step};
use crate::corpus::{Kind, Program};
use crate::llvm::{self, Build, Level, Target};
use crate::process::Call;
use crate::tally::Tally;
use crate::{packages, workspace};

macro_rules! own_file {
    ($name:literal) => {
        Artifact::text(
            concat!("sources/", $name),
            include_str!(concat!("../programs/workloads/", $name)),
        )
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Workload {
    Lua,
    Zlib,
    Sqlite,
    /// With its standard library
    Rust,
    #[value(name = "c++")]
    Cxx,
}

impl Workload {
    /// Whether its libraries are at hand for a target.
    pub(crate) fn suits(self, target: Target) -> bool {
        match self {
            Workload::Rust => target.to_string() == std::env::consts::ARCH,
            Workload::Zlib => true,
            _ => target != Target::Riscv32,
        }
    }

    /// Its LLVM IR as text, with `main`.
    pub(crate) fn module(self, build: &Build) -> Result<Artifact> {
        let name = format!("{build}/workloads/{}.ll", llvm::spelling(&self));
        let step = match self {
            Workload::Lua => Program::new(Kind::Lua, 0)?.linked_text(build),
            Workload::Zlib => Program::new(Kind::Zlib, 0)?.linked_text(build),
            Workload::Sqlite => Program::new(Kind::Sqlite, 0)?.linked_text(build),
            Workload::Rust => Step::new("rustc")
                .args([
                    "--edition=2021",
                    "--crate-name=work",
                    "-O",
                    "-Clto=fat",
                    "-Ccodegen-units=1",
                ])
                // Only when rustc links does it put the library in the module.
                .args([format!(
                    "--emit=llvm-ir,link={}",
                    workspace::scratch("rustc")?.join("work").display()
                )])
                .args(build.debug.then_some("-g"))
                .input(&own_file!("work.rs")),
            Workload::Cxx => build
                .clang()
                .args(["-fjump-tables", "-w", "-S", "-emit-llvm"])
                .input(&own_file!("work.cpp")),
        };
        Ok(step.cached(&name))
    }

    /// Links its object, and gives the command that runs it.
    pub(crate) fn link(self, build: &Build, object: &Path) -> Result<Call> {
        let driver = if self == Workload::Cxx { "g++" } else { "gcc" };
        let (linker, executable) =
            (format!("{}-linux-gnu-{driver}", build.target), object.with_extension("exe"));
        Call::new(linker)
            .arg(object)
            .args(["-lm", "-Wl,-z,text,--fatal-warnings", "-o"])
            .arg(&executable)
            .run()?;
        let script = match self {
            Workload::Lua => Some(own_file!("work.lua")),
            Workload::Sqlite => Some(own_file!("work.sql")),
            _ => None,
        };
        let script = script.as_ref().map(Artifact::make).transpose()?;
        Ok(Call::new(executable).args(script).under(build.emulator()))
    }
}

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(long, value_delimiter = ',', default_value = "x86_64,aarch64,riscv64")]
    target: Vec<Target>,
    #[arg(long, value_delimiter = ',', default_value = "O0,O2")]
    level: Vec<Level>,
    /// The binary to try [default: a build of --profile]
    #[arg(long, value_name = "PATH")]
    gisel: Option<PathBuf>,
    #[arg(long, default_value = "release")]
    profile: String,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    packages::require()?;
    let gisel = workspace::gisel(options.gisel.as_deref(), &options.profile)?;
    let (folder, mut tally) = (workspace::scratch("languages")?, Tally::default());
    for (&target, &level) in
        options.target.iter().flat_map(|it| std::iter::repeat(it).zip(&options.level))
    {
        let build = Build { debug: true, ..Build::new(target, level) };
        // The standard library of Rust comes optimised.
        let chosen =
            [Workload::Cxx].into_iter().chain((level == Level::O2).then_some(Workload::Rust));
        for workload in chosen.filter(|it| it.suits(target)) {
            let name = format!("{}-{build}", llvm::spelling(&workload));
            tally.count(&name, check(workload, &build, &gisel, &folder.join(format!("{name}.o"))));
        }
    }
    if tally.failed == 0 {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(tally)
}

/// It must print what llc's code prints. On this machine, gdb must show the lines of its frames.
fn check(workload: Workload, build: &Build, gisel: &Path, object: &Path) -> Result<()> {
    let (module, name) = (workload.module(build)?, llvm::spelling(&workload));
    let peer = Step::new(llvm::LLC).args(["-O0", "-filetype=obj", "-relocation-model=pic"]);
    let peer = peer.input(&module).cached(&format!("{build}/workloads/{name}.llc.o"));
    let copy = object.with_extension("llc.o");
    // Debian's linker for RISC-V crashes on LLVM's debug information.
    let strip = (build.target == Target::Riscv64).then_some("--strip-debug");
    Call::new("llvm-objcopy-22").args(strip).arg(peer.make()?).arg(&copy).run()?;
    let expected = workload.link(build, &copy)?.read()?;

    Call::new(gisel).args(["emit", "--verify"]).arg(module.make()?).arg("-o").arg(object).run()?;
    let printed = workload.link(build, object)?.read()?;
    ensure!(printed == expected, "it prints\n{printed}and llc's code\n{expected}");
    if build.target.to_string() != std::env::consts::ARCH {
        return Ok(());
    }
    let (stop, source, wanted) = match workload {
        Workload::Rust => {
            ("_Unwind_RaiseException", own_file!("work.rs"), "descend(depth - 1, list)")
        }
        _ => ("__cxa_throw", own_file!("work.cpp"), "descend(depth - 1, kind"),
    };
    let line = source.read()?.lines().take_while(|line| !line.contains(wanted)).count() + 1;
    let commands = ["set breakpoint pending on", &format!("break {stop}"), "run", "backtrace"];
    let gdb = Call::new("gdb")
        .args(["-nx", "-batch"])
        .args(commands.into_iter().flat_map(|it| ["-ex", it]));
    let trace = gdb.arg(object.with_extension("exe")).read()?;
    let frames =
        trace.lines().filter(|it| it.contains("descend") && it.ends_with(&format!(":{line}")));
    ensure!(
        frames.count() >= 3 && trace.contains(" main ("),
        "gdb's backtrace lacks line {line}:\n{trace}"
    );
    Ok(())
}
