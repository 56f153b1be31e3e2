//! The combiner, run on MIR.

mod analysis;
mod cases;
mod chains;
mod denormals;
mod driver;
mod formulas;
mod int;
mod kinds;
mod language;
mod library;
mod meaning;
mod transfer;
mod typing;
