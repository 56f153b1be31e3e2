//! Selected instructions as text.

use gisel_vm::ir::Function;
use gisel_vm::{Ir, Operand, SymbolKind, Target};

/// A line for each block and each instruction. Blocks and registers keep Cranelift's numbers.
pub(crate) fn lines(function: &Function) -> Vec<String> {
    let (mut lines, target) = (Vec::new(), function.target());
    for block in function.blocks() {
        lines.push(format!("block{}:", block.0));
        for inst in function.block_insts(block) {
            let explicit = function.operands(inst).filter(|it| !it.is_implicit());
            let words: Vec<_> = explicit.filter_map(|it| word(it, target)).collect();
            let name = target.opcode_name(function.opcode(inst)).unwrap_or_default();
            lines.push(format!("    {name} {}", words.join(", ")).trim_end().into());
        }
    }
    lines
}

fn word(operand: Operand, target: &Target) -> Option<String> {
    Some(match operand {
        Operand::Reg(reg, _) => format!("v{}", reg.0),
        Operand::PhysReg(reg, _) => {
            target.reg_name(reg).filter(|_| reg.0 != 0).unwrap_or("_").into()
        }
        Operand::Block(block) => format!("block{}", block.0),
        Operand::Symbol { kind: SymbolKind::JumpTable, id, .. } => format!("table{id}"),
        Operand::Symbol { id, offset, .. } => format!("ss{id}{offset:+}"),
        other => other.imm()?.to_string(),
    })
}
