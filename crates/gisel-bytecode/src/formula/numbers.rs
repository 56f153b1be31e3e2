//! The two forms of a formula's integers: a quick one that may run out of bits, and one that cannot.

use super::{Arithmetic, Stop};
use gisel_ir::Int;

/// An integer in a formula.
pub trait Number: Clone + From<i64> {
    /// The value of a lane, read as signed or not.
    fn of_int(value: &Int, is_signed: bool) -> Result<Self, Stop>;

    /// The value, if it fits.
    fn to_i64(&self) -> Option<i64>;

    /// Its low `bits` bits.
    fn truncated(&self, bits: u32) -> Int;

    /// All of it, to be read as signed.
    fn to_int(&self) -> Int {
        self.truncated(128)
    }

    /// Applies `function`, whose counts are within their limits. One of one input ignores `other`.
    fn apply(&self, function: Arithmetic, other: &Self) -> Result<Self, Stop>;
}

impl Number for i128 {
    #[inline]
    fn of_int(value: &Int, is_signed: bool) -> Result<i128, Stop> {
        let word =
            if is_signed { value.to_i64().map(i128::from) } else { value.to_u64().map(i128::from) };
        word.ok_or(Stop::TooWide)
    }

    #[inline]
    fn to_i64(&self) -> Option<i64> {
        (*self).try_into().ok()
    }

    #[inline]
    fn truncated(&self, bits: u32) -> Int {
        match bits {
            ..=64 => Int::from_u64(bits, *self as u64),
            _ => Int::from_words(128, &[*self as u64, (self >> 64) as u64]).sext(bits),
        }
    }

    #[inline]
    fn apply(&self, function: Arithmetic, other: &i128) -> Result<i128, Stop> {
        use Arithmetic::*;
        let (a, b) = (*self, *other);
        let count = b.clamp(0, 127) as u32;
        let low_bits = || (b < 128).then_some(a & !(-1 << count));
        let word = || low_bits().filter(|_| b <= 64).map(|low| low as u64);
        let fits = match function {
            Div | Rem if b == 0 => return Err(Stop::NoValue),
            BitLength | CountOnes if a < 0 => return Err(Stop::NoValue),
            TrailingZeros if a == 0 => return Err(Stop::NoValue),
            Add => a.checked_add(b),
            Sub => a.checked_sub(b),
            Mul => a.checked_mul(b),
            // Words divide quickly, and need no routine of the runtime.
            Div => a.to_i64().zip(b.to_i64()).and_then(|(a, b)| a.checked_div(b)).map(i128::from),
            Rem => a.to_i64().zip(b.to_i64()).and_then(|(a, b)| a.checked_rem(b)).map(i128::from),
            And => Some(a & b),
            Or => Some(a | b),
            Xor => Some(a ^ b),
            Shl => Some(a << count).filter(|shifted| b < 128 && shifted >> count == a),
            Shr => Some(a >> count),
            Eq => Some((a == b).into()),
            Ne => Some((a != b).into()),
            Lt => Some((a < b).into()),
            Le => Some((a <= b).into()),
            ZeroExtend => low_bits(),
            SignExtend if b >= 128 => Some(a),
            SignExtend => Some(a << (128 - count) >> (128 - count)),
            BitLength => Some((128 - a.leading_zeros()).into()),
            TrailingZeros => Some(a.trailing_zeros().into()),
            CountOnes => Some(a.count_ones().into()),
            ReverseBits => word().map(|it| i128::from(it.reverse_bits()) >> (64 - count)),
            SwapBytes => word().map(|it| i128::from(it.swap_bytes()) >> (64 - count)),
            CarrylessMul => None,
        };
        fits.ok_or(Stop::TooWide)
    }
}

/// An integer of any size: an [`Int`] that is read as signed, and is no wider than it must be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wide(Int);

impl Wide {
    /// A longer number has no value. This bounds the time of a formula, and holds the product of
    /// the widest constants that are read.
    const MAX_BITS: u32 = 2 * gisel_ir::analysis::MAX_KNOWN_BITS + 2;

    fn new(value: Int) -> Wide {
        Wide(value.sext(value.bits() + 1 - value.sign_bits()))
    }

    fn within_limit(value: Int) -> Result<Wide, Stop> {
        Some(Wide::new(value)).filter(|it| it.0.bits() <= Wide::MAX_BITS).ok_or(Stop::NoValue)
    }
}

impl From<i64> for Wide {
    fn from(value: i64) -> Wide {
        Wide::new(Int::from_i64(64, value))
    }
}

impl Number for Wide {
    fn of_int(value: &Int, is_signed: bool) -> Result<Wide, Stop> {
        Wide::within_limit(if is_signed { value.clone() } else { value.zext(value.bits() + 1) })
    }

    fn to_i64(&self) -> Option<i64> {
        self.0.to_i64()
    }

    fn truncated(&self, bits: u32) -> Int {
        self.0.sext(bits)
    }

    fn to_int(&self) -> Int {
        self.0.clone()
    }

    fn apply(&self, function: Arithmetic, other: &Wide) -> Result<Wide, Stop> {
        use Arithmetic::*;
        let own = self.0.bits();
        let count = other.0.below(Wide::MAX_BITS).unwrap_or(Wide::MAX_BITS);
        let bits = match function {
            Mul | CarrylessMul => own + other.0.bits(),
            Shl | ZeroExtend | ReverseBits | SwapBytes => own + count + 1,
            _ => own.max(other.0.bits()) + 1,
        };
        let (a, b) = (self.0.sext(bits), other.0.sext(bits));
        let small = |value: u32| Int::from_u64(33, value.into());
        let result = match function {
            BitLength | CountOnes | CarrylessMul if a.is_negative() => return Err(Stop::NoValue),
            CarrylessMul if b.is_negative() => return Err(Stop::NoValue),
            TrailingZeros if a.is_zero() => return Err(Stop::NoValue),
            ReverseBits | SwapBytes if count == Wide::MAX_BITS => return Err(Stop::NoValue),
            ZeroExtend | ReverseBits | SwapBytes if count == 0 => small(0),
            Add => &a + &b,
            Sub => &a - &b,
            Mul => &a * &b,
            Div => a.sdivrem(&b).ok_or(Stop::NoValue)?.0,
            Rem => a.sdivrem(&b).ok_or(Stop::NoValue)?.1,
            And => &a & &b,
            Or => &a | &b,
            Xor => &a ^ &b,
            Shl => a.shl(count),
            Shr => a.ashr(count.min(own)),
            Eq => small((a == b).into()),
            Ne => small((a != b).into()),
            Lt => small(a.cmp_signed(&b).is_lt().into()),
            Le => small(a.cmp_signed(&b).is_le().into()),
            ZeroExtend => a.zext(count).zext(bits),
            SignExtend => a.zext(count.min(own)),
            BitLength => small(a.active_bits()),
            TrailingZeros => small(a.trailing_zeros()),
            CountOnes => small(a.count_ones()),
            ReverseBits => a.zext(count).reverse_bits().zext(bits),
            SwapBytes => a.zext(count).swap_bytes().zext(bits),
            CarrylessMul => (0..b.active_bits())
                .filter(|&at| b.bit(at))
                .fold(Int::zero(bits), |sum, at| &sum ^ &a.shl(at)),
        };
        Wide::within_limit(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_agree() {
        let edges =
            [0, 1, 2, 3, 7, 8, 16, 63, 64, 65, 127, 128, 0x1234_5678, 1 << 63, 1 << 64, 5 << 100];
        let values = || edges.into_iter().flat_map(|it: i128| [it, -it, it - 1]);
        let wide = |value: i128| Wide::new(value.truncated(128));
        let mut compared = 0;
        for &function in Arithmetic::ALL {
            for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
                if !function.allows_count(b.to_i64(), b < 0, || 128) {
                    continue;
                }
                let quick = a.apply(function, &b);
                if quick != Err(Stop::TooWide) {
                    assert_eq!(
                        quick.map(wide),
                        wide(a).apply(function, &wide(b)),
                        "{function:?} {a} {b}"
                    );
                    compared += 1;
                }
            }
        }
        assert!(compared > 30_000, "{compared}");
    }
}
