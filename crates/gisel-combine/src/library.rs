//! The bundled helpers in Rust, by topic. They do what a rule cannot: search, follow uses, or loop.
//! `tables/combine/hooks.td` has all other names that LLVM's files and stored tables call.

mod blocks;
mod branches;
mod comparisons;
mod division;
mod extends;
mod floats;
mod gathered;
mod indexed;
mod lanes;
mod loads;
mod merges;
mod numbers;
mod ranges;
mod reals;
mod reciprocals;
mod undef;

use crate::Helpers;

pub(crate) fn register(helpers: &mut Helpers) {
    blocks::register(helpers);
    branches::register(helpers);
    comparisons::register(helpers);
    division::register(helpers);
    extends::register(helpers);
    floats::register(helpers);
    gathered::register(helpers);
    indexed::register(helpers);
    lanes::register(helpers);
    loads::register(helpers);
    merges::register(helpers);
    undef::register(helpers);
}
