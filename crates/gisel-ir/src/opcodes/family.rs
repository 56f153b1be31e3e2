//! The families into which opcodes fall.

use crate::{Opcode, Standard};

/// What kind of operation an opcode is. Ask this, and never compare opcodes by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// `COPY` and `G_FREEZE`.
    Copy,
    /// `G_PHI` and `PHI`.
    Phi,
    /// A copy that carries a fact for optimisation, such as `G_ASSERT_ZEXT`.
    Hint,
    /// It moves a part of a register after selection, as `INSERT_SUBREG` does.
    SubRegister,
    /// A constant or an undefined value.
    Constant,
    /// The address of a symbol.
    Address,
    /// Arithmetic on a pointer.
    Pointer,
    /// An extension or truncation of an integer, a cast of a pointer, or `G_BITCAST`.
    Cast,
    /// Arithmetic and logic on integers.
    Integer,
    /// Integer arithmetic whose second result tells of a carry or an overflow.
    Overflow,
    /// Arithmetic on fixed-point numbers.
    FixedPoint,
    /// A comparison of integers or pointers, which gives a boolean.
    Compare,
    /// `G_SELECT`.
    Select,
    /// It makes floats of floats. Some take or give an integer exponent besides.
    Float,
    /// A comparison or test of floats, which gives a boolean.
    FloatCompare,
    /// A conversion of a float to an integer.
    FloatToInteger,
    /// A conversion of an integer to a float.
    IntegerToFloat,
    /// It takes a scalar or a vector apart, or puts one together.
    Parts,
    /// It combines the lanes of a vector.
    Reduction,
    /// A load, which may extend what it reads.
    Load,
    /// A store, which may truncate what it writes.
    Store,
    /// A load or store that also advances its address.
    Indexed,
    /// An atomic exchange or update of memory.
    Atomic,
    /// It copies or fills a block of memory.
    BulkMemory,
    /// It handles the stack pointer or variadic arguments.
    Stack,
    /// A generic branch.
    Branch,
    /// A call of an intrinsic.
    Intrinsic,
    /// It reads or changes the state of the machine, or traps.
    State,
    /// Any other opcode, a target's own among them.
    Other,
}

impl Family {
    /// Whether its opcodes take or give floats, lane by lane.
    pub fn has_floats(self) -> bool {
        use Family::*;
        matches!(self, Float | FloatCompare | FloatToInteger | IntegerToFloat)
    }

    /// Whether the last result of its opcodes is a boolean.
    pub fn gives_boolean(self) -> bool {
        matches!(self, Family::Compare | Family::FloatCompare | Family::Overflow)
    }
}

impl Opcode {
    /// What kind of operation it is.
    #[inline]
    pub fn family(self) -> Family {
        Standard::of(self).map_or(Family::Other, |standard| standard.family)
    }
}
