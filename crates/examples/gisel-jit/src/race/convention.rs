//! Gives a generated function the JIT's convention, so that one caller serves any signature.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, MemFlags, Opcode};

/// It then takes the address of an array, reads its arguments from that, writes its results there and
/// returns 0.
pub(super) fn pass_by_array(func: &mut Function) {
    let Some(entry) = func.layout.entry_block() else { return };
    func.signature.params = vec![AbiParam::new(I64)];
    func.signature.returns = vec![AbiParam::new(I8)];
    let parameters = func.dfg.detach_block_params(entry).as_slice(&func.dfg.value_lists).to_vec();
    let (array, flags) = (func.dfg.append_block_param(entry, I64), MemFlags::trusted());

    let mut at = FuncCursor::new(func).at_first_insertion_point(entry);
    for (offset, parameter) in (0..).step_by(8).zip(parameters) {
        let ty = at.func.dfg.value_type(parameter);
        at.ins().with_result(parameter).load(ty, flags, array, offset);
    }
    let ends = at.func.layout.blocks().filter_map(|block| at.func.layout.last_inst(block));
    let returns: Vec<_> =
        ends.filter(|&inst| at.func.dfg.insts[inst].opcode() == Opcode::Return).collect();
    for inst in returns {
        at.goto_inst(inst);
        for (offset, result) in (0..).step_by(8).zip(at.func.dfg.inst_args(inst).to_vec()) {
            at.ins().store(flags, result, array, offset);
        }
        let zero = at.ins().iconst(I8, 0);
        at.func.dfg.replace(inst).return_(&[zero]);
    }
}
