//! Comparing the rules that `gisel compile` imports with llvm-tblgen's, on an LLVM source tree.
//!
//! LLVM's table does not say where a rule came from, so rules are compared as multisets of their
//! root and emitted opcodes. The table is reduced to that as it streams by, and cached.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::cache::{self, Key};
use crate::process::{self, Call};
use crate::tally::Tally;
use crate::tree::{Description, Tree};
use crate::{records, workspace};

const RULES_SHOWN: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these descriptions, named as their top file without `.td`
    #[arg(long, value_delimiter = ',')]
    target: Vec<String>,
    /// Also list what we gain by inferring classes, and why we skip what we do
    #[arg(long)]
    details: bool,
    /// The binary to test; by default it is built
    #[arg(long)]
    gisel: Option<PathBuf>,
}

/// How often each line occurs.
type Counts = BTreeMap<String, usize>;

fn count(lines: impl IntoIterator<Item = impl Into<String>>) -> Counts {
    let mut counts = Counts::new();
    lines.into_iter().for_each(|line| *counts.entry(line.into()).or_default() += 1);
    counts
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let tree = Tree::from_environment()?;
    let peer = tree.tool("llvm-tblgen");
    let gisel = workspace::gisel(options.gisel.as_deref(), "quick")?;
    let scratch = workspace::scratch("import")?;
    let mut tally = Tally::default();
    for description in selectors(tree.descriptions(&options.target)?) {
        let (args, Description { name, top, .. }) = (description.arguments(), description);
        let key =
            Key::of((&args, records::stamp(&peer)?, records::sources_stamp(&tree.root, &top)?));
        let theirs = cache::remember(&format!("import/{name}.txt"), key, || summary(&peer, &args))?;

        let report = scratch.join(format!("{name}.json"));
        let compile = Call::new(&gisel).arg("compile").args(&args).arg("--report").arg(&report);
        let compile = compile.arg("-o").arg(report.with_extension("gmt"));
        let passed = match process::verdict(compile.run())? {
            Ok(_) => {
                let ours = serde_json::from_str(&process::read(&report)?)?;
                let comparison = Comparison::new(&theirs, &ours);
                comparison.print(&name);
                if options.details {
                    print_details(&theirs, &ours);
                }
                comparison.missing.is_empty()
            }
            Err(failed) => {
                println!("{name:<12} FAILED: {failed}\n    {compile}");
                false
            }
        };
        *if passed { &mut tally.passed } else { &mut tally.failed } += 1;
    }
    ensure!(tally != Tally::default(), "no such target has GlobalISel");
    Ok(tally)
}

/// The top file of each target that has register banks, or the one that adds GlobalISel to it.
fn selectors(descriptions: Vec<Description>) -> impl Iterator<Item = Description> {
    let mut chosen = BTreeMap::new();
    for description in descriptions {
        let folder = description.top.with_file_name("");
        let banks = format!("{}RegisterBanks.td", description.name.trim_end_matches("GISel"));
        if [&folder, &folder.join("GISel")].iter().any(|folder| folder.join(&banks).exists()) {
            chosen.insert(folder, description);
        }
    }
    chosen.into_values()
}

/// A line `rule ROOT OPCODES…` for each rule that llvm-tblgen imports, and
/// `class FILE:LINE` for each that it skips for want of a register class.
fn summary(peer: &Path, args: &[OsString]) -> Result<String> {
    let warnings = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(peer);
    command.args(["-gen-global-isel", "-optimize-match-table=false", "-warn-on-skipped-patterns"]);
    command.args(args).stdout(Stdio::piped()).stderr(warnings.reopen()?);
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let rules = rules_of(BufReader::new(child.stdout.take().context("the output is piped")?));
    let (status, warnings) = (child.wait()?, process::read(warnings.path())?);
    ensure!(status.success(), "{command:?}: {status}\n{warnings:.2000}");
    let places = warnings.lines().filter_map(wants_class);
    Ok(places.fold(rules?, |summary, place| summary + "class " + place + "\n"))
}

fn rules_of(table: impl BufRead) -> Result<String> {
    let (mut summary, mut opcodes) = (String::new(), Vec::new());
    for line in table.lines() {
        let line = line?;
        // Since LLVM 21 a line starts with its offset, in a comment.
        let text = line.trim_start();
        let text =
            text.strip_prefix("/*").and_then(|rest| rest.split_once("*/")).map_or(text, |x| x.1);
        let (step, rest) = text.trim_start().split_once(',').unwrap_or((text, ""));
        let opcode = || Some(rest.split_once("::")?.1.split_once(')')?.0.to_owned());
        match step {
            "GIM_CheckOpcode" if rest.starts_with(" /*MI*/0,") => opcodes.extend(opcode()),
            "GIR_BuildMI" | "GIR_BuildRootMI" | "GIR_MutateOpcode" => opcodes.extend(opcode()),
            "GIR_Done" | "GIR_EraseRootFromParent_Done" => {
                summary += &format!("rule {}\n", signature(std::mem::take(&mut opcodes)));
            }

            _ => {}
        }
    }
    Ok(summary)
}

/// The root, then the emitted opcodes in order of name.
fn signature(mut opcodes: Vec<String>) -> String {
    opcodes.get_mut(1..).unwrap_or_default().sort();
    opcodes.join(" ")
}

/// The `file:line` of a warning that a pattern was skipped for want of a register class.
fn wants_class(warning: &str) -> Option<&str> {
    let (place, reason) = warning.split_once(": warning: Skipped pattern: ")?;
    let phrases = ["infer register class", "EXTRACT_SUBREG child #0 could not be coerced"];
    phrases.iter().any(|phrase| reason.contains(phrase)).then_some(place.rsplit_once(':')?.0)
}

fn lines_of<'a>(summary: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    summary.lines().filter_map(move |line| line.strip_prefix(kind)?.strip_prefix(' '))
}

fn entries<'a>(report: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    report[list].as_array().into_iter().flatten()
}

#[derive(Debug, PartialEq)]
struct Comparison {
    theirs: usize,
    ours: usize,
    /// LLVM's rules of which we have fewer, and by how many.
    missing: Counts,
    /// Those that we have with one more `COPY`. Their result is in a physical register, and LLVM's
    /// rule leaves the root's undefined.
    with_copy: Counts,
    /// Those for which we skip a pattern of the same root, because its result is ill formed.
    ill_formed: Counts,
}

impl Comparison {
    fn new(summary: &str, report: &Value) -> Self {
        let mut ours = count(entries(report, "rules").map(|rule| {
            let opcodes = entries(rule, "roots").chain(entries(rule, "emits"));
            signature(opcodes.filter_map(|name| Some(name.as_str()?.to_owned())).collect())
        }));
        let mut missing = count(lines_of(summary, "rule"));
        let totals = (missing.values().sum(), ours.values().sum());
        // Pairs off rules, and returns how many of LLVM's are left.
        let mut pair = |rule: &str, count: usize| {
            let spare = ours.entry(rule.to_owned()).or_default();
            let paired = count.min(*spare);
            *spare -= paired;
            count - paired
        };
        missing.iter_mut().for_each(|(rule, count)| *count = pair(rule, *count));
        let mut with_copy = Counts::new();
        for (rule, count) in &mut missing {
            let longer = signature(rule.split(' ').chain(["COPY"]).map(str::to_owned).collect());
            let left = pair(&longer, *count);
            with_copy.extend((left < *count).then(|| (rule.clone(), *count - left)));
            *count = left;
        }
        let mut ill_formed = Counts::new();
        for skipped in entries(report, "skipped").filter(|it| it["cause"] == "result is ill formed")
        {
            let root = skipped["roots"][0].as_str();
            let stands_for = |(rule, count): &(&String, &mut usize)| {
                **count > 0 && rule.split(' ').next() == root
            };
            if let Some((rule, count)) = missing.iter_mut().find(stands_for) {
                *count -= 1;
                *ill_formed.entry(rule.clone()).or_default() += 1;
            }
        }
        missing.retain(|_, count| *count > 0);
        Comparison { theirs: totals.0, ours: totals.1, missing, with_copy, ill_formed }
    }

    fn print(&self, name: &str) {
        let Self { theirs, ours, missing, with_copy, ill_formed } = self;
        let lacking: usize = missing.values().sum();
        println!("{name:<12} LLVM has {theirs:>6} rules and we {ours:>6}; we lack {lacking}");
        for (rule, count) in with_copy {
            println!("    {count} with a COPY of the result added: {rule}");
        }
        for (rule, count) in ill_formed {
            println!("    {count} skipped as ill formed: {rule}");
        }
        for (rule, count) in missing.iter().take(RULES_SHOWN) {
            println!("    {count} missing: {rule}");
        }
    }
}

fn print_details(summary: &str, report: &Value) {
    let text = |entry: &'_ Value, field: &str| entry[field].as_str().unwrap_or("").to_owned();
    let rules = count(entries(report, "rules").map(|rule| text(rule, "source")));
    for (place, skipped) in count(lines_of(summary, "class")) {
        let short = place.rsplit('/').next().unwrap_or(&place);
        let ours = rules.get(&place).copied().unwrap_or(0);
        let left = entries(report, "skipped").find(|entry| entry["source"] == place);
        let left =
            left.map_or(String::new(), |entry| format!(", and skip: {}", text(entry, "reason")));
        println!("    {short}: LLVM skips {skipped} for want of a class; we have {ours}{left}");
    }
    for (cause, patterns) in count(entries(report, "skipped").map(|entry| text(entry, "cause"))) {
        println!("    we skip {patterns:>6}: {cause}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_we_lack_is_found() {
        let rule = |root, emitted| {
            format!(
                "/* 3 */ GIM_CheckOpcode, /*MI*/0, Encode(Generic::{root}),\n\
                 GIM_CheckOpcode, /*MI*/1, Encode(Generic::G_MUL),\n\
                 GIR_BuildMI, /*InsnID*/1, /*Opcode*/Encode(Toy::LI),\n\
                 GIR_BuildRootMI, /*Opcode*/Encode(Toy::{emitted}),\n\
                 GIR_Done,\n"
            )
        };
        let add = rule("G_ADD", "ADD");
        let table = [&add, &add, &rule("G_FADD", "FADD")].map(String::as_str).concat();
        let summary = rules_of(table.as_bytes()).unwrap();
        let report = serde_json::json!({ "rules": [
            { "roots": ["G_ADD"], "emits": ["LI", "ADD"] },
            { "roots": ["G_FADD"], "emits": ["LI", "FADD", "COPY"] },
        ] });
        let expected = Comparison {
            theirs: 3,
            ours: 2,
            missing: count(["G_ADD ADD LI"]),
            with_copy: count(["G_FADD FADD LI"]),
            ill_formed: Counts::new(),
        };
        assert_eq!(Comparison::new(&summary, &report), expected);
    }
}
