//! The limits on a module of LLVM IR.

/// The most bytes of text.
pub const MAX_TEXT_BYTES: usize = 1 << 30;

/// The deepest nesting of types, of constants and of aliases.
pub const MAX_NESTING: usize = 256;

/// The most bits in an integer or a vector that is a constant or the value of an instruction.
pub const MAX_VALUE_BITS: u64 = 1 << 15;

/// The most scalars and vectors in a structure or an array that is the value of an instruction.
pub const MAX_AGGREGATE_PARTS: u64 = 1 << 10;

/// A function may become this many instructions and lanes, and [`INSTRUCTIONS_PER_BYTE`] more.
pub const MAX_INSTRUCTIONS: usize = 1 << 16;

/// How many more instructions and lanes each byte of a function's text allows.
pub const INSTRUCTIONS_PER_BYTE: usize = 4;

/// The most bytes that a module's initialisers take, without the zeros at the end of each.
pub const MAX_DATA_BYTES: u64 = 256 << 20;

/// The most bytes in a type.
pub const MAX_TYPE_BYTES: u64 = 1 << 61;
