//! Why there is no machine code.

use gisel_bytecode::LoadError;
use gisel_ir::calls::CallError;

/// Why an [`Emitter`](crate::Emitter) cannot be made, or has failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EmitError {
    /// The table has no `GIEmitter`.
    #[error("the table for `{0}` does not say how to emit code; add a `GIEmitter` to its records")]
    NoEmitter(String),
    /// A feature is on that the `GIEmitter` lists as `Refused`.
    #[error("the emitter does not cover the feature `{0}`")]
    Feature(String),
    /// The table's records are damaged.
    #[error("the table's emitter does not load: {0}")]
    Load(#[from] LoadError),
    /// No encoder knows an instruction's `GIEncodedAs`.
    #[error("no encoder knows `{0}`, which an instruction has as its `GIEncodedAs`")]
    UnknownEncoding(String),
    /// A function cannot be emitted.
    #[error("in `{name}`: {cause}")]
    Function {
        /// Its name.
        name: String,
        /// What is in the way.
        cause: Cause,
    },
    /// A symbol of a unit cannot be placed or linked.
    #[error("`{name}` {fault}")]
    Symbol {
        /// Its name.
        name: String,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// The object file cannot be made.
    #[error("cannot make the object: {0}")]
    Object(String),
    /// A flat image would end beyond the machine's last address.
    #[error("{size} bytes at {address:#x} do not fit the machine's addresses")]
    AddressSpace {
        /// Where it was to start.
        address: u64,
        /// Its bytes.
        size: u64,
    },
    /// Code for another machine than this was to be loaded.
    #[error("the code is for another machine than the one that this program runs on")]
    ForeignCode,
    /// The system gives no memory for the code.
    #[error("cannot map memory for the code: {0}")]
    Memory(#[source] std::io::Error),
}

impl EmitError {
    pub(crate) fn symbol(name: &str, fault: &'static str) -> EmitError {
        EmitError::Symbol { name: name.into(), fault }
    }
}

/// Why a function cannot be emitted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It has no calling convention.
    #[error("{0}")]
    Convention(#[from] CallError),
    /// It has no blocks, or a branch leads to its first.
    #[error("it must start with a block to which no branch leads")]
    Entry,
    /// An instruction is beyond the emitter.
    #[error("`{opcode}` {fault}")]
    Inst {
        /// The name of its opcode.
        opcode: String,
        /// What is wrong with it.
        fault: &'static str,
    },
    /// An instruction or a request, given with its operands, has no encoding and no expansion that fits.
    #[error("no encoding and no `GIEmitAs` fits `{0}`")]
    Encoding(String),
    /// It has a landing pad, but lacks the symbol of its personality function or of a type.
    #[error("it has a landing pad, and no personality function")]
    Personality,
    /// The register allocator has failed, or its checker has.
    #[error("register allocation fails: {0}")]
    Allocation(String),
    /// The stack frame or the code is too large.
    #[error("its {0} is over the limit of 2 GB")]
    TooLarge(&'static str),
}
