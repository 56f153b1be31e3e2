//! The bundled targets' answers to the combiner.

use crate::TargetCode;
use alloc::boxed::Box;
use gisel_combine::{Booleans, Lowering};
use gisel_vm::{Features, MemAccess, Opcode, Predicate, Target, Type};

/// The answers for `target` with these features. If no bundled target has its name, they are the cautious
/// ones and what its records say.
pub fn lowering(target: &Target, features: &Features) -> Box<dyn Lowering> {
    let has = |name: &str| target.feature(name).is_some_and(|feature| features.contains(feature));
    crate::bundled_lowering(target, &has).unwrap_or_else(|| {
        let product_bits = match target.lists_all_forms() {
            true if target.lacks(Opcode::G_MUL) => 0,
            true => target.pointer_bits(),
            false => u32::MAX,
        };
        Box::new(Described { booleans: target.description().booleans, product_bits })
    })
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

fn scalars(from: Type, to: Type) -> Option<(u64, u64)> {
    (from.is_scalar() && to.is_scalar()).then(|| (from.bits(), to.bits()))
}

/// Whether it is a scalar of a width that every target multiplies in one register.
fn is_machine_integer(ty: Type) -> bool {
    ty.is_scalar() && matches!(ty.bits(), 8 | 16 | 32 | 64)
}

fn is_word(ty: Type) -> bool {
    ty.is_scalar() && matches!(ty.bits(), 32 | 64)
}

impl TargetCode for crate::riscv64::Riscv64 {
    fn lowering(target: &Target, has: &dyn Fn(&str) -> bool) -> Box<dyn Lowering> {
        Box::new(Riscv {
            xlen: target.pointer_bits().into(),
            single: has("f"),
            double: has("d"),
            unaligned: has("unaligned-scalar-mem"),
            smallest: has("minsize"),
            multiplies: has("zmmul") || has("m"),
            rotates: has("zbb"),
        })
    }
}

struct Riscv {
    xlen: u64,
    single: bool,
    double: bool,
    unaligned: bool,
    smallest: bool,
    multiplies: bool,
    rotates: bool,
}

impl Lowering for Riscv {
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

impl TargetCode for crate::aarch64::Aarch64 {
    fn lowering(_: &Target, has: &dyn Fn(&str) -> bool) -> Box<dyn Lowering> {
        Box::new(AArch64 {
            vector_copies: has("neon") && !has("noimplicitfloat"),
            half: has("fullfp16"),
            strict_align: has("strict-align"),
            smallest: has("minsize"),
        })
    }
}

struct AArch64 {
    vector_copies: bool,
    half: bool,
    strict_align: bool,
    smallest: bool,
}

const UNSCALED: core::ops::Range<i64> = -256..256;

impl Lowering for AArch64 {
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

impl TargetCode for crate::x86_64::X86_64 {
    fn lowering(_: &Target, has: &dyn Fn(&str) -> bool) -> Box<dyn Lowering> {
        Box::new(X86_64 {
            small: has("optsize") || has("minsize"),
            smallest: has("minsize"),
            vector_copies: !has("noimplicitfloat"),
        })
    }

    #[cfg(feature = "emit")]
    fn encoder(target: &Target, names: &[&str]) -> crate::emitter::MadeEncoder {
        crate::x86_64::encoder(target, names).map(Some)
    }
}

struct X86_64 {
    small: bool,
    smallest: bool,
    vector_copies: bool,
}

impl Lowering for X86_64 {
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
