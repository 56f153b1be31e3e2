//! The verifier and the evaluator agree on how many lanes each result has.

use gisel_check::eval::{Role, Settings, Value, World, evaluate};
use gisel_ir::Standard;
use gisel_ir::{Ir, Reg, Target, Type};
use gisel_mir::Function;
use std::collections::BTreeSet;

const TYPES: [&str; 7] =
    ["s32", "s64", "p0", "<2 x s32>", "<4 x s32>", "<2 x p0>", "<vscale x 2 x s32>"];

/// An instruction with these types for its indices, after the definitions of its inputs.
fn instance(standard: &Standard, types: [&str; 3]) -> Option<String> {
    let ty = |kind: u8| types[usize::from(kind - if kind >= b'P' { b'P' } else { b'0' })];
    let spread = |kinds: &[u8]| -> Vec<u8> {
        (0..kinds.len()).map(|at| kinds[if kinds[at] == b'*' { at - 1 } else { at }]).collect()
    };
    let (mut text, mut inputs) = (String::new(), Vec::new());
    for (at, kind) in spread(standard.shape.uses).into_iter().enumerate() {
        inputs.push(match kind {
            b'0'..=b'2' | b'P' | b'Q' => {
                text += &format!("%in{at}:_({}) = G_IMPLICIT_DEF\n", ty(kind));
                format!("%in{at}")
            }
            b'i' => "0".into(),
            b'k' => "i32 1".into(),
            b'c' => "intpred(eq)".into(),
            b'm' => "shufflemask(1, 0)".into(),
            _ => return None,
        });
    }
    let result = |(at, kind)| (kind != b'.').then(|| format!("%out{at}:_({})", ty(kind)));
    let results = spread(standard.shape.defs).into_iter().enumerate().map(result);
    let results = results.collect::<Option<Vec<_>>>().filter(|results| !results.is_empty())?;
    let access = if standard.name.contains("STORE") { "store" } else { "load" };
    let touches = ["LOAD", "_STORE", "ATOMIC"].iter().any(|it| standard.name.contains(it));
    let access = if touches { format!(" :: ({access} (s32))") } else { String::new() };
    Some(format!("{text}{} = {} {}{access}", results.join(", "), standard.name, inputs.join(", ")))
}

/// Keeps the number of lanes that each register gets.
struct Lanes(Vec<(Reg, usize)>);

impl World for Lanes {
    fn input(&mut self, _: &str, _: Type) -> Option<Value> {
        None
    }

    fn byte(&mut self, _: u64, _: u32) -> Option<u8> {
        Some(0)
    }

    fn defined(&mut self, reg: Reg, value: &Value) {
        self.0.push((reg, value.lanes().len()));
    }
}

#[test]
fn what_verifies_gives_the_lanes_of_its_type() {
    let settings = Settings { role: Role::Rewritten, vscale: 2, ..Settings::default() };
    let choices =
        TYPES.iter().flat_map(|&a| TYPES.iter().flat_map(move |&b| TYPES.map(|c| [a, b, c])));
    let generic = Standard::ALL.iter().filter(|standard| standard.name.starts_with("G_"));
    let texts: BTreeSet<String> = generic
        .flat_map(|standard| choices.clone().filter_map(|types| instance(standard, types)))
        .collect();
    let (target, mut verified, mut wrong) = (std::sync::Arc::new(Target::default()), 0, Vec::new());
    for text in &texts {
        let function = Function::parse(&with_block(text), target.clone()).expect(text);
        if function.verify().is_ok() {
            verified += 1;
            let mut seen = Lanes(Vec::new());
            evaluate(&function, &[], &settings, &mut seen);
            if seen.0.iter().any(|&(reg, lanes)| lanes != settings.lanes(function.ty(reg))) {
                wrong.push(text.as_str());
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(verified > 1000, "only {verified} of {} verify", texts.len());
}

fn with_block(lines: &str) -> String {
    let body: String = lines.lines().flat_map(|line| ["    ", line.trim_start(), "\n"]).collect();
    format!("---\nname: f\nbody: |\n  bb.0:\n{body}...\n")
}
