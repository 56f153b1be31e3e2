//! Why a function is not compiled or run.

use cranelift_codegen::ir::{Function, Inst};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the function is not valid Cranelift IR:\n{0}")]
    Invalid(String),
    #[error("{what} is not supported, in `{place}`")]
    Unsupported { what: String, place: String },
    #[error("the function is over the limit of {0} {1}")]
    Limit(usize, &'static str),
    #[error("{cause}: `{place}`")]
    Select { cause: gisel_vm::SelectError, place: String },
    #[error(transparent)]
    Emit(#[from] gisel::emit::EmitError),
    #[error("the table is not a selection table with the instructions of rules/x64.td")]
    OtherTable,
    #[error("`{0}` is none of the features lzcnt, bmi1 and popcnt")]
    Feature(String),
    #[error("running the code needs {0}")]
    Machine(String),
    #[error("the function takes {0} arguments, and is given {1}")]
    Arguments(usize, usize),
}

/// The text of an instruction, for a message.
pub(crate) fn place(func: &Function, inst: Inst) -> String {
    func.dfg.display_inst(inst).to_string()
}
