//! The `RUN` lines of a test that call one of the passes that gisel stands in for.

use std::collections::BTreeMap;

use crate::llvm::Stage;

/// The options of llc that change what a pass makes of a function.
const KEPT: [&str; 5] = ["mtriple", "mattr", "mcpu", "relocation-model", "code-model"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub(super) stage: Stage,
    /// llc's name for the pass.
    pub(super) pass: String,
    /// Each as `-name=value`.
    pub(super) options: Vec<String>,
}

/// Each such run, once. Those that are meant to fail, or that run several passes, are left out.
pub(super) fn of(test: &str) -> Vec<Run> {
    let lines = test.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim()));
    let script = Vec::from_iter(lines).join("\n").replace("\\\n", " ");
    let mut runs = Vec::new();
    for run in script.lines().filter_map(parse) {
        if !runs.contains(&run) {
            runs.push(run);
        }
    }
    runs
}

fn parse(line: &str) -> Option<Run> {
    let call = line.strip_prefix("llc ")?.split('|').next()?;
    let mut words = call.split_whitespace();
    let mut given = BTreeMap::new();
    while let Some(word) = words.next() {
        let word = word.trim_start_matches('-');
        let (name, value) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
        let name = if name == "march" { "mtriple" } else { name };
        if name == "run-pass" || KEPT.contains(&name) {
            let value = value.or_else(|| words.next())?.trim_matches(['"', '\'']);
            given.entry(name).or_insert_with(Vec::new).push(value);
        }
    }
    let pass = Some(given.remove("run-pass")?.join(",")).filter(|it| !it.contains(','))?;
    let stage = match pass.split_once('-')?.1 {
        "select" => Stage::Select,
        "prelegalizer-combiner" => Stage::PreLegalize,
        "postlegalizer-combiner" => Stage::PostLegalize,
        _ => return None,
    };
    let options = given.iter().map(|(name, values)| format!("-{name}={}", values.join(",")));
    Some(Run { stage, pass, options: options.collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_keeps_its_pass_and_its_subtarget() {
        let test = "# RUN: llc -O0 -mtriple riscv64 -mattr=+m -mattr='+d' \\\n\
            # RUN:   -run-pass=instruction-select %s -o - | FileCheck %s -mcpu=x\n\
            # RUN: llc -mtriple=riscv64 -mattr=+m,+d -run-pass instruction-select %s\n\
            # RUN: not llc -mtriple=riscv32 -run-pass=instruction-select %s\n\
            # RUN: llc -run-pass=legalizer -run-pass=instruction-select %s\n\
            # RUN: llc -march=aarch64 -run-pass=aarch64-postlegalizer-combiner %s\n";
        let found =
            Vec::from_iter(of(test).into_iter().map(|run| (run.stage, run.options.join(" "))));
        let wanted = [
            (Stage::Select, "-mattr=+m,+d -mtriple=riscv64".to_owned()),
            (Stage::PostLegalize, "-mtriple=aarch64".to_owned()),
        ];
        assert_eq!(found, wanted);
    }
}
