//! The limits on a `.mir` file. Those on types are constants of [`Type`](gisel_ir::Type).

/// The most bytes in one document: the IR module, or one function. A file may have any number.
pub const MAX_DOCUMENT_BYTES: usize = 256 << 20;
/// How much of a file's functions, and of its module, is searched for a sign of its dialect.
pub const MAX_LOOKAHEAD_BYTES: usize = 8 << 20;

/// A block's number may be this much, and one more for every four bytes of its function.
pub const MAX_BLOCK_NUMBER: usize = 1 << 16;

/// The highest number of a virtual register, a frame object, a constant or a jump table.
pub const MAX_NUMBER: u32 = (1 << 31) - 1;

/// The most names of one kind, such as opcodes, that a function uses and the table lacks.
pub const MAX_FOREIGN_NAMES: usize = 4096;

/// The most bytes that one function's integer constants of more than 64 bits take in memory.
pub const MAX_WIDE_CONSTANT_BYTES: usize = 64 << 20;

/// The deepest nesting of YAML collections.
pub const MAX_NESTING: usize = 64;
