//! The combiner, run on MIR.

mod analysis;
mod cases;
mod driver;
mod int;
mod language;
mod library;
mod meaning;
