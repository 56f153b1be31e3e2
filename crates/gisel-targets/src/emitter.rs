//! Gives a table's emitter the encoder that it needs.

use gisel_emit::{EmitError, Emitter};
use gisel_vm::{Features, Table};

/// The emitter for any table that has a `GIEmitter`. One for x86-64 gets that machine's encoder.
pub fn emitter(table: &Table, features: &Features) -> Result<Emitter, EmitError> {
    let target = table.target();
    Emitter::with_encoder(table, features, |names| match target.name() {
        "X86_64" => crate::x86_64::encoder(target, names).map(Some),
        _ => Ok(None),
    })
}
