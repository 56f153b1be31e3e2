//! What the fuzz targets do with an input, and how they change one. docs/fuzzing.md is the manual.
//!
//! Each `run` panics on a finding.

pub mod combine;
pub mod legalize;
pub mod llvm;
pub mod mir;
pub mod rules;
pub mod table;
pub mod tablegen;
pub mod text;

/// Gives libFuzzer a mutator. `mutate` may decline, and libFuzzer's own then changes bytes.
#[macro_export]
macro_rules! mutator {
    ($mutate:path) => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            let mutant = $mutate(&data[..size], &mut fastrand::Rng::with_seed(seed.into()));
            match mutant.filter(|mutant| mutant.len() <= most) {
                Some(mutant) => {
                    data[..mutant.len()].copy_from_slice(mutant.as_bytes());
                    mutant.len()
                }
                None => libfuzzer_sys::fuzzer_mutate(data, size, most),
            }
        });
    };
}

/// Gives libFuzzer [`text::cross`] in place of its mixing of bytes.
#[macro_export]
macro_rules! cross_by_lines {
    () => {
        libfuzzer_sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            let child =
                $crate::text::cross(first, second, &mut fastrand::Rng::with_seed(seed.into()));
            let size = child.len().min(out.len());
            out[..size].copy_from_slice(&child[..size]);
            size
        });
    };
}
