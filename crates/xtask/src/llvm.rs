//! How to call LLVM 22 for each target, and where its pipeline can stop and resume.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::cache::{Artifact, Step};
use crate::process::Call;

pub(crate) const LLC: &str = "llc-22";
pub(crate) const CLANG: &str = "clang-22";
pub(crate) const OPT: &str = "opt-22";
const PICOLIBC: &str = "/usr/lib/picolibc/riscv64-unknown-elf";

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum Target {
    Riscv64,
    Riscv32,
    Aarch64,
    #[value(name = "x86_64")]
    X86_64,
}

impl Target {
    /// Those for which llc can finish what gisel selects.
    pub(crate) const ALL: [Self; 3] = [Self::Riscv64, Self::Riscv32, Self::Aarch64];

    /// Those for which gisel writes objects.
    pub(crate) const EMITTED: [Self; 4] =
        [Self::Riscv64, Self::Riscv32, Self::Aarch64, Self::X86_64];

    pub(crate) fn is_riscv(self) -> bool {
        matches!(self, Self::Riscv64 | Self::Riscv32)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&spelling(self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
#[value(rename_all = "verbatim")]
pub(crate) enum Level {
    O0,
    O2,
    O3,
}

/// A value as the command line spells it.
pub(crate) fn spelling(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// A pass of llc's pipeline that gisel can stand in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    PreLegalize,
    PostLegalize,
    Select,
    /// All from the translator to the end of selection.
    Lower,
}

impl Stage {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::PreLegalize => "pre-legalize",
            Self::PostLegalize => "post-legalize",
            Self::Select => "select",
            Self::Lower => "lower",
        }
    }

    /// Whether it ends in selection.
    pub(crate) fn selects(self) -> bool {
        matches!(self, Self::Select | Self::Lower)
    }

    /// The first stage that takes the same input.
    pub(crate) fn first(self) -> Stage {
        if self == Self::Lower { Self::PreLegalize } else { self }
    }

    /// The flag that stops llc with this stage's input.
    pub(crate) fn stop(self, target: Target) -> &'static str {
        match (self, target) {
            (Self::PreLegalize | Self::Lower, _) => "-stop-after=irtranslator",
            (Self::PostLegalize, Target::Aarch64) => "-stop-before=aarch64-postlegalizer-lowering",
            (Self::PostLegalize, _) => "-stop-after=legalizer",
            (Self::Select, _) => "-stop-before=instruction-select",
        }
    }

    /// The flag that resumes llc on this stage's output.
    pub(crate) fn resume(self, target: Target) -> &'static str {
        match (self, target) {
            // Two passes lie between its combiner and its legalizer, and we replace neither.
            (Self::PreLegalize, Target::Aarch64) => "-start-before=localizer",
            (Self::PreLegalize, _) => "-start-before=legalizer",
            (Self::PostLegalize, Target::Aarch64) => "-start-before=aarch64-postlegalizer-lowering",
            (Self::PostLegalize, _) => "-start-before=regbankselect",
            (Self::Select | Self::Lower, _) => "-start-after=instruction-select",
        }
    }

    /// The flag that resumes llc on this stage's input, so that LLVM does the work.
    pub(crate) fn redo(self, target: Target) -> String {
        self.stop(target).replacen("-stop", "-start", 1)
    }
}

/// The choices that clang and llc must agree on.
#[derive(Clone, Debug)]
pub(crate) struct Build {
    pub(crate) target: Target,
    pub(crate) level: Level,
    pub(crate) debug: bool,
    pub(crate) pic: bool,
    /// Extensions beyond the baseline, without `+`.
    pub(crate) features: Vec<String>,
}

impl Build {
    pub(crate) fn new(target: Target, level: Level) -> Self {
        Self { target, level, debug: false, pic: true, features: Vec::new() }
    }

    fn each_feature_after(&self, separator: &str) -> String {
        self.features.iter().flat_map(|feature| [separator, feature]).collect()
    }

    pub(crate) fn clang(&self) -> Step {
        let step = Step::new(CLANG)
            .args([format!("--target={}-linux-gnu", self.target), format!("-{:?}", self.level)])
            .args(self.debug.then_some("-g"))
            .args((!self.pic).then_some("-fno-pic"));
        match self.target {
            Target::Riscv64 => {
                step.args([format!("-march=rv64gc{}", self.each_feature_after("_"))])
            }
            Target::Riscv32 => {
                step.args([format!("-march=rv32gc{}", self.each_feature_after("_"))]).args([
                    "-nostdlibinc",
                    "-fforce-enable-int128",
                    &format!("-isystem{PICOLIBC}/include"),
                ])
            }
            // AArch64 MIR does not record the size of a jump table's entries.
            Target::Aarch64 => step
                .args([format!("-march=armv8-a{}", self.each_feature_after("+"))])
                .args(["-fno-jump-tables"]),
            // One reference output serves all targets, and on the others `char` has no sign.
            Target::X86_64 => step
                .args(["-funsigned-char"])
                .args(self.features.iter().map(|it| format!("-m{it}"))),
        }
    }

    pub(crate) fn llc_flags(&self) -> Vec<String> {
        let baseline = match self.target {
            // Without these, llc drops the hard-float ABI.
            Target::Riscv64 | Target::Riscv32 => "+m,+a,+f,+d,+c",
            Target::Aarch64 => "+neon",
            Target::X86_64 => "+sse2",
        };
        vec![
            format!("-{:?}", self.level),
            format!("-mattr={baseline}{}", self.each_feature_after(",+")),
            format!("-relocation-model={}", if self.pic { "pic" } else { "static" }),
            "-global-isel".into(),
            "-global-isel-abort=2".into(),
            // Stack colouring crashes when llc resumes from MIR.
            "-no-stack-coloring".into(),
        ]
    }

    pub(crate) fn llc(&self) -> Step {
        Step::new(LLC).args(self.llc_flags())
    }

    /// The input of `stage`, made from the IR `module`.
    pub(crate) fn mir(&self, module: &Artifact, stage: Stage, name: &str) -> Artifact {
        let step = self.llc().args([stage.stop(self.target)]).input(module);
        step.cached(&format!("{self}/{name}.{}.mir", stage.first().name()))
    }

    /// LLVM's own selection of `input`, which is that of `stage`.
    pub(crate) fn select(&self, input: &Artifact, stage: Stage, name: &str) -> Artifact {
        let passes = [stage.redo(self.target), "-stop-after=instruction-select".into()];
        let step = self.llc().args(passes).input(input);
        step.cached(&format!("{self}/{name}.llvm-selected.mir"))
    }

    /// The program that links, the arguments before the objects, and the libraries after them.
    pub(crate) fn linker(&self) -> Result<(String, Vec<String>, Vec<String>)> {
        let words = |text: &str| Vec::from_iter(text.split(' ').map(String::from));
        if self.target != Target::Riscv32 {
            return Ok((format!("{}-linux-gnu-gcc", self.target), words("-static"), words("-lm")));
        }
        // Debian has no C library for this Linux, so a bare one gets its system calls from us.
        let source = Artifact::text("sources/system32.c", include_str!("../programs/system32.c"));
        let clang = Build::new(self.target, Level::O2).clang().args(["-w", "-c", "-fno-builtin"]);
        let system = clang.input(&source).cached("riscv32-O2/system32.o");
        let mut flags =
            words("-march=rv32imafdc -mabi=ilp32d -nostdlib -Wl,--no-relax,--gc-sections");
        flags.push(system.make()?.display().to_string());
        let libraries = words(&format!("-L{PICOLIBC}/lib/rv32imafdc/ilp32d -lc -lgcc -lc"));
        Ok(("riscv64-unknown-elf-gcc".into(), flags, libraries))
    }

    pub(crate) fn emulator(&self) -> Call {
        if self.target.to_string() == std::env::consts::ARCH {
            return Call::new("env");
        }
        Call::new(format!("qemu-{}", self.target))
            .args(["-L", &format!("/usr/{}-linux-gnu", self.target)])
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let debug = if self.debug { "-g" } else { "" };
        let model = if self.pic { "" } else { "-static" };
        write!(f, "{}-{:?}{debug}{model}{}", self.target, self.level, self.each_feature_after("-"))
    }
}

/// The functions that llc's `warnings` say it compiled by SelectionDAG.
pub(crate) fn fallbacks(warnings: &str) -> BTreeSet<String> {
    let names = warnings.lines().filter_map(|line| line.split_once("used fallback path for "));
    names.map(|(_, name)| name.trim().to_owned()).collect()
}

/// The bytes of code in `objects`.
pub(crate) fn text_bytes<'a>(objects: impl IntoIterator<Item = &'a Path>) -> Result<u64> {
    let sections = Call::new("llvm-size-22").arg("-A").args(objects).read()?;
    let size = |line: &str| line.split_whitespace().nth(1)?.parse::<u64>().ok();
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    code.map(size).sum::<Option<u64>>().context("cannot read llvm-size's output")
}
