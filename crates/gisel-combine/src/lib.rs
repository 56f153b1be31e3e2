//! The combiner of gisel: driver, analyses and helpers.

#![no_std]

extern crate alloc;

mod analysis;
mod int;

pub use analysis::{Analysis, Booleans, Constants, Defined, KnownBits, UndefLanes};
pub use int::Int;
