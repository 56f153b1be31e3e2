//! Traces a defect in a rule's actions back to the operand of the pattern.

use super::Builder;
use crate::dag::failure::{Cause, Failure};
use crate::dag::matcher::{Binding, Bound};
use crate::dag::operators::Op;
use crate::dag::output::Output;
use crate::results::{Defect, Flaw};
use gisel_ir::Opcode;

impl<'a> Builder<'_, '_, 'a> {
    pub(super) fn blame(&self, result: &Output<'a>, defect: Defect) -> Failure {
        let next = self.output_actions.iter().find(|&&(action, _)| action >= defect.action);
        let built = next.map_or(result, |&(_, output)| result.numbered(output));
        let own = next.is_some_and(|&(action, _)| action == defect.action);
        let input = self.input_at(built, defect.render).filter(|_| own);
        let node = &input.unwrap_or(built).node;
        let message = match node.op {
            Op::Instr(instr) => format!("the result of `{}` {}", instr.record, defect.cause),
            _ => format!("`{node}` {}", defect.cause),
        };
        // SelectionDAG is lax about classes, and each of LLVM's releases has a few patterns that
        // count on that. They must not stop a whole target from compiling.
        if matches!(defect.cause, Flaw::Class(_)) && self.model.is_llvm() {
            return Cause::IllFormed.because(message);
        }
        Failure::malformed(message).at(node.written).at(built.node.written)
    }

    /// The input that gives an instruction its render at `index`, unless that is a result.
    fn input_at<'o>(&self, built: &'o Output<'a>, index: usize) -> Option<&'o Output<'a>> {
        let Op::Instr(instr) = built.node.op else { return None };
        // The class of a `REG_SEQUENCE` is written in the place of its result.
        let mut next = if instr.opcode == Opcode::REG_SEQUENCE { 0 } else { instr.operands.defs };
        built.inputs.iter().filter(|_| index >= instr.operands.defs).find(|input| {
            next += match self.binding(input) {
                Some(Binding { kind: Bound::Complex(_, range), form, .. })
                    if !matches!(form.node.op, Op::Complex { .. }) =>
                {
                    range.len()
                }
                _ => 1,
            };
            index < next
        })
    }
}
