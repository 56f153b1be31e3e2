//! The programs that passes are measured on, each as one module.

use anyhow::Result;
use clap::ValueEnum;

use crate::cache::{Artifact, Step};
use crate::corpus::{Kind, Program};
use crate::llvm::{self, Build};

/// csmith's programs are small once they are optimised, so this many are linked.
const CSMITH_SEEDS: u64 = 24;

/// What differs between machines in the IR of a function. llc's flags take its place.
const HOST_ATTRIBUTES: [&str; 4] = ["target-cpu", "target-features", "tune-cpu", "probe-stack"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Sample {
    Lua,
    Sqlite,
    Zlib,
    /// zlib, as clang leaves it at -O0
    Unoptimized,
    /// Containers and sorting from Rust's standard library
    Rust,
    /// The same from C++'s, and regular expressions
    #[value(name = "c++")]
    Cxx,
    Csmith,
}

impl Sample {
    /// Whether the project's headline figures are about it.
    pub(super) fn is_headline(self) -> bool {
        matches!(self, Sample::Lua | Sample::Sqlite)
    }

    /// Its LLVM IR.
    pub(super) fn module(self, build: &Build) -> Result<Artifact> {
        let name = |extension| format!("{build}/whole/{}.{extension}", llvm::spelling(&self));
        // The libraries of these languages are only there for this machine, so its IR is taken over.
        let retargeted = |compile: Step, file: &str, source: &str| {
            let source = Artifact::text(&format!("sources/{file}"), source);
            let module = compile.input(&source).cached(&format!("native/{file}.ll"));
            let module = module.edited(&format!("native/{file}.portable.ll"), portable);
            let triple = format!("-mtriple={}-linux-gnu", build.target);
            Step::new(llvm::OPT).args([triple]).input(&module).cached(&name("bc"))
        };
        Ok(match self {
            Sample::Lua => Program::new(Kind::Lua, 0)?.whole(build),
            Sample::Sqlite => Program::new(Kind::Sqlite, 0)?.whole(build),
            Sample::Zlib => Program::new(Kind::Zlib, 0)?.whole(build),
            // Without `optnone`, llc runs the same passes on it as on the others.
            Sample::Unoptimized => Program::new(Kind::Zlib, 0)?
                .with_flags(&["-O0", "-Xclang", "-disable-O0-optnone"])
                .whole(build),
            Sample::Rust => {
                let rustc = Step::new("rustc").args(["--edition=2021", "--crate-type=lib", "-O"]);
                let rustc =
                    rustc.args(["--crate-name=containers", "--emit=llvm-ir", "-Cpanic=abort"]);
                let rustc = rustc.args(["-Cno-vectorize-loops", "-Cno-vectorize-slp"]);
                retargeted(rustc, "containers.rs", include_str!("../../programs/containers.rs"))
            }
            Sample::Cxx => {
                let clang =
                    Step::new(llvm::CLANG).args(["-O2", "-S", "-emit-llvm", "-fno-exceptions"]);
                let clang =
                    clang.args(["-fno-vectorize", "-fno-slp-vectorize", "-fno-jump-tables"]);
                retargeted(clang, "containers.cpp", include_str!("../../programs/containers.cpp"))
            }
            Sample::Csmith => {
                let module = |seed: u64| {
                    let source = Step::new("csmith").args(["--seed".to_owned(), seed.to_string()]);
                    let source = source.cached(&format!("sources/csmith/{seed}.c"));
                    let clang =
                        build.clang().args(["-I/usr/include/csmith", "-w", "-c", "-emit-llvm"]);
                    let clang = clang.args([format!("-Dmain=main{seed}")]).input(&source);
                    clang.cached(&format!("{build}/csmith-{seed}/renamed.bc"))
                };
                Step::new("llvm-link-22").inputs((1..=CSMITH_SEEDS).map(module)).cached(&name("bc"))
            }
        })
    }
}

/// A module without its triple, its data layout and the attributes that name a processor.
fn portable(module: &str) -> String {
    let is_portable =
        |word: &&str| !HOST_ATTRIBUTES.iter().any(|name| word.starts_with(&format!("\"{name}\"=")));
    let line = |line: &str| match line.starts_with("attributes #") {
        true => Vec::from_iter(line.split(' ').filter(is_portable)).join(" ") + "\n",
        false => format!("{line}\n"),
    };
    module.lines().filter(|line| !line.starts_with("target ")).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_portable_module_names_no_machine() {
        let module = "target triple = \"x86_64\"\ndeclare void @f() #0\n\
                      attributes #0 = { cold \"target-cpu\"=\"x86-64\" \"frame-pointer\"=\"all\" }\n";
        let expected = "declare void @f() #0\nattributes #0 = { cold \"frame-pointer\"=\"all\" }\n";
        assert_eq!(portable(module), expected);
    }
}
