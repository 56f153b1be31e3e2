//! Floating-point constants, as each dialect spells them.

use crate::dialect::{Dialect, line_shows_newer};
use gisel_ir::FloatFormat;
use rustc_apfloat::ieee::{self, Double};
use rustc_apfloat::{Float, FloatConvert, Round, Status, ppc};
use std::fmt::Write;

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

pub(crate) fn float_format(name: &str) -> Option<FloatFormat> {
    FORMATS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
}

fn spelling(format: FloatFormat) -> (&'static str, &'static str) {
    let entry = FORMATS.iter().find(|entry| entry.0 == format).unwrap_or(&FORMATS[0]);
    (entry.1, entry.2)
}

/// The encoding of a constant in the spelling of any dialect. A decimal is rounded.
pub(crate) fn parse_float(text: &str, format: FloatFormat) -> Option<u128> {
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
pub(crate) fn is_new_spelling(word: &str) -> bool {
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
pub(crate) fn parse_exact(text: &str, format: FloatFormat) -> Option<u128> {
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

/// Writes a constant with its type.
pub(crate) fn push_float(out: &mut String, bits: u128, format: FloatFormat, dialect: Dialect) {
    out.extend([spelling(format).0, " "]);
    match dialect {
        Dialect::Llvm22 => push_exact(out, bits, format),
        Dialect::Llvm23 => push_rounded(out, bits, format),
    }
}

/// A finite value to six digits. LLVM writes that where it reads back as the same value.
fn six_digits<F: Float>(bits: u128) -> Option<String> {
    let value = F::from_bits(bits);
    value.is_finite().then(|| format!("{value:#0$.6}", 0))
}

/// llc 23 writes `+inf` and `+qnan`, but cannot read them in an instruction. They get their bits.
fn push_rounded(out: &mut String, bits: u128, format: FloatFormat) {
    let short = match format {
        FloatFormat::Half => six_digits::<ieee::Half>(bits),
        FloatFormat::BFloat => six_digits::<ieee::BFloat>(bits),
        FloatFormat::Single => six_digits::<ieee::Single>(bits),
        FloatFormat::X87 => six_digits::<ieee::X87DoubleExtended>(bits),
        FloatFormat::Quad => six_digits::<ieee::Quad>(bits),
        // The first of a pair of doubles has all the digits that are shown.
        _ => six_digits::<Double>((bits as u64).into()),
    };
    // Only this dialect rounds a decimal, so one that needs it must be on a line that shows the dialect.
    let line = out.rsplit('\n').next().unwrap_or_default();
    let reads_back = |short: &String| {
        parse_float(short, format) == Some(bits)
            && (parse_exact(short, format) == Some(bits) || line_shows_newer(line))
    };
    let _ = match short.filter(reads_back) {
        Some(short) => out.write_str(&short),
        None => write!(out, "f0x{bits:00$X}", format.bits() as usize / 4),
    };
}

fn push_exact(out: &mut String, bits: u128, format: FloatFormat) {
    let letter = spelling(format).1;
    let double = match format {
        FloatFormat::Double => bits as u64,
        FloatFormat::Single if f32::from_bits(bits as u32).is_nan() => {
            ((bits >> 31 << 63) | 0x7ff << 52 | (bits & 0x7f_ffff) << 29) as u64
        }
        FloatFormat::Single => f64::from(f32::from_bits(bits as u32)).to_bits(),
        _ => {
            let digits = format.bits() as usize / 4;
            let bits = if digits == 32 { bits.rotate_left(64) } else { bits };
            let _ = write!(out, "0x{letter}{bits:0digits$X}");
            return;
        }
    };
    let short = six_digits::<Double>(double.into());
    let _ = match short.filter(|short| short.parse().map(f64::to_bits) == Ok(double)) {
        Some(short) => out.write_str(&short),
        None => write!(out, "0x{double:X}"),
    };
}
