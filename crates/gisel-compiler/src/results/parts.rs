//! Checks the instructions that put a register together from parts.

use super::{Finding, Flaw, Inspection};
use gisel_bytecode::{Action, Render};
use gisel_ir::{Opcode, SubReg};

/// Each part that an instruction writes: the index of the value's render, and the sub-register.
fn written(opcode: Opcode, renders: &[Render]) -> impl Iterator<Item = (usize, SubReg)> {
    let first = match opcode {
        Opcode::REG_SEQUENCE => 1,
        Opcode::INSERT_SUBREG | Opcode::SUBREG_TO_REG => 2,
        _ => renders.len(),
    };
    (first..renders.len()).step_by(2).filter_map(|at| match renders.get(at + 1)? {
        &Render::SubRegIndex { sub } => Some((at, sub)),
        _ => None,
    })
}

impl Inspection<'_, '_> {
    pub(super) fn parts(&mut self, opcode: Opcode, renders: &[Render]) -> Result<(), Finding> {
        let name = |sub: SubReg| &self.model.registers[sub].name;
        for (number, (at, sub)) in written(opcode, renders).enumerate() {
            let part = self.class_of(&renders[0]).map(|whole| self.part_class(whole, sub));
            let part = part.transpose().map_err(|cause| (0, Flaw::Class(cause)))?.flatten();
            let place = || format!("the part `{}`", name(sub));
            self.width(&renders[at], part, place).map_err(|cause| (at, Flaw::Class(cause)))?;

            for (_, other) in written(opcode, renders).take(number) {
                let known = self.checker.overlaps.entry((other, sub));
                if other == sub {
                    return Err((at + 1, Flaw::Overlap("is written twice".into())));
                } else if *known.or_insert_with(|| self.model.registers.overlap(other, sub)) {
                    return Err((
                        at + 1,
                        Flaw::Overlap(format!("overlaps `{}`, which is written too", name(other))),
                    ));
                }
            }
            if opcode == Opcode::INSERT_SUBREG && self.is_only_written_for(&renders[1], sub) {
                return Err((
                    at + 1,
                    Flaw::Overlap("is written twice, so the first value is lost".into()),
                ));
            }
        }
        Ok(())
    }

    /// Whether `whole` is a temporary that nothing else reads, and whose part `sub` the rule wrote.
    fn is_only_written_for<'r>(&'r self, mut whole: &'r Render, sub: SubReg) -> bool {
        for action in self.earlier.iter().rev() {
            let &Render::Temp { temp, .. } = whole else { return false };
            let is_it =
                |it: &&Render| matches!(**it, Render::Temp { temp: other, .. } if other == temp);
            let &Action::Build { opcode, ref operands, .. } = action else { continue };
            if operands.first().filter(is_it).is_none() {
                continue;
            }
            if self.rule.actions.iter().flat_map(Action::renders).filter(is_it).count() > 2 {
                return false;
            }
            if written(opcode, operands).any(|(_, other)| other == sub) {
                return true;
            }
            match operands.get(1).filter(|_| opcode == Opcode::INSERT_SUBREG) {
                Some(inner) => whole = inner,
                None => return false,
            }
        }
        false
    }
}
