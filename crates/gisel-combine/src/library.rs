//! The bundled helpers, by topic. They have LLVM's names, so that its `Combine.td` binds to them.

mod basics;
mod comparisons;
mod division;
mod extends;
mod fields;
mod folding;
mod logic;
mod narrowing;
mod numbers;
mod overflow;
mod products;
mod ranges;
mod reciprocals;
mod redundancy;
mod rotates;
mod selects;
mod shifts;
mod sums;

use crate::Helpers;

pub(crate) fn register(helpers: &mut Helpers) {
    basics::register(helpers);
    comparisons::register(helpers);
    division::register(helpers);
    extends::register(helpers);
    fields::register(helpers);
    folding::register(helpers);
    logic::register(helpers);
    narrowing::register(helpers);
    overflow::register(helpers);
    products::register(helpers);
    redundancy::register(helpers);
    rotates::register(helpers);
    selects::register(helpers);
    shifts::register(helpers);
    sums::register(helpers);
}
