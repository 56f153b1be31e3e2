//! Finite floating-point constants as exact numbers, and rounding back to the nearest, ties to even.

use crate::Int;
use core::cmp::Ordering;
use gisel_vm::FloatFormat;
use gisel_vm::ir::analysis::float_fields;

/// `±magnitude * 2^exponent`.
#[derive(Clone, Debug)]
pub(super) struct Real {
    negative: bool,
    magnitude: Int,
    exponent: i32,
}

/// The sign bit of an IEEE format.
pub(super) fn sign_bit(format: FloatFormat) -> Option<u128> {
    float_fields(format).map(|_| 1 << (format.bits() - 1))
}

/// Whether a float is denormal; with `or_next`, or else a zero or the least normal number.
pub(super) fn is_denormal((format, bits): (FloatFormat, u128), or_next: bool) -> bool {
    float_fields(format).is_some_and(|(fraction, exponent)| {
        let (magnitude, least) = (bits & ((1 << (fraction + exponent)) - 1), 1 << fraction);
        if or_next { magnitude <= least } else { (1..least).contains(&magnitude) }
    })
}

/// Enough bits for a quotient or a root to round rightly in any format.
const SPARE: u32 = 240;

impl Real {
    /// `None` for an infinity or a NaN.
    pub(super) fn decode((format, bits): (FloatFormat, u128)) -> Option<Real> {
        let (fraction, width) = float_fields(format)?;
        let biased = (bits >> fraction) as i32 & ((1 << width) - 1);
        let magnitude = bits & ((1 << fraction) - 1) | u128::from(biased != 0) << fraction;
        (biased != (1 << width) - 1).then(|| Real {
            negative: bits >> (fraction + width) & 1 != 0,
            magnitude: Int::from_words(fraction + 1, &[magnitude as u64, (magnitude >> 64) as u64]),
            exponent: biased.max(1) - ((1 << (width - 1)) - 1) - fraction as i32,
        })
    }

    pub(super) fn from_i32(value: i32) -> Real {
        Real {
            negative: value < 0,
            magnitude: Int::from_u64(32, value.unsigned_abs().into()),
            exponent: 0,
        }
    }

    /// The encoding of the nearest value of `format`, which may be an infinity.
    pub(super) fn encode(&self, format: FloatFormat) -> Option<u128> {
        let (fraction, width) = float_fields(format)?;
        let (sign, infinity) =
            (u128::from(self.negative) << (fraction + width), ((1 << width) - 1) << fraction);
        let least = 2 - (1 << (width - 1)) - fraction as i32;
        let exponent =
            least.max(self.exponent + self.magnitude.active_bits() as i32 - 1 - fraction as i32);
        if self.is_zero() {
            return Some(sign);
        }
        let (kept, up) = match u32::try_from(exponent - self.exponent) {
            Ok(dropped @ 1..) => {
                let (half, more) = (
                    self.magnitude.bit(dropped - 1),
                    self.magnitude.trailing_zeros() < dropped - 1,
                );
                (
                    self.magnitude.extract(dropped, 128),
                    half && (more || self.magnitude.bit(dropped)),
                )
            }
            _ => (self.magnitude.zext(128).shl((self.exponent - exponent) as u32), false),
        };
        let kept =
            (u128::from(kept.words()[1]) << 64 | u128::from(kept.words()[0])) + u128::from(up);
        // The leading one, and a carry out of rounding, add to the exponent's field.
        let steps = ((exponent - least) as u128).min((1 << width) - 1);
        Some(sign | ((steps << fraction) + kept).min(infinity))
    }

    pub(super) fn is_zero(&self) -> bool {
        self.magnitude.is_zero()
    }

    pub(super) fn negated(self) -> Real {
        Real { negative: !self.negative, ..self }
    }

    pub(super) fn add(&self, other: &Real) -> Real {
        let exponent = self.exponent.min(other.exponent);
        let gap = |real: &Real| (real.exponent - exponent) as u32;
        let bits = (self.magnitude.bits() + gap(self)).max(other.magnitude.bits() + gap(other)) + 2;
        let signed = |real: &Real| {
            let value = real.magnitude.zext(bits).shl(gap(real));
            if real.negative { -&value } else { value }
        };
        let sum = &signed(self) + &signed(other);
        Real {
            negative: sum.is_negative() || (self.negative && other.negative),
            magnitude: sum.abs(),
            exponent,
        }
    }

    pub(super) fn mul(&self, other: &Real) -> Real {
        let bits = self.magnitude.bits() + other.magnitude.bits();
        let magnitude = &self.magnitude.zext(bits) * &other.magnitude.zext(bits);
        Real {
            negative: self.negative != other.negative,
            magnitude,
            exponent: self.exponent + other.exponent,
        }
    }

    /// `magnitude` with one more bit below it, which says whether anything was left over.
    fn inexact(negative: bool, magnitude: &Int, exponent: i32, rest: &Int) -> Real {
        let sticky = Int::from_u64(magnitude.bits() + 1, (!rest.is_zero()).into());
        Real {
            negative,
            magnitude: &magnitude.zext(sticky.bits()).shl(1) | &sticky,
            exponent: exponent - 1,
        }
    }

    /// `None` for a division by zero.
    pub(super) fn div(&self, other: &Real) -> Option<Real> {
        let bits = self.magnitude.bits() + SPARE;
        let (quotient, rest) =
            self.magnitude.zext(bits).shl(SPARE).udivrem(&other.magnitude.zext(bits))?;
        Some(Real::inexact(
            self.negative != other.negative,
            &quotient,
            self.exponent - other.exponent - SPARE as i32,
            &rest,
        ))
    }

    /// `None` below zero.
    pub(super) fn sqrt(&self) -> Option<Real> {
        let shift = SPARE + (self.exponent & 1) as u32;
        let bits = self.magnitude.bits() + shift + 2;
        let square = self.magnitude.zext(bits).shl(shift);
        let mut root = Int::zero(bits);
        for bit in (0..square.active_bits().div_ceil(2)).rev() {
            let more = &root | &Int::power_of_two(bits, bit);
            if (&more * &more).cmp_unsigned(&square).is_le() {
                root = more;
            }
        }
        let rest = &square - &(&root * &root);
        (!self.negative || self.is_zero())
            .then(|| Real::inexact(self.negative, &root, (self.exponent - shift as i32) / 2, &rest))
    }

    /// The logarithm of a power of two.
    pub(super) fn exact_log2(&self) -> Option<Real> {
        self.magnitude
            .exact_log2()
            .filter(|_| !self.negative)
            .map(|log| Real::from_i32(log as i32 + self.exponent))
    }

    /// The lesser and the greater of two. Here -0.0 is less than 0.0.
    pub(super) fn ordered(self, other: Real) -> (Real, Real) {
        match self.compare(&other).then(other.negative.cmp(&self.negative)) {
            Ordering::Greater => (other, self),
            _ => (self, other),
        }
    }

    /// The two zeros are equal.
    pub(super) fn compare(&self, other: &Real) -> Ordering {
        match self.add(&other.clone().negated()) {
            difference if difference.is_zero() => Ordering::Equal,
            Real { negative: true, .. } => Ordering::Less,
            _ => Ordering::Greater,
        }
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    /// Doubles of all sizes, with many near each other, near zero and near the largest.
    fn samples() -> impl Iterator<Item = f64> + Clone {
        let edges = [
            0.0,
            -0.0,
            1.0,
            -1.0,
            0.1,
            3.0,
            f64::MAX,
            f64::MIN_POSITIVE,
            5e-324,
            1e-40,
            1.0 + f64::EPSILON,
        ];
        let scattered = (1..24_u64).map(|n| f64::from_bits(n.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let close = (1..10_u64).map(|n| {
            f64::from_bits(0x3ff0_0000_0000_0000 | n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11)
        });
        edges.into_iter().chain(scattered).chain(close).filter(|value| value.is_finite())
    }

    #[test]
    fn arithmetic_rounds_as_the_hardware_does() {
        let real =
            |value: f64| Real::decode((FloatFormat::Double, value.to_bits().into())).unwrap();
        let same = |ours: Option<Real>, theirs: f64| {
            let ours = ours.map(|ours| ours.encode(FloatFormat::Double).unwrap());
            assert_eq!(
                ours,
                Some(u128::from(theirs.to_bits())).filter(|_| !theirs.is_nan()),
                "{theirs:e}"
            );
        };
        for a in samples() {
            same(real(a).sqrt(), a.sqrt());
            assert_eq!(real(a).encode(FloatFormat::Single), Some((a as f32).to_bits().into()));
            for b in samples() {
                same(Some(real(a).add(&real(b))), a + b);
                same(Some(real(a).mul(&real(b))), a * b);
                same(Some(real(a).mul(&real(b)).add(&real(-a))), a.mul_add(b, -a));
                same(real(a).div(&real(b)), if b == 0.0 { f64::NAN } else { a / b });
                assert_eq!(Some(real(a).compare(&real(b))), a.partial_cmp(&b));
            }
        }
    }
}
