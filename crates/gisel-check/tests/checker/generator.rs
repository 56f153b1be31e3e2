//! What the generator builds in memory is what a user would read from its text.

use gisel_check::generate::Pattern;
use gisel_mir::Function;
use gisel_vm::ir::{OperandSpec, Properties, Standard};
use gisel_vm::{Ir, Target};
use std::sync::Arc;

#[test]
fn each_generic_opcode_gives_functions_and_mutants_that_read_back() {
    use OperandSpec::{Any, Block, Symbol};
    let target = Arc::new(Target::default());
    let needs_no_example = |(_, it): &(_, &Standard)| {
        it.properties.contains(Properties::GENERIC)
            && it.inputs.rest != Some(Any)
            && !it.inputs.fixed.iter().any(|spec| matches!(spec, Block | Symbol))
    };
    let mut missing = Vec::new();
    for (opcode, standard) in Standard::iter().filter(needs_no_example) {
        let pattern = Pattern::of_opcode(opcode).unwrap();
        let Some(parent) = (0..100).find_map(|seed| pattern.function(&target, seed)) else {
            missing.push(standard.name);
            continue;
        };
        assert!(parent.insts().any(|inst| parent.opcode(inst) == opcode), "{parent}");
        for function in (0..6).filter_map(|seed| pattern.mutant(&parent, seed)) {
            let text = function.to_string();
            let read =
                Function::parse(&text, target.clone()).and_then(|it| it.verify().map(|()| it));
            assert_eq!(read.unwrap_or_else(|error| panic!("{error}\n{text}")).to_string(), text);
        }
    }
    // It takes pointers in two address spaces, and only a rule can name a second.
    assert_eq!(missing, ["G_ADDRSPACE_CAST"]);
}
