//! Gives a table's emitter the encoder that it needs, and the features of the processor at hand.

use alloc::boxed::Box;
use gisel_emit::{EmitError, Emitter, Encoder};
use gisel_vm::{Features, Table, Target};

pub(crate) type MadeEncoder = Result<Option<Box<dyn Encoder>>, EmitError>;

/// The emitter for any table that has a `GIEmitter`. One for x86-64 gets that machine's encoder.
pub fn emitter(table: &Table, features: &Features) -> Result<Emitter, EmitError> {
    // AArch64's rules and convention take its vector registers for granted.
    let vectors = table.target().feature("neon").filter(|_| table.target().name() == "AArch64");
    if vectors.is_some_and(|neon| !features.contains(neon)) {
        return Err(EmitError::Feature("-neon".into()));
    }
    Emitter::with_encoder(table, features, |names| crate::bundled_encoder(table.target(), names))
}

/// The features of the processor that this program runs on, of which `target` is the description.
pub fn host_features(target: &Target) -> Features {
    #[cfg(target_arch = "x86_64")]
    let found = {
        use std::arch::is_x86_feature_detected as has;
        [
            ("sse4.1", has!("sse4.1")),
            ("sse4.2", has!("sse4.2")),
            ("popcnt", has!("popcnt")),
            ("lzcnt", has!("lzcnt")),
            ("bmi", has!("bmi1")),
            ("bmi2", has!("bmi2")),
            ("cx16", has!("cmpxchg16b")),
        ]
    };
    #[cfg(target_arch = "aarch64")]
    let found = [("lse", std::arch::is_aarch64_feature_detected!("lse"))];
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let found: [(&str, bool); 0] = [];

    let mut features = crate::subtarget::baseline_features(target);
    let known = found.into_iter().filter(|it| it.1).filter_map(|it| target.feature(it.0));
    known.for_each(|feature| features.enable(target, feature));
    features
}

/// The `e_machine` of the processor that this program runs on, if that is a bundled target's.
pub fn host_elf_machine() -> Option<u32> {
    match std::env::consts::ARCH {
        "x86_64" => Some(62),
        "aarch64" => Some(183),
        "riscv64" | "riscv32" => Some(243),
        _ => None,
    }
}
