//! x86-64's answers to the combiner.

use crate::lowering::{is_machine_integer, is_word, scalars};
use gisel_combine::{Booleans, Lowering};
use gisel_vm::{MemAccess, Opcode, Predicate, Type};

pub(super) struct Costs {
    small: bool,
    smallest: bool,
    vector_copies: bool,
}

impl Costs {
    pub(super) fn new(has: &dyn Fn(&str) -> bool) -> Costs {
        Costs {
            small: has("optsize") || has("minsize"),
            smallest: has("minsize"),
            vector_copies: !has("noimplicitfloat"),
        }
    }
}

impl Lowering for Costs {
    fn long_double_bits(&self) -> u32 {
        80
    }

    fn folds_offset(&self, _access: &MemAccess, offset: i64) -> bool {
        i32::try_from(offset).is_ok()
    }

    fn folds_index(&self, _access: &MemAccess) -> bool {
        true
    }

    fn is_fast_access(&self, _access: &MemAccess) -> bool {
        true
    }

    fn copies_in_vectors(&self) -> bool {
        self.vector_copies
    }

    fn clears_in_vectors(&self) -> bool {
        self.vector_copies
    }

    fn unrolls_copies(&self) -> bool {
        !self.small
    }

    // An address scales an index only if that is extended first.
    fn folds_extends(&self) -> bool {
        true
    }

    fn divisions_for_reciprocal(&self) -> Option<u32> {
        Some(2)
    }

    fn is_division_cheap(&self, ty: Type) -> bool {
        self.smallest || !is_machine_integer(ty.element())
    }

    fn is_select_cheap(&self, ty: Type) -> bool {
        !ty.is_vector()
    }

    fn is_trunc_free(&self, from: Type, to: Type) -> bool {
        scalars(from, to).is_some_and(|(from, to)| from > to)
    }

    fn is_zext_free(&self, from: Type, to: Type) -> bool {
        scalars(from, to) == Some((32, 64))
    }

    fn adapts(&self, opcode: Opcode, ty: Type) -> bool {
        match opcode {
            Opcode::G_ROTL | Opcode::G_ROTR => is_machine_integer(ty),
            Opcode::G_FSHL | Opcode::G_FSHR => is_word(ty),
            _ => false,
        }
    }

    fn has_predicate(&self, predicate: Predicate, ty: Type) -> bool {
        !ty.is_vector() || matches!(predicate, Predicate::Eq | Predicate::Sgt)
    }

    fn shift_amount_type(&self, ty: Type) -> Type {
        if is_machine_integer(ty) { Type::scalar(8) } else { ty }
    }

    fn booleans(&self, vector: bool) -> Booleans {
        if vector { Booleans::ZeroOrAllOnes } else { Booleans::ZeroOrOne }
    }
}
