//! RISC-V's answers to the combiner.

use crate::lowering::{is_machine_integer, is_word, scalars};
use gisel_combine::{Booleans, Lowering};
use gisel_vm::{MemAccess, Opcode, Target, Type};

pub(super) struct Costs {
    xlen: u64,
    single: bool,
    double: bool,
    unaligned: bool,
    smallest: bool,
    multiplies: bool,
    rotates: bool,
}

impl Costs {
    pub(super) fn new(target: &Target, has: &dyn Fn(&str) -> bool) -> Costs {
        Costs {
            xlen: target.pointer_bits().into(),
            single: has("f"),
            double: has("d"),
            unaligned: has("unaligned-scalar-mem"),
            smallest: has("minsize"),
            multiplies: has("zmmul") || has("m"),
            rotates: has("zbb"),
        }
    }
}

impl Lowering for Costs {
    fn folds_offset(&self, access: &MemAccess, offset: i64) -> bool {
        offset == 0 || (!access.ty.is_vector() && (-2048..2048).contains(&offset))
    }

    fn is_fast_access(&self, access: &MemAccess) -> bool {
        (self.unaligned && !access.ty.is_vector()) || ().is_fast_access(access)
    }

    fn is_fma_faster(&self, ty: Type) -> bool {
        ty.is_scalar() && ((ty.bits() == 32 && self.single) || (ty.bits() == 64 && self.double))
    }

    fn is_division_cheap(&self, ty: Type) -> bool {
        self.smallest || !(self.multiplies && is_machine_integer(ty) && ty.bits() <= self.xlen)
    }

    fn adapts(&self, opcode: Opcode, ty: Type) -> bool {
        self.rotates
            && is_word(ty)
            && ty.bits() <= self.xlen
            && matches!(opcode, Opcode::G_ROTL | Opcode::G_ROTR)
    }

    fn is_trunc_free(&self, from: Type, to: Type) -> bool {
        scalars(from, to) == Some((64, 32))
    }

    fn divisions_for_reciprocal(&self) -> Option<u32> {
        Some(2)
    }

    fn can_legalize(&self, opcode: Opcode, types: &[Type]) -> bool {
        // The legalizer has no freeze of a vector, and splits a wide scalar only into equal parts.
        opcode != Opcode::G_FREEZE || (types[0].is_scalar() && types[0].bits().is_power_of_two())
    }

    fn prefers_sext(&self, from: Type, to: Type) -> bool {
        self.xlen == 64 && scalars(from, to) == Some((32, 64))
    }

    fn booleans(&self, _vector: bool) -> Booleans {
        Booleans::ZeroOrOne
    }
}
