//! MIR text through selection and printing.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gisel_fuzz::mir::run(input));
gisel_fuzz::mutator!(gisel_fuzz::mir::mutate);
gisel_fuzz::cross_by_lines!();
