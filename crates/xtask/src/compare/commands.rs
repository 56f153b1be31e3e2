//! The row that shows how each command other than the passes grows with its input.

use std::fs;

use anyhow::Result;

use super::generated::{self, SHAPES};
use super::{Bench, Goal, Unit};
use crate::llvm::{Stage, Target};
use crate::process::Call;

/// Time in the square of the size would give 100.
const GROWTH: f64 = 15.0;

/// An input of any size, and the commands that are given it.
struct Case {
    what: &'static str,
    file: &'static str,
    /// The size of the smaller input.
    size: usize,
    text: fn(usize) -> String,
    /// The words before the input's path.
    commands: &'static [&'static str],
}

const ON_RULES: &[&str] =
    &["records", "compile -o /dev/null", "disasm", "lint", "witness --all -o -"];
const ON_MIR: &[&str] = &["explain --target riscv64", "coverage --target riscv64"];
const RUN: &[&str] = &["run --target riscv64"];

#[rustfmt::skip]
const CASES: [Case; 9] = [
    Case { what: "ranges under one opcode", file: "in.td", size: 300, text: ranges, commands: ON_RULES },
    Case { what: "constants under one opcode", file: "in.td", size: 300, text: constants, commands: ON_RULES },
    Case { what: "combine rules", file: "in.td", size: 30, text: combines, commands: &["check -j1 --functions 4"] },
    Case { what: "functions", file: "in.mir", size: 100, text: |count| selectable(count, 128), commands: ON_MIR },
    Case { what: "steps in one block", file: "in.mir", size: 12_800, text: |count| selectable(1, count), commands: ON_MIR },
    Case { what: "functions that are called", file: "in.mir", size: 2_000, text: calls, commands: RUN },
    Case { what: "stack objects", file: "in.mir", size: 10_000, text: stack_objects, commands: RUN },
    Case { what: "blocks", file: "in.mir", size: 10_000, text: blocks, commands: RUN },
    Case { what: "cases of a switch", file: "in.mir", size: 3_000, text: switch, commands: RUN },
];

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

const TARGET: &str = r#"include "prelude/Prelude.td"
def T : Target;
foreach n = 0...3 in def R#n : Register;
def GPR : RegisterClass<"T", [i64], 64, (sequence "R%u", 0, 3)>;
def Bank : RegisterBank<"B", [GPR]>;
def ADDI : Instruction { let OutOperandList = (outs GPR:$d); let InOperandList = (ins GPR:$a, i64imm:$b); }
"#;

fn ranges(count: usize) -> String {
    let rule = |at: usize| {
        let (low, high) = (10 * at, 10 * at + 5);
        format!(
            "def L{at} : ImmLeaf<i64, [{{ return Imm >= {low} && Imm < {high}; }}]>;\n\
             def : Pat<(add GPR:$a, L{at}:$b), (ADDI $a, $b)>;\n"
        )
    };
    [TARGET, &each(count, rule)].concat()
}

fn constants(count: usize) -> String {
    let rule = |at| format!("def : Pat<(add GPR:$a, {at}), (ADDI $a, {at})>;\n");
    [TARGET, &each(count, rule)].concat()
}

fn combines(count: usize) -> String {
    let rule = |at| {
        format!(
            "def r{at} : GICombineRule<(defs root:$d), (match (G_SUB i32:$d, $x, {at})), \
             (apply (G_ADD $d, $x, (i32 -{at})))>;\n"
        )
    };
    ["include \"prelude/Prelude.td\"\n", &each(count, rule)].concat()
}

fn selectable(functions: usize, length: usize) -> String {
    generated::module(Target::Riscv64, Stage::Select, &SHAPES, functions, length)
}

fn calls(count: usize) -> String {
    let call = |at| format!("    PseudoCALL @f{at}, implicit-def $x1\n");
    let callee = |at| format!("---\nname: f{at}\nbody: |\n  bb.0:\n    PseudoRET\n");
    format!(
        "---\nname: main\nbody: |\n  bb.0:\n{}    PseudoRET\n{}",
        each(count, call),
        each(count, callee)
    )
}

fn stack_objects(count: usize) -> String {
    let object = |at| format!("  - {{ id: {at}, size: 8, alignment: 8 }}\n");
    let store = |at| {
        format!(
            "    %{at}:_(p0) = G_FRAME_INDEX %stack.{at}\n    G_STORE %{at}, %{at} :: (store (p0))\n"
        )
    };
    format!("name: main\nstack:\n{}body: |\n  bb.0:\n{}", each(count, object), each(count, store))
}

fn blocks(count: usize) -> String {
    let block = |at| format!("  bb.{at}:\n    %{at}:_(s64) = G_CONSTANT i64 {at}\n");
    format!("name: main\nbody: |\n{}", each(count, block))
}

/// A loop that takes each entry of a jump table once, and joins them in one phi.
fn switch(count: usize) -> String {
    let list = |item: fn(usize) -> String| (3..count + 3).map(item).collect::<Vec<_>>().join(", ");
    let (entries, successors) = (list(|at| format!("'%bb.{at}'")), list(|at| format!("%bb.{at}")));
    let inputs = list(|at| format!("%i, %bb.{at}"));
    let cases = each(count, |at| format!("  bb.{}:\n    G_BR %bb.2\n", at + 3));
    let end = count + 3;
    format!(
        "name: main
jumpTable:
  kind: block-address
  entries:
    - id: 0
      blocks: [ {entries} ]
body: |
  bb.0:
    %zero:_(s64) = G_CONSTANT i64 0
    %one:_(s64) = G_CONSTANT i64 1
    %count:_(s64) = G_CONSTANT i64 {count}
    %table:_(p0) = G_JUMP_TABLE %jump-table.0
  bb.1:
    successors: {successors}
    %i:_(s64) = G_PHI %zero, %bb.0, %next, %bb.2
    G_BRJT %table, %jump-table.0, %i
  bb.2:
    %taken:_(s64) = G_PHI {inputs}
    %next:_(s64) = G_ADD %taken, %one
    %more:_(s1) = G_ICMP intpred(ult), %next, %count
    G_BRCOND %more, %bb.1
    G_BR %bb.{end}
{cases}  bb.{end}:
    PseudoRET
"
    )
}

pub(super) fn growth(bench: &mut Bench<'_>) -> Result<()> {
    for Case { what, file, size, text, commands } in CASES {
        let [large, small] =
            [10 * size, size].map(|size| bench.folder.join(format!("{size}-{file}")));
        fs::write(&large, text(10 * size))?;
        fs::write(&small, text(size))?;
        for command in commands {
            let call = |input| Call::new(&bench.gisel).args(command.split(' ')).arg(input);
            let name = command.split(' ').next().unwrap_or_default();
            let work = format!("{name}, {} {what}", 10 * size);
            bench.print_growth(&work, [call(&large), call(&small)], GROWTH)?;
        }
    }
    Ok(())
}

impl Bench<'_> {
    /// Sets the time and the memory of a command beside those for a tenth of its input.
    pub(super) fn print_growth(
        &mut self,
        work: &str,
        [large, small]: [Call; 2],
        most: f64,
    ) -> Result<()> {
        let [large_time, small_time, large_peak, small_peak] = self.best(|| {
            let (large, small) = (self.cost(&large)?, self.cost(&small)?);
            Ok([large.seconds, small.seconds, large.peak_bytes, small.peak_bytes])
        })?;
        let label = |figure| format!("{figure} for ten times the input: {work}");
        self.print(&label("time"), Unit::Seconds, [large_time, small_time], Goal::Within(most));
        self.print(&label("memory"), Unit::Bytes, [large_peak, small_peak], Goal::Within(most));
        Ok(())
    }
}
