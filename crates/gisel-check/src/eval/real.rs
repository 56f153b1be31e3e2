//! Floats of every width, held as binary128.
//!
//! Each narrower format embeds exactly. A result that is rounded towards zero, and made odd if it
//! was inexact, then rounds to a narrower format just as the exact result would.

use super::Number;
use gisel_ir::{Kind, Type};
use rustc_apfloat::ieee::{BFloat, Double, Float8E5M2, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

/// Runs `$body` with `$format` as the float type of the lanes of `$ty`. Eight bits are no format of
/// MIR's, but let every input of a float rule be tried. There is no pair of doubles.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        with_format!($ty, $format => $body;
            (Kind::BFloat, _) => BFloat, (_, 8) => Float8E5M2, (_, 16) => Half, (_, 32) => Single,
            (_, 64) => Double, (_, 80) => X87DoubleExtended, (Kind::Any | Kind::Integer | Kind::Float, 128) => Quad)
    };
    ($ty:expr, $format:ident => $body:expr; $($lane:pat => $float:ty),*) => {
        match ($ty.kind(), $ty.element_bits()) {
            $($lane => {
                type $format = $float;
                Some($body)
            })*
            _ => None,
        }
    };
}

/// Whether some float format has this width.
pub fn is_float_width(bits: u32) -> bool {
    is_float(Type::scalar(bits))
}

pub(super) fn is_float(ty: Type) -> bool {
    with_format!(ty, F => F::PRECISION).is_some()
}

/// The encoding of the nearest float of this width.
pub fn encode_float(value: f64, bits: u32) -> Option<Number> {
    nearest(value, Type::scalar(bits))
}

pub(super) fn nearest(value: f64, ty: Type) -> Option<Number> {
    is_float(ty).then(|| encode(from_f64(value), ty).0)
}

/// The double that is nearest to the float with this encoding.
pub fn decode_float(number: &Number, bits: u32) -> f64 {
    to_f64(decode(number, Type::scalar(bits)))
}

pub(super) fn from_f64(value: f64) -> Quad {
    decode(&Number::from(value.to_bits()), Type::scalar(64))
}

pub(super) fn to_f64(value: Quad) -> f64 {
    f64::from_bits(encode(value, Type::scalar(64)).0.low() as u64)
}

/// A signalling NaN becomes quiet.
pub(super) fn decode(number: &Number, ty: Type) -> Quad {
    with_format!(ty, F => F::from_bits(number.low()).convert(&mut false).value).unwrap_or(Quad::NAN)
}

/// The nearest float of this type, and whether it is another value.
pub(super) fn encode(value: Quad, ty: Type) -> (Number, bool) {
    let mut lost = false;
    let encoding =
        with_format!(ty, F => FloatConvert::<F>::convert(value, &mut lost).value.to_bits());
    (Number::from(encoding.unwrap_or(0)), lost)
}

pub(super) fn quiet_nan(ty: Type) -> Number {
    Number::from(with_format!(ty, F => F::NAN.to_bits()).unwrap_or(0))
}

pub(super) fn is_nan(number: &Number, ty: Type) -> bool {
    class(number, ty) <= QUIET_NAN && is_float(ty)
}

pub(super) const SIGNALLING_NAN: u32 = 0;
pub(super) const QUIET_NAN: u32 = 1;

/// The bit of `G_IS_FPCLASS` for this float: the two NaNs, then from -inf to +inf.
pub(super) fn class(number: &Number, ty: Type) -> u32 {
    fn of<F: Float>(value: F) -> u32 {
        let magnitude = match () {
            () if value.is_signaling() => return SIGNALLING_NAN,
            () if value.is_nan() => return QUIET_NAN,
            () if value.is_zero() => 0,
            () if value.is_denormal() => 1,
            () if value.is_finite() => 2,
            () => 3,
        };
        if value.is_negative() { 5 - magnitude } else { 6 + magnitude }
    }
    with_format!(ty, F => of(F::from_bits(number.low()))).unwrap_or(QUIET_NAN)
}

/// The result of `operation`, ready to be [encoded](encode) in this width, and whether it has
/// been rounded so far.
pub(super) fn prepare(bits: u32, operation: impl FnOnce(Round) -> StatusAnd<Quad>) -> (Quad, bool) {
    let result = operation(if bits == 128 { Round::NearestTiesToEven } else { Round::TowardZero });
    let inexact = result.status.contains(Status::INEXACT);
    let odd = inexact && bits != 128 && result.value.is_finite();
    (Quad::from_bits(result.value.to_bits() | u128::from(odd)), inexact)
}

/// `integer` times 2 to the power `exponent`.
pub(super) fn scaled(integer: &Number, exponent: i32, round: Round) -> StatusAnd<Quad> {
    /// More bits than any format has, with room for the one that stands for all below.
    const KEPT: u32 = 120;
    let magnitude = integer.abs();
    let dropped = magnitude.length().saturating_sub(KEPT);
    let top = magnitude.shr(dropped).low() | u128::from(!magnitude.wrap(dropped).is_zero());
    Quad::from_u128_r(top, round).map(|value| {
        let value = value.scalbn_r(exponent + dropped as i32, round);
        if integer.is_negative() { -value } else { value }
    })
}

/// A finite value as an integer and a power of two.
fn split(value: Quad) -> (Number, i32) {
    let (mut exponent, precision) = (0, Quad::PRECISION as i32);
    let integer = value.abs().frexp(&mut exponent).scalbn(precision).to_u128(128).value;
    (Number::from(integer), exponent - precision)
}

/// A finite value, rounded to an integer.
pub(super) fn to_integer(value: Quad, round: Round) -> Number {
    let (integer, exponent) = split(value.round_to_integral(round).value);
    let by = exponent.unsigned_abs();
    let magnitude = if exponent < 0 { integer.shr(by) } else { integer.shl(by) };
    if value.is_negative() { -&magnitude } else { magnitude }
}

pub(super) fn sqrt(value: Quad, round: Round) -> StatusAnd<Quad> {
    if !value.is_finite_non_zero() || value.is_negative() {
        return Status::OK.and(if value < Quad::ZERO { Quad::NAN } else { value });
    }
    let (integer, exponent) = split(value);
    let spare = 128 + (exponent & 1);
    let square = integer.shl(spare as u32);
    let root = square.root();
    let rest = Number::from(&root * &root != square);
    scaled(&(root.shl(1) | &rest), (exponent - spare) / 2 - 1, round)
}
