//! Random rule sets, optimised against plain.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gisel_fuzz::rules::run(input));
