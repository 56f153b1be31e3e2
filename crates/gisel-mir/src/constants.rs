//! Integer and floating-point constants, as LLVM spells them.

use crate::text::push_number;
use gisel_ir::FloatFormat;
use rustc_apfloat::{Float, ieee::Double};
use std::fmt::Write;

/// The most decimal digits that fit a word, and ten to that power.
const CHUNK_DIGITS: usize = 19;
const CHUNK: u64 = 10_u64.pow(CHUNK_DIGITS as u32);

fn negate(words: &mut [u64], bits: u32) {
    let mut carry = true;
    for word in words.iter_mut() {
        (*word, carry) = (!*word).overflowing_add(carry.into());
    }
    if let (Some(top), 1..) = (words.last_mut(), bits % 64) {
        *top &= (1 << (bits % 64)) - 1;
    }
}

fn is_negative(words: &[u64], bits: u32) -> bool {
    let top = bits.saturating_sub(1);
    words.get(top as usize / 64).is_some_and(|word| word >> (top % 64) & 1 != 0)
}

/// The words of a decimal integer, if it fits `bits` as a signed or an unsigned number.
pub(crate) fn parse_words(negative: bool, digits: &str, bits: u32) -> Option<Vec<u64>> {
    let length = bits.div_ceil(64) as usize;
    let mut words = Vec::new();
    for chunk in digits.as_bytes().chunks(CHUNK_DIGITS) {
        let scale = 10_u128.pow(chunk.len() as u32);
        let mut carry: u64 = str::from_utf8(chunk).ok()?.parse().ok()?;
        for word in &mut words {
            let product = u128::from(*word) * scale + u128::from(carry);
            (*word, carry) = (product as u64, (product >> 64) as u64);
        }
        words.extend((carry != 0).then_some(carry));
        if words.len() > length {
            return None;
        }
    }
    let zero = words.is_empty();
    words.resize(length, 0);
    if !bits.is_multiple_of(64) && words.last()? >> (bits % 64) != 0 {
        return None;
    }
    if negative {
        negate(&mut words, bits);
    }
    (!negative || zero || is_negative(&words, bits)).then_some(words)
}

/// The value of an integer of `bits` bits, if it is the sign extension of its low word.
pub(crate) fn narrow(words: &[u64], bits: u32) -> Option<i64> {
    let low = *words.first()? as i64;
    if bits <= 64 {
        return Some(low << (64 - bits) >> (64 - bits));
    }
    let fill = (low >> 63) as u64;
    let expected = |at: usize| fill >> ((at as u32 + 1) * 64).saturating_sub(bits).min(63);
    words.iter().enumerate().skip(1).all(|(at, &word)| word == expected(at)).then_some(low)
}

pub(crate) fn push_int(out: &mut String, value: i64, bits: u32) {
    out.push('i');
    push_number(out, bits);
    out.push(' ');
    match (bits, value) {
        (1, 0) => out.push_str("false"),
        (1, _) => out.push_str("true"),
        _ => push_number(out, value),
    }
}

pub(crate) fn push_wide_int(out: &mut String, words: &[u64], bits: u32) {
    let mut words = words.to_vec();
    let negative = is_negative(&words, bits);
    if negative {
        negate(&mut words, bits);
    }
    let mut chunks = Vec::new();
    loop {
        words.truncate(words.iter().rposition(|&word| word != 0).map_or(0, |at| at + 1));
        if words.is_empty() {
            break;
        }
        let mut rest = 0;
        for word in words.iter_mut().rev() {
            let both = rest << 64 | u128::from(*word);
            (*word, rest) = ((both / u128::from(CHUNK)) as u64, both % u128::from(CHUNK));
        }
        chunks.push(rest as u64);
    }
    let sign = if negative { "-" } else { "" };
    let _ = write!(out, "i{bits} {sign}{}", chunks.pop().unwrap_or(0));
    for chunk in chunks.iter().rev() {
        let _ = write!(out, "{chunk:0CHUNK_DIGITS$}");
    }
}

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

/// The encoding of a constant, if `text` is one that the format holds exactly.
pub(crate) fn parse_float(text: &str, format: FloatFormat) -> Option<u128> {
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
        FloatFormat::Single => from_double::<rustc_apfloat::ieee::Single>(double),
        FloatFormat::Half => from_double::<rustc_apfloat::ieee::Half>(double),
        FloatFormat::BFloat => from_double::<rustc_apfloat::ieee::BFloat>(double),
        _ => None,
    }
}

/// Narrows a double exactly. A NaN keeps its payload, and so stays signalling or quiet.
fn from_double<F: Float>(double: u64) -> Option<u128>
where
    Double: rustc_apfloat::FloatConvert<F>,
{
    if f64::from_bits(double).is_nan() {
        let (payload, dropped) = (double & ((1 << 52) - 1), 53 - F::PRECISION);
        let infinity = if double >> 63 == 0 { F::INFINITY } else { -F::INFINITY };
        let exact = payload.trailing_zeros() as usize >= dropped;
        return exact.then(|| infinity.to_bits() | u128::from(payload >> dropped));
    }
    let mut lost = false;
    let value = rustc_apfloat::FloatConvert::convert(Double::from_bits(double.into()), &mut lost);
    (!lost).then(|| value.value.to_bits())
}

pub(crate) fn push_float(out: &mut String, bits: u128, format: FloatFormat) {
    let (name, letter) = spelling(format);
    let _ = write!(out, "{name} ");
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
    // LLVM writes six digits where they read back as the same value.
    let short = format!("{:#1$.6}", Double::from_bits(double.into()), 0);
    if f64::from_bits(double).is_finite() && short.parse().map(f64::to_bits) == Ok(double) {
        out.push_str(&short);
    } else {
        let _ = write!(out, "0x{double:X}");
    }
}
