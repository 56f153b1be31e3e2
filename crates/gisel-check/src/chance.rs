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
