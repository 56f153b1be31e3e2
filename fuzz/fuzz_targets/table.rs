//! Bytes through the loader, past the checksum, and through the VM.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gisel_fuzz::table::run(input));
