//! Comparing compiled immediate predicates and transforms with the same C++ built by clang.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, anyhow};
use gisel_bytecode::{Check, Expr, Inputs, Node};
use gisel_compiler::Model;
use gisel_compiler::cxx::{Subject, predicate, transform};
use gisel_ir::Feature;
use gisel_tablegen::{Record, Records, Value};

use crate::process::Call;
use crate::tally::Tally;
use crate::tree::{Description, Tree};
use crate::workspace;

/// The share of the integer predicates in a target's rules that must need no hook.
const LEAST_PERCENT: usize = 90;
const RANDOM_VALUES: u64 = 400;
/// A file of ours that uses each operator and helper.
const OWN_FILE: &str = "crates/gisel-compiler/tests/cxx/helpers.td";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also these descriptions of the LLVM tree, such as AArch64,RISCVGISel
    #[arg(long, value_delimiter = ',')]
    target: Vec<String>,
}

/// One piece of code, at one width.
struct Case<'a> {
    def: Record<'a>,
    code: &'a str,
    subject: Subject,
    bits: u32,
    expr: Expr,
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    let own = Description::of(workspace::root().join(OWN_FILE));
    let mut tally = agreement(&own, &own.evaluate()?)?;
    if !options.target.is_empty() {
        for description in Tree::from_environment()?.descriptions(&options.target)? {
            let records = description.evaluate()?;
            tally += agreement(&description, &records)?;
            tally += share(&description, &records)?;
        }
    }
    Ok(tally)
}

fn flag(def: Record<'_>, field: &str) -> bool {
    def.get(field).and_then(Value::as_bit) == Some(true)
}

/// Counts the integer predicates of the imported rules that need a hook.
fn share(description: &Description, records: &Records) -> Result<Tally> {
    let table = gisel_compiler::compile_file(&description.top, &description.options())?.table;
    let (contents, mut hooked) = (table.contents(), BTreeMap::new());
    let on_integers = |name: &str| {
        records.def(name).is_some_and(|def| def.is_a("ImmLeaf") && !flag(def, "IsAPFloat"))
    };
    table.for_each_rule(|rule| {
        for check in rule.checks {
            let (name, is_hook) = match *check {
                Check::Expr { test, .. } => (&*contents.exprs[usize::from(test.0)].name, false),
                Check::Hook { hook, .. } => (&*contents.hooks[usize::from(hook.0)].name, true),
                _ => continue,
            };
            if on_integers(name) {
                *hooked.entry(name).or_default() |= is_hook;
            }
        }
    });
    let hooks: Vec<&str> = hooked.iter().filter(|entry| *entry.1).map(|entry| *entry.0).collect();
    let (all, pure) = (hooked.len(), hooked.len() - hooks.len());
    println!(
        "{}: {pure} of the {all} integer predicates in its rules need no hook; these do: {}",
        description.name,
        hooks.join(", ")
    );
    let passed = all > 0 && pure * 100 >= all * LEAST_PERCENT;
    Ok(Tally { passed: passed.into(), failed: (!passed).into(), skipped: 0 })
}

/// All the distinct code that compiles, whether or not a rule uses it.
fn cases<'a>(model: &Model<'a>) -> Result<Vec<Case<'a>>> {
    let (mut cases, mut seen) = (Vec::new(), BTreeSet::new());
    let defs = ["ImmLeaf", "SDNodeXForm"].map(|class| model.records.derived_from(class));
    for def in defs.concat() {
        let is_transform = def.is_a("SDNodeXForm");
        let code = def.string(if is_transform { "XFormFunction" } else { "ImmediateCode" })?;
        let (subject, widths): (_, &[u32]) = match is_transform {
            true if def.def("Opcode")?.name() == "fpimm" => (Subject::FloatNode, &[32, 64]),
            true => (Subject::IntNode, &[32, 64]),
            false if flag(def, "IsAPFloat") => (Subject::ApFloat, &[16, 32, 64]),
            false if flag(def, "IsAPInt") => (Subject::ApInt, &[16, 32, 64]),
            false => (Subject::Imm, &[64]),
        };
        let kind = if matches!(subject, Subject::ApFloat | Subject::FloatNode) { 'f' } else { 'i' };
        let compile = if is_transform { transform } else { predicate };
        for &bits in widths {
            let vt = format!("{kind}{bits}");
            match compile(def.name(), code, subject, Some(&vt), &model.subtarget) {
                Ok(expr) if seen.insert((code, subject as u8, bits)) => {
                    cases.push(Case { def, code, subject, bits, expr });
                }
                _ => {}
            }
        }
    }
    Ok(cases)
}

/// Small numbers, those around each power of two and each constant of the code, and random ones.
fn values(cases: &[Case<'_>]) -> BTreeSet<i64> {
    let constant = |node: &Node| if let Node::Const(value) = *node { Some(value) } else { None };
    let constants = cases.iter().flat_map(|case| &case.expr.nodes).filter_map(constant);
    let edges = constants.chain((0..64).map(|bit| 1 << bit)).flat_map(|edge| [edge, !edge]);
    let mut values: BTreeSet<i64> = (-130..=260).collect();
    values.extend(edges.flat_map(|edge| (-1..=1).map(move |step| edge.wrapping_add(step))));
    for seed in 0..RANDOM_VALUES {
        let random = xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()) as i64;
        let (right, left) = (seed % 64, seed / 7 % 48);
        values.extend([
            random >> right,
            (random >> 52) << left,
            (u64::MAX >> right << left) as i64,
        ]);
    }
    values
}

fn program(cases: &[Case<'_>]) -> Result<String> {
    let mut source = format!("{}\nvoid showAll() {{\n", include_str!("harness.cpp"));
    for Case { def, code, subject, bits, .. } in cases {
        let (binding, result) = match subject {
            Subject::Imm => ("int64_t Imm = Value;", "bool"),
            Subject::ApInt => ("const APInt Imm = toInt(Value, Bits);", "bool"),
            Subject::ApFloat => ("const APFloat Imm = toFloat(Value, Bits);", "bool"),
            Subject::IntNode => ("IntNode Node{toInt(Value, Bits)}, *N = &Node;", "int64_t"),
            Subject::FloatNode => ("FloatNode Node{toFloat(Value, Bits)}, *N = &Node;", "int64_t"),
        };
        writeln!(
            source,
            "// {def}\nfor (bool Wide : {{false, true}})\n\
             show([](int64_t Value, unsigned Bits) -> int64_t {{ {binding}\n\
             return [&]() -> {result} {{ {code}\n}}(); }}, {bits}, Wide);"
        )?;
    }
    Ok(source + "}\n")
}

struct Reading {
    value: i64,
    bits: u32,
    on: Option<Feature>,
}

impl Inputs for Reading {
    fn value(&self, _: u8) -> Option<i64> {
        Some(self.value << (64 - self.bits) >> (64 - self.bits))
    }

    fn has(&self, feature: Feature) -> bool {
        self.on == Some(feature)
    }
}

fn clang_results(name: &str, cases: &[Case<'_>], values: &BTreeSet<i64>) -> Result<String> {
    let folder = workspace::scratch(&format!("predicates/{name}"))?;
    let [source, binary, input] = ["code.cpp", "code", "values.txt"].map(|file| folder.join(file));
    fs::write(&source, program(cases)?)?;
    fs::write(&input, values.iter().map(|value| format!("{value}\n")).collect::<String>())?;
    let flags = Call::new("llvm-config-22").args(["--cxxflags", "--ldflags", "--libs"]).read()?;
    // Without optimisation and with wrapping, what C++ leaves undefined does not end the program.
    let clang = Call::new("clang++-22").args(["-w", "-O0", "-fwrapv", "-DNDEBUG"]).arg(&source);
    clang.args(flags.split_whitespace()).arg("-o").arg(&binary).run()?;
    Call::new(&binary).arg(&input).read()
}

fn agreement(description: &Description, records: &Records) -> Result<Tally> {
    let model = Model::new(records).map_err(|error| anyhow!("{error}"))?;
    let features = model.describe()?.features;
    let wide = (0..).map(Feature).zip(features).find(|(_, feature)| feature.name == "64bit");
    let cases = cases(&model)?;
    let values = values(&cases);
    let results = clang_results(&description.name, &cases, &values)?;

    let (mut tally, mut lines, mut undefined) =
        (Tally::default(), results.lines(), BTreeSet::new());
    for Case { def, bits, expr, .. } in &cases {
        let mut differences = Vec::new();
        for on in [None, wide.as_ref().map(|(feature, _)| *feature)] {
            let mut theirs = lines.next().context("a line is missing")?.split_whitespace();
            for &value in &values {
                let theirs =
                    u64::from_str_radix(theirs.next().context("a result is missing")?, 16)?;
                match expr.evaluate(&Reading { value, bits: *bits, on }) {
                    Some(ours) if ours as u64 == theirs => {}
                    Some(ours) => differences.push((value, ours, theirs as i64)),
                    None => _ = undefined.insert(def.name()),
                }
            }
        }
        match differences.first() {
            None => tally.passed += 1,
            Some((value, ours, theirs)) => {
                println!(
                    "FAILED: {def} on i{bits} {value} gives {ours}, and clang's gives {theirs}"
                );
                tally.failed += 1;
            }
        }
    }
    println!(
        "{}: {} of {} pieces of code agree with clang on {} values",
        description.name,
        tally.passed,
        cases.len(),
        values.len()
    );
    if !undefined.is_empty() {
        println!("  no value for some inputs, as after a shift out of range: {undefined:?}");
    }
    Ok(tally)
}
