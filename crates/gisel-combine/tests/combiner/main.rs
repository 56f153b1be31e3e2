//! The combiner, run on MIR.

mod cases;
mod library;
