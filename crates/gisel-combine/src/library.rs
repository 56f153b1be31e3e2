//! The bundled helpers, by topic. They have LLVM's names, so that its `Combine.td` binds to them.

mod basics;
mod products;

use crate::Helpers;

pub(crate) fn register(helpers: &mut Helpers) {
    basics::register(helpers);
    products::register(helpers);
}
