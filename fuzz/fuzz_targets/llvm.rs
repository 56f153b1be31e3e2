//! LLVM IR text through translation, and on to an object.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gisel_fuzz::llvm::run(input));
gisel_fuzz::mutator!(gisel_fuzz::llvm::mutate);
gisel_fuzz::cross_by_lines!();
