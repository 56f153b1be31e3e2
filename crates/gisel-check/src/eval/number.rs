//! The integers of mathematics, with a quick path for those that fit 128 bits.

use num_bigint::BigInt;
use std::{cmp::Ordering, fmt, ops};

/// An integer without a width.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Number(Repr);

/// A value that fits `Small` is never `Big`.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(i128),
    Big(Box<BigInt>),
}

use Repr::{Big, Small};

/// The widest mask that fits `Small`.
const SMALL_BITS: u32 = 126;

impl Number {
    /// 0.
    pub const ZERO: Number = Number(Small(0));
    /// 1.
    pub const ONE: Number = Number(Small(1));

    pub(super) fn of_big(value: BigInt) -> Number {
        Number(i128::try_from(&value).map_or_else(|_| Big(Box::new(value)), Small))
    }

    fn big(&self) -> BigInt {
        match &self.0 {
            Small(value) => BigInt::from(*value),
            Big(value) => (**value).clone(),
        }
    }

    /// The number with these words, the least significant first.
    pub fn from_words(words: &[u64]) -> Number {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Number::of_big(BigInt::from_bytes_le(num_bigint::Sign::Plus, &bytes))
    }

    /// The value of `int`, read as signed.
    pub(crate) fn of_signed(int: &gisel_ir::Int) -> Number {
        Number::from_words(int.words()).signed(int.bits())
    }

    /// Reads a decimal number, or a hexadecimal one after `0x`. Either may follow a minus.
    pub fn parse(text: &str) -> Option<Number> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |hex| (16, hex));
        digits.starts_with(|first: char| first.is_digit(radix)).then_some(())?;
        let value = BigInt::parse_bytes(digits.as_bytes(), radix)?;
        Some(Number::of_big(if text.starts_with('-') { -value } else { value }))
    }

    /// 2 to this power.
    pub fn power(exponent: u32) -> Number {
        if exponent <= SMALL_BITS {
            Number(Small(1 << exponent))
        } else {
            Number::ONE.shl(exponent)
        }
    }

    /// The greatest unsigned number of this width.
    pub fn ones(bits: u32) -> Number {
        Number::power(bits) - &Number::ONE
    }

    /// It modulo 2 to the power `bits`: the unsigned reading of its low bits.
    pub fn wrap(&self, bits: u32) -> Number {
        match self.0 {
            Small(value) if bits <= SMALL_BITS => Number(Small(value & ((1 << bits) - 1))),
            _ => self & &Number::ones(bits),
        }
    }

    /// The signed reading of its low bits.
    pub fn signed(&self, bits: u32) -> Number {
        match self.0 {
            _ if bits == 0 => Number::ZERO,
            Small(value) if bits <= 128 => Number(Small(value << (128 - bits) >> (128 - bits))),
            _ if self.bit(bits - 1) => self.wrap(bits) - &Number::power(bits),
            _ => self.wrap(bits),
        }
    }

    /// Whether it lies in the range of this width.
    pub fn fits(&self, bits: u32, signed: bool) -> bool {
        *self == if signed { self.signed(bits) } else { self.wrap(bits) }
    }

    /// The nearest number in the range of this width.
    pub fn saturate(self, bits: u32, signed: bool) -> Number {
        match signed {
            true => self.clamp(-&Number::power(bits - 1), Number::ones(bits - 1)),
            false => self.clamp(Number::ZERO, Number::ones(bits)),
        }
    }

    /// One bit of its two's complement.
    pub fn bit(&self, at: u32) -> bool {
        match &self.0 {
            Small(value) => value >> at.min(127) & 1 != 0,
            Big(value) => value.bit(at.into()),
        }
    }

    /// The bits that its magnitude needs.
    pub fn length(&self) -> u32 {
        match &self.0 {
            Small(value) => 128 - value.unsigned_abs().leading_zeros(),
            Big(value) => value.bits() as u32,
        }
    }

    /// Whether it is 0.
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Small(0))
    }

    /// Whether it is below 0.
    pub fn is_negative(&self) -> bool {
        *self < Number::ZERO
    }

    /// Its magnitude.
    pub fn abs(&self) -> Number {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// It times 2 to the power `by`.
    pub fn shl(&self, by: u32) -> Number {
        match self.0 {
            Small(value) if by <= SMALL_BITS && value << by >> by == value => {
                Number(Small(value << by))
            }
            _ => Number::of_big(self.big() << by),
        }
    }

    /// It divided by 2 to the power `by`, rounded down.
    pub fn shr(&self, by: u32) -> Number {
        match &self.0 {
            Small(value) => Number(Small(value >> by.min(127))),
            Big(value) => Number::of_big(&**value >> by),
        }
    }

    /// The square root of its magnitude, rounded down.
    pub(super) fn root(&self) -> Number {
        Number::of_big(self.abs().big().sqrt())
    }

    /// Its value in a machine type, if that holds it.
    pub fn to<T: TryFrom<i128>>(&self) -> Option<T> {
        if let Small(value) = self.0 { T::try_from(value).ok() } else { None }
    }

    /// The low 128 bits of its two's complement.
    pub fn low(&self) -> u128 {
        match self.0 {
            Small(value) => value as u128,
            Big(_) => self.signed(128).low(),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $operator:tt $quick:expr;)*) => {$(
        impl ops::$trait<&Number> for &Number {
            type Output = Number;
            fn $method(self, other: &Number) -> Number {
                if let (Small(a), Small(b)) = (&self.0, &other.0)
                    && let Some(result) = $quick(*a, *b)
                {
                    return Number(Small(result));
                }
                Number::of_big(self.big() $operator other.big())
            }
        }

        impl ops::$trait<&Number> for Number {
            type Output = Number;
            fn $method(self, other: &Number) -> Number {
                &self $operator other
            }
        }
    )*};
}

// Division rounds towards zero, and its callers rule out a divisor of zero.
operators! {
    Add add + i128::checked_add;
    Sub sub - i128::checked_sub;
    Mul mul * i128::checked_mul;
    Div div / i128::checked_div;
    Rem rem % i128::checked_rem;
    BitAnd bitand & |a: i128, b: i128| Some(a & b);
    BitOr bitor | |a: i128, b: i128| Some(a | b);
    BitXor bitxor ^ |a: i128, b: i128| Some(a ^ b);
}

impl ops::Neg for &Number {
    type Output = Number;
    fn neg(self) -> Number {
        Number::ZERO - self
    }
}

macro_rules! conversions {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Number {
            fn from(value: $ty) -> Number {
                Number(Small(value as i128))
            }
        }
    )*};
}

conversions!(bool, u8, u32, u64, usize, i32, i64);

impl From<u128> for Number {
    fn from(value: u128) -> Number {
        Number(i128::try_from(value).map_or_else(|_| Big(Box::new(value.into())), Small))
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        match (&self.0, &other.0) {
            (Small(a), Small(b)) => a.cmp(b),
            _ => self.big().cmp(&other.big()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Small(value) => value.fmt(f),
            Big(value) => value.fmt(f),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::LowerHex for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.big(), f)
    }
}
