//! Floating-point constants, as LLVM 22 and later versions spell them.

use gisel_ir::FloatFormat;
use rustc_apfloat::ieee::{self, Double};
use rustc_apfloat::{Float, FloatConvert, Round, Status, ppc};

/// No float needs a longer literal, and the time to round one grows with the square of its length.
const MAX_LITERAL_BYTES: usize = 20_000;

/// Each format, the name of its type, and the letter after `0x` in its constants.
const FORMATS: [(FloatFormat, &str, &str); 7] = [
    (FloatFormat::Double, "double", ""),
    (FloatFormat::Single, "float", ""),
    (FloatFormat::Half, "half", "H"),
    (FloatFormat::BFloat, "bfloat", "R"),
    (FloatFormat::X87, "x86_fp80", "K"),
    (FloatFormat::Quad, "fp128", "L"),
    (FloatFormat::DoubleDouble, "ppc_fp128", "M"),
];

/// The format of the type with this name, such as `double`.
pub fn float_format(name: &str) -> Option<FloatFormat> {
    FORMATS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
}

/// The name of the type with this format, and the letter after `0x` in its constants.
pub fn spelling(format: FloatFormat) -> (&'static str, &'static str) {
    let entry = FORMATS.iter().find(|entry| entry.0 == format).unwrap_or(&FORMATS[0]);
    (entry.1, entry.2)
}

/// The encoding of a constant in the spelling of any dialect. A decimal is rounded.
pub fn parse_float(text: &str, format: FloatFormat) -> Option<u128> {
    parse_exact(text, format).or_else(|| match text.strip_prefix("f0x") {
        Some(digits) => parse_hex(digits).filter(|_| digits.len() == format.bits() as usize / 4),
        None => match format {
            FloatFormat::Half => parse_value::<ieee::Half>(text),
            FloatFormat::BFloat => parse_value::<ieee::BFloat>(text),
            FloatFormat::Single => parse_value::<ieee::Single>(text),
            FloatFormat::Double => parse_value::<Double>(text),
            FloatFormat::X87 => parse_value::<ieee::X87DoubleExtended>(text),
            FloatFormat::Quad => parse_value::<ieee::Quad>(text),
            // The second double of an infinity or a NaN is zero.
            _ => parse_special::<Double>(text).or_else(|| parse_number::<ppc::DoubleDouble>(text)),
        },
    })
}

fn parse_hex(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

fn parse_value<F: Float>(text: &str) -> Option<u128> {
    parse_special::<F>(text).or_else(|| parse_number::<F>(text))
}

/// `+inf`, `-qnan`, `+nan(0x5)` or `+snan(0x5)`. A payload lies below the bit that makes a NaN quiet.
fn parse_special<F: Float>(text: &str) -> Option<u128> {
    let payload = |rest: &str| {
        let payload = parse_hex(rest.strip_prefix("nan(0x")?.strip_suffix(')')?)?;
        (payload >> (F::PRECISION - 2) == 0).then_some(payload)
    };
    let value = match text.strip_prefix(['+', '-'])? {
        "inf" => F::INFINITY,
        "qnan" => F::NAN,
        name => match name.strip_prefix('s') {
            Some(rest) => F::snan(Some(payload(rest).filter(|&payload| payload != 0)?)),
            None => F::qnan(Some(payload(name)?)),
        },
    };
    Some(if text.starts_with('-') { -value } else { value }.to_bits())
}

/// A decimal, or a hexadecimal such as `0x1.8p3`, that is not too large for the format.
fn parse_number<F: Float>(text: &str) -> Option<u128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_number = unsigned.starts_with(|c: char| c.is_ascii_digit());
    (is_number && text.len() <= MAX_LITERAL_BYTES).then_some(())?;
    let parsed = F::from_str_r(text, Round::NearestTiesToEven).ok()?;
    (!parsed.status.contains(Status::OVERFLOW)).then(|| parsed.value.to_bits())
}

/// Whether `word` is a spelling that came with LLVM 23, and that is no decimal.
pub fn is_new_spelling(word: &str) -> bool {
    match word.strip_prefix(['+', '-']) {
        Some(name) => {
            matches!(name, "inf" | "qnan")
                || name.starts_with("nan(0x")
                || name.starts_with("snan(0x")
        }
        None => word.strip_prefix("f0x").is_some_and(|it| it.len() >= 4 && parse_hex(it).is_some()),
    }
}

/// The encoding of a constant as LLVM 22 takes it: in its spellings, and without rounding.
pub fn parse_exact(text: &str, format: FloatFormat) -> Option<u128> {
    let hex = text.strip_prefix("0x");
    let letter = spelling(format).1;
    if let Some(digits) =
        hex.and_then(|hex| hex.strip_prefix(letter)).filter(|_| !letter.is_empty())
    {
        let bits = u128::from_str_radix(digits, 16).ok()?;
        // The two formats of 128 bits put their low word first.
        return match format.bits() {
            128 => (digits.len() == 32).then_some(bits.rotate_left(64)),
            width => (bits >> width == 0).then_some(bits),
        };
    }
    let double = match hex {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if text.ends_with(|c: char| c.is_ascii_alphabetic()) => return None,
        None => text.parse::<f64>().ok()?.to_bits(),
    };
    match format {
        FloatFormat::Double => Some(double.into()),
        FloatFormat::Single => from_double::<ieee::Single>(double),
        FloatFormat::Half => from_double::<ieee::Half>(double),
        FloatFormat::BFloat => from_double::<ieee::BFloat>(double),
        _ => None,
    }
}

/// Narrows a double exactly. A NaN keeps its payload, and so stays signalling or quiet.
fn from_double<F: Float>(double: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    if f64::from_bits(double).is_nan() {
        let (payload, dropped) = (double & ((1 << 52) - 1), 53 - F::PRECISION);
        let infinity = if double >> 63 == 0 { F::INFINITY } else { -F::INFINITY };
        let exact = payload.trailing_zeros() as usize >= dropped;
        return exact.then(|| infinity.to_bits() | u128::from(payload >> dropped));
    }
    let mut lost = false;
    let value = FloatConvert::convert(Double::from_bits(double.into()), &mut lost);
    (!lost).then(|| value.value.to_bits())
}
