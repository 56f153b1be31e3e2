//! Selected instructions as text.

use crate::program::Program;
use gisel_vm::{Operand, RegFlags, Target};
use regalloc2::{Block, Function};

/// A line for each block and each instruction. A register has the number of its Cranelift value.
pub(crate) fn lines(program: &Program, target: &Target) -> Vec<String> {
    let mut lines = Vec::new();
    for block in (0..program.num_blocks()).map(Block::new) {
        lines.push(format!("b{}{}:", block.index(), passed(program.block_params(block))));
        for inst in program.block_insns(block).iter() {
            let (opcode, operands) = program.inst(inst);
            let own = operands.iter().take_while(|it| !matches!(it, Operand::Block(_)));
            let mut words: Vec<_> = own.filter_map(|&it| word(it, target)).collect();
            if program.is_branch(inst) {
                let args = passed(program.branch_blockparams(block, inst, 0));
                let successors = program.block_succs(block).iter();
                words.extend(successors.map(|to| format!("b{}{args}", to.index())));
            }
            let name = target.opcode_name(opcode).unwrap_or_default();
            lines.push(format!("    {name} {}", words.join(", ")).trim_end().into());
        }
    }
    lines
}

fn passed(regs: &[regalloc2::VReg]) -> String {
    let names: Vec<_> = regs.iter().map(|reg| format!("v{}", reg.vreg())).collect();
    if names.is_empty() { String::new() } else { format!("({})", names.join(", ")) }
}

fn word(operand: Operand, target: &Target) -> Option<String> {
    Some(match operand {
        Operand::Reg(reg, _) => format!("v{}", reg.0),
        Operand::PhysReg(_, mode) if mode.flags.contains(RegFlags::IMPLICIT) => return None,
        Operand::PhysReg(reg, _) => {
            target.reg_name(reg).filter(|_| reg.0 != 0).unwrap_or("_").into()
        }
        Operand::Symbol { id, offset, .. } => format!("ss{id}{offset:+}"),
        Operand::Predicate(predicate) => format!("{predicate:?}").to_lowercase(),
        other => other.imm()?.to_string(),
    })
}
