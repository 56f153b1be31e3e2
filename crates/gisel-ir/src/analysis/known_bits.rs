//! Partly known integers, and arithmetic on them.

use crate::Int;
use crate::Predicate;
use crate::int::{holds, word_mask};

/// An integer of which some bits are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub(super) zero: Int,
    pub(super) one: Int,
}

impl From<Int> for KnownBits {
    #[inline]
    fn from(value: Int) -> KnownBits {
        KnownBits { zero: !&value, one: value }
    }
}

impl KnownBits {
    /// Nothing known.
    #[inline]
    pub fn unknown(bits: u32) -> KnownBits {
        KnownBits { zero: Int::zero(bits), one: Int::zero(bits) }
    }

    /// Zeros in the top `high` and the bottom `low` bits.
    pub(super) fn zeros(bits: u32, high: u32, low: u32) -> KnownBits {
        KnownBits {
            zero: &Int::high_mask(bits, high) | &Int::low_mask(bits, low),
            one: Int::zero(bits),
        }
    }

    /// A number from 0 to `most`.
    pub(super) fn at_most(bits: u32, most: u32) -> KnownBits {
        KnownBits::zeros(bits, bits.saturating_sub(u32::BITS - most.leading_zeros()), 0)
    }

    /// The width.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.zero.bits()
    }

    /// The bits known to be 0.
    #[inline]
    pub fn zero(&self) -> &Int {
        &self.zero
    }

    /// The bits known to be 1, which is also the least unsigned value.
    #[inline]
    pub fn one(&self) -> &Int {
        &self.one
    }

    /// Whether no bit is known.
    #[inline]
    pub fn is_unknown(&self) -> bool {
        self.zero.is_zero() && self.one.is_zero()
    }

    /// The value, if every bit is known.
    #[inline]
    pub fn constant(&self) -> Option<&Int> {
        (&self.zero | &self.one).is_all_ones().then_some(&self.one)
    }

    /// Whether the top bit is known to be 0.
    pub fn is_non_negative(&self) -> bool {
        self.zero.is_negative()
    }

    /// Whether the top bit is known to be 1.
    pub fn is_negative(&self) -> bool {
        self.one.is_negative()
    }

    /// How many top bits are known to be 0.
    pub fn leading_zeros(&self) -> u32 {
        self.zero.leading_ones()
    }

    /// How many bottom bits are known to be 0.
    pub fn trailing_zeros(&self) -> u32 {
        self.zero.trailing_ones()
    }

    /// How many top bits are known to be equal: 1 at least.
    pub fn sign_bits(&self) -> u32 {
        self.leading_zeros().max(self.one.leading_ones()).max(1)
    }

    /// The least and the greatest value, as signed or unsigned numbers.
    pub fn range(&self, signed: bool) -> (Int, Int) {
        let (least, greatest) = (self.one.clone(), !&self.zero);
        if !signed || self.is_negative() || self.is_non_negative() {
            return (least, greatest);
        }
        let sign = Int::signed_min(self.bits());
        (&least ^ &sign, &greatest ^ &sign)
    }

    /// The answer of `G_ICMP`, if the known bits settle it.
    pub fn compare(&self, predicate: Predicate, other: &KnownBits) -> Option<bool> {
        if let Predicate::Eq | Predicate::Ne = predicate {
            let differ = !(&(&self.one & &other.zero) | &(&self.zero & &other.one)).is_zero();
            let settled = differ || self.constant().is_some() && other.constant().is_some();
            return settled.then_some(differ == (predicate == Predicate::Ne));
        }
        let signed = predicate.is_signed();
        if self.bits() <= 64 && other.bits() == self.bits() {
            let (ours, theirs) = (self.word_range(signed), other.word_range(signed));
            let answer = holds(predicate, ours.0.cmp(&theirs.1))?;
            return (holds(predicate, ours.1.cmp(&theirs.0))? == answer).then_some(answer);
        }
        let (ours, theirs) = (self.range(signed), other.range(signed));
        let answer = ours.0.compare(predicate, &theirs.1)?;
        (ours.1.compare(predicate, &theirs.0)? == answer).then_some(answer)
    }

    /// The range of at most 64 bits, moved up if it is signed so that it has the unsigned order.
    #[inline]
    fn word_range(&self, signed: bool) -> (u64, u64) {
        let (zero, one) = (self.zero.word(0), self.one.word(0));
        let sign = u64::from(signed) << (self.bits().wrapping_sub(1) % 64);
        let known_sign = (zero | one) & sign;
        (one ^ known_sign, !(zero ^ known_sign) & word_mask(self.bits()))
    }

    /// What is known of a value that is one or the other.
    #[inline]
    pub fn either(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zero: &self.zero & &other.zero, one: &self.one & &other.one }
    }

    /// What is known of a value of which both hold.
    pub(super) fn both(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zero: &self.zero | &other.zero, one: &self.one | &other.one }
    }

    /// For an operation that moves bits and brings in unknown ones where it would bring zeros.
    #[inline]
    pub(super) fn moved(&self, by: impl Fn(&Int) -> Int) -> KnownBits {
        KnownBits { zero: by(&self.zero), one: by(&self.one) }
    }

    /// For an operation that moves bits and brings in zeros.
    #[inline]
    pub(super) fn moved_over_zeros(&self, by: impl Fn(&Int) -> Int) -> KnownBits {
        KnownBits { zero: !&by(&!&self.zero), one: by(&self.one) }
    }

    pub(super) fn not(self) -> KnownBits {
        KnownBits { zero: self.one, one: self.zero }
    }

    pub(super) fn and(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zero: &self.zero | &other.zero, one: &self.one & &other.one }
    }

    pub(super) fn or(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zero: &self.zero & &other.zero, one: &self.one | &other.one }
    }

    pub(super) fn xor(&self, other: &KnownBits) -> KnownBits {
        let same = self.either(other);
        KnownBits {
            zero: &same.zero | &same.one,
            one: &(&self.zero & &other.one) | &(&self.one & &other.zero),
        }
    }

    /// The sum with a carry in. Carries only grow with the inputs, so one that is the same in the
    /// least and the greatest sum is known.
    pub(super) fn add(&self, other: &KnownBits, carry: bool) -> KnownBits {
        let carry = Int::from_u64(self.bits(), carry.into());
        let least = &(&self.one + &other.one) + &carry;
        let greatest = &(&!&self.zero + &!&other.zero) + &carry;
        let inputs_known = &(&self.zero | &self.one) & &(&other.zero | &other.one);
        let known = &inputs_known & &!&(&least ^ &greatest);
        KnownBits { zero: &known & &!&least, one: &known & &least }
    }

    pub(super) fn mul(&self, other: &KnownBits) -> KnownBits {
        let bits = self.bits();
        let active = (bits - self.leading_zeros()) + (bits - other.leading_zeros().min(bits));
        let ends = KnownBits::zeros(
            bits,
            bits.saturating_sub(active),
            self.trailing_zeros() + other.trailing_zeros(),
        );
        // The low bits of a product depend on the low bits alone.
        let exact = Int::low_mask(
            bits,
            (&(&self.zero | &self.one) & &(&other.zero | &other.one)).trailing_ones(),
        );
        ends.both(&KnownBits::from(&self.one * &other.one).moved(|known| known & &exact))
    }
}
