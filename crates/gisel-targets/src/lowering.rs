//! A target's answers to the combiner, and what the bundled targets share in giving them.

use crate::{TargetCode, for_code_of};
use alloc::boxed::Box;
use gisel_combine::{Booleans, Lowering};
use gisel_vm::{Features, Opcode, Target, Type};

/// The answers for `target` with these features. If no bundled target has its name, they are the cautious
/// ones and what its records say.
pub fn lowering(target: &Target, features: &Features) -> Box<dyn Lowering> {
    let has = |name: &str| target.feature(name).is_some_and(|feature| features.contains(feature));
    for_code_of!(target.name(), Code => Code::lowering(target, &has))
}

/// The cautious answers, and what the records of `target` say.
pub(crate) fn described(target: &Target) -> Box<dyn Lowering> {
    let product_bits = match target.lists_all_forms() {
        true if target.lacks(Opcode::G_MUL) => 0,
        true => target.pointer_bits(),
        false => u32::MAX,
    };
    Box::new(Described { booleans: target.description().booleans, product_bits })
}

struct Described {
    booleans: Booleans,
    /// A wider product is taken to be a call, and so no better than a division.
    product_bits: u32,
}

impl Lowering for Described {
    fn is_division_cheap(&self, ty: Type) -> bool {
        ty.element_bits() > self.product_bits
    }

    fn booleans(&self, vector: bool) -> Booleans {
        if vector { Booleans::Undefined } else { self.booleans }
    }
}

pub(crate) fn scalars(from: Type, to: Type) -> Option<(u64, u64)> {
    (from.is_scalar() && to.is_scalar()).then(|| (from.bits(), to.bits()))
}

/// Whether it is a scalar of a width that every target multiplies in one register.
pub(crate) fn is_machine_integer(ty: Type) -> bool {
    ty.is_scalar() && matches!(ty.bits(), 8 | 16 | 32 | 64)
}

pub(crate) fn is_word(ty: Type) -> bool {
    ty.is_scalar() && matches!(ty.bits(), 32 | 64)
}
