//! What the allocator and the encoder need of the table's registers and opcodes, by number.

use crate::x64::reg::*;
use gisel_vm::{Opcode, PhysReg, Target};
use regalloc2::{MachineEnv, OperandConstraint, PReg, RegClass};

/// The table's registers, in the order of their encodings.
const BY_ENCODING: [PhysReg; 16] =
    [RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15];

const CALLER_SAVED: [PhysReg; 9] = [RSI, RDI, R8, R9, R10, R11, RAX, RCX, RDX];
pub(crate) const CALLEE_SAVED: [PhysReg; 5] = [RBX, R12, R13, R14, R15];

/// `None` for no register.
#[inline]
pub(crate) fn preg(reg: PhysReg) -> Option<PReg> {
    BY_ENCODING.iter().position(|&it| it == reg).map(|at| PReg::new(at, RegClass::Int))
}

/// The registers to allocate, and the constraints on each opcode.
pub(crate) struct Machine {
    pub(crate) env: MachineEnv,
    /// For each of the table's own opcodes, one for each explicit operand.
    constraints: Vec<Vec<OperandConstraint>>,
}

impl Machine {
    pub(crate) fn new(target: &Target) -> Machine {
        let ints = |regs: &[_]| [regs.iter().copied().filter_map(preg).collect(), vec![], vec![]];
        let env = MachineEnv {
            preferred_regs_by_class: ints(&CALLER_SAVED),
            non_preferred_regs_by_class: ints(&CALLEE_SAVED),
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        Machine { env, constraints: target.opcodes().map(|it| translate(target, it)).collect() }
    }

    /// It is shorter than the operands of a copy or a branch, which may be in any register.
    #[inline]
    pub(crate) fn constraints(&self, opcode: Opcode) -> &[OperandConstraint] {
        let own = opcode.index().wrapping_sub(Opcode::FIRST_TARGET.index());
        self.constraints.get(own).map_or(&[], Vec::as_slice)
    }
}

/// The table puts a tie on the input, and regalloc2 on the result. Its number for the input counts
/// only registers, which is the same as long as no other operand comes first.
fn translate(target: &Target, opcode: Opcode) -> Vec<OperandConstraint> {
    let mut all = Vec::new();
    for (at, constraint) in target.constraints(opcode).enumerate() {
        let fixed = constraint.fixed.and_then(preg);
        all.push(fixed.map_or(OperandConstraint::Reg, OperandConstraint::FixedReg));
        if let Some(result) = constraint.tied_to {
            all[result] = OperandConstraint::Reuse(at);
        }
    }
    all
}
