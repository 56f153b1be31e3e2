//! TableGen text through to a table.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gisel_fuzz::tablegen::run(input));
gisel_fuzz::mutator!(gisel_fuzz::tablegen::mutate);
gisel_fuzz::cross_by_lines!();
