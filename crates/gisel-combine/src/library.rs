//! The bundled helpers, by topic. They have LLVM's names, so that its `Combine.td` binds to them.

mod basics;
mod blocks;
mod branches;
mod comparisons;
mod division;
mod extends;
mod fields;
mod floats;
mod folding;
mod fusion;
mod gathered;
mod indexed;
mod lanes;
mod loads;
mod logic;
mod merges;
mod narrowing;
mod numbers;
mod overflow;
mod pointers;
mod products;
mod ranges;
mod reals;
mod reciprocals;
mod redundancy;
mod rotates;
mod selects;
mod shifts;
mod sums;
mod undef;
mod vscale;

use crate::Helpers;

pub(crate) fn register(helpers: &mut Helpers) {
    basics::register(helpers);
    blocks::register(helpers);
    branches::register(helpers);
    comparisons::register(helpers);
    division::register(helpers);
    extends::register(helpers);
    fields::register(helpers);
    floats::register(helpers);
    folding::register(helpers);
    fusion::register(helpers);
    gathered::register(helpers);
    indexed::register(helpers);
    lanes::register(helpers);
    loads::register(helpers);
    logic::register(helpers);
    merges::register(helpers);
    narrowing::register(helpers);
    overflow::register(helpers);
    pointers::register(helpers);
    products::register(helpers);
    redundancy::register(helpers);
    rotates::register(helpers);
    selects::register(helpers);
    shifts::register(helpers);
    sums::register(helpers);
    undef::register(helpers);
    vscale::register(helpers);
}
