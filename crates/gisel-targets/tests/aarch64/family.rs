//! Families of small functions, written as expressions and loops over their parts.
//!
//! A line of a `.cases` file is a case, or `for A/B in a1/b1 a2/b2`, under which the indented
//! lines are read once for each value, with `$A` and `$B` replaced (`$A'X` before a capital).
//! A line that starts with `+`
//! continues the one before, and `{x|y}` stands for a case with each alternative.
//!
//! | in a case | meaning |
//! |---|---|
//! | `ADD:s32(x,y)` | `G_ADD` of that type; without one it has its user's, and with `-` none |
//! | `UADDO:s64+s32#1(x,y)` | several results, and which one the user reads |
//! | `s32`, `p0`, `f32`, `v4s32` | a general register, and with `f` or `v` a vector register |
//! | `a`, `b:s8`, …, `m` | one of four inputs that the selector cannot see into; a pointer to memory |
//! | `5`, `-1:s64` | a constant, or a splat of it |
//! | `[intpred(eq)]`, `[:: (load (s8))]` | an operand or an access, as MIR writes it |
//! | `BRCOND(x)` | a branch, whose direction is the result |
//! | `!`, anywhere | LLVM's selector cannot do it, or does it wrongly |
//!
//! Each case becomes `void f(const char in[4][16], char out[16][16], char *m)`.

use std::collections::BTreeMap;
use std::fmt::Write;

pub(super) struct Case {
    pub(super) text: String,
    /// Whether LLVM's selector can judge it.
    pub(super) has_peer: bool,
}

pub(super) fn cases(file: &str) -> Vec<Case> {
    let mut lines: Vec<String> = Vec::new();
    for line in file.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'))
    {
        match line.trim_start().strip_prefix('+') {
            Some(more) => lines.last_mut().unwrap().push_str(more),
            None => lines.push(line.to_owned()),
        }
    }
    let mut cases = Vec::new();
    expand_loops(&lines, &mut cases);
    cases
}

fn expand_loops(mut lines: &[String], cases: &mut Vec<Case>) {
    let indent = |line: &str| line.len() - line.trim_start().len();
    while let Some((line, rest)) = lines.split_first() {
        let body = rest.iter().take_while(|inner| indent(inner) > indent(line)).count();
        let (body, after) = rest.split_at(body);
        match line.trim().strip_prefix("for ").and_then(|head| head.split_once(" in ")) {
            Some((names, values)) => {
                for value in values.split_whitespace() {
                    let bind = |line: &String| {
                        let pairs = names.split('/').zip(value.split('/'));
                        pairs.fold(line.clone(), |line, (name, part)| substitute(&line, name, part))
                    };
                    expand_loops(&Vec::from_iter(body.iter().map(bind)), cases);
                }
            }
            None => expand_choices(line.trim(), cases),
        }
        lines = after;
    }
}

fn substitute(line: &str, name: &str, value: &str) -> String {
    let mut pieces = line.split('$');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |line, piece| match piece.strip_prefix(name) {
        Some(rest) if !rest.starts_with(char::is_uppercase) => line + value + rest,
        _ => line + "$" + piece,
    })
}

fn expand_choices(line: &str, cases: &mut Vec<Case>) {
    let Some((before, rest)) = line.split_once('{') else {
        let has_peer = !line.contains('!');
        return cases.push(Case { text: line.replace(['!', '\''], ""), has_peer });
    };
    let (choices, after) = rest.split_once('}').unwrap();
    for choice in choices.split('|') {
        expand_choices(&format!("{before}{choice}{after}"), cases);
    }
}

/// The bank and the type, as MIR writes them after a register.
fn bank_and_type(ty: &str) -> (&'static str, String) {
    match ty.split_at(1) {
        ("f", bits) => ("fpr", format!("s{bits}")),
        ("v", rest) => {
            let (count, lane) = rest.split_at(rest.find(['s', 'p']).unwrap());
            ("fpr", format!("<{count} x {lane}>"))
        }
        _ => ("gpr", ty.to_owned()),
    }
}

struct Writer<'a> {
    rest: &'a str,
    body: String,
    regs: usize,
    /// The inputs so far, by number and type.
    inputs: BTreeMap<(usize, &'a str), String>,
}

impl<'a> Writer<'a> {
    fn take_until(&mut self, ends: &[char]) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        taken
    }

    fn skip(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn emit(&mut self, types: &[&str], text: &str) -> Vec<String> {
        let regs = Vec::from_iter((self.regs..self.regs + types.len()).map(|at| format!("%{at}")));
        self.regs += types.len();
        let defs = regs.iter().zip(types).map(|(reg, ty)| {
            let (bank, ty) = bank_and_type(ty);
            format!("{reg}:{bank}({ty})")
        });
        let equals = if types.is_empty() { "" } else { " = " };
        writeln!(self.body, "    {}{equals}{text}", Vec::from_iter(defs).join(", ")).unwrap();
        regs
    }

    fn value(&mut self, ty: &str, text: &str) -> String {
        self.emit(&[ty], text).remove(0)
    }

    fn constant(&mut self, ty: &str, value: &str) -> String {
        if let Some((count, bits)) = ty.strip_prefix('v').and_then(|shape| shape.split_once('s')) {
            let lanes = vec![self.constant(&format!("s{bits}"), value); count.parse().unwrap()];
            return self.value(ty, &format!("G_BUILD_VECTOR {}", lanes.join(", ")));
        }
        let value = value
            .strip_prefix("0x")
            .map_or_else(|| value.parse(), |hex| i128::from_str_radix(hex, 16));
        let bits = if ty == "p0" { 64 } else { ty[1..].parse().unwrap() };
        let value = value.unwrap() << (128 - bits) >> (128 - bits);
        self.value(ty, &format!("G_CONSTANT i{bits} {value}"))
    }

    fn slot(&mut self, base: &str, index: usize) -> String {
        let offset = self.constant("s64", &(16 * index).to_string());
        self.value("p0", &format!("G_PTR_ADD {base}, {offset}"))
    }

    fn input(&mut self, ty: &'a str, index: usize) -> String {
        if let Some(earlier) = self.inputs.get(&(index, ty)) {
            return earlier.clone();
        }
        let (address, memory) = (self.slot("%0", index), bank_and_type(ty).1);
        let loaded = self.value(ty, &format!("G_LOAD {address} :: (load ({memory}))"));
        let input = self.value(ty, &format!("G_FREEZE {loaded}"));
        self.inputs.insert((index, ty), input.clone());
        input
    }

    /// `value` is first cut off from the store, so that the two are selected apart.
    fn output(&mut self, ty: &str, value: &str, index: usize) {
        let (address, memory) = (self.slot("%1", index), bank_and_type(ty).1);
        let value = self.value(ty, &format!("G_FREEZE {value}"));
        self.emit(&[], &format!("G_STORE {value}, {address} :: (store ({memory}))"));
    }

    /// Reads one expression, and gives its results and their types.
    fn expression(&mut self, inherited: &'a str) -> Vec<(String, &'a str)> {
        if self.skip('[') {
            let text = self.take_until(&[']']);
            self.skip(']');
            return vec![(text.to_owned(), inherited)];
        }
        let head = self.take_until(&[':', '(', ',', ')']);
        let written =
            if self.skip(':') { self.take_until(&['#', '(', ',', ')']) } else { inherited };
        let chosen = self.skip('#').then(|| self.take_until(&['(']).parse::<usize>().unwrap());
        if !self.skip('(') {
            let leaf = match ["a", "b", "c", "d"].iter().position(|&name| name == head) {
                Some(index) => self.input(written, index),
                None if head == "m" => "%2".to_owned(),
                None => self.constant(written, head),
            };
            return vec![(leaf, written)];
        }

        let types = Vec::from_iter(written.split('+').filter(|&ty| ty != "-"));
        let mut operands = Vec::new();
        while !self.skip(')') {
            operands.push(self.expression(types.first().unwrap_or(&"s64")).remove(0).0);
            self.skip(',');
        }
        let operands = operands.join(", ").replace(", ::", " ::");
        if head == "BRCOND" {
            self.emit(&[], &format!("G_BRCOND {operands}, %bb.2\n    G_BR %bb.1\n  bb.1:"));
            self.output("p0", "%2", 0);
            self.body += "  bb.2:\n";
            return Vec::new();
        }
        let prefix = if head == "COPY" { "" } else { "G_" };
        let results =
            self.emit(&types, &format!("{prefix}{head} {operands}")).into_iter().zip(types);
        match chosen {
            Some(index) => results.skip(index).take(1).collect(),
            None => results.collect(),
        }
    }
}

impl Case {
    /// The case as a function of a `.mir` file.
    pub(super) fn function(&self, name: &str) -> String {
        let mut writer =
            Writer { rest: &self.text, body: String::new(), regs: 0, inputs: BTreeMap::new() };
        for argument in 0..3 {
            writer.value("p0", &format!("COPY $x{argument}"));
        }
        for (index, (value, ty)) in writer.expression("s32").into_iter().enumerate() {
            writer.output(ty, &value, index);
        }
        assert_eq!(writer.rest, "", "in {}", self.text);
        format!(
            "---\nname: {name}\nalignment: 4\nlegalized: true\nregBankSelected: true\n\
             tracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x0, $x1, $x2\n{}    RET_ReallyLR\n...\n",
            writer.body
        )
    }
}
