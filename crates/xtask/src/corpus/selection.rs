//! Which cases a command line means.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::case::{Route, Setup};
use super::programs::{Kind, SEED_STRIDE};
use crate::llvm::{self, Build, Level, Target};
use crate::workspace;

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// [default: all]
    #[arg(long, value_delimiter = ',')]
    target: Vec<Target>,
    /// [default: all]
    #[arg(long, value_delimiter = ',')]
    program: Vec<Kind>,
    /// [default: O0 and O2, and O3 for aarch64]
    #[arg(long, value_delimiter = ',')]
    level: Vec<Level>,
    #[arg(long, value_delimiter = ',', default_value = "select,combine,all,lower,emit")]
    route: Vec<Route>,
    /// The csmith and random programs: N, or FIRST-LAST
    #[arg(long, default_value = "1-200", value_parser = parse_seeds)]
    seeds: RangeInclusive<u64>,
    /// Only the builds with debug information: Lua at O0; zlib, builtins and small csmith programs at O2
    #[arg(short = 'g', conflicts_with = "no_g")]
    only_g: bool,
    /// Only the builds without debug information
    #[arg(long)]
    no_g: bool,
    /// Extensions of the one target, such as +zba,+zbb,+zbs or +lse
    #[arg(long, value_delimiter = ',', requires = "target")]
    features: Vec<String>,
    /// Use the static relocation model
    #[arg(long)]
    no_pic: bool,
    /// The table for `gisel select`
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// The table for `gisel combine`
    #[arg(long, value_name = "FILE")]
    combine_table: Option<PathBuf>,
    /// Have llc verify the MIR only as it reads it, and `gisel emit` check no allocation: faster
    #[arg(long)]
    verify_once: bool,
    /// The binary to test [default: build it]
    #[arg(long, value_name = "PATH")]
    gisel: Option<PathBuf>,
    /// The cargo profile to build gisel with
    #[arg(long, default_value = "quick", conflicts_with = "gisel")]
    profile: String,
    /// How many tools run at once [default: one for each core]
    #[arg(short, long)]
    pub(super) jobs: Option<usize>,
}

/// The cases that differ only in their seed.
pub(super) struct Group {
    pub(super) kind: Kind,
    pub(super) build: Build,
    pub(super) route: Route,
    pub(super) seeds: RangeInclusive<u64>,
}

fn parse_seeds(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let seeds = first.parse()?..=last.parse()?;
    ensure!(!seeds.is_empty(), "the range is empty");
    ensure!(*seeds.end() < SEED_STRIDE, "seeds stop below {SEED_STRIDE}");
    Ok(seeds)
}

fn or_all<'a, T: ValueEnum>(chosen: &'a [T], all: &'a [T]) -> &'a [T] {
    if chosen.is_empty() { all } else { chosen }
}

impl Selection {
    pub(super) fn groups(&self) -> Vec<Group> {
        let mut groups = Vec::new();
        for &kind in or_all(&self.program, Kind::value_variants()) {
            let seeds = if kind.is_seeded() { self.seeds.clone() } else { 0..=0 };
            for build in self.builds(kind) {
                // These need more of a system than `system32.c` supplies.
                if build.target == Target::Riscv32 && matches!(kind, Kind::Lua | Kind::Sqlite) {
                    continue;
                }
                let group =
                    |&route| Group { kind, build: build.clone(), route, seeds: seeds.clone() };
                // llc's verifier refuses what its own legalizer and selector make of this one.
                let llc_fails = kind == Kind::Builtins && build.debug && build.target.is_riscv();
                // The baseline of RISC-V has no vectors, and LLVM's legalizer gives up on most.
                let has_vectors = matches!(kind, Kind::Vectors | Kind::RandomVectors);
                let needs_ours = kind == Kind::RandomWide || has_vectors && build.target.is_riscv();
                let routes = self.route.iter().filter(|route| match route {
                    Route::Emit => Target::EMITTED.contains(&build.target),
                    _ if !Target::ALL.contains(&build.target) => false,
                    Route::Lower => true,
                    Route::Combine | Route::Llvm => !llc_fails && !needs_ours,
                    Route::Select | Route::All => !needs_ours,
                });
                groups.extend(routes.map(group));
            }
        }
        groups
    }

    fn builds(&self, kind: Kind) -> Vec<Build> {
        let debug_level = match kind {
            Kind::Lua => Some(Level::O0),
            Kind::Builtins | Kind::Zlib | Kind::Csmith => Some(Level::O2),
            Kind::Vectors
            | Kind::Random
            | Kind::RandomVectors
            | Kind::RandomWide
            | Kind::Sqlite => None,
        };
        let features = self.features.iter().map(|name| name.trim_start_matches('+').to_owned());
        let features = Vec::from_iter(features);
        let mut builds = Vec::new();
        for &target in or_all(&self.target, Target::value_variants()) {
            let usual: &[_] = match target {
                Target::Aarch64 => &[Level::O0, Level::O2, Level::O3],
                _ => &[Level::O0, Level::O2],
            };
            for &level in or_all(&self.level, usual) {
                let build = |debug| Build {
                    target,
                    level,
                    debug,
                    pic: !self.no_pic,
                    features: features.clone(),
                };
                builds.extend((!self.only_g).then(|| build(false)));
                builds.extend((!self.no_g && debug_level == Some(level)).then(|| build(true)));
            }
        }
        builds
    }

    /// Checks the call, and builds gisel if it is going to run.
    pub(super) fn setup(&self, runs_gisel: bool) -> Result<Setup> {
        ensure!(!self.groups().is_empty(), "the filters leave no case");
        ensure!(
            self.features.is_empty() || self.target.len() == 1,
            "--features takes one --target"
        );
        crate::packages::require()?;
        let find = |table: &Option<PathBuf>| {
            let find = |file: &PathBuf| file.canonicalize().context(file.display().to_string());
            table.as_ref().map(find).transpose()
        };
        let (table, combine_table) = (find(&self.table)?, find(&self.combine_table)?);
        let mut gisel = PathBuf::new();
        if runs_gisel && self.route.iter().any(|&route| route != Route::Llvm) {
            gisel = workspace::gisel(self.gisel.as_deref(), &self.profile)?;
        }
        Ok(Setup { gisel, table, combine_table, verify_each_pass: !self.verify_once })
    }

    /// The arguments that choose just one case of this selection.
    pub(super) fn arguments_for(&self, group: &Group, seed: u64) -> String {
        let Build { target, level, debug, pic, features } = &group.build;
        let (kind, route) = (llvm::spelling(&group.kind), llvm::spelling(&group.route));
        let mut words = vec![format!("--program {kind}")];
        words.extend(group.kind.is_seeded().then(|| format!("--seeds {seed}")));
        words.push(format!("--target {target} --level {level:?} --route {route}"));
        words.push(if *debug { "-g" } else { "--no-g" }.into());
        words.extend((!pic).then(|| "--no-pic".into()));
        words.extend(features.iter().map(|feature| format!("--features {feature}")));
        let files = [
            ("table", &self.table),
            ("combine-table", &self.combine_table),
            ("gisel", &self.gisel),
        ];
        for (flag, file) in files {
            words.extend(file.iter().map(|file| format!("--{flag} {}", file.display())));
        }
        words.join(" ")
    }
}
