//! The limits past which input is refused. Each is well above what LLVM's largest target needs.

use crate::Error;

/// Bytes of source text, all included files together.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;
/// Files open at once through `include`.
pub const MAX_INCLUDE_DEPTH: usize = 100;
/// `include` statements carried out.
pub const MAX_INCLUDES: usize = 20_000;
/// Nesting of statements, values and types in the text.
pub const MAX_NESTING: usize = 1_000;
/// Nesting of one value.
pub const MAX_VALUE_DEPTH: usize = 2_000;
/// Parts of one value, a shared part counted each time it appears.
pub const MAX_VALUE_SIZE: usize = 1 << 24;
/// The same for an expression that still holds variables.
pub const MAX_EXPRESSION_SIZE: usize = 1 << 28;
/// Depth of evaluation, which recursive classes use up.
pub const MAX_RECURSION: usize = 10_000;
/// Elements of one list, and arguments of one dag.
pub const MAX_LIST_LENGTH: usize = 1 << 20;
/// Bytes of one string.
pub const MAX_STRING_BYTES: usize = 16 << 20;
/// Width of a `bits` type.
pub const MAX_BITS: usize = 1 << 16;
/// Fields of one record, and arguments of one template.
pub const MAX_FIELDS: usize = 10_000;
/// Superclasses of one record.
pub const MAX_SUPERCLASSES: usize = 2_000;
/// Records alive at once, those in multiclasses included.
pub const MAX_RECORDS: usize = 2_000_000;
/// Bytes of records and values held.
pub const MAX_STORE_BYTES: usize = (384 << 20) / FUZZING_SCALE;
/// Steps of evaluation: values resolved or built, fields copied and loop iterations.
pub const MAX_STEPS: usize = 300_000_000 / FUZZING_SCALE;
/// Nesting of a set expression, through the sets that it names.
pub const MAX_SET_DEPTH: usize = 100;

/// A fuzzer meets these limits sooner, so that its time-out catches only work that is not counted.
const FUZZING_SCALE: usize = if cfg!(fuzzing) { 100 } else { 1 };

#[cold]
pub(crate) fn exceeded(what: &str, name: &str, limit: usize) -> Error {
    Error::new(format!("{what}: the limit {name} is {limit}"))
}

/// Returns a refusal that names `$limit` if `$amount` is past it.
macro_rules! within {
    ($amount:expr, $limit:ident, $what:literal) => {
        if $amount > $crate::limits::$limit {
            return Err($crate::limits::exceeded(
                $what,
                stringify!($limit),
                $crate::limits::$limit,
            ));
        }
    };
}
pub(crate) use within;
