//! Later passes move and delete instructions by what their defs declare, and not by their meanings. So
//! a proof holds only if the first covers the second.

use super::super::solver::{Step, unsupported};
use super::Stated;
use super::operands::Built;
use gisel_bytecode::meanings::{Effect, Value};
use gisel_ir::{PhysReg, Properties};

/// Refuses an instruction that touches memory or a physical register without saying so.
pub(super) fn expect(built: &Built, stated: Stated<'_>) -> Step {
    let target = stated.target;
    for inst in &built.insts {
        let (Ok(meaning), Some(instr)) = (stated.of(inst.opcode), target.instr(inst.opcode)) else {
            continue;
        };
        let lists = |list: &[PhysReg], name: &str| {
            stated.meanings.is_zero(name)
                || list.iter().any(|&it| target.reg_name(it) == Some(name))
        };
        let may = |it| target.properties(inst.opcode).intersects(it | Properties::SIDE_EFFECTS);
        let defs = [&instr.signature.implicit_defs[..], &inst.clobbers].concat();
        let read = meaning.values.iter().find_map(|value| match &value.0 {
            Value::Register { name } if !lists(&instr.signature.implicit_uses, name) => {
                Some(format!("reads ${name}, which is not in its `Uses`"))
            }
            Value::Load { .. } if !may(Properties::MAY_LOAD) => {
                Some("loads, but lacks `mayLoad`".into())
            }
            _ => None,
        });
        let written = meaning.effects.iter().find_map(|effect| match effect {
            Effect::Write { name, .. } if !lists(&defs, name) => {
                Some(format!("writes ${name}, which is not in its `Defs`"))
            }
            Effect::Store { .. } if !may(Properties::MAY_STORE) => {
                Some("stores, but lacks `mayStore`".into())
            }
            _ => None,
        });
        if let Some(omission) = read.or(written) {
            return unsupported(format!("{} {omission}", meaning.name));
        }
    }
    Ok(())
}
