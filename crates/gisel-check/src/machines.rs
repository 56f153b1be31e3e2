//! Targets on which to try a rule that is written for any.

use gisel_combine::{Booleans, Lowering, Machine, Stage};
use gisel_vm::{Feature, Features, MemAccess, Target, Type};

/// A target that has all that a rule may ask for.
#[derive(Clone, Copy, Debug)]
pub struct Eager {
    /// Its byte order.
    pub big_endian: bool,
    /// What its comparisons of scalars give.
    pub scalar_booleans: Booleans,
    /// Whether it has `G_FMAD` beside `G_FMA`.
    pub has_fmad: bool,
}

/// Eager ones of both byte orders and both stages, and one with the cautious answers.
pub fn machines(target: &Target) -> Vec<Machine> {
    let mut all = Features::new();
    for (number, _) in (0..).zip(&target.description().features) {
        all.enable(target, Feature(number));
    }
    let little = Eager { big_endian: false, scalar_booleans: Booleans::ZeroOrOne, has_fmad: false };
    let big = Eager { big_endian: true, scalar_booleans: Booleans::ZeroOrAllOnes, has_fmad: true };
    let eager =
        |lowering: Eager| Machine::new(target, &all).with_all_legal().lowering(Box::new(lowering));
    vec![
        eager(little),
        eager(big),
        eager(little).stage(Stage::PostLegalize),
        Machine::new(target, &Features::new()),
    ]
}

macro_rules! yes {
    ($($question:ident($($ty:ty),*))*) => {$(
        fn $question(&self, $(_: $ty),*) -> bool {
            true
        }
    )*};
}

impl Lowering for Eager {
    yes! {
        has_indexed(&MemAccess, i64, bool) is_fast_access(&MemAccess) is_fma_faster(Type)
        fuses_aggressively(Type) folds_fpext(Type, Type) is_trunc_free(Type, Type)
        is_zext_free(Type, Type) prefers_sext(Type, Type) copies_in_vectors()
        clears_in_vectors() unrolls_copies()
    }

    fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    fn folds_offset(&self, _: &MemAccess, offset: i64) -> bool {
        (0..256).contains(&offset)
    }

    fn divisions_for_reciprocal(&self) -> Option<u32> {
        Some(2)
    }

    fn has_fmad(&self, _: Type) -> bool {
        self.has_fmad
    }

    fn booleans(&self, vector: bool) -> Booleans {
        if vector { Booleans::ZeroOrAllOnes } else { self.scalar_booleans }
    }
}
