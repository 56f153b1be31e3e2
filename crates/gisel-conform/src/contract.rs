//! The contracts, and how a breach of one is told.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

macro_rules! contracts {
    ($($name:ident $method:literal $promise:literal)*) => {
        /// One promise that a host makes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Contract {
            $(#[doc = concat!("`", $method, "`: ", $promise, ".")] $name,)*
        }

        impl Contract {
            /// Every contract.
            pub const ALL: &[Contract] = &[$(Contract::$name),*];

            /// The trait, or the method of one, that makes the promise: `Ir::def`.
            pub fn method(self) -> &'static str {
                match self {
                    $(Contract::$name => $method,)*
                }
            }

            fn promise(self) -> &'static str {
                match self {
                    $(Contract::$name => $promise,)*
                }
            }
        }
    };
}

contracts! {
    Stable "Ir" "a question has one answer until the function is changed"
    Blocks "Ir::blocks" "it gives each block once, numbered below `num_blocks`"
    Successors "Ir::successors" "they are blocks of the function, and include each branch's target"
    Order "Ir::prev_inst" "from `last_inst`, it leads through each instruction of a block once"
    BlockOf "Ir::block_of" "it gives the block that holds the instruction"
    Opcode "Ir::opcode" "an opcode that the table lacks is numbered after those that it has"
    OperandCount "Ir::operand" "it gives `Some` below `num_operands`, and `None` from there on"
    OperandList "Ir::operands" "it gives what `operand` gives, in order"
    Results "Ir::operand" "results come first, and are marked as such"
    Shape "Ir::operand" "an instruction has the operands that LLVM gives its opcode"
    Constants "Ir::operand" "a constant has its register's width, and is sign-extended from that"
    Phis "Ir::operand" "a phi has a register and a block for each predecessor"
    Flags "Ir::flags" "it answers for every instruction"
    Memory "Ir::memory" "it gives accesses that fit the instruction, and `None` past the last"
    Registers "Ir::num_regs" "every virtual register is numbered below it"
    Ssa "Ir" "a register has at most one definition, which comes before its uses on every path"
    Def "Ir::def" "it gives the instruction that has the register as a result, if there is one"
    Uses "Ir::known_uses" "it gives `None`, or at least the number of operands that read the register"
    Types "Ir::ty" "a generic instruction's registers have types that its opcode allows"
    Banks "Ir::bank" "a register with a class is in that class's bank, and at selection each has one"
    WideConstant "Ir::wide_constant" "it gives the words of the constant, with zeros above its width"
    ShuffleMask "Ir::shuffle_mask" "it gives a lane of the inputs, or -1, for each lane of the result"

    Selectable "SelectHost" "the function can be selected with this table and these hooks"
    NewReg "SelectHost::new_reg" "the register has the class, and the old `num_regs` as its number"
    SetClass "SelectHost::set_class" "the register gets the class, and keeps its type and bank"
    Unsettled "SelectHost" "an instruction and its handle stay as they are until it is settled"
    Insert "SelectHost::insert" "the output has the instruction in its root's place, after those already added"
    Remove "SelectHost::remove" "the output lacks the instruction"
    Keep "SelectHost::keep" "the output has the instruction, in its place"
    Finish "SelectHost::finish" "if a copy is dropped, its result and its source become one register"

    NewTypedReg "CombineHost::new_typed_reg" "the register has the type and bank, and the old `num_regs` as its number"
    InsertAt "CombineHost::insert_at" "`Ir` shows the instruction at that place under a new handle, as its results' `def`"
    Erase "CombineHost::erase" "the instruction goes and nothing else changes, not even a `def` that has moved on"
    ReplaceInst "CombineHost::replace_inst" "`Ir` shows the new instruction in the old one's place, as its results' `def`"
    SetOperand "CombineHost::set_operand" "that operand changes, and nothing else"
    SetFlags "CombineHost::set_flags" "a host that shows flags lets them be changed"
    AddWideConstant "CombineHost::add_wide_constant" "`wide_constant` gives the words back"
    AddShuffleMask "CombineHost::add_shuffle_mask" "`shuffle_mask` gives the lanes back"
}

impl fmt::Display for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}", self.method(), self.promise())
    }
}

/// A contract that a host breaks, and where. `Debug` shows the same words as `Display`, so
/// `unwrap()` in a test reads well.
#[derive(Clone, PartialEq, Eq)]
pub struct Breach {
    contract: Contract,
    detail: String,
}

pub(crate) type Checked<T = ()> = Result<T, Breach>;

impl Breach {
    pub(crate) fn new(contract: Contract, detail: String) -> Breach {
        Breach { contract, detail }
    }

    /// The same fault, where it can only come of what `contract` is about.
    pub(crate) fn under(self, contract: Contract) -> Breach {
        if self.contract == contract {
            return self;
        }
        Breach::new(contract, format!("`{}` then fails: {}", self.contract.method(), self.detail))
    }

    /// The contract.
    pub fn contract(&self) -> Contract {
        self.contract
    }

    /// What the host did instead, in words.
    pub fn detail(&self) -> &str {
        &self.detail
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the host breaks a contract of {}\n  but {}", self.contract, self.detail)
    }
}

impl fmt::Debug for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Breach {}

/// Returns a breach of the contract unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $contract:ident, $($detail:tt)*) => {
        if !$holds {
            return Err($crate::Breach::new($crate::Contract::$contract, format!($($detail)*)));
        }
    };
}
pub(crate) use ensure;

/// Calls the host, and gives its panic as a breach of the contract: `ask!(Def, ir.def(reg), reg)`.
macro_rules! ask {
    ($contract:ident, $call:expr, $about:expr) => {
        $crate::contract::guarded($crate::Contract::$contract, &$about, || $call)?
    };
}
pub(crate) use ask;

/// A [`Breach`] that unwinds out of `call` is given as it is.
pub(crate) fn guarded<T>(
    contract: Contract,
    about: &dyn fmt::Debug,
    call: impl FnOnce() -> T,
) -> Checked<T> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|panic| {
        panic.downcast_ref().cloned().unwrap_or_else(|| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Breach::new(contract, format!("it panicked on {about:?}: {text}"))
        })
    })
}
