//! Random values that lean towards the edges, where rules go wrong.

use crate::eval::{Number, encode_float, is_float_width};
use fastrand::Rng;

/// Draws for which [`Rng`] has no short form.
pub(crate) trait Chance {
    /// True once in `times`.
    fn one_in(&mut self, times: u32) -> bool;
    /// One of `items`, which are not empty.
    fn pick<T: Clone>(&mut self, items: &[T]) -> T;
    /// One of `items`, if there are any.
    fn any<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T>;
    /// One of `items`, each as often as its weight says.
    fn weighted<T: Copy>(&mut self, items: &[(u32, T)]) -> T;
    /// An integer of a kind that instructions encode: small, scaled, a power of two, a mask.
    fn encodable(&mut self) -> i64;
    /// Any number of this width.
    fn bits(&mut self, bits: u32) -> Number;
    /// A boundary, a mask, a shift amount, a relative of one of `known`, or any number.
    fn integer(&mut self, bits: u32, known: &[Number]) -> Number;
    /// The encoding of a float, or an integer if no float has this width.
    fn float(&mut self, bits: u32) -> Number;
}

impl Chance for Rng {
    fn one_in(&mut self, times: u32) -> bool {
        self.u32(..times) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.usize(..items.len())].clone()
    }

    fn any<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T> {
        self.choice(items.collect::<Vec<_>>())
    }

    fn weighted<T: Copy>(&mut self, items: &[(u32, T)]) -> T {
        let (mut draw, mut at) = (self.u32(..items.iter().map(|item| item.0).sum::<u32>()), 0);
        while let Some(rest) = draw.checked_sub(items[at].0) {
            (draw, at) = (rest, at + 1);
        }
        items[at].1
    }

    fn encodable(&mut self) -> i64 {
        let value = match self.u32(..16) {
            0..3 => self.u64(..5),
            3..6 => self.u64(..66),
            6 => self.u64(..5000),
            7 | 8 => self.u64(..64) << self.u32(..5),
            9 => self.u64(..4096) << (4 * self.pick(&[3, 3, 4, 5, 8, 12])),
            10 => 1 << self.u32(..64),
            11 => u64::MAX >> (8 * self.u32(..8)),
            12 => u64::MAX >> self.u32(..64) << if self.bool() { 0 } else { self.u32(..64) },
            13 => 1 << self.u32(..64) | 1 << self.u32(..64),
            14 => self.u64(..256) * self.pick(&[0x0101_0101_0101_0101, 0x0001_0001_0001_0001]),
            _ => self.u64(..) >> self.u32(..64),
        } as i64;
        match self.u32(..8) {
            0 => value.wrapping_neg(),
            1 => !value,
            _ => value,
        }
    }

    fn bits(&mut self, bits: u32) -> Number {
        if bits <= 64 {
            return Number::from(self.u64(..)).wrap(bits);
        }
        Number::from_words(&(0..bits.div_ceil(64)).map(|_| self.u64(..)).collect::<Vec<_>>())
            .wrap(bits)
    }

    fn integer(&mut self, bits: u32, known: &[Number]) -> Number {
        let nudge = Number::from(self.pick(&[-1, 0, 0, 0, 1]));
        let at = self.u32(..bits.max(1));
        let number = match self.u32(..16) {
            0 | 1 => Number::from(self.i32(-1..=1)),
            2 => Number::from(self.i32(-4..=8)),
            3 => Number::power(bits.max(1) - 1) + &nudge,
            4 => Number::power(at) + &nudge,
            5 => Number::ones(at + 1),
            6 => Number::ones(self.u32(1..=bits.max(1))).shl(at),
            7 => -&Number::power(at) + &nudge,
            8 => Number::from(at),
            9 => Number::from(self.pick(&[bits, bits / 2, bits - bits.min(1)])) + &nudge,
            10..=12 if !known.is_empty() => {
                let other = self.pick(known);
                let relative = match self.u32(..7) {
                    0 => -&other,
                    1 => Number::from(bits) - &other,
                    2 => other * &self.bits(at),
                    3 => Number::power(other.to().filter(|&by| by < bits).unwrap_or(at)),
                    _ => other,
                };
                relative + &nudge
            }
            _ => self.bits(bits),
        };
        number.wrap(bits)
    }

    fn float(&mut self, bits: u32) -> Number {
        if !is_float_width(bits) {
            return self.integer(bits, &[]);
        }
        let sign = if self.one_in(3) { -1.0 } else { 1.0 };
        let value = match self.u32(..12) {
            0 | 1 => 0.0,
            2 => self.pick(&[f64::INFINITY, f64::NAN]),
            3 => self.pick(&[0.25, 0.5, 1.0, 1.0, 1.5, 2.0, 2.5]),
            4..=6 => self.u32(1..10).into(),
            7..=9 => f64::from(self.u32(1..4000)) / 997.0,
            10 => {
                // A subnormal, the greatest finite number, or a signalling NaN.
                let infinity = encode_float(f64::INFINITY, bits).unwrap_or(Number::ONE);
                return self.pick(&[
                    Number::ONE,
                    &infinity - &Number::ONE,
                    infinity + &Number::ONE,
                ]);
            }
            _ => return self.bits(bits),
        };
        encode_float(sign * value, bits).unwrap_or(Number::ZERO)
    }
}
