//! Random functions through the combiner, against the evaluator.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gisel_fuzz::combine::run(input));
gisel_fuzz::mutator!(gisel_fuzz::combine::mutate);
