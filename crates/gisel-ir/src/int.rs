//! Integers of any width.

use crate::Predicate;
use alloc::boxed::Box;
use core::cmp::Ordering;
use core::{fmt, ops};

/// A two's-complement integer of a fixed width. Up to 64 bits it allocates nothing.
///
/// Arithmetic wraps. The result of an operation on two has the width of the first, and the second
/// should have that width too; nothing panics if it does not.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int {
    bits: u32,
    words: Words,
}

/// The bits above the width are zero.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Words {
    One(u64),
    Many(Box<[u64]>),
}

/// The low `bits` bits of a word, or all of it.
#[inline]
pub fn word_mask(bits: u32) -> u64 {
    1_u64.checked_shl(bits).unwrap_or(0).wrapping_sub(1)
}

/// The answer of `G_ICMP` for inputs in this order.
#[inline]
pub fn holds(predicate: Predicate, order: Ordering) -> Option<bool> {
    Some(match predicate {
        Predicate::Eq => order.is_eq(),
        Predicate::Ne => order.is_ne(),
        Predicate::Ugt | Predicate::Sgt => order.is_gt(),
        Predicate::Uge | Predicate::Sge => order.is_ge(),
        Predicate::Ult | Predicate::Slt => order.is_lt(),
        Predicate::Ule | Predicate::Sle => order.is_le(),
        _ => return None,
    })
}

#[cold]
#[inline(never)]
fn many_words(bits: u32, mut word: impl FnMut(usize) -> u64) -> Box<[u64]> {
    (0..bits.div_ceil(64)).map(|at| word(at as usize) & word_mask(bits - at * 64)).collect()
}

impl Int {
    /// The integer whose words `word` gives, least significant first.
    #[inline(always)]
    fn from_fn(bits: u32, mut word: impl FnMut(usize) -> u64) -> Int {
        let words = match bits {
            ..=64 => Words::One(word(0) & word_mask(bits)),
            _ => Words::Many(many_words(bits, word)),
        };
        Int { bits, words }
    }

    /// `words`, least significant first, truncated or zero-extended.
    #[inline]
    pub fn from_words(bits: u32, words: &[u64]) -> Int {
        Int::from_fn(bits, |at| words.get(at).copied().unwrap_or(0))
    }

    /// `value`, truncated or zero-extended.
    #[inline]
    pub fn from_u64(bits: u32, value: u64) -> Int {
        Int::from_fn(bits, move |at| if at == 0 { value } else { 0 })
    }

    /// `value`, truncated or sign-extended.
    #[inline]
    pub fn from_i64(bits: u32, value: i64) -> Int {
        Int::from_fn(bits, move |at| if at == 0 { value } else { value >> 63 } as u64)
    }

    /// 0.
    #[inline]
    pub fn zero(bits: u32) -> Int {
        Int::from_u64(bits, 0)
    }

    /// -1.
    #[inline]
    pub fn all_ones(bits: u32) -> Int {
        Int::from_i64(bits, -1)
    }

    /// The low `count` bits set.
    #[inline]
    pub fn low_mask(bits: u32, count: u32) -> Int {
        Int::from_fn(bits, |at| word_mask(count.saturating_sub(at as u32 * 64)))
    }

    /// The high `count` bits set.
    #[inline]
    pub fn high_mask(bits: u32, count: u32) -> Int {
        !&Int::low_mask(bits, bits.saturating_sub(count))
    }

    /// Bit `index` alone; 0 if that is past the width.
    #[inline]
    pub fn power_of_two(bits: u32, index: u32) -> Int {
        Int::from_fn(bits, |at| u64::from(at as u32 == index / 64) << (index % 64))
    }

    /// The least signed value.
    #[inline]
    pub fn signed_min(bits: u32) -> Int {
        Int::high_mask(bits, 1)
    }

    /// The greatest signed value.
    pub fn signed_max(bits: u32) -> Int {
        !&Int::signed_min(bits)
    }

    /// The width.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// The words, least significant first, with zeros above the width.
    #[inline]
    pub fn words(&self) -> &[u64] {
        match &self.words {
            Words::One(word) => core::slice::from_ref(word),
            Words::Many(words) => words,
        }
    }

    /// One of its words, counting from the lowest; 0 past the last.
    #[inline(always)]
    pub fn word(&self, at: usize) -> u64 {
        match &self.words {
            Words::One(word) if at == 0 => *word,
            Words::One(_) => 0,
            Words::Many(words) => words.get(at).copied().unwrap_or(0),
        }
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        (self.bits <= 64 || self.active_bits() <= 64).then(|| self.word(0))
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        let spare = 64_u32.saturating_sub(self.bits) % 64;
        (self.bits <= 64 || self.bits - self.sign_bits() < 64)
            .then(|| (self.word(0) << spare) as i64 >> spare)
    }

    /// The unsigned value if it is below `bound`, as a shift's amount must be.
    #[inline]
    pub fn below(&self, bound: u32) -> Option<u32> {
        self.to_u64().filter(|&value| value < bound.into()).map(|value| value as u32)
    }

    /// Whether bit `index` is set.
    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        self.word(index as usize / 64) >> (index % 64) & 1 != 0
    }

    /// Whether it is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        match &self.words {
            Words::One(word) => *word == 0,
            Words::Many(words) => words.iter().all(|&word| word == 0),
        }
    }

    /// Whether it is 1.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    /// Whether it is -1.
    #[inline]
    pub fn is_all_ones(&self) -> bool {
        match self.words {
            Words::One(word) => word == word_mask(self.bits),
            Words::Many(_) => self.count_ones() == self.bits,
        }
    }

    /// Whether the top bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.bit(self.bits.wrapping_sub(1))
    }

    /// Whether it is the least signed value.
    pub fn is_signed_min(&self) -> bool {
        self.is_negative() && self.count_ones() == 1
    }

    /// Whether it is the greatest signed value.
    pub fn is_signed_max(&self) -> bool {
        (!self).is_signed_min()
    }

    /// The index of its only set bit.
    #[inline]
    pub fn exact_log2(&self) -> Option<u32> {
        (self.count_ones() == 1).then(|| self.trailing_zeros())
    }

    /// How many bits are set, if they are the lowest and there is one at least.
    pub fn low_mask_width(&self) -> Option<u32> {
        Some(self.count_ones()).filter(|&count| count != 0 && count == self.active_bits())
    }

    /// How many bits are set.
    #[inline]
    pub fn count_ones(&self) -> u32 {
        self.words().iter().map(|word| word.count_ones()).sum()
    }

    /// The width without the leading zeros.
    #[inline]
    pub fn active_bits(&self) -> u32 {
        if let Words::One(word) = self.words {
            return u64::BITS - word.leading_zeros();
        }
        let top = self.words().iter().rposition(|&word| word != 0);
        top.map_or(0, |at| (at as u32 + 1) * 64 - self.word(at).leading_zeros())
    }

    /// The zeros above the highest set bit.
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.bits - self.active_bits()
    }

    /// The ones above the highest clear bit.
    #[inline]
    pub fn leading_ones(&self) -> u32 {
        (!self).leading_zeros()
    }

    /// The zeros below the lowest set bit.
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        let low = self.words().iter().position(|&word| word != 0);
        low.map_or(self.bits, |at| at as u32 * 64 + self.word(at).trailing_zeros())
    }

    /// The ones below the lowest clear bit.
    #[inline]
    pub fn trailing_ones(&self) -> u32 {
        (!self).trailing_zeros()
    }

    /// How many of the top bits are equal.
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    /// Zero-extended or truncated.
    #[inline]
    pub fn zext(&self, bits: u32) -> Int {
        Int::from_fn(bits, |at| self.word(at))
    }

    /// Sign-extended or truncated.
    #[inline]
    pub fn sext(&self, bits: u32) -> Int {
        if self.is_negative() { !&(!self).zext(bits) } else { self.zext(bits) }
    }

    /// Shifted left; 0 for the width or more.
    #[inline]
    pub fn shl(&self, amount: u32) -> Int {
        let (words, bits) = (amount as usize / 64, amount % 64);
        let word =
            |at: usize, back: usize| at.checked_sub(words + back).map_or(0, |at| self.word(at));
        Int::from_fn(self.bits, |at| {
            word(at, 0) << bits | word(at, 1).checked_shr(64 - bits).unwrap_or(0)
        })
    }

    /// Shifted right, bringing in zeros; 0 for the width or more.
    #[inline]
    pub fn lshr(&self, amount: u32) -> Int {
        self.extract(amount, self.bits)
    }

    /// Shifted right, bringing in the sign; the sign alone for the width or more.
    #[inline]
    pub fn ashr(&self, amount: u32) -> Int {
        if self.is_negative() { !&(!self).lshr(amount) } else { self.lshr(amount) }
    }

    /// The `bits` bits from bit `low`, with zeros past the width.
    #[inline]
    pub fn extract(&self, low: u32, bits: u32) -> Int {
        let (words, shift) = (low as usize / 64, low % 64);
        Int::from_fn(bits, |at| {
            self.word(at + words) >> shift
                | self.word(at + words + 1).checked_shl(64 - shift).unwrap_or(0)
        })
    }

    /// With `part` in the place of the bits from bit `low`.
    pub fn insert(&self, low: u32, part: &Int) -> Int {
        let hole = !&Int::low_mask(self.bits, part.bits).shl(low);
        &(self & &hole) | &part.zext(self.bits).shl(low)
    }

    /// Rotated left by `amount` modulo the width.
    pub fn rotate_left(&self, amount: u32) -> Int {
        let amount = amount.checked_rem(self.bits).unwrap_or(0);
        &self.shl(amount) | &self.lshr(self.bits - amount)
    }

    /// With the bits in the opposite order.
    pub fn reverse_bits(&self) -> Int {
        self.reversed(u64::reverse_bits)
    }

    /// With the bytes in the opposite order. The width should be a multiple of 8.
    pub fn swap_bytes(&self) -> Int {
        self.reversed(u64::swap_bytes)
    }

    fn reversed(&self, each: fn(u64) -> u64) -> Int {
        let count = self.words().len();
        let whole = Int::from_fn(count as u32 * 64, |at| each(self.word(count - 1 - at)));
        whole.extract(whole.bits - self.bits, self.bits)
    }

    /// The magnitude; the least signed value is its own.
    pub fn abs(&self) -> Int {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// The unsigned quotient and remainder, unless `divisor` is 0.
    pub fn udivrem(&self, divisor: &Int) -> Option<(Int, Int)> {
        if let (Some(a), Some(b)) = (self.to_u64(), divisor.to_u64()) {
            return Some((
                Int::from_u64(self.bits, a.checked_div(b)?),
                Int::from_u64(self.bits, a % b),
            ));
        }
        let divisor = Some(divisor.zext(self.bits)).filter(|divisor| !divisor.is_zero())?;
        let (mut quotient, mut rest) = (Int::zero(self.bits), self.clone());
        for shift in (0..=self.active_bits().saturating_sub(divisor.active_bits())).rev() {
            let part = divisor.shl(shift);
            if rest.cmp_unsigned(&part).is_ge() {
                rest = &rest - &part;
                quotient = &quotient | &Int::power_of_two(self.bits, shift);
            }
        }
        Some((quotient, rest))
    }

    /// The signed quotient, rounded to zero, and the remainder; `None` where `sdiv` is undefined.
    pub fn sdivrem(&self, divisor: &Int) -> Option<(Int, Int)> {
        if self.is_signed_min() && divisor.is_all_ones() {
            return None;
        }
        let (quotient, rest) = self.abs().udivrem(&divisor.abs())?;
        let signed = |value: Int, negative| if negative { -&value } else { value };
        Some((
            signed(quotient, self.is_negative() != divisor.is_negative()),
            signed(rest, self.is_negative()),
        ))
    }

    /// The number that gives 1 when multiplied by this one, which must be odd.
    pub fn inverse(&self) -> Option<Int> {
        // Each of Newton's steps doubles the number of right bits, from 3.
        let two = Int::from_u64(self.bits, 2);
        let step = |guess: Int, _| &guess * &(&two - &(self * &guess));
        self.bit(0).then(|| (0..self.bits.ilog2()).fold(self.clone(), step))
    }

    /// `operation` on both, done at twice the width: its low half, and whether that lost anything.
    /// It serves for overflow and saturation, as in `a.exactly(&b, true, |a, b| a + b)`.
    pub fn exactly(
        &self,
        other: &Int,
        signed: bool,
        operation: impl FnOnce(&Int, &Int) -> Int,
    ) -> (Int, bool) {
        let extend = |value: &Int| {
            if signed { value.sext(self.bits * 2) } else { value.zext(self.bits * 2) }
        };
        let wide = operation(&extend(self), &extend(other));
        let narrow = wide.zext(self.bits);
        let lost = extend(&narrow) != wide;
        (narrow, lost)
    }

    /// The order as unsigned numbers.
    #[inline]
    pub fn cmp_unsigned(&self, other: &Int) -> Ordering {
        if let (Words::One(a), Words::One(b)) = (&self.words, &other.words) {
            return a.cmp(b);
        }
        let count = self.words().len().max(other.words().len());
        (0..count).rev().map(|at| self.word(at)).cmp((0..count).rev().map(|at| other.word(at)))
    }

    /// The order as signed numbers.
    #[inline]
    pub fn cmp_signed(&self, other: &Int) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.cmp_unsigned(other))
    }

    /// The answer of `G_ICMP`; `None` for a floating-point predicate.
    #[inline]
    pub fn compare(&self, predicate: Predicate, other: &Int) -> Option<bool> {
        let order =
            if predicate.is_signed() { self.cmp_signed(other) } else { self.cmp_unsigned(other) };
        holds(predicate, order)
    }

    #[inline]
    fn sum(&self, other: impl Fn(usize) -> u64, mut carry: bool) -> Int {
        Int::from_fn(self.bits, |at| {
            let sum = u128::from(self.word(at)) + u128::from(other(at)) + u128::from(carry);
            carry = sum >> 64 != 0;
            sum as u64
        })
    }

    #[inline]
    fn product(&self, other: &Int) -> Int {
        // Column by column; what a column carries on needs more than 64 bits.
        let mut carry = 0_u128;
        Int::from_fn(self.bits, |column| {
            let (mut low, mut high) = (carry, 0);
            for at in 0..=column {
                let product = u128::from(self.word(at)) * u128::from(other.word(column - at));
                low += u128::from(product as u64);
                high += product >> 64;
            }
            carry = high + (low >> 64);
            low as u64
        })
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl ops::$trait for &Int {
            type Output = Int;

            #[inline]
            fn $method(self, $b: &Int) -> Int {
                let $a = self;
                $result
            }
        }
    )*};
}

operators! {
    BitAnd bitand |a, b| Int::from_fn(a.bits, |at| a.word(at) & b.word(at));
    BitOr bitor |a, b| Int::from_fn(a.bits, |at| a.word(at) | b.word(at));
    BitXor bitxor |a, b| Int::from_fn(a.bits, |at| a.word(at) ^ b.word(at));
    Add add |a, b| a.sum(|at| b.word(at), false);
    Sub sub |a, b| a.sum(|at| !b.word(at), true);
    Mul mul |a, b| a.product(b);
}

impl ops::Not for &Int {
    type Output = Int;

    #[inline]
    fn not(self) -> Int {
        Int::from_fn(self.bits, |at| !self.word(at))
    }
}

impl ops::Neg for &Int {
    type Output = Int;

    #[inline]
    fn neg(self) -> Int {
        (!self).sum(|_| 0, true)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} 0x", self.bits)?;
        self.words().iter().rev().try_for_each(|word| write!(f, "{word:016x}"))
    }
}
