//! Gives a table's emitter the encoder that it needs, and the features of the processor at hand.

use crate::{TargetCode, for_code_of};
use alloc::vec::Vec;
use gisel_emit::{EmitError, Emitter};
use gisel_vm::{Features, Table, Target};

/// The processor that this program runs on.
pub(crate) struct Host {
    pub(crate) elf_machine: u32,
    /// Features beyond the baseline, and whether it has each.
    pub(crate) features: Vec<(&'static str, bool)>,
}

/// The emitter for any table that has a `GIEmitter`. One for a bundled target gets that machine's encoder, if it has one.
pub fn emitter(table: &Table, features: &Features) -> Result<Emitter, EmitError> {
    for_code_of!(table.target().name(), Code => Code::emitter(table, features))
}

/// The features of the processor that this program runs on, of which `target` is the description.
pub fn host_features(target: &Target) -> Features {
    let mut features = crate::subtarget::baseline_features(target);
    let found = crate::bundled_host().into_iter().flat_map(|host| host.features);
    let known = found.filter(|it| it.1).filter_map(|it| target.feature(it.0));
    known.for_each(|feature| features.enable(target, feature));
    features
}

/// The `e_machine` of the processor that this program runs on, if that is a bundled target's.
pub fn host_elf_machine() -> Option<u32> {
    crate::bundled_host().map(|host| host.elf_machine)
}
