//! Tests of reading and translating LLVM IR.

mod bodies;
mod limits;
mod refusals;
mod symbols;

use gisel_ir::{Function, Ir, Opcode, unit::Unit};
use gisel_llvm::{Error, Module, Translator};

/// The unit and the functions of a module for x86-64, which have been verified.
fn translate(text: &str) -> Result<(Unit, Vec<Function>), Error> {
    let table = gisel_bytecode::Table::from_bytes(gisel_tables::X86_64).unwrap();
    let module = Module::new(text.into())?;
    let translator = Translator::new(&module, table.target().clone())?;
    let mut worker = translator.worker();
    let functions: Result<Vec<_>, _> =
        translator.bodies().iter().map(|&it| worker.translate(it)).collect();
    functions.iter().flatten().for_each(|function| function.verify().unwrap());
    Ok((translator.unit().clone(), functions?))
}

fn count(function: &Function, opcode: Opcode) -> usize {
    function.insts().filter(|&inst| function.opcode(inst) == opcode).count()
}
