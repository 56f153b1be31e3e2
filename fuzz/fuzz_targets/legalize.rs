//! Random functions through the legalizer, against the evaluator.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gisel_fuzz::legalize::run(input));
