//! Compiles TableGen patterns to gisel match tables.

mod emit;
mod rule;

/// What gisel's own crates and tests share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::emit::emit;
    pub use crate::rule::{Pools, Rule, RuleSet};
}
