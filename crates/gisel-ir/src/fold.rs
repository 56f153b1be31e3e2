//! Whether an instruction can be done at a later instruction's place.

use crate::{Inst, Ir, Operand, Properties, Reg, Target};

/// How many instructions a fold may cross, which keeps selection linear. Debug values do not count.
pub const FOLD_DISTANCE: usize = 64;

/// Why an instruction cannot be folded into a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It is a phi, or touches a physical register.
    Pinned,
    /// It would have to be done twice, as something else needs a result of it.
    Shared,
    /// It is in another block.
    OtherBlock,
    /// It is more than [`FOLD_DISTANCE`] instructions away.
    TooFar,
    /// It cannot be moved across this instruction.
    Across(Inst),
}

/// Whether all that `inst` does with memory is to read it, in no set order.
#[inline]
pub fn reads_simply(ir: &impl Ir, inst: Inst) -> bool {
    let mut accesses = (0..).map_while(|index| ir.memory(inst, index)).peekable();
    accesses.peek().is_some() && accesses.all(|access| access.is_simple())
}

/// Whether an instruction with these properties can be dropped once its results are unused.
#[inline]
pub fn is_removable(ir: &impl Ir, inst: Inst, properties: Properties) -> bool {
    !properties.has_effects()
        && (!properties.contains(Properties::MAY_LOAD) || reads_simply(ir, inst))
}

/// Says whether `inst`, which defines something that `root` reads, can be done at `root`'s place.
pub fn check_fold(
    ir: &impl Ir,
    target: &Target,
    use_count: impl Fn(Reg) -> u32,
    inst: Inst,
    root: Inst,
) -> Result<(), Obstacle> {
    let opcode = ir.opcode(inst);
    let physical = |operand| matches!(operand, Operand::PhysReg(reg, _) if reg.0 != 0);
    if opcode.is_phi() || ir.operands(inst).any(physical) {
        return Err(Obstacle::Pinned);
    }
    let properties = target.properties(opcode);
    if properties.is_pure() {
        return Ok(());
    }
    let results = ir.operands(inst).take_while(|operand| operand.is_def()).filter_map(Operand::reg);
    if results.map(|reg| u64::from(use_count(reg))).sum::<u64>() > 1 {
        return Err(Obstacle::Shared);
    }
    if ir.block_of(inst) != ir.block_of(root) {
        return Err(Obstacle::OtherBlock);
    }
    // A plain load may pass other plain loads. Anything else may pass only pure instructions.
    let plain = is_removable(ir, inst, properties);
    let between = core::iter::successors(ir.prev_inst(root), |&later| ir.prev_inst(later));
    let real = between.map(|other| (other, target.properties(ir.opcode(other))));
    for (other, properties) in
        real.filter(|(_, is)| !is.contains(Properties::DEBUG)).take(FOLD_DISTANCE + 1)
    {
        if other == inst {
            return Ok(());
        }
        if !(properties.is_pure() || plain && is_removable(ir, other, properties)) {
            return Err(Obstacle::Across(other));
        }
    }
    Err(Obstacle::TooFar)
}
