//! The verifier and the evaluator agree on how many lanes each result has.

use gisel_check::eval::{Role, Settings, Value, World, evaluate};
use gisel_ir::{Ir, Reg, Target, Type};
use gisel_ir::{OperandList, OperandSpec, Properties, Standard};
use gisel_mir::Function;
use std::collections::BTreeSet;

const TYPES: [&str; 7] =
    ["s32", "s64", "p0", "<2 x s32>", "<4 x s32>", "<2 x p0>", "<vscale x 2 x s32>"];

/// An instruction with these types for its indices, after the definitions of its inputs.
fn instance(standard: &Standard, types: [&str; 3]) -> Option<String> {
    let ty = |spec: OperandSpec| Some(types[spec.type_index()?]);
    // One more than the fixed operands, where there may be more.
    let spread = |list: OperandList| list.iter().take(list.fixed.len() + 1).enumerate();
    let (mut text, mut inputs) = (String::new(), Vec::new());
    for (at, spec) in spread(standard.inputs) {
        inputs.push(match spec {
            OperandSpec::Immediate => "0".into(),
            OperandSpec::Integer => "i32 1".into(),
            OperandSpec::Predicate if standard.family.has_floats() => "floatpred(oeq)".into(),
            OperandSpec::Predicate => "intpred(eq)".into(),
            OperandSpec::Mask => "shufflemask(1, 0)".into(),
            _ => {
                text += &format!("%in{at}:_({}) = G_IMPLICIT_DEF\n", ty(spec)?);
                format!("%in{at}")
            }
        });
    }
    let results = spread(standard.results).map(|(at, it)| Some(format!("%out{at}:_({})", ty(it)?)));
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
    let generic =
        Standard::ALL.iter().filter(|standard| standard.properties.contains(Properties::GENERIC));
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
