//! The limits of an evaluation.

/// The widest vector that the evaluator holds, in bits.
pub const MAX_VALUE_BITS: u64 = 1 << 20;

/// The most memory that an evaluated program has at one time, in bytes.
pub const MAX_MEMORY_BYTES: u64 = 1 << 28;

/// The longest access of a function whose rewrite is checked, in bytes.
pub const MAX_OUTSIDE_ACCESS: u64 = 1 << 12;

/// The deepest nesting of calls in an evaluated program.
pub const MAX_CALL_DEPTH: usize = 10_000;

/// The most results and traced accesses of one evaluation, and the most lanes in all their values.
pub const MAX_EVENTS: usize = 1 << 20;

/// The longest chain of aliases from a name to a global.
pub const MAX_ALIASES: usize = 64;
