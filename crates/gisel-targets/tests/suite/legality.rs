//! Checks a table's `GILegal` records against llc's legalizer.

use super::{Suite, has_tool};
use gisel_mir::{Function, Reader};
use gisel_vm::ir::{Family, Legal, OperandSpec as S, Standard};
use gisel_vm::{Ir, Opcode, Type};
use std::collections::BTreeMap;

const HEADER: &str = "tracksRegLiveness: true
stack: [ { id: 0, size: 8 } ]
constants: [ { id: 0, value: 'i64 1' } ]
jumpTable: { kind: block-address, entries: [ { id: 0, blocks: [ '%bb.2' ] } ] }";

/// The instruction, after one that defines each of its inputs.
fn instructions(form: &Legal) -> Vec<String> {
    let standard = Standard::of(form.opcode).unwrap();
    let mut lines = Vec::new();
    let type_of = |spec: S| form.types[spec.type_index().unwrap()];
    let mut operand = |(at, &kind): (usize, &S)| match kind {
        S::Immediate => "1".to_owned(),
        S::Integer => format!("i{} 1", form.types[0].bits()),
        S::Float if form.types[0].bits() == 128 => format!("fp128 0xL{:032}", 0),
        S::Float => format!("{} 1.0", float_name(form.types[0])),
        S::Predicate if form.opcode == Opcode::G_FCMP => "floatpred(olt)".to_owned(),
        S::Predicate => "intpred(slt)".to_owned(),
        S::Block => "%bb.2".to_owned(),
        S::Symbol if form.opcode == Opcode::G_CONSTANT_POOL => "%const.0".to_owned(),
        S::Symbol if form.opcode == Opcode::G_JUMP_TABLE => "%jump-table.0".to_owned(),
        S::Symbol => "%stack.0".to_owned(),
        _ => {
            lines.push(format!("%in{at}:_({}) = IMPLICIT_DEF", type_of(kind)));
            format!("%in{at}")
        }
    };
    let inputs: Vec<_> = match form.opcode {
        Opcode::G_PHI => vec![operand((0, &S::Type0)), "%bb.0\n".to_owned()],
        _ => standard.inputs.fixed.iter().enumerate().map(&mut operand).collect(),
    };
    let results = || standard.results.fixed.iter().enumerate();
    let defined: Vec<_> =
        results().map(|(at, &kind)| format!("%out{at}:_({})", type_of(kind))).collect();
    let equals = if defined.is_empty() { "" } else { " = " };
    let start = if form.opcode == Opcode::G_PHI { "\n  bb.1:\n    " } else { "" };
    let (defined, inputs) = (defined.join(", "), inputs.join(", "));
    lines.push(format!("{start}{defined}{equals}{} {inputs}{}", standard.name, access(form)));
    lines.extend(results().map(|(at, _)| format!("FAKE_USE %out{at}")));
    lines
}

fn float_name(ty: Type) -> &'static str {
    match ty.bits() {
        16 => "half",
        32 => "float",
        _ => "double",
    }
}

fn access(form: &Legal) -> String {
    let kind = match form.opcode {
        Opcode::G_STORE => "store",
        Opcode::G_LOAD | Opcode::G_SEXTLOAD | Opcode::G_ZEXTLOAD => "load",
        Opcode::G_INDEXED_LOAD | Opcode::G_INDEXED_SEXTLOAD | Opcode::G_INDEXED_ZEXTLOAD => "load",
        Opcode::G_INDEXED_STORE => "store",
        _ => return String::new(),
    };
    let value = form.types[usize::from(form.opcode == Opcode::G_INDEXED_STORE)];
    let whole = form.memory_bits == 0 || value.bits() == form.memory_bits.into();
    format!(" :: ({kind} ({}))", if whole { value } else { Type::scalar(form.memory_bits) })
}

/// Whether a combine may make `form`, and [`instructions`] can write it. Selection takes some others
/// as the translator leaves them, which LLVM's legalizer does not.
fn is_compared(form: &Legal) -> bool {
    use Family::{Address, Atomic, Branch, BulkMemory, Other, Parts, Stack, State};
    let is_later = form.opcode.may_be_own();
    let is_passed = matches!(
        form.opcode.family(),
        Address | Atomic | Branch | BulkMemory | Other | Parts | Stack | State
    );
    let moves_pointers = form.memory_bits == 128 && form.types[0].address_space().is_some();
    let others = [Opcode::G_SEXT_INREG, Opcode::G_BITCAST, Opcode::G_FCANONICALIZE];
    !is_later && !is_passed && !moves_pointers && !others.contains(&form.opcode)
}

impl Suite {
    /// With just the features that a form names, llc's legalizer must leave it as it is.
    pub(crate) fn check_legality(&self) {
        if !has_tool("llc-22", "llvm-22") {
            return;
        }
        let table = self.load();
        let target = table.target();
        let mut groups = BTreeMap::<String, Vec<&Legal>>::new();
        for form in target.description().legal.iter().filter(|form| is_compared(form)) {
            let names = form
                .features
                .iter()
                .map(|&feature| format!("+{}", target.feature_name(feature).unwrap()));
            groups.entry(names.collect::<Vec<_>>().join(",")).or_default().push(form);
        }
        assert!(!groups.is_empty());

        let mut changed = Vec::new();
        for (features, forms) in groups {
            let function = |(at, form): (usize, &&Legal)| {
                let body = instructions(form).join("\n    ");
                format!("---\nname: f{at}\n{HEADER}\nbody: |\n  bb.0:\n    {body}\n  bb.2:\n...\n")
            };
            let input: String = forms.iter().enumerate().map(function).collect();
            // llc's selector converts halves with Zfhmin, but its legalizer asks for Zfh.
            let features = features.replace("+zfhmin", "+zfh");
            let arguments = [
                &format!("-mtriple={}", self.triple),
                &format!("-mattr={features}"),
                "-x=mir",
                "-run-pass=legalizer",
                "-global-isel-abort=2",
            ];
            let output = super::run("llc-22", &arguments, input.as_bytes());
            let documents: Vec<_> = Reader::new(&output[..]).unwrap().collect();
            assert_eq!(documents.len(), forms.len());
            let mut function = Function::new(target.clone());
            for (form, document) in forms.into_iter().zip(documents) {
                function.read(document.unwrap()).unwrap();
                let kept = function.insts().any(|inst| function.opcode(inst) == form.opcode);
                let lines = instructions(form);
                if function.is_failed() || !kept || function.insts().count() != lines.len() {
                    changed.push(format!("{} with `{features}`", lines.join("; ")));
                }
            }
        }
        assert!(changed.is_empty(), "llc does not call these legal:\n{}", changed.join("\n"));
    }
}
