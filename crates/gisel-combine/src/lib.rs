//! The combiner of gisel: driver, analyses and helpers.
