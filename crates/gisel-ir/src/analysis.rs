//! What can be known of a register's value.
//!
//! A fact about a vector holds of each lane. A fact holds of every value but poison, which may be
//! taken for anything. No fact rests on an instruction's flags, so dropping a flag spoils none.

mod constants;
mod defined;
mod known_bits;
mod sign_bits;
mod transfer;
mod words;

pub use constants::{Constants, UndefLanes};
pub use defined::Defined;
pub use known_bits::KnownBits;

pub use defined::float_fields;

use crate::int::word_mask;
use crate::{Inst, Ir, Opcode, Query, Reg};
use alloc::vec::Vec;

/// How many definitions deep a question looks.
pub(crate) const DEPTH: u8 = 6;
/// Nothing is computed from wider values, as products and quotients take time in the square of the width.
pub const MAX_KNOWN_BITS: u32 = 1 << 14;

/// What a comparison leaves in a result wider than one bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Booleans {
    /// The answer in bit 0, and anything above it.
    #[default]
    Undefined,
    /// 0 or 1.
    ZeroOrOne,
    /// 0 or -1.
    ZeroOrAllOnes,
}

/// The answers for one register of at most 64 bits. Each has the depth to which it was sought.
#[derive(Clone, Copy, Debug, Default)]
struct Remembered {
    zero: u64,
    one: u64,
    known_depth: u8,
    sign_bits: u8,
    sign_depth: u8,
}

/// Answers questions about values, and remembers the answers.
///
/// A rewrite that keeps a value keeps the facts about it, so forgetting only gains precision.
#[derive(Debug, Default)]
pub struct Analysis {
    remembered: Vec<Remembered>,
    scalar_booleans: Booleans,
    vector_booleans: Booleans,
    /// After legalization a shift by the width or more is no poison, and nothing is known of it.
    is_legalized: bool,
}

impl Analysis {
    /// Starts on another function, for a target with these booleans.
    pub fn reset(
        &mut self,
        scalar_booleans: Booleans,
        vector_booleans: Booleans,
        is_legalized: bool,
    ) {
        self.is_legalized = is_legalized;
        self.remembered.clear();
        (self.scalar_booleans, self.vector_booleans) = (scalar_booleans, vector_booleans);
    }

    /// Drops what is remembered of `reg`, whose definition or one of whose inputs has changed.
    #[inline]
    pub fn forget(&mut self, reg: Reg) {
        if let Some(remembered) = self.remembered.get_mut(reg.index()) {
            *remembered = Remembered::default();
        }
    }

    /// The bits of `reg` that are known.
    #[inline]
    pub fn known_bits(&mut self, ir: &impl Ir, reg: Reg) -> KnownBits {
        self.known_at(ir, reg, DEPTH)
    }

    /// The zeros and the ones of [`known_bits`](Self::known_bits), and a mask of its width, if that
    /// is at most 64. A caller that nearly always gives up can do so sooner with these.
    #[inline(always)]
    pub fn known_masks(&mut self, ir: &impl Ir, reg: Reg) -> Option<[u64; 3]> {
        let mask = word_mask(Some(ir.ty(reg).element_bits()).filter(|&bits| bits <= 64)?);
        let (zero, one) = self.known_word(ir, reg, DEPTH);
        Some([zero & mask, one & mask, mask])
    }

    /// The opcodes of whose results no bit is ever known. Nor is any of a `COPY` of a physical register.
    pub const OPAQUE: [Opcode; 2] = [Opcode::G_LOAD, Opcode::G_SEXTLOAD];

    /// How many of the top bits of `reg` are known to be equal: 1 at least.
    pub fn sign_bits(&mut self, ir: &impl Ir, reg: Reg) -> u32 {
        self.sign_bits_at(ir, reg, DEPTH)
    }

    /// Whether `reg` is known not to be 0.
    pub fn is_non_zero(&mut self, ir: &impl Ir, reg: Reg) -> bool {
        !self.known_bits(ir, reg).one().is_zero() || self.is_power_of_two(ir, reg)
    }

    /// Whether `reg` is known to have exactly one bit set.
    pub fn is_power_of_two(&mut self, ir: &impl Ir, reg: Reg) -> bool {
        let Some(def) = ir.def(ir.source(reg)) else { return false };
        let mut shifted = || {
            let value = ir.splat(ir.reg(def, 1)?, UndefLanes::Refuse)?;
            self.shifts_within(ir, def, DEPTH).then_some(value)
        };
        // To shift the bit out would be to shift too far, which is poison.
        match ir.opcode(def) {
            Opcode::G_SHL if shifted().is_some_and(|value| value.is_one()) => true,
            Opcode::G_LSHR if shifted().is_some_and(|value| value.is_signed_min()) => true,
            _ => {
                ir.all_lanes(reg, UndefLanes::Refuse, |lane| lane.exact_log2().is_some())
                    || self
                        .known_bits(ir, reg)
                        .constant()
                        .is_some_and(|value| value.exact_log2().is_some())
            }
        }
    }

    /// Whether a fact may rest on the amount of `shift` being less than its width.
    fn shifts_within(&mut self, ir: &impl Ir, shift: Inst, depth: u8) -> bool {
        !self.is_legalized
            || ir.reg(shift, 0).zip(ir.reg(shift, 2)).is_some_and(|(result, amount)| {
                let greatest = self.known_at(ir, amount, depth).range(false).1;
                greatest.below(ir.ty(result).element_bits()).is_some()
            })
    }

    fn booleans(&self, ir: &impl Ir, reg: Reg) -> Booleans {
        if ir.ty(reg).is_vector() { self.vector_booleans } else { self.scalar_booleans }
    }

    /// The entry for `reg`, which must have at most 64 bits.
    #[inline(always)]
    fn entry(&mut self, ir: &impl Ir, reg: Reg) -> &mut Remembered {
        if reg.index() >= self.remembered.len() {
            self.grow(ir.num_regs().max(reg.index() + 1));
        }
        &mut self.remembered[reg.index()]
    }

    #[cold]
    fn grow(&mut self, regs: usize) {
        self.remembered.resize(regs, Remembered::default());
    }
}

/// The most inputs of one phi or vector that a question visits, and half as many at each level
/// below, which bounds its cost where answers are not remembered.
fn fan_out(depth: u8) -> usize {
    1 << (depth + 1)
}
