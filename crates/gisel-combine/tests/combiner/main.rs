//! The combiner, run on MIR.

mod cases;
mod driver;
mod language;
mod library;
mod meaning;
