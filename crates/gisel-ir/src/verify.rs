//! Refuses a malformed function, so that passes need not check what they read.

mod flow;
mod operands;

use crate::{Function, Inst, Ir, Opcode, Operand};
use alloc::{format, string::String};
use core::{fmt, ops::Deref};

/// What is wrong with a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerifyError {
    /// The instruction at fault.
    pub inst: Inst,
    /// The operand to blame, counting from the results.
    pub operand: Option<usize>,
    /// The cause, which names the opcode or the register.
    pub message: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "instruction {}: {}", self.inst.0, self.message)
    }
}

impl core::error::Error for VerifyError {}

/// How a message names the parts of a function. A reader knows the names that its user wrote.
pub trait Naming {
    /// The name of an opcode, such as `G_ADD`.
    fn name_opcode(&self, opcode: Opcode) -> &str;

    /// The name of a register operand, such as `%5`.
    fn name_operand(&self, operand: Operand) -> String;

    /// Where an instruction is, such as `line 7`.
    fn name_place(&self, inst: Inst) -> String;
}

impl Naming for Function {
    fn name_opcode(&self, opcode: Opcode) -> &str {
        self.target().opcode_name(opcode).unwrap_or("an unknown opcode")
    }

    fn name_operand(&self, operand: Operand) -> String {
        operand.reg().map_or_else(|| format!("{operand:?}"), |reg| format!("%{}", reg.0))
    }

    fn name_place(&self, inst: Inst) -> String {
        format!("instruction {}", inst.0)
    }
}

/// The function that is being verified, and the names for its parts.
struct Subject<'a> {
    function: &'a Function,
    naming: &'a dyn Naming,
}

impl Deref for Subject<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

/// What is wrong with an instruction, and the operand to blame.
struct Breach {
    operand: Option<usize>,
    message: String,
}

type Checked = Result<(), Breach>;

#[cold]
fn breach(operand: impl Into<Option<usize>>, message: String) -> Checked {
    Err(Breach { operand: operand.into(), message })
}

impl Function {
    /// Checks that the function is well-formed SSA: the operands and types of each
    /// target-independent instruction, definitions and their dominance, phis and terminators.
    pub fn verify(&self) -> Result<(), VerifyError> {
        self.verify_with(self)
    }

    /// Checks one instruction against the row of its opcode, and gives the cause if it fails.
    #[inline(always)]
    pub(crate) fn verify_operands(&self, inst: Inst) -> Result<(), String> {
        let subject = &Subject { function: self, naming: self };
        operands::check(subject, inst, |_, _| Ok(())).map_err(|it| it.message)
    }

    /// The same as [`verify`](Self::verify), with other names in the message.
    pub fn verify_with(&self, naming: &dyn Naming) -> Result<(), VerifyError> {
        let subject = &Subject { function: self, naming };
        let mut flow = flow::Flow::new(subject);
        for block in self.blocks() {
            flow.enter(block);
            for inst in self.block_insts(block) {
                let checked = operands::check(
                    subject,
                    inst,
                    #[inline(always)]
                    |opcode, operands| flow.check(self, inst, opcode, operands),
                );
                checked.map_err(|Breach { operand, message }| VerifyError {
                    inst,
                    operand,
                    message,
                })?;
            }
        }
        Ok(())
    }
}
