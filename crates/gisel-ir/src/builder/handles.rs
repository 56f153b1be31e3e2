//! What a builder hands out. Each handle knows its builder, so that another can refuse it.

use crate::{Block, Reg, Symbol};
use core::fmt;
use core::sync::atomic::{AtomicU32, Ordering};

/// Tells one builder from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Owner(u32);

impl Owner {
    pub(super) fn unique() -> Owner {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Owner(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The result of an instruction, or what a variable held at one point. It can be used in its own
/// block and in those that its block dominates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SsaValue {
    pub(super) reg: Reg,
    pub(super) block: Block,
    pub(super) owner: Owner,
}

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockLabel {
    pub(super) block: Block,
    pub(super) owner: Owner,
}

/// A name for a value that may be assigned any number of times, in any blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub(super) number: u32,
    pub(super) owner: Owner,
}

/// A stack slot, a global, a pool constant, a jump table or a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolRef {
    pub(super) symbol: Symbol,
    pub(super) owner: Owner,
}

impl BlockLabel {
    /// The block in the finished function.
    pub fn block(self) -> Block {
        self.block
    }
}

impl Variable {
    /// Its number. Variables are numbered from 0 as they are made.
    pub fn index(self) -> usize {
        self.number as usize
    }
}

impl SymbolRef {
    /// The symbol in the finished function.
    pub fn symbol(self) -> Symbol {
        self.symbol
    }
}

/// As an error names it, such as `%5`.
impl fmt::Display for SsaValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.reg.0)
    }
}
