//! AArch64's answers to the combiner.

use crate::lowering::{is_machine_integer, is_word, scalars};
use gisel_combine::{Booleans, Lowering};
use gisel_vm::{MemAccess, Opcode, Predicate, Type};

pub(super) struct Costs {
    vector_copies: bool,
    half: bool,
    strict_align: bool,
    smallest: bool,
}

impl Costs {
    pub(super) fn new(has: &dyn Fn(&str) -> bool) -> Costs {
        Costs {
            vector_copies: has("neon") && !has("noimplicitfloat"),
            half: has("fullfp16"),
            strict_align: has("strict-align"),
            smallest: has("minsize"),
        }
    }
}

const UNSCALED: core::ops::Range<i64> = -256..256;

impl Lowering for Costs {
    fn folds_offset(&self, access: &MemAccess, offset: i64) -> bool {
        let bytes = (access.ty.bits() / 8) as i64;
        let scaled = matches!(bytes, 1 | 2 | 4 | 8 | 16)
            && offset % bytes == 0
            && (0..4096).contains(&(offset / bytes));
        offset == 0 || (!access.ty.is_scalable() && (scaled || UNSCALED.contains(&offset)))
    }

    fn folds_index(&self, access: &MemAccess) -> bool {
        !access.ty.is_scalable()
    }

    fn has_indexed(&self, access: &MemAccess, offset: i64, _pre: bool) -> bool {
        let sized = matches!(access.ty.bits(), 8 | 16 | 32 | 64 | 128) && !access.ty.is_scalable();
        sized && offset != 0 && UNSCALED.contains(&offset)
    }

    fn is_fast_access(&self, access: &MemAccess) -> bool {
        !self.strict_align || ().is_fast_access(access)
    }

    fn is_fma_faster(&self, ty: Type) -> bool {
        matches!(ty.element_bits(), 32 | 64) || (ty.element_bits() == 16 && self.half)
    }

    fn is_division_cheap(&self, ty: Type) -> bool {
        match ty.is_vector() {
            // The legalizer has no high product of other vectors.
            true => ty.is_scalable() || ty.element_bits() > 32 || !matches!(ty.bits(), 64 | 128),
            // The legalizer has no division of these widths, but it can split their products.
            false if (65..128).contains(&ty.bits()) => false,
            false => self.smallest || !is_machine_integer(ty),
        }
    }

    fn copies_in_vectors(&self) -> bool {
        self.vector_copies
    }

    fn is_select_cheap(&self, ty: Type) -> bool {
        !ty.is_vector()
    }

    fn divisions_for_reciprocal(&self) -> Option<u32> {
        Some(3)
    }

    fn folds_extends(&self) -> bool {
        true
    }

    fn adapts(&self, opcode: Opcode, ty: Type) -> bool {
        use Opcode as O;
        match opcode {
            O::G_ROTL | O::G_ROTR | O::G_FSHL | O::G_FSHR | O::G_SBFX | O::G_UBFX | O::G_ABS => {
                is_word(ty)
            }
            _ => false,
        }
    }

    fn is_trunc_free(&self, from: Type, to: Type) -> bool {
        scalars(from, to).is_some_and(|(from, to)| from > to)
    }

    fn can_legalize(&self, opcode: Opcode, types: &[Type]) -> bool {
        use Opcode as O;
        let Some(bits) = types.iter().find(|ty| ty.is_vector() && ty.element_bits() == 1) else {
            // It cannot freeze every vector that is smaller than a register.
            return opcode != O::G_FREEZE || !types[0].is_vector() || types[0].bits() >= 64;
        };
        // The legalizer widens a vector of bits to the lanes of what makes it or reads it. It can
        // split a comparison and a select, but little that lies between them.
        let most_lanes = match opcode {
            O::G_ICMP | O::G_FCMP if types[1] != *bits => return true,
            O::G_SELECT if types[0] != *bits => return true,
            O::G_TRUNC | O::G_BUILD_VECTOR | O::G_IMPLICIT_DEF => return true,
            O::G_SEXT => u32::MAX,
            O::G_AND | O::G_OR | O::G_XOR | O::G_SELECT => 16,
            O::G_ZEXT | O::G_ANYEXT if types[0].element_bits() != 16 => 16,
            _ => 8,
        };
        bits.lanes().is_power_of_two() && bits.lanes() <= most_lanes
    }

    fn has_predicate(&self, predicate: Predicate, ty: Type) -> bool {
        !(ty.is_vector() && predicate == Predicate::Ne)
    }

    fn is_zext_free(&self, from: Type, to: Type) -> bool {
        scalars(from, to) == Some((32, 64))
    }

    fn booleans(&self, vector: bool) -> Booleans {
        if vector { Booleans::ZeroOrAllOnes } else { Booleans::ZeroOrOne }
    }
}
