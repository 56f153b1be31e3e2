//! What the benchmarks share: a program, a selector for it, and a pass that does no matching.

use gisel_mir::{Function, Reader};
use gisel_targets::TargetHooks;
use gisel_vm::{Features, Ir, Memory, NewInst, Operand, SelectHost, Selector, Table};
use std::{error::Error, sync::Arc};

/// Any failure ends a benchmark.
pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The bundled table for the MIR in `text`, and the features of its usual Linux baseline.
pub fn table_for(text: &str) -> (&'static [u8], &'static str) {
    if text.contains("target triple = \"aarch64") {
        (gisel_tables::AARCH64, "+pic")
    } else {
        (gisel_tables::RISCV64, "+m,+a,+f,+d,+c,+pic")
    }
}

/// Loads, verifies and links a table.
pub fn link((table, features): (&'static [u8], &str)) -> Result<Selector<TargetHooks>> {
    let table = Table::from_bytes(table)?;
    let features = Features::parse(table.target(), features)?;
    Ok(Selector::new(&table, &features, TargetHooks::new(table.target()))?)
}

/// Reads and verifies each function of `text` that awaits selection, and hands it to `each`.
pub fn for_each_function(
    text: &str,
    table: &Table,
    mut each: impl FnMut(&mut Function) -> Result<()>,
) -> Result<()> {
    let mut function = Function::new(Arc::new(table.target().clone()));
    for document in Reader::new(text.as_bytes())? {
        function.read(document?)?;
        if !function.is_failed() {
            function.verify()?;
            each(&mut function)?;
        }
    }
    Ok(())
}

/// The floor for any selector over this host: it replaces each instruction by a copy of itself.
#[inline(never)]
pub fn rewrite_without_matching(host: &mut impl SelectHost, operands: &mut Vec<Operand>) {
    for block in (0..host.num_blocks() as u32).rev().map(gisel_vm::Block) {
        let mut next = host.last_inst(block);
        while let Some(inst) = next {
            next = host.prev_inst(inst);
            operands.clear();
            operands.extend(Ir::operands(host, inst));
            let memory = host.memory(inst, 0).map(|_| Memory::Of(inst));
            let new = NewInst::new(host.opcode(inst), operands).with_flags(host.flags(inst));
            host.replace(inst, &new.with_memory(memory.as_slice()));
        }
    }
}
